"""Two executors in processes of their own."""

import pytest
from engines import assert_same_parts, frame_of

import sqlsplit

MASTER = "local-cluster[2,1,1024]"
pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def settings():
    """A real log is worth compiling for."""
    return {"spark.sql.codegen.factoryMode": "FALLBACK"}


def test_two_executors_write_the_rows_that_duckdb_gives(spark, data, context, tmp_path):
    names = ["user_id", "item_id", "rating", "timestamp"]
    table = sqlsplit.read(data / "movietweetings-100k" / "ratings.dat", names=names).table
    frame = frame_of(spark, table).repartition(4)
    on_spark, on_duckdb = (
        sqlsplit.leave_last_out(source, ties="hash").drop_cold() for source in (frame, table)
    )
    assert_same_parts(on_spark, on_duckdb, ["train", "test"])
    on_spark.write(tmp_path / "split")
    assert sqlsplit.load(tmp_path / "split").fingerprint() == on_duckdb.fingerprint()
    assert on_spark.test.count() == 8_662
    driver_and_executors = context._jsc.sc().getExecutorMemoryStatus().size()
    assert driver_and_executors == 3
