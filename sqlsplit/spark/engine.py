"""Spark, classic or through Connect. Steps are temporary views, and stored steps checkpoints."""

from __future__ import annotations

import inspect
import threading
import uuid
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql.pandas.types import to_arrow_schema

from sqlsplit.core.engine.base import Engine, Record
from sqlsplit.core.engine.steps import Name, Query, Step
from sqlsplit.core.errors import QueryError, SplitError
from sqlsplit.core.rows.columns import distinct_names, engine_names
from sqlsplit.core.rows.rows import Rows

_ERRORS: tuple[type[Exception], ...] = (PySparkException,)
# A client for Connect alone comes without py4j.
with suppress(ImportError):
    from py4j.protocol import Py4JError

    _ERRORS += (Py4JError,)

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
# Logs share their session's settings, so one at a time may change them.
_LOCK = threading.RLock()
# These hold the user's own SQL, which must reach Spark as it was written.
_VERBATIM = ("cleaning/where", "cleaning/derive")
# After several steps these views are a row of joins, which Spark would run at each mention.
_READ_OFTEN = ("events", "labels")
# Spark numbers a row as its partition, shifted by this many bits, plus its place in there.
_PARTITION_BITS = 33


class Spark(Engine):
    dialect = "spark"
    has_input_order = False

    def __init__(self, frame: Any) -> None:
        super().__init__(prefix=f"sqlsplit_{uuid.uuid4().hex[:8]}_")
        self._lock = _LOCK
        self._spark = frame.sparkSession
        self._connect = ".connect." in type(frame).__module__
        with self._session():
            version = tuple(map(int, self._spark.version.split(".")[:2]))
        # Connect has no checkpoints before 4.0.
        if version < ((4, 0) if self._connect else (3, 5)):
            raise SplitError(
                f"sqlsplit needs Spark 3.5, or 4.0 through Connect, not {self._spark.version}."
            )
        # Spark 4.2 has a first QUALIFY, on which the rules are not tested.
        self._keeps_qualify = version >= (4, 3)
        self._views: set[str] = set()
        weakref.finalize(self, _drop_views, self._spark, self._views).atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        raise SplitError("A log on Spark cannot be pickled. Write the split, and load it there.")

    def render(self, template: str, /, **values: object) -> Query:
        query = super().render(template, **values)
        if self._keeps_qualify or "QUALIFY" not in query.sql or template.startswith(_VERBATIM):
            return query
        from sqlsplit.spark.qualify import without_qualify

        return replace(query, sql=without_qualify(query.sql))

    def rows_of(self, frame: Any) -> Rows:
        """A DataFrame's rows, which stay on the executors."""
        frame = frame.toDF(*distinct_names(frame.columns))
        names, position = engine_names(frame.columns)
        view, size = self._snapshot(frame, list(names.values()), position)
        uris = [urlsplit(uri) for uri in frame.inputFiles()]
        files = tuple(Path(url2pathname(uri.path)) for uri in uris if uri.scheme == "file")
        return Rows(self, view, names, position, self.schema(frame), size, files)

    def numbered(self, step: Step, column: str) -> Step:
        with self._running("engine.all", {"step": step}) as sql:
            frame = self._spark.sql(sql).orderBy(column).drop(column)
        return self._snapshot(frame, list(map(Name, frame.columns)), Name(column))[0]

    def _snapshot(self, frame: Any, names: list[Name], position: Name) -> tuple[Step, int]:
        """Store a DataFrame under these column names, numbered from 0, and count its rows."""
        with self._session():
            frame = frame.toDF(*names).selectExpr("*", "monotonically_increasing_id()")
            frame = frame.toDF(*names, position)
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
        # A pyspark that does not take the zone uses UTC.
        zone = (
            {"timezone": "UTC"}
            if "timezone" in inspect.signature(to_arrow_schema).parameters
            else {}
        )
        with self._session():
            return to_arrow_schema(frame.schema, **zone)

    def schema_of(self, step: Step) -> pa.Schema:
        return self.schema(self.fetch("engine.no_rows", step=step))

    def fetch(self, template: str, /, **values: object) -> Any:
        """A template as a lazy DataFrame, which keeps working after the split is gone."""
        with self._running(template, values) as sql:
            frame = self._spark.sql(sql)
            # Connect would read the SQL anew at each use, when its views and settings are gone.
            return self._checkpoint(frame, eager=False) if self._connect else frame

    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        with self._running(template, values) as sql:
            frame = self._spark.sql(sql)
            frame.write.parquet(f"file:{path}")
            rows = frame.count()
        for marker in [*path.glob(".*.crc"), *path.glob("_SUCCESS")]:
            marker.unlink()
        written = sum(pq.read_metadata(file).num_rows for file in path.glob("*.parquet"))
        if written != rows:
            raise SplitError(
                f"Spark wrote {rows:,} rows to {path.name}, and {written:,} arrived. The folder "
                "must be on a file system that this program and the executors share."
            )

    def _create(self, step: Step) -> None:
        frame = self._spark.sql(step.query.sql) if step.query else step.data
        joined = step.purpose in _READ_OFTEN and step.query and len(step.query.inputs) > 2
        if step.stored or joined:
            frame = self._checkpoint(frame)
        frame.createOrReplaceTempView(step.name)
        self._views.add(step.name)

    def _checkpoint(self, frame: Any, eager: bool = True) -> Any:
        """In the session's folder for them, if it has one: there it outlives an executor."""
        if self._connect:
            folder = self._spark.conf.get("spark.checkpoint.dir", None)
        else:
            folder = self._spark.sparkContext.getCheckpointDir()
        return frame.checkpoint(eager) if folder else frame.localCheckpoint(eager)

    def _drop(self, name: str, stored: bool) -> None:
        self._views.discard(name)
        self._spark.catalog.dropTempView(name)

    def _records(self, sql: str) -> list[Record]:
        return [row.asDict() for row in self._spark.sql(sql).collect()]

    @contextmanager
    def _session(self) -> Iterator[None]:
        with self._lock, ExitStack() as undo:
            try:
                for name, value in _SETTINGS.items():
                    self._set(name, value, undo)
                yield
            except _ERRORS as error:
                raise QueryError(str(error).partition(";\n")[0]) from error

    def _set(self, name: str, value: str, undo: ExitStack) -> None:
        settings = self._spark.conf
        try:
            if settings.get(name) == value:
                return
            users = settings.get(name, None)
            settings.set(name, value)
        except _ERRORS as error:
            if "CONFIG_NOT_AVAILABLE" not in str(error):
                raise
            raise SplitError(
                "Serverless Spark is not supported: sqlsplit needs checkpoints, and settings such "
                f"as {name}, which this session withholds. Use a classic cluster, or write the "
                "DataFrame to Parquet and give sqlsplit the files."
            ) from error
        if users is None:
            undo.callback(settings.unset, name)
        else:
            undo.callback(settings.set, name, users)


def _drop_views(session: Any, views: set[str]) -> None:
    # The session may have stopped before the last split went.
    with suppress(Exception):
        for name in views:
            session.catalog.dropTempView(name)
