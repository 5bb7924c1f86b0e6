{# A model that may only recommend new items can never hit one that the user has had. This drops a scored
   row if its user has the item in train, or in their history. After a cut at time 2:

       user  item  ts  part     outcome  frozen
       ann   tea   1   train    train    train
       ann   pot   2   context  context  context
       ann   pot   3   test     seen     test
       ann   tea   4   test     seen     seen
       ann   cup   5   test     test     test

   History is any row before the user's first row of that part, but for those that shared/known.sql hides.
   So if histories are `frozen`, a view since the cut does not drop the purchase that follows it. With
   `drawn_context`, history is the train and context rows, whenever they happened. #}
{% import "shared/known.sql" as histories %}
-- Drop the scored rows whose item the user has met before.
WITH scored AS (
    SELECT
        pos, user_id, item_id, part,
        first_value({{ recency }}) OVER (
            PARTITION BY user_id, part ORDER BY {{ recency }}
        ) AS first_scored
    FROM {{ labelled }}
    WHERE part IN ('validation', 'test')
),

met AS (
    SELECT
        user_id,
        item_id,
{% for part in ['validation', 'test'] %}
        min(CASE WHEN ({{ histories.hidden('outcome', part, frozen, folds_in) }}) IS NOT TRUE
            THEN {{ recency }}
        END) AS first_for_{{ part }},
{% endfor %}
        bool_or(part = 'train') AS in_train
    FROM {{ labelled }}
    SEMI JOIN scored USING (user_id, item_id)
    LEFT JOIN {{ assigned }} USING (pos)
    WHERE {{ histories.known("part <> 'test'", drawn_context) }}
    GROUP BY user_id, item_id
)

{% set first %}CASE WHEN part = 'test' THEN first_for_test ELSE first_for_validation END{% endset %}
SELECT pos, 'seen' AS outcome
FROM scored INNER JOIN met USING (user_id, item_id)
WHERE in_train OR {{ histories.either(drawn_context, first ~ ' IS NOT NULL', first ~ ' < first_scored') }}
