{# Groups of the `answers` of queries.sql, for `by`. Each of the first four gives a row's `label`, and a
   `value` that puts the groups in order. #}
{% import "evaluation/history.sql" as history %}

{% macro history_length(answers, lengths) %}
SELECT
    pos,
    CASE WHEN earlier = 0 THEN 1 WHEN earlier < 5 THEN 2 WHEN earlier < 20 THEN 3 WHEN earlier < 100 THEN 4 ELSE 5 END AS value,
    ['0', '1-4', '5-19', '20-99', '100+'][value] AS label
FROM {{ answers }} INNER JOIN {{ lengths }} USING (query_index)
{% endmacro %}

{% macro item_popularity(answers, train_items) %}
SELECT pos, CASE WHEN is_head THEN 1 WHEN NOT is_head THEN 2 ELSE 3 END AS value, ['head', 'tail', 'cold'][value] AS label
FROM {{ answers }} LEFT JOIN {{ train_items }} USING (item_id)
{% endmacro %}

{% macro repeat(answers, queries, seen_items) %}
SELECT answers.pos, {{ history.has_seen('seen') }} AS value, CASE WHEN value THEN 'repeat' ELSE 'new' END AS label
FROM {{ answers }} AS answers
INNER JOIN {{ queries }} AS queries USING (query_index)
LEFT JOIN {{ seen_items }} AS seen USING (user_id, item_id)
{% endmacro %}

{% macro column(answers, events) %}
SELECT pos, value, CAST(value AS STRING) AS label FROM {{ events }} SEMI JOIN {{ answers }} USING (pos)
{% endmacro %}

{% macro segments(answers, groups) %}
SELECT answers.*, label, DENSE_RANK() OVER (ORDER BY value) AS segment
FROM {{ answers }} AS answers INNER JOIN {{ groups }} USING (pos)
{% endmacro %}
