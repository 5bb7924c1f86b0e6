"""A query as a script for the DuckDB CLI, with a statement for each step that leads to it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping

from sqlsplit.core.engine.steps import Query, Shortcut, Sql, Step
from sqlsplit.core.engine.templates import expression, spell

# The CLI cuts a script into statements by simpler rules than DuckDB's parser has. They agree on
# plain quotes and line comments, but not on E'...', $$...$$, block comments or control characters.
_READ_ALIKE = re.compile(r"""(?:(?<![eE])'[^']*+'|"[^"]*+"|--.*+|(?!/\*)[^'"`$;])*+""")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")


def script_of(result: Query) -> str:
    names: dict[Step, str] = {}
    statements: list[str] = [expression("duckdb", "engine.settings", private=False)]

    def naming(value: Step | Shortcut | Query) -> str:
        assert not isinstance(value, Query)
        if isinstance(value, Shortcut):
            return value.plain
        if isinstance(value.script, Step):
            return naming(value.script)
        if value not in names:
            query = value.script or value.query
            assert query is not None
            comment, body = parted(spell("duckdb", query.template, query.values, naming))
            names[value] = name = _name(value, names)
            # An input is stored, so that it is read and numbered once.
            stored = value.stored or value.script is not None
            values = {"name": Sql(name), "stored": stored, "query": in_one_piece(body)}
            statements.append(comment + str(expression("duckdb", "engine.create", **values)))
        return names[value]

    last = spell("duckdb", result.template, result.values, naming)
    return "\n\n".join([*statements, last]) + "\n"


def _name(step: Step, earlier: Mapping[Step, str]) -> str:
    """The step's purpose, and if that is taken, also the step that it follows."""
    name = f"split_{step.purpose}"
    if name in earlier.values():
        name += f"_after_{next(reversed(list(earlier))).purpose}"
    return f"{name}_{len(earlier)}" if name in earlier.values() else name


def in_one_piece(query: str) -> Sql:
    """A query of which the CLI runs just what the parser saw, whatever a user's text put in it."""
    if _READ_ALIKE.fullmatch(query) and not _CONTROL.search(query):
        return Sql(query)
    return expression("duckdb", "engine.from_text", lines=query.split("\n"))


def parted(sql: str) -> tuple[str, str]:
    """The comment that a step opens with, and the rest."""
    lines = sql.splitlines(keepends=True)
    comment = "".join(itertools.takewhile(lambda line: line.startswith("--"), lines))
    return comment, sql.removeprefix(comment)
