"""How Arrow data goes into DuckDB and comes out, which differs from version to version."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.engine.connections import Relation, plain_errors
from sqlsplit.engine.steps import Name, Sql
from sqlsplit.engine.templates import expression, render
from sqlsplit.errors import SplitError

_VERSION = tuple(map(int, duckdb.__version__.split(".")[:2]))
BEFORE_2 = _VERSION < (2, 0)
# DuckDB 1.5 pushes the filters of joins into Arrow scans that cannot apply them, and then fails.
MUST_COPY = _VERSION == (1, 5)
ROW_GROUP = 122_880
# Below this many rows, a hint to the planner costs more than it saves.
FEW_ROWS = 200_000
MOST_SLOTS = 1 << 21
# Bounds pay for a few key columns, and would cost a pass over each column of a wide table.
_MOST_BOUNDED = 8
# Past this many columns, planning the hints takes longer than they save.
_MOST_SIZED = 100


class _Batches:
    """A table that DuckDB scans directly, which is faster than through a dataset."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __arrow_c_schema__(self) -> Any:
        return self._table.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._table.to_reader(ROW_GROUP).__arrow_c_stream__()


def scannable(table: pa.Table) -> Any:
    """A new object with the table's rows. DuckDB 1.4 would read a stream only once."""
    return table.slice(0) if BEFORE_2 else _Batches(table)


def sized(
    scan: Name, table: pa.Table, narrow: Sequence[Name] = (), filtered: Sequence[Name] = ()
) -> Sql:
    """A registered table in any order, from which the planner can tell its size and small ids.

    The `narrow` columns may come in a smaller type. Queries pick rows by the `filtered` ones, which
    hold booleans or text.
    """
    numbers = [column.name for column in table.schema if column.type == pa.int64()]
    if not numbers or table.num_columns > _MOST_SIZED:
        return expression("duckdb", "engine.all", step=scan)
    small = [
        name
        for name in table.column_names[:-1][:_MOST_BOUNDED]
        if pa.types.is_integer(table[name].type) and _bound(table[name][:1000])
    ]
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        found = zip(small, threads.map(_bound, map(table.column, small)), strict=True)
        bounds = {Name(name): bound for name, bound in found if bound}
    filled = {n: Sql("BOOLEAN" if table[n].type == pa.bool_() else "VARCHAR") for n in filtered}
    filled[Name(numbers[-1])] = Sql("BIGINT")
    values = {"scan": scan, "filled": filled, "size": len(table), "bounds": bounds}
    return expression("duckdb", "engine.sized", narrow=narrow, **values)


def _bound(column: pa.ChunkedArray) -> int:
    low, high = pc.min_max(column).as_py().values()
    return high + 1 if low is not None and 0 <= low <= high < 2 * MOST_SLOTS else 0


def stream(relation: Relation) -> pa.RecordBatchReader:
    """Run a user's relation once."""
    with plain_errors():
        types = dict(zip(relation.columns, relation.types, strict=True))
        for name, kind in types.items():
            if kind.id != "uhugeint" and _alters(kind):
                raise SplitError(
                    f"The column {name!r} holds {kind}, whose values Arrow would change. "
                    "Cast it to VARCHAR in the query."
                )
        if huge := [name for name, kind in types.items() if kind.id in ("hugeint", "uhugeint")]:
            values = {"columns": {name: Name(name) for name in huge}}
            relation = relation.project(render("duckdb", "source/rows.fitted", values).sql)
        run = relation.fetch_arrow_reader if _VERSION < (1, 5) else relation.to_arrow_reader
        reader = run(ROW_GROUP)
    # A dictionary from DuckDB is an ENUM, which sorts in the order of its declaration.
    schema = pa.schema(
        column.with_type(pa.dictionary(column.type.index_type, column.type.value_type, True))
        if pa.types.is_dictionary(column.type)
        else column
        for column in reader.schema
    )
    return reader if schema == reader.schema else reader.cast(schema)


def _alters(kind: Any) -> bool:
    if kind.id in ("list", "array", "struct", "map", "union"):
        return any(_alters(child) for _, child in kind.children if not isinstance(child, int))
    return kind.id in ("uhugeint", "time with time zone")
