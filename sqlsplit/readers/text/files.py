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
from sqlsplit.readers.limits import check_unpacked

# The longest line or JSON record, in bytes. DuckDB's buffers are a multiple of it.
LONGEST = 4_000_000
_BLOCK = 1 << 16
_LINE_OF_SPACES = re.compile(r"[\r\n][ \t]+(?![^\r\n])")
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
    line_ends: frozenset[str] = frozenset()
    has_line_of_spaces: bool = False
    has_quote: bool = False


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
    file = _surveyed(TextFile(path, _codec(options.encoding), path))
    with _opened(file) as text:
        skipped = itertools.islice(iter(partial(text.readline, LONGEST), ""), options.skip or 0)
        start = "".join([*skipped, text.read(_BLOCK), text.readline(LONGEST)])
    head = start.removeprefix("\ufeff")
    # UTF-16 with no byte order mark is valid UTF-8.
    if "\0" in head[:4]:
        raise _not_text(file, "it starts with a NUL")
    if not head.strip() and len(head) < _BLOCK:
        raise SplitError(f"{path} is empty.")
    file = replace(file, head=head, has_bom=head != start)
    return file if file.codec == "utf-8" else copied(engine, file, iter, keep_bom=True)


def _surveyed(file: TextFile) -> TextFile:
    """The file, with what only a pass over all of it can tell.

    DuckDB would pass over a last line that is longer than its buffer, and take a compressed stream
    that is cut off for a shorter file.
    """
    overlong = spaces = quote = False
    with _opened(file) as text:
        while start := text.read(_BLOCK):
            rest = text.readline(LONGEST + 1)
            check_unpacked(file.path, text.buffer.tell())
            overlong |= len(rest.encode()) > LONGEST
            block = f"\n{start}{rest}"
            quote |= '"' in block
            # The test for each character is only there because it is quick.
            spaces |= (" " in block or "\t" in block) and bool(_LINE_OF_SPACES.search(block))
        ends = text.newlines or ()
        return replace(
            file,
            size=text.buffer.tell(),
            overlong=overlong,
            line_ends=frozenset([ends] if isinstance(ends, str) else ends),
            has_line_of_spaces=spaces,
            has_quote=quote,
        )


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


def lines_of(file: TextFile) -> Iterator[str]:
    """The lines of the user's file, with their own ends."""
    with _opened(file) as text:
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


def _not_text(file: TextFile, cause: object) -> SplitError:
    return SplitError(
        f"{file.path} is not {file.codec} text: {cause}. If it is text, name its encoding, as in "
        "encoding='cp1252' or 'utf-16'. If it is compressed, end its name in .gz or .zst."
    )


def _codec(encoding: str | None) -> str:
    try:
        " ".encode(encoding or "utf-8")
    except (LookupError, TypeError, ValueError):
        raise SplitError(f"encoding={encoding!r} is not the name of a text encoding.") from None
    return codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")


@contextmanager
def _opened(file: TextFile) -> Iterator[io.TextIOWrapper]:
    compression = _COMPRESSIONS.get(file.path.suffix)
    try:
        stream = pa.input_stream(file.path, compression)
        with io.TextIOWrapper(stream, file.codec, newline="") as text:
            yield text
    except UnicodeError as error:
        raise _not_text(file, error) from None
    except (OSError, pa.ArrowException) as error:
        hint = f"; the {compression} file may be cut off or damaged" if compression else ""
        raise SplitError(f"Cannot read {file.path}{hint}: {error}") from None
