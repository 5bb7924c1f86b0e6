"""Which reader a source needs."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.engine import scans
from sqlsplit.engine.base import Engine
from sqlsplit.engine.connections import Connection, Relation
from sqlsplit.engine.duck import DuckDB
from sqlsplit.errors import SplitError, raise_if_interrupt
from sqlsplit.source.arrow import from_table
from sqlsplit.source.columns import Keys, ReadOptions, find_keys
from sqlsplit.source.parquet import from_parquet, from_stream
from sqlsplit.source.rows import Rows
from sqlsplit.source.text import from_text, with_parsed_time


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

        rows = from_frame(engine, source)
    elif (table := _named_table(engine, source)) is not None:
        rows = _from_object(engine, table)
    elif isinstance(source, str | os.PathLike | list | tuple):
        files, folder = _files(source)
        kinds = {_is_parquet(file) for file in files}
        if kinds == {False}:
            return from_text(engine, files, options)
        if False in kinds:
            raise SplitError(f"{source} mixes Parquet with other files. Read one kind at a time.")
        rows = from_parquet(engine, files, folder)
    else:
        rows = _from_object(engine, source)
    for option in ("names", "delimiter", "encoding"):
        if getattr(options, option) is not None:
            raise SplitError(f"{option} is for text files, and this source is not one.")
    keys = find_keys(rows.schema.names, options)
    return with_parsed_time(rows, keys, options), keys


def _named_table(engine: DuckDB, source: object) -> Relation | None:
    if not isinstance(source, str) or Path(source).is_file():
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
            reader = pa.RecordBatchReader.from_stream(source)
            return from_stream(engine, reader.schema, _tables(reader))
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


def _tables(reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
    return (pa.Table.from_batches([batch]) for batch in reader)


def _library(source: object) -> str:
    """The frame library of an object or its base classes, told without importing any."""
    modules = [kind.__module__.partition(".")[0] for kind in type(source).__mro__]
    return next((m for m in modules if m in ("pandas", "polars", "pyspark", "pyarrow")), "")


def _files(source: str | os.PathLike[str] | Sequence[Any]) -> tuple[list[Path], Path | None]:
    """The files in input order, and their folder if the source is one."""
    if not isinstance(source, str | os.PathLike):
        if not source or not all(isinstance(path, str | os.PathLike) for path in source):
            raise SplitError("A list as a source must hold one or more paths.")
        return [file for path in source for file in _files(path)[0]], None
    path = Path(source).expanduser().absolute()
    if path.is_dir():
        files = [
            file
            for file in sorted(path.rglob("*"))
            if not any(level.startswith((".", "_")) for level in file.relative_to(path).parts)
            and file.is_file()
        ]
        if (path / "manifest.json").exists():
            raise SplitError(f"{source} holds a written split. Open it with sqlsplit.load.")
        if not files or not all(map(_is_parquet, files)):
            raise SplitError(
                f"{source} is a folder, but not one of Parquet files alone. "
                f"Name a file, or a pattern such as {str(Path(source) / '*.csv')!r}."
            )
        return files, path
    if path.exists():
        if not path.is_file():
            raise SplitError(f"{source} is not a regular file. Save it to one first.")
        return [path], None
    matches = glob.glob(str(Path(source).expanduser()), recursive=True)  # noqa: PTH207
    if files := sorted(Path(match).absolute() for match in matches if Path(match).is_file()):
        return files, None
    raise SplitError(f"No such file, and no table of that name in the connection: {source}")


def _is_parquet(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return file.suffix.lower() in (".parquet", ".pq") or opened.read(4) == b"PAR1"
    except OSError as error:
        raise SplitError(f"Cannot read {file}: {error.strerror}.") from None
