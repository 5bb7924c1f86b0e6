"""Runs the rounds of sql/evaluation/negatives.sql."""

from __future__ import annotations

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation.task import TaskState


def drawn(task: TaskState, n: int, from_train: bool = False) -> Step:
    """query_index and a list of `n` negatives, of the catalogue or `from_train` alone."""
    if task.on_spark:
        raise SplitError(
            "Drawing negatives needs DuckDB, and this split is on Spark. Give them as a "
            "DataFrame of query_index or the user, and the item; or write the split to Parquet "
            "and open it with sqlsplit.load."
        )

    def table(name: str, **values: object) -> Step:
        return task.table(f"evaluation/negatives.{name}", n=n, **values)

    touched = task.log.events(everything=True)
    if task.terms.part == "train":
        # Which items were held out is no more a training example's to know than a model's.
        from_train, touched = True, task.view("parts.only")
    pool, start = table("pool", from_train=from_train), table("start")
    excluded = task.view("evaluation/negatives.excluded", touched=touched)
    task.check("checks/task.enough_negatives", start=start, excluded=excluded, pool=pool, n=n)
    steps = {"pool": pool, "tickets": table("tickets", pool=pool), "excluded": excluded}
    plain_rounds = int(task.engine.expression("evaluation/negatives.plain_rounds"))
    rounds, gaps = [start], None
    while task.engine.count(pending := table("pending", state=rounds[-1])):
        if len(rounds) == plain_rounds + 1:
            gaps = table("excluded_gaps", pending=pending, **steps)
        tickets = table("drawn", pending=pending, excluded_gaps=gaps, **steps)
        rounds.append(table("next_round", pending=pending, drawn=tickets, **steps))
        task.engine.release(tickets)
        task.engine.release(pending)
    return task.view("evaluation/negatives.completed", rounds=rounds, n=n)
