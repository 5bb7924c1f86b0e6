"""The methods of `Split` that score a model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from sqlsplit.core.arguments import Column, Duration, Positive, Seed, Text, checked
from sqlsplit.core.split.state import Scored
from sqlsplit.front.split.inputs import Inputs
from sqlsplit.front.task import Baseline, Like, Task

if TYPE_CHECKING:
    from sqlsplit.features.comparison.result import Comparison
    from sqlsplit.features.evaluation.scoring import Measure, Scores
    from sqlsplit.features.evaluation.task import TaskState


class Scoring(Inputs):
    @checked
    def task(
        self,
        part: Literal["train", "validation", "test"] = "test",
        *,
        per: Column = "user",
        exclude_seen: bool = False,
        frozen: bool = False,
        relevance: Text | None = None,
        negatives: Any = None,
        candidates: Any = None,
        ids: Literal["split", "log"] = "split",
        sample: Positive | None = None,
        seed: Seed = 0,
        equal_scores: Literal["id", "worst", "best"] = "id",
    ) -> Task:
        """Fix the terms of an evaluation once, for every model and baseline.

        Args:
            part: The part whose rows are asked for; train gives training examples.
            per: One query for each user, for each target (a scored row), or for each user and
                value of this column, such as a request or a basket.
            exclude_seen: Take out the items of the query's history, and the user's train items.
            frozen: Histories end at the cut, as for a model that is refreshed nightly.
            relevance: A column or SQL expression. Above 0 is relevant, and is the gain in NDCG.
            negatives: Only the relevant items and these compete: a number to draw, or a source.
            candidates: Only these compete: scored for a query's own rows, a source of them by
                query, or a catalogue of items with optional available_from and available_until.
            ids: Whether negatives and candidates hold an encoded split's indexes or the log's ids.
            sample: Only this many of the users, drawn by seed.
            seed: The seed of the sample and of drawn negatives.
            equal_scores: Order items with one score by id, or put relevant ones last or first.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task(exclude_seen=True).evaluate({1: [7, 8]})["mrr"]
        1.0
        """
        terms = {name: value for name, value in locals().items() if name != "self"}
        from sqlsplit.features.evaluation.preparing import prepare

        return Task(prepare(self._state, **terms))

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
        from sqlsplit.features.evaluation.scoring import Measure

        return self._scores(recommendations, Measure.of(k, like), part, exclude_seen).means()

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
        from sqlsplit.features.comparison.metrics import ACCURACY
        from sqlsplit.features.evaluation.inputs import named
        from sqlsplit.features.evaluation.scoring import Measure

        self._state.log.rows.duckdb("evaluate_users, unlike split.task().score,")
        measure = Measure.of(k, like, ACCURACY)
        scores = self._scores(recommendations, measure, part, exclude_seen)
        keys = ["user_id", "target_id"] if scores.task.per == "target" else ["user_id"]
        return named(self._state.log, scores.by_query().select([*keys, *measure.columns]))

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
        lists = Task(self._task(part, False, exclude_seen)).baseline(name, k, window=window)
        if not isinstance(lists, pa.Table):
            return lists.drop("query_index").withMetadata("rank", {})
        return lists.select(range(1, 4)).replace_schema_metadata()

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
        against: Text | None = None,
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
            against: Test each model against this one, and give the differences.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.compare({"mine": {1: [7, 8]}}, metrics=["mrr"]).table["mean"].to_pylist()
        [0.5, 0.0, 0.0, 0.0, 0.0]
        """
        from sqlsplit.features.comparison.metrics import ACCURACY
        from sqlsplit.features.evaluation import comparing
        from sqlsplit.features.evaluation.scoring import Measure

        measure = Measure.of(k, like, metrics, ACCURACY, ACCURACY)
        given, by_target = comparing.opened_alike(self._state, models)
        task = self._scoring_task(part, by_target, exclude_seen, given.values())
        return comparing.compare(task, given, measure, baselines, by, True, against=against)

    def _scores(self, source: Any, measure: Measure, part: Scored, exclude_seen: bool) -> Scores:
        from sqlsplit.features.evaluation.lists import is_by_target, opened
        from sqlsplit.features.evaluation.scoring import Scores

        self._task(part).need_rows()
        source = opened(self._state, source, of_split=True)
        task = self._scoring_task(part, is_by_target(source), exclude_seen, [source])
        return Scores.of(task, source, measure, of_split=True)

    def _scoring_task(
        self, part: Scored, by_target: bool, exclude_seen: bool, sources: Iterable[Any]
    ) -> TaskState:
        from sqlsplit.features.evaluation.arrays import warn_of_order

        task = self._task(part, by_target, exclude_seen)
        task.need_rows()
        task.warn_of_seen_targets()
        if part in self._listed_by_target:
            warn_of_order(self._task(part, True), sources)
        return task
