"""NumPy's part in scoring: it narrows an array to the few cells that SQL then ranks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from sqlsplit.core.errors import SplitError, warn
from sqlsplit.features import encoding
from sqlsplit.features.evaluation.forms import Request, check_shape, is_pair
from sqlsplit.features.evaluation.task import TaskState

Array: TypeAlias = np.ndarray[Any, Any]
# So many scores are masked and searched at a time, which the processor's cache holds.
_CHUNK = 1 << 19
# A row is dealt into at least this many groups. Its k best cells are in the k best groups.
_GROUPS = 256
# `implicit` pads a short list with float32's least number as its score.
_NO_SCORE = -3.4e38


def narrowed(
    task: TaskState, request: Request, first: int, last: int, given: Any
) -> tuple[pa.Table, pa.Table | None]:
    """What a model gave for a run of queries, as rows, and for auc the targets' standings."""
    pair = [as_array(each) for each in given] if is_pair(given) else None
    array = as_array(given) if pair is None else pair[0]
    listed = task.kept("candidates", lambda: Candidates(task)) if task.candidates else None
    if listed and array.ndim == 1:
        return listed.scored(first, last, array), None
    noun = "users" if request.of_split else "queries"
    check_shape(array.shape, last - first, f"{noun} of the batch that the function was given")
    cells = task.kept("cells", lambda: Cells(task))
    if pair:
        return _paired(first, *sorted(pair, key=lambda each: each.dtype.kind == "f")), None
    if array.dtype.kind != "f":
        return cells.ranked(first, array, request, listed), None
    if array.shape[1] != cells.width:
        raise SplitError(
            f"An array of floats holds a score for each of the {cells.width:,} item indexes, and "
            f"this one has {array.shape[1]:,} columns. Ranked items must be integers, and scores "
            "for a task's candidates a flat array."
        )
    if listed:
        return listed.picked(first, last, array), None
    return cells.best(first, array, request.k, request.whole)


def listed_and_tied(cells: pa.Table) -> tuple[int, bool]:
    """How many queries have a cell, and whether any may have two of one cost."""
    queries, costs = _columns(cells.select(["query_index", "cost"]))
    keys = np.sort(queries.astype(np.int64) << 32 | (costs.astype(np.float32) + 0).view(np.uint32))
    return int(np.count_nonzero(np.bincount(queries))), bool((keys[1:] == keys[:-1]).any())


def as_array(given: Any) -> Array:
    try:
        given = given.detach().cpu() if hasattr(given, "detach") else given
        # A sparse matrix holds scores, whatever its type.
        array = given.toarray().astype(float) if hasattr(given, "toarray") else np.asanyarray(given)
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


class Candidates:
    """The rows of `Task.candidates`."""

    def __init__(self, task: TaskState) -> None:
        assert task.candidates is not None
        self.table = task.sorted(task.candidates, "query_index item_id", "query_index item_id")
        self.starts = np.searchsorted(
            self.table["query_index"].to_numpy(), np.arange(task.size + 1)
        )

    def picked(self, first: int, last: int, scores: Array) -> pa.Table:
        """From a score for each item."""
        rows, items = (column.to_numpy() for column in self.of(first, last).columns)
        return self.scored(first, last, scores[rows - first, items])

    def scored(self, first: int, last: int, scores: Array) -> pa.Table:
        """From a score for each candidate."""
        rows = self.of(first, last)
        if len(scores) != len(rows):
            raise SplitError(
                f"A flat array has a score for each row of task.candidates, of which these queries "
                f"have {len(rows):,}, and this one has {len(scores):,}."
            )
        if np.isnan(scores).any():
            query, item = rows.slice(np.isnan(scores).argmax(), 1).to_pylist()[0].values()
            raise SplitError(f"The score of query {query} for item {item} is NaN.")
        costs = -scores if scores.dtype.kind == "f" else ~scores
        rows = rows.append_column("listed", rows["item_id"]).append_column("cost", pa.array(costs))
        return rows.filter(scores > -np.inf)

    def of(self, first: int, last: int) -> pa.Table:
        return self.table[self.starts[first] : self.starts[last]]


class Cells:
    """What a task says of the cells of a queries by items array, fetched once."""

    def __init__(self, task: TaskState) -> None:
        _, self.width = encoding.shape(task.split, "An array or a function as recommendations")
        assert task.split.encoding is not None
        self.start = task.split.encoding.start
        self.restricted = bool(task.candidates or task.catalogue)
        [self.users] = _columns(task.sorted(task.queries, "user_id"))
        rows, self.targets = _columns(task.sorted(task.reachable, "query_index item_id"))
        self.target_starts = np.searchsorted(rows, np.arange(task.size + 1))
        # A query has seen the first few of its user's items.
        self.seen = self.seen_starts = self.seen_counts = np.zeros(task.size, np.int64)
        if task.seen:
            timelines = task.seen_timelines
            users, self.seen = _columns(task.fetch("listings.entries", timelines=timelines))
            lengths = task.view("evaluation/timelines.lengths", timelines=timelines)
            [self.seen_counts] = _columns(task.sorted(lengths, "earlier"))
            self.seen_starts = np.searchsorted(users, self.users)
        self.periods = None
        if task.catalogue:
            kinds, ids, ticks = _columns(task.fetch("listings.ticks"))
            opens, closes, asked = (ticks[kinds == kind] for kind in ("opens", "closes", "query"))
            self.periods = ids[kinds == "opens"], opens, closes, asked

    def best(
        self, first: int, scores: Array, k: int, counts: bool
    ) -> tuple[pa.Table, pa.Table | None]:
        """Cells among which are each row's `k` best under any rule for equal scores. With
        `counts`, also how each target stands among all of its row."""
        groups = min(max(_GROUPS, 4 * k), self.width)
        depth, step = -(-self.width // groups), max(_CHUNK // self.width, 1)
        room = np.full((step, depth * groups), -np.inf, scores.dtype)
        found, standings = [], list[dict[str, Any]]()
        for at in range(0, len(scores), step):
            masked = self._masked(first + at, scores[at : at + step], room)
            dealt = masked.reshape(-1, depth, groups)
            tops = dealt.max(axis=1)
            if np.isnan(tops).any():
                row, item = np.argwhere(np.isnan(masked))[0]
                user = self.users[first + at + row]
                raise SplitError(f"The score of user {user} for item {item} is NaN.")
            # No cell below its row's k-th best group can count, nor one that is masked.
            bars = np.full(len(tops), np.finfo(room.dtype).min, room.dtype)
            if k <= groups:
                bars = np.maximum(bars, np.partition(tops, groups - k, axis=1)[:, groups - k])
            rows, group = np.nonzero(tops >= bars[:, None])
            cell, level = np.nonzero(dealt[rows, :, group] >= bars[rows, None])
            rows, items = rows[cell], level * groups + group[cell]
            if len(rows) > 4 * k * len(masked):
                rows, items = self._few_ties(first + at, masked, k)
            found.append((rows + first + at, items, -masked[rows, items]))
            standings += self._standings(first + at, masked) if counts else []
        queries, items, costs = map(np.concatenate, zip(*found, strict=True))
        cells = pa.table({"query_index": queries, "item_id": items, "listed": items, "cost": costs})
        names = dict.fromkeys(("query_index", "above", "equal"), pa.int64())
        return cells, pa.Table.from_pylist(standings, pa.schema(names)) if counts else None

    def ranked(
        self, first: int, items: Array, request: Request, listed: Candidates | None
    ) -> pa.Table:
        """Each row's items with their places, as far as `k` can reach."""
        self._check_ranked(first, items, request.of_split)
        if not (request.whole or self.restricted):
            items = self._deep_enough(first, items, request.k)
        kept = np.ones(items.shape, bool)
        if self.restricted and not request.whole and 4 * items.shape[1] > self.width:
            kept = self._within_reach(first, items, request.k, listed)
        rows, places = np.nonzero(kept)
        return pa.table({"query_index": rows + first, "item_id": items[kept], "rank": places})

    def _check_ranked(self, first: int, items: Array, of_split: bool) -> None:
        ordered = np.sort(items[:64], axis=1)
        repeats = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any()
        if repeats and items.shape[1] == self.width:
            problem = (
                "An array of integers is read as ranked items, but this one is as wide as the "
                "catalogue and repeats values. If they are scores, pass array.astype(float)."
            )
            if not of_split:
                raise SplitError(problem)
            warn(problem)
        if of_split:
            unknown = (items >= 0) & ((items < self.start) | (items >= self.width))
            if unknown.any():
                row, place = np.argwhere(unknown)[0]
                raise SplitError(
                    f"The list of user {self.users[first + row]} holds {items[row, place]}, but "
                    f"item indexes go from {self.start} to {self.width - 1}. Scores must be floats."
                )

    def _deep_enough(self, first: int, items: Array, k: int) -> Array:
        """The first columns, if they surely hold `k` unseen items a row, and else all of them."""
        if k > self.width:
            return items
        head = items[:, : k + self.seen_counts[first : first + len(items)].max()]
        ordered = np.sort(head, axis=1)
        are_distinct = (ordered >= 0).all() and (ordered[:, 1:] != ordered[:, :-1]).all()
        return head if are_distinct else items

    def _within_reach(self, first: int, items: Array, k: int, listed: Candidates | None) -> Array:
        """Of lists about as long as the catalogue, the first `k` places that compete."""
        ordered = np.sort(items, axis=1)
        if (ordered < 0).any() or (ordered >= self.width).any() or not np.diff(ordered).all():
            return np.ones(items.shape, bool)
        competes = np.zeros((len(items), self.width), np.float32)
        if listed:
            rows, own = _columns(listed.of(first, first + len(items)))
            competes[rows - first, own] = 1
        else:
            competes = self._masked(first, competes + 1, competes)
        competes[:, : self.start] = 1
        kept = np.take_along_axis(competes > 0, items.astype(np.int64), axis=1)
        return np.asarray(kept & (kept.cumsum(axis=1) <= k))

    def _masked(self, first: int, scores: Array, room: Array) -> Array:
        """A copy in which what does not compete has the score minus infinity."""
        masked, own = room[: len(scores)], slice(first, first + len(scores))
        if self.periods:
            items, opens, closes, asked = self.periods
            rows, periods = np.nonzero((opens <= asked[own, None]) & (asked[own, None] < closes))
            masked[:] = -np.inf
            masked[rows, items[periods]] = scores[rows, items[periods]]
        else:
            masked[:, self.start : self.width] = scores[:, self.start :]
        counts = self.seen_counts[own]
        rows = np.repeat(np.arange(len(scores)), counts)
        offsets = self.seen_starts[own] - (np.cumsum(counts) - counts)
        masked[rows, self.seen[np.arange(len(rows)) + offsets[rows]]] = -np.inf
        return masked

    def _few_ties(self, first: int, masked: Array, k: int) -> tuple[Array, Array]:
        """Of many cells with a row's k-th score, only the first few and the targets can count."""
        bars, kept = np.sort(masked, axis=1)[:, -k], []
        for row, (scores, bar) in enumerate(zip(masked, bars, strict=True)):
            targets = self._targets(first + row)
            chosen = scores > bar
            if bar > -np.inf:
                chosen[np.flatnonzero(scores == bar)[: k + len(targets)]] = True
                chosen[targets] = scores[targets] >= bar
            kept.append(np.flatnonzero(chosen))
        return np.repeat(np.arange(len(kept)), list(map(len, kept))), np.concatenate(kept)

    def _standings(self, first: int, masked: Array) -> Iterator[dict[str, Any]]:
        rows = zip(masked, np.sort(masked, axis=1), strict=True)
        for query, (scores, ordered) in enumerate(rows, first):
            own = scores[self._targets(query)]
            lows, highs = ordered.searchsorted(own, "left"), ordered.searchsorted(own, "right")
            for score, low, high in zip(own, lows, highs, strict=True):
                equal = high - low if score > -np.inf else None
                yield {"query_index": query, "above": len(ordered) - high, "equal": equal}

    def _targets(self, query: int) -> Array:
        return self.targets[self.target_starts[query] : self.target_starts[query + 1]]


def _columns(table: pa.Table) -> list[Array]:
    return [column.to_numpy() for column in table.columns]


def _paired(first: int, items: Array, scores: Array) -> pa.Table:
    if items.dtype.kind == "f" or scores.dtype.kind != "f" or items.shape != scores.shape:
        raise SplitError("A pair holds items as integers, and scores as floats in the same shape.")
    rows, places = np.nonzero((items >= 0) & ~(scores <= _NO_SCORE))
    columns = {"item_id": items[rows, places], "score": scores[rows, places]}
    return pa.table({"query_index": rows + first, **columns})
