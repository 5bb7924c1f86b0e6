"""The splits in format_2/ were written from `made`. Never write them again: they stand for what
users have stored, which every release must open."""

import json
import tomllib
from pathlib import Path

import pyarrow as pa
import pytest
from comparing import rows_by_part

import sqlsplit

FOLDER = Path(__file__).with_name("format_2")
READING = {"ties": "input", "null_words": "ids", "exact_ids": True}
STEPS = ["view", "cart", "return", "purchase"]
# Each row as its user, item and time, and a dropped one with its reason.
STORED = {
    "train": ["u =a 1", "u b 2", "v =a 3", "v b 4"],
    "validation": [],
    "test": ["u b 12", "w b 14"],
    "context": ["w =a 5", "u =a 11"],
    "dropped": ["x b 6 train_k_core", "y gone 7 filtered"],
}


def made(name):
    rows = sorted(
        (row.split() for part in STORED.values() for row in part), key=lambda r: int(r[2])
    )
    steps = pa.array([3, 0, 1, 0, 0, 1, 0, 3, 1, 3], pa.int8())
    columns = {
        "who": [row[0] for row in rows],
        "item_id": [row[1] for row in rows],
        "timestamp": [int(row[2]) for row in rows],
        "step": pa.DictionaryArray.from_arrays(steps, STEPS, ordered=True),
    }
    log = sqlsplit.read(pa.table(columns), user="who", **READING).where("item_id <> 'gone'")
    split = (
        sqlsplit.time_cut(log, cutoff=10, copies="keep")
        .train_k_core(min_user_rows=2)
        .pick_targets("last")
    )
    return split.encode(1, ids="cleaned") if name == "encoded_parquet" else split


def spelled(split, users=None, items=None):
    def line(user, item, time, _, *reason):
        user, item = (users.get(user), items.get(item)) if users else (user, item)
        return " ".join(map(str, [user, item, time, *reason]))

    return {
        part: [line(*row.values()) for row in getattr(split, part).to_pylist()] for part in STORED
    }


def test_escaped_csv_opens_with_every_row():
    split = sqlsplit.load(FOLDER / "escaped_csv")
    assert spelled(split) == STORED
    assert split.test["step"].chunk(0).dictionary.to_pylist() == STEPS


def test_encoded_parquet_opens_with_every_row():
    split = sqlsplit.load(FOLDER / "encoded_parquet")
    maps = [{r["index"]: r["id"] for r in m.to_pylist()} for m in (split.user_map, split.item_map)]
    dropped = ["x b 6 train_k_core", "None None 7 filtered"]
    assert spelled(split, *maps) == STORED | {"dropped": dropped}


@pytest.mark.parametrize("name", ["escaped_csv", "encoded_parquet"])
def test_a_stored_split_is_the_one_that_is_made_today(name):
    stored, fresh = sqlsplit.load(FOLDER / name), made(name)
    assert rows_by_part(stored) == rows_by_part(fresh)
    assert stored.summary() == fresh.summary()
    assert stored.history().equals(fresh.history())
    assert tomllib.loads(stored.recipe()) == tomllib.loads(fresh.recipe())
    manifest = json.loads((FOLDER / name / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["fingerprint"]) == (2, stored.fingerprint())
