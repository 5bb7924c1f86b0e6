"""A rule as data: a chain of templates. Python, Spark and the macros all follow it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import product
from typing import Any, NamedTuple

from sqlsplit.core.engine.templates import blanks

# The column of the events that holds what a column argument names.
KEY_COLUMNS = {"session": "session_id", "eligible": "is_eligible"}
# The blanks that put a user's rows in order.
ORDERS = frozenset({"recency", "moment"})


class Test(NamedTuple):
    """That the blank `name` is `value`, or if not `equal`, that it is anything else."""

    name: str
    value: object
    equal: bool = True


@dataclass(frozen=True)
class Condition:
    """True if all tests of any one term are. Conditions combine with &, | and ~."""

    terms: tuple[tuple[Test, ...], ...]

    def holds(self, values: Mapping[str, Any]) -> bool:
        return any(all((values[t.name] == t.value) == t.equal for t in term) for term in self.terms)

    def __and__(self, other: Condition) -> Condition:
        return Condition(tuple(one + two for one, two in product(self.terms, other.terms)))

    def __or__(self, other: Condition) -> Condition:
        return Condition(self.terms + other.terms)

    def __invert__(self) -> Condition:
        opposites = ([test._replace(equal=not test.equal) for test in term] for term in self.terms)
        return Condition(tuple(product(*opposites)))


ALWAYS, NEVER = Condition(((),)), Condition(())


def equal(**values: object) -> Condition:
    return Condition((tuple(Test(name, value) for name, value in values.items()),))


def given(name: str) -> Condition:
    return ~equal(**{name: None})


@dataclass(frozen=True)
class Stage:
    """A template whose result fills the blank `name` of the stages after it."""

    name: str
    template: str
    _: KW_ONLY
    # Otherwise it is skipped, and `name` stays what it was.
    when: Condition = ALWAYS
    # It has nothing to do if this earlier step has no rows, so Python then saves the time.
    if_any: str | None = None
    stored: bool = True
    # A check that no argument lifts, and that a recipe with a fingerprint therefore passes.
    guards: bool = False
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


def check(
    template: str, *, when: Condition = ALWAYS, if_any: str | None = None, **given: object
) -> Stage:
    """A template of sql/checks/, which stops the rule if it finds a problem."""
    return Stage("problem", f"checks/{template}", when=when, if_any=if_any, given=given)


def shortcut(
    name: str, template: str, *, when: Condition = ALWAYS, only_saves_time: bool = False
) -> Stage:
    template = f"shortcuts.{template}"
    return Stage(name, template, when=when, shortcut=True, only_saves_time=only_saves_time)


ON_DUCKDB, MANY_ROWS = equal(on_spark=False), equal(few_rows=False)
# Before a rule that reads the events several times.
STORED = shortcut("events", "stored", when=equal(joins_removed=True))


@dataclass(frozen=True)
class Rule:
    """The last stage named `outcomes` gives `pos` and `outcome` of the rows that it takes away."""

    name: str
    stages: Sequence[Stage]
    # When it works on a log with no time.
    timeless: Condition = NEVER
    # When it compares the times of different users.
    across_users: Condition = NEVER
    # When it sorts few of the events, so that bounds on their ids would cost more than they save.
    only_scans: Condition = NEVER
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
