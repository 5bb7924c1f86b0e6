from collections import Counter
from itertools import combinations

import duckdb
import pytest
import reference
from comparing import log_of, quietly
from hypothesis import given
from hypothesis import strategies as st
from strategies import portion, valid_cases

import sqlsplit

WAYS = ["uniform", "popularity"]


def with_catalogue(weights, rows):
    """A cut whose train has each item `weight` times, from a user who is never scored."""
    train = [("other", item, 0) for item, weight in weights.items() for _ in range(weight)]
    return sqlsplit.time_cut(log_of(train + rows), cutoff=5)


def sampled(row, occurrence, weights, touched, n, seed):
    """The definition in docs/randomness.md, in plain Python."""
    draw, mask, chosen = reference.draw("negatives", seed, *row.key, occurrence), 2**40 - 1, []
    for number in range(999):
        excluded = touched | set(chosen)
        tickets = [item for item in sorted(weights) for _ in range(weights[item])]
        tickets = tickets if number < 8 else [item for item in tickets if item not in excluded]
        found = set()
        for k in range(n - len(chosen)):
            x = (draw + (number * 2**20 + k) * 2654435761) & mask
            for multiplier, salt in [(6364137, draw >> 20), (7046029, 0), (5210099, 0)]:
                x = ((x ^ x >> 20) * multiplier + salt) & mask
            found.add(tickets[(x ^ x >> 20) % len(tickets)])
        chosen += sorted(found - excluded)
        if len(chosen) == n:
            return chosen
    raise AssertionError("the draws never ended")


@pytest.mark.sampled(2)
@pytest.mark.parametrize("by", WAYS)
def test_three_negatives_are_the_three_untouched_items_and_four_are_refused(by):
    split = with_catalogue(dict.fromkeys("abcde", 1), [("u", "a", 1), ("u", "b", 5)])
    assert sorted(split.negatives(3, by=by)["negatives"][0].as_py()) == ["c", "d", "e"]
    with pytest.raises(sqlsplit.SplitError, match=r"User u .* all but 3 .* 1 short of n=4"):
        split.negatives(4, by=by)
    with pytest.raises(sqlsplit.SplitError, match="n=6 negatives are 1 more than the 5 items"):
        split.negatives(6, by=by)


@portion(0.6)
@given(valid_cases(most_cleaning=1), st.sampled_from(WAYS), st.integers(1, 2), st.integers(0, 9))
def test_the_draws_are_the_documented_ones(case, by, n, seed):
    expected = case.expected()[0]
    weights = Counter(row.item for row in expected.parts["train"])
    weights = weights if by == "popularity" else dict.fromkeys(weights, 1)
    pairs = [reference.values(case.table[case.options[role]]) for role in ("user", "item")]
    touched = {u: {i for v, i in zip(*pairs, strict=True) if v == u} for u in pairs[0]}
    scored = expected.parts["test"]
    with quietly():
        split = case.splits(sqlsplit)[0]
    if any(len(weights.keys() - touched[row.user]) < n for row in scored):
        with pytest.raises(sqlsplit.SplitError, match=f"n={n}"):
            split.negatives(n, by=by)
        return
    ordered = sorted(scored, key=lambda row: (row.time, expected.log.rest(row), row.pos))
    wanted = [
        sampled(row, twins.index(row), weights, touched[row.user], n, seed)
        for row in scored
        for twins in [[other for other in ordered if other.key == row.key]]
    ]
    assert split.negatives(n, by=by, seed=seed)["negatives"].to_pylist() == wanted


@pytest.mark.sampled(2)
@pytest.mark.parametrize("by", WAYS)
def test_a_user_who_has_seen_most_of_the_catalogue(by):
    weights = {item: 1 + item % 7 for item in range(400)}
    touched = {item for item in weights if item % 20}
    rows = [("u", item, 1) for item in touched] + [("u", 1, 5)]
    [drawn] = with_catalogue(weights, rows).negatives(19, by=by, seed=4)["negatives"].to_pylist()
    tickets = {i: w + (i in touched) if by == "popularity" else 1 for i, w in weights.items()}
    assert drawn == sampled(reference.read(log_of(rows)).rows[-1], 0, tickets, touched, 19, 4)
    assert len(set(drawn) - touched) == 19


def test_published_seeds_keep_their_negatives():
    split = with_catalogue({item: item for item in range(1, 51)}, [("u", 1, 5)])
    drawn = [split.negatives(4, by=by, seed=42)["negatives"][0].as_py() for by in WAYS]
    assert drawn == [[9, 16, 20, 41], [9, 22, 38, 41]]


@pytest.mark.sampled(3)
@pytest.mark.parametrize("heavy", [1, 2000], ids=["by rejection", "among the free tickets"])
@pytest.mark.parametrize("by", WAYS)
def test_pairs_of_negatives_follow_their_distribution(by, heavy):
    weights, users = {"a": 1, "b": 2, "c": 3, "d": 4, "e": 10}, 6000
    rows = [(f"u{user}", "seen", 5) for user in range(users)]
    lists = with_catalogue(weights | {"seen": heavy}, rows).negatives(2, by=by)["negatives"]
    found = Counter(frozenset(items) for items in lists.to_pylist())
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
    drawn = sqlsplit.leave_last_out(rows, connection=connection).negatives(5).to_pylist()
    assert len(drawn) == 100_000
    assert all(len(set(r["negatives"]) - {r["user_id"], r["item_id"]}) == 5 for r in drawn)
