{# For speed: a list may be far longer than k, so only its entries down to some depth are tried. The queries
   that are then short of k are tried again, deeper. The result is that of evaluation/top.sql on whole lists. #}
{% import "internal/shortcuts.sql" as shortcuts %}

{# Each list's size and costs. None of its first `depth` entries costs more than `worst`. #}
{% macro extents(lists, depth) %}
{% if depth is none or (depth <= 1000 and not spark) %}
{{ shallow(lists, depth) }}
{% else %}
SELECT
    list_user, list_key, count(*) AS given, count(cost) AS costed, min(cost) AS least_cost, max(cost) AS greatest_cost,
    max(cost) FILTER (WHERE place <= {{ depth }}) AS worst
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY list_user, list_key ORDER BY cost) AS place FROM {{ lists }}) AS placed
GROUP BY list_user, list_key
{% endif %}
{% endmacro %}

{% macro shallow(lists, depth) %}
SELECT
    list_user, list_key, count(*) AS given, count(cost) AS costed, min(cost) AS least_cost, max(cost) AS greatest_cost,
    {{ 'max(cost)' if depth is none else 'min(cost, ' ~ depth ~ ')[-1]' }} AS worst
FROM {{ lists }}
GROUP BY list_user, list_key
{% endmacro %}

{# `names` leaves out a key that all lists share, since a join on one small number is much the faster. #}
{% macro near(lists, extents, names) %}
SELECT *
{% call shortcuts.matching('cost <= worst') %}{{ lists }} INNER JOIN (SELECT {{ names }}, worst FROM {{ extents }}) AS ends USING ({{ names }}){% endcall +%}
{% endmacro %}

{% macro short(asked, extents, contenders, k) %}
SELECT query_index, list_user, list_key
FROM {{ asked }}
INNER JOIN {{ extents }} USING (list_user, list_key)
ANTI JOIN (SELECT query_index FROM {{ contenders }} GROUP BY query_index HAVING count(*) >= {{ k }}) AS full_lists USING (query_index)
WHERE worst < greatest_cost
{% endmacro %}

{% macro their_lists(lists, asked) %}
SELECT * FROM {{ lists }} SEMI JOIN {{ asked }} USING (list_user, list_key)
{% endmacro %}

{% macro settled(contenders, asked) %}
SELECT * FROM {{ contenders }} ANTI JOIN {{ asked }} USING (query_index)
{% endmacro %}

{# A list that lacks a key or a cost, which is quicker to find here than among its rows. #}
{% macro gaps(extents) %}
SELECT 1 AS found FROM {{ extents }} WHERE list_user IS NULL OR list_key IS NULL OR costed < given LIMIT 1
{% endmacro %}

{# A baseline's entries, less those whose item no query can have, which each would else pass over. #}
{% macro ever_available(lists, catalogue, queries, keys) %}
WITH span AS (SELECT min({{ keys.time }}) AS earliest, max({{ keys.time }}) AS latest FROM {{ queries }})

SELECT *
FROM {{ lists }}
SEMI JOIN (
    SELECT item_id AS listed FROM {{ catalogue }} CROSS JOIN span WHERE opens <= latest AND earliest < closes
) AS available USING (listed)
{% endmacro %}
