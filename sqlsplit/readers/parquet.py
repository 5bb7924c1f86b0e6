"""Parquet files, which stay on disk: the engine scans their keys, and Arrow their payload."""

from __future__ import annotations

import glob
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.arrow import as_table, from_table
from sqlsplit.core.rows.columns import distinctly_named, engine_names
from sqlsplit.core.rows.rows import BATCH_ROWS, Original, Rows, bytes_in, rows_per_batch
from sqlsplit.core.rows.types import for_engine
from sqlsplit.readers.finding import Partition, stamp_of
from sqlsplit.readers.types import Categories, converted, for_parquet, plain_schema


def from_parquet(
    engine: DuckDB,
    files: Sequence[Path],
    partitions: Sequence[Partition] = (),
    lasting: bool = True,
) -> Rows:
    """Files that are not `lasting` give a snapshot, which can go to another process."""
    schemas, sizes, with_int96 = zip(*map(_describe, files), strict=True)
    unit = _int96_unit(itertools.compress(files, with_int96))
    if unit != "ns":
        schemas = tuple(_describe(file, unit)[0] for file in files)
    partitions = partitions or [{}] * len(files)
    alike = all(schema.equals(schemas[0]) for schema in schemas)
    if lasting and alike and not any(partitions) and for_engine(schemas[0]).equals(schemas[0]):
        return _in_place(engine, files, schemas[0], sizes, unit)

    partition_of = dict(zip(files, partitions, strict=True))

    def with_partition(table: pa.Table, file: Path) -> pa.Table:
        for name, value in partition_of[file].items():
            if name not in table.column_names:
                values = pa.repeat(pa.scalar(value, pa.string()), len(table))
                table = table.append_column(name, values)
        return table

    empty = {file: own.empty_table() for file, own in zip(files, schemas, strict=True)}
    rows = from_files(
        engine,
        {file: with_partition(table, file).schema for file, table in empty.items()},
        lambda file: (with_partition(batch, file) for batch in _batches(file, unit)),
    )
    runs = [
        ([glob.escape(str(file))], [start], _numbers(own), partition)
        for file, start, own, partition in zip(
            files, _starts(sizes), schemas, partitions, strict=True
        )
    ]
    return rows.scripted("source/rows.parquet", runs=runs)


def from_files(
    engine: DuckDB, schemas: Mapping[Path, pa.Schema], pieces: Callable[[Path], Iterable[pa.Table]]
) -> Rows:
    """A snapshot of files that have the same columns, in any order and in types that unify."""
    first, names = next((file, schema.names) for file, schema in schemas.items())
    for file, own in schemas.items():
        if set(own.names) != set(names):
            raise SplitError(f"{file} has the columns {own.names}, not {names}.")
    try:
        schema = pa.unify_schemas(list(schemas.values()), promote_options="permissive")
        tables = (each.select(names).cast(schema) for file in schemas for each in pieces(file))
        return from_stream(engine, schema, tables)
    except pa.ArrowException as error:
        raise SplitError(f"{first} and the files after it do not agree: {error}") from None


def from_reader(engine: DuckDB, reader: pa.RecordBatchReader) -> Rows:
    return from_stream(engine, distinctly_named(reader.schema), map(as_table, reader))


def from_stream(engine: DuckDB, schema: pa.Schema, pieces: Iterable[pa.Table]) -> Rows:
    """A snapshot of rows that come once: in memory while they are few, else in a scratch file."""
    pieces = iter(pieces)
    held, fits = within(pieces, engine.memory_limit() // 4)
    if fits:
        return from_table(engine, pa.concat_tables([schema.empty_table(), *held]))
    file, stored = engine.scratch_folder(engine) / "snapshot.parquet", for_engine(schema)
    # Each piece may have categories of its own, so the file holds values, and they stay here.
    categories = Categories(schema)
    stored = for_parquet(categories.without(stored))
    try:
        with pq.ParquetWriter(file, stored, use_dictionary=False) as writer:
            for piece in itertools.chain(held, pieces):
                categories.add(piece)
                writer.write_table(converted(piece, stored), row_group_size=BATCH_ROWS // 8)
    except OSError as error:
        raise SplitError(
            f"Cannot keep a snapshot of the source in {file.parent}: {error}. Point "
            "temp_directory on the connection (--temp-dir for the command) at a larger disk."
        ) from None
    rows = _in_place(engine, [file], categories.schema, [_describe(file)[1]], snapshot=categories)
    return replace(rows.scripted("source/rows.interactions"), files=())


@dataclass(frozen=True)
class _Files(Original):
    stamps: Mapping[Path, tuple[int, int, int] | None]
    schema: pa.Schema
    int96_unit: str
    # Set if the file is a snapshot in a scratch folder.
    snapshot: Categories | None

    def batches(self, whole: bool) -> Iterable[pa.Table]:
        # Single batches go to a writer, which is slower than one reading thread and needs a core.
        batches = (
            self._typed(each)
            for file in self.stamps
            for each in _batches(file, self.int96_unit, whole)
        )
        return [pa.concat_tables(batches)] if whole else batches

    def _typed(self, table: pa.Table) -> pa.Table:
        if self.snapshot:
            return self.snapshot.restored(converted(table, plain_schema(self.schema)))
        return table.cast(self.schema)

    def check_unchanged(self) -> None:
        for file, stamp in self.stamps.items():
            if stamp_of(file) != stamp:
                raise SplitError(f"{file} has changed or gone since it was read. Read it again.")

    def __getstate__(self) -> dict[str, Any]:
        if self.snapshot:
            raise SplitError("This log is too large to pickle. Write the split, and load it there.")
        return vars(self)


def _in_place(
    engine: DuckDB,
    files: Sequence[Path],
    schema: pa.Schema,
    sizes: Sequence[int],
    int96_unit: str = "ns",
    snapshot: Categories | None = None,
) -> Rows:
    names, position = engine_names(schema.names)
    runs = [([glob.escape(str(file)) for file in files], _starts(sizes), _numbers(schema), None)]
    view = engine.view("input", "source/rows.parquet", runs=runs, names=names, position=position)
    original = _Files({file: stamp_of(file) for file in files}, schema, int96_unit, snapshot)
    return Rows(engine, view, names, position, schema, sum(sizes), tuple(files), original)


def _numbers(schema: pa.Schema) -> dict[str, int]:
    return {name: number for number, name in enumerate(schema.names, 1)}


def _starts(sizes: Sequence[int]) -> list[int]:
    return list(itertools.accumulate(sizes[:-1], initial=0))


def _describe(file: Path, int96_unit: str = "ns") -> tuple[pa.Schema, int, bool]:
    with _opened(file, int96_unit) as parquet:
        schema = distinctly_named(parquet.schema_arrow)
        return schema, parquet.metadata.num_rows, bool(_int96_columns(parquet))


def _int96_columns(parquet: pq.ParquetFile) -> list[str]:
    return [column.path for column in parquet.schema if column.physical_type == "INT96"]


def _int96_unit(files: Iterable[Path]) -> str:
    """Arrow reads Spark's timestamps as nanoseconds, which wrap round outside 1677 to 2262."""
    for file in files:
        with _opened(file, "us") as coarse, _opened(file, "ns") as fine:
            columns = _int96_columns(coarse)
            schema = fine.read_row_groups([], columns).schema
            for batch in coarse.iter_batches(BATCH_ROWS, columns=columns):
                try:
                    batch.cast(schema)
                except pa.ArrowInvalid:
                    return "us"
    return "ns"


def _batches(file: Path, int96_unit: str, threads: bool = True) -> Iterator[pa.Table]:
    with _opened(file, int96_unit) as parquet:
        metadata = parquet.metadata
        size = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
        # Sizes in the file are of encoded values, which grow when read.
        length = rows_per_batch(2 * size, metadata.num_rows)
        yield from map(as_table, parquet.iter_batches(length, use_threads=threads))


@contextmanager
def _opened(file: Path, int96_unit: str) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(
            file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=int96_unit
        ) as parquet:
            yield parquet
    except (OSError, pa.ArrowException) as error:
        raise SplitError(f"Cannot read {file} as Parquet; it may be cut off: {error}") from None


def within(pieces: Iterator[pa.Table], room: int) -> tuple[list[pa.Table], bool]:
    """Take pieces until they pass `room` bytes. Also says whether all of them fit."""
    held = []
    for piece in pieces:
        held.append(piece)
        if (room := room - bytes_in(piece)) < 0:
            break
    return held, room >= 0
