{# Users, items and the time span of each part that has rows. A user is tied if one of their parts
   ends at the time when another begins.

   Train is most of the log, so it is grouped by one id at a time, and its items are what is left
   of all rows after the others. #}
{% set others | keep('others') %}
SELECT {{ parts.part('outcome') }} AS part, user_id, item_id, ts FROM {{ keys }} INNER JOIN {{ labels }} USING (pos)
{% endset %}
{% set spans | keep('spans') %}
SELECT 'train' AS part, user_id, min(ts) AS first_ts, max(ts) AS last_ts
FROM {{ keys }} ANTI JOIN {{ labels }} USING (pos)
GROUP BY user_id
UNION ALL
SELECT part, user_id, min(ts), max(ts) FROM {{ others }} GROUP BY part, user_id
{% endset %}

WITH users AS (
    SELECT part, count(user_id) AS users, min(first_ts) AS first_ts, max(last_ts) AS last_ts
    FROM {{ spans }}
    GROUP BY part
),

items AS (
    SELECT 'train' AS part, count(item_id) AS items
    FROM (SELECT item_id, count(*) AS size FROM {{ keys }} GROUP BY item_id) AS totals
    LEFT JOIN (SELECT item_id, count(*) AS held FROM {{ others }} GROUP BY item_id) AS taken USING (item_id)
    WHERE size > coalesce(held, 0)
    UNION ALL
    SELECT part, count(item_id) FROM (SELECT DISTINCT part, item_id FROM {{ others }}) AS pairs GROUP BY part
),

ties AS (
    SELECT count(DISTINCT earlier.user_id) AS tied_users
    FROM {{ spans }} AS earlier
    INNER JOIN (SELECT * FROM {{ spans }} WHERE part IN ('validation', 'test')) AS later
        ON earlier.user_id = later.user_id AND earlier.last_ts = later.first_ts
    WHERE earlier.part <> later.part AND earlier.part <> 'dropped'
)

SELECT * FROM users INNER JOIN items USING (part) CROSS JOIN ties
