"""`load`."""

from __future__ import annotations

from typing import Any

from sqlsplit.arguments import checked
from sqlsplit.engine.connections import Connection
from sqlsplit.source.locations import locate
from sqlsplit.split import Split
from sqlsplit.store import loading
from sqlsplit.store.manifest import Folder


@checked
def load(folder: Folder, *, filesystem: Any = None, connection: Connection | None = None) -> Split:
    """Open a split that was written as Parquet, CSV or TSV, after checking its files.

    Args:
        folder: The folder that `Split.write` filled: a path, or an s3:// or gs:// URL.
        filesystem: The pyarrow or fsspec file system that holds it.
        connection: Your DuckDB connection, for its memory limit and threads.

    >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
    >>> split.write("splits/example", overwrite=True)
    >>> sqlsplit.load("splits/example").test.num_rows
    1
    """
    return Split(loading.open_split(locate(folder, filesystem), connection))
