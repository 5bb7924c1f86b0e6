"""What an array's cells hold: scores of all items or of candidates, ranked items, or pairs."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation.counting import counted, need_numbers
from sqlsplit.features.evaluation.masks import Array, Masks, columns_of, within
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.task import TaskState

# Ranked lists that are longer than this are cut here, and others in SQL.
_LONG_LIST = 1024
_SAMPLE_ROWS = 200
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

        Items come as `ranks`, or as `pairs` with their scores. Scores of candidates come as
        `contenders`, and those of all items as the tables of `counted`. If most are minus infinity,
        the `entries` of the first rows come too, for the check of sampled negatives.
        """
        if isinstance(given, tuple):
            return {"pairs": _paired(first, *sorted(given, key=lambda a: a.dtype.kind == "f"))}
        if given.ndim == 2 and given.dtype.kind != "f":
            return {"ranks": self._ranked(first, given, measure)}
        if self.task.candidates:
            pairs = within(self.candidates, first, last)
            scores = self._at(pairs, first, given)
            return {"contenders": _contenders(pairs["query_index"], pairs["item_id"], scores)}
        self._need_width(given)
        tables = counted(self.masks, first, given, measure)
        if first == 0 and isinstance(given, np.ndarray) and np.isneginf(given[0]).mean() > 0.5:
            rows, items = np.nonzero(given[:_SAMPLE_ROWS] > -np.inf)
            tables["entries"] = _contenders(rows, items, given[rows, items])
        return tables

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
            # For no cells at all, SciPy would give a sparse array.
            return np.asarray(scores[queries - first, items] if len(pairs) else []).ravel()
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
                f"indexes, as split.matrix() has, and this one has {scores.shape[1]:,} columns. "
                "Ranked items must be integers, and scores for a task's candidates a flat array."
            )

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


def _repeats(items: Array) -> bool:
    ordered = np.sort(items, axis=1)
    return bool(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any())


def _contenders(queries: Any, items: Any, scores: Array) -> pa.Table:
    need_numbers(queries, items, scores)
    costs = -scores if scores.dtype.kind == "f" else ~scores
    cells = pa.table({"query_index": queries, "item_id": items, "listed": items, "cost": costs})
    return cells.filter(scores > -np.inf)


def _paired(first: int, items: Array, scores: Array) -> pa.Table:
    if items.dtype.kind == "f" or scores.dtype.kind != "f" or items.shape != scores.shape:
        raise SplitError("A pair holds items as integers, and scores as floats in the same shape.")
    is_empty = ((items < 0) | (scores <= _NO_SCORE)).ravel()
    queries = np.repeat(first + np.arange(len(items)), items.shape[1])
    columns = {"item_id": items.ravel(), "score": scores.ravel()}
    return pa.table(
        {"query_index": queries} | {n: pa.array(c, mask=is_empty) for n, c in columns.items()}
    )
