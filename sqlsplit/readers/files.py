"""Sources that paths name: find the files, copy here what is elsewhere, and pick their reader."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, refuse
from sqlsplit.core.log.opening import keyed
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers import finding, ipc, parquet, sparse
from sqlsplit.readers.archives import unpacked
from sqlsplit.readers.copies import Copies
from sqlsplit.readers.database import stored_table, stream
from sqlsplit.readers.delta import from_delta
from sqlsplit.readers.downloads import download
from sqlsplit.readers.kinds import kind_of
from sqlsplit.readers.locations import Location, Remote, is_web_url, locate, printable, reaching
from sqlsplit.readers.text import from_text, with_parsed_time
from sqlsplit.readers.workbooks import from_workbooks


def from_paths(engine: DuckDB, source: Any, options: ReadOptions) -> tuple[Rows, Keys]:
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise SplitError("A list as a source must hold one or more paths.")
    copies = Copies(engine)
    with copies.unseen():
        places = [_place(copies, path, options) for path in paths]
        with reaching(first := places[0]):
            is_folder = len(places) == 1 and first.is_dir()
            if is_folder and (first / finding.DELTA_LOG).is_dir():
                options.refuse_table()
                return from_delta(engine, first, options)
            if isinstance(source, list | tuple):
                finding.refuse_tables(place.parent for place in places if place.is_file())
        found = [file for pair in zip(paths, places, strict=True) for file in _files(copies, *pair)]
        _refuse_repeats([file for file, _ in found], paths)
        files = [here for _, here in found]
        stamps = {file: finding.stamp_of(file) for file in files}
        partitions = [finding.partition_of(file, first) for file, _ in found if is_folder]
        inner = [unpacked(copies, file, options.table) for file in files]
        kinds = {kind: file for file, kind, _ in reversed(inner)}
        if len(kinds) > 1:
            listed = " and ".join(f"{kind}, as in {file}," for kind, file in sorted(kinds.items()))
            raise SplitError(f"The source mixes {listed} but one kind is read at a time.")
        _, kind, table = inner[0]
        readable = [file for file, _, _ in inner]
        rows, keys = _read(copies, kind, readable, partitions, replace(options, table=table))
        rows = rows.scripted("source/rows.interactions") if copies.origins else rows
        rows = replace(rows, files=tuple(files), stamps=stamps)
        return (rows, keys) if keys else keyed(rows, options, with_parsed_time)


def _place(copies: Copies, path: Any, options: ReadOptions) -> Location:
    if path == "-":
        return copies.stdin()
    if is_web_url(path) and options.filesystem is None:
        return download(copies, path)
    return locate(path, options.filesystem)


def _files(copies: Copies, path: Any, place: Location) -> list[tuple[Location, Path]]:
    """Each file, and where it is on this machine."""
    shown = place if isinstance(place, Remote) else Path(path)
    with reaching(place):
        is_folder = place.is_dir()
        if is_folder and (place / "manifest.json").exists():
            raise SplitError(f"{shown} holds a written split. Open it with sqlsplit.load.")
        here = copies.fetch(files := finding.files_of(place))
    if is_folder and {kind_of(file) for file in here} != {"Parquet"}:
        raise SplitError(
            f"{shown} is a folder, but not one of Parquet files alone. "
            f"Name a file, or a pattern such as {str(shown / '*.csv')!r}."
        )
    if not files:
        raise SplitError(f"No such file, and no table of that name in the connection: {shown}")
    return list(zip(files, here, strict=True))


def _refuse_repeats(files: Sequence[Location], paths: Sequence[Any]) -> None:
    """A file may come twice by one name, by a link, or by two patterns."""
    seen: set[Location | str] = set()
    for each in [*filter(is_web_url, paths), *(file.resolve() for file in files)]:
        if each in seen:
            refuse(f"The source has {printable(str(each))} twice, and so each of its rows.")
        seen.add(each)


def _read(
    copies: Copies,
    kind: str,
    files: Sequence[Path],
    partitions: Sequence[finding.Partition],
    options: ReadOptions,
) -> tuple[Rows, Keys | None]:
    """The keys are found here only for text, whose types depend on them."""
    engine = copies.engine
    if kind == "Excel":
        return from_workbooks(copies, files, options)
    if kind == "DuckDB":
        if len(files) > 1:
            raise SplitError(f"{files[0]} is a DuckDB database. Read one at a time.")
        with stored_table(files[0], options.table) as table:
            return parquet.from_reader(engine, stream(table)), None
    options.refuse_table()
    if kind == "text":
        return from_text(engine, files, options)
    if kind == "Parquet":
        return parquet.from_parquet(engine, files, partitions, lasting=not copies.origins), None
    return (ipc.from_ipc if kind == "Arrow" else sparse.from_npz)(engine, files), None
