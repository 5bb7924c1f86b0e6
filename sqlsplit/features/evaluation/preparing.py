"""From the arguments of `Split.task` to a task: their checks, and which items compete."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.log.clock import PER_SECOND
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import find_column, list_columns
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.types import is_text
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.encoding import id_type
from sqlsplit.features.evaluation.forms import is_by_row
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.negatives import negatives
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.evaluation.terms import Terms
from sqlsplit.readers.text import with_parsed_time

# A target of a kind that no drawn negative is gives itself away, if more than this share are.
_ODD_SHARE = 0.1
_BOUNDS = {"opening": "available_from", "closing": "available_until"}


def prepare(
    split: SplitState, terms: Terms, stated: Mapping[str, bool], sources: Mapping[str, Any]
) -> TaskState:
    """`stated` says whether the user gave `exclude_seen` and `frozen`."""
    task = TaskState(split, replace(terms, per=_per(split.log, terms.per, terms.part)))
    negatives, candidates, ids = sources["negatives"], sources["candidates"], terms.ids
    task.need_rows()
    _refuse_our_names(task)
    if task.on_spark and task.part == "train":
        split.log.need_time("On Spark, a task of train")
    if task.frozen and task.part != "train":
        split.need_windows()
    if negatives is not None and candidates is not None:
        raise SplitError("Give negatives or candidates, not both: each says which items compete.")
    if task.per_column or task.terms.relevance is not None:
        task.check("checks/evaluation.scored")
    if negatives is not None:
        task = _with_negatives(task, negatives, ids == "log")
    elif isinstance(candidates, str) and candidates == "scored":
        task = _with_own_rows(task)
    elif candidates is not None:
        task = _with_candidates(task, candidates, ids == "log")
    given = {name: sources[name] for name in sources if getattr(task.terms, name) == "given"}
    return task.having(sources=given) if given else task


def _per(log: LogState, per: str, part: str) -> str:
    if per == "user" and part == "train":
        raise SplitError("A user's train rows are no one query. Pass per='target', or a column.")
    if per in ("user", "target"):
        return per
    column = find_column(log.rows.schema.names, per, "per")
    if column in (log.keys.user, log.keys.item):
        raise SplitError(f"per={per!r} is a key column. Use per='user' or per='target'.")
    return column


def _refuse_our_names(task: TaskState) -> None:
    """A key column stands in the task's tables beside these, or would be read as one of them."""
    keys, of_queries = task.log.keys, {"query_index", "target_id", "history"}
    of_lists = {"query_index", "target_id", "rank", "score"}
    for column, taken in (
        (keys.user, of_queries | of_lists | {"relevance"}),
        (keys.item, of_lists | {"relevance"}),
        (task.per_column, of_queries | of_lists),
        (keys.time, of_queries),
    ):
        if column and column.strip().lower() in taken:
            raise SplitError(
                f"A task's tables have a column {column!r} of their own, so rename the log's."
            )


def _only(task: TaskState, listed: Step, **terms: Any) -> TaskState:
    if task.seen:
        listed = task.table("evaluation/candidates.competing", offers=listed)
    return task.having(candidates=listed, terms=replace(task.terms, **terms))


def _with_own_rows(task: TaskState) -> TaskState:
    if task.terms.relevance is None or task.per == "target":
        raise SplitError(
            "candidates='scored' ranks a query's own rows, so it needs relevance to tell them "
            "apart, and several rows a query: per='user' or a column, not per='target'."
        )
    return _only(task, task.table("evaluation/candidates.own_rows"), candidates="scored")


def _with_negatives(task: TaskState, given: Any, own_ids: bool) -> TaskState:
    if isinstance(given, numbers.Number):
        if not (isinstance(given, numbers.Integral) and given is not True and int(given) > 0):
            raise SplitError(
                f"negatives must be a whole number above 0 or a source, not {given!r}."
            )
        if task.on_spark:
            raise SplitError(
                "Drawing negatives needs DuckDB, and this split is on Spark. Give them as a "
                "DataFrame of query_index or the user, and the item; or write the split to Parquet "
                "and open it with sqlsplit.load."
            )
        count = int(given)
        drawn = negatives(
            task.split, task.part, count, task.terms.negatives_by, task.seed, task.queries
        )
        listed = task.table("evaluation/candidates.drawn", negatives=drawn)
        task = _only(task, listed, negatives=count)
    else:
        offer = _offer(task, given, "negatives")
        task = _only(task, _listed(task, offer, own_ids, task.targets), negatives="given")
    odd, targets = task.target_counts["cold_or_seen"], task.target_counts["targets"]
    if odd > _ODD_SHARE * targets and task.part != "train":
        warn(
            f"{odd:,} of the {targets:,} targets are cold or were seen before, and no drawn "
            "negative is, so a model can find them by that alone. Call drop_cold() and drop_seen() "
            "on the split, or leave out negatives."
        )
    return task


def _with_candidates(task: TaskState, given: Any, own_ids: bool) -> TaskState:
    offer = _offer(task, given, "candidates")
    if offer.has_user or offer.key(task):
        if any(map(offer.column, _BOUNDS.values())):
            raise SplitError(
                "available_from and available_until bound a catalogue's items, but these "
                "candidates have a user or a query's key too. Leave out the one or the other."
            )
        return _only(task, _listed(task, offer, own_ids, None), candidates="given")
    lists = offer.lists(task, None, "place")
    offer.need_complete(task, lists, None, "place")
    bounds = {name: _bound(task, offer, column) for name, column in _BOUNDS.items()}
    items = _items(task, offer, lists, own_ids, quiet=True)
    catalogue = task.table("evaluation/candidates.catalogue", lists=lists, items=items, **bounds)
    dated, columns = any(bounds.values()), offer.log.rows.schema.names
    if not dated and len(columns) > 1 and offer.log.rows.size > 1.5 * task.engine.count(items):
        warn(
            "The candidates name no query, and so are one catalogue for all, yet their items "
            f"recur. If they are by query, give them a column {task.log.keys.user!r} or "
            f"query_index, or pass per=COLUMN. {list_columns(columns)}"
        )
    return task.having(
        catalogue=catalogue, dated=dated, terms=replace(task.terms, candidates="given")
    )


def _offer(task: TaskState, given: Any, noun: str) -> ItemTable:
    if isinstance(given, set | frozenset | range) or (
        is_by_row(given) and not hasattr(given, "tocsr")
    ):
        item = task.log.keys.item
        catalogue = f" A catalogue needs only the items, as in {{{item!r}: [...]}}."
        raise SplitError(
            f"The {noun} must be a table with {item!r} and the user or query_index, or a dict of "
            f"each user's items, not a {type(given).__name__}.{catalogue * (noun == 'candidates')}"
        )
    return ItemTable.of(task.split, given, noun)


def _listed(task: TaskState, offer: ItemTable, own_ids: bool, targets: Step | None) -> Step:
    key = offer.key(task)
    lists = offer.lists(task, key, "place")
    offer.need_complete(task, lists, key, "place")
    names = task.table("depths.extents", lists=lists, depth=None)
    asked = offer.query_lists(task, names, key, own_ids)
    if lacking := task.size - task.engine.count(asked):
        problem = f"{lacking:,} of the {task.size:,} queries have no {offer.noun}"
        if targets or lacking == task.size:
            raise SplitError(
                f"{problem}. Were they made for this part, and in these ids (ids=...)?"
            )
        warn(f"{problem}, and count as misses.")
    items = _items(task, offer, lists, own_ids)
    return task.table(
        "evaluation/candidates.listed", lists=lists, asked=asked, items=items, targets=targets
    )


def _items(
    task: TaskState, offer: ItemTable, lists: Step, own_ids: bool, quiet: bool = False
) -> Step:
    matches = offer.matches(task, lists, "item", own_ids)
    keep, encoded = "none", task.split.encoding is not None
    if not encoded and offer.is_like(task.log, "item"):
        keep = "id"
    elif not encoded and is_text(id_type(task.log, "item")):
        keep = "text"
    if matches.unknown:
        problem = matches.problem
        if not matches.known or (encoded and not own_ids):
            advice = "If they are the log's own ids, pass ids='log'." if encoded else ""
            raise SplitError(f"{problem} {advice}".strip())
        if keep == "none" and not quiet:
            warn(f"{problem} They have no id here, and do not compete.")
    return task.table("evaluation/recommendations.items", matches=matches.step, keep=keep)


def _bound(task: TaskState, offer: ItemTable, name: str) -> Step | None:
    """A column of the catalogue, on the log's clock."""
    if (column := offer.column(name)) is None:
        return None
    log, keys = task.log, replace(offer.log.keys, time=column, clock=None)
    log.need_clock(name)
    rows = offer.log.rows
    if is_text(rows.schema.field(column).type):
        rows = with_parsed_time(rows, keys, ReadOptions(timeless=True))
    timed = LogState(rows, keys, offer.log.ties, None)
    ours, theirs, times = log.clock.per_second, timed.clock.per_second, 1
    if theirs and not ours:
        times = PER_SECOND.get(log.time_unit or "") or log.found_unit(name, "a date")
    elif ours and not theirs:
        filled = task.view("listings.timed", events=timed.events())
        if task.engine.count(filled):
            raise SplitError(
                f"{name} holds numbers, but {log.keys.time!r} holds dates. Give dates."
            )
    instant = timed.draw_keys().time
    return task.view("listings.bounds", events=timed.events(), instant=instant, times=times)
