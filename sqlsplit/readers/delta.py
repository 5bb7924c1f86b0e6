"""The current version of a Delta table."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, missing_extra
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.finding import DELTA_LOG
from sqlsplit.readers.locations import Location, Remote, copy
from sqlsplit.readers.parquet import from_reader


def from_delta(engine: DuckDB, folder: Location) -> Rows:
    """Its files come oldest first. Of a remote table, the log and those files are copied here."""
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise missing_extra(f"The Delta table {folder}", "deltalake", "delta") from None
    from pyarrow import dataset, fs

    here = folder if isinstance(folder, Path) else folder.mirrored(engine.scratch_folder(engine))
    if isinstance(folder, Remote):
        log = [each for each in (folder / DELTA_LOG).iterdir(recursive=True) if each.is_file()]
        copy((file, here / file.path.relative_to(folder.path)) for file in log)
    try:
        table = DeltaTable(here)
        local = fs.SubTreeFileSystem(str(here), fs.LocalFileSystem())
        whole = table.to_pyarrow_dataset(filesystem=local)
        added = pa.table(table.get_add_actions()).select(["path", "modification_time"])
        times = {
            unquote(path): time for path, time in zip(*added.to_pydict().values(), strict=True)
        }
        pieces = sorted(whole.get_fragments(), key=lambda piece: (times[piece.path], piece.path))
        if outside := [p.path for p in pieces if not _is_within(here, p.path)]:
            raise DeltaError(f"it lists {Path(outside[0]).name}, which is outside its folder")
        if isinstance(folder, Remote):
            copy((folder / piece.path, here / piece.path) for piece in pieces)
        ordered = dataset.FileSystemDataset(pieces, whole.schema, whole.format, local)
        rows = from_reader(engine, ordered.scanner().to_reader())
    except (DeltaError, pa.ArrowException) as error:
        raise SplitError(
            f"Cannot read the Delta table {folder}: {str(error).rstrip('.')}. Read it with an "
            "engine that can, and pass the Arrow table or the frame."
        ) from None
    return replace(rows, files=tuple(here / piece.path for piece in pieces))


def _is_within(folder: Path, name: str) -> bool:
    return (folder / name).is_relative_to(folder) and ".." not in Path(name).parts
