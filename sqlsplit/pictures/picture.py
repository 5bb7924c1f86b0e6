"""What the pictures show. The engine boils a log of any size down to a few marks and bars."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from operator import itemgetter

from sqlsplit.engine.base import Record
from sqlsplit.log.clock import PER_SECOND
from sqlsplit.parts.assignment import PARTS, Assignment, Part
from sqlsplit.pictures.axis import Axis
from sqlsplit.pictures.looks import counted, legible

# About as many marks as fit side by side on a timeline.
_SLOTS = 160
NOTHING = "There are no rows to draw."


@dataclass(frozen=True)
class Mark:
    """One or more rows of a user that are too close to tell apart, at the place of the first."""

    part: Part
    place: float
    size: int


@dataclass(frozen=True)
class Lane:
    user: str
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class Picture:
    axis: Axis
    # The time column, if there is one; if not, the axis counts input rows.
    time: str | None
    lanes: tuple[Lane, ...]
    all_users: int
    # For each part that has rows to show, how many lie in each bin.
    bars: dict[Part, list[int]]
    # The places of the protocol's cuts.
    cuts: tuple[float, ...]
    unplaced: int

    @property
    def axis_title(self) -> str:
        return self.axis.title("row of the input" if self.time is None else legible(self.time, 40))

    @property
    def lanes_title(self) -> str:
        some = "" if len(self.lanes) == self.all_users else f"{len(self.lanes):,} of "
        return f"Timelines of {some}{counted(self.all_users, 'user')}"

    @property
    def bars_title(self) -> str:
        if self.time is None:
            return f"Rows per {counted(int(self.axis.width), 'input row')}"
        if self.axis.per_second:
            return f"Rows per {self.axis.per_bin}"
        return f"Rows per time step of {self.axis.per_bin}"

    @property
    def omission(self) -> str:
        if not self.unplaced:
            return ""
        return f"Not drawn: {counted(self.unplaced, 'row')} with a missing or infinite time."


def measure(split: Assignment, users: int, feature: str) -> Picture | None:
    """The picture of up to `users` users and of all rows, or None if no row has a place in it."""
    log = split.log
    engine, timed = log.rows.duckdb(feature), log.keys.time is not None
    placed = engine.view("placed", "pictures/placed", labelled=split.all_labelled, timed=timed)
    [span] = engine.records("pictures/span", placed=placed)
    if span["first_x"] is None:
        return None
    unit = log.clock.per_second or PER_SECOND.get(log.time_unit or "") or span["per_second"]
    whole = log.clock.kind not in ("float", "decimal")
    axis = Axis.over(span["first_x"], span["last_x"], unit if timed else None, whole)
    scaled = engine.view(
        "scaled",
        "pictures/scaled",
        placed=placed,
        whole=whole,
        start=log.clock.ticks(axis.start),
        width=float(axis.width),
    )
    bars = _bars(engine.records("pictures/bars", scaled=scaled, bins=axis.bins), axis.bins)
    marks = engine.records(
        "pictures/timelines",
        scaled=scaled,
        users=min(users, log.rows.size),
        slots=_SLOTS,
        bins=axis.bins,
    )
    cuts = sorted(map(axis.place, split.protocol.cuts.values()))
    return Picture(
        axis=axis,
        time=log.keys.time,
        lanes=_lanes(marks),
        all_users=marks[0]["all_users"] if marks else 0,
        bars=bars,
        cuts=tuple(place for place in cuts if 0 <= place <= axis.bins),
        unplaced=log.rows.size - sum(map(sum, bars.values())),
    )


def _bars(found: list[Record], bins: int) -> dict[Part, list[int]]:
    bars = {part: [0] * bins for part in PARTS}
    for bar in found:
        bars[bar["part"]][bar["bin"]] = bar["size"]
    return {part: sizes for part, sizes in bars.items() if any(sizes)}


def _lanes(found: list[Record]) -> tuple[Lane, ...]:
    return tuple(
        Lane(user, tuple(Mark(mark["part"], mark["first_place"], mark["size"]) for mark in marks))
        for (_, user), marks in itertools.groupby(found, itemgetter("lane", "user_text"))
    )
