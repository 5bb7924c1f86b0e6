"""What a log with an order but no time refuses, and what it shows."""

import duckdb
import pyarrow as pa
import pytest

import sqlsplit
from sqlsplit import SplitError

LOG = {"user": [1, 2] * 3, "item": [1, 2, 3, 4, 5, 6]}


@pytest.mark.parametrize(
    "call",
    [
        lambda log: log.sessionize(2),
        lambda log: sqlsplit.last_window(log, 2),
        lambda log: sqlsplit.rolling(log, folds=1, horizon="1d"),
        lambda log: sqlsplit.time_cut(log, cutoff=3),
        lambda log: sqlsplit.time_cut(log, "7d"),
        lambda log: sqlsplit.time_cut(log, 0.3, gap=1),
    ],
)
def test_durations_and_instants_are_refused(call):
    with pytest.raises(SplitError, match=r"needs a time\. An ordered log has none"):
        call(sqlsplit.read(LOG, ordered=True))


def test_lists_have_no_order_across_users(tmp_path):
    (file := tmp_path / "lists.txt").write_text("0 1 2 3\n1 4 5\n")
    log = sqlsplit.read(file, lists=True)
    for call in (sqlsplit.holdout_users, sqlsplit.holdout_items):
        with pytest.raises(SplitError, match="lists=True"):
            call(log, 0.5, by="newest")
    with pytest.raises(SplitError, match="lists=True"):
        sqlsplit.time_cut(log, 0.3)
    assert len(sqlsplit.holdout_users(log, 0.5, fold_in=0.5).context) == 1


def test_an_ordered_split_is_audited_and_drawn(tmp_path):
    split = sqlsplit.leave_last_out(LOG, ordered=True)
    assert split.audit().counts()["user_leaks"] == 0
    split.report(tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("times", [[2021010100, 2021020100], [20210101, 20210130]])
def test_integers_that_read_as_dates_are_told_of_time_format(times):
    with pytest.raises(SplitError, match="time_format"):
        sqlsplit.last_window({"user": [1, 1], "item": [1, 2], "time": times}, "2h")


def test_a_category_keeps_its_order_in_a_snapshot_on_disk(tmp_path):
    steps = pa.array(["view", "cart", "purchase"])
    event = pa.DictionaryArray.from_arrays([2, 0, 1], steps, ordered=True)
    columns = {"user": [1] * 3, "item": list("abc"), "time": [1] * 3, "event": event}
    table = pa.table(columns | {"filler": ["x" * 10**7] * 3})
    connection = duckdb.connect(config={"memory_limit": "100MB", "temp_directory": str(tmp_path)})
    split = sqlsplit.leave_last_out(table.to_reader(), ties=["event"], connection=connection)
    assert split.test["item"].to_pylist() == ["a"]
