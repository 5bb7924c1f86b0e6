{# What `target` adds to a cut in time: of a user's rows in a held-out window, only the first, the
   last or a random one is scored. Rows before it are context, and rows after it are dropped. In
   validation's window both carry its name, so that a refit can return them to train. #}
{% import "shared/draw.sql" as draw %}
-- Score one row of each user in each window.
WITH windows AS (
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
        1 + {{ draw.number('target', seed, [keys.user, arrival]) }}
            % count(*) OVER (PARTITION BY user_id, outcome) AS target_rank
{% endif %}
    FROM {{ events }} INNER JOIN {{ outcomes }} USING (pos)
    WHERE outcome IN ('validation', 'test')
)

SELECT
    pos,
    CASE
        WHEN row_rank = target_rank THEN part
        WHEN part = 'test' AND row_rank < target_rank THEN 'context'
        WHEN part = 'test' THEN 'after_target'
        WHEN row_rank < target_rank THEN 'validation_context'
        ELSE 'validation_after_target'
    END AS outcome
FROM windows
UNION ALL
SELECT pos, outcome FROM {{ outcomes }} WHERE outcome NOT IN ('validation', 'test')
