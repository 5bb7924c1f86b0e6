"""A SciPy sparse matrix of users by items, or its .npz file."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, missing_extra
from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.archives import DAMAGE, limit_of, zip_members


def cells_of(matrix: Any) -> pa.Table:
    """Those that are not zero, by user and item, so that every format gives the same rows."""
    if matrix.ndim != 2:
        raise SplitError(f"A matrix of users by items has 2 dimensions, not {matrix.ndim}.")
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    ids = {"user_id": cells.row.astype("int64"), "item_id": cells.col.astype("int64")}
    return pa.table({**ids, "value": cells.data}).sort_by([(name, "ascending") for name in ids])


def from_npz(engine: DuckDB, files: Sequence[Path]) -> Rows:
    tables = [_loaded(file) for file in files]
    try:
        return from_table(engine, pa.concat_tables(tables, promote_options="permissive"))
    except pa.ArrowException as error:
        raise SplitError(f"{files[0]} and the files after it do not agree: {error}") from None


def _loaded(file: Path) -> pa.Table:
    try:
        from scipy.sparse import load_npz
    except ImportError:
        raise missing_extra(f"The sparse matrix {file}", "scipy", "stats") from None
    try:
        with zipfile.ZipFile(file) as zipped:
            zip_members(file, zipped, limit_of(file))
        # It loads no pickle.
        matrix = load_npz(file)
        # SciPy's compiled code trusts the indices.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return cells_of(matrix)
    except SplitError:
        raise
    except (*DAMAGE, KeyError, TypeError, MemoryError, pa.ArrowException) as error:
        raise SplitError(
            f"Cannot read {file} as a matrix that scipy.sparse.save_npz wrote: {error}"
        ) from None
