"""From the arguments of `Split.task` to a task: their checks, and which items compete."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.log.clock import PER_SECOND
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import find_column, list_columns
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.types import is_text
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.encoding import column_type, id_type, is_numeric
from sqlsplit.features.evaluation import negatives
from sqlsplit.features.evaluation.arrays import is_by_row
from sqlsplit.features.evaluation.item_features import features_of
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.evaluation.terms import Terms
from sqlsplit.readers.text import with_parsed_time

_BOUNDS = {"opening": "available_from", "closing": "available_until"}


def prepare(
    split: SplitState,
    terms: Terms,
    *,
    exclude_seen: bool | None,
    frozen: bool | None,
    sources: Mapping[str, Any],
) -> TaskState:
    """`sources` are the arguments negatives, candidates and features, as they were given."""
    negatives, candidates = sources["negatives"], sources["candidates"]
    if negatives is not None and candidates is not None:
        raise SplitError("Give negatives or candidates, not both: each says which items compete.")
    if not split.sizes[terms.part]:
        raise SplitError(f"{terms.part} is empty, so there is nothing to score.")
    if frozen and terms.part != "train":
        split.need_windows()
    terms = replace(
        terms,
        per=_per(split.log, terms.per, terms.part),
        exclude_seen=_repeats_are_rare(split) if exclude_seen is None else exclude_seen,
        frozen=bool(frozen),
        negatives=_negatives(negatives, terms.negatives_by),
        candidates=_candidates(candidates),
        rating=terms.rating and _rating(split.log, terms.rating),
        features=None if sources["features"] is None else "given",
    )
    if terms.sample is None and not isinstance(terms.negatives, int):
        terms = replace(terms, seed=0)
    nouns = [noun for noun in sources if getattr(terms, noun) == "given"]
    given = {noun: _item_table(split, sources[noun], noun) for noun in nouns}
    task = TaskState(split, terms, given)
    _check_rows(task)
    if frozen is None and (terms.relevance or split.protocol.arguments.get("eligible")):
        task.check("checks/task.frozen")
    if exclude_seen is None and task.exclude_seen:
        task.check("checks/task.exclude_seen")
    if terms.features:
        task = task.having(features=features_of(task, given["features"]))
    return _with_competing_items(task)


def _repeats_are_rare(split: SplitState) -> bool:
    log = split.decoded.log
    values = {"events": log.events(), "ordered": log.has_order}
    [found] = log.engine.records("evaluation/terms.exclude_seen", **values)
    return bool(found["exclude_seen"])


def _negatives(given: Any, by: str) -> int | Literal["given"] | None:
    if not isinstance(given, numbers.Number):
        if by != "uniform":
            raise SplitError(f"negatives_by={by!r} needs a number to draw, as in negatives=100.")
        return None if given is None else "given"
    if not isinstance(given, numbers.Integral) or given is True or int(given) < 1:
        raise SplitError(f"negatives must be a whole number above 0 or a source, not {given!r}.")
    return int(given)


def _candidates(given: Any) -> Literal["scored", "given"] | None:
    if given is None:
        return None
    return "scored" if isinstance(given, str) and given == "scored" else "given"


def _rating(log: LogState, rating: str) -> str:
    column = find_column(log.rows.schema.names, rating, "rating")
    if not is_numeric(kind := log.rows.schema.field(column).type):
        raise SplitError(f"rating={rating!r} holds {kind}, not numbers.")
    return column


def _check_rows(task: TaskState) -> None:
    log, terms = task.log, task.terms
    _refuse_our_names(task)
    if task.on_spark and task.part == "train":
        log.need_time("On Spark, a task of train")
    if task.per_column or terms.relevance is not None:
        task.check("checks/task.scored")
    has_values = "value" in log.rows.schema.names and is_numeric(column_type(log.rows, "value"))
    if has_values and terms.relevance is None and terms.rating is None:
        task.check("checks/task.dislikes", labelled=task.split.labelled(value="value"))
    if task.per == "target" and log.checks_ties and not task.drawn:
        tied = task.table("checks/task.tied_last_rows")
        task.check("checks/ties.in_histories_order", whole_log=log.events(), tied=tied)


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


def _with_competing_items(task: TaskState) -> TaskState:
    terms = task.terms
    if isinstance(terms.negatives, int):
        drawn = negatives.drawn(task, terms.negatives)
        candidates = task.table("evaluation/candidates.drawn", negatives=drawn)
    elif terms.negatives:
        candidates = _by_query(task, task.sources["negatives"], task.targets)
    elif terms.candidates == "scored":
        if terms.relevance is None or task.per == "target":
            raise SplitError(
                "candidates='scored' ranks a query's own rows, so it needs relevance to tell them "
                "apart, and several rows a query: per='user' or a column, not per='target'."
            )
        candidates = task.table("evaluation/candidates.own_rows")
    elif terms.candidates:
        source = task.sources["candidates"]
        if not (source.has_user or source.key(task)):
            return _with_catalogue(task, source)
        candidates = _by_query(task, source, None)
    else:
        return task
    if task.exclude_seen:
        candidates = task.competing(candidates)
    return task.having(candidates=candidates)


def _item_table(split: SplitState, given: Any, noun: str) -> ItemTable:
    if isinstance(given, set | frozenset | range) or (
        is_by_row(given) and not hasattr(given, "tocsr")
    ):
        item = split.log.keys.item
        wanted = f"{item!r} and the user or query_index, or a dict of each user's items"
        if noun == "candidates":
            wanted += f" (a catalogue needs only the items, as in {{{item!r}: [...]}})"
        elif noun == "features":
            wanted = f"{item!r} and a feature in each row"
        raise SplitError(f"The {noun} must be a table with {wanted}, not a {type(given).__name__}.")
    return ItemTable.of(split, given, noun)


def _by_query(task: TaskState, source: ItemTable, targets: Step | None) -> Step:
    """The source's items for each query, and for negatives the `targets`."""
    if any(map(source.column, _BOUNDS.values())):
        raise SplitError(
            "available_from and available_until bound a catalogue's items, but these "
            f"{source.noun} have a user or a query's key too. Leave out the one or the other."
        )
    by_row = targets and source.column("target_id") and not source.column("query_index")
    keyed = TaskState(task.split, Terms(task.part, per="target")) if by_row else task
    key = source.key(keyed)
    lists = source.lists(keyed, key, "place")
    source.need_complete(keyed, lists, key, "place")
    names = task.table("evaluation/candidates.list_names", lists=lists)
    query_lists = source.query_lists(keyed, names, key, task.terms.ids == "log")
    if by_row:
        query_lists = task.table("evaluation/candidates.united", row_lists=query_lists)
    [found] = task.records("evaluation/candidates.unlisted", query_lists=query_lists)
    if lacking := found["size"]:
        problem = f"{lacking:,} of the {task.size:,} queries have no {source.noun}"
        if targets or lacking == task.size:
            raise SplitError(
                f"{problem}. Were they made for this part, and in these ids (ids=...)?"
            )
        warn(f"{problem}, and count as misses.")
    values = {"lists": lists, "query_lists": query_lists, "targets": targets}
    return task.table("evaluation/candidates.listed", items=_items(task, source, lists), **values)


def _with_catalogue(task: TaskState, source: ItemTable) -> TaskState:
    lists = source.lists(task, None, "place")
    source.need_complete(task, lists, None, "place")
    bounds = {name: _bound(task, source, column) for name, column in _BOUNDS.items()}
    items, dated = _items(task, source, lists), any(bounds.values())
    columns = source.log.rows.schema.names
    others = set(columns) - {source.log.keys.item, *map(source.column, [*_BOUNDS.values(), "fold"])}
    if others and not dated and source.log.size > task.engine.count(items):
        raise SplitError(
            "The candidates name no query, yet their items recur. If they are by query, give them "
            f"a column {task.log.keys.user!r} or query_index, or pass per=COLUMN. If they are one "
            f"catalogue for all, give only its items. {list_columns(columns)}"
        )
    catalogue = task.table("evaluation/candidates.catalogue", lists=lists, items=items, **bounds)
    return task.having(catalogue=catalogue, dated=dated)


def _items(task: TaskState, source: ItemTable, lists: Step) -> Step:
    """An item that the log lacks competes under its own id, if the log's ids can hold that."""
    own_ids, encoded = task.terms.ids == "log", task.split.encoding is not None
    matches = source.matches(task, lists, "item", own_ids)
    keep = "none"
    if not encoded and source.is_like(task.log, "item"):
        keep = "id"
    elif not encoded and is_text(id_type(task.log, "item")):
        keep = "text"
    if matches.unknown and (keep == "none" or not matches.known):
        advice = matches.unlike
        if encoded and own_ids:
            advice = "They have no index, so leave them out, or make the task before encode()."
        elif encoded:
            advice = "If they are the log's own ids, pass ids='log'."
        raise SplitError(f"{matches.problem} {advice}".strip())
    return task.table("evaluation/recommendations.items", matches=matches.step, keep=keep)


def _bound(task: TaskState, source: ItemTable, name: str) -> Step | None:
    """A column of the catalogue, on the log's clock."""
    if (column := source.column(name)) is None:
        return None
    log, keys = task.log, replace(source.log.keys, time=column, clock=None)
    log.need_clock(name)
    rows = source.log.rows
    if is_text(rows.schema.field(column).type):
        rows = with_parsed_time(rows, keys, ReadOptions(timeless=True))
    timed = LogState(rows, keys, source.log.ties, None)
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
