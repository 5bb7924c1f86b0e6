"""Figures for three public logs, computed beforehand with plain pandas."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from comparing import rows_of

import sqlsplit

NAMES = ["user_id", "item_id", "rating", "timestamp"]
FILES = [
    "ml-latest-small/ratings.csv",
    "movietweetings-100k/ratings.dat",
    "movietweetings-10k/ratings.dat",
]
FIGURES = {
    "rows": [100_836, 100_000, 10_000],
    "last": [(100_226, 610), (83_446, 9_097), (6_206, 1_764)],
    "item sum": [15_518_668, 11_228_544_715, 1_995_979_176],
    "warm": [587, 8_662, 1_429],
    "leaks": [(609, 545, 94), (9_092, 7_279, 0), (1_757, 865, 0)],
    "validation": [(99_616, 610, 610), (74_349, 6_769, 6_769), (4_442, 1_107, 1_107)],
    "ratio": [(80_419, 20_417), (70_144, 22_399), (5_605, 2_365)],
    "cut": [(1498029450, 10_084), (1376776237, 10_000), (1363474142, 1_000)],
    "core": [(610, 3_650, 90_274), (4_333, 2_414, 68_055), (0, 0, 0)],
}
LEAKS = ("future_rows", "item_leaks", "tied_users")


@pytest.fixture(params=FILES)
def path(request, data):
    return data / request.param


def figures_of(path):
    place = FILES.index(f"{path.parent.name}/{path.name}")
    return {key: values[place] for key, values in FIGURES.items()}


def read(path):
    return sqlsplit.read(path, names=NAMES if path.suffix == ".dat" else None)


def load_table(path):
    form = "delim = '::', header = false, types = {'item_id': 'VARCHAR'}"
    form = form if path.suffix == ".dat" else "header = true"
    return f"CREATE TABLE log AS FROM read_csv('{path}', names = {NAMES}, {form});"


def sizes(split):
    return tuple(part.num_rows for part in (split.train, split.validation, split.test) if part)


@pytest.mark.sampled(3)
def test_figures_in_python(path):
    log = read(path)
    last, cut = sqlsplit.leave_last_out(log), sqlsplit.time_cut(log, 0.1)
    counts, core = last.audit().counts(), log.k_core(5).stats()
    assert figures_of(path) == {
        "rows": log.table.num_rows,
        "last": sizes(last),
        "item sum": sum(map(int, last.test[1].to_pylist())),
        "warm": last.drop_cold().test.num_rows,
        "leaks": tuple(counts[key] for key in LEAKS),
        "validation": sizes(sqlsplit.leave_last_out(log, validation=1)),
        "ratio": sizes(sqlsplit.user_ratio(log, 0.2)),
        "cut": (cut.summary()["cuts"]["test_cut"], cut.test.num_rows),
        "core": (core["users"], core["items"], core["rows"]),
    }


@pytest.mark.slow
def test_figures_in_the_macros(path, shell):
    train, validation, test = (
        f"count(*) FILTER (split = '{p}')" for p in ("train", "validation", "test")
    )
    labelled = f"{load_table(path)} CREATE TABLE labelled AS FROM leave_last_out('log');"
    queries = {
        "rows": (labelled, "SELECT count(*) FROM labelled"),
        "last": f"SELECT {train}, {test} FROM labelled",
        "item sum": "SELECT sum(item_id::BIGINT) FROM labelled WHERE split = 'test'",
        "warm": f"SELECT {test} FROM drop_cold('labelled')",
        "leaks": f"SELECT {', '.join(LEAKS)} FROM audit('labelled')",
        "validation": f"SELECT {train}, {validation}, {test} "
        "FROM leave_last_out('log', validation := 1)",
        "ratio": f"SELECT {train}, {test} FROM user_ratio('log', 0.2)",
        "cut": "SELECT min(timestamp), count(*) FROM time_cut('log', 0.1) WHERE split = 'test'",
        "core": "SELECT count(DISTINCT user_id), count(DISTINCT item_id), count(*) "
        "FROM k_core('log', 5)",
    }
    results = shell.run(list(queries.values()))
    assert [result for result in results if isinstance(result, str)] == []
    rows = [rows_of(result)[0] for result in results]
    found = [row if len(row) > 1 else row[0] for row in rows]
    assert dict(zip(queries, found, strict=True)) == figures_of(path)


def pandas_loop(path):
    pandas = pytest.importorskip("pandas")
    if path.suffix == ".dat":
        frame = pandas.read_csv(path, sep=":", header=None, usecols=[0, 2, 4, 6], dtype={2: str})
    else:
        frame = pandas.read_csv(path)
    frame.columns = NAMES
    ordered, train, test = frame.sort_values(["user_id", "timestamp"], kind="stable"), [], []
    labels, rows = ordered.index.to_numpy(), list(frame.itertuples(index=False, name=None))
    for places in ordered.groupby("user_id").indices.values():
        if len(places) > 1:
            train += list(labels[places[:-1]])
            test.append(labels[places[-1]])
    return [[rows[pos] for pos in sorted(part)] for part in (train, test)]


@pytest.mark.sampled(3)
def test_every_way_in_gives_the_rows_of_a_pandas_loop(path, shell, tmp_path):
    expected, parts = pandas_loop(path), ("train", "test")
    split = sqlsplit.leave_last_out(read(path))
    assert [rows_of(split.train), rows_of(split.test)] == expected

    macro = f"{load_table(path)} CREATE TABLE labelled AS FROM leave_last_out('log');"
    queries = [
        (
            before if part == "train" else "",
            f"SELECT #1, #2, #3, #4 FROM {name} WHERE split = '{part}'",
        )
        for before, name in [(macro, "labelled"), (f".mode trash\n{split.sql}", "split")]
        for part in parts
    ]
    assert list(map(rows_of, shell.run(queries))) == expected * 2

    names = ["--names", ",".join(NAMES)] if path.suffix == ".dat" else []
    command = [sys.executable, "-m", "sqlsplit", "leave-last-out", path, *names]
    subprocess.run([*command, "--out", tmp_path / "out"], check=True, capture_output=True)
    assert [rows_of(pq.read_table(tmp_path / f"out/{p}.parquet")) for p in parts] == expected
