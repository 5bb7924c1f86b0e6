"""The splits in format_1/ were written by the first release, two of them from its log.csv. Never
write them again: they stand for what users have stored, which every release must open."""

import json
from datetime import date
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pytest
from comparing import quietly, rows_by_part

import sqlsplit

FOLDER = Path(__file__).with_name("format_1")
# Each row as its user, item and day, and a dropped one with its reason.
STORED = {
    "train": ["007 a 01-01", "7 b 01-02", "7 a 01-05", 'x, "y" c 01-06'],
    "validation": ["007 c 02-01", "7 c 02-02"],
    "test": ["7 a 03-02"],
    "context": ["7 b 03-01"],
    "dropped": ["007 b 01-03 filtered", "None a 01-04 missing_user", "007 new 03-03 cold_item"],
}


def spelled(split, users=None, items=None):
    def line(user, item, _, time, *reason):
        user, item = (users.get(user), items[item]) if users else (user, item)
        return " ".join([str(user), item, f"{time:%m-%d}", *reason])

    return {
        part: [line(*row.values()) for row in getattr(split, part).to_pylist()] for part in STORED
    }


def test_parquet_opens_with_every_row():
    split = sqlsplit.load(FOLDER / "parquet")
    assert spelled(split) == STORED
    assert spelled(split.refit())["train"] == STORED["train"] + STORED["validation"]


def test_encoded_csv_opens_with_every_row():
    split = sqlsplit.load(FOLDER / "encoded_csv")
    maps = [{r["index"]: r["id"] for r in m.to_pylist()} for m in (split.user_map, split.item_map)]
    assert spelled(split, *maps) == STORED


@pytest.mark.parametrize("name", ["parquet", "encoded_csv"])
def test_a_stored_split_is_the_one_that_is_made_today(name):
    with quietly():
        log = sqlsplit.read(FOLDER / "log.csv", ties="input").where("rating > 1")
    cuts = {"cutoff": "2024-03-01", "validation_cutoff": "2024-02-01"}
    fresh = sqlsplit.time_cut(log, **cuts, target="last", copies="keep").drop_cold()
    fresh = fresh if name == "parquet" else fresh.encode(1)
    stored = sqlsplit.load(FOLDER / name)
    assert rows_by_part(stored) == rows_by_part(fresh)
    assert stored.summary() == fresh.summary()
    assert stored.history().equals(fresh.history())
    manifest = json.loads((FOLDER / name / "manifest.json").read_text())
    assert stored.fingerprint() == manifest["fingerprint"]


CATEGORIES = {
    "stars": [5, None, 1, 3],
    "paid": [True, True, False, True],
    "day": [date(2024, 1, day) for day in (1, 1, 2, 3)],
    "step": ["view", "cart", "purchase", "view"],
}


def categories_of(split):
    assert all(pa.types.is_dictionary(split.test[name].type) for name in CATEGORIES)
    return pa.concat_tables([split.train, split.test]).select(list(CATEGORIES)).to_pydict()


def test_categories_and_encoded_uuids_open():
    split = sqlsplit.load(FOLDER / "categories_parquet")
    assert categories_of(split) == CATEGORIES
    assert split.test["step"].chunk(0).dictionary.to_pylist() == ["view", "cart", "purchase"]
    assert list(map(str, split.user_map["id"].to_pylist())) == [str(UUID(int=n)) for n in (1, 2)]
    assert split.item_map["id"].take(split.test["item_id"]).to_pylist() == [8, 9]


def test_an_order_that_csv_did_not_keep_is_not_made_up():
    split = sqlsplit.load(FOLDER / "categories_csv")
    assert categories_of(split) == CATEGORIES
    assert not split.test["step"].type.ordered
    assert not split.test.select(["step"]).to_pandas()["step"].cat.ordered
    assert sqlsplit.load(FOLDER / "categories_parquet").test["step"].type.ordered


def test_more_categories_than_their_index_can_count_open():
    split = sqlsplit.load(FOLDER / "differing_categories")
    items = split.train["item_id"].to_pylist() + split.test["item_id"].to_pylist()
    assert items == [f"{file}-{n}" for file in (0, 1) for n in range(100)]
