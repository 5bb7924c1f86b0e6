"""A task's metrics beside pytrec_eval's, scikit-learn's, and the figures that RecTools gave."""

import random

import numpy as np
import pyarrow as pa
import pytest
from benchmarks.metric_cases import CONFIRMED_TRAITS, CROWDED, TEST_TIME, TOLERANCE, TRAITS

import sqlsplit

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
    return pytest.approx(expected, abs=TOLERANCE, rel=0)


@FORMS
def test_graded_metrics_agree_with_pytrec_eval(split, grades, scores, form):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    judged, ranked = (
        {str(u): {str(i): cell for i, cell in enumerate(row)} for u, row in enumerate(a.tolist())}
        for a in (grades, scores)
    )
    names = {"ndcg": "ndcg_cut", "map": "map_cut", "precision": "P", "recall": "recall"}
    measures = {f"{name}.{k}" for name in names.values() for k in CUTS}
    theirs = pytrec_eval.RelevanceEvaluator(judged, measures).evaluate(ranked)
    run = split.task(relevance="grade").score(form(scores), CUTS, model="m").to_pydict()
    for ours, name in names.items():
        for k in CUTS:
            assert run[f"{ours}@{k}"] == near([theirs[user][f"{name}_{k}"] for user in run["user"]])


@pytest.mark.sampled(2)
@pytest.mark.parametrize("relevance", ["grade", "pow(2, grade) - 1"])
def test_graded_ndcg_agrees_with_scikit_learn(split, grades, scores, relevance):
    metrics = pytest.importorskip("sklearn.metrics")
    gains = grades if relevance == "grade" else 2**grades - 1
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
@pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
@pytest.mark.parametrize("name", CROWDED)
def test_popularity_and_novelty_are_those_that_rectools_gave(name):
    case = CROWDED[name]
    task = sqlsplit.time_cut(pa.table(case.log()), cutoff=TEST_TIME).task()
    assert task.evaluate(case.lists, case.k, metrics=TRAITS) == near(CONFIRMED_TRAITS[name])
