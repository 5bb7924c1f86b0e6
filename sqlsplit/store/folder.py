"""Replaces the contents of a folder all at once, or not at all.

New files are made in a hidden staging folder. A new folder then appears in one rename. In a folder
that exists, the old files move into the staging folder, manifest first, and the new ones move out,
manifest last. So old and new files never mix, a manifest is only ever beside all of its files, and
a swap that was cut short can be undone.
"""

from __future__ import annotations

import errno
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlsplit.errors import SplitError
from sqlsplit.store import manifest

_STAGING = ".sqlsplit-staging-"


@contextmanager
def replacing(folder: Path, overwrite: bool, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yields an empty folder. What it holds at the end, a manifest too, becomes `folder`."""
    try:
        earlier = replaceable(folder, overwrite, inputs)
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


def replaceable(folder: Path, overwrite: bool, inputs: Iterable[Path]) -> list[str]:
    """The files of an earlier split that a write may replace. Raises if it may not write here."""
    for place in (folder, folder.parent):
        for staging in place.glob(f"{_STAGING}*"):
            if staging.name[:-32] == _prefix(folder):
                _settle(folder, staging)
    if folder.exists() and not folder.is_dir():
        raise SplitError(f"{folder} is a file, and a split is written to a folder.")
    if not folder.exists() or not any(folder.iterdir()):
        return []
    if not overwrite:
        raise SplitError(
            f"{folder} has files in it. Choose another folder, or pass overwrite=True "
            "(--overwrite) to replace the split that it holds."
        )
    earlier = _listed(folder) if (folder / manifest.NAME).exists() else []
    read = {file.resolve() for file in inputs}
    for name in earlier:
        if (folder / name).resolve() in read:
            raise SplitError(f"{folder / name} is the input, so it cannot be overwritten.")
    return earlier


def _swap(folder: Path, staging: Path, earlier: list[str]) -> None:
    later = _listed(staging / "new")
    for name in later:
        if name not in earlier and not _vacated(folder, name, earlier):
            raise SplitError(
                f"{folder / name} is in the way, and no manifest lists it. Move it, or choose "
                "another folder."
            )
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


def _listed(folder: Path) -> list[str]:
    return [*manifest.read(folder)["files"], manifest.NAME]


def _prefix(folder: Path) -> str:
    return f"{_STAGING}{folder.resolve().name[:64]}-"
