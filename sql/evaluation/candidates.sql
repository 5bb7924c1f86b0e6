{# Which items compete for a query. `all_items` do, unless there are `candidates` (query_index and item_id) or
   a `catalogue` was given. With `seen` (history.sql), those that the query has seen do not. #}
{% import "evaluation/timelines.sql" as timelines %}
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

{% macro in_catalogue(entries, all_items) %}
SELECT * FROM {{ entries }} SEMI JOIN {{ all_items }} USING (item_id)
{% endmacro %}

{% macro own_rows(answers) %}
-- The items of each query's own rows, as for impressions.
SELECT DISTINCT query_index, item_id FROM {{ answers }}
{% endmacro %}

{% macro list_names(lists) %}
SELECT DISTINCT list_user, list_key FROM {{ lists }}
{% endmacro %}

{% macro unlisted(queries, query_lists) %}
SELECT count(*) AS size FROM {{ queries }} ANTI JOIN {{ query_lists }} USING (query_index)
{% endmacro %}

{# A source's items (recommendations.sql), and for negatives the `targets` beside them. #}
{% macro listed(lists, query_lists, items, targets) %}
-- The items that a source names for each query.
SELECT DISTINCT query_index, item_id
FROM {{ lists }} INNER JOIN {{ query_lists }} USING (list_user, list_key) INNER JOIN {{ items }} USING (listed)
WHERE item_id IS NOT NULL
{% if targets is not none %}
UNION
SELECT query_index, item_id FROM {{ targets }}
{% endif %}
{% endmacro %}

{# `row_lists` has the list of each scored row, whose target_id stands there as query_index. #}
{% macro united(row_lists, scored, queries) %}
-- Each query gets the lists of all its rows.
SELECT queries.query_index, list_user, list_key
FROM {{ row_lists }} AS lists
INNER JOIN {{ scored }} AS scored ON lists.query_index = scored.target_id
INNER JOIN {{ queries }} AS queries USING (user_id, query_key)
{% endmacro %}

{% macro drawn(negatives, targets) %}
-- Each query's negatives and its relevant items.
SELECT query_index, unnest(negatives) AS item_id FROM {{ negatives }}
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

{# The `entries` (query_index, item_id and more) that compete. One that is no item at all stays, as a miss. #}
{% macro competing(entries, queries, candidates, catalogue, seen, keys) %}
SELECT entries.*
FROM {{ entries }} AS entries
{% if catalogue is not none or seen is not none %}
INNER JOIN {{ queries }} AS queries ON entries.query_index = queries.query_index
{% endif %}
{% if candidates is not none %}
LEFT JOIN {{ candidates }} AS candidates ON entries.query_index = candidates.query_index AND entries.item_id = candidates.item_id
{% endif %}
{% if catalogue is not none %}
LEFT JOIN {{ catalogue }} AS periods ON entries.item_id = periods.item_id
{% endif %}
{% if seen is not none %}
LEFT JOIN {{ seen }} AS seen ON queries.user_id = seen.user_id AND entries.item_id = seen.item_id
{% endif %}
WHERE entries.item_id IS NULL OR (
    entries.item_id IS NOT NULL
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

{% macro sizes(queries, all_items, candidates, catalogue, seen, whole, keys) %}
{% set seen_items %}(SELECT * FROM {{ seen }} SEMI JOIN {{ all_items }} USING (item_id)){% endset %}
-- How many items compete for each query.
{% if candidates is not none %}
SELECT query_index, count(item_id) AS size FROM {{ queries }} LEFT JOIN {{ candidates }} USING (query_index) GROUP BY query_index
{% elif catalogue is none and seen is none %}
SELECT query_index, (SELECT count(*) FROM {{ all_items }}) AS size FROM {{ queries }}
{% elif catalogue is none and whole %}
SELECT query_index, (SELECT count(*) FROM {{ all_items }}) - coalesce(items, 0) AS size
FROM {{ queries }} LEFT JOIN (SELECT user_id, count(*) AS items FROM {{ seen_items }} GROUP BY user_id) AS users USING (user_id)
{% elif catalogue is none %}
WITH timelines AS (
    {{ timelines.timelines(seen_items, queries, 'item_id', false) | trim | indent(4) }}
)

SELECT query_index, (SELECT count(*) FROM {{ all_items }}) - row_rank AS size FROM timelines WHERE query_index IS NOT NULL
{% else %}
WITH changes AS (
    SELECT opens AS instant, 1 AS change, NULL AS query_index FROM {{ catalogue }}
    UNION ALL
    SELECT closes, -1, NULL FROM {{ catalogue }}
    UNION ALL
    SELECT {{ keys.time }}, 0, query_index FROM {{ queries }}
),

{% if seen is not none %}
-- An available item is lost to a user from when they see it until its period closes.
periods AS (
    SELECT user_id, moment, opens, closes, CASE WHEN moment IS NOT NULL THEN {{ keys.time }} END AS seen_at
    FROM (SELECT *, first_ts AS ts FROM {{ seen }}) AS seen INNER JOIN {{ catalogue }} USING (item_id)
),

losses AS (
    SELECT
        user_id, greatest(opens, seen_at) AS instant, CASE WHEN seen_at >= opens THEN moment END AS moment,
        -1 AS change, NULL AS query_index
    FROM periods WHERE greatest(opens, seen_at) < closes
    UNION ALL
    SELECT user_id, closes, NULL, 1, NULL FROM periods WHERE greatest(opens, seen_at) < closes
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
