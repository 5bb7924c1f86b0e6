"""Arrow IPC, as a file (which Feather is) or a stream."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.kinds import ARROW_STREAM
from sqlsplit.readers.parquet import from_stream


def from_ipc(engine: DuckDB, files: Sequence[Path]) -> Rows:
    schemas = [next(_arrow_tables(file)).schema for file in files]
    for file, own in zip(files, schemas, strict=True):
        if set(own.names) != set(schemas[0].names):
            raise SplitError(f"{file} has the columns {own.names}, not {schemas[0].names}.")
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        tables = (t.select(schema.names).cast(schema) for f in files for t in _arrow_tables(f))
        return from_stream(engine, schema, tables)
    except pa.ArrowException as error:
        raise SplitError(f"{files[0]} and the files after it do not agree: {error}") from None


def _arrow_tables(file: Path) -> Iterator[pa.Table]:
    """An empty table first, so that a file of no rows has a schema too."""
    try:
        with pa.OSFile(str(file)) as opened:
            if opened.read_at(4, 0) == ARROW_STREAM:
                opened.seek(0)
                batches = reader = pa.ipc.open_stream(opened)
            else:
                reader = pa.ipc.open_file(opened)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            yield pa.Table.from_batches([], reader.schema)
            yield from (pa.Table.from_batches([batch]) for batch in batches)
    except (OSError, pa.ArrowException) as error:
        raise SplitError(f"Cannot read {file} as Arrow; it may be cut off: {error}") from None
