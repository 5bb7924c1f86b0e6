"""Contiguous integer ids."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import pyarrow as pa

from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import Encoding, LogState
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.rows.types import value_type
from sqlsplit.core.split.state import SplitState

Role = Literal["user", "item"]
ROLES: tuple[Role, ...] = ("user", "item")


def encode(split: SplitState, start: int, ids: str = "all", order: str = "sorted") -> SplitState:
    split = split.decoded
    maps = id_maps(split, split.labelled(everything=ids == "all"), start, order)
    encoded = with_maps(split, *maps, {"start": start, "ids": ids, "order": order})
    return _with_place_of_encoding(encoded)


def id_maps(
    split: SplitState, labelled: Step, start: int, order: str = "sorted"
) -> tuple[Step, Step]:
    """The index of each user, and of each item, of some labelled rows."""
    engine = split.log.rows.duckdb("encode")
    values = {"labelled": labelled, "start": start, "order": order}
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
    return table.set_column(0, "id", restored(table["id"], id_type(encoding.origin, role)))


def id_type(log: LogState, role: Role) -> pa.DataType:
    return column_type(log.rows, getattr(log.keys, role))


def column_type(rows: Rows, column: str) -> pa.DataType:
    """The type in which values come back from the engine: their own, if that is a plain one."""
    kind = value_type(rows.schema.field(column).type)
    plain = not (isinstance(kind, pa.BaseExtensionType) or pa.types.is_string_view(kind))
    return (pa.int64() if pa.types.is_null(kind) else kind) if plain else pa.string()


def restored(values: Any, kind: pa.DataType) -> Any:
    """The engine's values, or lists of them, in this type. Arrow has no cast for a duration."""
    is_list = pa.types.is_list(kind)
    if not pa.types.is_duration(kind.value_type if is_list else kind) or values.type == kind:
        return values.cast(kind)

    def nanos(span: Any) -> Any:
        if isinstance(span, list):
            return list(map(nanos, span))
        return span and span.days * 86_400 * 10**9 + span.nanoseconds

    exact = pa.list_(pa.duration("ns")) if is_list else pa.duration("ns")
    return pa.chunked_array([pa.array(map(nanos, values.to_pylist()), exact).cast(kind)])


def shape(split: SplitState, feature: str) -> tuple[int, int]:
    """One more than the largest index of a user, and of an item."""
    encoding, engine = _encoding(split, feature), split.log.rows.duckdb(feature)
    users, items = (engine.count(ids) + encoding.start for ids in (encoding.users, encoding.items))
    return users, items


def is_numeric(kind: pa.DataType) -> bool:
    return any(
        is_a(kind) for is_a in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    )


def _encoding(split: SplitState, feature: str) -> Encoding:
    if split.encoding is None:
        raise SplitError(f"{feature} belongs to an encoded split. Call encode() first.")
    return split.encoding


def _with_place_of_encoding(split: SplitState) -> SplitState:
    """For a split that was just encoded. Indexes follow train, which later steps may change."""
    place = {"filters": len(split.filters), "refit": split.refitted}
    source = {**split.log.source, "encoded_after": place}
    return replace(split, log=replace(split.log, source=source))
