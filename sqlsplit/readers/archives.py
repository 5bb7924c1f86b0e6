"""One member of a zip or tar archive."""

from __future__ import annotations

import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from sqlsplit.core.errors import SplitError
from sqlsplit.core.progress import doing
from sqlsplit.readers.copies import Copies

# Logs shrink by a factor of 3 to 20. A small archive may unpack to ANY_RATIO bytes all the same.
MOST_RATIO = 200
ANY_RATIO = 256_000_000
MOST_MEMBERS = 100_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HOLDERS = (*WORKBOOKS, ".zip", ".tar", ".tgz", ".tar.gz", ".duckdb")
_SHOWN = 30
_BLOCK = 1 << 20
_LEADS_OUT = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
# What macOS adds to an archive.
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store$)")
# zipfile raises RuntimeError for a password, and for a compression that it lacks.
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, RuntimeError, ValueError),
)


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    # Folders and links have nothing to open.
    open: Callable[[], Any] | None


def unpacked(
    copies: Copies, archive: Path, is_zip: bool, table: str | None, limit: int
) -> tuple[Path, str | None]:
    """A copy of the member, and `table` if that is left to name something within the member."""
    with _members(archive, is_zip, limit) as members:
        largest = max(members, key=lambda member: member.size, default=None)
        holds_more = largest and largest.name.lower().endswith(_HOLDERS)
        if largest and holds_more and table and not _named(members, table):
            member, left = largest, table
        else:
            member, left = _chosen(archive, members, table), None
        file = copies.new(PurePosixPath(member.name).name, f"{member.name} in {archive}")
        _unpack(member, file)
    return file, left


def limit_of(archive: Path) -> int:
    """The bytes that it may unpack to."""
    return max(MOST_RATIO * archive.stat().st_size, ANY_RATIO)


def _unpack(member: Member, target: Path) -> None:
    assert member.open is not None
    if member.size > shutil.disk_usage(target.parent).free:
        raise SplitError(
            f"{target} has {member.size:,} bytes, for which the spill folder has no room. Point "
            "temp_directory on the connection (--temp-dir for the command) at a larger disk."
        )
    done = 0
    with (
        doing("unpacking", lambda: done / max(member.size, 1)),
        member.open() as read,
        target.open("wb") as written,
    ):
        while block := read.read(_BLOCK):
            done += written.write(block)


@contextmanager
def _members(archive: Path, is_zip: bool, limit: int) -> Iterator[list[Member]]:
    """Its files, once its names and sizes have passed."""
    try:
        if is_zip:
            with zipfile.ZipFile(archive) as zipped:
                yield zip_members(archive, zipped, limit)
            return
        with tarfile.open(archive) as tar:
            with doing("listing", lambda: None):
                members = _checked(archive, (_of_tar(tar, each) for each in tar), limit)
            # The checksum of a compressed stream follows the last member.
            tar.fileobj.read(_BLOCK)
            yield members
    except SplitError:
        raise
    except DAMAGE as error:
        cause = "it needs a password" if "password" in str(error) else str(error).rstrip(".")
        raise SplitError(
            f"Cannot unpack {archive}: {cause}. If it is neither cut off nor damaged, unpack it "
            "with another tool."
        ) from None


def is_tar(file: Path) -> bool:
    with suppress(*DAMAGE):
        return bool({".tar", ".tgz"} & set(file.suffixes[-2:])) or tarfile.is_tarfile(file)
    return False


def names_in_zip(file: Path) -> set[str]:
    with suppress(*DAMAGE), zipfile.ZipFile(file) as zipped:
        return set(zipped.namelist())
    return set()


def zip_members(archive: Path, zipped: zipfile.ZipFile, limit: int) -> list[Member]:
    """zipfile reads no more of a member than its stated size."""
    members = (
        Member(_plain(each.filename), each.file_size, partial(zipped.open, each))
        for each in zipped.infolist()
        if not each.filename.endswith(("/", "\\"))
    )
    return _checked(archive, members, limit)


def _named(members: Sequence[Member], table: str) -> list[Member]:
    """By their path or, failing that, by the end of it."""
    path = _plain(table)
    found = [each for each in members if each.name == path]
    return found or [each for each in members if each.name.endswith(f"/{path}")]


def _chosen(archive: Path, members: Sequence[Member], table: str | None) -> Member:
    found = members if table is None else _named(members, table)
    if len(found) == 1:
        return found[0]
    if not members:
        raise SplitError(f"{archive} is an archive with no files.")
    problem = "is an archive of several files"
    if table is not None:
        problem = f"has {'several files' if found else 'no file'} named {table!r}"
    names = [repr(each.name) for each in found or members]
    more = f" and {len(names) - _SHOWN:,} more" if names[_SHOWN:] else ""
    raise SplitError(
        f"{archive} {problem}. Name one with table=... (--table). "
        f"It has {', '.join(names[:_SHOWN])}{more}."
    )


def _of_tar(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> Member:
    opener = partial(tar.extractfile, entry) if entry.isfile() else None
    return Member(_plain(entry.name), entry.size, opener)


def _checked(archive: Path, members: Iterable[Member], limit: int) -> list[Member]:
    """Each is checked before the next is looked for, which in a tar means to unpack this one."""
    files, total = [], 0
    for count, member in enumerate(members, 1):
        total += member.size
        if _LEADS_OUT.search(member.name):
            raise SplitError(f"{archive} has a member that leads out of it: {member.name!r}.")
        if count > MOST_MEMBERS or total > limit:
            past = f"{MOST_MEMBERS:,} members" if count > MOST_MEMBERS else f"{limit:,} bytes"
            raise SplitError(
                f"{archive} unpacks to more than its limit of {past}. If you trust it, unpack it "
                "with another tool."
            )
        if member.open and not _CLUTTER.search(member.name):
            files.append(member)
    return files


def _plain(name: str) -> str:
    return str(PurePosixPath(name.replace("\\", "/")))
