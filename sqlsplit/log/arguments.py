"""The kinds of argument. A function's signature names them, and from it follow the checks in
Python, the flags of the command, the macro's parameters and the record in a manifest."""

from __future__ import annotations

import inspect
import numbers
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, Literal, TypeAlias

from sqlsplit.errors import SplitError
from sqlsplit.log.clock import number, seconds_long, seconds_since_1970


@dataclass(frozen=True)
class Kind:
    # One of: whole, share, duration, instant, column, text, choice, flag.
    name: str
    wanted: str
    fits: Callable[[Any], bool]
    # The least value of a whole number; for a share or duration, 0 if 0 is allowed and else 1.
    least: int = 0
    choices: tuple[str, ...] = ()


def _whole(least: int, wanted: str) -> Kind:
    def fits(value: object) -> bool:
        whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
        return whole and least <= typing.cast(int, value) < 2**63

    return Kind("whole", wanted, fits, least)


def _share(least: int, wanted: str) -> Kind:
    def fits(value: object) -> bool:
        share = None if isinstance(value, str) else number(value)
        return share is not None and (0 < share < 1 or share == least == 0)

    return Kind("share", wanted, fits, least)


def _duration(least: int, wanted: str) -> Kind:
    def fits(value: object) -> bool:
        length = number(value) if number(value) is not None else seconds_long(value)
        return length is not None and (length > 0 or length == least == 0)

    return Kind(
        "duration", f"{wanted}, such as '7d', '12h' or '30min' (write months as days)", fits, least
    )


def _is_instant(value: object) -> bool:
    return number(value) is not None or seconds_since_1970(value) is not None


def _is_text(value: object) -> bool:
    return isinstance(value, str)


Natural: TypeAlias = Annotated[int, _whole(0, "a whole number, 0 or more")]
Positive: TypeAlias = Annotated[int, _whole(1, "a whole number, 1 or more")]
Several: TypeAlias = Annotated[int, _whole(2, "a whole number, 2 or more")]
Seed: TypeAlias = Annotated[int, _whole(-(2**63) + 1, "a whole number")]
Share: TypeAlias = Annotated[float, _share(1, "a share above 0 and below 1")]
ShareOrZero: TypeAlias = Annotated[float, _share(0, "a share, 0 or more and below 1")]
Duration: TypeAlias = Annotated[timedelta | str | float, _duration(1, "a duration above 0")]
Pause: TypeAlias = Annotated[timedelta | str | float, _duration(0, "a duration, 0 or more")]
Instant: TypeAlias = Annotated[
    datetime | date | str | float,
    Kind("instant", "an ISO date or time such as '2021-03-01', or a number", _is_instant),
]
Column: TypeAlias = Annotated[str, Kind("column", "the name of a column", _is_text)]
Text: TypeAlias = Annotated[str, Kind("text", "text", _is_text)]


@dataclass(frozen=True)
class Argument:
    name: str
    kind: Kind
    default: Any
    help: str

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    def checked(self, value: Any) -> Any:
        """The value as JSON can hold it, and as this function would take it again."""
        if value is None and self.default is None:
            return None
        if not self.kind.fits(value):
            raise SplitError(f"{self.name} must be {self.kind.wanted}, not {value!r}.")
        if self.kind.name in ("flag", "choice", "column", "text"):
            return value
        if (exact := number(value)) is not None:
            if exact.denominator == 1:
                return int(exact)
            # Text may hold more digits than a float.
            return (
                value if isinstance(value, str) and number(float(exact)) != exact else float(exact)
            )
        if isinstance(value, timedelta):
            return f"{decimal(seconds_long(value) or Fraction()):f}s"
        return value.isoformat() if isinstance(value, date) else str(value)


def decimal(exact: Fraction) -> Decimal:
    """A share or a count of seconds, to the 22 places that the templates compute with."""
    return Decimal(f"{round(exact * 10**22)}e-22").normalize()


@cache
def arguments_of(function: Callable[..., object]) -> tuple[Argument, ...]:
    """The parameters that have a kind, with their lines from the docstring's `Args:`."""
    hints = typing.get_type_hints(function, include_extras=True)
    lines = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", inspect.getdoc(function) or "", re.M)
    helps = {name: " ".join(text.split()) for name, text in lines}
    return tuple(
        Argument(name, kind, parameter.default, helps.get(name, ""))
        for name, parameter in inspect.signature(function).parameters.items()
        if (kind := _kind(hints.get(name)))
    )


def checked(function: Callable[..., object], values: Mapping[str, object]) -> dict[str, Any]:
    """Check a function's arguments, given its `locals()`."""
    return {each.name: each.checked(values[each.name]) for each in arguments_of(function)}


def spelled(name: str, arguments: Mapping[str, object]) -> str:
    listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items() if value is not None)
    return f"{name}({listed})"


def _kind(hint: object) -> Kind | None:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if hint is bool:
        return Kind("flag", "True or False", lambda value: isinstance(value, bool))
    if origin is Literal:
        wanted = " or ".join(map(repr, inner))
        return Kind("choice", wanted, lambda v: isinstance(v, str) and v in inner, choices=inner)
    if origin is Annotated:
        return typing.cast(Kind, inner[1])
    return _kind(inner[0]) if inner[1:] == (type(None),) else None
