"""What a model is handed for a part, and that it holds nothing later."""

import random
import subprocess
import sys
from collections import Counter

import duckdb
import pyarrow as pa
import pytest
from comparing import log_of, rows_of

import sqlsplit
from sqlsplit.core.rows import rows as source_rows
from sqlsplit.features.evaluation import streams


def seeded_log(seed, size=70):
    """An item is its row's position, so that any list says which rows it holds. Times tie."""
    draw = random.Random(seed)
    times = [draw.randrange(40) for _ in range(size)]
    log = log_of([(draw.randrange(6), pos, time) for pos, time in enumerate(times)])
    return log.append_column("basket", pa.array([time // 6 for time in times]))


def items(table):
    return table["item_id"].to_pylist()


def histories(task):
    return task.sequences()["history"].to_pylist()


def test_a_users_history_holds_all_their_train_and_validation_rows():
    split = sqlsplit.random_split(seeded_log(0), 0.2, validation=0.2, per_user=True).encode()
    train, validation = split.matrix("train"), split.matrix("validation")
    for part, known in (("validation", train), ("test", train + validation)):
        task = split.task(part)
        assert (task.history_matrix() != known[task.queries["user_id"].to_numpy()]).nnz == 0
        assert items(split.history(part)) == [item for own in histories(task) for item in own]


def test_a_splits_history_can_be_frozen():
    log = log_of([("u", "a", 1), ("u", "b", 11), ("u", "c", 12)])
    split = sqlsplit.time_cut(log, cutoff=10, target="last")
    assert (items(split.history()), items(split.history(frozen=True))) == (["a", "b"], ["a"])


def test_context_of_both_parts_is_refused_as_a_matrix():
    log = log_of(
        [("u", item, time) for item, time in zip("abcde", [1, 11, 12, 21, 22], strict=True)]
    )
    split = sqlsplit.time_cut(log, cutoff=20, validation_cutoff=10, target="last").encode()
    with pytest.raises(sqlsplit.SplitError, match=r"both validation's and test's.*task\(part\)"):
        split.matrix("context")
    assert split.task("validation").history_matrix().toarray().tolist() == [[1, 1, 0, 0, 0]]
    assert split.task().history_matrix("timestamp").toarray().tolist() == [[1, 11, 12, 21, 0]]


def test_context_of_other_users_mixes_nothing():
    split = sqlsplit.holdout_users(seeded_log(0), 0.3, validation=0.3).encode()
    both = sum(split.task(part).history_matrix().sum() for part in ("validation", "test"))
    assert split.matrix("context").sum() == both > 0


@pytest.mark.parametrize(
    ("times", "expected"), [([1, 2, 2], [["a"], ["a"]]), ([1, 2, 3], [["a"], ["a", "b"]])]
)
def test_a_basket_is_not_its_own_history_and_a_session_is(times, expected):
    log = log_of(zip("uuu", "abc", times, strict=True)).append_column("basket", [[1, 2, 2]])
    assert histories(sqlsplit.leave_last_out(log, session="basket").task(per="target")) == expected


def test_no_history_holds_a_copy_of_its_target():
    log = log_of([(1, "a", 1), (1, "b", 2), (1, "b", 2)])
    assert histories(sqlsplit.time_cut(log, cutoff=2, target="last").task()) == [["a"]]
    split = sqlsplit.time_cut(log, cutoff=2)
    assert histories(split.task(per="target")) == [["a"], ["a"]]
    assert histories(split.pick_targets("last").task()) == [["a"]]
    kept = sqlsplit.time_cut(log, cutoff=2, copies="keep")
    assert histories(kept.task(per="target")) == [["a"], ["a", "b"]]


def test_histories_whose_order_is_the_catalogues_are_refused_by_target():
    log = log_of([(user, item, item // 4) for user in range(40) for item in range(8)])
    split = sqlsplit.time_cut(log, cutoff=1)
    assert len(split.task()) == 40
    with pytest.raises(sqlsplit.SplitError, match=r"last history row.*hash"):
        split.task(per="target")
    for ties in ("hash", "input"):
        assert len(sqlsplit.time_cut(log, cutoff=1, ties=ties).task(per="target")) == 160


def test_baskets_sorted_by_item_need_no_ties_if_they_are_sessions():
    log = log_of([(user, item, item // 4) for user in range(40) for item in range(8)])
    task = sqlsplit.leave_last_out(log, session="timestamp").task(per="target")
    assert histories(task) == [[0, 1, 2, 3]] * 160
    # Between two sessions at one time, the sorting decides again.
    halves = log.append_column("basket", pa.array([item // 2 for item in range(8)] * 40))
    with pytest.raises(sqlsplit.SplitError, match="last history row"):
        sqlsplit.time_cut(halves, cutoff=1, session="basket").task(per="target")


def test_no_history_holds_a_cold_item_that_was_dropped_from_it():
    rows = [("t", "a", 1), ("t", "b", 2), ("u", "a", 11), ("u", "x", 12), ("u", "b", 13)]
    split = sqlsplit.time_cut(log_of(rows), cutoff=10, target="last").drop_cold(history=True)
    assert items(split.history()) == ["a"]
    assert histories(split.task()) == [["a"]]
    assert items(split.baseline("next", 1)) == ["b"]


@pytest.mark.parametrize("max_length", [1, 3, 7, 2**63 - 1])
def test_max_length_keeps_the_latest(max_length):
    split = sqlsplit.leave_last_out(log_of([("u", n, n) for n in range(23)]))
    found = split.task("train", per="target").sequences(max_length)["history"].to_pylist()
    assert found == [list(range(n))[-max_length:] for n in range(22)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_follows_the_result_for_a_long_history():
    program = """
import pathlib, sqlsplit
rows = list(range(50_000))
split = sqlsplit.leave_last_out({"user": [1] * len(rows), "item": rows, "ts": rows})
assert split.task("train", per="target").sequences(5)["history"][-1].as_py() == rows[-7:-2]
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
        lambda **how: split.task(per="target").sequences(**how),
        lambda **how: split.task("train", per="target").sequences(3, **how),
    ):
        batches = list(ask(stream=True))
        assert len(batches) > 1
        assert pa.Table.from_batches(batches) == ask()
    assert split.history("validation", stream=True).read_all() == split.history("validation")
    reader = split.task(per="target").sequences(stream=True)
    assert duckdb.from_arrow(reader).count("*").fetchall() == [(split.test.num_rows,)]


def test_cleaned_ids_give_the_papers_matrix_and_others_become_null():
    rows = [("x", "q", 1), ("v", "z", 1), ("v", "m", 2), ("v", "a", 3), ("y", "m", 1)]
    split = sqlsplit.leave_last_out(sqlsplit.read(log_of(rows)).where("user_id = 'v'"))
    assert split.encode().matrix().shape == (3, 4)
    cleaned = split.encode(ids="cleaned")
    assert cleaned.matrix().toarray().tolist() == [[1, 1, 0]]
    assert [row[:2] for row in rows_of(cleaned.dropped)] == [(None, None), (None, 0)]
    for ids, expected in {"all": "qzma", "cleaned": "zma"}.items():
        found = split.encode(1, ids=ids, order="first_seen").item_map
        assert rows_of(found) == [(item, n) for n, item in enumerate(expected, 1)]


@pytest.mark.slow
def test_cleaned_ids_survive_a_round_trip(tmp_path):
    log = sqlsplit.read(seeded_log(3)).where("user_id > 1")
    split = sqlsplit.leave_last_out(log).encode(ids="cleaned", order="first_seen")
    split.write(tmp_path / "split")
    loaded = sqlsplit.load(tmp_path / "split")
    assert (loaded.item_map, loaded.dropped) == (split.item_map, split.dropped)
    assert Counter(items(loaded.history())) == Counter(items(split.history()))
    assert loaded.fingerprint() == split.fingerprint()
