"""`Log` and `read`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Unpack

import pyarrow as pa

from sqlsplit.engine.duck import DuckDB
from sqlsplit.errors import QueryError, SplitError
from sqlsplit.log import masks
from sqlsplit.log.arguments import Pause, Positive, Text, checked, spelled
from sqlsplit.log.reading import Options, Source, open_log
from sqlsplit.log.state import Change, LogState
from sqlsplit.words import counted


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """An interaction log, made by `read`. Cleaning returns a new one."""

    _state: LogState

    def where(self, sql: Text) -> Log:
        """Keep the rows that match.

        Args:
            sql: A SQL condition on the log's columns, such as "rating >= 4".
        """
        log, arguments = self._state, checked(Log.where, locals())
        try:
            removed = log.decide("where", "cleaning/where", rows=log.rows, condition=sql)
        except QueryError as error:
            raise SplitError(f"where({sql!r}) failed: {error}") from None
        return Log(log.after(log.change("where", arguments, removed)))

    def dedup(self, keep: Literal["first", "last"] = "first") -> Log:
        """Keep one row for each user and item.

        Args:
            keep: Which of them, in time.
        """
        return self._clean(Log.dedup, locals())

    def drop_repeats(self) -> Log:
        """Remove a row whose item is that of the user's previous row."""
        self._state.need_time("drop_repeats")
        return self._clean(Log.drop_repeats, locals())

    def k_core(
        self,
        k: Positive | None = None,
        *,
        min_user_rows: Positive | None = None,
        min_item_rows: Positive | None = None,
    ) -> Log:
        """Remove users and items with too few rows, again and again, until none is left.

        Args:
            k: The fewest rows that a user or an item may have.
            min_user_rows: The same for users alone, in place of k.
            min_item_rows: The same for items alone, in place of k.
        """
        return self._clean(Log.k_core, locals())

    def sessionize(self, gap: Pause) -> Log:
        """Add the column session_id, numbered from 0 across the log.

        Args:
            gap: A pause longer than this starts a new session.
        """
        log, arguments = self._state, checked(Log.sessionize, locals())
        log.refuse_column("session_id", "sessionize")
        sessions = log.decide(
            "sessions", "cleaning/sessionize", **log.bind(Log.sessionize, arguments)
        )
        column = pa.field("session_id", pa.int64())
        rows = log.rows.with_columns([column], "input", "log/with_sessions", sessions=sessions)
        return Log(replace(log, rows=rows).after(Change("sessionize", arguments, None, 0)))

    @cached_property
    def table(self) -> pa.Table:
        """The kept rows in input order; a DataFrame for a Spark source."""
        log = self._state
        if not isinstance(engine := log.engine, DuckDB):
            return log.rows.frame("log/kept", events=log.events)
        [(_, whole)] = log.rows.batches(whole=True)
        if not log.removed:
            return whole
        return masks.select(whole, masks.Outcomes.of(engine, log.removed, 0, len(whole)).none())

    def stats(self) -> dict[str, Any]:
        """Rows, users, items, density, time span, and the shares of tied and repeated rows."""
        log = self._state
        [stats] = log.engine.records("log/stats", events=log.events)
        stats |= {key: log.clock.shown(stats[key]) for key in ("first_time", "last_time")}
        return stats | ({"tied_share": None} if log.keys.time is None else {})

    def __repr__(self) -> str:
        log = self._state
        steps = [spelled(change.name, change.arguments) for change in log.changes[1:]]
        return f"<{'.'.join([spelled('Log', vars(log.keys)), *steps])}: {counted(log.size, 'row')}>"

    def _clean(self, method: Callable[..., Log], values: Mapping[str, object]) -> Log:
        log, name, arguments = self._state, method.__name__, checked(method, values)
        removed = log.decide(name, f"cleaning/{name}", **log.bind(method, arguments))
        return Log(log.after(log.change(name, arguments, removed)))


CLEANING: tuple[Callable[..., Log], ...] = (
    Log.where,
    Log.dedup,
    Log.drop_repeats,
    Log.k_core,
    Log.sessionize,
)


def read(source: Source, **options: Unpack[Options]) -> Log:
    """Read a log from files, Arrow, pandas, Polars, DuckDB or Spark.

    The options are `user`, `item`, `time`, `names`, `delimiter`, `encoding`, `time_format`,
    `time_unit`, `ties`, `tie_seed`, `missing` and `connection`; see docs/reading.md.
    """
    check_options(options)
    if not isinstance(source, Log):
        return Log(open_log(source, **options))
    if options:
        raise SplitError(f"The source is a Log already. Pass {', '.join(options)} to read instead.")
    return source


def check_options(options: Mapping[str, object]) -> None:
    if unknown := [name for name in options if name not in Options.__annotations__]:
        known = ", ".join(Options.__annotations__)
        raise TypeError(
            f"{unknown[0]!r} is neither an argument of this function (see its help) nor a reading "
            f"option: {known}."
        )
