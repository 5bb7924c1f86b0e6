"""Frames, streams, tables and Parquet: one snapshot, in input order, with their own types."""

import gc
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from comparing import log_of, rows_of

import sqlsplit

TABLE = log_of([(1, "a", 1), (1, "z", 5), (1, "m", 5), (2, "a", 1)])
SOURCES = {
    "arrow": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "stream": lambda: TABLE.to_reader(1),
    "dataset": lambda: ds.dataset(TABLE),
    "dict": TABLE.to_pydict,
    "pandas": TABLE.to_pandas,
    "pandas with an index": lambda: TABLE.to_pandas().set_index("user_id"),
    "polars": lambda: pl.from_arrow(TABLE),
    "lazy polars": lambda: pl.from_arrow(TABLE).lazy(),
    "relation": lambda: duckdb.from_arrow(TABLE),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_each_kind_of_source_gives_the_same_rows(kind):
    split = sqlsplit.leave_last_out(SOURCES[kind]())
    assert rows_of(split.test) == split.relation("test").fetchall() == [(1, "m", 5)]
    assert rows_of(split.train) == split.relation("train").fetchall() == [(1, "a", 1), (1, "z", 5)]
    assert (
        rows_of(split.dropped)
        == split.relation("dropped").fetchall()
        == [(2, "a", 1, "short_user")]
    )


@pytest.mark.parametrize("stored", [False, True], ids=["arrow", "parquet"])
def test_types_and_names_that_duckdb_lacks_come_back(tmp_path, stored):
    columns = {
        "User_ID": pa.array(["u", "u"], pa.string_view()),
        "item_id": pa.array([uuid.UUID(int=n).bytes for n in (1, 2)], pa.uuid()),
        "timestamp": pa.array([2, 1], pa.timestamp("ns", "Asia/Tokyo")),
        "half": pa.array([1.5, 2.5], pa.float32()).cast(pa.float16()),
        "huge": pa.array([Decimal(10**50), None], pa.decimal256(60, 2)),
        "tags": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8())),
        **{name: [7, 3] for name in ("a", "A", "", "file_row_number", "rowid", "sqlsplit_pos")},
    }
    source = table = pa.table(columns)
    if stored:
        pq.write_table(table, source := tmp_path / "log.parquet")
        table = pq.ParquetFile(source).read()
    split = sqlsplit.leave_last_out(source, ties="hash")
    assert split.test.equals(table.slice(0, 1))
    split.write(tmp_path / "split")
    assert sqlsplit.load(tmp_path / "split").train.equals(table.slice(1))


def test_input_order_holds_across_files_and_row_groups(tmp_path):
    table = log_of([(n % 7, n, 0) for n in range(900)])
    folder = tmp_path / "logs [2024]"
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for n in range(3):
        pq.write_table(table.slice(300 * n, 300), folder / f"{n}.parquet", row_group_size=50)
    files = sorted(folder.glob("*.parquet"))
    for source in (folder, files, str(tmp_path / "*" / "*.parquet")):
        assert sqlsplit.leave_last_out(source).test["item_id"].to_pylist() == list(range(893, 900))
    backwards = sqlsplit.leave_last_out(files[::-1])
    assert backwards.test["item_id"].to_pylist() == list(range(293, 300))
    assert backwards.relation("train").to_arrow_table().equals(backwards.train)


def test_partition_folders_are_columns_of_text(tmp_path):
    table = log_of([("007", "a", 1), ("007", "b", 2), ("7", "c", 1), ("7", "d", 2)])
    pq.write_to_dataset(table, tmp_path, partition_cols=["user_id"])
    assert rows_of(sqlsplit.leave_last_out(tmp_path).test) == [("b", 2, "007"), ("d", 2, "7")]


def test_the_script_reads_partitioned_and_unlike_files_itself(tmp_path, shell):
    files = {
        "user_id=007": {"item_id": ["a", "b"], "timestamp": pa.array([2, 1], pa.int32())},
        "user_id=7": {"timestamp": [1.5, 1.5], "item_id": ["c", "d"]},
    }
    for folder, columns in files.items():
        (tmp_path / "log" / folder).mkdir(parents=True)
        pq.write_table(pa.table(columns), tmp_path / "log" / folder / "0.parquet")
    split = sqlsplit.leave_last_out(tmp_path / "log")
    [result] = shell.run([(split.sql, "SELECT user_id, item_id FROM split WHERE split = 'test'")])
    assert rows_of(result) == [("007", "a"), ("7", "d")]
    assert split.test["item_id"].to_pylist() == ["a", "d"]


def test_a_frame_that_changes_later_changes_nothing():
    frame = pd.DataFrame({"user_id": [1, 1], "item_id": [1, 2], "timestamp": [1, 2]})
    split = sqlsplit.leave_last_out(frame)
    frame.loc[1, "item_id"] = 99
    assert rows_of(split.test) == [(1, 2, 2)]


@pytest.mark.parametrize("kind", [dict, pl.DataFrame])
def test_an_array_that_changes_later_changes_nothing(kind):
    times = np.array([1, 2])
    split = sqlsplit.leave_last_out(kind({"user": [1, 1], "item": [1, 2], "time": times}))
    times[1] = 0
    assert rows_of(split.test) == [(1, 2, 2)]


def test_a_query_that_differs_on_each_run_is_run_once():
    query = "SELECT range % 9 user_id, range item_id, random() ts FROM range(500) ORDER BY random()"
    split = sqlsplit.leave_last_out(duckdb.sql(query))
    assert sorted(r[1] for r in rows_of(split.train) + rows_of(split.test)) == list(range(500))


def test_a_parquet_file_that_changes_later_is_an_error(tmp_path):
    pq.write_table(TABLE, tmp_path / "log.parquet")
    split = sqlsplit.leave_last_out(tmp_path / "log.parquet")
    pq.write_table(TABLE.slice(1), tmp_path / "log.parquet")
    for ask in (lambda: split.train, split.summary, split.audit, lambda: split.relation("test")):
        with pytest.raises(sqlsplit.SplitError, match=r"log\.parquet has changed"):
            ask()


def test_a_relation_outlives_its_split():
    relation = sqlsplit.leave_last_out(TABLE).relation("train").filter("timestamp = 5")
    gc.collect()
    sqlsplit.leave_last_out(TABLE)
    assert relation.fetchall() == [(1, "z", 5)]


def test_a_connection_is_left_as_it_was():
    def state():
        queries = ["SELECT name, value FROM duckdb_settings()", "SHOW ALL TABLES", 'FROM "my log"']
        return [sorted(connection.execute(query).fetchall(), key=str) for query in queries]

    connection = duckdb.connect()
    connection.execute(
        "SET TimeZone = 'Asia/Tokyo'; SET preserve_insertion_order = false;"
        "SET default_order = 'DESC'; SET default_collation = 'nocase'; BEGIN;"
        "CREATE TEMP TABLE \"my log\" AS FROM (VALUES ('u', 'a', 1), ('u', 'b', 2), ('U', 'c', 3))"
        " AS log (user_id, item_id, timestamp)"
    )
    before = state()
    log = sqlsplit.read("my log", connection=connection)
    for fail in (lambda: log.where("nonsense"), lambda: sqlsplit.read("x", connection=connection)):
        with pytest.raises(sqlsplit.SplitError):
            fail()
    assert rows_of(sqlsplit.leave_last_out(log).test) == [("u", "b", 2)]
    assert state() == before
    connection.execute("COMMIT")


def test_a_source_larger_than_memory_spills_to_a_folder_that_goes(tmp_path):
    settings = {"memory_limit": "50MB", "threads": 1, "temp_directory": str(tmp_path)}
    connection = duckdb.connect(config=settings)
    connection.execute(
        "CREATE VIEW log AS SELECT range % 50 user_id, range item_id, 0 ts, repeat('x', 100) review"
        " FROM range(200000)"
    )
    split = sqlsplit.leave_last_out("log", connection=connection, ties="input")
    assert list(tmp_path.glob("sqlsplit-*/*.parquet"))
    assert split.test["item_id"].to_pylist() == list(range(199_950, 200_000))
    del split
    gc.collect()
    assert not list(tmp_path.glob("sqlsplit-*"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temp_directory": ""}, "memory_limit"),
        ({"max_temp_directory_size": "1MB"}, "temp_directory"),
    ],
)
def test_running_out_of_memory_or_disk_names_the_setting(tmp_path, settings, message):
    limits = {"memory_limit": "20MB", "threads": 1, "temp_directory": str(tmp_path)}
    connection = duckdb.connect(config=limits)
    for name, value in settings.items():
        connection.execute(f"SET {name} = '{value}'")
    rows = pa.arange(0, 2_000_000)
    with pytest.raises(sqlsplit.SplitError, match=f"(Raise|Point) {message}"):
        sqlsplit.read({"user": rows, "item": rows, "time": rows}, connection=connection).dedup()


def test_what_cannot_be_read_is_named(tmp_path):
    pq.write_table(TABLE, tmp_path / "whole.parquet")
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "whole.parquet").read_bytes()[:-40])
    for source, options, message in [
        (tmp_path / "cut.parquet", {}, r"cut\.parquet as Parquet"),
        (tmp_path / "none.csv", {}, r"No such file.*none\.csv"),
        (42, {}, "Cannot read a int"),
        (TABLE, {"user": "who"}, "user='who' is not a column.*'user_id'"),
        (TABLE, {"names": ["a"]}, "names is for text files"),
        (TABLE.append_column("user_id", TABLE[0]), {}, "2 columns are named 'user_id'"),
        (pd.DataFrame({"user": [1, "a"], "item": [1, 2]}), {}, "column user"),
    ]:
        with pytest.raises(sqlsplit.SplitError, match=message):
            sqlsplit.read(source, **options)


@pytest.mark.parametrize("form", ["arrow", "stream", "pandas", "parquet", "partitions", "ipc"])
def test_columns_of_one_name_get_their_numbers(tmp_path, form):
    table = pa.table(
        [[1, 1], [5, 6], [1, 2], ["a", "b"], [7, 8]], ["user", "item", "time", "tag", "tag"]
    )
    (tmp_path / "log" / "shop=1").mkdir(parents=True)
    pq.write_table(table, file := tmp_path / "log" / "shop=1" / "a.parquet")
    with pa.ipc.new_file(tmp_path / "a.arrow", table.schema) as writer:
        writer.write(table)
    sources = {
        "arrow": table,
        "stream": table.to_reader(1),
        "pandas": pd.concat([table.select([n]).to_pandas() for n in range(5)], axis=1),
        "parquet": file,
        "partitions": tmp_path / "log",
        "ipc": tmp_path / "a.arrow",
    }
    test = sqlsplit.leave_last_out(sqlsplit.read(sources[form]).where("tag_5 > 0")).test
    assert test.select(range(5)).to_pylist() == [
        {"user": 1, "item": 6, "time": 2, "tag_4": "b", "tag_5": 8}
    ]


def test_nan_in_parquet_is_missing_though_the_statistics_leave_it_out(tmp_path):
    nan = float("nan")
    rows = {"user": [1, 1, nan, 1, 1.0], "item": [1, 2, 3, nan, 5.0], "time": [1, nan, 3, 4, 5.0]}
    pq.write_table(pa.table(rows), tmp_path / "log.parquet")
    with pytest.warns(sqlsplit.SplitWarning):
        split = sqlsplit.leave_last_out(tmp_path / "log.parquet")
    assert split.test["item"].to_pylist() == [5]
    reasons = ["missing_time", "missing_user", "missing_item"]
    assert split.dropped["drop_reason"].to_pylist() == reasons
