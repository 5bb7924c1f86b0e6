"""The methods of `Task` that hand it on."""

from __future__ import annotations

from typing import Any

from sqlsplit.core.arguments import Columns, Folder, Positive, checked
from sqlsplit.front.task.inputs import Inputs


class Storing(Inputs):
    @checked
    def write(
        self,
        folder: Folder,
        *,
        overwrite: bool = False,
        max_length: Positive | None = None,
        columns: Columns | None = None,
        filesystem: Any = None,
    ) -> None:
        """Write the split, the terms and `queries.parquet`, all or nothing. `load` opens them.

        Args:
            folder: Where to: a path, or an s3:// or gs:// URL.
            overwrite: Replace what an earlier run wrote there.
            max_length: In queries.parquet, keep only this many of a history's latest items.
            columns: In queries.parquet, further columns of the history's rows.
            filesystem: The pyarrow or fsspec file system to write to.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.task(frozen=True).write("tasks/example")
        >>> sqlsplit.load("tasks/example").summary()["terms"]["frozen"]
        True
        """
        from sqlsplit.features.evaluation import storing
        from sqlsplit.readers.locations import locate

        self._state.log.rows.duckdb("Writing a task")
        sequences = self.sequences(max_length, columns, stream=True)
        storing.write(self._state, sequences, locate(folder, filesystem), overwrite=overwrite)

    @checked
    def recipe(self) -> str:
        """TOML from which `run` makes this task again, and checks it. It holds no row.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> "frozen = true" in split.task(frozen=True).recipe()
        True
        """
        from sqlsplit.features.evaluation.storing import record_of
        from sqlsplit.features.recipes.recorded import toml_of

        return toml_of(self._state.split, record_of(self._state))
