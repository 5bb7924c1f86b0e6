{# What train gives away about the scored rows: one row of counts for each scored part.

   user_leaks       the user has a strictly later train row
   future_rows      strictly earlier than the latest train row of anyone
   item_leaks       the item has a train row at the same time or later
   shared_rows      the (user, item, time) is also in train, or for a test row in validation or context
   seen_rows        the (user, item) is also in train
   cold_*_rows      the user, or the item, is cold as filters/drop_cold.sql means it
   tied_users       users whose first scored row has the time of their last train row #}
{% import "shared/known.sql" as histories %}

{% macro scored(labelled) %}
-- The rows of validation and test.
SELECT part, user_id, item_id, ts FROM {{ labelled }} WHERE part IN ('validation', 'test')
{% endmacro %}

{% macro counts(labelled, scored, validation_context, drawn_context) %}
-- Count what train gives away about them.
WITH users AS (
    SELECT
        user_id,
        max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts,
        {{ histories.knows_user("'validation'", 'early.pos IS NOT NULL', drawn_context) }}
            AS by_validation,
        {{ histories.knows_user("'test'", "part = 'context'", drawn_context) }}
            AS by_test
    FROM {{ labelled }} AS entries
    LEFT JOIN {{ validation_context }} AS early ON entries.pos = early.pos
    GROUP BY user_id
),

items AS (
    SELECT item_id, max(ts) AS last_train_ts FROM {{ labelled }} WHERE part = 'train' GROUP BY item_id
),

met AS (
    SELECT user_id, item_id, ts, bool_or(part = 'train') AS in_train
    FROM {{ labelled }} SEMI JOIN {{ scored }} USING (user_id, item_id)
    WHERE part IN ('train', 'validation', 'context')
    GROUP BY user_id, item_id, ts
),

per_user AS (
    SELECT
        target.part,
        count(*) AS size,
        count(*) FILTER (WHERE users.last_train_ts > target.ts) AS user_leaks,
        count(*) FILTER (WHERE latest.ts > target.ts) AS future_rows,
        count(*) FILTER (WHERE items.last_train_ts >= target.ts) AS item_leaks,
        count(met.user_id) FILTER (WHERE met.in_train OR target.part = 'test') AS shared_rows,
        count(pairs.user_id) AS seen_rows,
        count(*) FILTER (
            WHERE NOT coalesce(CASE WHEN target.part = 'test' THEN by_test ELSE by_validation END, false)
        ) AS cold_user_rows,
        count(*) FILTER (WHERE items.item_id IS NULL) AS cold_item_rows,
        CASE WHEN min(target.ts) = max(users.last_train_ts) THEN 1 ELSE 0 END AS tied_users
    FROM {{ scored }} AS target
    CROSS JOIN (SELECT max(last_train_ts) AS ts FROM items) AS latest
    LEFT JOIN users ON target.user_id = users.user_id
    LEFT JOIN items ON target.item_id = items.item_id
    LEFT JOIN met ON target.user_id = met.user_id AND target.item_id = met.item_id AND target.ts = met.ts
    LEFT JOIN (SELECT DISTINCT user_id, item_id FROM met WHERE in_train) AS pairs
        ON target.user_id = pairs.user_id AND target.item_id = pairs.item_id
    GROUP BY target.part, target.user_id
)

SELECT
    part,
    CAST(sum(size) AS BIGINT) AS rows,
{% for count in ['user_leaks', 'future_rows', 'item_leaks', 'shared_rows', 'seen_rows', 'cold_user_rows', 'cold_item_rows', 'tied_users'] %}
    CAST(sum({{ count }}) AS BIGINT) AS {{ count }}{{ ',' if not loop.last else '' }}
{% endfor %}
FROM per_user
GROUP BY part
{% endmacro %}
