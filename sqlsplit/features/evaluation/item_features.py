"""The features of items, such as genres, for the metric diversity."""

from __future__ import annotations

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.task import TaskState


def features_of(task: TaskState, table: ItemTable) -> Step:
    """item_id and feature, as text. Items that the log lacks are left out."""
    others = [name for name in table.log.rows.schema.names if name != table.log.keys.item]
    column = table.column("feature") or (others[0] if len(others) == 1 else None)
    if column is None:
        raise SplitError(
            "The features need a row for each item and feature, such as a genre. Give only those "
            f"two columns, or call the second one feature. {table.columns}"
        )
    own_ids, rows = task.terms.ids == "log", table.lists(task, None, "place")
    matches = table.matches(task, rows, "item", own_ids)
    if not own_ids:
        table.need_indexes(task, matches, "item")
    matches.refuse_unknown(strictly=False)
    features = task.table(
        "evaluation/recommendations.features",
        events=table.log.events(feature=column),
        nested=pa.types.is_nested(table.type_of(column)),
        matches=matches.step,
    )
    task.check("checks/evaluation.features", features=features)
    return features
