{# Users and items with very few rows give a model little to learn from. This removes them, again and again,
   until each one that stays has at least `min_user_rows` or `min_item_rows` rows, or else `k`.

       user  item  ts  k=2     + rounds=1
       ann   tea   1   kept    kept
       ann   mug   2   kept    kept
       bob   tea   3   kept    kept
       bob   mug   4   kept    kept
       cat   mug   5   k_core  kept
       cat   jam   6   k_core  k_core

   The log is counted once, into how many rows each user and item has to `spare`. An id with less than none
   goes. A round takes its rows off the other side's counts, and lists it a last time, with NULL. With
   `rounds` it stops early, and a round counts users and items at once. #}

{% macro counts(events, k, min_user_rows, min_item_rows) %}
-- How many rows each user and each item has to spare.
SELECT user_id, NULL AS item_id, count(*) - coalesce({{ min_user_rows }}, {{ k }}, 1) AS spare, 0 AS rounds_done
FROM {{ events }}
GROUP BY user_id
UNION ALL
SELECT NULL, item_id, count(*) - coalesce({{ min_item_rows }}, {{ k }}, 1), 0
FROM {{ events }}
GROUP BY item_id
{% endmacro %}

{# The counts after one round, or no row if `counts` left nothing to remove. #}
{% macro next_round(events, counts, rounds) %}
WITH item_losses AS (
    SELECT item_id, count(*) AS lost
    FROM {{ events }} SEMI JOIN (SELECT user_id FROM {{ counts }} WHERE spare < 0) AS going USING (user_id)
    GROUP BY item_id
),

items AS (
    SELECT
        item_id,
        spare - coalesce(lost, 0) AS spare,
        spare < {% if rounds is used %}CASE WHEN {{ rounds }} IS NULL THEN coalesce(lost, 0) ELSE 0 END{% else %}coalesce(lost, 0){% endif %} AS goes,
        rounds_done
    FROM {{ counts }} LEFT JOIN item_losses USING (item_id)
    WHERE item_id IS NOT NULL AND spare IS NOT NULL
),

user_losses AS (
    SELECT user_id, count(*) AS lost
    FROM {{ events }} SEMI JOIN (SELECT item_id FROM items WHERE goes) AS going USING (item_id)
    GROUP BY user_id
),

recounted AS (
    SELECT
        user_id,
        NULL AS item_id,
        CASE WHEN spare >= 0 THEN spare - coalesce(lost, 0) END AS spare,
        rounds_done + 1 AS rounds_done
    FROM {{ counts }} LEFT JOIN user_losses USING (user_id)
    WHERE user_id IS NOT NULL AND spare IS NOT NULL
    UNION ALL
    SELECT NULL, item_id, CASE WHEN NOT goes THEN spare END, rounds_done + 1 FROM items
)

SELECT * FROM recounted WHERE EXISTS (SELECT 1 FROM {{ counts }} WHERE spare < 0)
{% if rounds is used %}
    AND coalesce(rounds_done <= {{ rounds }}, true)
{% endif %}
{% endmacro %}

{% macro recounts(events, counts, rounds) %}
-- Go round until every user and item that is left has enough rows.
WITH RECURSIVE recounts AS (
    SELECT * FROM {{ counts }}
    UNION ALL (
        {{ next_round(events, 'recounts', rounds) | trim | indent(8) }}
    )
)

SELECT * FROM recounts
{% endmacro %}

{% macro outcomes(events, recounts) %}
-- Drop the rows of the users and items that went.
WITH users AS (SELECT user_id FROM {{ recounts }} WHERE spare IS NULL AND user_id IS NOT NULL),

items AS (SELECT item_id FROM {{ recounts }} WHERE spare IS NULL AND item_id IS NOT NULL)

SELECT pos, 'k_core' AS outcome FROM {{ events }} INNER JOIN users USING (user_id)
UNION ALL
SELECT pos, 'k_core' FROM {{ events }} INNER JOIN items USING (item_id) ANTI JOIN users USING (user_id)
{% endmacro %}
