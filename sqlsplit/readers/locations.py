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
    from concurrent.futures import ThreadPoolExecutor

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
        from sqlsplit.readers.filesystems import has_buckets

        return has_buckets(self.filesystem)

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
        from pyarrow.fs import FileSelector

        found = self.filesystem.get_file_info(FileSelector(self._spelled, allow_not_found=True))
        folders = {each.base_name for each in found if not each.is_file}
        # fsspec may answer with another spelling of the folder, so only names are taken from it.
        inner = [
            replace(self / each.base_name, kind=each.type.name)
            for each in found
            if not (each.size == 0 and each.is_file and _marks(each.base_name, folders))
        ]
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
        return scratch.joinpath(*map(portable, self.path.relative_to(self.path.anchor).parts))

    def decoded(self) -> Remote:
        """A URL may spell a space as %20, but a key may also hold those three characters."""
        if not self.scheme or "%" not in str(self.path):
            return self
        parent = self.parent.decoded()
        if "%" not in self.name or (parent / self.name).exists() or parent.glob(self.name):
            return parent / self.name
        return parent / unquote(self.name)

    @property
    def _spelled(self) -> str:
        """No file system but the local one calls its root "."."""
        return str(self.path) if self.path.parts else ""

    def _kind(self) -> str:
        if self.kind or not self.path.parts:
            return self.kind or "Directory"
        found = self.filesystem.get_file_info(str(self.path))
        if found.is_file and found.size == 0 and self.in_bucket:
            with suppress(OSError):
                return "Directory" if self.iterdir() else "File"
        return str(found.type.name)


Location: TypeAlias = Path | Remote


def is_url(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and _url(os.fspath(path)) is not None


def is_web_url(path: object) -> bool:
    return isinstance(path, str) and path.lower().startswith(("http://", "https://"))


def without_secrets(web_url: str) -> str:
    """A signed URL has its secret in the query."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", web_url)[0], count=1)


def printable(path: str) -> str:
    """A path as it was given, but a URL without its credentials."""
    if is_web_url(path):
        return without_secrets(path)
    return str(locate(path)) if is_url(path) else path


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
        return locate(path_in(text, windows=os.name == "nt"), filesystem)
    scheme, inner = (f"{url['scheme']}://", url["path"]) if url else ("", text)
    if url and url["slashes"] == "/":
        raise SplitError(f"{scheme}{inner} has lost a slash. Give a URL as text, not as a Path.")
    if is_web_url(text) and filesystem is None:
        raise SplitError(
            f"{without_secrets(text)} is a URL of the web, from which only a file of rows can be "
            "read. A recipe or a split is on this machine, in s3:// or gs://, or in a filesystem=."
        )
    if url and url["scheme"].lower() not in _STORES:
        # Only fsspec can say which part of another URL is the path.
        inner = getattr(filesystem, "_strip_protocol", str)(text.removesuffix(url["options"] or ""))
        if "://" in inner:
            raise SplitError(
                f"{scheme}{url['path']} is a URL, and only s3:// and gs:// are known. Give the "
                "path alone, with its pyarrow or fsspec file system as filesystem=."
            )
    from sqlsplit.readers.filesystems import as_arrow

    filesystem = _from_url(url) if url and filesystem is None else as_arrow(filesystem)
    if filesystem.type_name == "local" and not url:
        return locate(text)
    return Remote(filesystem, scheme, PurePosixPath(inner))


def path_in(file_url: str, windows: bool) -> str:
    path = unquote(re.sub(r"^file://(localhost(?=/))?", "", file_url, flags=re.I))
    return re.sub(r"^/(?=[A-Za-z]:)", "", path) if windows else path


def portable(name: str) -> str:
    """The name with percent signs for what Windows refuses in one."""
    return re.sub(r'[<>:"/\\|?*\0-\x1f]|[. ]$', lambda found: f"%{ord(found[0]):02X}", name)


def threads_for(places: Iterable[Location], most: int) -> ThreadPoolExecutor:
    from concurrent.futures import ThreadPoolExecutor

    systems = [place.filesystem for place in places if isinstance(place, Remote)]
    if systems:
        from sqlsplit.readers.filesystems import takes_threads

        most = most if all(map(takes_threads, systems)) else 1
    return ThreadPoolExecutor(most)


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
        cause = str(getattr(error, "strerror", None) or error).rstrip(".") or type(error).__name__
        raise SplitError(f"Cannot {verb} {place}: {cause}.") from None


def _marks(name: str, folders: set[str]) -> bool:
    return name in folders or name.endswith("_$folder$")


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
