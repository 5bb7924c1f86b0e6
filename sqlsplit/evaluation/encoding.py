"""Contiguous integer ids, and the sparse matrix that they allow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import pyarrow as pa

from sqlsplit.engine.steps import Sql, Step
from sqlsplit.errors import SplitError
from sqlsplit.log.state import Encoding, LogState
from sqlsplit.parts.state import Part, SplitState
from sqlsplit.source.columns import find_column
from sqlsplit.words import counted

Role = Literal["user", "item"]


def encode(split: SplitState, start: int) -> SplitState:
    split = split.decoded
    return with_maps(
        split, *id_maps(split, split.labelled(everything=True), start), {"start": start}
    )


def id_maps(split: SplitState, labelled: Step, start: int) -> tuple[Step, Step]:
    """The index of each user, and of each item, of some labelled rows."""
    engine, values = split.log.rows.duckdb("encode"), {"labelled": labelled, "start": start}
    users, items = (
        engine.table(f"{role}_map", "evaluation/encode.id_map", role=Sql(role), **values)
        for role in ("user", "item")
    )
    return users, items


def with_maps(
    split: SplitState, users: Step, items: Step, arguments: Mapping[str, Any]
) -> SplitState:
    origin = split.log
    ids = [pa.field(column, pa.int64()) for column in (origin.keys.user, origin.keys.item)]
    values = {"keys": origin.keys, "users": users, "items": items}
    rows = origin.rows.with_columns(ids, "input", "evaluation/encode.rows", **values)
    encoding = Encoding(origin, users, items, arguments)
    return replace(split, log=replace(origin, rows=rows, encoding=encoding))


def id_map(split: SplitState, role: Role) -> pa.Table:
    encoding = _encoding(split, f"{role}_map")
    step = encoding.users if role == "user" else encoding.items
    table = split.log.rows.duckdb(f"{role}_map").arrow("evaluation/encode.sorted_map", map=step)
    return table.set_column(0, "id", table["id"].cast(id_type(encoding.origin, role)))


def id_type(log: LogState, role: Role) -> pa.DataType:
    """The type in which ids come back from the engine: their own, if that is a plain one."""
    kind = log.rows.schema.field(getattr(log.keys, role)).type
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    plain = not (isinstance(kind, pa.BaseExtensionType) or pa.types.is_string_view(kind))
    return (pa.int64() if pa.types.is_null(kind) else kind) if plain else pa.string()


def matrix(split: SplitState, part: Part, value: str | None) -> Any:
    encoding, rows = _encoding(split, "matrix"), split.log.rows
    try:
        from scipy.sparse import csr_array
    except ImportError:
        raise SplitError("matrix needs SciPy: run `pip install scipy`.") from None
    if value is not None:
        value = find_column(rows.schema.names, value, "value")
        kind = rows.schema.field(value).type
        numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        if not (any(test(kind) for test in numeric) or pa.types.is_boolean(kind)):
            raise SplitError(f"value={value!r} holds {kind}, not numbers.")
    engine = rows.duckdb("matrix")
    column = None if value is None else rows.names[value]
    cells = engine.arrow(
        "evaluation/matrix",
        labelled=split.labelled(everything=True),
        rows=rows,
        part=part,
        column=column,
    )
    if missing := cells["value"].null_count:
        raise SplitError(f"value={value!r} is missing in {counted(missing, 'row')} of {part}.")
    users, items, values = (column.to_numpy() for column in cells.columns)
    shape = tuple(engine.count(ids) + encoding.start for ids in (encoding.users, encoding.items))
    # Compiled solvers, such as implicit's, take 32-bit indices only.
    width = "int32" if max(*shape, len(values)) < 2**31 else "int64"
    return csr_array((values, (users.astype(width), items.astype(width))), shape=shape)


def _encoding(split: SplitState, feature: str) -> Encoding:
    if split.encoding is None:
        raise SplitError(f"{feature} belongs to an encoded split. Call encode() first.")
    return split.encoding
