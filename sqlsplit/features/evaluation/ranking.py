"""From recommendations in any form to each query's first items, and its targets' standings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from sqlsplit.core import speed
from sqlsplit.core.engine.steps import Name, Query, Step
from sqlsplit.features.evaluation import arrays, baselines, list_checks
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.lists import Lists, lists_of
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.task import TaskState

# How much deeper each round looks into the lists that were too shallow.
_DEEPER = 4
# More places than any list has.
_ALL = 2**31
_CONTENDER_COLUMNS = tuple(map(Name, ("query_index", "item_id", "listed", "cost")))
_LIST_COLUMNS = tuple(map(Name, ("pos", "list_user", "list_key", "listed", "cost")))


@dataclass(frozen=True)
class Ranking:
    """The steps of sql/evaluation/top.sql and standings.sql, of those that the metrics need."""

    # What the costs were made from, as sql/evaluation/recommendations.sql names it.
    order: str
    # Unset if every query has a list.
    query_lists: Step | None = None
    top: Step | None = None
    standings: Step | Query | None = None
    auc_standings: Step | Query | None = None


def ranking_of(task: TaskState, source: Any, measure: Measure, check: bool) -> Ranking:
    if baselines.is_baseline(source):
        k = _ALL if measure.has("auc") else measure.k
        places = baselines.lists(task, source, k, hits_only=not measure.needs_top)
        return _ranked(task, task.view("evaluation/top.of_places", places=places), measure, "rank")
    if arrays.is_by_row(source):
        source = arrays.read(task, source, measure, check)
        if isinstance(source, dict):
            return _of_scores(task, source, measure, check)
    table = ItemTable.of(task.split, source, "recommendations")
    # On Spark, reading each query's own list costs less than the jobs of a round.
    is_own = task.on_spark and (task.terms.per == "user" or table.key(task))
    # A few entries to spare save most lists a second round.
    depth = None if task.candidates or measure.has("auc") or is_own else measure.k + 3
    lists = lists_of(task, table, table.order, depth)
    list_checks.run(task, lists, measure, check)
    contenders = _contenders(task, lists, measure.k, depth)
    if task.candidates and not task.on_spark:
        contenders = _first(task, contenders, lists.entry_count, measure)
    return replace(_ranked(task, contenders, measure, table.order), query_lists=lists.query_lists)


def _ranked(task: TaskState, contenders: Step, measure: Measure, order: str) -> Ranking:
    own_items = task.own_items if task.split.encoding else None
    values = {"contenders": contenders, "own_items": own_items}
    top = task.table("evaluation/top.top", k=measure.k, **values) if measure.needs_top else None
    standings = task.query("evaluation/standings.standings", **values)
    among_candidates = None
    if measure.has("auc"):
        among_candidates = task.query("evaluation/standings.among_candidates", **values)
    return Ranking(order, top=top, standings=standings, auc_standings=among_candidates)


def _of_scores(
    task: TaskState, tables: dict[str, pa.Table], measure: Measure, check: bool
) -> Ranking:
    steps = {name: task.duckdb.register(name, table) for name, table in tables.items()}
    if (entries := steps.pop("entries", None)) and check:
        list_checks.refuse_partial(task, "sampled", entries, measure.k)
    if "contenders" not in tables:
        return Ranking("score", **steps)
    found = tables["contenders"]
    order = "whole" if pa.types.is_integer(found["cost"].type) else "score"
    return _ranked(task, _first(task, steps["contenders"], len(found), measure), measure, order)


def _first(task: TaskState, contenders: Step, size: int, measure: Measure) -> Step:
    """Of about `size` contenders, those that can reach the first k."""
    if speed.are_few(size) or measure.has("auc"):
        return contenders
    values = {"lists": contenders, "list_keys": Name("query_index")}
    cutoffs = task.table("depths.lengths", depth=measure.k, **values)
    return task.table("depths.cut", cutoffs=cutoffs, columns=_CONTENDER_COLUMNS, **values)


def _contenders(task: TaskState, lists: Lists, k: int, depth: int | None) -> Step:
    """Of no more of the lists than can reach the first k, as sql/internal/depths.sql describes."""
    rows, cutoffs, pending, pieces = lists.rows, lists.lengths, lists.query_lists, list[Step]()
    if depth is None or speed.are_few(lists.entry_count):
        entries = lists.entries(task, rows, pending, task.candidates)
        return task.table("evaluation/top.contenders", entries=entries)
    while True:
        values = {"list_keys": lists.keys, "cutoffs": cutoffs}
        first = task.query("depths.cut", lists=rows, columns=_LIST_COLUMNS, **values)
        found = task.table("evaluation/top.contenders", entries=lists.entries(task, first, pending))
        pending = task.table(
            "depths.too_shallow", query_lists=pending, contenders=found, k=k, **values
        )
        if not task.engine.count(pending):
            return task.view("engine.together", steps=[*pieces, found])
        pieces.append(task.view("depths.deep_enough", contenders=found, too_shallow=pending))
        depth *= _DEEPER
        rows = task.table(
            "depths.their_lists", lists=rows, list_keys=lists.keys, query_lists=pending
        )
        cutoffs = task.table("depths.lengths", lists=rows, list_keys=lists.keys, depth=depth)
