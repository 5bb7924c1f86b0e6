"""The methods of `Split` that score a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import Duration, Positive, Text, checked
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rules.binding import bind
from sqlsplit.core.split.state import Scored
from sqlsplit.front.split.parts import Parts

if TYPE_CHECKING:
    from sqlsplit.features.comparison.result import Comparison

Like: TypeAlias = Literal["recbole", "replay", "lenskit", "rectools", "mult-vae"]
Baseline: TypeAlias = Literal["popular", "recent", "repeat", "next"]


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
        from sqlsplit.features.evaluation import metrics as scoring
        from sqlsplit.features.evaluation.metrics import Task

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
        from sqlsplit.features.evaluation import metrics as scoring
        from sqlsplit.features.evaluation.metrics import Task

        return scoring.by_user(Task.of(self._state, k, part, exclude_seen, like), recommendations)

    @checked
    def baseline(
        self,
        name: Baseline,
        k: Positive = 10,
        *,
        part: Scored = "test",
        exclude_seen: bool = False,
        window: Duration | None = None,
    ) -> pa.Table:
        """Recommendations from train and the part's history alone: users, items and `rank`.

        Args:
            name: The items with the most train rows (popular), the same at train's end (recent),
                the user's own (repeat), or what followed the user's last item in train (next).
            k: The most items in a list.
            part: The scored part.
            exclude_seen: Leave out the user's train and history items, and still list `k`.
            window: How far back recent looks. If unset, to the latest tenth of train's rows.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.baseline("popular").to_pylist()
        [{'user': 1, 'item': 7, 'rank': 1}]
        """
        from sqlsplit.features.evaluation import baselines as simple
        from sqlsplit.features.evaluation.baselines import Past

        if window is not None and name != "recent":
            raise SplitError(f"window is for the baseline 'recent', not {name!r}.")
        if exclude_seen and name == "repeat":
            raise SplitError("The baseline 'repeat' lists only seen items. Leave out exclude_seen.")
        given = {"name": name, "k": k, "part": part, "exclude_seen": exclude_seen, "window": window}
        ticks = bind(self._state.log, Scoring.baseline, given)["window"]
        lists = simple.lists(Past(self._state, part), name, k, exclude_seen, ticks)
        return simple.as_table(self._state, lists)

    @checked
    def compare(
        self,
        models: Mapping[str, Any],
        k: int | Sequence[int] = 10,
        *,
        baselines: bool = True,
        by: Text | None = None,
        metrics: Sequence[str] | None = None,
        part: Scored = "test",
        exclude_seen: bool = False,
        like: Like | None = None,
    ) -> Comparison:
        """Several models' metrics, with intervals and a test against the best. Needs SciPy.

        Args:
            models: Each model's name, with its recommendations in any form that `evaluate` takes.
            k: How many items of each list count, or a list of such numbers.
            baselines: Add each baseline that the log and `exclude_seen` allow.
            by: Compare within groups: history_length, item_popularity, repeat, or a column.
            metrics: Which of hit_rate, precision, recall, ndcg, mrr and map; all if unset.
            part: The scored part.
            exclude_seen: Take the user's train and history items out of their list first.
            like: Use this tool's definitions of the metrics.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.compare({"mine": {1: [7, 8]}}, metrics=["mrr"]).table["mean"].to_pylist()
        [0.5, 0.0, 0.0, 0.0, 0.0]
        """
        from sqlsplit.features.evaluation import comparing
        from sqlsplit.features.evaluation.metrics import Task

        task = Task.of(self._state, k, part, exclude_seen, like)
        return comparing.compare(task, models, baselines, by, metrics)
