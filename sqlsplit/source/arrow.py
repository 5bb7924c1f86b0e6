"""Arrow tables, which the engine scans in place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.engine.duck import BEFORE_2, DuckDB
from sqlsplit.engine.steps import Name, Step
from sqlsplit.source.columns import engine_names
from sqlsplit.source.rows import Original, Rows, bytes_in, rows_per_batch

# DuckDB's infinite timestamps, which are no distance from 1970.
_INFINITE = 2**63 - 1


@dataclass(frozen=True, eq=False)
class _Table(Original):
    table: pa.Table

    def batches(self, whole: bool) -> Iterator[pa.Table]:
        size = self.table.num_rows
        length = size if whole else rows_per_batch(bytes_in(self.table), size)
        return (self.table.slice(start, length) for start in range(0, size, length))

    def narrowed(self, rows: Rows, columns: tuple[str, ...], ids: Sequence[Name]) -> Step:
        return self.view(rows, columns, ids, {}).scripted(rows.view)

    def view(
        self, rows: Rows, columns: Iterable[str], ids: Sequence[Name], more: Mapping[Name, pa.Array]
    ) -> Step:
        """Some columns, with `more` beside them."""
        scan = partial(self.numbered, {c: rows.names[c] for c in columns}, rows.position, more)
        return rows.duckdb("Arrow").register("input", scan, narrow=ids, filtered=list(more))

    def extremes(self, column: str) -> tuple[int | None, int | None] | None:
        if not pa.types.is_signed_integer(self.table[column].type):
            return None
        found = pc.min_max(self.table[column]).as_py()
        return found["min"], found["max"]

    def numbered(
        self, names: Mapping[str, Name], position: Name, more: Mapping[Name, pa.Array]
    ) -> pa.Table:
        """Some columns as the engine takes them."""
        table = self.table.select(list(names))
        table = table.cast(legible(table.schema)).rename_columns(list(names.values()))
        for name, column in {**more, position: self._positions}.items():
            table = table.append_column(name, column)
        return table

    @cached_property
    def _positions(self) -> pa.Array:
        return pa.arange(0, self.table.num_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Table, (self.table,)


def from_table(engine: DuckDB, table: pa.Table) -> Rows:
    (names, position), original = engine_names(table.column_names), _Table(table)
    script = engine.render("source/rows.interactions", names=names, position=position)
    view = engine.register("input", partial(original.numbered, names, position, {})).scripted(
        script
    )
    complete = frozenset(
        name
        for name, column in zip(table.column_names, table.columns, strict=True)
        if _is_complete(column)
    )
    return Rows(
        engine, view, names, position, table.schema, len(table), (), original, complete=complete
    )


def is_in_memory(rows: Rows) -> bool:
    return isinstance(rows.original, _Table)


def with_arrays(
    rows: Rows, columns: Iterable[str], ids: Sequence[Name], arrays: Mapping[str, pa.Array]
) -> tuple[Step, dict[str, Name]]:
    """A view of these columns of rows in memory, with arrays beside them, and their names there."""
    assert isinstance(rows.original, _Table)
    names: dict[str, Name] = {}
    for key in arrays:
        # The name that a position would get is one that no column has.
        _, names[key] = engine_names([*rows.names.values(), rows.position, *names.values()])
    more = {names[key]: array for key, array in arrays.items()}
    return rows.original.view(rows, columns, ids, more), names


def legible(schema: pa.Schema) -> pa.Schema:
    """The schema with a stand-in for each type that DuckDB would refuse or round."""
    return retyped(schema, _legible)


def retyped(schema: pa.Schema, stand_in: Callable[[pa.DataType], pa.DataType]) -> pa.Schema:
    """The schema with each type, however deeply nested, replaced by what `stand_in` gives."""

    def field(old: pa.Field) -> pa.Field:
        kind = stand_in(old.type)
        inner = [kind.field(n) for n in range(kind.num_fields)]
        if (new := list(map(field, inner))) == inner:
            return old.with_type(kind)
        if pa.types.is_struct(kind):
            return old.with_type(pa.struct(new))
        if pa.types.is_map(kind):
            return old.with_type(pa.map_(*new[0].type))
        if pa.types.is_fixed_size_list(kind):
            return old.with_type(pa.list_(new[0], kind.list_size))
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            return old.with_type(pa.large_list(new[0]))
        return old

    return pa.schema(map(field, schema))


def _legible(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _legible(kind.value_type), kind.ordered)
    if pa.types.is_float16(kind):
        return pa.float32()
    if pa.types.is_decimal256(kind):
        return pa.decimal128(kind.precision, kind.scale) if kind.precision <= 38 else pa.string()
    if BEFORE_2 and pa.types.is_timestamp(kind) and kind.unit == "ns":
        return pa.timestamp("ns")
    # Before 2.0 Arrow applies DuckDB's filters, and it cannot pick from its view types.
    if BEFORE_2 and kind in (pa.string_view(), pa.binary_view()):
        return pa.large_string() if kind == pa.string_view() else pa.large_binary()
    return kind


def _is_complete(column: pa.ChunkedArray) -> bool:
    """Whether the engine surely finds a value in every row."""
    if column.null_count:
        return False
    if pa.types.is_timestamp(column.type):
        ends = pc.min_max(column.cast(pa.int64())).as_py().values()
        return all(abs(end or 0) < _INFINITE for end in ends)
    return pa.types.is_integer(column.type) or column.type in (pa.string(), pa.large_string())
