"""Compare a thousand saved runs of 100,000 queries each. The exit status is 1 above 2 GiB.

They are 10 models with 5 seeds over 20 folds, with the seven default metrics. Each fold draws its
users from one population. The peak is the whole process's, from Linux's /proc.
"""

import argparse
import itertools
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from processes import peak_bytes

import sqlsplit
from sqlsplit.features.comparison.runs import as_run, constants, labels

LIMIT = 2 * 2**30
MODELS, FOLDS = 10, 20
TERMS = {"part": "test", "exclude_seen": True, "catalogue": 100_000}


def write_runs(folder, queries, population, seeds):
    draw, rank = np.random.default_rng(0), np.arange(1, 101)
    hit = 1.0 * (rank <= 10)
    at_rank = {"hit_rate": hit, "precision": hit / 10, "recall": hit, "mrr": hit / rank}
    at_rank |= {"ndcg": hit / np.log2(rank + 1), "map": hit / rank, "coverage": np.full(100, 0.4)}
    for fold in range(FOLDS):
        users = pa.array(np.sort(draw.choice(population, queries, False))).cast(pa.string())
        for model, seed in itertools.product(range(MODELS), range(seeds)):
            ranks = draw.integers(100 - 3 * model, size=queries)
            table = {"query_index": np.arange(queries), "user": users}
            table |= {f"{name}@10": values[ranks] for name, values in at_rank.items()}
            same = labels(dataset=None, fold=fold, model=f"model {model}", seed=seed)
            same |= constants(
                task=f"{fold:016}", terms=TERMS, like=None, baseline=False, queries=queries
            )
            run = as_run(pa.table(table), same)
            pq.write_table(run, f"{folder}/{model}-{seed}-{fold}.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=100_000)
    parser.add_argument("--users", type=int, default=200_000)
    parser.add_argument("--seeds", type=int, default=5)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write_runs, folder, flags.queries, flags.users, flags.seeds).result()
        start = time.perf_counter()
        found = sqlsplit.compare(f"{folder}/*.parquet")
        seconds, peak = time.perf_counter() - start, peak_bytes()
    print(f"{found}\n{seconds:.0f} s, {peak / 2**30:.2f} GiB at most")
    sys.exit(not 0 < peak < LIMIT)


if __name__ == "__main__":
    main()
