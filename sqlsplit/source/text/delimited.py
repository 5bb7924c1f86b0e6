"""Delimited files as typed rows, and what DuckDB's complaints about them mean."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import pyarrow as pa

from sqlsplit.engine.duck import DuckDB
from sqlsplit.errors import QueryError, SplitError, warn
from sqlsplit.source.columns import Keys, ReadOptions, engine_names
from sqlsplit.source.rows import Rows
from sqlsplit.source.text import readings, storing
from sqlsplit.source.text.choosing import Texts, keys_in
from sqlsplit.source.text.files import (
    LONGEST,
    Scan,
    TextFile,
    copied,
    lines_of,
    named_in,
    origin,
    scans,
    wrong_encoding,
)
from sqlsplit.source.text.layout import Layout, find_layout, has_stray_quote


def read(engine: DuckDB, files: Sequence[TextFile], options: ReadOptions) -> tuple[Rows, Keys]:
    layouts = _layouts(files, options)
    labels = layouts[0].columns
    keys = keys_in(files[0].path, labels, options)
    names, _ = engine_names(labels)
    commas = any(layout.delimiter == "," for layout in layouts)
    form = readings.DECIMAL_POINT if commas else readings.DECIMAL_COMMA
    # At worst each byte is an empty int64, and Arrow may then take half the memory limit.
    in_arrow = 8 * sum(file.size for file in files) <= engine.memory_limit() // 2
    for quote, tidy in _dialects(files, layouts):
        if tidy:
            files = [
                copied(engine, file, partial(_tidied, delimiter=layout.delimiter, quote=quote))
                for file, layout in zip(files, layouts, strict=True)
            ]
        scan, script = scans(files, layouts, quote, tidy)
        view = engine.view("texts", "source/text/files.delimited", scan=scan, names=names)
        texts = Texts(engine, view, origin(files))
        try:
            columns = texts.columns(labels, keys, options.time_format, form)
            stored = storing.load(texts, columns, delimited=True, in_arrow=in_arrow)
        except QueryError as error:
            fault = _explain(error, files)
            continue
        if not quote:
            warn(f"The quotes in {texts.origin} do not enclose fields, so they are kept as text.")
        elif all(layout.often_unquoted for layout in layouts):
            _warn_of_swallowed_rows(stored.rows, layouts[0].delimiter, texts.origin)
        return _scripted(stored, script), keys
    raise fault


def _layouts(files: Sequence[TextFile], options: ReadOptions) -> list[Layout]:
    layouts = [find_layout(file, options) for file in files]
    for file, layout in zip(files, layouts, strict=True):
        if sorted(layout.columns) != sorted(layouts[0].columns):
            raise SplitError(
                f"{file.path} has the columns {list(layout.columns)}, "
                f"but {files[0].path} has {list(layouts[0].columns)}."
            )
    return layouts


def _dialects(files: Sequence[TextFile], layouts: Sequence[Layout]) -> Iterator[tuple[str, bool]]:
    """The quote and whether to tidy the lines: as the first lines tell, then as all of them do.

    A pass in Python is slow, so it is made only for files that DuckDB's strict reader refuses.
    """
    tidy = any(layout.mixed_ends for layout in layouts)
    yield '"', tidy
    if not tidy and (tidy := _is_untidy(files)):
        yield '"', tidy
    if all(layout.often_unquoted for layout in layouts) and any(
        has_stray_quote(lines_of(file, "replace"), layout.delimiter)
        for file, layout in zip(files, layouts, strict=True)
    ):
        yield "", tidy


def _scripted(stored: storing.Stored, scan: Scan) -> Rows:
    types = {label: reading.type for label, reading in stored.readings.items()}
    if all(types.values()) and len(scan.runs) == 1 and not (scan.lenient or stored.findings):
        return stored.scripted("source/text/script.clean", scan=scan, types=types)
    values = {"readings": stored.readings, "drop_blank": scan.lenient or "blank" in stored.findings}
    return stored.scripted("source/text/script.delimited", scan=scan, **values)


def _is_untidy(files: Sequence[TextFile]) -> bool:
    """Whether the files have mixed line ends or a line of spaces."""
    ends = set()
    for file in files:
        for line in lines_of(file, "replace"):
            text = line.rstrip("\r\n")
            ends.add(line[len(text) :])
            if text.isspace():
                return True
    return len(ends - {""}) > 1


def _warn_of_swallowed_rows(rows: Rows, delimiter: str, source: str) -> None:
    if columns := [rows.names[c.name] for c in rows.schema if c.type == pa.string()]:
        values = {"rows": rows, "columns": columns, "delimiter": delimiter}
        for found in rows.engine.records("source/text/probes.swallowed_rows", **values):
            warn(
                f"In {source}, a pair of quotes makes one value of what looks like several rows: "
                f"{found['text'][:200]!r}. If they are rows, remove the opening quote."
            )


def _tidied(lines: Iterable[str], delimiter: str, quote: str) -> Iterator[str]:
    """The lines ending in LF, and those of spaces emptied. What is in quotes stays as it is."""
    # A quote counts only at the start of a field, unlike the inch mark of 12".
    closing = re.compile(rf'(?:^|{re.escape(delimiter)}) ?"(?:[^"]+|"")*("?)')
    quoted = False
    for line in lines:
        if quote and quote in line:
            quoted = "" in closing.findall(quote + line if quoted else line)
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
