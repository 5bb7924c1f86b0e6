"""Scores recommendations against a split."""

from __future__ import annotations

from dataclasses import replace

import pyarrow as pa

from sqlsplit.engine.base import Record
from sqlsplit.errors import SplitError, warn
from sqlsplit.log.cleaned import Cleaned, Ties
from sqlsplit.log.reading import Source
from sqlsplit.models.encoding import Role, id_type
from sqlsplit.parts.assignment import Assignment, Scored
from sqlsplit.source.columns import Wanted, list_columns, usual_columns
from sqlsplit.source.opening import open_source


def evaluate(
    split: Assignment, source: Source, k: int, part: Scored, exclude_seen: bool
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
            raise SplitError(f"The column {column!r} of the recommendations holds {kind}.")
    lists = engine.table(
        "lists",
        "models/lists",
        given=given,
        order=given.rows.names[order],
        ranked="rank" in columns,
        target=target and given.rows.names[target],
    )
    ids = {"user": "user_id", "item": "item_id"} if split.encoding else {}
    values = {"lists": lists, "part": part, "per_target": target is not None, "ids": ids}
    [found] = engine.records("models/matches", labelled=split.all_labelled, **values)
    for role in ("user", "item"):
        _check_ids(found, role, id_type(log, role), id_type(given, role))
    [metrics] = engine.records(
        "models/metrics",
        labelled=split.labelled,
        k=k,
        exclude_seen=exclude_seen,
        timed=log.keys.time is not None,
        ties=log.ties,
        **values,
    )
    return metrics


def _open(log: Cleaned, source: Source) -> Cleaned:
    """The columns may have the log's names or, where those are usual ones, any usual names."""
    wanted = Wanted(timed=False)
    if not usual_columns([log.keys.user], "user"):
        wanted = replace(wanted, user=log.keys.user)
    if not usual_columns([log.keys.item], "item"):
        wanted = replace(wanted, item=log.keys.item)
    rows, keys = open_source(log.engine, source, wanted)
    if not rows.size:
        warn("There are no recommendations, so every user counts as a miss.")
    return Cleaned(rows, keys, Ties("input", 0), None)


def _check_ids(found: Record, role: Role, ours: pa.DataType, theirs: pa.DataType) -> None:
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
    warn(problem)


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))
