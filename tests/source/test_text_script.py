"""A text input is one step of the script, and gives Python's rows and types in the DuckDB CLI."""

import gzip

import pyarrow.parquet as pq
import pytest
from texts import HEADER, LONG, saved

import sqlsplit
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.readers.text import from_text

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")

NOTED = "user,item,time,note\n"
NAMES = {"names": ("user", "item", "time")}
CLEAN = {
    "integers": (HEADER + "1,2,3\n-4,5,6\n", {}),
    "every type": ("user,item,time,a,b,c\n1,007,1.5,TRUE,.5,NA\n2,7, 2 ,false, 1e3 ,N/A\n", {}),
    "empty cells": (NOTED + '1,,3,""\n\n,2,,4\n', {}),
    "quotes": (NOTED + '1,"2",3,"a, ""b""\nc"\n1,2,3,\\\n', {}),
    "what a sniffer would misread": (NOTED + "#1,2,3,'a'\n4,5,6,'b'\n", {}),
    "a late fraction": (LONG + "1,1,7.5\n", {}),
    "BOM and CRLF": ("\ufeffuser;item;time\r\n1;é;3\r\n", {}),
    "a title": ("Log\n" + HEADER + "1,2,3\n", {}),
    "empty columns at the end": ("user,item,time,,\n1,2,3,,\n", {}),
    "no header": ("1::007::2\n1::é::1\n", NAMES),
    "stray quotes": ('user\titem\n1\t"Heroes" live\n', {"quote": ""}),
    "latin-1": ((HEADER + "1,é,1\n").encode("latin-1"), {"encoding": "latin-1"}),
    "no rows": (HEADER, {}),
    "backslashes": (NOTED + '1,2,3,"a \\"b\\""\n', {"escape": "\\"}),
    "single quotes": (NOTED + "1,2,3,'a,''b'\n", {"quote": "'"}),
    "comments": ("# a\n\n# b\n" + HEADER + "1,2,3\n# c\n4,5,6\n", {"comment": "#"}),
    "a replaced header": ("Log 1\na,a\n1,2,3\n", {"skip": 1, "header": True, **NAMES}),
}
UNTIDY = {
    "a marker": (NOTED + "1,2,3,NA\nNULL,a,4,5.5\n", {}),
    "a late marker": (LONG + "NA,1,1\n", {}),
    "a late empty row": (LONG + ",,\n1,1,1\n", {}),
    "padding": (NOTED + " 1 , a ,+3, true\n", {}),
    "mixed line ends": (HEADER + "1,2,3\r\n  \n4,5,6\n", {}),
    "decimal commas": ("user;item;time;rating\n1;2;3;4,5\n", {}),
    "dates": (HEADER + "1,2,13.01.2021 8:26\n", {}),
    "zones": (HEADER + "1,2,2021-01-01T10:00+02:00\n1,2,2021-01-01\n", {}),
    "a long line": (NOTED + "1,2,3," + "x" * 3_000_000 + "\n", {}),
    "the reader's own names": (
        "user,item,rowid,texts,finding,blank\n1,2,NA,4,5,6\n1,2,3,4,5,6\n",
        {},
    ),
    "lists": ("0 1 2 3 \n\n1\n2\t4\n", {"lists": True}),
    "untidy lists": ("0,a,b,\r\n  \n1,c\n", {"lists": True, "delimiter": ","}),
    "aligned": ("% a\nuser item\n 1  10\n 1\t200\n", {"delimiter": "whitespace", "comment": "%"}),
    "missing ids": (HEADER + "1,2,3\nNone,nan,4\n", {}),
    "JSON": ('{"user":1,"item":"007","time":2.5,"x":[1],"y":0.5}{"user":1,"item":7}', {}),
}
# These take the way of a file that is too large for Arrow.
IN_TABLE = {"every type", "no rows", "a late empty row", "zones", "the reader's own names", "lists"}


@pytest.fixture
def script_of(tmp_path, duckdb_cli, monkeypatch):
    """The query that stands for some files, once the CLI has given Python's rows for it."""

    def run(files, in_table=False, **options):
        engine = DuckDB()
        if in_table:
            monkeypatch.setattr(engine, "memory_limit", lambda: 0)
        rows, _ = from_text(engine, files, ReadOptions(**options))
        script = rows.view.script
        assert not script.inputs
        assert [script.sql.count(file.name) for file in files] == [1] * len(files)
        copy = f"SET TimeZone = 'UTC'; COPY ({script.sql}) TO 'rows.parquet';"
        finished = duckdb_cli(copy, cwd=tmp_path)
        assert finished.returncode == 0, finished.stderr
        found = pq.read_table(tmp_path / "rows.parquet")
        ((_, expected),) = rows.batches(whole=True)
        assert found.schema.types[:-1] == expected.schema.types
        assert found.drop_columns(rows.position).to_pydict() == expected.to_pydict()
        assert found[rows.position].to_pylist() == list(range(rows.size))
        return script.sql

    return run


@pytest.mark.sampled(9)
@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_file_is_a_typed_read_csv(tmp_path, script_of, name):
    content, options = CLEAN[name]
    lines = script_of(
        [saved(tmp_path, content, "log.txt")], name in IN_TABLE, **options
    ).splitlines()
    assert lines[0] == "-- The input, with each row's position."
    assert lines[1].startswith("SELECT *, row_number() OVER () - 1 AS ")
    assert len(lines) <= 6


@pytest.mark.sampled(9)
@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_is_read_as_text_first(tmp_path, script_of, name):
    content, options = UNTIDY[name]
    assert "WITH texts AS" in script_of(
        [saved(tmp_path, content, "log.txt")], name in IN_TABLE, **options
    )


@pytest.mark.parametrize("second", [HEADER + "4,5,6\n", "time;user;item\r\n6;4;5\r\n"])
def test_several_files_in_a_folder_that_looks_like_a_partition(tmp_path, script_of, second):
    (folder := tmp_path / "user=9").mkdir()
    files = [saved(folder, LONG, "a.csv"), saved(folder, gzip.compress(second.encode()), "b.gz")]
    script_of(files)


def test_the_split_names_its_input_once(tmp_path):
    split = sqlsplit.leave_last_out(saved(tmp_path, HEADER + "1,2,3\n1,3,4\n", "log.csv"))
    assert split.sql.count("read_csv(") == 1
