"""The parts of a `Split`, as rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn, Self

import pyarrow as pa

from sqlsplit.core.arguments import Text, checked
from sqlsplit.core.engine.connections import Connection, Relation
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.split import tables
from sqlsplit.core.split.state import Part, SplitState


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    _state: SplitState

    @cached_property
    def train(self) -> pa.Table:
        """The rows to fit on."""
        return self._part("train")

    @cached_property
    def validation(self) -> pa.Table:
        """The rows to tune on."""
        return self._part("validation")

    @cached_property
    def test(self) -> pa.Table:
        """The rows to score."""
        return self._part("test")

    @cached_property
    def context(self) -> pa.Table:
        """Rows that precede a scored row, and are neither trained on nor scored."""
        return self._part("context")

    @cached_property
    def dropped(self) -> pa.Table:
        """All other rows, each with its `drop_reason`."""
        return self._part("dropped")

    @cached_property
    def labels(self) -> pa.Table:
        """`split` and `drop_reason` for every input row, in input order."""
        return tables.labels(self._state)

    @checked
    def indices(self, part: Part) -> pa.Array:
        """The positions of a part's rows in the input, from 0.

        Args:
            part: Which part.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [2, 1]})
        >>> split.indices("test").to_pylist()
        [0]
        """
        return tables.indices(self._state, part)

    @checked
    def to_table(
        self, name: Text, *, overwrite: bool = False, connection: Connection | None = None
    ) -> None:
        """Store every input row, with its `split` and `drop_reason`, in your DuckDB connection.

        Args:
            name: The new table, as `table` or `schema.table`.
            overwrite: Replace a table of that name.
            connection: Where to, if not the connection that the log was read with.

        >>> import duckdb
        >>> connection = duckdb.connect()
        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.to_table("labelled", connection=connection)
        >>> connection.sql("SELECT item, split FROM labelled").fetchall()
        [(7, 'train'), (8, 'test')]
        """
        from sqlsplit.features.store.database import to_table

        to_table(self._state, name, overwrite, connection)

    @checked
    def relation(self, part: Part) -> Relation:
        """A part as a DuckDB relation, for data larger than memory.

        Args:
            part: Which part.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.relation("test").aggregate("count(*)").fetchall()
        [(1,)]
        """
        from sqlsplit.features.store.database import relation

        return relation(self._state, part)

    @property
    def sql(self) -> str:
        """A script that gives the same rows in the DuckDB CLI, as the view `split`."""
        return tables.script(self._state)

    def __iter__(self) -> NoReturn:
        raise TypeError(
            "A split has five parts, so it does not unpack. Write train, test = split.train, "
            "split.test, and add .to_pandas() to each for a DataFrame."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._state,)

    def __deepcopy__(self, memo: object) -> Self:
        return type(self)(self._state)

    @cached_property
    def _whole(self) -> tables.Batch:
        [batch] = tables.batches(self._state, whole=True)
        return batch

    def _part(self, part: Part) -> pa.Table:
        state = self._state
        if not isinstance(state.log.rows.engine, DuckDB):
            return state.log.rows.frame("parts.rows", labels=state.labels, part=part, ordered=False)
        if not state.sizes[part]:
            return tables.schema_of(state, part).empty_table()
        return self._whole.part(part)
