"""The same ids draw the same rows, whatever their type and wherever they are split."""

import random

import pytest
from id_types import ID_COLUMNS, drawn_rows, id_log
from shell import call

import sqlsplit

SEEDS = {name: random.Random(name).randrange(10**6) for name in ID_COLUMNS}


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize("name", ID_COLUMNS)
def test_python_draws_by_the_documented_spelling(name, encoded):
    log = id_log(name, encoded)
    test = sqlsplit.random_split(log, 0.5, seed=SEEDS[name]).test
    assert test["timestamp"].to_pylist() == drawn_rows(name, SEEDS[name])
    assert test.schema == log.schema


def test_the_macros_draw_the_same_in_any_time_zone(shell):
    # DuckDB cannot hold the other two.
    names = [name for name in ID_COLUMNS if name not in ("float16", "decimal256")]
    cases = [(name, encoded) for name in names for encoded in (False, True)]
    queries = [
        call("random_split", shell.table(id_log(name, encoded)), test=0.5, seed=SEEDS[name])
        + " WHERE split = 'test'"
        for name, encoded in cases
    ]
    results = zip(cases, shell.run(queries, TZ="America/New_York"), strict=True)
    found = {case: r if isinstance(r, str) else r["timestamp"].to_pylist() for case, r in results}
    assert found == {(name, encoded): drawn_rows(name, SEEDS[name]) for name, encoded in cases}
