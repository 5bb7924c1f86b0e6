"""Cleaning steps, alone and chained in any order, keep the reference's rows."""

import pytest
import reference
from comparing import input_rows, quietly, rows_of, same_time
from hypothesis import given
from hypothesis import strategies as st
from strategies import CLEANING, cleaned, portion

import sqlsplit


def checked_logs(case):
    with quietly():
        log, expected = case.log(sqlsplit), case.log(reference)
    rows = input_rows(case.table, expected)
    assert rows_of(log.table) == [rows[row.pos] for row in expected.rows]
    return log, expected


@pytest.mark.parametrize("name", CLEANING)
@portion(0.4)
@given(data=st.data())
def test_a_step_agrees_with_the_reference(name, data):
    checked_logs(data.draw(cleaned([name], salt=name)))


@given(cleaned(least=0))
def test_a_chain_and_its_stats_agree_with_the_reference(case):
    log, expected = checked_logs(case)
    stats, wanted = log.stats(), expected.stats()
    for key in ("first_time", "last_time"):
        assert same_time(stats.pop(key), wanted.pop(key))
    assert stats == pytest.approx(wanted)
