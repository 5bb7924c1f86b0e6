"""A printed split and printed stats name the key columns, and show epoch times as dates."""

from datetime import date
from decimal import Decimal

import pytest

import sqlsplit
from sqlsplit.command.inspecting import stats_lines

NEW_YEAR, DAY = 1_704_067_200, 86_400


def log_at(times, **options):
    return sqlsplit.read({"who": [1, 1], "item": ["a", "b"], "ts": times}, user="who", **options)


def printed(log):
    split = sqlsplit.leave_last_out(log)
    return str(split), "\n".join(stats_lines(log._state, log.stats()))


@pytest.mark.parametrize("unit", [1, 1.0, Decimal(1), 10**3, 10**6, 10**9])
def test_epoch_times_print_as_dates_and_stay_numbers_in_the_summary(unit):
    log = log_at([NEW_YEAR * unit, (NEW_YEAR + DAY + 1) * unit])
    for text in printed(log):
        assert "2024-01-01 00:00:00" in text and "2024-01-02 00:00:01" in text
        assert "columns: user 'who', item 'item', time 'ts' (" in text
    summary = sqlsplit.leave_last_out(log).summary()
    assert summary["parts"]["train"]["first_time"] == NEW_YEAR * unit


@pytest.mark.parametrize(
    ("times", "options", "last"),
    [
        ([0, DAY], {}, "86400"),
        ([0, DAY], {"time_unit": "s"}, "1970-01-02 00:00:00"),
        ([0, 2**62], {"time_unit": "s"}, str(2**62)),
        ([date(2024, 1, 1), date(2024, 1, 2)], {}, "2024-01-02 00:00:00"),
    ],
)
def test_other_times(times, options, last):
    for text in printed(log_at(times, **options)):
        assert f" {last}\n" in text


def test_a_cut_shows_its_date_and_its_number():
    split = sqlsplit.time_cut(log_at([NEW_YEAR - 1, NEW_YEAR + 1]), cutoff="2024-01-01")
    assert f"test cut: 2024-01-01 00:00:00 ({NEW_YEAR})" in str(split)


def test_an_ordered_log_is_cut_at_a_row():
    split = sqlsplit.time_cut({"user": [1] * 4, "item": list("abcd")}, 0.25, ordered=True)
    assert "no time, in input order\ntest cut: input_row 3" in str(split)


def test_steps_are_listed():
    log = log_at([1, 2]).derive(keep="item").rekey(item="keep").k_core(1)
    lines = str(sqlsplit.time_cut(log, cutoff=2)).splitlines()
    assert "columns: user 'who', item 'keep', time 'ts'" in lines
    assert [line for line in lines if "removed" in line] == ["k_core(k=1) removed 0 rows"]


def test_a_time_of_two_columns_names_both():
    days, clocks = [date(2021, 3, 1)] * 2, ["10:00", "9:00"]
    log = {"user": [1, 1], "item": ["a", "b"], "day": days, "at": clocks}
    for text in printed(sqlsplit.read(log, time=["day", "at"])):
        assert "time 'day' and 'at'" in text and "2021-03-01 10:00:00" in text
