"""A file of text: its compression, its first lines, and where DuckDB can read it as UTF-8."""

from __future__ import annotations

import codecs
import glob
import io
import itertools
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from sqlsplit.engine.duck import BEFORE_2, DuckDB
from sqlsplit.engine.templates import Query, Step
from sqlsplit.errors import SplitError

# The longest line or JSON record, in bytes. DuckDB's buffers are a multiple of it.
LONGEST = 4_000_000
_HEAD = 1 << 16
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): (
        "is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive."
    ),
    (b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf"): "is compressed, but not as gzip or zstd. Unpack it.",
}

Form = TypeVar("Form")


@dataclass(frozen=True)
class TextFile:
    path: Path
    compression: str | None
    # Whole lines from the start, and whether any may follow them.
    head: str
    more: bool
    # An uncompressed copy in UTF-8, if the file has another encoding.
    copy: Path | None = None
    encoding: str | None = None

    def readable(self) -> TextFile:
        return replace(self, path=self.copy, compression=None) if self.copy else self


def open_text(engine: DuckDB, path: Path, encoding: str | None) -> TextFile:
    with path.open("rb") as opened:
        start = opened.read(8)
    for marks, complaint in _NOT_TEXT.items():
        if start.startswith(marks):
            raise SplitError(f"{path} {complaint}")
    compression = next((c for mark, c in _COMPRESSIONS.items() if start.startswith(mark)), None)
    codec = _codec(encoding)
    with _decoded(path, compression, codec) as text:
        head = text.read(_HEAD)
        head += text.readline(LONGEST)
        more = bool(text.read(1))
    if not head.strip() and not more:
        raise SplitError(f"{path} is empty.")
    if "\0" in head[:200]:
        raise SplitError(f"{path} is not text in this encoding. If it is UTF-16, set encoding.")
    file = TextFile(path, compression, head.removeprefix("\ufeff"), more)
    if codec != "utf-8":
        copy = engine.scratch_folder(engine) / path.name
        with (
            _decoded(path, compression, codec) as text,
            copy.open("w", encoding="utf-8", newline="") as written,
        ):
            shutil.copyfileobj(text, written)
        return replace(file, copy=copy, encoding="latin-1" if codec == "iso8859-1" else codec)
    if more and (compression == "zstd" or (compression and BEFORE_2)):
        # DuckDB would take a stream that is cut off for a shorter file.
        with _decoded(path, compression, codec) as text:
            while text.buffer.read(1 << 20):
                pass
    return file


def runs(
    forms: Iterable[Form], files: Iterable[TextFile]
) -> list[tuple[Form, str | None, list[str]]]:
    """Consecutive files of one form and compression, as paths that DuckDB will not expand."""
    pairs = zip(forms, files, strict=True)
    return [
        (*shared, [glob.escape(str(file.path)) for _, file in run])
        for shared, run in itertools.groupby(pairs, lambda pair: (pair[0], pair[1].compression))
    ]


def with_script(view: Step, script: Query) -> Step:
    """The view, shown in scripts with the user's files in place of scratch copies."""
    return replace(view, query=Query("", (view,)), script=script)


def named_in(error: Exception, files: Sequence[TextFile]) -> str:
    """The file that a message of DuckDB's is about."""
    named = [file for file in files if str(file.readable().path) in str(error)]
    return str(max((file.path for file in named), key=lambda p: len(str(p)), default=origin(files)))


def origin(files: Sequence[TextFile]) -> str:
    return f"{files[0].path}" + (" and the files after it" if len(files) > 1 else "")


def wrong_encoding(place: str, codec: str = "utf-8") -> SplitError:
    return SplitError(
        f"{place} has bytes that are not {codec.upper()}. Name the file's encoding, such as "
        "encoding='cp1252', 'latin-1' or 'utf-16'."
    )


def _codec(encoding: str | None) -> str:
    try:
        " ".encode(encoding or "utf-8")
    except (LookupError, TypeError):
        raise SplitError(f"encoding={encoding!r} is not the name of a text encoding.") from None
    return codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")


@contextmanager
def _decoded(path: Path, compression: str | None, codec: str) -> Iterator[io.TextIOWrapper]:
    try:
        with io.TextIOWrapper(pa.input_stream(path, compression), codec, newline="") as text:
            yield text
    except UnicodeError:
        raise wrong_encoding(
            f"{path}{_undecodable_line(path, compression, codec)}", codec
        ) from None
    except (OSError, pa.ArrowException) as error:
        hint = f"; the {compression} file may be cut off or damaged" if compression else ""
        raise SplitError(f"Cannot read {path}{hint}: {error}") from None


def _undecodable_line(path: Path, compression: str | None, codec: str) -> str:
    with io.TextIOWrapper(pa.input_stream(path, compression), codec, "replace") as text:
        try:
            return next((f", line {n}," for n, line in enumerate(text, 1) if "\ufffd" in line), "")
        except (UnicodeError, OSError):
            return ""
