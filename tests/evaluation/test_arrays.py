"""Recommendations as arrays and functions."""

import io
import random
import sys

import numpy as np
import pandas as pd
import pytest
from comparing import log_of
from scipy.sparse import csr_array

import sqlsplit
from sqlsplit import SplitError
from sqlsplit.features.evaluation import arrays


@pytest.fixture(scope="module")
def split():
    draw = random.Random(0)
    rows = [(draw.randrange(12), draw.randrange(1200), time) for time in range(4000)]
    return sqlsplit.time_cut(log_of(rows), 0.1).encode(1)


@pytest.fixture(scope="module")
def task(split):
    return split.task(exclude_seen=True)


@pytest.fixture(scope="module")
def scores(task):
    return np.random.default_rng(0).random(task.history_matrix().shape)


def as_table(scores):
    queries, items = np.indices(scores[:, 1:].shape).reshape(2, -1)
    return {"query_index": queries, "item_id": items + 1, "score": scores[:, 1:].ravel()}


KINDS = {
    "few values": lambda scores: np.floor(3 * scores).astype(np.float32),
    "distinct": lambda scores: scores,
    "infinite": lambda scores: np.where(scores > 0.5, np.inf, -np.inf),
    "sparse": lambda scores: csr_array(np.sign(scores - 0.5) * (abs(scores - 0.5) > 0.496)),
}


@pytest.mark.sampled(5)
@pytest.mark.parametrize("rule", ["mean", "id", "worst", "best"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_wide_array_gives_what_its_table_gives(split, scores, kind, rule, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_CELLS", 5 * scores.shape[1])
    task, array = split.task(exclude_seen=True, equal_scores=rule), KINDS[kind](scores)
    kept, table = array.copy(), as_table(array.toarray() if kind == "sparse" else array)
    for options in ({"k": 20}, {"k": [20, 2000], "metrics": ["ndcg", "map", "auc"]}):
        expected = task.evaluate(table, check=False, **options)
        assert task.evaluate(array, **options) == pytest.approx(expected, abs=1e-12)
    assert task.top(array, 20) == task.top(table, 20, check=False)
    assert (array != kept).sum() == 0


@pytest.mark.sampled(2)
@pytest.mark.parametrize("terms", [{}, {"negatives": 5}, {"candidates": {"item_id": range(1, 99)}}])
def test_a_full_ranking_is_cut_as_the_same_lists_are(split, scores, terms):
    task, ranked = split.task(exclude_seen=True, **terms), np.argsort(-scores[:, 1:]) + 1
    assert task.top(ranked).drop_columns("score") == task.top(scores).drop_columns("score")


def test_a_series_with_a_named_index_goes_by_that_index(split, scores):
    task = split.task(negatives=5)
    scored = task.candidates.to_pandas()
    scored["score"] = scores[scored["query_index"], scored["item_id"]]
    best_first = scored.sort_values("score", ascending=False)
    expected = task.evaluate(scores)
    assert task.evaluate(best_first.set_index(["query_index", "item_id"])["score"]) == expected
    assert task.evaluate(best_first.groupby("query_index")["item_id"].agg(list)) == expected
    assert task.evaluate(pd.Series(scored["score"].to_numpy())) == expected


def test_masked_scores_are_never_listed(task, scores):
    assert task.top(np.ma.masked_less(scores, 0.999))["score"].to_numpy().min() >= 0.999


@pytest.mark.parametrize("library", ["torch", "ml_dtypes"])
def test_bfloat16(task, scores, library):
    module, exact = pytest.importorskip(library), np.floor(scores * 64)
    if library == "torch":
        given = module.tensor(exact, dtype=module.bfloat16, requires_grad=True)
    else:
        given = exact.astype(module.bfloat16)
    assert task.evaluate(given) == task.evaluate(exact.astype(np.float16)) == task.evaluate(exact)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s[1:], r"shape \(11, \d+\), .* each of the 12 queries"),
        (lambda s: s[:, 0], "needs two axes.*numpy.tile"),
        (lambda s: s[:, 1:], r"a score for each of the 1,\d+ item indexes"),
        (lambda s: np.where(s > 0.9, np.nan, s), r"score of query 0 for item \d+ is NaN"),
        (lambda s: csr_array(np.where(s > 0.999, np.nan, 0)), "is NaN"),
        (lambda s: (s * 3).astype(int), r"astype\(float\)"),
        (lambda s: s > 0, "not bool"),
        (lambda s: lambda queries: s[:1], "each of the 12 queries"),
        (lambda s: lambda queries: [[1], [1, 2]], "Cannot read the recommendations"),
        (lambda s: lambda queries: None, "not object"),
    ],
)
def test_a_bad_array_gets_a_plain_error(task, scores, change, message):
    with pytest.raises(SplitError, match=message):
        task.evaluate(change(scores))


def test_an_array_needs_an_encoded_split():
    task = sqlsplit.leave_last_out(log_of([(0, 0, 1), (0, 1, 2)])).task()
    for form in (np.ones((1, 2)), lambda queries: np.ones((1, 2))):
        with pytest.raises(SplitError, match=r"encode\(\)"):
            task.evaluate(form)


@pytest.mark.parametrize("terminal", [False, True])
def test_a_terminal_sees_progress(task, scores, terminal, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_CELLS", 5 * scores.shape[1])
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    screen.isatty = lambda: terminal
    task.evaluate(lambda queries: scores[queries["query_index"]])
    assert ("Scored 5 of 12 queries" in screen.getvalue()) == terminal


@pytest.mark.slow
def test_equal_scores_among_100_negatives_hit_10_times_in_101(data):
    split = sqlsplit.leave_last_out(data / "ml-latest-small" / "ratings.csv")
    task = split.task(negatives=100)
    assert task.evaluate(np.zeros(len(task.candidates)))["hit_rate"] == pytest.approx(10 / 101)
