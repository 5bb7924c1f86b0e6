"""Ties, ratings, diversity and the checks of lists give on Spark what they give on DuckDB."""

import pyarrow as pa
import pytest
from engines import both, frame_of
from tasks import FEW_STAGES

import sqlsplit

pytestmark = [pytest.mark.xdist_group("spark"), pytest.mark.usefixtures("distributed")]
USERS = 30
# A user has two train items and then two test items.
LOG = pa.Table.from_pylist(
    [
        {"user_id": user, "item_id": user + n, "timestamp": n, "stars": (user + n) % 5}
        for user in range(USERS)
        for n in range(4)
    ]
)
FEATURES = pa.table({"item_id": range(33), "genres": [[n % 2, n % 5] for n in range(33)]})
# As with sampled negatives, each list holds its targets.
SCORES = pa.Table.from_pylist(
    [
        {"user_id": user, "item_id": (user + n) % 33, "score": float((user * n) % 3)}
        for user in range(USERS)
        for n in range(1, 7)
    ]
)


@pytest.fixture(scope="module")
def settings():
    return FEW_STAGES


@pytest.fixture(scope="module")
def tasks(spark):
    pairs = zip(both(spark, LOG), (frame_of(spark, FEATURES), FEATURES), strict=True)
    return [
        sqlsplit.time_cut(log, cutoff=2).task(rating="stars", features=features)
        for log, features in pairs
    ]


def test_the_metrics_are_the_same(spark, tasks):
    options = {"metrics": ["hit_rate", "mrr", "map", "diversity", "rmse", "mae"], "check": False}
    found = tasks[0].evaluate(frame_of(spark, SCORES), 3, **options)
    assert found == pytest.approx(tasks[1].evaluate(SCORES, 3, **options), abs=1e-9)


def test_sampled_lists_in_one_cell_are_refused(spark, tasks):
    lists = SCORES.group_by("user_id").aggregate([("item_id", "list")])
    lists = frame_of(spark, lists.rename_columns(["user_id", "item_id"]))
    with pytest.raises(sqlsplit.SplitError, match="as with sampled negatives"):
        tasks[0].evaluate(lists, 3, metrics="ndcg")


def test_missing_lists_and_two_orders_are_refused(spark, tasks):
    ranked = SCORES.append_column("rank", SCORES["score"])
    for lists, message in ((SCORES[:6], "29 of the 30 queries"), (ranked, "different orders")):
        with pytest.raises(sqlsplit.SplitError, match=message):
            tasks[0].evaluate(frame_of(spark, lists), metrics="ndcg")
