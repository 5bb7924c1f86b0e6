"""A rule's stages as the CTEs of its macro.

A stage of the rule's own files is written out there. One that rules share is a private macro.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from sqlsplit.core.arguments import Blank
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rules.rule import ALWAYS, NEVER, Condition, Stage, Test, equal, given
from sqlsplit.macros.listing import MACROS, Macro, needed
from sqlsplit.macros.rendering import literal, rendered
from sqlsplit.macros.unknown import Unknown
from sqlsplit.macros.variants import any_term, one_of, step

_RECENCY = Sql("(ts, tie)")
# The blanks that are the same in every macro.
FIXED = {
    "recency": _RECENCY,
    "moment": rendered("shared/order.moment", {"recency": _RECENCY}),
    "keys": DrawKeys(
        Sql("sqlsplit_id_key(user_id)"),
        Sql("sqlsplit_id_key(item_id)"),
        Sql("sqlsplit_time_key(ts)"),
    ),
    # A macro does not work it out, so a template may ask only whether it `is used`.
    "validated": Unknown("validated", Sql("true")),
    "packed_bits": None,
    **dict.fromkeys(["few_rows", "joins_removed", "on_spark", "probed"], False),
}
_FLAG = (False, True)
# The blanks that the CTE `terms` fills, with the values that each can have.
_TERMS: dict[str, tuple[object, ...]] = {"looked_ahead": (), "per_second": ()}
_TERMS |= {"copies": ("drop", "keep")}
_TERMS |= dict.fromkeys(["has_times", "checks_ties", "drawn_context"], _FLAG)
# The blanks that the frame fills with a table, and the table.
_OF_LOG = {"cleaned": "events", "whole_log": "events"}
_OF_LOG |= {name: name for name in ("events", "events_with_rest")}
_OF_SPLIT = {"whole_log": "labelled"}
_OF_SPLIT |= {name: name for name in ("labelled", "assigned", "validation_context")}


@dataclass(frozen=True)
class Link:
    """A stage in a public macro."""

    stage: Stage
    cte: Sql
    comment: Sql
    # The stage's own SQL, or else the name of its private macro and the arguments for that.
    query: Sql | None
    private: Sql
    arguments: list[object]
    # When it runs, if not always, and the table that takes its place otherwise.
    when: Sql | None
    otherwise: str | None
    # The part of its condition that only the rows can tell.
    only_if: Sql | None

    def reads(self, blank: str) -> bool:
        return blank in blanks(self.stage.template)


def links(macro: Macro) -> tuple[list[Link], str]:
    """The links, and the name of the table that holds the rule's result."""
    scope, tables = _scope(macro), dict(_OF_SPLIT if macro.labelled else _OF_LOG)
    found = []
    stages = [stage for stage in macro.rule.stages if stage.template != "shortcuts.stored"]
    for stage in needed(stages, lambda stage: _when(stage, macro)):
        file, _, part = stage.template.rpartition("/")[2].partition(".")
        is_own = file.startswith(macro.rule.name) and not _users(stage.template)[1:]
        cte = part or stage.name if file == macro.rule.name else f"{file}_{part}".rstrip("_")
        values = {name: _value(name, stage, scope, tables) for name in blanks(stage.template)}
        comment, query = step(stage.template, values) if is_own else private(stage.template)[:2]
        for table in (tables[name] for name in values if name in tables):
            assert not re.search(rf"\b{table} AS [A-Z ]*\(", query), f"{cte} hides {table}"
        when = _when(stage, macro)
        early = simplified(when, {name for name in _TERMS if scope[name].from_rows})
        before = None if stage.name == "problem" else tables.get(stage.name)
        # A stage that is harmless where it is not needed runs whatever the rows say.
        is_gated = early != when and not (stage.if_any or stage.shortcut)
        assert not (is_gated and before), f"{cte} cannot be skipped by what the rows say"
        link = Link(
            stage=stage,
            cte=Sql(cte),
            comment=comment,
            query=query if is_own else None,
            private=_private_name(stage.template),
            arguments=[tables.get(name, values[name]) for name in values if name not in FIXED],
            when=None if early == ALWAYS else _spelled(early, scope),
            otherwise=None if early == ALWAYS else before,
            only_if=_spelled(when, scope) if is_gated else None,
        )
        found.append(link)
        if stage.name != "problem":
            tables[stage.name] = cte
    return found, tables["outcomes"]


def private(template: str) -> tuple[Sql, Sql, list[Sql]]:
    """The comment, query and parameters of a template that serves any macro that has it."""
    tables = {*_OF_LOG, *_OF_SPLIT, *(s.name for m, _ in _users(template) for s in m.rule.stages)}
    values, parameters = {}, []
    for name in blanks(template):
        if name in FIXED:
            values[name] = FIXED[name]
            continue
        # A parameter would hide a column of the same name.
        parameters.append(Sql(f"{name}_table" if name in tables else f"_{name}"))
        if name in tables:
            values[name] = Sql(f"query_table({name}_table)")
            continue
        uses = [_value(name, stage, _scope(macro), {}) for macro, stage in _users(template)]
        unknown = [each for each in uses if isinstance(each, Unknown)]
        choices = tuple(dict.fromkeys(value for each in unknown for value in each.choices))
        values[name] = Unknown(name, parameters[-1], choices, any(u.from_rows for u in unknown))
    return (*step(template, values), parameters)


def needs_time(macro: Macro) -> Sql:
    return _spelled(simplified(~macro.rule.timeless), _scope(macro))


def _users(template: str) -> list[tuple[Macro, Stage]]:
    return [(m, stage) for m in MACROS for stage in m.rule.stages if stage.template == template]


def _private_name(template: str) -> Sql:
    name = template.rpartition("/")[2].replace(".", "_")
    is_check = _users(template)[0][1].name == "problem"
    return Sql(f"sqlsplit_check_{name}" if is_check else f"sqlsplit_{name}")


def _value(
    name: str, stage: Stage, scope: Mapping[str, object], tables: Mapping[str, str]
) -> object:
    if name in stage.given:
        return stage.given[name]
    return Sql(tables[name]) if name in tables else FIXED[name] if name in FIXED else scope[name]


def _scope(macro: Macro) -> dict[str, Unknown]:
    """The blanks that the arguments and the terms fill."""
    terms = {
        name: Unknown(name, Sql(f"(SELECT {name} FROM terms)"), choices, from_rows=True)
        for name, choices in _TERMS.items()
    }
    if not macro.labelled:
        terms["checks_ties"] = Unknown("checks_ties", Sql("ties IS NULL"), _FLAG)
    own = {name: _argument(blank) for name, blank in macro.blanks.items()}
    # `folds_in` is a column of the labelled rows, since it is read inside an aggregate.
    return terms | own | {name: Unknown(name, Sql(name)) for name in ("ties", "folds_in")}


def _argument(blank: Blank) -> Unknown:
    sql = rendered("macros/rules.value", {"blank": blank})
    tested = rendered("macros/rules.given", {"blank": blank})
    choices = _FLAG if blank.kind.name == "flag" else blank.kind.choices
    return Unknown(blank.name, sql, choices, tested=tested)


def _when(stage: Stage, macro: Macro) -> Condition:
    """A stage's condition, in terms of the macro's arguments and the CTE `terms`."""
    has_times = ALWAYS if macro.rule.timeless == NEVER else equal(has_times=True)
    flags = {"has_times": has_times}
    if not macro.labelled:
        flags |= {"by_session": given("session"), "by_eligible": given("eligible")}
        flags |= {"checks_ties": equal(ties=None) & has_times}
    known = {name: None for name in ("session", "eligible") if name not in macro.blanks} | FIXED

    def meaning(test: Test) -> Condition:
        if test.name in flags:
            flag = flags[test.name] if test.value == test.equal else ~flags[test.name]
            return resolved(flag) if test.name != "has_times" else flag
        if test.name in known:
            return ALWAYS if (known[test.name] == test.value) == test.equal else NEVER
        return Condition(((test,),))

    def resolved(condition: Condition) -> Condition:
        terms = (reduce(and_, map(meaning, term), ALWAYS) for term in condition.terms)
        return reduce(or_, terms, NEVER)

    return ALWAYS if stage.only_saves_time else simplified(resolved(stage.when))


def simplified(condition: Condition, ignored: set[str] | None = None) -> Condition:
    """Without the tests of `ignored` blanks, and the terms that another term covers."""
    terms = [
        [test for test in term if test.name not in (ignored or ())] for term in condition.terms
    ]
    kept = [term for term in terms if not any(set(other) < set(term) for other in terms)]
    return Condition(tuple(dict.fromkeys(tuple(dict.fromkeys(term)) for term in kept)))


def _spelled(condition: Condition, scope: Mapping[str, Unknown]) -> Sql:
    def spelled(test: Test) -> str:
        blank = scope[test.name]
        if test.equal or test.value is None:
            return one_of(blank, [test.value if test.equal else blank])
        return f"{blank.tested or blank.sql} <> {literal(test.value)}"

    # The tests that all terms have are written once.
    shared = [
        t for t in next(iter(condition.terms), ()) if all(t in term for term in condition.terms)
    ]
    rest = any_term([[spelled(t) for t in term if t not in shared] for term in condition.terms])
    if not shared:
        return rest
    return any_term([[*map(spelled, shared), *([f"({rest})"] if condition.terms[1:] else [])]])
