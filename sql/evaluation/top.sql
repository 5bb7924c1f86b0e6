{# From the `entries` of recommendations.sql to the first `k` items of each query.

   listed  cost                     place
   a       1     seen, so it goes
   ?       2     no item: a miss    1
   b       3                        2
   b       4     counted once #}
{% import "evaluation/candidates.sql" as rules %}

{% macro contenders(entries, queries, catalogue, seen, keys) %}
-- The entries that compete, each item at its best cost.
WITH competing AS (
    {{ rules.competing(entries, queries, none, catalogue, seen, keys) | trim | indent(4) }}
)

{{ once('competing') | trim }}
{% endmacro %}

{# An entry with no item_id is a miss, and takes a place each time that it occurs. #}
{% macro once(entries) %}
SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
FROM {{ entries }}
WHERE item_id IS NOT NULL
GROUP BY query_index, item_id
UNION ALL
SELECT query_index, item_id, listed, cost FROM {{ entries }} WHERE item_id IS NULL
{% endmacro %}

{# For an encoded split, `own_items` has the log's `own` id for each index, its `id`. #}
{% macro top(contenders, k, own_items=none) %}
-- The first items of each query. Equal costs go by the log's own id.
SELECT
    query_index, item_id, listed, cost,
    ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, {{ 'item_id' if own_items is none else 'own' }} NULLS LAST, listed NULLS LAST) AS place
FROM {{ contenders }}{% if own_items is not none %} LEFT JOIN {{ own_items }} ON item_id = id{% endif +%}
QUALIFY place <= {{ k }}
{% endmacro %}

{# A list that is final already, as a baseline's is. #}
{% macro of_places(places) %}
SELECT query_index, item_id, item_id AS listed, place AS cost, place FROM {{ places }}
{% endmacro %}
