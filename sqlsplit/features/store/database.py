"""A split's rows in DuckDB: a part as a relation, or all of them as a table of the user's."""

from __future__ import annotations

import itertools
import mmap
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from sqlsplit.core.engine.connections import Connection, Relation, Scannable, plain_errors
from sqlsplit.core.engine.duck import DuckDB, table_of
from sqlsplit.core.engine.steps import Name
from sqlsplit.core.engine.templates import expression
from sqlsplit.core.errors import QueryError, SplitError
from sqlsplit.core.rows.types import for_engine
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.core.split.tables import batches, label_names, labels_of, schema_of
from sqlsplit.readers.parquet import within


def relation(split: SplitState, part: Part) -> Relation:
    engine, schema = split.log.rows.duckdb("relation"), for_engine(schema_of(split, part))
    pieces = (batch.part(part).cast(schema) for batch in batches(split))
    return engine.relation(_snapshot(engine, schema, pieces))


def to_table(split: SplitState, name: str, overwrite: bool, connection: Connection | None) -> None:
    rows = split.log.rows
    engine, own = rows.duckdb("to_table"), for_engine(rows.schema)
    owner = engine.owner if connection is None else connection
    if not isinstance(owner, Connection):
        raise SplitError(
            "to_table needs your DuckDB connection. Pass connection=... here, or when reading."
        )
    names = [*rows.names.values(), *label_names(split)]
    schema = pa.schema(zip(names, [*own.types, pa.string(), pa.string()], strict=True))
    pieces = (
        pa.table([*batch.rows.cast(own).columns, *labels_of(batch.outcomes).columns], schema=schema)
        for batch in batches(split)
    )
    _create_table(owner, name, _snapshot(engine, schema, pieces), overwrite)


def _snapshot(engine: DuckDB, schema: pa.Schema, pieces: Iterator[pa.Table]) -> pa.Table:
    """In memory if it is small, and else a mapped scratch file."""
    held, fits = within(pieces, engine.memory_limit() // 4)
    if fits:
        return pa.concat_tables(held)
    with tempfile.TemporaryFile(dir=engine.scratch_folder(engine)) as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for piece in itertools.chain(held, pieces):
                writer.write_table(piece)
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()


def _create_table(connection: Connection, name: str, rows: pa.Table, replace: bool) -> None:
    """Dots part the name into catalog, schema and table."""
    scan, levels = Name(f"sqlsplit_{uuid.uuid4().hex}"), list(map(Name, name.split(".")))
    with plain_errors():
        if not replace and table_of(connection, name) is not None:
            raise SplitError(f"The table {name!r} exists. Pass overwrite=True to replace it.")
        connection.register(scan, Scannable(rows))
        try:
            values = {"name": levels, "scan": scan, "replace": replace}
            connection.execute(expression("duckdb", "database.create", **values))
        finally:
            # A transaction that has failed refuses this too, and its rollback does the same.
            with suppress(QueryError), plain_errors():
                connection.unregister(scan)
