{# Drops scored rows whose user, or else whose item, train does not know. A user with context rows
   is known. `users` and `items` say which of the two count. #}
-- Drop the scored rows of users and items that the model does not know.
WITH known_users AS (
    SELECT DISTINCT user_id FROM {{ labelled }} WHERE part IN ('train', 'context')
),

known_items AS (
    SELECT DISTINCT item_id FROM {{ labelled }} WHERE part = 'train'
),

judged AS (
    SELECT
        pos,
        CASE
            WHEN {{ users }} AND known_users.user_id IS NULL THEN 'cold_user'
            WHEN {{ items }} AND known_items.item_id IS NULL THEN 'cold_item'
        END AS outcome
    FROM {{ labelled }} AS scored
    LEFT JOIN known_users ON scored.user_id = known_users.user_id
    LEFT JOIN known_items ON scored.item_id = known_items.item_id
    WHERE part IN ('validation', 'test')
)

SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
