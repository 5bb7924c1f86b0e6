{# Users, items and the time span of each part that has rows. A user is tied if one of their parts
   ends at the time when another begins. #}
{% set spans | keep('spans') %}
SELECT part, user_id, min(ts) AS first_ts, max(ts) AS last_ts FROM {{ labelled }} GROUP BY part, user_id
{% endset %}

WITH users AS (
    SELECT part, count(user_id) AS users, min(first_ts) AS first_ts, max(last_ts) AS last_ts
    FROM {{ spans }}
    GROUP BY part
),

items AS (
    SELECT part, count(item_id) AS items
    FROM (SELECT DISTINCT part, item_id FROM {{ labelled }}) AS pairs
    GROUP BY part
),

ties AS (
    SELECT count(DISTINCT earlier.user_id) AS tied_users
    FROM {{ spans }} AS earlier
    INNER JOIN {{ spans }} AS later ON earlier.user_id = later.user_id AND earlier.last_ts = later.first_ts
    WHERE earlier.part <> later.part AND earlier.part <> 'dropped' AND later.part IN ('validation', 'test')
)

SELECT * FROM users INNER JOIN items USING (part) CROSS JOIN ties
