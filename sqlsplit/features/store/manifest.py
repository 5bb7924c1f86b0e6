"""manifest.json: writing it, reading it, and checking the files against it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import Folder
from sqlsplit.core.errors import SplitError
from sqlsplit.readers.locations import BLOCK, Location, Remote, locate, reaching, threads_for

NAME = "manifest.json"
FORMAT_VERSION = 3
Manifest: TypeAlias = dict[str, Any]
_OF_BAD_VALUES = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    OSError,
    pa.ArrowException,
)


def seal(folder: Path, contents: Manifest) -> None:
    """Add the manifest to a folder whose other files are complete."""
    names = sorted(files_in(folder))
    files = {
        name: {"bytes": (folder / name).stat().st_size, "sha256": digest}
        for name, digest in zip(names, _digests(folder, names), strict=True)
    }
    manifest = {"format_version": FORMAT_VERSION, **contents, "files": files}
    manifest["sha256"] = _own_digest(manifest)
    (folder / NAME).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def read(folder: Folder | Remote) -> Manifest:
    """The manifest of a folder, given as a path, a URL or what `locate` returns."""
    folder = locate(folder)
    file = folder / NAME
    with reaching(folder):
        text = file.read_bytes() if file.is_file() else _refuse_absent(folder)
    with trusting(folder):
        manifest: Manifest = json.loads(text)
        version = manifest["format_version"]
        if version > FORMAT_VERSION:
            raise SplitError(
                f"{file} has format version {version}, and this sqlsplit reads up to version "
                f"{FORMAT_VERSION}. Install a newer sqlsplit from its repository."
            )
        for name, entry in manifest["files"].items():
            # A manifest may come from a stranger, and overwriting removes what it lists.
            inside = isinstance(folder, Remote) or (
                (folder / name).parent.resolve().is_relative_to(folder.resolve())
            )
            if not inside or ".." in Path(name).parts or Path(name).is_absolute():
                raise SplitError(f"{file} lists {name!r}, which is outside its folder.")
            str(entry["sha256"])
    return manifest


def folds(folder: Location) -> Mapping[int | None, Location]:
    """The folds that a folder holds, by number, or else the folder itself, under None."""
    with reaching(folder):
        inner = folder.glob("fold=*") if folder.is_dir() and not (folder / NAME).is_file() else []
        found: dict[int | None, Location] = {
            int(each.name[5:]): each for each in inner if each.name[5:].isdecimal()
        }
    return dict(sorted(found.items())) or {None: folder}


def _refuse_absent(folder: Location) -> NoReturn:
    if isinstance(folder, Remote):
        folder.check_bucket()
    advice = ""
    if None not in (found := folds(folder)):
        advice = f" Each fold is a split of its own, such as {next(iter(found.values()))}."
    raise SplitError(f"{folder} holds no written split: it has no {NAME}.{advice}")


def lists(file: Path) -> bool:
    """Whether a file belongs to a written split. Other programs have a manifest.json too."""
    for folder in file.parents[:2]:
        with suppress(SplitError):
            if file.relative_to(folder).as_posix() in (NAME, *read(folder)["files"]):
                return True
    return False


def files_in(folder: Location) -> set[str]:
    """The names of all files below a folder, relative to it."""
    if isinstance(folder, Path):
        return {f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file()}
    inner = folder.iterdir(recursive=True) if folder.is_dir() else []
    return {f.path.relative_to(folder.path).as_posix() for f in inner if f.is_file()}


@contextmanager
def trusting(folder: Location) -> Iterator[None]:
    """For code that takes a manifest at its word. What goes wrong is then the manifest's fault."""
    try:
        yield
    except SplitError:
        raise
    except _OF_BAD_VALUES as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise SplitError(
            f"{folder / NAME} is damaged, or not a manifest of sqlsplit: {cause}"
        ) from None


def mismatches(folder: Folder | Remote, copy: Path | None = None) -> str:
    """What differs from the manifest, in the folder or in a `copy` of it."""
    folder = locate(folder)
    manifest = read(copy or folder)
    files = manifest["files"]
    digests = _digests(copy or folder, list(files))
    problems = [
        f"{name} is missing or unreadable" if digest is None else f"{name} has changed"
        for (name, entry), digest in zip(files.items(), digests, strict=True)
        if digest != entry["sha256"]
    ]
    if manifest.get("sha256") != _own_digest(manifest):
        problems.append(f"{NAME} has changed")
    return f"{folder} does not match its manifest: {'; '.join(problems)}." if problems else ""


def _own_digest(manifest: Manifest) -> str:
    others = {key: value for key, value in manifest.items() if key != "sha256"}
    text = json.dumps(others, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _digests(folder: Location, names: list[str]) -> list[str | None]:
    def digest(name: str) -> str | None:
        try:
            with (folder / name).open("rb") as file:
                sha256 = hashlib.sha256()
                while block := file.read(BLOCK):
                    sha256.update(block)
                return sha256.hexdigest()
        except OSError:
            return None

    with reaching(folder), threads_for([folder], 4) as threads:
        return list(threads.map(digest, names))
