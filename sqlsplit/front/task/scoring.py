"""The methods of `Task` that score one model's lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import Positive, checked
from sqlsplit.core.errors import SplitError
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
    ) -> dict[str, float]:
        """Each metric's mean over the queries.

        Args:
            recommendations: An array with a row for each query, of scores (floats) or ranked items
                (integers); a flat array with a score for each row of `candidates`; a function from
                a batch of `queries`, as a dict of arrays, to either; a source with the queries'
                keys, items and `score` or `rank`; or a dict of each user's ranked items.
            k: How many items of each list count. A list of numbers gives keys such as `ndcg@5`.
            metrics: Which of hit_rate, precision, recall, ndcg, mrr, map, coverage, auc,
                popularity, novelty, tail_share, invalid_share and gini; the first seven if unset.
            like: Use this tool's definitions of the metrics.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().evaluate({1: [7, 8]}, metrics=["mrr"])
        {'mrr': 0.5}
        """
        from sqlsplit.features.evaluation.scoring import Measure, Scores

        return Scores.of(self._state, recommendations, Measure.of(k, like, metrics)).means()

    @checked
    def top(self, recommendations: Any, k: Positive = 10) -> pa.Table:
        """The lists as they were scored: `query_index`, user, item, `rank`, `score`, `relevance`.

        Args:
            recommendations: In any form that `evaluate` takes.
            k: The most items in a list.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().top({1: [7, 8]})["relevance"].to_pylist()
        [0.0, 1.0]
        """
        from sqlsplit.features.evaluation.scoring import Measure, Scores

        if self._state.equal_scores != "id":
            raise SplitError(
                "top needs equal_scores='id', since under another rule the ranks show the labels."
            )
        return Scores.of(self._state, recommendations, Measure.of(k)).listing()
