"""What a written split keeps of its columns besides their values: types and categories."""

from __future__ import annotations

import base64
import importlib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.types import value_type
from sqlsplit.readers.types import converted, plain

CATEGORIES = "categories.arrow"
# Arrow's own form for a schema cannot say "a dictionary of an extension type", as pd.cut makes.
_PARTED = ["sqlsplit.dictionary", "sqlsplit.values"]


def schema_as_text(schema: pa.Schema) -> str:
    def parted(column: pa.Field) -> pa.Field:
        kind = column.type
        if not pa.types.is_dictionary(kind) or not isinstance(
            kind.value_type, pa.BaseExtensionType
        ):
            return column
        halves = pa.dictionary(kind.index_type, pa.string(), kind.ordered), kind.value_type
        return column.with_type(pa.struct(zip(_PARTED, halves, strict=True)))

    return base64.b64encode(pa.schema(map(parted, schema), schema.metadata).serialize()).decode()


def schema_from_text(text: str) -> pa.Schema:
    def joined(column: pa.Field) -> pa.Field:
        if not pa.types.is_struct(column.type) or [f.name for f in column.type] != _PARTED:
            return column
        outer, values = (field.type for field in column.type)
        return column.with_type(pa.dictionary(outer.index_type, values, outer.ordered))

    stored = base64.b64decode(text)
    if b"pandas.interval" in stored or b"pandas.period" in stored:
        # Arrow knows these types only once pandas has declared them.
        with suppress(ImportError):
            importlib.import_module("pandas.core.arrays.arrow.extension_types")
    schema = pa.ipc.read_schema(pa.py_buffer(stored))
    return pa.schema(map(joined, schema), schema.metadata)


def write_categories(folder: Path, categories: Mapping[str, pa.Array]) -> None:
    """One row, with a list for each column."""
    if categories:
        lists = [pa.LargeListArray.from_arrays([0, len(v)], v) for v in categories.values()]
        table = pa.table(lists, names=list(categories))
        with pa.ipc.new_file(str(folder / CATEGORIES), table.schema) as file:
            file.write_table(table)


def read_categories(folder: Path) -> dict[str, pa.Array]:
    with pa.OSFile(str(folder / CATEGORIES)) as file:
        lists = pa.ipc.open_file(file).get_batch(0)
    return {name: lists[name].flatten() for name in lists.column_names}


def ids_as(ids: pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    """The ids of a map, as plain values of the log's type. A map has an extension type as text."""
    kind = value_type(kind)
    if kind == pa.uuid() and pa.types.is_string(ids.type):
        return pa.array([uuid.UUID(text).bytes for text in ids.to_pylist()], plain(kind))
    if kind == pa.bool8() and pa.types.is_string(ids.type):
        ids = ids.cast(pa.bool_())
    return converted(pa.table({"": ids}), pa.schema({"": plain(kind)}))[0].combine_chunks()


@contextmanager
def kept(column: pa.Field, holder: str) -> Iterator[None]:
    """Names the column that Arrow fails on."""
    try:
        yield
    except pa.ArrowException as error:
        raise SplitError(
            f"The column {column.name!r} holds {column.type}, which {holder} cannot keep "
            f"({error}). Cast it to a plainer type first, or leave it out."
        ) from None
