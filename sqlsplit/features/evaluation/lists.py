"""From recommendations in any form to the items that contend for each query's first places."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from sqlsplit.core import speed
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.evaluation import arrays, frames
from sqlsplit.features.evaluation.forms import Request, is_by_row
from sqlsplit.features.evaluation.item_tables import ItemTable, Matches
from sqlsplit.features.evaluation.task import TaskState

# How much deeper each round looks into the lists that were too shallow.
_DEEPER = 4
# In the metadata of a table that `Task.baseline` made.
BASELINE = b"sqlsplit.baseline"
# Beside it, as JSON: the `made_for` of its task.
MADE_FOR = b"sqlsplit.made_for"
# Columns that tell runs apart, and so have one value in one model's lists.
_LABELS = ("model", "seed", "fold", "dataset")


@dataclass(frozen=True)
class Lists:
    """The steps of sql/evaluation/recommendations.sql and top.sql. Scores in an array have few."""

    contenders: Step
    # What the costs were made from.
    order: str
    standings: Step | None = None
    entries: Step | None = None
    items: Step | None = None
    asked: Step | None = None
    extents: Step | None = None
    # What deserves a warning.
    oddities: tuple[str, ...] = ()
    # A built-in baseline's, which may simply run out.
    built_in: bool = False
    # The baseline was made for a lower k, or for other items to compete.
    other_terms: bool = False
    # False if no two entries of a list can have one cost.
    may_tie: bool = True
    # Some list's first k entries were not enough.
    deepened: bool = False


def opened(split: SplitState, source: Any, of_split: bool = False) -> Any:
    """An `ItemTable`, or else something with a row for each query."""
    if isinstance(source, ItemTable) or is_by_row(source):
        return source
    return ItemTable.of(split, source, "recommendations", mixed=not of_split)


def read(task: TaskState, source: Any, request: Request) -> Lists:
    built_in, made = is_baseline(source), _stamp(source)
    source = opened(task.split, source, request.of_split)
    if not isinstance(source, ItemTable):
        engine = task.log.rows.duckdb("An array or a function, unlike a DataFrame of scores,")
        found = arrays.narrowed(task, source, request)
        if isinstance(found, arrays.Narrowed):
            cells = engine.register("cells", found.cells)
            counted = None
            if found.standings is not None:
                counted = engine.register("standings", found.standings)
            lists = Lists(cells, found.order, counted, may_tie=found.may_tie)
            return replace(lists, oddities=missing(task, found.listed))
        source = ItemTable.of(task.split, found, "recommendations")
    lists = replace(_of_offer(task, source, request), built_in=built_in)
    return _against_stamp(task, request, lists, made) if made else lists


def made_for(task: TaskState, k: int) -> dict[str, Any]:
    """What a baseline's lists depend on, as far as that costs no query."""
    return {
        "rows": f"{task.part} of a split with {task.split.sizes['train']:,} train rows",
        "terms": [task.exclude_seen, task.frozen, dict(task.restriction), task.seed],
        "k": k,
    }


def _stamp(source: object) -> dict[str, Any]:
    metadata = source.schema.metadata if isinstance(source, pa.Table) else None
    return dict(json.loads((metadata or {}).get(MADE_FOR, "{}")))


def _against_stamp(task: TaskState, request: Request, lists: Lists, made: dict[str, Any]) -> Lists:
    ours, oddities = made_for(task, request.k), lists.oddities
    if made["rows"] != ours["rows"]:
        oddities += (f"The baseline was made for {made['rows']}, and is scored on {ours['rows']}.",)
    other_terms = made["terms"] != ours["terms"] or made["k"] < ours["k"]
    return replace(lists, oddities=oddities, other_terms=other_terms)


def is_baseline(source: object) -> bool:
    if isinstance(source, pa.Table):
        return BASELINE in (source.schema.metadata or {})
    return frames.is_baseline(source)


def missing(task: TaskState, given: int) -> tuple[str, ...]:
    if given >= task.size:
        return ()
    noun = {"user": "users", "target": "targets"}.get(task.per, "queries")
    return (
        f"{task.size - given:,} of the {task.size:,} {noun} in {task.part} have no "
        "recommendations, and count as misses.",
    )


def _of_offer(task: TaskState, offer: ItemTable, request: Request) -> Lists:
    key, order = offer.key(task), offer.order
    strictly = request.of_split and order != "place" and key != "query_index"
    if task.on_spark and (key or task.per == "user"):
        # Each list serves one query, and reading it all costs less than the jobs of a round.
        request = replace(request, whole=True)
    entries = offer.lists(task, key, order)
    matches = offer.matches(task, entries, "item", False, task.candidates or task.catalogue)
    items = task.table("evaluation/recommendations.items", matches=matches.step, keep="none")
    if matches.empty:
        offer.need_complete(task, entries, key, order, strictly)
        entries = task.table(
            "evaluation/recommendations.without_padding", lists=entries, items=items
        )
    extents = task.table("depths.extents", lists=entries, depth=_depth(task, request))
    if task.records("depths.gaps", extents=extents):
        offer.need_complete(task, entries, key, order, strictly)
    asked = offer.query_lists(task, extents, key)
    matches.refuse_strangers(request.of_split)
    names = ["list_user"] * offer.has_user + ["list_key"] * bool(key)
    lists = contending(task, request, entries, items, asked, extents, names)
    oddities = (
        *_unknown_items(task, request, matches),
        *_odd_order(task, request, offer, lists),
        *_pooled(task, offer),
    )
    return replace(lists, order=order, may_tie=order != "place", oddities=oddities)


def _unknown_items(task: TaskState, request: Request, matches: Matches) -> Iterator[str]:
    if matches.unknown and not request.counts_invalid:
        sentences = [matches.problem]
        if task.split.encoding:
            sentences.append("The split is encoded: are these the original ids?")
        if not request.of_split:
            sentences.append("Each is a miss, which the metric invalid_share counts.")
        yield " ".join(sentences)


def _odd_order(task: TaskState, request: Request, offer: ItemTable, lists: Lists) -> Iterator[str]:
    """Signs that the lists are not ranked as their maker meant."""
    entries, extents = lists.entries, lists.extents
    assert entries is not None
    assert extents is not None
    # Long lists in which most items recur have some among their first, and so were read deeper.
    may_recur = lists.deepened or task.candidates or request.whole or speed.are_few(offer.log.size)
    if offer.key(task) is None and offer.order != "place" and may_recur:
        [found] = task.records("checks/evaluation.recurring", lists=entries, extents=extents)
        if 2 * found["recurring"] > found["items"]:
            yield (
                "Most items recur in their user's list, and count once, at their best place. If "
                "the scores are for several requests, rank each apart: split.task(per=COLUMN)."
            )
    if not request.of_split and offer.contradicts_itself(task, entries, extents):
        yield (
            "The columns rank and score give different orders, and rank decides. To go by score, "
            "as after scoring the rows of top() anew, leave out rank."
        )


def _pooled(task: TaskState, offer: ItemTable) -> Iterator[str]:
    """A column that the log has too describes a row, and no run."""
    for column in filter(None, map(offer.column, _LABELS)):
        if column not in task.log.rows.schema.names:
            [found] = task.records("listings.values", events=offer.log.events(value=column))
            if found["size"] > 1:
                yield (
                    f"The column {column!r} has {found['size']:,} values, and all their rows are "
                    "scored as one model's lists. Score each apart, or leave the column out."
                )


def contending(
    task: TaskState,
    request: Request,
    entries: Step,
    items: Step,
    asked: Step,
    extents: Step | None = None,
    names: Sequence[str] = ("list_user", "list_key"),
    dated: bool = False,
) -> Lists:
    """Runs `contenders` on ever more of the lists, as sql/internal/depths.sql describes."""
    depth = _depth(task, request)
    extents = extents or task.table("depths.extents", lists=entries, depth=depth)
    lists, pending, ends, pieces = entries, asked, extents, []
    while True:
        values: dict[str, Any] = {"lists": lists, "extents": ends, "names": list(map(Name, names))}
        near = lists if depth is None else task.query("depths.near", **values)
        values = {"lists": near, "items": items, "asked": pending, "dated": dated}
        found = task.table("evaluation/top.contenders", **values)
        if depth is None:
            break
        pending = task.table(
            "depths.short", asked=pending, extents=ends, contenders=found, k=request.k
        )
        if not task.engine.count(pending):
            break
        pieces.append(task.view("depths.settled", contenders=found, asked=pending))
        depth, lists = depth * _DEEPER, task.table("depths.their_lists", lists=lists, asked=pending)
        ends = task.table("depths.extents", lists=lists, depth=depth)
    contenders = task.view("engine.together", steps=[*pieces, found]) if pieces else found
    return Lists(contenders, "rank", None, entries, items, asked, extents, deepened=bool(pieces))


def _depth(task: TaskState, request: Request) -> int | None:
    return None if request.whole or task.candidates else request.k


def is_by_target(source: object) -> bool:
    return isinstance(source, ItemTable) and source.column("target_id") is not None
