"""`Audit`: the counts, their limits, and what each of them means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlsplit.core.arguments import Limits, checked
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import no_column
from sqlsplit.core.rules.filters import AUDIT
from sqlsplit.core.rules.running import run
from sqlsplit.core.split.state import Protocol, Scored, SplitState
from sqlsplit.core.split.summary import aligned
from sqlsplit.core.words import counted

Counts = dict[str, int | None]

_DEFAULT_LIMITS: Limits = {"user_leaks": 0, "shared_rows": 0}
_MEANINGS = {
    "user_leaks": "the user has a later train row; leave_last_out or time_cut removes this",
    "future_rows": "train holds somebody's later row; time_cut removes this",
    "item_leaks": "the item has a train row as late or later; time_cut removes this",
    "shared_rows": "a model sees a copy, with the same user, item and time; "
    "dedup(by=[the columns that make one event]) before splitting removes this",
    "seen_rows": "the user has this item in train; drop_seen removes this",
    "cold_user_rows": "the user has no train row, nor context in this part; drop_cold removes this",
    "cold_item_rows": "the item has no train row; drop_cold removes this",
    "tied_users": "a tie in time decided the user's boundary; time_cut or last_window removes this",
}
_ACROSS_USERS = ("future_rows", "item_leaks")
_NEED_TIME = ("user_leaks", *_ACROSS_USERS, "tied_users")
_BY_DESIGN = {
    "holdout_items": ("user_leaks", "future_rows", "cold_item_rows"),
    "holdout_users": ("future_rows", "item_leaks", "cold_user_rows"),
}
_STRADDLING = (
    "sessions that straddle a cut are held out whole, with their rows from before it; "
    "straddle='cut' removes this"
)
_OVERLAPPING = "the user's sessions overlap in time; splitting without session removes this"
# What `session` lets through of the leaks that a protocol otherwise rules out.
_BY_SESSION = {
    "time_cut": dict.fromkeys(_NEED_TIME, _STRADDLING),
    "leave_last_out": {"user_leaks": _OVERLAPPING},
    "user_ratio": {"user_leaks": _OVERLAPPING},
}


@dataclass(frozen=True, repr=False)
class Audit:
    """What train gives away. Print it to see what each finding means."""

    _counts: Mapping[str, Counts]
    _limits: Limits
    # The protocol that made the split, if sqlsplit did.
    _protocol: Protocol | None
    # Of train and test, those that have no rows.
    _empty: tuple[str, ...]
    # The cleaning step that let later rows decide what is in train.
    _looked_ahead: str | None
    # For a log with no time, what to do about that.
    _no_time: str | None

    @checked
    def counts(self, part: Scored = "test") -> Counts:
        """The counts of one scored part. Those that need a time are None in a log without one.

        Args:
            part: Which part.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.audit().counts()["cold_item_rows"]
        1
        """
        return dict(self._counts[part])

    @property
    def passed(self) -> bool:
        """Whether train and test have rows, and each limit could be checked and holds."""
        return not self._empty and not any(self._exceeds(key) for key in self._limits)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = self._lines()
        figures = aligned([line[:-1] for line in lines])
        meanings = [
            f"{left}  {line[-1]}".rstrip() for left, line in zip(figures, lines, strict=True)
        ]
        return "\n".join([self._verdict(), *meanings])

    def _exceeds(self, key: str) -> bool:
        limit, counts = self._limits.get(key), (part[key] for part in self._counts.values())
        return limit is not None and any(count is None or count > limit for count in counts)

    def _verdict(self) -> str:
        over = [
            self._no_time if self._no_time and key == "user_leaks" else f"{key} is above {limit:,}"
            for key, limit in self._limits.items()
            if self._exceeds(key)
        ]
        if problems := [f"{part} is empty" for part in self._empty] + over:
            return f"audit failed: {', '.join(problems)}"
        if self._counts["test"]["user_leaks"] is None:
            return "audit passed, but leaks in time were not checked"
        if self._total("user_leaks"):
            return f"audit passed, but {self._rows_with('user_leaks')} their user's future in train"
        if self._counts["test"]["future_rows"] is None:
            return "audit passed: no user's own future is in train; that of others was not checked"
        if not self._total("future_rows"):
            if step := self._looked_ahead:
                return f"audit passed, but {step} let later rows decide what is in train"
            return "audit passed: train holds nobody's future"
        return (
            "audit passed: no user's own future is in train, but "
            f"{self._rows_with('future_rows')} other users' future in it"
        )

    def _total(self, key: str) -> int:
        return sum(part[key] or 0 for part in self._counts.values())

    def _rows_with(self, key: str) -> str:
        shares = [
            f"{counts[key]:,} of {counted(counts['rows'] or 0, f'{part} row')}"
            for part, counts in self._counts.items()
            if counts[key]
        ]
        return f"{' and '.join(shares)} {'has' if self._total(key) == 1 else 'have'}"

    def _lines(self) -> list[list[str]]:
        """A header, then for each count its name, its value in each part, and its meaning."""
        parts = ["validation", "test"] if self._counts["validation"]["rows"] else ["test"]
        lines = [["", *parts, ""]]
        for key in ("rows", *_MEANINGS):
            values = [self._counts[part][key] for part in parts]
            cells = ["-" if value is None else f"{value:,}" for value in values]
            lines.append([key, *cells, self._meaning(key, values)])
        return lines

    def _meaning(self, key: str, values: list[int | None]) -> str:
        if None in values:
            return "not checked: the log has no time"
        if key == "rows" or not any(values):
            return ""
        if (protocol := self._protocol) is None:
            return _MEANINGS[key]
        if key in _BY_DESIGN.get(protocol.name, ()):
            return f"{_MEANINGS[key].partition(';')[0]}, as {protocol.name} does by design"
        if protocol.arguments.get("session") and key in _BY_SESSION.get(protocol.name, ()):
            return _BY_SESSION[protocol.name][key]
        return _MEANINGS[key]


@dataclass(frozen=True)
class Description:
    """An audit as it prints, in pieces that a page can lay out."""

    verdict: str
    lines: list[list[str]]
    # The counts that are above their limits.
    exceeded: list[str]
    # "failed"; "passed" if train is known to hold nobody's future; else "qualified".
    grade: str
    timeless: bool


def described(audit: Audit) -> Description:
    exceeded = [key for key in audit._limits if audit._exceeds(key)]
    clean = audit._counts["test"]["future_rows"] is not None and not audit._total("future_rows")
    grade = (
        "failed"
        if not audit.passed
        else "passed"
        if clean and not audit._looked_ahead
        else "qualified"
    )
    return Description(
        audit._verdict(), audit._lines(), exceeded, grade, audit.counts()["user_leaks"] is None
    )


def examine_split(split: SplitState, limits: Limits | None = None) -> Audit:
    protocol: Protocol | None = split.protocol
    if split.protocol.name == "from_parts":
        split, protocol = replace(split, log=unordered(split.decoded.log)), None
    audit = examine(split.log, split.blanks, limits, protocol, split.sizes["train"] > 0)
    # Labels that were read from a column show a k-core only by its reason.
    return replace(audit, _looked_ahead="k_core") if "k_core" in split.reasons else audit


def unordered(log: LogState) -> LogState:
    """Without `ordered`, since a position in one file says nothing about the rows of another."""
    return log if log.has_times else replace(log, source={})


def examine(
    log: LogState,
    blanks: Mapping[str, object],
    limits: Limits | None,
    protocol: Protocol | None,
    trained: bool,
) -> Audit:
    unknown = () if log.has_common_order else _ACROSS_USERS if log.has_order else _NEED_TIME
    for key, limit in (limits or {}).items():
        if key not in ("rows", *_MEANINGS):
            raise SplitError(f"limits names {key!r}. The counts are {', '.join(_MEANINGS)}.")
        if limit is not None and not (isinstance(limit, int) and limit >= 0):
            raise SplitError(f"The limit of {key} must be 0 or more, or None, not {limit!r}.")
        if limit is not None and key in unknown:
            need = log.need_common_order if log.has_order else log.need_clock
            need(f"A limit on {key}")
    [result] = run(AUDIT, log, blanks)
    found = {
        row.pop("part"): row for row in log.engine.records("engine.all", step=result["outcomes"])
    }
    counts = {
        part: dict.fromkeys(("rows", *_MEANINGS), 0) | found.get(part, {}) | dict.fromkeys(unknown)
        for part in ("validation", "test")
    }
    limits = {**_DEFAULT_LIMITS, **(limits or {})}
    no_time = (
        f"leaks in time could not be checked. {no_column(log.rows.schema.names, 'time')} "
        "If there is no time, pass limits={'user_leaks': None} (--max user_leaks=none)."
    )
    filled = {"train": trained, "test": counts["test"]["rows"]}
    empty = tuple(part for part in filled if not filled[part])
    return Audit(
        counts, limits, protocol, empty, log.looked_ahead, None if log.has_order else no_time
    )
