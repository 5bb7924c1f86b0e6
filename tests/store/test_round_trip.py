"""A written split opens whole."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from comparing import log_of, quietly, rows_by_part, rows_of
from hypothesis import given
from hypothesis import strategies as st
from reference import PARTS
from strategies import PROTOCOLS, portion, valid_cases

import sqlsplit

FORMATS = ["parquet", "csv", "tsv"]
EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "ratings.csv"
IDS = ["007", "7", "a,b", "a\tb", 'say "hi"', "two\nlines", "cr\r\nlf", "", " ", "NA", "NULL", "é"]


def reopened(split, folder, format="parquet"):
    split.write(folder, format, overwrite=True)
    return sqlsplit.load(folder)


@pytest.mark.sampled(5)
@pytest.mark.parametrize("name", PROTOCOLS)
@portion(0.16)
@given(data=st.data())
def test_every_protocol_comes_back_equal(name, tmp_path, data):
    case = data.draw(valid_cases(name, most_cleaning=1))
    with quietly():
        split = case.splits(sqlsplit)[-1].drop_cold()
        split = split.encode(1) if data.draw(st.booleans()) else split
        loaded = reopened(split, tmp_path, data.draw(st.sampled_from(FORMATS)))
        assert rows_by_part(loaded) == rows_by_part(split)
        assert [getattr(loaded, p).schema for p in PARTS] == [
            getattr(split, p).schema for p in PARTS
        ]
        assert loaded.summary() == split.summary()
        assert rows_of(loaded.history()) == rows_of(split.history())
        assert rows_by_part(loaded.refit()) == rows_by_part(split.refit())


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_ids_and_every_plain_type_survive(tmp_path, format):
    payload = {
        "float": [0.1 + 0.2, None, 1e-300],
        "single": pa.array([0.1, 3.0, None], pa.float32()),
        "money": [Decimal("1.10"), None, Decimal("-2.00")],
        "flag": [True, None, False],
        "day": [date(2020, 1, 2), None, date(1900, 1, 1)],
        "clock": [time(1, 2, 3), None, time(0)],
        "zoned": pa.array([datetime(1880, 1, 1, tzinfo=UTC)] * 3, pa.timestamp("s", "Asia/Tokyo")),
        "nanos": pa.array([1, None, 3], pa.timestamp("ns")),
        'odd "name",\n': ["", None, "x"],
    }
    table = log_of([(user, item, n) for user in IDS for n, item in enumerate(IDS)])
    for name, values in payload.items():
        table = table.append_column(name, pa.array(values).take([n % 3 for n in range(len(table))]))
    split = sqlsplit.leave_last_out(
        table, 2, validation=3, time="timestamp", null_words="ids", exact_ids=True
    )
    loaded = reopened(split, tmp_path, format)
    assert all(getattr(loaded, part).equals(getattr(split, part)) for part in PARTS)


def test_a_nested_column_needs_parquet(tmp_path):
    table = log_of([(1, 1, 1), (1, 2, 2)]).append_column("tags", pa.array([["a"], []]))
    split = sqlsplit.leave_last_out(table)
    with pytest.raises(sqlsplit.SplitError, match=r"'tags' holds list.*format='parquet'"):
        split.write(tmp_path / "split", "csv")
    assert list(tmp_path.iterdir()) == []
    assert reopened(split, tmp_path).train.equals(split.train)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_loaded_split_does_all_that_a_fresh_one_does(tmp_path, format, duckdb_cli):
    fresh = sqlsplit.time_cut(EXAMPLE, 0.2, validation=0.1, gap="1d", target="last").encode()
    loaded = reopened(fresh, tmp_path / "first", format)
    again = reopened(loaded, tmp_path / "second")
    for ask in (
        lambda split: split.fingerprint(),
        lambda split: str(split.audit()),
        lambda split: split.task().sequences(max_length=3),
        lambda split: split.task(negatives=5, negatives_by="popularity").candidates,
        lambda split: split.item_map,
        lambda split: split.matrix().toarray().tolist(),
        lambda split: split.drop_seen().drop_cold().dropped,
        lambda split: split.relation("context").fetchall(),
    ):
        assert ask(fresh) == ask(loaded) == ask(again)
    scripts = [duckdb_cli(split.drop_cold().sql) for split in (fresh, loaded)]
    assert scripts[0].stdout == scripts[1].stdout, scripts[1].stderr
    assert scripts[0].stdout.count(",test,") == fresh.drop_cold().test.num_rows


@pytest.mark.slow
def test_a_split_larger_than_memory_merges_back_in_order(tmp_path):
    connection = duckdb.connect(config={"memory_limit": "60MB", "threads": 1})
    rows = connection.sql(
        "SELECT range % 999 AS user_id, range % 77 AS item_id, range * 7 % 1001 AS timestamp,"
        " range AS n FROM range(600000)"
    )
    split = sqlsplit.leave_last_out(rows, 3, connection=connection)
    split.write(tmp_path / "split")
    loaded = sqlsplit.load(tmp_path / "split", connection=connection)
    assert loaded.test.num_rows == 2_997
    assert loaded.train.equals(split.train)
    assert loaded.history()["n"].equals(split.history()["n"])


def test_the_manifest_says_how_the_split_was_made(tmp_path):
    log = sqlsplit.read(EXAMPLE, ties="hash").where("rating >= 3")
    split = sqlsplit.leave_last_out(log, 2).drop_cold()
    split.write(tmp_path / "plain")
    split.write(tmp_path / "marked", fingerprint=True)
    plain, marked = (
        json.loads((tmp_path / name / "manifest.json").read_text()) for name in ("plain", "marked")
    )
    assert marked.pop("sha256") != plain.pop("sha256")
    assert marked == plain | {"fingerprint": split.fingerprint()}
    assert "fingerprint" not in plain
    assert (plain["format_version"], plain["protocol"], plain["ties"]) == (
        3,
        "leave_last_out",
        "hash",
    )
    assert plain["arguments"] == {"n": 2, "validation": 0, "session": None, "short_users": "drop"}
    assert plain["cleaning"][1]["arguments"] == {"sql": "rating >= 3"}
    assert plain["columns"] == {"user": "user_id", "item": "item_id", "time": "timestamp"}
    assert plain["counts"] == {part: getattr(split, part).num_rows for part in PARTS}
    assert plain["versions"]["duckdb"] == duckdb.__version__


def test_a_changed_manifest_is_named(tmp_path):
    sqlsplit.leave_last_out(EXAMPLE).write(tmp_path)
    file = tmp_path / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text())))
    sqlsplit.verify(tmp_path)
    file.write_text(file.read_text().replace('"n": 1', '"n": 7'))
    for check in (sqlsplit.verify, sqlsplit.load):
        with pytest.raises(sqlsplit.SplitError, match=r"manifest\.json has changed"):
            check(tmp_path)


TWO_TIMES = (
    "user_id,item_id,date,time\nu,a,2021-03-01,10:00\nu,b,2021-03-01,9:00\nu,c,2021-02-01,11:00\n"
)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("format", ["parquet", "csv"])
@pytest.mark.parametrize(
    ("text", "options"),
    [(TWO_TIMES, {"time": ["date", "time"]}), ("0 3 1 2\n1 4 3\n", {"lists": True})],
    ids=["two times", "lists"],
)
def test_the_order_that_reading_options_give_comes_back(tmp_path, format, text, options):
    (tmp_path / "log.txt").write_text(text)
    split = sqlsplit.leave_last_out(tmp_path / "log.txt", **options)
    loaded = reopened(split, tmp_path / "split", format)
    assert loaded.task().sequences().equals(split.task().sequences())
    assert (loaded.summary(), loaded.fingerprint()) == (split.summary(), split.fingerprint())


@pytest.mark.slow
def test_filters_of_train_and_context_come_back(tmp_path):
    split = sqlsplit.time_cut(EXAMPLE, 0.2, validation=0.2).train_k_core(3)
    split = split.drop_cold(users=False, history=True).pick_targets("last", min_history=1)
    loaded = reopened(split, tmp_path)
    stored = duckdb.read_parquet(str(tmp_path / "outcomes.parquet")).select("assigned, outcome")
    assert {("train", "train_k_core"), ("test", "context")} <= set(stored.fetchall())
    for ask in (
        rows_by_part,
        lambda split: split.summary(),
        lambda split: split.history("validation"),
        lambda split: split.task().sequences(),
        lambda split: rows_by_part(split.refit()),
        lambda split: rows_by_part(split.drop_seen()),
    ):
        assert ask(loaded) == ask(split)
