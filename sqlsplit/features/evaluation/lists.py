"""A table of recommendations as the steps of sql/evaluation/recommendations.sql."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa

from sqlsplit.core.engine.steps import Name, Query, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.types import is_text
from sqlsplit.features.encoding import id_type
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.matching import checked_matches, query_lists_of
from sqlsplit.features.evaluation.task import TaskState

# Columns that tell runs apart, and so have one value in one model's lists.
_LABELS = ("model", "seed", "fold", "dataset")


@dataclass(frozen=True)
class Lists:
    table: ItemTable
    rows: Step
    items: Step
    lengths: Step
    query_lists: Step
    # Those of list_user and list_key that tell the lists apart.
    keys: list[Name]
    # How many queries have a list, and about how many entries they have together.
    served: int
    entry_count: int
    # In words, any items that the log lacks.
    unknown: str

    def entries(
        self, task: TaskState, rows: object, query_lists: object, candidates: Step | None = None
    ) -> Query:
        return task.query(
            "evaluation/recommendations.entries",
            lists=rows,
            list_keys=self.keys,
            items=self.items,
            query_lists=query_lists,
            candidates=candidates,
        )


def lists_of(task: TaskState, table: ItemTable, order: str, depth: int | None) -> Lists:
    """Each list's cutoff is at this `depth`."""
    key = table.key(task)
    for column in filter(None, map(table.column, _LABELS)):
        # A column that the log has too describes a row, and no run.
        if column not in task.log.rows.schema.names:
            task.check("checks/lists.one_run", rows=table.log.events(value=column), column=column)
    if order != "rank":
        _refuse_logs_score(task, table)
    rows = table.lists(task, key, order)
    names = [Name("list_user"), Name("list_key")]
    lengths = task.table("depths.lengths", lists=rows, list_keys=names, depth=depth)
    [totals] = task.records("checks/lists.totals", lengths=lengths)
    if totals["incomplete"]:
        table.need_complete(task, rows, key, order, with_item=False)
    if order == "rank" and not pa.types.is_integer(table.type_of(table.column("rank"))):
        task.check("checks/lists.ranks", lists=rows)
    query_lists = query_lists_of(task, table, lengths, key)
    # Numbers may have lost what the log's text has, such as leading zeros.
    strictly = is_text(id_type(task.log, "item"))
    matches = checked_matches(task, table, rows, "item", strictly=strictly)
    if matches.empty or totals["has_infinite"]:
        values = {"lists": rows, "matches": matches.step}
        rows = task.table("evaluation/recommendations.without_padding", **values)
    served = task.engine.count(query_lists)
    return Lists(
        table,
        rows,
        items=task.table("evaluation/recommendations.catalogued", matches=matches.step),
        lengths=lengths,
        query_lists=query_lists,
        keys=names[:1] * table.has_user + names[1:] * bool(key),
        served=served,
        entry_count=totals["entries"] * served // max(totals["lists"], 1),
        unknown=matches.problem if matches.unknown and not task.split.encoding else "",
    )


def _refuse_logs_score(task: TaskState, table: ItemTable) -> None:
    """In a part of the log with a column added, `score` may be the log's own, and no model's."""
    own = task.log.rows.schema.names
    for name in table.log.rows.schema.names if table.score in own else ():
        if name not in own and pa.types.is_floating(table.type_of(name)):
            raise SplitError(
                f"The log has a column {table.score!r} too, so the model's output may be that or "
                f"{name!r}. Leave out the other, and call the model's column score or prediction."
            )
