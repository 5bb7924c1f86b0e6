"""The methods of `Split` that score a model."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from sqlsplit.core.arguments import Column, Positive, Seed, Text, checked
from sqlsplit.core.errors import SplitError
from sqlsplit.front.split.inputs import Inputs
from sqlsplit.front.task import Task
from sqlsplit.front.task.scoring import Baseline

if TYPE_CHECKING:
    from sqlsplit.features.comparison.result import Comparison


class Scoring(Inputs):
    @checked
    def task(
        self,
        part: Literal["train", "validation", "test"] = "test",
        *,
        per: Column = "user",
        exclude_seen: bool | None = None,
        frozen: bool | None = None,
        relevance: Text | None = None,
        negatives: Any = None,
        negatives_by: Literal["uniform", "popularity"] = "uniform",
        candidates: Any = None,
        ids: Literal["split", "log"] = "split",
        sample: Positive | None = None,
        seed: Seed = 0,
        equal_scores: Literal["mean", "id", "worst", "best"] = "mean",
        rating: Column | None = None,
        features: Any = None,
    ) -> Task:
        """Fix the terms of an evaluation once, for every model and baseline.

        Args:
            part: The part whose rows are asked for; train gives training examples.
            per: One query for each user, for each target (a scored row), or for each user and
                value of this column, such as a request or a basket.
            exclude_seen: Take the items that the user has seen out of each list. If unset, true
                unless 1 in 20 of the log's rows repeat a user's earlier item.
            frozen: Histories end at the cut, as for a model that is refreshed nightly. If
                unset, false.
            relevance: A column or SQL expression. Above 0 is relevant, and is the gain in NDCG.
            negatives: Only the relevant items and these compete: a number to draw, or a source.
            negatives_by: Draw every item alike, or in proportion to its rows.
            candidates: Only these compete: scored for a query's own rows, a source of them by
                query, or a catalogue of items with optional available_from and available_until.
            ids: Whether negatives and candidates hold an encoded split's indexes or the log's ids.
            sample: Only this many of the users, drawn by seed.
            seed: The seed of the sample and of drawn negatives.
            equal_scores: Take each metric's mean over all orders of the items that have one score.
                Or order them by id, or with the relevant ones last (worst) or first (best).
            rating: The column that models predict, for the metrics rmse and mae.
            features: For the metric diversity: a source with a row for each item and feature.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task().evaluate({1: [7, 8]})["mrr"]
        1.0
        """
        from sqlsplit.features.evaluation.preparing import prepare
        from sqlsplit.features.evaluation.terms import Terms

        terms = Terms(
            part=part,
            per=per,
            relevance=relevance,
            negatives_by=negatives_by,
            ids=ids,
            sample=sample,
            seed=seed,
            equal_scores=equal_scores,
            rating=rating,
        )
        sources = {"negatives": negatives, "candidates": candidates, "features": features}
        state = prepare(
            self._state, terms, exclude_seen=exclude_seen, frozen=frozen, sources=sources
        )
        return Task(state, self)

    @checked
    def evaluate(
        self, recommendations: Any, k: int | Sequence[int] = 10, **terms: Any
    ) -> dict[str, float]:
        """Short for `split.task(...).evaluate(...)`, for lists that name their user.

        Args:
            recommendations: A source with users, items and `score` or `rank`, or a dict of each
                user's ranked items.
            k: How many items of each list count. A list of numbers gives keys such as `ndcg@5`.
            terms: Those of `task`, and the other arguments of `Task.evaluate`.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.evaluate({1: [7, 8]}, exclude_seen=False)["mrr"]
        0.5
        """
        _refuse_arrays("evaluate", [recommendations])
        task, others = self._task_and_others(terms)
        return task.evaluate(recommendations, k, **others)

    @checked
    def baseline(self, name: Baseline, k: Positive = 10, **terms: Any) -> pa.Table:
        """Short for `split.task(...).baseline(...)`.

        Args:
            name: Which baseline.
            k: The most items in a list.
            terms: Those of `task`, and the other arguments of `Task.baseline`.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.baseline("popular", exclude_seen=False)["item"].to_pylist()
        [7, 8]
        """
        task, others = self._task_and_others(terms)
        return task.baseline(name, k, **others)

    @checked
    def compare(
        self, models: Mapping[Any, Any], k: int | Sequence[int] = 10, **terms: Any
    ) -> Comparison:
        """Short for `split.task(...).compare(...)`, for lists that name their user.

        Args:
            models: Each model's name, with its recommendations in any form that `evaluate` takes.
            k: How many items of each list count, or a list of such numbers.
            terms: Those of `task`, and the other arguments of `Task.compare`.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.compare({"mine": {1: [8]}}, 1, metrics=["mrr"]).table["mean"][0].as_py()
        1.0
        """
        _refuse_arrays("compare", models.values() if isinstance(models, Mapping) else [])
        task, others = self._task_and_others(terms)
        return task.compare(models, k, **others)

    def _task_and_others(self, given: Mapping[str, Any]) -> tuple[Task, dict[str, Any]]:
        """The task of those arguments that are terms, and the other arguments."""
        names = inspect.signature(self.task).parameters
        task = self.task(**{name: value for name, value in given.items() if name in names})
        return task, {name: value for name, value in given.items() if name not in names}


def _refuse_arrays(method: str, models: Iterable[Any]) -> None:
    from sqlsplit.features.evaluation.arrays import is_by_row

    if any(map(is_by_row, models)):
        raise SplitError(
            "An array or a function does not name its users, so it needs the task whose queries "
            "its rows follow. Make task = split.task(), build the rows from task.queries or "
            f"task.history_matrix(), and call task.{method}(...)."
        )
