"""From a source and the reading options to a log without its incomplete rows."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from sqlsplit.arguments import Column, Kind, Natural, Parameters, Result, Seed, Text, checked
from sqlsplit.engine.base import Engine
from sqlsplit.engine.connections import Connection
from sqlsplit.errors import SplitError
from sqlsplit.log.key_checks import with_checked_keys
from sqlsplit.log.state import LogState, Ties
from sqlsplit.source.columns import ReadOptions, find_column, find_keys
from sqlsplit.source.opening import engine_for, open_source
from sqlsplit.source.rows import Rows
from sqlsplit.source.text import with_parsed_time

Source: TypeAlias = Any
TimeUnit: TypeAlias = Literal["s", "ms", "us", "ns"]


class _OneOrTwo(Kind):
    def fits(self, value: Any) -> bool:
        return isinstance(value, str) or (_is_names(value) and len(value) <= 2)


TimeColumns: TypeAlias = Annotated[
    str | Sequence[str], _OneOrTwo("column", "the name of a column, or those of a date and a clock")
]


class Options(TypedDict, total=False):
    """The keyword arguments of `read`."""

    user: str | None
    item: str | None
    time: str | Sequence[str] | None
    names: Sequence[str] | None
    delimiter: str | None
    encoding: str | None
    time_format: str | None
    time_unit: TimeUnit | None
    ties: str | Sequence[str]
    tie_seed: int
    missing: Literal["drop", "error"]
    quote: str | None
    escape: str | None
    skip: int | None
    comment: str | None
    header: bool | None
    lists: bool
    ordered: bool
    table: str | None
    filesystem: Any
    connection: Connection | None


@checked
def open_log(
    source: Source,
    engine: Engine | None = None,
    *,
    user: Column | None = None,
    item: Column | None = None,
    time: TimeColumns | None = None,
    names: Sequence[str] | None = None,
    delimiter: Text | None = None,
    encoding: Text | None = None,
    time_format: Text | None = None,
    time_unit: TimeUnit | None = None,
    ties: str | Sequence[str] = "input",
    tie_seed: Seed = 0,
    missing: Literal["drop", "error"] = "drop",
    quote: Text | None = None,
    escape: Text | None = None,
    skip: Natural | None = None,
    comment: Text | None = None,
    header: bool | None = None,
    lists: bool = False,
    ordered: bool = False,
    table: Text | None = None,
    filesystem: Any = None,
    connection: Connection | None = None,
) -> LogState:
    """Read a source, on `engine` if it must meet another.

    Args:
        user: The user column, if it has no usual name.
        item: The item column, if it has no usual name.
        time: The time column, if it has no usual name; or a date column and a clock column.
        names: The column names of a file with no header.
        delimiter: The field separator, if it is not found unaided; whitespace for any run of it.
        encoding: The text encoding, if it is not UTF-8.
        time_format: A strptime pattern, for dates that fit two readings.
        time_unit: The unit of a numeric time, if its values do not tell.
        ties: The order of a user's rows at equal times: input, hash, or a list of columns.
        tie_seed: The seed that orders equal times when ties are hashed.
        missing: What to do with a row that has no user, item or time.
        quote: The character that encloses a field, if it is not "; empty for none.
        escape: The character before a quote within a field, if it is not a second quote.
        skip: How many lines at the top of each file to pass over.
        comment: The character that makes the rest of a line a comment.
        header: Whether the first line is a header. With names, they replace it.
        lists: Each line is a user and then their items, in order.
        ordered: The log has no time, and a later row is later.
        table: The table or view to read, if the source is a .duckdb file.
        filesystem: The pyarrow or fsspec file system that holds the source.
        connection: Your DuckDB connection, for its tables, memory limit and threads.
    """
    given = dict(locals())
    if names is not None and not _is_names(names):
        raise SplitError(f"names must be a list of column names, not {names!r}.")
    _check_ties(ties)
    recorded = _recorded(given)
    if ordered or lists:
        _check_ordered("lists" if lists else "ordered", recorded)
    columns = None if names is None else tuple(names)
    time, clock = _date_and_clock(time)
    options = ReadOptions(
        user,
        item,
        time,
        columns,
        delimiter,
        encoding,
        time_format,
        clock=clock,
        quote=quote,
        escape=escape,
        skip=skip,
        comment=comment,
        header=header,
        lists=lists,
        ordered=ordered,
        table=table,
        filesystem=filesystem,
        timed=not (ordered or lists),
    )
    reader = engine or engine_for(source, connection)
    if ordered and not reader.has_input_order:
        raise SplitError(
            "ordered=True needs an input order, which a Spark DataFrame lacks. "
            "Name a column that numbers the rows with time=..."
        )
    rows, keys = open_source(reader, source, options)
    if engine is None:
        rows.engine.expect(rows.size)
    order = _ties(rows, ties, tie_seed)
    log = LogState(rows, keys, order, time_unit, source={"options": recorded})
    return with_checked_keys(log, "missing", {})


def rekeyed(log: LogState, arguments: Mapping[str, Any]) -> LogState:
    """The log with other keys, and a change "rekey" that removes the rows that lack one.

    `arguments` has any of user, item, time, ties, tie_seed, time_format and time_unit; None keeps
    what the log has. A new time does not inherit the old one's format or unit.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    rows, old = log.rows, log.keys
    time, clock = _date_and_clock(given["time"]) if "time" in given else (old.time, old.clock)
    options = ReadOptions(
        given.get("user", old.user),
        given.get("item", old.item),
        time,
        clock=clock,
        time_format=given.get("time_format"),
        timed=False,
    )
    keys = find_keys(rows.schema.names, options)
    rows = with_parsed_time(rows, keys, options)
    _check_ties(ties := given.get("ties", log.ties.columns or log.ties.rule))
    order = _ties(rows, ties, given.get("tie_seed", log.ties.seed))
    unit = given.get("time_unit", log.time_unit if keys.time == old.time else None)
    log = replace(log, rows=rows, keys=keys, ties=order, time_unit=unit, _found={})
    return with_checked_keys(
        log, "rekey", {name: _plain(value) for name, value in arguments.items()}
    )


def reads(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """`checked`, for a function that also takes the reading options. Its help lists them."""
    inner, own = checked(function), inspect.signature(function).parameters

    @wraps(inner)
    def call(*positional: Parameters.args, **named: Parameters.kwargs) -> Result:
        if unknown := [name for name in named if name not in {*own, *Options.__annotations__}]:
            raise TypeError(
                f"{unknown[0]!r} is neither an argument of this function (see its help) nor a "
                f"reading option: {', '.join(Options.__annotations__)}."
            )
        return inner(*positional, **named)

    options = (inspect.getdoc(open_log) or "").partition("Args:")[2]
    call.__doc__ = (inspect.getdoc(function) or "").replace(
        "\n\n>>>", f"\n\nReading options:{options}\n\n>>>", 1
    )
    return call


def _is_names(value: object) -> bool:
    listed = isinstance(value, list | tuple) and len(value) > 0
    return listed and all(isinstance(name, str) for name in value)  # type: ignore[attr-defined]


def _plain(value: object) -> object:
    return list(value) if isinstance(value, list | tuple) else value


def _recorded(given: Mapping[str, object]) -> dict[str, object]:
    """The options that differ from their defaults, but for those that say where the source is."""
    defaults = inspect.signature(open_log).parameters
    return {
        name: _plain(given[name])
        for name in Options.__annotations__
        if name not in ("connection", "filesystem") and given[name] != defaults[name].default
    }


def _date_and_clock(time: str | Sequence[str] | None) -> tuple[str | None, str | None]:
    if time is None or isinstance(time, str):
        return time, None
    return time[0], time[1] if len(time) > 1 else None


def _check_ordered(option: str, given: Mapping[str, object]) -> None:
    for other in ("time", "time_format", "time_unit", "ties"):
        if given.get(other, "input") != "input":
            raise SplitError(
                f"{option}=True says that the log has no time, and that the input's order counts. "
                f"Leave out either it or {other}."
            )


def _check_ties(ties: object) -> None:
    if not (_is_names(ties) or (isinstance(ties, str) and ties in ("input", "hash"))):
        raise SplitError(f"ties must be 'input', 'hash' or a list of columns, not {ties!r}.")


def _ties(rows: Rows, ties: str | Sequence[str], seed: int) -> Ties:
    if isinstance(ties, str):
        return Ties(ties, seed)
    return Ties("columns", 0, tuple(find_column(rows.schema.names, c, "ties") for c in ties))
