{# The marks of up to `users` users, earliest arrival first. A user's rows of one part merge into
   one mark in each of `slots` stretches of the axis, so the result is small for any log.

   A plain draw often misses what a protocol does, as when few users are active across a cut. So
   the sample takes one user of each `kind`, then up to half its size in users who have both train
   and scored rows, then the rest by draw. #}
{% set sample | keep('sample') %}
WITH users AS (
    SELECT
        user_id,
        min(place) AS arrival,
        {{ draw.number('picture', 0, 'min(user_key)') }} AS draw,
        CASE
            WHEN bool_or(part = 'train') AND bool_or(part = 'test') THEN 1
            WHEN bool_or(part = 'train') AND bool_or(part = 'validation') THEN 2
            WHEN bool_or(part = 'test') THEN 3
            WHEN bool_or(part = 'validation') THEN 4
            WHEN bool_or(part = 'train') THEN 5
            ELSE 6
        END AS kind
    FROM {{ scaled }}
    WHERE user_id IS NOT NULL
    GROUP BY user_id
),

ranked AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY kind ORDER BY draw, user_id) AS turn FROM users
),

chosen AS (
    SELECT user_id, arrival, draw
    FROM ranked
    ORDER BY
        CASE WHEN turn = 1 THEN kind END NULLS LAST,
        CASE WHEN kind <= 2 AND turn <= {{ users }} // 2 THEN turn END NULLS LAST,
        draw,
        user_id
    LIMIT {{ users }}
)

SELECT
    user_id,
    ROW_NUMBER() OVER (ORDER BY arrival, draw, user_id) AS lane,
    (SELECT count(*) FROM users) AS all_users
FROM chosen
{% endset %}

SELECT
    lane,
    CAST(user_id AS STRING) AS user_text,
    all_users,
    part,
    min(place) AS first_place,
    count(*) AS size
FROM {{ scaled }} INNER JOIN {{ sample }} USING (user_id)
GROUP BY lane, user_id, all_users, part, floor(place * {{ slots }} / {{ bins }})
ORDER BY lane, first_place, part
