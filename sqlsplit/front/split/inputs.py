"""The methods of `Split` that give a model its input."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal, Self

import pyarrow as pa

from sqlsplit.core.arguments import Column, Natural, checked
from sqlsplit.core.catalogue import AFTER, registered
from sqlsplit.core.rows import masks
from sqlsplit.core.split.state import Part, Scored
from sqlsplit.front.split.parts import Parts
from sqlsplit.front.task.inputs import Batches


class Inputs(Parts):
    @checked
    def history(
        self, part: Scored = "test", *, frozen: bool = False, stream: bool = False
    ) -> Batches:
        """The rows of each scored user's history, as a task has it: by user, then in time order.

        Args:
            part: The scored part.
            frozen: Histories end at the cut, as for a model that is refreshed nightly.
            stream: Give a RecordBatchReader in place of a table, for data larger than memory.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.history()["item"].to_pylist()
        [7]
        """
        from sqlsplit.features.evaluation import inputs, streams

        positions = inputs.history_positions(self._state, part, frozen)
        if stream:
            return streams.rows_at(self._state, positions)
        found = self._state.log.engine.fetch("engine.all", step=positions)
        return masks.take(self._whole.rows, found["pos"])

    @registered(AFTER)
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
