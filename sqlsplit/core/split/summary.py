"""The figures of a split, and their printed form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

from sqlsplit.core.arguments import spelled
from sqlsplit.core.log.clock import PER_SECOND
from sqlsplit.core.log.state import LogState
from sqlsplit.core.split.state import PARTS, SplitState
from sqlsplit.core.words import counted, legible

Summary = dict[str, Any]
Time = int | float | datetime | None

_UNITS = {1: "seconds", 10**3: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}
_RESHAPING = ("sessionize", "derive", "rekey")


def making(split: SplitState) -> dict[str, Any]:
    """How the split was made, and how many rows went where. It needs no pass over the log."""
    log = split.log
    return {
        "protocol": split.protocol.name,
        "arguments": dict(split.protocol.arguments),
        "columns": dict(vars(log.keys)),
        "ties": list(log.ties.columns) or log.ties.rule,
        "tie_seed": log.ties.seed,
        "cleaning": [change.record() for change in log.changes],
        "filters": [change.record() for change in split.filters],
        "refit": split.refitted,
        "rows": log.rows.size,
        "dropped": split.reasons,
    }


@dataclass(frozen=True)
class ShownKeys:
    log: LogState
    # Set if the times are numbers that count from 1970 in a known unit.
    per_second: int | None

    @classmethod
    def of(cls, log: LogState) -> ShownKeys:
        if not log.has_times or log.clock.per_second:
            return cls(log, None)
        if log.time_unit:
            return cls(log, PER_SECOND[log.time_unit])
        [span] = log.engine.figures("times.span", events=log.events())
        return cls(log, span["per_second"])

    @property
    def columns(self) -> str:
        keys = self.log.keys
        timeless = "no time, in input order" if self.log.has_order else "no time"
        time = timeless if keys.time is None else f"time {keys.time!r}"
        time += "" if keys.clock is None else f" and {keys.clock!r}"
        unit = f" ({_UNITS[self.per_second]}, shown in UTC)" if self.per_second else ""
        return f"columns: user {keys.user!r}, item {keys.item!r}, {time}{unit}"

    def time(self, time: Time) -> str:
        """A time of a summary, as a date if it can be one."""
        if self.per_second and isinstance(time, int | float):
            try:
                micros = round(Fraction(time) * 10**6 / self.per_second)
                return str(datetime(1970, 1, 1) + timedelta(microseconds=micros))
            except OverflowError:
                pass
        return "-" if time is None else str(time)

    def cut(self, time: Time) -> str:
        """With its number, which is what a person passes as a cutoff."""
        if not self.log.has_times:
            return f"input_row {time}"
        text = self.time(time)
        return text if text == str(time) else f"{text} ({time})"


def summarise(split: SplitState) -> Summary:
    log = split.log
    values = {"events": log.events(everything=True), "labels": split.labels}
    held = log.engine.table("held", "parts.held", **values)
    found = log.engine.figures("parts.summary", held=held, **values)
    figures = {each["part"]: each for each in found}
    parts = {
        part: {
            "rows": split.sizes[part],
            "users": figures.get(part, {}).get("users", 0),
            "items": figures.get(part, {}).get("items", 0),
            "first_time": log.clock.shown(figures.get(part, {}).get("first_ts")),
            "last_time": log.clock.shown(figures.get(part, {}).get("last_ts")),
        }
        for part in PARTS
    }
    drawn = split.protocol.name in ("random_split", "k_fold", "holdout_items")
    drawn |= split.protocol.arguments.get("fold_in_by") == "random"
    return making(split) | {
        "parts": parts,
        "cuts": {
            name: log.clock.shown(ts) if log.has_times else int(ts)
            for name, ts in split.protocol.cuts.items()
        },
        "tied_users": found[0]["tied_users"] if found and log.has_times and not drawn else 0,
    }


def title(summary: Summary) -> str:
    refit = ", refitted" if summary["refit"] else ""
    name = spelled(summary["protocol"], summary["arguments"])
    return f"{name} of {counted(summary['rows'], 'row')}{refit}"


def table(summary: Summary, keys: ShownKeys) -> list[list[str]]:
    """A header and a line for each part in use."""
    return [["part", "rows", "users", "items", "first time", "last time"]] + [
        [part, *(f"{figures[key]:,}" for key in ("rows", "users", "items"))]
        + [keys.time(figures[key]) for key in ("first_time", "last_time")]
        for part, figures in summary["parts"].items()
        if figures["rows"] or part in ("train", "test")
    ]


def remarks(summary: Summary, keys: ShownKeys) -> list[str]:
    lines = [keys.columns]
    lines += [f"{name.replace('_', ' ')}: {keys.cut(at)}" for name, at in summary["cuts"].items()]
    for step in summary["cleaning"][1:] + summary["filters"]:
        removed = f" removed {counted(step['removed'], 'row')}"
        call = spelled(step["name"], step["arguments"])
        lines.append(call if step["name"] in _RESHAPING and not step["removed"] else call + removed)
    if dropped := summary["dropped"]:
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in dropped.items())
        lines.append(f"dropped: {legible(reasons)}")
    if tied := summary["tied_users"]:
        lines.append(f"users whose boundary a tie decided: {tied:,} (ties={summary['ties']!r})")
    return lines


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """Cells in columns: the first to the left, the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in lines
    ]


def as_text(summary: Summary, keys: ShownKeys) -> str:
    return "\n".join([title(summary), *aligned(table(summary, keys)), *remarks(summary, keys)])
