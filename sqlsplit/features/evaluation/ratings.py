"""Predicted ratings, for rmse and mae."""

from __future__ import annotations

from typing import Any

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation import arrays
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.lists import lists_of
from sqlsplit.features.evaluation.task import TaskState


def predicted(task: TaskState, source: Any) -> Step:
    """Each scored row's `rating`, with the model's `prediction`."""
    if task.terms.relevance is not None:
        raise SplitError(
            "relevance leaves out the queries with no relevant item, and rmse and mae are of all "
            "scored rows. Score the ratings on a task with no relevance."
        )
    task.check("checks/ratings.rated")
    if arrays.is_by_row(source):
        source = arrays.predictions(task, source)
    table = ItemTable.of(task.split, source, "predictions")
    if table.score is None:
        raise SplitError(f"rmse and mae need a column prediction or score. {table.columns}")
    lists = lists_of(task, table, order="rating", depth=None)
    found = task.table(
        "evaluation/ratings.predicted",
        entries=lists.entries(task, lists.rows, lists.query_lists, None),
    )
    task.check("checks/ratings.predicted", predicted=found)
    return found
