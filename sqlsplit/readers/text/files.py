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
from pathlib import Path
from typing import Literal

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.readers.limits import check_unpacked

# The longest line or JSON record, in bytes. DuckDB's buffers are a multiple of it.
LONGEST = 4_000_000
_BLOCK = 1 << 16
_LINE_OF_SPACES = re.compile(r"\n[ \t]+(?![^\n])")
_WEB_PAGE = re.compile(r"\s*<(!doctype|\?xml|html|head|body|meta|script|div)\b", re.I)
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
Finding = Literal["long line", "line of spaces", "quote"]


@dataclass(frozen=True)
class TextFile:
    path: Path
    codec: str
    # What DuckDB reads: the file itself, or an uncompressed copy in UTF-8.
    readable: Path
    # Whole lines from the start.
    head: str
    has_bom: bool
    # In characters.
    size: int
    line_ends: frozenset[str]
    found: frozenset[Finding]


@dataclass(frozen=True)
class Scan:
    """How DuckDB is to read some files."""

    # Each layout, with the consecutive files that share it.
    runs: tuple[tuple[object, list[str]], ...]
    encoding: str
    # The files are copies with one kind of line end and no line of spaces.
    tidied: bool = False
    # The files are the originals of such copies.
    lenient: bool = False
    longest: int = LONGEST


def open_text(engine: DuckDB, path: Path, options: ReadOptions) -> TextFile:
    """Takes a pass over the file, for what DuckDB would lose in silence.

    That is a last line longer than its buffer, and the rest of a compressed stream that is cut off.
    """
    codec, size = _codec(options.encoding), 0
    found: set[Finding] = set()
    with _opened(path, codec) as text:
        while start := text.read(_BLOCK):
            block = start + (rest := text.readline(LONGEST + 1))
            check_unpacked(path, size := size + len(block))
            if len(rest.encode()) > LONGEST:
                found.add("long line")
            if '"' in block:
                found.add("quote")
            spaced = " " in block or "\t" in block
            if spaced and _LINE_OF_SPACES.search("\n" + block.replace("\r", "\n")):
                found.add("line of spaces")
        ends = frozenset([text.newlines] if isinstance(text.newlines, str) else text.newlines or ())
    with _opened(path, codec) as text:
        skipped = itertools.islice(text, options.skip or 0)
        start = "".join([*skipped, text.read(_BLOCK), text.readline(LONGEST)])
    head = start.removeprefix("\ufeff")
    # UTF-16 with no byte order mark is valid UTF-8.
    if "\0" in head[:4]:
        raise _not_text(path, codec, "it starts with a NUL")
    if not head.strip() and len(head) < _BLOCK:
        raise SplitError(f"{path} is empty.")
    if _WEB_PAGE.match(head):
        raise SplitError(f"{path} is a web page. Download the log itself, signing in if need be.")
    file = TextFile(path, codec, path, head, head != start, size, ends, frozenset(found))
    return file if codec == "utf-8" else copied(engine, file, iter)


def copied(
    engine: DuckDB, file: TextFile, edit: Callable[[Iterable[str]], Iterable[str]]
) -> TextFile:
    """The file, to be read from a scratch copy of its edited lines."""
    copy = engine.scratch_folder(engine) / "copy.txt"
    with copy.open("w", encoding="utf-8-sig" if file.has_bom else "utf-8", newline="") as written:
        written.writelines(edit(lines_of(file)))
    return replace(file, readable=copy)


def lines_of(file: TextFile) -> Iterator[str]:
    """The lines of the user's file, with their own ends."""
    with _opened(file.path, file.codec) as text:
        text.read(int(file.has_bom))
        yield from text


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


def _not_text(path: Path, codec: str, cause: object) -> SplitError:
    return SplitError(
        f"{path} is not {codec} text: {cause}. If it is text, name its encoding, as in "
        "encoding='cp1252' or 'utf-16'. Load another format yourself, and pass the frame."
    )


def _codec(encoding: str | None) -> str:
    try:
        " ".encode(encoding or "utf-8")
    except (LookupError, TypeError, ValueError):
        raise SplitError(f"encoding={encoding!r} is not the name of a text encoding.") from None
    return codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")


@contextmanager
def _opened(path: Path, codec: str) -> Iterator[io.TextIOWrapper]:
    compression = _COMPRESSIONS.get(path.suffix)
    try:
        with io.TextIOWrapper(pa.input_stream(path, compression), codec, newline="") as text:
            yield text
    except UnicodeError as error:
        raise _not_text(path, codec, error) from None
    except (OSError, pa.ArrowException) as error:
        hint = f"; the {compression} file may be cut off or damaged" if compression else ""
        raise SplitError(f"Cannot read {path}{hint}: {error}") from None
