"""What holds for every protocol."""

import os
import pickle
import subprocess
import sys
from collections import Counter
from random import Random

import duckdb
import pyarrow.parquet as pq
import pytest
import reference
from comparing import assert_same_split, log_of, quietly, rows_by_part, rows_of
from hypothesis import given
from hypothesis import strategies as st
from shell import outcomes
from strategies import PROTOCOLS, examples, portion, valid_cases

import sqlsplit

IN_TIME_ORDER = ("leave_last_out", "user_ratio", "last_window", "time_cut", "rolling")


def on_threads(count):
    return duckdb.connect(config={"threads": count})


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", PROTOCOLS)
@portion(0.15)
@given(data=st.data())
def test_parts_add_up_to_the_input_unchanged_on_any_thread_count(name, data):
    case = data.draw(valid_cases(name, salt=f"invariants {name}"))
    with quietly():
        one, four = (case.splits(sqlsplit, connection=on_threads(n))[-1] for n in (1, 4))
    assert rows_by_part(one) == rows_by_part(four)
    found = Counter()
    for part in reference.PARTS:
        table = one.dropped.drop_columns("drop_reason") if part == "dropped" else getattr(one, part)
        assert table.schema == case.table.schema
        remaining = iter(rows_of(case.table))
        assert all(row in remaining for row in rows_of(table)), "not in input order"
        found.update(rows_of(table))
    assert found == Counter(rows_of(case.table))
    if name in IN_TIME_ORDER and "session" not in case.arguments:
        keys = {role: case.options[role] for role in ("user", "item", "time")}
        train, test = (reference.read(part, **keys).rows for part in (one.train, one.test))
        counts = reference.audit(train, test)
        assert counts["future_rows" if name in ("time_cut", "rolling") else "user_leaks"] == 0


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", PROTOCOLS)
@portion(0.15)
@given(data=st.data())
def test_a_shuffle_changes_nothing_when_ties_are_hashed(name, data):
    case = data.draw(valid_cases(name, ties=("hash",), salt=f"shuffle {name}"))
    places = Random(0).sample(range(case.table.num_rows), case.table.num_rows)
    shuffled = case.table.take(places) if places else case.table
    with quietly():
        splits = [case.splits(sqlsplit, source)[-1] for source in (case.table, shuffled)]
    before, after = ({p: Counter(r) for p, r in rows_by_part(split).items()} for split in splits)
    assert before == after


@pytest.mark.slow
def test_the_zone_of_the_machine_changes_nothing(tmp_path):
    batch = [c for c in examples(valid_cases(*IN_TIME_ORDER, salt="zone")) if c.clock.dated]
    assert batch
    (tmp_path / "cases").write_bytes(pickle.dumps(batch))
    program = (
        "import pickle, sys, sqlsplit, comparing\n"
        "for case in pickle.load(open(sys.argv[1], 'rb')):\n"
        "    split = case.splits(sqlsplit)[-1]\n"
        "    comparing.assert_same_split(split, case.expected()[-1], case.table)"
    )
    environment = os.environ | {"TZ": "Asia/Tokyo", "PYTHONPATH": os.pathsep.join(sys.path)}
    finished = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "cases"], env=environment, capture_output=True
    )
    assert finished.returncode == 0, finished.stderr.decode()


def test_the_script_of_a_split_gives_its_rows_in_the_cli(shell, tmp_path):
    batch = [
        case
        for name in PROTOCOLS
        for case in examples(valid_cases(name, most_cleaning=3, salt=f"script {name}"), 0.15)
    ]
    scripts = []
    for number, case in enumerate(batch):
        pq.write_table(case.table, path := tmp_path / f"{number}.parquet")
        with quietly():
            split = case.splits(sqlsplit, path)[-1]
        assert_same_split(split, case.expected()[-1], case.table)
        scripts.append((split.sql, "SELECT split, drop_reason FROM split"))
    for case, result in zip(batch, shell.run(scripts, TZ="America/St_Johns"), strict=True):
        assert outcomes(result) == case.expected()[-1].outcomes, case


def test_seeded_protocols_give_exact_sizes():
    log = sqlsplit.read(log_of([(n % 100, n % 50, n) for n in range(1000)]))
    rows = sqlsplit.random_split(log, 0.07, validation=0.101)
    assert (rows.test.num_rows, rows.validation.num_rows) == (70, 101)
    users = sqlsplit.holdout_users(log, 0.07, validation=0.101).summary()["parts"]
    assert (users["test"]["users"], users["validation"]["users"]) == (7, 11)
    items = sqlsplit.holdout_items(log, 0.14, validation=0.01).summary()["parts"]
    assert (items["test"]["items"], items["validation"]["items"]) == (7, 1)
    assert [fold.test.num_rows for fold in sqlsplit.k_fold(log, 3)] == [334, 333, 333]
