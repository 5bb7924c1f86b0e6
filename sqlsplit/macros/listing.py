"""Which rules have a macro, and with which parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sqlsplit.core import arguments
from sqlsplit.core.arguments import Argument, Blank, Kind, arguments_of
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.rules import cleaning, filters, protocols
from sqlsplit.core.rules.rule import ALWAYS, NEVER, Condition, Rule, Stage
from sqlsplit.front import PROTOCOLS
from sqlsplit.front.log import Log
from sqlsplit.front.split import Split

NOTE = "Generated from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit."
KEY_DEFAULTS = {"user": "user_id", "item": "item_id", "time": "timestamp"}
# The options of every macro that reads a log.
OPTIONS = {
    **{f"{role}_col": name for role, name in KEY_DEFAULTS.items()},
    **{"ties": None, "tie_seed": 0, "time_unit": None},
    **{"missing": "drop", "null_words": None, "exact_ids": False},
}

# The kinds of numbers and times, by the names of their annotations in lower case.
KINDS = {
    Sql(re.sub(r"\B(?=[A-Z])", "_", name).lower()): kind
    for name, hint in vars(arguments).items()
    for kind in getattr(hint, "__metadata__", ())
    if kind.timed or kind.name in ("whole", "share")
}

_FOLD = Argument("fold", KINDS[Sql("natural")], inspect.Parameter.empty, "")
_KEEP_DROPPED = Argument("keep_dropped", Kind("flag", "true or false"), False, "")


@dataclass(frozen=True)
class Macro:
    rule: Rule
    # Its arguments are those of the function, and its summary too.
    function: Callable[..., object]
    kind: Literal["protocol", "cleaning", "filter", "audit"]

    @property
    def summary(self) -> Sql:
        return Sql((inspect.getdoc(self.function) or "").partition("\n")[0])

    @property
    def labelled(self) -> bool:
        """Whether it takes what a protocol returns."""
        return self.kind in ("filter", "audit")

    @cached_property
    def arguments(self) -> list[Argument]:
        found = list(arguments_of(self.function))
        if self.rule.folds:
            found.insert(1 + [each.name for each in found].index("seed"), _FOLD)
        return [*found, _KEEP_DROPPED] if self.kind == "cleaning" else found

    @cached_property
    def blanks(self) -> dict[str, Blank]:
        return {blank.name: blank for each in self.arguments for blank in each.blanks}

    @property
    def parameters(self) -> dict[str, object]:
        """Those after the source, in order, with their defaults."""
        found = {each.name: None if each.required else each.default for each in self.arguments}
        return found if self.labelled else found | OPTIONS


MACROS = [
    *(Macro(rule, PROTOCOLS[name], "protocol") for name, rule in protocols.RULES.items()),
    *(Macro(rule, getattr(Log, name), "cleaning") for name, rule in cleaning.RULES.items()),
    *(Macro(rule, getattr(Split, name), "filter") for name, rule in filters.FILTERS.items()),
    Macro(filters.AUDIT, Split.audit, "audit"),
]


def needed(stages: Sequence[Stage], when: Callable[[Stage], Condition]) -> list[Stage]:
    """The checks, and the stages whose results can reach a check or the last `outcomes`."""
    kept: list[Stage] = []
    read = {"outcomes"}
    for stage in reversed(stages):
        if stage.name in (*read, "problem") and when(stage) != NEVER:
            kept.insert(0, stage)
            if when(stage) == ALWAYS:
                read.discard(stage.name)
            read.update(blanks(stage.template))
    return kept
