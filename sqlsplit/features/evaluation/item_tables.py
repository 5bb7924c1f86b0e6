"""A source of items by query: recommendations, negatives, candidates or features."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log import expressions
from sqlsplit.core.log.events import Ties
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import list_columns, usual_columns
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.types import is_text, value_type
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.encoding import is_numeric
from sqlsplit.features.evaluation import frames
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.readers.mappings import table_of
from sqlsplit.readers.sources import open_source

_SHAPE = "Give one row for each user and item, with a number as its score or rank."
_KEYS = {"score", "prediction", "rank", "query_index", "target_id"}


@dataclass(frozen=True)
class ItemTable:
    # The source, read as a log of its own. With no user column, its user is its item.
    log: LogState
    noun: str
    # Its rows are ranked by their order, if by nothing else.
    ordered: bool = False
    # The column of its scores or predictions.
    score: str | None = None

    @classmethod
    def of(cls, split: SplitState, source: Any, noun: str) -> ItemTable:
        """Its key columns have the log's names or, failing that, usual ones."""
        if isinstance(source, ItemTable):
            return source
        log, ordered, options = split.log, False, ReadOptions(timeless=True, like=split.log.keys)
        if isinstance(other := getattr(source, "_state", None), LogState):
            source, ordered = source.table, other.has_order and not other.has_times
            options = replace(options, user=other.keys.user, item=other.keys.item)
        elif isinstance(source, Mapping) and not _has_columns(log, source):
            source, ordered = table_of_lists(source), True
            if noun == "features":
                source = source.rename_columns([log.keys.item, "feature"])
        if log.engine.dialect == "spark":
            source = frames.flat(source, log.keys.item, noun)
        try:
            rows, keys = open_source(log.engine, source, options)
        except SplitError as error:
            raise SplitError(
                f"{error} The {noun} are read with the log's column names, such as "
                f"{log.keys.item!r}. For other options, pass sqlsplit.read(source, ...), or flags."
            ) from None
        table = cls(LogState(rows, keys, Ties("input", 0), None), noun, ordered or rows.from_lists)
        # Beside a prediction, a score that the log has too is the log's own.
        names = (
            ("prediction", "score")
            if table.column("score") in log.rows.names
            else ("score", "prediction")
        )
        table = replace(table, score=next(filter(None, map(table.column, names)), None))
        unnested = table._unnested(log.keys.item)
        return table if unnested is None else cls.of(split, unnested, noun)

    def in_fold(self, fold: int) -> ItemTable:
        """Its rows whose column `fold` has this number."""
        log, name = self.log, self.log.rows.names[self.column("fold") or "fold"]
        sql = log.engine.expression("listings.in_fold", name=name, fold=fold)
        others = expressions.run(log, "where", sql, condition=sql, windowed=False)
        return replace(self, log=log.after(log.change("where", {}, others)))

    @property
    def has_user(self) -> bool:
        return self.log.keys.user != self.log.keys.item

    @property
    def is_output(self) -> bool:
        """Whether a model made it."""
        return self.noun in ("recommendations", "predictions")

    def column(self, name: str) -> str | None:
        names = self.log.rows.schema.names
        return next((each for each in names if each.strip().lower() == name.lower()), None)

    @property
    def columns(self) -> str:
        return list_columns(self.log.rows.schema.names)

    def type_of(self, column: str | None) -> pa.DataType:
        return value_type(self.log.rows.schema.field(column).type)

    def key(self, task: TaskState) -> str | None:
        """The column of `queries` by which it names them, beside the user."""
        if self.column("target_id") and task.terms.per != "target" and self.noun != "negatives":
            raise SplitError(
                f"The {self.noun} have a target_id, and this task has per={task.terms.per!r}. "
                "Make the task with per='target', or give one list for each query."
            )
        if self.column("query_index"):
            return "query_index"
        if self.column("target_id"):
            if task.on_spark:
                raise SplitError(
                    f"The {self.noun} have a target_id, which is a row's place in its part, and a "
                    "Spark DataFrame has no order. Name each query by the query_index of "
                    "split.task(per='target').queries."
                )
            return "target_id"
        return "query_key" if task.per_column and self.column(task.terms.per) else None

    @property
    def order(self) -> str:
        """What puts a list in order, as sql/evaluation/recommendations.sql names it."""
        # A file of no rows gives its columns no type to sort by.
        if not self.log.rows.size:
            return "place"
        if self.column("rank"):
            return "rank"
        if self.score:
            return "whole" if pa.types.is_integer(self.type_of(self.score)) else "score"
        if not self.ordered:
            raise SplitError(f"Recommendations need a column score or rank. {self.columns}")
        return "place"

    def lists(self, task: TaskState, key: str | None, order: str) -> Step:
        used: dict[str, Any] = self._columns(task, key, order)
        if key in ("query_index", "target_id"):
            self._need_numbers(task, used["key_value"])
        if "ordering" in used:
            self._need_numbers(task, used["ordering"])
        values = {"by_user": self.has_user, "key": key, "order": order}
        return task.view(
            "evaluation/recommendations.lists", events=self.log.events(**used), **values
        )

    def need_complete(
        self, task: TaskState, lists: Step, key: str | None, order: str, with_item: bool = True
    ) -> None:
        needed = ["user", "item"] if with_item else ["user"]
        *first, last = *needed, *self._columns(task, key, order).values()
        wanted = f"{', no '.join(first)} or no {last}" if first else last
        task.check(
            "checks/evaluation.complete",
            lists=lists,
            noun=self.noun,
            wanted=wanted,
            with_item=with_item,
        )

    def _columns(self, task: TaskState, key: str | None, order: str) -> dict[str, str]:
        """Those that are read beside the user and the item, under the names that the SQL uses."""
        columns = {
            "key_value": key and self.column(task.terms.per if key == "query_key" else key),
            "ordering": {"place": None, "rank": self.column("rank")}.get(order, self.score),
        }
        return {ours: theirs for ours, theirs in columns.items() if theirs}

    def _unnested(self, item: str) -> pa.Table | None:
        """A row for each item, if each cell holds a list of them, or text such as `[7, 8]`."""
        rows, engine = self.log.rows, self.log.engine
        if engine.dialect == "spark" or self.noun == "features" or not rows.size:
            return None
        cell = self.column(self.noun) or self.log.keys.item
        scores = None if self.score is None or is_numeric(self.type_of(self.score)) else self.score
        kind = self.type_of(cell)
        # In a table with an order of its own, text in brackets is an id.
        if is_text(kind) and not (self.ordered or self.column("rank") or self.score != scores):
            [found] = engine.records("cell_lists.spelled", rows=rows, cell=rows.names[cell])
            if found["problem"]:
                raise SplitError(found["problem"])
            if not found["are_lists"]:
                return None
        elif not hasattr(kind, "value_field"):
            return None
        paired = not is_text(kind) and kind.value_type.num_fields == 2
        left_out = {cell, self.log.keys.item, self.score, self.column("rank")}
        kept = [name for name in rows.schema.names if name not in left_out]
        table = rows.duckdb("A list in one cell").arrow(
            "cell_lists.unnested",
            rows=rows,
            kept=[rows.names[name] for name in kept],
            cell=rows.names[cell],
            spelled=is_text(kind),
            paired=paired,
            scores=scores and rows.names[scores],
        )
        return table.rename_columns([*kept, item, "score" if scores or paired else "rank"])

    def _need_numbers(self, task: TaskState, column: str) -> None:
        kind = self.type_of(column)
        if is_text(kind):
            texts = self.log.events(spelled=column)
            task.check("checks/evaluation.numbers", events=texts, column=column, advice=_SHAPE)
        if self.log.rows.size and not (is_numeric(kind) or pa.types.is_null(kind)):
            raise SplitError(f"The column {column!r} of the {self.noun} holds {kind}. {_SHAPE}")


def table_of_lists(lists: Mapping[Any, Any]) -> pa.Table:
    """As `table_of`, in which an empty list is a row with no item."""
    sized = {key: own for key, own in lists.items() if isinstance(own, Sized)}
    first: Any = next(filter(len, sized.values()), [None])
    is_scored = isinstance(first, Mapping) or isinstance(next(iter(first)), tuple | list)
    empty = [(None, None) if is_scored else None]
    return table_of({**lists, **{key: empty for key, own in sized.items() if not len(own)}}, True)


def _has_columns(log: LogState, source: Mapping[Any, Any]) -> bool:
    """A dict of columns has names as its keys, among them the item's, or one such as score."""
    names = list(source)
    if not all(isinstance(name, str) for name in names):
        return False
    named = _KEYS & {name.strip().lower() for name in names}
    return bool(named or log.keys.item in names or usual_columns(names, "item"))
