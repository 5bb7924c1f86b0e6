"""A template whose arguments are not known yet, as one query for each way that it can branch.

The generator follows a template that branches on a choice or a flag, or on `x is none` or
`x is used` for any argument. Any other branch on an argument is an error.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlsplit.core.engine.script import parted
from sqlsplit.core.engine.steps import Sql
from sqlsplit.macros.merging import Call, Merged
from sqlsplit.macros.rendering import literal, rendered
from sqlsplit.macros.unknown import Question, UnansweredError, Unknown


class BranchError(Exception):
    """A template has a branch that Python would take, and a generated macro could not."""


@dataclass(frozen=True)
class Variant:
    """A query, with the SQL that says when it applies, and a name for that case."""

    query: Sql
    condition: Sql
    name: Sql
    from_rows: bool


def step(template: str, values: Mapping[str, object]) -> tuple[Sql, Sql]:
    """A template's opening comment, and one query that takes the right branch when it is called."""
    found = list(variants(template, values))
    comment = parted(found[0].query)[0].strip()
    # Blank lines part a template's CTEs. Those that all variants open with are written once.
    blocks = [parted(each.query)[1].strip().split("\n\n") for each in found]
    heads = zip(*(each[:-1] for each in blocks), strict=False)
    shared = [same[0] for same in itertools.takewhile(lambda same: len(set(same)) == 1, heads)]
    while shared and not (shared[0].startswith("WITH") and shared[-1].rstrip(",").endswith(")")):
        shared.pop()
    if not found[1:]:
        return Sql(comment), Sql("\n".join(blocks[0]))
    own = [Sql("\n".join(each[len(shared) :])) for each in blocks]
    queries = [Sql(f"WITH {each}") if shared and shared[-1][-1] == "," else each for each in own]
    parts = {
        "shared": Sql("\n".join(shared).rstrip(",")),
        "variants": [replace(v, query=query) for v, query in zip(found, queries, strict=True)],
    }
    return Sql(comment), rendered("macros/rules.branches", parts)


def variants(template: str, values: Mapping[str, object]) -> Iterator[Variant]:
    cases, queries = _renderings(template, values)
    unknown = {name: value for name, value in values.items() if isinstance(value, Unknown)}

    def condition(calls: set[Call]) -> Sql:
        terms = _terms(calls, cases)
        return any_term([[one_of(unknown[name], kept) for name, kept in t.items()] for t in terms])

    for each in _merged(queries, cases):
        terms = _terms(each.calls, cases)
        words = [_word(name, kept[0]) for name, kept in terms[0].items()]
        from_rows = any(unknown[name].from_rows for term in terms for name in term)
        name = Sql("if_" + "_and_".join(words))
        yield Variant(Sql(each.query(condition)), condition(each.calls), name, from_rows)


def _merged(queries: Mapping[Call, Sql], cases: Mapping[str, list[object]]) -> list[Merged]:
    """An argument that is given may bring columns with it, so that alone keeps renderings apart."""
    optional = [n for n, each in enumerate(cases.values()) if isinstance(each[0], Unknown)]
    first_calls = {query: call for call, query in reversed([*queries.items()])}
    groups: dict[Call, list[Merged]] = {}
    for call, query in queries.items():
        group = groups.setdefault(tuple(first_calls[query][n] for n in optional), [])
        if not any(each.absorb(Merged.of(query, call)) for each in group):
            group.append(Merged.of(query, call))
    return [each for group in groups.values() for each in group]


def one_of(blank: Unknown, values: Sequence[object]) -> str:
    """SQL for whether a blank has one of these values. An `Unknown` stands for any but NULL."""
    subject, named = blank.tested or blank.sql, [each for each in values if each is not None]
    if not named or isinstance(named[0], Unknown):
        return f"{subject} IS {'NOT ' if named else ''}NULL"
    if not named[1:] and isinstance(named[0], bool):
        test = f"{'' if named[0] else 'NOT '}{subject}"
    else:
        test = f"{subject} IN ({literal(named)})" if named[1:] else f"{subject} = {literal(named)}"
    return test if len(named) == len(values) else f"({subject} IS NULL OR {test})"


def any_term(terms: Sequence[Sequence[str]]) -> Sql:
    """SQL for whether all tests of any one term hold."""
    texts = [" AND ".join(term) or "true" for term in terms]
    return Sql(" OR ".join(f"({t})" if texts[1:] and " AND " in t else t for t in texts) or "false")


def _word(name: str, value: object) -> str:
    if isinstance(value, Unknown) or value is True:
        return name
    return f"no_{name}" if value is None or value is False else f"{name}_{value}".replace("-", "_")


def _renderings(
    template: str, values: Mapping[str, object]
) -> tuple[dict[str, list[object]], dict[Call, Sql]]:
    """Renders the template, and starts again with more cases whenever it asks a new question."""
    asked: dict[str, set[Question]] = {name: set() for name in values}
    while True:
        cases = {name: _cases(value, asked[name]) for name, value in values.items()}
        queries = {}
        try:
            for call in itertools.product(*(range(len(each)) for each in cases.values())):
                chosen = {name: cases[name][n] for name, n in zip(cases, call, strict=True)}
                queries[call] = rendered(template, chosen)
            return cases, queries
        except UnansweredError as error:
            name = error.name
            if error.question in asked[name]:
                raise BranchError(
                    f"{template} needs the value of `{name}`, which a generated macro has only "
                    f"when it is called. Decide in SQL, or test `{name} is none`. SQL that does "
                    f"nothing at 0 or NULL may stand under `{name} is used`."
                ) from error
            asked[name].add(error.question)


def _cases(value: object, asked: set[Question]) -> list[object]:
    if not (isinstance(value, Unknown) and asked):
        return [value]
    if value.choices and asked != {"used"}:
        return list(value.choices)
    # What is `used` is always there.
    answers: dict[str, bool] = {question: question == "used" for question in asked - {"value"}}
    return [replace(value, answers=answers), *([None] if "none" in asked else [])]


def _terms(calls: set[Call], cases: Mapping[str, list[object]]) -> list[dict[str, list[object]]]:
    """Just these calls, as terms of which one must hold. Each is widened as far as it goes."""
    left, terms = set(calls), []
    while left:
        term = [{n} for n in min(left)]
        for place, each in enumerate(cases.values()):
            for n in range(len(each)):
                if calls.issuperset(itertools.product(*term[:place], {n}, *term[place + 1 :])):
                    term[place].add(n)
        left.difference_update(itertools.product(*term))
        terms.append(
            {
                name: [each[n] for n in sorted(kept)]
                for (name, each), kept in zip(cases.items(), term, strict=True)
                if len(kept) < len(each)
            }
        )
    return terms
