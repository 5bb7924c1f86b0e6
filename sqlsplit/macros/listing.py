"""Which rules have a macro, and with which parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.rows.columns import usual_columns, usual_names
from sqlsplit.core.rules import cleaning, filters, protocols
from sqlsplit.core.rules.rule import KEY_COLUMNS, Condition, Rule, Stage
from sqlsplit.front import PROTOCOLS
from sqlsplit.front.log import Log
from sqlsplit.front.split import Split
from sqlsplit.macros.macro import DRAWN, FOLDS_IN, KEY_DEFAULTS, Macro
from sqlsplit.macros.rendering import literal

NOTE = "Generated from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit."
# What a column's name may have besides a usual name, as in core/rows/columns.py.
PUNCTUATION = r":(token|float)\s*$|[\x00-/:-`{-\x7f]"
# The column of the events that holds what a column argument names.
NAMED_COLUMNS = {**KEY_COLUMNS, "per": "per_value", "relevance": "grade"}


def _cleaning(rule: Rule) -> Macro:
    function, passes = getattr(Log, rule.name), ["keep_dropped"]
    if rule is cleaning.SESSIONIZE:
        return Macro(rule, function, "add_sessions", passes, adds=["session_id"])
    return Macro(rule, function, "keep", passes)


def _filter(rule: Rule) -> Macro:
    after = [] if rule is filters.TRAIN_K_CORE else [DRAWN]
    after += [FOLDS_IN] if "frozen" in rule.extras else []
    return Macro(rule, getattr(Split, rule.name), "relabel", after=after)


# The steps that decide which row goes where.
STEPS = [
    *(
        Macro(rule, PROTOCOLS[name], "label", ["keep_assigned"], ["split"])
        for name, rule in protocols.RULES.items()
    ),
    *map(_cleaning, cleaning.RULES.values()),
    *map(_filter, filters.FILTERS.values()),
    Macro(filters.AUDIT, Split.audit, "report", after=[DRAWN]),
]

MACROS = STEPS
# A macro has these choices made by earlier stages. `assigned.less_fold_in` takes the fold-in out of
# what may be hidden, and `queries.drawn_moments` lets drawn context go by time.
_NEVER = dict.fromkeys(["folds_in", "fold_in", "drawn", "grouped"], False)


def given(stage: Stage) -> Mapping[str, object]:
    """The blanks of a stage that no call can change."""
    own = _NEVER if stage.template.startswith(("evaluation/", "filters/")) else {}
    return {name: value for name, value in own.items() if name in blanks(stage.template)}


def skipped(stage: Stage, fixed: Mapping[str, object]) -> Condition:
    """When a stage is skipped, given the values that are `fixed`."""
    return [
        {name: value for name, value in each.items() if name not in fixed}
        for each in stage.unless
        if all(fixed.get(name, value) == value for name, value in each.items())
    ]


def needed(stages: Sequence[Stage], unless: Callable[[Stage], Condition]) -> list[Stage]:
    """The checks, and the stages whose results can reach a check or the last `outcomes`."""
    kept: list[Stage] = []
    read = {"outcomes"}
    for stage in reversed(stages):
        if stage.name in (*read, "problem") and {} not in unless(stage):
            kept.insert(0, stage)
            if not unless(stage):
                read.discard(stage.name)
            read.update(blanks(stage.template))
    return kept


@cache
def choices(template: str, blank: str) -> dict[str, object]:
    """Each value that a choice or a flag can have in any macro with this stage, by its SQL."""
    values: list[object] = []
    for macro, stage in ((m, s) for m in MACROS for s in m.stages if s.template == template):
        if isinstance(stage.given.get(blank), bool):
            values += [False, True]
        options = [(each.kind, each.default) for each in macro.arguments if each.name == blank]
        for kind, default in options:
            if own := (False, True) if kind.name == "flag" else kind.choices:
                values += [None, *own] if default is None else own
    return {str(literal(value)): value for value in values}


def short_name(template: str) -> str:
    name = template.rpartition("/")[2].replace(".", "_")
    return f"task_{name}" if template.startswith("macros/task/") else name


def cleaning_reasons() -> list[str]:
    """The reasons for which a row can leave the log before a protocol sees it."""
    return sorted([*cleaning.REASONS, *(f"missing_{role}" for role in KEY_DEFAULTS)])


def usual_groups(role: str) -> Iterator[list[str]]:
    """The usual names for a key, the most usual first."""
    names = usual_names(role)
    while group := usual_columns(names, role):
        yield group
        names = [name for name in names if name not in group]
