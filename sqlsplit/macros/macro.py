"""A rule as a macro: its parameters, and the stages and switches that a call goes through."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sqlsplit.core.arguments import Argument, Blank, Kind, arguments_of
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.rules.rule import Rule, Stage

KEY_DEFAULTS = {"user": "user_id", "item": "item_id", "time": "timestamp"}

_FOLD = Argument("fold", Kind("whole", "a whole number, 0 or more"), 0, "Which fold, from 0.")
_KEEP_DROPPED = Argument("keep_dropped", Kind("flag", "true or false"), False, "")
# What Python knows from the split's protocol.
DRAWN = Argument(
    "drawn_context",
    Kind("flag", "true or false"),
    False,
    "Whether the context rows were drawn at random. Python knows that from the protocol.",
)
SESSION = Argument("session", Kind("column", "the name of a column"), None, "")
FOLDS_IN = Argument(
    "folds_in",
    Kind("flag", "true or false"),
    None,
    "For frozen: whether the context is holdout_users' fold-in.",
)
_KEEP_ASSIGNED = Argument("keep_assigned", Kind("flag", "true or false"), False, "")

_HELD = [
    Stage("validation_context", "macros/assigned.validation_context"),
    Stage("assigned", "macros/assigned.held"),
]
_FROZEN = [
    Stage("problem", "macros/assigned.need_windows"),
    Stage("assigned", "macros/assigned.less_fold_in", stored=False),
]


@dataclass(frozen=True)
class Macro:
    rule: Rule
    # Its arguments are those of the function, and its summary too.
    function: Callable[..., object]
    # The macro of sql/internal/macros/results.sql that makes its result, and what else that takes.
    ending: str
    passes: Sequence[str] = ()
    # The columns that its result adds to the source's.
    adds: Sequence[str] = ()
    # For some blanks, another of the frame's tables.
    tables: Mapping[str, str] = field(default_factory=dict)
    # The arguments that its function does not declare.
    after: Sequence[Argument] = ()
    # In place of the function's.
    declared: Sequence[Argument] | None = None
    purpose: str | None = None
    # The switches that say what is wrong with the arguments together.
    misuses: Sequence[str] = ()

    @property
    def summary(self) -> Sql:
        return Sql(self.purpose or (inspect.getdoc(self.function) or "").partition("\n")[0])

    @property
    def lazy(self) -> bool:
        """Whether its arguments pick among its stages while DuckDB binds the call."""
        return self.ending == "ordered"

    @property
    def cleans(self) -> bool:
        return self.ending in ("keep", "add_sessions")

    @property
    def labelled(self) -> bool:
        """Whether it takes what a protocol returns."""
        return not self.cleans and self.ending != "label"

    @cached_property
    def stages(self) -> list[Stage]:
        """The rule's, after those that read from the rows what Python knows of the protocol."""
        if not self.labelled:
            return list(self.rule.stages)
        return [*_HELD, *(_FROZEN if FOLDS_IN in self.after else []), *self.rule.stages]

    @cached_property
    def arguments(self) -> list[Argument]:
        own = [_FOLD] if self.rule.folds else [_KEEP_DROPPED] if self.cleans else []
        own += [_KEEP_ASSIGNED] if self.ending == "label" else []
        declared = self.declared or arguments_of(self.function)
        return [*(each for each in declared if each.name != "stream"), *self.after, *own]

    @cached_property
    def blanks(self) -> dict[str, Blank]:
        return {blank.name: blank for each in self.arguments for blank in each.blanks}

    @cached_property
    def reads(self) -> set[str]:
        """The blanks that a call must fill for some stage."""
        return {
            name
            for stage in self.stages
            for name in (*blanks(stage.template), *(n for each in stage.unless for n in each))
            if name not in stage.given
        }

    @property
    def parameters(self) -> dict[str, object]:
        """Those after the source, in order, with their defaults."""
        found = {each.name: None if each.required else each.default for each in self.arguments}
        found |= {f"{role}_col": name for role, name in KEY_DEFAULTS.items()}
        if not self.labelled or self.reads & {"recency", "moment"}:
            found |= {"ties": "input", "tie_seed": 0}
        if not self.labelled:
            found["missing"] = "drop"
        if any(each.kind.timed for each in self.blanks.values()):
            found["time_unit"] = None
        return found
