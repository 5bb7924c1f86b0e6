"""Scores several models on the same users, with intervals and tests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.rows.columns import list_columns
from sqlsplit.features.comparison.models import of_models
from sqlsplit.features.comparison.result import Comparison
from sqlsplit.features.comparison.statistics import t_distribution
from sqlsplit.features.evaluation import baselines
from sqlsplit.features.evaluation.baselines import Baseline, Past
from sqlsplit.features.evaluation.metrics import METRICS, Task
from sqlsplit.features.evaluation.recommendations import Lists

_GROUPS = ("history_length", "item_popularity", "repeat")


def compare(
    task: Task, models: Mapping[str, Any], with_baselines: bool, by: str | None, metrics: Any
) -> Comparison:
    t_distribution()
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
    labels = None
    if grouped:
        labels = engine.view("labels", "evaluation/groups.labels", segments=scored)
    columns = {Name(task.key(name, k)): (Name(name), k) for k in task.cuts for name in metrics}
    tables = {
        name: engine.arrow("evaluation/groups.wide", per_list=each, columns=columns, labels=labels)
        for name, each in scores.items()
    }
    chosen = {"exclude_seen": task.exclude_seen, "like": task.like}
    return of_models(
        tables,
        part=task.part,
        k=None if task.suffixed else task.cuts[0],
        by=by,
        settings=[f"{name}={value!r}" for name, value in chosen.items() if value],
        remarks=(),
        against=None,
        users_first=True,
    )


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
