"""Which reader a source needs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, cast

import pyarrow as pa

from sqlsplit.core.engine.base import Engine
from sqlsplit.core.engine.connections import Relation
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, raise_if_interrupt
from sqlsplit.core.log.opening import keyed, new_log
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.columns import distinct_names
from sqlsplit.core.rows.options import TEXT_OPTIONS, Keys, ReadOptions, Source
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers import mappings
from sqlsplit.readers.database import stream
from sqlsplit.readers.files import from_paths
from sqlsplit.readers.locations import is_url
from sqlsplit.readers.parquet import from_reader
from sqlsplit.readers.sparse import cells_of
from sqlsplit.readers.text import with_parsed_time

_LIBRARIES = ("pandas", "polars", "pyspark", "pyarrow", "scipy")


def open_log(source: Source, engine: Engine, options: ReadOptions) -> LogState:
    return new_log(*open_source(engine, source, options), options)


def open_source(engine: Engine, source: Source, options: ReadOptions) -> tuple[Rows, Keys]:
    """A snapshot of the source, with a time column of text parsed."""
    if isinstance(engine, DuckDB) == is_spark(source):
        raise SplitError("Spark DataFrames cannot be mixed with other sources.")
    if not isinstance(engine, DuckDB):
        options.refuse_those_for_paths()
        if options.ordered:
            raise SplitError(
                "ordered=True needs an input order, which a Spark DataFrame lacks. "
                "Name a column that numbers the rows with time=..."
            )
        rows = cast(Any, engine).rows_of(source)
    elif (table := _named_table(engine, source, options)) is not None:
        rows = _from_object(engine, table)
    elif isinstance(source, str | os.PathLike | list | tuple):
        return from_paths(engine, source, options)
    elif _is_dict(source) and mappings.maps_users(source, options):
        options.refuse_those_for_paths()
        options.refuse_those_for_text(but=("names", "lists"))
        return mappings.as_rows(engine, mappings.table_of(source), options)
    else:
        options.refuse_those_for_paths()
        rows = _from_object(engine, source)
    return keyed(rows, options, with_parsed_time)


def is_spark(source: object) -> bool:
    return _library(source) == "pyspark"


def _is_dict(source: object) -> bool:
    """One kind of sparse matrix is a dict too."""
    return isinstance(source, Mapping) and _library(source) != "scipy"


def _named_table(engine: DuckDB, source: object, options: ReadOptions) -> Relation | None:
    of_a_file = options.filesystem is not None or options.table is not None
    # Unlike Path's, this test takes a name that is too long for a file.
    if not isinstance(source, str) or of_a_file or is_url(source) or os.path.isfile(source):  # noqa: PTH113
        return None
    return engine.owners_table(source)


def _from_object(engine: DuckDB, source: Any) -> Rows:
    try:
        if _library(source) == "pandas" and hasattr(source, "reset_index"):
            source = source.to_frame() if source.ndim == 1 else source
            # Arrow would share the frame's memory, which the user may still change.
            named = [name for name in source.index.names if name and name not in source.columns]
            frame = (source.reset_index(named) if named else source).copy(deep=True)
            frame.columns = distinct_names([str(name) for name in frame.columns])
            source = pa.Table.from_pandas(frame, preserve_index=False)
        elif _library(source) == "polars":
            source = _copied(source.lazy().collect().to_arrow())
        elif isinstance(source, Relation):
            source = stream(source)
        elif _library(source) == "scipy" and hasattr(source, "tocoo"):
            source = cells_of(source)
        elif isinstance(source, dict):
            source = _copied(pa.table(source))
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
        "a pandas, Polars or Spark frame, a dict, a sparse matrix, a DuckDB relation, or a table "
        "name with connection=..."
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
    return next((module for module in modules if module in _LIBRARIES), "")


def for_typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that read the same rows once they are no longer text."""
    kept = {k: v for k, v in options.items() if k not in TEXT_OPTIONS}
    return kept | ({"ordered": True} if options.get("lists") else {})
