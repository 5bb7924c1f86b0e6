"""The metrics beside enumeration, other libraries, and the figures that other tools gave."""

import random

import numpy as np
import pyarrow as pa
import pytest
from benchmarks.metric_cases import (
    CASES,
    CONFIRMED,
    CONFIRMED_TRAITS,
    CROWDED,
    TEST_TIME,
    TOLERANCE,
    TRAITS,
    confirmed,
    reference,
)
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from task_reference import over_all_orders

import sqlsplit
from sqlsplit import SplitError

USERS, ITEMS, CUTS = 12, 15, [1, 4, 20]


@pytest.fixture(scope="module")
def grades():
    """Users by items. Each user has a relevant item, and one that is not."""
    draw = random.Random(0)
    rows = [[3, 0, *draw.choices([0, 0, 0, 1, 2, 5], k=ITEMS - 2)] for _ in range(USERS)]
    return np.array([draw.sample(row, ITEMS) for row in rows])


@pytest.fixture(scope="module")
def split(grades):
    rows = [
        {"user": user, "item": item, "time": time, "grade": grade}
        for (user, item), grade in np.ndenumerate(grades)
        for time in (1, 2)
    ]
    return sqlsplit.time_cut(pa.Table.from_pylist(rows), cutoff=2).encode()


@pytest.fixture(scope="module")
def scores(grades):
    return np.random.default_rng(0).normal(grades / 3)


def as_table(scores):
    """A score that is not finite has no row."""
    users, items = np.nonzero(np.isfinite(scores))
    return pa.table({"user": users, "item": items, "score": scores[users, items]})


FORMS = pytest.mark.parametrize("form", [np.asarray, as_table], ids=["array", "table"])


def near(expected):
    return pytest.approx(expected, abs=TOLERANCE, rel=0, nan_ok=True)


@FORMS
def test_ties_give_the_mean_over_all_their_orders(split, grades, scores, form):
    coarse, cuts = scores.round(), [1, 2, 4]
    run = split.task(relevance="grade").score(form(coarse), cuts, model="m").to_pylist()
    for row, own, given in zip(run, grades, coarse, strict=True):
        tied = [own[given == score].tolist() for score in np.unique(given)[::-1]]
        for k in cuts:
            expected = over_all_orders(tied, own[own > 0].tolist(), k)
            assert {name: row[f"{name}@{k}"] for name in expected} == near(expected)


@FORMS
def test_graded_metrics_agree_with_pytrec_eval(split, grades, scores, form):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    judged, ranked = (
        {str(u): {str(i): cell for i, cell in enumerate(row)} for u, row in enumerate(a.tolist())}
        for a in (grades, scores)
    )
    names = {"ndcg": "ndcg_cut", "map": "map_cut", "precision": "P", "recall": "recall"}
    names["hit_rate"] = "success"
    measures = {f"{name}.{k}" for name in names.values() for k in CUTS} | {"recip_rank"}
    theirs = pytrec_eval.RelevanceEvaluator(judged, measures).evaluate(ranked)
    run = split.task(relevance="grade").score(form(scores), CUTS, model="m").to_pydict()
    assert run["mrr@20"] == near([theirs[user]["recip_rank"] for user in run["user"]])
    for ours, name in names.items():
        for k in CUTS:
            assert run[f"{ours}@{k}"] == near([theirs[user][f"{name}_{k}"] for user in run["user"]])


@pytest.mark.sampled(2)
@pytest.mark.parametrize("relevance", ["grade", "pow(2, grade) - 1"])
def test_graded_ndcg_agrees_with_scikit_learn_where_scores_tie(split, grades, scores, relevance):
    metrics = pytest.importorskip("sklearn.metrics")
    gains, scores = grades if relevance == "grade" else 2**grades - 1, scores.round()
    found = split.task(relevance=relevance).evaluate(scores, CUTS, metrics=["ndcg"])
    assert found == near({f"ndcg@{k}": metrics.ndcg_score(gains, scores, k=k) for k in CUTS})


@pytest.mark.sampled(4)
@FORMS
@pytest.mark.parametrize("candidates", [None, "scored"])
def test_auc_agrees_with_scikit_learn_where_scores_tie_or_lack(
    split, grades, scores, form, candidates
):
    metrics = pytest.importorskip("sklearn.metrics")
    coarse = scores.round().clip(min=-1)
    given = np.where(coarse == -1, -np.inf, coarse)
    task = split.task(relevance="grade", candidates=candidates, equal_scores="worst")
    run = task.score(form(given), 1, model="m", metrics=["auc"])
    assert run["auc"].to_pylist() == near(list(map(metrics.roc_auc_score, grades > 0, coarse)))


@pytest.mark.sampled(4)
@pytest.mark.parametrize("name", CROWDED)
def test_popularity_and_novelty_are_those_that_rectools_gave(name):
    case = CROWDED[name]
    task = sqlsplit.time_cut(pa.table(case.log()), cutoff=TEST_TIME).task()
    assert task.evaluate(case.lists, case.k, metrics=TRAITS) == near(CONFIRMED_TRAITS[name])


@pytest.mark.sampled(4)
@pytest.mark.parametrize("name", CASES)
def test_like_gives_the_figures_that_the_real_tools_gave(name):
    case = CASES[name]
    task = sqlsplit.time_cut(pa.table(case.log()), cutoff=TEST_TIME).task()
    for like in CONFIRMED:
        expected = reference(case, like) | confirmed(like, name)
        assert task.evaluate(case.lists, case.k, like=like) == near(expected), like


@pytest.mark.parametrize("nested", [False, True])
def test_diversity_agrees_with_scipy(split, scores, nested):
    has = np.random.default_rng(1).random((ITEMS, 4)) < 0.3
    features = dict(zip(["item", "genre"], np.nonzero(has), strict=True))
    if nested:
        features = {"item": range(ITEMS), "genre": [np.flatnonzero(row) for row in has]}
    run = split.task(features=features).score(scores, CUTS, model="m")
    assert not has.any(axis=1).all()
    for k in CUTS:
        vectors = [has[top][has[top].any(axis=1)] for top in np.argsort(-scores)[:, :k]]
        expected = [pdist(each, "cosine").mean() if len(each) > 1 else np.nan for each in vectors]
        assert run[f"diversity@{k}"].to_numpy() == near(expected)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"item": [0], "title": ["Up"], "genre": ["a"]}, "call the second one feature"),
        ({"item": [0, 1], "genres": ["Action|Comedy", "Drama"]}, "looks like several"),
        ({"item": [0, ITEMS], "genre": ["a", "b"]}, "ids='log'"),
    ],
)
def test_unclear_features_are_refused(split, features, message):
    with pytest.raises(SplitError, match=message):
        split.task(features=features)


@pytest.fixture(scope="module")
def rated(grades):
    """Users have 1 to 12 test rows, so a mean over queries would not be the pooled error."""
    rows = [
        {"user": user, "item": item, "time": 1 + (item <= user), "stars": grade}
        for (user, item), grade in np.ndenumerate(grades)
    ]
    return sqlsplit.time_cut(pa.Table.from_pylist(rows), cutoff=2).encode(order="first_seen")


def test_rmse_and_mae_agree_with_scikit_learn(rated, scores):
    metrics, task = pytest.importorskip("sklearn.metrics"), rated.task(rating="stars")
    users, items, _, stars = (column.to_numpy() for column in rated.test.columns)
    predictions = scores[users, items]
    expected = {
        "rmse": metrics.root_mean_squared_error(stars, predictions),
        "mae": metrics.mean_absolute_error(stars, predictions),
    }
    table = rated.test.append_column("prediction", [predictions])
    for form in (table, as_table(scores), scores, lambda batch: scores[batch["user"]]):
        assert task.evaluate(form) == near(expected)
    compared = task.compare({"mine": table}).table
    assert compared["mean"].to_pylist() == near(list(expected.values()))
    both = task.evaluate(scores, metrics=["mae", "ndcg"])
    assert both == near({"mae": expected["mae"], **rated.task().evaluate(scores, metrics="ndcg")})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: as_table(s)[1:], "1 of the 78 scored rows have no finite prediction"),
        (lambda s: csr_array(np.triu(s)), "66 of the 78 scored rows have no finite prediction"),
        (lambda s: pa.concat_tables([as_table(s), as_table(s + 1)]), "several predictions"),
        (lambda s: {0: [0]}, "need a column prediction or score"),
        (lambda s: np.argsort(s), "a float for each query and item"),
    ],
)
def test_each_rated_row_needs_one_prediction(rated, scores, change, message):
    with pytest.raises(SplitError, match=message):
        rated.task(rating="stars").evaluate(change(scores))


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", ["popular", "next"])
def test_a_baselines_auc_is_that_of_its_whole_ranking(split, name):
    task = split.task(relevance="grade")
    whole = task.evaluate(task.baseline(name, ITEMS), 1, metrics=["auc", "ndcg"])
    assert task.evaluate(name, 1, metrics=["auc", "ndcg"]) == near(whole)


def test_a_prediction_beats_the_logs_own_score():
    split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2], "score": [1, 5]})
    predictions = split.test.append_column("prediction", [[3.0]])
    assert split.evaluate(predictions, rating="score") == {"rmse": 2, "mae": 2}
    for terms in ({"rating": "score"}, {}):
        with pytest.raises(SplitError, match="may be that or 'guess'"):
            split.evaluate(split.test.append_column("guess", [[3.0]]), **terms)
