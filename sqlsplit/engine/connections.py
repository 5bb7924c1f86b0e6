"""DuckDB's connections, and what its errors mean."""

from __future__ import annotations

import atexit
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeAlias

import duckdb

from sqlsplit.engine.templates import expression
from sqlsplit.errors import QueryError, SplitError, raise_if_interrupt

Connection: TypeAlias = duckdb.DuckDBPyConnection
Relation: TypeAlias = duckdb.DuckDBPyRelation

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
    if temp_dir is not None and not Path(temp_dir).is_dir():
        raise SplitError(f"The folder to spill to does not exist: {temp_dir}")
    spill = Path(temp_dir or tempfile.gettempdir()).absolute() / f"sqlsplit-{uuid.uuid4().hex}"
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    settings = {"temp_directory": str(spill), "memory_limit": memory_limit, "threads": threads}
    try:
        return duckdb.connect(config={k: v for k, v in settings.items() if v is not None})
    except duckdb.Error as error:
        raise SplitError(f"memory_limit={memory_limit!r}, threads={threads!r}: {error}") from None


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
