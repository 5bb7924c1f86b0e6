"""The files that a path, a folder or a pattern stands for, in input order."""

from __future__ import annotations

import fnmatch
import glob
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from sqlsplit.core.errors import SplitError, refuse
from sqlsplit.readers.locations import Location, Remote

Partition: TypeAlias = Mapping[str, str | None]
_Listing: TypeAlias = Callable[[Location], list[Location]]

DELTA_LOG = "_delta_log"
# Hidden files, an office program's locks, and what Spark, Hadoop and Dask leave beside the data.
_HIDDEN_FILE = re.compile(r"\..*|~\$.*|_(SUCCESS|(common_)?metadata|(committed|started)_.*)")
_HIDDEN_FOLDER = re.compile(r"\..*|_[^=]*")
_TABLE_FORMATS = {
    DELTA_LOG: "a Delta table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "a Spark stream's output (_spark_metadata)",
    "metadata": "an Iceberg table",
}


def _entries(folder: Location) -> list[Location]:
    return list(folder.iterdir())


def files_of(place: Location) -> list[Location]:
    """Those of a folder at any depth, the file itself, or the matches of a pattern."""
    if place.is_file():
        return [place]
    if place.exists() and not place.is_dir():
        raise SplitError(
            f"{place} is not a regular file. Save it to one, or pipe it in and give -."
        )
    base, levels = place, list[str]()
    while glob.has_magic(str(base)) and base != base.parent and not base.is_dir():
        base, levels = base.parent, [base.name, *levels]
    entries_of = cache(_entries)
    found = _matches(base, levels or ["**"], entries_of) if base.is_dir() else []
    # A folder that a link also leads to is read once, under its own name if it can be.
    files: dict[object, Location] = {}
    for file in sorted(found, key=lambda file: (file.resolve() != file, file.parts)):
        if levels or not file.name.startswith("_"):
            files.setdefault((file.parent.resolve(), file.name), file)
    refuse_tables([base, *(file.parent for file in files.values())], base, entries_of)
    if not files and isinstance(place, Remote):
        place.check_bucket()
    return sorted(files.values(), key=lambda file: file.parts)


def refuse_tables(
    folders: Iterable[Location], base: Location | None = None, entries_of: _Listing = _entries
) -> None:
    """Looks up from each folder as far as `base`, and on for as long as it may be in a table."""
    seen = set()
    for folder in folders:
        while folder not in seen:
            seen.add(folder)
            with suppress(OSError):
                for mark in filter(_marks_a_table, entries_of(folder)):
                    refuse(
                        f"{folder} is {_TABLE_FORMATS[mark.name]}, whose files also hold rows that "
                        "were deleted, replaced or never committed. Give a Delta table's folder "
                        "alone. Read another with its own library, and pass the Arrow table."
                    )
            below = base is not None and len(folder.parts) > len(base.parts)
            if below or "=" in folder.name or folder.name == "data":
                folder = folder.parent


def partition_of(file: Location, folder: Location) -> Partition:
    """The columns that the folders between them stand for, if named as `name=value`."""
    levels = file.parts[len(folder.parts) : -1]
    pairs = (map(unquote, level.split("=", 1)) for level in levels if "=" in level)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def stamp_of(file: Path) -> tuple[int, int, int] | None:
    status = file.stat() if file.exists() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def _matches(
    folder: Location, levels: Sequence[str], entries_of: _Listing, above: tuple[Location, ...] = ()
) -> Iterator[Location]:
    """`glob` would enter _temporary, go round a loop, and skip a folder that it may not read."""
    level, *rest = levels
    if level == "**":
        if (real := folder.resolve()) not in above:
            yield from _matches(folder, rest or ["*"], entries_of)
            for each in entries_of(folder):
                if each.is_dir() and not _HIDDEN_FOLDER.fullmatch(each.name):
                    yield from _matches(each, levels, entries_of, (*above, real))
        return
    hidden = _HIDDEN_FOLDER if rest else _HIDDEN_FILE
    for each in entries_of(folder):
        is_shown = level.startswith((".", "_")) or not hidden.fullmatch(each.name)
        if is_shown and fnmatch.fnmatch(each.name, level):
            if rest and each.is_dir():
                yield from _matches(each, rest, entries_of)
            elif not rest and each.is_file():
                yield each


def _marks_a_table(place: Location) -> bool:
    if place.name not in _TABLE_FORMATS or not place.is_dir():
        return False
    return place.name != "metadata" or any(place.glob("*.metadata.json*"))
