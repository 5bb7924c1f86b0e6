"""Users publish their seeds, so these rows may never change, on any version of DuckDB."""

import pyarrow as pa
import pytest

import sqlsplit

# The last four rows repeat the keys of the first four.
ORIGINS = [*range(24), *range(4)]
LOG = pa.table(
    {
        "user_id": [f"u{n % 6}" for n in ORIGINS],
        "item_id": [n * 5 % 7 for n in ORIGINS],
        "timestamp": [1700000000 + n // 12 * 60 for n in ORIGINS],
        "row": range(28),
    }
)
# The test rows of each call, or of its last fold.
GOLDEN = [
    ("random_split", {}, [4, 5, 14, 17, 24, 25]),
    ("random_split", {"seed": 42}, [2, 9, 11, 16, 18, 21]),
    (
        "random_split",
        {"test": 0.3, "per_user": True, "seed": 1},
        [5, 6, 10, 13, 14, 15, 16, 17, 20, 24, 25, 27],
    ),
    ("k_fold", {"k": 4}, [2, 3, 8, 10, 11, 13, 22]),
    ("k_fold", {"k": 3, "by": "user", "seed": 7}, [1, 4, 7, 10, 13, 16, 19, 22, 25]),
    ("holdout_users", {"fold_in": 0, "seed": 3}, [3, 5, 9, 11, 15, 17, 21, 23, 27]),
    ("holdout_users", {"by": "newest", "fold_in": 0.5}, [13, 17, 19, 23, 25]),
    ("holdout_items", {"seed": 5}, [5, 6, 12, 13, 19, 20]),
    ("time_cut", {"cutoff": 1700000060, "target": "random", "seed": 9}, [12, 15, 16, 17, 19, 20]),
    ("rolling", {"folds": 1, "horizon": 60, "target": "random"}, [15, 16, 18, 19, 20, 23]),
    ("leave_last_out", {"ties": "hash"}, [12, 14, 15, 19, 22, 23]),
    ("leave_last_out", {"ties": "hash", "tie_seed": 11}, [12, 13, 14, 15, 22, 23]),
]


def scored_rows(name, log, arguments):
    result = getattr(sqlsplit, name)(log, **arguments)
    return (result[-1] if isinstance(result, list) else result).test["row"].to_pylist()


@pytest.mark.parametrize(("name", "arguments", "rows"), GOLDEN)
def test_a_seed_gives_its_published_rows(name, arguments, rows):
    assert scored_rows(name, LOG, arguments) == rows


@pytest.mark.parametrize("kind", [pa.float64(), pa.timestamp("s"), pa.timestamp("s", "UTC")])
def test_the_type_of_the_time_does_not_change_a_draw(kind):
    log = LOG.set_column(2, "timestamp", LOG["timestamp"].cast(kind))
    name, arguments, rows = GOLDEN[0]
    assert scored_rows(name, log, arguments) == rows
