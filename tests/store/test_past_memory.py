"""Calls finish when their rows do not fit the memory limit."""

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

import sqlsplit

ROWS, USERS = 3_000_000, 1000


def log_under(limit, folder):
    rows = f"SELECT range % {USERS} user_id, range // {USERS} item_id, range ts FROM range({ROWS})"
    duckdb.sql(rows).write_parquet(str(folder / "log.parquet"))
    settings = {"memory_limit": limit, "threads": 1, "temp_directory": str(folder / "spill")}
    return sqlsplit.read(folder / "log.parquet", connection=duckdb.connect(config=settings))


@pytest.mark.slow
def test_the_outcomes_of_a_log_that_is_mostly_dropped(tmp_path):
    log = log_under("80MB", tmp_path).where("item_id < 2")
    sqlsplit.leave_last_out(log).write(tmp_path / "split")
    positions = pq.read_table(tmp_path / "split" / "outcomes.parquet")["pos"]
    assert np.array_equal(positions, np.arange(USERS, ROWS))


@pytest.mark.slow
def test_adjacency_lists_that_are_made_in_several_ranges(tmp_path):
    sqlsplit.leave_last_out(log_under("120MB", tmp_path)).write(tmp_path / "split", "lightgcn")
    items = " ".join(map(str, range(ROWS // USERS - 1)))
    lines = (tmp_path / "split" / "train.txt").read_text().splitlines()
    assert lines == [f"{user} {items}" for user in range(USERS)]


# Under this limit the join with a tenth of the rows just fits, and a window follows it.
@pytest.mark.slow
@pytest.mark.parametrize(
    "last_of_each_user",
    [
        lambda log: sqlsplit.time_cut(log, test=0.1, target="last"),
        lambda log: sqlsplit.time_cut(log, test=0.1).pick_targets("last"),
    ],
)
def test_targets_among_many_held_out_rows(tmp_path, last_of_each_user):
    split = last_of_each_user(log_under("40MB", tmp_path))
    assert np.array_equal(split.test["ts"], np.arange(ROWS - USERS, ROWS))


@pytest.mark.slow
def test_the_history_before_many_held_out_rows(tmp_path):
    split = sqlsplit.time_cut(log_under("40MB", tmp_path), test=0.1)
    by_user = np.arange(ROWS - ROWS // 10).reshape(-1, USERS).T.ravel()
    assert np.array_equal(split.history(stream=True).read_all()["ts"], by_user)
