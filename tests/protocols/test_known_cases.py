"""Small logs with answers that can be checked by eye, in Python and in the DuckDB CLI."""

from collections import Counter
from datetime import UTC, datetime

import duckdb
import pyarrow as pa
import pytest
import reference
from comparing import log_of, quietly, rows_of
from shell import call, outcomes

import sqlsplit

SAMPLE = pa.table(
    {
        "user_id": [1, 1, 1, 2, 2, 3, 3, 3, 3, 4],
        "item_id": [101, 102, 103, 101, 104, 102, 103, 105, 106, 107],
        "rating": [5, 4, 3, 4, 5, 2, 5, 4, 3, 5],
        "timestamp": range(978300760, 978300770),
    }
)
NANOS = pa.array([1700000000000000001, 1700000000000000000], pa.timestamp("ns"))
ZONED = [datetime(2021, 2, 28, 20, tzinfo=UTC), datetime(2021, 3, 2, tzinfo=UTC)]


def log(pairs, times):
    """`pairs` is like "ua ub": a user and an item each."""
    users, items = zip(*pairs.split(), strict=True)
    return pa.table({"user_id": users, "item_id": items, "timestamp": times})


def one_user(size):
    return log_of([("u", time, time) for time in range(1, size + 1)])


def last(table, expected, **arguments):
    return "leave_last_out", table, arguments, expected


AT_CUT = log("ua va vb uc", [9, 10, 11, 10])
TIED = log("ua uz um", [1, 5, 5])
# Each is a protocol, a log, arguments, and the outcome of each row.
CASES = {
    "sample": last(SAMPLE, "train train test train test train train train test short_user"),
    "seconds": last(log("ub ua", [1700000050, 1700000010]), "test train"),
    "nanoseconds": last(log("ub ua", NANOS), "test train"),
    "ties": last(TIED, "train train test"),
    "tie columns": last(TIED, "train test train", ties=["item_id"]),
    "ties keep the size": last(log("ua ub uc ud", [7] * 4), "train train test test", n=2),
    "identical rows": last(log("ua ua", [1, 1]), "train test", copies="keep"),
    "a copy of the target": last(log("ua ub ub", [1, 2, 2]), "train duplicate test"),
    "off by one": last(log("ua ub va", [1, 2, 1]), "train test short_user"),
    "missing time": last(log("ua ub uc", [1, None, 2]), "train missing_time test"),
    "no rows": last(SAMPLE.slice(0, 0), ""),
    "one-row users": last(log("ua va", [1, 2]), "short_user short_user"),
    "at the cut": ("time_cut", AT_CUT, {"cutoff": 10}, "train test test test"),
    "boundary": ("time_cut", AT_CUT, {"cutoff": 10, "boundary": "train"}, "train train test train"),
    "float shares": (
        "user_ratio",
        one_user(10),
        {"test": 0.1, "validation": 0.2},
        "train " * 7 + "validation validation test",
    ),
    "seven percent": ("user_ratio", one_user(100), {"test": 0.07}, "train " * 93 + "test " * 7),
    "zone": ("time_cut", log("ua ub", ZONED), {"cutoff": "2021-03-01"}, "train test"),
    "zoned cutoff with no seconds": (
        "time_cut",
        log("ua ub", ZONED),
        {"cutoff": "2021-03-02T05:00+05:30"},
        "train test",
    ),
    "zoned cutoff in nanoseconds": (
        "time_cut",
        log("ub ua", NANOS),
        {"cutoff": "2023-11-14T23:13:20.000000001+01:00"},
        "test train",
    ),
    "nanosecond duration": ("last_window", log("ub ua", NANOS), {"duration": "1ns"}, "test train"),
    "zoned nanoseconds": last(log("ub ua", NANOS.cast(pa.timestamp("ns", "UTC"))), "test train"),
}


@pytest.mark.parametrize("kind", CASES)
def test_in_python(kind):
    name, table, arguments, expected = CASES[kind]
    with quietly():
        split = getattr(sqlsplit, name)(table, **arguments)
    labelled = list(zip(rows_of(table), expected.split(), strict=True))
    for part in reference.PARTS[:-1]:
        assert getattr(split, part).schema == table.schema
        assert rows_of(getattr(split, part)) == [row for row, label in labelled if label == part]
    dropped = [(*row, label) for row, label in labelled if label not in reference.PARTS]
    assert rows_of(split.dropped) == dropped


@pytest.mark.slow
def test_in_the_cli_on_any_threads_and_zone(shell):
    # Before 2.0, a DuckDB table cannot hold nanoseconds with a zone.
    kinds = [
        k for k in CASES if k != "zoned nanoseconds" or not duckdb.__version__.startswith("1.")
    ]
    queries = [
        (f"SET threads = {threads};", call(name, shell.table(table), **arguments))
        for (name, table, arguments, _), threads in zip(
            map(CASES.get, kinds), [1, 4] * 50, strict=False
        )
    ]
    for kind, result in zip(kinds, shell.run(queries, TZ="Asia/Tokyo"), strict=True):
        assert outcomes(result) == CASES[kind][3].split(), kind
        assert rows_of(result.drop_columns(["split", "drop_reason", "sqlsplit"])) == rows_of(
            CASES[kind][1]
        )


def chained(first, second):
    return f"WITH first_step AS ({first}) FROM {second}('first_step')"


@pytest.mark.slow
def test_cold_rows(shell):
    table = log("ua vb ub uc wa", [1, 2, 6, 7, 8])
    split = sqlsplit.time_cut(table, cutoff=5).drop_cold()
    assert rows_of(split.test) == [("u", "b", 6)]
    assert split.dropped["drop_reason"].to_pylist() == ["cold_item", "cold_user"]
    assert rows_of(sqlsplit.leave_last_out(SAMPLE).drop_cold().test) == [(1, 103, 3, 978300762)]
    cuts = [
        call("time_cut", shell.table(table), cutoff=5),
        call("leave_last_out", shell.table(SAMPLE)),
    ]
    small, sample = map(outcomes, shell.run([chained(cut, "drop_cold") for cut in cuts]))
    assert small == ["train", "train", "test", "cold_item", "cold_user"]
    assert [pos for pos, outcome in enumerate(sample) if outcome == "test"] == [2]


def test_a_repeated_pair(shell):
    table = log("ua ub ua", [1, 2, 3])
    split = sqlsplit.leave_last_out(table)
    assert (rows_of(split.test), split.audit().counts()["seen_rows"]) == ([("u", "a", 3)], 1)
    assert rows_of(sqlsplit.leave_last_out(sqlsplit.read(table).dedup()).test) == [("u", "b", 2)]
    name = shell.table(table)
    audit, deduped = shell.run(
        [
            chained(call("leave_last_out", name), "audit"),
            chained(call("dedup", name), "leave_last_out"),
        ]
    )
    assert (audit["seen_rows"].to_pylist(), outcomes(deduped)) == ([1], ["train", "test"])


@pytest.mark.slow
def test_the_future_of_others(shell):
    table = log("ua ub vb vc", [1, 2, 8, 9])
    splits = sqlsplit.leave_last_out(table), sqlsplit.time_cut(table, cutoff=9)
    calls = call("leave_last_out", name := shell.table(table)), call("time_cut", name, cutoff=9)
    counts = [split.audit().counts() for split in splits]
    counts += [each.to_pylist()[0] for each in shell.run([chained(c, "audit") for c in calls])]
    assert [(each["future_rows"], each["rows"]) for each in counts] == [(1, 2), (0, 1)] * 2


def test_k_core_runs_to_its_fixed_point(shell):
    table = log("ua ub va vb wb wc xc xd", range(8))
    [result] = shell.run([call("k_core", shell.table(table), k=2)])
    result = result.drop_columns("sqlsplit")
    assert rows_of(result) == rows_of(sqlsplit.read(table).k_core(2).table) == rows_of(table)[:4]


def test_hashed_ties_favour_no_item(shell):
    rows = [(user, item, 7) for user in range(1000) for item in (1, 2, 3)]
    tables = log_of(rows), log_of(rows[::-1])
    tests = [set(rows_of(sqlsplit.leave_last_out(table, ties="hash").test)) for table in tables]
    calls = [call("leave_last_out", shell.table(table), ties="hash") for table in tables]
    results = shell.run([f"SELECT #1, #2, #3 {each} WHERE split = 'test'" for each in calls])
    assert all(set(other) == tests[0] for other in [tests[1], *map(rows_of, results)])
    sizes = Counter(item for _, item, _ in tests[0])
    assert all(290 < sizes[item] < 380 for item in (1, 2, 3))


@pytest.mark.slow
def test_a_draw_is_made_once(shell):
    table = duckdb.sql(
        "SELECT range // 2 AS user_id, range AS item_id, 0 AS timestamp FROM range(400000)"
    ).to_arrow_table()
    tests = []
    for threads in (1, 4):
        connection = duckdb.connect(config={"threads": threads})
        split = sqlsplit.random_split(table, 0.5, per_user=True, connection=connection)
        train, test = (set(part["item_id"].to_pylist()) for part in (split.train, split.test))
        assert (len(train), len(test), train & test) == (200_000, 200_000, set())
        tests.append(test)
    query = call("random_split", shell.table(table), test=0.5, per_user=True)
    [result] = shell.run([("SET threads = 4;", f"SELECT item_id {query} WHERE split = 'test'")])
    assert tests[0] == tests[1] == set(result["item_id"].to_pylist())
