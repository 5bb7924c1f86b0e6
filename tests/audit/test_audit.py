"""Both forms of the audit give the reference's counts, and limits decide the verdict."""

from decimal import Decimal

import pyarrow as pa
import pytest
from comparing import log_of, quietly
from hypothesis import given
from strategies import portion, valid_cases

import sqlsplit

TRAIN = log_of([(1, 10, 1), (1, 11, 5), (2, 10, 3)])
TEST = log_of([(1, 11, 5), (1, 12, 2), (2, 11, 3), (3, 10, 9)])
COUNTS = {
    "rows": 4,
    "user_leaks": 1,
    "future_rows": 2,
    "item_leaks": 2,
    "shared_rows": 1,
    "seen_rows": 1,
    "cold_user_rows": 1,
    "cold_item_rows": 1,
    "tied_users": 1,
}


def retyped(table, name, kind):
    column = table[name]
    column = pa.array(map(Decimal, column.to_pylist())) if pa.types.is_decimal(kind) else column
    return table.set_column(table.column_names.index(name), name, column.cast(kind))


@portion(0.8)
@given(valid_cases(salt="audit"))
def test_both_forms_agree_with_the_reference(case):
    with quietly():
        split, expected = case.splits(sqlsplit)[-1], case.expected()[-1]
        parts = split.train, split.test, split.validation, split.context
        audits = split.audit(), sqlsplit.audit(*parts, **case.options)
    for audit in audits:
        wanted = [expected.audit(part) for part in ("validation", "test")]
        assert [audit.counts("validation"), audit.counts()] == wanted
        assert audit.passed == (not any(c["user_leaks"] or c["shared_rows"] for c in wanted))


@pytest.mark.parametrize(
    "kind",
    [pa.uint8(), pa.string(), pa.float64(), pa.decimal128(9, 0), pa.decimal128(9, 2)],
    ids=str,
)
def test_parts_with_unlike_id_types(kind):
    test = retyped(retyped(TEST, "user_id", kind), "item_id", kind)
    assert sqlsplit.audit(TRAIN, test).counts() == COUNTS


@pytest.mark.parametrize(
    "kind",
    [pa.float32(), pa.decimal128(9, 2), pa.timestamp("s"), pa.timestamp("s", "UTC")],
    ids=str,
)
def test_parts_with_unlike_time_types(kind):
    assert sqlsplit.audit(TRAIN, retyped(TEST, "timestamp", kind), time_unit="s").counts() == COUNTS


def test_parts_with_unlike_time_units():
    train, test = (retyped(part, "timestamp", pa.timestamp("s")) for part in (TRAIN, TEST))
    test = retyped(test, "timestamp", pa.timestamp("ns", "Asia/Tokyo"))
    assert sqlsplit.audit(train, test).counts() == COUNTS
    with pytest.raises(sqlsplit.SplitError, match="time_unit"):
        sqlsplit.audit(TRAIN, test)


@pytest.mark.parametrize(
    ("limits", "passed"),
    [
        (None, False),
        ({"user_leaks": None}, False),
        ({"user_leaks": None, "shared_rows": 1}, True),
        ({"user_leaks": 1, "shared_rows": 1, "future_rows": 1}, False),
        ({"user_leaks": 1, "shared_rows": 1, "future_rows": 2}, True),
    ],
)
def test_limits_are_laid_over_the_default(limits, passed):
    assert sqlsplit.audit(TRAIN, TEST, limits=limits).passed is passed


@pytest.mark.parametrize("limits", [{"leaks": 0}, {"user_leaks": -1}, {"user_leaks": "0"}])
def test_a_bad_limit_is_named(limits):
    with pytest.raises(sqlsplit.SplitError, match=next(iter(limits))):
        sqlsplit.audit(TRAIN, TEST, limits=limits)


def test_the_audit_says_when_the_protocol_or_duplicates_explain_a_finding():
    assert "by design" in str(sqlsplit.holdout_items(TEST, 0.3).audit())
    assert "input repeats" in str(sqlsplit.leave_last_out(log_of([(1, 1, 1)] * 2)).audit())


def test_an_empty_test_set_is_not_passed_in_silence():
    with pytest.warns(sqlsplit.SplitWarning, match="test is empty"):
        sqlsplit.audit(TRAIN, TEST.slice(0, 0))


def test_a_random_split_of_movielens_fails(data):
    audit = sqlsplit.random_split(data / "ml-latest-small/ratings.csv").audit()
    assert not audit.passed
    assert audit.counts()["user_leaks"] > 0.9 * audit.counts()["rows"]
    assert "audit failed: user_leaks" in str(audit)


def test_a_failed_audit_is_false():
    assert not sqlsplit.audit(TRAIN, TEST)


def test_an_audit_that_finds_no_time_says_so():
    parts = [part.rename_columns(["user", "item", "watched_on"]) for part in (TRAIN, TEST[1:])]
    with pytest.warns(sqlsplit.SplitWarning, match="--time.*watched_on"):
        assert "leaks in time were not checked" in str(sqlsplit.audit(*parts))
