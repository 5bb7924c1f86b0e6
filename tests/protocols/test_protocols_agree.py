"""Each protocol, with all of its arguments, gives the reference's rows."""

import pytest
from comparing import assert_same_split, quietly
from hypothesis import given
from hypothesis import strategies as st
from strategies import PROTOCOLS as COVERED
from strategies import cases, portion

import sqlsplit
from sqlsplit.front import PROTOCOLS


def check(case):
    expected = case.expected()
    with quietly():
        if expected is None:
            with pytest.raises(sqlsplit.SplitError) as refusal:
                case.splits(sqlsplit)
            assert "Error" not in str(refusal.value)
            return
        for split, wanted in zip(case.splits(sqlsplit), expected, strict=True):
            assert_same_split(split, wanted, case.table)


def test_every_protocol_has_a_strategy():
    assert set(PROTOCOLS) == set(COVERED)


@pytest.mark.parametrize("name", COVERED)
@portion(0.8)
@given(data=st.data())
def test_a_protocol_agrees_with_the_reference(name, data):
    check(data.draw(cases(name)))


@given(cases("time_cut"))
def test_more_combinations_of_a_time_cut(case):
    check(case)


@portion(0.6)
@given(cases(most_cleaning=3))
def test_a_protocol_agrees_after_cleaning(case):
    check(case)
