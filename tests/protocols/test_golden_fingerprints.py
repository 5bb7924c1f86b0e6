"""Users publish seeds and fingerprints, so these may never change, on any version of DuckDB.

Each value was taken from release 0.2.0. A fingerprint covers the part of every row.
"""

import random
from datetime import UTC, datetime

import pyarrow as pa
import pytest

import sqlsplit

START, HOUR = 1_704_067_200, 3600


def shuffled_rows():
    """Forty days of rows, with tied times and repeated items, but no row twice."""
    draw, rows = random.Random(1), {}
    for user in range(1, 41):
        hour = int(draw.random() * 400)
        for _ in range(1 + user % 14):
            hour += [0, 1, 2, 24, 48, 168][int(draw.random() * 6)]
            rows[user * 7, 1 + int(45 * draw.random() ** 2), START + hour * HOUR] = draw.random()
    return sorted(rows, key=rows.get)


def log(user=int, item=int, time=int):
    return pa.Table.from_pylist(
        [
            {"user_id": user(u), "item_id": item(i), "timestamp": time(t)}
            | {"basket": u * 10**5 + t // 86400}
            for u, i, t in shuffled_rows()
        ]
    )


LOGS = {
    "numbers": log(),
    "text": log(user="u{}".format, item="é'{:03}".format),
    "fractions": log(time=lambda seconds: seconds + 0.25),
    "zoned": log(time=lambda seconds: datetime.fromtimestamp(seconds, UTC)),
    "timeless": log().drop_columns("timestamp"),
}
GOLDEN = [
    ("leave_last_out", "numbers", {}, "39cda320c1918e07"),
    ("leave_last_out", "text", {"ties": "hash", "tie_seed": 7}, "81ba2687b3bf238b"),
    ("user_ratio", "text", {"test": 0.3, "validation": 0.2, "ties": "hash"}, "c24ff5029d16d3a7"),
    ("time_cut", "text", {"test": 0.3, "target": "random", "seed": 3}, "9a9bd2dba6643f2c"),
    (
        "rolling",
        "fractions",
        {"folds": 1, "horizon": "20d", "target": "random", "seed": 2},
        "aeeb3985be27f703",
    ),
    ("holdout_users", "numbers", {}, "898642d914eabb9c"),
    (
        "holdout_users",
        "text",
        {"test": 0.3, "validation": 0.2, "fold_in": 0.5, "seed": 4},
        "d80003033591cf2b",
    ),
    (
        "holdout_users",
        "timeless",
        {"test": 6, "validation": 3, "fold_in": 0.5, "fold_in_by": "random", "seed": 2},
        "d8120e8a063c1863",
    ),
    ("holdout_users", "zoned", {"fold_in": 0.5, "fold_in_by": "random"}, "8a3fda0b9a634c6b"),
    (
        "holdout_users",
        "numbers",
        {"test": 0.4, "stable": True, "session": "basket"},
        "43485b74667b645a",
    ),
    ("holdout_items", "numbers", {}, "cd7b99a0dcca2d73"),
    ("holdout_items", "text", {"test": 0.3, "validation": 0.1, "seed": 4}, "8780c1aa381c96e3"),
    ("holdout_items", "text", {"test": 0.3, "stable": True, "seed": 1}, "cf8c626c87a0eac4"),
    ("random_split", "numbers", {}, "f2a73e813b2b1cd3"),
    ("random_split", "text", {"test": 0.07, "validation": 0.2, "seed": 9}, "475b476c5a87df1b"),
    ("random_split", "zoned", {"validation": 0.1, "per_user": True}, "72154af249d88f27"),
    ("random_split", "fractions", {"seed": 1}, "46843691b1ddbbb0"),
    ("random_split", "timeless", {}, "c5df24f21583867a"),
    ("random_split", "text", {"validation": 0.1, "stable": True}, "b63eceab9d76ed44"),
    ("random_split", "numbers", {"per_user": True, "session": "basket"}, "d4bb55eb2fe72140"),
    ("k_fold", "numbers", {}, "8c85d4a57bf0b31b"),
    ("k_fold", "text", {"k": 2, "by": "user", "seed": 5}, "d397461ecbf55b49"),
]


@pytest.mark.parametrize(("protocol", "source", "arguments", "fingerprint"), GOLDEN)
def test_a_seed_gives_its_published_split(protocol, source, arguments, fingerprint):
    split = getattr(sqlsplit, protocol)(LOGS[source], **arguments)
    assert (split[-1] if isinstance(split, list) else split).fingerprint() == fingerprint


def test_a_seed_picks_its_published_targets():
    split = sqlsplit.time_cut(LOGS["text"], 0.3).pick_targets(share=0.5, seed=3)
    assert split.fingerprint() == "8e2c0b65fde1447d"
