{# A pause longer than `gap` starts a new session. Sessions are numbered from 0 across the log, by
   their first time and then by user. Rows at one time share a session, so ties play no part. #}
{% import "shared/order.sql" as order %}

{% macro starts(events, gap) %}
-- The time at which each row's session starts.
WITH pauses AS (
    SELECT
        pos, user_id, ts,
        coalesce(ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) > {{ gap }}, true) AS opens
    FROM {{ events }}
)

SELECT pos, user_id, opens, max(CASE WHEN opens THEN ts END) OVER (PARTITION BY user_id ORDER BY ts) AS started
FROM pauses
{% endmacro %}

{% macro outcomes(starts, keys) %}
-- Number the sessions.
WITH sessions AS (
    SELECT pos, user_id, started, CAST({{ keys.user }} AS STRING) AS user_text FROM {{ starts }} WHERE opens
),

ranked AS (
    {{ order.ranked('sessions', ['started', 'user_text']) }}
)

SELECT pos, CAST(row_rank - 1 AS BIGINT) AS session_id FROM ranked
UNION ALL
SELECT later.pos, CAST(row_rank - 1 AS BIGINT)
FROM ranked INNER JOIN (SELECT * FROM {{ starts }} WHERE NOT opens) AS later USING (user_id, started)
{% endmacro %}
