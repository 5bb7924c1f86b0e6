"""The arguments of `Split.task`, and what a task gives a model."""

import json
import pickle
from collections import Counter
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from comparing import quietly, rows_of
from task_reference import Case

import sqlsplit
from sqlsplit import SplitError, SplitWarning

SHOP = {
    "user": [1, 1, 1, 1, 2, 2, 2, 2],
    "item": [1, 2, 3, 4, 2, 1, 4, 5],
    "ts": [1, 2, 11, 12, 3, 4, 13, 14],
    "request": [1, 1, 2, 2, 3, 3, 4, 4],
    "click": [1, 0, 0, 1, 1, 1, 1, 0],
}


def shop(**columns):
    return sqlsplit.time_cut(pa.table(SHOP | columns), 0.5)


@pytest.fixture(scope="module")
def split():
    return shop()


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"part": "train"}, "Pass per='target', or a column"),
        ({"part": "validation"}, "validation is empty"),
        ({"per": "item"}, "is a key column"),
        ({"per": "basket"}, "basket"),
        ({"relevance": "-click"}, "above 0 in none of the 4"),
        ({"relevance": "'yes'"}, "not booleans or numbers"),
        ({"relevance": "bought"}, "relevance='bought' failed"),
        ({"relevance": "'inf'::DOUBLE"}, "infinite"),
        ({"negatives": 1, "candidates": "scored"}, "not both"),
        ({"negatives_by": "popularity"}, "needs a number to draw"),
        ({"rating": "stars"}, "stars"),
        (
            {"candidates": {"request": [2, 2, 4], "item": [3, 4, 3]}},
            "no query, yet their items recur",
        ),
        ({"negatives": 0}, "whole number above 0"),
        ({"negatives": True}, "whole number above 0"),
        ({"negatives": {1: [5]}}, "1 of the 2 queries have no negatives"),
        ({"negatives": {"item": [5]}}, "need a column for the user"),
        ({"negatives": [[5], [3]]}, "a table with 'item' and the user or query_index"),
        ({"candidates": "scored"}, "needs relevance"),
        ({"candidates": "scored", "relevance": "click", "per": "target"}, "not per='target'"),
        ({"candidates": [3, 4]}, r"as in \{'item': \[...\]\}"),
        ({"candidates": {3, 4}}, "a catalogue needs only the items"),
        ({"candidates": pa.table({"id": [3], "index": [0]})}, "column names, such as 'item'"),
        ({"candidates": {"target_id": [0], "item": [3]}}, "Make the task with per='target'"),
        ({"candidates": {"query_index": [2], "item": [3]}}, "query_index 2 is not that of a"),
        ({"candidates": {"user": [1], "item": [3], "available_from": [99]}}, "bound a catalogue"),
    ],
)
def test_terms_that_cannot_hold_are_refused(split, terms, message):
    with pytest.raises(SplitError, match=message):
        split.task(**terms)


@pytest.mark.parametrize(
    ("column", "name"),
    [
        ("request", "query_index"),
        ("request", "rank"),
        ("user", "score"),
        ("item", "relevance"),
        ("ts", "history"),
    ],
)
def test_a_key_named_as_one_of_the_tasks_columns_is_refused(column, name):
    user, item, time, per = (name if c == column else c for c in ("user", "item", "ts", "request"))
    table = pa.table(SHOP).rename_columns({column: name})
    log = sqlsplit.read(table, user=user, item=item, time=time)
    with pytest.raises(SplitError, match=f"a column '{name}' of their own"):
        sqlsplit.time_cut(log, 0.5).task(per=per)


def test_other_columns_may_have_any_name():
    names = ("score", "rank", "history", "query_index", "target_id", "relevance", "item_id")
    table = pa.table(SHOP | dict.fromkeys(names, SHOP["click"]))
    log = sqlsplit.read(table, user="user", item="item", time="ts")
    task = sqlsplit.time_cut(log, 0.5).task(relevance="relevance")
    assert rows_of(task.targets) == [(0, 4, 1), (1, 4, 1)]
    assert task.sequences(columns=["history"])["history_history"].to_pylist() == [[1, 0], [1, 1]]


def test_trains_task_is_not_scored_against_others(split):
    task = split.task("train", per="target")
    assert task.sequences()["history"].to_pylist() == [[], [1], [], [2]]
    for call in (
        lambda: task.baseline("popular"),
        lambda: task.score({1: [1]}, model="mine"),
    ):
        with pytest.raises(SplitError, match="is for a held-out part"):
            call()


def test_a_query_with_no_relevant_item_is_left_out_and_counted(split):
    found = split.task(per="target", relevance="click").summary()
    assert (found["queries"], found["left_out"]) == (2, 2)


def test_a_relevant_item_is_never_added_to_the_candidates(split):
    with pytest.warns(SplitWarning, match="1 of the 2 queries have no candidates"):
        task = split.task(candidates={1: [5, 3]})
    assert rows_of(task.candidates) == [(0, 3), (0, 5)]
    assert task.summary()["no_candidate_share"] == 0.75


def test_sources_hold_indexes_or_the_logs_ids():
    encoded = shop(item=list("abcdbade")).encode(1)
    own = {1: ["c"], 2: ["e"]}
    for task in (
        encoded.task(candidates={1: [3], 2: [5]}),
        encoded.task(candidates=own, ids="log"),
    ):
        assert rows_of(task.candidates) == [(0, 3), (1, 5)]
    with pytest.raises(SplitError, match="pass ids='log'"):
        encoded.task(candidates=own)
    for unknown in ({1: ["c"], 2: ["new"]}, {"item": ["c", "new"]}):
        with pytest.raises(SplitError, match=r"such as 'new'\. They have no index"):
            encoded.task(candidates=unknown, ids="log")


def test_the_authors_negatives_come_from_their_file(split, tmp_path):
    path = tmp_path / "shop.test.negative"
    path.write_text("(1,4)\t5\t1\n(2,4)\t3\t1\n")
    task = split.task(relevance="click", negatives=path, exclude_seen=False)
    assert rows_of(task.candidates) == [(0, 1), (0, 4), (0, 5), (1, 1), (1, 3), (1, 4)]


DAYS = [datetime(2024, 1, day, tzinfo=UTC) for day in SHOP["ts"]]


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("times", "bounds"),
    [
        (SHOP["ts"], [11.5, 13]),
        (DAYS, ["2024-01-12", "2024-01-13"]),
        ([1000 * int(day.timestamp()) for day in DAYS], [date(2024, 1, 12), date(2024, 1, 13)]),
    ],
)
def test_a_catalogues_period_holds_its_start_and_not_its_end(times, bounds):
    catalogue = {"item": [4], "available_from": bounds[:1], "available_until": bounds[1:]}
    task = shop(ts=times).task(per="target", candidates=catalogue)
    assert task.candidates is None
    with quietly():
        assert task.top({1: [4], 2: [4]})["query_index"].to_pylist() == [1]


def test_padding_is_on_the_left_and_is_no_item(split):
    pytest.importorskip("numpy")
    task = split.encode().task(per="target")
    assert task.padded(3, -1).tolist() == [[-1, 0, 1], [0, 1, 2], [-1, 1, 0], [1, 0, 3]]
    with pytest.raises(SplitError, match="pad=0 is an item's index"):
        task.padded(3)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["random_split", "drawn_fold_in"])
def test_a_matrix_sums_each_querys_history(protocol):
    pytest.importorskip("scipy")
    with quietly():
        encoded = Case(protocol, 0).split.encode()
        task = encoded.task(per="target")
        counts, sums = task.history_matrix().toarray(), task.history_matrix("row").toarray()
    for number, query in enumerate(task.sequences(columns=["row"]).to_pylist()):
        totals = Counter()
        for item, row in zip(query["history"], query["history_row"], strict=True):
            totals[item] += row
        assert Counter(dict(enumerate(counts[number]))) == Counter(query["history"])
        assert Counter(dict(enumerate(sums[number]))) == totals


def test_a_matrix_needs_the_values_of_its_histories_alone():
    pytest.importorskip("scipy")
    task = shop(late=[1, 1, 1, None] * 2, early=[1, 1, None, 1] * 2).encode().task(per="target")
    assert task.history_matrix("late").sum() == 10
    with pytest.raises(SplitError, match="value='early' is missing in some rows"):
        task.history_matrix("early")


@pytest.mark.slow
def test_a_task_is_the_same_however_its_split_came(split, tmp_path):
    split.write(tmp_path / "split")
    terms = {"per": "request", "relevance": "click", "frozen": True}
    task = split.task(**terms)
    others = [
        sqlsplit.load(tmp_path / "split"),
        sqlsplit.from_parts(train=split.train, test=split.test),
    ]
    for other in [pickle.loads(pickle.dumps(task)), *(each.task(**terms) for each in others)]:
        assert (other.fingerprint(), other.sequences()) == (task.fingerprint(), task.sequences())


@pytest.mark.slow
def test_the_fingerprint_has_a_historys_order_only_if_the_log_has_one():
    def fingerprint(items, **options):
        train, test = {"user": [1, 1], "item": items}, {"user": [1], "item": [9]}
        return sqlsplit.from_parts(train, test, **options).task().fingerprint()

    assert fingerprint([7, 8]) == fingerprint([8, 7]) != fingerprint([7, 6])
    assert fingerprint([7, 8], ordered=True) != fingerprint([8, 7], ordered=True)


def test_the_terms_and_the_sources_make_the_task_again(split):
    task = split.task(per="request", candidates={1: [3, 4], 2: [4]}, relevance="click")
    terms = json.loads(json.dumps(task.summary()["terms"]))
    assert (terms["exclude_seen"], terms["frozen"], terms["candidates"]) == (True, False, "given")
    again = task.split.task(**terms | dict(task._state.sources))
    assert (again.fingerprint(), repr(again)) == (task.fingerprint(), repr(task))


@pytest.mark.slow
def test_the_fingerprint_changes_with_each_thing_that_decides_a_figure():
    unseen = pa.table({name: [*values, 9] for name, values in SHOP.items()})
    tasks = [
        shop().task(),
        shop().task(exclude_seen=False),
        shop().task(equal_scores="id"),
        shop().task(relevance="click + 1"),
        shop().task(rating="click"),
        shop().task(rating="request"),
        shop().task(candidates={"item": [3, 4]}),
        shop().task(candidates={1: [3], 2: [4]}),
        shop().task(candidates={1: [3, 77], 2: [4]}),
        shop(ts=[0, 2, 11, 12, 3, 4, 13, 14]).task(),
        shop(ts=[1, 1, 11, 12, 3, 4, 13, 14]).task(),
        shop(ts=[1, 1, 11, 12, 3, 4, 13, 14], item=[2, 1, 3, 4, 2, 1, 4, 5]).task(),
        # Two catalogues, of the same train and test.
        *(sqlsplit.leave_last_out(log).task() for log in (unseen, unseen[:-1])),
    ]
    assert len({task.fingerprint() for task in tasks}) == len(tasks)


def test_a_published_fingerprint_stays(split):
    assert split.task().fingerprint() == "aea29608159e42af"
    assert split.task(per="target", negatives=1).fingerprint() == "94c31e5f48a19c34"
