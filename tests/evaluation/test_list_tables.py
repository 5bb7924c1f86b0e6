"""Recommendations as tables, dicts and files."""

import math

import numpy as np
import pyarrow as pa
import pytest
from comparing import log_of, quietly

import sqlsplit
from sqlsplit import SplitError, SplitWarning

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")
# u's target is b, and v's is a.
ROWS = [("u", "a", 1), ("u", "b", 2), ("v", "c", 1), ("v", "d", 2), ("v", "a", 3)]


@pytest.fixture(scope="module")
def task():
    return sqlsplit.leave_last_out(log_of(ROWS)).task(exclude_seen=False)


@pytest.fixture(scope="module")
def numbers():
    """One user, whose target is 8."""
    return sqlsplit.leave_last_out(log_of([(1, 7, 1), (1, 8, 2)])).task(exclude_seen=False)


def lists(rows, *names):
    columns = [list(column) for column in zip(*rows, strict=True)]
    return pa.table(columns, names=["user_id", "item_id", *(names or ["score"])])


def mrr(task, recommendations, k=10, **options):
    return task.evaluate(recommendations, k, metrics="mrr", **options)["mrr"]


def test_an_item_counts_once_at_its_best_place(task):
    given = lists([("u", "b", 2), ("u", "a", 3), ("u", "a", 2.5), ("u", "b", 0), ("v", "d", 1)])
    half = {"hit_rate": 1, "precision": 1 / 4, "recall": 1, "ndcg": 1 / math.log2(3)}
    half |= {"mrr": 1 / 2, "map": 1 / 2}
    expected = {name: value / 2 for name, value in half.items()} | {"coverage": 2 / 3}
    assert task.evaluate(given, 4, check=False) == pytest.approx(expected)


def test_a_lower_rank_is_better_and_equal_ranks_tie(task):
    given = [("u", "a", 1), ("u", "b", 2), ("v", "a", 1.5), ("v", "c", 1.5)]
    assert mrr(task, lists(given, "rank")) == (1 / 2 + 3 / 4) / 2


def test_a_target_id_scores_each_row_on_its_own():
    split = sqlsplit.leave_last_out(log_of([("u", item, n) for n, item in enumerate("abc")]), 2)
    given = lists([("u", "b", 2, 0), ("u", "b", 2, 1), ("u", "c", 1, 1)], "score", "target_id")
    assert mrr(split.task(per="target", exclude_seen=False), given) == 0.75
    task = split.task(per="target")
    assert mrr(task, given) == 1
    with pytest.raises(SplitError, match="target_id 2 is not that of a test row"):
        task.evaluate(lists([("u", "b", 1, 2)], "score", "target_id"))


def test_ids_of_another_type_match(numbers, tmp_path):
    (tmp_path / "lists.csv").write_text("userId,movieId,prediction\n1,8.0,0.5\n1,7.0,0.1\n")
    for given in (lists([("1", "8", 1)]), lists([(1.0, 8.0, 1)]), tmp_path / "lists.csv"):
        assert mrr(numbers, given) == 1
    with pytest.raises(SplitError, match="encoded"):
        numbers.evaluate(lists([(0, 1, 1)]))
    padded = sqlsplit.leave_last_out(log_of([(1, "7", 1), (1, "008", 2)]))
    with pytest.raises(SplitError, match=r"such as '8'. They are int64, and the log's"):
        padded.evaluate(lists([(1, 7, 2), (1, 8, 1)]))


def test_an_unknown_item_and_an_empty_place_are_misses_and_padding_is_nothing(numbers):
    given = {1: [-1, -1, "Up", "Up", 8, None, -1]}
    with pytest.warns(SplitWarning, match="1 of the 2 items .* Each is a miss"):
        assert mrr(numbers, given) == 0.2
    found = numbers.evaluate(given, 2**63 - 1, metrics=["mrr", "invalid_share"])
    assert found == {"mrr": 0.2, "invalid_share": 0.8}
    assert mrr(numbers, {1: {8: -math.inf, 7: 0.0}}) == 0


@pytest.mark.sampled(3)
@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.decimal128(30, 0)])
def test_large_integer_scores_do_not_tie(numbers, kind):
    scores = pa.array([17 * 10**17 + 1, 17 * 10**17 + 2], kind)
    assert mrr(numbers, {"user_id": [1, 1], "item_id": [7, 8], "score": scores}) == 1


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    "cells",
    [
        {"item_id": [["a", "b"], []]},
        {"recommendations": ["['a', 'b']", "[]"]},
        {"items": ["['a' 'b']", "[]"]},
        {"item_id": ['["a","b"]', None]},
        {"item_id": [["b", "a"], ["c"]], "score": [[0.1, 0.9], [0.5]]},
        {"item_id": ["['b', 'a']", "['c']"], "score": ["[1.e-01 9.e-01]", "[0.5]"]},
        {"item_id": pa.array([["a", "b"], ["c", "d"]], pa.list_(pa.string(), 2))},
        {"recommendations": [[{"id": "b", "rating": 1}, {"id": "a", "rating": 2}], []]},
    ],
)
def test_a_list_may_stand_in_one_cell(task, cells):
    assert mrr(task, pa.table({"user_id": ["u", "v"], **cells})) == 0.25


@pytest.mark.sampled(2)
@pytest.mark.parametrize("cell", ['"[7, 8]"', "[ 7  8]", '"[np.int64(7), np.int64(8)]"'])
def test_a_list_in_a_cell_of_a_csv(numbers, cell, tmp_path):
    (path := tmp_path / "lists.csv").write_text(f"user_id,item_id\n1,{cell}\n")
    assert mrr(numbers, path) == 0.5


def test_an_id_in_brackets_is_no_list():
    task = sqlsplit.leave_last_out(log_of([(1, "[a]", 1), (1, "[REC]", 2)])).task()
    assert mrr(task, lists([(1, "[REC]", 1)])) == mrr(task, {1: ["[REC]"]}) == 1
    assert mrr(task, lists([(1, "[REC]", 1)], "rank")) == 1


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("given", "arguments", "message"),
    [
        (lists([("u", "a", 1)], "weight"), {}, "score or rank"),
        (lists([("u", "a", 1.0), ("u", "b", math.nan)]), {}, "Row 2 .* no score"),
        (lists([("u", "a", "#DIV/0!")]), {}, "'score' .* such as '#DIV/0!' in row 1"),
        ({"user": [1], "item": [3, 4]}, {}, "A dict maps column names"),
        ({"u": "ab"}, {}, "a list of items, best first, but 'u' has a str"),
        ({"u": {"a", "b"}}, {}, "'u' has a set"),
        ({"user": ["u"], "item": [str(np.arange(2000))]}, {}, r"shortened with \.\.\."),
        ({str(item): [0.5] for item in range(150)} | {"score": [1]}, {}, "and 51 more"),
        ({"u": ["a"]}, {"k": []}, "k must be"),
        ({"u": ["a"]}, {"k": [5, 2.5]}, "k must be"),
        ({"u": ["a"]}, {"k": 0}, "k must be"),
        ({"u": ["a"]}, {"like": "ranx"}, "like must be"),
        ({"u": ["a"]}, {"metrics": "auc@5"}, "metrics must be"),
        ({"u": ["a"]}, {"metrics": "rmse"}, "rating=COLUMN"),
        ({"u": ["a"]}, {"metrics": "diversity"}, "features="),
    ],
)
def test_what_cannot_be_read_is_refused(task, given, arguments, message):
    with pytest.raises(SplitError, match=message):
        task.evaluate(given, **arguments)


def test_a_metric_may_name_its_k(numbers):
    found = numbers.evaluate({1: [7, 8]}, 1, metrics=["mrr@2", "recall"])
    assert found == {"mrr@2": 0.5, "recall": 0}


def test_the_logs_own_column_beats_a_more_usual_name():
    table = pa.table({"user": [1, 1], "asin": ["a", "b"], "parent_asin": ["b", "a"], "ts": [1, 2]})
    split = sqlsplit.leave_last_out(table, item="parent_asin")
    assert split.evaluate(split.test.append_column("score", [[1]]))["hit_rate"] == 1


def test_a_file_with_no_header_is_read_first(numbers, tmp_path):
    (path := tmp_path / "lists.txt").write_text("1\t7\t0.9\n1\t8\t0.1\n")
    with pytest.raises(SplitError, match=r"pass sqlsplit\.read\("):
        numbers.evaluate(path)
    assert mrr(numbers, sqlsplit.read(path, names=["user_id", "item_id", "score"])) == 0.5


@pytest.mark.slow
def test_a_long_list_is_read_until_k_items_compete(monkeypatch):
    monkeypatch.setattr(sqlsplit.core.speed, "FEW_ROWS", 0)
    rows = [(user, item, item) for user in (3, 30, 300) for item in range(user + 1)]
    with quietly():
        task = sqlsplit.leave_last_out(log_of(rows)).task()
    assert mrr(task, dict.fromkeys((3, 30, 300), range(301)), 2) == 1
