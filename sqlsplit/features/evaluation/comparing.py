"""Scores several models on the same users, with intervals and tests."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.base import Record
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError, missing_extra, warn
from sqlsplit.core.rows.columns import list_columns
from sqlsplit.features.evaluation import baselines
from sqlsplit.features.evaluation.baselines import Baseline, Past
from sqlsplit.features.evaluation.comparison import LEVEL, NO_GAP, Comparison
from sqlsplit.features.evaluation.metrics import METRICS, Task
from sqlsplit.features.evaluation.recommendations import Lists

_GROUPS = ("history_length", "item_popularity", "repeat")
_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("model", "metric")]
    + [(name, pa.float64()) for name in ("mean", "low", "high", "p_value")]
)


def compare(
    task: Task, models: Mapping[str, Any], with_baselines: bool, by: str | None, metrics: Any
) -> Comparison:
    try:
        from scipy.stats import t
    except ImportError:
        raise missing_extra("compare", "scipy", "stats") from None
    _check(task, models, with_baselines, by)
    metrics, engine, past = _metrics(metrics), task.engine, Past(task.split, task.part)
    given = _read(task, models)
    per_target, grouped = any(lists.per_target for lists in given.values()), by is not None
    scored, scores = _scored(task, past, per_target, by), {}
    for name, lists in given.items():
        with _naming(name):
            top = task.top(lists, scored)
        for oddity in task.oddities(lists, top, scored):
            warn(f"{name}: {oddity}")
        scores[name] = task.per_list(top, scored, grouped)
    for baseline in baselines.possible(task.split, task.exclude_seen) if with_baselines else []:
        name = baseline
        while name in scores:
            name += " (baseline)"
        top = _baseline_top(task, past, baseline, scored, per_target)
        scores[name] = task.per_list(top, scored, grouped)
    values = {"per_lists": list(scores.values()), "names": list(map(Name, metrics))}
    users = engine.table("users", "evaluation/comparison.users", grouped=grouped, **values)
    contests: dict[tuple[int, int, int], list[Record]] = {}
    for row in engine.records("evaluation/comparison.figures", users=users):
        key = (row["segment"], row["k"], metrics.index(row["metric"]))
        names = {"model": list(scores)[row["model"]], "metric": task.key(row["metric"], row["k"])}
        contests.setdefault(key, []).append(row | names)
    rows = [row for key in sorted(contests) for row in _tested(contests[key], t)]
    size = engine.count(engine.view("users", "evaluation/matrix.users", entries=scored))
    table = _table(
        rows, engine.records("evaluation/groups.labels", segments=scored) if grouped else []
    )
    chosen = {"exclude_seen": task.exclude_seen, "like": task.like}
    settings = tuple(f"{name}={value!r}" for name, value in chosen.items() if value)
    return Comparison(table, size, task.part, None if task.suffixed else task.cuts[0], by, settings)


def _read(task: Task, models: Mapping[str, Any]) -> dict[str, Lists]:
    given = {}
    for name, source in models.items():
        with _naming(name):
            given[name] = task.read(source)
    if len({lists.per_target for lists in given.values()}) > 1:
        named = ", ".join(repr(name) for name, lists in given.items() if lists.per_target)
        raise SplitError(
            f"Only {named} has a target_id, so the models would be scored on different things. "
            "Give one to every model, or to none."
        )
    return given


def _baseline_top(task: Task, past: Past, name: Baseline, scored: Step, per_target: bool) -> Step:
    rows = baselines.lists(past, name, task.cuts[-1], task.exclude_seen, None, per_target)
    if not per_target:
        return replace(task, exclude_seen=False).top(Lists(rows), scored)
    values = {"lists": rows, "scored": scored}
    rows = task.engine.view("lists", "evaluation/recommendations.for_targets", **values)
    return task.top(Lists(rows), scored)


def _table(rows: list[Record], groups: list[Record]) -> pa.Table:
    if not groups:
        return pa.Table.from_pylist(rows, _SCHEMA)
    labels = {group["segment"]: group["label"] for group in groups}
    schema = pa.schema([("group", pa.string()), *_SCHEMA, ("users", pa.int64())])
    return pa.Table.from_pylist([row | {"group": labels[row["segment"]]} for row in rows], schema)


def _check(task: Task, models: object, with_baselines: bool, by: str | None) -> None:
    if not isinstance(models, Mapping) or not all(isinstance(name, str) for name in models):
        raise SplitError("models must be a dict from each model's name to its recommendations.")
    if not (models or with_baselines):
        raise SplitError("There is nothing to compare: models is empty, and baselines is false.")
    columns = task.split.log.rows.schema.names
    if by is not None and by not in (*_GROUPS, *columns):
        raise SplitError(
            f"by must be {', '.join(map(repr, _GROUPS))} or a column, not {by!r}. "
            + list_columns(columns)
        )


def _metrics(given: Any) -> list[str]:
    names = METRICS if given is None else given if isinstance(given, list | tuple) else [given]
    if not names or not all(name in METRICS for name in names):
        raise SplitError(f"metrics must be some of {', '.join(METRICS)}, not {given!r}.")
    return list(dict.fromkeys(names))


@contextmanager
def _naming(model: str) -> Iterator[None]:
    """Say which model an error is about."""
    try:
        yield
    except SplitError as error:
        raise SplitError(f"{model}: {error}") from None


def _scored(task: Task, past: Past, per_target: bool, by: str | None) -> Step:
    scored, engine = task.scored(per_target), task.engine
    if by is None:
        return scored
    if by in _GROUPS:
        groups = past.table(f"evaluation/groups.{by}", scored=scored)
    else:
        events = task.split.log.events(value=by)
        groups = engine.view("groups", "evaluation/groups.column", scored=scored, events=events)
    return engine.table("scored", "evaluation/groups.segments", scored=scored, groups=groups)


def _tested(rows: Sequence[Record], t: Any) -> Sequence[Record]:
    """Add intervals and Holm's p-values to all models' figures for one metric."""
    freedom = rows[0]["users"] - 1

    def p_value(row: Record) -> float:
        if not freedom or abs(row["gap"]) < NO_GAP:
            return 1.0
        ratio = abs(row["gap"]) / row["gap_error"] if row["gap_error"] else math.inf
        return float(2 * t.sf(ratio, freedom))

    others, least = sorted((row for row in rows if not row["best"]), key=p_value), 0.0
    for place, row in enumerate(others):
        row["p_value"] = least = max(least, min((len(others) - place) * p_value(row), 1.0))
    for row in rows if freedom else []:
        margin = float(t.isf(LEVEL / 2, freedom)) * row["error"]
        row |= {"low": row["mean"] - margin, "high": row["mean"] + margin}
    return rows
