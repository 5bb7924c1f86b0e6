"""A log large enough for every shortcut gives the rows of its script, which has none."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlsplit
from sqlsplit.engine.scans import FEW_ROWS

CALLS = {
    "last row": lambda log: sqlsplit.leave_last_out(log),
    "last rows": lambda log: sqlsplit.leave_last_out(log, 2, validation=1).drop_seen(),
    "user ratio": lambda log: sqlsplit.user_ratio(log, 0.2, validation=0.1),
    "time cut": lambda log: sqlsplit.time_cut(log, 0.1, validation=0.1).drop_cold(),
    "held-out users": lambda log: sqlsplit.holdout_users(log.dedup().drop_repeats()),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    size, rng = FEW_ROWS + 1000, np.random.default_rng(0)
    columns = {
        # Many users have one row or two, and a few have thousands, with many equal times.
        "user_id": (rng.random(size) ** 4 * size // 4).astype(int),
        "item_id": rng.integers(300, size=size),
        "timestamp": rng.integers(-500, 500, size=size),
        "row": np.arange(size),
    }
    path = tmp_path_factory.mktemp("large") / "log.parquet"
    pq.write_table(pa.table(columns), path)
    return path


@pytest.mark.parametrize("name", CALLS)
def test_shortcuts_change_no_row(path, name):
    split = CALLS[name](sqlsplit.read(pq.read_table(path)))
    connection = duckdb.connect()
    connection.execute(CALLS[name](sqlsplit.read(path)).sql).fetchall()
    assert split.test.num_rows
    for part in ("train", "validation", "test", "context", "dropped"):
        found = connection.sql(f"SELECT row FROM split WHERE split = '{part}' ORDER BY row")
        assert getattr(split, part)["row"].to_pylist() == [row for (row,) in found.fetchall()]
