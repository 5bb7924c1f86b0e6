"""The files that a path, a folder or a pattern stands for, in input order."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from sqlsplit.core.errors import SplitError, warn
from sqlsplit.readers.locations import Location, Remote

Partition: TypeAlias = Mapping[str, str | None]

DELTA_LOG = "_delta_log"
_WILDCARD = re.compile(r"[*?[]")
# What Spark, Hadoop and Dask leave beside the data.
_MARKER = re.compile(r"_(SUCCESS|(common_)?metadata|(committed|started)_.*)")
_OWN_READER = "Read it with its own library, and pass the Arrow table or the frame."
_TABLE_FORMATS = {
    DELTA_LOG: ("a Delta table", "Give that folder alone, for the table's current rows."),
    ".hoodie": ("a Hudi table", _OWN_READER),
    "_spark_metadata": ("a Spark stream's output (_spark_metadata)", _OWN_READER),
    "metadata": ("an Iceberg table", _OWN_READER),
}


def files_of(place: Location) -> list[Location]:
    """Those of a folder at any depth, the file itself, or the matches of a pattern."""
    if place.is_file():
        return [place]
    if place.exists() and not place.is_dir():
        raise SplitError(
            f"{place} is not a regular file. Save it to one first, or pipe it in and give -."
        )
    base, levels = place, list[str]()
    while _WILDCARD.search(str(base)) and base != base.parent and not base.is_dir():
        base, levels = base.parent, [base.name, *levels]
    inside = cache(_inside)
    files = list(_matches(base, levels or ["**"], inside, ())) if base.is_dir() else []
    files = _once_each(f for f in files if levels or not f.name.startswith("_"))
    if problem := _table_around([base, *(file.parent for file in files)], base, inside):
        raise SplitError(problem)
    if not files and isinstance(place, Remote):
        place.check_bucket()
    return files


def warn_of_table(files: Sequence[Location]) -> None:
    """Files that are named one by one may be a table's current ones, or a shell's pattern."""
    if files[1:] and (problem := _table_around([files[0].parent], None, _inside)):
        warn(problem)


def partition_of(file: Location, folder: Location) -> Partition:
    """The columns that the folders between them stand for, if named as `name=value`."""
    inner, outer = (each.path if isinstance(each, Remote) else each for each in (file, folder))
    levels = inner.parts[len(outer.parts) : -1]
    pairs = (map(unquote, level.split("=", 1)) for level in levels if "=" in level)
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def stamp_of(file: Path) -> tuple[int, int, int] | None:
    status = file.stat() if file.exists() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def _inside(folder: Location) -> Sequence[Location]:
    return list(folder.iterdir())


def _matches(
    place: Location,
    levels: Sequence[str],
    inside: Callable[[Location], Sequence[Location]],
    above: tuple[Location, ...],
) -> Iterator[Location]:
    """As `glob`, but no wildcard enters a folder such as _temporary, or goes round a loop."""
    level, rest = levels[0], levels[1:]
    if level == "**":
        if (real := place.resolve()) not in above:
            yield from _matches(place, rest or ["*"], inside, ())
            for each in inside(place):
                if each.is_dir() and not _hidden(each):
                    yield from _matches(each, levels, inside, (*above, real))
        return
    found: list[Location] = [place / level]
    if _WILDCARD.search(level):
        found = [each for each in inside(place) if fnmatch.fnmatch(each.name, level)]
        found = [each for each in found if level.startswith((".", "_")) or not _hidden(each)]
    for each in found:
        if rest and each.is_dir():
            yield from _matches(each, rest, inside, ())
        elif not rest and each.is_file():
            yield each


def _hidden(place: Location) -> bool:
    if not place.name.startswith("_"):
        return place.name.startswith(".")
    return "=" not in place.name if place.is_dir() else bool(_MARKER.fullmatch(place.name))


def _once_each(files: Iterable[Location]) -> list[Location]:
    """Sorted. A folder that a link also leads to is read once, under its own name if it can be."""
    real = cache(lambda folder: folder.resolve())

    def linked(file: Location) -> int:
        return sum(map(Path.is_symlink, file.parents)) if isinstance(file, Path) else 0

    def order(file: Location) -> tuple[str, ...]:
        return (file.path if isinstance(file, Remote) else file).parts

    alike: dict[object, list[Location]] = {}
    for file in sorted(files, key=order):
        alike.setdefault((real(file.parent), file.name), []).append(file)
    return sorted((min(f, key=linked) if f[1:] else f[0] for f in alike.values()), key=order)


def _table_around(
    folders: Iterable[Location],
    base: Location | None,
    inside: Callable[[Location], Sequence[Location]],
) -> str | None:
    """Looks up from each folder as far as `base`, and on for as long as it may be in a table."""
    seen = set()
    for folder in folders:
        while folder not in seen:
            seen.add(folder)
            with suppress(OSError):
                for each in inside(folder):
                    if _marks_a_table(each):
                        kind, advice = _TABLE_FORMATS[each.name]
                        return (
                            f"{folder} is {kind}, whose files also hold rows that were deleted, "
                            f"replaced or never committed. {advice}"
                        )
            below = base is not None and len(str(folder)) > len(str(base))
            if below or "=" in folder.name or folder.name == "data":
                folder = folder.parent
    return None


def _marks_a_table(place: Location) -> bool:
    if place.name not in _TABLE_FORMATS or not place.is_dir():
        return False
    return place.name != "metadata" or any(place.glob("*.metadata.json*"))
