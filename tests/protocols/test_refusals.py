"""Bad calls get a plain message, in Python and in the macros, and an empty test is never silent."""

import re

import pyarrow as pa
import pytest
from comparing import log_of
from shell import call

import sqlsplit
from sqlsplit.core.catalogue import ONE_FOLD

LOG = log_of([(n % 3, n % 4, 10 + n) for n in range(10)])
DATED = LOG.set_column(2, "timestamp", LOG["timestamp"].cast(pa.timestamp("s")))
EMPTY = LOG.slice(0, 0)


def with_column(name, values=("x",) * 10):
    return LOG.append_column(name, pa.array(values))


# Wrong whatever the rows are: a protocol, its arguments, and a pattern for the message.
BAD_ARGUMENTS = [
    ("leave_last_out", {"user": "shopper"}, "shopper.*user_id"),
    ("leave_last_out", {"time": "when"}, "when.*timestamp"),
    ("leave_last_out", {"session": "basket"}, "basket.*user_id"),
    ("leave_last_out", {"ties": ["price"]}, "price.*user_id"),
    ("leave_last_out", {"ties": "random"}, "ties must be.*random"),
    ("leave_last_out", {"n": 0}, "n must be.*not 0"),
    ("leave_last_out", {"n": 1.5}, "n must be.*not 1.5"),
    ("leave_last_out", {"validation": -1}, "validation must be.*not -1"),
    ("leave_last_out", {"short_users": "keep"}, "short_users must be.*keep"),
    ("user_ratio", {"test": 20}, "test must be.*not 20"),
    ("last_window", {"duration": "1 month"}, "duration must be.*1 month"),
    ("last_window", {"duration": 0}, "duration must be.*not 0"),
    ("time_cut", {}, "exactly one of test and cutoff"),
    ("time_cut", {"test": 0.2, "cutoff": 15}, "test=0.2 and cutoff=15"),
    ("time_cut", {"cutoff": "soon"}, "cutoff must be.*soon"),
    ("time_cut", {"cutoff": 15, "validation": 0.1, "validation_cutoff": 12}, "0.1.*12, not both"),
    ("rolling", {"folds": 0, "horizon": 1}, "folds must be.*not 0"),
    ("k_fold", {"k": 1}, "k must be.*not 1"),
    ("holdout_users", {"fold_in": 1}, "fold_in must be.*not 1"),
    *(
        (name, {"test": 0.6, "validation": 0.4}, r"test=0.6 and validation=0.4 .* train")
        for name in ("user_ratio", "time_cut", "random_split", "holdout_users", "holdout_items")
    ),
    ("random_split", {"test": 0.6, "validation": 0.4, "per_user": True}, "0.6.*0.4 .* train"),
]
REFUSED = [(name, log, *rest) for name, *rest in BAD_ARGUMENTS for log in (LOG, EMPTY)] + [
    ("time_cut", LOG, {"cutoff": 99}, "99 is outside the log.*10 rows from 10 to 19"),
    ("time_cut", LOG, {"cutoff": 3}, "3 is outside the log.*from 10 to 19"),
    ("time_cut", DATED, {"cutoff": "2021-03-01"}, "2021-03-01.*outside.*1970-01-01 00:00:10"),
    ("time_cut", LOG, {"cutoff": 10}, "cut at 10 leaves no train"),
    ("time_cut", LOG, {"cutoff": 12, "gap": 5}, "gap leaves no train"),
    ("time_cut", LOG, {"cutoff": 12, "validation_cutoff": 15}, "15 is not before.* 12"),
    ("time_cut", LOG, {"cutoff": 12, "validation": 0.5}, "validation=0.5.*no train"),
    ("time_cut", LOG, {"cutoff": "2021-03-01"}, "time_unit"),
    ("last_window", DATED, {"duration": 5}, "plain number.*time_unit"),
    ("rolling", LOG, {"folds": 3, "horizon": 4}, "folds=3.*no train.*from 10 to 19"),
    ("random_split", LOG, {"test": 0.95}, r"10 \+ 0 of 10 rows"),
    ("holdout_users", LOG, {"test": 0.5, "validation": 0.1}, r"2 \+ 1 of 3 users"),
    ("k_fold", LOG, {"by": "user"}, "k=5.*has 3"),
    ("leave_last_out", with_column("drop_reason"), {}, "adds the column '?drop_reason"),
    ("leave_last_out", with_column("s", [None, *range(9)]), {"session": "s"}, "missing in 1 rows"),
    ("leave_last_out", log_of([(1, 1, 1), (1, 2, None)]), {"missing": "error"}, "no time"),
]
NOTHING_HELD_OUT = [
    ("time_cut", {"cutoff": 19, "boundary": "train"}),
    ("user_ratio", {"test": 0.1, "rounding": "floor"}),
    ("leave_last_out", {"n": 5, "short_users": "train"}),
]


@pytest.mark.parametrize(("name", "table", "arguments", "message"), REFUSED)
def test_in_python(name, table, arguments, message):
    with pytest.raises(sqlsplit.SplitError, match=message):
        getattr(sqlsplit, name)(table, **arguments)


@pytest.mark.slow
def test_in_the_macros(shell):
    text_time = LOG.set_column(2, "timestamp", LOG["timestamp"].cast(pa.string()))
    refused = [
        *((n, t, given | {"fold": 0} if n in ONE_FOLD else given, m) for n, t, given, m in REFUSED),
        *((name, LOG, {}, "takes what a protocol returns") for name in ("drop_cold", "audit")),
        *((name, LOG, arguments, "test is empty") for name, arguments in NOTHING_HELD_OUT),
        *(
            (name, table.slice(0, size), arguments, message)
            for name, table, arguments, message in [
                ("leave_last_out", text_time, {}, "'timestamp' holds text"),
                ("leave_last_out", with_column("Split"), {}, "adds the column split"),
                ("sessionize", with_column("session_id"), {"gap": 1}, "adds the column session_id"),
                ("k_fold", LOG, {"fold": 5}, "below 5, not 5"),
                ("k_core", LOG, {}, "needs k"),
                ("last_window", LOG, {}, "duration must be"),
            ]
            for size in (10, 0)
        ),
    ]
    results = shell.run(
        [call(name, shell.table(t), **arguments) for name, t, arguments, _ in refused]
    )
    unexplained = [
        (name, table.num_rows, arguments, str(result)[:100])
        for (name, table, arguments, message), result in zip(refused, results, strict=True)
        if not re.search(f"sqlsplit: .*{message}", str(result))
    ]
    assert not unexplained, "\n".join(map(str, unexplained))


@pytest.mark.parametrize("table", [LOG, EMPTY])
def test_k_core_needs_a_size(table):
    with pytest.raises(sqlsplit.SplitError, match="needs k"):
        sqlsplit.read(table).k_core()


@pytest.mark.parametrize(
    ("name", "table", "arguments", "message"),
    [
        *((name, LOG, arguments, "test is empty.*no row") for name, arguments in NOTHING_HELD_OUT),
        ("leave_last_out", EMPTY, {}, "empty: the log has no rows"),
        ("time_cut", EMPTY, {"test": 0.2}, "empty: the log has no rows"),
        ("leave_last_out", LOG.slice(0, 3), {}, "empty.*3 as short_user"),
        ("leave_last_out", log_of([(1, 1, 1), (1, 2, None), (1, 3, 2)]), {}, "missing_time"),
    ],
)
def test_warnings_say_why(name, table, arguments, message):
    with pytest.warns(sqlsplit.SplitWarning, match=message):
        getattr(sqlsplit, name)(table, **arguments)


def test_a_filter_that_empties_test_warns():
    with pytest.warns(sqlsplit.SplitWarning, match="test is empty.*cold_item"):
        sqlsplit.holdout_items(LOG).drop_cold()


def test_a_column_named_split_is_just_a_column_in_python():
    assert sqlsplit.leave_last_out(with_column("split")).test["split"].to_pylist() == ["x"] * 3


def test_a_macro_overlooks_no_time_column(shell):
    timed = shell.table(LOG.rename_columns(["user_id", "item_id", "Event_Time"]))
    results = shell.run([call("dedup", timed), f"FROM random_split('{timed}', time_col := NULL)"])
    assert [result.num_rows for result in results] == [LOG.num_rows] * 2


def test_m_is_neither_minutes_nor_months(shell):
    with pytest.raises(sqlsplit.SplitError, match="write months as days"):
        sqlsplit.last_window(LOG, "6m")
    [result] = shell.run([call("last_window", shell.table(LOG), duration="6m")])
    assert "write months as days" in result


def test_a_cut_outside_a_log_of_epoch_seconds_gives_dates():
    log = log_of([(1, 1, 1_500_000_000), (1, 2, 1_500_086_400)])
    with pytest.raises(sqlsplit.SplitError, match=r"2020-01-01.* outside .*2017-07-14.*2017-07-15"):
        sqlsplit.time_cut(log, cutoff="2020-01-01")
