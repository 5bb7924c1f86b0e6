"""Filters, the audit and `from_parts` agree with histories on what context a model sees."""

import pytest
from comparing import log_of, quietly, rows_of
from shell import call, outcomes

import sqlsplit

TRAIN = [(1, "a", 1), (1, "b", 2)]
CONTEXT = [(2, "a", 0), (2, "c", 2), (2, "b", 4)]
TEST = [(2, "b", 1), (2, "a", 3), (2, "c", 5)]


def labelled(**parts):
    rows = log_of([row for rows in parts.values() for row in rows])
    return rows.append_column("split", [[part for part, rows in parts.items() for _ in rows]])


def after(name, table, drawn_context=False, **arguments):
    adopted = call("from_column", table, drawn_context=drawn_context)
    return f"WITH adopted AS ({adopted}) {call(name, 'adopted', **arguments)}"


def drawn():
    parts = log_of(TRAIN), log_of(TEST), None, log_of(CONTEXT)
    return sqlsplit.from_parts(*parts, drawn_context=True)


def test_a_row_that_leaves_the_history_makes_no_user_known(shell):
    split = sqlsplit.time_cut(
        log_of([*TRAIN, (2, "z", 11), (2, "a", 12)]), cutoff=10, target="last"
    )
    assert split.drop_cold().test.num_rows == 1
    with quietly():
        reasons = split.drop_cold(history=True).dropped["drop_reason"].to_pylist()
    table = shell.table(labelled(train=TRAIN, context=[(2, "z", 11)], test=[(2, "a", 12)]))
    [rows] = shell.run([after("drop_cold", table, history=True)])
    assert reasons == outcomes(rows)[2:] == ["cold_history", "cold_user"]


def test_later_context_makes_a_user_known_only_if_it_was_drawn(shell):
    test, context = [(2, "a", 11)], [(2, "b", 12)]
    split = sqlsplit.time_cut(log_of(TRAIN + test + context), cutoff=10).pick_targets(share=0.5)
    assert (rows_of(split.test), split.history().num_rows) == (test, 0)
    assert split.audit().counts()["cold_user_rows"] == 1
    with quietly():
        assert split.drop_cold().dropped["drop_reason"].to_pylist() == ["cold_user"]
    table = shell.table(labelled(train=TRAIN, test=[*test, (2, "a", 13)], context=context))
    names = ("drop_cold", "audit")
    found = shell.run([after(n, table, drawn_context=d) for n in names for d in (False, True)])
    assert [outcomes(rows)[2] for rows in found[:2]] == ["cold_user", "test"]
    assert [rows["cold_user_rows"].to_pylist() for rows in found[2:]] == [[2], [0]]


def test_context_between_validation_rows_makes_no_user_known():
    parts = TRAIN, [(1, "a", 20)], [(2, "a", 11), (2, "a", 13)], [(2, "b", 12)]
    split = sqlsplit.from_parts(*map(log_of, parts))
    assert split.history("validation").num_rows == 0
    assert split.audit().counts("validation")["cold_user_rows"] == 2


@pytest.mark.slow
def test_filters_take_drawn_context_for_history(shell):
    cases = [
        ("drop_seen", {}, ["seen"] * 3),
        ("pick_targets", {"target": "first"}, ["test", "after_target", "after_target"]),
        ("pick_targets", {"min_history": 3}, ["test"] * 3),
        ("pick_targets", {"min_history": 4}, ["context", "test", "test"]),
    ]
    table = shell.table(labelled(train=TRAIN, context=CONTEXT, test=TEST))
    found = shell.run([after(name, table, drawn_context=True, **given) for name, given, _ in cases])
    for (name, given, expected), rows in zip(cases, found, strict=True):
        assert outcomes(rows)[2:] == ["context"] * 3 + expected
        with quietly():
            split = getattr(drawn(), name)(**given)
        assert rows_of(split.context)[:3] == CONTEXT
        assert rows_of(split.test) == [
            r for r, o in zip(TEST, expected, strict=True) if o == "test"
        ]


def test_a_drawn_fold_in_keeps_its_history_through_filters_parts_and_files(tmp_path):
    log = log_of([(user, "abc"[time % 3], time) for user in range(8) for time in range(6)])
    ours = sqlsplit.holdout_users(log, 0.5, fold_in=0.5, fold_in_by="random")
    history = rows_of(ours.history())
    assert rows_of(ours.pick_targets("first").history()) == history
    unseen = [row for row in rows_of(ours.test) if row[:2] not in {r[:2] for r in history}]
    assert rows_of(ours.drop_seen().test) == unseen
    with pytest.raises(sqlsplit.SplitError, match="drawn_context=True"):
        sqlsplit.from_parts(ours.train, ours.test, context=ours.context)
    theirs = sqlsplit.from_parts(ours.train, ours.test, context=ours.context, drawn_context=True)
    theirs.write(tmp_path / "split")
    for split in (theirs, sqlsplit.load(tmp_path / "split")):
        assert rows_of(split.history()) == history


def test_ordered_parts_refuse_context_that_may_be_tests():
    train, validation, context, test = ({"user": [1], "item": [item]} for item in "abcd")
    with pytest.raises(sqlsplit.SplitError, match="User 1 has validation, context and test"):
        sqlsplit.from_parts(train, test, validation, context, ordered=True)
