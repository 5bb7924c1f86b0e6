"""`Log` and `read`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pyarrow as pa

from sqlsplit.core import speed
from sqlsplit.core.arguments import Column, Columns, Pause, Positive, Text, checked, spelled
from sqlsplit.core.catalogue import BEFORE, registered
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log import expressions
from sqlsplit.core.log.opening import keyed, new_log, rekeyed
from sqlsplit.core.log.state import Change, LogState
from sqlsplit.core.rows import masks
from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.options import Keys, ReadOptions, Source, TimeUnit, reads
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.rules import cleaning
from sqlsplit.core.rules.binding import bind
from sqlsplit.core.rules.rule import Rule
from sqlsplit.core.rules.running import run
from sqlsplit.core.words import counted


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """An interaction log, made by `read`. Cleaning returns a new one.

    >>> sqlsplit.read({"user": [1, 1], "item": [7, 7]}).dedup()
    <Log(user='user', item='item').dedup(keep='first'): 1 row>
    """

    _state: LogState

    @registered(BEFORE)
    @checked
    def where(self, sql: Text) -> Log:
        """Keep the rows that match.

        Args:
            sql: A SQL condition on the log's columns, such as "rating >= 4". It may hold window
                functions, and sees input_row, user_id, item_id and timestamp.

        >>> sqlsplit.read({"user": [1, 2], "item": [7, 8]}).where("item > 7").table.to_pylist()
        [{'user': 2, 'item': 8}]
        """
        log = self._state
        windowed = expressions.has_window(sql)
        removed = expressions.run(log, "where", sql, condition=Sql(sql), windowed=windowed)
        return Log(log.after(log.change("where", {"sql": sql}, removed)))

    @registered(BEFORE)
    @checked
    def derive(self, /, **columns: str) -> Log:
        """Add columns, each from a SQL expression.

        Args:
            columns: For each new name, an expression such as `where` takes.

        >>> sqlsplit.read({"user": [1], "item": [7]}).derive(odd="item % 2 = 1").table.to_pylist()
        [{'user': 1, 'item': 7, 'odd': True}]
        """
        if not columns or not all(isinstance(sql, str) for sql in columns.values()):
            raise SplitError(
                f'derive takes SQL as text, as in day="timestamp // 86400", not {columns}.'
            )
        log = self._state
        for name, sql in columns.items():
            log.refuse_column(name, "derive")
            values = expressions.run(log, "derive", sql, expression=Sql(sql))
            log = expressions.with_column(log, name, values, "derived")
        return Log(log.after(Change("derive", columns, None, 0)))

    @registered(BEFORE)
    @checked
    def rekey(
        self,
        *,
        user: Column | None = None,
        item: Column | None = None,
        time: Column | None = None,
        ties: str | Sequence[str] | None = None,
        time_format: Text | None = None,
        time_unit: TimeUnit | None = None,
    ) -> Log:
        """Go on with other key columns, such as sessions as users.

        Args:
            user: The user column from here on.
            item: The item column from here on.
            time: The time column from here on.
            ties: The order of rows at equal times from here on: input, reversed, hash, or columns.
            time_format: A strptime pattern for that time.
            time_unit: The unit of that time, if its values do not tell.

        >>> sqlsplit.read({"user": [1, 1], "item": [7, 8], "visit": [1, 2]}).rekey(user="visit")
        <Log(user='visit', item='item').rekey(user='visit'): 2 rows>
        """
        keys = {"user": user, "item": item, "time": time, "ties": ties}
        clock = {"time_format": time_format, "time_unit": time_unit}
        return Log(rekeyed(self._state, keys | clock, _parse_time))

    @registered(BEFORE)
    @checked
    def dedup(self, keep: Literal["first", "last"] = "first", *, by: Columns | None = None) -> Log:
        """Keep one row for each user and item, or for each event.

        Args:
            keep: Which of them, in time.
            by: The columns that make one event, such as its id, in place of the user and item.

        >>> log = sqlsplit.read({"user": [1, 1], "item": [7, 7], "time": [3, 4]})
        >>> log.dedup("last").table.to_pylist()
        [{'user': 1, 'item': 7, 'time': 4}]
        """
        return self._without(cleaning.DEDUP, keep=keep, by=by)

    @registered(BEFORE)
    @checked
    def drop_repeats(self) -> Log:
        """Remove a row whose item is that of the user's previous row.

        >>> log = sqlsplit.read({"user": [1] * 4, "item": list("aaba"), "time": [1, 2, 3, 4]})
        >>> log.drop_repeats().table["item"].to_pylist()
        ['a', 'b', 'a']
        """
        return self._without(cleaning.DROP_REPEATS)

    @registered(BEFORE)
    @checked
    def k_core(
        self,
        k: Positive | None = None,
        *,
        min_user_rows: Positive | None = None,
        min_item_rows: Positive | None = None,
        rounds: Positive | None = None,
        without_repeats: bool = False,
    ) -> Log:
        """Remove users and items with too few rows, again and again, until none is left.

        Args:
            k: The fewest rows that a user or an item may have.
            min_user_rows: The same for users alone, in place of k.
            min_item_rows: The same for items alone, in place of k.
            rounds: Stop after this many rounds, each of which counts users and items at once.
            without_repeats: Also remove immediate repeats in every round.

        >>> sqlsplit.read({"user": [1, 1, 2, 2, 3], "item": list("ababa")}).k_core(2).table.num_rows
        4
        """
        return self._without(
            cleaning.K_CORE,
            k=k,
            min_user_rows=min_user_rows,
            min_item_rows=min_item_rows,
            rounds=rounds,
            without_repeats=without_repeats,
        )

    @registered(BEFORE)
    @checked
    def sessionize(self, gap: Pause) -> Log:
        """Add the column session_id, numbered from 0 across the log.

        Args:
            gap: A pause longer than this starts a new session.

        >>> log = sqlsplit.read({"user": [1, 1, 1], "item": list("abc"), "time": [1, 2, 60]})
        >>> log.sessionize(10).table["session_id"].to_pylist()
        [0, 0, 1]
        """
        self._state.refuse_column("session_id", "sessionize")
        sessions = self._outcomes(cleaning.SESSIONIZE, gap=gap)
        log = expressions.with_column(self._state, "session_id", sessions, "session_id")
        return Log(log.after(Change("sessionize", {"gap": gap}, None, 0)))

    @cached_property
    def table(self) -> pa.Table:
        """The kept rows in input order; a DataFrame for a Spark source."""
        log = self._state
        if not isinstance(log.engine, DuckDB):
            return log.rows.frame("log.kept", events=log.events())
        [(_, whole)] = log.rows.batches(whole=True)
        return masks.select(whole, log.kept) if log.removed else whole

    @checked
    def stats(self) -> dict[str, Any]:
        """Rows, users, items, density, time span, and the shares of tied and repeated rows.

        >>> sqlsplit.read({"user": [1, 1, 2], "item": list("aba")}).stats()["density"]
        0.75
        """
        return self._state.stats(self._state.events())

    def __repr__(self) -> str:
        log = self._state
        steps = [spelled(change.name, change.arguments) for change in log.changes[1:]]
        return f"<{'.'.join([spelled('Log', vars(log.keys)), *steps])}: {counted(log.size, 'row')}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Log, (self._state,)

    def __deepcopy__(self, memo: object) -> Log:
        return Log(self._state)

    def _outcomes(self, rule: Rule, **arguments: object) -> Step:
        [result] = run(rule, self._state, bind(self._state, BEFORE[rule.name], arguments))
        outcomes: Step = result["outcomes"]
        return outcomes

    def _without(self, rule: Rule, **arguments: object) -> Log:
        log = self._state
        removed = self._outcomes(rule, **arguments)
        return Log(log.after(log.change(rule.name, rule.recorded(arguments), removed)))


@reads
def read(source: Source, **options: Any) -> Log:
    """Read a log from files, Arrow, pandas, Polars, DuckDB or Spark.

    Args:
        source: A path, pattern or list of paths; a table, frame or relation; or a dict of columns.

    >>> sqlsplit.read({"shopper": [1, 1], "item": [7, 8]}, user="shopper")
    <Log(user='shopper', item='item'): 2 rows>
    """
    stated = ReadOptions.of(options)
    if not isinstance(source, Log):
        return Log(opened(source, stated))
    if options:
        raise SplitError(f"The source is a Log already. Pass {', '.join(options)} to read instead.")
    return source


def opened(source: Source, options: ReadOptions) -> LogState:
    """A log on an engine of its own."""
    log = _open(source, options)
    speed.group_in_arrays(log.rows)
    return log


def _open(source: Source, options: ReadOptions) -> LogState:
    """The core reads an Arrow table by itself. Any other source needs a reader."""
    if isinstance(source, pa.Table):
        options.refuse_those_for_paths()
        rows = from_table(DuckDB(options.connection), source)
        return new_log(*keyed(rows, options, _parse_time), options)
    from sqlsplit.readers.sources import is_spark, open_log

    if not is_spark(source):
        return open_log(source, DuckDB(options.connection), options)
    if options.connection is not None:
        raise SplitError("connection is for DuckDB, but the source is a Spark DataFrame.")
    from sqlsplit.spark.engine import Spark

    return open_log(source, Spark(source), options)


def _parse_time(rows: Rows, keys: Keys, options: ReadOptions) -> Rows:
    from sqlsplit.readers.text import with_parsed_time

    return with_parsed_time(rows, keys, options)
