"""The methods of `Split` that score a model."""

from __future__ import annotations

from sqlsplit.arguments import Positive, checked
from sqlsplit.evaluation import metrics
from sqlsplit.log.reading import Source
from sqlsplit.parts.state import Scored
from sqlsplit.split.parts import Parts


class Scoring(Parts):
    @checked
    def evaluate(
        self,
        recommendations: Source,
        k: Positive = 10,
        *,
        part: Scored = "test",
        exclude_seen: bool = False,
    ) -> dict[str, float]:
        """Ranking metrics at `k`.

        Args:
            recommendations: A source with users, items and `score` or `rank`.
            k: How many items of each list count.
            part: The scored part.
            exclude_seen: Take the user's train and history items out of their list first.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.evaluate({"user": [1, 1], "item": [7, 8], "rank": [1, 2]})["mrr"]
        0.5
        """
        return metrics.evaluate(self._state, recommendations, k, part, exclude_seen)
