"""Drawn and given negatives. test_task_agrees.py holds the draws to their definition."""

import random
from collections import Counter
from itertools import combinations

import duckdb
import numpy as np
import pytest
from comparing import log_of, rows_of

import sqlsplit

WAYS = ["uniform", "popularity"]


def with_catalogue(weights, rows):
    """A cut whose train has each item `weight` times, from a user who is never scored."""
    train = [("other", item, 0) for item, weight in weights.items() for _ in range(weight)]
    return sqlsplit.time_cut(log_of(train + rows), cutoff=5)


def negatives_of(task):
    """A set for each query."""
    found = [set() for _ in range(len(task))]
    for query, item in set(rows_of(task.candidates)) - {row[:2] for row in rows_of(task.targets)}:
        found[query].add(item)
    return found


@pytest.mark.sampled(2)
@pytest.mark.parametrize("by", WAYS)
def test_negatives_are_what_the_full_ranking_holds_less_the_relevant_items(by):
    split = with_catalogue(dict.fromkeys("abcd", 1), [("u", "a", 1), ("u", "b", 5), ("u", "z", 6)])
    terms = {"per": "target", "negatives_by": by}
    found = negatives_of(split.task(negatives=4, exclude_seen=False, **terms))
    assert found == [set("acdz"), set("abcd")]
    assert negatives_of(split.task(negatives=2, exclude_seen=True, **terms)) == [set("cd")] * 2
    with pytest.raises(sqlsplit.SplitError, match="of the 5 items, only 2 can be drawn for user u"):
        split.task(negatives=3, exclude_seen=True, **terms)
    training = split.task("train", negatives=3, exclude_seen=False, **terms)
    assert set().union(*negatives_of(training)) == set("abcd")


def test_published_seeds_keep_their_negatives():
    split = with_catalogue({item: item for item in range(1, 51)}, [("u", 1, 5)])
    drawn = [negatives_of(split.task(negatives=4, negatives_by=by, seed=42)) for by in WAYS]
    assert drawn == [[{9, 16, 20, 41}], [{29, 30, 39, 40}]]


@pytest.mark.slow
def test_cold_targets_do_not_stand_out():
    """Under holdout_items each target is cold, and so is a quarter of the negatives."""
    draw = random.Random(0)
    log = log_of([(n % 300, draw.randrange(200), n) for n in range(1500)])
    split = sqlsplit.holdout_items(log, 0.25)
    task, cold = split.task(per="target", negatives=40), set(split.test["item_id"].to_pylist())
    scores = np.array([float(item in cold) for item in task.candidates["item_id"].to_pylist()])
    assert task.evaluate(scores, 1)["hit_rate"] == pytest.approx(1 / (1 + 40 * 0.25), abs=0.02)


@pytest.mark.slow
def test_repeats_do_not_stand_out():
    """Each user has 30 of 60 items. A model that lists them has 1 + about 10 to choose from."""
    draw = random.Random(0)
    own = [draw.sample(range(60), 30) for _ in range(150)]
    rows = [(user, i, time) for user, each in enumerate(own) for time, i in enumerate(each * 2)]
    task = sqlsplit.leave_last_out(log_of(rows)).task(per="target", negatives=20)
    scores = np.array([float(item in own[query]) for query, item in rows_of(task.candidates)])
    assert task.evaluate(scores, 1)["hit_rate"] == pytest.approx(1 / 11, abs=0.02)


def test_negatives_that_are_given_by_target_are_united():
    rows = [("u", item, 5 + item) for item in range(3)]
    split = with_catalogue(dict.fromkeys(range(20), 1), rows)
    given = {"target_id": [n // 5 for n in range(15)], "item_id": list(range(3, 18))}
    assert negatives_of(split.task(negatives=given)) == [set(range(3, 18))]
    by_target = [set(range(first, first + 5)) for first in (3, 8, 13)]
    assert negatives_of(split.task(per="target", negatives=given)) == by_target


@pytest.mark.slow
@pytest.mark.parametrize("by", WAYS)
def test_pairs_of_negatives_follow_their_distribution(by):
    weights, users = {"a": 1, "b": 2, "c": 3, "d": 4, "e": 10}, 6000
    rows = [(f"u{user}", "seen", 5) for user in range(users)]
    # By popularity, the target's 6,000 rows leave most queries to the late rounds.
    task = with_catalogue(weights, rows).task(negatives=2, negatives_by=by)
    found = Counter(map(frozenset, negatives_of(task)))
    chance = {item: w / 20 if by == "popularity" else 0.2 for item, w in weights.items()}
    expected = {
        frozenset((a, b)): users
        * chance[a]
        * chance[b]
        * (1 / (1 - chance[a]) + 1 / (1 - chance[b]))
        for a, b in combinations(weights, 2)
    }
    assert found.keys() == expected.keys()
    # The 99.9th percentile of chi-squared with nine degrees of freedom.
    assert sum((found[pair] - mean) ** 2 / mean for pair, mean in expected.items()) < 27.88


@pytest.mark.slow
def test_100_000_users_and_items_need_no_table_of_both():
    connection = duckdb.connect(config={"memory_limit": "300MB", "temp_directory": ""})
    rows = connection.sql(
        "SELECT range // 2 AS user_id, (range // 2 + range % 2) % 100000 AS item_id,"
        " range % 2 AS timestamp FROM range(200000)"
    )
    task = sqlsplit.leave_last_out(rows, connection=connection).task(negatives=5)
    assert len(task.candidates) == 6 * 100_000


@pytest.mark.slow
def test_a_user_who_saw_nearly_all_needs_no_table_of_queries_and_items():
    connection = duckdb.connect(config={"memory_limit": "300MB", "temp_directory": ""})
    rows = connection.sql(
        "SELECT (range >= 44000)::INT AS user_id, range AS item_id, range % 44000 AS timestamp"
        " FROM range(44005)"
    )
    split = sqlsplit.time_cut(rows, cutoff=22_000, connection=connection)
    task = split.task(per="target", negatives=5)
    assert negatives_of(task) == [set(range(44_000, 44_005))] * 22_000
    with pytest.raises(sqlsplit.SplitError, match="only 5 can be drawn for user 0"):
        split.task(per="target", negatives=6)
