"""DuckDB. All work happens in temporary tables of a cursor, which its owner never sees."""

from __future__ import annotations

import os
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine import forks
from sqlsplit.core.engine.base import Engine, Record
from sqlsplit.core.engine.connections import (
    MUST_COPY,
    ROW_GROUP,
    Connection,
    Relation,
    Scannable,
    plain_errors,
    private_connection,
)
from sqlsplit.core.engine.steps import Name, Sql, Step
from sqlsplit.core.engine.templates import expression
from sqlsplit.core.errors import QueryError, SplitError


class DuckDB(Engine):
    dialect = "duckdb"
    has_input_order = True

    def __init__(self, connection: Connection | None = None, steps: int = 0) -> None:
        super().__init__("sqlsplit_", steps)
        if connection is not None and not isinstance(connection, Connection):
            raise SplitError(f"connection must be a DuckDB connection, not {connection!r}.")
        # The user's own connection, if they gave one.
        self.owner, self._process = connection, os.getpid()
        self._cursor = self._new_cursor()

    def __reduce__(self) -> tuple[Any, ...]:
        return DuckDB, (None, self._steps)

    def arrow(self, template: str, /, **values: object) -> pa.Table:
        """Run a template and fetch all of its rows."""
        with self._running(template, values) as sql:
            return self._fetch(sql)

    fetch = arrow

    def schema_of(self, step: Step) -> pa.Schema:
        return self.arrow("engine.no_rows", step=step).schema

    def execute(self, template: str, /, **values: object) -> None:
        """Run a statement that gives no rows."""
        with self._running(template, values) as sql:
            self._cursor.execute(sql)

    def tuples(self, template: str, /, **values: object) -> list[tuple[Any, ...]]:
        """Run a template whose result is a few plain values, which is quicker than as Arrow."""
        with self._running(template, values) as sql:
            return self._cursor.execute(sql).fetchall()

    def figures(self, template: str, /, **values: object) -> list[Record]:
        with self._running(template, values) as sql:
            result = self._cursor.execute(sql)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        self.copy(path, template, options=Sql("FORMAT parquet"), **values)

    def copy(self, path: Path, template: str, /, *, options: Sql, **values: object) -> None:
        """Stream a template's rows to a file, with these options of DuckDB's COPY."""
        with self._running(template, values) as sql:
            self._execute("engine.copy", query=Sql(sql), file=path, options=options)

    def register(
        self,
        purpose: str,
        rows: pa.Table | Callable[[], pa.Table],
        hinted: Callable[[Name, pa.Table], Sql | None] | None = None,
    ) -> Step:
        """Make Arrow rows a view, or those that a function gives on first use."""
        return replace(self._step(purpose, MUST_COPY, None, rows), hinted=hinted)

    def relation(self, table: pa.Table) -> Relation:
        """Arrow rows as a relation on a cursor of its own, which lives as long as they do."""
        cursor, rows = self._new_cursor(), Scannable(table)
        # Only kept, and not closed: the rows may be freed in the middle of one of its calls.
        weakref.finalize(rows, id, cursor).atexit = False
        with plain_errors():
            return cursor.from_arrow(rows)

    def owners_table(self, name: str) -> Relation | None:
        """A table or view as the user's connection sees it, temporary or uncommitted ones too."""
        with plain_errors():
            return None if self.owner is None else table_of(self.owner, name)

    def memory_limit(self) -> int:
        number, _, unit = self.limits["memory_limit"].partition(" ")
        return int(float(number) * 1024 ** "bKMGTPE".index(unit[0]))

    def scratch_folder(self, owner: object) -> Path:
        """A new folder where the connection spills, removed when `owner` is gone."""
        spill = Path(self.limits["spill_folder"] or tempfile.gettempdir())
        return forks.private_folder(spill if spill.is_dir() else spill.parent, owner)

    def rows_to_carry(self, step: Step) -> Any:
        if step.data is None and step.stored and step in self._made:
            return self.arrow("engine.all", step=step)
        return step.data

    @cached_property
    def limits(self) -> Record:
        return self.figures("engine.limits")[0]

    def _new_cursor(self) -> Connection:
        with forks.held_back(), plain_errors():
            if self.owner is None:
                cursor = private_connection(os.getpid()).cursor()
            else:
                cursor = self.owner.cursor()
                cursor.execute(self.render("engine.settings", private=True).sql)
            forks.connections.add(cursor)
        return cursor

    @contextmanager
    def _session(self) -> Iterator[None]:
        if self._process != os.getpid():
            self._start_afresh()
        with forks.held_back(), self._lock, plain_errors():
            yield

    def _start_afresh(self) -> None:
        """After a fork, go on in a database of this process, with the rows that were stored."""
        for step in list(self._made):
            if step.stored and step.data is None:
                step.data = self._fetch(self.render("engine.all", step=step).sql)
        DuckDB.__init__(self, None, self._steps)

    def _create(self, step: Step) -> None:
        if step.data is not None:
            table = step.data() if callable(step.data) else step.data
            scan = Name(f"{step.name}_arrow")
            # A table has statistics of its own, and keeps the rows' order.
            copy = self.expression("engine.all", step=scan) if step.stored else None
            if not (sql := copy or (step.hinted and step.hinted(scan, table))):
                self._cursor.register(step.name, Scannable(table))
                return
            self._cursor.register(scan, Scannable(table))
            weakref.finalize(step, self._unused.append, (scan, False))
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


def table_of(connection: Connection, name: str) -> Relation | None:
    # Looked up first, since a failed statement would abort the user's transaction.
    for found in connection.sql(expression("duckdb", "engine.find_table", name=name)).fetchall():
        levels = dict(zip(("catalog", "schema", "table"), map(Name, found), strict=True))
        return connection.sql(expression("duckdb", "engine.owners_table", **levels))
    return None
