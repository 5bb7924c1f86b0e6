"""Recommendations that need no model: runs the steps of sql/evaluation/baselines.sql."""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.clock import Ticks
from sqlsplit.features.evaluation import inputs
from sqlsplit.features.evaluation.task import TaskState

# How many times k entries of a list the first try reads, and how many times more each further one.
_FIRST_DEPTH, _DEEPER = 3, 4
# Each baseline, and whether a task allows it.
_FITS: dict[str, Callable[[TaskState], bool]] = {
    "popular": lambda task: True,
    "recent": lambda task: task.log.has_common_order,
    "repeat": lambda task: not task.terms.exclude_seen,
    "next": lambda task: task.log.has_order,
}


def is_baseline(source: object) -> bool:
    return isinstance(source, str) and source in _FITS


def possible(task: TaskState) -> list[str]:
    return [name for name, fits in _FITS.items() if fits(task)]


def as_table(task: TaskState, name: str, k: int, window: Ticks | None) -> pa.Table:
    """query_index, the user, the item and rank."""
    found = task.result("evaluation/baselines.listing", lists=lists(task, name, k, window))
    return inputs.named(task.log, found)


def lists(
    task: TaskState, name: str, k: int, window: Ticks | None = None, hits_only: bool = False
) -> Step:
    """query_index, item_id and place of each query's first k items.

    With `hits_only`, a list that can hold no relevant item may be left out.
    """
    _check(task, name, window)
    if name == "popular":
        return task.kept(
            (name, k, hits_only), lambda: _first_items(task, name, task.popular, k, hits_only)
        )
    entries = task.table(f"evaluation/baselines.{name}", window=window, recency=task.log.recency)
    first = _first_items(task, name, entries, k, hits_only)
    if name == "recent" or task.engine.count(first) == k * task.size:
        return first
    popular = lists(task, "popular", k, hits_only=hits_only)
    return task.table("evaluation/baselines.filled", first_items=first, first_popular=popular, k=k)


def _check(task: TaskState, name: str, window: Ticks | None) -> None:
    task.need_held_out("baseline")
    if window is not None and name != "recent":
        raise SplitError(f"window is for the baseline 'recent', not {name!r}.")
    if name == "repeat" and task.terms.exclude_seen:
        raise SplitError(
            "The baseline 'repeat' lists seen items, which this task excludes. Make the task with "
            "exclude_seen=False."
        )
    if name == "recent":
        task.log.need_common_order("baseline('recent')")
    if name == "next":
        task.log.need_time("baseline('next')")
        task.need_order()
        task.need_order(in_train=True)


def _first_items(task: TaskState, name: str, entries: Step, k: int, hits_only: bool) -> Step:
    latest = inputs.histories(task, 1) if name == "next" and not task.whole else None
    query_lists = task.table("evaluation/baselines.query_lists", name=name, latest=latest)
    same = {"lists": entries, "changing": name == "repeat" and not task.whole, "k": k}

    def down_to(depth: int | None, query_lists: Step) -> Step:
        values = {"query_lists": query_lists, "depth": depth, **same}
        first = task.table("evaluation/baselines.first_items", **values)
        if depth is None:
            return first
        short = task.table("evaluation/baselines.short", first_items=first, **values)
        if not task.engine.count(short):
            return first
        values = {"first_items": first, "short": short, "deeper": down_to(depth * _DEEPER, short)}
        return task.view("evaluation/baselines.deepened", **values)

    if task.candidates or k >= task.catalogue_size:
        return down_to(None, query_lists)
    if hits_only and task.seen and task.catalogue is None:
        query_lists = task.table("evaluation/baselines.may_hit", query_lists=query_lists, **same)
    return down_to(k * _FIRST_DEPTH, query_lists)
