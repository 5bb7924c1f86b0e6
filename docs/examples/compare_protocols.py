"""Trains one model under three protocols, and prints its metrics beside the leak counts.

Usage: python docs/examples/compare_protocols.py ml-latest-small/ratings.csv

It needs `implicit`. The model, its settings and its seeds are the same throughout, and nothing is
tuned. Each protocol scores one row per user, since more targets make a hit easier.
"""

import argparse
import math
import warnings
from statistics import fmean

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import sqlsplit

K = 10
LEAKS = ["user_leaks", "future_rows", "item_leaks", "cold_item_rows"]
PROTOCOLS = {
    # A share rounds up, so one this small holds out exactly one row of each user.
    "random_split": lambda log, seed: sqlsplit.random_split(log, 1e-9, per_user=True, seed=seed),
    "leave_last_out": lambda log, _: sqlsplit.leave_last_out(log),
    # The targets are those of leave_last_out, for the users who are active after the cut.
    "time_cut": lambda log, _: sqlsplit.time_cut(log, 0.2, target="last"),
}


def recommend(split, seed):
    """The top K unseen items of each scored user, with every rating taken as one interaction."""
    train = csr_matrix(split.matrix("train"), dtype=np.float32)
    known = csr_matrix(train + split.matrix("context"), dtype=np.float32)
    users = np.unique(split.matrix("test").nonzero()[0])
    model = AlternatingLeastSquares(
        factors=32, regularization=10, alpha=2, random_state=seed, num_threads=1, use_gpu=False
    )
    model.fit(train, show_progress=False)
    # Users are folded in from all their known rows. Otherwise the time cut alone would have to
    # recommend from a stale profile, or from none.
    items, scores = model.recommend(users, known[users], N=K, recalculate_user=True)
    return {"user_id": users.repeat(K), "item_id": items.ravel(), "score": scores.ravel()}


def scored_users(split):
    """The original ids of the users with a test row."""
    return set(split.user_map["id"].take(split.matrix("test").nonzero()[0]).to_pylist())


def score(split, lists, users):
    """Hit rate and NDCG, as means over `users` alone."""
    wanted = np.isin(split.user_map["id"].to_numpy()[lists["user_id"]], list(users))
    # evaluate warns of the users who were left out, and counts them as misses.
    with warnings.catch_warnings(action="ignore", category=sqlsplit.SplitWarning):
        metrics = split.evaluate({name: column[wanted] for name, column in lists.items()}, k=K)
    return [metrics[name] * split.test.num_rows / len(users) for name in ("hit_rate", "ndcg")]


def cells(runs, users):
    """The means over seeds. The hit rate has its standard error as a share of this many users."""
    hit_rate, ndcg = map(fmean, zip(*runs, strict=True))
    error = math.sqrt(max(hit_rate * (1 - hit_rate), 0) / len(users))
    return [len(users), f"{hit_rate:.3f} ± {error:.3f}", f"{ndcg:.3f}"]


def show(title, lines):
    widths = [max(len(str(cell)) for cell in column) for column in zip(*lines, strict=True)]
    print(title)
    for first, *rest in lines:
        print(first.ljust(widths[0]), *map(str.rjust, map(str, rest), widths[1:]), sep="  ")


def compare(path, seeds):
    log = sqlsplit.read(path)
    # A user with no earlier row is dropped. A target that train has never seen stays, as a miss.
    splits = {
        name: [protocol(log, seed).drop_cold(items=False).encode() for seed in range(seeds)]
        for name, protocol in PROTOCOLS.items()
    }
    users = {name: scored_users(runs[0]) for name, runs in splits.items()}
    shared = set.intersection(*users.values())
    header = ["protocol", "users", f"hit_rate@{K}", f"ndcg@{K}"]
    own_table, shared_table = [[*header, "train_rows", *LEAKS]], [header]
    for name, runs in splits.items():
        fitted = [(split, recommend(split, seed)) for seed, split in enumerate(runs)]
        audits = [split.audit().counts() for split in runs]
        leaks = [round(fmean(counts[key] for counts in audits)) for key in LEAKS]
        own = cells([score(*run, users[name]) for run in fitted], users[name])
        own_table.append([name, *own, runs[0].train.num_rows, *leaks])
        shared_table.append([name, *cells([score(*run, shared) for run in fitted], shared)])
    show("Each protocol's own users", own_table)
    show("\nThe users that all three score", shared_table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("ratings", help="the path of a MovieLens ratings.csv")
    parser.add_argument("--seeds", type=int, default=5, help="how many runs to average (default 5)")
    flags = parser.parse_args()
    if flags.seeds < 1:
        parser.error(f"--seeds must be 1 or more, not {flags.seeds}")
    try:
        with threadpool_limits(1, "blas"):
            compare(flags.ratings, flags.seeds)
    except sqlsplit.SplitError as error:
        parser.error(str(error))
