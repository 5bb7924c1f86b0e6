{# Gives each row a session_id: a pause longer than `gap` starts a new session. Sessions are
   numbered from 0 across the log, by their first time and then by user. Rows at one time share a
   session, so ties play no part. #}
{% set starts | keep('starts') %}
SELECT
    pos,
    user_id,
    user_key,
    opens,
    max(CASE WHEN opens THEN ts END) OVER (PARTITION BY user_id ORDER BY ts) AS started
FROM (
    SELECT
        pos, user_id, user_key, ts,
        coalesce(ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) > {{ gap }}, true) AS opens
    FROM {{ events }}
) AS pauses
{% endset %}
{% set sessions | keep('sessions') %}
SELECT user_id, user_key, started FROM {{ starts }} WHERE opens
{% endset %}
SELECT pos, CAST(place AS BIGINT) AS session_id
FROM {{ starts }}
INNER JOIN (
    {{ rank.places(sessions, 'started', 'started, CAST(user_key AS STRING)') | indent(4) }}
) AS numbered USING (user_id, started)
