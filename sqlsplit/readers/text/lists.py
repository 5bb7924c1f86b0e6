"""Lines of a user and then their items, and what only looks like them."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlsplit.core.errors import SplitError, refuse
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.readers.text.dialect import WHITESPACE, Dialect
from sqlsplit.readers.text.files import TextFile, lines_of

# NCF's negatives: the user and the target in brackets, then the negatives.
_NCF = r"^\((\d+), ?\d+\)(?:\t|$)(.*)"
_FEW, _MANY = 100, 100_000


def are_negatives(file: TextFile, options: ReadOptions) -> bool:
    if options.user_delimiter or options.header or (options.names and not options.lists):
        return False
    lines = _first_lines(file, options)
    return bool(lines) and all(re.match(_NCF, line) for line in lines)


def with_user_pattern(dialect: Dialect, file: TextFile, options: ReadOptions) -> Dialect:
    mark = options.user_delimiter
    if are_negatives(file, options):
        return replace(dialect, delimiter=WHITESPACE, user_pattern=_NCF)
    if mark is None and dialect.delimiter not in (WHITESPACE, "\t"):
        # No id holds a tab.
        firsts = [line.split(dialect.delimiter)[0] for line in _first_lines(file, options)]
        mark = "\t" if any("\t" in first.strip() for first in firsts) else None
    if mark is None or mark == dialect.delimiter:
        return dialect
    if not mark or "\r" in mark or "\n" in mark:
        raise SplitError(f"user_delimiter must be some text with no line end, not {mark!r}.")
    parting = {WHITESPACE: r"[ \t]+", "\\t": r"\t", "tab": r"\t"}.get(mark, re.escape(mark))
    # A user with no item may lack the mark, and then holds nothing that parts items.
    others = r" \t" if dialect.delimiter == WHITESPACE else re.escape(dialect.delimiter)
    return replace(dialect, user_pattern=rf"^ *(?:(.*?) *{parting}(.*)|[^{others}]*[ \t]*)$")


def columns(file: TextFile, dialect: Dialect, first: int, options: ReadOptions) -> Sequence[str]:
    """The two names, if the lines from number `first` on look like lists."""
    if len(names := options.names or ("user_id", "item_id")) != 2:
        raise SplitError(f"With lists=True, names are the user's and the item's, not {names}.")
    lines = itertools.islice(lines_of(file), first - 1, _MANY)
    rows = (cells for _, cells in dialect.records(lines) if any(cells))
    top = list(itertools.islice(rows, _FEW))
    user_is_stated = options.user_delimiter is not None or bool(dialect.user_pattern)
    users = [] if user_is_stated else _marked_users(top)
    items = [] if user_is_stated and options.delimiter else _marked_items(top, options)
    alone = top[0] if top and all(len(cells) == 1 for cells in top) else []
    if odd := users or items or alone:
        refuse(
            f"{file.path} has the id {odd[0][:80]!r}, which may hold a separator. "
            "Give what follows the user as user_delimiter, and what parts the items as delimiter. "
            f"If the ids are right, give {dialect.delimiter!r} as both."
        )
    # One item a line is a form of its own, in which users repeat.
    if not user_is_stated and any(len(cells) > 2 for cells in top):
        starts = Counter(cells[0] for cells in itertools.chain(top, rows))
        if len(starts) < 0.95 * starts.total():
            [(start, count)] = starts.most_common(1)
            refuse(
                f"{count:,} lines of {file.path} start with {start!r}, and may lack a user. If "
                "lines start with an item or a count, put a user's id before each. If that is "
                f"the user, say so with user_delimiter={dialect.delimiter!r}."
            )
    return names


def _first_lines(file: TextFile, options: ReadOptions) -> list[str]:
    return [line for line in file.head.splitlines()[options.skip :] if line.strip()][:_FEW]


def _marked_users(rows: Sequence[list[str]]) -> list[str]:
    """With a mark in most users and no item, but not that of a prefix, as in user:1 and user:2."""
    users = [cells[0] for cells in rows if cells[1:]]
    items = [item for cells in rows for item in cells[1:]]
    for mark in ":,;|= ":
        marked = [user for user in users if mark in user]
        starts = {user.partition(mark)[0] for user in marked}
        # A name may have a space in it.
        is_id = all(map(str.isdecimal, starts)) or (len(starts) > 1 and mark != " ")
        in_items = any(mark in item.strip(mark) for item in items)
        if 2 * len(marked) >= len(users) > 0 and is_id and not in_items:
            return marked
    return []


def _marked_items(rows: Sequence[list[str]], options: ReadOptions) -> list[str]:
    """Where the user has said what parts items, only a list of numbers is ambiguous."""
    pattern = r"\d+([,;| ] *\d+)+$" if options.delimiter else r"[^,;|]+[,;|]"
    return [item for cells in rows for item in cells[1:] if re.match(pattern, item)]
