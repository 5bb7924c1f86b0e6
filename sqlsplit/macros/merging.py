"""A template in stock Jinja, whose values are all SQL text.

Our templates quote their values and import one another, which dbt's Jinja cannot. So each is
rendered for every way that it can branch, and the renderings are merged: a line that only some of
them have stands under the condition that picks those.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from sqlsplit.core.engine.templates import render

# The number of a case for each blank that has several.
Call = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    """A value to render with, and the texts that it stands for. With none, it is any other."""

    value: object
    texts: tuple[str, ...] = ()


def merged(template: str, cases: Mapping[str, Sequence[Case]]) -> str:
    lines: list[tuple[str, set[Call]]] = []
    for call in itertools.product(*(range(len(each)) for each in cases.values())):
        values = {name: cases[name][n].value for name, n in zip(cases, call, strict=True)}
        own = [line for line in render("macros", template, values).sql.splitlines() if line]
        changes = SequenceMatcher(None, [line for line, _ in lines], own, autojunk=False)
        for kind, start, end, own_start, own_end in reversed(changes.get_opcodes()):
            if kind == "equal":
                for _, calls in lines[start:end]:
                    calls.add(call)
            else:
                lines[end:end] = [(line, {call}) for line in own[own_start:own_end]]
    pieces = []
    for calls, group in itertools.groupby(lines, key=lambda line: line[1]):
        text, test = "\n".join(line for line, _ in group), _condition(calls, cases)
        pieces.append(f"{{%- if {test} %}}\n{text}\n{{%- endif %}}" if test else text)
    return "\n".join(pieces)


def _condition(calls: set[Call], cases: Mapping[str, Sequence[Case]]) -> str:
    """A test that is true for just these calls. Each of its terms is widened as far as it goes."""
    left, terms = set(calls), []
    while left:
        term = [{n} for n in min(left)]
        for place, each in enumerate(cases.values()):
            for n in range(len(each)):
                if calls.issuperset(itertools.product(*term[:place], {n}, *term[place + 1 :])):
                    term[place].add(n)
        left.difference_update(itertools.product(*term))
        tests = (_test(name, cases[name], kept) for name, kept in zip(cases, term, strict=True))
        terms.append(" and ".join(filter(None, tests)))
    return " or ".join(terms)


def _test(name: str, cases: Sequence[Case], kept: set[int]) -> str:
    if len(kept) == len(cases):
        return ""
    listed = all(cases[n].texts for n in kept)
    texts = [text for n, case in enumerate(cases) if (n in kept) == listed for text in case.texts]
    if len(texts) == 1:
        return f"{name} {'==' if listed else '!='} {texts[0]!r}"
    return f"{name} {'in' if listed else 'not in'} {texts!r}"
