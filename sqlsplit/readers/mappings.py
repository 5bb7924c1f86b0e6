"""A dict of each user's items, as a table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError


def table_of(source: Mapping[Any, Any], mixed: bool = False) -> pa.Table:
    """user_id and item_id in the order given, and `score` if the items come with one.

    A user has a list of items, a dict of item to score, or a list of such pairs. With `mixed`,
    items of several types become text.
    """
    users: list[Any] = []
    entries: list[Any] = []
    for user, own in source.items():
        if isinstance(own, str | bytes | set | frozenset) or not hasattr(own, "__len__"):
            raise SplitError(
                f"A dict maps each user to a list of items, best first, but {user!r} has "
                f"a {type(own).__name__}."
            )
        users += [user] * len(own)
        plain = own.tolist() if hasattr(own, "tolist") else own
        entries += own.items() if isinstance(own, Mapping) else plain
    paired = entries and all(isinstance(e, tuple | list) and len(e) == 2 for e in entries)
    items, scores = map(list, zip(*entries, strict=True)) if paired else (entries, None)
    try:
        table = pa.table({"user_id": _ids(users, False), "item_id": _ids(items, mixed)})
    except (pa.ArrowException, OverflowError) as error:
        raise SplitError(f"The users, and the items, must be ids of one type: {error}") from None
    try:
        return table if scores is None else table.append_column("score", pa.array(scores))
    except (pa.ArrowException, OverflowError) as error:
        raise SplitError(f"The items' scores must be numbers: {error}") from None


def _ids(values: list[Any], mixed: bool) -> pa.Array:
    try:
        try:
            return pa.array(values)
        except OverflowError:
            return pa.array(values, pa.uint64())
    except (pa.ArrowException, OverflowError):
        if not mixed:
            raise
    return pa.array([None if value is None else str(value) for value in values])
