"""Renders sql/sqlsplit.sql: the frame, a private macro for each stage, and the public macros."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlsplit.arguments import Argument, Kind, arguments_of
from sqlsplit.engine.script import parted
from sqlsplit.engine.steps import Name, Sql
from sqlsplit.engine.templates import blanks, expression
from sqlsplit.log.log import Log
from sqlsplit.log.state import DrawKeys
from sqlsplit.macros.variants import variants
from sqlsplit.protocols.running import PROTOCOLS
from sqlsplit.rules import cleaning, filters, protocols
from sqlsplit.rules.rule import Condition, Rule, Stage
from sqlsplit.source.columns import usual_names
from sqlsplit.split import Split
from sqlsplit.version import VERSION

# The blanks that are the same in every macro.
_FIXED = {
    "recency": Sql("sqlsplit_recency(user_id, item_id, ts, tie, pos)"),
    "keys": DrawKeys(
        Sql("sqlsplit_id_key(user_id)"),
        Sql("sqlsplit_id_key(item_id)"),
        Sql("sqlsplit_time_key(ts)"),
    ),
    "validated": True,
    "packed_bits": None,
    "on_spark": False,
    "probed": False,
}
# The blanks that the frame fills with a table, and the table.
_TABLES = {
    "events": "sqlsplit_events",
    "cleaned": "sqlsplit_events",
    "events_with_rest": "sqlsplit_events_with_rest",
    "labelled": "sqlsplit_labelled",
}
_FOLD = Argument("fold", Kind("whole", "a whole number, 0 or more"), 0, "")


@dataclass(frozen=True)
class Macro:
    rule: Rule
    function: Callable[..., object]
    # The macro of sql/internal/macros/frame.sql that makes its result.
    ending: str

    @property
    def summary(self) -> Sql:
        return Sql((inspect.getdoc(self.function) or "").partition("\n")[0])

    @property
    def arguments(self) -> list[Argument]:
        return [*arguments_of(self.function), *([_FOLD] if self.rule.folds else [])]


@dataclass(frozen=True)
class Link:
    """A stage in a public macro: the call of its private macro, and the CTE that holds it."""

    stage: Stage
    cte: Sql
    macro: Sql
    # For each parameter, the table that it gets, or else None.
    tables: dict[str, str | None]
    # When it is skipped, and the table that then takes its place.
    unless: Condition
    otherwise: Sql | None


MACROS = [
    *(Macro(protocols.RULES[name], function, "label") for name, function in PROTOCOLS.items()),
    Macro(cleaning.DEDUP, Log.dedup, "keep"),
    Macro(cleaning.DROP_REPEATS, Log.drop_repeats, "keep"),
    Macro(cleaning.K_CORE, Log.k_core, "keep"),
    Macro(cleaning.SESSIONIZE, Log.sessionize, "add_sessions"),
    Macro(filters.DROP_COLD, Split.drop_cold, "relabel"),
    Macro(filters.AUDIT, Split.audit, "report"),
]


def macro_file() -> str:
    macros = sorted(MACROS, key=lambda macro: (macro.ending != "label", macro.rule.name))
    sections = {
        "header": expression("macros", "macros/rules.header", version=Sql(VERSION), macros=macros),
        "arguments": expression("macros", "macros/arguments"),
        "frame": expression("macros", "macros/frame", time_names=usual_names("time")),
    }
    for macro in macros:
        links = _links(macro)
        for link in links:
            sections.setdefault(link.macro, _private(link, macro.arguments))
        sections[macro.rule.name] = _public(macro, links)
    return re.sub(r" +\n", "\n", "\n\n".join(sections.values())) + "\n"


def _links(macro: Macro) -> list[Link]:
    tables = dict(_TABLES)
    links: list[Link] = []
    for stage in macro.rule.stages:
        unless = [
            {name: value for name, value in each.items() if name not in _FIXED}
            for each in stage.unless
            if all(_FIXED.get(name, value) == value for name, value in each.items())
        ]
        if {} in unless:
            continue
        name = "sqlsplit_" + stage.template.rpartition("/")[2].replace(".", "_")
        cte, before = Sql(f"sqlsplit_{stage.name}_{len(links) + 1}"), tables.get(stage.name)
        given = {
            blank: tables.get(blank) for blank in blanks(stage.template) if blank not in _FIXED
        }
        # A shortcut is right for any call, and what it replaces would be planned for nothing.
        unless = [] if stage.template.startswith("shortcuts.") else unless
        links.append(Link(stage, cte, Sql(name), given, unless, Sql(before) if before else None))
        if stage.name != "problem":
            tables[stage.name] = str(cte)
    return links


def _private(link: Link, arguments: Sequence[Argument]) -> Sql:
    parameters = {
        name: Sql(f"{name}_table") if table else Name(name) for name, table in link.tables.items()
    }
    values = {
        name: Sql(f"query_table({name}_table)") if table else Name(name)
        for name, table in link.tables.items()
    }
    fixed = {name: _FIXED[name] for name in blanks(link.stage.template) if name in _FIXED}
    found = variants("macros", link.stage.template, arguments, values | fixed)
    branches = [(*map(Sql, parted(sql)), calls) for sql, calls in found.items()]
    return expression(
        "macros", "macros/rules.private", link=link, parameters=parameters, branches=branches
    )


def _public(macro: Macro, links: Sequence[Link]) -> Sql:
    arguments = {each.name: each for each in macro.arguments}
    timed = [name for name, each in arguments.items() if each.kind.name in ("duration", "instant")]
    values = {"macro": macro, "links": links, "arguments": arguments, "timed": timed}
    return expression("macros", "macros/rules.public", **values)
