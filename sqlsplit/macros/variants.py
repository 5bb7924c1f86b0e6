"""A template whose arguments are not known yet, as one query for each way that it can branch.

The generator follows a template that branches on a choice or a flag, or on `x is none` or
`x is used` for any argument. Any other branch on an argument is an error.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlsplit.core.engine.steps import Sql
from sqlsplit.macros.rendering import Target, rendered
from sqlsplit.macros.unknown import Question, UnansweredError, Unknown

# The number of a case for each blank.
Call = tuple[int, ...]


class BranchError(Exception):
    """A template has a branch that Python would take, and a generated macro could not."""


@dataclass(frozen=True)
class Case:
    """A value to render with, and the texts that it stands for. With none, it is any other."""

    value: object
    texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Variants:
    cases: Mapping[str, Sequence[Case]]
    queries: Mapping[Call, Sql]

    def condition(self, calls: set[Call]) -> list[dict[str, list[Case]]]:
        """Just these calls, as terms of which one must hold. Each is widened as far as it goes."""
        left, terms = set(calls), []
        while left:
            term = [{n} for n in min(left)]
            for place, each in enumerate(self.cases.values()):
                for n in range(len(each)):
                    if calls.issuperset(itertools.product(*term[:place], {n}, *term[place + 1 :])):
                        term[place].add(n)
            left.difference_update(itertools.product(*term))
            terms.append(
                {
                    name: [cases[n] for n in sorted(kept)]
                    for (name, cases), kept in zip(self.cases.items(), term, strict=True)
                    if len(kept) < len(cases)
                }
            )
        return terms


def variants(template: str, values: Mapping[str, object], target: Target) -> Variants:
    """Renders the template, and starts again with more cases whenever it asks a new question."""
    asked: dict[str, set[Question]] = {name: set() for name in values}
    while True:
        cases = {name: _cases(value, asked[name], target) for name, value in values.items()}
        queries = {}
        try:
            for call in itertools.product(*(range(len(each)) for each in cases.values())):
                chosen = {name: cases[name][n].value for name, n in zip(cases, call, strict=True)}
                queries[call] = rendered(template, chosen, target)
            return Variants(cases, queries)
        except UnansweredError as error:
            name = error.name
            if error.question in asked[name]:
                raise BranchError(
                    f"{template} needs the value of `{name}`, which a generated macro has only "
                    f"when it is called. Decide in SQL, or test `{name} is none`. SQL that does "
                    f"nothing at 0 or NULL may stand under `{name} is used`."
                ) from error
            asked[name].add(error.question)


def _cases(value: object, asked: set[Question], target: Target) -> list[Case]:
    if not (isinstance(value, Unknown) and asked):
        return [Case(value)]
    found = [Case(None, ("NULL",))] if "none" in asked and "NULL" not in value.choices else []
    if value.choices:
        return found + [Case(choice, (text,)) for text, choice in value.choices.items()]
    answers = {"none": False} if "none" in asked else {}
    # In the macro file, what is `used` is always there.
    if "used" in asked and target == "dbt":
        zeros = ("0",) if found else ("0", "NULL")
        found.append(Case(replace(value, answers=answers | {"used": False}), zeros))
    answers |= {"used": True} if "used" in asked else {}
    return [*found, Case(replace(value, answers=answers))]
