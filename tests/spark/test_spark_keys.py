"""Spark spells ids, and joins a date and a clock, as DuckDB does."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from engines import frame_of
from id_types import id_log

import sqlsplit

pytestmark = pytest.mark.xdist_group("spark")


def test_decimals_with_no_whole_part_draw_alike(spark):
    ids = pa.array(map(Decimal, ["0", "0.5", "-0.05", "0.1"]), pa.decimal128(3, 3))
    table = pa.table({"user": ids, "item": ids})
    ours, theirs = (sqlsplit.random_split(log, 0.5) for log in (table, frame_of(spark, table)))
    assert ours.fingerprint() == theirs.fingerprint()


def test_a_date_and_a_clock_are_one_time(spark):
    keys = {"user": [1] * 4, "item": list("abcd")}
    clocks = ["10:00:00.5", "9:00", "12:05 am", "11:05 PM"]
    table = pa.table(keys | {"day": [date(2021, 3, 1)] * 4, "clock": clocks})
    moments = [datetime(2021, 3, 1, 10, 0, 0, 500000), datetime(2021, 3, 1, 9)]
    moments += [datetime(2021, 3, 1, 0, 5), datetime(2021, 3, 1, 23, 5)]
    split = sqlsplit.leave_last_out(frame_of(spark, table), time=["day", "clock"])
    assert split.fingerprint() == sqlsplit.leave_last_out(keys | {"time": moments}).fingerprint()


def test_a_frame_has_no_order_to_stand_in_for_a_time(spark):
    with pytest.raises(sqlsplit.SplitError, match="ordered=True needs an input order"):
        sqlsplit.read(frame_of(spark, id_log("int64")), ordered=True)


def test_null_words_are_refused_or_missing(spark):
    table = pa.table({"user": ["ann", "\\N", "ann", ""], "item": range(4), "time": range(4)})
    with pytest.raises(sqlsplit.SplitError, match="there are 2, pass null_words='missing'"):
        sqlsplit.read(frame_of(spark, table))
    with pytest.warns(sqlsplit.SplitWarning, match="2 of 4 rows have no user"):
        split = sqlsplit.leave_last_out(frame_of(spark, table), null_words="missing")
    assert [tuple(row) for row in split.test.collect()] == [("ann", 2, 2)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"user": ["7", " 7.0"]}, r"' 7\.0' and '7'"),
        ({"user": ["7", "1.23457E+15"]}, "rounded long ids"),
        ({"user": [7, 2.0**53]}, "lost their last digits"),
        ({"time": [1700000000, 1600000000000]}, "two units"),
    ],
)
def test_doubtful_keys_are_refused(spark, columns, message):
    table = pa.table({"user": [1, 2], "item": [1, 2], "time": [1, 2]} | columns)
    with pytest.raises(sqlsplit.SplitError, match=message):
        sqlsplit.read(frame_of(spark, table))


def test_one_user_and_the_parts_of_a_date(spark):
    table = pa.table({"item": [1, 2], "y": [2021, 2021], "m": [10, 9], "d": ["02", "30"]})
    ours, theirs = (
        sqlsplit.leave_last_out(log, user=False, time=list("ymd"))
        for log in (table, frame_of(spark, table))
    )
    assert ours.fingerprint() == theirs.fingerprint()
