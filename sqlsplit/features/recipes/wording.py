"""A step's arguments in the words of a paper."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sqlsplit.core.arguments import arguments_of, number, seconds
from sqlsplit.core.catalogue import STEPS
from sqlsplit.core.words import counted
from sqlsplit.features.recipes.steps import Call

_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class Wording:
    call: Call
    # Marks up a user's own text, such as a column's name.
    code: Callable[[str], str]
    # The protocol's cuts, in words.
    cuts: Mapping[str, str]
    # How many of the time column's units make a second, if that is known.
    per_second: int | None
    # A comment sign in LaTeX.
    percent: str = "%"

    def __getitem__(self, name: str) -> Any:
        if name in self.call.arguments:
            return self.call.arguments[name]
        own = arguments_of(STEPS[self.call.name]) if self.call.name in STEPS else ()
        return next((each.default for each in own if each.name == name), None)

    def has(self, name: str) -> bool:
        return self[name] is not None and number(self[name]) != 0

    def text(self, name: str) -> str:
        return self.code(str(self[name]))

    def share(self, name: str) -> str:
        share = number(self[name]) or Fraction()
        return f"{(Decimal(100 * share.numerator) / share.denominator).normalize():f}{self.percent}"

    def duration(self, name: str) -> str:
        value = self[name]
        if (ticks := number(value)) is not None:
            if self.per_second is None:
                return f"{value} time unit{'' if ticks == 1 else 's'}"
            length = ticks / self.per_second
        else:
            length = seconds("duration", value) or Fraction()
        for unit, size in _UNITS.items():
            if not length % size:
                return counted(length // size, unit)
        return f"{float(length)} seconds"


def joined(words: Sequence[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
