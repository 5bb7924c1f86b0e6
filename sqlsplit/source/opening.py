"""Which reader a source needs."""

from __future__ import annotations

import os
from typing import Any

import pyarrow as pa

from sqlsplit.engine import scans
from sqlsplit.engine.base import Engine
from sqlsplit.engine.connections import Connection, Relation
from sqlsplit.engine.duck import DuckDB
from sqlsplit.errors import SplitError, raise_if_interrupt
from sqlsplit.source.arrow import from_table
from sqlsplit.source.columns import Keys, ReadOptions, find_keys
from sqlsplit.source.files import from_paths, refuse_table
from sqlsplit.source.locations import is_url
from sqlsplit.source.parquet import from_reader
from sqlsplit.source.rows import Rows
from sqlsplit.source.text import with_parsed_time

_LISTS = pa.ListType | pa.LargeListType | pa.FixedSizeListType
TEXT_OPTIONS = (
    "names",
    "delimiter",
    "encoding",
    "quote",
    "escape",
    "skip",
    "comment",
    "header",
    "lists",
)


def engine_for(source: object, connection: Connection | None) -> Engine:
    if _library(source) != "pyspark":
        return DuckDB(connection)
    if connection is not None:
        raise SplitError("connection is for DuckDB, but the source is a Spark DataFrame.")
    from sqlsplit.engine.spark import Spark

    return Spark(source)


def open_source(engine: Engine, source: Any, options: ReadOptions) -> tuple[Rows, Keys]:
    """A snapshot of the source, with a time column of text parsed."""
    if isinstance(engine, DuckDB) == (_library(source) == "pyspark"):
        raise SplitError("Spark DataFrames cannot be mixed with other sources.")
    if not isinstance(engine, DuckDB):
        from sqlsplit.source.spark import from_frame

        _refuse_file_options(options)
        rows = from_frame(engine, source)
    elif (table := _named_table(engine, source, options)) is not None:
        rows = _from_object(engine, table)
    elif isinstance(source, str | os.PathLike | list | tuple):
        rows, found = from_paths(engine, source, options)
        if found:
            return rows, found
    else:
        _refuse_file_options(options)
        rows = _from_object(engine, source)
    for option in TEXT_OPTIONS:
        if getattr(options, option) != getattr(ReadOptions, option):
            raise SplitError(f"{option} is for text files, and this source is not one.")
    lists = [field.name for field in rows.schema if isinstance(field.type, _LISTS)]
    keys = find_keys(rows.schema.names, options, lists)
    return with_parsed_time(rows, keys, options), keys


def _refuse_file_options(options: ReadOptions) -> None:
    refuse_table(options)
    if options.filesystem is not None:
        raise SplitError("filesystem is for paths, and this source is not one.")


def _named_table(engine: DuckDB, source: object, options: ReadOptions) -> Relation | None:
    of_a_file = options.filesystem is not None or options.table is not None
    # Unlike Path's, this test takes a name that is too long for a file.
    if not isinstance(source, str) or of_a_file or is_url(source) or os.path.isfile(source):  # noqa: PTH113
        return None
    return engine.owners_table(source)


def _from_object(engine: DuckDB, source: Any) -> Rows:
    try:
        if _library(source) == "pandas" and hasattr(source, "columns"):
            # Arrow would share the frame's memory, which the user may still change.
            named = [name for name in source.index.names if name and name not in source.columns]
            frame = (source.reset_index(named) if named else source).copy(deep=True)
            source = pa.Table.from_pandas(frame, preserve_index=False)
        elif _library(source) == "polars":
            source = _copied(source.lazy().collect().to_arrow())
        elif isinstance(source, Relation):
            source = scans.stream(source)
        elif isinstance(source, dict):
            source = _copied(pa.table(source))
        elif isinstance(source, pa.RecordBatch):
            source = pa.table(source)
        elif _library(source) == "pyarrow" and hasattr(source, "scanner"):
            source = source.scanner().to_reader()
        elif _library(source) == "pyarrow" and hasattr(source, "projected_schema"):
            source = source.to_reader()
        if isinstance(source, pa.Table):
            return from_table(engine, source)
        if hasattr(source, "__arrow_c_stream__"):
            return from_reader(engine, pa.RecordBatchReader.from_stream(source))
    except SplitError:
        raise
    except (pa.ArrowException, OSError, OverflowError, TypeError, ValueError) as error:
        raise_if_interrupt(error)
        shape = " A dict maps column names to lists of one length." * isinstance(source, dict)
        cause = "; ".join(map(str, error.args)).rstrip(".")
        raise SplitError(f"Cannot read the source: {cause}.{shape}") from None
    raise SplitError(
        f"Cannot read a {type(source).__name__}. A source is a path, a list of paths, Arrow data, "
        "a pandas, Polars or Spark frame, a DuckDB relation, or a table name with connection=..."
    )


def _copied(table: pa.Table) -> pa.Table:
    """A column of numbers may be the memory of a NumPy array, which the user can still change."""
    columns = [
        pa.concat_arrays(c.chunks) if c.num_chunks and pa.types.is_primitive(c.type) else c
        for c in table.columns
    ]
    return pa.table(columns, schema=table.schema)


def _library(source: object) -> str:
    """The frame library of an object or its base classes, told without importing any."""
    modules = [kind.__module__.partition(".")[0] for kind in type(source).__mro__]
    return next((m for m in modules if m in ("pandas", "polars", "pyspark", "pyarrow")), "")
