"""Replaces the contents of a folder all at once, or not at all.

New files are made in a hidden staging folder. A new folder then appears in one rename. In a folder
that exists, the old files move into the staging folder, manifest first, and the new ones move out,
manifest last. So old and new files never mix, a manifest is only ever beside all of its files, and
a swap that was cut short can be undone.
"""

from __future__ import annotations

import errno
import hashlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlsplit.core.arguments import Folder
from sqlsplit.core.errors import SplitError
from sqlsplit.features.store import manifest, remote
from sqlsplit.readers.locations import Location, Remote, locate, reaching

_STAGING = ".sqlsplit-staging-"
# What LightGCN, NGCF and RecBole derive from a split, and then load in its place.
_CACHE = re.compile(r"s_\w*adj_mat\.npz|saved/.*-(\w*[Dd]ataset|dataloader)\.pth")


@contextmanager
def replacing(
    folder: Location, overwrite: bool, inputs: Iterable[Path], scratch: Path | None = None
) -> Iterator[Path]:
    """Yields an empty folder. What it holds at the end, a manifest too, becomes `folder`."""
    earlier = replaceable(folder, overwrite, inputs)
    try:
        if isinstance(folder, Remote):
            with tempfile.TemporaryDirectory(prefix="sqlsplit-", dir=scratch) as local:
                yield Path(local)
                with reaching(folder, "write to"):
                    remote.upload(Path(local), folder, earlier)
            return
        exists = folder.is_dir()
        folder.parent.mkdir(parents=True, exist_ok=True)
        staging = (folder if exists else folder.parent) / f"{_prefix(folder)}{uuid.uuid4().hex}"
        (staging / "new").mkdir(parents=True)
        try:
            yield staging / "new"
            if exists:
                _swap(folder, staging, earlier)
            else:
                (staging / "new").rename(folder)
        finally:
            _settle(folder, staging)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = " Free some space, or choose a folder on another disk." if full else ""
        raise SplitError(f"Cannot write to {folder}: {error.strerror or error}.{advice}") from None


def replaceable(folder: Folder | Remote, overwrite: bool, inputs: Iterable[Path] = ()) -> list[str]:
    """The files of an earlier split that a write may replace. Raises if it may not write here.

    `folder` is a path, a URL or what `locate` returns.
    """
    folder = locate(folder)
    with reaching(folder, "write to"):
        if folder.is_file():
            raise SplitError(f"{folder} is a file, and a split is written to a folder.")
        if not (present := _present(folder)):
            return []
        if not overwrite:
            raise SplitError(
                f"{folder} has files in it. Choose another folder, or pass overwrite=True "
                "(--overwrite) to replace the split that it holds."
            )
        earlier = _listed(folder) if manifest.NAME in present else []
    read = {file.resolve() for file in inputs}
    for file in (folder / name for name in earlier):
        if remote.is_among(file, read) if isinstance(file, Remote) else file.resolve() in read:
            raise SplitError(f"{file} is the input, so it cannot be overwritten.")
    if caches := sorted(filter(_CACHE.fullmatch, present)):
        raise SplitError(
            f"{folder} holds {', '.join(caches)}, which a framework made from the earlier split "
            "and would load in place of the new one. Delete that first, or choose another folder."
        )
    return earlier


def _present(folder: Location) -> set[str]:
    """What the folder holds, but for what a failed write left."""
    if isinstance(folder, Remote):
        present = remote.files_in(folder)
        return present - remote.left_over(folder, present)
    for place in (folder, folder.parent):
        for staging in place.glob(f"{_STAGING}*"):
            if staging.name[:-32] == _prefix(folder):
                _settle(folder, staging)
    inner = [*folder.iterdir(), *folder.glob("saved/*")] if folder.exists() else []
    return {each.relative_to(folder).as_posix() for each in inner}


def _swap(folder: Path, staging: Path, earlier: list[str]) -> None:
    later = _listed(staging / "new")
    for name in later:
        if name not in earlier and not _vacated(folder, name, earlier):
            raise manifest.in_the_way(folder / name)
    shutil.copy(staging / "new" / manifest.NAME, staging / "plan")
    (staging / "plan").rename(staging / manifest.NAME)
    _move(reversed(earlier), folder, staging / "old")
    (staging / "emptied").touch()
    _move(later, staging / "new", folder)


def _settle(folder: Path, staging: Path) -> None:
    """Undo a swap that began and did not end, then remove the staging folder."""
    if (staging / manifest.NAME).exists() and (staging / "new" / manifest.NAME).exists():
        if (staging / "emptied").exists():
            _move(_listed(staging)[:-1], folder, staging / "new")
            (staging / "emptied").unlink()
        if (staging / "old" / manifest.NAME).exists():
            _move(_listed(staging / "old"), staging / "old", folder)
    (staging / manifest.NAME).unlink(missing_ok=True)
    shutil.rmtree(staging, ignore_errors=True)


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).rename(target / name)
            for inner in Path(name).parents[:-1]:
                with suppress(OSError):
                    (source / inner).rmdir()


def _vacated(folder: Path, name: str, earlier: list[str]) -> bool:
    """Whether nothing stands at `name` once the earlier files are gone."""
    inner = [file for file in (folder / name).rglob("*") if file.is_file()]
    listed = all(file.relative_to(folder).as_posix() in earlier for file in inner)
    return not (folder / name).exists() or (bool(inner) and listed)


def _listed(folder: Location) -> list[str]:
    return [*manifest.read(folder)["files"], manifest.NAME]


def _prefix(folder: Path) -> str:
    """It is the folder's own, and short enough for a file name."""
    name = folder.resolve().name
    if len(os.fsencode(name)) > 64:
        name = hashlib.sha256(os.fsencode(name)).hexdigest()
    return f"{_STAGING}{name}-"
