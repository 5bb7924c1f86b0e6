"""Renders sql/sqlsplit.sql: the frame, a private macro for each stage, and the public macros."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlsplit.arguments import Argument, Blank, Kind, arguments_of
from sqlsplit.engine.script import parted
from sqlsplit.engine.steps import Name, Sql
from sqlsplit.engine.templates import blanks, expression
from sqlsplit.log.log import Log
from sqlsplit.log.state import DrawKeys
from sqlsplit.macros.variants import variants
from sqlsplit.protocols.running import PROTOCOLS
from sqlsplit.rules import cleaning, filters, protocols
from sqlsplit.rules.rule import KEY_COLUMNS, Condition, Rule, Stage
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
    "validation_context": "sqlsplit_early_context",
}
_KEY_COLUMNS = {Sql(name): Sql(column) for name, column in KEY_COLUMNS.items()}
_FIRST_PARAMETERS = {
    "leave_last_out": "n validation session short_users",
    "user_ratio": "test validation rounding short_users",
    "last_window": "duration validation_duration short_users",
    "time_cut": "test cutoff validation validation_cutoff gap boundary target session seed",
    "rolling": "folds horizon step train_window gap target seed fold",
    "holdout_users": "test validation fold_in by seed",
    "holdout_items": "test validation by seed",
    "random_split": "test validation per_user seed",
    "k_fold": "k by seed fold",
    "k_core": "k min_user_rows min_item_rows",
    "drop_cold": "users items",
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

    @property
    def early(self) -> list[Argument]:
        """The parameters before `user_col`. Later ones go last, so that no position changes."""
        names = _FIRST_PARAMETERS.get(self.rule.name)
        return [each for each in self.arguments if names is None or each.name in names.split()]

    @property
    def blanks(self) -> list[Blank]:
        return [blank for each in self.arguments for blank in each.blanks]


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
    zeros: Sequence[str]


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
        "frame": expression(
            "macros", "macros/frame", time_names=usual_names("time"), key_columns=_KEY_COLUMNS
        ),
    }
    for macro in macros:
        links = _links(macro)
        for link in links:
            sections.setdefault(link.macro, _private(link, macro.blanks))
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
        unless = [] if stage.only_saves_time else unless
        links.append(
            Link(
                stage,
                cte,
                Sql(name),
                given,
                unless,
                Sql(before) if before else None,
                macro.rule.zeros,
            )
        )
        if stage.name != "problem":
            tables[stage.name] = str(cte)
    return links


def _private(link: Link, arguments: Sequence[Blank]) -> Sql:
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
