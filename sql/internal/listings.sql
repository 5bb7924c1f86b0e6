{# A task's steps in the shapes and orders in which Python hands them on. None decides anything. #}

{% macro sorted(step, columns, by) %}
SELECT {{ columns }} FROM {{ step }} ORDER BY {{ by }}
{% endmacro %}

{# `columns` are the log's, from each query's first scored row. #}
{% macro queries(queries, rows, per, columns) %}
SELECT queries.query_index, queries.user_id{{ ', queries.target_id' if per == 'target' and not spark else '' }}{% for name in columns %}, source.{{ name }} AS c{{ loop.index }}{% endfor +%}
FROM {{ queries }} AS queries
{% if columns %}
INNER JOIN {{ rows.view }} AS source ON queries.pos = source.{{ rows.position }}
{% endif %}
ORDER BY queries.query_index
{% endmacro %}

{# A score is found again from its cost, by the `order` of recommendations.sql. #}
{% macro top(top, queries, targets, order) %}
SELECT
    query_index, user_id, item_id, place AS rank,
    CAST({{ {'score': '-cost', 'whole': '~cost'}.get(order, 'NULL') }} AS DOUBLE) AS score,
    coalesce(relevance, 0) AS relevance
FROM {{ top }} INNER JOIN {{ queries }} USING (query_index) LEFT JOIN {{ targets }} USING (query_index, item_id)
ORDER BY query_index, place
{% endmacro %}

{# `columns` has the metric and the k of each. `segments` is set for groups, and `query_lists` if a query may lack a list. #}
{% macro by_query(figures, queries, own_users, segments, query_lists, rated, columns) %}
SELECT
    query_index, spelled{{ '' if segments is none else ', label' }},
    {{ 'true' if query_lists is none else 'bool_or(list_key IS NOT NULL)' }} AS listed,
{% if rated %}
    max(ratings) AS ratings,
{% endif %}
{% for name, k in columns %}
    CAST(max(CASE WHEN k = {{ k }} THEN {{ name }} END) AS DOUBLE) AS m{{ loop.index }}{{ '' if loop.last else ',' }}
{% endfor %}
FROM {{ figures }} INNER JOIN {{ queries }} USING (query_index) INNER JOIN {{ own_users }} ON user_id = id
{% if segments is not none %}
INNER JOIN (SELECT segment, min(label) AS label FROM {{ segments }} GROUP BY segment) AS labels USING (segment)
{% endif %}
{% if query_lists is not none %}
LEFT JOIN {{ query_lists }} USING (query_index)
{% endif %}
GROUP BY query_index, spelled{{ '' if segments is none else ', segment, label' }}
ORDER BY query_index{{ '' if segments is none else ', segment' }}
{% endmacro %}

{# A catalogue's bound on the log's clock. `instant` is in billionths of its own unit. #}
{% macro bounds(events, instant, times) %}
SELECT pos, {{ instant }} * {{ times }} AS instant FROM {{ events }}
{% endmacro %}

{# For NumPy: the instants of queries and periods as small numbers in the same order. #}
{% macro ticks(queries, catalogue, keys) %}
WITH instants AS (
    SELECT 'query' AS kind, query_index AS id, {{ keys.time }} AS instant FROM {{ queries }}
    UNION ALL
    SELECT 'opens', item_id, opens FROM {{ catalogue }}
    UNION ALL
    SELECT 'closes', item_id, closes FROM {{ catalogue }}
)

SELECT kind, id, DENSE_RANK() OVER (ORDER BY instant) AS tick FROM instants ORDER BY kind, id, tick
{% endmacro %}

{% macro entries(timelines) %}
SELECT user_id, value FROM {{ timelines }} WHERE query_index IS NULL ORDER BY user_id, row_rank
{% endmacro %}

{% macro column(name) %}{{ name }}{% endmacro %}

{% macro in_fold(name, fold) %}CAST({{ name }} AS BIGINT) = {{ fold }}{% endmacro %}

{% macro items(step) %}
SELECT DISTINCT item_id FROM {{ step }}
{% endmacro %}

{% macro values(events) %}
SELECT count(DISTINCT value) AS size FROM {{ events }}
{% endmacro %}

{% macro candidates(queries, candidates) %}
SELECT coalesce(list(item_id ORDER BY item_id) FILTER (WHERE item_id IS NOT NULL), []) AS candidates
FROM {{ queries }} LEFT JOIN {{ candidates }} USING (query_index)
GROUP BY query_index
ORDER BY query_index
{% endmacro %}

{% macro users(queries) %}
SELECT count(DISTINCT user_id) AS users FROM {{ queries }}
{% endmacro %}

{% macro timed(events) %}
SELECT * FROM {{ events }} WHERE ts IS NOT NULL
{% endmacro %}

{# As the exports read histories. #}
{% macro by_target(sequences) %}
SELECT query_index AS target_id, history FROM {{ sequences }}
{% endmacro %}
