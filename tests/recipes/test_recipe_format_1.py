"""format_1/split.toml stands for the recipes that users have sent around, which every release must
run. Never write it again."""

from pathlib import Path

from comparing import quietly, rows_by_part

import sqlsplit

RECIPE = Path(__file__).with_name("format_1") / "split.toml"
LOG = Path(__file__).parents[1] / "store" / "format_1" / "log.csv"


def test_a_recipe_of_version_1_gives_its_split():
    with quietly():
        split = sqlsplit.run(RECIPE, LOG)
    assert split.fingerprint() == "4254e42186f5f205"
    assert [len(rows) for rows in rows_by_part(split).values()] == [4, 2, 1, 1, 3]
