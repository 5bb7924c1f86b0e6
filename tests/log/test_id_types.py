"""The same ids draw the same rows, whatever their type and wherever they are split."""

import random

import duckdb
import pytest
from id_types import ID_COLUMNS, SPELLED, drawn_rows, id_log
from shell import call, literal

import sqlsplit

SEEDS = {name: random.Random(name).randrange(10**6) for name in ID_COLUMNS}


@pytest.mark.sampled(5)
@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize("name", ID_COLUMNS)
def test_python_draws_by_the_documented_spelling(name, encoded):
    log = id_log(name, encoded)
    test = sqlsplit.random_split(log, 0.5, seed=SEEDS[name], exact_ids=True).test
    assert test["timestamp"].to_pylist() == drawn_rows(name, SEEDS[name])
    assert test.schema == log.schema


@pytest.mark.slow
def test_the_macros_draw_the_same_in_any_time_zone(shell):
    # A macro sees DuckDB's types, so one log stands for all that become the same one there.
    logs = {
        str(duckdb.from_arrow(id_log(name)).types[0]): name
        for name in ID_COLUMNS
        if name not in ("float16", "decimal256")
    }
    sources = [(name, shell.table(id_log(name))) for name in logs.values()]
    labels = ", ".join(map(literal, SPELLED["string"]))
    enum = f"SELECT COLUMNS('_id')::ENUM({labels}), timestamp FROM {shell.table(id_log('string'))}"
    queries = [
        (
            f"CREATE VIEW enums AS {enum};" if source == "enums" else "",
            call("random_split", source, test=0.5, seed=SEEDS[name], exact_ids=True)
            + " WHERE split = 'test'",
        )
        for name, source in [*sources, ("string", "enums")]
    ]
    results = shell.run(queries, TZ="America/New_York")
    for name, found in zip([*logs.values(), "string"], results, strict=True):
        assert not isinstance(found, str), found
        assert found["timestamp"].to_pylist() == drawn_rows(name, SEEDS[name]), name
