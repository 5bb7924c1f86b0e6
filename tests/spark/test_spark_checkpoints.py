"""A session with a folder for checkpoints, as dynamic allocation needs."""

import pytest
from comparing import log_of
from engines import assert_same_rows, frame_of

import sqlsplit

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return {"spark.checkpoint.dir": str(tmp_path_factory.mktemp("checkpoints"))}


def test_a_split_outlives_all_that_the_executors_hold(spark, context, settings):
    if spark.version.startswith("3."):
        context.setCheckpointDir(settings["spark.checkpoint.dir"])
    table = log_of([(1, "a", 1), (1, "b", 2), (2, "a", 3), (2, "c", 4)])
    test = sqlsplit.leave_last_out(frame_of(spark, table), ties="hash").test
    assert test.count() == 2
    for stored in context._jsc.getPersistentRDDs().values():
        stored.unpersist(True)
    assert_same_rows(test, table.take([1, 3]))
