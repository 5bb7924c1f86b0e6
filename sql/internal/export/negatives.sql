{# One line for each test row, in input order: (user,item), then its negatives in rising order.
   `drawn` holds them under their original ids. #}
WITH targets AS (
    SELECT row_number() OVER (ORDER BY pos) - 1 AS target_id, user_id, item_id
    FROM {{ labelled }}
    WHERE part = 'test'
),

indexed AS (
    SELECT target_id, list_sort(list(index)) AS negatives
    FROM (SELECT target_id, unnest(negatives) AS id FROM {{ drawn }}) AS each_one
    INNER JOIN {{ items }} USING (id)
    GROUP BY target_id
)

SELECT concat('(', user_id, ',', item_id, ')') AS target, array_to_string(negatives, chr(9)) AS negatives
FROM targets INNER JOIN indexed USING (target_id)
ORDER BY target_id
