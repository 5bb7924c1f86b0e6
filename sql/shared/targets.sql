{# What `target` adds to a cut in time: of a user's rows in a held-out window, only one row or one
   session is scored. Rows before it are context, and rows after it are dropped. In validation's
   window both carry its name, so that a refit can return them to train. #}
{% import "shared/draw.sql" as draw %}

{# A step of its own: a join that feeds a window keeps the memory that the window needs to spill. #}
{% macro held(cleaned, outcomes) %}
-- The rows in the held-out windows.
SELECT * FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos) WHERE outcome IN ('validation', 'test')
{% endmacro %}

{% macro row(held, recency, keys, target, seed) %}
-- The rows of each window in order, and the rank of the one to score.
SELECT
    pos,
    outcome AS part,
    ROW_NUMBER() OVER (PARTITION BY user_id, outcome ORDER BY {{ recency }}) AS row_rank,
{% if target == 'first' %}
    1 AS target_rank
{% elif target == 'last' %}
    count(*) OVER (PARTITION BY user_id, outcome) AS target_rank
{% else %}
{% set arrival %}min({{ keys.time }}) OVER (PARTITION BY user_id, outcome){% endset %}
    1 + {{ draw.number('target', seed, [keys.user, arrival]) | indent(4) }} % count(*) OVER (PARTITION BY user_id, outcome) AS target_rank
{% endif %}
FROM {{ held }}
{% endmacro %}

{% macro session(held, recency, target) %}
-- The sessions of each window in the order of their last rows, and the rank of the one to score.
WITH ends AS (
    SELECT
        pos, user_id, outcome AS part,
        first_value({{ recency }}) OVER (
            PARTITION BY user_id, outcome, session_id ORDER BY {{ recency }} DESC
        ) AS last_row
    FROM {{ held }}
),

ranked AS (
    SELECT *, DENSE_RANK() OVER (PARTITION BY user_id, part ORDER BY last_row) AS row_rank FROM ends
)

SELECT pos, part, row_rank, {{ '1' if target == 'first_session' else 'max(row_rank) OVER (PARTITION BY user_id, part)' }} AS target_rank
FROM ranked
{% endmacro %}

{% macro scored(windows, outcomes) %}
-- Score what has that rank.
SELECT
    pos,
    CASE
        WHEN row_rank = target_rank THEN part
        WHEN part = 'test' AND row_rank < target_rank THEN 'context'
        WHEN part = 'test' THEN 'after_target'
        WHEN row_rank < target_rank THEN 'validation_context'
        ELSE 'validation_after_target'
    END AS outcome
FROM {{ windows }}
UNION ALL
SELECT pos, outcome FROM {{ outcomes }} WHERE outcome NOT IN ('validation', 'test')
{% endmacro %}
