"""What the numbers in a time column mean."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Literal

import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.types import value_type

Ticks = int | Decimal | float
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Clock:
    """The kinds are described in sql/internal/keys.sql."""

    kind: Literal["integer", "decimal", "float", "micros", "nanos", "position", "none"]
    zoned: bool = False

    @classmethod
    def of(cls, column: pa.Field | None) -> Clock:
        if column is None:
            return cls("none")
        kind = value_type(column.type)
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
        if ticks is None or self.kind in ("position", "none"):
            return None
        if self.per_second is None:
            return int(ticks) if ticks % 1 == 0 else float(ticks)
        try:
            moment = _EPOCH + timedelta(microseconds=int(ticks) * 10**6 // self.per_second)
        except OverflowError:
            moment = datetime.max if ticks > 0 else datetime.min
        return moment.replace(tzinfo=UTC if self.zoned else None)
