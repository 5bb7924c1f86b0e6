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
from sqlsplit.core.errors import missing_extra, refuse
from sqlsplit.core.log.events import Ties
from sqlsplit.core.log.opening import keyed
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.finding import DELTA_LOG
from sqlsplit.readers.locations import Location, Remote, copy, reaching
from sqlsplit.readers.parquet import from_reader
from sqlsplit.readers.text import with_parsed_time


def from_delta(engine: DuckDB, folder: Location, options: ReadOptions) -> tuple[Rows, Keys]:
    """Of a remote table, the log, the deletion vectors and the current files are copied here."""
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaProtocolError
    except ImportError:
        raise missing_extra(f"The Delta table {folder}", "deltalake", "delta") from None

    here = folder if isinstance(folder, Path) else folder.mirrored(engine.scratch_folder(engine))
    with reaching(folder, advice="Read the Delta table with another engine, and pass its rows."):
        if isinstance(folder, Remote):
            every = [each for each in folder.iterdir(recursive=True) if each.is_file()]
            needed = [f for f in every if DELTA_LOG in f.parts or f.name.endswith(".bin")]
            copy((each, here / each.path.relative_to(folder.path)) for each in needed)
        table = DeltaTable(here)
        added = pa.table(table.get_add_actions()).to_pylist()
        names = [n for _, n in sorted((a["modification_time"], unquote(a["path"])) for a in added)]
        if any(re.search(r"^/|^[\w+]+:/|(^|/)\.\./", name) for name in names):
            raise OSError("it lists a file outside its folder")
        if isinstance(folder, Remote):
            copy((folder / name, here / name) for name in names)
        try:
            reader, in_order = _file_by_file(table, here, names), True
        except DeltaProtocolError:
            # Deletion vectors, column mapping and the like need the scan, which has text as views.
            schema = pa.schema(table.schema().to_arrow())
            reader, in_order = pa.RecordBatchReader.from_stream(table.scan()).cast(schema), False
        rows = replace(from_reader(engine, reader), files=tuple(here / name for name in names))
    rows, keys = keyed(rows, options, with_parsed_time)
    if not in_order and _order_counts(rows, keys, options):
        refuse(
            f"The Delta table {folder} has features that only deltalake's scan reads, which "
            "keeps no order, and here the order of rows decides which is later. Read it with a "
            "time and ties='hash', or with columns that settle ties."
        )
    return rows, keys


def _file_by_file(table: Any, here: Path, names: Sequence[str]) -> pa.RecordBatchReader:
    """In the order of `names`, which the table's own reader does not keep."""
    from pyarrow import dataset, fs

    local = fs.SubTreeFileSystem(str(here), fs.LocalFileSystem())
    # Delta's times are microseconds. As nanoseconds, Spark's 9999-12-31 would wrap round.
    micros = dataset.ParquetReadOptions(coerce_int96_timestamp_unit="us")
    whole = table.to_pyarrow_dataset(filesystem=local, parquet_read_options=micros)
    pieces = {piece.path: piece for piece in whole.get_fragments()}
    ordered = dataset.FileSystemDataset(
        [pieces[n] for n in names], whole.schema, whole.format, local
    )
    return ordered.scanner().to_reader()


def _order_counts(rows: Rows, keys: Keys, options: ReadOptions) -> bool:
    if keys.time is None or options.ties not in (None, "input", "reversed"):
        return options.ordered
    events = LogState(rows, keys, Ties("input", 0), options.time_unit).events()
    return bool(rows.engine.records("source/rows.any_tie", events=events))
