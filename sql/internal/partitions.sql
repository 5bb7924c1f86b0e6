{# A folder with a partition for each part lists test before train. The order of the input settles ties,
   so its rows get new positions, with the parts in the order in which they happen. #}

{% macro places(rows, column) %}
-- Each row's place, once the parts are in their order.
SELECT
    {{ rows.position }} AS pos,
    ROW_NUMBER() OVER (
        ORDER BY list_position(['train', 'context', 'validation', 'test'], lower(CAST({{ column }} AS STRING))), {{ rows.position }}
    ) - 1 AS place
FROM {{ rows.view }}
{% endmacro %}

{% macro rows(rows, places) %}
-- The rows in that order.
SELECT source.* REPLACE (places.place AS {{ rows.position }})
FROM {{ rows.view }} AS source INNER JOIN {{ places }} AS places ON source.{{ rows.position }} = places.pos
ORDER BY places.place
{% endmacro %}

{% macro outcomes(step, places) %}
-- A step's outcomes in that order.
SELECT place AS pos, outcome FROM {{ step }} INNER JOIN {{ places }} USING (pos)
{% endmacro %}
