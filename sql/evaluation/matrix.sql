{# A cell for each row of a part that has both ids: 1, or the value of `column`. #}
SELECT
    entries.user_id,
    entries.item_id,
    CAST({% if column %}nullif(CAST(source.{{ column }} AS DOUBLE), 'NaN'){% else %}1{% endif %} AS DOUBLE) AS value
FROM {{ labelled }} AS entries
{% if column %}
INNER JOIN {{ rows.view }} AS source ON entries.pos = source.{{ rows.position }}
{% endif %}
WHERE entries.part = {{ part }} AND entries.user_id IS NOT NULL AND entries.item_id IS NOT NULL
{% if column %}
ORDER BY entries.pos
{% endif %}
