"""Recommendations with a row for each query: arrays, lists of lists, and functions."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import missing_extra, warn
from sqlsplit.features import encoding
from sqlsplit.features.evaluation import inputs
from sqlsplit.features.evaluation.forms import Request, check_shape, is_by_row, is_lists, is_pair
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.readers.mappings import table_of

# How many scores one batch of queries has.
BATCH_CELLS = 1 << 23


@dataclass(frozen=True)
class Narrowed:
    """Scores that need no further step: each cell competes, and none is repeated."""

    # The `contenders` and `standings` of sql/evaluation/top.sql.
    cells: pa.Table
    standings: pa.Table | None
    order: str
    # How many queries have a cell.
    listed: int
    may_tie: bool


def narrowed(task: TaskState, source: Any, request: Request) -> Narrowed | pa.Table:
    """Scores come back narrowed, and ranked items as a table of them by query_index."""
    whose = f"users of split.users({task.part!r})" if request.of_split else "rows of task.queries"
    if isinstance(source, pa.Array | pa.ChunkedArray) and pa.types.is_nested(source.type):
        source = [row or [] for row in source.to_pylist()]
    if is_lists(source) and not _may_be_counts(task, source):
        check_shape((len(source), 0), task.size, whose)
        table = table_of(dict(enumerate(source)), mixed=not request.of_split)
        table = table.rename_columns({"user_id": "query_index"})
        if "score" in table.column_names:
            return table
        return table.append_column("rank", pa.arange(0, len(table)))
    try:
        from sqlsplit.features.evaluation import cells
    except ImportError:
        raise missing_extra("Scoring an array", "numpy", "stats") from None
    if not (callable(source) or hasattr(source, "shape") or is_pair(source)):
        source = cells.as_array(source)
    if task.candidates and len(getattr(source, "shape", ())) == 1:
        pieces = [cells.narrowed(task, request, 0, task.size, source)]
    else:
        size = max(BATCH_CELLS // _width(task), 1)
        ask = _asking(task, source, whose, request.of_split)
        batches = _batches(task.size, size, callable(source), request.of_split)
        pieces = [cells.narrowed(task, request, *batch, ask(*batch)) for batch in batches]
    tables, standings = zip(*pieces, strict=True)
    table = pa.concat_tables(tables)
    if "cost" not in table.column_names:
        return table
    order = "whole" if pa.types.is_integer(table["cost"].type) else "score"
    counted = None if standings[0] is None else pa.concat_tables(standings)
    return Narrowed(table, counted, order, *cells.listed_and_tied(table))


def warn_of_order(by_target: TaskState, sources: Iterable[Any]) -> None:
    """For a split that gave rows by target, where an array's rows go by user."""
    if not any(is_by_row(source) and not callable(source) for source in sources):
        return
    [order] = by_target.kept("order", lambda: by_target.records("checks/evaluation.out_of_order"))
    if order["found"]:
        warn(
            "An array's rows are read in the order of users(), but sequences() or negatives() gave "
            "their rows in another. If the array follows those, the figures are wrong: take inputs "
            "and scores from one split.task(per='target')."
        )


def _may_be_counts(task: TaskState, lists: Any) -> bool:
    """Lists with a whole number for each item index get the checks of such an array."""
    if task.split.encoding is None:
        return False
    return all(
        len(row) == _width(task)
        and (hasattr(row, "dtype") or isinstance(row, list | tuple))
        and all(isinstance(each, numbers.Integral) for each in row)
        for row in lists
    )


def _width(task: TaskState) -> int:
    """How many item indexes there are."""
    return task.kept("width", lambda: encoding.shape(task.split, "An array or a function")[1])


def _asking(task: TaskState, source: Any, whose: str, of_split: bool) -> Callable[[int, int], Any]:
    """What gives the rows of a run of queries."""
    if callable(source):
        queries = task.kept("queries", lambda: inputs.queries(task))

        def ask(first: int, last: int) -> Any:
            batch = {n: queries[n][first:last].to_numpy().copy() for n in queries.column_names}
            return source(batch[task.log.keys.user] if of_split else batch)

        return ask
    if is_pair(source):
        check_shape(tuple(source[0].shape), task.size, whose)
        return lambda first, last: tuple(each[first:last] for each in source)
    check_shape(tuple(source.shape), task.size, whose)
    rows = source.tocsr() if hasattr(source, "tocsr") else source
    return lambda first, last: rows[first:last]


def _batches(total: int, size: int, shown: bool, of_split: bool) -> Iterator[tuple[int, int]]:
    shown = shown and total > size and sys.stderr is not None and sys.stderr.isatty()
    noun = "users" if of_split else "queries"
    try:
        for first in range(0, total, size):
            if shown:
                print(
                    f"\rScored {first:,} of {total:,} {noun}", end="", file=sys.stderr, flush=True
                )
            yield first, min(first + size, total)
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
