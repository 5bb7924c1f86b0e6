"""A dict of each user's items, as a table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, refuse
from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.columns import find_keys, names_keys, usual_columns
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows

# With more keys than this, they are not the names of columns.
_MOST_COLUMNS = 1000
_VALUES = {"score", "rank", "rating"}


def maps_users(source: Mapping[Any, Any], options: ReadOptions) -> bool:
    """Whether the keys are users, and not columns. A user may be called `book`, as a column may."""
    names = list(source)
    if options.lists or len(names) > _MOST_COLUMNS or not all(type(n) is str for n in names):
        return True
    if not names or names_keys(names, options):
        return False
    length, *others = {len(each) if isinstance(each, Sized) else 0 for each in source.values()}
    if others:
        return True
    given = (options.user, options.item, *options.time_columns)
    wanted = _VALUES | {name.strip().casefold() for name in given if name}
    usual = any(usual_columns(names, role) for role in ("user", "item", "time"))
    if usual or any(name.strip().casefold() in wanted for name in names):
        return False
    if options.timed and names[1:] and not any(map(str.isdecimal, names)):
        refuse(
            f"The keys {names[:10]} may be users with {length:,} items each, or columns. Give "
            "lists=True for users, or name two columns with user=... and item=..."
        )
    return True


def as_rows(engine: DuckDB, table: pa.Table, options: ReadOptions) -> tuple[Rows, Keys]:
    """A result of `table_of` as an ordered source."""
    names = list(options.names or table.column_names[:2])
    if len(names) != 2:
        raise SplitError(f"For lists of items, names are the user's and the item's, not {names}.")
    table = table.rename_columns(names + table.column_names[2:])
    options = replace(
        options.as_lists(), user=options.user or names[0], item=options.item or names[1]
    )
    keys = find_keys(table.column_names, options)
    return replace(from_table(engine, table), from_lists=True), keys


def table_of(source: Mapping[Any, Any], mixed: bool = False) -> pa.Table:
    """user_id and item_id in the order given, and `score` if the items come with one.

    A user has a list of items, a dict of item to score, or a list of such pairs. With `mixed`,
    items of several types become text.
    """
    return table_of_pairs(source.items(), mixed)


def table_of_pairs(source: Iterable[tuple[Any, Any]], mixed: bool) -> pa.Table:
    users: list[Any] = []
    entries: list[Any] = []
    for user, own in source:
        if isinstance(own, str | bytes | set | frozenset) or not hasattr(own, "__len__"):
            raise SplitError(
                "A dict maps each user to a history, or to a list of items, best first, "
                f"but {user!r} has a {type(own).__name__}."
            )
        is_series = hasattr(own, "to_frame") and hasattr(own, "index")
        if is_series and (own.index.name or own.dtype.kind == "f"):
            raise SplitError(
                f"{user!r} has a Series, whose values may be items or scores. Give its tolist() "
                "if they are items, or its to_dict() if its index holds the items."
            )
        users += [user] * len(own)
        plain = own.tolist() if hasattr(own, "tolist") else own
        entries.extend(own.items() if isinstance(own, Mapping) else plain)
    paired = entries and all(isinstance(e, tuple | list) and len(e) == 2 for e in entries)
    items, scores = map(list, zip(*entries, strict=True)) if paired else (entries, None)
    try:
        table = pa.table({"user_id": _ids(users, False), "item_id": _ids(items, mixed)})
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise SplitError(f"The users, and the items, must be ids of one type: {error}") from None
    return table if scores is None else table.append_column("score", _scores(scores))


def _scores(values: list[Any]) -> pa.Array:
    try:
        scores = pa.array([float(each) if isinstance(each, str) else each for each in values])
    except (pa.ArrowException, OverflowError, ValueError) as error:
        raise SplitError(f"The items' scores must be numbers: {error}") from None
    if pa.types.is_nested(scores.type):
        raise SplitError(f"The items' scores must be numbers, not {scores.type}.")
    return scores


def _ids(values: list[Any], mixed: bool) -> pa.Array:
    try:
        try:
            return pa.array(values, None if values else pa.int64())
        except OverflowError:
            return pa.array(values, pa.uint64())
    except (pa.ArrowException, OverflowError):
        if not mixed or any(isinstance(value, list | dict) for value in values):
            raise
    return pa.array([None if value is None else str(value) for value in values])
