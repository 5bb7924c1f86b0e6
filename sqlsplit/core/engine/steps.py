"""The values that SQL is made of. Text is a literal unless its type says otherwise."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from markupsafe import Markup

# Text that is SQL already.
Sql = Markup


class Name(str):
    """A column or table name."""

    __slots__ = ()


@dataclass(frozen=True)
class Shortcut:
    """An expression that runs as `fast`, and that a script shows as `plain`."""

    fast: Sql
    plain: Sql


@dataclass(frozen=True, eq=False)
class Query:
    """A rendered template, with the steps that it printed. In another, it is a subquery."""

    template: str
    values: Mapping[str, object] = field(repr=False)
    sql: str
    inputs: tuple[Step, ...]


@dataclass(eq=False)
class Step:
    """A named table or view. Its engine makes it on first use, and drops it when it is unused."""

    engine: Any = field(repr=False)
    name: str
    purpose: str
    stored: bool
    query: Query | None = field(repr=False)
    # Rows from Python, which take the place of the query.
    data: Any = field(default=None, repr=False)
    # For `data`: what gives a query of its scan with hints for the planner, or None for none.
    hinted: Callable[[Name, Any], Sql | None] | None = field(default=None, repr=False)
    # What a script has in its place: another query, or the step that this one is a shortcut for.
    script: Query | Step | None = field(default=None, repr=False)
    # The step that the engine knows by this name, if it is not this one.
    original: Step | None = field(default=None, repr=False)

    def scripted(self, script: Query | Step) -> Step:
        """This step, with what a script has in its place."""
        return replace(self, script=script, original=self.original or self)

    def __getstate__(self) -> dict[str, Any]:
        """A stored step travels with its rows: its query might not give the same ones again."""
        return vars(self) | {"data": self.engine.rows_to_carry(self)}
