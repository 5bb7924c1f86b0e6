{# What `eligible` adds to a protocol: only rows where that column, here `is_eligible`, is true are
   scored. `cleaned` is the events as no step has changed them. #}

{# Before leave_last_out, so that it counts eligible rows, or the sessions that have one. The user's
   first row comes along, to show that there is one before them. #}
{% macro candidates(events, cleaned, recency, session) %}
-- Only these rows can be a user's last ones.
WITH wanted AS (
    SELECT pos
    FROM {{ cleaned }}
{% if session is none %}
    WHERE is_eligible IS TRUE
{% else %}
    QUALIFY bool_or(is_eligible IS TRUE) OVER (PARTITION BY user_id, session_id)
{% endif %}
    UNION ALL
    SELECT pos
    FROM {{ events }}
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) = 1
)

SELECT * FROM {{ events }} SEMI JOIN wanted USING (pos)
{% endmacro %}

{# After leave_last_out. A user who has too few eligible rows stays in train. #}
{% macro from_targets_on(cleaned, outcomes, recency, session) %}
-- Hold out all that a user did from their first target on.
WITH placed AS (
    SELECT
        pos, user_id, outcome,
{% if session is none %}
        {{ recency }} AS place
{% else %}
        first_value({{ recency }}) OVER (
            PARTITION BY user_id, session_id ORDER BY {{ recency }} DESC
        ) AS place
{% endif %}
    FROM {{ cleaned }} LEFT JOIN {{ outcomes }} USING (pos)
),

starts AS (
    SELECT user_id, min(place) AS held_from, min(CASE WHEN outcome = 'test' THEN place END) AS test_from
    FROM placed
    WHERE outcome IN ('validation', 'test')
    GROUP BY user_id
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
    SELECT
        pos,
        outcome,
        bool_or(outcome IN ('validation', 'test')) OVER (
            PARTITION BY user_id ORDER BY {{ recency }} DESC
        ) AS precedes
    FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
)

SELECT
    pos,
    CASE outcome
        WHEN 'test_aside' THEN CASE WHEN precedes THEN 'context' ELSE 'after_target' END
        WHEN 'validation_aside' THEN CASE WHEN precedes THEN 'validation_context' ELSE 'validation_after_target' END
        ELSE outcome
    END AS outcome
FROM held
{% endmacro %}
