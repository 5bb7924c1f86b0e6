"""The kinds of argument. A function's signature names them, and from it follow the checks in
Python, the flags of the command, the macro's parameters and the record in a manifest."""

from __future__ import annotations

import inspect
import os
import re
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache, wraps
from types import SimpleNamespace
from typing import Annotated, Any, Literal, ParamSpec, TypeAlias, TypeVar

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Kind:
    name: Literal[
        "whole", "share", "duration", "instant", "column", "columns", "text", "choice", "flag"
    ]
    wanted: str
    # The least value of a whole number; for a share or duration, 0 if 0 is allowed and else 1.
    least: int = 0
    choices: tuple[str, ...] = ()
    # A duration that a plain number does not fit.
    needs_unit: bool = False
    # A second kind that it takes, which fills a blank of its own.
    other: Kind | None = None

    @property
    def timed(self) -> bool:
        return self.name in ("duration", "instant")

    def fits(self, value: object) -> bool:
        """The macros' twin is in sql/internal/macros/arguments.sql."""
        exact = number(value)
        match self.name:
            case "whole":
                return exact is not None and exact.denominator == 1 and self.least <= exact < 2**63
            case "share":
                return exact is not None and (0 < exact < 1 or exact == self.least == 0)
            case "duration":
                length = seconds("duration", value) if exact is None else exact
                if length is None or (self.needs_unit and exact is not None):
                    return False
                return length > 0 or length == self.least == 0
            case "instant":
                return exact is not None or seconds("instant", value) is not None
            case "columns":
                names = value if isinstance(value, list | tuple) else ()
                return bool(names) and all(isinstance(name, str) for name in names)
            case "flag":
                return isinstance(value, bool)
        return isinstance(value, str) and (not self.choices or value in self.choices)


_SUCH_AS = "such as '7d', '12h' or '30min' (write months as days)"
Natural: TypeAlias = Annotated[int, Kind("whole", "a whole number, 0 or more")]
Positive: TypeAlias = Annotated[int, Kind("whole", "a whole number, 1 or more", 1)]
Several: TypeAlias = Annotated[int, Kind("whole", "a whole number, 2 or more", 2)]
Seed: TypeAlias = Annotated[int, Kind("whole", "a whole number", -(2**63) + 1)]
Share: TypeAlias = Annotated[float, Kind("share", "a share above 0 and below 1", 1)]
ShareOrZero: TypeAlias = Annotated[float, Kind("share", "a share, 0 or more and below 1")]
Duration: TypeAlias = Annotated[
    timedelta | str | float, Kind("duration", f"a duration above 0, {_SUCH_AS}", 1)
]
Pause: TypeAlias = Annotated[
    timedelta | str | float, Kind("duration", f"a duration, 0 or more, {_SUCH_AS}")
]
Instant: TypeAlias = Annotated[
    datetime | date | str | float,
    Kind(
        "instant",
        "an ISO date or time such as '2021-03-01', or a number (a zone is +01:00 or Europe/Rome)",
    ),
]
_SPAN = Kind("duration", "", 1, needs_unit=True)
_OR_SPAN = f"or a duration {_SUCH_AS}, since a date is a cutoff"
_COUNT = Kind("whole", "", 2)
ShareOrDuration: TypeAlias = Annotated[
    float | timedelta | str,
    Kind("share", f"a share above 0 and below 1, {_OR_SPAN}", 1, other=_SPAN),
]
ShareZeroOrDuration: TypeAlias = Annotated[
    float | timedelta | str,
    Kind("share", f"a share, 0 or more and below 1, {_OR_SPAN}", other=_SPAN),
]
ShareOrCount: TypeAlias = Annotated[
    float, Kind("share", "a share above 0 and below 1, or a whole number above 1", 1, other=_COUNT)
]
ShareZeroOrCount: TypeAlias = Annotated[
    float, Kind("share", "a share, 0 or more and below 1, or a whole number above 1", other=_COUNT)
]
Column: TypeAlias = Annotated[str, Kind("column", "the name of a column")]
Columns: TypeAlias = Annotated[Sequence[str], Kind("columns", "a list of column names")]
Text: TypeAlias = Annotated[str, Kind("text", "text")]
# The most that each count of an audit may be.
Limits: TypeAlias = Mapping[str, int | None]
Folder: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Blank:
    """What a template gets of an argument."""

    name: str
    argument: str
    kind: Kind
    # The argument has two kinds, and if it is of the other, this blank is `unset`.
    either: bool
    unset: Any


@dataclass(frozen=True)
class Argument:
    name: str
    kind: Kind
    default: Any
    help: str

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def blanks(self) -> list[Blank]:
        """`test`, and for a second kind also `test_duration` or `test_count`."""
        other, unset = self.kind.other, 0 if self.default == 0 else None
        first = Blank(self.name, self.name, self.kind, bool(other), unset)
        if other is None:
            return [first]
        suffix = "count" if other.name == "whole" else other.name
        return [first, Blank(f"{self.name}_{suffix}", self.name, other, True, None)]

    def checked(self, value: Any) -> Any:
        """The value as JSON can hold it, and as this function would take it again."""
        if value is None and self.default is None:
            return None
        if not any(blank.kind.fits(value) for blank in self.blanks):
            raise SplitError(f"{self.name} must be {self.kind.wanted}, not {value!r}.")
        if self.kind.name == "columns":
            return list(value)
        if self.kind.name in ("flag", "choice", "column", "text"):
            return value
        if (exact := number(value)) is None:
            return _text(value)
        if exact.denominator == 1:
            return int(exact)
        # Text may hold more digits than a float.
        return value if isinstance(value, str) and number(float(exact)) != exact else float(exact)


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Check each argument that has a kind before the function runs."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*positional: Parameters.args, **named: Parameters.kwargs) -> Result:
        try:
            given = signature.bind(*positional, **named)
        except TypeError as error:
            raise TypeError(f"{function.__name__}(): {error}") from None
        for each in arguments_of(function):
            if each.name in given.arguments:
                given.arguments[each.name] = each.checked(given.arguments[each.name])
        return function(*given.args, **given.kwargs)

    return call


@cache
def arguments_of(function: Callable[..., object]) -> tuple[Argument, ...]:
    """The parameters that have a kind, with their lines from the docstring's `Args:`."""
    helps = helps_of(function)
    function = inspect.unwrap(function)
    # A result may be a feature's class, which is not imported until the function is called.
    names = vars(sys.modules[function.__module__])
    written = {k: v for k, v in inspect.get_annotations(function).items() if k != "return"}
    hints = typing.get_type_hints(SimpleNamespace(__annotations__=written), names, None, True)
    return tuple(
        Argument(name, kind, parameter.default, helps.get(name, ""))
        for name, parameter in inspect.signature(function).parameters.items()
        if (kind := _kind(hints.get(name)))
    )


def helps_of(function: Callable[..., object]) -> dict[str, str]:
    """Each line of the docstring's `Args:`."""
    lines = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", inspect.getdoc(function) or "", re.M)
    return {name: " ".join(text.split()) for name, text in lines}


def spelled(name: str, arguments: Mapping[str, object]) -> str:
    listed = ", ".join(f"{key}={value!r}" for key, value in arguments.items() if value is not None)
    return legible(f"{name}({listed})")


def number(value: object) -> Fraction | None:
    """A number, or text that spells one, by its shortest decimal spelling."""
    try:
        spelled = Decimal(str(value))
        # No float has such an exponent, and a fraction would write out all of its digits.
        return Fraction(spelled) if abs(spelled.adjusted()) < 400 else None
    except (ArithmeticError, ValueError):
        return value if isinstance(value, Fraction) else None


def decimal(exact: Fraction) -> Decimal:
    """A share or a count of seconds, to the 22 places that the templates compute with."""
    return Decimal(f"{round(exact * 10**22)}e-22").normalize()


def seconds(kind: str, value: object) -> Fraction | None:
    """A duration's length, or an instant's distance from 1970, as sql/internal/times.sql has it."""
    return _seconds(kind, _text(value))


@lru_cache(maxsize=1024)
def _seconds(kind: str, text: str) -> Fraction | None:
    [found] = DuckDB().records("times.seconds", kind=kind, text=text)
    return None if found["seconds"] is None else Fraction(found["seconds"])


def _text(value: object) -> str:
    if isinstance(value, timedelta):
        nanos = value // timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0)
        return f"{decimal(Fraction(nanos, 10**9)):f}s"
    return value.isoformat() if isinstance(value, date) else str(value)


def _kind(hint: object) -> Kind | None:
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if hint is bool:
        return Kind("flag", "True or False")
    if origin is Literal:
        return Kind("choice", " or ".join(map(repr, inner)), choices=inner)
    if origin is Annotated:
        return typing.cast(Kind, inner[1])
    return _kind(inner[0]) if inner[1:] == (type(None),) else None
