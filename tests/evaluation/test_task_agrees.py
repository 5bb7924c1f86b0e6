"""Seeded random tasks, over every protocol and filter, against plain Python."""

import math
import pickle

import numpy as np
import pyarrow as pa
import pytest
from comparing import quietly, rows_of
from scipy.sparse import csr_array
from task_reference import LEVELS, PROTOCOLS, Case

import sqlsplit
from sqlsplit.core import speed
from sqlsplit.features.evaluation import counting

CASES = [(protocol, seed) for seed in range(3) for protocol in PROTOCOLS]
# A dated catalogue, less the items that each of a user's queries has seen.
CASES += [("last_target", 4), ("k_fold", 8)]


@pytest.fixture(autouse=True)
def no_warnings():
    with quietly():
        yield


@pytest.mark.sampled(11)
@pytest.mark.parametrize(("protocol", "seed"), CASES)
def test_a_task_is_the_references(protocol, seed):
    case = Case(protocol, seed)
    order, terms = encoded_order(case), {"ids": "log"}
    if case.listed and isinstance(given := case.terms["candidates"], pa.Table):
        numbers = [order.index(number) for number in given["query_index"].to_pylist()]
        terms["candidates"] = given.set_column(0, "query_index", [numbers])
    task, encoded = case.task(), case.task(case.split.encode(1), **terms)
    assert task.fingerprint() == encoded.fingerprint(), case
    check_inputs(case, task)
    check_baselines(case, task)
    check_scores(case, task, pickle.loads(pickle.dumps(encoded)), order)


def check_baselines(case, task):
    names = ["popular", *["recent", "next"] * case.timed]
    names += ["repeat"] * (not case.terms["exclude_seen"])
    for name in names * (case.part != "train"):
        k = case.draw.choice([1, 1, 3])
        expected = [
            (number, query.user, item, rank)
            for number, query in enumerate(case.queries)
            for rank, item in enumerate(case.baseline(name, query, k), 1)
        ]
        lists = task.baseline(name, k)
        assert rows_of(lists) == expected, (name, case)
        if len(lists) and name in ("popular", "next"):
            # By name, only the lists that can hold a hit are made.
            by_name, given = (
                task.evaluate(s, k, metrics="map", check=False) for s in (name, lists)
            )
            assert by_name == pytest.approx(given), (name, case)


def encoded_order(case):
    """The queries as an encoded split has them: it numbers train's users first."""
    numbers, trained = range(len(case.queries)), {row.user for row in case.train}
    if case.terms["per"] == "target":
        return list(numbers)
    return sorted(numbers, key=lambda number: case.queries[number].user not in trained)


def check_inputs(case, task):
    queries, keyed = list(enumerate(case.queries)), case.terms["per"] != "user"
    assert rows_of(task.queries) == [
        (number, query.user, *[query.key] * keyed, *[query.first.time] * case.timed)
        for number, query in queries
    ], case
    targets = [(n, *pair) for n, query in queries for pair in sorted(case.targets(query).items())]
    assert rows_of(task.targets) == targets, case
    candidates = [(n, item) for n, query in queries for item in sorted(query.candidates)]
    assert rows_of(task.candidates) == candidates if case.listed else task.candidates is None

    found = task.sequences(columns=["row"])
    assert found["history_row"].to_pylist() == [[r.pos for r in q.history] for _, q in queries], (
        case
    )
    items = [[row.item for row in query.history] for _, query in queries]
    assert found["history"].to_pylist() == items
    assert task.sequences(3)["history"].to_pylist() == [own[-3:] for own in items]
    assert task.sequences(columns=["row"], stream=True).read_all() == found
    for (_, query), places in zip(queries, found["history_row"].to_pylist(), strict=True):
        assert not {row.pos for row in query.rows} & set(places)
        assert all(case.rows[pos].level <= LEVELS[case.part] for pos in places)

    summary, pairs = task.summary(), [(q, i) for _, q in queries for i in case.targets(q)]
    assert (summary["queries"], summary["candidates"]) == (len(queries), len(candidates)), case
    assert summary["seen_share"] == sum(i in q.seen for q, i in pairs) / len(pairs)
    assert summary["no_candidate_share"] == sum(i not in q.candidates for q, i in pairs) / len(
        pairs
    )


def check_scores(case, task, encoded, order):
    values = [-math.inf, -1.0, 0.0, 0.0, 1.0, 1.0, 3.5]
    scores = [{item: case.draw.choice(values) for item in case.items} for _ in case.queries]
    table = pa.Table.from_pylist(
        [
            {"query_index": number, "item_id": item, "score": score}
            for number, own in enumerate(scores)
            for item, score in own.items()
        ]
    )

    def check(task, form, expected, names):
        found = task.evaluate(form, 3, metrics=list(names), check=False)
        expected = {name: expected[name] for name in names}
        assert found == pytest.approx(expected, abs=1e-9, nan_ok=True), (type(form), case)

    expected = case.means(scores, 3)
    check(task, table, expected, expected)
    with pytest.MonkeyPatch.context() as patch:
        # A large table is read in rounds.
        patch.setattr(speed, "FEW_ROWS", 0)
        check(task, table, expected, ["hit_rate", "ndcg", "map", "gini"])

    # What is no item is a miss in a list, and masked in an array.
    scores = [{i: s for i, s in own.items() if i not in case.no_items} for own in scores]
    expected, ids = case.means(scores, 3), case.split.encode(1).item_map["id"].to_pylist()
    array = np.array([[np.nan, *(own.get(item, 9) for item in ids)] for own in scores])[order]
    check(encoded, lambda batch: array[batch["query_index"]], expected, expected)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_DENSE_SHARE", 2)
        check(encoded, csr_array(np.nan_to_num(array, neginf=-np.inf)), expected, expected)
    if case.listed:
        flat = [scores[number][item] for number, item in rows_of(task.candidates)]
        check(task, np.array(flat), expected, ["mrr", "coverage", "auc"])
    histories = [[ids.index(row.item) + 1 for row in query.history] for query in case.queries]
    histories = [histories[number] for number in order]
    assert encoded.padded(4).tolist() == [([0] * 4 + own)[-4:] for own in histories]
    counts = [[own.count(item) for item in range(len(ids) + 1)] for own in histories]
    assert encoded.history_matrix().toarray().tolist() == counts


@pytest.mark.sampled(8)
@pytest.mark.parametrize("protocol", list(PROTOCOLS)[::2])
def test_drawn_negatives_are_the_references(protocol):
    case = Case(protocol, 7)
    by = case.draw.choice(["uniform", "popularity"])
    terms = {"candidates": None, "negatives_by": by}
    # As many as the fullest query allows take the late rounds.
    most = next(
        n for n in range(14, -1, -1) if all(case.negatives(q, n, by) for q in case.queries) or not n
    )
    with pytest.raises(sqlsplit.SplitError, match=f"negatives={most + 1} is too many"):
        case.task(negatives=most + 1, **terms)
    for n in {most, most // 2} - {0}:
        task = case.task(negatives=n, **terms)
        hidden = [query.seen if case.terms["exclude_seen"] else set() for query in case.queries]
        assert rows_of(task.candidates) == [
            (number, item)
            for number, query in enumerate(case.queries)
            for item in sorted(
                {*case.negatives(query, n, by), *case.targets(query)} - hidden[number]
            )
        ], case
        encoded = case.task(case.split.encode(), negatives=n, **terms)
        assert encoded.fingerprint() == task.fingerprint()
