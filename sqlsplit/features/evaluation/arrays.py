"""Recommendations with a row for each query: arrays, lists of lists, and functions."""

from __future__ import annotations

import numbers
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError, missing_extra
from sqlsplit.features import encoding
from sqlsplit.features.evaluation import inputs
from sqlsplit.features.evaluation.item_tables import table_of_lists
from sqlsplit.features.evaluation.list_checks import SWITCH
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.task import TaskState

if TYPE_CHECKING:
    from sqlsplit.features.evaluation.cells import Cells

# How many scores one batch of queries has.
BATCH_CELLS = 1 << 23
# The rows of a sparse matrix in one batch, however wide it is.
_SPARSE_BATCH = 1 << 13


def is_by_row(source: Any) -> bool:
    """A frame has a shape too, but names its columns or its index. A list may hold paths."""
    if isinstance(source, list | tuple):
        return len(source) > 0 and not isinstance(source[0], str | os.PathLike)
    if isinstance(source, pa.Array | pa.ChunkedArray):
        return not pa.types.is_struct(source.type)
    is_frame = hasattr(type(source), "columns") or hasattr(type(source), "schema")
    is_frame = is_frame or any(getattr(getattr(source, "index", None), "names", ()))
    return not is_frame and (callable(source) or hasattr(source, "shape"))


def read(
    task: TaskState, source: Any, measure: Measure, check: bool
) -> dict[str, pa.Table] | pa.Table:
    """Scores as the tables of `Cells.of`, and ranked items as one table by query_index."""
    task.log.rows.duckdb("An array or a function, unlike a DataFrame of scores,")
    if isinstance(source, pa.Array | pa.ChunkedArray) and pa.types.is_nested(source.type):
        source = [row or [] for row in source.to_pylist()]
    if _is_lists(source) and not _may_be_scores(task, source):
        _need_rows((len(source), 0), task.size)
        table = table_of_lists(dict(enumerate(source))).rename_columns({"user_id": "query_index"})
        has_score = "score" in table.column_names
        return table if has_score else table.append_column("rank", pa.arange(0, len(table)))
    cells = _cells(task)
    pieces = [cells.of(*batch, measure) for batch in _batches(task, source)]
    tables = {
        name: pa.concat_tables([piece[name] for piece in pieces if name in piece])
        for name in set().union(*pieces)
    }
    if check and "pairs" in tables and cells.are_distances(tables["pairs"]):
        raise SplitError(
            "The floats beside the items rise along the rows, as distances do, but a greater "
            f"score is better. Give the items alone or the negated distances, or {SWITCH}."
        )
    return tables.get("pairs", tables.get("ranks", tables))


def predictions(task: TaskState, source: Any) -> pa.Table:
    """The cells of the rated rows: query_index, item_id and score."""
    assert task.ratings is not None
    cells, rows = _cells(task), task.sorted(task.ratings, "query_index item_id").combine_chunks()
    return pa.concat_tables(cells.predictions(rows, *batch) for batch in _batches(task, source))


def _cells(task: TaskState) -> Cells:
    try:
        from sqlsplit.features.evaluation.cells import Cells
    except ImportError:
        raise missing_extra("Scoring an array", "numpy", "stats") from None
    return task.kept("cells", lambda: Cells(task))


def _batches(task: TaskState, source: Any) -> Iterator[tuple[int, int, Any]]:
    """Runs of queries, each as its first, its end, and the model's rows for it."""
    from sqlsplit.features.evaluation.cells import as_array

    def checked(given: Any, rows: int) -> Any:
        if _is_pair(given):
            return tuple(checked(each, rows) for each in given)
        array = as_array(given)
        is_column = array.shape[1:] == (1,) and (array.dtype.kind == "f" or array.shape[0] != rows)
        if task.candidates and (array.ndim == 1 or is_column):
            return array.ravel()
        _need_rows(array.shape, rows)
        return array

    if not callable(source):
        source = checked(source, task.size)
        if _is_pair(source) or source.ndim == 1:
            yield 0, task.size, source
            return
    size = _SPARSE_BATCH if hasattr(source, "tocsr") else max(BATCH_CELLS // _width(task), 1)
    shown = callable(source) and task.size > size and sys.stderr and sys.stderr.isatty()
    for first in range(0, task.size, size):
        last = min(first + size, task.size)
        if not callable(source):
            yield first, last, source[first:last]
            continue
        queries = task.kept("queries", lambda: inputs.queries(task))[first:last]
        given = source({name: queries[name].to_numpy().copy() for name in queries.column_names})
        yield first, last, checked(given, last - first)
        if shown:
            line = f"Scored {last:,} of {task.size:,} queries" * (last < task.size)
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _need_rows(shape: tuple[int, ...], rows: int) -> None:
    if len(shape) != 2 or shape[0] != rows:
        advice = (
            " Repeat scores that serve every query with numpy.tile. Give predicted ratings as a "
            "column prediction beside the scored rows."
        )
        raise SplitError(
            f"The array has the shape {shape}, but needs two axes, and a row for each of the "
            f"{rows:,} queries.{advice if len(shape) == 1 else ''}"
        )


def _is_pair(source: Any) -> bool:
    """Items and their scores, as from `implicit` or `torch.topk`."""
    return isinstance(source, tuple) and [len(getattr(e, "shape", ())) for e in source] == [2, 2]


def _is_lists(source: Any) -> bool:
    """Lists of ranked items, which need no encoded split. Floats are scores."""
    if not isinstance(source, list | tuple) or _is_pair(source):
        return False
    if not all(hasattr(each, "__len__") for each in source):
        return False
    value: Any = next(iter(next((row for row in source if len(row)), [None])))
    return not isinstance(value.tolist() if hasattr(value, "tolist") else value, float)


def _may_be_scores(task: TaskState, lists: Any) -> bool:
    """Lists with a whole number for each item index get the checks of such an array."""
    return task.split.encoding is not None and all(
        len(row) == _width(task)
        and (hasattr(row, "dtype") or isinstance(row, list | tuple))
        and all(isinstance(each, numbers.Integral) for each in row)
        for row in lists
    )


def _width(task: TaskState) -> int:
    """How many item indexes there are."""
    return task.kept("width", lambda: encoding.shape(task.split, "An array or a function")[1])
