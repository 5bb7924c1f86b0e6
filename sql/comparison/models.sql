{# Several models' tables on one task, as the `scores` of figures.sql. #}

{% macro scores(tables, metrics, grouped) %}
{% for table in tables %}
SELECT {{ 'segment' if grouped else '0 AS segment' }}, {{ loop.index0 }} AS model, NULL AS seed, "user" AS user_id, {{ metrics }}
FROM {{ table }}
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
{% endmacro %}

{% macro groups(table) %}
SELECT segment, min("group") AS label FROM {{ table }} GROUP BY segment ORDER BY segment
{% endmacro %}

{% macro users(table) %}
SELECT count(DISTINCT "user") AS users FROM {{ table }}
{% endmacro %}
