"""A compact suite for every DuckDB release: all rules, on integer and on text ids."""

from random import Random

import pyarrow as pa
import pytest
import reference
from comparing import assert_same_split, input_rows, rows_of
from shell import call, outcomes

import sqlsplit

PROTOCOLS = [
    ("leave_last_out", {}),
    ("leave_last_out", {"n": 2, "validation": 1, "short_users": "train"}),
    ("leave_last_out", {"session": "basket"}),
    ("user_ratio", {"validation": 0.1}),
    ("last_window", {"duration": 40}),
    ("time_cut", {"test": 0.1, "validation": 0.1, "gap": 3, "target": "last"}),
    ("time_cut", {"cutoff": 400, "session": "basket", "target": "random"}),
    ("rolling", {"folds": 1, "horizon": 50, "train_window": 300}),
    ("holdout_users", {"validation": 0.1}),
    ("holdout_items", {"by": "newest"}),
    ("random_split", {}),
    ("k_fold", {"k": 3, "by": "user"}),
]
CLEANING = [("dedup", {}), ("drop_repeats", {}), ("k_core", {"k": 4}), ("sessionize", {"gap": 30})]


@pytest.fixture(params=[int, str], scope="module")
def table(request):
    random = Random(7)
    times = [random.randrange(500) for _ in range(3000)]
    columns = {
        role: [request.param(int(random.expovariate(1 / 120))) for _ in times]
        for role in ("user_id", "item_id")
    }
    return pa.table(columns | {"timestamp": times, "basket": [time // 25 for time in times]})


def first(splits):
    return splits[0] if isinstance(splits, list) else splits


@pytest.mark.parametrize("ties", ["input", "hash"])
def test_protocols(table, ties, shell):
    log, source = reference.read(table, ties=ties), shell.table(table)
    folds = {"rolling": {"fold": 0}, "k_fold": {"fold": 0}}
    results = shell.run(
        [call(name, source, ties=ties, **given, **folds.get(name, {})) for name, given in PROTOCOLS]
    )
    for (name, given), result in zip(PROTOCOLS, results, strict=True):
        expected = first(getattr(reference, name)(log, **given))
        assert_same_split(
            first(getattr(sqlsplit, name)(table, ties=ties, **given)), expected, table
        )
        assert outcomes(result) == expected.outcomes, name


def test_cleaning(table, shell):
    source = shell.table(table)
    results = shell.run([call(name, source, **given) for name, given in CLEANING])
    for (name, given), result in zip(CLEANING, results, strict=True):
        log = getattr(reference.read(table), name)(**given)
        rows = input_rows(table, log)
        cleaned = getattr(sqlsplit.read(table), name)(**given)
        kept = result.drop_columns(["sqlsplit"] if name == "k_core" else [])
        assert rows_of(cleaned.table) == rows_of(kept) == [rows[row.pos] for row in log.rows]


def test_filters_and_what_models_take(table):
    split, expected = (
        library.leave_last_out(library.read(table).k_core(2), validation=1).drop_cold().drop_seen()
        for library in (sqlsplit, reference)
    )
    assert_same_split(split, expected, table)
    assert split.audit().counts() == expected.audit()
    assert split.history() == table.take(expected.history())
    assert split.task(per="target", negatives=3).sequences().num_rows == split.test.num_rows
    assert split.evaluate(split.test.append_column("rank", split.test["basket"]))["ndcg"] == 1


def test_a_k_core_of_real_text_ids(data):
    names = ["user_id", "item_id", "rating", "timestamp"]
    log = sqlsplit.read(data / "movietweetings-100k" / "ratings.dat", names=names)
    assert log.k_core(5).table.num_rows == 68_055
