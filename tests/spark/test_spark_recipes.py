"""A recipe that was made on DuckDB gives the same split on Spark."""

import sqlsplit

ROWS = [(1, 7, 1), (1, 8, 2), (1, 9, 3), (2, 7, 4), (2, 8, 5)]
NAMES = ["user_id", "item_id", "timestamp"]


def test_a_recipe_and_a_description_agree(spark, tmp_path):
    log = sqlsplit.read(dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True)))
    split = sqlsplit.time_cut(log.where("item_id < 9"), cutoff=5)
    (tmp_path / "split.toml").write_text(split.recipe())
    again = sqlsplit.run(tmp_path / "split.toml", spark.createDataFrame(ROWS, NAMES))
    assert again.describe() == split.describe()
