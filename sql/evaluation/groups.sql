{# Groups of scored rows, for `by`. Each of the first four gives a row's `label`, and a `value` that
   puts the groups in order. #}

{% macro history_length(scored, history) %}
SELECT
    pos,
    CASE WHEN size IS NULL THEN 1 WHEN size < 5 THEN 2 WHEN size < 20 THEN 3 WHEN size < 100 THEN 4 ELSE 5 END AS value,
    ['0', '1-4', '5-19', '20-99', '100+'][value] AS label
FROM {{ scored }} LEFT JOIN (SELECT user_id, count(*) AS size FROM {{ history }} GROUP BY user_id) AS users USING (user_id)
{% endmacro %}

{# The head is the fifth of train's items with the most rows, and those that tie with its last. #}
{% macro item_popularity(scored, labelled) %}
WITH items AS (
    SELECT item_id, 5 * (rank() OVER (ORDER BY count(*) DESC) - 1) < count(*) OVER () AS is_head
    FROM {{ labelled }}
    WHERE part = 'train'
    GROUP BY item_id
)

SELECT pos, CASE WHEN is_head THEN 1 WHEN NOT is_head THEN 2 ELSE 3 END AS value, ['head', 'tail', 'cold'][value] AS label
FROM {{ scored }} LEFT JOIN items USING (item_id)
{% endmacro %}

{% macro repeat(scored, seen) %}
SELECT pos, met IS NOT NULL AS value, CASE WHEN met THEN 'repeat' ELSE 'new' END AS label
FROM {{ scored }} LEFT JOIN (SELECT DISTINCT user_id, item_id, true AS met FROM {{ seen }}) AS pairs USING (user_id, item_id)
{% endmacro %}

{% macro column(scored, events) %}
SELECT pos, value, CAST(value AS STRING) AS label FROM {{ events }} SEMI JOIN {{ scored }} USING (pos)
{% endmacro %}

{% macro segments(scored, groups) %}
SELECT scored.*, label, dense_rank() OVER (ORDER BY value) AS segment
FROM {{ scored }} AS scored INNER JOIN {{ groups }} USING (pos)
{% endmacro %}

{% macro labels(segments) %}
SELECT segment, min(label) AS label FROM {{ segments }} GROUP BY segment
{% endmacro %}

{# A row for each list in each segment, with a column for each metric and k. #}
{% macro wide(per_list, columns, labels) %}
SELECT
{% for name, (metric, k) in columns.items() %}
    min({{ metric }}) FILTER (WHERE k = {{ k }}) AS {{ name }},
{% endfor %}
    CAST(user_id AS STRING) AS "user"{{ '' if labels is none else ', segment, label AS "group"' }}
FROM {{ per_list }}{% if labels is not none %} INNER JOIN {{ labels }} USING (segment){% endif +%}
GROUP BY user_id, target_id{{ '' if labels is none else ', segment, label' }}
{% endmacro %}
