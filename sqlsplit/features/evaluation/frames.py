"""A task on Spark: the DataFrames that it takes and gives, where they differ from Arrow tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.readers.sources import is_spark

# In the metadata of the column `rank`, where `Task.baseline` made it.
_BASELINE = "sqlsplit.baseline"


def flat(source: Any, noun: str) -> Any:
    """A row for each item. Spark's ALS gives each user an array of items with their `rating`."""
    if not is_spark(source):
        raise SplitError(
            f"This split is on Spark, so the {noun} must be a Spark DataFrame too, not a "
            f"{type(source).__name__}. Make one with spark.createDataFrame or spark.read."
        )
    kinds = {column.name: column.dataType for column in source.schema}
    fields = getattr(getattr(kinds.get("recommendations"), "elementType", None), "names", [])
    if fields[1:] != ["rating"]:
        return source
    others = [name for name in source.columns if name != "recommendations"]
    rows = source.selectExpr("*", "inline(recommendations) AS (sqlsplit_item, sqlsplit_score)")
    return rows.drop("recommendations").toDF(*others, fields[0], "score")


def named(log: LogState, frame: Any) -> Any:
    """With the log's names for user_id and item_id."""
    names = {"user_id": log.keys.user, "item_id": log.keys.item}
    return frame.toDF(*(names.get(name, name) for name in frame.columns))


def queries(task: TaskState, columns: Sequence[str]) -> Any:
    frame = task.result("engine.all", step=_queries(task, columns))
    return frame.toDF("query_index", task.log.keys.user, *columns)


def sequences(task: TaskState, columns: Sequence[str], lists: Step, further: Sequence[str]) -> Any:
    """The queries with these `columns`, their histories, and a list of each `further` column."""
    rows, keys = task.log.rows, task.log.keys
    taken = [rows.names[name] for name in (keys.item, *further)] if further else []
    frame = task.result(
        "frames.sequences",
        queries=_queries(task, columns),
        histories=lists,
        rows=rows,
        columns=taken,
    )
    histories = ["history", *(f"history_{name}" for name in further)]
    return frame.toDF("query_index", keys.user, *columns, *histories)


def run(task: TaskState, by_query: Step, same: Mapping[str, pa.Scalar], names: list[str]) -> Any:
    values = [(str(value.type), value.as_py()) for value in same.values()]
    frame = task.result("frames.run", by_query=by_query, same=values, metrics=names)
    return frame.toDF(*same, "query_index", "user", *names)


def as_baseline(listing: Any, name: str) -> Any:
    return listing.drop("score", "relevance").withMetadata("rank", {_BASELINE: name})


def is_baseline(source: Any) -> bool:
    return is_spark(source) and any(_BASELINE in column.metadata for column in source.schema)


def _queries(task: TaskState, columns: Sequence[str]) -> Step:
    rows = task.log.rows
    return task.view("listings.queries", rows=rows, columns=[rows.names[name] for name in columns])
