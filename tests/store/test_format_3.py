"""The folders in format_3/, and the recipes in recipes/format_2/, were written from `made`. Never
write them again: they stand for what users have stored, which every release must open."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sqlsplit

FOLDER = Path(__file__).with_name("format_3")
RECIPES = Path(__file__).parents[1] / "recipes" / "format_2"
LOG, ITEMS = FOLDER / "log.csv", FOLDER / "items.csv"
PARTS = ["test", "dropped", "train", "train", "test", "train", "train", "dropped", "test", "train"]


def made():
    log = sqlsplit.read(LOG, ties="reversed", null_words="missing").dedup(by=["event"])
    split = sqlsplit.leave_last_out(log).encode(1)
    return split, split.task(relevance="rating - 1", candidates=ITEMS, ids="log")


@pytest.mark.filterwarnings("ignore:.*have no user:sqlsplit.SplitWarning")
def test_the_split_opens_and_is_made_again():
    splits = [sqlsplit.run(recipe, LOG) for recipe in (FOLDER / "split", RECIPES / "split.toml")]
    for split in (sqlsplit.load(FOLDER / "split"), *splits):
        assert split.labels["split"].to_pylist() == PARTS
        assert split.summary()["dropped"] == {"duplicate": 1, "missing_user": 1}


@pytest.mark.filterwarnings("ignore:.*have no user:sqlsplit.SplitWarning")
def test_the_task_opens_and_is_made_again():
    queries = pq.read_table(FOLDER / "task" / "queries.parquet")
    again = sqlsplit.run(RECIPES / "task.toml", LOG, candidates=ITEMS)
    for task in (sqlsplit.load(FOLDER / "task"), again, made()[1]):
        assert task.sequences().to_pylist() == queries.to_pylist()
        assert task.targets["relevance"].to_pylist() == [4, 2, 1]
        assert task.fingerprint() == again.fingerprint()
