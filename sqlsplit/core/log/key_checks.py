"""What reading, and a change of keys, ask of the key columns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.log.clock import PER_SECOND
from sqlsplit.core.log.state import Change, LogState
from sqlsplit.core.rows.columns import other_times
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.rows.types import is_text

# What programs print for no value. Among text it might be a name, but not among integers.
NO_ID = ("NaN", "nan", "NAN", "null", "Null", "None", "none", "<NA>", "#N/A", "n/a", "undefined")
# No Unix time since March 1973 is below this, but every clock in digits is.
_LEAST_INSTANT = 100_000_000
_ODD_IDS = {
    "rounded": ". If a spreadsheet has rounded long ids, different ones have become the same.",
    "total": " in its last row, which is read as an interaction. Delete a row of totals.",
    "marker": (
        " among ids of text, so it counts as one id. If it stands for none, leave those rows out "
        "with where."
    ),
}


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


def warn_of_ids(rows: Rows, keys: Keys, source: str, sample: int | None = None) -> None:
    for label in (keys.user, keys.item):
        if not is_text(rows.schema.field(label).type):
            continue
        holds = f"The column {label!r} of {source} holds"
        values = {"view": rows.view_of([label]), "column": rows.names[label]}
        extent = {"position": rows.position, "last": rows.size - 1, "sample": sample}
        for odd in rows.engine.records(
            "source/text/probes.odd_ids", markers=NO_ID, **values, **extent
        ):
            if odd["kind"] in _ODD_IDS:
                warn(f"{holds} {odd['text']!r}{_ODD_IDS[odd['kind']]}")
                continue
            warn_of_twins(holds, rows.view_of([label]), rows.names[label])


def warn_of_twins(holds: str, view: Step, column: Name) -> None:
    for twin in view.engine.records("source/text/probes.twin_ids", view=view, column=column):
        warn(
            f"{holds} {twin['whole']!r} and {twin['text']!r}, which count as different ids. If "
            "they are one, save every id as an integer, or mend them with derive and rekey."
        )


def warn_of_other_times(rows: Rows, keys: Keys, options: ReadOptions) -> None:
    """A column of small numbers beside a date may be a clock, or the seconds watched."""
    if options.time or keys.time is None:
        return
    kind, others = rows.schema.field(keys.time).type, other_times(rows.schema.names, keys)
    if others and (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        values = {"view": rows.view_of([keys.time]), "column": rows.names[keys.time]}
        if not rows.engine.records("source/text/probes.at_least", least=_LEAST_INSTANT, **values):
            warn(
                f"The time could be {keys.time!r} or {others[0]!r}, and {keys.time!r} is used, "
                f"though its numbers are small. Choose with time={keys.time!r} or "
                f"time={others[0]!r}. A clock written as 18:00 goes with its date, as "
                f"time={[others[0], keys.time]}."
            )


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
