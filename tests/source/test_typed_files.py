"""Which files a path stands for, and the typed ones other than plain Parquet."""

import gzip
import io
import sys
from datetime import datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import log_of, rows_of
from pyarrow import feather

import sqlsplit
from sqlsplit.command.main import main

TABLE = log_of([(1, "a", 1), (1, "z", 5), (1, "m", 5)])


def put(file, item):
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(log_of([(1, item, 0)]), file)


def everything(source, **options):
    split = sqlsplit.leave_last_out(source, **options)
    return rows_of(split.train) + rows_of(split.test)


def items(source):
    return [row[1] for row in everything(source)]


def test_linked_folders_are_read_once_and_unfinished_ones_never(tmp_path):
    log = tmp_path / "log"
    for name in ("log/a", "log/c", "elsewhere", "log/_temporary/0", "log/.trash"):
        put(tmp_path / name / "0.parquet", name[-1])
    (log / "_SUCCESS").touch()
    (log / "b").symlink_to(tmp_path / "elsewhere")
    (log / "a-latest").symlink_to(log / "c")
    (log / "c" / "loop").symlink_to(log)
    for source in (log, log / "**" / "*.parquet", log / "**", log / "*" / "*.parquet"):
        assert items(source) == ["a", "e", "c"]
    assert items([log / "a", log / "_temporary" / "*" / "*"]) == ["a", "0"]


def test_a_folder_that_cannot_be_listed_is_not_passed_over(tmp_path, monkeypatch):
    def iterdir(folder, real=Path.iterdir):
        if folder.name == "b":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    for name in "ab":
        put(tmp_path / name / "0.parquet", name)
    monkeypatch.setattr(Path, "iterdir", iterdir)
    with pytest.raises(sqlsplit.SplitError, match="Permission denied"):
        sqlsplit.read(tmp_path / "*" / "*.parquet")


def test_a_list_of_one_folder_keeps_its_partitions(tmp_path):
    for day in "12":
        put(tmp_path / f"_shop={day}" / "0.parquet", "a")
    assert rows_of(sqlsplit.read([tmp_path]).table) == [(1, "a", 0, "1"), (1, "a", 0, "2")]


@pytest.mark.parametrize(
    ("marker", "name"),
    [
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "_spark_metadata"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("_delta_log/0.json", "Delta"),
    ],
)
def test_the_files_of_a_table_format_are_refused(tmp_path, marker, name):
    table = tmp_path / "table"
    files = [table / "data" / "day=1" / f"{item}.parquet" for item in "ab"]
    for file in files:
        put(file, file.stem)
    (table / marker).parent.mkdir()
    (table / marker).touch()
    for source in (table, tmp_path, table / "data", files[0].parent, table / "**" / "*.parquet"):
        with pytest.raises(sqlsplit.SplitError, match=name):
            sqlsplit.read(source)
    for source in (files, files[:1]):
        with pytest.raises(sqlsplit.SplitError, match=name):
            sqlsplit.read(source)


def test_a_file_that_comes_twice_is_refused(tmp_path):
    put(file := tmp_path / "a.parquet", "a")
    (tmp_path / "latest.parquet").symlink_to(file)
    for source in ([file, file], [file, tmp_path / "a*"], tmp_path / "*.parquet"):
        with pytest.raises(sqlsplit.SplitError, match=r"a\.parquet twice"):
            sqlsplit.read(source)


def test_control_characters_in_a_name_do_not_reach_the_terminal(tmp_path, capsys):
    with pytest.raises(sqlsplit.SplitError, match=r"a\\x1b\[2J\.csv$"):
        sqlsplit.read(tmp_path / "a\x1b[2J.csv")
    with pytest.raises(SystemExit):
        main(["macros", "-\x1b[2J.csv"])
    assert "-\\x1b[2J.csv" in capsys.readouterr().err


@pytest.mark.parametrize("partitions", [None, ["item_id"]])
def test_a_delta_table_gives_its_current_rows(tmp_path, partitions):
    deltalake = pytest.importorskip("deltalake")

    def write(rows, mode):
        deltalake.write_deltalake(tmp_path, log_of(rows), mode=mode, partition_by=partitions)

    write([(1, "old", 9)], "append")
    write([(1, "a b/%20", 1), (1, "gone", 8)], "overwrite")
    deltalake.DeltaTable(tmp_path).delete("item_id = 'gone'")
    for item in "zmq":
        write([(1, item, 5)], "append")
    split = sqlsplit.leave_last_out([tmp_path])
    assert rows_of(split.train) == [(1, "a b/%20", 1), (1, "z", 5), (1, "m", 5)]
    assert rows_of(split.test) == [(1, "q", 5)]
    assert [file.is_file() for file in split._state.log.rows.files] == [True] * 4


def test_delta_names_its_extra(tmp_path, monkeypatch):
    (tmp_path / "_delta_log").mkdir()
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(sqlsplit.SplitError, match=r"\.\[delta\].*clone"):
        sqlsplit.read(tmp_path)


@pytest.mark.parametrize(("year", "unit"), [(9999, "us"), (1, "us"), (2030, "ns")])
def test_sparks_timestamps_keep_their_year(tmp_path, year, unit):
    times = [datetime(2020, 1, 1, 0, 0, 0, 1), datetime(year, 12, 31)]
    for n, time in enumerate(times):
        columns = {"user": [1], "item": [n], "time": [time], "seen": [[time]]}
        pq.write_table(
            pa.table(columns), tmp_path / f"{n}.parquet", use_deprecated_int96_timestamps=True
        )
    split = sqlsplit.leave_last_out(tmp_path)
    assert split.test.schema.field("time").type == pa.timestamp(unit)
    assert split.test["time"].to_pylist() == split.test["seen"][0].as_py() == [max(times)]
    assert split.train["time"].to_pylist() == [min(times)]


def test_arrow_files_and_streams(tmp_path):
    feather.write_feather(TABLE.slice(0, 2), tmp_path / "0.feather")
    with pa.ipc.new_stream(tmp_path / "1.arrow", TABLE.schema) as stream:
        stream.write_table(TABLE.slice(2))
    split = sqlsplit.leave_last_out(tmp_path / "*")
    whole = (tmp_path / "0.feather").read_bytes()
    (tmp_path / "0.feather").write_bytes(whole[:-20])
    assert pa.concat_tables([split.train, split.test]).equals(TABLE)
    with pytest.raises(sqlsplit.SplitError, match=r"0\.feather.*Arrow that is cut off"):
        sqlsplit.read(tmp_path / "0.feather")


def test_a_duckdb_file_is_read_and_left_alone(tmp_path):
    file = tmp_path / "it's.db"
    with duckdb.connect(file) as connection:
        connection.from_arrow(TABLE).to_table("events")
        connection.execute('CREATE SCHEMA s; CREATE VIEW s."a view" AS FROM events LIMIT 2')
    before = file.read_bytes()
    assert everything(file, table="events") == rows_of(TABLE)
    with duckdb.connect(file, read_only=True):
        assert everything(file, table="s.a view") == rows_of(TABLE)[:2]
    for table in (None, "nothing"):
        with pytest.raises(sqlsplit.SplitError, match=r"table=\.\.\..*'events', 's\.a view'"):
            sqlsplit.read(file, table=table)
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], before)
    with pytest.raises(sqlsplit.SplitError, match=r"table is for a \.duckdb file"):
        sqlsplit.read(TABLE, table="events")


def test_standard_input_is_any_kind_of_file(monkeypatch):
    def piped(data):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return everything("-")

    text = b"user_id,item_id,timestamp\n1,a,1\n1,z,5\n1,m,5\n"
    pq.write_table(TABLE, parquet := io.BytesIO())
    for data in (text, gzip.compress(text), parquet.getvalue()):
        assert piped(data) == rows_of(TABLE)
    for data, message in [(b"", "standard input is empty"), (b"PAR1", "read standard input as")]:
        with pytest.raises(sqlsplit.SplitError, match=message):
            piped(data)


def test_the_options_of_text_are_refused_for_a_typed_source():
    options = {"quote": "", "escape": "\\", "skip": 0, "comment": "#", "header": False}
    for name, value in (options | {"lists": True}).items():
        with pytest.raises(sqlsplit.SplitError, match=f"{name} is for text files"):
            sqlsplit.read(TABLE, **{name: value})


@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
@pytest.mark.parametrize(
    "note",
    [pa.array(["x" * 10**6]), pa.array(["x" * 10**6]).dictionary_encode()],
    ids=["text", "dictionary"],
)
def test_compressed_arrow_is_held_to_the_limit(tmp_path, monkeypatch, new, note):
    table, file = pa.table({"user": [1], "item": [2], "note": note}), tmp_path / "log.arrow"
    with new(file, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)
    assert sqlsplit.read(file).table.equals(table)
    monkeypatch.setattr("sqlsplit.readers.limits.ANY_RATIO", 10**6)
    with pytest.raises(sqlsplit.SplitError, match=r"log\.arrow unpacks to more than its limit"):
        sqlsplit.read(file)
