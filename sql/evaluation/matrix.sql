{# The cells of a matrix of users, or queries, by items. #}

{# A cell for each of the `entries` that has both ids: 1, or the value of `column`. #}
{% macro cells(entries, axis, rows, column) %}
SELECT
    entries.{{ axis }},
    entries.item_id,
    CAST({% if column %}nullif(CAST(source.{{ column }} AS DOUBLE), 'NaN'){% else %}1{% endif %} AS DOUBLE) AS value
FROM {{ entries }} AS entries
{% if column %}
INNER JOIN {{ rows.view }} AS source ON entries.pos = source.{{ rows.position }}
{% endif %}
WHERE entries.user_id IS NOT NULL AND entries.item_id IS NOT NULL
{% if column %}
ORDER BY entries.pos
{% endif %}
{% endmacro %}

{# The same cells for users with many queries, which share their rows: each query takes an item's running
   total at its moment, so nothing grows with queries times rows. A total that misses a value is NULL. #}
{% macro running_cells(visible, queries, rows, column) %}
WITH totals AS (
    SELECT
        user_id, item_id, moment,
        CASE WHEN bool_and(value IS NOT NULL) OVER so_far THEN sum(value) OVER so_far END AS value
    FROM ({{ cells(visible, 'pos', rows, column) | indent(4) }}) AS single
    INNER JOIN {{ visible }} USING (pos, item_id)
    WINDOW so_far AS (PARTITION BY user_id, item_id ORDER BY moment)
),

pairs AS (
    SELECT query_index, user_id, item_id, moment
    FROM {{ queries }} INNER JOIN (SELECT DISTINCT user_id, item_id FROM totals) AS seen USING (user_id)
)

SELECT query_index, pairs.item_id, value
FROM pairs
ASOF JOIN totals ON pairs.user_id = totals.user_id AND pairs.item_id = totals.item_id AND pairs.moment > totals.moment
{% endmacro %}
