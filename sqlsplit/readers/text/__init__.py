"""Logs in text: delimited files, JSON, and a time column of text in any other source.

DuckDB's readers cut the files into columns of text. `choosing` then decides what each one means.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.rows.types import is_text, value_type
from sqlsplit.readers.text import delimited, json_lists, json_records, readings, storing
from sqlsplit.readers.text.choosing import SAMPLE, Texts
from sqlsplit.readers.text.files import open_text, origin


def from_text(engine: DuckDB, files: Sequence[Path], options: ReadOptions) -> tuple[Rows, Keys]:
    """A typed snapshot of delimited or JSON files, in a table of the engine."""
    opened = [open_text(engine, file, options) for file in files]
    kinds = {json_records.is_json(file) for file in opened}
    if len(kinds) > 1:
        raise SplitError(f"{origin(opened)} mix JSON and delimited text. Read one kind at a time.")
    if kinds == {False}:
        rows, keys = delimited.read(engine, opened, options)
    elif json_lists.maps_users(opened[0], options):
        rows, keys = json_lists.read(engine, opened, options)
    else:
        rows, keys = json_records.read(engine, opened, options)
    return replace(rows, files=tuple(files)), keys


def with_parsed_time(rows: Rows, keys: Keys, options: ReadOptions) -> Rows:
    """The rows of a typed source, with a time column of text or digits parsed."""
    if keys.time is None:
        return rows
    kind = value_type(rows.schema.field(keys.time).type)
    if not (is_text(kind) or pa.types.is_integer(kind)):
        raise SplitError(
            f"time_format is for text or integers, and the column {keys.time!r} is {kind}."
        )
    engine, name = rows.engine, rows.names[keys.time]
    if not isinstance(engine, DuckDB):
        raise SplitError(
            f"On Spark, the time column {keys.time!r} ({kind}) is not parsed. "
            "Cast it to a timestamp or a number first, with to_timestamp for example."
        )
    view = engine.view("texts", "source/text/typed.time_as_text", rows=rows, column=name)
    texts = Texts(engine, view, rows.origin, options)
    column = texts.time_column(keys.time, name, readings.NUMERIC_TIME)
    reading = texts.settle(*texts.narrow(texts.narrow([column], SAMPLE), None))
    values = {"column": name, "reading": reading}
    parsed = engine.view("parsed", "source/text/typed.parsed_time", rows=rows, **values)
    field = (
        engine.arrow("source/rows.empty", view=parsed, columns=[name]).field(0).with_name(keys.time)
    )
    fields = storing.with_zones([field], {keys.time: reading})
    return rows.with_columns(fields, "parsed", "source/text/typed.parsed_time", **values)
