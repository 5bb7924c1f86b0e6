"""The state behind a `Log`, and what a template may know of it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import pyarrow as pa

from sqlsplit.core import speed
from sqlsplit.core.engine.base import Engine
from sqlsplit.core.engine.steps import Shortcut, Sql, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.clock import Clock
from sqlsplit.core.log.events import DrawKeys, Events, Ties, id_kind
from sqlsplit.core.rows.columns import no_column
from sqlsplit.core.rows.masks import Outcomes
from sqlsplit.core.rows.options import Keys
from sqlsplit.core.rows.rows import Rows

# A window with no order sees all rows of its partition, the later ones too.
_WHOLE_WINDOW = re.compile(r"\)\s*over\s*\((?!(?:[^()]|\([^()]*\))*\border\s+by\b)", re.I)


def looks_ahead(step: str, arguments: Mapping[str, Any]) -> bool:
    """Whether a cleaning step may remove a row because of later ones."""
    if step == "where":
        return _WHOLE_WINDOW.search(str(arguments.get("sql"))) is not None
    return step == "k_core" or (step == "dedup" and arguments.get("keep") == "last")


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
class Encoding:
    origin: LogState
    # Each has id and index.
    users: Step
    items: Step
    # Those of `Split.encode`.
    arguments: Mapping[str, Any]

    @property
    def start(self) -> int:
        return int(self.arguments["start"])


@dataclass(frozen=True)
class LogState:
    rows: Rows
    keys: Keys
    ties: Ties
    time_unit: str | None
    changes: tuple[Change, ...] = ()
    encoding: Encoding | None = None
    # What a recipe needs of the source, as JSON holds it: the reading `options` that were given.
    source: Mapping[str, Any] = field(default_factory=dict)
    # What took a pass over all rows, which later states share.
    _found: dict[object, Any] = field(default_factory=dict, repr=False, compare=False)
    _events: dict[object, Step] = field(default_factory=dict, init=False)

    @property
    def engine(self) -> Engine:
        self.rows.check_unchanged()
        return self.rows.engine

    @property
    def options(self) -> Mapping[str, Any]:
        """The reading options that were given and differ from the defaults."""
        options: Mapping[str, Any] = self.source.get("options", {})
        return options

    @property
    def size(self) -> int:
        return self.rows.size - sum(change.removed for change in self.changes)

    @property
    def removed(self) -> list[Step]:
        return [change.rows for change in self.changes if change.rows]

    @property
    def plain_rows(self) -> Rows:
        """The rows that `events` scans: those before any encoding."""
        return (self.encoding.origin if self.encoding else self).rows

    @property
    def has_times(self) -> bool:
        """Whether `ts` is a time, so that durations, instants and ties mean something."""
        return self.keys.time is not None

    @property
    def has_order(self) -> bool:
        """Whether `ts` orders each user's rows: it is a time, or else the position."""
        return self.has_times or any(map(self.options.get, ("ordered", "lists")))

    @property
    def has_common_order(self) -> bool:
        """Whether `ts` also orders the rows of different users, which lists do not."""
        return self.has_times or (self.has_order and not self.options.get("lists"))

    @property
    def checks_ties(self) -> bool:
        """Whether the input's order decides among equal times, though nobody said that it may."""
        rekeys = (change.arguments for change in self.changes if change.name == "rekey")
        stated = self.ties.rule != "input" or any(a.get("ties") for a in (self.options, *rekeys))
        return self.has_times and self.rows.engine.has_input_order and not stated

    @property
    def looked_ahead(self) -> str | None:
        """The first cleaning step that removed rows because of later ones."""
        steps = (c.name for c in self.changes if c.removed and looks_ahead(c.name, c.arguments))
        return next(steps, self.source.get("looked_ahead"))

    @cached_property
    def clock(self) -> Clock:
        if self.keys.time is None:
            return Clock("position" if self.has_order else "none")
        return Clock.of(self.rows.schema.field(self.keys.time))

    @cached_property
    def kept(self) -> pa.Array:
        """For each input row, whether cleaning kept it."""
        engine = self.rows.duckdb("Reading rows as Arrow")
        return Outcomes.of(engine, self.removed, 0, self.rows.size).none()

    def events(
        self,
        *,
        everything: bool = False,
        rest: bool = False,
        parts: Any = None,
        bounded: bool = True,
        **columns: Any,
    ) -> Step:
        """`pos`, `user_id`, `item_id` and `ts` of the rows that cleaning kept, or of `everything`.

        `rest` adds all other columns as one value, and `columns` ours: each is one, or a tuple.
        Where `speed.takes_arrays`, `parts` is an Arrow array that becomes the column `part`.
        """
        if parts is not None:
            return self._new_events(everything, rest, parts, bounded, columns)
        key = (everything and bool(self.removed), rest, bounded, *columns.items())
        if key not in self._events:
            self._events[key] = self._new_events(everything, rest, None, bounded, columns)
        return self._events[key]

    def draw_keys(self, *, encoded: bool = False) -> DrawKeys:
        """An encoded log draws by its original ids, unless the `encoded` ones are asked for."""
        log, names = self, ("user_id", "item_id")
        if self.encoding and not encoded:
            log, names = self.encoding.origin, ("original_user", "original_item")
        user, item = (
            self.engine.expression(
                "keys.id_key", kind=id_kind(log.rows.schema.field(column).type), id=Sql(name)
            )
            for column, name in zip((log.keys.user, log.keys.item), names, strict=True)
        )
        time = self.engine.expression("keys.time_key", kind=log.clock.kind)
        return DrawKeys(user, item, time, timed=log.clock.kind != "position")

    @property
    def extremes(self) -> tuple[Any, Any]:
        """The least and the greatest `ts` of all rows, also those that cleaning removed."""
        rows, time = self.rows, self.keys.time
        if "extremes" not in self._found:
            found = None
            if rows.original and time is not None and time not in rows.computed:
                found = rows.original.extremes(time)
            if found is None:
                [row] = self.engine.records("times.extremes", events=self.events(everything=True))
                found = row["first_ts"], row["last_ts"]
            self._found["extremes"] = found
        return cast(tuple[Any, Any], self._found["extremes"])

    def found_unit(self, argument: str, value: object) -> int:
        """How many units of a numeric time make a second, for an argument that must know."""
        [span] = self.engine.records("times.span", events=self.events())
        if span["per_second"] is None and self.size:
            raise SplitError(
                f"{argument}={value!r} needs the unit of {self.keys.time!r}, whose values from "
                f"{span['first_ts']} to {span['last_ts']} fit no one unit within 1980 to 2100, or "
                "look like dates. If they are dates, pass a time_format such as '%Y%m%d' or "
                f"'%Y%m%d%H'. Else pass time_unit='s', 'ms', 'us' or 'ns', or give {argument} as a "
                "plain number."
            )
        return int(span["per_second"] or 1)

    @cached_property
    def packing(self) -> speed.Packing | None:
        whole = self.clock.kind not in ("float", "decimal") and self.ties.rule == "input"
        return speed.packing(self.rows, whole, lambda: self.extremes)

    @cached_property
    def recency(self) -> Sql | Shortcut:
        """The blank `recency`, which orders a user's rows."""
        return speed.packed(self.recency_by(Sql("pos")), self.packing)

    @property
    def moment(self) -> Sql | Shortcut:
        """The same as a value that a table can hold. With no time, it is the position."""
        return self.moment_by(Sql("pos")) if self.has_order else Sql("pos")

    def moment_by(self, position: Sql) -> Sql | Shortcut:
        plain = self.engine.expression("shared/order.moment", recency=self.recency_by(position))
        return speed.packed(plain, self.packing)

    def recency_by(self, position: Sql) -> Sql:
        keys = self.draw_keys() if self.ties.rule == "hash" else None
        values = {"ties": self.ties.rule, "keys": keys, "seed": self.ties.seed}
        return self.engine.expression("shared/order.recency", position=position, **values)

    def need_time(self, step: str) -> None:
        """For a step that puts a user's rows in order, for which an ordered log will do."""
        if not self.has_order:
            raise SplitError(
                f"{step} needs a time. {no_column(self.rows.schema.names, 'time')} "
                "If there is none, and a later row is later, pass ordered=True (--ordered)."
            )

    def need_common_order(self, step: str) -> None:
        """For a step that compares the rows of different users."""
        self.need_time(step)
        if not self.has_common_order:
            raise SplitError(
                f"{step} compares the times of different users, and lists=True orders only each "
                "user's own items. Use leave_last_out, user_ratio or a random draw."
            )

    def need_clock(self, argument: str) -> None:
        """For a duration or an instant."""
        if not self.has_times:
            advice = no_column(self.rows.schema.names, "time")
            if self.has_order:
                advice = "An ordered log has none, so use a share or a count of rows."
            raise SplitError(f"{argument} needs a time. {advice}")

    def refuse_column(self, column: str, step: str) -> None:
        if column in self.rows.schema.names:
            raise SplitError(f"{step} adds the column {column!r}, and the log has one. Rename it.")

    def stats(self, events: Step) -> dict[str, Any]:
        """The figures of these of its events."""
        [stats] = self.engine.records("log.stats", events=events)
        stats |= {key: self.clock.shown(stats[key]) for key in ("first_time", "last_time")}
        return stats | ({"tied_share": None} if self.keys.time is None else {})

    def change(self, name: str, arguments: Mapping[str, Any], removed: Step) -> Change:
        return Change(name, arguments, removed, self.engine.count(removed))

    def after(self, change: Change) -> LogState:
        return replace(self, changes=(*self.changes, change))

    def _new_events(
        self,
        everything: bool,
        rest: bool,
        parts: pa.Array | None,
        bounded: bool,
        columns: Mapping[str, Any],
    ) -> Step:
        if encoding := self.encoding:
            events = encoding.origin.events(
                everything=everything, rest=rest, parts=parts, **columns
            )
            maps = {"users": encoding.users, "items": encoding.items}
            return self.engine.view("encoded", "evaluation/encode.events", events=events, **maps)
        removed = [] if everything else self.removed
        arrays = {} if parts is None else {"part": parts}
        if removed and speed.takes_arrays(self.rows):
            arrays["kept"] = self.kept
        categories = {column: self._categories(column) for column in self.ties.columns}
        keyed = Events(self.rows, self.keys, self.clock, self.ties, categories, bounded)
        return keyed.view(removed, rest, columns, arrays)

    def _categories(self, column: str) -> list[str]:
        """As text that the engine reads as the column's type. Intervals sort as they are."""
        if (key := ("categories", column)) not in self._found:
            values = self.rows.categories(column)
            self._found[key] = [str(v) for v in values if not isinstance(v, dict | bytes)]
        return list(self._found[key])
