"""What a model gets of a task: its queries, and their histories in several shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Name, Sql, Step
from sqlsplit.core.errors import SplitError, missing_extra
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows import masks
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.features import encoding
from sqlsplit.features.encoding import Role, column_type, id_type, restored
from sqlsplit.features.evaluation import frames
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.evaluation.terms import Terms

# Up to this length, an aggregate keeps the end of a history with no sort.
_LONGEST_KEPT = 1000


def named(log: LogState, table: pa.Table) -> pa.Table:
    """With the log's names and types for user_id and item_id."""
    if not isinstance(table, pa.Table):
        return frames.named(log, table)
    roles: dict[str, Role] = {"user_id": "user", "item_id": "item"}
    names, columns = table.column_names, table.columns
    for place, name in enumerate(table.column_names):
        if role := roles.get(name):
            names[place] = getattr(log.keys, role)
            columns[place] = restored(columns[place], id_type(log, role))
    return pa.table(columns, names=names)


def queries(task: TaskState) -> pa.Table:
    rows, columns = task.log.rows, _query_columns(task)
    if task.on_spark:
        return frames.queries(task, columns)
    found = task.result(
        "listings.queries", rows=rows, columns=[rows.names[name] for name in columns]
    )
    table = named(task.log, found.select(range(found.num_columns - len(columns))))
    for name, column in zip(columns, found.columns[table.num_columns :], strict=True):
        table = table.append_column(name, restored(column, column_type(rows, name)))
    return table


def _query_columns(task: TaskState) -> list[str]:
    keys = task.log.keys
    return list(dict.fromkeys(filter(None, (task.per_column, keys.time, keys.clock))))


def by_item(task: TaskState, step: Step, further: str = "") -> pa.Table:
    return named(
        task.log, task.sorted(step, f"query_index item_id {further}", "query_index item_id")
    )


def candidate_lists(task: TaskState) -> pa.ChunkedArray:
    """Each query's candidates, sorted."""
    found = task.result("listings.candidates")["candidates"]
    return restored(found, pa.list_(id_type(task.log, "item")))


def histories(task: TaskState, max_length: int | None, value: str = "item_id") -> Step:
    """query_index and history, a list of `value`."""
    task.need_order(value)
    one_each = task.terms.per == "user" or task.size == task.records("listings.users")[0]["users"]
    if one_each and (max_length or 0) <= _LONGEST_KEPT:
        listed = Sql(value)
        if pa.types.is_signed_integer(id_type(task.log, "item")):
            listed = task.engine.expression("shortcuts.as_bigint", value=listed)
        return task.view("evaluation/history.sequences", value=listed, max_length=max_length)
    timelines = task.timelines(Sql(value))
    lengths = task.view("evaluation/timelines.lengths", timelines=timelines)
    values = {"timelines": timelines, "lengths": lengths, "max_length": max_length}
    return task.view("evaluation/timelines.sequences", **values)


@dataclass(frozen=True)
class Histories:
    """Puts lists beside rows that stand in the order of the queries."""

    task: TaskState
    max_length: int | None
    columns: Sequence[str] = ()

    @classmethod
    def of(cls, task: TaskState, max_length: int | None, columns: Any) -> Histories:
        given = [columns] if isinstance(columns, str) else columns or []
        names = task.log.rows.schema.names
        return cls(
            task, max_length, list(dict.fromkeys(find_column(names, c, "columns") for c in given))
        )

    @property
    def value(self) -> str:
        """Further columns are taken from the user's own rows, by position."""
        return "pos" if self.columns else "item_id"

    @property
    def fields(self) -> list[pa.Field]:
        log = self.task.log
        kinds = {f"history_{name}": log.rows.schema.field(name).type for name in self.columns}
        kinds = {"history": id_type(log, "item")} | kinds
        return [pa.field(name, pa.list_(kind)) for name, kind in kinds.items()]

    def as_frame(self) -> Any:
        lists = histories(self.task, self.max_length, self.value)
        return frames.sequences(self.task, _query_columns(self.task), lists, self.columns)

    def beside(self, rows: pa.Table, lists: Step | None = None) -> pa.Table:
        lists = lists or histories(self.task, self.max_length, self.value)
        found = [self.task.sorted(lists, "history")["history"]]
        if self.columns:
            places = found[0].combine_chunks()
            flat = masks.take(self._source, places.flatten())
            found = [
                pa.ListArray.from_arrays(places.offsets, c.combine_chunks()) for c in flat.columns
            ]
        for column, values in zip(self.fields, found, strict=True):
            rows = rows.append_column(column, restored(values, column.type))
        return rows

    @cached_property
    def _source(self) -> pa.Table:
        log = self.task.log
        return pa.concat_tables(
            rows.select([log.keys.item, *self.columns]) for _, rows in log.rows.batches()
        )


def padded(task: TaskState, max_length: int, pad: int) -> Any:
    try:
        import numpy as np
    except ImportError:
        raise missing_extra("padded", "numpy", "stats") from None
    _, width = encoding.shape(task.split, "padded")
    assert task.split.encoding is not None
    if task.split.encoding.start <= pad < width:
        raise SplitError(
            f"pad={pad} is an item's index, so padding would read as that item. Keep 0 free with "
            f"encode(1), or pass pad={width}."
        )
    lists = task.sorted(histories(task, max_length), "history")["history"].combine_chunks()
    try:
        array = np.full((task.size, max_length), pad, np.int64)
    except (MemoryError, ValueError):
        size = f"{task.size:,} by {max_length:,}"
        raise SplitError(f"An array of {size} does not fit in memory. Lower max_length.") from None
    filled = np.arange(max_length) >= max_length - lists.value_lengths().to_numpy()[:, None]
    array[filled] = lists.flatten().to_numpy()
    return array


def history_positions(split: SplitState, part: Part, frozen: bool) -> Step:
    """The input positions of the histories' rows: by user, then in time."""
    split.log.rows.duckdb("history")
    split.log.need_time("history")
    if frozen:
        split.need_windows()
    task = TaskState(split, Terms(part, frozen=frozen))
    by = [Name("query_index"), Name("moment")]
    return task.view("listings.sorted", step=task.history, columns=[Name("pos")], by=by)


def by_target(split: SplitState, part: Part, within_session: bool) -> TaskState:
    """For an export: a query for each row, whose history may end where its session begins."""
    session = None
    if not within_session:
        named = split.protocol.arguments.get("session")
        if not (named or "session_id" in split.log.rows.schema.names):
            raise SplitError(
                "within_session=False needs sessions. Pass session=... to the protocol, or "
                "sessionize the log."
            )
        session = find_column(split.log.rows.schema.names, named or "session_id", "session")
    return TaskState(split, Terms(part, per="target"), session=session)
