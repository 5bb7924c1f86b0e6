"""Where the windows of `rolling` begin and end."""

from datetime import date, datetime, timedelta

import pyarrow as pa
import pytest
from shell import call, outcomes

import sqlsplit
from sqlsplit import SplitError


def log_at(times):
    return pa.table({"user_id": [1] * len(times), "item_id": range(len(times)), "timestamp": times})


HOURS = log_at([datetime(2026, 1, 1) + timedelta(hours=hour) for hour in range(51)])
LOG = log_at([0, 10, 20, 30, 40])
OUT = "outside_window"
CASES = [
    ({"fold": 0}, ["train", "train", "test", OUT, OUT]),
    ({"fold": 1}, ["train", "train", "train", "test", "test"]),
    ({"fold": 1, "end": 40}, ["train", "train", "train", "test", OUT]),
    ({"fold": 1, "gap": 10, "train_window": 10}, [OUT, "train", "gap", "test", "test"]),
    ({"fold": 0, "validation": 10}, ["train", "validation", "test", OUT, OUT]),
]


@pytest.mark.parametrize(("arguments", "expected"), CASES)
def test_a_window_may_begin_at_its_cut(arguments, expected):
    given = {name: value for name, value in arguments.items() if name != "fold"}
    split = sqlsplit.rolling(LOG, 2, 10, boundary="test", **given)[arguments["fold"]]
    assert outcomes(split.labels) == expected


def test_so_it_may_in_the_macro(shell):
    fixed = {"folds": 2, "horizon": 10, "boundary": "test"}
    source = shell.table(LOG)
    results = shell.run([call("rolling", source, **fixed, **given) for given, _ in CASES])
    assert list(map(outcomes, results)) == [expected for _, expected in CASES]


def test_a_window_that_begins_with_the_log_leaves_no_train():
    assert sqlsplit.rolling(LOG, 1, 40)[0].train.num_rows == 1
    with pytest.raises(SplitError, match="no train"):
        sqlsplit.rolling(LOG, 1, 40, boundary="test")


def test_a_window_that_lies_mostly_past_the_log_is_refused():
    with pytest.raises(SplitError, match=r"02:00:00, so over half .* fold 1.* earlier end"):
        sqlsplit.rolling(HOURS, 2, "1d", end="2026-01-03 14:01")


@pytest.mark.filterwarnings("error")
def test_a_log_that_fills_half_of_the_window_is_not():
    assert sqlsplit.rolling(HOURS, 1, "1d", end="2026-01-03 14:00")[0].test.num_rows == 12
    days = log_at([date(2026, 1, 1), date(2026, 1, 2)])
    assert sqlsplit.rolling(days, 1, "1d", end="2026-01-03", boundary="test")[0].test.num_rows == 1
