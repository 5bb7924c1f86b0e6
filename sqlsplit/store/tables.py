"""The file of one part, as Parquet, CSV or TSV, written and read in pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as pacsv
import pyarrow.parquet as pq

from sqlsplit.errors import SplitError
from sqlsplit.store import formulas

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
    file: Path, format: str, schema: pa.Schema, escape: bool
) -> Iterator[Callable[[pa.Table], None]]:
    if (delimiter := DELIMITERS[format]) is None:
        # Arrow tries a dictionary on every column first, which only repays its time for text.
        # Delta encoding would be quicker and smaller, but fastparquet misreads it in silence.
        text = [c.name for c in schema if not pa.types.is_primitive(c.type)]
        with pq.ParquetWriter(file, schema, use_dictionary=text, write_batch_size=8192) as parquet:
            yield lambda table: parquet.write_table(table, _ROW_GROUP)
    else:
        plain, options = _as_text(schema, format), pacsv.WriteOptions(delimiter=delimiter)
        ready = formulas.escaped if escape else lambda table: table
        with pacsv.CSVWriter(
            str(file), ready(plain.empty_table()).schema, write_options=options
        ) as delimited:
            yield lambda table: delimited.write_table(ready(table.cast(plain)))


def pieces(file: Path, format: str, schema: pa.Schema, escaped: bool) -> Iterator[pa.Table]:
    """What `writer` wrote, in the types it had."""
    if (delimiter := DELIMITERS[format]) is None:
        reader = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        batches = reader.iter_batches()
    else:
        plain = _as_text(schema, format).empty_table()
        # Text is always quoted, which is how an empty text differs from a missing value.
        batches = reader = pacsv.open_csv(
            file,
            pacsv.ReadOptions(block_size=1 << 25),
            pacsv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pacsv.ConvertOptions(
                column_types=(formulas.escaped(plain) if escaped else plain).schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    with reader:
        for table in (pa.Table.from_batches([batch]) for batch in batches):
            yield (formulas.unescaped(table) if escaped else table).cast(schema)


def _as_text(schema: pa.Schema, format: str) -> pa.Schema:
    def plain(column: pa.Field) -> pa.Field:
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if pa.types.is_string_view(kind):
            kind = pa.large_string()
        elif pa.types.is_timestamp(kind) and kind.tz:
            kind = pa.timestamp(kind.unit, "UTC")
        if not any(test(kind) for test in _AS_TEXT):
            raise SplitError(
                f"The column {column.name!r} holds {column.type}, which {format} cannot keep. "
                "Use format='parquet'."
            )
        return column.with_type(kind)

    return pa.schema(map(plain, schema))
