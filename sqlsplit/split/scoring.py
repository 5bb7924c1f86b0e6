"""The methods of `Split` that score a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from sqlsplit.arguments import checked
from sqlsplit.evaluation import metrics as scoring
from sqlsplit.evaluation.metrics import Like, Task
from sqlsplit.parts.state import Scored
from sqlsplit.split.parts import Parts


class Scoring(Parts):
    @checked
    def evaluate(
        self,
        recommendations: Any,
        k: int | Sequence[int] = 10,
        *,
        part: Scored = "test",
        exclude_seen: bool = False,
        like: Like | None = None,
    ) -> dict[str, float]:
        """Ranking metrics at `k`.

        Args:
            recommendations: A source with users, items and `score` or `rank`, or a dict of each
                user's ranked items. For an encoded split, also an array with a row for each of
                `users(part)`, of scores (floats) or ranked items (integers), or a function from
                a batch of those users to such an array.
            k: How many items of each list count. A list of numbers gives keys such as `ndcg@5`.
            part: The scored part.
            exclude_seen: Take the user's train and history items out of their list first.
            like: Use this tool's definitions of the metrics.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.evaluate({1: [7, 8]})["mrr"]
        0.5
        """
        return scoring.means(Task.of(self._state, k, part, exclude_seen, like), recommendations)

    @checked
    def evaluate_users(
        self,
        recommendations: Any,
        k: int | Sequence[int] = 10,
        *,
        part: Scored = "test",
        exclude_seen: bool = False,
        like: Like | None = None,
    ) -> pa.Table:
        """The metrics of each scored user, or of each target if the lists have a `target_id`.

        Args:
            recommendations: In any form that `evaluate` takes.
            k: How many items of each list count, or a list of such numbers.
            part: The scored part.
            exclude_seen: Take the user's train and history items out of their list first.
            like: Use this tool's definitions of the metrics.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.evaluate_users({1: [7, 8]}).select(["user", "mrr"]).to_pylist()
        [{'user': 1, 'mrr': 0.5}]
        """
        return scoring.by_user(Task.of(self._state, k, part, exclude_seen, like), recommendations)
