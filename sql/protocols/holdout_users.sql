{# Whole users leave train: the `test` share with the smallest draws, or with by='newest' the latest
   arrivals, and then the `validation` share. The earliest floor(rows * fold_in) rows of each are
   context, and the rest are scored. A user with no context row, though `fold_in` is above 0, is
   dropped. #}
{% import "shared/draw.sql" as draw %}
{% import "shared/order.sql" as order %}

{% macro draws(events, keys, seed) %}
-- Each user, with a seeded draw.
SELECT
    user_id,
    count(*) AS row_count,
    min(ts) AS arrival,
    {{ draw.number('user', seed, keys.user) }} AS draw
FROM {{ events }}
GROUP BY user_id
{% endmacro %}

{% macro held(draws, test, validation, by) %}
-- The users who are held out.
WITH sizes AS (
    SELECT ceil(count(*) * {{ test }}) AS test_users, ceil(count(*) * {{ validation }}) AS validation_users
    FROM {{ draws }}
),

ranked AS (
    {{ order.ranked(draws, ['-arrival', 'draw', 'user_id'] if by == 'newest' else ['draw', 'user_id']) }}
)

SELECT user_id, row_count, CASE WHEN row_rank <= test_users THEN 'test' ELSE 'validation' END AS part
FROM ranked CROSS JOIN sizes
WHERE row_rank <= test_users + validation_users
{% endmacro %}

{% macro outcomes(events, held, recency, fold_in) %}
-- Their earliest rows are context, and the rest are scored.
WITH timelines AS (
    SELECT
        pos,
        part,
        floor(row_count * {{ fold_in }}) AS context_rows,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS row_rank
    FROM {{ events }} INNER JOIN {{ held }} USING (user_id)
)

SELECT
    pos,
    CASE
        WHEN row_rank > context_rows AND (context_rows > 0 OR {{ fold_in }} = 0) THEN part
        WHEN part = 'test' AND context_rows > 0 THEN 'context'
        WHEN part = 'test' THEN 'short_user'
        WHEN context_rows > 0 THEN 'validation_context'
        ELSE 'validation_short_user'
    END AS outcome
FROM timelines
{% endmacro %}
