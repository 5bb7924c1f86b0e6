"""From rows and the reading options to a log without its incomplete rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from sqlsplit.core.log.added_keys import with_added_keys
from sqlsplit.core.log.events import Ties
from sqlsplit.core.log.key_checks import with_checked_keys
from sqlsplit.core.log.remembered import terms_of, with_remembered
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import find_column, find_keys
from sqlsplit.core.rows.options import Keys, ReadOptions, as_json
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.rows.types import is_text

# A reader's function that parses a time column of text. The core knows no spelling of a time.
TimeParser: TypeAlias = Callable[[Rows, Keys, ReadOptions], Rows]


def keyed(rows: Rows, options: ReadOptions, parse: TimeParser) -> tuple[Rows, Keys]:
    """The keys of rows that came with their types, and the rows with a time that sorts."""
    options.refuse_those_for_text()
    options = with_remembered(options, rows)
    keys = find_keys(rows.schema.names, options)
    return _with_time(rows, keys, options, parse), keys


def new_log(rows: Rows, keys: Keys, options: ReadOptions) -> LogState:
    options = options.as_lists() if rows.from_lists else with_remembered(options, rows)
    rows, keys = with_added_keys(rows, keys, options)
    order = _ties(rows, options.ties, options.tie_seed)
    source: dict[str, Any] = {"options": options.recorded}
    if step := terms_of(rows).get("looked_ahead"):
        source["looked_ahead"] = step
    log = LogState(rows, keys, order, options.time_unit, source=source)
    return with_checked_keys(log, "missing", {})


def rekeyed(log: LogState, arguments: Mapping[str, Any], parse: TimeParser) -> LogState:
    """The log with other keys, and a change "rekey" that removes the rows that lack one.

    `arguments` are reading options, and None keeps what the log has. A new time does not inherit
    the old one's format or unit.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    old, ties = log.keys, log.ties.columns or log.ties.rule
    time = [old.time, old.clock] if old.clock else old.time
    kept = {"user": old.user, "item": old.item, "time": time, "ties": ties}
    options = replace(ReadOptions.of(kept | given), timeless=True)
    keys = find_keys(log.rows.schema.names, options)
    rows = _with_time(log.rows, keys, options, parse)
    order = _ties(rows, options.ties, log.ties.seed)
    unit = given.get("time_unit", log.time_unit if keys.time == old.time else None)
    log = replace(log, rows=rows, keys=keys, ties=order, time_unit=unit, _found={})
    return with_checked_keys(log, "rekey", {k: as_json(v) for k, v in arguments.items()})


def _with_time(rows: Rows, keys: Keys, options: ReadOptions, parse: TimeParser) -> Rows:
    spelled = keys.time is not None and is_text(rows.schema.field(keys.time).type)
    if spelled or options.time_format is not None:
        return parse(rows, keys, options)
    return rows


def _ties(rows: Rows, ties: str | Sequence[str] | None, seed: int) -> Ties:
    if ties is None or isinstance(ties, str):
        return Ties(ties or "input", seed)
    return Ties("columns", 0, tuple(find_column(rows.schema.names, c, "ties") for c in ties))
