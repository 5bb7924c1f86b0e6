"""The horizontal axis of the pictures: bins of a round width, read as dates or as numbers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from sqlsplit.core.log.clock import Ticks
from sqlsplit.core.words import counted

_MOST_BINS = 80
_MOST_LABELS = 8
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
    # Set if the times are instants.
    per_second: int | None

    @classmethod
    def over(cls, first: Ticks, last: Ticks, per_second: int | None, whole: bool) -> Axis:
        """`whole` says that all times are integers, so that no bin may be narrower than 1."""
        low, high = Fraction(first), Fraction(last)
        if per_second and not _EARLIEST <= low / per_second <= high / per_second <= _LATEST:
            per_second = None
        least = (high - low) / _MOST_BINS or Fraction(per_second or 1)
        least = max(least, Fraction(1)) if whole else least
        width = _round_time(least / per_second) * per_second if per_second else _round(least)
        start = low // width * width
        return cls(start, width, (high - start) // width + 1, per_second)

    @property
    def dated(self) -> bool:
        """Whether labels are dates. Within a few seconds, they count from `origin` instead."""
        return self.per_second is not None and self.width * self.bins >= 5 * self.per_second

    @property
    def origin(self) -> Fraction:
        """What numeric labels count from: 0, unless they would differ in their last digits only."""
        if self.per_second:
            return Fraction(self.start // self.per_second * self.per_second)
        return self.start if abs(self.start) > self.width * self.bins * 10**5 else Fraction()

    @property
    def per_bin(self) -> str:
        """The width in words, such as "week" or "2 hours"."""
        if not self.per_second:
            return _spelled(self.width)
        seconds = self.width / self.per_second
        for name, length in _UNITS.items():
            if seconds % length == 0:
                return name if seconds == length else counted(seconds // length, name)
        return f"{_spelled(seconds)} seconds"

    def title(self, name: str) -> str:
        if self.dated:
            return f"{name} (UTC)"
        if self.per_second:
            return f"{name} (seconds after {self._moment(self.origin):%Y-%m-%d %H:%M:%S} UTC)"
        return f"{name} (after {_spelled(self.origin)})" if self.origin else name

    def place(self, ticks: Ticks | Fraction) -> float:
        return float((Fraction(ticks) - self.start) / self.width)

    def moment(self, place: float) -> datetime:
        return self._moment(self.start + Fraction(place) * self.width)

    def number(self, place: float) -> float:
        ticks = self.start + Fraction(place) * self.width
        return float((ticks - self.origin) / (self.per_second or 1))

    def text(self, place: float) -> str:
        if not self.dated:
            return _spelled(Fraction(self.number(place)))
        daily = self.width >= _DAY * (self.per_second or 1)
        # A place is a float, which may put a whole second a little before itself.
        moment = self.moment(place) + timedelta(microseconds=500)
        return moment.strftime("%Y-%m-%d" if daily else "%Y-%m-%d %H:%M:%S")

    def labels(self) -> list[tuple[float, str]]:
        """A few round places, each with its text."""
        if self.dated:
            found = [(self._place_of(moment), text) for moment, text in self._round_moments()]
        else:
            step = max(_round(self.width * self.bins / _MOST_LABELS), self.width)
            first = self.origin + (self.start - self.origin) // step * step
            steps = (first + n * step for n in range(_MOST_LABELS + 2))
            found = [
                (self.place(ticks), _spelled((ticks - self.origin) / (self.per_second or 1)))
                for ticks in steps
            ]
        return [(place, text) for place, text in found if 0 <= place <= self.bins]

    def _moment(self, ticks: Fraction) -> datetime:
        return _EPOCH + timedelta(microseconds=ticks * 10**6 // (self.per_second or 1))

    def _place_of(self, moment: datetime) -> float:
        return self.place((moment - _EPOCH) // timedelta(seconds=1) * (self.per_second or 1))

    def _round_moments(self) -> Iterator[tuple[datetime, str]]:
        first, last = self.moment(0), self.moment(self.bins)
        least = Fraction((last - first).total_seconds()) / _MOST_LABELS
        if least <= 14 * _DAY:
            step = timedelta(seconds=int(_round_time(max(least, Fraction(1)))))
            pattern = "%Y-%m-%d" if step.days else "%H:%M" if step.seconds >= 60 else "%H:%M:%S"
            for n in range((first - _EPOCH) // step, (last - _EPOCH) // step + 1):
                moment = _EPOCH + n * step
                midnight = not step.days and not n * step % timedelta(days=1)
                yield moment, moment.strftime("%b %d" if midnight else pattern)
            return
        months = least / (30 * _DAY)
        stride = next((n for n in (1, 2, 3, 6, 12) if n >= months), 0)
        stride = stride or 12 * int(_round(months / 12))
        for month in itertools.count(math.ceil(first.year * 12 / stride) * stride, stride):
            if month // 12 > last.year:
                return
            moment = datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC)
            yield moment, moment.strftime("%Y" if stride >= 12 else "%Y-%m")


def _round(least: Fraction) -> Fraction:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    digits = math.log10(least.numerator) - math.log10(least.denominator)
    power = Fraction(10) ** math.floor(digits)
    return next(n * power for n in (1, 2, 5, 10, 20) if n * power >= least)


def _round_time(seconds: Fraction) -> Fraction:
    if seconds < 1:
        return _round(seconds)
    longest = _ROUND_SECONDS[-1]
    fitting = (Fraction(length) for length in _ROUND_SECONDS if length >= seconds)
    return next(fitting, _round(seconds / longest) * longest)


def _spelled(number: Fraction) -> str:
    whole = number.denominator == 1 and abs(number) < 10**20
    return f"{number.numerator:,}" if whole else f"{float(number):,.15g}"
