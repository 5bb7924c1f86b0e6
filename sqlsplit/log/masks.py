"""Cuts Arrow rows by what the engine decided, so that the payload is touched once."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc

_WORTH_THREADS = 200_000


def spread(places: pa.ChunkedArray, values: pa.ChunkedArray, length: int) -> pa.Array:
    """An array of `length` with the values at their places, and null elsewhere."""
    if len(places) == 0:
        return pa.nulls(length, values.type)
    return pc.scatter(values.combine_chunks(), places.combine_chunks(), max_index=length - 1)


def select(table: pa.Table, mask: pa.Array) -> pa.Table:
    """The rows where the mask is true."""
    if mask.true_count == 0:
        return table.schema.empty_table()
    return _by_column(table, lambda column: column.filter(mask))


def take(table: pa.Table, places: pa.ChunkedArray) -> pa.Table:
    return _by_column(table, lambda column: column.take(places))


def _by_column(table: pa.Table, pick: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    def cut(column: pa.ChunkedArray) -> pa.ChunkedArray:
        # Arrow cannot pick from its view types.
        if pa.types.is_string_view(column.type) or pa.types.is_binary_view(column.type):
            return pick(column.cast(pa.large_binary())).cast(column.type)
        return pick(column)

    if table.num_rows < _WORTH_THREADS:
        return pa.table(list(map(cut, table.columns)), schema=table.schema)
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return pa.table(list(threads.map(cut, table.columns)), schema=table.schema)
