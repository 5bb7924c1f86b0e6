"""The core of some jobs in a few lines of DuckDB SQL: no checks, and no column but the keys.

They read the tables of `frames.duckdb_table` and `frames.duckdb_split`.
"""

# The time and the position as one number, for up to 2^27 rows.
PACKED = "(timestamp << 27) + log.rowid"

LAST_ELIGIBLE = f"""
    WITH targets AS (
        SELECT user_id, max({PACKED}) FILTER (rating > 4) AS moment FROM log GROUP BY user_id
    )
    SELECT log.rowid, {PACKED} = moment AS is_target
    FROM log JOIN targets USING (user_id)
    WHERE {PACKED} >= moment
"""

SESSIONIZE = """
    SELECT rowid, timestamp - lag(timestamp) OVER (PARTITION BY user_id ORDER BY timestamp) > 1800
    FROM log
"""

PICK_TARGETS = f"""
    SELECT user_id FROM log JOIN targets USING (user_id)
    GROUP BY user_id HAVING count(*) FILTER ({PACKED} < moment) >= 5
"""

HISTORY = f"""
    SELECT log.rowid FROM log JOIN targets USING (user_id)
    WHERE {PACKED} < moment
    ORDER BY user_id, {PACKED}
"""

SEQUENCES = f"""
    SELECT user_id, list_reverse(max_by(item_id, {PACKED}, 50)) AS history
    FROM log JOIN targets USING (user_id)
    WHERE {PACKED} < moment
    GROUP BY user_id
"""

# NDCG@10 for one target a user, with seen items excluded. It reads `lists`, `targets` and `seen`.
COUNTING = """
    WITH found AS MATERIALIZED (
        SELECT user_id, item_id, score FROM lists SEMI JOIN targets USING (user_id, item_id)
    ),
    at_or_above AS MATERIALIZED (
        SELECT user_id, lists.item_id, lists.item_id = found.item_id AS is_target
        FROM lists JOIN found USING (user_id)
        WHERE lists.score >= found.score
    ),
    places AS (
        SELECT count(*) AS place FROM at_or_above ANTI JOIN seen USING (user_id, item_id)
        GROUP BY user_id HAVING bool_or(is_target)
    )
    SELECT sum(1 / log2(place + 1)) / (SELECT count(*) FROM targets) FROM places WHERE place <= 10
"""
