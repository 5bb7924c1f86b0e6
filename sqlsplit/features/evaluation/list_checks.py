"""Runs sql/checks/lists.sql, which refuses lists that were made for something else."""

from __future__ import annotations

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.features.encoding import is_numeric
from sqlsplit.features.evaluation.lists import Lists
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.task import TaskState

SWITCH = "pass check=False (--no-check)"
# Whole lists are looked at for about this many entries, and at least this many queries.
_SAMPLE_ENTRIES, _SAMPLE_QUERIES = 100_000, 100


def run(task: TaskState, lists: Lists, measure: Measure, check: bool) -> None:
    lacking = _missing(task, lists, check)
    every = max(min(lists.entry_count // _SAMPLE_ENTRIES, lists.served // _SAMPLE_QUERIES), 1)
    some = task.query("checks/lists.spread", query_lists=lists.query_lists, every=every)
    entries = task.table("engine.all", step=lists.entries(task, lists.rows, some, None))
    table = lists.table
    if table.order == "rank" and table.score and is_numeric(table.type_of(table.score)):
        events = table.log.events(score=table.score)
        scored = task.query("checks/lists.with_scores", entries=entries, events=events)
        task.check("checks/lists.one_order", entries=scored)
    unknown = "" if measure.has("invalid_share") else lists.unknown
    if check:
        if lists.served >= 30 and unknown:
            values = {"entries": entries, "unknown": unknown, "switch": SWITCH}
            task.check("checks/lists.mostly_unknown", **values)
        task.check("checks/lists.recurring", entries=entries, switch=SWITCH)
        if lists.served >= 30 and lists.entry_count != measure.k * lists.served:
            are_long = lists.entry_count > measure.k * lists.served
            refuse_partial(task, "sampled" if are_long else "cut_short", entries, measure.k)
        if lists.served >= 30 and task.candidates:
            task.check("checks/lists.other_candidates", entries=entries, k=measure.k, switch=SWITCH)
    if lacking:
        warn(f"{lacking:,} queries whose user is in train have no list, and count as misses.")
    if unknown:
        warn(f"{unknown} Each is a miss, which the metric invalid_share counts.")
    if task.seen and lists.entry_count < 2 * measure.k * lists.served:
        _warn_of_seen(task, entries, measure.k)


def _missing(task: TaskState, lists: Lists, check: bool) -> int:
    """How many queries of train's users have no list."""
    if lists.served == task.size:
        return 0
    [found] = task.records(
        "checks/lists.missing", listed=lists.query_lists, check=check, switch=SWITCH
    )
    if found["problem"]:
        raise SplitError(found["problem"])
    return int(found["lacking"])


def refuse_partial(task: TaskState, name: str, entries: Step, k: int) -> None:
    """Run the check of this `name`, which is one that concerns lists that lack items."""
    values = {"entries": entries, "k": k, "switch": SWITCH}
    # Which lists lack items takes a pass over the log, and matters only if they fail otherwise.
    if task.records(f"checks/lists.{name}", partial=task.queries, **values):
        if task.candidates:
            partial = task.query("checks/lists.lacking_candidates", entries=entries)
        else:
            partial = task.query(
                "checks/lists.lacking_items",
                entries=entries,
                own_items=task.query("checks/lists.own_items"),
                warm_sizes=task.query("checks/lists.warm_sizes", entries=entries),
            )
        task.check(f"checks/lists.{name}", partial=partial, **values)


def _warn_of_seen(task: TaskState, entries: Step, k: int) -> None:
    kept = task.query("evaluation/top.contenders", entries=entries)
    [found] = task.records("checks/lists.shortened", entries=entries, contenders=kept, k=k)
    if (found["share"] or 0) > 0.1:
        warn(
            f"About {found['share']:.0%} of the lists have fewer than k={k} items once seen items "
            "are taken out, and the empty places are misses. Give longer lists, or leave seen "
            "items out of them."
        )
