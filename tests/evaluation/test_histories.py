"""What a model is handed for a part, and that it holds nothing later."""

import random
import subprocess
import sys
from collections import Counter

import duckdb
import pyarrow as pa
import pytest
from comparing import log_of, quietly, rows_of

import sqlsplit
from sqlsplit.core.rows import rows as source_rows
from sqlsplit.features.evaluation import streams

PROTOCOLS = {
    "leave_last_out": lambda log: sqlsplit.leave_last_out(log, 2, validation=2),
    "sessions": lambda log: sqlsplit.leave_last_out(log, validation=1, session="basket"),
    "user_ratio": lambda log: sqlsplit.user_ratio(log, 0.3, validation=0.2),
    "last_window": lambda log: sqlsplit.last_window(log, 8, validation_duration=8),
    "time_cut": lambda log: sqlsplit.time_cut(log, 0.3, validation=0.3, target="last", gap=1),
    "rolling": lambda log: sqlsplit.rolling(log, 2, 10, target="random")[0],
    "holdout_users": lambda log: sqlsplit.holdout_users(log, 0.3, validation=0.3),
    "holdout_items": lambda log: sqlsplit.holdout_items(log, 0.2, validation=0.2),
    "random_split": lambda log: sqlsplit.random_split(log, 0.2, validation=0.2),
    "k_fold": lambda log: sqlsplit.k_fold(log, 3)[1],
}
LATER = {"train": ["validation", "test"], "validation": ["test"], "test": []}


def seeded_log(seed, size=70):
    """An item is its row's position, so that any list says which rows it holds. Times tie."""
    draw = random.Random(seed)
    times = [draw.randrange(40) for _ in range(size)]
    log = log_of([(draw.randrange(6), pos, time) for pos, time in enumerate(times)])
    return log.append_column("basket", pa.array([time // 6 for time in times]))


def items(table):
    return table["item_id"].to_pylist()


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", PROTOCOLS)
def test_nothing_handed_to_a_model_holds_a_row_of_a_later_window(name):
    log = seeded_log(name)
    with quietly():
        split = PROTOCOLS[name](log).encode(order="first_seen")
    users = split.user_map["id"].to_pylist()
    rows = [(users.index(user), time, pos) for user, pos, time, _ in rows_of(log)]
    for part, later in LATER.items():
        hidden = {pos for name in later for pos in items(getattr(split, name))}
        scored = [rows[pos] for pos in items(getattr(split, part))]

        def before(row, hidden=hidden):
            return [r[2] for r in sorted(rows) if r[0] == row[0] and r < row and r[2] not in hidden]

        with quietly():
            assert split.sequences(part)["history"].to_pylist() == list(map(before, scored))
        if part != "train":
            firsts = sorted(dict(sorted(((r[0], r) for r in scored), reverse=True)).values())
            expected = [pos for row in firsts for pos in before(row)]
            assert items(split.history(part)) == expected
            cells = zip(*split.history_matrix(part).nonzero(), strict=True)
            assert set(cells) == {(rows[pos][0], pos) for pos in expected}
            assert split.users(part).to_pylist() == [row[0] for row in firsts]


def test_context_that_mixes_windows_warns_and_history_matrix_does_not_mix_them():
    log = log_of(
        [("u", item, time) for item, time in zip("abcde", [1, 11, 12, 21, 22], strict=True)]
    )
    split = sqlsplit.time_cut(log, cutoff=20, validation_cutoff=10, target="last").encode()
    with pytest.warns(sqlsplit.SplitWarning, match=r"mixes windows: for 1 user .*history_matrix"):
        assert split.matrix("context").toarray().tolist() == [[0, 1, 0, 1, 0]]
    assert split.history_matrix("validation").toarray().tolist() == [[1, 1, 0, 0, 0]]
    assert split.history_matrix(value="timestamp").toarray().tolist() == [[1, 11, 12, 21, 0]]


@pytest.mark.filterwarnings("error")
def test_context_of_other_users_mixes_nothing():
    split = sqlsplit.holdout_users(seeded_log(0), 0.3, validation=0.3).encode()
    both = split.history_matrix() + split.history_matrix("validation")
    assert (split.matrix("context") != both).nnz == 0


@pytest.mark.parametrize("timed", [True, False])
def test_context_that_was_drawn_is_history_whenever_it_happened(timed):
    log = seeded_log(1) if timed else seeded_log(1).drop_columns("timestamp")
    split = sqlsplit.holdout_users(log, 0.5, fold_in=0.5, fold_in_by="random").encode()
    assert split.context.num_rows
    assert (split.history_matrix() != split.matrix("context")).nnz == 0


def test_a_basket_in_its_own_history_warns_and_can_be_left_out():
    log = log_of([("u", "a", 1), ("u", "b", 2), ("u", "c", 2)]).append_column("basket", [[1, 2, 2]])
    split = sqlsplit.leave_last_out(log, session="basket")
    with pytest.warns(sqlsplit.SplitWarning, match="within_session=False"):
        assert split.sequences()["history"].to_pylist() == [["a"], ["a", "b"]]
    assert split.sequences(within_session=False)["history"].to_pylist() == [["a"], ["a"]]
    assert split.sequences("train", 1, within_session=False)["history"].to_pylist() == [[]]
    with pytest.raises(sqlsplit.SplitError, match="needs sessions"):
        sqlsplit.leave_last_out(log).sequences(within_session=False)


@pytest.mark.filterwarnings("error")
def test_sessions_with_an_order_do_not_warn():
    log = sqlsplit.read(log_of([("u", "a", 1), ("u", "b", 20), ("u", "c", 21)])).sessionize(5)
    split = sqlsplit.leave_last_out(log, session="session_id")
    assert split.sequences()["history"].to_pylist() == [["a"], ["a", "b"]]
    found = sqlsplit.leave_last_out(log).sequences(within_session=False)
    assert found["history"].to_pylist() == [["a"]]


def test_no_history_holds_a_cold_item_that_was_dropped_from_it():
    rows = [("t", "a", 1), ("t", "b", 2), ("u", "a", 11), ("u", "x", 12), ("u", "b", 13)]
    split = sqlsplit.time_cut(log_of(rows), cutoff=10, target="last").drop_cold(history=True)
    assert items(split.history()) == ["a"]
    assert split.sequences()["history"].to_pylist() == [["a"]]
    assert split.encode().history_matrix().sum() == 1
    assert items(split.baseline("repeat")) == ["a"]
    assert items(split.baseline("next")) == ["b"]


@pytest.mark.parametrize("max_length", [1, 3, 7, 2**63 - 1])
def test_max_length_keeps_the_latest(max_length):
    split = sqlsplit.leave_last_out(log_of([("u", n, n) for n in range(23)]))
    found = split.sequences("train", max_length)["history"].to_pylist()
    assert found == [list(range(n))[-max_length:] for n in range(22)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_follows_the_result_for_a_long_history():
    program = """
import pathlib, sqlsplit
rows = list(range(50_000))
split = sqlsplit.leave_last_out({"user": [1] * len(rows), "item": rows, "ts": rows})
assert split.sequences("train", max_length=5)["history"][-1].as_py() == rows[-7:-2]
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 2**20


@pytest.mark.slow
def test_a_stream_in_many_batches_holds_the_tables_rows(monkeypatch):
    monkeypatch.setattr(streams, "BATCH_ITEMS", 40)
    monkeypatch.setattr(streams, "PASS_BYTES", 900)
    monkeypatch.setattr(source_rows, "BATCH_ROWS", 64)
    monkeypatch.setattr(source_rows, "BATCH_BYTES", 900)
    log = seeded_log(2)
    split = sqlsplit.user_ratio(log, 0.3)
    for ask in (
        lambda **how: split.history(**how),
        lambda **how: split.sequences(**how),
        lambda **how: split.sequences("train", 3, **how),
        lambda **how: split.negatives(5, **how),
    ):
        batches = list(ask(stream=True))
        assert len(batches) > 1
        assert pa.Table.from_batches(batches) == ask()
    assert split.sequences("validation", stream=True).read_all() == split.sequences("validation")
    assert split.history("validation", stream=True).read_all() == split.history("validation")
    reader = split.sequences(stream=True)
    assert duckdb.from_arrow(reader).count("*").fetchall() == [(split.test.num_rows,)]


def test_cleaned_ids_give_the_papers_matrix_and_others_become_null():
    rows = [("x", "q", 1), ("v", "z", 1), ("v", "m", 2), ("v", "a", 3), ("y", "m", 1)]
    split = sqlsplit.leave_last_out(sqlsplit.read(log_of(rows)).where("user_id = 'v'"))
    with pytest.warns(sqlsplit.SplitWarning, match="3 by 4, .* 1 user and 3 items .*'cleaned'"):
        split.encode().matrix()
    cleaned = split.encode(ids="cleaned")
    assert cleaned.matrix().toarray().tolist() == [[1, 1, 0]]
    assert [row[:2] for row in rows_of(cleaned.dropped)] == [(None, None), (None, 0)]
    assert cleaned.users("dropped").to_pylist() == []
    for ids, expected in {"all": "qzma", "cleaned": "zma"}.items():
        found = split.encode(1, ids=ids, order="first_seen").item_map
        assert rows_of(found) == [(item, n) for n, item in enumerate(expected, 1)]


def test_cleaned_ids_survive_a_round_trip(tmp_path):
    log = sqlsplit.read(seeded_log(3)).where("user_id > 1")
    split = sqlsplit.leave_last_out(log).encode(ids="cleaned", order="first_seen")
    split.write(tmp_path / "split")
    loaded = sqlsplit.load(tmp_path / "split")
    assert (loaded.item_map, loaded.dropped) == (split.item_map, split.dropped)
    assert Counter(items(loaded.history())) == Counter(items(split.history()))
    assert loaded.fingerprint() == split.fingerprint()


@pytest.mark.slow
def test_the_size_of_movietweetings_matrix(data):
    names = ["user", "item", "rating", "time"]
    log = sqlsplit.read(data / "movietweetings-100k" / "ratings.dat", names=names)
    split = sqlsplit.leave_last_out(log.where("rating >= 7").dedup().k_core(5))
    with pytest.warns(sqlsplit.SplitWarning, match="16,554 by 10,506"):
        split.encode().matrix()
    assert split.encode(ids="cleaned").matrix().shape == (3452, 1714)
