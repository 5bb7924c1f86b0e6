"""A log's key columns and times, as people read them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from sqlsplit.log.clock import PER_SECOND
from sqlsplit.log.state import LogState

Time = int | float | datetime | None
_UNITS = {1: "seconds", 10**3: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}


@dataclass(frozen=True)
class ShownKeys:
    log: LogState
    # Set if the times are numbers that count from 1970 in a known unit.
    per_second: int | None

    @classmethod
    def of(cls, log: LogState) -> ShownKeys:
        if not log.has_times or log.clock.per_second:
            return cls(log, None)
        if log.time_unit:
            return cls(log, PER_SECOND[log.time_unit])
        [span] = log.engine.records("times.span", events=log.events())
        return cls(log, span["per_second"])

    @property
    def columns(self) -> str:
        keys = self.log.keys
        timeless = "no time, in input order" if self.log.has_order else "no time"
        time = timeless if keys.time is None else f"time {keys.time!r}"
        time += "" if keys.clock is None else f" and {keys.clock!r}"
        unit = f" ({_UNITS[self.per_second]}, shown in UTC)" if self.per_second else ""
        return f"columns: user {keys.user!r}, item {keys.item!r}, {time}{unit}"

    def time(self, time: Time) -> str:
        """A time of a summary, as a date if it can be one."""
        if self.per_second and isinstance(time, int | float):
            try:
                micros = round(Fraction(time) * 10**6 / self.per_second)
                return str(datetime(1970, 1, 1) + timedelta(microseconds=micros))
            except OverflowError:
                pass
        return "-" if time is None else str(time)

    def cut(self, time: Time) -> str:
        """With its number, which is what a person passes as a cutoff."""
        if not self.log.has_times:
            return f"input_row {time}"
        text = self.time(time)
        return text if text == str(time) else f"{text} ({time})"
