"""Each user's items as a line, a dict or a JSON object, and sparse matrices."""

import json
import pickle

import duckdb
import numpy as np
import pytest
from comparing import rows_of
from texts import saved

import sqlsplit
from sqlsplit import SplitError

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")

LISTS = {1: [5, 6, 7], 2: [6, 5], 3: []}
ROWS = [(1, 5), (1, 6), (1, 7), (2, 6), (2, 5)]


def test_a_dict_and_its_json_are_the_ordered_log_of_the_same_lines(tmp_path):
    lines = sqlsplit.leave_last_out(saved(tmp_path, "1 5 6 7\n2 6 5\n3\n"), lists=True)
    compact = saved(tmp_path, json.dumps(LISTS), "a.json")
    for source in (LISTS, compact, saved(tmp_path, "\ufeff" + json.dumps(LISTS, indent=1), "b")):
        split = sqlsplit.leave_last_out(source)
        assert split.train.equals(lines.train) and rows_of(split.test) == [(1, 7), (2, 5)]
        assert split._state.log.options == {"lists": True}
        recipe = saved(tmp_path, split.recipe(), "split.toml")
        assert sqlsplit.run(recipe, source).fingerprint() == lines.fingerprint()
    with pytest.raises(SplitError, match=r"^time is for a log with a time"):
        sqlsplit.read(compact, time="timestamp")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('{"1": {"7": 0.5, "5": 2}, "2": null}', [(1, 7, 0.5), (1, 5, 2)]),
        ('{"1": [[7, 0.5], [5, 2]], "2": []}', [(1, 7, 0.5), (1, 5, 2)]),
        ('{"1": {"7": "0.5", "5": "10"}}', [(1, 7, 0.5), (1, 5, 10)]),
        ('{"007": ["5"], "7": [6]}', [("007", "5"), ("7", "6")]),
        ('{"book": [5, 6], "ann": [7]}', [("book", 5), ("book", 6), ("ann", 7)]),
        ('{"tags": [5], "user": 1, "item": 2}', [([5], 1, 2)]),
    ],
)
def test_forms_of_json(tmp_path, text, rows):
    table = sqlsplit.read(saved(tmp_path, text)).table
    assert rows_of(table) == rows
    assert ("score" in table.column_names) == ("0.5" in text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"1": [5], "1": [6]}', "repeats the key '1'"),
        ('{"1": [5], "2": [6', "Expecting"),
        ('{"1": [5, [6]]}', "ids of one type"),
        ('{"1": {"5": [1]}}', "scores must be numbers"),
        ('{"1": {"5": 1, "6": "n/a"}}', "scores must be numbers.*'n/a'"),
        ('{"1": ' + "[" * 100_000, "recursion"),
        ('{"user_id": [1], "item_id": [5]}', "holds lists"),
        (json.dumps({"user_id": [1] * 20_000, "item_id": [5] * 20_000}, indent=1), "holds columns"),
    ],
    ids=range(8),
)
def test_json_that_is_refused(tmp_path, text, cause):
    with pytest.raises(SplitError, match=rf"a\.json.*{cause}"):
        sqlsplit.read(saved(tmp_path, text, "a.json"))


def test_a_dict_of_columns_stays_one():
    assert rows_of(sqlsplit.read({"a": [1], "b": [5]}, user="a", item="b").table) == [(1, 5)]
    with pytest.raises(SplitError, match="usual name for the item"):
        sqlsplit.read({"user": [1], "b": [5]})
    assert len(sqlsplit.read({"user": [1], "b": [5]}, lists=True).table) == 2
    with pytest.raises(SplitError, match=r"may be users.*lists=True"):
        sqlsplit.read({"who": range(20), "what": range(20)})


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1:5 6 7\n2:6 5\n3:\n4\n", {"user_delimiter": ":"}),
        ("1: 5 6 7\r\n\r\n2 : 6\t5\r\n", {"user_delimiter": ":"}),
        ("1,5 6 7\n2,6 5\n", {"user_delimiter": ","}),
        ("1|5, 6, 7,\n2|6, 5\n3|\n", {"user_delimiter": "|", "delimiter": ","}),
        ("1  5,6,7\n2\t6,5\n", {"user_delimiter": "whitespace", "delimiter": ","}),
        ("1\t5,6,7\n2\t6,5\n3\n", {"delimiter": ","}),
    ],
)
def test_lists_with_another_mark(tmp_path, text, options):
    file = saved(tmp_path, text)
    with pytest.raises(SplitError, match=r"hold a separator.*user_delimiter"):
        sqlsplit.read(file, lists=True)
    log = sqlsplit.read(file, lists=True, **options)
    assert rows_of(log.table) == ROWS
    labelled = duckdb.connect().execute(sqlsplit.leave_last_out(log).sql).fetchall()
    assert [row[:2] for row in labelled if row[2] == "test"] == [(1, 7), (2, 5)]


def test_a_line_without_the_user_delimiter_is_refused(tmp_path):
    file = saved(tmp_path, "1:5 6\n2 6 5\n")
    with pytest.raises(SplitError, match="no user_delimiter after its user: '2 6 5'"):
        sqlsplit.read(file, lists=True, user_delimiter=":")
    with pytest.raises(SplitError, match="Add lists=True"):
        sqlsplit.read(file, user_delimiter=":")


@pytest.mark.parametrize("text", ["5 6 7\n5 8\n6 9\n", "2 5 6\n2 7 8\n1 9\n"])
def test_lists_with_no_user_are_refused(tmp_path, text):
    with pytest.raises(SplitError, match=r"2 lines .* may lack a user.*user_delimiter='whitesp"):
        sqlsplit.read(file := saved(tmp_path, text), lists=True)
    assert len(sqlsplit.read(file, lists=True, user_delimiter="whitespace").table) in (4, 5)


def test_a_web_page_is_no_list(tmp_path):
    with pytest.raises(SplitError, match="is a web page"):
        sqlsplit.read(saved(tmp_path, "<!DOCTYPE html>\n<p>Please sign in</p>\n"), lists=True)


@pytest.mark.parametrize("text", ["user:1 5 6\nuser:2 7\n", "1 a:5 a:6\n2 a:7\n", "1 5\n1 6\n2 7"])
def test_ordinary_lists_are_read(tmp_path, text):
    assert len(sqlsplit.read(saved(tmp_path, text), lists=True).table) == 3


@pytest.mark.parametrize("options", [{}, {"lists": True}])
def test_the_negatives_of_ncf_come_without_their_target(tmp_path, options):
    log = sqlsplit.read(saved(tmp_path, "(0,25)\t1064\t174\r\n(1, 133)\t7\t8\r\n"), **options)
    assert log.table.to_pydict() == {"user_id": [0, 0, 1, 1], "item_id": [1064, 174, 7, 8]}


@pytest.mark.parametrize(
    "text", ['{"1": [7, 6], "2": [7, 5]}', '{"1": {"6": 1, "7": 2}, "2": {"5": "9", "7": "10"}}']
)
def test_a_file_of_recommendations(tmp_path, text):
    task = sqlsplit.leave_last_out(LISTS).task(exclude_seen=False)
    assert task.evaluate(saved(tmp_path, text), k=2)["mrr"] == 0.75


def test_a_sparse_matrix_gives_the_same_rows_in_any_format(tmp_path):
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.coo_array(([4.0, 1, 2, 0, 5], ([2, 0, 0, 1, 0], [0, 3, 3, 1, 1])))
    sparse.save_npz(tmp_path / "log.npz", matrix.tocsc())
    for source in (matrix, sparse.csr_matrix(matrix), matrix.copy().todok(), tmp_path / "log.npz"):
        found = sqlsplit.read(source).table.to_pydict()
        assert found == {"user_id": [0, 0, 2], "item_id": [1, 3, 0], "value": [5, 3, 4]}
    assert matrix.nnz == 5
    with pytest.raises(SplitError, match="time"):
        sqlsplit.leave_last_out(matrix)


def test_an_npz_of_anything_else_is_refused_and_no_pickle_is_loaded(tmp_path, monkeypatch):
    pytest.importorskip("scipy.sparse")
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("A pickle was loaded."))
    matrix = {"format": "csr", "shape": (1, 2), "indices": [0], "indptr": [0, 1], "data": [1]}
    for arrays in ({"dense": np.eye(2)}, matrix | {"data": [None]}, matrix | {"indices": [99]}):
        np.savez(tmp_path / "log.npz", **arrays)
        with pytest.raises(SplitError, match=r"Cannot read .*log\.npz.* a matrix"):
            sqlsplit.read(tmp_path / "log.npz")
