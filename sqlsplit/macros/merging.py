"""A template in stock Jinja, whose values are all SQL text.

Our templates quote their values and import one another, which dbt's Jinja cannot. So each is
rendered for every way that it can branch, and the renderings are merged: a line that only some of
them have stands under the condition that picks those.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from difflib import SequenceMatcher

from sqlsplit.macros.variants import Call, Case, Variants


def merged(found: Variants) -> str:
    lines: list[tuple[str, set[Call]]] = []
    for call, query in found.queries.items():
        own = [line for line in str(query).splitlines() if line]
        changes = SequenceMatcher(None, [line for line, _ in lines], own, autojunk=False)
        for kind, start, end, own_start, own_end in reversed(changes.get_opcodes()):
            if kind == "equal":
                for _, calls in lines[start:end]:
                    calls.add(call)
            else:
                lines[end:end] = [(line, {call}) for line in own[own_start:own_end]]
    pieces = []
    for calls, group in itertools.groupby(lines, key=lambda line: line[1]):
        text = "\n".join(line for line, _ in group)
        test = "\n    or ".join(
            " and ".join(_test(name, found.cases[name], kept) for name, kept in term.items())
            for term in found.condition(calls)
        )
        pieces.append(f"{{%- if {test} %}}\n{text}\n{{%- endif %}}" if test else text)
    return "\n".join(pieces)


def _test(name: str, cases: Sequence[Case], kept: Sequence[Case]) -> str:
    listed = all(case.texts for case in kept)
    named = [text for case in kept for text in case.texts]
    texts = [text for case in cases for text in case.texts if (text in named) == listed]
    if len(texts) == 1:
        return f"{name} {'==' if listed else '!='} {texts[0]!r}"
    return f"{name} {'in' if listed else 'not in'} {texts!r}"
