{# Which items compete for a query. All of the log's do, unless there are `candidates` (query_index and
   item_id) or a `catalogue`. With `seen` (history.sql), those that the query has seen do not. #}
{% import "internal/dialect.sql" as dialect %}

{# Stands for no bound in time. #}
{% set NEVER = dialect.wide(10 ** 37) %}

{# A `warm` split is one whose cold items were dropped. #}
{% macro all_items(labelled, warm) %}
-- The items of the rows that cleaning left, with their numbers of rows.
SELECT item_id, count(*) AS all_rows, count(CASE WHEN part = 'train' THEN 1 END) AS train_rows
FROM {{ labelled }}
GROUP BY item_id
{% if warm %}
HAVING train_rows > 0
{% endif %}
{% endmacro %}

{% macro own_rows(answers) %}
-- The items of each query's own rows, as for impressions.
SELECT DISTINCT query_index, item_id FROM {{ answers }}
{% endmacro %}

{# A source's items (recommendations.sql), and for negatives the `targets` beside them. #}
{% macro listed(lists, asked, items, targets) %}
-- The items that a source names for each query.
SELECT DISTINCT query_index, item_id
FROM {{ lists }} INNER JOIN {{ asked }} USING (list_user, list_key) INNER JOIN {{ items }} USING (listed)
WHERE item_id IS NOT NULL
{% if targets is not none %}
UNION
SELECT query_index, item_id FROM {{ targets }}
{% endif %}
{% endmacro %}

{% macro drawn(negatives, queries, targets) %}
-- Each query's relevant items, and the negatives of its first scored row.
SELECT query_index, unnest(negatives) AS item_id FROM {{ negatives }} INNER JOIN {{ queries }} USING (target_id)
UNION ALL
SELECT query_index, item_id FROM {{ targets }}
{% endmacro %}

{# `opening` and `closing` have each row's bound as an `instant`, on the scale of `keys.time`. #}
{% macro catalogue(lists, items, opening, closing) %}
-- The periods in which each item is available, from `opens` until before `closes`. None overlap.
WITH periods AS (
    SELECT
        item_id,
        {{ '-' ~ NEVER if opening is none else 'coalesce(opening.instant, -' ~ NEVER ~ ')' }} AS opens,
        {{ NEVER if closing is none else 'coalesce(closing.instant, ' ~ NEVER ~ ')' }} AS closes
    FROM {{ lists }} INNER JOIN {{ items }} USING (listed)
{% if opening is not none %}
    LEFT JOIN {{ opening }} AS opening USING (pos)
{% endif %}
{% if closing is not none %}
    LEFT JOIN {{ closing }} AS closing USING (pos)
{% endif %}
    WHERE item_id IS NOT NULL
),

trimmed AS (
    SELECT
        item_id,
        greatest(opens, max(closes) OVER (
            PARTITION BY item_id ORDER BY opens, closes ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        )) AS opens,
        closes
    FROM periods
    WHERE opens < closes
)

SELECT * FROM trimmed WHERE opens < closes
{% endmacro %}

{# The `offers` (query_index, item_id and more) that compete. One that is no item at all stays, as a miss. #}
{% macro competing(offers, queries, candidates, catalogue, seen, keys) %}
SELECT offers.*
FROM {{ offers }} AS offers
{% if catalogue is not none or seen is not none %}
INNER JOIN {{ queries }} AS queries ON offers.query_index = queries.query_index
{% endif %}
{% if candidates is not none %}
LEFT JOIN {{ candidates }} AS candidates ON offers.query_index = candidates.query_index AND offers.item_id = candidates.item_id
{% endif %}
{% if catalogue is not none %}
LEFT JOIN {{ catalogue }} AS periods ON offers.item_id = periods.item_id
{% endif %}
{% if seen is not none %}
LEFT JOIN {{ seen }} AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
{% endif %}
WHERE offers.item_id IS NULL OR (
    offers.item_id IS NOT NULL
{% if candidates is not none %}
    AND candidates.item_id IS NOT NULL
{% endif %}
{% if catalogue is not none %}
    AND {{ available(keys) | indent(4) }}
{% endif %}
{% if seen is not none %}
    AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
{% endif %}
)
{% endmacro %}

{% macro available(keys) -%}
opens <= {{ keys.time }}
AND {{ keys.time }} < closes
{%- endmacro %}

{# `seen_lengths` are the `lengths` of the timelines of `seen`. #}
{% macro sizes(queries, items, candidates, catalogue, seen, seen_lengths, keys) %}
-- How many items compete for each query.
{% if candidates is not none %}
SELECT query_index, count(item_id) AS size FROM {{ queries }} LEFT JOIN {{ candidates }} USING (query_index) GROUP BY query_index
{% elif catalogue is none %}
SELECT query_index, (SELECT count(*) FROM {{ items }}){{ '' if seen is none else ' - earlier' }} AS size
FROM {{ queries if seen is none else seen_lengths }}
{% else %}
WITH changes AS (
    SELECT opens AS instant, 1 AS change, NULL AS query_index FROM {{ catalogue }}
    UNION ALL
    SELECT closes, -1, NULL FROM {{ catalogue }}
    UNION ALL
    SELECT {{ keys.time }}, 0, query_index FROM {{ queries }}
),

{% if seen is not none %}
-- An available item is lost to a user from when they meet it until its period closes.
met AS (
    SELECT user_id, moment, opens, closes, CASE WHEN moment IS NOT NULL THEN {{ keys.time }} END AS met_at
    FROM (SELECT *, first_ts AS ts FROM {{ seen }}) AS seen INNER JOIN {{ catalogue }} USING (item_id)
),

losses AS (
    SELECT
        user_id, greatest(opens, met_at) AS instant, CASE WHEN met_at >= opens THEN moment END AS moment,
        -1 AS change, NULL AS query_index
    FROM met WHERE greatest(opens, met_at) < closes
    UNION ALL
    SELECT user_id, closes, NULL, 1, NULL FROM met WHERE greatest(opens, met_at) < closes
    UNION ALL
    SELECT user_id, {{ keys.time }}, moment, 0, query_index FROM {{ queries }}
),

{% endif %}
sizes AS (
    {{ dialect.running_total('changes', 'query_index', 'change', 'instant', 'size') }}
{% if seen is not none %}
    UNION ALL
    SELECT query_index, sum(change) OVER (
        PARTITION BY user_id ORDER BY instant, moment NULLS FIRST, abs(change) ROWS UNBOUNDED PRECEDING
    ) FROM losses
{% endif %}
)

SELECT query_index, CAST(sum(size) AS BIGINT) AS size FROM sizes WHERE query_index IS NOT NULL GROUP BY query_index
{% endif %}
{% endmacro %}
