"""Writing finishes when its rows do not fit the memory limit."""

import duckdb
import numpy as np
import pyarrow.parquet as pq

import sqlsplit

ROWS, USERS = 3_000_000, 1000


def log_under(limit, folder):
    rows = f"SELECT range % {USERS} user_id, range // {USERS} item_id, range ts FROM range({ROWS})"
    duckdb.sql(rows).write_parquet(str(folder / "log.parquet"))
    settings = {"memory_limit": limit, "threads": 1, "temp_directory": str(folder / "spill")}
    return sqlsplit.read(folder / "log.parquet", connection=duckdb.connect(config=settings))


def test_the_outcomes_of_a_log_that_is_mostly_dropped(tmp_path):
    log = log_under("80MB", tmp_path).where("item_id < 2")
    sqlsplit.leave_last_out(log).write(tmp_path / "split")
    positions = pq.read_table(tmp_path / "split" / "outcomes.parquet")["pos"]
    assert np.array_equal(positions, np.arange(USERS, ROWS))


def test_adjacency_lists_that_are_made_in_several_ranges(tmp_path):
    sqlsplit.leave_last_out(log_under("120MB", tmp_path)).write(tmp_path / "split", "lightgcn")
    items = " ".join(map(str, range(ROWS // USERS - 1)))
    lines = (tmp_path / "split" / "train.txt").read_text().splitlines()
    assert lines == [f"{user} {items}" for user in range(USERS)]
