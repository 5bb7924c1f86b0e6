"""Sources that paths name. What is not on this machine's disk is copied there first."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.database import stored_table, stream
from sqlsplit.readers.finding import DELTA_LOG, files_of, warn_of_table
from sqlsplit.readers.locations import BLOCK, Location, Remote, copy, locate, reaching
from sqlsplit.readers.text import from_text

_SUFFIXES = {".parquet": "Parquet", ".pq": "Parquet", ".duckdb": "DuckDB"}
_ARROW_STREAM = b"\xff\xff\xff\xff"
# Standard input has no name to tell its compression.
_COMPRESSED = {b"\x1f\x8b": ".gz", b"\x28\xb5\x2f\xfd": ".zst"}


def from_paths(engine: DuckDB, source: Any, options: ReadOptions) -> tuple[Rows, Keys | None]:
    """The keys are found here only for text, whose types depend on them."""
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise SplitError("A list as a source must hold one or more paths.")
    disk = _Disk(engine)
    try:
        places = [disk.stdin() if p == "-" else locate(p, options.filesystem) for p in paths]
        with reaching(first := places[0]):
            alone = not places[1:] and first.is_dir()
            if alone and (first / DELTA_LOG).is_dir():
                from sqlsplit.readers.delta import from_delta

                options.refuse_table()
                return from_delta(engine, first), None
            if all(place.is_file() for place in places[:2]):
                warn_of_table(places)
        pairs = zip(paths, places, strict=True)
        files = [file for path, place in pairs for file in _files(disk, path, place)]
        rows, keys = _read(disk, files, disk.path_of(first) if alone else None, options)
    except SplitError as error:
        error.args = (disk.in_users_names(str(error)),)
        raise
    if disk.origins:
        rows = rows.scripted("source/rows.interactions")
    return replace(rows, files=tuple(files)), keys


class _Disk:
    """Makes the copies. They keep their files' names, and last as long as the engine."""

    def __init__(self, engine: DuckDB) -> None:
        self.engine = engine
        self.origins: dict[Path, str] = {}
        self._folders: dict[str, Path] = {}

    def path_of(self, place: Location) -> Path:
        return place if isinstance(place, Path) else place.mirrored(self._folder(place.scheme))

    def fetch(self, files: Sequence[Location]) -> list[Path]:
        copies = {file: self.path_of(file) for file in files if isinstance(file, Remote)}
        if copies:
            copy(copies.items())
        self.origins |= {here: str(file) for file, here in copies.items()}
        return list(map(self.path_of, files))

    def stdin(self) -> Path:
        if not (start := sys.stdin.buffer.read(4) if sys.stdin else b""):
            raise SplitError("Standard input is empty.")
        suffix = "".join(end for mark, end in _COMPRESSED.items() if start.startswith(mark))
        file = self._folder("-") / f"stdin{suffix}"
        with reaching(file, "keep standard input in"), file.open("wb") as written:
            written.write(start)
            shutil.copyfileobj(sys.stdin.buffer, written, BLOCK)
        self.origins[file] = "standard input"
        return file

    def in_users_names(self, message: str) -> str:
        for here, origin in self.origins.items():
            message = message.replace(str(here), origin)
        return message

    def _folder(self, scheme: str) -> Path:
        if scheme not in self._folders:
            self._folders[scheme] = self.engine.scratch_folder(self.engine)
        return self._folders[scheme]


def _files(disk: _Disk, path: Any, place: Location) -> list[Path]:
    shown = place if isinstance(place, Remote) else path
    with reaching(place):
        is_folder = place.is_dir()
        if is_folder and (place / "manifest.json").exists():
            raise SplitError(f"{shown} holds a written split. Open it with sqlsplit.load.")
        files = disk.fetch(files_of(place))
    if is_folder and {_kind(file) for file in files} != {"Parquet"}:
        pattern = (place if isinstance(place, Remote) else Path(path)) / "*.csv"
        raise SplitError(
            f"{shown} is a folder, but not one of Parquet files alone. "
            f"Name a file, or a pattern such as {str(pattern)!r}."
        )
    if not files:
        raise SplitError(f"No such file, and no table of that name in the connection: {shown}")
    return files


def _read(
    disk: _Disk, files: Sequence[Path], folder: Path | None, options: ReadOptions
) -> tuple[Rows, Keys | None]:
    engine, kinds = disk.engine, {_kind(file): file for file in reversed(files)}
    if len(kinds) > 1:
        kind = min(kinds, key=lambda kind: (kind != "Parquet", kind))
        listed = " and ".join(map(str, kinds.values()))
        raise SplitError(
            f"The source mixes {kind} with other files, as in {listed}. Read one kind at a time."
        )
    if kinds.keys() <= {"text"}:
        options.refuse_table()
        return from_text(engine, files, options)
    from sqlsplit.readers.parquet import from_parquet, from_reader

    if "DuckDB" in kinds:
        if files[1:]:
            raise SplitError(f"{files[0]} is a DuckDB database. Read one at a time.")
        with stored_table(files[0], options.table) as table:
            return from_reader(engine, stream(table)), None
    options.refuse_table()
    if "Parquet" in kinds:
        return from_parquet(engine, files, folder, lasting=not disk.origins), None
    return _from_arrow(engine, files), None


def _kind(file: Path) -> str:
    # To close a database's file would lift the lock that a connection of this process has on it.
    if kind := _SUFFIXES.get(file.suffix.lower()):
        return kind
    with reaching(file), file.open("rb") as opened:
        start = opened.read(16)
    if start.startswith((b"ARROW1\0\0", _ARROW_STREAM)):
        return "Arrow"
    if start[8:12] == b"DUCK" and b"\0" in start[12:]:
        return "DuckDB"
    return "Parquet" if start[:4] == b"PAR1" else "text"


def _from_arrow(engine: DuckDB, files: Sequence[Path]) -> Rows:
    """Arrow IPC, as a file (which Feather is) or a stream."""
    from sqlsplit.readers.parquet import from_stream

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
            if opened.read_at(4, 0) == _ARROW_STREAM:
                opened.seek(0)
                batches = reader = pa.ipc.open_stream(opened)
            else:
                reader = pa.ipc.open_file(opened)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            yield pa.Table.from_batches([], reader.schema)
            yield from (pa.Table.from_batches([batch]) for batch in batches)
    except (OSError, pa.ArrowException) as error:
        raise SplitError(f"Cannot read {file} as Arrow; it may be cut off: {error}") from None
