"""For each scored row, items that its user never touched."""

from __future__ import annotations

import itertools

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.rules.rule import ALWAYS, Rule, Stage, check
from sqlsplit.core.split.state import Part, SplitState

# Part of the definition of the draws: see sql/evaluation/negatives.sql.
_PLAIN_ROUNDS = 8
_GIVEN = {"plain_rounds": _PLAIN_ROUNDS}

# The same steps as below, for the macro, which has no loop but recursion.
NEGATIVES = Rule(
    "negatives",
    [
        Stage("catalogue", "evaluation/negatives.catalogue"),
        Stage("tickets", "evaluation/negatives.tickets"),
        Stage("state", "evaluation/negatives.targets"),
        Stage("problem", "evaluation/negatives.enough_in_train"),
        Stage("state", "evaluation/negatives.first_rounds", given=_GIVEN),
        Stage("pending", "evaluation/negatives.pending", stored=False),
        Stage("taken", "evaluation/negatives.taken"),
        check("evaluation.enough_items"),
        Stage("outcomes", "evaluation/negatives.later_rounds", given=_GIVEN),
    ],
    timeless=ALWAYS,
)


def negatives(
    split: SplitState, part: Part, n: int, by: str, seed: int, queries: Step | None = None
) -> Step:
    """target_id and negatives, for the part's rows in order, or those that begin `queries`."""
    log, engine = split.log, split.log.rows.duckdb("negatives")

    def table(name: str, **values: object) -> Step:
        return engine.table(name, f"evaluation/negatives.{name}", **values)

    catalogue = table("catalogue", labelled=split.labelled(), by=by)
    tickets, touched = table("tickets", catalogue=catalogue), log.events(everything=True)
    if part == "train":
        # Which items were held out is no more a training example's to know than a model's.
        touched = engine.view("touched", "parts.only", labelled=split.labelled(), part=part)
    keys, total = log.draw_keys(), engine.count(tickets)
    scored = engine.view("scored", "parts.only", labelled=split.labelled(rest=True), part=part)
    rounds = [table("targets", labelled=split.for_windows(scored), keys=keys, part=part, seed=seed)]
    if queries:
        rounds = [table("of_queries", state=rounds[0], queries=queries)]
    engine.check("evaluation/negatives.enough_in_train", catalogue=catalogue, state=rounds[0], n=n)
    for number in itertools.count():
        pending = engine.view("pending", "evaluation/negatives.pending", state=rounds[-1], n=n)
        if not engine.count(pending):
            break
        taken = None
        if number >= _PLAIN_ROUNDS:
            values = {"pending": pending, "catalogue": catalogue}
            taken = table("taken", touched=touched, **values)
            engine.check("checks/evaluation.enough_items", taken=taken, n=n, **values)
        state = {"pending": pending, "taken": taken}
        drawn = table("drawn", total=total, n=n, **state)
        rounds.append(table("next_round", drawn=drawn, tickets=tickets, touched=touched, **state))
        engine.release(drawn)
    return engine.view("negatives", "evaluation/negatives.completed", rounds=rounds, n=n)
