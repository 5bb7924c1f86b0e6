"""A rule as data: a chain of templates. Python, Spark and the macros all follow it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlsplit.core.engine.templates import blanks

# True if all values of any one mapping are those of the call.
Condition = Sequence[Mapping[str, object]]
ALWAYS: Condition = ({},)
# The column of the events that holds what a column argument names.
KEY_COLUMNS = {"session": "session_id", "eligible": "is_eligible"}
# The blanks that put a user's rows in order.
ORDERS = frozenset({"recency", "moment"})


def holds(condition: Condition, values: Mapping[str, Any]) -> bool:
    return any(all(values[name] == value for name, value in each.items()) for each in condition)


@dataclass(frozen=True)
class Stage:
    """A template whose result fills the blank `name` of the stages after it."""

    name: str
    template: str
    # When it is skipped, and `name` stays what it was.
    unless: Condition = ()
    stored: bool = True
    # It replaces `name` by something cheaper that gives the same result, so a script skips it.
    shortcut: bool = False
    # Skipping it only saves time, so a macro, which would plan both ways, never does.
    only_saves_time: bool = False
    # For a recursive template: one round of it, which an engine with no recursion repeats on the
    # stage before until no row comes back.
    each_round: str | None = None
    # Values for blanks that no argument fills.
    given: Mapping[str, object] = field(default_factory=dict)

    @property
    def orders_rows(self) -> bool:
        return not ORDERS.isdisjoint(blanks(self.template))

    def replaces(self, earlier: Stage) -> bool:
        """Whether it fills that stage's blank afresh, so that nothing of it is left."""
        if self.name != earlier.name or self.name == "problem" or self.shortcut:
            return False
        return self.name not in blanks(self.template)


def check(template: str, unless: Condition = (), **given: object) -> Stage:
    """A template of sql/checks/, which stops the rule if it finds a problem."""
    return Stage("problem", f"checks/{template}", unless, given=given)


def shortcut(
    name: str, template: str, unless: Condition = (), only_saves_time: bool = False
) -> Stage:
    return Stage(
        name, f"shortcuts.{template}", unless, shortcut=True, only_saves_time=only_saves_time
    )


# Before a rule that reads the events several times.
STORED = shortcut("events", "stored", [{"joins_removed": False}])


@dataclass(frozen=True)
class Rule:
    """The last stage named `outcomes` gives `pos` and `outcome` of the rows that it takes away."""

    name: str
    stages: Sequence[Stage]
    # When it works on a log with no time.
    timeless: Condition = ()
    # When it compares the times of different users.
    across_users: Condition = ()
    # The optional arguments that count as 0 if they are unset.
    zeros: Sequence[str] = ()
    # The argument that counts its folds. Stages get the number of each as `fold`.
    folds: str | None = None
    # The arguments that few calls need, with their defaults, at which records leave them out.
    extras: Mapping[str, object] = field(default_factory=dict)
    # For a filter: whether a window reads the `labelled` rows.
    has_windows: bool = False

    def recorded(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in arguments.items() if k not in self.extras or v != self.extras[k]}
