"""Which rules have a macro, and with which parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlsplit.core.arguments import Argument, Blank, Kind, arguments_of
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.rows.columns import usual_columns, usual_names
from sqlsplit.core.rules import cleaning, filters, protocols
from sqlsplit.core.rules.rule import Condition, Rule, Stage
from sqlsplit.features.evaluation.negatives import NEGATIVES
from sqlsplit.front import PROTOCOLS
from sqlsplit.front.log import Log
from sqlsplit.front.split import Split
from sqlsplit.macros.evaluation import EVALUATE, FINGERPRINT, HISTORY, SEQUENCES
from sqlsplit.macros.released import RELEASED
from sqlsplit.macros.rendering import literal

NOTE = "Generated from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit."
KEY_DEFAULTS = {"user": "user_id", "item": "item_id", "time": "timestamp"}
# What a column's name may have besides a usual name, as in source/columns.py.
PUNCTUATION = r":(token|float)\s*$|[\x00-/:-`{-\x7f]"

_FOLD = Argument("fold", Kind("whole", "a whole number, 0 or more"), 0, "Which fold, from 0.")
_KEEP_DROPPED = Argument("keep_dropped", Kind("flag", "true or false"), False, "")
_K = Argument("k", Kind("whole", "a whole number, 1 or more", 1), 10, "")
# What Python knows from the split's protocol.
_DRAWN = Argument(
    "drawn_context",
    Kind("flag", "true or false"),
    False,
    "Whether the context rows were drawn at random. Python knows that from the protocol.",
)
_SESSION = Argument("session", Kind("column", "the name of a column"), None, "")
_FOLDS_IN = Argument(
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
    function: Callable[..., object]
    # The macro of sql/internal/macros/results.sql that makes its result, and what else that takes.
    ending: str
    passes: Sequence[str] = ()
    # The columns that its result adds to the source's.
    adds: Sequence[str] = ()
    # For some blanks, another of the frame's tables.
    tables: Mapping[str, str] = field(default_factory=dict)
    # The arguments that its function does not declare.
    before: Sequence[Argument] = ()
    after: Sequence[Argument] = ()

    @property
    def summary(self) -> Sql:
        return Sql((inspect.getdoc(self.function) or "").partition("\n")[0])

    @property
    def cleans(self) -> bool:
        return self.ending in ("keep", "add_sessions")

    @property
    def labelled(self) -> bool:
        """Whether it takes what a protocol returns."""
        return not self.cleans and self.ending != "label"

    @property
    def stages(self) -> list[Stage]:
        """The rule's, after those that read from the rows what Python knows of the protocol."""
        if not self.labelled:
            return list(self.rule.stages)
        return [*_HELD, *(_FROZEN if _FOLDS_IN in self.after else []), *self.rule.stages]

    @property
    def arguments(self) -> list[Argument]:
        own = [_FOLD] if self.rule.folds else [_KEEP_DROPPED] if self.cleans else []
        own += [_KEEP_ASSIGNED] if self.ending == "label" else []
        declared = [each for each in arguments_of(self.function) if each.name != "stream"]
        return [*self.before, *declared, *self.after, *own]

    @property
    def blanks(self) -> dict[str, Blank]:
        return {blank.name: blank for each in self.arguments for blank in each.blanks}

    @property
    def parameters(self) -> dict[str, object]:
        """Those after the source, in order, with their defaults."""
        found = {each.name: None if each.required else each.default for each in self.arguments}
        found |= {f"{role}_col": name for role, name in KEY_DEFAULTS.items()}
        if not self.labelled or any(stage.orders_rows for stage in self.rule.stages):
            found |= {"ties": "input", "tie_seed": 0}
        if not self.labelled:
            found["missing"] = "drop"
        if any(each.kind.timed for each in self.blanks.values()):
            found["time_unit"] = None
        return {name: found[name] for name in RELEASED.get(self.rule.name, "").split()} | found


def _cleaning(rule: Rule) -> Macro:
    function, passes = getattr(Log, rule.name), ["keep_dropped"]
    if rule is cleaning.SESSIONIZE:
        return Macro(rule, function, "add_sessions", passes, adds=["session_id"])
    return Macro(rule, function, "keep", passes)


def _filter(rule: Rule) -> Macro:
    after = [] if rule is filters.TRAIN_K_CORE else [_DRAWN]
    after += [_FOLDS_IN] if "frozen" in rule.extras else []
    return Macro(rule, getattr(Split, rule.name), "relabel", after=after)


# The steps that decide which row goes where. The dbt package has these too.
STEPS = [
    *(
        Macro(rule, PROTOCOLS[name], "label", ["keep_assigned"], ["split"])
        for name, rule in protocols.RULES.items()
    ),
    *map(_cleaning, cleaning.RULES.values()),
    *map(_filter, filters.FILTERS.values()),
    Macro(filters.AUDIT, Split.audit, "report", after=[_DRAWN]),
]

_EVERY_ROW = {"labelled": "every_row", "touched": "every_row"}
MACROS = [
    *STEPS,
    Macro(HISTORY, Split.history, "in_time", after=[_DRAWN]),
    Macro(
        SEQUENCES,
        Split.sequences,
        "with_lists",
        ["part"],
        ["target_id", "history"],
        after=[_SESSION],
    ),
    Macro(
        NEGATIVES, Split.negatives, "with_lists", ["part"], ["target_id", "negatives"], _EVERY_ROW
    ),
    Macro(EVALUATE, Split.evaluate, "metrics", before=[_K], after=[_DRAWN]),
    Macro(FINGERPRINT, Split.fingerprint, "as_it_is", tables=_EVERY_ROW),
]
IN_DBT = [*STEPS, *(macro for macro in MACROS if macro.rule in (NEGATIVES, FINGERPRINT))]


def given(stage: Stage) -> Mapping[str, object]:
    """The blanks of a stage that no call can change."""
    # `assigned.less_fold_in` has taken the fold-in out of what the rules may hide.
    own = {} if stage in _FROZEN else {"folds_in": False}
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


def choices(template: str, blank: str) -> dict[str, object]:
    """Each value that a choice or a flag can have in any macro with this stage, by its SQL."""
    values: list[object] = []
    for macro in MACROS:
        for stage in macro.stages:
            for each in macro.arguments if stage.template == template else []:
                own = (False, True) if each.kind.name == "flag" else each.kind.choices
                if each.name == blank and own:
                    values += [None, *own] if each.default is None else own
    return {str(literal(value)): value for value in values}


def short_name(template: str) -> str:
    return template.rpartition("/")[2].replace(".", "_")


def cleaning_reasons() -> list[str]:
    """The reasons for which a row can leave the log before a protocol sees it."""
    return sorted([*cleaning.REASONS, *(f"missing_{role}" for role in KEY_DEFAULTS)])


def usual_groups(role: str) -> Iterator[list[str]]:
    """The usual names for a key, the most usual first."""
    names = usual_names(role)
    while group := usual_columns(names, role):
        yield group
        names = [name for name in names if name not in group]
