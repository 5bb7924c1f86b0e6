"""Arrow IPC, as a file (which Feather is) or a stream."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.rows.arrow import as_table
from sqlsplit.core.rows.columns import distinctly_named
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.limits import check_unpacked
from sqlsplit.readers.locations import reaching
from sqlsplit.readers.parquet import from_files

_ADVICE = "It may be Arrow that is cut off."


def from_ipc(engine: DuckDB, files: Sequence[Path]) -> Rows:
    for file in files:
        with reaching(file, advice=_ADVICE), pa.memory_map(str(file)) as mapped:
            size = sum(map(_unpacked_bytes, _messages(mapped.read_buffer())))
        check_unpacked(file, size, "If you trust it, read it with pyarrow, and pass the table")
    return from_files(engine, {file: next(_tables(file)).schema for file in files}, _tables)


def _tables(file: Path) -> Iterator[pa.Table]:
    """An empty table first, so that a file of no rows has a schema too."""
    with reaching(file, advice=_ADVICE), pa.OSFile(str(file)) as opened:
        if opened.read_at(6, 0) == b"ARROW1":
            reader = pa.ipc.open_file(opened)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            opened.seek(0)
            batches = reader = pa.ipc.open_stream(opened)
        yield pa.Table.from_batches([], distinctly_named(reader.schema))
        yield from map(as_table, batches)


def _messages(data: pa.Buffer) -> Iterator[pa.Message]:
    """Still packed. A file's footer lists its dictionaries in field 2, and its batches in 3."""
    if data[:6].to_pybytes() != b"ARROW1":
        yield from pa.ipc.MessageReader.open_stream(data)
        return
    footer = data[len(data) - 10 - _number("i", data, len(data) - 10) :]
    for field in (2, 3):
        for start, _, _ in _structs("<qi4xq", footer, _field(footer, field)):
            yield pa.ipc.read_message(data[start:])


def _unpacked_bytes(message: pa.Message) -> int:
    """Arrow takes as much memory as each compressed buffer states in its first eight bytes.

    A batch lists its buffers in field 2, and has field 3 if they are compressed.
    """
    if message.type == "schema":
        return 0
    data, batch = message.metadata, _field(message.metadata, 2)
    batch = _field(data, 1, batch) if message.type == "dictionary" else batch
    buffers = _structs("<qq", data, _field(data, 3, batch) and _field(data, 2, batch))
    return sum(max(_number("q", message.body, start), 0) for start, size in buffers if size)


def _field(data: pa.Buffer, number: int, table: int = 0) -> int:
    """Where a field of a FlatBuffers table points, or 0 if unset. The table 0 is the root."""
    table = table or _number("I", data, 0)
    slots, slot = table - _number("i", data, table), 4 + 2 * number
    offset = slot < _number("H", data, slots) and _number("H", data, slots + slot)
    return offset and table + offset + _number("I", data, table + offset)


def _structs(layout: str, data: pa.Buffer, vector: int) -> Iterator[tuple[int, ...]]:
    size = _number("I", data, vector) * struct.calcsize(layout) if vector else 0
    return struct.iter_unpack(layout, data.slice(vector + 4, size))


def _number(layout: str, data: pa.Buffer, place: int) -> int:
    return int(struct.unpack_from(f"<{layout}", data, place)[0])
