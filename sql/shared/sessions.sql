{# What `session` adds to a protocol, so that no session is parted. `session_id` is the column that
   the user named; two users' sessions are apart even if it has the same value. #}

{# Before a rule that counts rows, so that it counts sessions. #}
{% macro last_rows(events, recency) %}
-- Let each session's last row stand for it.
SELECT *
FROM {{ events }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY {{ recency }} DESC) = 1
{% endmacro %}

{# After that rule. `cleaned` is the events as they were before `last_rows`. #}
{% macro all_rows(cleaned, outcomes) %}
-- Give every row of a session the outcome of its last row.
WITH sessions AS (
    SELECT user_id, session_id, outcome FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
)

SELECT pos, outcome FROM {{ cleaned }} INNER JOIN sessions USING (user_id, session_id)
{% endmacro %}

{# Before a rule that cuts in time. #}
{% macro ends(events) %}
-- Each row, with the time at which its session ends.
SELECT *, max(ts) OVER (PARTITION BY user_id, session_id) AS session_end
FROM {{ events }}
{% endmacro %}
