"""NumPy's part in scoring: it narrows an array to the few cells that can count in a metric."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation.masks import Array, Masks, columns_of, runs, within
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.task import TaskState

# So many scores are masked and searched at a time, which the processor's cache holds.
_CHUNK = 1 << 19
# A row is dealt into at least this many groups. Its k best cells are in the k best groups.
_GROUPS = 256
# Ranked lists that are longer than this are cut here, and others in SQL.
_LONG_LIST = 1024
# `implicit` pads a short list with float32's least number as its score.
_NO_SCORE = -3.4e38


def as_array(given: Any) -> Any:
    """A NumPy array, or a sparse matrix by rows, which holds scores whatever its type."""
    if hasattr(given, "tocsr"):
        return given.tocsr().astype(float)
    try:
        given = given.detach().cpu() if hasattr(given, "detach") else given
        if "bfloat16" in str(getattr(given, "dtype", "")):
            given = given.float() if hasattr(given, "float") else given.astype(np.float32)
        array = np.asanyarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise SplitError(f"Cannot read the recommendations as a NumPy array: {error}") from None
    if array.dtype.kind not in "fiu":
        raise SplitError(
            f"An array holds floats as scores, or integers as ranked items, not {array.dtype}."
        )
    if isinstance(array, np.ma.MaskedArray):
        is_ranked = array.dtype.kind != "f" and array.ndim == 2
        kind, nothing = (np.int64, -1) if is_ranked else (np.float64, -np.inf)
        array = np.ma.filled(array.astype(kind), nothing)
    return np.asarray(array, np.float32 if array.dtype == np.float16 else None)


class Cells:
    def __init__(self, task: TaskState) -> None:
        self.task = task

    @cached_property
    def masks(self) -> Masks:
        return Masks(self.task)

    @cached_property
    def candidates(self) -> pa.Table:
        assert self.task.candidates is not None
        names = "query_index item_id"
        return self.task.sorted(self.task.candidates, names, by=names).combine_chunks()

    def of(self, first: int, last: int, given: Any, measure: Measure) -> dict[str, pa.Table]:
        """What a model gave for a run of queries, as tables.

        Items come as `ranks`, or as `pairs` with their scores. Scores come as `cells`, which are
        contenders, with any `omitted` and `auc_standings`, as in sql/evaluation/standings.sql.
        """
        if isinstance(given, tuple):
            return {"pairs": _paired(first, *sorted(given, key=lambda a: a.dtype.kind == "f"))}
        if given.ndim == 2 and given.dtype.kind != "f":
            return {"ranks": self._ranked(first, given, measure)}
        if self.task.candidates:
            pairs = within(self.candidates, first, last)
            scores = self._at(pairs, first, given)
            return {"cells": _cells(pairs["query_index"], pairs["item_id"], scores)}
        self._need_width(given)
        is_sparse = hasattr(given, "tocsr") and 20 * given.nnz < np.prod(given.shape)
        if is_sparse and not self.task.dated:
            return self._sparse(first, given, measure.k)
        return self._dense(first, given, measure.k, with_auc=measure.has("auc"))

    def predictions(self, rated: pa.Table, first: int, last: int, given: Any) -> pa.Table:
        if isinstance(given, tuple) or given.ndim == 1 or given.dtype.kind != "f":
            raise SplitError("An array of predicted ratings has a float for each query and item.")
        rated = within(rated, first, last)
        scores = self._at(rated, first, given)
        # A cell that a sparse matrix does not store is no prediction.
        is_given = (scores != 0) | isinstance(given, np.ndarray)
        return rated.append_column("score", pa.array(scores)).filter(is_given)

    @staticmethod
    def are_distances(pairs: pa.Table) -> bool:
        queries, scores = columns_of(pairs.select(["query_index", "score"]))
        steps = np.diff(scores)[np.diff(queries) == 0]
        return bool((steps > 0).any() and not (steps < 0).any())

    def _at(self, pairs: pa.Table, first: int, scores: Any) -> Array:
        """The score of each of these queries and items."""
        if scores.ndim == 2:
            self._need_width(scores)
            queries, items = columns_of(pairs)
            return np.asarray(scores[queries - first, items]).ravel()
        if len(scores) != len(pairs):
            raise SplitError(
                f"A flat array has a score for each row of task.candidates, of which these queries "
                f"have {len(pairs):,}, and this one has {len(scores):,}."
            )
        return np.asarray(scores)

    def _need_width(self, scores: Any) -> None:
        if scores.shape[1] != self.masks.width:
            raise SplitError(
                f"An array of floats holds a score for each of the {self.masks.width:,} item "
                f"indexes, and this one has {scores.shape[1]:,} columns. Ranked items must be "
                "integers, and scores for a task's candidates a flat array."
            )

    def _dense(self, first: int, scores: Any, k: int, with_auc: bool) -> dict[str, pa.Table]:
        width = self.masks.width
        groups = min(max(_GROUPS, 4 * k), width)
        depth, step = -(-width // groups), max(_CHUNK // width, 1)
        room = np.full((min(step, scores.shape[0]), depth * groups), -np.inf, scores.dtype)
        cells, omitted, standings = [], [], list[dict[str, Any]]()
        for start in range(first, first + scores.shape[0], step):
            chunk = scores[start - first : start - first + step]
            chunk = chunk.toarray() if hasattr(chunk, "toarray") else chunk
            masked = self.masks.masked(start, chunk, room)
            dealt = masked.reshape(-1, depth, groups)
            tops = dealt.max(axis=1)
            if np.isnan(tops).any():
                row, item = np.argwhere(np.isnan(masked))[0]
                raise _not_a_number(start + row, item)
            # No cell below its row's k-th best group can count, nor one that is masked.
            bars = np.full(len(tops), np.finfo(room.dtype).min, room.dtype)
            if k <= groups:
                bars = np.maximum(bars, np.partition(tops, groups - k, axis=1)[:, groups - k])
            is_crowded = (tops == bars[:, None]).sum(axis=1) > 2 * k
            if len(crowded := np.flatnonzero(is_crowded)):
                tied = (masked == bars[:, None])[crowded, :width]
                rows, items, others = self._few_of_tied(start + crowded, tied, k)
                cells.append((start + crowded[rows], items, bars[crowded[rows]]))
                omitted.append((start + crowded, bars[crowded], others))
            rows, group = np.nonzero(_reach(tops, bars, is_crowded))
            cell, level = np.nonzero(_reach(dealt[rows, :, group], bars[rows], is_crowded[rows]))
            rows, items = rows[cell], level * groups + group[cell]
            cells.append((start + rows, items, masked[rows, items]))
            standings += self._standings(start, masked) if with_auc else []
        tables = {"cells": _cells(*map(np.concatenate, zip(*cells, strict=True)))}
        if omitted:
            tables["omitted"] = _omitted(*map(np.concatenate, zip(*omitted, strict=True)))
        if with_auc:
            schema = pa.schema(dict.fromkeys(("query_index", "above", "equal"), pa.int64()))
            tables["auc_standings"] = pa.Table.from_pylist(standings, schema)
        return tables

    def _few_of_tied(self, queries: Array, tied: Array, k: int) -> tuple[Array, Array, Array]:
        """Of many tied cells, the targets and at least the first k by id, and how many are not."""
        counts = np.array([np.count_nonzero(row) for row in tied])
        limits = np.minimum(2 * k * self.masks.width // counts + 1, self.masks.width)
        while True:
            kept = tied & (self.masks.id_ranks < limits.astype(np.int32)[:, None])
            is_short = np.array([np.count_nonzero(row) < k for row in kept])
            if not is_short.any():
                break
            limits[is_short] = np.minimum(4 * limits[is_short], self.masks.width)
        targets = self.masks.targets(queries)
        kept[targets] = tied[targets]
        rows, items = np.divmod(np.flatnonzero(kept), self.masks.width)
        return rows, items, counts - np.bincount(rows, minlength=len(queries))

    def _standings(self, first: int, masked: Array) -> Iterator[dict[str, Any]]:
        rows, items = self.masks.targets(first + np.arange(len(masked)))
        owns = np.split(masked[rows, items], np.searchsorted(rows, np.arange(1, len(masked))))
        for query, (own, ordered) in enumerate(zip(owns, np.sort(masked), strict=True), first):
            lows, highs = ordered.searchsorted(own, "left"), ordered.searchsorted(own, "right")
            for score, low, high in zip(own, lows, highs, strict=True):
                equal = high - low if score > -np.inf else None
                yield {"query_index": query, "above": len(ordered) - high, "equal": equal}

    def _sparse(self, first: int, scores: Any, k: int) -> dict[str, pa.Table]:
        """The stored cells, and of the others, which tie at 0, the targets and the first by id."""
        masks, width = self.masks, self.masks.width
        scores.sum_duplicates()
        queries, stored = first + np.arange(scores.shape[0]), scores.tocoo()
        keys = stored.row.astype(np.int64) * width + stored.col
        seen = np.ravel_multi_index(masks.seen(queries), scores.shape)
        kept = masks.competes[stored.col] & ~np.isin(keys, seen)
        keys, values = keys[kept], stored.data[kept]
        # Enough of the first ids that k are left, once the stored and the seen ones are taken out.
        positive = np.bincount(keys[values > 0] // width, minlength=len(queries))
        needed = (positive < k) * (k + np.diff(scores.indptr) + masks.seen_counts[queries])
        rows, places = runs(np.zeros_like(needed), np.minimum(needed, len(masks.by_id)))
        zeros = np.setdiff1d(rows * width + masks.by_id[places], np.concatenate([keys, seen]), True)
        zeros = zeros[np.arange(len(zeros)) - np.searchsorted(zeros // width, zeros // width) < k]
        targets = np.ravel_multi_index(masks.targets(queries), scores.shape)
        keys = np.concatenate([keys, zeros, targets[~np.isin(targets, np.append(keys, zeros))]])
        rows, items = np.divmod(keys, width)
        others = masks.sizes[queries] - np.bincount(rows, minlength=len(queries))
        return {
            "cells": _cells(first + rows, items, np.pad(values, (0, len(keys) - len(values)))),
            "omitted": _omitted(queries, np.zeros(len(queries)), others),
        }

    def _ranked(self, first: int, items: Array, measure: Measure) -> pa.Table:
        """Each row's items with their places."""
        width, (rows, length) = self.masks.width, items.shape
        if length == width and _repeats(items[:64]):
            raise SplitError(
                "An array of integers is read as ranked items, but this one is as wide as the "
                "catalogue and repeats values. If they are scores, pass array.astype(float)."
            )
        items = items if length else np.full((rows, 1), -1)
        kept = np.ones(items.shape, bool)
        is_long = length > _LONG_LIST and not measure.has("auc")
        if is_long and items.min() >= 0 and items.max() < width and not _repeats(items):
            counts = np.take_along_axis(self._takes_place(first, rows), items.astype(int), axis=1)
            kept = counts & (counts.cumsum(axis=1) <= measure.k)
            kept[:, 0] = True
        rows, places = np.nonzero(kept)
        return pa.table({"query_index": rows + first, "item_id": items[kept], "rank": places})

    def _takes_place(self, first: int, rows: int) -> Array:
        """For each query and index, whether it takes a place in a list: as an item, or a miss."""
        ones = np.ones((rows, self.masks.width), np.float32)
        if self.task.candidates:
            queries, items = columns_of(within(self.candidates, first, first + rows))
            ones[queries - first, items] = 2
            return np.asarray((ones == 2) | ~self.masks.is_item)
        return np.asarray((self.masks.masked(first, ones, ones) > 0) | ~self.masks.is_item)


def _reach(scores: Array, bars: Array, strictly: Array) -> Array:
    """Which scores reach their row's bar, or `strictly` pass it."""
    return np.where(strictly[:, None], scores > bars[:, None], scores >= bars[:, None])


def _repeats(items: Array) -> bool:
    ordered = np.sort(items, axis=1)
    return bool(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any())


def _cells(queries: Any, items: Any, scores: Array) -> pa.Table:
    if np.isnan(scores).any():
        place = np.isnan(scores).argmax()
        raise _not_a_number(queries[place], items[place])
    costs = -scores if scores.dtype.kind == "f" else ~scores
    cells = pa.table({"query_index": queries, "item_id": items, "listed": items, "cost": costs})
    return cells.filter(scores > -np.inf)


def _omitted(queries: Array, scores: Array, items: Array) -> pa.Table:
    return pa.table({"query_index": queries, "cost": -scores, "items": items})


def _not_a_number(query: int, item: object) -> SplitError:
    return SplitError(f"The score of query {query} for item {item} is NaN.")


def _paired(first: int, items: Array, scores: Array) -> pa.Table:
    if items.dtype.kind == "f" or scores.dtype.kind != "f" or items.shape != scores.shape:
        raise SplitError("A pair holds items as integers, and scores as floats in the same shape.")
    is_empty = ((items < 0) | (scores <= _NO_SCORE)).ravel()
    queries = np.repeat(first + np.arange(len(items)), items.shape[1])
    columns = {"item_id": items.ravel(), "score": scores.ravel()}
    return pa.table(
        {"query_index": queries} | {n: pa.array(c, mask=is_empty) for n, c in columns.items()}
    )
