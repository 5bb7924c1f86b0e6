"""Each layout, read back, holds the split."""

import json
import random
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import layout_readers as read
import pyarrow as pa
import pytest

import sqlsplit
from sqlsplit.command.main import main

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "ratings.csv"
AWKWARD = ["a b", "a\tb", "a,b", 'say "x"', "it's", "a\nb", "a\r\nb", " a", "", "007", "7", "é#\\"]
SCORED = ("train", "validation", "test")


@pytest.fixture(scope="module")
def log():
    """Awkward ids, with ties, repeats, two short users, and rows that cleaning drops."""
    draw = random.Random(0)
    items = AWKWARD + [f"item {n}" for n in range(12)]
    rows = [
        (user, draw.choice(items), draw.randint(2, 10) / 2, draw.randint(1, 6))
        for user in AWKWARD
        for _ in range(8)
    ]
    rows += [("once", "7", 1.0, 1), ("twice", "7", 1.0, 1), ("twice", "007", 1.0, 2)]
    rows += [("filtered", "filtered", None, 1), ("7", "filtered", None, 3)]
    draw.shuffle(rows)
    names = ["user_id", "item_id", "rating", "timestamp"]
    table = pa.table(list(map(list, zip(*rows, strict=True))), names=names)
    return sqlsplit.read(table, null_words="ids").where("rating > 0")


def rows_of(table, width=4):
    return [
        (str(user), str(item), *rest)[:width]
        for user, item, *rest in (row.values() for row in table.to_pylist())
    ]


def parts_of(split, width=4):
    return {part: rows for part in SCORED if (rows := rows_of(getattr(split, part), width))}


def by_user(parts):
    return {part: sorted(rows, key=lambda row: row[0]) for part, rows in parts.items()}


def settings(folder):
    return json.loads((folder / "manifest.json").read_text())["layout"]


def test_recbole(log, tmp_path):
    split = sqlsplit.user_ratio(log, validation=0.2)
    split.write(tmp_path, "recbole", name="my-log")
    assert read.recbole(tmp_path, "my-log") == parts_of(split)
    config = (tmp_path / "config.yaml").read_text().splitlines()
    assert {'dataset: "my-log"', "benchmark_filename: [train, valid, test]"} <= set(config)


@pytest.mark.sampled(2)
@pytest.mark.parametrize(("target", "second"), [("last", "context"), ("all", "train")])
def test_recbole_with_no_validation_masks_the_context(log, tmp_path, target, second):
    split = sqlsplit.time_cut(log, 0.3, validation=0.2, target=target).refit()
    split.write(tmp_path, "recbole")
    parts = {part: rows_of(getattr(split, part)) for part in ("train", second, "test")}
    assert read.recbole(tmp_path) == parts
    assert "eval_step: 0" in (tmp_path / "config.yaml").read_text()


def test_an_encoded_split_keeps_its_indexes(log, tmp_path):
    split = sqlsplit.leave_last_out(log).encode(5, order="first_seen")
    split.write(tmp_path, "recbole")
    _, *lines = read.lines(tmp_path / "data" / "data.test.inter")
    assert [tuple(line.split("\t")[:2]) for line in lines] == rows_of(split.test, 2)
    items = {str(row["index"]): row["id"] for row in split.item_map.to_pylist()}
    assert read.maps(tmp_path, 5)[1] == items


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("make", "max_length"),
    [
        (lambda log: sqlsplit.leave_last_out(log, validation=1).drop_seen(), 3),
        (lambda log: sqlsplit.holdout_users(log.k_core(min_user_rows=3), validation=0.2), None),
    ],
    ids=["dropped rows", "context rows"],
)
def test_sequential_recbole(log, tmp_path, make, max_length):
    split = make(log)
    split.write(tmp_path, "recbole", sequential=True, max_length=max_length)
    expected = {}
    for part in SCORED:
        histories = split.task(part, per="target").sequences(max_length)["history"].to_pylist()
        rows = zip(rows_of(getattr(split, part)), histories, strict=True)
        expected[part] = [(*row, history) for row, history in rows if history]
    assert read.recbole(tmp_path) == expected
    assert len(expected["test"]) == split.test.num_rows
    assert settings(tmp_path)["train_targets"] == len(expected["train"])
    longest = max(len(row[4]) for rows in expected.values() for row in rows)
    config = set((tmp_path / "config.yaml").read_text().splitlines())
    assert {"alias_of_item_id: [item_id_list]", "load_col: null"} <= config
    assert f"MAX_ITEM_LIST_LENGTH: {longest}" in config


@pytest.mark.parametrize("validation", [0, 2])
def test_elliot(log, tmp_path, validation):
    split = sqlsplit.leave_last_out(log.dedup(), validation=validation)
    split.write(tmp_path, "elliot")
    assert read.elliot(tmp_path) == parts_of(split)


def test_lightgcn(log, tmp_path):
    split = sqlsplit.leave_last_out(log.dedup(), 5)
    assert set(split.test["item_id"].to_pylist()) - set(split.train["item_id"].to_pylist())
    split.write(tmp_path, "lightgcn")
    assert read.lightgcn(tmp_path) == by_user(parts_of(split, 2))


@pytest.mark.slow
def test_ncf(log, tmp_path):
    split = sqlsplit.leave_last_out(log, 2).drop_cold()
    split.write(tmp_path, "ncf", negatives=5, negative_seed=3)
    parts, negatives = read.ncf(tmp_path)
    assert parts == parts_of(split)
    task = split.task(per="target", exclude_seen=True, negatives=5, seed=3)
    drawn = [row for row in rows_of(task.candidates, 2) if row not in rows_of(task.targets, 2)]
    assert sorted((str(n), item) for n, own in enumerate(negatives) for item in own) == sorted(
        drawn
    )


@pytest.mark.parametrize("short_users", ["drop", "train"])
def test_sasrec(log, tmp_path, short_users):
    split = sqlsplit.leave_last_out(log, validation=1, short_users=short_users)
    split.write(tmp_path, "sasrec")
    in_time = {part: rows_of(getattr(split, part).sort_by("timestamp"), 2) for part in SCORED}
    assert read.sasrec(tmp_path) == by_user(in_time)


def test_sasrec_orders_ties_as_the_split_did(log, tmp_path):
    split = sqlsplit.leave_last_out(
        log.table, validation=1, ties="hash", tie_seed=4, null_words="ids"
    )
    split.write(tmp_path, "sasrec")
    parts = read.sasrec(tmp_path)
    assert parts["test"] == sorted(rows_of(split.test, 2))
    assert parts["train"] == by_user({"train": rows_of(split.history("validation"), 2)})["train"]


@pytest.mark.slow
def test_a_loaded_split_exports_the_same_files(log, tmp_path):
    split = sqlsplit.leave_last_out(log)
    split.write(tmp_path / "stored")
    sqlsplit.load(tmp_path / "stored").write(tmp_path / "export", "recbole")
    assert read.recbole(tmp_path / "export") == parts_of(split)


def exported(folder, options=None, **columns):
    """What follows the ids in the train row of a log of two rows."""
    table = pa.table({"user_id": [1, 1], "item_id": [1, 2], **columns})
    timed = "timestamp" in columns
    split = sqlsplit.leave_last_out(table) if timed else sqlsplit.random_split(table, 0.5)
    split.write(folder, "elliot", **options or {})
    [row] = read.elliot(folder)["train"]
    return row[2:]


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        ([0.25, 1e20], "0.25"),
        ([2**62 + 1, 2**62 + 2], 2**62 + 1),
        ([Decimal("100.000"), Decimal("100.001")], 100),
        ([date(1970, 1, 1), date(1970, 1, 2)], 0),
        ([datetime(1969, 12, 31, 23, 59, 59, 500000), datetime(2020, 1, 1)], "-0.5"),
        (pa.array([10**18 + 1, 10**18 + 2], pa.timestamp("ns")), "1000000000.000000001"),
        (pa.array([3600, 7200], pa.timestamp("s", "Asia/Tokyo")), 3600),
    ],
)
def test_times_are_exact_numbers(tmp_path, times, seconds):
    assert exported(tmp_path, timestamp=times) == (1, Fraction(seconds))


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("columns", "options", "rating", "column"),
    [
        ({}, {}, 1, None),
        ({"Overall": [4.5, 4.5]}, {}, 4.5, "Overall"),
        ({"rating:float": [-2, -2]}, {}, -2, "rating:float"),
        ({"rating": [4, 4], 'is "liked"': [False] * 2}, {"rating": 'is "liked"'}, 0, 'is "liked"'),
        ({"rating": ["good", None]}, {"implicit": True}, 1, None),
    ],
)
def test_the_rating_of_a_log_with_no_time(tmp_path, columns, options, rating, column):
    assert exported(tmp_path, options, **columns) == (rating,)
    assert settings(tmp_path) == {"rating": column}


def test_recbole_names_no_time_that_the_log_lacks(log, tmp_path):
    split = sqlsplit.random_split(
        log.table.drop_columns("timestamp"), validation=0.2, null_words="ids"
    )
    split.write(tmp_path, "recbole")
    assert read.recbole(tmp_path) == parts_of(split)


def test_an_export_verifies_and_is_replaced_but_does_not_load(log, tmp_path):
    split = sqlsplit.leave_last_out(log, validation=1)
    split.write(tmp_path, "recbole")
    sqlsplit.verify(tmp_path)
    with pytest.raises(sqlsplit.SplitError, match="is an export for recbole"):
        sqlsplit.load(tmp_path)
    (tmp_path / "data" / "data.valid.inter").write_text("")
    with pytest.raises(sqlsplit.SplitError, match=r"data/data\.valid\.inter has changed"):
        sqlsplit.verify(tmp_path)
    split.write(tmp_path, "sasrec", overwrite=True)
    left = {file.name for file in tmp_path.iterdir()}
    assert left == {"data.txt", "user_map.tsv", "item_map.tsv", "manifest.json"}


@pytest.mark.sampled(5)
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (
            "recbole --validation 1 --sequential --max-length 4 --name shop",
            {"name": "shop", "rating": "rating", "sequential": True, "max_length": 4},
        ),
        ("elliot --implicit", {"rating": None}),
        ("lightgcn --validation 1 --refit", {}),
        (
            "ncf --drop-cold --negatives 7 --negative-seed 2 --rating item_id",
            {"name": "data", "rating": "item_id", "negatives": 7, "negative_seed": 2},
        ),
        ("sasrec --validation 1 --name shop", {"name": "shop"}),
    ],
)
def test_the_command_reaches_every_option(tmp_path, flags, expected):
    out = str(tmp_path)
    assert main(["leave-last-out", str(EXAMPLE), "--out", out, "--format", *flags.split()]) == 0
    assert settings(tmp_path).items() >= expected.items()
    assert main(["verify", out]) == 0


def test_an_ordered_log_keeps_its_order(tmp_path):
    log = {"user": [2, 1, 2, 1, 2, 1, 2, 1], "item": list("dcbaabcd")}
    split = sqlsplit.leave_last_out(log, validation=1, ordered=True)
    split.write(tmp_path / "sasrec", "sasrec")
    assert read.sasrec(tmp_path / "sasrec") == by_user(parts_of(split))
    split.write(tmp_path / "recbole", "recbole", sequential=True)
    assert read.recbole(tmp_path / "recbole")["test"][0] == ("2", "c", 1, 6, ["d", "b", "a"])
