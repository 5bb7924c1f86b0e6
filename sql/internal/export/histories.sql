{# What the histories of the train, validation and test rows are like.

   leaks           rows whose history holds a row of a later part, and one of their users
   bare            scored rows with no history, and one of their users
   train_targets   train rows with a history
   longest         the length of the longest history #}
WITH staged AS (
    SELECT *, list_position(['train', 'validation', 'test'], part) AS stage FROM {{ labelled }}
),

ordered AS (
    SELECT user_id, stage, ROW_NUMBER() OVER so_far - 1 AS earlier, max(stage) OVER so_far AS reached
    FROM staged
    WINDOW so_far AS (PARTITION BY user_id ORDER BY {{ order.by_time(ties) }} ROWS UNBOUNDED PRECEDING)
)

SELECT
    count(*) FILTER (WHERE reached > stage) AS leaks,
    min(user_id) FILTER (WHERE reached > stage) AS leaking_user,
    count(*) FILTER (WHERE stage > 1 AND earlier = 0) AS bare,
    min(user_id) FILTER (WHERE stage > 1 AND earlier = 0) AS bare_user,
    count(*) FILTER (WHERE stage = 1 AND earlier > 0) AS train_targets,
    max(earlier) AS longest
FROM ordered
WHERE stage IS NOT NULL
