"""A recipe that was made on DuckDB gives the same split on Spark."""

import pyarrow as pa
import pytest

import sqlsplit

ROWS = [(1, 7, 1), (1, 8, 2), (1, 9, 3), (2, 7, 4), (2, 8, 5)]
NAMES = ["user_id", "item_id", "timestamp"]


def test_a_recipe_and_a_description_agree(spark, tmp_path):
    log = sqlsplit.read(dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True)))
    split = sqlsplit.time_cut(log.where("item_id < 9"), cutoff=5)
    (tmp_path / "split.toml").write_text(split.recipe())
    again = sqlsplit.run(tmp_path / "split.toml", spark.createDataFrame(ROWS, NAMES))
    assert again.describe() == split.describe()


def test_a_column_of_labels_gives_the_same_split(spark):
    labels = [
        ("train", None, "train"),
        ("validation", None, "validation"),
        ("dropped", "cold_item", "test"),
        ("dropped", "k_core", None),
        ("context", None, "context"),
    ]
    rows = [row + label for row, label in zip(ROWS, labels, strict=True)]
    rows.append((2, 9, 6, "test", None, "test"))
    whole = spark.createDataFrame(rows, [*NAMES, "split", "drop_reason", "assigned"])
    for frame in (whole, whole.drop("assigned")):
        theirs = sqlsplit.from_column(frame)
        ours = sqlsplit.from_column(pa.Table.from_pylist([r.asDict() for r in frame.collect()]))
        assert theirs.summary() == ours.summary()
        assert theirs.fingerprint() == ours.fingerprint()
        assert [row.asDict() for row in theirs.test.collect()] == ours.test.to_pylist()
        assert theirs.dropped.columns == [*NAMES, "drop_reason"]
    with pytest.raises(sqlsplit.SplitError, match="refit must know"):
        theirs.refit()
    with pytest.raises(sqlsplit.SplitError, match="before any filter"):
        sqlsplit.from_column(whole).refit()
    unfiltered = whole.where("drop_reason IS DISTINCT FROM 'cold_item'")
    assert sqlsplit.from_column(unfiltered).refit().train.count() == 2


def test_the_parts_figures_agree(spark):
    log = dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))
    on_spark = sqlsplit.time_cut(spark.createDataFrame(ROWS, NAMES), cutoff=5)
    assert on_spark.stats() == sqlsplit.time_cut(log, cutoff=5).stats()
