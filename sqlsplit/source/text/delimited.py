"""Delimited files as a view of text, and what DuckDB's complaints about them mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa

from sqlsplit.engine.duck import DuckDB
from sqlsplit.engine.templates import Name, Step
from sqlsplit.errors import QueryError, SplitError, warn
from sqlsplit.source.columns import ReadOptions
from sqlsplit.source.rows import Rows
from sqlsplit.source.text.files import (
    LONGEST,
    TextFile,
    copied,
    named_in,
    origin,
    text_view,
    wrong_encoding,
)
from sqlsplit.source.text.layout import Layout, find_layout

# DuckDB's strict reader takes neither mixed line ends nor a line of spaces.
_UNTIDY = r"invalid state|Original Line: [ \t\r\n]*\nExpected Number|Original Line: [^\n]*\r"
_STRAY_QUOTE = r"invalid state|unterminated quote|Maximum line size|Parallel CSV Reader"


def find_layouts(files: Sequence[TextFile], options: ReadOptions) -> list[Layout]:
    layouts = [find_layout(file, options) for file in files]
    for file, layout in zip(files, layouts, strict=True):
        if sorted(layout.columns) != sorted(layouts[0].columns):
            raise SplitError(
                f"{file.path} has the columns {list(layout.columns)}, "
                f"but {files[0].path} has {list(layouts[0].columns)}."
            )
    return layouts


def read(
    engine: DuckDB,
    files: Sequence[TextFile],
    layouts: Sequence[Layout],
    names: Mapping[str, Name],
    load: Callable[[Step], Rows],
) -> Rows:
    """What `load` makes of a view of the files. The lenient reader would lose fields in silence."""
    # Formats with these delimiters often have no quoting, and titles that start with a quote.
    may_be_unquoted = all(layout.delimiter in ("\t", "::") for layout in layouts)
    quote, tidy = '"', any(layout.mixed_ends for layout in layouts)
    while True:
        if tidy:
            files = [copied(engine, file, partial(_tidied, quote=quote)) for file in files]
        values = {"names": names, "quote": quote, "tidy": tidy, "longest": LONGEST}
        try:
            rows = load(text_view(engine, "source/text/delimited", files, layouts, **values))
            break
        except QueryError as error:
            if not tidy and re.search(_UNTIDY, str(error)):
                tidy = True
            elif quote and may_be_unquoted and re.search(_STRAY_QUOTE, str(error)):
                quote = ""
            else:
                raise _explain(error, files) from None
    if not quote:
        warn(f"The quotes in {origin(files)} do not enclose fields, so they are kept as text.")
    elif may_be_unquoted:
        _warn_of_swallowed_rows(rows, layouts[0].delimiter, origin(files))
    return rows


def _warn_of_swallowed_rows(rows: Rows, delimiter: str, source: str) -> None:
    if columns := [rows.names[c.name] for c in rows.schema if c.type == pa.string()]:
        values = {"rows": rows, "columns": columns, "delimiter": delimiter}
        for found in rows.engine.records("source/text/swallowed", **values):
            warn(
                f"In {source}, a pair of quotes makes one value of what looks like several rows: "
                f"{found['text'][:200]!r}. If they are rows, remove the opening quote."
            )


def _tidied(lines: Iterable[str], quote: str) -> Iterator[str]:
    """The lines ending in LF, and those of spaces emptied. What is in quotes stays as it is."""
    quoted = False
    for line in lines:
        quoted ^= bool(quote) and line.count(quote) % 2 == 1
        yield line if quoted else line.rstrip("\r\n") + "\n" if line.strip(" \t\r\n") else "\n"


def _explain(error: QueryError, files: Sequence[TextFile]) -> SplitError:
    text, place = str(error), named_in(error, files)
    if line := re.search(r"CSV Error on Line: (\d+)", text):
        place += f", line {line[1]},"
    original = re.search(r"Original Line: [\r\n]*(.{0,200})", text)
    shown = f": {original[1].rstrip(chr(13))!r}" if original else ""
    if "Invalid unicode" in text:
        return wrong_encoding(place)
    if "Maximum line size" in text or "Parallel CSV Reader" in text:
        cause = f"is longer than the limit of {LONGEST:,} bytes, or has a quote that never closes"
    elif counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        more_or_fewer = "more" if int(counts[2]) > int(counts[1]) else "fewer"
        cause = f"has {more_or_fewer} fields than the {counts[1]} columns{shown}"
    elif "unterminated quote" in text:
        cause = f"has a quote that does not close at the end of its field{shown}"
    elif "invalid state" in text:
        cause = "has a stray quote, or one among mixed line ends (LF and CRLF)"
    else:
        cause = f"cannot be read, and may be cut off or damaged: {text.splitlines()[0]}"
    return SplitError(f"{place} {cause.rstrip('.')}.")
