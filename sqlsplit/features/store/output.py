"""Every file is written through here: staged first, only with leave, and never over an input.

New files are made in a hidden staging folder. A single file, or a new folder, then appears in one
rename. In a folder that exists, the old files move into the staging folder, manifest first, and the
new ones move out, manifest last. So old and new files never mix, a manifest is only ever beside all
of its files, and a swap that was cut short can be undone. The next write to the same place removes
what a killed one left.
"""

from __future__ import annotations

import errno
import hashlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlsplit.core.arguments import Folder
from sqlsplit.core.errors import SplitError
from sqlsplit.features.store import manifest
from sqlsplit.readers.locations import Location, Remote, copy, locate, reaching

_STAGING = ".sqlsplit-staging-"
# What LightGCN, NGCF and RecBole derive from a split, and then load in its place.
_CACHE = re.compile(r"s_\w*adj_mat\.npz|saved/.*-(\w*[Dd]ataset|dataloader)\.pth")
# S3 moves no larger object in one request.
_LARGEST_MOVE = 5 * 10**9


@contextmanager
def file(path: Folder, *, overwrite: bool, inputs: Collection[Path] = ()) -> Iterator[Path]:
    """Yields a path to write to. If the block ends well, that file becomes `path`."""
    target = check_file(path, overwrite=overwrite, inputs=inputs)
    with _writing(target):
        for left in _stagings(target, target.parent):
            _remove(left)
        staging = target.parent / f"{_prefix(target)}{uuid.uuid4().hex}"
        staging.mkdir(parents=True)
        try:
            yield staging / target.name
            (staging / target.name).replace(target)
        finally:
            _remove(staging)


def check_file(path: Folder, *, overwrite: bool, inputs: Collection[Path] = ()) -> Path:
    """The file that `path` means. Raises if it may not be written."""
    if not isinstance(place := locate(path), Path):
        raise SplitError(f"{place} is a URL, and this takes the name of a local file.")
    with _writing(place):
        target = place.resolve()
        if not target.exists():
            return target
        if not target.is_file():
            raise SplitError(f"Cannot write to {place}: it exists, and is not a file.")
        _refuse_input(target, inputs)
        if manifest.lists(target):
            raise SplitError(f"{place} is a file of a written split. Choose another name.")
    if not overwrite:
        raise SplitError(f"{place} exists. Pass overwrite=True (--overwrite) to replace it.")
    return target


@contextmanager
def folder(
    place: Location, *, overwrite: bool, inputs: Collection[Path] = (), scratch: Path | None = None
) -> Iterator[Path]:
    """Yields an empty local folder. What it holds at the end, a manifest too, becomes `place`."""
    earlier = check_folder(place, overwrite=overwrite, inputs=inputs)
    is_new = isinstance(place, Path) and not place.is_dir()
    staging = (place.parent if is_new else place) / f"{_prefix(place)}{uuid.uuid4().hex}"
    with _writing(place):
        try:
            with _filling(staging / "new", scratch) as local:
                yield local
            if is_new:
                _rename(staging / "new", place)
            else:
                _swap(place, staging, earlier)
        finally:
            _settle(place, staging)


def check_folder(place: Location, *, overwrite: bool, inputs: Collection[Path] = ()) -> list[str]:
    """The files of an earlier split that a write may replace. Raises if it may not write here."""
    with _writing(place):
        if place.is_file():
            raise SplitError(f"{place} is a file, and a split is written to a folder.")
        beside = _stagings(place, place.parent) if isinstance(place, Path) else []
        for staging in [*beside, *_stagings(place, place)]:
            _settle(place, staging)
        if not (present := _present(place)):
            return []
        if None not in manifest.folds(place):
            raise SplitError(
                f"{place} holds the folds of an earlier run, which would stay beside this split. "
                "Remove them, or choose another folder."
            )
        if not overwrite:
            raise SplitError(
                f"{place} has files in it. Choose another folder, or pass overwrite=True "
                "(--overwrite) to replace the split that it holds."
            )
        earlier = _manifest_files(place) if manifest.NAME in present else []
        for name in earlier:
            _refuse_input(place / name, inputs)
    if caches := sorted(filter(_CACHE.fullmatch, present)):
        raise SplitError(
            f"{place} holds {', '.join(caches)}, which a framework made from the earlier split "
            "and would load in place of the new one. Delete that first, or choose another folder."
        )
    return earlier


@contextmanager
def _writing(place: Location) -> Iterator[None]:
    with reaching(place, "write to"):
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise SplitError(
                f"Cannot write to {place}: {error.strerror}. Free some space, or choose a folder "
                "on another disk."
            ) from None


def _refuse_input(target: Location, inputs: Collection[Path]) -> None:
    if isinstance(target, Remote):
        # It was read through a local copy, whose path ends as its own does.
        ending = target.mirrored(Path()).parts
        is_input = any(each.parts[-len(ending) :] == ending for each in inputs)
    else:
        is_input = target.exists() and any(e.exists() and target.samefile(e) for e in inputs)
    if is_input:
        raise SplitError(f"{target} is the input, so it cannot be overwritten.")


def _present(place: Location) -> set[str]:
    if isinstance(place, Remote):
        if not (names := manifest.files_in(place)):
            place.check_bucket()
        return names
    inner = [*place.glob("*"), *place.glob("saved/*")]
    return {each.relative_to(place).as_posix() for each in inner}


@contextmanager
def _filling(new: Location, scratch: Path | None) -> Iterator[Path]:
    """Files for another file system are made on this machine, and uploaded once all are there."""
    if isinstance(new, Path):
        new.mkdir(parents=True)
        yield new
        return
    with tempfile.TemporaryDirectory(prefix="sqlsplit-", dir=scratch) as name:
        yield (local := Path(name))
        copy((local / each, new / each) for each in _manifest_files(local))


def _swap(place: Location, staging: Location, earlier: list[str]) -> None:
    later = _manifest_files(staging / "new")
    for name in later:
        inner = {f"{name}/{each}" for each in manifest.files_in(place / name)}
        if (place / name).exists() and not (inner or {name}) <= set(earlier):
            raise SplitError(
                f"{place / name} is in the way, and no manifest lists it. Move it, or choose "
                "another folder."
            )
    copy([(staging / "new" / manifest.NAME, staging / "plan")])
    _rename(staging / "plan", staging / manifest.NAME)
    _move(reversed(earlier), place, staging / "old")
    (staging / "emptied").open("wb").close()
    _move(later, staging / "new", place)


def _settle(place: Location, staging: Location) -> None:
    """Undo a swap that began and did not end, then remove the staging folder."""
    if (staging / manifest.NAME).exists():
        if (staging / "new" / manifest.NAME).exists():
            if (staging / "emptied").exists():
                _move(reversed(_manifest_files(staging)), place, staging / "new")
                (staging / "emptied").unlink()
            if (staging / "old" / manifest.NAME).exists():
                _move(_manifest_files(staging / "old"), staging / "old", place)
        (staging / manifest.NAME).unlink()
    _remove(staging)


def _move(names: Iterable[str], source: Location, target: Location) -> None:
    for name in names:
        if (source / name).is_file():
            _rename(source / name, target / name)
            # Spark's parts are folders, and a file of the same name may follow.
            for inner in (source / each.as_posix() for each in Path(name).parents[:-1]):
                if not manifest.files_in(inner):
                    _remove(inner)


def _rename(source: Location, target: Location) -> None:
    if isinstance(source, Path) and isinstance(target, Path):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        return
    assert isinstance(source, Remote) and isinstance(target, Remote)
    if not target.in_bucket:
        target.filesystem.create_dir(str(target.path.parent))
    if source.filesystem.get_file_info(str(source.path)).size > _LARGEST_MOVE:
        copy([(source, target)])
        source.unlink()
    else:
        source.rename(target)


def _remove(place: Location) -> None:
    if isinstance(place, Path):
        shutil.rmtree(place, ignore_errors=True)
        return
    for name in manifest.files_in(place):
        (place / name).unlink()
    # In a bucket, a folder may have gone with its last file.
    with suppress(OSError):
        place.filesystem.delete_dir(str(place.path))


def _manifest_files(place: Location) -> list[str]:
    return [*manifest.read(place)["files"], manifest.NAME]


def _stagings(target: Location, parent: Location) -> list[Location]:
    """The staging folders that earlier writes to `target` left in `parent`."""
    return [each for each in parent.glob(f"{_STAGING}*") if each.name[:-32] == _prefix(target)]


def _prefix(target: Location) -> str:
    """It is the target's own, and short enough for a file name."""
    name = target.resolve().name
    if len(os.fsencode(name)) > 64:
        name = hashlib.sha256(os.fsencode(name)).hexdigest()
    return f"{_STAGING}{name}-"
