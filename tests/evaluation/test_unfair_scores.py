"""Scores that could be wrong or unfair in silence, through `Split`'s methods and on a task."""

import random
import re
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest
from comparing import log_of, quietly, rows_of
from pages import ROOT

import sqlsplit
from sqlsplit import SplitError, SplitWarning

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")
# Each user's target is the item that is their number.
TWO = [(1, 3, 1), (1, 1, 2), (2, 4, 1), (2, 2, 2)]


def means_of(comparison):
    return {row["model"]: row["mean"] for row in comparison.table.to_pylist()}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("method", ["sequences", "negatives"])
def test_rows_in_another_order(method):
    rows = [("b", "x", 1), ("a", "y", 2), ("b", "y", 3), ("a", "x", 4), ("c", "z", 0)]
    split = sqlsplit.leave_last_out(log_of(rows), short_users="train").encode()
    assert split.evaluate(np.eye(3)[[0, 1]], 1)["hit_rate"] == 1
    perfect = np.eye(3)[
        getattr(split, method)(**{"n": 1} if method == "negatives" else {})["item_id"]
    ]
    assert split.task(per="target").evaluate(perfect, 1)["hit_rate"] == 1
    with pytest.warns(SplitWarning, match="task"):
        assert split.evaluate(perfect, 1)["hit_rate"] == 0
    with pytest.warns(SplitWarning, match="task"):
        split.compare({"mine": perfect}, 1, baselines=False)


def test_integer_scores():
    split = sqlsplit.leave_last_out(log_of([(1, 0, 1), (1, 3, 2), (2, 2, 1), (2, 1, 2)]))
    split = split.encode(order="first_seen")
    counts = np.array([[0, 2, 0, 0], [0, 0, 0, 2]])
    with pytest.warns(SplitWarning, match=r"astype\(float\)"):
        split.evaluate(counts, 1)
    with pytest.raises(SplitError, match=r"astype\(float\)"):
        split.task().evaluate(counts, 1)
    for scorer in (split, split.task()):
        assert scorer.evaluate(counts.astype(float), 1)["recall"] == 1
        assert scorer.evaluate(np.argsort(-counts), 1)["recall"] == 1


def test_masked_scores_are_never_listed():
    split = sqlsplit.leave_last_out(log_of(TWO)).encode()
    scores, is_target = np.arange(8.0).reshape(2, 4), np.eye(4, dtype=bool)[2:]
    table = {"user_id": [0, 0, 1], "item_id": [2, 0, 1], "score": [-np.inf, 1, 1]}
    forms = [np.where(is_target, -np.inf, scores), np.ma.masked_array(scores, is_target), table]
    for scorer in (split, split.task()):
        assert scorer.evaluate(scores, 4)["hit_rate"] == 1
        with quietly():
            assert [scorer.evaluate(form, 4)["hit_rate"] for form in forms] == [0, 0, 0]


@pytest.mark.sampled(3)
@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.decimal128(30, 0)])
def test_large_integer_scores(kind):
    split, large = sqlsplit.leave_last_out(log_of([(1, 1, 1), (1, 2, 2)])), 17 * 10**17
    table = {"user_id": [1, 1], "item_id": [1, 2], "score": pa.array([large + 1, large + 2], kind)}
    assert split.evaluate(table, 1)["hit_rate"] == 1
    assert split.task().evaluate({1: {1: large + 1, 2: large + 2}}, 1)["hit_rate"] == 1


@pytest.mark.slow
def test_an_empty_place_keeps_its_place():
    split = sqlsplit.leave_last_out(log_of([(0, 0, 1), (0, 1, 2), (1, 2, 1)])).encode()
    for scorer in (split, split.task()):
        for form in (np.array([[-1, 1]]), {0: [-1, 1]}, {0: [None, 1]}, [[-1, 1]]):
            assert scorer.evaluate(form, [1, 2]) | {"mrr@1": 0, "mrr@2": 0.5} == scorer.evaluate(
                form, [1, 2]
            )
    found = split.task().evaluate(
        {0: [-1, -1, "Up", "Up", 1, None, -1]}, metrics=["mrr", "invalid_share"]
    )
    assert found == {"mrr": 0.2, "invalid_share": 0.8}


def test_ties_that_decide_the_figure():
    rows = [(1, 11, 1), (1, 1, 2), (2, 12, 1), (2, 2, 2), *((u, u, 1) for u in range(3, 11))]
    split = sqlsplit.leave_last_out(log_of(rows), short_users="train")
    scores = {user: {item: float(item == 12) for item in range(1, 13)} for user in (1, 2)}
    for scorer in (split, split.task()):
        with pytest.warns(SplitWarning, match="between 0 and 1.*equal_scores"):
            assert scorer.evaluate(scores, 3)["recall"] == 1
    rules = [split.task(equal_scores=rule) for rule in ("worst", "best")]
    assert [task.evaluate(scores, 3)["recall"] for task in rules] == [0, 1]


@pytest.mark.slow
def test_sampled_against_full_ranking():
    split = (
        sqlsplit.leave_last_out(ROOT / "docs/examples/ratings.csv").drop_cold().drop_seen().encode()
    )
    popularity = split.matrix().sum(axis=0)
    sampled = {
        row["user_id"]: {i: popularity[i] - i / 1000 for i in [row["item_id"], *row["negatives"]]}
        for row in split.negatives(20).to_pylist()
    }
    with pytest.warns(SplitWarning, match="mine: Every list is short and holds its target"):
        means = means_of(split.compare({"mine": sampled}, metrics="recall"))
    assert means["mine"] > 2 * means["popular"]
    means = means_of(split.task(negatives=20).compare({"mine": sampled}, metrics="ndcg"))
    assert means["mine"] == means["popular"]


def test_a_baseline_follows_each_targets_own_history():
    rows = [
        *(("t", item, n) for n, item in enumerate("abcd")),
        *zip("uuuu", "abcd", range(10, 14), strict=True),
    ]
    split = sqlsplit.time_cut(log_of(rows), cutoff=10).pick_targets(min_history=1)
    mine = split.test.append_column("target_id", [[0, 1, 2]]).append_column("rank", [[1] * 3])
    assert means_of(split.compare({"mine": mine}, 1, metrics="hit_rate"))["next"] == 1


def test_a_group_follows_each_targets_own_history():
    rows = [
        *zip([1] * 3, "abc", range(1, 4), strict=True),
        *zip([2] * 3, "abb", range(11, 14), strict=True),
    ]
    split = sqlsplit.time_cut(log_of(rows), cutoff=10).pick_targets(min_history=1)
    mine = {"user_id": [2, 2], "target_id": [0, 1], "item_id": ["b", "a"], "rank": [1, 1]}
    found = split.compare({"mine": mine}, 1, by="repeat", metrics="hit_rate", baselines=False)
    assert rows_of(found.table.select(["group", "mean"])) == [("new", 1), ("repeat", 0)]


def test_a_target_that_cannot_be_hit():
    split = sqlsplit.leave_last_out(log_of([(1, "a", 1), (1, "a", 2)]))
    with pytest.warns(SplitWarning, match="drop_seen"):
        assert split.evaluate({1: ["a"]}, exclude_seen=True)["hit_rate"] == 0
    with pytest.warns(SplitWarning, match="drop_seen"):
        split.task(exclude_seen=True)


def test_requests_are_not_pooled_in_silence():
    shown = [(request, item) for request in range(3) for item in range(3)]
    log = log_of([(1, 0, 0), *((1, item, 1 + request) for request, item in shown)])
    log = log.append_column("request", [[-1, *(request for request, _ in shown)]])
    split = sqlsplit.time_cut(sqlsplit.read(log).derive(clicked="item_id = request"), cutoff=1)
    scores = split.test.append_column("score", [[-float(item) for _, item in shown]])
    with pytest.warns(SplitWarning, match="per="):
        assert split.evaluate(scores)["ndcg"] == 1
    task = split.task(per="request", relevance="clicked", candidates="scored")
    assert task.evaluate(scores)["mrr"] == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)


@pytest.mark.slow
def test_the_view_before_the_purchase():
    rows = [(1, "a", 1), (1, "b", 11), (1, "b", 12), (2, "a", 2), (2, "a", 13)]
    log = log_of(rows).append_column("bought", [[True, False, True, False, True]])
    split = sqlsplit.time_cut(log, cutoff=10, eligible="bought")
    current, nightly = split.task(), split.task(frozen=True)
    assert [t.evaluate(t.baseline("repeat"))["recall"] for t in (current, nightly)] == [1, 0.5]
    assert "1 (50.0%) seen only since the cut" in str(current)
    for scorer in (split, current):
        assert "1 of 2 targets were seen only since the cut" in str(scorer.compare({}))


def test_a_filter_uncovers_no_held_out_row():
    log = log_of([(1, "X", 1), (1, "a", 2), (1, "X", 3)])
    split = sqlsplit.holdout_items(log, 0.5, seed=1).pick_targets("last")
    assert split.context["item_id"].to_pylist() == ["X"]
    assert split.sequences("train")["history"].to_pylist() == [[]]
    assert split.task("train", per="target").sequences()["history"].to_pylist() == [[]]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_linear_for_one_long_history():
    program = """
import pathlib, warnings, numpy as np, sqlsplit
warnings.simplefilter("ignore")
rows = np.arange(40_000)
split = sqlsplit.time_cut({"user": rows * 0, "item": rows % 500, "ts": rows}, 0.2)
targets, items = np.indices((8_000, 20)).reshape(2, -1)
lists = {"user": targets * 0, "target_id": targets, "item": items, "rank": items}
assert split.evaluate(lists, exclude_seen=True)["recall"] == 0
assert len(split.task(per="target").fingerprint()) == 16
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 2**20


def test_one_id_in_two_spellings(tmp_path):
    (path := tmp_path / "lists.csv").write_text("user_id,item_id,score\n1,7.0,0.9\n")
    assert sqlsplit.leave_last_out(log_of([(1, 5, 1), (1, 7, 2)])).evaluate(path, 1)["recall"] == 1
    ids = pa.array([2**63, 2**63], pa.uint64()), pa.array([1, 2**63], pa.uint64())
    split = sqlsplit.leave_last_out({"user": ids[0], "item": ids[1], "ts": [1, 2]})
    assert split.evaluate({2**63: [2**63]}, 1)["recall"] == 1


@pytest.mark.slow
def test_other_forms_are_scored():
    polars = pytest.importorskip("polars")
    split = sqlsplit.leave_last_out(log_of(TWO))
    forms = [
        {1: polars.Series([1]), 2: polars.Series([2])},
        [[1], [2, 3]],
        {1: [(3, 0.1), (1, 0.2)], 2: [(2, 0.5)]},
        sqlsplit.read({"user": [1, 1, 2], "item": [1, 3, 2]}, ordered=True),
    ]
    for form in forms:
        assert split.evaluate(form, 1)["recall"] == split.task().evaluate(form, 1)["recall"] == 1
    assert (
        split.evaluate({"target_id": [0, 1], "item_id": [1, 2], "rank": [1, 1]}, 1)["recall"] == 1
    )
    items, scores = (
        np.array([[0, 2], [3, 1]], np.int32),
        np.array([[0, 1], [1, -3.4028235e38]], np.float32),
    )
    assert split.encode().evaluate((items, scores), 1)["recall"] == 1
    assert split.encode().task().evaluate(lambda _: (scores, items), 1)["recall"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "1\t1\t0.9\n1\t3\t0.1\n2\t2\t0.9\n",
        "1 Q0 1 1 0.9 mine\n1 Q0 3 2 0.1 mine\n2 Q0 2 1 0.9 mine\n",
        "customer_id,prediction\n1,1 3\n2,2 4\n",
    ],
    ids=["elliot", "trec", "kaggle"],
)
def test_the_advice_for_a_file_can_be_followed(text, tmp_path):
    (path := tmp_path / "lists.txt").write_text(text)
    split = sqlsplit.leave_last_out(log_of(TWO))
    with pytest.raises(SplitError) as error:
        split.evaluate(path)
    [call] = re.findall(r"sqlsplit\.read\(.*\)", str(error.value))
    assert split.evaluate(eval(call), 1)["recall"] == 1


def test_ids_of_a_duration_type():
    ids = [timedelta(seconds=1), timedelta(days=2, microseconds=3)]
    split = sqlsplit.leave_last_out({"user": ids[1:] * 2, "item": ids, "ts": [1, 2]})
    assert split.encode().user_map["id"].to_pylist() == split.users().to_pylist() == ids[1:]
    assert split.task().sequences()["history"].to_pylist() == [ids[:1]]


@pytest.mark.sampled(3)
@pytest.mark.parametrize("rule", ["id", "worst", "best"])
def test_a_wide_array_is_narrowed_to_what_its_table_gives(rule):
    draw, rng = random.Random(0), np.random.default_rng(0)
    rows = [(draw.randrange(12), draw.randrange(900), time) for time in range(2000)]
    with quietly():
        task = (
            sqlsplit.time_cut(log_of(rows), 0.1).encode().task(exclude_seen=True, equal_scores=rule)
        )
        shape = task.history_matrix().shape
        queries, items = np.indices(shape).reshape(2, -1)
        for scores in (rng.random(shape), rng.integers(3, size=shape).astype(np.float32)):
            table = {"query_index": queries, "item_id": items, "score": scores.ravel()}
            options = {"k": [20, 300], "metrics": ["ndcg", "map", "auc"]}
            assert task.evaluate(scores, **options) == task.evaluate(table, **options)
            assert task.evaluate(scores, 20) == task.evaluate(table, 20)
