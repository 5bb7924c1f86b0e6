{# The histories of history.sql for users with many queries. Each history begins its user's next, so one
   timeline serves them all, and nothing grows with queries times rows.

   item  query_index  row_rank
   a                  1
   b                  2
         0            2          the first query's history is the first two rows
   c                  3
         1            3 #}
{% import "internal/dialect.sql" as dialect %}

{# `entries` are `visible` rows, or `seen` items. #}
{% macro timelines(entries, queries, value, whole) %}
-- Each user's rows and queries in one order, with the number of rows so far.
WITH mixed AS (
    SELECT user_id, moment, 1 AS is_row, {{ value }} AS value, NULL AS query_index
    FROM {{ entries }}
    UNION ALL
    SELECT user_id, moment, 0, NULL, query_index FROM {{ queries }}
)

SELECT
    user_id, value, query_index,
    count(nullif(is_row, 0)) OVER (
        PARTITION BY user_id ORDER BY {{ 'is_row DESC, ' if whole else '' }}moment NULLS FIRST{{ '' if whole else ', is_row' }} ROWS UNBOUNDED PRECEDING
    ) AS row_rank
FROM mixed
{% endmacro %}

{% macro lengths(timelines) %}
-- How many rows come before each query.
SELECT query_index, user_id, row_rank AS earlier FROM {{ timelines }} WHERE query_index IS NOT NULL
{% endmacro %}

{% macro sequences(timelines, lengths, max_length) %}
-- Each history as a list, oldest first.
{% if max_length is none %}
WITH users AS (
    SELECT user_id, {{ dialect.sorted_list('value', 'row_rank') }} AS items
    FROM {{ timelines }} SEMI JOIN {{ lengths }} USING (user_id)
    WHERE query_index IS NULL
    GROUP BY user_id
)

SELECT query_index, coalesce({{ dialect.slice('items', 1, 'earlier') }}, {{ dialect.list() }}) AS history
FROM {{ lengths }} LEFT JOIN users USING (user_id)
{% else %}
-- A timeline is cut into overlapping stretches of twice the length, so that no query copies all of it.
WITH wanted AS (
    SELECT *, {{ dialect.quotient('earlier', max_length) }} AS stretch, earlier - greatest(stretch - 1, 0) * {{ max_length }} AS last_place
    FROM {{ lengths }}
),

stretches AS (
    SELECT user_id, stretch, {{ dialect.sorted_list('value', 'row_rank') }} AS items
    FROM (
        SELECT user_id, value, row_rank, {{ dialect.each_of_two(dialect.quotient('(row_rank - 1)', max_length)) }} AS stretch
        FROM {{ timelines }}
        WHERE query_index IS NULL
    ) AS twice
    SEMI JOIN wanted USING (user_id, stretch)
    GROUP BY user_id, stretch
)

{% set first_place %}greatest(last_place - {{ max_length }}, 0) + 1{% endset %}
SELECT query_index, coalesce({{ dialect.slice('items', first_place, 'last_place') }}, {{ dialect.list() }}) AS history
FROM wanted LEFT JOIN stretches USING (user_id, stretch)
{% endif %}
{% endmacro %}
