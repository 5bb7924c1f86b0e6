"""Scores recommendations against a split."""

from __future__ import annotations

import pyarrow as pa

from sqlsplit.engine.base import Record
from sqlsplit.errors import SplitError, warn
from sqlsplit.evaluation.encoding import Role, id_type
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
        "evaluation/lists",
        given=given,
        order=given.rows.names[order],
        ranked="rank" in columns,
        target=target and given.rows.names[target],
    )
    ids = {"user": "user_id", "item": "item_id"} if split.encoding else {}
    values = {"lists": lists, "part": part, "per_target": target is not None, "ids": ids}
    [found] = engine.records("evaluation/matches", labelled=split.all_labelled, **values)
    for role in ("user", "item"):
        _check_ids(found, role, id_type(log, role), id_type(given, role), bool(split.encoding))
    [metrics] = engine.records(
        "evaluation/metrics",
        labelled=split.labelled,
        k=k,
        exclude_seen=exclude_seen,
        timed=log.keys.time is not None,
        ties=log.ties,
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
    unknown = found[f"unknown_{role}s"]
    if not unknown:
        return
    problem = (
        f"{unknown:,} of the {found[f'{role}s']:,} {role}s in the recommendations are not in the "
        f"log, such as {found[f'unknown_{role}']!r}."
    )
    if _is_text(ours) != _is_text(theirs):
        raise SplitError(f"{problem} They are {theirs}, and the log's are {ours}. Convert them.")
    if unknown == found[f"{role}s"]:
        raise SplitError(f"{problem} Are the ids of one side encoded, and not the other's?")
    warn(problem + (" The split is encoded: are these the original ids?" if encoded else ""))


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))
