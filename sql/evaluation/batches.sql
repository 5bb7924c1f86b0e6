{# Pieces of a result that need not fit in memory. #}

{% macro rows(step, start, length) %}
SELECT * FROM {{ step }} LIMIT {{ length }} OFFSET {{ start }}
{% endmacro %}

{% macro targets(step, start, stop) %}
SELECT * FROM {{ step }} WHERE target_id >= {{ start }} AND target_id < {{ stop }} ORDER BY target_id
{% endmacro %}

{# The first target of each run whose histories hold about `items` items. #}
{% macro starts(targets, max_length, items) %}
SELECT min(target_id) AS target_id
FROM (
    SELECT target_id, sum(least(earlier, {{ max_length }})) OVER (ORDER BY target_id) // {{ items }} AS batch FROM {{ targets }}
) AS sizes
GROUP BY batch
ORDER BY batch
{% endmacro %}
