"""DuckDB's connections, what its errors mean, and how each version scans Arrow."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
import pyarrow as pa

from sqlsplit.core.engine import forks
from sqlsplit.core.engine.templates import expression
from sqlsplit.core.errors import QueryError, SplitError, raise_if_interrupt

Connection: TypeAlias = duckdb.DuckDBPyConnection
Relation: TypeAlias = duckdb.DuckDBPyRelation

BEFORE_2 = duckdb.__version__.startswith("1.")
# DuckDB 1.5 pushes the filters of joins into Arrow scans that cannot apply them, and then fails.
MUST_COPY = BEFORE_2
ROW_GROUP = 122_880

_FULL_DISK = (
    "The folder that DuckDB spills to is full. Point temp_directory on the connection (--temp-dir "
    "for the command) at a larger disk, or raise max_temp_directory_size or memory_limit."
)
_ADVICE = {
    "max_temp_directory_size": _FULL_DISK,
    "No space left": _FULL_DISK,
    "Out of Memory Error": (
        "DuckDB ran out of memory. Raise memory_limit or lower threads on the connection "
        "(--memory-limit and --threads for the command)."
    ),
    "configuration has been locked": (
        "The connection has lock_configuration set, so sqlsplit cannot fix the time zone and the "
        "sort order for its own cursor. Pass a connection that is not locked, or none."
    ),
}


def connect(
    memory_limit: str | None = None, threads: int | None = None, temp_dir: str | None = None
) -> Connection:
    """An in-memory database that spills to a folder of its own, which goes at exit."""
    parent = Path(temp_dir or tempfile.gettempdir())
    try:
        spill = forks.private_folder(parent, owner=connect)
    except OSError as error:
        raise SplitError(f"Cannot spill to {parent}: {error.strerror}.") from None
    settings = {"temp_directory": str(spill), "memory_limit": memory_limit, "threads": threads}
    try:
        connection = duckdb.connect(config={k: v for k, v in settings.items() if v is not None})
    except duckdb.Error as error:
        raise SplitError(f"memory_limit={memory_limit!r}, threads={threads!r}: {error}") from None
    forks.connections.add(connection)
    return connection


@cache
def private_connection(process: int) -> Connection:
    """One database a process: opening one takes longer than splitting a small log."""
    return connect().execute(expression("duckdb", "engine.own_settings"))


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, RuntimeError, UnicodeDecodeError) as error:
        if isinstance(error, duckdb.InterruptException):
            raise KeyboardInterrupt from None
        raise_if_interrupt(error)
        text = str(error)
        for sign, advice in _ADVICE.items():
            if sign in text:
                raise SplitError(f"{advice} {text.splitlines()[0]}") from None
        raise QueryError(text.partition("\n\nLINE ")[0]) from None


class Scannable:
    """A table that DuckDB scans directly, which is faster than through a dataset."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __arrow_c_schema__(self) -> Any:
        return self._table.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self._table.to_reader(ROW_GROUP).__arrow_c_stream__()
