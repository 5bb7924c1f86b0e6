"""The methods of `Split` that give a model its input."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import pyarrow as pa

from sqlsplit.core.arguments import Column, Natural, Positive, Seed, checked
from sqlsplit.core.catalogue import AFTER, listed
from sqlsplit.core.rows import masks
from sqlsplit.core.split.state import Part, Scored
from sqlsplit.front.split.parts import Parts
from sqlsplit.front.task import Batches

if TYPE_CHECKING:
    from sqlsplit.features.evaluation.task import TaskState


class Inputs(Parts):
    @checked
    def users(self, part: Part = "test") -> pa.Array:
        """The part's distinct users, sorted. The rows of an array of scores follow them.

        Args:
            part: Which part.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.users().to_pylist()
        [1]
        """
        from sqlsplit.features.evaluation import inputs

        return inputs.users(self._state, part)

    @checked
    def history(self, part: Scored = "test", *, stream: bool = False) -> Batches:
        """Each scored user's rows before their first scored row: by user, then in time order.

        Args:
            part: The scored part.
            stream: Give a RecordBatchReader in place of a table, for data larger than memory.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.history()["item"].to_pylist()
        [7]
        """
        from sqlsplit.features.evaluation import inputs, streams

        task = self._task(part)
        positions = inputs.positions(task)
        if stream:
            return streams.rows_at(self._state, positions)
        return masks.take(self._whole.rows, task.fetch("engine.all", step=positions)["pos"])

    @checked
    def sequences(
        self,
        part: Literal["train", "validation", "test"] = "test",
        max_length: Positive | None = None,
        *,
        within_session: bool = True,
        stream: bool = False,
    ) -> Batches:
        """The part's rows, each with its `target_id` and the user's earlier items as `history`.

        Args:
            part: Which part.
            max_length: Keep only this many of the latest items.
            within_session: If false, a history ends where its target's session begins.
            stream: Give a RecordBatchReader in place of a table, for data larger than memory.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.sequences()["history"].to_pylist()
        [[7]]
        """
        from sqlsplit.features.evaluation import inputs, streams

        state = self._state
        histories = inputs.Histories(inputs.by_target(state, part, within_session), max_length)
        self._listed_by_target.add(part)
        if stream:
            return streams.sequences(histories, streams.numbered(state, part, "history"))
        return histories.beside(inputs.numbered(state, getattr(self, part), 0, "history"))

    @checked
    def negatives(
        self,
        n: Positive,
        *,
        part: Scored = "test",
        by: Literal["uniform", "popularity"] = "uniform",
        seed: Seed = 0,
        stream: bool = False,
    ) -> Batches:
        """The part's rows, each with its `target_id` and a list of `negatives`.

        Metrics over sampled negatives can reorder models.

        Args:
            n: How many distinct train items, none of which the user ever touched.
            part: The scored part.
            by: Whether every item is as likely, or in proportion to its train rows.
            seed: The seed of the draw.
            stream: Give a RecordBatchReader in place of a table, for data larger than memory.

        >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 9, 8], "ts": [1, 2, 3, 4]}
        >>> sqlsplit.leave_last_out(log).negatives(1)["negatives"].to_pylist()
        [[9], [7]]
        """
        from sqlsplit.features.evaluation import inputs, streams
        from sqlsplit.features.evaluation.negatives import negatives

        lists = negatives(self._state, part, n, by, seed)
        self._listed_by_target.add(part)
        if stream:
            return streams.negatives(self._state, part, lists, n)
        rows = inputs.numbered(self._state, getattr(self, part), 0, "negatives")
        return inputs.with_negatives(self._state, rows, lists)

    @listed(AFTER)
    @checked
    def encode(
        self,
        start: Natural = 0,
        *,
        ids: Literal["all", "cleaned"] = "all",
        order: Literal["sorted", "first_seen"] = "sorted",
    ) -> Self:
        """The same split with contiguous integer ids: train's first, each group sorted.

        Args:
            start: The first index.
            ids: Number all ids of the input, or only those that survived cleaning.
            order: With first_seen, number ids as they first appear in the input.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode(1).test["item"].to_pylist()
        [2]
        """
        from sqlsplit.features import encoding

        return type(self)(encoding.encode(self._state, start, ids, order))

    @cached_property
    def user_map(self) -> pa.Table:
        """Of an encoded split: each user's original `id` and `index`."""
        from sqlsplit.features import encoding

        return encoding.id_map(self._state, "user")

    @cached_property
    def item_map(self) -> pa.Table:
        """Of an encoded split: each item's original `id` and `index`."""
        from sqlsplit.features import encoding

        return encoding.id_map(self._state, "item")

    @checked
    def matrix(self, part: Part = "train", value: Column | None = None) -> Any:
        """Of an encoded split: a users by items SciPy CSR array, with repeats summed.

        Args:
            part: Which part.
            value: The column to sum; rows are counted if it is unset.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode().matrix().shape
        (1, 2)
        """
        from sqlsplit.features.evaluation import matrices

        return matrices.of_part(self._state, part, value)

    @checked
    def history_matrix(self, part: Scored = "test", value: Column | None = None) -> Any:
        """Of an encoded split: `history(part)` in the shape of `matrix`, to fold users in with.

        Args:
            part: The scored part.
            value: The column to sum; rows are counted if it is unset.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode().history_matrix().toarray().tolist()
        [[1.0, 0.0]]
        """
        from sqlsplit.features.evaluation import matrices

        return matrices.of_history(self._task(part), value, "user_id")

    def _task(self, part: Scored, by_target: bool = False, exclude_seen: bool = False) -> TaskState:
        """The task behind a method of the split, which is prepared once."""
        from sqlsplit.features.evaluation.task import TaskState

        task = TaskState(self._state, part, "target" if by_target else "user", exclude_seen)
        return self._tasks.setdefault((part, by_target, exclude_seen), task)

    @cached_property
    def _tasks(self) -> dict[object, TaskState]:
        return {}

    @cached_property
    def _listed_by_target(self) -> set[str]:
        """The parts of which a model may have got rows in the order of their targets."""
        return set()
