"""Rows of an encoded split as a sparse matrix."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Name
from sqlsplit.core.errors import SplitError, missing_extra
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.features import encoding
from sqlsplit.features.evaluation.task import TaskState


def of_part(split: SplitState, part: Part, value: str | None) -> Any:
    shape, engine = encoding.shape(split, "matrix"), split.log.engine
    if part == "context" and split.sizes["validation"] and not split.drawn_context:
        values = {"labelled": split.labelled(), "moment": split.log.moment}
        engine.check("checks/task.mixed_context", **values)
    labelled = split.labelled(everything=part == "dropped")
    entries = engine.view("part", "parts.only", labelled=labelled, part=part)
    cells = engine.fetch(
        "evaluation/matrix.cells", entries=entries, axis=Name("user_id"), **_values(split, value)
    )
    return _matrix(cells, shape, f"value={value!r} is missing in some rows of {part}.")


def of_history(task: TaskState, value: str | None) -> Any:
    """With a row for each query."""
    _, items = encoding.shape(task.split, "history_matrix")
    cells = task.result(
        "evaluation/matrix.cells" if task.whole else "evaluation/matrix.running_cells",
        entries=task.history,
        axis=Name("query_index"),
        **_values(task.split, value),
    )
    gaps = f"value={value!r} is missing in some rows of {task.terms.part}'s history."
    return _matrix(cells, (task.size, items), gaps)


def _values(split: SplitState, value: str | None) -> dict[str, Any]:
    """The rows, and the column of them that is summed."""
    rows = split.log.rows
    if value is None:
        return {"rows": rows, "column": None}
    value = find_column(rows.schema.names, value, "value")
    kind = rows.schema.field(value).type
    if not (encoding.is_numeric(kind) or pa.types.is_boolean(kind)):
        raise SplitError(f"value={value!r} holds {kind}, not numbers.")
    return {"rows": rows, "column": rows.names[value]}


def _matrix(cells: pa.Table, shape: tuple[int, int], if_missing: str) -> Any:
    try:
        from scipy.sparse import csr_array
    except ImportError:
        raise missing_extra("matrix", "scipy", "stats") from None
    if cells["value"].null_count:
        raise SplitError(if_missing)
    users, items, values = (column.to_numpy() for column in cells.columns)
    # Compiled solvers, such as implicit's, take 32-bit indices only.
    width = "int32" if max(*shape, len(values)) < 2**31 else "int64"
    return csr_array((values, (users.astype(width), items.astype(width))), shape=shape)
