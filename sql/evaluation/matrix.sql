{# The axes and cells of a matrix of users, or queries, by items. #}

{% macro part(labelled, part) %}
SELECT pos, user_id, item_id FROM {{ labelled }} WHERE part = {{ part }}
{% endmacro %}

{% macro users(entries) %}
SELECT DISTINCT user_id FROM {{ entries }} WHERE user_id IS NOT NULL ORDER BY user_id
{% endmacro %}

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
