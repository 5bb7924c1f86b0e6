"""Both forms of the audit give the reference's counts, and limits decide the verdict."""

from decimal import Decimal
from functools import partial

import pyarrow as pa
import pytest
from comparing import log_of, quietly, rows_of
from hypothesis import given
from shell import call, outcomes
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


@pytest.mark.slow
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
        leaks = any(c["user_leaks"] or c["shared_rows"] for c in wanted)
        assert audit.passed == (len(split.train) > 0 and len(split.test) > 0 and not leaks)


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


def test_the_audit_says_when_the_protocol_explains_a_finding():
    assert "by design" in str(sqlsplit.holdout_items(TEST, 0.3).audit())


@pytest.mark.parametrize("part", ["validation", "context"])
def test_a_test_row_that_is_also_in_another_part_fails(part):
    audit = sqlsplit.audit(TRAIN, TEST[3:], **{part: TEST[3:]})
    assert (audit.passed, audit.counts()["shared_rows"]) == (False, 1)


@pytest.mark.parametrize("part", ["train", "test"])
def test_an_audit_with_nothing_to_check_fails(part):
    parts = {"train": TRAIN, "test": TEST[3:]}
    assert sqlsplit.audit(**parts).passed
    audit = sqlsplit.audit(**parts | {part: TEST[:0]})
    assert not audit.passed
    assert str(audit).startswith(f"audit failed: {part} is empty\n")


def test_a_split_whose_scored_rows_were_all_dropped_fails():
    with quietly():
        assert not sqlsplit.leave_last_out(TRAIN).drop_cold().audit().passed


@pytest.mark.slow
def test_a_user_is_not_warm_through_the_future(shell):
    log = log_of([(1, "a", 1), (1, "b", 2), (1, "c", 3), (2, "a", 11), (2, "b", 21), (2, "c", 22)])
    cut = {"cutoff": 20, "validation_cutoff": 10, "target": "last"}
    split = sqlsplit.time_cut(log, **cut)
    apart = sqlsplit.audit(split.train, split.test, split.validation, split.context)
    for audit in (split.audit(), apart):
        assert [audit.counts(part)["cold_user_rows"] for part in ("validation", "test")] == [1, 0]
    with quietly():
        assert rows_of(split.drop_cold().dropped) == [(2, "a", 11, "cold_user")]

    labelled = f"WITH labelled AS ({call('time_cut', shell.table(log), **cut)})"
    warm, counts = shell.run(
        [
            f"{labelled} FROM drop_cold('labelled')",
            f"{labelled} SELECT part, cold_user_rows FROM audit('labelled')",
        ]
    )
    assert outcomes(warm) == ["train"] * 3 + ["cold_user", "context", "test"]
    assert dict(rows_of(counts)) == {"validation": 1, "test": 0}


def test_a_pass_says_which_leak_is_absent_and_which_is_not():
    def verdict(split, **options):
        return str(split.audit(**options)).partition("\n")[0]

    log = log_of([(1, "a", 1), (1, "b", 2), (2, "a", 3), (2, "b", 4)])
    assert verdict(sqlsplit.time_cut(log, cutoff=4)) == "audit passed: train holds nobody's future"
    assert verdict(sqlsplit.leave_last_out(log)) == (
        "audit passed: no user's own future is in train, but 1 of 2 test rows has other users' "
        "future in it"
    )
    lifted = sqlsplit.audit(TRAIN, TEST[1:], limits={"user_leaks": None})
    assert "passed, but 1 of 3 test rows has their user's future in train" in str(lifted)


@pytest.mark.parametrize(
    ("protocol", "arguments", "count", "cause"),
    [
        (
            "time_cut",
            {"cutoff": 4, "straddle": "later"},
            "future_rows",
            "sessions that straddle a cut",
        ),
        (
            "time_cut",
            {"cutoff": 4, "straddle": "later"},
            "user_leaks",
            "sessions that straddle a cut",
        ),
        ("leave_last_out", {"look_ahead": True}, "user_leaks", "sessions overlap"),
    ],
)
def test_advice_blames_sessions_and_not_the_protocol_in_use(protocol, arguments, count, cause):
    log = log_of([(1, "a", 1), (1, "b", 2), (1, "c", 3), (1, "d", 4)])
    log, split = log.append_column("visit", [[1, 2, 1, 2]]), getattr(sqlsplit, protocol)
    lines = str(split(log, session="visit", **arguments).audit()).splitlines()
    [line] = [line for line in lines if line.startswith(count)]
    assert cause in line and f"{protocol} removes" not in line
    remedy = {"session": "visit", "straddle": "cut"} if "straddle='cut'" in line else {}
    with quietly():
        assert split(log, **arguments | remedy).audit().counts()[count] == 0


def test_a_random_split_of_movielens_fails(data):
    audit = sqlsplit.random_split(data / "ml-latest-small/ratings.csv").audit()
    assert not audit.passed
    assert audit.counts()["user_leaks"] > 0.9 * audit.counts()["rows"]
    assert "audit failed: user_leaks" in str(audit)


def test_a_failed_audit_is_false():
    assert not sqlsplit.audit(TRAIN, TEST)


def test_an_audit_that_finds_no_time_fails_until_that_limit_is_lifted():
    parts = [part.rename_columns(["user", "item", "watched_on"]) for part in (TRAIN, TEST[1:])]
    failed, lifted = sqlsplit.audit(*parts), sqlsplit.audit(*parts, limits={"user_leaks": None})
    assert not failed and "watched_on" in str(failed) and "user_leaks=none" in str(failed)
    assert lifted and "leaks in time were not checked" in str(lifted)


def test_the_input_order_of_an_ordered_log_stands_for_time():
    log = {"user": [1, 1, 2, 2, 1, 2, 3, 3], "item": list("abababab")}
    for protocol in (sqlsplit.leave_last_out, partial(sqlsplit.time_cut, test=0.3)):
        numbered = protocol(log | {"time": list(range(8))}).audit()
        assert protocol(log, ordered=True).audit().counts() == numbered.counts()


def test_separate_ordered_parts_share_no_order():
    train, test = {"user": [1, 1, 1], "item": list("abc")}, {"user": [1], "item": ["c"]}
    joined, limits = sqlsplit.from_parts(train, test, ordered=True), {"user_leaks": None}
    for audit in (partial(sqlsplit.audit, train, test, ordered=True), joined.encode().audit):
        counts = audit(limits=limits).counts()
        assert (counts["user_leaks"], counts["shared_rows"]) == (None, 1)


def test_lists_order_only_each_users_own_rows(tmp_path):
    (tmp_path / "lists.txt").write_text("0 1 2 3\n1 3 1\n")
    split = sqlsplit.leave_last_out(tmp_path / "lists.txt", lists=True)
    counts = split.audit().counts()
    assert (counts["user_leaks"], counts["future_rows"], counts["item_leaks"]) == (0, None, None)
    assert "that of others was not checked" in str(split.audit())
    with pytest.raises(sqlsplit.SplitError, match="future_rows compares the times of different"):
        split.audit(limits={"future_rows": 0})
