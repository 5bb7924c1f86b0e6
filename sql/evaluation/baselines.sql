{# Recommendations that need no model. They read only train and the `history` or `seen` rows of
   history.sql. Each of the four ranks items for a `source`, which `lists` then finds for each user.
   Equal counts go by item id. #}
{% import "evaluation/history.sql" as histories %}

{# The items with the most train rows. #}
{% macro popular(labelled) %}
SELECT 0 AS source, item_id, ROW_NUMBER() OVER (ORDER BY count(*) DESC, item_id) AS rank
FROM {{ labelled }}
WHERE part = 'train'
GROUP BY item_id
{% endmacro %}

{# The same within train's last `window`, or else within the latest tenth of its rows. #}
{% macro recent(labelled, window) %}
SELECT 0 AS source, item_id, ROW_NUMBER() OVER (ORDER BY count(*) DESC, item_id) AS rank
FROM {{ labelled }}
WHERE part = 'train'
{% if window is none %}
    AND ts >= (SELECT quantile_disc(ts, 0.1 ORDER BY ts DESC) FROM {{ labelled }} WHERE part = 'train')
{% else %}
    AND ts > (SELECT max(ts) FROM {{ labelled }} WHERE part = 'train') - {{ window }}
{% endif %}
GROUP BY item_id
{% endmacro %}

{# A user's own items: the most frequent first, and of those the latest. #}
{% macro repeat(seen) %}
SELECT user_id AS source, item_id, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY count(*) DESC, max(row_rank) DESC) AS rank
FROM {{ seen }}
GROUP BY user_id, item_id
{% endmacro %}

{# For each item, those that most often came right after it in a user's train rows. #}
{% macro next(labelled, recency) %}
SELECT source, item_id, ROW_NUMBER() OVER (PARTITION BY source ORDER BY count(*) DESC, item_id) AS rank
FROM (
    SELECT item_id, lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS source
    FROM {{ labelled }}
    WHERE part = 'train'
) AS steps
WHERE source IS NOT NULL
GROUP BY source, item_id
{% endmacro %}

{# Each user's first `k` items of the `ranking`. With `per_target`, as many more as the user may yet
   see before their last target. #}
{% macro lists(name, ranking, labelled, part, history, seen, k, exclude_seen, per_target) %}
WITH users AS (
    SELECT user_id, count(*) AS row_count FROM {{ labelled }} WHERE {{ histories.visible(part) }}
    GROUP BY user_id
    HAVING bool_or(part = {{ part }})
),

sources AS (
{% if name == 'next' %}
    SELECT user_id, arg_max(item_id, row_rank) AS source FROM {{ history }} GROUP BY user_id
{% else %}
    SELECT user_id, {{ 'user_id' if name == 'repeat' else '0' }} AS source FROM users
{% endif %}
),

wanted AS (
    SELECT user_id, source, least({{ k }}, ranked) AS size, {{ 'coalesce(seen, 0)' if exclude_seen else '0' }} AS skipped,
        {{ 'row_count - skipped' if exclude_seen and per_target else '0' }} AS spare
    FROM users
    INNER JOIN sources USING (user_id)
    INNER JOIN (SELECT source, count(*) AS ranked FROM {{ ranking }} GROUP BY source) AS sizes USING (source)
{% if exclude_seen %}
    LEFT JOIN (SELECT user_id, count(*) AS seen FROM {{ seen }} GROUP BY user_id) AS totals USING (user_id)
{% endif %}
)

SELECT user_id, 0 AS target_id, item_id, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY rank) AS cost
FROM (SELECT user_id, source, size + spare AS kept, unnest(range(size + skipped + spare)) + 1 AS rank FROM wanted) AS places
INNER JOIN {{ ranking }} USING (source, rank)
{% if exclude_seen %}
ANTI JOIN {{ seen }} USING (user_id, item_id)
{% endif %}
QUALIFY cost <= kept
{% endmacro %}

{% macro listing(lists) %}
SELECT user_id, item_id, cost AS rank FROM {{ lists }} ORDER BY user_id, cost
{% endmacro %}
