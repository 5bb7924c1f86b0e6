"""For scores in an array, NumPy counts those above and equal to each relevant item's.

The results are the `top` of sql/evaluation/top.sql, and the tables of standings.sql.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation.masks import Array, Masks, runs
from sqlsplit.features.evaluation.measure import Measure

# So many scores are masked and searched at a time, which the processor's cache holds.
_CHUNK = 1 << 19
# A row is dealt into at least this many groups. Its k best cells are in the k best groups.
_GROUPS = 256
# A sparse matrix that stores this share of its cells is quicker to read as a dense one.
_DENSE_SHARE = 0.01
# Cells are queries, items, scores and weights. One whose item is -1 stands for `weight` tied ones.
Cells = tuple[Array, Array, Array, Array]


def counted(masks: Masks, first: int, scores: Any, measure: Measure) -> dict[str, pa.Table]:
    is_sparse = hasattr(scores, "tocsr") and not masks.task.dated
    is_sparse = is_sparse and scores.nnz < _DENSE_SHARE * np.prod(scores.shape)
    pieces, whole = list[Cells](), list[pa.Table]()
    if is_sparse:
        pieces += _of_sparse(masks, first, scores, measure.k)
    else:
        for start, masked in _chunks(masks, first, scores, measure.k):
            pieces += _of_dense(masks, start, masked, measure.k)
            whole += [_among_all(masks, start, masked)] if measure.has("auc") else []
    queries, items, values, weights = map(np.concatenate, zip(*pieces, strict=True))
    need_numbers(queries, items, values)
    cells, is_listed = (queries, items, values, weights), values > -np.inf
    listed = queries[is_listed], items[is_listed], values[is_listed], weights[is_listed]
    tables = {"standings": _standings(masks, listed, masks.task.terms.equal_scores)}
    if measure.needs_top:
        tables["top"] = _top(masks, listed, measure.k)
    if measure.has("auc"):
        whole = whole or [_standings(masks, cells, "mean").drop_columns("item_id")]
        tables["auc_standings"] = pa.concat_tables(whole)
    return tables


def need_numbers(queries: Any, items: Any, scores: Array) -> None:
    for place in np.flatnonzero(np.isnan(scores))[:1]:
        raise SplitError(f"The score of query {queries[place]} for item {items[place]} is NaN.")


def _chunks(masks: Masks, first: int, scores: Any, k: int) -> Iterator[tuple[int, Array]]:
    """A few masked rows at a time, each dealt into groups along a third axis."""
    groups, step = min(max(_GROUPS, 4 * k), masks.width), max(_CHUNK // masks.width, 1)
    depth = -(-masks.width // groups)
    room = np.full((min(step, scores.shape[0]), depth * groups), -np.inf, scores.dtype)
    for row in range(0, scores.shape[0], step):
        chunk = scores[row : row + step]
        chunk = chunk.toarray() if hasattr(chunk, "toarray") else chunk
        yield first + row, masks.masked(first + row, chunk, room).reshape(-1, depth, groups)


def _of_dense(masks: Masks, first: int, dealt: Array, k: int) -> Iterator[Cells]:
    """The cells that can be among their row's first k."""
    tops, masked, groups = dealt.max(axis=1), dealt.reshape(len(dealt), -1), dealt.shape[2]
    if np.isnan(tops).any():
        rows, items = np.nonzero(np.isnan(masked))
        need_numbers(first + rows, items, masked[rows, items])
    # No cell below its row's k-th best group can count, nor one that is masked.
    bars = np.full((len(tops), 1), np.finfo(masked.dtype).min, masked.dtype)
    if k <= groups:
        bars = np.maximum(bars, np.partition(tops, groups - k, axis=1)[:, [groups - k]])
    is_crowded = (tops == bars).sum(axis=1, keepdims=True) > 2 * k
    rows, group = np.nonzero((tops > bars) | ((tops == bars) & ~is_crowded))
    values = dealt[rows, :, group]
    cell, level = np.nonzero((values > bars[rows]) | ((values == bars[rows]) & ~is_crowded[rows]))
    yield _each(first + rows[cell], level * groups + group[cell], values[cell, level])
    if len(crowded := np.flatnonzero(is_crowded)):
        tied = (masked[:, : masks.width] == bars)[crowded]
        yield from _of_tied(masks, first + crowded, tied, bars[crowded, 0], k)


def _of_tied(masks: Masks, queries: Array, tied: Array, scores: Array, k: int) -> Iterator[Cells]:
    """Of many tied cells, only the targets and the first k by id need be told apart."""
    counts = np.array(list(map(np.count_nonzero, tied)))
    depth = 2 * k * masks.width // counts.min()
    while (first := tied.take(masks.by_id[:depth], axis=1)).sum(axis=1, dtype=np.int32).min() < k:
        depth *= 4
    rows, ranks = np.divmod(np.flatnonzero(first), first.shape[1])
    keys = (rows * masks.width + masks.by_id[ranks])[_places(rows) <= k]
    targets = np.ravel_multi_index(masks.targets(queries), tied.shape)
    rows, items = np.divmod(np.union1d(keys, targets[tied.take(targets)]), masks.width)
    yield _each(queries[rows], items, scores[rows])
    yield queries, np.full(len(queries), -1), scores, counts - np.bincount(rows)


def _of_sparse(masks: Masks, first: int, scores: Any, k: int) -> Iterator[Cells]:
    """The stored cells, and of the others, which tie at 0, the targets and the first k by id."""
    scores.sum_duplicates()
    queries, stored, width = first + np.arange(scores.shape[0]), scores.tocoo(), masks.width
    keys = np.ravel_multi_index((stored.row, stored.col), scores.shape)
    seen = np.ravel_multi_index(masks.seen(queries), scores.shape)
    competes = masks.competes[stored.col] & ~np.isin(keys, seen)
    keys, values = keys[competes], stored.data[competes]
    # Enough of the first ids that k are left, once the stored and the seen ones are taken out.
    is_short = np.bincount(keys[values > 0] // width, minlength=len(queries)) < k
    needed = is_short * (min(k, width) + np.diff(scores.indptr) + masks.seen_counts[queries])
    rows, ranks = runs(np.zeros_like(needed), np.minimum(needed, len(masks.by_id)))
    zeros = np.setdiff1d(rows * width + masks.by_id[ranks], np.append(keys, seen), True)
    keys = np.append(keys, zeros[_places(zeros // width) <= k])
    targets = np.ravel_multi_index(masks.targets(queries), scores.shape)
    rows, items = np.divmod(np.append(keys, np.setdiff1d(targets, keys, True)), width)
    yield _each(first + rows, items, np.pad(values, (0, len(rows) - len(values))))
    others = masks.sizes[queries] - np.bincount(rows, minlength=len(queries))
    yield queries, np.full(len(queries), -1), np.zeros(len(queries)), others


def _top(masks: Masks, cells: Cells, k: int) -> pa.Table:
    queries, items, scores, _ = (column[cells[1] >= 0] for column in cells)
    order = np.lexsort((masks.id_ranks[items], -scores, queries))
    places = _places(queries[order])
    order, places = order[places <= k], places[places <= k]
    columns = {"item_id": items[order], "listed": items[order], "cost": -scores[order]}
    return pa.table({"query_index": queries[order], **columns, "place": places})


def _standings(masks: Masks, cells: Cells, equal_scores: str) -> pa.Table:
    relevance = masks.relevance(*cells[:2])
    kept = np.isin(cells[0], cells[0][relevance > 0])
    queries, items, scores, weights, relevance = (column[kept] for column in (*cells, relevance))
    by_id = np.where(items < 0, masks.width, masks.id_ranks[items])
    rules = {"mean": 0 * by_id, "id": by_id, "worst": relevance, "best": -relevance}
    keys = rules[equal_scores], -scores, queries
    order = np.lexsort(keys)
    queries, items, weights, found = (c[order] for c in (queries, items, weights, relevance > 0))
    opens = np.ones(len(order), bool)
    opens[1:] = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    group, before = np.cumsum(opens) - 1, np.cumsum(weights) - weights
    above = before[opens][group] - before[np.searchsorted(queries, queries)]
    equal = np.bincount(group, weights).astype(np.int64)[group]
    columns = {"query_index": queries, "item_id": items, "above": above, "equal": equal}
    return pa.table({name: column[found] for name, column in columns.items()})


def _among_all(masks: Masks, first: int, dealt: Array) -> pa.Table:
    """For auc, where each target stands in its whole row. One at minus infinity has no `equal`."""
    masked = dealt.reshape(len(dealt), -1)
    rows, items = masks.targets(first + np.arange(len(masked)))
    own = masked[rows, items]
    each = np.split(own, np.searchsorted(rows, np.arange(1, len(masked))))
    pairs = list(zip(np.sort(masked), each, strict=True))
    lows = np.concatenate([row.searchsorted(scores, "left") for row, scores in pairs])
    highs = np.concatenate([row.searchsorted(scores, "right") for row, scores in pairs])
    equal = pa.array(highs - lows, mask=own == -np.inf)
    return pa.table({"query_index": first + rows, "above": masked.shape[1] - highs, "equal": equal})


def _each(queries: Array, items: Array, scores: Array) -> Cells:
    return queries, items, scores, np.ones(len(items), np.int64)


def _places(queries: Array) -> Array:
    """Each cell's place in its query, from 1, where the queries are sorted."""
    return np.arange(1, len(queries) + 1) - np.searchsorted(queries, queries)
