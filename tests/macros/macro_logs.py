"""A log on which every step has something to do, for the tests of the macros and of dbt."""

from random import Random

import pyarrow as pa
from shell import call

CLEANING = [("drop_repeats", {}), ("k_core", {"k": 2}), ("sessionize", {"gap": "1h"})]
FILTERS = [
    [("drop_seen", {})],
    [("train_k_core", {"min_user_rows": 3, "min_item_rows": 2}), ("drop_cold", {})],
    [("drop_cold", {"history": True}), ("pick_targets", {"target": "last", "min_history": 4})],
    [("drop_cold", {"history": True, "items": False}), ("drop_seen", {})],
    [("pick_targets", {"share": 0.5, "seed": 2})],
]


def shop(seed, size=300):
    """Views and purchases over a day, with ties, repeats and missing keys."""
    random = Random(seed)
    steps = [random.randrange(100) for _ in range(size)]
    return pa.table(
        {
            "user_id": [None] + [int(random.expovariate(1 / 12)) for _ in steps[1:]],
            "item_id": [f"i{int(random.expovariate(1 / 16))}" for _ in steps],
            "timestamp": [1_700_000_000 + 900 * step for step in steps[1:]] + [None],
            "visit": [(step + random.randrange(6)) // 12 for step in steps],
            "bought": [random.random() < 0.4 for _ in steps],
        }
    )


def labels(split):
    """The part or drop reason of each input row."""
    return [row["drop_reason"] or row["split"] for row in split.labels.to_pylist()]


def chain(source, steps, name):
    """The statements that apply each macro to the one before, and leave the last as `name`."""
    statements = []
    for number, (macro, arguments) in enumerate(steps, 1):
        table = name if number == len(steps) else f"{name}_{number}"
        statements.append(f"CREATE TABLE {table} AS {call(macro, source, **arguments)};")
        source = table
    return "".join(statements)
