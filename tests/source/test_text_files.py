"""Several files, compression, limits, broken files, little memory, and the script."""

import csv
import gzip
import io
import json
import pickle

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import rows_of
from texts import HEADER, LONG, columns, saved

import sqlsplit
from sqlsplit import SplitError

LIMIT = 4_000_000
RECORD = '{"user": 1, "item": 2}\n'
LONG_JSON = "".join(f'{{"user": 1, "item": {n}}}\n' for n in range(50_000))


def gz(text):
    return gzip.compress(text.encode(), compresslevel=1)


def zst(text):
    return pa.compress(text.encode(), "zstd", asbytes=True)


def test_files_keep_their_order_whatever_their_form(tmp_path):
    def rows(start, line):
        return "".join(line.format(n) for n in range(start, start + 130_000))

    files = [
        saved(tmp_path, HEADER + rows(0, "1,{},0\n"), "a.csv"),
        saved(tmp_path, gz(HEADER + rows(130_000, "1,{},0\n")), "b.csv.gz"),
        saved(tmp_path, HEADER, "c.csv"),
        saved(tmp_path, zst("time;item;user\r\n" + rows(260_000, "0;{};1\r\n")), "d.csv.zst"),
    ]
    assert sqlsplit.read(tmp_path / "*.csv*").table["item"].to_pylist() == list(range(390_000))
    assert sqlsplit.leave_last_out(files[::-1]).test["item"].to_pylist() == [129_999]


def test_order_holds_on_many_threads(tmp_path):
    files = [
        saved(tmp_path, f"{HEADER}u,{n},0\n" + "u,NA,0\n" * (n % 2 * 3000), f"{n}")
        for n in range(40)
    ]
    with pytest.warns(sqlsplit.SplitWarning, match="no item"):
        log = sqlsplit.read(files, connection=duckdb.connect(config={"threads": 4}))
    assert log.table["item"].to_pylist() == list(range(40))


def test_files_with_other_line_ends_lose_no_row(tmp_path):
    ends = ["\n", "\r\n", "\n"]
    files = [saved(tmp_path, f"user,item{e}1,{n}{e}", f"{n}.csv") for n, e in enumerate(ends)]
    assert sqlsplit.read(files).table["item"].to_pylist() == [0, 1, 2]
    assert sqlsplit.read(files[1:]).table["item"].to_pylist() == [1, 2]


def test_json_files_keep_their_order_and_share_their_types(tmp_path):
    files = [
        saved(tmp_path, gz(LONG_JSON), "b.jsonl.gz"),
        saved(tmp_path, zst('[{"item": "007", "user": 1}]'), "a.json.zst"),
    ]
    assert sqlsplit.read(files).table["item"].to_pylist() == [*map(str, range(50_000)), "007"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user,item,day\n1,2,3\n", r"b\.txt has the columns"),
        (RECORD, "mix JSON and delimited"),
        (HEADER + "1,2,3\n1,2\n", r"b\.txt, line 3, has more or fewer"),
    ],
)
def test_the_odd_file_among_several_is_named(tmp_path, content, message):
    files = [saved(tmp_path, HEADER + "1,2,3\n", "a.txt"), saved(tmp_path, content, "b.txt")]
    with pytest.raises(SplitError, match=message):
        sqlsplit.read(files)


def parquet():
    pq.write_table(pa.table({"user": [1], "item": [2]}), file := io.BytesIO())
    return file.getvalue()


BROKEN = {
    "short.csv": (HEADER + "1,2,3\n1,2\n", "line 3, has more or fewer fields.*'1,2'"),
    "long.csv": (LONG + "1,2,3,4\n", "line 50002, has more or fewer fields"),
    "untidy.csv": (HEADER + "1,2,3\r\n \n1,2,3,4\n", "line 4, has more or fewer fields"),
    "quote.csv": (HEADER + '1,"2,3\n1,2,3\n', "line 2, has a quote that does not close"),
    "early.csv": (HEADER.encode() + b"1,\xe9,3\n", "is not utf-8 text.*0xe9.*encoding="),
    "late.csv": (LONG.encode() + b"1,\xe9,3\n", "is not utf-8 text.*encoding="),
    "wide.csv": (HEADER.encode("utf-16-le"), "encoding="),
    "pickle.pkl": (pickle.dumps({"user": [1]}), "is not utf-8 text"),
    "deep.jsonl": ('{"user": 1, "item": 2, "x": %s}' % ("[" * 1100 + "]" * 1100), "50 levels"),
    "deeper.jsonl": (RECORD + '{"x": %s}' % ('{"a":' * 200_000 + "1" + "}" * 200_000), "50 levels"),
    "cut.csv.gz": (gz(LONG)[:-999], "cut off"),
    "trailer.csv.gz": (gz(LONG)[:-4], "cut off"),
    "small.csv.gz": (gz(HEADER + "1,2,3\n")[:-9], "cut off"),
    "cut.csv.zst": (zst(LONG)[:-99], "cut off"),
    "cut.jsonl.gz": (gz(LONG_JSON)[:-999], "cut off"),
    "cut.parquet": (parquet()[:-40], "cut off"),
    "empty.csv": ("", "is empty"),
    "cut.jsonl": (RECORD + RECORD[:9], "record 2, is not valid JSON"),
    "cut.json": (f"[{RECORD},{RECORD}", "not valid JSON, or is cut off"),
    "comment.jsonl": ("# log\n" + RECORD, "record 1, is not valid JSON"),
    "number.jsonl": (RECORD + "7\n", "not a JSON object"),
    "twice.jsonl": ('{"user": 1, "item": 2, "item": 3}', "repeats the field 'item'"),
    "late.jsonl": (LONG_JSON.encode() + b'{"user": "\xe9"}\n', "not utf-8 text"),
    "fields.json": (json.dumps(dict.fromkeys(range(1001), 1)), "more than 1,000 different fields"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named_with_the_cause(tmp_path, name):
    content, cause = BROKEN[name]
    with pytest.raises(SplitError, match=f"{name}.*{cause}"):
        columns(tmp_path, content, name)


@pytest.mark.parametrize(("name", "start"), [("a.json.gz", '{"1": ['), ("a.csv.gz", HEADER)])
def test_a_packed_file_is_held_to_the_limit(tmp_path, monkeypatch, name, start):
    monkeypatch.setattr("sqlsplit.readers.limits.ANY_RATIO", 1000)
    with pytest.raises(SplitError, match=f"{name} unpacks to more than its limit"):
        columns(tmp_path, gzip.compress((start + "1,1,1\n" * 200_000).encode()), name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SplitError, match=r"No such file.*none\.csv"):
        sqlsplit.read(tmp_path / "none.csv")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "line"),
    [
        (HEADER, "1,%s,3\n"),
        (LONG, "1,%s,3\n"),
        ("", '{"user": 1, "item": "%s"}\n'),
        (LONG_JSON, '{"user": 1, "item": "%s"}\n'),
        ("", '[{"user": 1, "item": "%s"}]'),
    ],
    ids=["first line", "late line", "first record", "late record", "array"],
)
def test_the_limit_on_a_line_or_record(tmp_path, before, line):
    item = "x" * (LIMIT - 30)
    assert columns(tmp_path, before + line % item)["item"][-1] == item
    for length in (LIMIT + 30, 5 * LIMIT):
        with pytest.raises(SplitError, match="longer than the limit of 4,000,000 bytes"):
            columns(tmp_path, before + line % ("x" * length))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["log.csv", "log.json"])
def test_a_file_larger_than_the_memory_limit(tmp_path, name):
    rows = (
        "SELECT range % 50 AS user, range AS item, range AS time, repeat(md5(range::TEXT), 12) note"
    )
    duckdb.connect().execute(f"COPY ({rows} FROM range(300000)) TO '{tmp_path / name}'")
    assert (tmp_path / name).stat().st_size > 100_000_000
    settings = {"memory_limit": "100MB", "threads": 1, "temp_directory": str(tmp_path / "spill")}
    split = sqlsplit.leave_last_out(tmp_path / name, connection=duckdb.connect(config=settings))
    (tmp_path / name).unlink()
    assert split.relation("test").project("item").fetchall() == [
        (n,) for n in range(299_950, 300_000)
    ]


@pytest.mark.sampled(5)
@pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("it's.csv", "Log\r\nuser;item;time\r\n1;007;13.01.2021\r\n1;é;02.01.2021\r\n", {}),
        ("log.dat.gz", gz("1::007::2\n1::é::1\n"), {"names": ["user", "item", "time"]}),
        ("mixed.csv", "Log\r\n" + HEADER + '1,007,2\r\n  \n1,"é",1\n', {}),
        ("latin.csv", (HEADER + "1,007,2\n1,é,1\n").encode("latin-1"), {"encoding": "latin-1"}),
        (
            "log.json",
            '{"user":1,"item":"007","time":2.5,"x":[1]}{"user":1,"item":"é","time":1}',
            {},
        ),
    ],
    ids=["spreadsheet", "gzip", "untidy", "latin-1", "JSON"],
)
def test_the_script_gives_the_same_rows_in_the_cli(tmp_path, duckdb_cli, name, content, options):
    split = sqlsplit.leave_last_out(saved(tmp_path, content, name), **options)
    assert [row[1] for row in rows_of(split.test)] == ["007"]
    assert "copy.txt" not in split.sql
    finished = duckdb_cli(split.sql, cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr
    rows = csv.DictReader(finished.stdout.splitlines())
    assert [(row["item"], row["split"]) for row in rows] == [("007", "test"), ("é", "train")]
