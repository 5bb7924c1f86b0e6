"""The methods of `Split` that give a model its input."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal, Self

import pyarrow as pa

from sqlsplit.arguments import Column, Natural, Positive, Seed, checked
from sqlsplit.evaluation import encoding, targets
from sqlsplit.evaluation import negatives as sampled
from sqlsplit.log import masks
from sqlsplit.parts.state import Part, Scored
from sqlsplit.split.parts import Parts


class Inputs(Parts):
    @checked
    def history(self, part: Scored = "test") -> pa.Table:
        """Each scored user's rows before their first scored row: by user, then in time order.

        Args:
            part: The scored part.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.history()["item"].to_pylist()
        [7]
        """
        positions = targets.history(self._state, part)
        return masks.take(self._whole.rows, positions)

    @checked
    def sequences(
        self,
        part: Literal["train", "validation", "test"] = "test",
        max_length: Positive | None = None,
    ) -> pa.Table:
        """The part's rows, each with its `target_id` and the user's earlier items as `history`.

        Args:
            part: Which part.
            max_length: Keep only this many of the latest items.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.sequences()["history"].to_pylist()
        [[7]]
        """
        lists = targets.sequences(self._state, part, max_length)
        return targets.with_lists(self._state, getattr(self, part), lists)

    @checked
    def negatives(
        self,
        n: Positive,
        *,
        part: Scored = "test",
        by: Literal["uniform", "popularity"] = "uniform",
        seed: Seed = 0,
    ) -> pa.Table:
        """The part's rows, each with its `target_id` and a list of `negatives`.

        Metrics over sampled negatives can reorder models.

        Args:
            n: How many distinct train items, none of which the user ever touched.
            part: The scored part.
            by: Whether every item is as likely, or in proportion to its train rows.
            seed: The seed of the draw.

        >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 9, 8], "ts": [1, 2, 3, 4]}
        >>> sqlsplit.leave_last_out(log).negatives(1)["negatives"].to_pylist()
        [[9], [7]]
        """
        lists = sampled.negatives(self._state, part, n, by, seed)
        return targets.with_lists(self._state, getattr(self, part), lists)

    @checked
    def encode(self, start: Natural = 0) -> Self:
        """The same split with contiguous integer ids: train's first, each group sorted.

        Args:
            start: The first index.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.encode(1).test["item"].to_pylist()
        [2]
        """
        return type(self)(encoding.encode(self._state, start))

    @cached_property
    def user_map(self) -> pa.Table:
        """Of an encoded split: each user's original `id` and `index`."""
        return encoding.id_map(self._state, "user")

    @cached_property
    def item_map(self) -> pa.Table:
        """Of an encoded split: each item's original `id` and `index`."""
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
        return encoding.matrix(self._state, part, value)
