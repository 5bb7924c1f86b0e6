"""Times `evaluate` of an array with seen items excluded, beside NumPy's bare mask and top 10.

python tests/benchmarks/scoring.py [ml-latest-small/ratings.csv]

Each figure is the median of the calls after the first, taken in turns. With no file, the small
array comes from a generated log of its shape.
"""

import statistics
import sys
import time

import numpy as np

import sqlsplit


def generated(users, items, rows):
    rng = np.random.default_rng(0)
    return {
        "user_id": np.arange(rows) % users,
        "item_id": rng.permutation(np.arange(rows) % items),
        "timestamp": rng.integers(10**9, 2 * 10**9, rows),
    }


def measure(source, turns, digits=None):
    """Rounding the scores to so many digits makes them tie."""
    split = sqlsplit.leave_last_out(source).encode()
    task = split.task(exclude_seen=True)
    seen = task.history_matrix().tocoo()
    scores = np.random.default_rng(0).random(seen.shape, np.float32)
    scores = scores if digits is None else scores.round(digits)

    def bare():
        masked = scores.copy()
        masked[seen.row, seen.col] = -np.inf
        top = np.argpartition(masked, -10, axis=1)[:, -10:]
        return np.take_along_axis(top, np.argsort(-np.take_along_axis(masked, top, 1), 1), 1)

    calls = {"NumPy": bare, "task": lambda: task.evaluate(scores)}
    times = {name: [] for name in calls}
    for name, call in list(calls.items()) * (turns + 1):
        began = time.perf_counter()
        call()
        times[name].append(time.perf_counter() - began)
    hits = (bare() == task.targets.column(1).to_numpy()[:, None]).any(axis=1).mean()
    assert np.isclose(task.evaluate(scores)["hit_rate"], hits, atol=2 / len(task))
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    shown = (f"{n} {s * 1000:,.0f} ms ({s / medians['NumPy']:.2f})" for n, s in medians.items())
    print("{:,} by {:,}".format(*seen.shape), f"rounded to {digits}:", ", ".join(shown))


if __name__ == "__main__":
    for digits in (None, 2, 0):
        measure(sys.argv[1] if sys.argv[1:] else generated(610, 9_724, 100_836), 15, digits)
    measure(generated(20_000, 10_000, 1_000_000), 3)
