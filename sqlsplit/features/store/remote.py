"""Replaces a split on a file system that cannot rename a folder, such as an object store.

The split is made on this machine first. The earlier manifest then steps aside under another name
while its files go, the new one waits under that name while its files arrive, and takes its own name
last. So a manifest is only ever beside all of its files, and what a failure leaves is listed.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlsplit.core.errors import SplitError
from sqlsplit.features.store import manifest
from sqlsplit.readers.locations import Remote, copy

UNFINISHED = ".sqlsplit-unfinished.json"


def files_in(folder: Remote) -> set[str]:
    inner = [each for each in folder.iterdir(recursive=True) if each.is_file()]
    if not inner:
        folder.check_bucket()
    return {each.path.relative_to(folder.path).as_posix() for each in inner}


def left_over(folder: Remote, present: set[str]) -> set[str]:
    """The files of a write that failed."""
    if UNFINISHED not in present or manifest.NAME in present:
        return present & {UNFINISHED}
    # A list that is cut off was being written, which is before any file.
    with suppress(SplitError):
        return {UNFINISHED, *manifest.read(folder, UNFINISHED)["files"]}
    return {UNFINISHED}


def is_among(file: Remote, inputs: Iterable[Path]) -> bool:
    """Whether an input is this file, or the copy that was read in its place."""
    ending = file.mirrored(Path()).parts
    return any(each.parts[-len(ending) :] == ending for each in inputs)


def upload(staging: Path, folder: Remote, earlier: list[str]) -> None:
    later, present = list(manifest.read(staging)["files"]), files_in(folder)
    ours = {*earlier, *left_over(folder, present)}
    for name in sorted(present - ours):
        if name in later or name.partition("/")[0] in later:
            raise manifest.in_the_way(folder / name)
    if manifest.NAME in present:
        (folder / manifest.NAME).rename(folder / UNFINISHED)
    for name in sorted(present & ours - {manifest.NAME, UNFINISHED}):
        (folder / name).unlink()
    copy([(staging / manifest.NAME, folder / UNFINISHED)])
    copy((staging / name, folder / name) for name in later)
    (folder / UNFINISHED).rename(folder / manifest.NAME)
