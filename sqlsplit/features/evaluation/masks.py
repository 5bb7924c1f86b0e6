"""Which cells of a queries by items array compete, and which are relevant."""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from sqlsplit.core.engine.steps import Sql
from sqlsplit.features import encoding
from sqlsplit.features.evaluation.task import TaskState

Array: TypeAlias = np.ndarray[Any, Any]


class Masks:
    """A task's steps as arrays, fetched once. Cells come as rows and items."""

    def __init__(self, task: TaskState) -> None:
        self.task = task
        _, self.width = encoding.shape(task.split, "An array or a function as recommendations")
        # What a list may hold, and of those what competes for a query that has seen nothing.
        self.competes = self._has(task.given or task.all_items)
        self.is_item = self.competes | self._has(task.all_items)
        self._others = np.flatnonzero(~self.competes)
        # The items that compete, in the order of the log's own ids, and each index's place there.
        [by_id] = columns_of(task.sorted(task.own_items, "id", by="own"))
        self.by_id = by_id[self.competes[by_id]]
        self.id_ranks = np.zeros(self.width, np.int32)
        self.id_ranks[self.by_id] = np.arange(len(self.by_id))
        targets = task.sorted(
            task.reachable, "query_index item_id relevance", "query_index item_id"
        )
        queries, self._targets, relevance = columns_of(targets)
        # A last key, above all others, is no target's.
        self._keys = np.append(queries * self.width + self._targets, task.size * self.width)
        self._relevance = np.append(relevance, 0)
        self._target_starts = np.searchsorted(queries, np.arange(task.size + 1))
        # A query has seen the first few of its user's items.
        self._seen = self._seen_starts = self.seen_counts = np.zeros(task.size, np.int64)
        if task.seen:
            timelines = task.timelines(Sql("item_id"), task.seen)
            users, self._seen = columns_of(task.result("listings.entries", timelines=timelines))
            lengths = task.view("evaluation/timelines.lengths", timelines=timelines)
            asking, self.seen_counts = columns_of(task.sorted(lengths, "user_id earlier"))
            self._seen_starts = np.searchsorted(users, asking)
        self._periods = None
        if task.dated:
            kinds, ids, ticks = columns_of(task.result("listings.ticks"))
            opens, closes, now = (ticks[kinds == kind] for kind in ("opens", "closes", "query"))
            self._periods = ids[kinds == "opens"], opens, closes, now

    @cached_property
    def sizes(self) -> Array:
        return columns_of(self.task.sorted(self.task.sizes, "size"))[0]

    def targets(self, queries: Array) -> tuple[Array, Array]:
        starts = self._target_starts
        rows, places = runs(starts[queries], starts[queries + 1] - starts[queries])
        return rows, self._targets[places]

    def relevance(self, queries: Array, items: Array) -> Array:
        keys = queries * self.width + items
        places = np.searchsorted(self._keys, keys)
        return np.where((self._keys[places] == keys) & (items >= 0), self._relevance[places], 0)

    def seen(self, queries: Array) -> tuple[Array, Array]:
        rows, places = runs(self._seen_starts[queries], self.seen_counts[queries])
        return rows, self._seen[places]

    def masked(self, first: int, scores: Array, room: Array) -> Array:
        """A copy in `room`, in which what does not compete has the score minus infinity."""
        masked, queries = room[: len(scores)], first + np.arange(len(scores))
        if self._periods:
            items, opens, closes, now = self._periods
            rows, periods = np.nonzero(
                (opens <= now[queries, None]) & (now[queries, None] < closes)
            )
            available = scores[rows, items[periods]]
            masked[:] = -np.inf
            masked[rows, items[periods]] = available
        else:
            masked[:, : self.width] = scores
            masked[:, self._others] = -np.inf
        masked[self.seen(queries)] = -np.inf
        return masked

    def _has(self, step: Any) -> Array:
        has = np.zeros(self.width, bool)
        has[self.task.sorted(step, "item_id", by="item_id")["item_id"].to_numpy()] = True
        return has


def runs(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """For runs of consecutive places, each place's run and the place."""
    rows = np.repeat(np.arange(len(starts)), lengths)
    return rows, np.arange(len(rows)) + (starts - (np.cumsum(lengths) - lengths))[rows]


def within(table: pa.Table, first: int, last: int) -> pa.Table:
    """The rows of a run of queries, from a table that is sorted by query_index."""
    start, end = np.searchsorted(table["query_index"].to_numpy(), [first, last])
    return table[start:end]


def columns_of(table: pa.Table) -> list[Array]:
    return [column.to_numpy() for column in table.columns]
