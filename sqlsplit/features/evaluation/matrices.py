"""Rows of an encoded split as a sparse matrix."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError, missing_extra, warn
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.core.words import counted
from sqlsplit.features import encoding
from sqlsplit.features.evaluation.task import TaskState


def of_part(split: SplitState, part: Part, value: str | None) -> Any:
    shape = _shape(split, "matrix")
    if part == "context" and split.sizes["validation"] and not split.drawn_context:
        engine, values = (
            split.log.engine,
            {"labelled": split.labelled(), "moment": split.log.moment},
        )
        late = engine.view("late", "checks/evaluation.late_context", **values)
        if users := engine.count(late):
            warn(
                f"context mixes windows: for {counted(users, 'user')} it holds rows from "
                "validation's future. Fold users in with history_matrix(part)."
            )
    labelled = split.labelled(everything=part == "dropped")
    entries = split.log.engine.view("part", "parts.only", labelled=labelled, part=part)
    return _matrix(split, entries, shape, part, value)


def of_history(task: TaskState, value: str | None, axis: str = "query_index") -> Any:
    """With a row for each query, or for each user index."""
    users, items = _shape(task.split, "history_matrix")
    shape = task.size if axis == "query_index" else users, items
    name, shared = f"{task.part}'s history", None if task.per == "user" else task
    return _matrix(task.split, task.history, shape, name, value, axis, shared)


def _shape(split: SplitState, feature: str) -> tuple[int, int]:
    users, items = encoding.shape(split, feature)
    assert split.encoding is not None
    log, start = split.log, split.encoding.start
    if log.size < log.rows.size:
        [kept] = log.engine.records("checks/evaluation.cleaned_shape", events=log.events())
        if 2 * kept["users"] * kept["items"] < (users - start) * (items - start):
            warn(
                f"The matrix is {users:,} by {items:,}, but only {counted(kept['users'], 'user')} "
                f"and {counted(kept['items'], 'item')} survived cleaning. "
                "encode(ids='cleaned') numbers those alone."
            )
    return users, items


def _matrix(
    split: SplitState,
    entries: Step,
    shape: tuple[int, int],
    name: str,
    value: str | None,
    axis: str = "user_id",
    shared: TaskState | None = None,
) -> Any:
    """`shared` is the task of these `entries`, if its users may have several queries."""
    try:
        from scipy.sparse import csr_array
    except ImportError:
        raise missing_extra("matrix", "scipy", "stats") from None
    rows = split.log.rows
    if value is not None:
        value = find_column(rows.schema.names, value, "value")
        kind = rows.schema.field(value).type
        if not (encoding.is_numeric(kind) or pa.types.is_boolean(kind)):
            raise SplitError(f"value={value!r} holds {kind}, not numbers.")
    column = None if value is None else rows.names[value]
    if shared:
        cells = shared.fetch("evaluation/matrix.running_cells", rows=rows, column=column)
    else:
        cells = rows.duckdb("matrix").arrow(
            "evaluation/matrix.cells", entries=entries, axis=Name(axis), rows=rows, column=column
        )
    if missing := cells["value"].null_count:
        where = counted(missing, "cell" if shared else "row")
        raise SplitError(f"value={value!r} is missing in {where} of {name}.")
    users, items, values = (column.to_numpy() for column in cells.columns)
    # Compiled solvers, such as implicit's, take 32-bit indices only.
    width = "int32" if max(*shape, len(values)) < 2**31 else "int64"
    return csr_array((values, (users.astype(width), items.astype(width))), shape=shape)
