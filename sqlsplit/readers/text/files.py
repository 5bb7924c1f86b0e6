"""A file of text: its first lines, and a copy where DuckDB cannot read the file itself."""

from __future__ import annotations

import codecs
import glob
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import ReadOptions

# The longest line or JSON record, in bytes. DuckDB's buffers are a multiple of it.
LONGEST = 4_000_000
_HEAD = 1 << 16
_IS_NOT_TEXT = (
    "is not text. What can be read is delimited text or JSON (plain, .gz or .zst), Parquet, "
    "Arrow IPC, .duckdb files, workbooks and SciPy's .npz, also within a zip or tar archive. "
    "Pass anything else as a data frame."
)
# By the bytes with which a file starts.
_NOT_TEXT = {
    rb"\x1f\x8b|\x28\xb5\x2f\xfd|BZh91AY|\xfd7zXZ|7z\xbc\xaf|\x04\x22M\x18": (
        "is compressed. Unpack it, or end its name in .gz for gzip or .zst for zstd."
    ),
    # No encoding of text has seven NULs in a row, and tar and most other formats pad with them.
    rb"(?s).{0,512}\0{7}": _IS_NOT_TEXT,
    rb"SQLite format|FEA1\0|\x93NUMPY|\x89HDF|\x80[\x02-\x05]|Obj\x01|%PDF-": _IS_NOT_TEXT,
}
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    codec: str
    # What DuckDB reads: the file itself, or an uncompressed copy in UTF-8.
    readable: Path
    # Whole lines from the start.
    head: str = ""
    has_bom: bool = False
    # In bytes, uncompressed.
    size: int = 0
    # Some line is known to be longer than LONGEST.
    overlong: bool = False


@dataclass(frozen=True)
class Scan:
    """How DuckDB is to read some files."""

    # Each layout or JSON format, with the consecutive files that share it.
    runs: tuple[tuple[object, list[str]], ...]
    encoding: str
    # The files are copies with one kind of line end and no line of spaces.
    tidied: bool = False
    # The files are the originals of such copies.
    lenient: bool = False
    longest: int = LONGEST


def open_text(engine: DuckDB, path: Path, options: ReadOptions) -> TextFile:
    file = TextFile(path, _codec(options.encoding), path)
    with _opened(path) as stream:
        for marks, complaint in _NOT_TEXT.items():
            if re.match(marks, stream.peek()):
                raise SplitError(f"{path} {complaint}")
    if file.codec != "utf-8":
        file = copied(engine, file, iter)
    with _opened(file.readable) as stream:
        lines = iter(partial(stream.readline, LONGEST + 1), b"")
        start = b"".join([*itertools.islice(lines, options.skip or 0), stream.read(_HEAD)])
        start += next(lines, b"")
        size, overlong = _walk(stream, start)
    try:
        head = codecs.getincrementaldecoder("utf-8-sig")().decode(start)
    except UnicodeDecodeError as error:
        if re.match(rb"(?s)(?!\xff\xfe|\xfe\xff|.?\0).{0,512}[\x02-\x08]", start):
            raise SplitError(f"{path} {_IS_NOT_TEXT}") from None
        line = len(error.object[: error.end].splitlines())
        raise wrong_encoding(f"{path}, line {line},") from None
    if "\0" in head[:4]:
        raise wrong_encoding(str(path))
    if not head.strip() and len(start) < _HEAD:
        raise SplitError(f"{path} is empty.")
    has_bom = start.startswith(codecs.BOM_UTF8)
    return replace(file, head=head, has_bom=has_bom, size=size, overlong=overlong)


def _walk(stream: io.BufferedReader, start: bytes) -> tuple[int, bool]:
    """Go on to the end, for the size and any line that is far too long.

    DuckDB would pass over a last line that is longer than its buffer, and take a compressed stream
    that is cut off for a shorter file. The stream raises for that.
    """
    size, overlong = len(start), max(map(len, start.splitlines()), default=0) > LONGEST
    while line := stream.readline(LONGEST + 1):
        overlong |= len(line) > LONGEST and b"\r" not in line
        if stream.seekable():
            here = stream.tell()
            size = stream.seek(min(here + LONGEST, stream.seek(0, io.SEEK_END)))
        else:
            size += len(line) + len(stream.read(LONGEST))
    return size, overlong


def copied(
    engine: DuckDB,
    file: TextFile,
    edit: Callable[[Iterable[str]], Iterable[str]],
    keep_bom: bool = False,
) -> TextFile:
    """The file, to be read from a scratch copy of its edited lines."""
    copy = engine.scratch_folder(engine) / "copy.txt"
    codec = "utf-8-sig" if keep_bom and file.has_bom else "utf-8"
    with copy.open("w", encoding=codec, newline="") as written:
        written.writelines(edit(lines_of(file)))
    return replace(file, readable=copy)


def lines_of(file: TextFile, errors: str = "strict") -> Iterator[str]:
    """The lines of the user's file, with their own ends."""
    with _opened(file.path, file.codec) as stream:
        codec = "utf-8-sig" if file.codec == "utf-8" else file.codec
        yield from io.TextIOWrapper(stream, codec, errors, newline="")


def scans(
    files: Sequence[TextFile], forms: Sequence[object], tidied: bool = False
) -> tuple[Scan, Scan]:
    """The scan for the engine, and that for a script, which cannot name a scratch copy."""

    def runs(paths: Iterable[Path]) -> tuple[tuple[object, list[str]], ...]:
        grouped = itertools.groupby(zip(forms, paths, strict=True), lambda pair: pair[0])
        return tuple((form, [glob.escape(str(path)) for _, path in run]) for form, run in grouped)

    encoding = {"iso8859-1": "latin-1"}.get(files[0].codec, files[0].codec)
    scan = Scan(runs(file.readable for file in files), "utf-8", tidied=tidied)
    return scan, Scan(runs(file.path for file in files), encoding, lenient=tidied)


def named_in(error: Exception, files: Sequence[TextFile]) -> str:
    """The file that a message of DuckDB's is about."""
    named = [str(file.path) for file in files if str(file.readable) in str(error)]
    return max(named, key=len, default=origin(files))


def origin(files: Sequence[TextFile]) -> str:
    return f"{files[0].path}" + (" and the files after it" if len(files) > 1 else "")


def wrong_encoding(place: str, codec: str = "utf-8") -> SplitError:
    return SplitError(
        f"{place} has bytes that are not {codec.upper()} text. Name the file's encoding, such as "
        "encoding='cp1252', 'latin-1' or 'utf-16'."
    )


def _codec(encoding: str | None) -> str:
    try:
        " ".encode(encoding or "utf-8")
    except (LookupError, TypeError, ValueError):
        raise SplitError(f"encoding={encoding!r} is not the name of a text encoding.") from None
    return codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")


@contextmanager
def _opened(path: Path, codec: str = "utf-8") -> Iterator[io.BufferedReader]:
    compression = _COMPRESSIONS.get(path.suffix)
    try:
        with io.BufferedReader(pa.input_stream(path, compression)) as stream:
            yield stream
    except UnicodeError:
        raise wrong_encoding(str(path), codec) from None
    except (OSError, pa.ArrowException) as error:
        hint = f"; the {compression} file may be cut off or damaged" if compression else ""
        raise SplitError(f"Cannot read {path}{hint}: {error}") from None
