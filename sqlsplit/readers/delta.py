"""The current version of a Delta table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, missing_extra, warn
from sqlsplit.core.log.events import Ties
from sqlsplit.core.log.opening import keyed
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.finding import DELTA_LOG
from sqlsplit.readers.locations import Location, Remote, copy
from sqlsplit.readers.parquet import from_reader
from sqlsplit.readers.text import with_parsed_time


def from_delta(engine: DuckDB, folder: Location, options: ReadOptions) -> tuple[Rows, Keys]:
    """Of a remote table, the log and the current files are copied here."""
    try:
        from deltalake import DeltaTable, __version__
        from deltalake.exceptions import DeltaError, DeltaProtocolError
    except ImportError:
        raise missing_extra(f"The Delta table {folder}", "deltalake", "delta") from None

    here = folder if isinstance(folder, Path) else folder.mirrored(engine.scratch_folder(engine))
    if isinstance(folder, Remote):
        _fetch(folder, (folder / DELTA_LOG).iterdir(recursive=True), here)
    try:
        table = DeltaTable(here)
        names = _oldest_first(table)
        if outside := [name for name in names if _leads_out(name)]:
            raise DeltaError(f"it lists {Path(outside[0]).name}, which is outside its folder")
        if isinstance(folder, Remote):
            copy((folder / name, here / name) for name in names)
        try:
            reader, in_order = _file_by_file(table, here, names), True
        except DeltaProtocolError:
            # Before that, a scan is missing, or wraps times such as 9999-12-31 round.
            if tuple(map(int, __version__.split(".")[:2])) < (1, 7):
                raise SplitError(
                    f"The Delta table {folder} has reader features, such as deletion vectors or "
                    f"column mapping, that need deltalake 1.7 or later, not {__version__}."
                ) from None
            if isinstance(folder, Remote):
                every = folder.iterdir(recursive=True)
                _fetch(folder, [f for f in every if f.name.startswith("deletion_vector_")], here)
            reader, in_order = _scanned(table), False
        rows = from_reader(engine, reader)
    except (DeltaError, pa.ArrowException) as error:
        raise SplitError(
            f"Cannot read the Delta table {folder}: {str(error).rstrip('.')}. Read it with an "
            "engine that can, and pass the Arrow table or the frame."
        ) from None
    rows = replace(rows, files=tuple(here / name for name in names))
    rows, keys = keyed(rows, options, with_parsed_time)
    if not in_order and _order_counts(rows, keys, options):
        warn(
            f"The Delta table {folder} has features that only deltalake's scan reads, which "
            "keeps no order, and here the order of rows decides which is later. For the same "
            "split each time, read it with a time and ties='hash', or columns that settle ties."
        )
    return rows, keys


def _fetch(folder: Remote, places: Sequence[Remote], here: Path) -> None:
    copy((each, here / each.path.relative_to(folder.path)) for each in places if each.is_file())


def _oldest_first(table: Any) -> list[str]:
    added = pa.table(table.get_add_actions()).select(["modification_time", "path"])
    pairs = zip(*added.to_pydict().values(), strict=True)
    return [name for _, name in sorted((time, unquote(path)) for time, path in pairs)]


def _leads_out(name: str) -> bool:
    return bool(re.match(r"/|[\w+]+:/", name)) or ".." in Path(name).parts


def _file_by_file(table: Any, here: Path, names: Sequence[str]) -> pa.RecordBatchReader:
    from pyarrow import dataset, fs

    local = fs.SubTreeFileSystem(str(here), fs.LocalFileSystem())
    # Delta's times are microseconds. As nanoseconds, Spark's 9999-12-31 would wrap round.
    micros = dataset.ParquetReadOptions(coerce_int96_timestamp_unit="us")
    whole = table.to_pyarrow_dataset(filesystem=local, parquet_read_options=micros)
    pieces = {piece.path: piece for piece in whole.get_fragments()}
    ordered = [pieces[name] for name in names]
    return (
        dataset.FileSystemDataset(ordered, whole.schema, whole.format, local).scanner().to_reader()
    )


def _scanned(table: Any) -> pa.RecordBatchReader:
    """For deletion vectors, column mapping and the like. It gives text as views."""
    schema = pa.schema(table.schema().to_arrow())
    return pa.RecordBatchReader.from_stream(table.scan()).cast(schema)


def _order_counts(rows: Rows, keys: Keys, options: ReadOptions) -> bool:
    if keys.time is None or options.ties not in (None, "input", "reversed"):
        return options.ordered
    events = LogState(rows, keys, Ties("input", 0), options.time_unit).events()
    return bool(rows.engine.records("source/rows.any_tie", events=events))
