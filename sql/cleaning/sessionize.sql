{# Finds the visits in a log that does not name them. A pause longer than `gap` starts a new session. With
   gap=2:

       user  item  ts  session_id
       ann   tea   1   0
       ann   mug   2   0
       ann   pot   3   0
       ann   cup   7   2
       bob   tea   5   1

   Sessions are numbered from 0 across the log, by their first time and then by user. Rows at one time share
   a session, so ties play no part. #}
{% import "internal/dialect.sql" as dialect %}
{% import "shared/order.sql" as order %}

{% macro starts(events, gap) %}
-- The time at which each row's session starts.
WITH pauses AS (
    SELECT
        pos, user_id, ts,
        coalesce(ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) > {{ gap }}, true) AS opens
    FROM {{ events }}
)

SELECT pos, user_id, opens, {{ dialect.last_known('CASE WHEN opens THEN ts END') }} OVER (PARTITION BY user_id ORDER BY ts) AS started
FROM pauses
{% endmacro %}

{% macro users(starts, keys) %}
-- What puts the users in order.
SELECT user_id, CAST({{ keys.user }} AS STRING) AS user_order FROM {{ starts }} GROUP BY user_id
{% endmacro %}

{% macro outcomes(starts, users) %}
-- Number the sessions.
WITH sessions AS (
    SELECT pos, started, user_order FROM {{ starts }} INNER JOIN {{ users }} USING (user_id) WHERE opens
),

later AS (
    SELECT pos, started, user_order FROM {{ starts }} INNER JOIN {{ users }} USING (user_id) WHERE NOT opens
),

ranked AS (
    {{ order.ranked('sessions', ['started', 'user_order']) }}
)

SELECT pos, CAST(row_rank - 1 AS BIGINT) AS session_id FROM ranked
UNION ALL
SELECT later.pos, CAST(row_rank - 1 AS BIGINT) FROM later INNER JOIN ranked USING (started, user_order)
{% endmacro %}
