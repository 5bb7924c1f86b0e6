"""All that a rule knows of a log: the view `events`, and how draws spell its keys."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.log.clock import Clock
from sqlsplit.core.rows.arrow import with_arrays
from sqlsplit.core.rows.options import Keys
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.rows.types import value_type


@dataclass(frozen=True)
class Ties:
    """As sql/shared/order.sql describes."""

    rule: str
    seed: int
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class DrawKeys:
    """The blank `keys`: a row's user, item and time, as draws spell them."""

    user: Sql
    item: Sql
    time: Sql
    # False if `ts` is only the position, which draws must not see.
    timed: bool = True


# The types that `id_key` in sql/internal/keys.sql spells in a way of their own.
_ID_KINDS: Mapping[str, Callable[[pa.DataType], bool]] = {
    "double": pa.types.is_float64,
    "float": pa.types.is_floating,
    "fraction": lambda kind: pa.types.is_decimal(kind) and kind.scale == kind.precision,
    "decimal": pa.types.is_decimal,
    "binary": lambda kind: kind in (pa.binary(), pa.large_binary()),
    "nanos": lambda kind: pa.types.is_timestamp(kind) and bool(kind.tz) and kind.unit == "ns",
    "instant": lambda kind: pa.types.is_timestamp(kind) and bool(kind.tz),
    "duration": pa.types.is_duration,
}


@dataclass(frozen=True)
class Events:
    """The key columns of some rows, under the names that the rules use."""

    rows: Rows
    keys: Keys
    clock: Clock
    ties: Ties
    # For each tie column, its ordered categories.
    categories: Mapping[str, Sequence[str]]
    # Whether small ids get the bounds of `speed.hinted`, which pay in sorts and large groups.
    bounded: bool

    def view(
        self,
        removed: Sequence[Step],
        rest: bool,
        columns: Mapping[str, str | tuple[str, ...]],
        arrays: Mapping[str, pa.Array],
    ) -> Step:
        """`arrays` stand beside rows in memory. One named `kept` takes the place of `removed`."""
        rows, keys, names = self.rows, self.keys, self.rows.names
        named = [key for key in vars(keys).values() if key is not None]
        others = [
            column.name
            for column in rows.schema
            if column.name not in named
            and not (rows.engine.dialect == "spark" and "map<" in str(column.type))
        ]
        singles = {ours: theirs for ours, theirs in columns.items() if isinstance(theirs, str)}
        tuples = {ours: list(theirs) for ours, theirs in columns.items() if ours not in singles}
        tuples |= {"rest": others} if rest else {}
        if self.ties.rule in ("hash", "columns"):
            tuples["tie"] = others if self.ties.rule == "hash" else list(self.ties.columns)
        used = [*named, *singles.values(), *(name for each in tuples.values() for name in each)]
        values = {Sql(ours): names[theirs] for ours, theirs in singles.items()}
        view = partial(
            rows.engine.view,
            "events",
            "keys.events",
            position=rows.position,
            user=names[keys.user],
            item=names[keys.item],
            time=keys.time and names[keys.time],
            time_of_day=keys.clock and names[keys.clock],
            clock=self.clock,
            floats=[
                names[name]
                for name in used
                if id_kind(rows.schema.field(name).type) in ("float", "double")
            ],
            tuples={Sql(ours): [names[name] for name in each] for ours, each in tuples.items()},
            categories={names[name]: order for name, order in self.categories.items()},
        )
        ids = [names[keys.user], names[keys.item]] if self.bounded else []
        joined = view(source=rows.view_of(used, ids), values=values, removed=removed)
        if not arrays:
            return joined
        source, added = with_arrays(rows, used, ids, arrays)
        kept = added.pop("kept", None)
        values = values | {Sql(ours): name for ours, name in added.items()}
        return view(source=source, values=values, removed=[], kept=kept).scripted(joined)


def id_kind(kind: pa.DataType) -> str:
    return next((name for name, fits in _ID_KINDS.items() if fits(value_type(kind))), "")
