"""A query as a script for the DuckDB CLI, with a statement for each step that leads to it."""

from __future__ import annotations

import itertools

from sqlsplit.core.engine.steps import Query, Shortcut, Sql, Step
from sqlsplit.core.engine.templates import expression, spell


def script_of(result: Query) -> str:
    names: dict[Step, str] = {}
    statements: list[str] = [expression("duckdb", "engine.settings", private=False)]

    def naming(value: Step | Shortcut) -> str:
        if isinstance(value, Shortcut):
            return value.plain
        if isinstance(value.script, Step):
            return naming(value.script)
        if value not in names:
            query = value.script or value.query
            assert query is not None
            comment, body = parted(spell("duckdb", query.template, query.values, naming))
            names[value] = name = f"{value.purpose}_{len(names) + 1}"
            # An input is stored, so that it is read and numbered once.
            stored = value.stored or value.script is not None
            values = {"name": Sql(name), "stored": stored, "query": Sql(body)}
            statements.append(comment + str(expression("duckdb", "engine.create", **values)))
        return names[value]

    last = spell("duckdb", result.template, result.values, naming)
    return "\n\n".join([*statements, last]) + "\n"


def parted(sql: str) -> tuple[str, str]:
    """The comment that a step opens with, and the rest."""
    lines = sql.splitlines(keepends=True)
    comment = "".join(itertools.takewhile(lambda line: line.startswith("--"), lines))
    return comment, sql.removeprefix(comment)
