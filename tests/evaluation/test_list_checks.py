"""Lists that were made for something else than the task."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from comparing import log_of, quietly

import sqlsplit
from sqlsplit import SplitError, SplitWarning

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")
USERS, ITEMS = 40, 60
# A user has seen the two items before their target, the item of their number and 2.
PERFECT = {user: [user + 2] for user in range(USERS)}


@pytest.fixture(scope="module")
def split():
    rows = [(user, user + n, n) for user in range(USERS) for n in range(3)]
    rows += [(USERS, item, 0) for item in range(ITEMS)]
    return sqlsplit.time_cut(log_of(rows), cutoff=2).encode()


@pytest.fixture(scope="module")
def task(split):
    return split.task()


def recall(task, lists, k=5, **options):
    return task.evaluate(lists, k, metrics="recall", **options)["recall"]


def table(**columns):
    """Each user's target, and then one other item."""
    users = np.arange(USERS).repeat(2)
    items = users + np.tile([2, 3], USERS)
    columns = {name: np.resize(values, len(users)) for name, values in columns.items()}
    return pa.table({"user_id": users, "item_id": items, **columns})


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({}, "None of the 40 queries has a list"),
        ({USERS: [1]}, "None of the 40 queries has a list"),
        (table(rank=[1, 2], model=["a", "b"]), "model has several values, such as a and b"),
        (table(rank=[1, 2], fold=[0, 0, 1, 1]), "fold has several values"),
        (table(rank=[1, 2], target_id=0, query_index=0), "this task has per='user'"),
        (table(rank=[1, 2], score=[0.1, 0.9]), "rank and score give different orders"),
        (table(rank=[0.9, 0.1]), "rank holds 0.1, which is no rank"),
        (PERFECT | {0: [ITEMS]}, "the item 60, but the split is encoded, and its last index is 59"),
        (PERFECT | {USERS + 1: [1]}, "the user 41, but the split is encoded"),
        (np.full((USERS, 1), ITEMS), "the item 60"),
        ({0: pd.Series({2: 9.0, 3: 1.0})}, "may be items or scores"),
        ({"query_index": [USERS], "item_id": [1], "rank": [1]}, "another part, fold or encoding"),
    ],
)
def test_some_lists_are_never_scored(task, lists, message):
    with pytest.raises(SplitError, match=message):
        task.evaluate(lists, check=False)


def test_one_runs_labels_and_ranks_that_follow_the_scores_are_scored(task):
    assert task.evaluate(table(rank=[1, 2], score=0.5, model="a", seed=1))["mrr"] == 1


def test_over_a_quarter_of_trains_users_may_not_lack_a_list(task):
    lacking = {user: PERFECT[user] for user in range(29)}
    with pytest.raises(SplitError, match=r"11 of the 40 queries .* check=False"):
        recall(task, lacking)
    with pytest.warns(SplitWarning, match="11 queries .* count as misses"):
        assert recall(task, lacking, check=False) == 29 / 40
    with pytest.warns(SplitWarning, match="10 queries"):
        run = task.score(lacking | {29: [31]}, model="mine")
    assert run["listed"].to_pylist() == [True] * 30 + [False] * 10


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    "empty",
    [
        {user: [] for user in range(USERS)},
        {0: {5: 1.0}} | {user: {} for user in range(1, USERS)},
        {"user_id": range(USERS), "item_id": [None] * USERS, "score": [None] * USERS},
        {user: {5: -np.inf} for user in range(USERS)},
        np.full((USERS, 2), -1),
        np.full((USERS, ITEMS), -np.inf),
        (np.full((USERS, 2), -1), np.zeros((USERS, 2))),
    ],
)
def test_an_empty_list_is_a_list(task, empty):
    assert task.evaluate(empty)["recall"] == 0


def test_users_that_train_lacks_need_no_list():
    split = sqlsplit.time_cut(
        log_of([(1, "a", 1), (1, "b", 3), (2, "a", 3), (3, "a", 3)]), cutoff=2
    )
    assert recall(split.task(), {1: ["b"]}) == pytest.approx(1 / 3)


def test_sampled_negatives_are_scored_only_on_their_own_task(split, task):
    drawn = split.task(negatives=12)
    lists = drawn.candidates.append_column("rank", drawn.candidates["item_id"])
    for other in (task, split.task(negatives=12, seed=1)):
        with pytest.raises(SplitError, match="as with sampled negatives"):
            recall(other, lists)
    masked = np.full((USERS, ITEMS), -np.inf)
    masked[lists["query_index"], lists["item_id"]] = 0
    with pytest.raises(SplitError, match="as with sampled negatives"):
        recall(task, masked)
    assert recall(task, lists, check=False) == recall(drawn, lists)
    assert recall(task, lists, 13) == 1


def test_one_full_list_does_not_excuse_sampled_ones(split, task):
    lists = {user: [(user + n) % ITEMS for n in range(2, 12)] for user in range(USERS)}
    with pytest.raises(SplitError, match="as with sampled negatives"):
        recall(task, lists | {0: list(range(ITEMS))})


def test_the_first_k_of_other_candidates_are_refused(split, task):
    drawn = split.task(negatives=12)
    for other in (task, split.task(negatives=12, seed=1)):
        with pytest.raises(SplitError, match="made for other negatives"):
            recall(drawn, other.baseline("popular", 5))
    whole = task.baseline("popular", ITEMS)
    assert recall(drawn, whole) == recall(drawn, "popular")


def test_lists_that_were_cut_at_a_smaller_k_are_refused(split, task):
    lists = task.baseline("popular", 5)
    with pytest.raises(SplitError, match="Every list ends after 5 items"):
        recall(task, lists, 20)
    assert recall(task, lists, 20, check=False) == recall(task, lists, 5)
    few = split.task(negatives=5)
    assert recall(few, few.baseline("popular", 20), 20) == 1


def test_a_ranking_of_all_that_a_user_has_not_seen_is_not_sampled(split):
    lists = {user: [(user + n) % ITEMS for n in range(2, ITEMS)] for user in range(USERS)}
    assert recall(split.task(exclude_seen=False), lists) == 1


def test_requests_are_not_pooled_under_their_user():
    shown = [(request, item) for request in range(3) for item in range(3)]
    log = log_of([(1, 0, 0), *((1, item, 1 + request) for request, item in shown)])
    log = log.append_column("request", [[-1, *(request for request, _ in shown)]])
    split = sqlsplit.time_cut(sqlsplit.read(log).derive(clicked="item_id = request"), cutoff=1)
    scores = split.test.append_column("score", [[-float(item) for _, item in shown]])
    with pytest.raises(SplitError, match="Most items recur"):
        split.evaluate(scores)
    assert split.evaluate(scores, check=False)["ndcg"] == 1
    task = split.task(per="request", relevance="clicked", candidates="scored")
    assert task.evaluate(scores)["mrr"] == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)


def test_distances_are_not_scores(task):
    ids = np.arange(USERS)[:, None] + np.arange(2, 7)
    distances = np.tile(np.arange(5.0), (USERS, 1))
    with pytest.raises(SplitError, match="as distances do"):
        task.evaluate((distances, ids))
    assert task.evaluate(ids, 5)["ndcg"] == task.evaluate((-distances, ids), 5)["ndcg"] == 1
    assert task.evaluate((distances, ids), check=False)["mrr"] == pytest.approx(0.2)


def test_lists_that_seen_items_shorten_get_a_warning(task):
    with pytest.warns(SplitWarning, match="100% of the lists have fewer than k=2"):
        assert recall(task, {user: [user, user + 2] for user in range(USERS)}, 2) == 1


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["leave_last_out", "user_ratio", "time_cut", "random_split"])
def test_real_models_are_neither_refused_nor_warned_of(data, protocol):
    als = pytest.importorskip("implicit.als")
    from scipy.sparse import csr_matrix
    from threadpoolctl import threadpool_limits

    log = sqlsplit.read(data / "ml-latest-small" / "ratings.csv").where("movieId < 1500")
    with quietly():
        split = getattr(sqlsplit, protocol)(log, *[0.2] * (protocol == "time_cut")).encode(
            ids="cleaned"
        )
    task, train = split.task(), csr_matrix(split.matrix())
    history, gram = task.history_matrix(), (train.T @ train).toarray()
    inverse = np.linalg.inv(gram + 300 * np.eye(len(gram)))
    with threadpool_limits(1):
        model = als.AlternatingLeastSquares(16, iterations=3, random_state=0)
        model.fit(train, show_progress=False)
    users = task.queries["userId"].to_numpy()
    knn = history @ (gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal())).clip(1))
    forms = [
        knn,
        task.top(knn, 100),
        history @ (inverse / -inverse.diagonal()),
        model.recommend(users, csr_matrix(history), N=100),
    ]
    assert all(task.evaluate(form)["ndcg"] > 0 for form in forms)


def test_indexes_on_a_split_that_is_not_encoded_are_refused():
    rows = [(user, 3 * (user + n), n) for user in range(USERS) for n in range(3)]
    raw = sqlsplit.leave_last_out(log_of(rows)).task()
    with pytest.raises(SplitError, match=r"not in the log.*encoded split.*check=False"):
        recall(raw, PERFECT, k=1)
    with pytest.warns(SplitWarning, match="not in the log"):
        assert recall(raw, PERFECT, k=1, check=False) == 0
    assert raw.evaluate(PERFECT, 1, metrics="invalid_share")["invalid_share"] > 0.5
    # Many unknown items that fill few places are only misses.
    some = {user: [6, 9, 3 * user + 1] for user in range(USERS)}
    with quietly():
        assert recall(raw, some, k=3) == 2 / USERS
