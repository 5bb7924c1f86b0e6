"""Delimited files as typed rows, and what DuckDB's complaints about them mean."""

from __future__ import annotations

import contextlib
import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import QueryError, SplitError, warn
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

Tables = Sequence[tuple[TextFile, Layout]]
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
    tables, keys = _tables(files, options)
    labels = tables[0][1].columns
    names, _ = engine_names(labels)
    commas = any(layout.dialect.delimiter == "," for _, layout in tables)
    form = readings.DECIMAL_POINT if commas else readings.DECIMAL_COMMA
    # At worst each byte is an empty int64, and Arrow may then take half the memory limit.
    in_arrow = 8 * sum(file.size for file in files) <= engine.memory_limit() // 2
    for layouts, tidy in _attempts(tables, options):
        if tidy:
            files = [
                copied(engine, file, layout.dialect.tidied, keep_bom=True)
                for file, layout in zip(files, layouts, strict=True)
            ]
        scan, script = scans(files, layouts, tidy)
        view = engine.view("texts", "source/text/files.delimited", scan=scan, names=names)
        texts = Texts(engine, view, origin(files))
        try:
            columns = texts.columns(labels, keys, options.time_format, form)
            stored = storing.load(texts, columns, delimited=True, in_arrow=in_arrow)
        except QueryError as error:
            fault = _explain(error, files)
            continue
        except SplitError:
            # The name of the time column is no time.
            _refuse_second_header(tables, keys)
            raise
        if _holds_headings(stored.rows, tables, keys):
            _refuse_second_header(tables, keys)
        if layouts[0] != tables[0][1]:
            warn(
                f"The quotes in {texts.origin} do not enclose fields, so they are kept as text. "
                r"""Say so with quote="", or give escape="\\" if \" is a quote within a field."""
            )
        elif all(layout.dialect.often_unquoted for layout in layouts):
            _warn_of_swallowed_rows(stored.rows, layouts[0].dialect.delimiter, texts.origin)
        if options.comment:
            _warn_of_cut_fields(tables)
        for file, layout in tables if options.lists else ():
            lists.warn_of_misreading(file, layout.dialect, layout.first_line, options)
        return replace(_scripted(stored, script, layouts[0]), listed=options.lists), keys
    raise fault


def _tables(files: Sequence[TextFile], options: ReadOptions) -> tuple[Tables, Keys]:
    tables = [(file, find_layout(file, options)) for file in files]
    first = tables[0][1].columns
    for file, layout in tables:
        if sorted(layout.columns) != sorted(first):
            raise SplitError(
                f"{file.path} has the columns {list(layout.columns)}, "
                f"but {files[0].path} has {list(first)}."
            )
    return tables, keys_in(files[0].path, first, options)


def _attempts(tables: Tables, options: ReadOptions) -> Iterator[tuple[list[Layout], bool]]:
    """The layouts and whether to tidy the lines: as the first lines tell, then as all of them do.

    A pass in Python is slow, so it is made only for files that DuckDB's strict reader refuses.
    """
    layouts = [layout for _, layout in tables]
    tidy = any(layout.mixed_ends for layout in layouts)
    yield layouts, tidy
    if not tidy and (tidy := _is_untidy([file for file, _ in tables])):
        yield layouts, tidy
    unsaid = options.quote is None and options.escape is None
    if unsaid and all(one.dialect.often_unquoted for one in layouts) and _has_stray_quote(tables):
        yield (
            [replace(one, dialect=replace(one.dialect, quote="", escape="")) for one in layouts],
            tidy,
        )


def _scripted(stored: storing.Stored, scan: Scan, layout: Layout) -> Rows:
    types = {label: reading.type for label, reading in stored.readings.items()}
    plain = len(scan.runs) == 1 and not (scan.lenient or layout.dialect.by_line)
    if plain and all(types.values()) and not stored.findings:
        return stored.rows.scripted("source/text/script.clean", scan=scan, types=types)
    values = {"readings": stored.readings, "drop_blank": scan.lenient or "blank" in stored.findings}
    return stored.rows.scripted("source/text/script.delimited", scan=scan, **values)


def _is_untidy(files: Sequence[TextFile]) -> bool:
    """Whether the files have mixed line ends or a line of spaces."""
    ends = set()
    for file in files:
        for line in lines_of(file):
            text = line.rstrip("\r\n")
            ends.add(line[len(text) :])
            if text.isspace():
                return True
    return len(ends - {""}) > 1


def _has_stray_quote(tables: Tables) -> bool:
    """Whether some field opens a quote that does not close at its end."""
    try:
        for file, layout in tables:
            deque(layout.dialect.records(lines_of(file), strict=True), maxlen=0)
    except csv.Error:
        return True
    return False


def _headings(layout: Layout, keys: Keys) -> set[str]:
    """What a header of this file calls the user and the item, in lower case."""
    cells = dict(zip(layout.columns, layout.header, strict=False))
    return {cells.get(key, key).lower() for key in (keys.user, keys.item)}


def _holds_headings(rows: Rows, tables: Tables, keys: Keys) -> bool:
    if any(rows.schema.field(key).type != pa.string() for key in (keys.user, keys.item)):
        return False
    texts = sorted({text for _, layout in tables for text in _headings(layout, keys)})
    # A BOM may hide the name in the first column.
    later = max(keys.user, keys.item, key=rows.schema.names.index)
    values = {"rows": rows, "column": rows.names[later], "texts": texts}
    return bool(rows.engine.records("source/text/probes.headings", **values))


def _refuse_second_header(tables: Tables, keys: Keys) -> None:
    for file, layout in tables:
        headings = _headings(layout, keys)
        with contextlib.suppress(csv.Error):
            for number, cells in layout.dialect.records(lines_of(file)):
                found = {cell.strip('\ufeff"').lower() for cell in cells}
                if number >= layout.first_line and headings <= found:
                    raise SplitError(
                        f"{file.path}, line {number}, is a header among the rows. Delete it or, "
                        "if files were joined, give them as a list."
                    ) from None


def _warn_of_swallowed_rows(rows: Rows, delimiter: str, source: str) -> None:
    if columns := [rows.names[c.name] for c in rows.schema if c.type == pa.string()]:
        values = {"rows": rows, "columns": columns, "delimiter": delimiter}
        for found in rows.engine.records("source/text/probes.swallowed_rows", **values):
            warn(
                f"In {source}, a pair of quotes makes one value of what looks like several rows: "
                f"{found['text'][:200]!r}. If they are rows, give quote=''."
            )


def _warn_of_cut_fields(tables: Tables) -> None:
    """DuckDB starts a comment anywhere outside quotes, also within the id C#."""
    for file, layout in tables:
        for number, line in enumerate(lines_of(file), 1):
            kept = layout.dialect.uncommented(line)
            if kept != line and kept[-2:].strip():
                warn(
                    f"In {file.path}, line {number}, comment={layout.dialect.comment!r} cuts a "
                    f"field short: {line.rstrip()[:200]!r}. If it is data, use skip instead."
                )
                return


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
