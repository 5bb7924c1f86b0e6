"""What the pictures show. The engine boils a log of any size down to a few marks and bars."""

from __future__ import annotations

from dataclasses import dataclass

from sqlsplit.core.engine.base import Record
from sqlsplit.core.log.clock import PER_SECOND
from sqlsplit.core.split.state import PARTS, Part, SplitState
from sqlsplit.core.words import counted
from sqlsplit.features.plot.axis import Axis
from sqlsplit.features.plot.style import legible

# About as many marks as fit side by side on a timeline.
_SLOTS = 160
# In a user's own order every stretch is filled, so marks need more room.
_OWN_STEPS = 60
# The share of a bin below which a bar would vanish.
_THINNEST = 0.15
NOTHING = "There are no rows to draw."


@dataclass(frozen=True)
class Bar:
    """The rows of one part in one bin, between two places."""

    left: float
    right: float
    size: int


@dataclass(frozen=True)
class Picture:
    axis: Axis
    # The time column, if there is one; if not, the axis counts input rows.
    time: str | None
    # For each user who is drawn: the `user` as text, the `size` in rows, and the `marks`.
    lanes: list[Record]
    # Whether each lane spreads its user's rows evenly over the axis' width, and not by time.
    own_order: bool
    all_users: int
    # Of each part that has rows to show.
    bars: dict[Part, list[Bar]]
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
    def marked(self) -> set[Part]:
        return {mark["part"] for lane in self.lanes for mark in lane["marks"]}

    @property
    def bars_title(self) -> str:
        if self.time is None:
            return f"Rows per {counted(int(self.axis.width), 'input row')}"
        return f"Rows per {self.axis.per_bin}"

    @property
    def omission(self) -> str:
        if not self.unplaced:
            return ""
        return f"Not drawn: {counted(self.unplaced, 'row')} with no time."


def measure(split: SplitState, users: int, feature: str, own_order: bool = False) -> Picture | None:
    """The picture of up to `users` users and of all rows, or None if no row has a place in it."""
    log = split.log
    engine, timed = log.rows.duckdb(feature), log.has_times
    placing = {"keys": log.draw_keys(), "timed": timed}
    placed = engine.view(
        "placed", "plot.placed", labelled=split.labelled(everything=True), **placing
    )
    [span] = engine.records("plot.span", placed=placed)
    if span["first_x"] is None:
        return None
    unit = log.clock.per_second or PER_SECOND.get(log.time_unit or "") or span["per_second"]
    whole = log.clock.kind not in ("float", "decimal")
    axis = Axis.over(span["first_x"], span["last_x"], unit if timed else None, whole)
    scaled = engine.view(
        "scaled",
        "plot.scaled",
        placed=placed,
        wide=whole and axis.width * axis.bins >= 2**63,
        start=log.clock.ticks(axis.start),
        width=float(axis.width),
    )
    bins = engine.records("plot.bars", scaled=scaled, bins=axis.bins)
    if own_order:
        placed = engine.view("placed", "plot.placed", labelled=split.labelled(), **placing)
    lanes = engine.table("lanes", "plot.lanes", placed=placed, users=min(users, log.rows.size))
    values = {"lanes": lanes, "bins": axis.bins}
    if own_order:
        order = {"labelled": split.labelled(), "recency": log.recency, "steps": _OWN_STEPS}
        scaled = engine.view("scaled", "plot.in_own_order", **order, **values)
    marks = engine.records("plot.marks", scaled=scaled, slots=_SLOTS, **values)
    cuts = sorted(map(axis.place, split.protocol.cuts.values()))
    bars = {part: [_bar(each, cuts) for each in bins if each["part"] == part] for part in PARTS}
    return Picture(
        axis=axis,
        time=log.keys.time,
        lanes=marks,
        own_order=own_order,
        all_users=marks[0]["all_users"] if marks else 0,
        bars={part: found for part, found in bars.items() if found},
        cuts=tuple(place for place in cuts if 0 <= place <= axis.bins),
        unplaced=log.rows.size - sum(each["size"] for each in bins),
    )


def _bar(found: Record, cuts: list[float]) -> Bar:
    """A bar stops at a cut that its rows do not cross, or it would look like a leak."""
    start, end = found["bin"], found["bin"] + 1
    left = max([start, *(cut for cut in cuts if cut <= found["first_place"])])
    right = min([end, *(cut for cut in cuts if cut > found["last_place"])])
    return Bar(min(left, end - _THINNEST), max(right, start + _THINNEST), found["size"])
