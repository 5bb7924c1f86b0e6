"""What the numbers in a time column mean, and how people's instants and durations become them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Literal

import pyarrow as pa

from sqlsplit.errors import SplitError

Ticks = int | Decimal | float
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS = {
    name: seconds
    for names, seconds in {
        "ns": Fraction(1, 10**9),
        "us microsecond microseconds": Fraction(1, 10**6),
        "ms millisecond milliseconds": Fraction(1, 10**3),
        "s sec second seconds": Fraction(1),
        "min minute minutes": Fraction(60),
        "h H hour hours": Fraction(3600),
        "d D day days": Fraction(86400),
        "w W week weeks": Fraction(604800),
    }.items()
    for name in names.split()
}
_AMOUNT = r"(\d+(?:\.\d+)?)\s*([A-Za-z]+)\s*"


@dataclass(frozen=True)
class Clock:
    """The kinds are described in sql/shared/clock.sql."""

    kind: Literal["integer", "decimal", "float", "micros", "nanos", "none", "any"]
    zoned: bool = False

    @classmethod
    def of(cls, column: pa.Field | None) -> Clock:
        if column is None:
            return cls("none")
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if pa.types.is_timestamp(kind):
            return cls("nanos" if kind.unit == "ns" else "micros", zoned=kind.tz is not None)
        if pa.types.is_date(kind):
            return cls("micros")
        if pa.types.is_floating(kind):
            return cls("float")
        if pa.types.is_decimal(kind) and kind.scale > 9:
            raise SplitError(
                f"The time column {column.name!r} has {kind.scale} decimal places. Round it to 9."
            )
        if pa.types.is_decimal(kind) or pa.types.is_uint64(kind):
            return cls("decimal")
        if pa.types.is_integer(kind) or pa.types.is_null(kind):
            return cls("integer")
        raise SplitError(
            f"The time column {column.name!r} holds {kind}, not numbers, dates or timestamps. "
            "Convert it, or name another with time=..."
        )

    @property
    def per_second(self) -> int | None:
        """Known for dates and timestamps alone."""
        return {"micros": 10**6, "nanos": 10**9}.get(self.kind)

    def ticks(self, exact: Fraction) -> Ticks:
        """A number as the engine must get it to compare it with this clock's."""
        if self.kind == "float":
            return float(exact)
        return int(exact) if exact.denominator == 1 else Decimal(f"{round(exact * 10**9)}e-9")

    def shown(self, ticks: Ticks | None) -> int | float | datetime | None:
        if ticks is None or self.kind == "none":
            return None
        if self.per_second is None:
            return int(ticks) if ticks % 1 == 0 else float(ticks)
        try:
            moment = _EPOCH + timedelta(microseconds=int(ticks) * 10**6 // self.per_second)
        except OverflowError:
            moment = datetime.max if ticks > 0 else datetime.min
        return moment.replace(tzinfo=UTC if self.zoned else None)


def number(value: object) -> Fraction | None:
    """A number, or text that spells one, by its shortest decimal spelling."""
    try:
        return None if isinstance(value, bool) else Fraction(Decimal(str(value)))
    except (ArithmeticError, ValueError):
        return value if isinstance(value, Fraction) else None


def seconds_long(value: object) -> Fraction | None:
    """The length of a timedelta, or of a text such as "7d" or "1h 30min"."""
    if isinstance(value, timedelta):
        nanos = value // timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0)
        return Fraction(nanos, 10**9)
    if not re.fullmatch(f"(?:{_AMOUNT})+", str(value).strip()):
        return None
    amounts = re.findall(_AMOUNT, str(value))
    if any(unit not in _SECONDS for _, unit in amounts):
        return None
    return sum((Fraction(amount) * _SECONDS[unit] for amount, unit in amounts), Fraction())


def seconds_since_1970(value: object) -> Fraction | None:
    """The instant of a date, a datetime or ISO text. With no zone it is UTC."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    # Python stops at microseconds, so the fraction is taken from the text.
    fraction = re.search(r":\d\d[.,](\d+)", text)
    whole = moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC) - _EPOCH
    return whole // timedelta(seconds=1) + Fraction(f"0.{fraction[1]}" if fraction else 0)
