"""Compares ALS, EASE and the baselines under three protocols, beside each one's leak counts.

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
# Each scores one row per user, since more targets make a hit easier.
PROTOCOLS = {
    # A share rounds up, so one this small holds out exactly one row of each user.
    "random_split": lambda log: sqlsplit.random_split(log, 1e-9, per_user=True),
    "leave_last_out": sqlsplit.leave_last_out,
    "time_cut": lambda log: sqlsplit.time_cut(log, 0.2, target="last"),
}


def als(train, known, seed=0):
    """A function from users to their K best items."""
    model = AlternatingLeastSquares(
        factors=32, regularization=10, alpha=2, random_state=seed, num_threads=1, use_gpu=False
    )
    model.fit(train, show_progress=False)
    return lambda users: model.recommend(users, known[users], N=K, recalculate_user=True)[0]


def ease(train, known, penalty=500):
    """A function from users to all items' scores. This form suits fewer users than items."""
    x = train.toarray()
    solved = np.linalg.solve(x @ x.T + penalty * np.eye(len(x)), x)
    leverage = (x * solved).sum(axis=0)
    # The score of a seen item lacks a term, but those are excluded.
    return lambda users: known[users] @ x.T @ solved / (1 - leverage)


def main(path):
    log = sqlsplit.read(path)
    for name, protocol in PROTOCOLS.items():
        # A user with no earlier row is dropped. A target that train lacks stays, as a miss.
        split = protocol(log).drop_cold(items=False).encode()
        train = csr_matrix(split.matrix("train"), dtype=np.float32)
        # Without the history, the time cut would recommend from a stale profile, or from none.
        known = csr_matrix(train.maximum(split.history_matrix()), dtype=np.float32)
        models = {"als": als(train, known), "ease": ease(train, known)}
        found = split.compare(models, K, metrics=["hit_rate", "ndcg"], exclude_seen=True)
        counts = split.audit().counts()
        leaks = [f"{key}={counts[key]}" for key in ("user_leaks", "future_rows", "item_leaks")]
        print(f"{name}: {' '.join(leaks)}\n{found}\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with threadpool_limits(1, "blas"):
        main(sys.argv[1])
