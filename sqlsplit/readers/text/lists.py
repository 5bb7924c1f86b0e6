"""Lines of a user and then their items: where the user ends, and what deserves a warning."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlsplit.core.errors import SplitError, warn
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


def warn_of_misreading(
    file: TextFile, dialect: Dialect, first_line: int, options: ReadOptions
) -> None:
    """`first_line` is the number of the first that holds a user."""
    lines = itertools.islice(lines_of(file), first_line - 1, _MANY)
    rows = (cells for _, cells in dialect.records(lines) if any(cells))
    top = list(itertools.islice(rows, _FEW))
    is_open = options.user_delimiter is None and not dialect.user_pattern
    if is_open and (found := _mark_in_users(top)):
        warn(
            f"{file.path} has users such as {found[0]!r}. If {found[1]!r} parts the user from "
            f"the items, give user_delimiter={found[1]!r}. If it is part of the id, give "
            f"user_delimiter={dialect.delimiter!r}."
        )
    elif found := _mark_in_items(top, options.delimiter is not None):
        user = "" if dialect.user_pattern else f" and user_delimiter={dialect.delimiter!r}"
        warn(
            f"{file.path} has items such as {found[0][:80]!r}. If {found[1]!r} parts them, give "
            f"delimiter={found[1]!r}{user}."
        )
    # One item a line is a form of its own, in which users repeat.
    elif is_open and any(len(cells) > 2 for cells in top):
        users = Counter(cells[0] for cells in itertools.chain(top, rows))
        if len(users) < 0.95 * users.total():
            [(user, count)] = users.most_common(1)
            warn(
                f"{count:,} lines of {file.path} start with {user!r}, so they become one user. If "
                "lines start with an item or a count, put a user's id before each. If that is "
                f"the user, say so with user_delimiter={dialect.delimiter!r}."
            )


def _first_lines(file: TextFile, options: ReadOptions) -> list[str]:
    return [line for line in file.head.splitlines()[options.skip :] if line.strip()][:_FEW]


def _mark_in_users(rows: Sequence[list[str]]) -> tuple[str, str] | None:
    """A mark in most users and no item, but not one of a prefix, as in user:1 and user:2."""
    users = [cells[0] for cells in rows if cells[1:]]
    items = [item for cells in rows for item in cells[1:]]
    for mark in ("::", *":,;|=", " "):
        marked = [user for user in users if mark in user]
        starts = {user.partition(mark)[0] for user in marked}
        if not marked or 2 * len(marked) < len(users):
            continue
        # A name may have a space in it.
        is_id = all(map(str.isdecimal, starts)) or (len(starts) > 1 and mark != " ")
        if is_id and not any(mark in item.strip(mark) for item in items):
            return marked[0], mark
    return None


def _mark_in_items(rows: Sequence[list[str]], delimiter_given: bool) -> tuple[str, str] | None:
    """Where the user has said what parts items, only a list of numbers is in doubt."""
    pattern = r"\d+([,;| ]) *\d+([,;| ] *\d+)*$" if delimiter_given else r"[^,;|]+([,;|])"
    found = (re.match(pattern, item) for cells in rows for item in cells[1:])
    return next(((each.string, each[1]) for each in found if each), None)
