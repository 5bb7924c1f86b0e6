"""The file of one part, as Parquet, CSV or TSV, written and read in pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pacsv
import pyarrow.parquet as pq

from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.types import value_type
from sqlsplit.features.store import formulas
from sqlsplit.features.store.columns import kept, schema_as_text, schema_from_text
from sqlsplit.readers.types import (
    Categories,
    converted,
    for_parquet,
    is_text_dictionary,
    plain,
    plain_schema,
)

DELIMITERS = {"parquet": None, "csv": ",", "tsv": "\t"}
_ROW_GROUP = 1 << 18
_AS_TEXT = (
    pa.types.is_integer,
    pa.types.is_float32,
    pa.types.is_float64,
    pa.types.is_decimal128,
    pa.types.is_boolean,
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_date,
    pa.types.is_time,
    pa.types.is_timestamp,
    pa.types.is_null,
)


@contextmanager
def writer(
    file: Path | pa.NativeFile, format: str, schema: pa.Schema, escape: bool | None = False
) -> Iterator[Callable[[pa.Table], None]]:
    if (delimiter := DELIMITERS[format]) is None:
        stored = for_parquet(schema)
        # Arrow tries a dictionary on every column first, which only repays its time for text.
        # Delta encoding would be quicker and smaller, but fastparquet misreads it in silence.
        text = [c.name for c in stored if not pa.types.is_primitive(c.type)]
        with pq.ParquetWriter(file, stored, use_dictionary=text, write_batch_size=8192) as parquet:
            yield lambda table: parquet.write_table(converted(table, stored), _ROW_GROUP)
    else:
        stored, options = _as_text(schema, format), pacsv.WriteOptions(delimiter=delimiter)

        def ready(table: pa.Table) -> pa.Table:
            table = converted(table, stored)
            _check_years(table, format)
            if escape is None:
                formulas.refuse_any(table)
            return formulas.escaped(table) if escape else table

        header = ready(stored.empty_table()).schema
        with pacsv.CSVWriter(file, header, write_options=options) as delimited:
            yield lambda table: delimited.write_table(ready(table))


def pieces(
    file: Path | pa.NativeFile, format: str, schema: pa.Schema, escaped: bool = False
) -> Iterator[pa.Table]:
    """What `writer` wrote for this schema, in the types that the file has."""
    if (delimiter := DELIMITERS[format]) is None:
        # Named, a dictionary gets an index that is wide enough. Spark's INT96 holds microseconds.
        options = {"buffer_size": 1 << 20, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
        named = [c.name for c in schema if is_text_dictionary(c.type)]
        reader = pq.ParquetFile(file, read_dictionary=named, **options)
        batches = reader.iter_batches()
        if any(pa.types.is_nested(kind) and plain(kind) != kind for kind in schema.types):
            # Arrow cannot read a dictionary within a list across row groups.
            groups = range(reader.num_row_groups)
            batches = (b for group in groups for b in reader.iter_batches(row_groups=[group]))
    else:
        header = _as_text(schema, format).empty_table()
        # Text is always quoted, which is how an empty text differs from a missing value.
        batches = reader = pacsv.open_csv(
            file,
            pacsv.ReadOptions(block_size=1 << 25),
            pacsv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pacsv.ConvertOptions(
                column_types=(formulas.escaped(header) if escaped else header).schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    with reader:
        for table in (pa.Table.from_batches([batch]) for batch in batches):
            yield formulas.unescaped(table) if escaped else table


def check_types(rows: pa.Table, format: str) -> None:
    """Take a few rows of each unusual column there and back, so that no write is lost later."""
    for place, column in enumerate(rows.schema):
        if any(test(column.type) for test in _AS_TEXT):
            continue
        sample, file = rows.select([place]).slice(0, 16), pa.BufferOutputStream()
        with kept(column, format):
            schema_from_text(schema_as_text(sample.schema))
            categories = Categories(sample.schema)
            categories.add(sample)
            with writer(file, format, sample.schema) as write:
                write(sample)
            for piece in pieces(pa.BufferReader(file.getvalue()), format, sample.schema):
                categories.restored(converted(piece, plain_schema(sample.schema)))


def _as_text(schema: pa.Schema, format: str) -> pa.Schema:
    def stored(column: pa.Field) -> pa.Field:
        kind = value_type(column.type)
        if pa.types.is_string_view(kind):
            kind = pa.large_string()
        elif pa.types.is_timestamp(kind) and kind.tz:
            kind = pa.timestamp(kind.unit, "UTC")
        if not any(test(kind) for test in _AS_TEXT):
            raise _needs_parquet(column.name, column.type, format)
        return column.with_type(kind)

    return pa.schema(map(stored, schema))


def _check_years(table: pa.Table, format: str) -> None:
    """Arrow writes any year, and reads those of four digits."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
            ends = pa.array(list(pc.min_max(column).values()), column.type)
            try:
                ends.cast(pa.string()).cast(column.type)
            except pa.ArrowException:
                raise _needs_parquet(name, "a time outside the years 0 to 9999", format) from None


def _needs_parquet(name: str, what: object, format: str) -> SplitError:
    return SplitError(
        f"The column {name!r} holds {what}, which {format} cannot keep. Use format='parquet'."
    )
