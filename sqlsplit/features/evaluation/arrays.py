"""Turns an array of scores or of ranked items, or a function that gives one, into lists."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError, missing_extra
from sqlsplit.core.split.state import Scored, SplitState
from sqlsplit.features import encoding
from sqlsplit.features.evaluation import targets

# How many scores one batch of users has.
BATCH_CELLS = 1 << 23


def accepts(source: object) -> bool:
    """A frame has a shape too, but also names for its columns."""
    is_frame = hasattr(type(source), "columns") or hasattr(type(source), "schema")
    return not is_frame and (callable(source) or hasattr(source, "shape"))


def ranked(split: SplitState, source: Any, k: int, part: Scored, exclude_seen: bool) -> pa.Table:
    """user_id, item_id and rank, with at least each user's best `k` unseen items."""
    try:
        import numpy as np
    except ImportError:
        raise missing_extra("Scoring an array", "numpy", "stats") from None
    _, width = encoding.shape(split, "An array or a function as recommendations")
    assert split.encoding is not None
    users, start = targets.users(split, part).to_numpy(), split.encoding.start
    if not callable(source):
        _check_shape(tuple(source.shape), len(users), f"split.users({part!r})")
        source = source.tocsr() if hasattr(source, "tocsr") else source
    seen_users = seen_items = np.empty(0, np.int64)
    if exclude_seen:
        seen = targets.history(split, part, "evaluate", train=True)
        pairs = split.log.rows.duckdb("evaluate").arrow("evaluation/matrix.pairs", entries=seen)
        seen_users, seen_items = (column.to_numpy() for column in pairs.columns)
    pieces = []
    for rows in _batches(len(users), max(BATCH_CELLS // width, 1), callable(source)):
        batch = users[rows]
        given = _array(source(batch.copy()) if callable(source) else source[rows])
        _check_shape(given.shape, len(batch), "the batch that the function was given")
        if given.dtype.kind == "f":
            own = slice(*seen_users.searchsorted([batch[0], batch[-1] + 1]))
            allowed = np.ones((len(batch), width), bool)
            allowed[:, :start] = False
            allowed[batch.searchsorted(seen_users[own]), seen_items[own]] = False
            row, items, cost = _best(given, allowed, batch, start, k)
        else:
            row, items, cost = _listed(given, batch, start, width)
        pieces.append(pa.table({"user_id": batch[row], "item_id": items, "rank": cost}))
    return pa.concat_tables(pieces)


def _batches(users: int, size: int, shown: bool) -> Iterator[slice]:
    shown = shown and users > size and sys.stderr is not None and sys.stderr.isatty()
    try:
        for first in range(0, users, size):
            if shown:
                print(f"\rScored {first:,} of {users:,} users", end="", file=sys.stderr, flush=True)
            yield slice(first, first + size)
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _array(given: Any) -> Any:
    import numpy as np

    try:
        # A sparse matrix holds scores, whatever its type.
        array = given.toarray().astype(float) if hasattr(given, "toarray") else np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise SplitError(f"Cannot read the recommendations as a NumPy array: {error}") from None
    if array.dtype.kind not in "fiu":
        raise SplitError(
            f"An array holds floats as scores, or integers as ranked items, not {array.dtype}."
        )
    return array


def _check_shape(shape: tuple[int, ...], users: int, whose: str) -> None:
    if len(shape) != 2 or shape[0] != users:
        raise SplitError(
            f"The array has the shape {shape}, but needs two axes, and a row for each of the "
            f"{users:,} users of {whose}."
        )


def _best(scores: Any, allowed: Any, users: Any, start: int, k: int) -> tuple[Any, Any, Any]:
    """Each row's `k` highest allowed scores. Of equal ones, the smallest items."""
    import numpy as np

    width = allowed.shape[1]
    if scores.shape[1] != width:
        raise SplitError(
            f"An array of floats holds a score for each of the {width:,} item indexes, and this "
            f"one has {scores.shape[1]:,} columns. Ranked items must be integers."
        )
    if np.isnan(scores[:, start:].max()):
        row, item = np.argwhere(np.isnan(scores[:, start:]))[0]
        raise SplitError(f"The score of user {users[row]} for item {item + start} is NaN.")
    masked, last = np.where(allowed, scores, -np.inf), max(width - k, 0)
    masked.partition(last, axis=1)
    bar = masked[:, last, None]
    chosen = allowed & (scores >= bar)
    for row in np.flatnonzero(np.count_nonzero(chosen, axis=1) > k):
        tied = np.flatnonzero(chosen[row] & (scores[row] == bar[row]))
        chosen[row, tied[k - np.count_nonzero(chosen[row]) + len(tied) :]] = False
    row, items = np.divmod(np.flatnonzero(chosen), width)
    return row, items, -scores[row, items].astype(float)


def _listed(ranks: Any, users: Any, start: int, width: int) -> tuple[Any, Any, Any]:
    """Each row's items, with their places."""
    import numpy as np

    row, place = np.nonzero(ranks >= 0)
    items = ranks[row, place]
    if (outside := np.flatnonzero((items < start) | (items >= width))).size:
        raise SplitError(
            f"The list of user {users[row[outside[0]]]} holds {items[outside[0]]}, but item "
            f"indexes go from {start} to {width - 1}. Scores must be floats."
        )
    return row, items.astype(np.int64), place.astype(float)
