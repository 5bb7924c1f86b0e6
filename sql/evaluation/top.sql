{# From lists (recommendations.sql) to the first `k` items of each query.

   listed  cost                     place
   a       1     seen, so it goes
   ?       2     no item: a miss    1
   b       3                        2
   b       4     counted once #}
{% import "evaluation/candidates.sql" as rules %}

{# A list that is `dated` has entries that hold only from the moment `since` until `until`. #}
{% macro contenders(lists, items, asked, queries, candidates, catalogue, seen, keys, dated) %}
{% set columns = 'query_index, item_id, listed, cost' ~ (', since, until' if dated else '') %}
-- The entries of each query's list that compete, each item at its best cost.
WITH named AS (SELECT * FROM {{ lists }} LEFT JOIN {{ items }} USING (listed)),

{% if candidates is none %}
entries AS (SELECT {{ columns }} FROM {{ asked }} INNER JOIN named USING (list_user, list_key)),
{% else %}
-- A long list may serve many queries, so it is looked up by their few candidates.
wanted AS {{ '' if spark else 'MATERIALIZED ' }}(SELECT * FROM {{ candidates }} INNER JOIN {{ asked }} USING (query_index)),

entries AS (
    SELECT {{ columns }} FROM wanted INNER JOIN named USING (list_user, list_key, item_id)
    UNION ALL
    SELECT {{ columns }} FROM {{ asked }} INNER JOIN named USING (list_user, list_key) WHERE item_id IS NULL
),
{% endif %}

offered AS (
    SELECT query_index, item_id, listed, cost
    FROM entries
{% if dated %}
    INNER JOIN {{ queries }} USING (query_index)
    WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
{% endif %}
),

competing AS (
    {{ rules.competing('offered', queries, none, catalogue, seen, keys) | trim | indent(4) }}
)

SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
FROM competing
WHERE item_id IS NOT NULL
GROUP BY query_index, item_id
UNION ALL
SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
{% endmacro %}

{# Equal costs go by the id as it was given, after `equal_scores` has put the relevant items last or first. #}
{% macro top(contenders, targets, k, equal_scores) %}
{% set by_relevance = {'id': '', 'worst': 'coalesce(relevance, 0), ', 'best': 'coalesce(relevance, 0) DESC, '}[equal_scores] %}
-- The first items of each query.
SELECT
    query_index, item_id, listed, cost, relevance,
    ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, {{ by_relevance }}listed NULLS LAST) AS place
FROM {{ contenders }} LEFT JOIN {{ targets }} USING (query_index, item_id)
QUALIFY place <= {{ k }}
{% endmacro %}

{# `reachable` are the targets that compete. One that is not listed has no `equal`, and all listed items above it. #}
{% macro standings(contenders, reachable) %}
-- How many candidates beat each relevant one, and how many have its cost.
WITH ranked AS (
    SELECT
        query_index,
        item_id,
        RANK() OVER (PARTITION BY query_index ORDER BY cost) - 1 AS above,
        count(*) OVER (PARTITION BY query_index, cost) AS equal
    FROM {{ contenders }}
    WHERE item_id IS NOT NULL
)

SELECT query_index, coalesce(above, listed, 0) AS above, equal
FROM {{ reachable }}
LEFT JOIN ranked USING (query_index, item_id)
LEFT JOIN (SELECT query_index, count(item_id) AS listed FROM {{ contenders }} GROUP BY query_index) AS lengths USING (query_index)
{% endmacro %}
