"""For each row of a part: the items before it, or items that its user never touched."""

from __future__ import annotations

import itertools

import pyarrow as pa

from sqlsplit.engine.steps import Step
from sqlsplit.errors import SplitError
from sqlsplit.evaluation.encoding import id_type
from sqlsplit.parts.state import Part, SplitState

# Part of the definition of the draws: see sql/evaluation/negatives.sql.
_PLAIN_ROUNDS = 8


def timelines(split: SplitState, part: Part, feature: str) -> Step:
    """The rows that a model may see of the part's users, in each user's order."""
    log = split.log
    log.need_time(feature)
    engine, labelled = log.rows.duckdb(feature), split.labelled()
    values = {"labelled": labelled, "part": part, "recency": log.recency}
    return engine.table("timelines", "evaluation/history.timelines", **values)


def history(split: SplitState, part: Part) -> pa.ChunkedArray:
    """The input positions of the history's rows."""
    values = {"timelines": timelines(split, part, "history"), "part": part}
    return split.log.rows.duckdb("history").arrow("evaluation/history.history", **values)["pos"]


def sequences(split: SplitState, part: Part, max_length: int | None) -> Step:
    """target_id and history, in the order of the part's rows."""
    values = {"timelines": timelines(split, part, "sequences"), "max_length": max_length}
    return split.log.engine.view("sequences", "evaluation/history.sequences", part=part, **values)


def negatives(split: SplitState, part: Part, n: int, by: str, seed: int) -> Step:
    """target_id and negatives, in the order of the part's rows."""
    log, engine = split.log, split.log.rows.duckdb("negatives")

    def table(name: str, **values: object) -> Step:
        return engine.table(name, f"evaluation/negatives.{name}", **values)

    catalogue = table("catalogue", labelled=split.labelled(), by=by)
    if n > (items := engine.count(catalogue)) and split.sizes[part]:
        raise SplitError(f"n={n} negatives are {n - items} more than the {items} items in train.")
    tickets, touched = table("tickets", catalogue=catalogue), log.events(everything=True)
    keys, total = log.draw_keys(), engine.count(tickets)
    rounds = [table("targets", labelled=split.labelled(rest=True), keys=keys, part=part, seed=seed)]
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
        drawn = table("drawn", total=total, number=number, n=n, **state)
        rounds.append(table("next_round", drawn=drawn, tickets=tickets, touched=touched, **state))
        engine.release(drawn)
    return engine.view("negatives", "evaluation/negatives.completed", rounds=rounds, n=n)


def with_lists(split: SplitState, rows: pa.Table, lists: Step) -> pa.Table:
    """A part's rows, with the target_id and the list of items that were computed for each."""
    found = split.log.rows.duckdb(lists.purpose).arrow("engine.all", step=lists)
    kinds = (pa.int64(), pa.list_(id_type(split.log, "item")))
    for name, kind in zip(found.column_names, kinds, strict=True):
        split.log.refuse_column(name, "This method")
        rows = rows.append_column(name, found[name].cast(kind))
    return rows
