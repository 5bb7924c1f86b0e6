"""Delimited files as typed rows, and what DuckDB's complaints about them mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import QueryError, SplitError, refuse
from sqlsplit.core.rows.columns import engine_names
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.text import lists, readings, storing
from sqlsplit.readers.text.choosing import Texts, keys_in
from sqlsplit.readers.text.files import (
    LONGEST,
    Scan,
    TextFile,
    copied,
    lines_of,
    named_in,
    origin,
    scans,
)
from sqlsplit.readers.text.layout import Layout, find_layout

_QUOTES = r"""If quotes enclose no fields, give quote="". If \" is a quote, give escape="\\"."""
# By DuckDB's words: the cause, and what settles it.
_FAULTS = {
    "Maximum line size|Parallel CSV Reader": (
        f"is longer than the limit of {LONGEST:,} bytes, or has a quote that never closes",
        _QUOTES,
    ),
    "Expected Number of Columns": (
        "has more or fewer fields than there are columns",
        "Correct it, or the delimiter. names=[...] with header=True replaces a wrong header, and "
        "lists=True reads lines of a user and then their items.",
    ),
    "unterminated quote|invalid state": ("has a quote that does not close its field", _QUOTES),
    "No user_delimiter": ("has a line with no user_delimiter after its user", "Correct either."),
}


def read(engine: DuckDB, files: Sequence[TextFile], options: ReadOptions) -> tuple[Rows, Keys]:
    if lists.are_negatives(files[0], options):
        options = options.as_lists()
    layouts = [find_layout(file, options) for file in files]
    keys = _keys(files, layouts, options)
    # DuckDB refuses mixed line ends and lines of spaces or, told to be lenient, loses fields.
    ends = {end for file in files for end in file.line_ends}
    tidy = len(ends) > 1 or any("line of spaces" in file.found for file in files)
    if tidy:
        files = [
            copied(engine, file, layout.dialect.tidied)
            for file, layout in zip(files, layouts, strict=True)
        ]
    scan, script = scans(files, layouts, tidy)
    labels = layouts[0].columns
    view = engine.view(
        "texts", "source/text/files.delimited", scan=scan, names=engine_names(labels)[0]
    )
    texts = Texts(engine, view, origin(files), options)
    commas = any(layout.dialect.delimiter == "," for layout in layouts)
    form = readings.DECIMAL_POINT if commas else readings.DECIMAL_COMMA
    # At worst each byte is an empty int64, and Arrow may then take half the memory limit.
    in_arrow = 8 * sum(file.size for file in files) <= engine.memory_limit() // 2
    try:
        columns = texts.columns(labels, keys, form)
        stored = storing.load(texts, columns, delimited=True, in_arrow=in_arrow)
    except QueryError as error:
        raise _explain(error, files) from None
    _refuse_second_header(stored.rows, layouts, keys, texts.origin)
    if options.quote is None:
        quoted = (each for file, each in zip(files, layouts, strict=True) if "quote" in file.found)
        for delimiter in {layout.dialect.delimiter for layout in quoted}:
            _refuse_swallowed_rows(stored.rows, delimiter, texts.origin)
    for file, layout in zip(files, layouts, strict=True) if options.comment else ():
        _refuse_cut_fields(file, layout)
    return replace(_scripted(stored, script, layouts[0]), from_lists=options.lists), keys


def _keys(files: Sequence[TextFile], layouts: Sequence[Layout], options: ReadOptions) -> Keys:
    first = layouts[0].columns
    for file, layout in zip(files, layouts, strict=True):
        if sorted(layout.columns) != sorted(first):
            raise SplitError(
                f"{file.path} has the columns {list(layout.columns)}, "
                f"but {files[0].path} has {list(first)}."
            )
    return keys_in(files[0].path, first, options)


def _scripted(stored: storing.Stored, scan: Scan, layout: Layout) -> Rows:
    types = {label: reading.type for label, reading in stored.readings.items()}
    plain = len(scan.runs) == 1 and not (scan.lenient or layout.dialect.by_line)
    if plain and all(types.values()) and not stored.findings:
        return stored.rows.scripted("source/text/script.clean", scan=scan, types=types)
    values = {"readings": stored.readings, "drop_blank": scan.lenient or "blank" in stored.findings}
    return stored.rows.scripted("source/text/script.delimited", scan=scan, **values)


def _refuse_second_header(rows: Rows, layouts: Sequence[Layout], keys: Keys, source: str) -> None:
    ids = (keys.user, keys.item)
    if all(rows.schema.field(key).type == pa.string() for key in ids):
        cells = [dict(zip(each.columns, each.header, strict=False)) for each in layouts]
        headings = sorted({header.get(key, key).lower() for header in cells for key in ids})
        values = {"columns": [rows.names[key] for key in ids], "headings": headings}
        for found in rows.engine.records("source/text/probes.headers", rows=rows, **values):
            raise SplitError(
                f"Row {found['pos'] + 1:,} of {source} is a second header. Delete it or, if files "
                "were joined, give them as a list."
            )


def _refuse_swallowed_rows(rows: Rows, delimiter: str, source: str) -> None:
    if columns := [rows.names[c.name] for c in rows.schema if c.type == pa.string()]:
        values = {"rows": rows, "columns": columns, "delimiter": delimiter}
        for found in rows.engine.records("source/text/probes.swallowed_rows", **values):
            refuse(
                f"In {source}, a pair of quotes makes one value of what looks like several rows: "
                f"""{found["text"][:200]!r}. If they are rows, give quote="". If not, quote='"'."""
            )


def _refuse_cut_fields(file: TextFile, layout: Layout) -> None:
    """DuckDB starts a comment anywhere outside quotes, also within the id C#."""
    for number, line in enumerate(lines_of(file), 1):
        kept = layout.dialect.uncommented(line)
        if kept != line and kept[-2:].strip():
            refuse(
                f"In {file.path}, line {number}, comment={layout.dialect.comment!r} cuts a field "
                f"short: {line.rstrip()[:200]!r}. If it is data, use skip in place of comment. If "
                "it is a comment, put a space before it."
            )


def _explain(error: QueryError, files: Sequence[TextFile]) -> SplitError:
    text, place = str(error), named_in(error, files)
    if line := re.search(r"CSV Error on Line: (\d+)", text):
        place += f", line {line[1]},"
    original = re.search(r"Original Line: [\r\n]*([^\r\n]{0,200})", text)
    shown = f": {original[1]!r}" if original else ""
    for mark, (cause, advice) in _FAULTS.items():
        if re.search(mark, text):
            return SplitError(f"{place} {cause}{shown}. {advice}")
    return SplitError(f"{place} cannot be read: {text.splitlines()[0]}")
