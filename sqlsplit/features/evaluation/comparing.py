"""Scores several models and the baselines on one task, and hands that to the comparison."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError, prefixed
from sqlsplit.core.rows.columns import list_columns
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.comparison.metrics import ACCURACY
from sqlsplit.features.comparison.models import of_models
from sqlsplit.features.comparison.result import Comparison
from sqlsplit.features.comparison.statistics import t_distribution
from sqlsplit.features.evaluation import baselines, describing
from sqlsplit.features.evaluation.lists import is_by_target, opened
from sqlsplit.features.evaluation.scoring import Measure, Scores
from sqlsplit.features.evaluation.task import TaskState

_GROUPS = ("history_length", "item_popularity", "repeat")


def compare(
    task: TaskState,
    models: Mapping[str, Any],
    measure: Measure,
    with_baselines: bool,
    by: str | None,
    of_split: bool = False,
    **testing: Any,
) -> Comparison:
    if task.on_spark:
        raise SplitError(
            "compare needs DuckDB, and this split is on Spark. Write each model's task.score(...) "
            "to Parquet, and give the files to sqlsplit.compare."
        )
    t_distribution()
    if not (check_models(models) or with_baselines):
        raise SplitError("There is nothing to compare: models is empty, and baselines is false.")
    if by is not None and not set(measure.names) <= set(ACCURACY):
        raise SplitError(f"by groups the targets, so it goes with {', '.join(ACCURACY)} alone.")
    segments = _segments(task, by)
    tables = {
        name: scores.by_query(segments)
        for name, scores in scored(task, models, measure, with_baselines, of_split)
    }
    chosen = describing.chosen(task) | {"like": measure.like}
    return of_models(
        tables,
        part=task.part,
        k=None if measure.suffixed else measure.cuts[0],
        by=by,
        settings=[f"{k}={v!r}" for k, v in chosen.items() if v and not (of_split and k == "per")],
        remarks=describing.since_the_cut(task),
        users_first=of_split,
        baselines=[name for name in tables if name not in models],
        **testing,
    )


def scored(
    task: TaskState,
    models: Mapping[str, Any],
    measure: Measure,
    with_baselines: bool,
    of_split: bool = False,
) -> Iterator[tuple[str, Scores]]:
    """Each model, and then each baseline that the task allows."""
    task.need_held_out("compare")
    for name, source in models.items():
        with naming(name):
            scores = Scores.of(task, source, measure, of_split)
        yield name, scores
    for baseline in baselines.possible(task) if with_baselines else []:
        name, tied = baseline, task.equal_scores != "id"
        while name in models:
            name += " (baseline)"
        lists = baselines.lists_of(task, baseline, measure.request(), tied=tied)
        yield name, Scores(task, measure, lists)


def check_models(models: Any) -> Mapping[str, Any]:
    if not isinstance(models, Mapping) or not all(isinstance(name, str) for name in models):
        raise SplitError("models must be a dict from each model's name to its recommendations.")
    return models


def opened_alike(split: SplitState, models: Any) -> tuple[dict[str, Any], bool]:
    """For `Split.compare`: the models' sources, and whether all have a list for each target."""
    given = {}
    for name, source in check_models(models).items():
        with naming(name):
            given[name] = opened(split, source, of_split=True)
    named = [name for name, source in given.items() if is_by_target(source)]
    if 0 < len(named) < len(given):
        raise SplitError(
            f"Only {', '.join(map(repr, named))} has a target_id, so the models would be scored on "
            "different things. Give one to every model, or to none."
        )
    return given, bool(named)


@contextmanager
def naming(model: str) -> Iterator[None]:
    """Say which model an error or a warning is about."""
    try:
        with prefixed(f"{model}: "):
            yield
    except SplitError as error:
        raise SplitError(f"{model}: {error}") from None


def _segments(task: TaskState, by: str | None) -> Step | None:
    columns = task.log.rows.schema.names
    if by is None:
        return None
    if by == "history_length":
        lengths = task.view("evaluation/timelines.lengths", timelines=task.timelines(Sql("pos")))
        groups = task.table("evaluation/groups.history_length", lengths=lengths)
    elif by in _GROUPS:
        groups = task.table(f"evaluation/groups.{by}")
    elif by in columns:
        groups = task.view("evaluation/groups.column", events=task.log.events(value=by))
    else:
        raise SplitError(
            f"by must be {', '.join(map(repr, _GROUPS))} or a column, not {by!r}. "
            + list_columns(columns)
        )
    return task.table("evaluation/groups.segments", groups=groups)
