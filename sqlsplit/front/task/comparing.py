"""The methods of `Task` that set models side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sqlsplit.core.arguments import Text, checked
from sqlsplit.front.task.inputs import Inputs
from sqlsplit.front.task.scoring import Like

if TYPE_CHECKING:
    from sqlsplit.features.comparison.result import Comparison


class Comparing(Inputs):
    @checked
    def score(
        self,
        recommendations: Any,
        k: int | Sequence[int] = 10,
        *,
        model: Text,
        seed: int | None = None,
        fold: int | str | date | None = None,
        dataset: str | None = None,
        metrics: Sequence[str] | None = None,
        like: Like | None = None,
    ) -> pa.Table:
        """A run: a plain table with each query's metrics, for `sqlsplit.compare`.

        Args:
            recommendations: In any form that `evaluate` takes.
            k: How many items of each list count, or a list of such numbers.
            model: The model's name.
            seed: The seed that the model was trained with, if it has several.
            fold: In a backtest or a cross-validation, the fold's number, name or date.
            dataset: The data set's name, if the table has several.
            metrics: Which of hit_rate, precision, recall, ndcg, mrr, map, coverage, auc,
                popularity, novelty, tail_share, invalid_share and gini; the first seven if unset.
            like: Use this tool's definitions of the metrics.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().score({1: [7, 8]}, model="mine")["mrr@10"].to_pylist()
        [0.5]
        """
        from sqlsplit.features.evaluation.scoring import Measure, Scores

        self._state.need_held_out("score")
        measure = replace(Measure.of(k, like, metrics), suffixed=True)
        scores = Scores.of(self._state, recommendations, measure)
        return scores.run(dataset=dataset, fold=fold, model=model, seed=seed)

    @checked
    def compare(
        self,
        models: Mapping[str, Any],
        k: int | Sequence[int] = 10,
        *,
        baselines: bool = True,
        by: Text | None = None,
        metrics: Sequence[str] | None = None,
        like: Like | None = None,
        against: Text | None = None,
        max_drop: Mapping[str, float] | None = None,
    ) -> Comparison:
        """Several models' metrics, with intervals and tests. Needs SciPy.

        Args:
            models: Each model's name, with its recommendations in any form that `evaluate` takes.
            k: How many items of each list count, or a list of such numbers.
            baselines: Add each baseline that the log and the terms allow.
            by: Compare within groups: history_length, item_popularity, repeat, or a column.
            metrics: Which of hit_rate, precision, recall, ndcg, mrr, map, coverage, auc,
                popularity, novelty, tail_share, invalid_share and gini; the first six if unset.
            like: Use this tool's definitions of the metrics.
            against: Test each model against this one, and give the differences.
            max_drop: For some metrics, how much worse than that one a model may be, and still pass.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().compare({"mine": {1: [7, 8]}}, metrics=["mrr"]).table["mean"].to_pylist()
        [0.5, 0.0, 0.0, 0.0, 0.0]
        """
        from sqlsplit.features.comparison.metrics import ACCURACY
        from sqlsplit.features.evaluation import comparing
        from sqlsplit.features.evaluation.scoring import Measure

        measure = Measure.of(k, like, metrics, ACCURACY)
        return comparing.compare(
            self._state, models, measure, baselines, by, against=against, max_drop=max_drop
        )
