{# Drops scored rows whose user, or else whose item, train does not know. A user with context rows
   is known too, but for validation only through its own context, since test's lies in its future.
   `users` and `items` say which of the two count. With `history`, a row of an unknown item is
   `cold_history` wherever it is, and then no history holds it. #}
-- Drop the scored rows of users and items that the model does not know.
WITH known_users AS (
    SELECT user_id, bool_or(part = 'train' OR early.pos IS NOT NULL) AS by_validation
    FROM {{ labelled }} AS entries
    LEFT JOIN {{ validation_context }} AS early ON entries.pos = early.pos
    WHERE part IN ('train', 'context')
    GROUP BY user_id
),

known_items AS (
    SELECT DISTINCT item_id FROM {{ labelled }} WHERE part = 'train'
),

judged AS (
    SELECT
        pos,
        CASE
{% if history %}
            WHEN known_items.item_id IS NULL AND ({{ items }} OR part NOT IN ('validation', 'test')) THEN 'cold_history'
            WHEN part NOT IN ('validation', 'test') THEN NULL
{% endif %}
            WHEN {{ users }} AND NOT coalesce(by_validation OR (part = 'test' AND known_users.user_id IS NOT NULL), false)
                THEN 'cold_user'
            WHEN {{ items }} AND known_items.item_id IS NULL THEN 'cold_item'
        END AS outcome
    FROM {{ labelled }} AS scored
    LEFT JOIN known_users ON scored.user_id = known_users.user_id
    LEFT JOIN known_items ON scored.item_id = known_items.item_id
    WHERE part {{ "<> 'train'" if history else "IN ('validation', 'test')" }}
)

SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
