{# What `target` adds to a cut in time: of a user's rows in a held-out window, only one row or one
   session is scored. Rows before it are context, and rows after it are dropped. In validation's
   window both carry its name, so that a refit can return them to train. #}
{% import "shared/draw.sql" as draw %}

{# A step of its own: a join that feeds a window keeps the memory that the window needs to spill. #}
{% macro held(cleaned, outcomes, moment) %}
-- The rows in the held-out windows.
SELECT *, {{ moment }} AS moment
FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
WHERE outcome IN ('validation', 'test')
{% endmacro %}

{% macro sessions(held) %}
-- All rows of a session count as of the moment of its last.
SELECT
    pos, user_id, outcome,
    first_value(moment) OVER (PARTITION BY user_id, outcome, session_id ORDER BY moment DESC) AS moment
FROM {{ held }}
{% endmacro %}

{% macro chosen(held, keys, target, seed) %}
-- The moment to score in each user's window.
{% if target == 'random' %}
{% set arrival %}min({{ keys.time }}) OVER (PARTITION BY user_id, outcome){% endset %}
SELECT user_id, outcome, moment AS target_moment
FROM {{ held }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, outcome ORDER BY moment)
    = 1 + {{ draw.number('target', seed, [keys.user, arrival]) | indent(4) }} % count(*) OVER (PARTITION BY user_id, outcome)
{% else %}
SELECT user_id, outcome, {{ 'min' if target in ('first', 'first_session') else 'max' }}(moment) AS target_moment
FROM {{ held }}
GROUP BY user_id, outcome
{% endif %}
{% endmacro %}

{% macro scored(held, chosen, outcomes) %}
-- Score the rows at that moment.
SELECT
    pos,
    CASE
        WHEN moment = target_moment THEN outcome
        WHEN outcome = 'test' AND moment < target_moment THEN 'context'
        WHEN outcome = 'test' THEN 'after_target'
        WHEN moment < target_moment THEN 'validation_context'
        ELSE 'validation_after_target'
    END AS outcome
FROM {{ held }} INNER JOIN {{ chosen }} USING (user_id, outcome)
UNION ALL
SELECT pos, outcome FROM {{ outcomes }} WHERE outcome NOT IN ('validation', 'test')
{% endmacro %}
