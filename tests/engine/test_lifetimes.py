"""A split is one consistent answer, whatever is read, changed, shared or dropped around it."""

import copy
import gc
import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from comparing import log_of, rows_by_part

import sqlsplit

LOG = log_of([(n % 7, f"item {n % 11}", n) for n in range(70)])


def long_log(size=400_000):
    rows = pa.arange(0, size)
    return pa.table({"user": pa.compute.divide(rows, 10), "item": rows, "time": rows})


@pytest.mark.sampled(2)
@pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_evaluate_scores_what_a_file_holds_now(suffix, tmp_path):
    # With so little memory, text is kept in the engine rather than in Arrow.
    connection = duckdb.connect(config={"memory_limit": "100MB", "threads": 1})
    split = sqlsplit.leave_last_out(log_of([(1, 7, 1), (1, 8, 2)]), connection=connection)
    file, rates = tmp_path / f"lists.{suffix}", []
    for item in (8, 7):
        row = {"user_id": 1, "item_id": item, "score": 1, "note": "x" * 1000}
        if suffix == "csv":
            pa.csv.write_csv(
                pa.Table.from_pylist([row | {"user_id": user} for user in range(7000)]), file
            )
        else:
            file.write_text(json.dumps(row))
        rates.append(split.evaluate(file, 1, check=False)["hit_rate"])
    assert rates == [1, 0]


def test_where_reads_what_a_table_holds_now():
    connection = duckdb.connect()
    connection.execute("CREATE TABLE ok AS SELECT 1 AS id")
    log = sqlsplit.read(LOG, connection=connection)
    before = log.where("user_id IN (FROM ok)")
    connection.execute("UPDATE ok SET id = 2")
    after = log.where("user_id IN (FROM ok)")
    assert [set(each.table["user_id"].to_pylist()) for each in (before, after)] == [{1}, {2}]


def test_our_steps_hide_no_table_of_the_user():
    connection = duckdb.connect()
    for number in range(1, 6):
        connection.execute(f"CREATE TABLE events_{number} AS SELECT 1 AS user_id")
    log = sqlsplit.read(LOG, connection=connection)
    assert {log.where(f"user_id IN (FROM events_{n})").table.num_rows for n in range(1, 6)} == {10}


def test_a_half_read_relation_blocks_nothing():
    split = sqlsplit.leave_last_out(long_log(1_200_000))
    reader = pa.RecordBatchReader.from_stream(split.relation("train"))
    first = reader.read_next_batch()
    assert split.test.num_rows == 120_000
    assert first.num_rows + reader.read_all().num_rows == 1_080_000


def test_relations_work_from_threads():
    split = sqlsplit.leave_last_out(long_log())
    with ThreadPoolExecutor(4) as threads:
        sizes = threads.map(lambda _: len(split.relation("test").fetchall()), range(8))
    assert set(sizes) == {40_000}


@pytest.mark.slow
def test_a_split_that_gave_a_relation_is_freed():
    connection = duckdb.connect()

    def used():
        gc.collect()
        query = "SELECT sum(memory_usage_bytes) FROM duckdb_memory()"
        return connection.sql(query).fetchall()[0][0] + pa.total_allocated_bytes()

    def use_one():
        split = sqlsplit.leave_last_out(long_log(50_000), connection=connection)
        assert split.relation("train").count("*").fetchall()[0] == (45_000,)

    use_one()
    before = used()
    for _ in range(20):
        use_one()
    assert used() - before < 1 << 20


@pytest.mark.parametrize("memory_limit", ["1GB", "30MB"])
def test_a_relation_keeps_its_rows_when_the_source_changes(memory_limit, tmp_path):
    connection = duckdb.connect(config={"memory_limit": memory_limit, "threads": 1})
    pq.write_table(table := long_log(), file := tmp_path / "log.parquet", row_group_size=10_000)
    split = sqlsplit.time_cut(file, cutoff=399_990, connection=connection)
    train, test = split.relation("train"), split.relation("test")
    pq.write_table(table.sort_by([("time", "descending")]), file)
    assert train.max("time").fetchall()[0] == (399_989,)
    assert test.min("time").fetchall()[0] == (399_990,)


@pytest.fixture(params=["arrow", "parquet", "csv", "loaded"])
def split(request, tmp_path):
    source = LOG
    if request.param in ("parquet", "csv"):
        source = tmp_path / f"log.{request.param}"
        (pq.write_table if request.param == "parquet" else pa.csv.write_csv)(LOG, source)
    # The condition would keep other rows if it ran again.
    log = sqlsplit.read(source).where("timestamp > 20 OR random() < 0.5").sessionize(100)
    made = sqlsplit.leave_last_out(log, validation=1).drop_cold().encode()
    if request.param == "loaded":
        made.write(tmp_path / "split")
        return sqlsplit.load(tmp_path / "split")
    return made


def everything(split):
    return rows_by_part(split), split.history(), split.refit().fingerprint(), split.item_map


@pytest.mark.sampled(5)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_split_and_a_log_can_be_copied(split, clone):
    other = clone(split)
    assert everything(other) == everything(split)
    assert (other.sql, other.summary()) == (split.sql, split.summary())
    log = sqlsplit.read(LOG).where("random() < 0.5")
    assert clone(log).dedup().table == log.dedup().table


@pytest.mark.sampled(4)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_worker_goes_on_with_a_split(split):
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    worker = context.Process(target=lambda: results.put(everything(split)), daemon=True)
    worker.start()
    assert results.get(timeout=60) == everything(split)


FORKS = """
import os, signal, sys, threading, sqlsplit
log = {"user": [n % 7 for n in range(70)], "item": list(range(70)), "time": list(range(70))}
split = sqlsplit.leave_last_out(log)
scratch = split._state.log.engine.scratch_folder(split)
def score():
    return split.evaluate(split.baseline("popular"))
expected, done = score(), threading.Event()
thread = threading.Thread(target=lambda: [score() for _ in iter(done.is_set, True)], daemon=True)
thread.start()
for _ in range(3):
    done.wait(0.02)
    if not (child := os.fork()):
        signal.alarm(60)
        sys.exit(score() != expected)
    assert os.waitpid(child, 0)[1] == 0
done.set()
thread.join()
assert scratch.exists()
print(scratch)
"""


@pytest.mark.slow
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_child_forked_while_a_thread_scores_works_and_leaves_the_parents_files():
    parent = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True)
    assert parent.returncode == 0, parent.stderr
    assert not Path(parent.stdout.strip()).parent.exists()


def test_only_its_user_may_read_the_spill_folder():
    folder = Path(sqlsplit.read(LOG)._state.engine.limits["spill_folder"])
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_connections_arrow_settings_have_no_effect(tmp_path):
    settings = ["output_list_view", "lossless_conversion", "large_buffer_size"]
    config = {f"arrow_{name}": True for name in settings} | {"arrow_output_version": "1.5"}
    pa.csv.write_csv(LOG.append_column("paid", pa.repeat(True, 70)), file := tmp_path / "log.csv")
    plain = sqlsplit.leave_last_out(file)
    split = sqlsplit.leave_last_out(file, connection=duckdb.connect(config=config))
    split.write(tmp_path / "split", "csv")
    assert sqlsplit.load(tmp_path / "split").train == plain.train
    assert split.task().sequences() == plain.task().sequences()


def test_a_locked_connection_gets_a_plain_message():
    connection = duckdb.connect()
    connection.execute("SET lock_configuration = true")
    with pytest.raises(sqlsplit.SplitError, match="Pass a connection that is not locked"):
        sqlsplit.read(LOG, connection=connection)


def test_only_the_keys_of_a_wide_log_reach_the_engine():
    """The engine's planning grows faster than the number of columns that it sees."""
    payload = {f"c{number}": LOG["timestamp"] for number in range(2000)}
    wide = pa.table({**dict(zip(LOG.column_names, LOG.columns, strict=True)), **payload})
    split = sqlsplit.leave_last_out(wide).drop_cold()
    assert split.test.shape == (7, 2003)
    assert split.summary()["parts"]["train"]["rows"] == 63
    widest = "SELECT max(column_count) FROM duckdb_views() WHERE temporary AND NOT internal"
    assert split._state.log.engine._cursor.sql(widest).fetchall()[0][0] < 10
