{# The users for whom SASRec's loader would not cut timelines.sql as the split does. It leaves a
   user with under three rows in train, and else takes the last as test, the one before as validation. #}
SELECT count(DISTINCT user_id) AS size, min(user_id) AS example
FROM (
    SELECT
        user_id,
        part,
        count(*) OVER (PARTITION BY user_id) AS user_rows,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ order.latest_first(ties) }}) AS turn
    FROM {{ labelled }}
    WHERE part <> 'dropped'
) AS ordered
WHERE part <> CASE WHEN user_rows < 3 OR turn > 2 THEN 'train' WHEN turn = 2 THEN 'validation' ELSE 'test' END
