"""Renders sql/sqlsplit.sql: the frame, a private macro for each stage, and the public macros."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlsplit.core.engine.script import parted
from sqlsplit.core.engine.steps import Name, Sql
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rules.rule import KEY_COLUMNS, Condition, Stage
from sqlsplit.core.split.state import PARTS
from sqlsplit.core.version import VERSION
from sqlsplit.macros import listing
from sqlsplit.macros.listing import MACROS
from sqlsplit.macros.macro import KEY_DEFAULTS, Macro
from sqlsplit.macros.rendering import folded, literal, rendered
from sqlsplit.macros.unknown import Unknown
from sqlsplit.macros.variants import Call, variants

# The blanks that are the same in every macro.
_RECENCY = Sql("sqlsplit_recency(user_id, item_id, ts, tie, pos)")
_FIXED = {
    "recency": _RECENCY,
    "moment": _RECENCY,
    "keys": DrawKeys(
        Sql("sqlsplit_id_key(user_id)"),
        Sql("sqlsplit_id_key(item_id)"),
        Sql("sqlsplit_time_key(ts)"),
    ),
    # A macro does not work it out, so a template may ask only whether it `is used`.
    "validated": Unknown("validated", Sql("true")),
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
    "input": "sqlsplit_rows",
    "offered": "sqlsplit_offered",
    "rivals": "sqlsplit_rivals",
    "problem": "sqlsplit_no_problem",
}

# A condition as macros/rules.sql takes it: any one term, with the values that each blank may have.
Terms = Sequence[Mapping[str, Sequence[object]]]


@dataclass(frozen=True)
class Link:
    """A stage in a public macro: the call of its private macro, and the CTE that holds it."""

    stage: Stage
    cte: Sql
    macro: Sql
    # For each parameter, the table that it gets, or else None.
    tables: dict[str, str | None]
    # When it is skipped, and the table that then takes its place.
    unless: Terms
    otherwise: Sql | None
    # When it is skipped for what is known while DuckDB binds the call.
    unbound: Terms


def macro_file(persistent: bool = False) -> str:
    """The script that defines the macros for a session, or stores them in its database."""
    common = {
        "create": Sql("CREATE OR REPLACE MACRO" if persistent else "CREATE OR REPLACE TEMP MACRO"),
        "key_columns": {Sql(name): Sql(column) for name, column in listing.NAMED_COLUMNS.items()},
    }
    frame = {
        "usual_names": {
            default: [
                f" {name}:{fit}"
                for fit, group in enumerate(listing.usual_groups(role), 1)
                for name in group
            ]
            for role, default in KEY_DEFAULTS.items()
        },
        "punctuation": listing.PUNCTUATION,
        "cleaning_reasons": listing.cleaning_reasons(),
    }
    header = {"note": Sql(listing.NOTE), "version": Sql(VERSION), "macros": MACROS}
    sections = {
        "header": rendered("macros/rules.header", header),
        "arguments": rendered("macros/arguments", common),
        "frame": rendered("macros/frame", {**common, **frame, "parts": PARTS}),
        "results": rendered("macros/results", common),
    }
    for macro in MACROS:
        links = _links(macro)
        for link in links:
            if link.macro not in sections:
                sections[link.macro] = _private(link, common["create"], macro.lazy)
        timeless = macro.rule.timeless
        needs_time = {"timeless": None if {} in timeless else _terms(timeless)}
        filling = {"blanks": {**macro.blanks}}
        values = {**common, **needs_time, **filling, "macro": macro, "links": links}
        sections[macro.rule.name] = rendered("macros/rules.public", values)
    return folded("\n\n".join(sections.values())) + "\n"


def _links(macro: Macro) -> list[Link]:
    tables = _TABLES | {blank: _TABLES[table] for blank, table in macro.tables.items()}
    links: list[Link] = []
    for stage in listing.needed(macro.stages, _skipped):
        name = "sqlsplit_" + listing.short_name(stage.template)
        cte, before = Sql(f"sqlsplit_{stage.name}_{len(links) + 1}"), tables.get(stage.name)
        fixed = {**_FIXED, **listing.given(stage)}
        given = {blank: tables.get(blank) for blank in blanks(stage.template) if blank not in fixed}
        unless = _skipped(stage)
        # A view may add columns, which later stages name whether it runs or not.
        optional = before and stage.stored
        unbound = [each for each in unless if optional and each.keys() <= KEY_COLUMNS.keys()]
        unbound = list(unless) if macro.lazy else unbound
        unless = [each for each in unless if each not in unbound]
        otherwise = Sql(before) if before else None
        links.append(Link(stage, cte, Sql(name), given, _terms(unless), otherwise, _terms(unbound)))
        if stage.name != "problem":
            tables[stage.name] = str(cte)
    return links


def _skipped(stage: Stage) -> Condition:
    return [] if stage.only_saves_time else listing.skipped(stage, _FIXED)


def _terms(condition: Condition) -> Terms:
    """The terms that name the same one blank become one."""
    alone, others = defaultdict(list), []
    for each in condition:
        (name, value), *more = each.items()
        if more or value is None:
            others.append({name: [value] for name, value in each.items()})
        else:
            alone[name].append(value)
    return [*({name: values} for name, values in alone.items()), *others]


def _private(link: Link, create: object, lazy: bool) -> Sql:
    template = link.stage.template
    # A parameter would hide a column of the same name.
    parameters = [Sql(f"{n}_table" if table else f"_{n}") for n, table in link.tables.items()]
    values = {
        name: Sql(f"query_table({name}_table)")
        if table
        else Unknown(name, literal(Name(f"_{name}")), listing.choices(template, name))
        for name, table in link.tables.items()
    }
    fixed = {name: _FIXED[name] for name in blanks(template) if name in _FIXED}
    found = variants(template, {**values, **fixed, **listing.given(link.stage)}, "file")
    calls: dict[Sql, set[Call]] = defaultdict(set)
    for call, query in found.queries.items():
        calls[query].add(call)
    branches = []
    for query, own in calls.items():
        terms = [
            {name: [case.value for case in kept if case.texts] for name, kept in term.items()}
            for term in found.condition(own)
        ]
        comment, body = parted(query)
        branches.append((Sql("\n".join(filter(None, body.splitlines()))), terms))
    return rendered(
        "macros/rules.private",
        {"create": create, "name": link.macro, "comment": Sql(comment)}
        | {"parameters": parameters, "branches": branches, "lazy": lazy},
    )
