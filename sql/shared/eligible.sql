{# What `eligible` adds to a protocol: only rows where that column, here `is_eligible`, is true are
   scored. `cleaned` is the events as no step has changed them. #}

{# Before leave_last_out, so that it counts eligible rows, or the sessions that have one. The user's
   first row comes along, to show that there is one before them. #}
{% macro candidates(events, cleaned, recency, session) %}
-- Only these rows can be a user's last ones.
WITH users AS (
    SELECT min_by(pos, {{ recency }}) AS first_pos
    FROM {{ events }}
    GROUP BY user_id
)

SELECT *
FROM {{ events }}
{% if session is none %}
WHERE is_eligible IS TRUE
{% else %}
WHERE (user_id, session_id) IN (SELECT user_id, session_id FROM {{ cleaned }} WHERE is_eligible IS TRUE)
{% endif %}
    OR pos IN (SELECT first_pos FROM users)
{% endmacro %}

{# After leave_last_out, whose `events` were those rows. A user who has too few stays in train. #}
{% macro from_targets_on(events, cleaned, outcomes, recency, session) %}
-- Hold out all that a user did from their first target on.
WITH starts AS (
    SELECT
        user_id,
        min({{ recency }}) AS held_from,
        min(CASE WHEN outcome = 'test' THEN {{ recency }} END) AS test_from
    FROM {{ events }} INNER JOIN {{ outcomes }} USING (pos)
    WHERE outcome IN ('validation', 'test')
    GROUP BY user_id
),

placed AS (
    SELECT
        pos, user_id,
{% if session is none %}
        {{ recency }} AS place
{% else %}
        first_value({{ recency }}) OVER (
            PARTITION BY user_id, session_id ORDER BY {{ recency }} DESC
        ) AS place
{% endif %}
    FROM {{ cleaned }}
)

SELECT pos, CASE WHEN place >= test_from THEN 'test' ELSE 'validation' END AS outcome
FROM placed INNER JOIN starts USING (user_id)
WHERE place >= held_from
{% endmacro %}

{# After any protocol, and before its targets are picked. #}
{% macro set_aside(cleaned, outcomes) %}
-- Mark the held-out rows that cannot be scored.
SELECT
    pos,
    CASE WHEN outcome IN ('validation', 'test') AND is_eligible IS NOT TRUE THEN concat(outcome, '_aside') ELSE outcome END AS outcome
FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
{% endmacro %}

{% macro place(cleaned, outcomes, recency) %}
-- Such a row is context if a scored row of its user follows, and else it is dropped.
WITH held AS (
    SELECT pos, user_id, outcome, {{ recency }} AS place
    FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
),

ends AS (SELECT user_id, max(place) AS last_scored FROM held WHERE outcome IN ('validation', 'test') GROUP BY user_id)

SELECT
    pos,
    CASE outcome
        WHEN 'test_aside' THEN CASE WHEN place < last_scored THEN 'context' ELSE 'after_target' END
        WHEN 'validation_aside' THEN CASE WHEN place < last_scored THEN 'validation_context' ELSE 'validation_after_target' END
        ELSE outcome
    END AS outcome
FROM held LEFT JOIN ends USING (user_id)
{% endmacro %}
