{# Tests on users whom the model never saw. Whole users leave train, and the first rows of each are context,
   from which the model predicts the rest. With test=0.5 and by='newest':

       user  item  ts  fold_in=0.8  fold_in=0.5  fold_in=0
       ann   tea   1   train        train        train
       ann   mug   2   train        train        train
       bob   tea   3   context      context      test
       bob   mug   4   context      test         test
       bob   pot   5   test         test         test

   The `test` share or number of users with the smallest draws leave, or with by='newest' the latest
   arrivals, and then those for `validation`. floor(rows * fold_in) rows of each are context: the earliest,
   or with fold_in_by='random' those with the smallest draws. The rest are scored. A user with no context
   row, though `fold_in` is above 0, is dropped.

   Sessions, `stable` and `eligible` are in shared/. #}
{% import "shared/draw.sql" as draw %}
{% import "shared/order.sql" as order %}

{% macro draws(events, keys, seed) %}
-- Each user, with a seeded draw.
SELECT
    user_id,
    min(ts) AS arrival,
    {{ draw.number('user', seed, keys.user) | indent(4) }} AS draw
FROM {{ events }}
GROUP BY user_id
{% endmacro %}

{% macro how_many(share, count) -%}
{% if count is used %}coalesce({{ count }}, ceil(count(*) * {{ share }}))
{%- else %}ceil(count(*) * {{ share }}){% endif %}
{%- endmacro %}

{% macro held(draws, test, test_count, validation, validation_count, validated, by) %}
-- The users who are held out.
WITH sizes AS (
    SELECT
        {{ how_many(test, test_count) }} AS test_users,
        test_users{% if validated is used %} + {{ how_many(validation, validation_count) }}{% endif %} AS held_users
    FROM {{ draws }}
),

ranked AS (
    {{ order.ranked(draws, ['-arrival', 'draw', 'user_id'] if by == 'newest' else ['draw', 'user_id']) }}
)

SELECT user_id, {% if validated is used %}CASE WHEN row_rank <= test_users THEN 'test' ELSE 'validation' END{% else %}'test'{% endif %} AS outcome
FROM ranked CROSS JOIN sizes
WHERE row_rank <= held_users
{% endmacro %}

{% macro all_scored(events, held) %}
-- With no fold-in, all their rows are scored.
SELECT pos, outcome FROM {{ events }} INNER JOIN {{ held }} USING (user_id)
{% endmacro %}

{% macro in_time(events, held, recency) %}
-- Their rows, the earliest first.
SELECT
    pos, user_id, outcome AS part,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS row_rank
FROM {{ events }} INNER JOIN {{ held }} USING (user_id)
{% endmacro %}

{% macro by_draw(events_with_rest, held, keys, seed) %}
-- Their rows, in the order of seeded draws.
WITH theirs AS (SELECT * FROM {{ events_with_rest }} SEMI JOIN {{ held }} USING (user_id)),

drawn AS (
    {{ draw.rows('theirs', keys, seed) | indent(4) }}
)

SELECT pos, user_id, outcome AS part, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
FROM drawn INNER JOIN {{ held }} USING (user_id)
{% endmacro %}

{% macro outcomes(timelines, fold_in, validated) %}
-- The first of them are context, and the rest are scored.
WITH sized AS (
    SELECT *, floor(count(*) OVER (PARTITION BY user_id) * {{ fold_in }}) AS context_rows FROM {{ timelines }}
)

SELECT
    pos,
    CASE
        WHEN row_rank > context_rows AND context_rows > 0 THEN part
        WHEN part = 'test' AND context_rows > 0 THEN 'context'
        WHEN part = 'test' THEN 'short_user'
{% if validated is used %}
        WHEN context_rows > 0 THEN 'validation_context'
        ELSE 'validation_short_user'
{% endif %}
    END AS outcome
FROM sized
{% endmacro %}
