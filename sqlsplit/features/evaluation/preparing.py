"""From the arguments of `Split.task` to a task: their defaults and their checks."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.encoding import column_type, is_numeric
from sqlsplit.features.evaluation.sources import features_of, opened, with_competing_items
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.evaluation.terms import Terms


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
    given = {noun: opened(split, sources[noun], noun) for noun in nouns}
    task = TaskState(split, terms, given)
    _check_rows(task)
    if frozen is None and (terms.relevance or split.protocol.arguments.get("eligible")):
        task.check("checks/task.frozen")
    if exclude_seen is None and terms.exclude_seen:
        task.check("checks/task.exclude_seen")
    if terms.features:
        task = task.having(features=features_of(task, given["features"]))
    return with_competing_items(task)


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
    if task.on_spark and terms.part == "train":
        log.need_time("On Spark, a task of train")
    if task.per_column or terms.relevance is not None:
        task.check("checks/task.scored")
    has_values = "value" in log.rows.schema.names and is_numeric(column_type(log.rows, "value"))
    if has_values and terms.relevance is None and terms.rating is None:
        task.check("checks/task.dislikes", labelled=task.split.labelled(value="value"))
    if terms.per == "target" and log.checks_ties and not task.drawn:
        by_session = bool(task.split.protocol.arguments.get("session"))
        tied = task.table("checks/task.tied_last_rows", by_session=by_session)
        task.check("checks/ties.newest_first", whole_log=log.events(), tied=tied)
        task.check("checks/ties.in_histories_order", tied=tied)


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
