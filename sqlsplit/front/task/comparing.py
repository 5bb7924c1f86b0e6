"""The methods of `Task` that set models side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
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
        model: Text | None = None,
        seed: int | None = None,
        fold: int | str | date | None = None,
        dataset: str | None = None,
        by: Text | None = None,
        metrics: Sequence[str] | None = None,
        like: Like | None = None,
        check: bool = True,
    ) -> pa.Table:
        """A run: a plain table with each query's metrics, for `sqlsplit.compare`.

        Args:
            recommendations: In any form that `evaluate` takes, or a baseline's name.
            k: How many items of each list count, or a list of such numbers.
            model: The model's name. A baseline's run has the baseline's name if this is unset.
            seed: The seed that the model was trained with, if it has several.
            fold: In a backtest or a cross-validation, the fold's number, name or date.
            dataset: The data set's name, if the table has several.
            by: Also score within groups: history_length, item_popularity, repeat, or a column.
            metrics: Which to give, as in `evaluate`.
            like: Use this tool's definitions of the metrics.
            check: Refuse lists that look as if they were made for another task.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().score({1: [8]}, model="mine")["mrr@10"].to_pylist()
        [1.0]
        """
        from sqlsplit.features.comparison.metrics import ACCURACY
        from sqlsplit.features.evaluation.comparing import Scorer

        usual = (*ACCURACY, "coverage")
        scorer = Scorer(self._state, k, metrics=metrics, like=like, by=by, check=check, usual=usual)
        return scorer.run(recommendations, model=model, seed=seed, fold=fold, dataset=dataset)

    @checked
    def compare(
        self,
        models: Mapping[Any, Any],
        k: int | Sequence[int] = 10,
        *,
        baselines: bool = True,
        by: Text | None = None,
        metrics: Sequence[str] | None = None,
        like: Like | None = None,
        against: Text | None = None,
        max_drop: Mapping[str, float] | None = None,
        check: bool = True,
    ) -> Comparison:
        """`score` for each model, and then `sqlsplit.compare` of those runs. Needs SciPy.

        Args:
            models: Each model's name, with its recommendations in any form that `score` takes.
                For a model with several seeds, each key is a name and a seed, as ("ALS", 0).
            k: How many items of each list count, or a list of such numbers.
            baselines: Add each baseline that the log and the terms allow.
            by: Compare within groups: history_length, item_popularity, repeat, or a column.
            metrics: Which to show, as in `evaluate`; hit_rate to map, the first six, if unset.
            like: Use this tool's definitions of the metrics.
            against: Test each model against this one, and give the differences.
            max_drop: For some metrics, how much worse than that one a model may be, and still pass.
            check: Refuse lists that look as if they were made for another task.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().compare({"mine": {1: [8]}}, metrics=["mrr"]).table["mean"][0].as_py()
        1.0
        """
        from sqlsplit.features.comparison.pooling import compare_runs
        from sqlsplit.features.evaluation.comparing import Scorer

        scorer = Scorer(self._state, k, metrics=metrics, like=like, by=by, check=check)
        runs = scorer.runs(models, with_baselines=baselines)
        return compare_runs(
            self._state.duckdb, runs, by=by and "group", against=against, max_drop=max_drop
        )
