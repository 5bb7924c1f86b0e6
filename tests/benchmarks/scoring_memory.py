"""Score a function over 100,000 users and 50,000 items. The exit status is 1 above 2 GiB.

All scores at once would take 19 GiB. The peak is the whole process's, from Linux's /proc.
"""

import argparse
import sys
import time

import numpy as np
import pyarrow as pa
from processes import peak_bytes

import sqlsplit

LIMIT = 2 * 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--items", type=int, default=50_000)
    parser.add_argument("--rows-per-user", type=int, default=20)
    flags = parser.parse_args()
    draw, rows = np.random.default_rng(0), np.arange(flags.users * flags.rows_per_user)
    items = draw.permutation(rows % flags.items)
    log = pa.table({"user_id": rows % flags.users, "item_id": items, "timestamp": rows})
    split = sqlsplit.leave_last_out(log).encode()
    tastes, traits = (
        draw.standard_normal((len(ids), 16), np.float32) for ids in (split.user_map, split.item_map)
    )
    start = time.perf_counter()
    found = split.task().evaluate(lambda queries: tastes[queries["user_id"]] @ traits.T, 10)
    seconds, peak = time.perf_counter() - start, peak_bytes()
    print(
        f"{len(tastes):,} users by {len(traits):,} items: {seconds:.1f} s, "
        f"{peak / 2**30:.2f} GiB at most, hit rate {found['hit_rate']:.5f}"
    )
    sys.exit(not 0 < peak < LIMIT)


if __name__ == "__main__":
    main()
