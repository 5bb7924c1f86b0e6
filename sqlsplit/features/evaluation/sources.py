"""What a task is given beside its split: negatives, candidates, a catalogue, and features."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.log.clock import PER_SECOND
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.types import is_text
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.encoding import id_type
from sqlsplit.features.evaluation import matching, negatives
from sqlsplit.features.evaluation.arrays import is_by_row
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.evaluation.terms import Terms
from sqlsplit.readers.text import with_parsed_time

_BOUNDS = {"opening": "available_from", "closing": "available_until"}


def with_competing_items(task: TaskState) -> TaskState:
    terms = task.terms
    if isinstance(terms.negatives, int):
        drawn = negatives.drawn(task, terms.negatives)
        candidates = task.table("evaluation/candidates.drawn", negatives=drawn)
    elif terms.negatives:
        candidates = _by_query(task, task.sources["negatives"], task.targets)
    elif terms.candidates == "scored":
        if terms.relevance is None or task.terms.per == "target":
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
    if task.terms.exclude_seen:
        candidates = task.competing(candidates)
    return task.having(candidates=candidates)


def opened(split: SplitState, given: Any, noun: str) -> ItemTable:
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
    keyed = task
    if by_row:
        keyed = TaskState(task.split, Terms(task.terms.part, per="target", ids=task.terms.ids))
    key = source.key(keyed)
    lists = source.lists(keyed, key, "place")
    source.need_complete(keyed, lists, key, "place")
    names = task.table("evaluation/candidates.list_names", lists=lists)
    query_lists = matching.query_lists_of(keyed, source, names, key)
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
            f"catalogue for all, give only its items. {source.columns}"
        )
    catalogue = task.table("evaluation/candidates.catalogue", lists=lists, items=items, **bounds)
    return task.having(catalogue=catalogue, dated=dated)


def _items(task: TaskState, source: ItemTable, lists: Step) -> Step:
    """An item that the log lacks competes under its own id, if the log's ids can hold that."""
    own_ids, encoded = task.terms.ids == "log", task.split.encoding is not None
    matches = matching.matches_of(task, source, lists, "item")
    keep = "none"
    if not encoded and matching.are_alike(task.log, source.log, "item"):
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


def features_of(task: TaskState, table: ItemTable) -> Step:
    """item_id and feature, as text. Items that the log lacks are left out."""
    others = [name for name in table.log.rows.schema.names if name != table.log.keys.item]
    column = table.column("feature") or (others[0] if len(others) == 1 else None)
    if column is None:
        raise SplitError(
            "The features need a row for each item and feature, such as a genre. Give only those "
            f"two columns, or call the second one feature. {table.columns}"
        )
    rows = table.lists(task, None, "place")
    matches = matching.checked_matches(task, table, rows, "item", strictly=False)
    features = task.table(
        "evaluation/recommendations.features",
        events=table.log.events(feature=column),
        nested=pa.types.is_nested(table.type_of(column)),
        matches=matches.step,
    )
    task.check("checks/evaluation.features", features=features)
    return features
