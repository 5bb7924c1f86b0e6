{# What frameworks ask of a split, counted. #}

{# How many ratings are missing or not finite, and how many of train's are 0 or less. #}
{% macro bad_ratings(ratings) %}
SELECT
    count(*) FILTER (WHERE NOT coalesce(isfinite(CAST(rating AS DOUBLE)), false)) AS missing,
    count(*) FILTER (WHERE part = 'train' AND rating <= 0) AS not_positive
FROM {{ ratings }}
{% endmacro %}

{# The scored rows whose user or item (`role`) is not in train. #}
{% macro cold(labelled, role) %}
SELECT count(*) AS size, min({{ role }}_id) AS example
FROM {{ labelled }} AS entries
ANTI JOIN (SELECT {{ role }}_id FROM {{ labelled }} WHERE part = 'train') AS known USING ({{ role }}_id)
WHERE part IN ('validation', 'test')
{% endmacro %}

{# What the histories of the train, validation and test rows are like.

   leaks           rows whose history holds a row of a later part, and one of their users
   bare            scored rows with no history, and one of their users
   train_targets   train rows with a history
   longest         the length of the longest history #}
{% macro histories(labelled, recency) %}
WITH staged AS (
    SELECT *, list_position(['train', 'validation', 'test'], part) AS stage FROM {{ labelled }}
),

ordered AS (
    SELECT user_id, stage, ROW_NUMBER() OVER so_far - 1 AS earlier, max(stage) OVER so_far AS reached
    FROM staged
    WINDOW so_far AS (PARTITION BY user_id ORDER BY {{ recency }} ROWS UNBOUNDED PRECEDING)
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
{% endmacro %}

{# The users for whom SASRec's loader would not cut the `timelines` of lines.sql as the split does. It leaves a
   user with under three rows in train, and else takes the last as test, the one before as validation.
   A port of it also leaves `three_row_users` in train. #}
{% macro recut(labelled, recency) %}
WITH ordered AS (
    SELECT
        user_id,
        part,
        count(*) OVER (PARTITION BY user_id) AS user_rows,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }} DESC) AS row_rank,
        CASE WHEN user_rows < 3 OR row_rank > 2 THEN 'train' WHEN row_rank = 2 THEN 'validation' ELSE 'test' END AS loaded
    FROM {{ labelled }}
    WHERE part <> 'dropped'
)

SELECT
    count(DISTINCT user_id) FILTER (WHERE part <> loaded) AS size,
    min(user_id) FILTER (WHERE part <> loaded) AS example,
    count(*) FILTER (WHERE user_rows = 3 AND row_rank = 1) AS three_row_users
FROM ordered
{% endmacro %}

{# The train, validation and test rows whose user and item another of them has, less one for each pair. #}
{% macro repeats(labelled) %}
WITH pairs AS (
    SELECT user_id, count(*) AS size
    FROM {{ labelled }}
    WHERE part IN ('train', 'validation', 'test')
    GROUP BY user_id, item_id
)

SELECT CAST(sum(size - 1) AS BIGINT) AS size, min(user_id) AS example FROM pairs WHERE size > 1
{% endmacro %}
