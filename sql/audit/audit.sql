{# What train gives away about the scored rows: one row of counts for each scored part.

   user_leaks       the user has a strictly later train row
   future_rows      strictly earlier than the latest train row of anyone
   item_leaks       the item has a train row at the same time or later
   shared_rows      the (user, item, time) is also in train
   seen_rows        the (user, item) is also in train
   cold_*_rows      the user, or the item, is cold as drop_cold means it
   tied_users       users whose first scored row has the time of their last train row #}
{% set scored | keep('scored') %}
SELECT part, user_id, item_id, ts FROM {{ labelled }} WHERE part IN ('validation', 'test')
{% endset %}
{% set known_users | keep('known_users') %}
{{ parts.known_users(labelled) }}
{% endset %}
{% set known_items | keep('known_items') %}
{{ parts.known_items(labelled) }}
{% endset %}
{% set met | keep('met') %}
SELECT user_id, item_id, ts
FROM {{ labelled }} SEMI JOIN {{ scored }} USING (user_id, item_id)
WHERE part = 'train'
GROUP BY user_id, item_id, ts
{% endset %}

WITH per_user AS (
    SELECT
        scored.part,
        count(*) AS size,
        count(*) FILTER (WHERE users.last_train_ts > scored.ts) AS user_leaks,
        count(*) FILTER (WHERE latest.ts > scored.ts) AS future_rows,
        count(*) FILTER (WHERE items.last_train_ts >= scored.ts) AS item_leaks,
        count(same.user_id) AS shared_rows,
        count(pairs.user_id) AS seen_rows,
        count(*) FILTER (WHERE users.user_id IS NULL) AS cold_user_rows,
        count(*) FILTER (WHERE items.item_id IS NULL) AS cold_item_rows,
        CASE WHEN min(scored.ts) = max(users.last_train_ts) THEN 1 ELSE 0 END AS tied_users
    FROM {{ scored }} AS scored
    CROSS JOIN (SELECT max(last_train_ts) AS ts FROM {{ known_items }}) AS latest
    LEFT JOIN {{ known_users }} AS users ON scored.user_id = users.user_id
    LEFT JOIN {{ known_items }} AS items ON scored.item_id = items.item_id
    LEFT JOIN {{ met }} AS same
        ON scored.user_id = same.user_id AND scored.item_id = same.item_id AND scored.ts = same.ts
    LEFT JOIN (SELECT DISTINCT user_id, item_id FROM {{ met }}) AS pairs
        ON scored.user_id = pairs.user_id AND scored.item_id = pairs.item_id
    GROUP BY scored.part, scored.user_id
)

SELECT
    part,
    CAST(sum(size) AS BIGINT) AS {{ 'rows' | name }},
{% for count in ['user_leaks', 'future_rows', 'item_leaks', 'shared_rows', 'seen_rows', 'cold_user_rows', 'cold_item_rows', 'tied_users'] %}
    CAST(sum({{ count | sql }}) AS BIGINT) AS {{ count | sql }}{% if not loop.last %},{% endif +%}
{% endfor %}
FROM per_user
GROUP BY part
