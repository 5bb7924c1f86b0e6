"""The horizontal axis of the pictures: bins of a round width, read as dates or as numbers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from sqlsplit.core.log.clock import Ticks
from sqlsplit.core.words import counted

_MOST_BINS = 80
_MOST_LABELS = 6
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = 86_400
_UNITS = {"week": 7 * _DAY, "day": _DAY, "hour": 3600, "minute": 60, "second": 1}
_ROUND_SECONDS = [
    *(unit * n for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)),
    *(3600 * n for n in (1, 2, 3, 6, 12)),
    *(_DAY * n for n in (1, 2, 7, 14, 28, 91, 182, 364)),
]
# The years 1000 to 9000, which leave room for whole bins within what `datetime` can hold.
_EARLIEST, _LATEST = -30_610_224_000, 221_845_392_000


@dataclass(frozen=True)
class Axis:
    """`bins` bins of `width` from `start`, on the log's clock. A place counts bins from there."""

    start: Fraction
    width: Fraction
    bins: int
    # Set if the times are shown as dates. A bin is then a whole number of seconds.
    per_second: int | None

    @classmethod
    def over(cls, first: Ticks, last: Ticks, per_second: int | None, whole: bool) -> Axis:
        """`whole` says that all times are integers, so that no bin may be narrower than 1."""
        low, high = Fraction(first), Fraction(last)
        least = (high - low) / _MOST_BINS
        if per_second and _are_dates(low / per_second, high / per_second):
            width = _round_time(least / per_second) * per_second
        else:
            width, per_second = _round(max(least, Fraction(whole)) or Fraction(1)), None
        start = low // width * width
        return cls(start, width, (high - start) // width + 1, per_second)

    @property
    def origin(self) -> Fraction:
        """What numeric labels count from: 0, unless they would differ in their last digits only."""
        return self.start if abs(self.start) > self.width * self.bins * 10**5 else Fraction()

    @property
    def per_bin(self) -> str:
        """The width in words, such as "week" or "2 hours"."""
        if not self.per_second:
            return f"time step of {_spelled(self.width)}"
        seconds = self.width // self.per_second
        name, length = next(unit for unit in _UNITS.items() if seconds % unit[1] == 0)
        return name if seconds == length else counted(seconds // length, name)

    def title(self, name: str) -> str:
        if self.per_second:
            return f"{name} (UTC)"
        return f"{name} (after {_spelled(self.origin)})" if self.origin else name

    def place(self, ticks: Ticks) -> float:
        return float((Fraction(ticks) - self.start) / self.width)

    def moment(self, place: float) -> datetime:
        ticks = self.start + Fraction(place) * self.width
        return _EPOCH + timedelta(microseconds=ticks * 10**6 // (self.per_second or 1))

    def number(self, place: float) -> float:
        return float(self.start + Fraction(place) * self.width - self.origin)

    def text(self, place: float) -> str:
        if not self.per_second:
            return _spelled(Fraction(self.number(place)))
        daily = self.width >= _DAY * self.per_second
        # A place is a float, which may put a whole second a little before itself.
        moment = self.moment(place) + timedelta(microseconds=500)
        return moment.strftime("%Y-%m-%d" if daily else "%Y-%m-%d %H:%M:%S")

    def labels(self) -> list[tuple[int, str]]:
        """A few edges of bins, each with its text."""
        edges = range(0, self.bins + 1, math.ceil(self.bins / _MOST_LABELS))
        return [(place, self.text(place)) for place in edges]


def _are_dates(first: Fraction, last: Fraction) -> bool:
    """Times that differ by less than a few seconds are easier to read as numbers."""
    return _EARLIEST <= first <= last <= _LATEST and not 0 < last - first < 5


def _round(least: Fraction) -> Fraction:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    digits = math.log10(least.numerator) - math.log10(least.denominator)
    power = Fraction(10) ** math.floor(digits)
    return next(n * power for n in (1, 2, 5, 10, 20) if n * power >= least)


def _round_time(seconds: Fraction) -> Fraction:
    if seconds > (longest := _ROUND_SECONDS[-1]):
        return _round(seconds / longest) * longest
    return Fraction(next(length for length in _ROUND_SECONDS if length >= seconds))


def _spelled(number: Fraction) -> str:
    whole = number.denominator == 1 and abs(number) < 10**20
    return f"{number.numerator:,}" if whole else f"{float(number):,.15g}"
