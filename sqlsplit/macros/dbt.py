"""Renders the generated files of the dbt package. The others in sql/dbt/ are written by hand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from sqlsplit.core.arguments import Argument, Blank
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks, expression
from sqlsplit.core.log.clock import Clock
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rules.rule import KEY_COLUMNS, Condition, Stage
from sqlsplit.core.split.state import PARTS
from sqlsplit.macros import listing
from sqlsplit.macros.listing import STEPS, Macro, skipped
from sqlsplit.macros.merging import Case, merged
from sqlsplit.macros.variants import branching

_NOTE = "{# Rendered from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit. #}"
_FIXED = {"on_spark": False, "probed": False}
_KEYS = ("user_key", "item_key", "time_key")
_CLOCKS = ("integer", "decimal", "float", "micros", "nanos", "none")
# The one helper of the macro file that a template calls. The package has a twin.
_TIME_TEXT = re.compile(r"sqlsplit_time_text\((?:{{ (?P<blank>\w+) }}|(?P<column>\w+)), [^)]+\)")
_FRAME_TABLES = ("events", "cleaned", "events_with_rest", "labelled", "validation_context")

# The templates that the frame calls, with the values on which they branch.
_PIECES: Mapping[str, Mapping[str, Mapping[str, object]]] = {
    "keys.ticks": {"clock": {kind: Clock(kind) for kind in _CLOCKS}},  # type: ignore[arg-type]
    "keys.time_key": {"kind": {kind: kind for kind in _CLOCKS}},
    "keys.any_id_key": {},
    "keys.missing": {},
    "shared/order.recency": {"ties": {rule: rule for rule in ("input", "columns", "hash")}},
    "outcomes.part": {},
    "outcomes.reason": {},
    "outcomes.unmarked": {},
    "outcomes.likely_validation_context": {},
    "times.duration": {},
    "times.instant": {},
    "times.per_second": {},
    "cleaning/where": {"windowed": {"true": True}},
    "cleaning/derive": {},
}


class _Unset(Sql):
    """A blank that is 0 or NULL."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return False


def package_files() -> dict[str, str]:
    """Each file's text, by its path in the package."""
    users: dict[str, list[Blank]] = {}
    for macro in STEPS:
        for stage in _stages(macro):
            users.setdefault(stage.template, []).extend(macro.blanks)
    rules = [_private(template, _cases(template, given)) for template, given in users.items()]
    for template, options in _PIECES.items():
        cases = {n: [Case(v, (text,)) for text, v in each.items()] for n, each in options.items()}
        rules.append(_private(template, cases))
    constants = {
        "usual_names": {role: list(listing.usual_groups(role)) for role in listing.KEY_DEFAULTS},
        "key_defaults": listing.KEY_DEFAULTS,
        "punctuation": listing.PUNCTUATION,
        "key_columns": KEY_COLUMNS,
        "cleaning_reasons": listing.cleaning_reasons(),
        "parts": PARTS,
    }
    rules += [_macro(f"_{name}", [], f"{{{{ return({v!r}) }}}}") for name, v in constants.items()]
    files = {"macros/steps.sql": [_public(macro) for macro in STEPS], "macros/rules.sql": rules}
    return {path: "\n\n".join([_NOTE, *macros]) + "\n" for path, macros in files.items()}


def _stages(macro: Macro) -> list[Stage]:
    """As in a script: no shortcut, nor what only a shortcut reads."""
    kept: list[Stage] = []
    read = {"outcomes", "problem"}
    for stage in reversed(macro.rule.stages):
        if not stage.shortcut and stage.name in read and {} not in skipped(stage, _FIXED):
            kept.insert(0, stage)
            read.update(blanks(stage.template))
    return kept


def _cases(template: str, arguments: Sequence[Blank]) -> dict[str, list[Case]]:
    decisive, optional = branching(template)
    found = {}
    for name in decisive & set(blanks(template)) - {"keys"}:
        kinds = [each.kind for each in arguments if each.name == name]
        values: list[object] = [None] if name in optional else []
        if name == "validated" or any(kind.name == "flag" for kind in kinds):
            values += [False, True]
        values += dict.fromkeys(choice for kind in kinds for choice in kind.choices)
        found[name] = [Case(value, (_text(value),)) for value in values]
        if not any(values):
            zeros = ("0",) if name in optional else ("0", "NULL")
            found[name] += [Case(_Unset(_blank(name)), zeros), Case(_blank(name))]
    return found


def _private(template: str, cases: Mapping[str, Sequence[Case]]) -> str:
    keys = DrawKeys(_blank("user_key"), _blank("item_key"), _blank("time_key"))
    every = {
        name: cases.get(name) or [Case(keys if name == "keys" else _blank(name))]
        for name in blanks(template)
    }
    body = _TIME_TEXT.sub(_time_text, merged(template, every))
    return _macro(_name(template), _parameters(template), body)


def _time_text(call: re.Match[str]) -> str:
    time = call["blank"] or repr(call["column"])
    return f"{{{{ sqlsplit._time_text({time}, per_second) }}}}"


def _public(macro: Macro) -> str:
    rule, parameters = macro.rule, macro.parameters
    named = {each.name for each in macro.arguments}
    options = ", ".join(f"{name!r}: {name}" for name in parameters if name not in named)
    lines = [
        f"set call = sqlsplit._open(relation, {rule.name!r}, {macro.labelled}, {list(macro.adds)}, "
        f"{{{options}}})",
        "if call is string %}{{ return(call) }}{% endif",
        "set sql = call['sql']",
        *(_argument(each) for each in macro.arguments),
        f"do sqlsplit._events(call, {list(rule.zeros)}, {rule.folds!r}, {_frame_tables(macro)})",
    ]
    if {} not in rule.timeless:
        lines.append(_unless(rule.timeless, f"do sqlsplit._need_time(call, {rule.name!r})"))
    made = set(_FRAME_TABLES)
    for stage in _stages(macro):
        names = _parameters(stage.template)
        values = [repr(_text(stage.given[n])) if n in stage.given else f"sql[{n!r}]" for n in names]
        query = f"sqlsplit.{_name(stage.template)}({', '.join(values)})"
        if stage.name == "problem":
            run = f"_check(call, {query}, {made.isdisjoint(names)})"
        else:
            run = f"_stage(call, {stage.name!r}, {query})"
        lines.append(_unless(skipped(stage, _FIXED), f"do sqlsplit.{run}"))
        made.add(stage.name)
    body = [f"{{% {line} %}}" for line in lines]
    body.append(f"{{{{ return(sqlsplit._{macro.ending}(call)) }}}}")
    signature = ["relation", *(f"{name}={default!r}" for name, default in parameters.items())]
    return f"{{# {macro.summary} #}}\n" + _macro(rule.name, signature, "\n".join(body))


def _argument(argument: Argument) -> str:
    kinds = [
        {"blank": each.name, "kind": each.kind.name, "least": each.kind.least}
        | ({"choices": each.kind.choices} if each.kind.choices else {})
        | ({"needs_unit": True} if each.kind.needs_unit else {})
        | ({"unset": _text(each.unset)} if each.either else {})
        for each in argument.blanks
    ]
    name, wanted, optional = argument.name, argument.kind.wanted, argument.default is None
    return f"do sqlsplit._argument(call, {name!r}, {name}, {optional}, {wanted!r}, {kinds})"


def _frame_tables(macro: Macro) -> list[str]:
    read = {name for stage in _stages(macro) for name in blanks(stage.template)}
    return [name for name in _FRAME_TABLES if name in read]


def _unless(condition: Condition, statement: str) -> str:
    def terms() -> Iterator[str]:
        for each in condition:
            yield " and ".join(f"sql[{name!r}] == {_text(v)!r}" for name, v in each.items())

    test = " or ".join(terms())
    return f"if not ({test}) %}}\n    {{% {statement} %}}\n{{% endif" if test else statement


def _macro(name: str, parameters: Sequence[str], body: str) -> str:
    return f"{{% macro {name}({', '.join(parameters)}) %}}\n{body}\n{{%- endmacro %}}"


def _parameters(template: str) -> list[str]:
    return [each for name in blanks(template) for each in (_KEYS if name == "keys" else [name])]


def _name(template: str) -> str:
    return "_" + template.rpartition("/")[2].replace(".", "_")


def _blank(name: str) -> Sql:
    return Sql(f"{{{{ {name} }}}}")


def _text(value: object) -> str:
    return str(expression("duckdb", "macros/rules.literal", value=value))
