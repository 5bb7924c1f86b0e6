{# A task's queries. Each asks for one ranked list, for a user at the moment of its first scored row.

   user  item  time  part    per='user'   per='target'
   ann   a     1     train
   ann   b     2     test    query 0      query 0
   ann   c     3     test    query 0      query 1

   The steps run in the order of this file, and each can read an earlier one by its name. `moment` is
   `recency` as a value that a table can hold. A `per` that is neither of those two is a column, which
   comes as `per_value`. #}
{% import "internal/dialect.sql" as dialect %}
{% import "shared/draw.sql" as draw %}

{# `grades` has the user's `relevance` for each row, as `derived`. A target_id is a row's place in its part. #}
{% macro scored(labelled, grades, moment, keys, part, per, sample, seed) %}
-- The rows of the part, each with the key of its query.
WITH numbered AS (
    SELECT *, {{ dialect.target_id() }} AS target_id FROM {{ labelled }} WHERE part = {{ part }}
)

SELECT
    numbered.*,
    {{ moment }} AS moment,
    {{ '0' if per == 'user' else 'target_id' if per == 'target' else 'per_value' }} AS query_key,
{% if sample is not none %}
    {{ draw.number('sample', seed, keys.user) | indent(4) }} AS draw,
{% endif %}
{% if grades is none %}
    CAST(1 AS DOUBLE) AS relevance
FROM numbered
{% else %}
    coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
FROM numbered LEFT JOIN {{ grades }} USING (pos)
{% endif %}
{% endmacro %}

{% macro queries(scored, per, sample) %}
-- One row for each query that has a relevant item.
WITH firsts AS (
    SELECT
        user_id,
        query_key,
        min(moment) AS moment,
        min(ts) AS ts,
        min_by(pos, moment) AS pos,
        min_by(target_id, moment) AS target_id
    FROM {{ scored }}
    GROUP BY user_id, query_key
    HAVING max(relevance) > 0
)

SELECT {{ dialect.place(dialect.target_order('query_key') if per == 'target' else 'user_id, query_key') }} AS query_index, *
FROM firsts
{% if sample is not none %}
SEMI JOIN (
    SELECT user_id
    FROM (SELECT DISTINCT user_id, draw FROM {{ scored }} WHERE relevance > 0) AS users
    {{ dialect.first_rows('draw, user_id', sample) }}
) AS sampled USING (user_id)
{% endif %}
{% endmacro %}

{# Some rows are one event with a query's own, and would give its answer away: those of its user that have the
   `same` columns. For a copy these are the time and the item, and for a basket the time and the session. #}
{% macro before_same(queries, scored, allowed, same) %}
-- Move each query's moment back to the first of those rows.
WITH firsts AS (
    SELECT user_id, {{ same }}, min(moment) AS first_moment
    FROM {{ allowed }} SEMI JOIN {{ scored }} USING (user_id, {{ same }})
    GROUP BY user_id, {{ same }}
),

starts AS (
    SELECT user_id, query_key, min(first_moment) AS first_moment
    FROM {{ scored }} INNER JOIN firsts USING (user_id, {{ same }})
    GROUP BY user_id, query_key
)

SELECT query_index, user_id, query_key, least(moment, first_moment) AS moment, ts, pos, target_id
FROM {{ queries }} LEFT JOIN starts USING (user_id, query_key)
{% endmacro %}

{% macro answers(scored, queries) %}
-- The scored rows of each query.
SELECT query_index, scored.pos, item_id, relevance
FROM {{ scored }} AS scored INNER JOIN {{ queries }} USING (user_id, query_key)
{% endmacro %}

{# Where `answers` are `grouped` (groups.sql), a query has targets in each segment. #}
{% macro targets(answers, grouped) %}
{% set list = 'query_index, segment' if grouped else 'query_index' %}
-- Each query's relevant items, with their places in the best list there is.
SELECT
    {{ list }},
    item_id,
    max(relevance) AS relevance,
    ROW_NUMBER() OVER (PARTITION BY {{ list }} ORDER BY max(relevance) DESC, item_id) AS ideal_place
FROM {{ answers }}
WHERE relevance > 0
GROUP BY {{ list }}, item_id
{% endmacro %}
