"""Arrow tables, which the engine scans in place."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from sqlsplit.engine.duck import BEFORE_2, DuckDB
from sqlsplit.source.columns import engine_names
from sqlsplit.source.rows import Rows, bytes_in, rows_per_batch

_ONLY_NULL_IS_MISSING = (
    pa.types.is_integer,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_timestamp,
)


def from_table(engine: DuckDB, table: pa.Table) -> Rows:
    names, position = engine_names(table.column_names)
    numbered = (
        table.cast(legible(table.schema))
        .rename_columns(list(names.values()))
        .append_column(position, pa.arange(0, table.num_rows))
    )
    script = engine.render("source/interactions", names=names, position=position)

    def original(whole: bool) -> Iterator[pa.Table]:
        length = table.num_rows if whole else rows_per_batch(bytes_in(table), table.num_rows)
        return (table.slice(start, length) for start in range(0, table.num_rows, length))

    view = engine.register("input", numbered).scripted(script)
    complete = frozenset(
        name
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not column.null_count and any(test(column.type) for test in _ONLY_NULL_IS_MISSING)
    )
    return Rows(
        engine,
        view,
        names,
        position,
        table.schema,
        len(table),
        original=original,
        complete=complete,
    )


def legible(schema: pa.Schema) -> pa.Schema:
    """The schema with a stand-in for each type that DuckDB would refuse or round."""
    return pa.schema(field.with_type(_legible(field.type)) for field in schema)


def _legible(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_float16(kind):
        return pa.float32()
    if pa.types.is_decimal256(kind):
        return pa.decimal128(kind.precision, kind.scale) if kind.precision <= 38 else pa.string()
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        element = _legible(kind.value_type)
        return kind if element == kind.value_type else pa.large_list(element)
    if BEFORE_2 and pa.types.is_timestamp(kind) and kind.unit == "ns":
        return pa.timestamp("ns")
    return kind
