{# What frameworks ask of a split, counted. #}

{# How many ratings are missing or not finite, and how many of train's are 0 or less. No framework reads context's. #}
{% macro bad_ratings(ratings) %}
SELECT
    count(*) FILTER (WHERE NOT coalesce(isfinite(CAST(rating AS DOUBLE)), false)) AS missing,
    count(*) FILTER (WHERE part = 'train' AND rating <= 0) AS not_positive
FROM {{ ratings }}
WHERE part <> 'context'
{% endmacro %}

{# The scored rows whose user or item (`role`) is not in train. #}
{% macro cold(labelled, role) %}
SELECT count(*) AS size, min({{ role }}_id) AS example
FROM {{ labelled }} AS entries
ANTI JOIN (SELECT {{ role }}_id FROM {{ labelled }} WHERE part = 'train') AS known USING ({{ role }}_id)
WHERE part IN ('validation', 'test')
{% endmacro %}

{# The train and validation rows that follow, in their user's order, a row of a later window. A row's
   window is what the protocol `assigned` it to, though it may be context or dropped by now. #}
{% macro leaks(labelled, assigned, recency) %}
WITH staged AS (
    SELECT
        *,
        CASE
            WHEN outcome IN ('test', 'context', 'after_target') THEN 3
            WHEN outcome IN ('validation', 'validation_context', 'validation_after_target') THEN 2
            ELSE 1
        END AS stage
    FROM {{ labelled }} LEFT JOIN {{ assigned }} USING (pos)
),

ordered AS (
    SELECT user_id, part, stage, max(stage) OVER (PARTITION BY user_id ORDER BY {{ recency }} ROWS UNBOUNDED PRECEDING) AS reached
    FROM staged
)

SELECT count(*) AS size, min(user_id) AS example FROM ordered WHERE part IN ('train', 'validation') AND reached > stage
{% endmacro %}

{# What the `histories` of each part of an encoded split are like.

   bare            scored rows with no history, and one of their users
   train_targets   train rows with a history
   longest         the length of the longest history #}
{% macro histories(labelled, histories) %}
WITH targets AS (
    SELECT part, original_user, row_number() OVER (PARTITION BY part ORDER BY pos) - 1 AS target_id FROM {{ labelled }}
),

lengths AS (
{% for part, step in histories.items() %}
    SELECT {{ part }} AS part, target_id, len(history) AS size FROM {{ step }}{% if not loop.last %} UNION ALL{% endif +%}
{% endfor %}
)

SELECT
    count(*) FILTER (WHERE part <> 'train' AND size = 0) AS bare,
    min(original_user) FILTER (WHERE part <> 'train' AND size = 0) AS bare_user,
    count(*) FILTER (WHERE part = 'train' AND size > 0) AS train_targets,
    max(size) AS longest
FROM targets INNER JOIN lengths USING (part, target_id)
{% endmacro %}

{# The users for whom SASRec's loader would not cut the `timelines` of lines.sql as the split does. It leaves a
   user with under three rows in train, and else takes the last as test, the one before as validation. #}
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
    min(user_id) FILTER (WHERE part <> loaded) AS example
FROM ordered
{% endmacro %}

{# The scored rows whose user and item are in train too, or in another scored row. #}
{% macro repeats(labelled) %}
WITH pairs AS (
    SELECT user_id, least(count(*) FILTER (WHERE part <> 'train'), count(*) - 1) AS size
    FROM {{ labelled }}
    WHERE part IN ('train', 'validation', 'test')
    GROUP BY user_id, item_id
)

SELECT CAST(sum(size) AS BIGINT) AS size, min(user_id) AS example FROM pairs WHERE size > 0
{% endmacro %}

{# A row if the indexes of these `rows`' users or items (`role`) are not each number from `start` on. #}
{% macro gaps(rows, map, role, start) %}
SELECT count(*) AS size
FROM {{ map }} AS ids SEMI JOIN {{ rows }} AS entries ON ids.id = entries.{{ role }}_id
HAVING min(index) <> {{ start }} OR max(index) <> {{ start }} + count(*) - 1
{% endmacro %}
