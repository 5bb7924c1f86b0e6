"""Where the typed rows of text files are kept: in Arrow if they fit with ease, else in DuckDB."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from sqlsplit.engine.duck import DuckDB
from sqlsplit.engine.templates import Name, Step
from sqlsplit.source.arrow import from_table
from sqlsplit.source.columns import engine_names
from sqlsplit.source.rows import Rows, from_view
from sqlsplit.source.text.files import TextFile
from sqlsplit.source.text.readings import Reading


def stored_names(columns: Sequence[str]) -> dict[str, Name]:
    """The engine's names, but that a column called rowid must not hide the table's own."""
    names, unused = engine_names(columns)
    return {column: unused if name.lower() == "rowid" else name for column, name in names.items()}


def fit_in_arrow(engine: DuckDB, delimited: Sequence[TextFile]) -> bool:
    """True if they take half the memory limit at worst, when each byte is an empty int64."""
    return 8 * sum(file.size for file in delimited) <= engine.memory_limit() // 2


def in_arrow(engine: DuckDB, typed: Step, readings: Mapping[str, Reading]) -> Rows:
    """The parts are cut from Arrow, so this spares a copy of every row."""
    table = engine.arrow("engine/all", step=typed).rename_columns(list(readings))
    rows = from_table(engine, table.cast(with_zones(table.schema, readings)))
    script = engine.render(
        "source/text/counted", typed=typed, names=rows.names, position=rows.position
    )
    # As a view, a script would read the files again at each use.
    return replace(rows, view=replace(rows.view.scripted(script), kind="TABLE"))


def in_engine(engine: DuckDB, typed: Step, readings: Mapping[str, Reading]) -> Rows:
    """A table, which spills to disk past the memory limit."""
    labels = list(readings)
    names, position = engine_names(labels)
    view = engine.view(
        "input",
        "source/text/numbered",
        table=engine.table("loaded", "engine/all", step=typed),
        columns=list(zip(stored_names(labels).values(), names.values(), strict=True)),
        position=position,
    )
    rows = from_view(engine, view, labels, ())
    return replace(rows, schema=with_zones(rows.schema, readings))


def with_zones(fields: Sequence[pa.Field], readings: Mapping[str, Reading]) -> pa.Schema:
    """DuckDB 1 has no type for instants in nanoseconds, so only Arrow can say that they are UTC."""
    zoned = {label for label, reading in readings.items() if reading.kind == "zoned_nanos"}
    return pa.schema(
        f.with_type(pa.timestamp("ns", "UTC")) if f.name in zoned else f for f in fields
    )
