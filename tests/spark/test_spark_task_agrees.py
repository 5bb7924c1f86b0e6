"""A task on Spark gives what it gives on DuckDB, or refuses what only an input order decides."""

import numpy as np
import pyarrow as pa
import pytest
from comparing import log_of, quietly
from engines import both, frame_of
from tasks import FEW_STAGES, Twins, assert_same_table

import sqlsplit

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("distributed")]
# User 1 has two items at one time in train, and user 2 in test.
TIED = log_of(
    [(1, 7, 1), (1, 8, 1), (1, 9, 2), (1, 6, 5), (2, 7, 1), (2, 9, 3), (2, 8, 6), (2, 6, 6)]
)


@pytest.fixture(scope="module")
def settings():
    return FEW_STAGES


@pytest.fixture(autouse=True)
def no_warnings():
    with quietly():
        yield


@pytest.fixture(scope="module")
def tied(spark):
    return [sqlsplit.time_cut(log, cutoff=4) for log in both(spark, TIED)]


@pytest.fixture(scope="module")
def tied_task(tied):
    return tied[0].task()


def test_a_catalogue_with_dates_and_no_seen_item(spark):
    twins = Twins(spark, "sessions", 5)
    assert twins.case.terms["exclude_seen"]
    assert "available_from" in twins.case.terms["candidates"].column_names
    assert twins.on_spark.summary() == twins.on_duckdb.summary()
    twins.assert_same(lambda task: task.targets)
    twins.assert_same(lambda task: task.baseline("next", 5))


def test_a_baselines_run_is_the_same_and_can_be_compared(spark, tmp_path):
    twins = Twins(spark, "leave_last_out", 0)
    assert {"candidates": "scored", "per": "basket"}.items() <= twins.case.terms.items()
    twins.assert_same(lambda task: task.candidates)
    labels = {"model": "it's \\mine", "fold": 2, "like": "rectools"}
    runs = [task.score("repeat", [1, 3], **labels) for task in (twins.on_spark, twins.on_duckdb)]
    runs[0].write.parquet(str(tmp_path / "run"))
    assert_same_table(spark.read.parquet(str(tmp_path / "run")).sort("query_index"), runs[1])
    means = [sqlsplit.compare(run).table["mean"].to_pylist() for run in (tmp_path / "run", runs[1])]
    assert means[0] == pytest.approx(means[1])


def test_a_log_with_no_time_has_histories_in_the_order_of_the_items(spark):
    twins = Twins(spark, "timeless", 0)
    twins.assert_same(lambda task: task.sequences())
    assert twins.on_spark.fingerprint() == twins.on_duckdb.fingerprint()
    twins.assert_same(lambda task: task.baseline("repeat", 2))


def test_whole_histories_after_a_random_split(spark):
    twins = Twins(spark, "k_fold", 4)
    assert {"per": "user", "exclude_seen": True}.items() <= twins.case.terms.items()
    assert twins.on_spark.summary() == twins.on_duckdb.summary()
    assert twins.on_spark.fingerprint() == twins.on_duckdb.fingerprint()
    twins.assert_same(lambda task: task.baseline("next", 2))
    ours, theirs = (
        task.evaluate("popular", 2, metrics="recall") for task in (twins.on_spark, twins.on_duckdb)
    )
    assert ours == pytest.approx(theirs)


def test_the_arrays_of_als_are_scored_as_they_lie(spark, tied):
    """Item 5 is no item and stays a miss, and 7 is no candidate."""
    from pyspark.sql.functions import expr

    given = pa.table({"user_id": [1, 1, 2], "item_id": [6, 9, 8]})
    scores = pa.table({"user_id": [1, 1, 2, 2], "item_id": [6, 5, 7, 8], "score": [1.0, 2, 4, 3]})
    lists = frame_of(spark, scores).groupBy("user_id")
    entries = "collect_list(struct(CAST(item_id AS INT) AS item_id, float(score) AS rating))"
    als = lists.agg(expr(entries).alias("recommendations"))
    expected = tied[1].task(candidates=given).top(scores, 2)
    assert expected["item_id"].to_pylist() == [None, 6, 8]
    assert_same_table(tied[0].task(candidates=frame_of(spark, given)).top(als, 2), expected)


def test_a_splits_baseline_is_the_same(tied):
    assert_same_table(*(split.baseline("recent", 2) for split in tied))


def test_what_would_show_the_order_of_ties_is_refused(tied, tied_task):
    for ask, user in (
        (tied_task.sequences, 1),
        (tied_task.fingerprint, 1),
        (lambda: tied_task.baseline("next"), 1),
        (lambda: tied[0].task(per="target").queries, 2),
        (lambda: tied[0].task(per="target", frozen=True).queries, 2),
    ):
        with pytest.raises(sqlsplit.SplitError, match=f"User {user} has rows at one time"):
            ask()


def test_what_spark_lacks_is_refused_with_the_way_round(spark, tied, tied_task):
    by_target = frame_of(spark, pa.table({"target_id": [0], "item_id": [6], "rank": [1]}))
    for ask, message in (
        (lambda: tied_task.evaluate(np.zeros((2, 4))), "array.* needs DuckDB.*sqlsplit.load"),
        (lambda: tied_task.evaluate({1: [6]}), "must be a Spark DataFrame too"),
        (lambda: tied_task.sequences(stream=True), "needs DuckDB"),
        (lambda: tied_task.padded(2), "encode"),
        (lambda: tied_task.compare({}), "unlike task.score, needs DuckDB"),
        (lambda: tied[0].task(negatives=1), "needs DuckDB.*Give them as a DataFrame"),
        (lambda: tied_task.evaluate(by_target), "have a target_id"),
    ):
        with pytest.raises(sqlsplit.SplitError, match=message):
            ask()
