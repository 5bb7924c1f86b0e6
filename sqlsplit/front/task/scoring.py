"""The methods of `Task` that score one model's lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import Positive, checked
from sqlsplit.front.task.inputs import Inputs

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
