"""Compares three seeds of ALS, EASE and the baselines under three protocols, beside leak counts.

Usage: python docs/examples/compare_protocols.py ml-latest-small/ratings.csv

It needs `implicit`. Nothing is tuned, and every rating counts as one interaction.
"""

import sys

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import sqlsplit

K = 10
SEEDS = (0, 1, 2)
BASELINES = ("popular", "recent", "next")
# Each scores one row per user, since more targets make a hit easier.
PROTOCOLS = {
    # A share rounds up, so one this small holds out exactly one row of each user.
    "random_split": lambda log: sqlsplit.random_split(log, 1e-9, per_user=True),
    "leave_last_out": sqlsplit.leave_last_out,
    "time_cut": lambda log: sqlsplit.time_cut(log, 0.2, target="last"),
}


def als(train, known, seed=0):
    """A function from rows of `known` to their K best items."""
    model = AlternatingLeastSquares(
        factors=32, regularization=10, alpha=2, random_state=seed, num_threads=1, use_gpu=False
    )
    model.fit(train, show_progress=False)
    return lambda rows: model.recommend(rows, known[rows], N=K, recalculate_user=True)[0]


def ease(train, known, penalty=500):
    """A function from rows of `known` to all items' scores. It suits fewer users than items."""
    x = train.toarray()
    solved = np.linalg.solve(x @ x.T + penalty * np.eye(len(x)), x)
    leverage = (x * solved).sum(axis=0)
    # The score of a seen item lacks a term, but those are excluded.
    return lambda rows: known[rows] @ x.T @ solved / (1 - leverage)


def runs(split):
    """A run for each model and seed. On a cluster, each job would save its own as Parquet."""
    task = split.task()
    train = csr_matrix(split.matrix("train"), dtype=np.float32)
    known = csr_matrix(task.history_matrix(), dtype=np.float32)

    def run(recommend, **labels):
        return task.score(lambda batch: recommend(batch["query_index"]), K, **labels)

    return [
        *(run(als(train, known, seed), model="als", seed=seed) for seed in SEEDS),
        run(ease(train, known), model="ease"),
        *(task.score(name, K) for name in BASELINES),
    ]


def main(path):
    log = sqlsplit.read(path)
    for name, protocol in PROTOCOLS.items():
        # A user with no earlier row is dropped. A target that train lacks stays, as a miss.
        split = protocol(log).drop_cold(items=False).encode()
        found = sqlsplit.compare(runs(split), metrics=["hit_rate", "ndcg"])
        counts = split.audit().counts()
        leaks = [f"{key}={counts[key]}" for key in ("user_leaks", "future_rows", "item_leaks")]
        print(f"{name}: {' '.join(leaks)}\n{found}\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with threadpool_limits(1, "blas"):
        main(sys.argv[1])
