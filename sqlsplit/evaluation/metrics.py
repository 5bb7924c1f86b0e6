"""Scores recommendations against a split."""

from __future__ import annotations

import pyarrow as pa

from sqlsplit.engine.base import Record
from sqlsplit.engine.steps import Sql
from sqlsplit.errors import SplitError, warn
from sqlsplit.evaluation.encoding import Role, id_type
from sqlsplit.evaluation.targets import timelines
from sqlsplit.log.reading import Source
from sqlsplit.log.state import LogState, Ties
from sqlsplit.parts.state import Scored, SplitState
from sqlsplit.source.columns import ReadOptions, list_columns
from sqlsplit.source.opening import open_source

_SHAPE = "Give one row for each user and item, with a number as its score or rank."


def evaluate(
    split: SplitState, source: Source, k: int, part: Scored, exclude_seen: bool
) -> dict[str, float]:
    log = split.log
    engine = log.rows.duckdb("evaluate")
    if not split.sizes[part]:
        raise SplitError(f"{part} is empty, so there is nothing to score.")
    given = _open(log, source)
    columns = {name.strip().lower(): name for name in given.rows.schema.names}
    order = columns.get("rank") or columns.get("score")
    if order is None:
        listed = list_columns(given.rows.schema.names)
        raise SplitError(f"Recommendations need a column score or rank. {listed}")
    target = columns.get("target_id")
    for column in filter(None, (order, target)):
        kind = given.rows.schema.field(column).type
        numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        if given.rows.size and not any(test(kind) for test in numeric):
            raise SplitError(f"The column {column!r} of the recommendations holds {kind}. {_SHAPE}")
    lists = engine.table(
        "lists",
        "evaluation/lists.lists",
        events=given.events(),
        keys=given.draw_keys(),
        rows=given.rows,
        order=given.rows.names[order],
        ranked="rank" in columns,
        target=target and given.rows.names[target],
    )
    engine.check("checks/evaluation.complete", lists=lists, order=order.strip().lower())
    keys, labelled = log.draw_keys(encoded=True), split.labelled()
    values = {"labelled": labelled, "keys": keys, "part": part}
    scored = engine.table("scored", "evaluation/lists.scored", per_target=bool(target), **values)
    known = {"lists": lists, "labelled": split.labelled(everything=True)}
    for role in ("user", "item"):
        key = getattr(keys, role)
        [found] = engine.records("evaluation/lists.unknown", key=key, role=Sql(role), **known)
        if target and role == "user" and not found["unknown"]:
            engine.check("checks/evaluation.targets", lists=lists, scored=scored, part=part)
        _check_ids(found, role, id_type(log, role), id_type(given, role), bool(split.encoding))
    [metrics] = engine.records(
        "evaluation/metrics",
        lists=lists,
        scored=scored,
        k=k,
        exclude_seen=exclude_seen,
        timelines=timelines(split, part, "evaluate") if exclude_seen and log.keys.time else None,
        **values,
    )
    _warn_of_odd_lists(metrics, part, per_target=target is not None)
    return metrics


def _warn_of_odd_lists(metrics: Record, part: Scored, per_target: bool) -> None:
    """Takes the counts that are no metrics out of `metrics`."""
    expected, given, flat, listed = map(
        metrics.pop, ["expected_lists", "given_lists", "flat_lists", "listed_targets"]
    )
    if given < expected:
        warn(
            f"{expected - given:,} of the {expected:,} {'targets' if per_target else 'users'} in "
            f"{part} have no recommendations, and count as misses."
        )
    if flat:
        warn(f"In {flat:,} of {given:,} lists all items tie, so their ids decide the order.")
    if per_target and given and not listed:
        warn(f"No list holds its target in {part}. Were they made for another part? Pass part=...")


def _open(log: LogState, source: Source) -> LogState:
    """The key columns have the log's names or, failing that, usual ones."""
    rows, keys = open_source(log.engine, source, ReadOptions(timed=False, like=log.keys))
    return LogState(rows, keys, Ties("input", 0), None)


def _check_ids(
    found: Record, role: Role, ours: pa.DataType, theirs: pa.DataType, encoded: bool
) -> None:
    unknown = found["unknown"]
    if not unknown:
        return
    problem = (
        f"{unknown:,} of the {found['ids']:,} {role}s in the recommendations are not in the "
        f"log, such as {found['example']!r}."
    )
    if _is_text(ours) != _is_text(theirs):
        raise SplitError(f"{problem} They are {theirs}, and the log's are {ours}. Convert them.")
    if unknown == found["ids"]:
        raise SplitError(f"{problem} Are the ids of one side encoded, and not the other's?")
    warn(problem + (" The split is encoded: are these the original ids?" if encoded else ""))


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))
