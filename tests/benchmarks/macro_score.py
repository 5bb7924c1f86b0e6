"""Time the macro `score` for three k beside the same metrics in SQL by hand.

The exit status is 1 if the figures differ, or if the macro takes over three times as long.
"""

import argparse
import sys
import time
from pathlib import Path

import duckdb

LIMIT = 3
MACROS = Path(__file__).parents[2] / "sql" / "sqlsplit.sql"
METRICS = ["hit_rate", "precision", "recall", "ndcg", "mrr", "map"]

# Each user has 20 rows, of which the last two are test, and a list of distinct items.
TABLES = """
CREATE TABLE labelled AS
SELECT
    n % $users AS user_id, CAST(hash(n) % 1000 * (hash(n, 1) % 20) AS BIGINT) AS item_id,
    n AS timestamp, if(n // $users < 18, 'train', 'test') AS split
FROM range($users * 20) AS rows (n);

CREATE TABLE lists AS
SELECT
    n // $items AS user_id, n % $items * 4 + n // $items % 4 AS item_id,
    hash(n, 2) / 2e19 AS score
FROM range($users * $items) AS rows (n);
"""

BY_HAND = """
WITH top AS (
    SELECT
        user_id, item_id,
        row_number() OVER (PARTITION BY user_id ORDER BY score DESC, item_id) AS place
    FROM lists
    QUALIFY place <= 20
),
placed AS (
    SELECT user_id, place, row_number() OVER (PARTITION BY user_id ORDER BY place) AS nth
    FROM (SELECT DISTINCT user_id, item_id FROM labelled WHERE split = 'test')
    LEFT JOIN top USING (user_id, item_id)
)
SELECT
    user_id, k,
    CAST(count_if(place <= k) > 0 IS TRUE AS DOUBLE) AS hit_rate,
    count(*) FILTER (place <= k) / k AS precision,
    count(*) FILTER (place <= k) / count(*) AS recall,
    coalesce(sum(1 / log2(place + 1)) FILTER (place <= k), 0)
        / sum(1 / log2(nth + 1)) FILTER (nth <= k) AS ndcg,
    coalesce(1 / min(place) FILTER (place <= k), 0) AS mrr,
    coalesce(sum(nth / place) FILTER (place <= k), 0) / count(*) AS map
FROM placed CROSS JOIN unnest([5, 10, 20]) AS cuts (k)
GROUP BY user_id, k
"""
QUERIES = {
    "by hand": BY_HAND,
    "score": f"FROM score('labelled', 'lists', [5, 10, 20], metrics := {METRICS})",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--items", type=int, default=100, help="In each list.")
    parser.add_argument("--repeats", type=int, default=3)
    flags = parser.parse_args()
    connection = duckdb.connect()
    connection.execute(MACROS.read_text("utf-8"))
    sizes = TABLES.replace("$users", str(flags.users)).replace("$items", str(flags.items))
    connection.execute(sizes)
    seconds, means = dict.fromkeys(QUERIES, float("inf")), {}
    for name, query in [*QUERIES.items()] * flags.repeats:
        start = time.perf_counter()
        connection.execute(f"CREATE OR REPLACE TABLE figures AS {query}")
        seconds[name] = min(seconds[name], time.perf_counter() - start)
        summary = f"SELECT k, round(avg(COLUMNS({METRICS})), 9) FROM figures GROUP BY k ORDER BY k"
        means[name] = connection.execute(summary).fetchall()
    ratio, same = seconds["score"] / seconds["by hand"], means["score"] == means["by hand"]
    times = ", ".join(f"{name} {best:.2f} s" for name, best in seconds.items())
    print(f"{times}: {ratio:.1f} times as long, with {'the same' if same else 'OTHER'} figures")
    sys.exit(ratio > LIMIT or not same)


if __name__ == "__main__":
    main()
