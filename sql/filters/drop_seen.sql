{# Drops a scored row if its user has the item in train, or in their history: any row before their
   first row of that part. Validation's history holds no test row. With `drawn_context`, history is the
   train and context rows, whenever they happened. #}
{% import "shared/known.sql" as histories %}
-- Drop the scored rows whose item the user has met before.
WITH scored AS (
    SELECT
        pos, user_id, item_id,
        first_value({{ recency }}) OVER (
            PARTITION BY user_id, part ORDER BY {{ recency }}
        ) AS first_scored
    FROM {{ labelled }}
    WHERE part IN ('validation', 'test')
),

met AS (
    SELECT user_id, item_id, bool_or(part = 'train') AS in_train, min({{ recency }}) AS first_met
    FROM {{ labelled }} SEMI JOIN scored USING (user_id, item_id)
    WHERE {{ histories.known("part <> 'test'", drawn_context) }}
    GROUP BY user_id, item_id
)

SELECT pos, 'seen' AS outcome
FROM scored INNER JOIN met USING (user_id, item_id)
{% if not drawn_context %}
WHERE in_train OR first_met < first_scored
{% endif %}
