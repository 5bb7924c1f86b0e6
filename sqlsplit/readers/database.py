"""DuckDB relations, and the tables of a database file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.connections import ROW_GROUP, Relation, connect, plain_errors
from sqlsplit.core.engine.duck import table_of
from sqlsplit.core.engine.steps import Name
from sqlsplit.core.engine.templates import expression, render
from sqlsplit.core.errors import QueryError, SplitError, raise_if_interrupt


def stream(relation: Relation) -> pa.RecordBatchReader:
    """Run a user's relation once."""
    with plain_errors():
        types = dict(zip(relation.columns, relation.types, strict=True))
        for name, kind in types.items():
            if kind.id != "uhugeint" and _alters(kind):
                raise SplitError(
                    f"The column {name!r} holds {kind}, whose values Arrow would change. "
                    "Cast it to VARCHAR in the query."
                )
        if huge := [name for name, kind in types.items() if kind.id in ("hugeint", "uhugeint")]:
            values = {"columns": {name: Name(name) for name in huge}}
            relation = relation.project(render("duckdb", "source/rows.fitted", values).sql)
        reader = relation.to_arrow_reader(ROW_GROUP)
    # A dictionary from DuckDB is an ENUM, which sorts in the order of its declaration.
    schema = pa.schema(
        column.with_type(pa.dictionary(column.type.index_type, column.type.value_type, True))
        if pa.types.is_dictionary(column.type)
        else column
        for column in reader.schema
    )
    return reader if schema == reader.schema else reader.cast(schema)


def _alters(kind: Any) -> bool:
    if kind.id in ("list", "array", "struct", "map", "union"):
        return any(_alters(child) for _, child in kind.children if not isinstance(child, int))
    return kind.id in ("uhugeint", "time with time zone")


@contextmanager
def stored_table(file: Path, name: str | None) -> Iterator[Relation]:
    """A table or view of a database file, which is open read-only for that long."""
    with connect() as connection:
        try:
            with plain_errors():
                connection.execute(expression("duckdb", "engine.settings", private=True))
                connection.execute(expression("duckdb", "database.attach", file=file))
                if (table := None if name is None else table_of(connection, name)) is None:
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
