"""Small cases with known answers for the macros that score, and what they refuse."""

import pyarrow as pa
import pytest
from comparing import log_of
from macro_logs import chain
from shell import call

import sqlsplit

# User 1 has trained on a and b, and the target is c.
LABELLED = """CREATE TABLE labelled AS FROM (VALUES
    (1, 'a', 1, 'train', 'r', 0), (1, 'b', 2, 'train', 'r', 0), (1, 'c', 3, 'test', 'r', 1),
    (2, 'v1', 1, 'train', 'r', 0), (2, 'v1.0', 2, 'train', 'r', 0)
) AS log (user_id, item_id, timestamp, split, request, clicked);"""


def scoring(rows, columns="user_id, item_id, score", macro="score", **arguments):
    query = call(macro, "labelled", recommendations="lists", **arguments)
    return f"WITH lists AS (FROM (VALUES {rows}) AS given ({columns})) {query}"


@pytest.mark.slow
def test_lists_are_ranked_as_they_were_meant(shell):
    large, ranked = 1700000000000000001, "user_id, item_id, rank"
    reciprocal_ranks = {
        scoring("(1, 'a', 1.0::DOUBLE), (1, 'c', '-inf')", macro="evaluate"): 0,
        scoring(f"(1, 'a', {large}), (1, 'c', {large + 1})", macro="evaluate"): 1,
        scoring(f"(1, 'a', {2**64 - 2}::UBIGINT), (1, 'c', {2**64 - 1}::UBIGINT)"): 1,
        scoring(f"(1, 'a', ({-(2**63)})::BIGINT), (1, 'c', 0)"): 1,
        scoring("(1, NULL, 1), (1, 'c', 2)", ranked): 1 / 2,
        scoring("(1, 'x', 1), (1, 'x', 2), (1, 'c', 3)", ranked): 1 / 3,
        scoring("(1, 'v1', 1), (1, 'v1.0', 2), (1, 'c', 3)", ranked): 1 / 3,
        scoring("(1.0::DOUBLE, 'c', 1)", ranked): 1,
    }
    # Padding at the end is no place, so LensKit's precision divides by 1.
    padded = scoring("(1, 'c', 1), (1, NULL, 2)", ranked, like="lenskit")
    _, precise, *results = shell.run([(LABELLED, "SELECT 1"), padded, *reciprocal_ranks])
    assert precise["precision"].to_pylist() == [1]
    for (query, expected), result in zip(reciprocal_ranks.items(), results, strict=True):
        assert not isinstance(result, str), result
        assert result["mrr"].to_pylist() == [expected], query


@pytest.mark.slow
def test_what_a_task_cannot_do_is_refused(shell):
    good, stock = "(1, 'c', 1)", "WITH stock AS (SELECT 'a' AS item_id, {}) "
    refused = {
        "not both": call("queries", "labelled", negatives=1, candidates="scored"),
        "need relevance": call("queries", "labelled", candidates="scored"),
        "negatives must be": call("queries", "labelled", negatives=0),
        "train rows are no one query": call("queries", "labelled", part="train"),
        "Add it to the table as a column": call("queries", "labelled", relevance="clicked > 0"),
        "holds VARCHAR, not booleans": call("queries", "labelled", relevance="request"),
        "per := 'basket' is not a column": call("queries", "labelled", per="basket"),
        "validation is empty": call("queries", "labelled", part="validation"),
        "Give both dates, or both numbers": stock.format("DATE '2024-01-01' AS available_from")
        + call("queries", "labelled", candidates="stock"),
        "1 of the 1 queries have no negatives": stock.format("2 AS user_id")
        + call("queries", "labelled", negatives="stock"),
        "has touched all but 0": "WITH one AS (FROM labelled WHERE user_id = 1) "
        + call("queries", "one", negatives=1),
        "name must be": call("baseline", "labelled", name="best"),
        "window is for": call("baseline", "labelled", name="popular", window=3),
        "k must be": scoring(good, k=[5, 2.5]),
        "metrics must be some of": scoring(good, metrics=["f1"]),
        "Set per to 'target'": scoring("(0, 'c', 1)", "target_id, item_id, score"),
        "query_index 4 is not": scoring("(4, 'c', 1)", "query_index, item_id, score"),
        "need a column for the user": scoring("('c', 1)", "item_id, score"),
    }
    _, *results = shell.run([(LABELLED, "SELECT 1"), *refused.values()])
    for message, result in zip(refused, results, strict=True):
        assert "sqlsplit: " in str(result) and message in str(result), f"{message}: {result}"


def test_a_filter_uncovers_no_held_out_row(shell):
    log = log_of([(1, "X", 1), (1, "a", 2), (1, "X", 3)])
    steps = [
        ("holdout_items", {"test": 0.5, "seed": 1, "keep_assigned": True}),
        ("pick_targets", {"target": "last"}),
    ]
    setup = chain(shell.table(log), steps, "labelled")
    results = shell.run(
        [
            (setup, call("sequences", "labelled", part="train")),
            call("queries", "labelled", part="train", per="target"),
        ]
    )
    assert [result["history"].to_pylist() for result in results] == [[[]], [[]]]


@pytest.mark.slow
def test_keys_keep_their_names_and_types_and_a_catalogue_takes_dates(shell):
    setup = """CREATE TABLE labelled AS FROM leave_last_out('log', user_col := 'Buyer',
        item_col := 'Thing', time_col := 'Day');
    CREATE TABLE stock AS FROM (VALUES (7, DATE '2024-01-04'), (8, DATE '2024-01-03'))
        AS given (Thing, available_until);"""
    days = pa.array([19723, 19724, 19725] * 2, pa.date32())
    log = pa.table({"Buyer": list("uuuvvv"), "Thing": [7, 8, 9, 8, 8, 7], "Day": days})
    keys = {"user": "Buyer", "item": "Thing", "time": "Day"}
    shell.table(log, "log")
    popular = call("baseline", "labelled", name="popular", candidates="stock", **keys)
    lists, queries, means = shell.run(
        [
            (setup, popular),
            call("queries", "labelled", **keys),
            f"WITH own AS ({popular}) "
            + call("evaluate", "labelled", recommendations="own", **keys),
        ]
    )
    task = sqlsplit.leave_last_out(log, **keys).task()
    assert queries.to_pylist() == task.sequences().to_pylist()
    assert lists.to_pydict() == {
        "query_index": [0, 1],
        "Buyer": ["u", "v"],
        "Thing": [7, 7],
        "rank": [1, 1],
    }
    assert means["mrr"].to_pylist() == [0.5]


@pytest.mark.slow
def test_a_list_for_each_target_of_one_user_needs_little_memory(shell):
    setup = """SET memory_limit = '400MB'; SET max_temp_directory_size = '0KB';
    CREATE TABLE labelled AS SELECT 1 AS user_id, n AS item_id, n AS timestamp,
        if(n < 32000, 'train', 'test') AS split FROM range(40000) AS rows (n);
    CREATE TABLE lists AS SELECT n AS target_id, 1 AS user_id, 32000 + n - back AS item_id,
        back AS score FROM range(8000) AS rows (n), range(3) AS steps (back);"""
    [means] = shell.run([(setup, "FROM evaluate('labelled', 'lists', exclude_seen := true)")])
    assert not isinstance(means, str), means
    assert means["mrr"].to_pylist() == [1]
