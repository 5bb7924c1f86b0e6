"""Scores models and baselines on a task as runs, which `sqlsplit.compare` takes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError, prefixed
from sqlsplit.core.rows.columns import list_columns
from sqlsplit.features.comparison import runs
from sqlsplit.features.comparison.metrics import ACCURACY, ERRORS
from sqlsplit.features.evaluation import baselines, describing, frames
from sqlsplit.features.evaluation.baselines import is_baseline
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.scoring import Scores
from sqlsplit.features.evaluation.task import TaskState

_GROUPS = ("history_length", "item_popularity", "repeat")


class Scorer:
    """Makes runs on one task, all with the same metrics and groups."""

    def __init__(
        self,
        task: TaskState,
        k: Any,
        *,
        metrics: Sequence[str] | None,
        like: str | None,
        by: str | None,
        check: bool,
        usual: Sequence[str] = ACCURACY,
    ) -> None:
        task.need_held_out("A run")
        measure = Measure.of(task.terms, k, like, (metrics or ACCURACY) if by else metrics, usual)
        if by is not None and not set(measure.names) <= set(ACCURACY):
            raise SplitError(f"by groups the targets, so it goes with {', '.join(ACCURACY)} alone.")
        self.task, self.by, self.check = task, by, check
        self.measure = replace(measure, suffixed=True)

    def run(
        self, source: Any, *, model: object, seed: object, fold: object, dataset: object
    ) -> Any:
        """An Arrow table, or on Spark a DataFrame."""
        task = self.task
        model = source if model is None and is_baseline(source) else model
        same = runs.labels(dataset=dataset, fold=fold, model=model, seed=seed)
        segments = self.by and task.kept(("groups", self.by), self._segments)
        scores = Scores.of(task, source, self.measure, self.check)
        same |= runs.constants(
            task=describing.fingerprint(task),
            terms=task.terms.stated() | {"catalogue": task.catalogue_size},
            like=self.measure.like,
            baseline=is_baseline(source),
            queries=task.size,
        )
        rows = scores.by_query()
        if segments:
            in_groups = scores.by_query(segments)
            in_groups = in_groups.append_column("by", pa.repeat(self.by, len(in_groups)))
            rows = pa.concat_tables([rows, in_groups], promote_options="default")
        return frames.run(rows, same) if task.on_spark else runs.as_run(rows, same)

    def runs(
        self, models: Any, with_baselines: bool, *, fold: object = None, dataset: object = None
    ) -> list[pa.Table]:
        """A run for each model, and then for each baseline that the task allows."""
        self.task.log.rows.duckdb("compare, unlike task.score,")
        if not isinstance(models, Mapping):
            raise SplitError("models must be a dict from each model's name to its recommendations.")
        sources = {_name_and_seed(key): source for key, source in models.items()}
        if with_baselines and set(self.measure.names).isdisjoint(ERRORS):
            asked_for = list(filter(is_baseline, sources.values()))
            for baseline in baselines.possible(self.task):
                taken = any(name == baseline for name, _ in sources)
                if baseline not in asked_for:
                    sources[f"{baseline} (baseline)" if taken else baseline, None] = baseline
        if not sources:
            raise SplitError("There is nothing to compare: no model is given, and no baseline.")
        made = []
        for (name, seed), source in sources.items():
            with naming(name):
                made.append(self.run(source, model=name, seed=seed, fold=fold, dataset=dataset))
        return made

    def _segments(self) -> Step:
        task, by, columns = self.task, self.by, self.task.log.rows.schema.names
        task.log.rows.duckdb("by")
        if by == "history_length":
            timelines = task.timelines(Sql("pos"))
            lengths = task.view("evaluation/timelines.lengths", timelines=timelines)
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


@contextmanager
def naming(model: str) -> Iterator[None]:
    """Say which model an error or a warning is about."""
    try:
        with prefixed(f"{model}: "):
            yield
    except SplitError as error:
        raise SplitError(f"{model}: {error}") from None


def _name_and_seed(key: Any) -> tuple[str, object]:
    name, seed = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    if not isinstance(name, str):
        raise SplitError(f"A key of models is a name, or a name and a seed, unlike {key!r}.")
    return name, seed
