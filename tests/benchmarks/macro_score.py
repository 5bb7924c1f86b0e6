"""Times the macros beside SQL by hand on 2 million rows, and `score` beside the release's on 100.

The exit status is 1 if a result differs, or if a ratio is above its limit.
"""

import subprocess
import sys
import time
from pathlib import Path

import duckdb

ROOT = Path(__file__).parents[2]
RELEASE = "debbc23"
METRICS = ["hit_rate", "precision", "recall", "ndcg", "mrr", "map"]
MEANS = f"SELECT round(avg(COLUMNS({METRICS})), 9) FROM result"

# Each user has 20 rows, of which the last two are test, and a list of 100 scored items.
TABLES = """
CREATE TABLE log AS
SELECT
    n % $users AS user_id, CAST(hash(n) % 1000 * (hash(n, 1) % 20) AS BIGINT) AS item_id,
    1600000000 + n AS timestamp
FROM range($users * 20) AS rows (n);

CREATE TABLE lists AS
SELECT n // 100 AS user_id, n % 100 * 4 + n // 100 % 4 AS item_id, hash(n, 2) / 2e19 AS score
FROM range($users * 100) AS rows (n);

CREATE TABLE labelled AS FROM leave_last_out('log', 2);
"""
TASK = "CREATE TABLE requests AS FROM task('labelled', exclude_seen := true);"

CUT = """
SELECT *, if(timestamp >= (SELECT quantile_disc(timestamp, 0.1 ORDER BY timestamp DESC) FROM log),
    'test', 'train') AS split
FROM log
"""
POPULAR = """
WITH train AS (SELECT user_id, item_id FROM labelled WHERE split = 'train'),
popular AS (SELECT item_id, count(*) AS times FROM train GROUP BY ALL ORDER BY times DESC LIMIT 30)
SELECT user_id, item_id, row_number() OVER (PARTITION BY user_id ORDER BY times DESC) AS rank
FROM (SELECT DISTINCT user_id FROM labelled WHERE split = 'test')
CROSS JOIN popular ANTI JOIN train USING (user_id, item_id)
QUALIFY rank <= 10
"""
SCORES = """
WITH top AS (
    SELECT
        user_id, item_id,
        row_number() OVER (PARTITION BY user_id ORDER BY score DESC, item_id) AS place
    FROM lists ANTI JOIN (FROM labelled WHERE split = 'train') USING (user_id, item_id)
    QUALIFY place <= 10
),
placed AS (
    SELECT user_id, place, row_number() OVER (PARTITION BY user_id ORDER BY place) AS nth
    FROM (SELECT DISTINCT user_id, item_id FROM labelled WHERE split = 'test')
    LEFT JOIN top USING (user_id, item_id)
)
SELECT
    user_id,
    CAST(count(place) > 0 AS DOUBLE) AS hit_rate,
    count(place) / 10 AS precision,
    count(place) / count(*) AS recall,
    coalesce(sum(1 / log2(place + 1)), 0) / sum(1 / log2(nth + 1)) AS ndcg,
    coalesce(1 / min(place), 0) AS mrr,
    coalesce(sum(nth / place), 0) / count(*) AS map
FROM placed
GROUP BY user_id
"""
SCORE = f"FROM score('labelled', 'requests', 'lists', metrics := {METRICS})"


def database(macros, users, more=""):
    connection = duckdb.connect()
    connection.execute(macros + TABLES.replace("$users", str(users)) + more)
    return connection


def compared(name, ours, theirs, summary, limit):
    """Each of `ours` and `theirs` is a connection and a query. Prints the best of three times."""
    seconds, results = [float("inf")] * 2, [None] * 2
    for side, (connection, query) in [*enumerate((ours, theirs))] * 3:
        start = time.perf_counter()
        connection.execute(f"CREATE OR REPLACE TABLE result AS {query}")
        seconds[side] = min(seconds[side], time.perf_counter() - start)
        results[side] = connection.execute(summary).fetchall()
    ratio, same = seconds[0] / seconds[1], results[0] == results[1]
    print(
        f"{name}: {seconds[0]:.3f} s beside {seconds[1]:.3f} s, {ratio:.2f} times as long "
        f"(at most {limit:.2g}), with {'the same' if same else 'ANOTHER'} result"
    )
    return same and ratio <= limit


def main():
    macros = (ROOT / "sql" / "sqlsplit.sql").read_text("utf-8")
    show = ["git", "show", f"{RELEASE}:sql/sqlsplit.sql"]
    released = subprocess.run(show, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    large, small, old = (
        database(macros, 100_000, TASK),
        database(macros, 5, TASK),
        database(released, 5),
    )
    counts = "SELECT count(*), count(*) FILTER (split = 'test') FROM result"
    by_hand = {
        "time_cut": ("FROM time_cut('log', 0.1)", CUT, counts, 4),
        "baseline": (
            "FROM baseline('labelled', 'requests', 'popular')",
            POPULAR,
            "SELECT sum(rank) FROM result",
            4,
        ),
        "score": (SCORE, SCORES, MEANS, 2),
    }
    passed = [
        compared(f"{name}, by hand", (large, ours), (large, theirs), summary, limit)
        for name, (ours, theirs, summary, limit) in by_hand.items()
    ]
    before = f"FROM score('labelled', 'lists', metrics := {METRICS}, exclude_seen := true)"
    passed.append(
        compared("score of 100 rows, the release", (small, SCORE), (old, before), MEANS, 1 / 3)
    )
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
