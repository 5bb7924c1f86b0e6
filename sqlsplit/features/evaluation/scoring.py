"""One model's metrics on a task."""

from __future__ import annotations

import math
from dataclasses import dataclass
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
    ranking: Ranking
    predicted: Step | None

    @classmethod
    def of(cls, task: TaskState, source: Any, measure: Measure, check: bool = True) -> Scores:
        ranks = not set(ERRORS).issuperset(measure.names)
        return cls(
            task,
            measure,
            ranking=ranking_of(task, source, measure, check) if ranks else Ranking("score"),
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
            query_lists=self.ranking.query_lists,
            rated=self.predicted is not None,
            columns=[(Name(name), k) for name, k in measure.columns.values()],
        )
        names = ["query_index", "user", *["group"] * bool(segments), "listed"]
        names += [*["ratings"] * bool(self.predicted), *measure.columns]
        return found.toDF(*names) if task.on_spark else found.rename_columns(names)

    def listing(self) -> pa.Table:
        """The lists as they were scored."""
        found = self.task.result("listings.top", top=self.ranking.top, order=self.ranking.order)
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
            standings=self.ranking.standings if measure.has(*ACCURACY) else None,
            top=self.ranking.top,
            auc_standings=self.ranking.auc_standings,
            sizes=task.sizes if measure.has("auc") else None,
            train_items=task.train_items if measure.needs_top else None,
            audiences=task.audiences if measure.has(*TRAITS) else None,
            features=task.features if measure.has("diversity") else None,
            predicted=self.predicted,
        )
