"""The baselines."""

import random
from collections import Counter

import pytest
from comparing import log_of, rows_of
from task_reference import drawn

import sqlsplit

BASELINES = ("popular", "recent", "repeat", "next")


def seeded_rows(seed, users=40, size=400):
    draw = random.Random(seed)
    return [(draw.randrange(users), int(30 * draw.random() ** 2), time) for time in range(size)]


def lists_of(table):
    lists = {}
    for query, _, item, _ in rows_of(table):
        lists.setdefault(query, []).append(item)
    return list(lists.values())


def by_draw(items):
    return sorted(items, key=lambda item: drawn("baseline", 0, item))


def test_equal_counts_go_by_train_rows_and_then_by_a_draw_of_the_logs_own_id():
    train = [("t", item, time) for time, item in enumerate("aaabbcdefgh")]
    split = sqlsplit.time_cut(log_of([*train, ("u", "z", 20)]), cutoff=20)
    popular = ["a", "b", *by_draw("cdefgh"), "z"]
    assert lists_of(split.baseline("popular", 99)) == [popular]
    recent = [*by_draw("fgh"), "a", "b", *by_draw("cde"), "z"]
    assert lists_of(split.baseline("recent", 99, window=3)) == [recent]
    # The user has no history, so these two have nothing of their own to list.
    assert lists_of(split.baseline("next", 4)) == [popular[:4]]
    assert lists_of(split.baseline("repeat", 4)) == [popular[:4]]
    encoded = split.encode(order="first_seen")
    ids = encoded.item_map["id"].to_pylist()
    assert [ids[index] for index in lists_of(encoded.baseline("popular", 99))[0]] == popular


@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", ["popular", "repeat"])
def test_a_user_with_hundreds_of_queries(name):
    """The lists are then found for runs of queries, and far down the popular items."""
    draw = random.Random(name)
    rows = [(time % 2 * (time < 300), int(250 * draw.random() ** 2), time) for time in range(900)]
    split = sqlsplit.time_cut(log_of(rows), cutoff=300)
    task = split.task(per="target", exclude_seen=name == "popular")
    trained = Counter(split.train["item_id"].to_pylist())
    popular = sorted(by_draw({item for _, item, _ in rows}), key=lambda item: -trained[item])
    expected = [
        sorted(popular, key=lambda item, own=own: -own[item])[:3]
        if name == "repeat"
        else [item for item in popular if item not in own][:3]
        for own in map(Counter, task.sequences()["history"].to_pylist())
    ]
    assert lists_of(task.baseline(name, 3)) == list(filter(None, expected))


def test_a_baseline_has_one_figure_and_its_table_no_mark():
    task = sqlsplit.leave_last_out(log_of(seeded_rows(1))).task(equal_scores="best")
    lists = task.baseline("next")
    table = task.compare({}, metrics=["ndcg"]).table.to_pylist()
    means = {row["model"]: row["mean"] for row in table}
    assert means["next"] == pytest.approx(task.evaluate(lists)["ndcg"])
    assert lists.schema.metadata is None
    assert not task.score(lists, model="mine")["baseline"][0].as_py()
    assert task.score("next")["baseline"][0].as_py()


@pytest.mark.slow
@pytest.mark.parametrize(
    "protocol",
    [
        lambda log: sqlsplit.time_cut(log, 0.2, validation=0.2, target="last"),
        lambda log: sqlsplit.holdout_users(log, 0.3, validation=0.3),
    ],
    ids=["time_cut", "holdout_users"],
)
@pytest.mark.parametrize("part", ["validation", "test"])
def test_no_baseline_changes_with_the_rows_that_it_may_not_see(protocol, part):
    rows, draw = seeded_rows(part, 10, 100), random.Random(part)
    split = protocol(log_of(rows))
    allowed = {*rows_of(split.train), *rows_of(split.history(part))}
    # The hidden rows swap their items, so that the catalogue stays.
    hidden = [row[1] for row in rows if row not in allowed]
    others = iter(draw.sample(hidden, len(hidden)))
    changed = [row if row in allowed else (row[0], next(others), row[2]) for row in rows]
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
