"""Every decision that is there for speed or memory alone. None changes a result.

Without them large logs cost 1.4 to 3 times as much. Their SQL is in sql/internal/shortcuts.sql and
engine.sql, and a script has none of it.
"""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.engine.base import Engine
from sqlsplit.core.engine.connections import MUST_COPY
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Shortcut, Sql, Step
from sqlsplit.core.engine.templates import expression

# Below this many rows, a hint to the planner costs more than it saves.
FEW_ROWS = 200_000
_MOST_SLOTS = 1 << 21
# Bounds pay for a few key columns, and would cost a pass over each column of a wide table.
_MOST_BOUNDED = 8
# Past this many columns, planning the hints takes longer than they save.
_MOST_SIZED = 100
# Memory for each label, below which their join may leave a window too little.
BYTES_PER_LABEL = 512
# The rows that one thread cuts at a time.
_SLICE = 1 << 18


class _Rows(typing.Protocol):
    """What these decisions need to know of `Rows`."""

    @property
    def engine(self) -> Engine: ...
    @property
    def size(self) -> int: ...
    @property
    def in_memory(self) -> bool: ...
    @property
    def computed(self) -> frozenset[str]: ...


@dataclass(frozen=True)
class Packing:
    """The values of `packed_recency`, in sql/internal/shortcuts.sql."""

    first_ts: int
    size: int
    # It takes 128 bits.
    wide: bool


def are_few(rows: int) -> bool:
    return rows < FEW_ROWS


def takes_arrays(rows: _Rows) -> bool:
    """Whether many rows are scanned in memory, where an array beside them replaces a join."""
    return not are_few(rows.size) and rows.in_memory and not (rows.computed or MUST_COPY)


def joins_removed(rows: _Rows, removed: int) -> bool:
    """Whether each pass over the events repeats a large join with the removed rows."""
    return not are_few(removed) and isinstance(rows.engine, DuckDB) and not takes_arrays(rows)


def packing(rows: _Rows, whole: bool, span: Callable[[], tuple[Any, Any]]) -> Packing | None:
    """Set if `whole` times and the position make one number that orders a user's rows."""
    if not (whole and rows.engine.has_input_order):
        return None
    first, last = (ts or 0 for ts in span())
    return Packing(first, rows.size, wide=(last - first + 1) * rows.size >= 2**63)


def packed(recency: Sql, packing: Packing | None) -> Sql | Shortcut:
    if packing is None:
        return recency
    return Shortcut(expression("duckdb", "shortcuts.packed_recency", packing=packing), recency)


def for_windows(rows: _Rows, labelled: Step, labels: int) -> Step:
    """The same rows, stored first if memory is short.

    A join that just fits keeps the memory that a window in the same query needs to spill.
    """
    engine = rows.engine
    if not isinstance(engine, DuckDB) or takes_arrays(rows):
        return labelled
    if labels * BYTES_PER_LABEL <= engine.memory_limit():
        return labelled
    return engine.table_if_used("labelled", "engine.all", step=labelled).scripted(labelled)


def group_in_arrays(rows: _Rows) -> None:
    """Let DuckDB group ids in a plain array, as long as the rows repay one. Each thread has its
    own, which cannot spill."""
    if isinstance(engine := rows.engine, DuckDB) and not are_few(rows.size):
        room = engine.memory_limit() // engine.limits["threads"] // 256
        engine.execute("engine.grouping", bits=min(rows.size // 2, room, _MOST_SLOTS).bit_length())


def hinted(
    scan: Name, table: pa.Table, narrow: Sequence[Name] | None = None, filtered: Sequence[Name] = ()
) -> Sql | None:
    """A registered table in any order, from which the planner can tell its size and small ids.

    If `narrow` is given, only those columns are bounded, and they may come in a smaller type.
    Queries pick rows by the `filtered` ones, which hold booleans or text.
    """
    numbers = [column.name for column in table.schema if column.type == pa.int64()]
    if are_few(len(table)) or not numbers or table.num_columns > _MOST_SIZED:
        return None
    small = [
        name
        for name in (table.column_names[:-1][:_MOST_BOUNDED] if narrow is None else narrow)
        if pa.types.is_integer(table[name].type) and _bound(table[name][:1000])
    ]
    found = zip(small, _in_threads(_bound, map(table.column, small)), strict=True)
    bounds = {Name(name): bound for name, bound in found if bound}
    filled = {n: Sql("BOOLEAN" if table[n].type == pa.bool_() else "VARCHAR") for n in filtered}
    filled[Name(numbers[-1])] = Sql("BIGINT")
    values = {"scan": scan, "filled": filled, "size": len(table), "bounds": bounds}
    return expression("duckdb", "engine.sized", narrow=narrow or (), **values)


def extremes(column: pa.ChunkedArray) -> tuple[int | None, int | None]:
    low, high = pc.min_max(column).as_py().values()
    return low, high


def cut(table: pa.Table, mask: pa.Array) -> pa.Table:
    """`table.filter`, which by itself uses one thread."""
    if len(mask) <= _SLICE:
        return table.filter(mask)

    def one(start: int) -> pa.Table:
        return table.slice(start, _SLICE).filter(mask.slice(start, _SLICE))

    return pa.concat_tables(_in_threads(one, range(0, len(mask), _SLICE)))


def _in_threads(function: Callable[[Any], Any], values: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(function, values))


def _bound(column: pa.ChunkedArray) -> int:
    low, high = pc.min_max(column).as_py().values()
    return high + 1 if low is not None and 0 <= low <= high < 2 * _MOST_SLOTS else 0
