{# Recommendations that need no model, as the `lists` of recommendations.sql. They read only train and each
   query's history, and go through top.sql like any model's, so the same items compete for them. #}
{% import "internal/dialect.sql" as dialect %}

{# Equal counts go by item id, unless they are to be `tied`, for equal_scores to settle. #}
{% macro cost(tied, within='') -%}
{% if tied %}-count(*){% else %}ROW_NUMBER() OVER ({{ within }}ORDER BY count(*) DESC, item_id){% endif %}
{%- endmacro %}

{% macro popular(labelled, tied) %}
-- The items with the most train rows.
SELECT 0 AS list_user, 0 AS list_key, item_id AS listed, {{ cost(tied) }} AS cost
FROM {{ labelled }}
WHERE part = 'train'
GROUP BY item_id
{% endmacro %}

{% macro recent(labelled, window, tied) %}
-- The same within train's last window, or else within the latest tenth of its rows.
SELECT 0 AS list_user, 0 AS list_key, item_id AS listed, {{ cost(tied) }} AS cost
FROM {{ labelled }}
WHERE part = 'train'
{% if window is none %}
    AND ts >= ({{ dialect.latest_tenth(labelled, "part = 'train'") }})
{% else %}
    AND ts > (SELECT max(ts) FROM {{ labelled }} WHERE part = 'train') - {{ window }}
{% endif %}
GROUP BY item_id
{% endmacro %}

{# An item's count grows from query to query, so each count is an entry, which holds `since` its row `until`
   the item's next. What all of a user's queries know makes one entry, which holds from the start. #}
{% macro repeat(visible, queries, drawn) %}
-- A user's own items: the most frequent first, and of those the latest.
WITH users AS (SELECT user_id, min(moment) AS first_query FROM {{ queries }} GROUP BY user_id),

steps AS (
    SELECT
        user_id,
        item_id,
        CASE WHEN {{ 'false' if drawn else "part <> 'train' AND moment >= first_query" }} THEN moment END AS since,
        count(*) AS added,
        max(moment) AS latest
    FROM {{ visible }} INNER JOIN users USING (user_id)
    GROUP BY 1, 2, 3
),

counts AS (
    SELECT
        user_id, item_id, since,
        lead(since) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS until,
        sum(added) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS times,
        max(latest) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS latest
    FROM steps
)

SELECT
    user_id AS list_user, 0 AS list_key, item_id AS listed, since, until,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, latest DESC) AS cost
FROM counts
{% endmacro %}

{% macro next(labelled, recency, tied) %}
-- For each item, those that most often came right after it in a user's train rows.
SELECT 0 AS list_user, source AS list_key, item_id AS listed, {{ cost(tied, 'PARTITION BY source ') }} AS cost
FROM (
    SELECT item_id, lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS source
    FROM {{ labelled }}
    WHERE part = 'train'
) AS steps
WHERE source IS NOT NULL
GROUP BY source, item_id
{% endmacro %}

{# `latest` has each history's last item, as a list of one. #}
{% macro asked(name, queries, latest) %}
-- The list that each query gets.
{% if name == 'next' %}
SELECT query_index, 0 AS list_user, {{ dialect.unnest('history') }} AS list_key FROM {{ latest }}
{% else %}
SELECT query_index, {{ 'user_id' if name == 'repeat' else '0' }} AS list_user, 0 AS list_key FROM {{ queries }}
{% endif %}
{% endmacro %}

{% macro items(lists) %}
SELECT DISTINCT listed, listed AS item_id FROM {{ lists }}
{% endmacro %}
