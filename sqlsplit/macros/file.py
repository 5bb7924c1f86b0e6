"""Renders sql/sqlsplit.sql: the public macros, and then the private ones that they call."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sqlsplit.core.arguments import arguments_of
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.log.key_checks import MISSING, NULL_WORDS
from sqlsplit.core.rows.columns import usual_columns, usual_names
from sqlsplit.core.rules.cleaning import REASONS
from sqlsplit.core.split.state import PARTS
from sqlsplit.core.version import VERSION
from sqlsplit.features.comparison.metrics import ERRORS, METRICS
from sqlsplit.front.task import Task
from sqlsplit.macros import chains
from sqlsplit.macros.listing import KEY_DEFAULTS, KINDS, MACROS, NOTE, OPTIONS
from sqlsplit.macros.rendering import folded, rendered
from sqlsplit.macros.unknown import Unknown
from sqlsplit.macros.variants import step

_PUBLIC = ["labels", "evaluation"]
_OF_TASKS = ["lists", "candidates", "task", "reading", "baseline", "score", "difference"]
_PRIVATE = ["arguments", "log", "split", "results", *(f"task/{name}" for name in _OF_TASKS)]


def macro_file(persistent: bool = False) -> str:
    """The script that defines the macros for a session, or stores them in its database."""
    create = Sql("CREATE OR REPLACE MACRO" if persistent else "CREATE OR REPLACE TEMP MACRO")
    [like] = (each for each in arguments_of(Task.evaluate) if each.name == "like")
    values = {
        "create": create,
        "step": _step,
        "cte": _cte,
        "argument": _argument,
        "fixed": chains.FIXED,
        "options": OPTIONS,
        "kinds": KINDS,
        "usual_names": {name: list(_usual_names(role)) for role, name in KEY_DEFAULTS.items()},
        "missing_words": MISSING,
        "null_words": NULL_WORDS,
        "cleaning_reasons": [*REASONS, *(f"missing_{role}" for role in KEY_DEFAULTS)],
        "parts": PARTS,
        "metric_names": [name for name in METRICS if name not in ("diversity", *ERRORS)],
        "tools": list(like.kind.choices),
    }
    header = {"note": Sql(NOTE), "version": Sql(VERSION), "macros": MACROS}
    public, shared = [rendered("macros/rules.header", header)], defaultdict(list)
    for macro in MACROS:
        links, outcomes = chains.links(macro)
        chain = {"links": links, "outcomes": outcomes, "needs_time": chains.needs_time(macro)}
        public.append(rendered("macros/rules.public", {"create": create, "macro": macro, **chain}))
        for link in (link for link in links if link.query is None):
            shared[link.private].append(link)
    public += [rendered(f"macros/{name}", values) for name in _PUBLIC]
    private = [rendered(f"macros/{name}", values) for name in _PRIVATE]
    for _, uses in sorted(shared.items()):
        _, query, parameters = chains.private(uses[0].stage.template)
        parts = {"create": create, "uses": uses, "query": query, "parameters": parameters}
        private.append(rendered("macros/rules.private", parts))
    return folded("\n\n".join([*public, *private])) + "\n"


def _filled(template: str, values: Mapping[str, object]) -> tuple[Sql, Sql]:
    """For the macros that are no rule's: a shared template, with the usual blanks filled."""
    fixed = {name: chains.FIXED[name] for name in blanks(template) if name in chains.FIXED}
    named = {n: replace(v, name=n) if isinstance(v, Unknown) else v for n, v in values.items()}
    return step(template, fixed | named)


def _step(template: str, /, **values: object) -> Sql:
    return _filled(template, values)[1]


def _cte(name: Sql, template: str, /, **values: object) -> Sql:
    comment, query = _filled(template, values)
    return rendered("macros/rules.named", {"name": name, "comment": comment, "query": query})


def _argument(sql: Sql, choices: Sequence[object] = (), tested: Sql | None = None) -> Unknown:
    """A blank for `step` whose value is known only when the macro is called."""
    values = tuple(str.__str__(each) if isinstance(each, str) else each for each in choices)
    return Unknown("", sql, values, from_rows="SELECT" in (tested or sql), tested=tested)


def _usual_names(role: str) -> Iterator[str]:
    """The usual names for a key, each with how usual it is, from 1."""
    names, fit = usual_names(role), 1
    while group := usual_columns(names, role):
        yield from (f" {name}:{fit}" for name in group)
        names, fit = [name for name in names if name not in group], fit + 1
