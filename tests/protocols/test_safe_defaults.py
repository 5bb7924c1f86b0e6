"""Under default settings a split leaks nothing, or is refused with the call that works."""

from random import Random

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import reference
from comparing import assert_same_split, log_of, quietly, rows_of
from shell import outcomes

import sqlsplit
from sqlsplit import SplitError
from sqlsplit.command.main import main
from sqlsplit.core import speed

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")

COPIED = log_of([(1, "a", 1), (1, "b", 2), (1, "b", 2)])
NEWEST_FIRST = log_of([(1, "e", 9), (1, "d", 9), (1, "c", 7), (1, "b", 5), (1, "a", 3)])
NAMES = ["user_id", "item_id", "rating", "timestamp"]


def items(table):
    return table["item_id"].to_pylist()


def test_a_copy_of_the_target_is_dropped():
    split = sqlsplit.leave_last_out(COPIED)
    assert outcomes(split.labels) == ["train", "duplicate", "test"]
    assert split.audit().passed
    kept = sqlsplit.leave_last_out(COPIED, copies="keep")
    assert outcomes(kept.labels) == ["train", "train", "test"]
    assert not kept.audit().passed


def test_no_history_holds_a_copy_of_the_target():
    picked = sqlsplit.time_cut(COPIED, cutoff=2).pick_targets("last")
    for split in (sqlsplit.time_cut(COPIED, cutoff=2, target="last"), picked):
        assert outcomes(split.labels) == ["train", "duplicate", "test"]
        assert items(split.history()) == ["a"]


def test_a_user_whom_that_leaves_nothing_to_learn_from_is_short():
    log = log_of([(1, "a", 1), (1, "b", 2), (2, "c", 3), (2, "c", 3)])
    assert outcomes(sqlsplit.leave_last_out(log).labels)[2:] == ["short_user"] * 2
    assert outcomes(sqlsplit.user_ratio(log, short_users="train").labels)[2:] == ["train"] * 2
    with quietly():
        held = sqlsplit.holdout_users(log, 0.5, fold_in=0.5, by="newest")
    assert outcomes(held.labels)[2:] == ["short_user"] * 2


def test_a_refit_returns_the_copies_of_validation_alone():
    log = log_of([(1, "a", 1), (1, "b", 2), (1, "b", 2), (1, "c", 3)])
    split = sqlsplit.leave_last_out(log, validation=1)
    assert outcomes(split.labels) == ["train", "duplicate", "validation", "test"]
    assert outcomes(split.refit().labels) == ["train"] * 3 + ["test"]
    with quietly():
        refitted = sqlsplit.leave_last_out(COPIED, validation=1).refit()
    assert outcomes(refitted.labels) == ["train", "duplicate", "test"]


def test_a_script_drops_copies_that_its_first_log_did_not_have():
    connection = duckdb.connect()
    connection.from_arrow(COPIED).create("interactions")
    connection.execute(sqlsplit.leave_last_out(COPIED[:2]).sql).fetchall()
    assert outcomes(connection.table("split").to_arrow_table()) == ["train", "duplicate", "test"]


@pytest.mark.parametrize(
    "split",
    [
        sqlsplit.leave_last_out,
        sqlsplit.user_ratio,
        lambda log: sqlsplit.time_cut(log, cutoff=8, target="last"),
        lambda log: sqlsplit.time_cut(log, cutoff=8).pick_targets("last"),
        lambda log: sqlsplit.rolling(log, 1, 1, target="last")[0],
    ],
)
def test_a_tie_in_a_log_that_runs_newest_first_is_refused(split):
    with pytest.raises(SplitError, match=r"newest first.*user 1.*ties='reversed'"):
        split(sqlsplit.read(NEWEST_FIRST))
    assert items(split(sqlsplit.read(NEWEST_FIRST, ties="reversed")).test) == ["e"]
    assert items(split(sqlsplit.read(NEWEST_FIRST).rekey(ties="input")).test) == ["d"]


@pytest.mark.parametrize(
    ("clean", "kept"),
    [
        (lambda log: log.dedup("last"), [5, 3, 2, 1]),
        (lambda log: log.dedup(), [4, 3, 2, 1]),
        (lambda log: log.drop_repeats(), [4, 3, 2, 1]),
        (lambda log: log.k_core(1, without_repeats=True), [4, 3, 2, 1]),
    ],
)
def test_so_is_a_tie_that_decides_which_row_cleaning_keeps(clean, kept):
    log = log_of([(1, "d", 9), (1, "d", 9), (1, "c", 7), (1, "b", 5), (1, "a", 3)])
    rated = log.append_column("stars", pa.array([5, 4, 3, 2, 1]))
    with pytest.raises(SplitError, match=r"newest first.*user 1.*ties='reversed'"):
        clean(sqlsplit.read(rated))
    assert clean(sqlsplit.read(rated, ties="reversed")).table["stars"].to_pylist() == kept
    # Of exact copies, any will do.
    assert items(clean(sqlsplit.read(log)).table) == list("dcba")
    # A tie that cleaning leaves alone is still the protocol's to refuse.
    cleaned = clean(sqlsplit.read(NEWEST_FIRST))
    with pytest.raises(SplitError, match="newest first"):
        sqlsplit.leave_last_out(cleaned)


def test_so_is_a_tie_that_hides_a_repeat():
    log = log_of([(1, "d", 9), (1, "c", 9), (1, "c", 7), (1, "b", 5), (1, "a", 3)])
    with pytest.raises(SplitError, match="newest first"):
        sqlsplit.read(log).drop_repeats()
    assert items(sqlsplit.read(log).dedup().table) == list("dcba")


def test_an_empty_part_warns_once():
    split = sqlsplit.leave_last_out(log_of([(1, "a", 1), (1, "b", 2)]))
    with pytest.warns(sqlsplit.SplitWarning, match="test is empty") as caught:
        split.drop_cold().drop_seen().refit()
    assert len(caught) == 1


def test_such_a_log_splits_if_no_tie_decides():
    assert items(sqlsplit.leave_last_out(NEWEST_FIRST, 2).test) == ["e", "d"]
    assert items(sqlsplit.leave_last_out(NEWEST_FIRST[:4]).test) == ["d"]


@pytest.mark.parametrize(
    ("tied", "users", "sign", "refused"),
    [(30, 89, 1, True), (30, 89, -1, True), (30, 90, 1, False), (29, 29, 1, False)],
)
def test_ties_in_the_order_of_the_catalogue_are_refused(tied, users, sign, refused):
    rows = [(u, sign * i, 1 if u < tied else i) for u in range(users) for i in (1, 2)]
    if not refused:
        assert sqlsplit.leave_last_out(log_of(rows)).test.num_rows == users
        return
    with pytest.raises(SplitError, match=r"30 of 89 users.*ties='hash'.*ties='input'"):
        sqlsplit.leave_last_out(log_of(rows))
    with pytest.raises(reference.Refused):
        reference.leave_last_out(reference.read(log_of(rows)))
    assert set(items(sqlsplit.leave_last_out(log_of(rows), ties="input").test)) == {2 * sign}


def test_the_shortcuts_of_a_large_log_hide_no_tie_from_the_checks(monkeypatch):
    monkeypatch.setattr(speed, "FEW_ROWS", 0)
    rows = [(user, item, 1 if user < 30 else item) for user in range(89) for item in (1, 2)]
    one_tie = [(user, "x", time) for user in range(2, 9) for time in (2, 1)]
    logs = log_of(rows), pa.concat_tables([NEWEST_FIRST, log_of(one_tie)])
    for protocol in (sqlsplit.leave_last_out, sqlsplit.user_ratio):
        for log, message in zip(logs, ["30 of 89 users", "newest first"], strict=True):
            with pytest.raises(SplitError, match=message):
                protocol(log)
        assert outcomes(protocol(COPIED).labels) == ["train", "duplicate", "test"]


def test_movielens_by_day_is_refused(data):
    log = sqlsplit.read(data / "ml-latest-small/ratings.csv").derive(day="timestamp // 86400")
    with pytest.raises(SplitError, match=r"sorted by item id.*baskets.*session"):
        sqlsplit.leave_last_out(log.rekey(time="day"))
    assert sqlsplit.leave_last_out(log.rekey(time="day", ties="hash")).test.num_rows == 610


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", ["movietweetings-10k", "ml-latest-small", "movietweetings-100k"])
def test_a_real_log_splits_unasked_in_any_order(data, name):
    [path] = (data / name).glob("ratings.*")
    table = sqlsplit.read(path, names=NAMES if path.suffix == ".dat" else None).table
    for log in (table, table.take(Random(0).sample(range(len(table)), len(table)))):
        for protocol in (sqlsplit.leave_last_out, sqlsplit.user_ratio):
            stated = protocol(log, ties="input", copies="keep")
            assert protocol(log).labels == stated.labels
        assert sqlsplit.time_cut(log, 0.1, target="last").audit().passed


@pytest.mark.parametrize("name", ["small", "ratings", "shop"])
def test_so_does_each_log_of_the_manual(request, name):
    table = sqlsplit.read(request.config.rootpath / f"docs/examples/{name}.csv").table
    for log in (table, table.take(Random(0).sample(range(len(table)), len(table)))):
        assert sqlsplit.leave_last_out(log).audit().passed


@pytest.mark.parametrize(
    "clean",
    [
        lambda log: log.k_core(2),
        lambda log: log.dedup("last"),
        lambda log: log.where("count(*) OVER (PARTITION BY lower(item_id)) >= 2"),
    ],
)
def test_a_cut_in_time_refuses_cleaning_that_looked_ahead(clean):
    rows = [(user, item, time) for user in (1, 2) for time, item in enumerate("abab")]
    log = clean(sqlsplit.read(log_of([*rows, (3, "c", 0)])))
    with pytest.raises(SplitError, match=r"saw the whole log.*train_k_core.*look_ahead=True"):
        sqlsplit.time_cut(log, cutoff=3)
    with pytest.raises(SplitError, match="look_ahead=True"):
        sqlsplit.rolling(log, 1, 1)
    audit = sqlsplit.time_cut(log, cutoff=3, look_ahead=True).audit()
    assert audit.passed and "let later rows decide what is in train" in str(audit)


def test_a_window_in_order_does_not_look_ahead():
    first = "row_number() OVER (PARTITION BY lower(item_id) ORDER BY timestamp) = 1"
    split = sqlsplit.time_cut(sqlsplit.read(COPIED).where(first), cutoff=2)
    assert split.dropped.num_rows and "train holds nobody's future" in str(split.audit())


def test_cleaning_that_removed_nothing_did_not_look_ahead():
    split = sqlsplit.time_cut(sqlsplit.read(COPIED).dedup().k_core(1), cutoff=2)
    assert "train holds nobody's future" in str(split.audit())


def test_a_session_is_cut_short_so_that_train_holds_no_future():
    log = log_of([(1, "a", 1), (2, "b", 2), (1, "c", 3), (2, "d", 4)])
    split = sqlsplit.time_cut(log.append_column("visit", [[1, 2, 1, 3]]), cutoff=3, session="visit")
    assert outcomes(split.labels) == ["train", "train", "straddling", "test"]


def test_sessions_that_overlap_are_refused():
    log = log_of([(1, "a", 1), (1, "b", 2), (1, "c", 3)]).append_column("visit", [[1, 2, 1]])
    with pytest.raises(SplitError, match=r"sessions of 1 user overlap.*look_ahead=True"):
        sqlsplit.leave_last_out(log, session="visit")
    assert items(sqlsplit.leave_last_out(log, session="visit", look_ahead=True).test) == ["a", "c"]


def test_the_advice_for_redelivered_events_keeps_the_purchases(tmp_path, capsys):
    columns = {
        "user": [1] * 5,
        "item": ["a"] * 5,
        "time": [1, 1, 1, 2, 2],
        "event": [None, None, "view", "buy", "buy"],
    }
    assert "dedup(by=" in str(sqlsplit.leave_last_out(columns, copies="keep").audit())
    kept = sqlsplit.read(columns).dedup(by=["user", "event"]).table
    assert kept["event"].to_pylist() == [None, None, "view", "buy"]
    with pytest.raises(SplitError, match="by must be a list of column names"):
        sqlsplit.read(columns).dedup(by="event")
    duckdb.from_arrow(pa.table(columns)).write_parquet(path := str(tmp_path / "log.parquet"))
    for flags in (["--dedup-by", "user,event"], ["--dedup", "--dedup-by", "event"]):
        assert main(["stats", path, *flags, "--json"]) == 0
        assert '"rows": 4' in capsys.readouterr().out


def test_recboles_lists_of_earlier_items_are_refused():
    train = {"user_id": [1], "item_id": [2], "item_id_list": ["1"]}
    for call in (sqlsplit.from_parts, sqlsplit.audit):
        with pytest.raises(SplitError, match=r"item_id_list.*Split the raw log"):
            call(train, train)


def test_context_after_the_targets_is_refused():
    train, test, context = (log_of([(1, item, time)]) for time, item in enumerate("abc"))
    with pytest.raises(SplitError, match=r"context after.*drawn_context=True"):
        sqlsplit.from_parts(train, test, context=context)


def test_a_split_does_not_unpack():
    with pytest.raises(TypeError, match=r"train, test = split\.train, split\.test"):
        _train, _test = sqlsplit.leave_last_out(COPIED)


def redelivered(random):
    """A log with copies, ties and sessions, which overlap in some logs. Some run newest first."""
    overlap, rows = random.choice([1, 1, 3]), []
    for _ in range(random.randint(10, 60)):
        time = random.randrange(12)
        row = (
            random.randrange(6),
            random.randrange(4),
            time,
            (time + random.randrange(overlap)) // 3,
        )
        rows += [row] * random.choice([1, 1, 2, 3])
    rows.sort(key=random.choice([lambda row: random.random()] * 3 + [lambda row: -row[2]]))
    return log_of([row[:3] for row in rows]).append_column("visit", [[row[3] for row in rows]])


@pytest.mark.parametrize(
    ("name", "fixed", "optional"),
    [
        ("leave_last_out", {}, {"n": 2, "validation": 1, "session": "visit", "eligible": "even"}),
        ("user_ratio", {}, {"validation": 0.2, "session": "visit", "short_users": "train"}),
        ("time_cut", {"test": 0.3}, {"validation": 0.2, "session": "visit", "target": "last"}),
        ("rolling", {"folds": 1, "horizon": 3}, {"validation": 2, "target": "random"}),
    ],
)
def test_a_default_split_passes_its_own_audit_or_is_refused(name, fixed, optional):
    passed = 0
    for random in map(Random, range(12)):
        table = redelivered(random)
        table = table.append_column("even", pc.equal(pc.bit_wise_and(table["item_id"], 1), 0))
        given = fixed | {key: value for key, value in optional.items() if random.random() < 0.5}
        try:
            expected = getattr(reference, name)(reference.read(table), **given)
        except reference.Refused:
            with pytest.raises(SplitError, match=r"newest first|overlap"):
                getattr(sqlsplit, name)(table, **given)
            continue
        with quietly():
            split = getattr(sqlsplit, name)(table, **given)
            split, expected = (split[0], expected[0]) if name == "rolling" else (split, expected)
            assert_same_split(split, expected, table)
            assert all(each.audit().passed for each in (split, split.refit()) if rows_of(each.test))
        passed += split.test.num_rows > 0
    assert passed >= 6
