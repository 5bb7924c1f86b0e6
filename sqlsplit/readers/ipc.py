"""Arrow IPC, as a file (which Feather is) or a stream."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.locations import reaching
from sqlsplit.readers.parquet import from_files


def from_ipc(engine: DuckDB, files: Sequence[Path]) -> Rows:
    return from_files(engine, {file: next(_tables(file)).schema for file in files}, _tables)


def _tables(file: Path) -> Iterator[pa.Table]:
    """An empty table first, so that a file of no rows has a schema too."""
    with reaching(file, advice="It may be Arrow that is cut off."), pa.OSFile(str(file)) as opened:
        if opened.read_at(6, 0) == b"ARROW1":
            reader = pa.ipc.open_file(opened)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            opened.seek(0)
            batches = reader = pa.ipc.open_stream(opened)
        yield pa.Table.from_batches([], reader.schema)
        yield from (pa.Table.from_batches([batch]) for batch in batches)
