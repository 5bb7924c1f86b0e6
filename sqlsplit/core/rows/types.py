"""Arrow's types, and stand-ins for those that the engine cannot take."""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa

from sqlsplit.core.engine.connections import BEFORE_2
from sqlsplit.core.errors import SplitError


def value_type(kind: pa.DataType) -> pa.DataType:
    """The type of a dictionary's values, and any other type as it is."""
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def is_text(kind: pa.DataType) -> bool:
    return value_type(kind) in (pa.string(), pa.large_string(), pa.string_view())


def for_engine(schema: pa.Schema) -> pa.Schema:
    """The schema with a stand-in for each type that DuckDB would refuse or round."""
    return retyped(schema, _for_engine)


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
            return old.with_type(pa.map_(*new[0].type, kind.keys_sorted))
        if pa.types.is_fixed_size_list(kind):
            return old.with_type(pa.list_(new[0], kind.list_size))
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            return old.with_type(pa.large_list(new[0]))
        return old

    return pa.schema(map(field, schema))


def _for_engine(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        if BEFORE_2 and getattr(kind.value_type, "storage_type", kind.value_type).num_fields:
            raise SplitError(
                "DuckDB 1.5 crashes on categories of intervals or structs, as pandas.cut makes. "
                "Turn that column into text, or upgrade to DuckDB 2."
            )
        return pa.dictionary(kind.index_type, _for_engine(kind.value_type), kind.ordered)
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
