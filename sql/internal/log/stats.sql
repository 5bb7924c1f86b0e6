{# One row of figures about the kept rows.

   tied_rows       share their user and time with another row
   repeated_rows   have a (user, item) that an earlier row has #}
WITH moments AS (
    SELECT count(*) AS size FROM {{ events }} GROUP BY user_id, ts
),

pairs AS (
    SELECT user_id, item_id, count(*) AS size, min(ts) AS first_ts, max(ts) AS last_ts
    FROM {{ events }}
    GROUP BY user_id, item_id
),

counted AS (
    SELECT
        CAST(coalesce(sum(size), 0) AS BIGINT) AS size,
        count(*) AS pairs,
        (SELECT count(*) FROM (SELECT DISTINCT user_id FROM pairs) AS ids) AS users,
        (SELECT count(*) FROM (SELECT DISTINCT item_id FROM pairs) AS ids) AS items,
        min(first_ts) AS first_ts,
        max(last_ts) AS last_ts
    FROM pairs
)

SELECT
    size AS {{ 'rows' | name }},
    users,
    items,
    pairs / nullif(CAST(users AS DOUBLE) * items, 0) AS density,
    first_ts AS first_time,
    last_ts AS last_time,
    (SELECT coalesce(sum(size), 0) FROM moments WHERE size > 1) / nullif(CAST(size AS DOUBLE), 0) AS tied_share,
    (size - pairs) / nullif(CAST(size AS DOUBLE), 0) AS repeated_share
FROM counted
