"""DuckDB. All work happens in temporary tables of a cursor, which its owner never sees."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.engine import progress
from sqlsplit.engine.base import Engine, Record, raised_by_template
from sqlsplit.engine.templates import Name, Query, Sql, Step, render
from sqlsplit.errors import QueryError, SplitError, raise_if_interrupt

Connection: TypeAlias = duckdb.DuckDBPyConnection
Relation: TypeAlias = duckdb.DuckDBPyRelation

VERSION: str = duckdb.__version__
BEFORE_2 = int(VERSION.partition(".")[0]) < 2
_ROW_GROUP = 122_880
_MOST_SLOTS = 1 << 21


class DuckDB(Engine):
    dialect = "duckdb"
    has_input_order = True

    def __init__(self, connection: Connection | None = None) -> None:
        super().__init__()
        if connection is not None and not isinstance(connection, Connection):
            raise SplitError(f"connection must be a DuckDB connection, not {connection!r}.")
        self._owner = connection
        self._lent: list[Step] = []
        with _plain_errors():
            self._cursor = (connection or _private_connection(os.getpid())).cursor()
            self._cursor.execute(self.render("engine/settings", private=True).sql)

    def arrow(self, template: str, /, **values: object) -> pa.Table:
        """Run a template and fetch all of its rows."""
        query = self.render(template, **values)
        label = template.rpartition("/")[2]
        with self._lock, progress.doing(label, self._fraction_done), _plain_errors():
            return self._cursor.sql(query.sql).to_arrow_table(_ROW_GROUP)

    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        self.copy(path, template, options=Sql("FORMAT parquet"), **values)

    def copy(self, path: Path, template: str, /, *, options: Sql, **values: object) -> None:
        """Stream a template's rows to a file, with these options of DuckDB's COPY."""
        query = self.render(template, **values)
        copy = self.render("engine/copy", query=query.sql, file=path, options=options)
        with self._lock, progress.doing("writing", self._fraction_done), _plain_errors():
            self._cursor.execute(copy.sql)

    def relation(self, template: str, /, **values: object) -> Relation:
        """A template as a lazy relation, which keeps working after the split is gone."""
        query = self.render(template, **values)
        with self._lock, _plain_errors():
            relation = self._cursor.sql(query.sql)
        # Relations derived from this one cannot be tracked, so its steps stay for good.
        self._lent.extend(query.needs)
        _lenders.add(self)
        return relation

    def register(self, purpose: str, table: pa.Table) -> Step:
        """Make an Arrow table a view. Its last column must be a position."""
        with self._lock, _plain_errors():
            scan = Step(self._new_name("arrow"), "arrow", "VIEW", Query(""))
            self._cursor.register(scan.name, table if BEFORE_2 else _Batches(table))
            self._drop_when_unused(scan)
            column = Name(table.column_names[-1])
            query = self.render(
                "engine/sized",
                step=scan,
                column=column,
                size=len(table),
                bounds=_bounds(table),
            )
            return self._new_step("VIEW", purpose, query)

    def expect(self, rows: int) -> None:
        """Let DuckDB group ids in a plain array, as long as the rows repay one. Each thread has
        its own, which cannot spill."""
        slots = min(rows // 2, self.memory_limit() // self._limits["threads"] // 256, _MOST_SLOTS)
        with self._lock, _plain_errors():
            self._cursor.execute(self.render("engine/grouping", bits=slots.bit_length()).sql)

    def owners_table(self, name: str) -> Relation | None:
        """A table or view as the user's connection sees it, temporary or uncommitted ones too."""
        if self._owner is None:
            return None
        with _plain_errors():
            # Looked up first, since a failed statement would abort the user's transaction.
            found = self._owner.sql(self.render("engine/find_table", name=name).sql).fetchall()
            if not found:
                return None
            catalog, schema, table = map(Name, found[0])
            query = self.render("engine/owners_table", catalog=catalog, schema=schema, table=table)
            return self._owner.sql(query.sql)

    def memory_limit(self) -> int:
        number, _, unit = self._limits["memory_limit"].partition(" ")
        return int(float(number) * 1024 ** "bKMGTPE".index(unit[0]))

    def scratch_folder(self, owner: object) -> Path:
        """A new folder where the connection spills, removed when `owner` is gone."""
        spill = Path(self._limits["spill_folder"] or tempfile.gettempdir())
        folder = tempfile.mkdtemp(prefix="sqlsplit-", dir=spill if spill.is_dir() else spill.parent)
        weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder).absolute()

    @cached_property
    def _limits(self) -> Record:
        return self.records("engine/limits")[0]

    def _create(self, step: Step) -> None:
        with _plain_errors():
            if len(self._cursor.extract_statements(step.query.sql)) != 1:
                raise QueryError("expected a single SQL expression")
            self._cursor.execute(statement(step, step.query.sql))

    def _drop(self, kind: str, name: str) -> None:
        with _plain_errors():
            self._cursor.execute(
                self.render("engine/drop", view=kind == "VIEW", name=Name(name)).sql
            )

    def _records(self, sql: str) -> list[Record]:
        with _plain_errors():
            records: list[Record] = self._cursor.sql(sql).to_arrow_table().to_pylist()
            return records

    def _fraction_done(self) -> float | None:
        percent = self._cursor.query_progress()
        return percent / 100 if percent >= 0 else None


_lenders: set[DuckDB] = set()


def statement(step: Step, query: str) -> str:
    values = {"view": step.kind == "VIEW", "name": step, "query": query}
    return render("duckdb", "engine/create", values).sql


def connect(
    memory_limit: str | None = None, threads: int | None = None, temp_dir: str | None = None
) -> Connection:
    """An in-memory database that spills to a folder of its own, which goes at exit."""
    if temp_dir is not None and not Path(temp_dir).is_dir():
        raise SplitError(f"The folder to spill to does not exist: {temp_dir}")
    spill = Path(temp_dir or tempfile.gettempdir()).absolute() / f"sqlsplit-{uuid.uuid4().hex}"
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    settings = {"temp_directory": str(spill), "memory_limit": memory_limit, "threads": threads}
    try:
        return duckdb.connect(config={k: v for k, v in settings.items() if v is not None})
    except duckdb.Error as error:
        raise SplitError(f"memory_limit={memory_limit!r}, threads={threads!r}: {error}") from None


@cache
def _private_connection(process: int) -> Connection:
    """One database a process: opening one takes longer than splitting a small log."""
    return connect()


def stream(relation: Relation) -> pa.RecordBatchReader:
    """Run a user's relation once."""
    with _plain_errors():
        run = relation.fetch_arrow_reader if BEFORE_2 else relation.to_arrow_reader
        return run(_ROW_GROUP)


def _bounds(table: pa.Table) -> dict[Name, int]:
    """For each column of small whole numbers, but the position, the number after its largest."""

    def bound(column: pa.ChunkedArray) -> int:
        low, high = pc.min_max(column).as_py().values()
        return high + 1 if low is not None and 0 <= low <= high < 2 * _MOST_SLOTS else 0

    return {
        Name(name): found
        for name, column in zip(table.column_names[:-1], table.columns, strict=False)
        if pa.types.is_integer(column.type) and bound(column[:1000]) and (found := bound(column))
    }


class _Batches:
    """An Arrow table that DuckDB scans directly, which is faster than through a dataset."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __arrow_c_schema__(self) -> Any:
        return self._table.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._table.to_reader(_ROW_GROUP).__arrow_c_stream__()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, RuntimeError, UnicodeDecodeError) as error:
        if isinstance(error, duckdb.InterruptException):
            raise KeyboardInterrupt from None
        raise_if_interrupt(error)
        text = str(error)
        cause = text.partition("\n")[0]
        if "max_temp_directory_size" in text or "No space left" in text:
            raise SplitError(
                "The folder that DuckDB spills to is full. Point temp_directory on the connection "
                "(--temp-dir for the command) at a larger disk, or raise max_temp_directory_size "
                f"or memory_limit. {cause}"
            ) from None
        if isinstance(error, duckdb.OutOfMemoryException):
            raise SplitError(
                "DuckDB ran out of memory. Raise memory_limit or lower threads on the connection "
                f"(--memory-limit and --threads for the command). {cause}"
            ) from None
        raise raised_by_template(error) or QueryError(text.partition("\n\nLINE ")[0]) from None
