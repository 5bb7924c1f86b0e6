"""Ids and times that may not be what they seem, and keys that the source has no column for."""

import json
from datetime import datetime

import pyarrow as pa
import pytest
from comparing import rows_of

import sqlsplit
from sqlsplit import SplitError, SplitWarning
from sqlsplit.command.main import main

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")


def of_users(users):
    return pa.table({"user": users, "item": range(len(users)), "time": range(len(users))})


def of_times(times):
    return pa.table({"user": [1] * len(times), "item": range(len(times)), "time": times})


def saved(folder, text, name="log.csv"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.sampled(3)
@pytest.mark.parametrize("word", ["null", "", "undefined", "None", "nan", "NA", "\\N"])
def test_a_null_word_is_refused_until_it_is_missing_or_an_id(word):
    table = of_users(pa.array(["ann", word, "ann", word]).dictionary_encode())
    with pytest.raises(SplitError, match=r"there are 2, pass null_words='missing'.*='ids'"):
        sqlsplit.leave_last_out(table)
    assert rows_of(sqlsplit.leave_last_out(table, null_words="ids").test) == [
        ("ann", 2, 2),
        (word, 3, 3),
    ]
    with pytest.warns(SplitWarning, match="2 of 4 rows have no user"):
        split = sqlsplit.leave_last_out(table, null_words="missing")
    assert rows_of(split.test) == [("ann", 2, 2)]
    assert rows_of(split.dropped) == [(word, n, n, "missing_user") for n in (1, 3)]
    with pytest.raises(SplitError, match="2 of 4 rows have no user"):
        sqlsplit.read(table, null_words="missing", missing="error")


def test_a_null_word_is_found_in_any_row_and_key(tmp_path):
    with pytest.raises(SplitError, match="'user' holds 'null'"):
        sqlsplit.read(of_users(["ann"] * 60_000 + ["null"]))
    with pytest.raises(SplitError, match="'item' holds ''"):
        sqlsplit.read(saved(tmp_path, json.dumps({"user": 1, "item": ""}), "log.json"))
    with pytest.raises(SplitError, match="'user_id' holds 'None'"):
        sqlsplit.read({"None": [5, 6], "ann": [7]})
    visits = sqlsplit.read(of_users([1, 2]).append_column("visit", [["a", "undefined"]]))
    with pytest.raises(SplitError, match="'visit' holds 'undefined'"):
        visits.rekey(user="visit")
    assert len(visits.where("visit = 'a'").rekey(user="visit").table) == 1


def test_null_words_in_the_command_a_stored_split_and_its_recipe(tmp_path):
    file = saved(tmp_path, "user,item,time\nann,a,1\nann,b,2\nnull,c,3\nnull,d,4\nNA,e,5\n")
    command = ["leave-last-out", str(file), "--out", str(tmp_path / "out")]
    assert main(command) == 2
    assert main([*command, "--null-words", "missing"]) == 0
    stored = sqlsplit.load(tmp_path / "out")
    assert rows_of(stored.test) == [("ann", "b", 2)]
    with pytest.warns(SplitWarning, match="3 of 5 rows have no user"):
        assert sqlsplit.run(saved(tmp_path, stored.recipe(), "r.toml"), file).test == stored.test
    with pytest.warns(SplitWarning, match="1 of 5 rows have no user"):
        assert sqlsplit.read(file, null_words="ids").table["item"].to_pylist() == list("abcd")


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("users", "message"),
    [
        (["7", "8.0", "7.0"], r"'7' and '7\.0'"),
        (["ann", " ann "], "' ann ' and 'ann'"),
        (["ann", "ann\xa0"], "differ only in padding"),
        (["ann", "ann\0"], "differ only in padding"),
        (["zoe\u0308", "zo\xeb"], "how an accent is stored"),
        (["1.23457E+15", "7"], "rounded long ids"),
        (["1.2345678901234568e+17", "7"], "rounded long ids"),
        (["7", "Total"], "row of totals"),
        ([2.0**53, 7], "lost their last digits"),
        (pa.array([7, -(2.0**24)], pa.float32()), "lost their last digits"),
    ],
)
def test_ids_that_may_be_merged_or_parted(users, message):
    with pytest.raises(SplitError, match=f"{message}.*exact_ids=True"):
        sqlsplit.read(of_users(users))
    assert sqlsplit.read(of_users(users), exact_ids=True).table == of_users(users)


@pytest.mark.parametrize(
    "users",
    [
        ["7", "8.0", "Total", "a+b@c.org", "1e+05", "x ", "zoe\u0308", "X"],
        [2.0**53 - 1],
        pa.array([2.0**24 - 1], "float"),
    ],
)
def test_ids_that_are_in_no_doubt(users):
    assert sqlsplit.read(of_users(users)).table == of_users(users)


def test_twins_in_different_parts():
    with pytest.raises(SplitError, match=r"'6' and '6\.0'"):
        sqlsplit.audit(of_users([6]), of_users(["6.0"]))


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([1600000000000, 1700000000], "1700000000 and 1600000000000.*two units"),
        ([0, 1600000000000, 1700000000, 1600000000 * 10**9], "two units"),
        (pa.array([1700000000.0, 1700000001.0], pa.float32()), "floats of 32 bits"),
        ([1.0, float("inf")], "infinite times"),
        ([1.0, float("-inf")], "infinite times"),
    ],
)
def test_times_that_would_give_a_wrong_order(times, message):
    with pytest.raises(SplitError, match=message):
        sqlsplit.leave_last_out(of_times(times))


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ([1700000000, 1600000000000], {"time_unit": "ms"}),
        ([0, 1700000000000], {}),
        (range(0, 10**12, 10**9), {}),
        (pa.array([0.5, 86400], pa.float32()), {}),
    ],
)
def test_times_that_are_in_no_doubt(times, options):
    test = sqlsplit.leave_last_out(of_times(times), **options).test
    assert test["item"].to_pylist() == [len(times) - 1]


def test_one_error_names_every_key_that_is_not_found():
    with pytest.raises(SplitError, match=r"user=\.\.\..*item=\.\.\..*time=\.\.\..*user=False"):
        sqlsplit.read(pa.table({"who": [1], "what": [2], "when": [3]}))
    with pytest.raises(SplitError, match=r"user could be 'user' or 'uid'.*name for the item\."):
        sqlsplit.read(pa.table({"user": [1], "uid": [1], "what": [2], "time": [3]}))


DIARY = "movie,year,month,day\nb,2021,10,02\na,2021,9,30\nc,2020,12,31\n"
OF_DIARY = {"user": False, "time": ["year", "month", "day"]}


def test_one_persons_diary(tmp_path):
    file = saved(tmp_path, DIARY)
    split = sqlsplit.leave_last_out(file, **OF_DIARY)
    added = {"user_id": 0, "year_month_day": datetime(2021, 10, 2)}
    assert split.test.to_pylist() == [
        {"movie": "b", "year": 2021, "month": 10, "day": "02"} | added
    ]
    flags = ["--no-user", "--time", "year,month,day", "--out", str(tmp_path / "out")]
    assert main(["leave-last-out", str(file), *flags]) == 0
    assert sqlsplit.load(tmp_path / "out").test == split.test
    assert sqlsplit.run(saved(tmp_path, split.recipe(), "r.toml"), file).test == split.test
    later = saved(tmp_path, "movie,year,month,day\nd,2022,1,01\n", "test.csv")
    assert sqlsplit.from_parts(file, later, **OF_DIARY).test["user_id"].to_pylist() == [0]
    with pytest.raises(SplitError, match="adds the column 'user_id'"):
        sqlsplit.read(split.test, user=False)


def test_the_parts_of_a_time():
    parts = {"y": [2021.0, float("nan")], "m": [3, 3], "d": [1, 1], "h": [9, 9], "n": ["05", "5"]}
    table = pa.table({"user": [1, 1], "item": [1, 2], **parts, "s": [1.5, 0]})
    with pytest.warns(SplitWarning, match="1 of 2 rows have no time"):
        log = sqlsplit.read(table, time=list("ymdhns"))
    assert log.table["y_m_d_h_n_s"].to_pylist() == [datetime(2021, 3, 1, 9, 5, 1, 500000)]
    with pytest.raises(SplitError, match=r"hold 1, 3, 2021\.0, which is no date"):
        sqlsplit.read(table, time=list("dmy"))
