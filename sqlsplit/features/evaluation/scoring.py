"""One model's metrics on a task."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Name, Query, Step
from sqlsplit.features.comparison.metrics import ACCURACY, ERRORS, TRAITS
from sqlsplit.features.evaluation import inputs, ratings
from sqlsplit.features.evaluation.measure import Measure
from sqlsplit.features.evaluation.ranking import Ranking, ranking_of
from sqlsplit.features.evaluation.task import TaskState


@dataclass(frozen=True)
class Scores:
    task: TaskState
    measure: Measure
    # Each is None if no metric needs it.
    ranking: Ranking | None
    predicted: Step | None

    @classmethod
    def of(cls, task: TaskState, source: Any, measure: Measure, check: bool = True) -> Scores:
        ranks = not set(ERRORS).issuperset(measure.names)
        return cls(
            task,
            measure,
            ranking=ranking_of(task, source, measure, check) if ranks else None,
            predicted=ratings.predicted(task, source) if measure.has(*ERRORS) else None,
        )

    def means(self) -> dict[str, float]:
        figures, names = self._figures(), list(map(Name, self.measure.names))
        found = self.task.records("evaluation/metrics.means", figures=figures, names=names)
        rows = {row["k"]: row for row in found}
        means = {key: rows[k][name] for key, (name, k) in self.measure.columns.items()}
        return {key: math.nan if mean is None else mean for key, mean in means.items()}

    def by_query(self, segments: Step | None = None) -> Any:
        """query_index, user (its own id as text), any group, listed, any ratings, and metrics."""
        task, measure, targets = self.task, self.measure, None
        if segments:
            targets = task.table("evaluation/queries.targets", answers=segments, grouped=True)
        found = task.result(
            "listings.by_query",
            figures=self._figures(targets),
            segments=segments,
            query_lists=self.ranking and self.ranking.query_lists,
            rated=self.predicted is not None,
            columns=[(Name(name), k) for name, k in measure.columns.values()],
        )
        names = ["query_index", "user", *["group"] * bool(segments), "listed"]
        names += [*["ratings"] * bool(self.predicted), *measure.columns]
        return found.toDF(*names) if task.on_spark else found.rename_columns(names)

    def listing(self) -> pa.Table:
        """The lists as they were scored."""
        assert self.ranking is not None
        found = self.task.result("listings.top", top=self._top, order=self.ranking.order)
        return inputs.named(self.task.log, found)

    def _figures(self, grouped_targets: Step | None = None) -> Query:
        """A row for each query and k, and for each segment of any `grouped_targets`."""
        task, measure = self.task, self.measure
        return task.query(
            "evaluation/metrics.figures",
            names=measure.names,
            k=measure.cuts,
            like=measure.like,
            targets=grouped_targets or task.targets,
            grouped=grouped_targets is not None,
            standings=self._standings() if measure.has(*ACCURACY) else None,
            top=self._top if self.ranking and measure.needs_top else None,
            auc_standings=self._auc_standings() if measure.has("auc") else None,
            sizes=task.sizes if measure.has("auc") else None,
            train_items=task.train_items if measure.needs_top else None,
            audiences=task.audiences if measure.has(*TRAITS) else None,
            features=task.features if measure.has("diversity") else None,
            predicted=self.predicted,
        )

    @cached_property
    def _top(self) -> Step:
        assert self.ranking is not None
        return self.task.table(
            "evaluation/top.top",
            contenders=self.ranking.contenders,
            k=self.measure.k,
            own_items=self._own_items,
        )

    def _standings(self) -> Query:
        assert self.ranking is not None
        return self.task.query(
            "evaluation/standings.standings",
            contenders=self.ranking.contenders,
            own_items=self._own_items if self.task.equal_scores == "id" else None,
            omitted=self.ranking.omitted,
        )

    def _auc_standings(self) -> Step:
        assert self.ranking is not None
        return self.ranking.auc_standings or self.task.view(
            "evaluation/standings.among_candidates",
            contenders=self.ranking.contenders,
            omitted=self.ranking.omitted,
        )

    @property
    def _own_items(self) -> Step | None:
        return self.task.own_items if self.task.split.encoding else None
