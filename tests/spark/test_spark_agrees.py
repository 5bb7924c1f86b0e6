"""Real Spark gives DuckDB's rows."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from comparing import log_of, quietly
from engines import arrow_of, assert_same_parts, assert_same_rows, both, frame_of, small_log
from id_types import ID_COLUMNS, ON_SPARK
from pages import ROOT, run_page
from reference import PARTS

import sqlsplit
from sqlsplit.front import PROTOCOLS

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("distributed")]
CALLS = [
    ("leave_last_out", {"n": 2, "validation": 1}),
    ("leave_last_out", {"session": "timestamp", "short_users": "train"}),
    ("user_ratio", {"test": 0.07, "validation": 0.1, "rounding": "round"}),
    ("last_window", {"duration": "1d", "validation_duration": "2d"}),
    ("time_cut", {"test": 0.1, "validation": 0.1, "gap": "1d", "target": "random", "seed": 3}),
    ("time_cut", {"cutoff": "2017-01-01", "session": "rating", "boundary": "train"}),
    ("rolling", {"folds": 2, "horizon": "90d", "train_window": "900d", "target": "last"}),
    ("holdout_users", {"validation": 0.1, "seed": 5}),
    ("holdout_items", {"by": "newest"}),
    ("random_split", {"validation": 0.1, "seed": 7}),
    ("random_split", {"per_user": True}),
    ("k_fold", {"k": 2}),
    ("k_fold", {"k": 2, "by": "user"}),
]


@pytest.fixture(scope="module")
def logs(spark):
    return both(spark, small_log(), ties="hash", tie_seed=1)


@pytest.fixture(scope="module")
def untied(spark):
    """No user has two rows at one time, so the default ties will do."""
    table = small_log()
    times = [time + n for n, time in enumerate(table["timestamp"].to_pylist())]
    return both(spark, table.set_column(3, "timestamp", [times]))


def test_every_protocol_is_compared():
    assert {name for name, _ in CALLS} == set(PROTOCOLS)


@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_a_protocol_gives_the_same_rows(logs, name, arguments):
    made = [getattr(sqlsplit, name)(log, **arguments) for log in logs]
    on_spark, on_duckdb = (each[-1] if isinstance(each, list) else each for each in made)
    assert on_spark.fingerprint() == on_duckdb.fingerprint()
    assert_same_rows(on_spark.test, on_duckdb.test)


def test_cleaning_the_filters_the_summary_and_the_audit(untied):
    logs = [
        log.where("rating > 2").dedup("last").drop_repeats().k_core(2).sessionize("1h")
        for log in untied
    ]
    assert_same_rows(logs[0].table, logs[1].table)
    assert logs[0].stats() == pytest.approx(logs[1].stats())
    on_spark, on_duckdb = (
        sqlsplit.leave_last_out(log, validation=1).drop_cold().drop_seen() for log in logs
    )
    assert_same_parts(on_spark, on_duckdb)
    assert on_spark.summary() == on_duckdb.summary()
    assert str(on_spark.audit()) == str(on_duckdb.audit())


def test_a_written_split_opens_in_duckdb(untied, tmp_path):
    on_spark, on_duckdb = (sqlsplit.leave_last_out(log, validation=1) for log in untied)
    on_spark.write(tmp_path / "split")
    loaded = sqlsplit.load(tmp_path / "split")
    assert_same_parts(on_spark, loaded)
    assert loaded.history().equals(on_duckdb.history())
    assert on_spark.refit().fingerprint() == loaded.refit().fingerprint()
    on_duckdb.write(tmp_path / "split", overwrite=True)
    assert (tmp_path / "split" / "train.parquet").is_file()


def test_the_audit_of_separate_frames(spark):
    train, test = log_of([(1, "a", 1), (1, "c", 3)]), log_of([("1", "a", 2.5), ("2", "c", 3.0)])
    found = sqlsplit.audit(frame_of(spark, train), frame_of(spark, test))
    assert found.counts() == sqlsplit.audit(train, test).counts()
    assert found.counts()["user_leaks"] == 1


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(1960 + 20 * n, 1, 1, 0, 0, 0, n, UTC) for n in range(5)]),
        pa.array([datetime(1960 + 20 * n, 1, 1, 23) for n in range(5)]),
        pa.array([date(1960 + 20 * n, 1, 1) for n in range(5)]),
        pa.array([-1.25, 0.1, 2.0, 1700000000.123456, float("nan")]),
        pa.array([Decimal("1700000000.000000001") + n for n in range(5)]),
    ],
    ids=lambda times: str(times.type),
)
def test_times_ids_and_names_of_every_kind_draw_alike(spark, times):
    columns = {
        "a `b`.c": ["it's", "\\", "😀", "it's", "it's", None],
        "${user.dir}": [1.0, 2.5, 3.0, 1.0, 4.0, 1.0],
        "select": times.take([0, 1, 2, 0, 4, 3]),
        "split": [None, 1, 2, 3, 4, 5],
    }
    keys = dict(zip(["user", "item", "time"], columns, strict=False))
    with quietly():
        logs = both(spark, pa.table(columns), **keys)
        on_spark, on_duckdb = (sqlsplit.random_split(log, 0.4) for log in logs)
    assert on_spark.fingerprint() == on_duckdb.fingerprint()
    assert sorted(arrow_of(on_spark.test)["split"].to_pylist(), key=str) == sorted(
        on_duckdb.test["split"].to_pylist(), key=str
    )


def test_a_tie_that_would_decide_a_row_is_refused(spark):
    rows = [("u", "a", 1), ("u", "z", 5), ("u", "m", 5)]
    frame = frame_of(spark, log_of(rows))
    with pytest.raises(sqlsplit.SplitError, match=r"User u .* ties='hash'"):
        sqlsplit.leave_last_out(frame)
    assert sqlsplit.leave_last_out(frame, 2).train.collect()[0].item_id == "a"
    assert sqlsplit.leave_last_out(frame, ties=["item_id"]).test.collect()[0].item_id == "z"


def test_a_repeat_that_only_one_order_of_a_tie_makes_is_refused(spark):
    rows = [("u", "m", 1), ("u", "a", 5), ("u", "m", 5), ("u", "z", 5)]
    with pytest.raises(sqlsplit.SplitError, match="ties='hash'"):
        sqlsplit.read(frame_of(spark, log_of(rows))).drop_repeats()


def test_errors_are_plain_and_the_rest_names_duckdb(spark, untied, tmp_path):
    with pytest.raises(sqlsplit.SplitError, match=r"^cutoff=5 is outside the log.*\d\)\.$"):
        sqlsplit.time_cut(untied[0], cutoff=5)
    split = sqlsplit.leave_last_out(untied[0])
    for ask in (
        lambda: split.sql,
        lambda: split.relation("test"),
        split.history,
        split.encode,
        lambda: split.labels,
        lambda: split.indices("test"),
        lambda: split.to_table("labelled"),
        lambda: split.task().evaluate(lambda users: users),
        lambda: split.write(tmp_path / "csv", "csv"),
        lambda: split.write(tmp_path / "elliot", "elliot"),
        lambda: split.report(tmp_path / "report.html"),
    ):
        with pytest.raises(sqlsplit.SplitError, match="needs DuckDB"):
            ask()
    assert spark.conf.get("spark.sql.variable.substitute") == "true"
    assert sum(getattr(split, part).count() for part in PARTS) == small_log().num_rows


def test_the_example_in_the_docs_runs(tmp_path, spark, monkeypatch):
    # Java resolves a relative path from where it started, not from where Python is.
    read = type(spark.read).csv
    monkeypatch.setattr(type(spark.read), "csv", lambda s, p, **o: read(s, str(ROOT / p), **o))
    run_page(ROOT / "docs" / "spark.md", tmp_path, None)
    assert sqlsplit.load(tmp_path / "splits" / "spark").test.num_rows == 55


@pytest.mark.parametrize("kinds", list(zip(ON_SPARK[:7], ON_SPARK[7:], strict=True)), ids="-".join)
def test_ids_of_every_type_are_spelled_alike(spark, kinds):
    """A fingerprint hashes each id as draws spell it."""
    places = range(max(len(ID_COLUMNS[kind]) for kind in kinds))
    ids = [ID_COLUMNS[kind].take([n % len(ID_COLUMNS[kind]) for n in places]) for kind in kinds]
    table = pa.table([*ids, places], names=["user_id", "item_id", "timestamp"])
    with quietly():
        logs = both(spark, table, exact_ids=True, null_words="ids")
        on_spark, on_duckdb = (sqlsplit.random_split(log, 0.5, stable=True) for log in logs)
    assert on_spark.fingerprint() == on_duckdb.fingerprint()
