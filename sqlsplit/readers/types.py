"""What a file does not keep of a column's type, and the way back to it."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.rows.types import retyped


def plain(kind: pa.DataType) -> pa.DataType:
    return plain_schema(pa.schema({"": kind})).types[0]


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """The types of the values alone, with no dictionary, view or extension at any depth."""

    def values_of(kind: pa.DataType) -> pa.DataType:
        if isinstance(kind, pa.BaseExtensionType):
            return values_of(kind.storage_type)
        if pa.types.is_dictionary(kind):
            return values_of(kind.value_type)
        if _is_list_view(kind):
            return pa.large_list(kind.value_field)
        views = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
        return views.get(kind, kind)

    return retyped(schema, values_of)


def converted(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """`cast` by position, also between the types for which Arrow has none."""
    columns = [
        column
        if column.type == kind
        else pa.chunked_array([_as(chunk, kind) for chunk in column.chunks], kind)
        for column, kind in zip(table.columns, schema.types, strict=True)
    ]
    return pa.table(columns, schema=schema)


def for_parquet(schema: pa.Schema) -> pa.Schema:
    """Parquet gives a dictionary back only if it is of text, and refuses some others."""

    def stored(column: pa.Field) -> pa.Field:
        as_it_is = is_text_dictionary(column.type) or not _needs_plain(column.type)
        return column if as_it_is else column.with_type(plain(column.type))

    return pa.schema(map(stored, schema), schema.metadata)


def is_text_dictionary(kind: pa.DataType) -> bool:
    texts = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    return pa.types.is_dictionary(kind) and kind.value_type in texts


class Categories:
    """Each dictionary column's categories, unused ones too, in the order that they came in."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self.values: dict[str, pa.Array] = {
            column.name: pa.nulls(0, plain(column.type))
            for column in schema
            if pa.types.is_dictionary(column.type)
        }
        self._last: dict[str, pa.Array] = {}

    def add(self, table: pa.Table) -> None:
        for name, known in self.values.items():
            pieces = []
            for chunk in table[name].chunks:
                found = chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk
                if name not in self._last or not found.equals(self._last[name]):
                    pieces.append(_as(found, known.type).drop_null())
                self._last[name] = found
            if pieces:
                pieces = [known, *pieces]
                if self._schema.field(name).type.ordered:
                    # A piece may lack some categories, so the fullest one gives the order.
                    pieces.sort(key=len, reverse=True)
                every = pa.concat_arrays(pieces)
                keys = _hashable(every)
                self.values[name] = every.take(pc.index_in(pc.unique(keys), keys))

    def without(self, schema: pa.Schema) -> pa.Schema:
        """A like schema, in which these columns are plain."""
        return pa.schema(c.with_type(plain(c.type)) if c.name in self.values else c for c in schema)

    @property
    def schema(self) -> pa.Schema:
        """An index that is too narrow for the categories of all pieces together is widened."""
        schema = self._schema
        for name, values in self.values.items():
            kind, place = schema.field(name).type, schema.get_field_index(name)
            bits = kind.index_type.bit_width - pa.types.is_signed_integer(kind.index_type)
            if len(values) > 2**bits:
                wide = pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
                schema = schema.set(place, schema.field(place).with_type(wide))
        return schema

    def restored(self, table: pa.Table) -> pa.Table:
        """Plain columns in their own types."""
        schema = self.schema
        for name, values in self.values.items():
            kind, column = schema.field(name).type, table[name].combine_chunks()
            places = pc.index_in(_hashable(column), _hashable(values), skip_nulls=True)
            if places.null_count != column.null_count:
                raise ValueError(
                    f"the column {name!r} has a value that is not among its categories"
                )
            encoded = pa.DictionaryArray.from_arrays(
                places.cast(kind.index_type), _as(values, kind.value_type), ordered=kind.ordered
            )
            table = table.set_column(schema.get_field_index(name), name, encoded)
        return converted(table, schema)


def _as(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """`cast` has no way to a dictionary of numbers, and gives broken lists for list views."""
    if array.type == kind:
        return array
    if isinstance(array.type, pa.BaseExtensionType):
        return _as(array.storage, kind)
    if pa.types.is_dictionary(array.type):
        return _as(_as(array.dictionary, plain(array.type)).take(array.indices), kind)
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, _as(array, kind.storage_type))
    if pa.types.is_null(kind):
        return pa.nulls(len(array))
    if pa.types.is_dictionary(kind):
        categories = Categories(pa.schema([("", kind)]))
        table = pa.table({"": _as(array, plain(kind))})
        categories.add(table)
        return categories.restored(table)[0].chunk(0).cast(kind)
    if pa.types.is_union(kind) or not pa.types.is_nested(kind):
        return array.cast(kind)
    mask = array.is_null()
    if pa.types.is_struct(kind):
        fields = [_as(array.field(n), field.type) for n, field in enumerate(kind)]
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=mask)
    if pa.types.is_fixed_size_list(kind):
        values = array.values.slice(array.offset * kind.list_size, len(array) * kind.list_size)
        return pa.FixedSizeListArray.from_arrays(_as(values, kind.value_type), type=kind, mask=mask)
    if pa.types.is_map(kind):
        entries = array.view(pa.list_(array.type.field(0)))
        return _as(entries, pa.list_(kind.field(0))).view(kind)
    sizes = pc.list_value_length(array).fill_null(0).cast(pa.int64())
    offsets = pa.concat_arrays([pa.array([0]), pc.cumulative_sum(sizes)])
    values = _as(array.flatten(), kind.value_type)
    maker = type(pa.nulls(0, kind))
    if _is_list_view(kind):
        return maker.from_arrays(offsets[:-1], sizes, values, type=kind, mask=mask)
    return maker.from_arrays(offsets, values, type=kind, mask=mask)


def _needs_plain(kind: pa.DataType) -> bool:
    """Whether it is a dictionary, or has one or a view within it."""
    inner = [kind.field(n).type for n in range(kind.num_fields)]
    views = (pa.string_view(), pa.binary_view())
    return pa.types.is_dictionary(kind) or any(k in views or _needs_plain(k) for k in inner)


def _is_list_view(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind))


def _hashable(values: pa.Array) -> pa.Array:
    """Values that are equal where these are, of a type that Arrow can look up."""
    if pa.types.is_struct(values.type):
        fields = [pc.fill_null(field.cast(pa.string()), "\1") for field in values.flatten()]
        return pc.if_else(values.is_valid(), pc.binary_join_element_wise(*fields, "\0"), None)
    if pa.types.is_decimal(values.type):
        return values.view(pa.binary(values.type.byte_width))
    return values.cast(pa.float32()) if pa.types.is_float16(values.type) else values
