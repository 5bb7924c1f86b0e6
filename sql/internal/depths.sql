{# For speed: most entries of a long list cannot change a figure, so a list is read only down to a `cutoff`.
   The results are those of the whole lists. `list_keys` are the columns that tell the lists apart. #}
{% import "internal/shortcuts.sql" as shortcuts %}

{% macro lengths(lists, list_keys, depth) %}
-- A row for each list, with the cost of its entry at this depth as the `cutoff`.
{% set counts = 'count(*) AS given, count(cost) AS ranked, max(cost) AS last_cost' %}
{% if depth is none or (depth <= 1000 and not spark) %}
SELECT {{ list_keys }}, {{ counts }}, {{ 'max(cost)' if depth is none else 'min(cost, ' ~ depth ~ ')[-1]' }} AS cutoff
FROM {{ lists }}
{% else %}
SELECT {{ list_keys }}, {{ counts }}, max(cost) FILTER (WHERE place <= {{ depth }}) AS cutoff
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY {{ list_keys }} ORDER BY cost) AS place FROM {{ lists }}) AS placed
{% endif %}
GROUP BY {{ list_keys }}
{% endmacro %}

{% macro cut(lists, list_keys, cutoffs, columns) %}
SELECT {{ columns }}
{% call shortcuts.matching('cost <= cutoff') %}{{ lists }} INNER JOIN (SELECT {{ list_keys }}, cutoff FROM {{ cutoffs }}) AS ends USING ({{ list_keys }}){% endcall +%}
{% endmacro %}

{% macro too_shallow(query_lists, list_keys, cutoffs, contenders, k) %}
-- The queries that have fewer than k items so far, and more on their list.
SELECT lists.*
FROM {{ query_lists }} AS lists
INNER JOIN {{ cutoffs }} USING ({{ list_keys }})
ANTI JOIN (SELECT query_index FROM {{ contenders }} GROUP BY query_index HAVING count(*) >= {{ k }}) AS full_lists USING (query_index)
WHERE cutoff < last_cost
{% endmacro %}

{% macro their_lists(lists, list_keys, query_lists) %}
SELECT * FROM {{ lists }} SEMI JOIN {{ query_lists }} USING ({{ list_keys }})
{% endmacro %}

{% macro deep_enough(contenders, too_shallow) %}
SELECT * FROM {{ contenders }} ANTI JOIN {{ too_shallow }} USING (query_index)
{% endmacro %}
