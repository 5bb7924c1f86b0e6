"""DuckDB. All work happens in temporary tables of a cursor, which its owner never sees."""

from __future__ import annotations

import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.engine import scans
from sqlsplit.engine.base import Engine, Record
from sqlsplit.engine.connections import (
    Connection,
    Relation,
    connect,
    plain_errors,
    private_connection,
)
from sqlsplit.engine.scans import BEFORE_2, MOST_SLOTS, ROW_GROUP
from sqlsplit.engine.steps import Name, Sql, Step
from sqlsplit.engine.templates import expression
from sqlsplit.errors import QueryError, SplitError, raise_if_interrupt

__all__ = ["BEFORE_2", "DuckDB", "create_table", "stored_table"]

# The cursors that a fork left without their threads. Closing one would wait for those.
_inherited: list[Connection] = []


class DuckDB(Engine):
    dialect = "duckdb"
    has_input_order = True

    def __init__(self, connection: Connection | None = None, steps: int = 0) -> None:
        super().__init__("sqlsplit_", steps)
        if connection is not None and not isinstance(connection, Connection):
            raise SplitError(f"connection must be a DuckDB connection, not {connection!r}.")
        self._owner, self._process = connection, os.getpid()
        self._cursor = self._new_cursor()

    def __reduce__(self) -> tuple[Any, ...]:
        return DuckDB, (None, self._steps)

    def arrow(self, template: str, /, **values: object) -> pa.Table:
        """Run a template and fetch all of its rows."""
        with self._running(template, values) as sql:
            return self._fetch(sql)

    def tuples(self, template: str, /, **values: object) -> list[tuple[Any, ...]]:
        """Run a template whose result is a few plain values, which is quicker than as Arrow."""
        with self._running(template, values) as sql:
            return self._cursor.execute(sql).fetchall()

    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        self.copy(path, template, options=Sql("FORMAT parquet"), **values)

    def copy(self, path: Path, template: str, /, *, options: Sql, **values: object) -> None:
        """Stream a template's rows to a file, with these options of DuckDB's COPY."""
        with self._running(template, values) as sql:
            self._execute("engine.copy", query=Sql(sql), file=path, options=options)

    def register(
        self, purpose: str, rows: pa.Table | Callable[[], pa.Table], **hints: Sequence[Name]
    ) -> Step:
        """Make Arrow rows a view, or those that a function gives on first use."""
        step = self._step(purpose, scans.MUST_COPY, None, rows)
        step.hints = hints
        return step

    def relation(self, table: pa.Table) -> Relation:
        """Arrow rows as a relation on a cursor of its own, which lives as long as they do."""
        cursor, rows = self._new_cursor(), scans.scannable(table)
        # Only kept, and not closed: the rows may be freed in the middle of one of its calls.
        weakref.finalize(rows, id, cursor).atexit = False
        with plain_errors():
            return cursor.from_arrow(rows)

    def expect(self, rows: int) -> None:
        """Let DuckDB group ids in a plain array, as long as the rows repay one. Each thread has
        its own, which cannot spill."""
        if rows < scans.FEW_ROWS:
            return
        slots = min(rows // 2, self.memory_limit() // self._limits["threads"] // 256, MOST_SLOTS)
        with self._session():
            self._execute("engine.grouping", bits=slots.bit_length())

    def owners_table(self, name: str) -> Relation | None:
        """A table or view as the user's connection sees it, temporary or uncommitted ones too."""
        with plain_errors():
            return None if self._owner is None else _table_of(self._owner, name)

    def owner(self, connection: Connection | None) -> Connection:
        """The connection that a table of the user's goes to."""
        owner = self._owner if connection is None else connection
        if not isinstance(owner, Connection):
            raise SplitError(
                "to_table needs your DuckDB connection. Pass connection=... here, or when reading."
            )
        return owner

    def memory_limit(self) -> int:
        number, _, unit = self._limits["memory_limit"].partition(" ")
        return int(float(number) * 1024 ** "bKMGTPE".index(unit[0]))

    def scratch_folder(self, owner: object) -> Path:
        """A new folder where the connection spills, removed when `owner` is gone."""
        spill = Path(self._limits["spill_folder"] or tempfile.gettempdir())
        folder = tempfile.mkdtemp(prefix="sqlsplit-", dir=spill if spill.is_dir() else spill.parent)
        weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder).absolute()

    def rows_to_carry(self, step: Step) -> Any:
        if step.data is None and step.stored and step in self._made:
            return self.arrow("engine.all", step=step)
        return step.data

    @cached_property
    def _limits(self) -> Record:
        return self.records("engine.limits")[0]

    def _new_cursor(self) -> Connection:
        with plain_errors():
            if self._owner is None:
                return private_connection(os.getpid()).cursor()
            return self._owner.cursor().execute(self.render("engine.settings", private=True).sql)

    @contextmanager
    def _session(self) -> Iterator[None]:
        if self._process != os.getpid():
            self._start_afresh()
        with self._lock, plain_errors():
            yield

    def _start_afresh(self) -> None:
        """After a fork, go on in a database of this process, with the rows that were stored."""
        for step in list(self._made):
            if step.stored and step.data is None:
                step.data = self._fetch(self.render("engine.all", step=step).sql)
        _inherited.append(self._cursor)
        DuckDB.__init__(self, None, self._steps)

    def _create(self, step: Step) -> None:
        if step.data is not None:
            table = step.data() if callable(step.data) else step.data
            if len(table) < scans.FEW_ROWS and not step.stored:
                self._cursor.register(step.name, scans.scannable(table))
                return
            scan = Name(f"{step.name}_arrow")
            self._cursor.register(scan, scans.scannable(table))
            weakref.finalize(step, self._unused.append, (scan, False))
            # A table has statistics of its own, and keeps the rows' order.
            copy = self.expression("engine.all", step=scan)
            sql = copy if step.stored else scans.sized(scan, table, **step.hints)
        else:
            assert step.query is not None
            sql = Sql(step.query.sql)
            if ";" in sql and len(self._cursor.extract_statements(sql)) != 1:
                raise QueryError("expected a single SQL expression")
        self._execute("engine.create", name=Name(step.name), stored=step.stored, query=sql)

    def _drop(self, name: str, stored: bool) -> None:
        self._execute("engine.drop", name=Name(name), stored=stored)

    def _execute(self, template: str, /, **values: object) -> None:
        self._cursor.execute(self.render(template, **values).sql)

    def _fetch(self, sql: str) -> pa.Table:
        return self._cursor.sql(sql).to_arrow_table(ROW_GROUP)

    def _records(self, sql: str) -> list[Record]:
        records: list[Record] = self._fetch(sql).to_pylist()
        return records

    def _fraction_done(self) -> float | None:
        percent = self._cursor.query_progress()
        return percent / 100 if percent >= 0 else None


@contextmanager
def stored_table(file: Path, name: str | None) -> Iterator[Relation]:
    """A table or view of a database file, which is open read-only for that long."""
    with connect() as connection:
        try:
            with plain_errors():
                connection.execute(expression("duckdb", "engine.settings", private=True))
                connection.execute(expression("duckdb", "database.attach", file=file))
                if (table := None if name is None else _table_of(connection, name)) is None:
                    found = connection.sql(expression("duckdb", "database.tables")).fetchall()
                    listed = ", ".join(repr(each) for (each,) in found) or "none"
                    problem = "is a DuckDB database" if name is None else f"has no table {name!r}"
                    raise SplitError(
                        f"{file} {problem}. Name one of its tables with table=... (--table). "
                        f"It has {listed}."
                    )
                yield table
        except (QueryError, OSError, pa.ArrowException) as error:
            raise_if_interrupt(error)
            raise SplitError(
                f"Cannot read {file}: {str(error).rstrip('.')}. If a connection has it open for "
                "writing, close that, or pass it as connection=... with the table's name."
            ) from None


def create_table(connection: Connection, name: str, rows: pa.Table, replace: bool) -> None:
    """Dots part the name into catalog, schema and table."""
    scan, levels = Name(f"sqlsplit_{uuid.uuid4().hex}"), list(map(Name, name.split(".")))
    with plain_errors():
        if not replace and _table_of(connection, name) is not None:
            raise SplitError(f"The table {name!r} exists. Pass overwrite=True to replace it.")
        connection.register(scan, scans.scannable(rows))
        try:
            values = {"name": levels, "scan": scan, "replace": replace}
            connection.execute(expression("duckdb", "database.create", **values))
        finally:
            # A transaction that has failed refuses this too, and its rollback does the same.
            with suppress(QueryError), plain_errors():
                connection.unregister(scan)


def _table_of(connection: Connection, name: str) -> Relation | None:
    # Looked up first, since a failed statement would abort the user's transaction.
    for found in connection.sql(expression("duckdb", "engine.find_table", name=name)).fetchall():
        levels = dict(zip(("catalog", "schema", "table"), map(Name, found), strict=True))
        return connection.sql(expression("duckdb", "engine.owners_table", **levels))
    return None
