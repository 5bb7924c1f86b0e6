"""Compares a split on Spark with the same split on DuckDB."""

from collections import Counter

from comparing import rows_of
from reference import PARTS


def assert_same_rows(on_spark, on_duckdb):
    assert Counter(rows_of(on_spark.toArrow())) == Counter(rows_of(on_duckdb))
    assert on_spark.columns == on_duckdb.column_names


def assert_same_parts(on_spark, on_duckdb, parts=PARTS):
    for part in parts:
        assert_same_rows(getattr(on_spark, part), getattr(on_duckdb, part))
