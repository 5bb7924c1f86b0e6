{# Drops scored rows whose user, or else whose item, train does not know. A user with context rows
   is known. #}
WITH known_users AS (
    {{ parts.known_users(labelled) | indent(4) }}
),

known_items AS (
    {{ parts.known_items(labelled) | indent(4) }}
),

judged AS (
    SELECT
        scored.pos,
        CASE
            WHEN {{ users }} AND known_users.user_id IS NULL THEN 'cold_user'
            WHEN {{ items }} AND known_items.item_id IS NULL THEN 'cold_item'
        END AS outcome
    FROM {{ labelled }} AS scored
    LEFT JOIN known_users ON scored.user_id = known_users.user_id
    LEFT JOIN known_items ON scored.item_id = known_items.item_id
    WHERE scored.part IN ('validation', 'test')
)

SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
