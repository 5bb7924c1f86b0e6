"""The methods of `Task` that give a model its input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import Column, Positive, Seed, checked

if TYPE_CHECKING:
    from sqlsplit.features.evaluation.task import TaskState

Batches: TypeAlias = pa.Table | pa.RecordBatchReader


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    _state: TaskState
    # A `Split`, whose module imports this one.
    split: Any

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
            streams.sequences(histories, self.queries) if stream else histories.beside(self.queries)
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
