"""From recommendations in any form to the items that contend for each query's first places."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sqlsplit.core import speed
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.features.evaluation import arrays, baselines, list_checks
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.lists import Lists, lists_of
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.task import TaskState

# How much deeper each round looks into the lists that were too shallow.
_DEEPER = 4
_LIST_COLUMNS = tuple(map(Name, ("pos", "list_user", "list_key", "listed", "cost")))


@dataclass(frozen=True)
class Ranking:
    """The steps of sql/evaluation/top.sql and standings.sql that the metrics start from."""

    contenders: Step
    # What the costs were made from, as sql/evaluation/recommendations.sql names it.
    order: str
    # Unset if every query has a list.
    query_lists: Step | None = None
    omitted: Step | None = None
    auc_standings: Step | None = None


def is_baseline(source: object) -> bool:
    return isinstance(source, str) and source in ("popular", "recent", "repeat", "next")


def ranking_of(task: TaskState, source: Any, measure: Measure, check: bool) -> Ranking:
    if is_baseline(source):
        places = baselines.lists(task, source, measure.k)
        return Ranking(task.view("evaluation/top.of_places", places=places), "rank")
    if arrays.is_by_row(source):
        source = arrays.read(task, source, measure, check)
        if isinstance(source, dict):
            return _of_cells(task, source, measure)
    lists = lists_of(task, ItemTable.of(task.split, source, "recommendations"))
    list_checks.run(task, lists, measure, check)
    return Ranking(_contenders(task, lists, measure), lists.table.order, lists.query_lists)


def _of_cells(task: TaskState, tables: dict[str, pa.Table], measure: Measure) -> Ranking:
    """Scores in an array: each cell competes, and none is repeated."""
    steps = {name: task.duckdb.register(name, table) for name, table in tables.items()}
    cells, found = steps.pop("cells"), tables["cells"]
    if not (speed.are_few(len(found)) or measure.has("auc")) and len(found) > (
        _DEEPER * measure.k * task.size
    ):
        values = {"lists": cells, "list_keys": Name("query_index")}
        cutoffs = task.table("depths.at_depth", depth=measure.k, **values)
        columns = list(map(Name, found.column_names))
        cells = task.table("depths.cut", cutoffs=cutoffs, columns=columns, **values)
    order = "whole" if pa.types.is_integer(found["cost"].type) else "score"
    return Ranking(cells, order, **steps)


def _contenders(task: TaskState, lists: Lists, measure: Measure) -> Step:
    """Of no more of the lists than the metrics need, as sql/internal/depths.sql describes."""
    rows, pending, size = lists.rows, lists.query_lists, lists.entry_count
    keys = {"list_keys": lists.keys}

    def contenders(rows: object, query_lists: Step) -> Step:
        entries = lists.entries(task, rows, query_lists, task.candidates)
        return task.table("evaluation/top.contenders", entries=entries)

    if not (measure.needs_top or measure.has("auc") or speed.are_few(size)):
        values = {"lists": rows, "items": lists.items, "query_lists": pending, **keys}
        cutoffs = task.table("depths.at_last_target", **values)
        rows = task.table("depths.cut", lists=rows, cutoffs=cutoffs, columns=_LIST_COLUMNS, **keys)
        size = task.engine.count(rows) * size // max(lists.table.log.size, 1)
    # On Spark, reading each query's own list costs less than the jobs of a round.
    is_whole = (
        task.candidates
        or measure.has("auc")
        or (task.on_spark and size <= max(lists.table.log.size, 1))
    )
    if is_whole or speed.are_few(size) or size <= _DEEPER * measure.k * task.size // 2:
        return contenders(rows, pending)
    depth, pieces = measure.k, list[Step]()
    while True:
        cutoffs = task.table("depths.at_depth", lists=rows, depth=depth, **keys)
        first = task.query("depths.cut", lists=rows, cutoffs=cutoffs, columns=_LIST_COLUMNS, **keys)
        found = contenders(first, pending)
        values = {"query_lists": pending, "cutoffs": cutoffs, "contenders": found, **keys}
        pending = task.table("depths.too_shallow", k=measure.k, **values)
        if not task.engine.count(pending):
            return task.view("engine.together", steps=[*pieces, found])
        pieces.append(task.view("depths.deep_enough", contenders=found, too_shallow=pending))
        rows = task.table("depths.their_lists", lists=rows, query_lists=pending, **keys)
        depth *= _DEEPER
