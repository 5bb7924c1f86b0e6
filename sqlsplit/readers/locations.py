"""Where a file or folder is: on this machine as a `Path`, or else as a `Remote`."""

from __future__ import annotations

import fnmatch
import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias
from urllib.parse import unquote

from pyarrow.fs import FileSelector, FileSystem, FSSpecHandler, PyFileSystem

from sqlsplit.core.errors import SplitError, raise_if_interrupt

# A secret may hold a slash, and a pattern a question mark. `Path` makes one slash of the two.
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+.:-]+(?=://)|s3|gs|gcs|https?):(?P<slashes>//?)"
    r"(?P<login>(?:[^/@]*:[^@]*@)?(?:[^/]*@)?)(?P<path>.*?)(?P<options>\?[\w-]+=.*)?",
    re.S,
)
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
    def parts(self) -> tuple[str, ...]:
        return self.path.parts

    @property
    def parent(self) -> Remote:
        return replace(self, path=self.path.parent, kind=None)

    @property
    def in_bucket(self) -> bool:
        return bool(re.search(r"\b(s3a?|gc?s|abfs|az|oss)\b", self.filesystem.type_name))

    def resolve(self) -> Remote:
        return self

    def exists(self) -> bool:
        return self._kind() != "NotFound"

    def is_file(self) -> bool:
        return self._kind() == "File"

    def is_dir(self) -> bool:
        return self._kind() == "Directory"

    def iterdir(self, recursive: bool = False) -> list[Remote]:
        """Without the empty objects by which Hadoop and others mark a folder."""
        folder = str(self.path) if self.parts else ""
        found = self.filesystem.get_file_info(FileSelector(folder, allow_not_found=True))
        folders = {each.base_name for each in found if not each.is_file}
        # fsspec may answer with another spelling of the folder, so only names are taken from it.
        inner = [
            replace(self / each.base_name, kind=each.type.name)
            for each in found
            if not (each.size == 0 and (each.base_name in folders or "_$folder$" in each.base_name))
        ]
        deeper = [each.iterdir(True) for each in inner if recursive and each.is_dir()]
        return [*inner, *(each for level in deeper for each in level)]

    def glob(self, pattern: str) -> list[Remote]:
        """Of names in this folder."""
        return [each for each in self.iterdir() if fnmatch.fnmatchcase(each.name, pattern)]

    def open(self, mode: str) -> Any:
        if mode == "rb":
            return self.filesystem.open_input_stream(str(self.path), compression=None)
        path = self._literal()
        # A bucket has no folders, and asking for one could make the bucket.
        if not self.in_bucket:
            self.filesystem.create_dir(str(self.path.parent))
        return self.filesystem.open_output_stream(path, compression=None)

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return bytes(file.read())

    def rename(self, target: Remote) -> None:
        self.filesystem.move(self._literal(), target._literal())

    def unlink(self) -> None:
        self.filesystem.delete_file(self._literal())

    def check_bucket(self) -> None:
        bucket = replace(self, path=PurePosixPath(*self.parts[:1]), kind=None)
        # Rights to a folder need not cover its bucket.
        with suppress(OSError):
            if self.in_bucket and not bucket.exists():
                raise SplitError(f"The bucket {bucket} does not exist.")

    def mirrored(self, scratch: Path) -> Path:
        """Where a copy goes in a local folder. Its path ends as this one does."""
        return scratch.joinpath(*map(portable, self.path.relative_to(self.path.anchor).parts))

    def _literal(self) -> str:
        """The path, for a change. fsspec would move or delete `run1` in place of `run[1]`."""
        native = self.filesystem.type_name in ("s3", "gcs", "abfs", "hdfs")
        if glob.has_magic(str(self.path)) and not native:
            raise OSError("fsspec takes a name with *, ? or [ for a pattern. Choose another")
        return str(self.path)

    def _kind(self) -> str:
        if self.kind or not self.parts:
            return self.kind or "Directory"
        found = self.filesystem.get_file_info(str(self.path))
        if found.is_file and found.size == 0 and self.in_bucket:
            with suppress(OSError):
                return "Directory" if self.iterdir() else "File"
        return str(found.type.name)


Location: TypeAlias = Path | Remote


def is_url(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and bool(_URL.fullmatch(os.fspath(path)))


def is_web_url(path: object) -> bool:
    return isinstance(path, str) and path.lower().startswith(("http://", "https://"))


def printable(path: str) -> str:
    """A path as it was given, but a URL without its login, and its query, which may sign it."""
    if is_web_url(path):
        return re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", path)[0], count=1)
    return f"{url['scheme']}://{url['path']}" if (url := _URL.fullmatch(path)) else path


def locate(path: str | os.PathLike[str] | Remote, filesystem: Any = None) -> Location:
    """What a path or URL means. Either result takes `/`, and prints without credentials."""
    if isinstance(path, Remote):
        return path
    if not isinstance(path, str | os.PathLike):
        raise SplitError(f"A path must be text or a Path, not a {type(path).__name__}.")
    if (text := os.fspath(path)) == "-":
        raise SplitError("A split is a folder of files, so - cannot stand for it. Name a folder.")
    filesystem = None if filesystem is None else _as_arrow(filesystem)
    if (url := _URL.fullmatch(text)) is None:
        if filesystem is None or filesystem.type_name == "local":
            return Path(text).expanduser().absolute()
        return Remote(filesystem, "", PurePosixPath(text))
    shown, scheme = printable(text), url["scheme"].lower()
    if url["slashes"] == "/":
        raise SplitError(f"{shown} has lost a slash. Give a URL as text, not as a Path.")
    if scheme not in ("s3", "gs", "gcs", "file"):
        raise SplitError(
            f"{shown} is a URL. s3:// and gs:// are known, and from the web only a file of rows. "
            "Give the path alone, with its pyarrow or fsspec file system as filesystem=."
        )
    login = url["login"].replace("/", "%2F").replace("@", "%40", url["login"].count("@") - 1)
    bucket = f"{scheme}://{login}{url['path'].partition('/')[0]}{url['options'] or ''}"
    try:
        if scheme == "file":
            return Path(FileSystem.from_uri(text)[1])
        filesystem = filesystem or FileSystem.from_uri(bucket)[0]
    except (OSError, ValueError) as error:
        # Arrow quotes the URL when it cannot parse it.
        cause = re.sub(r"\w+://.*", "...", str(error), flags=re.S)
        raise SplitError(f"Cannot open {shown}: {cause}") from None
    return Remote(filesystem, f"{scheme}://", PurePosixPath(unquote(url["path"])))


def portable(name: str) -> str:
    """The name with percent signs for what Windows refuses in one. It is never `..`."""
    return re.sub(r'[<>:"/\\|?*\0-\x1f]|[. ]$', lambda found: f"%{ord(found[0]):02X}", name)


def threads_for(places: Iterable[Location], most: int) -> ThreadPoolExecutor:
    """Only disks and buckets take several. Another file system may have one handle for all."""
    takes_threads = all(isinstance(place, Path) or place.in_bucket for place in places)
    return ThreadPoolExecutor(most if takes_threads else 1)


def copy(pairs: Iterable[tuple[Location, Location]]) -> None:
    """Copy each file to its target, several at a time."""

    def one(pair: tuple[Location, Location]) -> None:
        source, target = pair
        if isinstance(target, Path):
            target.parent.mkdir(parents=True, exist_ok=True)
        with source.open("rb") as read, target.open("wb") as written:
            shutil.copyfileobj(read, written, BLOCK)

    listed = list(pairs)
    with threads_for((place for pair in listed for place in pair), 8) as threads:
        list(threads.map(one, listed))


@contextmanager
def reaching(place: Location, verb: str = "read", advice: str = "") -> Iterator[None]:
    """Errors as ours. Those of fsspec, and of each format's library, have no common base."""
    try:
        yield
    except SplitError:
        raise
    except Exception as error:
        if isinstance(place, Path) and not advice and not isinstance(error, OSError):
            raise
        raise_if_interrupt(error)
        cause = str(getattr(error, "strerror", None) or error).rstrip(".") or type(error).__name__
        raise SplitError(f"Cannot {verb} {place}: {cause}. {advice}".rstrip()) from None


def _as_arrow(filesystem: Any) -> FileSystem:
    if isinstance(filesystem, FileSystem):
        return filesystem
    if not hasattr(filesystem, "invalidate_cache"):
        raise SplitError(
            f"filesystem must be a pyarrow or fsspec file system, not {type(filesystem).__name__}."
        )
    # A listing that it remembers lacks what other clients have written since.
    filesystem.invalidate_cache()
    return PyFileSystem(FSSpecHandler(filesystem))
