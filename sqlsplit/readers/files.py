"""Sources that paths name: find the files, copy here what is elsewhere, and pick their reader."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.opening import keyed
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.copies import Copies
from sqlsplit.readers.database import stored_table, stream
from sqlsplit.readers.finding import (
    DELTA_LOG,
    Partition,
    files_of,
    partition_of,
    stamp_of,
    warn_of_table,
)
from sqlsplit.readers.kinds import Kind, kind_of
from sqlsplit.readers.locations import Location, Remote, is_web_url, locate, reaching
from sqlsplit.readers.text import from_text, with_parsed_time

_ARCHIVES = ("zip", "tar")
# Yelp publishes a tar within a zip.
_DEEPEST = 2


def from_paths(engine: DuckDB, source: Any, options: ReadOptions) -> tuple[Rows, Keys]:
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise SplitError("A list as a source must hold one or more paths.")
    copies = Copies(engine)
    with copies.unseen():
        places = [_place(copies, path, options) for path in paths]
        with reaching(first := places[0]):
            alone = not places[1:] and first.is_dir()
            if alone and (first / DELTA_LOG).is_dir():
                from sqlsplit.readers.delta import from_delta

                options.refuse_table()
                return from_delta(engine, first, options)
            if all(place.is_file() for place in places[:2]):
                warn_of_table(places)
        found = [file for pair in zip(paths, places, strict=True) for file in _files(copies, *pair)]
        files = [here for _, here in found]
        stamps = {file: stamp_of(file) for file in files}
        partitions = [partition_of(file, first) for file, _ in found if alone]
        inner, options = _unpacked(copies, files, options)
        is_copied = copies.origins or any(kind == "Excel" for _, kind in inner)

        def read() -> tuple[Rows, Keys]:
            rows, keys = _read(copies, inner, partitions, options)
            rows = rows.scripted("source/rows.interactions") if is_copied else rows
            rows = replace(rows, files=tuple(files), stamps=stamps)
            return (rows, keys) if keys else keyed(rows, options, with_parsed_time)

        return copies.unseen_in_warnings(read) if is_copied else read()


def _place(copies: Copies, path: Any, options: ReadOptions) -> Location:
    if path == "-":
        return copies.stdin()
    if is_web_url(path) and options.filesystem is None:
        return copies.download(path)
    with reaching(place := locate(path, options.filesystem)):
        return place


def _files(copies: Copies, path: Any, place: Location) -> list[tuple[Location, Path]]:
    """Each file, and where it is on this machine."""
    shown = place if isinstance(place, Remote) else path
    with reaching(place):
        is_folder = place.is_dir()
        if is_folder and (place / "manifest.json").exists():
            raise SplitError(f"{shown} holds a written split. Open it with sqlsplit.load.")
        here = copies.fetch(files := files_of(place))
    if is_folder and {kind_of(file) for file in here} != {"Parquet"}:
        pattern = (place if isinstance(place, Remote) else Path(path)) / "*.csv"
        raise SplitError(
            f"{shown} is a folder, but not one of Parquet files alone. "
            f"Name a file, or a pattern such as {str(pattern)!r}."
        )
    if not files:
        raise SplitError(f"No such file, and no table of that name in the connection: {shown}")
    return list(zip(files, here, strict=True))


def _unpacked(
    copies: Copies, files: Sequence[Path], options: ReadOptions
) -> tuple[list[tuple[Path, Kind]], ReadOptions]:
    """The files with their kinds, a member in place of each archive, and the options left."""
    inner, table = [], options.table
    for file in files:
        if (kind := kind_of(file)) in _ARCHIVES:
            from sqlsplit.readers.archives import limit_of, unpacked

            table, limit = options.table, limit_of(file)
            for _ in range(_DEEPEST):
                file, table = unpacked(copies, file, kind == "zip", table, limit)
                if (kind := kind_of(file)) not in _ARCHIVES:
                    break
            else:
                raise SplitError(f"{file} is a third archive within two. Unpack those first.")
        inner.append((file, kind))
    return inner, replace(options, table=table)


def _read(
    copies: Copies,
    inner: Sequence[tuple[Path, Kind]],
    partitions: Sequence[Partition],
    options: ReadOptions,
) -> tuple[Rows, Keys | None]:
    """The keys are found here only for text, whose types depend on them."""
    engine, files = copies.engine, [file for file, _ in inner]
    kinds = {kind: file for file, kind in reversed(inner)}
    kind = min(kinds, key=lambda kind: (kind != "Parquet", kind))
    if len(kinds) > 1:
        listed = " and ".join(map(str, kinds.values()))
        raise SplitError(
            f"The source mixes {kind} with other files, as in {listed}. Read one kind at a time."
        )
    if kind == "Excel":
        from sqlsplit.readers.workbooks import from_workbooks

        return from_workbooks(copies, files, options)
    if kind != "DuckDB":
        options.refuse_table()
    if kind == "text":
        return from_text(engine, files, options)
    # A small log in text is split in less time than these take to import.
    from sqlsplit.readers import ipc, parquet, sparse

    if kind == "Parquet":
        return parquet.from_parquet(engine, files, partitions, lasting=not copies.origins), None
    if kind == "DuckDB":
        if files[1:]:
            raise SplitError(f"{files[0]} is a DuckDB database. Read one at a time.")
        with stored_table(files[0], options.table) as table:
            return parquet.from_reader(engine, stream(table)), None
    return (ipc.from_ipc if kind == "Arrow" else sparse.from_npz)(engine, files), None
