"""Checked arguments as templates take them: exact shares, columns by name, times on the clock."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from sqlsplit.core.arguments import arguments_of, decimal, number, seconds
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.clock import PER_SECOND, Ticks
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import find_column


def bind(
    log: LogState, function: Callable[..., object], arguments: Mapping[str, Any]
) -> dict[str, Any]:
    values, columns = {}, log.rows.schema.names
    for blank in (blank for each in arguments_of(function) for blank in each.blanks):
        value, kind = arguments[blank.argument], blank.kind
        if value is None or not kind.fits(value):
            value = blank.unset if blank.either else None
        elif kind.name == "share":
            value = decimal(Fraction(str(value)))
        elif kind.timed:
            value = _ticks(log, blank.argument, value, kind.name)
        elif kind.name == "column":
            value = find_column(columns, value, blank.argument)
        elif kind.name == "columns":
            value = tuple(find_column(columns, name, blank.argument) for name in value)
        values[blank.name] = value
    return values


def _ticks(log: LogState, name: str, value: object, kind: str) -> Ticks:
    """The macros' twin is sqlsplit_on_clock, in sql/internal/macros/arguments.sql."""
    log.need_clock(name)
    stated, plain = PER_SECOND.get(log.time_unit or ""), number(value)
    if plain is None:
        per_second = log.clock.per_second or stated or log.found_unit(name, value)
        return log.clock.ticks((seconds(kind, value) or Fraction()) * per_second)
    if log.clock.per_second is None or (plain == 0 and kind == "duration"):
        return log.clock.ticks(plain)
    if stated is None:
        example = "7d" if kind == "duration" else "2021-03-01"
        raise SplitError(
            f"{name}={value} is a plain number, but {log.keys.time!r} holds dates. Write it "
            f"like {example!r}, or give its unit with time_unit=..."
        )
    return log.clock.ticks(plain * log.clock.per_second / stated)
