"""A template whose arguments are not known yet, as one query for each way that it can branch.

Templates are written for known arguments. So each is rendered with every value of the choices that
it branches on, and with and without each argument that it tests with `is none`. Any other argument
is an expression, which is true: a bare `{% if gap %}` may only guard SQL that does nothing at 0 or
NULL.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

from jinja2 import nodes

from sqlsplit.core.arguments import Blank
from sqlsplit.core.engine.templates import Dialect, render, syntax

Call = dict[str, object]


def branching(template: str) -> tuple[set[str], set[str]]:
    """The names on which a template may branch, and those of them that it tests with `is none`."""
    tree = syntax(template)
    printed = {id(node) for output in tree.find_all(nodes.Output) for node in output.nodes}
    decisive = {
        n.name for n in tree.find_all(nodes.Name) if n.ctx == "load" and id(n) not in printed
    }
    optional = {
        test.node.name
        for test in tree.find_all(nodes.Test)
        if test.name == "none" and isinstance(test.node, nodes.Name)
    }
    return decisive, optional


def variants(
    dialect: Dialect, template: str, arguments: Sequence[Blank], values: Mapping[str, object]
) -> dict[str, list[Call]]:
    """Each rendering, with the calls that lead to it. An argument that is set has its `values`."""
    decisive, optional = branching(template)
    options: dict[str, Sequence[object]] = {}
    for each in arguments:
        if each.name in optional:
            options[each.name] = (None, *(each.kind.choices or [values[each.name]]))
        elif each.name in decisive and each.name in values and each.kind.name in ("choice", "flag"):
            options[each.name] = each.kind.choices or (False, True)
    found = defaultdict(list)
    for chosen in itertools.product(*options.values()):
        call = dict(zip(options, chosen, strict=True))
        found[render(dialect, template, {**values, **call}).sql].append(call)
    return found
