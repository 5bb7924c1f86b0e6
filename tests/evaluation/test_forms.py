"""The forms in which a task takes recommendations."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from comparing import quietly, rows_of
from test_task_terms import SHOP, shop

from sqlsplit import SplitError

# For the candidates 3, 4 and 4, 5, of which 4 is relevant: the first query's is second.
SCORES = [0.9, 0.1, 0.8, 0.2]
WIDE = np.array([[9, 9, 9, 0.9, 0.1, 9], [9, 9, 9, 9, 0.8, 0.2]])
ROWS = {"item": [3, 4, 4, 5], "score": SCORES}


@pytest.fixture(scope="module")
def ranker():
    return shop().encode(1).task(per="request", relevance="click", candidates="scored")


def mrr(task, recommendations, k=2):
    return task.evaluate(recommendations, k, metrics=["mrr"])["mrr"]


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    "recommendations",
    [
        SCORES,
        np.array([9, 1, 8, 2], np.uint8),
        np.array(SCORES)[:, None],
        pa.array(SCORES),
        pa.chunked_array([SCORES[:1], SCORES[1:]]),
        WIDE,
        lambda batch: WIDE[batch["query_index"]],
        np.argsort(-WIDE[:, 1:]) + 1,
        [[3, 4], [1, 4, 5]],
        pa.array([[3, 4], [4, 5]]),
        [{4: 0.1, 3: 0.9}, {5: 0.2, 4: 0.8}],
        [[(4, 0.1), (3, 0.9)], [(5, 0.2), (4, 0.8)]],
        [list(row) for row in WIDE.astype(np.float32)],
        (np.array([[4, 3], [4, 5]]), np.array([[0.1, 0.9], [0.8, 0.2]])),
        {1: [3, 4], 2: [4, 5]},
        {"query_index": [0, 0, 1, 1], **ROWS},
        {"request": [2.0, 2.0, 4.0, 4.0], **ROWS},
        {"user": [1, 1, 2, 2], "request": ["2", "2", "4", "4"], **ROWS},
    ],
)
def test_every_form_gives_the_same_lists(ranker, recommendations):
    found = ranker.top(recommendations, 2).select(["query_index", "item", "rank", "relevance"])
    assert rows_of(found) == [(0, 3, 1, 0), (0, 4, 2, 1), (1, 4, 1, 1), (1, 5, 2, 0)]


@pytest.mark.parametrize(
    ("recommendations", "message"),
    [
        (SCORES[:3], "these queries have 4, and this one has 3"),
        ([np.nan, 1, 1, 1], "query 0 for item 3 is NaN"),
        (pa.array([None, 1.0, 1, 1]), "query 0 for item 3 is NaN"),
        ([[0, 0, 0, 2, 1, 0], [0, 0, 0, 0, 4, 0]], r"astype\(float\)"),
        ((np.array([[5, 3], [5, 3]]), np.array([[3, 4], [4, 5]])), "scores as floats"),
        (WIDE[:1], "a row for each of the 2 queries"),
        (WIDE[:, :2], "scores for a task's candidates a flat array"),
        ({"query_index": [0, 0, 1, 2], **ROWS}, "query_index 2 is not that of a query"),
        ({"query_index": [0, 0, 1, 1], "user": [2, 2, 1, 1], **ROWS}, "of user 2"),
        ({"target_id": [0, 0, 1, 1], **ROWS}, "this task has per='request'"),
    ],
)
def test_what_does_not_fit_the_queries_is_refused(ranker, recommendations, message):
    with pytest.raises(SplitError, match=message):
        ranker.evaluate(recommendations)


def test_a_function_of_users_fails_loudly(ranker):
    with pytest.raises(IndexError):
        ranker.evaluate(lambda users: WIDE[users])


def test_the_lists_of_top_are_scored_as_they_were(ranker):
    assert mrr(ranker, ranker.top(SCORES)) == 0.75


def test_keys_that_are_text_are_compared_whole():
    split = shop(request=["a", "a", "v1", "v1.0", "b", "b", "c", "c"])
    task = split.task(per="request", exclude_seen=False)
    lists = {"user": [1, 1, 2], "request": ["v1", "v1.0", "c"], "item": [4, 3, 5], "rank": [1] * 3}
    with quietly():
        assert task.top(lists)["item"].to_pylist() == [4, 3, 5]


@pytest.mark.parametrize(("rule", "expected"), [("mean", 0.75), ("worst", 0.5), ("best", 1)])
def test_a_rule_for_equal_scores_moves_the_figure_and_not_the_lists(rule, expected):
    task = shop().task(relevance="click", candidates="scored", equal_scores=rule)
    assert mrr(task, [0, 0, 0, 0]) == expected
    assert task.top([0, 0, 0, 0])["item"].to_pylist() == [3, 4, 4, 5]


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    "ids",
    [
        lambda values: pa.array([f"x{9 - v}" for v in values]).dictionary_encode(),
        lambda values: pa.array([2**63 + v for v in values], pa.uint64()),
        lambda values: pa.array([v / 2 for v in values]),
        lambda values: pa.array(values, pa.duration("s")),
        lambda values: pa.array([-v for v in values]),
        lambda values: pa.array([bytes([v, 255]) for v in values]),
        lambda values: pa.array(values, pa.timestamp("us", "Asia/Tokyo")),
        lambda values: pa.array(map(Decimal, values), pa.decimal128(9, 2)),
    ],
)
def test_what_a_task_gives_it_takes_back_whatever_the_ids(ids):
    split = shop(**{name: ids(SHOP[name]) for name in ("user", "item", "request")})
    task = split.task(per="request")
    perfect = task.queries.take(task.targets["query_index"]).select(["user", "request"])
    perfect = perfect.append_column("item", task.targets["item"])
    assert mrr(task, perfect.append_column("rank", pa.arange(0, 4))) == 1
    listed = split.task(per="request", candidates=perfect)
    assert listed.candidates == task.targets.select([0, 1])
