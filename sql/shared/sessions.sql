{# What `session` adds to a protocol, so that no session is parted. `session_id` is the column that
   the user named; two users' sessions are apart even if it has the same value. #}

{# Before a rule that counts rows, so that it counts sessions. #}
{% macro last_rows(events, recency) %}
-- Let each session's last row stand for it.
SELECT *
FROM {{ events }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY {{ recency }} DESC) = 1
{% endmacro %}

{# Before a rule that draws rows. A session's first row, and so its draw, stays as the session grows. #}
{% macro first_rows(events_with_rest) %}
-- Let each session's first row stand for it.
SELECT *
FROM {{ events_with_rest }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY ts, item_id, rest, pos) = 1
{% endmacro %}

{# After such a rule. `cleaned` is the events as they were before. #}
{% macro all_rows(cleaned, outcomes) %}
-- Give every row of a session the outcome of the row that stood for it.
WITH sessions AS (
    SELECT user_id, session_id, outcome FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
)

SELECT pos, outcome FROM {{ cleaned }} INNER JOIN sessions USING (user_id, session_id)
{% endmacro %}

{# Before a rule that cuts in time. A session goes where its last row goes, unless it is to be cut. #}
{% macro ends(events, straddle) %}
-- Each row, with the time that decides its side of a cut.
SELECT *, {{ 'ts' if straddle == 'cut' else 'max(ts) OVER (PARTITION BY user_id, session_id)' }} AS session_end
FROM {{ events }}
{% endmacro %}

{# After that rule, with straddle='cut'. #}
{% macro cut_short(events, outcomes) %}
-- Drop the rows in a window whose session began before it.
WITH starts AS (
    SELECT pos, outcome, first_value(outcome) OVER (PARTITION BY user_id, session_id ORDER BY ts) AS began_in
    FROM {{ events }} LEFT JOIN {{ outcomes }} USING (pos)
)

SELECT
    pos,
    CASE
        WHEN outcome = began_in OR outcome NOT IN ('validation', 'test') THEN outcome
        WHEN outcome = 'test' THEN 'straddling'
        ELSE 'validation_straddling'
    END AS outcome
FROM starts
WHERE outcome IS NOT NULL
{% endmacro %}
