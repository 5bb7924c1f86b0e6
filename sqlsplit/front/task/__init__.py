"""`Task`: a small front, whose methods stand by topic in the modules beside this one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from sqlsplit.core.arguments import checked
from sqlsplit.front.task.scoring import Scoring
from sqlsplit.front.task.storing import Storing


@dataclass(frozen=True, eq=False, repr=False)
class Task(Scoring, Storing):
    """The terms of an evaluation: queries, each of which asks for one ranked list.

    `Split.task` makes one, and `split` is that split. All that a model gets and returns is in the
    order of `queries`.

    >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
    >>> split.task().sequences().to_pylist()
    [{'query_index': 0, 'user': 1, 'ts': 2, 'history': [7]}]
    """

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
        """A short digest of train, the catalogue, and each query's history and answers.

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
        return Task, (self._state, self.split)

    def __deepcopy__(self, memo: object) -> Task:
        return Task(self._state, self.split)
