"""`Task`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import Column, Duration, Positive, Seed, Text, checked
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rules.binding import bind

if TYPE_CHECKING:
    from sqlsplit.features.comparison.result import Comparison
    from sqlsplit.features.evaluation.task import TaskState

Like: TypeAlias = Literal["recbole", "replay", "lenskit", "rectools", "mult-vae", "dacrema"]
Baseline: TypeAlias = Literal["popular", "recent", "repeat", "next"]
Batches: TypeAlias = pa.Table | pa.RecordBatchReader


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """The terms of an evaluation: queries, each of which asks for one ranked list.

    `Split.task` makes one. All that a model gets and returns is in the order of `queries`.

    >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
    >>> split.task().sequences().to_pylist()
    [{'query_index': 0, 'user': 1, 'ts': 2, 'history': [7]}]
    """

    _state: TaskState

    @cached_property
    def queries(self) -> pa.Table:
        """`query_index`, the user, `target_id` or the `per` column, and the query's time."""
        from sqlsplit.features.evaluation import inputs

        return inputs.queries(self._state)

    @cached_property
    def targets(self) -> pa.Table:
        """`query_index`, each relevant item and its `relevance`."""
        from sqlsplit.features.evaluation import inputs

        return inputs.by_item(self._state, self._state.targets, "relevance")

    @cached_property
    def candidates(self) -> pa.Table | None:
        """`query_index` and each item that competes. None if all items do, or a catalogue."""
        from sqlsplit.features.evaluation import inputs

        return self._state.candidates and inputs.by_item(self._state, self._state.candidates)

    @checked
    def sequences(
        self,
        max_length: Positive | None = None,
        columns: Sequence[str] | None = None,
        stream: bool = False,
    ) -> Batches:
        """`queries`, each with its `history`: a list of items, oldest first.

        Args:
            max_length: Keep only this many of the latest items.
            columns: Further columns of the history's rows, each as a list `history_NAME`.
            stream: Give a RecordBatchReader in place of a table, for data larger than memory.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().sequences(columns=["ts"])["history_ts"].to_pylist()
        [[1]]
        """
        from sqlsplit.features.evaluation import inputs, streams

        histories = inputs.Histories.of(self._state, max_length, columns)
        if stream:
            self._state.log.rows.duckdb("stream=True")
        elif self._state.on_spark:
            return histories.as_frame()
        return (
            streams.sequences(histories, [self.queries])
            if stream
            else histories.beside(self.queries)
        )

    @checked
    def padded(self, max_length: Positive, pad: Seed = 0) -> Any:
        """Of an encoded split: the histories as a NumPy array, padded on the left.

        Args:
            max_length: The array's width. A longer history loses its oldest items.
            pad: What fills the empty places. It must be no item's index.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode(1).task().padded(3).tolist()
        [[0, 0, 1]]
        """
        from sqlsplit.features.evaluation import inputs

        return inputs.padded(self._state, max_length, pad)

    @checked
    def history_matrix(self, value: Column | None = None) -> Any:
        """Of an encoded split: the histories as a queries by items SciPy CSR array.

        Args:
            value: The column to sum; rows are counted if it is unset.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode().task().history_matrix().toarray().tolist()
        [[1.0, 0.0]]
        """
        from sqlsplit.features.evaluation import matrices

        return matrices.of_history(self._state, value)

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
    def baseline(
        self, name: Baseline, k: Positive = 10, *, window: Duration | None = None
    ) -> pa.Table:
        """Lists from train and each query's own history: `query_index`, user, item and `rank`.

        Args:
            name: The items with the most train rows (popular), the same at train's end (recent),
                the user's own (repeat), or what followed the history's last item in train (next).
            k: The most items in a list.
            window: How far back recent looks. If unset, to the latest tenth of train's rows.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().baseline("popular").to_pylist()
        [{'query_index': 0, 'user': 1, 'item': 7, 'rank': 1}]
        """
        from sqlsplit.features.evaluation import baselines

        given = bind(self._state.log, Task.baseline, {"name": name, "k": k, "window": window})
        return baselines.as_table(self._state, name, k, given["window"])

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

    @checked
    def summary(self) -> dict[str, Any]:
        """The terms; counts of queries, targets and candidates; and what the targets are like.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().summary()["cold_share"]
        1.0
        """
        from sqlsplit.features.evaluation import describing

        return describing.summary(self._state)

    @checked
    def describe(self, format: Literal["markdown", "latex"] = "markdown") -> str:
        """For a paper: a paragraph that states the terms.

        Args:
            format: The markup.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().describe()[:45]
        'We ranked items for 1 query from the test set'
        """
        from sqlsplit.features.evaluation import describing

        return describing.describe(self._state, format)

    @checked
    def fingerprint(self) -> str:
        """A short digest of train, and of each query's user, history, targets and candidates.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().fingerprint() == split.encode().task().fingerprint()
        True
        """
        from sqlsplit.features.evaluation import describing

        return describing.fingerprint(self._state)

    def __len__(self) -> int:
        return self._state.size

    def __repr__(self) -> str:
        from sqlsplit.features.evaluation import describing

        return describing.as_text(self._state)

    def __reduce__(self) -> tuple[Any, ...]:
        return Task, (self._state,)

    def __deepcopy__(self, memo: object) -> Task:
        return Task(self._state)
