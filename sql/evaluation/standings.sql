{# Where each relevant item stands among the `contenders` of top.sql: how many are `above` it, and how many are
   `equal` to it, itself included. The accuracy metrics need no more than these two counts.

   item  cost  relevant   above  equal   with 'id'   'worst'   'best'
   a     1
   b     2
   c     2     yes        1      3       2, 1        3, 1      1, 1
   d     2 #}

{# `equal_scores` is the rule for equal costs, as an expression. With 'mean' they stay equal. #}
{% macro standings(contenders, targets, equal_scores, own_items=none) %}
{% set best_first = 'PARTITION BY query_index ORDER BY cost NULLS FIRST, own_id NULLS LAST, handicap' %}
{% set by_own_id = own_items is not none and equal_scores == 'id' %}
-- Count the items above each relevant one, and those that tie with it.
WITH spans AS (
    SELECT query_index, min(cost) AS best_cost, max(cost) AS worst_cost
    FROM {{ contenders }} SEMI JOIN {{ targets }} USING (query_index, item_id)
    GROUP BY query_index
),

-- Items above all relevant ones need no order, and make one count.
counts AS (
    SELECT
        query_index,
        CASE WHEN cost >= best_cost THEN cost END AS cost,
        CASE WHEN cost >= best_cost AND {{ equal_scores }} = 'id' THEN {{ 'own' if by_own_id else 'item_id' }} END AS own_id,
        CASE WHEN relevance > 0 THEN item_id END AS item_id,
        coalesce(relevance, 0) * CASE {{ equal_scores }} WHEN 'worst' THEN 1 WHEN 'best' THEN -1 ELSE 0 END AS handicap,
        count(*) AS items
    FROM {{ contenders }}
    INNER JOIN spans USING (query_index)
    LEFT JOIN {{ targets }} USING (query_index, item_id)
{% if by_own_id %}
    LEFT JOIN {{ own_items }} ON item_id = id
{% endif %}
    WHERE cost <= worst_cost
    GROUP BY 1, 2, 3, 4, 5
),

totals AS (
    SELECT
        query_index, item_id,
        CAST(sum(items) OVER ({{ best_first }} RANGE UNBOUNDED PRECEDING) AS BIGINT) AS at_or_above,
        CAST(sum(items) OVER ({{ best_first }} RANGE CURRENT ROW) AS BIGINT) AS equal
    FROM counts
)

SELECT query_index, item_id, at_or_above - equal AS above, equal FROM totals WHERE item_id IS NOT NULL
{% endmacro %}

{# For auc, which knows only candidates, and leaves ties as they are. `reachable` are the targets that compete.
   One that the list lacks has no `equal`, and all listed items above it. #}
{% macro among_candidates(contenders, reachable) %}
WITH listed_items AS (SELECT * FROM {{ contenders }} WHERE item_id IS NOT NULL),

lengths AS (SELECT query_index, count(*) AS listed FROM listed_items GROUP BY query_index)

SELECT query_index, coalesce(above, listed, 0) AS above, equal
FROM {{ reachable }}
LEFT JOIN (
    {{ standings('listed_items', reachable, "'mean'") | trim | indent(4) }}
) AS standings USING (query_index, item_id)
LEFT JOIN lengths USING (query_index)
{% endmacro %}
