"""A log large enough for every shortcut gives the rows of its script, which has none."""

import pickle

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlsplit
from sqlsplit.core.speed import FEW_ROWS

CALLS = {
    "last row": lambda log: sqlsplit.leave_last_out(log),
    "last rows": lambda log: sqlsplit.leave_last_out(log, 2, validation=1).drop_seen(),
    "user ratio": lambda log: sqlsplit.user_ratio(log, 0.2, validation=0.1),
    "time cut": lambda log: sqlsplit.time_cut(log, 0.1, validation=0.1).drop_cold(),
    "held-out users": lambda log: sqlsplit.holdout_users(log.dedup().drop_repeats()),
    "sessions": lambda log: sqlsplit.leave_last_out(log.sessionize(5), session="session_id"),
    "random rows": lambda log: sqlsplit.random_split(log, 0.1, validation=0.2),
    "cleaned": lambda log: sqlsplit.time_cut(
        log.where("item_id < 9").k_core(3), 0.2, look_ahead=True
    ),
    "last targets": lambda log: sqlsplit.time_cut(log, 0.1, validation=0.1, gap=9, target="last"),
    "eligible": lambda log: sqlsplit.leave_last_out(log.derive(low="item_id < 60"), eligible="low"),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    size, rng = FEW_ROWS + 10_000, np.random.default_rng(0)
    columns = {
        # Many users have one row or two, and a few have thousands, with many equal times.
        "user_id": (rng.random(size) ** 4 * size // 4).astype(int),
        "item_id": rng.integers(300, size=size),
        "timestamp": rng.integers(-500, 500, size=size),
        "row": np.arange(size),
        # The names of the arrays that are put beside rows in memory.
        "part": rng.integers(2, size=size),
        "kept": rng.integers(2, size=size),
    }
    path = tmp_path_factory.mktemp("large") / "log.parquet"
    pq.write_table(pa.table(columns), path)
    return path


@pytest.mark.sampled(8)
@pytest.mark.parametrize("name", CALLS)
def test_shortcuts_change_no_row(path, name):
    split, of_file = (CALLS[name](sqlsplit.read(log)) for log in (pq.read_table(path), path))
    connection = duckdb.connect()
    connection.execute(of_file.sql).fetchall()
    assert split.test.num_rows
    assert split.labels.equals(of_file.labels)
    for part in ("train", "validation", "test", "context", "dropped"):
        found = connection.sql(f"SELECT row FROM split WHERE split = '{part}' ORDER BY row")
        assert getattr(split, part)["row"].to_pylist() == [row for (row,) in found.fetchall()]


@pytest.mark.slow
def test_rows_in_memory_give_what_a_file_gives_after_the_split(path):
    def results(log):
        kept = log.where("item_id < 9").derive(below="user_id - 5")
        split = sqlsplit.leave_last_out(kept, validation=1).drop_cold()
        popular = split.baseline("popular", k=3)
        return [
            split.evaluate(popular, k=2),
            split.audit().counts(),
            split.encode().fingerprint(),
            pickle.loads(pickle.dumps(split)).history("validation"),
            popular,
        ]

    assert results(sqlsplit.read(pq.read_table(path))) == results(sqlsplit.read(path))


def test_the_script_of_rows_in_memory_has_no_shortcut(path):
    interactions = pq.read_table(path)
    split = sqlsplit.leave_last_out(sqlsplit.read(interactions).dedup()).drop_cold()
    connection = duckdb.connect()
    connection.from_arrow(interactions).create("interactions")
    found = connection.execute(split.sql).fetchnumpy()["split"]
    assert found.tolist() == split.labels["split"].to_pylist()


@pytest.mark.parametrize("size", [6, None])
def test_a_window_with_no_order_sees_the_input_order(path, size):
    table = pq.read_table(path).slice(0, size)
    for log in (table, *([] if size else [path])):
        kept = sqlsplit.read(log).where("row % 3 <> 0").derive(place="row_number() OVER ()")
        assert kept.table["place"].to_pylist() == list(range(1, kept.table.num_rows + 1))
        assert kept.where("row_number() OVER () <= 3").table["row"].to_pylist() == [1, 2, 4]
