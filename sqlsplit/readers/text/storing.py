"""Typed rows from columns of text: in Arrow if they fit with ease, else in a table that spills."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.columns import engine_names
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.text.choosing import SAMPLE, Column, Texts
from sqlsplit.readers.text.readings import Reading

# With every quote doubled, a row of this many bytes is still within read_csv's default limit.
_SHORT_ROW = 900_000


@dataclass(frozen=True)
class Stored:
    rows: Rows
    readings: Mapping[str, Reading]
    # What the `checked` macro of typed.sql found in any row.
    findings: frozenset[str]


def load(texts: Texts, columns: Sequence[Column], *, delimited: bool, in_arrow: bool) -> Stored:
    """If the first rows are typical, the source is read only once."""

    def store(columns: Sequence[Column], drop_blank: bool) -> Stored:
        readings = {column.label: texts.settle(column) for column in columns}
        values = {
            "texts": texts.view,
            "names": [column.name for column in columns],
            "readings": list(readings.values()),
            "find_blank": delimited,
            "drop_blank": drop_blank,
            "widest": _SHORT_ROW // len(columns),
        }
        rows, findings = (_in_arrow if in_arrow else _in_engine)(texts, readings, values)
        return Stored(rows, readings, frozenset(findings + ["blank"] * drop_blank))

    columns = texts.narrow(columns, SAMPLE)
    drop_blank, unsure = delimited, columns
    if not any(column.alternatives for column in columns):
        stored = store(columns, drop_blank=False)
        if stored.findings <= {"irregular"}:
            return stored
        drop_blank = "blank" in stored.findings
        # A text that does not fit leaves its column without a value.
        unsure = [column for column in columns if column.label not in stored.rows.complete]
        del stored
    narrowed = {column.label: column for column in texts.narrow(unsure, None)}
    return store([narrowed.get(column.label, column) for column in columns], drop_blank)


def _in_arrow(
    texts: Texts, readings: Mapping[str, Reading], values: Mapping[str, object]
) -> tuple[Rows, list[str]]:
    """The parts are cut from Arrow, so this spares a copy of every row."""
    checked = texts.engine.arrow("source/text/typed.checked", **values)
    table = checked.drop_columns("finding").rename_columns(list(readings))
    rows = from_table(texts.engine, table.cast(with_zones(table.schema, readings)))
    found = checked["finding"]
    return rows, found.drop_null().unique().to_pylist() if found.null_count < len(found) else []


def _in_engine(
    texts: Texts, readings: Mapping[str, Reading], values: Mapping[str, object]
) -> tuple[Rows, list[str]]:
    engine, (names, position) = texts.engine, engine_names(list(readings))
    table = engine.table("loaded", "source/text/typed.checked", **values)
    view = engine.view(
        "input", "source/text/typed.numbered", table=table, names=names.values(), position=position
    )
    empty = engine.arrow("source/rows.empty", view=view, columns=list(names.values()))
    schema = with_zones(empty.rename_columns(list(readings)).schema, readings)
    findings = engine.arrow("source/text/typed.findings", table=table)["finding"].to_pylist()
    return Rows(engine, view, names, position, schema, engine.count(view)), findings


def with_zones(fields: Sequence[pa.Field], readings: Mapping[str, Reading]) -> pa.Schema:
    """DuckDB 1 has no type for instants in nanoseconds, so only Arrow can say that they are UTC."""
    zoned = {label for label, reading in readings.items() if reading.kind == "zoned_nanos"}
    return pa.schema(
        f.with_type(pa.timestamp("ns", "UTC")) if f.name in zoned else f for f in fields
    )
