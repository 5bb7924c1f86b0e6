{# What the pictures show, boiled down so that the result is small for any log. #}
{% import "shared/draw.sql" as draw %}
{% import "internal/dialect.sql" as dialect %}
{% import "internal/times.sql" as times %}

{# Every input row that a picture can show, with its part and its `x`: the time, or in a log
   without one the position in the input. A missing or infinite time has no place on an axis. #}
{% macro placed(labelled, keys, timed) %}
SELECT user_id, {{ keys.user }} AS user_key, part, {% if timed %}ts{% else %}pos{% endif %} AS x
FROM {{ labelled }}
{% if timed %}
WHERE isfinite(CAST(ts AS DOUBLE))
{% endif %}
{% endmacro %}

{# One row: the range of `x`, and its unit if it is clearly an epoch time. Dropped rows decide the
   unit only where nothing else does, since a time such as 0 is often why they were dropped. #}
{% macro span(placed) %}
SELECT
    min(x) AS first_x,
    max(x) AS last_x,
    coalesce(
        {{ times.per_second("CASE WHEN part <> 'dropped' THEN x END") | indent(8) }},
        {{ times.per_second('x') | indent(8) }}
    ) AS per_second
FROM {{ placed }}
{% endmacro %}

{# The placed rows, each with its `place`: how many bins of `width` lie between `start` and it.
   Times are subtracted before they become floats, which cannot tell nanoseconds apart; in `wide`
   integers, which are slow, only if 64 bits might overflow. #}
{% macro scaled(placed, wide, start, width) %}
SELECT
    user_id,
    part,
    CAST({% if wide %}{{ dialect.wide('x') }}{% else %}x{% endif %} - {{ start }} AS DOUBLE) / {{ width }} AS place
FROM {{ placed }}
{% endmacro %}

{# How many rows each part has in each of `bins` bins. Rounding must not push the last row out. #}
{% macro bars(scaled, bins) %}
SELECT
    part,
    least(CAST(floor(place) AS INTEGER), {{ bins }} - 1) AS bin,
    count(*) AS size,
    min(place) AS first_place,
    max(place) AS last_place
FROM {{ scaled }}
GROUP BY ALL
ORDER BY ALL
{% endmacro %}

{# Up to `users` users, each with a `lane`, earliest arrival first.

   A plain draw often misses what a protocol does, as when few users are active across a cut. So
   the sample takes one user of each `kind`, then up to half its size in users who have both train
   and scored rows, then the rest by draw. #}
{% macro lanes(placed, users) %}
WITH users AS (
    SELECT
        user_id,
        min(x) AS arrival,
        {{ draw.number('picture', 0, 'min(user_key)') }} AS draw,
        CASE
            WHEN bool_or(part = 'train') AND bool_or(part = 'test') THEN 1
            WHEN bool_or(part = 'train') AND bool_or(part = 'validation') THEN 2
            WHEN bool_or(part = 'test') THEN 3
            WHEN bool_or(part = 'validation') THEN 4
            WHEN bool_or(part = 'train') THEN 5
            ELSE 6
        END AS kind
    FROM {{ placed }}
    WHERE user_id IS NOT NULL
    GROUP BY user_id
),

ranked AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY kind ORDER BY draw, user_id) AS row_rank FROM users
),

chosen AS (
    SELECT user_id, arrival, draw
    FROM ranked
    ORDER BY
        CASE WHEN row_rank = 1 THEN kind END NULLS LAST,
        CASE WHEN kind <= 2 AND row_rank <= {{ users }} // 2 THEN row_rank END NULLS LAST,
        draw,
        user_id
    LIMIT {{ users }}
)

SELECT user_id, ROW_NUMBER() OVER (ORDER BY arrival, draw, user_id) AS lane, (SELECT count(*) FROM users) AS all_users
FROM chosen
{% endmacro %}

{# In place of `scaled`: the rows of each lane's user, from 0 to `bins` in up to `steps` even steps.
   On a real log most users come for one sitting, which an axis of time shows as one dot. #}
{% macro in_own_order(labelled, lanes, recency, bins, steps) %}
WITH ordered AS (
    SELECT
        user_id,
        part,
        percent_rank() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS progress,
        least(count(*) OVER (PARTITION BY user_id) - 1, {{ steps }}) AS steps
    FROM {{ labelled }} SEMI JOIN {{ lanes }} USING (user_id)
)

SELECT user_id, part, {{ bins }} * round(progress * steps) / greatest(steps, 1) AS place FROM ordered
{% endmacro %}

{# A row for each lane, with its `marks` in order. A user's rows of one part merge into one mark in
   each of `slots` stretches of the axis, at the place of the first. #}
{% macro marks(scaled, lanes, slots, bins) %}
WITH marks AS (
    SELECT lane, user_id, all_users, part, min(place) AS first_place, count(*) AS size
    FROM {{ scaled }} INNER JOIN {{ lanes }} USING (user_id)
    GROUP BY lane, user_id, all_users, part, floor(place * {{ slots }} / {{ bins }})
)

SELECT
    CAST(user_id AS STRING) AS "user",
    all_users,
    CAST(sum(size) AS BIGINT) AS size,
    list({'part': part, 'place': first_place, 'size': size} ORDER BY first_place, part) AS marks
FROM marks
GROUP BY lane, user_id, all_users
ORDER BY lane
{% endmacro %}
