{# Pieces of a result that need not fit in memory. #}

{% macro rows(step, start, length) %}
SELECT * FROM {{ step }} LIMIT {{ length }} OFFSET {{ start }}
{% endmacro %}

{% macro between(step, column, start, stop) %}
SELECT * FROM {{ step }} WHERE {{ column }} >= {{ start }} AND {{ column }} < {{ stop }} ORDER BY {{ column }}
{% endmacro %}

{# The first query of each run whose histories hold about `items` items. #}
{% macro starts(lengths, max_length, items) %}
SELECT min(query_index) AS query_index
FROM (
    SELECT query_index, sum(least(earlier, {{ max_length }})) OVER (ORDER BY query_index) // {{ items }} AS batch FROM {{ lengths }}
) AS sizes
GROUP BY batch
ORDER BY batch
{% endmacro %}
