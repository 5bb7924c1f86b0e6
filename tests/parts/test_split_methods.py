"""The filters, refit, history and summary of a split agree with the reference."""

from collections import Counter
from fractions import Fraction

import pytest
import reference
from comparing import assert_same_split, log_of, quietly, rows_of, same_time
from hypothesis import given
from hypothesis import strategies as st
from strategies import one_of, portion, valid_cases

import sqlsplit

METHODS = one_of(
    ("refit", {}),
    ("drop_seen", {}),
    ("drop_seen", {"frozen": True}),
    ("drop_cold", {}),
    ("drop_cold", {"users": False}),
    ("drop_cold", {"items": False}),
)


@pytest.mark.slow
@portion(1.2)
@given(valid_cases(most_cleaning=1, salt="methods"), st.lists(METHODS, min_size=1, max_size=3))
def test_filters_and_refit_in_any_order(case, methods):
    with quietly():
        split, expected = case.splits(sqlsplit)[-1], case.expected()[-1]
        for name, arguments in methods:
            split, expected = (getattr(each, name)(**arguments) for each in (split, expected))
    assert_same_split(split, expected, case.table)


@portion(0.8)
@given(valid_cases("time_cut", "holdout_users", salt="refit"))
def test_refit_returns_all_that_validation_held_back(case):
    with quietly():
        [split], [expected] = case.splits(sqlsplit), case.expected()
        refitted = split.refit()
    assert_same_split(refitted, expected.refit(), case.table)
    assert rows_of(refitted.test) == rows_of(split.test)


@portion(0.8)
@given(valid_cases(most_cleaning=1, salt="summary"))
def test_summary(case):
    with quietly():
        summary, expected = case.splits(sqlsplit)[-1].summary(), case.expected()[-1]
    assert summary["dropped"] == Counter(o for o in expected.outcomes if o not in reference.PARTS)
    users, items, times = (
        reference.values(case.table[case.options[role]]) for role in ("user", "item", "time")
    )
    for part, figures in summary["parts"].items():
        places = expected.positions(part)
        present = [{c[p] for p in places if c[p] == c[p]} - {None} for c in (users, items, times)]
        sizes = figures["rows"], figures["users"], figures["items"]
        assert sizes == (len(places), len(present[0]), len(present[1]))
        for key, pick in (("first_time", min), ("last_time", max)):
            exact = pick(map(Fraction, present[2]), default=None)
            assert same_time(figures[key], exact)
    cuts = {name: cut for name, cut in expected.cuts.items() if cut is not None}
    assert all(same_time(summary["cuts"][name], cut) for name, cut in cuts.items())
    if case.protocol in ("leave_last_out", "user_ratio") and len(case.arguments) == 0:
        assert summary["tied_users"] == expected.audit()["tied_users"]


@pytest.mark.parametrize("target", ["all", "first", "last", "random"])
def test_validation_history_holds_no_row_of_the_test_period(target):
    log = log_of([(user, 100 * user + time, time) for time in range(12) for user in range(8)])
    split = sqlsplit.time_cut(log, cutoff=8, validation_cutoff=4, target=target)
    times = split.history("validation")["timestamp"].to_pylist()
    assert set(range(4)) <= set(times) <= set(range(7))
    assert set(range(8)) <= set(split.history("test")["timestamp"].to_pylist())


def test_no_history_of_train_or_validation_holds_a_row_that_is_scored_later():
    log = log_of([(1, item, time) for time, item in enumerate("abcdef")])
    split = sqlsplit.holdout_items(log, 0.3, validation=0.15)
    assert split.test["item_id"].to_pylist() == ["a", "d"]
    train = split.train["item_id"].to_pylist()
    assert split.task("train", per="target").sequences()["history"].to_pylist() == [
        train[:n] for n in range(3)
    ]
    assert set(split.history("validation")["item_id"].to_pylist()) <= set(train)


def test_a_later_train_row_makes_an_item_seen():
    split = sqlsplit.random_split(log_of([("u", "a", 1), ("u", "a", 2), ("u", "b", 3)]), seed=1)
    assert rows_of(split.test) == [("u", "a", 1)]
    with quietly():
        assert rows_of(split.drop_seen().dropped) == [("u", "a", 1, "seen")]


def test_a_view_since_the_cut_does_not_drop_the_purchase_from_a_frozen_split():
    log = sqlsplit.read(log_of([(1, "a", 1), (1, "b", 2), (1, "b", 3), (1, "a", 4)]))
    split = sqlsplit.time_cut(log.derive(bought="timestamp > 2"), cutoff=2, eligible="bought")
    assert split.drop_seen(frozen=True).test["item_id"].to_pylist() == ["b"]
    with quietly():
        assert split.drop_seen().test.num_rows == 0


def test_a_row_held_out_for_test_is_not_seen_by_validation_whatever_a_filter_calls_it():
    parts = {
        "train": [(1, "a", 1)],
        "validation": [(1, "b", 3)],
        "test": [(1, "b", 2), (1, "c", 4)],
    }
    split = sqlsplit.from_parts(**{part: log_of(rows) for part, rows in parts.items()})
    assert split.pick_targets("last").drop_seen().validation.num_rows == 1
