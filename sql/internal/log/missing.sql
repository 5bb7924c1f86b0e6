{# The rows with no user, item or time, under the first that they lack. One filter a branch lets
   the engine answer from a file's statistics. #}
SELECT pos, 'missing_user' AS outcome FROM {{ keys }} WHERE user_id IS NULL
UNION ALL
SELECT pos, 'missing_item' AS outcome FROM {{ keys }} WHERE item_id IS NULL AND user_id IS NOT NULL
UNION ALL
SELECT pos, 'missing_time' AS outcome FROM {{ keys }} WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
