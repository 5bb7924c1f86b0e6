"""From text to typed rows.

DuckDB's readers cut the files into columns of text. `choosing` then decides what each one means.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from sqlsplit.engine.duck import BEFORE_2, DuckDB
from sqlsplit.engine.templates import Name, Step
from sqlsplit.errors import QueryError, SplitError, warn
from sqlsplit.source.columns import Keys, ReadOptions, engine_names, find_keys, no_column
from sqlsplit.source.rows import Rows
from sqlsplit.source.text import delimited, json_records, readings, storing
from sqlsplit.source.text.choosing import Column, Store, Texts
from sqlsplit.source.text.files import TextFile, copied, open_text, origin
from sqlsplit.source.text.readings import Readings


def from_text(engine: DuckDB, files: Sequence[Path], options: ReadOptions) -> tuple[Rows, Keys]:
    """A typed snapshot of delimited or JSON files, in a table of the engine."""
    opened = [open_text(engine, file, options.encoding) for file in files]
    kinds = {json_records.is_json(file) for file in opened}
    if len(kinds) > 1:
        raise SplitError(f"{origin(opened)} mix JSON and delimited text. Read one kind at a time.")
    if kinds == {False}:
        return _from_delimited(engine, opened, options)
    try:
        return _from_json(engine, opened, options)
    except QueryError as error:
        raise json_records.explain(error, opened) from None


def with_parsed_time(rows: Rows, keys: Keys, options: ReadOptions) -> Rows:
    """The rows of a typed source, with the time column parsed if it is text."""
    _check_time_format(rows.schema.names, keys, options)
    if keys.time is None:
        return rows
    kind = rows.schema.field(keys.time).type
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if kind not in (pa.string(), pa.large_string(), pa.string_view()):
        if options.time_format is None:
            return rows
        if not pa.types.is_integer(kind):
            raise SplitError(
                f"time_format is for text or integers, and the column {keys.time!r} is {kind}."
            )
    engine, name = rows.engine, rows.names[keys.time]
    if not isinstance(engine, DuckDB):
        raise SplitError(
            f"On Spark, the time column {keys.time!r} ({kind}) is not parsed. "
            "Cast it to a timestamp or a number first, with to_timestamp for example."
        )
    view = engine.view("texts", "source/text/time_as_text", view=rows.view, column=name)
    texts = Texts(engine, view, str(rows.files[0]) if len(rows.files) == 1 else "the source")
    reading = texts.choose(texts.time_column(keys.time, name, options.time_format))
    values = {"column": name, "reading": reading}
    parsed = engine.view("parsed", "source/text/parsed_time", rows=rows, **values)
    field = engine.arrow("source/empty", view=parsed, columns=[name]).field(0).with_name(keys.time)
    fields = storing.with_zones([field], {keys.time: reading})
    return rows.with_columns(fields, "parsed", "source/text/parsed_time", **values)


def _from_delimited(
    engine: DuckDB, files: Sequence[TextFile], options: ReadOptions
) -> tuple[Rows, Keys]:
    layouts = delimited.find_layouts(files, options)
    keys = _keys(files, layouts[0].columns, options)
    names = storing.stored_names(layouts[0].columns)
    comma = all(layout.delimiter != "," for layout in layouts)

    store = storing.in_arrow if storing.fit_in_arrow(engine, files) else storing.in_engine

    def load(view: Step) -> Rows:
        texts = Texts(engine, view, origin(files))
        columns = _columns(texts, names, keys, options, readings.ID, readings.payload(comma), comma)
        return _load(texts, columns, store, files)

    return delimited.read(engine, files, layouts, names, load), keys


def _from_json(
    engine: DuckDB, files: Sequence[TextFile], options: ReadOptions
) -> tuple[Rows, Keys]:
    for option in ("names", "delimiter"):
        if getattr(options, option) is not None:
            raise SplitError(f"{option} is for delimited text, and {files[0].path} is JSON.")
    if BEFORE_2:  # Its JSON reader refuses a byte order mark.
        files = [copied(engine, file, iter) if file.has_bom else file for file in files]
    fields = json_records.find_fields(engine, files)
    keys = _keys(files, fields, options)
    names = storing.stored_names(fields)
    texts = Texts(engine, json_records.view(engine, files, names, keys.time), origin(files))
    ids, payload = readings.JSON_ID, readings.JSON_PAYLOAD
    columns = _columns(texts, names, keys, options, ids, payload, decimal_comma=False)
    # Absent fields take room once typed, so the size of a file is no bound on that of its rows.
    return _load(texts, columns, storing.in_engine, files), keys


def _columns(
    texts: Texts,
    names: Mapping[str, Name],
    keys: Keys,
    options: ReadOptions,
    ids: Readings,
    payload: Readings,
    decimal_comma: bool,
) -> list[Column]:
    def column(label: str, name: Name) -> Column:
        if label == keys.time:
            return texts.time_column(label, name, options.time_format, decimal_comma)
        if label in (keys.user, keys.item):
            return Column(label, name, "id", ids)
        return Column(label, name, "payload", payload)

    return [column(label, name) for label, name in names.items()]


def _load(texts: Texts, columns: Sequence[Column], store: Store, files: Sequence[TextFile]) -> Rows:
    rows = replace(texts.load(columns, store), files=tuple(file.path for file in files))
    for column in columns:
        if column.role == "id" and not pa.types.is_integer(rows.schema.field(column.label).type):
            _warn_of_spreadsheet_ids(rows, column.label, texts.origin)
    return rows


def _warn_of_spreadsheet_ids(rows: Rows, label: str, source: str) -> None:
    suspects = rows.engine.records("source/text/suspect_ids", rows=rows, column=rows.names[label])
    for found in suspects:
        warn(
            f"The column {label!r} of {source} holds {found['text']!r}"
            + (
                ". If a spreadsheet has rounded long ids, different ones have become the same."
                if found["rounded"]
                else " in its last row, which is read as an interaction. Delete a row of totals."
            )
        )


def _keys(files: Sequence[TextFile], columns: Sequence[str], options: ReadOptions) -> Keys:
    try:
        engine_names(columns)
        keys = find_keys(columns, options)
    except SplitError as error:
        raise SplitError(f"{files[0].path}: {error}") from None
    _check_time_format(columns, keys, options)
    return keys


def _check_time_format(columns: Sequence[str], keys: Keys, options: ReadOptions) -> None:
    if options.time_format is None:
        return
    if not isinstance(options.time_format, str) or "%" not in options.time_format:
        raise SplitError(
            f"time_format must be a strptime pattern like '%d/%m/%Y', not {options.time_format!r}."
        )
    if keys.time is None and options.timed:
        raise SplitError(f"time_format needs a time column. {no_column(columns, 'time')}")
