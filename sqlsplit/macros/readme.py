"""Renders sql/README.md: the steps of each rule's plain case, then what each option adds."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from sqlsplit.core.arguments import Blank
from sqlsplit.core.engine.script import parted
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import SQL_FOLDER, blanks
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rules.rule import ALWAYS, Stage, holds
from sqlsplit.macros import listing
from sqlsplit.macros.listing import STEPS
from sqlsplit.macros.macro import Macro
from sqlsplit.macros.unknown import Unknown
from sqlsplit.macros.variants import variants

_OPENING = f"""\
<!-- {listing.NOTE} -->

# How the SQL fits together

Each protocol, cleaning step and filter is a short chain of queries, its *steps*. This page lists
them in the order in which they run: first the plain case, then what each option adds. Python,
Spark, the [macro file](sqlsplit.sql) and the [dbt package](dbt/) all follow these chains. Start
with [`leave_last_out`](#leave_last_out), which is one step.

A step is a Jinja template: a file, or a macro in one, written here as `file.macro`. Its blanks hold
the arguments, the results of earlier steps, and the rows. Those are `events` (`pos`, `user_id`,
`item_id` and the time `ts`), or for a filter `labelled`, which also has each row's `part`. The last
`outcomes` holds `pos` and `outcome` of the rows that the rule takes away, and all other rows stay
as they were. [Architecture](../docs/architecture.md) explains the other blanks.

A *check* stops the call with a message. A *shortcut* only saves time, so a reader can skip it.
"""
_OWN_SQL = """\
### where and derive

Each is one step around your own SQL: [`where`](cleaning/where.sql) drops the rows that do not
match, and [`derive`](cleaning/derive.sql) computes a column.
"""
_SECTIONS = {"label": "Protocols", "relabel": "Filters", "report": "The audit"}
# The plain case is on DuckDB. It gives the required arguments, and these.
_ENGINE = {"on_spark": False, "probed": False}
_ALSO_GIVEN = {"time_cut": "test", "k_core": "k"}
_SET = object()


@dataclass(frozen=True)
class Option:
    """An argument that is not as in the plain case."""

    label: str
    blank: str
    value: object


def readme() -> str:
    pieces = [_OPENING]
    sections = itertools.groupby(STEPS, key=lambda m: _SECTIONS.get(m.ending, "Cleaning steps"))
    for title, group in sections:
        macros = list(group)
        links = ", ".join(f"[`{m.rule.name}`](#{m.rule.name})" for m in macros)
        pieces += [f"## {title}\n", *([f"{links}\n"] if macros[1:] else [])]
        pieces += ["\n".join(_lines(macro)) + "\n" for macro in macros]
        pieces += [_OWN_SQL] if macros[0].cleans else []
    return "\n".join(pieces)


def _lines(macro: Macro) -> Iterator[str]:
    plain, stages = _chain(macro, []), macro.rule.stages
    shown = {name: value for name, value in _plain(macro).items() if value is _SET}
    call = ", ".join(["split" if macro.labelled else "log", *(f"{name}=…" for name in shown)])
    yield f"### {macro.rule.name}\n\n{macro.summary} The plain case, `{macro.rule.name}({call})`:\n"
    for number, stage in enumerate(plain, 1):
        yield f"{number}. {_link(stage)} makes `{stage.name}`. {_purpose(stage.template)}"
    if rows := list(_option_rows(macro, plain)):
        yield "\n| With | Step | Where | What it does |\n|---|---|---|---|"
        yield from rows
    if rows := list(_argument_rows(macro, plain)):
        yield "\n| Argument | Read by | Meaning |\n|---|---|---|"
        yield from rows
    others = {
        "Checks": [stage for stage in stages if stage.name == "problem"],
        "Shortcuts": [stage for stage in stages if _saves_time(stage)],
    }
    for title, listed in others.items():
        if listed:
            yield f"\n{title}: {', '.join(dict.fromkeys(map(_link, listed)))}."


def _option_rows(macro: Macro, plain: Sequence[Stage]) -> Iterator[str]:
    """The steps that one option adds, and then those that only two together do."""
    options = [option for blank in macro.blanks.values() for option in _options(macro, blank)]
    alone = {each: _chain(macro, [each]) for each in options}
    seen = [stage for chain in (plain, *alone.values()) for stage in chain]
    tables: dict[tuple[str, ...], list[str]] = {}
    for option, chain in alone.items():
        tables.setdefault(_added(macro, plain, chain, plain), []).append(option.label)
    for one, other in itertools.combinations(options, 2):
        chain = _chain(macro, [one, other])
        if one.blank != other.blank and (rows := _added(macro, plain, chain, seen)):
            tables.setdefault(rows, []).append(f"{one.label} and {other.label}")
    for rows, labels in tables.items():
        for number, row in enumerate(rows):
            yield f"| {'' if number else ', '.join(labels)} | {row} |"


def _added(
    macro: Macro, plain: Sequence[Stage], chain: Sequence[Stage], known: Sequence[Stage]
) -> tuple[str, ...]:
    """A table's row for each step of the chain that is not `known`."""
    order, rows = macro.rule.stages.index, []
    numbers = {order(stage): str(number) for number, stage in enumerate(plain, 1)}
    gone = [stage for stage in plain if stage not in chain]
    earlier = [stage for stage in plain if stage in chain]
    for stage in (stage for stage in chain if stage not in plain):
        before = [order(each) for each in earlier if order(each) < order(stage)]
        place = f"after {numbers[max(before)]}" if before else "at the start"
        if same := [n for n, each in enumerate(gone, 1) if stage.replaces(each)]:
            # The steps that only served the replaced one go with it.
            replaced, gone = gone[: same[-1]], gone[same[-1] :]
            place = "in place of " + ", ".join(numbers[order(each)] for each in replaced)
            earlier += replaced
        if stage not in known:
            rows.append(f"{_link(stage)} | {place} | {_purpose(stage.template)}")
    return tuple(rows)


def _argument_rows(macro: Macro, plain: Sequence[Stage]) -> Iterator[str]:
    """The arguments that fill a blank of a plain step."""
    for argument in macro.arguments:
        own = {blank.name for blank in argument.blanks}
        steps = [str(n) for n, stage in enumerate(plain, 1) if own & {*blanks(stage.template)}]
        if steps:
            yield f"| `{argument.name}` | {', '.join(steps)} | {argument.help} |"


def _options(macro: Macro, blank: Blank) -> list[Option]:
    name, kind, plain = blank.argument, blank.kind, _plain(macro)[blank.name]
    if values := (False, True) if kind.name == "flag" else kind.choices:
        return [Option(f"`{name}={v!r}`", blank.name, v) for v in values if v != plain]
    if blank.name != name:
        return [Option(f"`{name}` as a {blank.name.removeprefix(name + '_')}", blank.name, _SET)]
    if plain in (None, 0):
        return [Option(f"`{name}`", name, _SET)]
    return [Option(f"`{name}=0`", name, 0)] if kind.least == 0 else []


def _plain(macro: Macro) -> dict[str, object]:
    values: dict[str, object] = {}
    for argument in macro.arguments:
        first, *others = argument.blanks
        given = argument.default is inspect.Parameter.empty
        given |= _ALSO_GIVEN.get(macro.rule.name) == argument.name
        unset = 0 if argument.name in macro.rule.zeros else None
        default = unset if argument.default is None else argument.default
        values |= {first.name: _SET if given else default} | {each.name: None for each in others}
    return values


def _chain(macro: Macro, options: Sequence[Option]) -> list[Stage]:
    """The steps that run with these options, but for checks and shortcuts."""
    values: Mapping[str, object] = _ENGINE | _plain(macro) | {o.blank: o.value for o in options}
    stages = [stage for stage in macro.rule.stages if not _saves_time(stage)]
    run = listing.needed(stages, lambda stage: ALWAYS if holds(stage.unless, values) else ())
    return [stage for stage in run if stage.name != "problem"]


def _saves_time(stage: Stage) -> bool:
    return stage.template.startswith("shortcuts.")


def _link(stage: Stage) -> str:
    file = stage.template.partition(".")[0] + ".sql"
    path = file if (SQL_FOLDER / file).exists() else f"internal/{file}"
    return f"[`{stage.template.rpartition('/')[2]}`]({path})"


@cache
def _purpose(template: str) -> str:
    """The comment that a step opens with."""
    values: dict[str, object] = {
        name: Unknown(name, Sql(name), listing.choices(template, name)) for name in blanks(template)
    }
    if "folds_in" in values:
        values["folds_in"] = False
    if "keys" in values:
        values["keys"] = DrawKeys(Sql("user_id"), Sql("item_id"), Sql("ts"))
    query = next(iter(variants(template, values, "file").queries.values()))
    return parted(str(query))[0].removeprefix("--").strip()
