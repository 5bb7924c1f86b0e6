"""The state behind a `Log`, and how a template is run on it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlsplit.engine.base import Engine
from sqlsplit.engine.templates import Step
from sqlsplit.errors import SplitError
from sqlsplit.log import clock
from sqlsplit.log.arguments import arguments_of, decimal
from sqlsplit.log.clock import Clock, Ticks
from sqlsplit.source.columns import Keys, find_column, no_column
from sqlsplit.source.rows import Rows


@dataclass(frozen=True)
class Ties:
    """As sql/shared/order.sql describes."""

    rule: object
    seed: object
    columns: tuple[str, ...] = ()
    probe: str | None = None


@dataclass(frozen=True)
class Change:
    """A step that was applied, with the rows that it removed: their `pos` and `outcome`."""

    name: str
    arguments: Mapping[str, Any]
    rows: Step | None = field(repr=False)
    removed: int

    def record(self) -> dict[str, Any]:
        return {"name": self.name, "arguments": dict(self.arguments), "removed": self.removed}


@dataclass(frozen=True)
class LogState:
    rows: Rows
    keys: Keys
    ties: Ties
    time_unit: str | None
    changes: tuple[Change, ...] = ()
    # The keys of every row, if they do not follow from `rows`: an encoded log draws as its origin.
    given_keys: Step | None = None

    @property
    def engine(self) -> Engine:
        self.rows.check_unchanged()
        return self.rows.engine

    @property
    def size(self) -> int:
        return self.rows.size - sum(change.removed for change in self.changes)

    @property
    def removed(self) -> list[Step]:
        return [change.rows for change in self.changes if change.rows]

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(None if self.keys.time is None else self.rows.schema.field(self.keys.time))

    @cached_property
    def all_keys(self) -> Step:
        """The columns of sql/log/keys.sql, for every input row."""
        return self.given_keys or self._keys(session=None)

    @cached_property
    def events(self) -> Step:
        """The same, for the rows that cleaning has kept."""
        return self._kept(self.all_keys)

    def need_time(self, step: str) -> None:
        if self.keys.time is None:
            raise SplitError(f"{step} needs a time. {no_column(self.rows.schema.names, 'time')}")

    def refuse_column(self, column: str, step: str) -> None:
        if column in self.rows.schema.names:
            raise SplitError(f"{step} adds the column {column!r}, and the log has one. Rename it.")

    def bind(self, function: Callable[..., object], arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Checked arguments as a template takes them: exact shares, and times on this clock."""
        values = dict(arguments)
        for each in arguments_of(function):
            if (value := values[each.name]) is None:
                continue
            if each.kind.name == "share":
                values[each.name] = decimal(Fraction(str(value)))
            elif each.kind.name in ("duration", "instant"):
                values[each.name] = self._ticks(each.name, value, each.kind.name == "instant")
            elif each.kind.name == "column":
                column = find_column(self.rows.schema.names, value, each.name)
                values["events"] = self._kept(self._keys(session=column))
        return values

    def decide(self, purpose: str, template: str, /, **values: object) -> Step:
        """Run a template that gives rows an outcome, and store the result."""
        values = {"events": self.events, "time": self.clock, **values}
        if self.engine.has_input_order or self.ties.rule == "hash":
            return self.engine.table(purpose, template, ties=self.ties, **values)
        one, other = (
            self.engine.table(purpose, template, ties=replace(self.ties, probe=probe), **values)
            for probe in ("forward", "backward")
        )
        if one is not other:
            [tied] = self.engine.records(
                "log/disagreement", one=one, other=other, events=self.events
            )
            if tied["size"]:
                raise SplitError(
                    f"User {tied['user_id']} has rows at one time, and their order decides "
                    f"{purpose}, but a Spark DataFrame has no input order. Pass ties='hash', or "
                    "tie columns that tell those rows apart."
                )
        return one

    def change(self, name: str, arguments: Mapping[str, Any], removed: Step) -> Change:
        return Change(name, arguments, removed, self.engine.count(removed))

    def after(self, change: Change) -> LogState:
        return replace(self, changes=(*self.changes, change))

    def _kept(self, keys: Step) -> Step:
        return self.engine.view("events", "log/events", keys=keys, removed=self.removed)

    def _keys(self, session: str | None) -> Step:
        names, keys, schema = self.rows.names, self.keys, self.rows.schema
        others = [
            column.name
            for column in schema
            if column.name not in (keys.user, keys.item, keys.time)
            and not (self.engine.dialect == "spark" and "map<" in str(column.type))
        ]
        return self.engine.view(
            "keys",
            "log/keys",
            rows=self.rows,
            user=names[keys.user],
            item=names[keys.item],
            time=self.clock,
            time_column=keys.time and names[keys.time],
            session=None if session is None else names[session],
            floats=[names[column.name] for column in schema if pa.types.is_floating(column.type)],
            decimals=[names[column.name] for column in schema if pa.types.is_decimal(column.type)],
            tie_columns=[names[column] for column in self.ties.columns],
            other_columns=[names[column] for column in others],
        )

    def _ticks(self, name: str, value: object, instant: bool) -> Ticks:
        self.need_time(name)
        stated = clock.PER_SECOND.get(self.time_unit or "")
        plain = clock.number(value)
        if plain is None:
            seconds = clock.seconds_since_1970(value) if instant else clock.seconds_long(value)
            assert seconds is not None
            return self.clock.ticks(
                seconds * (self.clock.per_second or stated or self._found_unit(name, value))
            )
        if self.clock.per_second is None or (plain == 0 and not instant):
            return self.clock.ticks(plain)
        if stated is None:
            raise SplitError(
                f"{name}={value} is a plain number, but {self.keys.time!r} holds dates. Write it "
                f"like {'2021-03-01' if instant else '7d'!r}, or give its unit with time_unit=..."
            )
        return self.clock.ticks(plain * self.clock.per_second / stated)

    def _found_unit(self, name: str, value: object) -> int:
        [span] = self.engine.records("log/time_unit", events=self.events)
        if span["per_second"] is None and self.size:
            raise SplitError(
                f"{name}={value!r} needs the unit of {self.keys.time!r}, whose values from "
                f"{span['first_ts']} to {span['last_ts']} fit no one unit within 1980 to 2100. "
                f"Pass time_unit='s', 'ms', 'us' or 'ns', or give {name} as a plain number."
            )
        return int(span["per_second"] or 1)
