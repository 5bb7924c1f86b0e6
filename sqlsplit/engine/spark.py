"""Spark. Steps are temporary views, and stored steps are checkpoints on the executors."""

from __future__ import annotations

import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import functions
from pyspark.sql.pandas.types import to_arrow_schema

from sqlsplit.engine.base import Engine, Record
from sqlsplit.engine.steps import Name, Step
from sqlsplit.errors import QueryError, SplitError

# Settings that would change what a statement means. The user's own are put back afterwards.
_SETTINGS = {
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.orderByOrdinal": "true",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.lateralColumnAlias.enableImplicitResolution": "true",
    # The constraints that a checkpoint inherits make the planner fail on a union of checkpoints.
    "spark.sql.constraintPropagation.enabled": "false",
    # Without this the planner fails on a join of a checkpoint with the rows that it came from.
    "spark.sql.adaptive.enabled": "true",
}
# Spark numbers a row as its partition, shifted by this many bits, plus its place in there.
_PARTITION_BITS = 33


class Spark(Engine):
    dialect = "spark"
    has_input_order = False

    def __init__(self, frame: Any) -> None:
        super().__init__(prefix=f"sqlsplit_{uuid.uuid4().hex[:8]}_")
        self._spark = frame.sparkSession
        version = tuple(map(int, self._spark.version.split(".")[:2]))
        if version < (4, 3):
            raise SplitError(f"sqlsplit needs Spark 4.3 for QUALIFY, not {self._spark.version}.")
        self._views: set[str] = set()
        weakref.finalize(self, _drop_views, self._spark, self._views).atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        raise SplitError("A log on Spark cannot be pickled. Write the split, and load it there.")

    def snapshot(self, frame: Any, names: list[Name], position: Name) -> tuple[Step, int]:
        """Store a DataFrame under these column names, numbered from 0, and count its rows."""
        with self._session():
            frame = frame.toDF(*names).withColumn(position, functions.monotonically_increasing_id())
        stored = self._step("snapshot", True, None, frame)
        values = {"stored": stored, "position": position, "bits": _PARTITION_BITS}
        sizes = {
            each["number"]: each["size"] for each in self.records("engine.partitions", **values)
        }
        *starts, total = accumulate(
            (sizes.get(number, 0) for number in range(max(sizes, default=0) + 1)), initial=0
        )
        return self.view("input", "engine.numbered", names=names, starts=starts, **values), total

    def schema(self, frame: Any) -> pa.Schema:
        with self._session():
            return to_arrow_schema(frame.schema, timezone="UTC")

    def frame(self, template: str, /, **values: object) -> Any:
        """A template as a lazy DataFrame, which keeps working after the split is gone."""
        with self._running(template, values) as sql:
            return self._spark.sql(sql)

    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        frame = self.frame(template, **values)
        with self._session():
            frame.write.parquet(f"file:{path}")
        for marker in [*path.glob(".*.crc"), *path.glob("_SUCCESS")]:
            marker.unlink()
        written = sum(pq.read_metadata(file).num_rows for file in path.glob("*.parquet"))
        if written != (rows := frame.count()):
            raise SplitError(
                f"Spark wrote {rows:,} rows to {path.name}, and {written:,} arrived. The folder "
                "must be on a file system that the driver and the executors share."
            )

    def _create(self, step: Step) -> None:
        frame = self._spark.sql(step.query.sql) if step.query else step.data
        (frame.localCheckpoint() if step.stored else frame).createOrReplaceTempView(step.name)
        self._views.add(step.name)

    def _drop(self, name: str, stored: bool) -> None:
        self._views.discard(name)
        self._spark.catalog.dropTempView(name)

    def _records(self, sql: str) -> list[Record]:
        return [row.asDict() for row in self._spark.sql(sql).collect()]

    @contextmanager
    def _session(self) -> Iterator[None]:
        settings = self._spark.conf
        with self._lock:
            users = {name: settings.get(name) for name in _SETTINGS}
            try:
                for name, value in _SETTINGS.items():
                    settings.set(name, value)
                yield
            except (PySparkException, Py4JError) as error:
                raise QueryError(str(error).partition(";\n")[0]) from error
            finally:
                for name, value in users.items():
                    settings.set(name, value)


def _drop_views(session: Any, views: set[str]) -> None:
    # The session may have stopped before the last split went.
    with suppress(Exception):
        for name in views:
            session.catalog.dropTempView(name)
