"""The baselines."""

import itertools
import random
from collections import Counter

import pytest
from comparing import log_of, rows_of

import sqlsplit

BASELINES = ("popular", "recent", "repeat", "next")


def seeded_rows(seed, users=40, size=400):
    draw = random.Random(seed)
    return [(draw.randrange(users), int(30 * draw.random() ** 2), time) for time in range(size)]


def by_user(table):
    lists = {}
    for user, item, *_ in rows_of(table):
        lists.setdefault(user, []).append(item)
    return lists


def by_count(items):
    return [item for item, _ in sorted(Counter(items).items(), key=lambda p: (-p[1], p[0]))]


@pytest.mark.sampled(2)
@pytest.mark.parametrize("exclude_seen", [False, True])
def test_the_baselines_follow_their_rules(exclude_seen):
    split = sqlsplit.time_cut(log_of(seeded_rows(1, 12, 125)), 0.2, target="last")
    train, history = rows_of(split.train), by_user(split.history())
    steps = [pair for items in by_user(split.train).values() for pair in itertools.pairwise(items)]
    rules = {
        ("popular", None): lambda own: by_count(item for _, item, _ in train),
        ("recent", None): lambda own: by_count(item for _, item, _ in train[-10:]),
        ("recent", 25): lambda own: by_count(item for _, item, _ in train[-25:]),
        ("next", None): lambda own: by_count(then for first, then in steps if first == own[-1]),
        ("repeat", None): lambda own: sorted(dict.fromkeys(own[::-1]), key=own.count, reverse=True),
    }
    for (name, window), rule in list(rules.items())[: 5 - exclude_seen]:
        expected = {
            user: [item for item in rule(own) if not (exclude_seen and item in own)][:3]
            for user, own in history.items()
        }
        found = split.baseline(name, 3, window=window, exclude_seen=exclude_seen)
        assert by_user(found) == {user: items for user, items in expected.items() if items}, name


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    "protocol",
    [
        lambda log: sqlsplit.time_cut(log, 0.2, validation=0.2, target="last"),
        lambda log: sqlsplit.leave_last_out(log, 2, validation=2),
        lambda log: sqlsplit.holdout_users(log, 0.3, validation=0.3),
    ],
    ids=["time_cut", "leave_last_out", "holdout_users"],
)
@pytest.mark.parametrize("part", ["validation", "test"])
def test_no_baseline_changes_with_the_rows_that_it_may_not_see(protocol, part):
    rows, draw = seeded_rows(part, 10, 100), random.Random(part)
    split = protocol(log_of(rows))
    allowed = {*rows_of(split.train), *rows_of(split.history(part))}
    changed = [row if row in allowed else (row[0], draw.randrange(40), row[2]) for row in rows]
    other = protocol(log_of(changed))
    assert other.test != split.test
    for name in BASELINES:
        options = {"part": part, "exclude_seen": name == "popular"}
        found = split.baseline(name, 5, **options)
        assert found.num_rows and found == other.baseline(name, 5, **options), name


def test_baselines_that_need_a_time_say_so_and_are_left_out():
    split = sqlsplit.random_split(log_of(seeded_rows(2)).drop_columns("timestamp"))
    assert split.compare({}, metrics="ndcg").table["model"].to_pylist() == ["popular", "repeat"]
    for name in ("recent", "next"):
        with pytest.raises(sqlsplit.SplitError, match="needs a time"):
            split.baseline(name)
