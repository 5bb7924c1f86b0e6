"""The file within an archive or a compressed file. No member's name is ever used as a path."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.core.progress import doing
from sqlsplit.readers.copies import Copies
from sqlsplit.readers.kinds import kind_of
from sqlsplit.readers.limits import check_unpacked
from sqlsplit.readers.locations import BLOCK, reaching

# Each member's name, with its size and a function that opens it.
_Members: TypeAlias = dict[str, tuple[int, Callable[[], Any]]]

_CODECS: dict[str, Callable[[Path], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": partial(pa.input_stream, compression="zstd"),
}
# Yelp publishes a tar within a gzip within a zip, and a server may compress that again.
_DEEPEST = 4
# What a member counts for beside its content, as a block of a disk.
_MEMBER_BYTES = 4096
_ADVICE = "If it is neither cut off nor damaged, unpack it with another tool."
_HAS_TABLES = re.compile(r"\.(xls[xmb]?|ods|zip|tar|tgz|tar\.gz|duckdb)$", re.I)
_ADDED_BY_MACOS = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store$)")


def unpacked(copies: Copies, packed: Path, table: str | None) -> tuple[Path, str, str | None]:
    """The innermost file, its kind, and `table` if that is left to name something within it."""

    def save(stream: Any, copy: Path) -> Path:
        with closing(stream), copy.open("wb") as written:
            while block := stream.read(BLOCK):
                check_unpacked(packed, written.tell() + len(block))
                written.write(block)
        return copy

    file = packed
    for _ in range(_DEEPEST + 1):
        if (kind := kind_of(file)) not in (*_CODECS, "zip", "tar"):
            return file, kind, table
        with reaching(file, "unpack", advice=_ADVICE), doing("unpacking", lambda: None):
            if kind in _CODECS:
                copy = copies.new(re.sub(r"\.(gz|zst|bz2|xz)$", "", file.name), origin=str(file))
                inner = save(_CODECS[kind](file), copy)
            else:
                with _zip(file) if kind == "zip" else _tar(file, packed) as members:
                    name, table = _chosen(file, members, table)
                    size, open_member = members[name]
                    check_unpacked(packed, size)
                    copy = copies.new(PurePosixPath(name).name, origin=f"{name} in {file}")
                    inner = save(open_member(), copy)
        if file != packed:
            file.unlink()
        file = inner
    raise SplitError(f"{packed} is packed more than {_DEEPEST} times over. Unpack it first.")


def _chosen(archive: Path, members: _Members, table: str | None) -> tuple[str, str | None]:
    """The member that `table` names. If none, `table` may be left for the largest member."""
    if not (names := [name for name in members if not _ADDED_BY_MACOS.search(name)]):
        raise SplitError(f"{archive} is an archive with no files.")
    found, problem = names, "is an archive of several files"
    if table is not None:
        path = _plain(table)
        found = [path] if path in names else [name for name in names if name.endswith(f"/{path}")]
        problem = f"has {'several files' if found else 'no file'} named {table!r}"
    if len(found) == 1:
        return found[0], None
    if not found and _HAS_TABLES.search(largest := max(names, key=lambda name: members[name][0])):
        return largest, table
    raise SplitError(
        f"{archive} {problem}. Name one with table=... (--table). It has "
        f"{', '.join(map(repr, names[:30]))}{' and more' if len(names) > 30 else ''}."
    )


@contextmanager
def _zip(file: Path) -> Iterator[_Members]:
    members: _Members = {}
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            name = entry.filename
            # macOS and others write UTF-8 without the flag that says so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
            if not name.endswith(("/", "\\")):
                members[_plain(name)] = entry.file_size, partial(archive.open, entry)
        yield members


@contextmanager
def _tar(file: Path, packed: Path) -> Iterator[_Members]:
    members: _Members = {}
    with _ShortReads(io.FileIO(file)) as stream, tarfile.open(None, "r:", stream) as archive:
        for count, entry in enumerate(archive):
            check_unpacked(packed, entry.offset_data + count * _MEMBER_BYTES)
            if entry.isfile():
                members[_plain(entry.name)] = entry.size, partial(archive.extractfile, entry)
        # tarfile takes a header that is cut off or damaged for the end of the archive.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("unexpected end of data")
        yield members


class _ShortReads(io.BufferedReader):
    """tarfile reads a member's name in one piece, however long its header says that it is."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > BLOCK:
            raise tarfile.ReadError(f"a header has {size:,} bytes")
        return super().read(size)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", str(PurePosixPath(name.replace("\\", "/"))))
