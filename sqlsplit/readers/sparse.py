"""A SciPy sparse matrix of users by items, or its .npz file."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, missing_extra
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.limits import CELL_BYTES, check_unpacked
from sqlsplit.readers.locations import reaching
from sqlsplit.readers.parquet import from_files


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
    tables = {file: _loaded(file) for file in files}
    schemas = {file: table.schema for file, table in tables.items()}
    return from_files(engine, schemas, lambda file: [tables[file]])


def _loaded(file: Path) -> pa.Table:
    try:
        from scipy.sparse import load_npz
    except ImportError:
        raise missing_extra(f"The sparse matrix {file}", "scipy", "stats") from None
    advice = "Load it with SciPy, and pass the matrix"
    with reaching(file, advice="Only a matrix that scipy.sparse.save_npz wrote can be read."):
        with zipfile.ZipFile(file) as zipped:
            check_unpacked(file, sum(each.file_size for each in zipped.infolist()), advice)
        # It loads no pickle.
        matrix = load_npz(file)
        # To unpack diagonals takes memory for each row and column, however few they reach.
        cells = matrix.data.size + (sum(matrix.shape) if matrix.format == "dia" else 0)
        check_unpacked(file, cells * CELL_BYTES, advice)
        # SciPy's compiled code trusts the indices.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return cells_of(matrix)
