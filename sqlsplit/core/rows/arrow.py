"""Arrow tables, which the engine scans in place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from sqlsplit.core import speed
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.rows.columns import distinctly_named, engine_names
from sqlsplit.core.rows.rows import Original, Rows, bytes_in, rows_per_batch
from sqlsplit.core.rows.types import for_engine

# DuckDB's infinite timestamps, which are no distance from 1970.
_INFINITE = 2**63 - 1


@dataclass(frozen=True, eq=False)
class _Table(Original):
    table: pa.Table
    in_memory = True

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
        hinted = partial(speed.hinted, narrow=ids, filtered=list(more))
        return rows.duckdb("Arrow").register("input", scan, hinted)

    def extremes(self, column: str) -> tuple[int | None, int | None] | None:
        if not pa.types.is_signed_integer(self.table[column].type):
            return None
        return speed.extremes(self.table[column])

    def numbered(
        self, names: Mapping[str, Name], position: Name, more: Mapping[Name, pa.Array]
    ) -> pa.Table:
        """Some columns as the engine takes them."""
        table = self.table.select(list(names))
        table = table.cast(for_engine(table.schema)).rename_columns(list(names.values()))
        for name, column in {**more, position: self._positions}.items():
            table = table.append_column(name, column)
        return table

    @cached_property
    def _positions(self) -> pa.Array:
        return pa.arange(0, self.table.num_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Table, (self.table,)


def as_table(rows: pa.RecordBatch | pa.Table) -> pa.Table:
    """With a name of its own for each column."""
    return pa.table(rows.columns, schema=distinctly_named(rows.schema))


def from_table(engine: DuckDB, table: pa.Table) -> Rows:
    table = as_table(table)
    (names, position), original = engine_names(table.column_names), _Table(table)
    script = engine.render("source/rows.interactions", names=names, position=position)
    scan = partial(original.numbered, names, position, {})
    view = engine.register("input", scan, speed.hinted).scripted(script)
    complete = frozenset(
        name
        for name, column in zip(table.column_names, table.columns, strict=True)
        if _is_complete(column)
    )
    return Rows(
        engine, view, names, position, table.schema, len(table), (), original, complete=complete
    )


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


def _is_complete(column: pa.ChunkedArray) -> bool:
    """Whether the engine surely finds a value in every row."""
    if column.null_count:
        return False
    if pa.types.is_timestamp(column.type):
        ends = speed.extremes(column.cast(pa.int64()))
        return all(abs(end or 0) < _INFINITE for end in ends)
    return pa.types.is_integer(column.type) or column.type in (pa.string(), pa.large_string())
