"""What reading, and a change of keys, ask of the key columns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from sqlsplit.engine.steps import Step
from sqlsplit.errors import SplitError, warn
from sqlsplit.log.clock import PER_SECOND
from sqlsplit.log.state import Change, LogState


def with_checked_keys(log: LogState, step: str, arguments: Mapping[str, Any]) -> LogState:
    """The log after a step that removes the rows with a missing key."""
    for column in (log.keys.user, log.keys.item):
        if pa.types.is_nested(kind := log.rows.schema.field(column).type):
            raise SplitError(f"The id column {column!r} holds {kind}. A row needs one id each.")
    if log.keys.time and log.keys.clock:
        _check_date_and_clock(log, log.keys.time, log.keys.clock)
    elif log.has_times and log.clock.per_second is None:
        _warn_of_odd_numbers(log)
    incomplete, size = _incomplete(log)
    return log.after(Change(step, arguments, incomplete if size else None, size))


def _check_date_and_clock(log: LogState, date: str, clock: str) -> None:
    if log.clock.per_second is None:
        raise SplitError(
            f"The first time column {date!r} holds numbers, and a clock needs a date. "
            "If they are dates, pass a time_format such as '%Y%m%d'."
        )
    log.engine.check(
        "keys.date_and_clock",
        source=log.rows.view_of([date, clock]),
        clock=log.clock,
        date=log.rows.names[date],
        time_of_day=log.rows.names[clock],
        labels=[date, clock],
    )


def _warn_of_odd_numbers(log: LogState) -> None:
    (first, last), units = log.extremes, {size: unit for unit, size in PER_SECOND.items()}
    runs = f"The time column {log.keys.time!r} runs from {first} to {last}"
    if math.inf in (abs(first or 0), abs(last or 0)):
        warn(f"{runs}, and no duration can be measured from there. Drop those rows with where.")
    # Times of one unit within 1980 to 2100 differ by a factor of 13 at most.
    elif log.time_unit is None and first and last > 20 * first > 0:
        [span] = log.engine.records("times.span", events=log.events(everything=True))
        early, late = units.get(span["first_unit"]), units.get(span["last_unit"])
        if early and late and early != late:
            warn(
                f"{runs}, which look like times in {early!r} and in {late!r}. Mixed units put "
                "rows in a wrong order: convert them to one. If they are one, pass time_unit=..."
            )


def _incomplete(log: LogState) -> tuple[Step | None, int]:
    # A blank clock is missing too.
    if log.rows.complete >= set(vars(log.keys).values()) - {None} and not log.keys.clock:
        return None, 0
    incomplete = log.engine.table("missing", "keys.missing", events=log.events())
    found = log.engine.records("outcomes.counts", step=incomplete)
    for kind in found:
        role = kind["outcome"].removeprefix("missing_")
        where = f", first in row {kind['first_pos'] + 1:,}" if log.engine.has_input_order else ""
        columns = [getattr(log.keys, role), log.keys.clock if role == "time" else None]
        problem = (
            f"{kind['size']:,} of {log.size:,} rows have no {role} in the column "
            f"{' or '.join(map(repr, filter(None, columns)))}{where}."
        )
        if log.options.get("missing") == "error":
            raise SplitError(f"{problem} missing='drop' would drop them.")
        warn(f"{problem} They are dropped as {kind['outcome']}.")
    return incomplete, sum(kind["size"] for kind in found)
