"""Where a file or folder is: on this machine as a `Path`, or else as a `Remote`."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import unquote

import pyarrow as pa

from sqlsplit.core.errors import SplitError, raise_if_interrupt

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

# A secret may hold a slash, and a pattern a question mark. `Path` makes one slash of the two.
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+.:-]+):(?P<slashes>//?)(?P<login>(?:[^/@]*:[^@]*@)?(?:[^/]*@)?)"
    r"(?P<path>.*?)(?P<options>\?[\w-]+=.*)?",
    re.S,
)
_STORES = ("s3", "gs", "gcs")
# Each read of an object store is a request.
BLOCK = 8 << 20


@dataclass(frozen=True)
class Remote:
    """A path on a pyarrow file system, with those methods of `Path` that we use."""

    filesystem: FileSystem = field(repr=False, compare=False)
    scheme: str
    path: PurePosixPath
    # What a listing said it is, which saves a request.
    kind: str | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        """It holds no credentials."""
        return f"{self.scheme}{self.path}"

    def __truediv__(self, name: str) -> Remote:
        return replace(self, path=self.path / name, kind=None)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def parent(self) -> Remote:
        return replace(self, path=self.path.parent, kind=None)

    @property
    def in_bucket(self) -> bool:
        return self.filesystem.type_name in _STORES

    def resolve(self) -> Remote:
        return self

    def exists(self) -> bool:
        return self._kind() != "NotFound"

    def is_file(self) -> bool:
        return self._kind() == "File"

    def is_dir(self) -> bool:
        return self._kind() == "Directory"

    def iterdir(self, recursive: bool = False) -> list[Remote]:
        from pyarrow.fs import FileSelector

        # fsspec may answer with another spelling of the folder, so only names are taken from it.
        found = self.filesystem.get_file_info(FileSelector(str(self.path), allow_not_found=True))
        inner = [replace(self / each.base_name, kind=each.type.name) for each in found]
        deeper = [each.iterdir(True) for each in inner if recursive and each.is_dir()]
        return [*inner, *(each for level in deeper for each in level)]

    def glob(self, pattern: str) -> list[Remote]:
        """Of names in this folder."""
        return [each for each in self.iterdir() if fnmatch.fnmatchcase(each.name, pattern)]

    def open(self, mode: str) -> Any:
        if mode == "rb":
            return self.filesystem.open_input_stream(str(self.path), compression=None)
        # A bucket has no folders, and asking for one could make the bucket.
        if not self.in_bucket:
            self.filesystem.create_dir(str(self.path.parent))
        return self.filesystem.open_output_stream(str(self.path), compression=None)

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return bytes(file.read())

    def rename(self, target: Remote) -> None:
        self.filesystem.move(str(self.path), str(target.path))

    def unlink(self) -> None:
        self.filesystem.delete_file(str(self.path))

    def check_bucket(self) -> None:
        bucket = replace(self, path=PurePosixPath(*self.path.parts[:1]), kind=None)
        # Rights to a folder need not cover its bucket.
        with suppress(OSError):
            if self.in_bucket and not bucket.exists():
                raise SplitError(f"The bucket {bucket} does not exist.")

    def mirrored(self, scratch: Path) -> Path:
        """Where a copy goes in a local folder. Its path ends as this one does."""
        if ".." in self.path.parts:
            raise SplitError(f"{self} has '..' in it. Give the path without.")
        return scratch / self.path.relative_to(self.path.anchor)

    def _kind(self) -> str:
        return self.kind or str(self.filesystem.get_file_info(str(self.path)).type.name)


Location: TypeAlias = Path | Remote


def is_url(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and _url(os.fspath(path)) is not None


def locate(path: str | os.PathLike[str] | Remote, filesystem: Any = None) -> Location:
    """What a path or URL means. Either result takes `/`, and prints without credentials."""
    if isinstance(path, Remote):
        return path
    if not isinstance(path, str | os.PathLike):
        raise SplitError(f"A path must be text or a Path, not a {type(path).__name__}.")
    text = os.fspath(path)
    if text == "-":
        raise SplitError("A split is a folder of files, so - cannot stand for it. Name a folder.")
    if (url := _url(text)) is None and filesystem is None:
        return Path(text).expanduser().absolute()
    if url and url["scheme"] == "file":
        return locate(unquote(text.removeprefix("file:").removeprefix("//")), filesystem)
    scheme, inner = (f"{url['scheme']}://", url["path"]) if url else ("", text)
    if url and url["slashes"] == "/":
        raise SplitError(f"{scheme}{inner} has lost a slash. Give a URL as text, not as a Path.")
    if url and url["scheme"].lower() not in _STORES:
        # Only fsspec can say which part of another URL is the path.
        inner = getattr(filesystem, "_strip_protocol", str)(text.removesuffix(url["options"] or ""))
        if "://" in inner:
            raise SplitError(
                f"{scheme}{url['path']} is a URL, and only s3:// and gs:// are known. Give the "
                "path alone, with its pyarrow or fsspec file system as filesystem=."
            )
    filesystem = _from_url(url) if url and filesystem is None else _as_arrow(filesystem)
    if filesystem.type_name == "local" and not url:
        return locate(text)
    return Remote(filesystem, scheme, PurePosixPath(inner))


def copy(pairs: Iterable[tuple[Location, Location]]) -> None:
    """Copy each file to its target, several at a time."""

    def one(pair: tuple[Location, Location]) -> None:
        source, target = pair
        if isinstance(target, Path):
            target.parent.mkdir(parents=True, exist_ok=True)
        with source.open("rb") as read, target.open("wb") as written:
            shutil.copyfileobj(read, written, BLOCK)

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(one, pairs))


@contextmanager
def reaching(place: Location, verb: str = "read") -> Iterator[None]:
    """A file system's errors as ours. Those of fsspec's have no common base."""
    try:
        yield
    except SplitError:
        raise
    except Exception as error:
        if isinstance(place, Path) and not isinstance(error, OSError):
            raise
        raise_if_interrupt(error)
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise SplitError(f"Cannot {verb} {place}: {cause}.") from None


def _url(text: str) -> re.Match[str] | None:
    url = _URL.fullmatch(text)
    known = url and (url["slashes"] == "//" or url["scheme"] in (*_STORES, "http", "https"))
    return url if known else None


def _from_url(url: re.Match[str]) -> FileSystem:
    from pyarrow.fs import FileSystem

    scheme, shown = url["scheme"].lower(), f"{url['scheme']}://{url['path']}"
    login, options = url["login"].replace("/", "%2F"), url["options"] or ""
    login = login.replace("@", "%40", login.count("@") - 1)
    try:
        return FileSystem.from_uri(f"{scheme}://{login}{url['path'].partition('/')[0]}{options}")[0]
    except (OSError, pa.ArrowException) as error:
        # Arrow quotes the URL when it cannot parse it.
        cause = re.sub(r"\w+://.*", shown.replace("\\", "/"), str(error), flags=re.S)
        raise SplitError(f"Cannot open {shown}: {cause}") from None


def _as_arrow(filesystem: Any) -> FileSystem:
    from pyarrow.fs import FileSystem, FSSpecHandler, PyFileSystem

    if isinstance(filesystem, FileSystem):
        return filesystem
    if not any(kind.__module__.startswith("fsspec") for kind in type(filesystem).__mro__):
        raise SplitError(
            f"filesystem must be a pyarrow or fsspec file system, not {type(filesystem).__name__}."
        )
    return PyFileSystem(FSSpecHandler(filesystem))
