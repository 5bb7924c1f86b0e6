"""Recommendations that need no model."""

from __future__ import annotations

import json
from dataclasses import replace

import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.clock import Ticks
from sqlsplit.features.evaluation import frames, inputs
from sqlsplit.features.evaluation.forms import Request
from sqlsplit.features.evaluation.lists import BASELINE, MADE_FOR, Lists, contending, made_for
from sqlsplit.features.evaluation.scoring import Measure, Scores
from sqlsplit.features.evaluation.task import TaskState


def possible(task: TaskState) -> list[str]:
    fits = {
        "popular": True,
        "recent": task.log.has_common_order,
        "repeat": not task.exclude_seen,
        "next": task.log.has_order,
    }
    return [name for name, fit in fits.items() if fit]


def lists_of(
    task: TaskState, name: str, request: Request, window: Ticks | None = None, tied: bool = False
) -> Lists:
    if name == "recent":
        task.log.need_common_order("baseline('recent')")
    if name == "next":
        task.log.need_time("baseline('next')")
    if name == "repeat" and task.on_spark:
        task.log.need_time("On Spark, baseline('repeat')")
    if name in ("repeat", "next"):
        task.need_order(in_train=True)
    values = {"window": window, "tied": tied, "recency": task.log.recency}
    entries = task.table(f"evaluation/baselines.{name}", **values)
    if task.catalogue:
        entries = task.table("depths.ever_available", lists=entries)
    latest = inputs.histories(task, 1) if name == "next" else None
    asked = task.table("evaluation/baselines.asked", name=name, latest=latest)
    items = task.table("evaluation/baselines.items", lists=entries)
    lists = contending(task, request, entries, items, asked, dated=name == "repeat")
    return replace(lists, built_in=True)


def as_table(task: TaskState, name: str, k: int, window: Ticks | None) -> pa.Table:
    """query_index, the user, the item and rank."""
    task.need_held_out("baseline")
    if window is not None and name != "recent":
        raise SplitError(f"window is for the baseline 'recent', not {name!r}.")
    if task.exclude_seen and name == "repeat":
        raise SplitError("The baseline 'repeat' lists only seen items. Leave out exclude_seen.")
    scores = Scores(task, Measure.of(k), lists_of(task, name, Request(k), window), "id")
    if task.on_spark:
        return frames.as_baseline(scores.listing(), name)
    stamp = {BASELINE: name, MADE_FOR: json.dumps(made_for(task, k))}
    return scores.listing().select(range(4)).replace_schema_metadata(stamp)
