"""The Jinja in which the generator renders: that of the rules, with a few additions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import jinja2

from sqlsplit.core.engine.steps import Name, Sql
from sqlsplit.core.engine.templates import SOURCES, environment_of
from sqlsplit.macros.listing import KINDS
from sqlsplit.macros.unknown import Unknown, asking

# Of the lines that the generator fills.
_WIDTH = 135
# Of any line, and the words before which one that is longer is best broken.
_LONGEST = 150
_CLAUSES = ("INNER", "LEFT", "SEMI", "FROM", "WHERE", "ON", "USING", "AND", "OVER", "AS", "=", "||")


def rendered(template: str, values: Mapping[str, object]) -> Sql:
    file, _, macro = template.partition(".")
    found = generating().get_template(f"{file}.sql")
    text = getattr(found.module, macro)(**values) if macro else found.render(values)
    return Sql("\n".join(line.rstrip() for line in text.strip().splitlines()))


def literal(value: object) -> Sql:
    return rendered("macros/rules.literal", {"value": value})


def _comma_list(text: str, indent: int = 0, taken: int = 40) -> Sql:
    """What stands between a pair of brackets, on a line of which `taken` columns are in use.

    A list that does not fit there gets lines of its own, as few as hold it.
    """
    items = [line.strip() for line in str(text).splitlines() if line.strip()]
    if taken + len(whole := ", ".join(items)) <= _WIDTH:
        return Sql(whole)
    margin, lines = " " * (indent + 4), items[:1]
    for item in items[1:]:
        if len(f"{margin}{lines[-1]}, {item},") <= _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return Sql(f"\n{margin}" + f",\n{margin}".join(lines) + "\n" + " " * indent)


def folded(text: str) -> str:
    """Breaks the lines that filling their blanks has made too long."""
    return "\n".join(piece for line in text.split("\n") for piece in _pieces(line))


def _pieces(line: str) -> list[str]:
    indent = len(line) - len(line.lstrip())
    breaks = []
    quote, depth = "", 0
    for place, mark in enumerate(line[:_LONGEST] if line[_LONGEST:] and "--" not in line else ""):
        if quote or mark in "'\"":
            quote = "" if mark == quote else quote or mark
        elif mark == " " and place > indent + 20:
            word = line[place + 1 :].partition(" ")[0]
            rank = _CLAUSES.index(word) if word in _CLAUSES else len(_CLAUSES)
            breaks.append((word not in _CLAUSES and line[place - 1] != ",", depth, rank, -place))
        else:
            depth += (mark in "([{") - (mark in ")]}")
    if not breaks:
        return [line]
    place = -min(breaks)[-1]
    return [line[:place], *_pieces(" " * (indent + 3) + line[place:])]


def _parameter(name: str) -> Sql:
    return literal(Name(name)) if name in ("by", "end", "like", "window") else Sql(name)


def _helper(name: str, *values: object) -> Sql:
    return Sql(f"sqlsplit_{name}({', '.join(map(literal, values))})")


@cache
def generating() -> jinja2.Environment:
    rules = environment_of("duckdb")

    def printed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return Sql(", ".join(map(printed, value)))
        return value.sql if isinstance(value, Unknown) else quote(value)

    quote: Callable[[object], Sql] = rules.finalize  # type: ignore[assignment]
    ours = rules.overlay(loader=SOURCES, finalize=printed, bytecode_cache=None)
    tests: Mapping[str, Any] = rules.tests
    ours.tests = {name: asking(name, test) for name, test in tests.items()}
    ours.filters = {name: asking(name, each) for name, each in rules.filters.items()}
    ours.filters.update(keyword=Sql, parameter=_parameter, comma_list=_comma_list)
    ours.filters["kind_name"] = {kind: name for name, kind in KINDS.items()}.__getitem__
    # A `helper` is a macro that the file defines, to keep a call short.
    ours.globals = {**rules.globals, "helper": _helper}
    return ours
