"""What reading, and a change of keys, ask of the key columns. The SQL is in sql/checks/keys.sql."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError, refuse, warn
from sqlsplit.core.log.state import Change, LogState
from sqlsplit.core.rows.columns import other_times
from sqlsplit.core.rows.types import is_text, value_type

# What databases and R write for no value, and then with what other programs print.
MISSING = ("", "NA", "N/A", "NULL", "\\N")
NULL_WORDS = (
    *MISSING,
    *("NaN", "nan", "NAN", "null", "Null", "None", "none", "<NA>", "#N/A", "n/a", "undefined"),
)
# By its width, a float holds every whole number below 2 to this power.
_EXACT_BITS = {16: 11, 32: 24, 64: 53}
# No Unix time since March 1973 is below this, but every clock in digits is.
_LEAST_INSTANT = 100_000_000
_MILLISECONDS_TO_1980 = 315_532_800_000


def with_checked_keys(log: LogState, step: str, arguments: Mapping[str, Any]) -> LogState:
    """The log after a step that removes the rows with a missing key."""
    if log.keys.time and log.keys.clock:
        _check_date_and_clock(log, log.keys.time, log.keys.clock)
    elif log.keys.time and log.clock.per_second is None and log.size:
        is_named = step == "rekey" or "time" in log.options
        _check_numeric_time(log, log.keys.time, is_named=is_named)
    with_gaps = [Sql(f"{role}_id") for role in ("user", "item") if _check_ids(log, role)]
    incomplete, size = _incomplete(log, with_gaps)
    return log.after(Change(step, arguments, incomplete if size else None, size))


def _check_ids(log: LogState, role: str) -> bool:
    """Returns whether the column holds null words that stand for no id."""
    column = getattr(log.keys, role)
    kind = value_type(log.rows.schema.field(column).type)
    if pa.types.is_nested(kind):
        raise SplitError(f"The id column {column!r} holds {kind}. Unnest it, to one id a row.")
    null_words, exact = log.options.get("null_words"), log.options.get("exact_ids")
    values = {"events": log.events(), "id": Sql(f"{role}_id"), "column": column}
    if pa.types.is_floating(kind) and not exact:
        log.engine.guard("checks/keys.float_ids", bits=_EXACT_BITS[kind.bit_width], **values)
    if not is_text(kind):
        return False
    last = log.rows.size - 1
    odd_ids = log.engine.records("checks/keys.text_ids", words=NULL_WORDS, last=last, **values)
    problems = {odd["kind"]: odd["problem"] for odd in odd_ids}
    for found, problem in problems.items():
        is_settled = null_words if found == "word" else exact
        if found == "respelled" and not is_settled:
            log.engine.guard("checks/keys.twin_ids", **values)
        elif not is_settled:
            refuse(problem)
    return "word" in problems and null_words == "missing"


def _check_date_and_clock(log: LogState, date: str, clock: str) -> None:
    if log.clock.per_second is None:
        raise SplitError(
            f"The first time column {date!r} holds numbers, and a clock needs a date. "
            "If they are dates, pass a time_format such as '%Y%m%d'."
        )
    log.engine.check(
        "checks/keys.date_and_clock",
        source=log.rows.view_of([date, clock]),
        clock=log.clock,
        date=log.rows.names[date],
        time_of_day=log.rows.names[clock],
        labels=[date, clock],
    )


def _check_numeric_time(log: LogState, column: str, *, is_named: bool) -> None:
    first, last = (ts or 0 for ts in log.extremes)
    largest, kind = max(-first, last), value_type(log.rows.schema.field(column).type)
    others = [] if is_named else other_times(log.rows.schema.names, log.keys)
    runs = f"The time column {column!r} runs from {first} to {last}"
    if largest == math.inf:
        refuse(f"{runs}. Replace infinite times with null, so that their rows are dropped.")
    elif kind in (pa.float16(), pa.float32()) and largest >= 2 ** _EXACT_BITS[kind.bit_width]:
        refuse(
            f"{runs} in floats of {kind.bit_width} bits, which round different times to one. "
            "Load the times as integers or as floats of 64 bits."
        )
    elif others and last < _LEAST_INSTANT:
        refuse(
            f"{runs}, so it may be a clock or a duration, and the time could be {others[0]!r}. "
            f"Choose with time={column!r} or time={others[0]!r}. A clock written as 18:00 goes "
            f"with its date, as time={[others[0], column]}."
        )
    # Times of one unit within 1980 to 2100 differ by a factor of 13 at most.
    elif log.time_unit is None and last >= max(20 * first, _MILLISECONDS_TO_1980):
        log.engine.guard("checks/keys.mixed_units", events=log.events(), column=column)


def _incomplete(log: LogState, with_gaps: list[Sql]) -> tuple[Step | None, int]:
    """`with_gaps` are the ids among which a null word is missing."""
    # A blank clock is missing too.
    may_lack = with_gaps or log.keys.clock
    if log.rows.complete >= set(vars(log.keys).values()) - {None} and not may_lack:
        return None, 0
    events = log.events()
    if with_gaps:
        values = {"events": events, "ids": with_gaps, "words": NULL_WORDS}
        events = log.engine.view("gaps", "keys.without_words", **values)
    incomplete = log.engine.table("missing", "keys.missing", events=events)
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
