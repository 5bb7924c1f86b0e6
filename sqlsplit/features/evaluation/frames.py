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


def flat(source: Any, item: str, noun: str) -> Any:
    """A row for each item. Spark's ALS gives each user an array of items with their `rating`."""
    if not is_spark(source):
        raise SplitError(
            f"This split is on Spark, so the {noun} must be a Spark DataFrame too, not a "
            f"{type(source).__name__}. Make one with spark.createDataFrame or spark.read."
        )
    arrays = [column for column in source.schema if hasattr(column.dataType, "elementType")]
    cell = next((column for column in arrays if column.name in (item, noun)), None)
    if cell is None or noun == "features":
        return source
    others = [name for name in source.columns if name not in (cell.name, item, "rank")]
    rows = source.withColumnRenamed(cell.name, "sqlsplit_cell")
    if getattr(cell.dataType.elementType, "names", [])[1:] in (["rating"], ["score"]):
        rows = rows.selectExpr("*", "inline_outer(sqlsplit_cell) AS (sqlsplit_item, sqlsplit_by)")
        by = "score"
    else:
        rows = rows.selectExpr(
            "*", "posexplode_outer(sqlsplit_cell) AS (sqlsplit_by, sqlsplit_item)"
        )
        by = "rank"
    rows = rows.select(*(rows[f"`{name}`"] for name in others), "sqlsplit_item", "sqlsplit_by")
    return rows.toDF(*others, item, by)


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


def run(by_query: Any, same: Mapping[str, pa.Scalar]) -> Any:
    """`by_query`, after the columns that are the `same` in all rows."""
    from pyspark.sql.functions import lit

    types = {"string": "string", "int64": "bigint", "bool": "boolean"}
    constants = [lit(v.as_py()).cast(types[str(v.type)]).alias(name) for name, v in same.items()]
    return by_query.select(*constants, "*")


def _queries(task: TaskState, columns: Sequence[str]) -> Step:
    rows = task.log.rows
    return task.view("listings.queries", rows=rows, columns=[rows.names[name] for name in columns])
