"""Renders sql/sqlsplit.sql: the frame, a private macro for each stage, and the public macros."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlsplit.core.arguments import Blank
from sqlsplit.core.engine.script import parted
from sqlsplit.core.engine.steps import Name, Sql
from sqlsplit.core.engine.templates import blanks, expression
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rules.rule import KEY_COLUMNS, Condition, Stage
from sqlsplit.core.split.state import PARTS
from sqlsplit.core.version import VERSION
from sqlsplit.macros import listing
from sqlsplit.macros.listing import MACROS, Macro
from sqlsplit.macros.variants import variants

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
    "few_rows": False,
    "joins_removed": False,
    "on_spark": False,
    "probed": False,
}
# The blanks that the frame fills with a table, and the table.
_TABLES = {
    "events": "sqlsplit_events",
    "cleaned": "sqlsplit_events",
    "events_with_rest": "sqlsplit_events_with_rest",
    "labelled": "sqlsplit_labelled",
    "every_row": "sqlsplit_every_row",
    "offered": "sqlsplit_offered",
    "validation_context": "sqlsplit_early_context",
    "problem": "sqlsplit_no_problem",
}
_KEY_COLUMNS = {Sql(name): Sql(column) for name, column in KEY_COLUMNS.items()}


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
    # When it is skipped for what is known while DuckDB binds the call: the names of columns.
    unbound: Condition
    zeros: Sequence[str]


def macro_file(persistent: bool = False) -> str:
    """The script that defines the macros for a session, or stores them in its database."""
    frame = {
        "usual_names": {
            default: "".join(
                f" {name}:{fit}"
                for fit, group in enumerate(listing.usual_groups(role), 1)
                for name in group
            )
            for role, default in listing.KEY_DEFAULTS.items()
        },
        "punctuation": listing.PUNCTUATION,
        "cleaning_reasons": listing.cleaning_reasons(),
        "key_columns": _KEY_COLUMNS,
    }
    sections = {
        "header": expression("macros", "macros/rules.header", version=Sql(VERSION), macros=MACROS),
        "arguments": expression("macros", "macros/arguments"),
        "frame": expression("macros", "macros/frame", parts=PARTS, **frame),
        "results": expression("macros", "macros/results", parts=PARTS),
    }
    for macro in MACROS:
        links = _links(macro)
        for link in links:
            sections.setdefault(link.macro, _private(link, macro.blanks))
        sections[macro.rule.name] = _public(macro, links)
    script = re.sub(r" +\n", "\n", "\n\n".join(sections.values())) + "\n"
    return script.replace(" TEMP MACRO ", " MACRO ") if persistent else script


def _links(macro: Macro) -> list[Link]:
    tables = {**_TABLES, **macro.tables}
    links: list[Link] = []
    for stage in macro.rule.stages:
        unless = listing.skipped(stage, _FIXED)
        if {} in unless:
            continue
        name = "sqlsplit_" + stage.template.rpartition("/")[2].replace(".", "_")
        cte, before = Sql(f"sqlsplit_{stage.name}_{len(links) + 1}"), tables.get(stage.name)
        given = {
            blank: tables.get(blank) for blank in blanks(stage.template) if blank not in _FIXED
        }
        unless = [] if stage.only_saves_time else unless
        # A view may add columns, which later stages name whether it runs or not.
        optional = before and stage.stored
        unbound = [each for each in unless if optional and each.keys() <= KEY_COLUMNS.keys()]
        unless = [each for each in unless if each not in unbound]
        otherwise = Sql(before) if before else None
        links.append(
            Link(stage, cte, Sql(name), given, unless, otherwise, unbound, macro.rule.zeros)
        )
        if stage.name != "problem":
            tables[stage.name] = str(cte)
    return links


def _private(link: Link, arguments: Sequence[Blank]) -> Sql:
    # A parameter would hide a column of the same name.
    parameters = {
        name: Sql(f"{name}_table" if table else f"_{name}") for name, table in link.tables.items()
    }
    values = {
        name: Sql(f"query_table({name}_table)") if table else Name(f"_{name}")
        for name, table in link.tables.items()
    }
    fixed = {name: _FIXED[name] for name in blanks(link.stage.template) if name in _FIXED}
    found = variants("macros", link.stage.template, arguments, values | fixed)
    branches = [(*map(Sql, parted(sql)), calls) for sql, calls in found.items()]
    return expression(
        "macros", "macros/rules.private", link=link, parameters=parameters, branches=branches
    )


def _public(macro: Macro, links: Sequence[Link]) -> Sql:
    filled = {each.name: each for each in macro.blanks}
    return expression(
        "macros",
        "macros/rules.public",
        macro=macro,
        links=links,
        arguments={each.name: each for each in macro.arguments},
        blanks=filled,
        timed={name: each for name, each in filled.items() if each.kind.timed},
        key_columns=KEY_COLUMNS,
    )
