"""Compares a split on Spark with the same split on DuckDB."""

import atexit
import random
import tempfile
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from comparing import rows_of
from reference import PARTS

import sqlsplit

_FILES = tempfile.TemporaryDirectory()
atexit.register(_FILES.cleanup)


def small_log():
    """Four years of 30 users, with ties, repeats, and visits of several rows."""
    draw, rows = random.Random(0), []
    for user in range(30):
        time = 1_400_000_000 + draw.randrange(1200) * 86_400
        for visit in range(1 + user % 7):
            time += draw.choice([1, 2, 30, 90]) * 86_400
            for _ in range(draw.randint(1, 4)):
                time += draw.choice([0, 60])
                item, rating = int(draw.triangular(0, 40, 0)), draw.randint(1, 5)
                rows.append((user, item, rating, time, visit, rating > 3))
    names = ["user_id", "item_id", "rating", "timestamp", "visit", "bought"]
    return pa.table(list(map(list, zip(*rows, strict=True))), names=names)


def frame_of(spark, table):
    """Through Parquet, since Spark 3.5 takes no Arrow table."""
    file = Path(tempfile.mkdtemp(dir=_FILES.name), "rows.parquet")
    names = [f"c{n}" for n in range(table.num_columns)]
    pq.write_table(table.rename_columns(names), file)
    # Parquet keeps a duration as a number of microseconds.
    columns = [
        f"{name} * INTERVAL '0.000001' SECOND" if pa.types.is_duration(kind) else name
        for name, kind in zip(names, table.schema.types, strict=True)
    ]
    return spark.read.parquet(str(file)).selectExpr(*columns).toDF(*table.column_names)


def both(spark, table, **options):
    frame = frame_of(spark, table).repartition(3)
    return sqlsplit.read(frame, **options), sqlsplit.read(table, **options)


def arrow_of(frame):
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    batches = frame._collect_as_arrow()
    return pa.Table.from_batches(batches) if batches else pa.table({c: [] for c in frame.columns})


def assert_same_rows(on_spark, on_duckdb):
    assert Counter(rows_of(arrow_of(on_spark))) == Counter(rows_of(on_duckdb))
    assert on_spark.columns == on_duckdb.column_names


def assert_same_parts(on_spark, on_duckdb, parts=PARTS):
    for part in parts:
        assert_same_rows(getattr(on_spark, part), getattr(on_duckdb, part))
