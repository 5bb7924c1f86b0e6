"""Renders the generated files of the dbt package. The others in sql/dbt/ are written by hand."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence

from sqlsplit.core.arguments import Argument
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.log.clock import Clock
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rules.rule import Condition, Stage
from sqlsplit.core.split.state import PARTS
from sqlsplit.macros import listing
from sqlsplit.macros.listing import MACROS
from sqlsplit.macros.macro import KEY_DEFAULTS, Macro
from sqlsplit.macros.merging import merged
from sqlsplit.macros.rendering import WIDTH, folded, listed, literal
from sqlsplit.macros.unknown import Unknown
from sqlsplit.macros.variants import variants

_FIXED = {"on_spark": False, "probed": False}
_KEYS = ("user_key", "item_key", "time_key")
_CLOCKS = ("integer", "decimal", "float", "micros", "nanos", "none")
_FRAME_TABLES = (
    "events",
    "cleaned",
    "events_with_rest",
    "labelled",
    "every_row",
    "touched",
    "input",
    "offered",
    "rivals",
)

# The templates that the frame calls, with the values on which they branch.
_PIECES: Mapping[str, Mapping[str, Mapping[str, object]]] = {
    "keys.ticks": {"clock": {kind: Clock(kind) for kind in _CLOCKS}},  # type: ignore[arg-type]
    "keys.time_key": {"kind": {kind: kind for kind in _CLOCKS}},
    "keys.any_id_key": {},
    "keys.missing": {},
    "shared/order.recency": {"ties": {rule: rule for rule in ("input", "columns", "hash")}},
    "shared/order.moment": {},
    "outcomes.part": {},
    "outcomes.reason": {},
    "outcomes.unmarked": {},
    "times.duration": {},
    "times.instant": {},
    "times.per_second": {},
    "cleaning/where": {"windowed": {"true": True}},
    "cleaning/derive": {},
}


def package_files() -> dict[str, str]:
    """Each file's text, by its path in the package."""
    rules = {}
    for macro in MACROS:
        tables = set(_FRAME_TABLES)
        for stage in _stages(macro):
            if stage.template not in rules:
                rules[stage.template] = _private(stage.template, _choices(stage), tables)
            tables.add(stage.name)
    rules |= {name: _private(name, each, set(_FRAME_TABLES)) for name, each in _PIECES.items()}
    constants = {
        "usual_names": {role: list(listing.usual_groups(role)) for role in KEY_DEFAULTS},
        "key_defaults": KEY_DEFAULTS,
        "punctuation": listing.PUNCTUATION,
        "key_columns": listing.NAMED_COLUMNS,
        "cleaning_reasons": listing.cleaning_reasons(),
        "parts": PARTS,
    }
    rules |= {
        n: _macro(f"_{n}", [], f"{{{{ return({_value(v)}) }}}}") for n, v in constants.items()
    }
    files = {"macros/steps.sql": list(map(_public, MACROS)), "macros/rules.sql": [*rules.values()]}
    note = f"{{# {listing.NOTE} #}}"
    return {path: "\n\n".join([note, *macros]) + "\n" for path, macros in files.items()}


def _stages(macro: Macro) -> list[Stage]:
    """As in a script: no shortcut, nor what only a shortcut reads."""
    return listing.needed([stage for stage in macro.stages if not stage.shortcut], _skipped)


def _choices(stage: Stage) -> dict[str, dict[str, object]]:
    return (
        {name: listing.choices(stage.template, name) for name in blanks(stage.template)}
        | {name: {str(literal(value)): value} for name, value in listing.given(stage).items()}
        | {"validated": {"false": False, "true": True}}
    )


def _skipped(stage: Stage) -> Condition:
    return listing.skipped(stage, _FIXED)


def _private(template: str, choices: Mapping[str, Mapping[str, object]], tables: set[str]) -> str:
    values: dict[str, object] = {
        name: _blank(name) if name in tables else Unknown(name, _blank(name), choices.get(name, {}))
        for name in blanks(template)
    }
    if "keys" in values:
        values["keys"] = DrawKeys(_blank("user_key"), _blank("item_key"), _blank("time_key"))
    body = folded(merged(variants(template, values, "dbt")))
    return _macro(f"_{listing.short_name(template)}", _parameters(template), body)


def _public(macro: Macro) -> str:
    rule, parameters = macro.rule, macro.parameters
    named = {each.name for each in macro.arguments}
    options = listed([f"{name!r}: {name}" for name in parameters if name not in named], taken=18)
    sources = ["relation", *(["recommendations"] if "offered" in macro.reads else [])]
    others = [*sources[1:], *(["negatives", "candidates"] if "rivals" in macro.reads else [])]
    opening = ["relation", repr(rule.name), repr(macro.labelled), repr(list(macro.adds)), "options"]
    opening += [f"[{', '.join(others)}]"] if others else []
    read = {macro.tables.get(n, n) for stage in _stages(macro) for n in blanks(stage.template)}
    tables = [name for name in _FRAME_TABLES if name in read]
    body = [
        f"{{% set options = {{{options}}} %}}",
        f"{{% set call = sqlsplit._open({', '.join(opening)}) %}}",
        "{% if call is string %}{{ return(call) }}{% endif %}",
        "{% set sql = call['sql'] %}",
        *map(_argument, macro.arguments),
        *([_do("_offer", "'offered'", "recommendations")] if "offered" in macro.reads else []),
        *([_do("_rivals", "negatives", "candidates")] if "rivals" in macro.reads else []),
        _do("_events", *map(_value, (list(rule.zeros), rule.folds, tables))),
    ]
    steps = list(_steps(macro))
    if {} not in rule.timeless:
        steps.insert(0, (_test(rule.timeless, False), _do("_need_time", repr(rule.name))))
    for test, group in itertools.groupby(steps, key=lambda step: step[0]):
        text = "\n".join(statement for _, statement in group)
        indented = text.replace("\n", "\n    ")
        body.append(f"{{% if {test} %}}\n    {indented}\n{{% endif %}}" if test else text)
    body.append(f"{{{{ return(sqlsplit._{macro.ending}(call)) }}}}")
    signature = [*sources, *(f"{name}={default!r}" for name, default in parameters.items())]
    return f"{{# {macro.summary} #}}\n" + _macro(rule.name, signature, "\n".join(body))


def _call(template: str, values: list[str]) -> str:
    name = f"sqlsplit._{listing.short_name(template)}"
    return f"{name}({listed(values, 4, len(name) + 8)})"


def _steps(macro: Macro) -> Iterator[tuple[str, str]]:
    """For each stage, the test under which it runs, and its statement."""
    stages, made = _stages(macro), set(_FRAME_TABLES)
    for stage, following in itertools.zip_longest(stages, stages[1:]):
        names, given = _parameters(stage.template), {**stage.given, **listing.given(stage)}
        values = [
            repr(str(literal(given[n]))) if n in given else f"sql[{macro.tables.get(n, n)!r}]"
            for n in names
        ]
        query, test = _call(stage.template, values), _test(_skipped(stage), False)
        if stage.name == "problem":
            yield test, _do("_check", query, *(["at_once=True"] if made.isdisjoint(names) else []))
        else:
            # A plain stage is needed only where the next does not take its place.
            if not test and following and following.replaces(stage):
                test = _test(_skipped(following), True)
            kept = ["'NOT MATERIALIZED '"] if macro.lazy and not stage.stored else []
            yield test, _do("_stage", repr(stage.name), query, *kept)
        made.add(stage.name)


def _argument(argument: Argument) -> str:
    kinds = [
        {"blank": each.name, "kind": each.kind.name}
        | ({"least": each.kind.least} if each.kind.name in ("whole", "share", "duration") else {})
        | ({"choices": each.kind.choices} if each.kind.choices else {})
        | ({"needs_unit": True} if each.kind.needs_unit else {})
        | ({"unset": str(literal(each.unset))} if each.either else {})
        for each in argument.blanks
    ]
    name, wanted, optional = argument.name, argument.kind.wanted, argument.default is None
    return _do("_argument", repr(name), name, repr(optional), repr(wanted), _value(kinds, 4))


def _test(condition: Condition, holds: bool) -> str:
    """Whether the condition holds, or else whether it does not."""
    sign, within, between = ("==", " and ", " or ") if holds else ("!=", " or ", " and ")
    terms = [
        [f"sql[{name!r}] {sign} {str(literal(value))!r}" for name, value in each.items()]
        for each in condition
    ]
    texts = [f"({within.join(t)})" if t[1:] and terms[1:] else within.join(t) for t in terms]
    if len(test := between.join(texts)) <= WIDTH:
        return test
    return f"\n   {between}".join(texts) if terms[1:] else f"\n   {within}".join(terms[0])


def _do(name: str, *values: str) -> str:
    return f"{{% do sqlsplit.{name}({listed(['call', *values], taken=len(name) + 20)}) %}}"


def _value(value: object, indent: int = 0) -> str:
    """A constant in Jinja, on several lines if it is long."""
    if isinstance(value, Mapping):
        items = [f"{key!r}: {_value(each, indent + 4)}" for key, each in value.items()]
        return f"{{{listed(items, indent, indent + 10)}}}"
    if isinstance(value, list | tuple):
        return f"[{listed([_value(each, indent + 4) for each in value], indent, indent + 10)}]"
    return repr(value)


def _macro(name: str, parameters: Sequence[str], body: str) -> str:
    signature = listed(list(parameters), taken=len(name) + 14)
    return f"{{% macro {name}({signature}) %}}\n{body}\n{{%- endmacro %}}"


def _parameters(template: str) -> list[str]:
    return [each for name in blanks(template) for each in (_KEYS if name == "keys" else [name])]


def _blank(name: str) -> Sql:
    return Sql(f"{{{{ {name} }}}}")
