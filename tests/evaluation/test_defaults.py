"""The defaults of a task give the right figure, or ask for the term that settles it."""

import numpy as np
import pytest
import scipy.sparse
from comparing import log_of

import sqlsplit
from sqlsplit import SplitError

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")


@pytest.fixture(scope="module")
def movielens(data):
    return sqlsplit.read(data / "ml-latest-small" / "ratings.csv")


def item_knn(split, task):
    """Each item's cosine with the history's items, in batches."""
    train, history = split.matrix("train"), task.history_matrix()
    unit = train @ scipy.sparse.diags_array(1 / np.sqrt(train.sum(axis=0).clip(1)))
    return lambda batch: (history[batch["query_index"]] @ unit.T @ unit).toarray()


@pytest.mark.parametrize(
    ("last_rows", "expected"),
    [
        ([(1, 0, 50)], True),
        ([(1, 0, 50), (1, 1, 51)], False),
        ([(1, 0, 50), (1, 0, 50)], False),
        ([(1, 0, 0)] * 5, True),
    ],
    ids=["1 in 39", "2 in 40", "a repeat and its copy", "copies"],
)
def test_seen_items_are_excluded_unless_1_row_in_20_is_a_repeat(last_rows, expected):
    rows = [(1, item, item) for item in range(38)]
    task = sqlsplit.time_cut(log_of(rows + last_rows), cutoff=30).task()
    assert task.summary()["terms"]["exclude_seen"] is expected
    assert f"exclude_seen={expected}" in repr(task)


def test_rare_repeats_that_are_the_targets_need_exclude_seen_stated():
    rows = [(user, user + time % 30, time) for user in range(30) for time in range(31)]
    split = sqlsplit.leave_last_out(log_of(rows))
    with pytest.raises(SplitError, match=r"30 of the 30 targets were seen.*exclude_seen=False"):
        split.task()
    lists = {user: [user, (user + 30) % 59] for user in range(30)}
    figures = [
        split.evaluate(lists, 1, exclude_seen=each, check=False)["hit_rate"]
        for each in (False, True)
    ]
    assert figures == [1, 0]


def test_validations_items_are_seen():
    parts = ({"user": [1], "item": [item]} for item in ("tea", "mug", "pot"))
    split = sqlsplit.from_parts(**dict(zip(("train", "validation", "test"), parts, strict=True)))
    assert split.evaluate({1: ["tea", "mug", "pot"]}, 1)["hit_rate"] == 1


def test_the_catalogue_is_what_cleaning_left_or_after_drop_cold_trains_items():
    rows = [(1, "a", 1), (1, "b", 2), (2, "b", 1), (2, "c", 2), (3, "short", 1), (1, "gone", 0)]
    split = sqlsplit.leave_last_out(sqlsplit.read(log_of(rows)).where("item_id <> 'gone'"))
    for each, size in ((split, 4), (split.drop_cold(), 2), (split.drop_cold(items=False), 4)):
        assert each.task().summary()["catalogue"] == size
        assert f"a catalogue of {size} items" in repr(each.encode().task())


@pytest.mark.parametrize("by_protocol", [True, False])
def test_a_view_before_the_purchase_needs_frozen_stated(by_protocol):
    rows = [
        (user, item, time) for user in range(30) for item, time in ((99, 1), (user, 10), (user, 11))
    ]
    log = log_of(rows).append_column("bought", [[True, False, True] * 30])
    split = sqlsplit.time_cut(log, cutoff=10, eligible="bought" if by_protocol else None)
    terms = {} if by_protocol else {"per": "target", "relevance": "bought"}
    with pytest.raises(SplitError, match=r"30 of the 30 .* only since the cut.*frozen=True"):
        split.task(**terms)
    for frozen, hit_rate in ((False, 1), (True, 0)):
        task = split.task(frozen=frozen, **terms)
        echo = [history[-1:] for history in task.sequences()["history"].to_pylist()]
        assert task.evaluate(echo, 1)["hit_rate"] == hit_rate


def test_dislikes_in_a_matrix_are_no_hits():
    train, test = map(scipy.sparse.csr_array, ([[1, 0, 0], [0, 1, 1]], [[0, 1, -1], [0, 0, 0]]))
    split = sqlsplit.from_parts(train, test)
    with pytest.raises(SplitError, match=r'below 0 in 1 of the test rows.*relevance="value"'):
        split.task()
    assert split.evaluate({0: [2]}, 1, relevance="value")["hit_rate"] == 0
    assert split.evaluate({0: [2]}, 1, relevance="true")["hit_rate"] == 1


@pytest.mark.slow
def test_the_methods_of_a_split_are_those_of_its_task():
    split = sqlsplit.user_ratio(log_of([(n % 3, n % 7, n) for n in range(18)]), 0.4)
    task, lists = split.task(per="target"), {0: [5, 1], 1: [2], 2: [3]}
    assert split.baseline("recent", 2, per="target", window=5) == task.baseline(
        "recent", 2, window=5
    )
    found = split.evaluate(lists, 1, per="target", metrics=["mrr"])
    assert found == task.evaluate(lists, 1, metrics=["mrr"])
    found = split.compare({"mine": lists}, 1, per="target", baselines=False)
    assert found.table == task.compare({"mine": lists}, 1, baselines=False).table
    for call in (lambda: split.evaluate(np.zeros((3, 7))), lambda: split.compare({"mine": len})):
        with pytest.raises(SplitError, match=r"needs the task.*task = split\.task\(\)"):
            call()


@pytest.mark.slow
def test_item_knn_beats_popularity_on_movielens(movielens):
    split = sqlsplit.user_ratio(movielens).encode()
    task = split.task()
    figures = [
        task.evaluate(each)["ndcg"] for each in (item_knn(split, task), task.baseline("popular"))
    ]
    assert figures == pytest.approx([0.107, 0.089], abs=0.001)


@pytest.mark.slow
def test_a_random_split_of_movielens_has_whole_histories(movielens):
    split = sqlsplit.random_split(movielens, per_user=True).encode()
    task = split.task()
    assert task.history_matrix().sum() == split.train.num_rows == 80_419
    assert task.evaluate(item_knn(split, task))["ndcg"] == pytest.approx(0.259, abs=0.001)


@pytest.mark.slow
def test_items_that_cleaning_removed_do_not_compete_under_any_encoding(movielens):
    split, found = sqlsplit.leave_last_out(movielens.where("rating >= 4").k_core(5)), set()
    for encoded in (split.encode(), split.encode(ids="cleaned")):
        task = encoded.task()
        scores = np.tile(encoded.matrix("train").sum(axis=0), (len(task), 1))
        found.add((task.fingerprint(), round(task.evaluate(scores, metrics=["auc"])["auc"], 3)))
    assert [auc for _, auc in found] == [0.683]


@pytest.mark.slow
def test_movielens_can_be_asked_by_target_until_its_times_are_cut_to_days(movielens):
    for split in (sqlsplit.leave_last_out(movielens), sqlsplit.time_cut(movielens, 0.2)):
        for part in ("train", "test"):
            assert len(split.task(part, per="target")) == getattr(split, part).num_rows
    table = movielens.table
    days = table.set_column(3, "timestamp", [table["timestamp"].to_numpy() // 86400])
    with pytest.raises(SplitError, match="last history row"):
        sqlsplit.time_cut(days, 0.2).task(per="target")
