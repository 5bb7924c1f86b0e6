"""Every form of recommendations, several k, and other tools' definitions."""

import io
import random
import sys

import numpy as np
import pyarrow as pa
import pytest
from benchmarks.metric_cases import (
    CASES,
    CONFIRMED,
    TEST_TIME,
    TOLERANCE,
    confirmed,
    reference,
    user_metrics,
)
from comparing import log_of, quietly
from scipy.sparse import csr_array

import sqlsplit
from sqlsplit.features.evaluation import arrays


@pytest.fixture(scope="module")
def split():
    draw = random.Random(0)
    rows = [(draw.randrange(12), draw.randrange(25), time) for time in range(120)]
    return sqlsplit.random_split(log_of(rows), 0.2, validation=0.2).encode(start=1)


@pytest.fixture(scope="module")
def scores(split):
    """Many tie, and some are infinite."""
    shape = len(split.users()), split.matrix().shape[1]
    return np.random.default_rng(0).choice([-np.inf, 0, 1, 2, 3, np.inf], shape)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("case", CASES)
def test_like_gives_the_figures_that_the_real_tools_gave(case):
    rankings = CASES[case]
    split = sqlsplit.time_cut(pa.table(rankings.log()), cutoff=TEST_TIME)
    for like in CONFIRMED:
        with quietly():
            found = split.evaluate(rankings.lists, rankings.k, like=like)
        expected = reference(rankings, like) | confirmed(like, case)
        assert found == pytest.approx(expected, abs=TOLERANCE, rel=0), like


@pytest.mark.sampled(3)
@pytest.mark.parametrize("like", [None, "lenskit", "rectools"])
def test_each_user_and_k_has_its_own_figures(like):
    case = CASES["short"]
    log = pa.table(case.log()).rename_columns(["visitor", "sku", "ts"])
    split = sqlsplit.time_cut(log, cutoff=TEST_TIME)
    with quietly():
        found = split.evaluate_users(case.lists, [7, 2], like=like)
        means = split.evaluate(case.lists, [2, 7], like=like)
        assert {n: means[f"{n}@2"] for n in reference(case)} == split.evaluate(
            case.lists, 2, like=like
        )
    assert found["visitor"].to_pylist() == sorted(case.relevant)
    for row in found.to_pylist():
        user = row.pop("visitor")
        expected = {
            f"{name}@{k}": value
            for k in (2, 7)
            for name, value in user_metrics(
                case.lists[user][:k], set(case.relevant[user]), k, like
            ).items()
        }
        assert row == pytest.approx(expected)


def test_targets_have_a_row_each():
    split = sqlsplit.leave_last_out(log_of([("u", item, n) for n, item in enumerate("abc")]), 2)
    offered = {"user": ["u"] * 3, "item": list("bbc"), "rank": [1, 1, 2], "target_id": [0, 1, 1]}
    found = split.evaluate_users(offered, [2]).select(["user_id", "target_id", "mrr@2"])
    assert found.to_pydict() == {"user_id": ["u", "u"], "target_id": [0, 1], "mrr@2": [1, 0.5]}


@pytest.mark.slow
@pytest.mark.sampled(2)
@pytest.mark.filterwarnings("ignore:.*all items tie")
@pytest.mark.parametrize("exclude_seen", [False, True])
def test_every_form_of_one_ranking_gives_the_same_figures(split, scores, exclude_seen, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_CELLS", 5 * scores.shape[1])
    users = split.users().to_pylist()
    ranked = np.argsort(-scores[:, 1:], axis=1, kind="stable") + 1
    listed = np.where(np.take_along_axis(scores, ranked, 1) > -np.inf, ranked, -1)
    table = pa.Table.from_pylist(
        [
            {"user_id": user, "item_id": item, "score": scores[row, item]}
            for row, user in enumerate(users)
            for item in range(1, scores.shape[1])
        ]
    )
    forms = {
        "frame": table.to_pandas(),
        "text": table.cast(pa.schema({"user_id": "string", "item_id": "int8", "score": "double"})),
        "dict": dict(zip(users, listed, strict=True)),
        "scores": scores,
        "halves": scores.astype(np.float16),
        "sparse": csr_array(scores),
        "ranked": np.pad(listed.repeat(2, axis=1), [(0, 0), (0, 1)], constant_values=-1),
        "scoring": lambda batch: scores[np.searchsorted(users, batch)],
        "ranking": lambda batch: listed[np.searchsorted(users, batch)].tolist(),
    }
    kept, expected = scores.copy(), split.evaluate(table, [1, 4], exclude_seen=exclude_seen)
    assert expected["hit_rate@4"] > 0
    for name, form in forms.items():
        assert split.evaluate(form, [1, 4], exclude_seen=exclude_seen) == expected, name
    assert (scores == kept).all()
    everything = split.evaluate(table, 99, exclude_seen=exclude_seen)
    assert split.evaluate(scores, 99, exclude_seen=exclude_seen) == everything


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s[1:], r"shape \(\d+, \d+\), .* users of split.users\('test'\)"),
        (lambda s: s[:, 0], "needs two axes"),
        (lambda s: s[:, 1:], "a score for each of the 26 item indexes, and this one has 25"),
        (lambda s: np.where(s == 1, np.nan, s), r"score of user \d+ for item \d+ is NaN"),
        (lambda s: np.full(s.shape, 26), "holds 26, but item indexes go from 1 to 25"),
        (lambda s: np.full(s.shape, 0), "holds 0, but"),
        (lambda s: s > 0, "not bool"),
        (lambda s: lambda users: s[:1], "the batch that the function was given"),
        (lambda s: lambda users: [[1], [1, 2]], "Cannot read the recommendations"),
        (lambda s: lambda users: None, "not object"),
    ],
)
def test_a_bad_array_gets_a_plain_error(split, scores, change, message):
    with pytest.raises(sqlsplit.SplitError, match=message):
        split.evaluate(change(scores))


def test_an_array_needs_an_encoded_split():
    split = sqlsplit.leave_last_out(log_of([(0, 0, 1), (0, 1, 2)]))
    for form in (np.ones((1, 2)), lambda users: np.ones((1, 2))):
        with pytest.raises(sqlsplit.SplitError, match=r"encode\(\)"):
            split.evaluate(form)


@pytest.mark.parametrize("terminal", [False, True])
def test_a_terminal_sees_progress(split, scores, terminal, monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_CELLS", 5 * scores.shape[1])
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    screen.isatty = lambda: terminal
    split.evaluate(lambda users: scores[: len(users)])
    assert (f"Scored 5 of {len(scores)} users" in screen.getvalue()) == terminal


@pytest.mark.slow
def test_lists_that_are_too_short_warn(split, recwarn):
    split = split.drop_seen()
    top = split.baseline("popular", 5)
    split.evaluate(top, 5)
    split.evaluate(split.baseline("popular", 5, exclude_seen=True), 5, exclude_seen=True)
    split.evaluate(split.baseline("popular", 99), 99)
    assert not recwarn
    with pytest.warns(sqlsplit.SplitWarning, match="fewer than k=5 items once exclude_seen"):
        split.evaluate(top, 5, exclude_seen=True)
    with pytest.warns(sqlsplit.SplitWarning, match="fewer than k=50 items, .* lower k"):
        split.evaluate(top, [5, 50])
