"""The methods of `Task` that score models and baselines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import Duration, Positive, Text, checked
from sqlsplit.core.rules.binding import bind
from sqlsplit.front.task.inputs import Inputs

if TYPE_CHECKING:
    from sqlsplit.features.comparison.result import Comparison

Baseline: TypeAlias = Literal["popular", "recent", "repeat", "next"]
Like: TypeAlias = Literal["recbole", "replay", "lenskit", "rectools", "mult-vae", "dacrema"]


class Scoring(Inputs):
    @checked
    def evaluate(
        self,
        recommendations: Any,
        k: int | Sequence[int] = 10,
        *,
        metrics: Sequence[str] | None = None,
        like: Like | None = None,
        check: bool = True,
    ) -> dict[str, float]:
        """Each metric's mean over the queries.

        Args:
            recommendations: An array with a row for each query, of scores (floats) or ranked items
                (integers); a flat array with a score for each row of `candidates`; a function from
                a batch of `queries`, as a dict of arrays, to either; a source with the queries'
                keys, items and `score` or `rank`; a dict of each user's ranked items; or the name
                of a baseline.
            k: How many items of each list count. A list of numbers gives keys such as `ndcg@5`.
            metrics: Which of hit_rate, precision, recall, ndcg, mrr, map, coverage, auc,
                popularity, novelty, tail_share, invalid_share, gini, diversity, rmse and mae. If
                unset, the first seven; with features also diversity; with a rating, the last two.
            like: Use this tool's definitions of the metrics.
            check: Refuse lists that look as if they were made for another task.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task(exclude_seen=False).evaluate({1: [7, 8]}, metrics=["mrr"])
        {'mrr': 0.5}
        """
        from sqlsplit.features.evaluation.measure import Measure
        from sqlsplit.features.evaluation.scoring import Scores

        measure = Measure.of(self._state.terms, k, like, metrics)
        return Scores.of(self._state, recommendations, measure, check).means()

    @checked
    def top(self, recommendations: Any, k: Positive = 10, *, check: bool = True) -> pa.Table:
        """The lists as they were scored: `query_index`, user, item, `rank`, `score`, `relevance`.

        Args:
            recommendations: In any form that `evaluate` takes.
            k: The most items in a list. Items with equal scores go by their ids.
            check: Refuse lists that look as if they were made for another task.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task(exclude_seen=False).top({1: [7, 8]})["relevance"].to_pylist()
        [0.0, 1.0]
        """
        from sqlsplit.features.evaluation.measure import Measure
        from sqlsplit.features.evaluation.scoring import Scores

        # Coverage is a metric of the first k items, so the lists are read that deep.
        measure = Measure.of(self._state.terms, k, metrics=["coverage"])
        return Scores.of(self._state, recommendations, measure, check).listing()

    @checked
    def baseline(
        self, name: Baseline, k: Positive = 10, *, window: Duration | None = None
    ) -> pa.Table:
        """A simple model's lists, filled to `k`: `query_index`, user, item and `rank`.

        Args:
            name: The items with the most train rows (popular), the same at train's end (recent),
                the user's own (repeat), or what followed the history's last item in train (next).
            k: The most items in a list.
            window: How far back recent looks. If unset, to the latest tenth of train's rows.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().baseline("popular").to_pylist()
        [{'query_index': 0, 'user': 1, 'item': 8, 'rank': 1}]
        """
        from sqlsplit.features.evaluation import baselines

        given = bind(self._state.log, Scoring.baseline, {"name": name, "k": k, "window": window})
        return baselines.as_table(self._state, name, k, given["window"])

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
