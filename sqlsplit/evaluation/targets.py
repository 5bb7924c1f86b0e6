"""For each row of a part: the items before it, or items that its user never touched."""

from __future__ import annotations

import itertools

import pyarrow as pa

from sqlsplit.errors import SplitError
from sqlsplit.evaluation.encoding import id_type
from sqlsplit.parts.state import Part, SplitState

# Part of the definition of the draws: see sql/models/negatives_round.sql.
_PLAIN_ROUNDS = 8


def sequences(split: SplitState, part: Part, max_length: int | None) -> pa.Table:
    """target_id and history, in the order of the part's rows."""
    log = split.log
    log.need_time("sequences")
    lists = log.rows.duckdb("sequences").arrow(
        "evaluation/sequences",
        labelled=split.labelled,
        part=part,
        ties=log.ties,
        max_length=max_length,
    )
    return _typed(split, lists)


def negatives(split: SplitState, part: Part, n: int, by: str, seed: int) -> pa.Table:
    """target_id and negatives, in the order of the part's rows."""
    log = split.log
    engine = log.rows.duckdb("negatives")
    catalogue = engine.table("catalogue", "evaluation/catalogue", labelled=split.labelled, by=by)
    if n > (items := engine.count(catalogue)) and split.sizes[part]:
        raise SplitError(f"n={n} negatives are {n - items} more than the {items} items in train.")
    tickets = engine.table("tickets", "evaluation/tickets", catalogue=catalogue)
    shared = {"n": n, "catalogue": catalogue, "tickets": tickets, "touched": log.all_keys}
    rounds = [
        engine.table(
            "targets", "evaluation/negatives_start", labelled=split.labelled, part=part, seed=seed
        )
    ]
    for number in itertools.count():
        if not engine.records("evaluation/negatives_pending", state=rounds[-1], n=n)[0]["size"]:
            break
        rounds.append(
            engine.table(
                "round",
                "evaluation/negatives_round",
                state=rounds[-1],
                number=number,
                plain=number < _PLAIN_ROUNDS,
                total=engine.count(tickets),
                **shared,
            )
        )
    return _typed(split, engine.arrow("evaluation/negatives", rounds=rounds, n=n))


def with_lists(split: SplitState, rows: pa.Table, lists: pa.Table) -> pa.Table:
    """A part's rows with the columns that were computed for them."""
    for name, column in zip(lists.column_names, lists.columns, strict=True):
        split.log.refuse_column(name, "This method")
        rows = rows.append_column(name, column)
    return rows


def _typed(split: SplitState, lists: pa.Table) -> pa.Table:
    kind = pa.list_(id_type(split.log, "item"))
    return lists.set_column(1, lists.column_names[1], lists.column(1).cast(kind))
