"""Spark. Steps are temporary views, and stored steps are checkpoints on the executors."""

from __future__ import annotations

import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import functions
from pyspark.sql.pandas.types import to_arrow_schema

from sqlsplit.engine.base import Engine, Record, raised_by_template
from sqlsplit.engine.templates import Name, Query, Sql, Step, keep_block
from sqlsplit.errors import QueryError, SplitError

# Settings that would change what a statement means. The user's own are put back afterwards.
_SETTINGS = {
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.orderByOrdinal": "true",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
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
        super().__init__()
        self._session = frame.sparkSession
        self._prefix = f"sqlsplit_{uuid.uuid4().hex[:8]}_"
        version = tuple(map(int, self._session.version.split(".")[:2]))
        if version < (4, 3):
            raise SplitError(f"sqlsplit needs Spark 4.3 for QUALIFY, not {self._session.version}.")
        self._views: set[str] = set()
        weakref.finalize(self, _drop_views, self._session, self._views).atexit = False

    def snapshot(self, frame: Any, names: list[Name], position: Name) -> tuple[Step, int]:
        """Store a DataFrame under these column names, numbered from 0, and count its rows."""
        with self._running():
            numbered = frame.toDF(*names).withColumn(
                position, functions.monotonically_increasing_id()
            )
            stored = Step(self._new_name("snapshot"), "snapshot", "TABLE", Query(""))
            self._name(numbered.localCheckpoint(), stored)
            self._drop_when_unused(stored)
        values = {"stored": stored, "position": position, "bits": _PARTITION_BITS}
        found = self.records("engine/partitions", **values)
        sizes = {partition["number"]: partition["size"] for partition in found}
        starts, total = [], 0
        for number in range(max(sizes, default=0) + 1):
            starts.append(total)
            total += sizes.get(number, 0)
        return self.view("input", "engine/numbered", names=names, starts=starts, **values), total

    def schema(self, frame: Any) -> pa.Schema:
        with self._running():
            return to_arrow_schema(frame.schema, timezone="UTC")

    def frame(self, template: str, /, **values: object) -> Any:
        """A template as a lazy DataFrame, which keeps working after the split is gone."""
        query = self.render(template, **values)
        with self._running():
            return self._session.sql(query.sql)

    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        frame = self.frame(template, **values)
        with self._running():
            frame.write.parquet(f"file:{path}")
        for marker in [*path.glob(".*.crc"), *path.glob("_SUCCESS")]:
            marker.unlink()
        written = sum(pq.read_metadata(file).num_rows for file in path.glob("*.parquet"))
        if written != (rows := frame.count()):
            raise SplitError(
                f"Spark wrote {rows:,} rows to {path.name}, and {written:,} arrived. The folder "
                "must be on a file system that the driver and the executors share."
            )

    def render(self, template: str, /, **values: object) -> Query:
        return super().render(template, rounds=self._rounds, **values)

    def _rounds(self, first: Sql, advance: Callable[[Sql], Sql], pending: str) -> list[Sql]:
        """Stands in for a recursive query: store `advance` of a step while a row is `pending`."""
        rounds = [first]
        while self.records("engine/count", step=rounds[-1], condition=Sql(pending))[0]["size"]:
            rounds.append(keep_block("spark", advance(rounds[-1]), "round"))
        return rounds

    def _create(self, step: Step) -> None:
        with self._running():
            frame = self._session.sql(step.query.sql)
            self._name(frame.localCheckpoint() if step.kind == "TABLE" else frame, step)

    def _name(self, frame: Any, step: Step) -> None:
        frame.createOrReplaceTempView(step.name)
        self._views.add(step.name)

    def _drop(self, kind: str, name: str) -> None:
        self._views.discard(name)
        self._session.catalog.dropTempView(name)

    def _records(self, sql: str) -> list[Record]:
        with self._running():
            return [row.asDict() for row in self._session.sql(sql).collect()]

    @contextmanager
    def _running(self) -> Iterator[None]:
        settings = self._session.conf
        with self._lock:
            users = {name: settings.get(name) for name in _SETTINGS}
            try:
                for name, value in _SETTINGS.items():
                    settings.set(name, value)
                yield
            except (PySparkException, Py4JError) as error:
                raise raised_by_template(error) or QueryError(
                    str(error).partition(";\n")[0]
                ) from error
            finally:
                for name, value in users.items():
                    settings.set(name, value)


def _drop_views(session: Any, views: set[str]) -> None:
    # The session may have stopped before the last split went.
    with suppress(Exception):
        for name in views:
            session.catalog.dropTempView(name)
