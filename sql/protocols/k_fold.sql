{# Fold `fold` of `k`. Rows, or with by='user' users, stand in the order of their seeded draws, and
   the one at 0-based place p of n is test in fold floor(p * k / n). #}
{% import "shared/draw.sql" as draw %}
{% import "shared/order.sql" as order %}

{% macro places(events_with_rest, keys, by, seed) %}
-- Each row's place in the order of the draws, and how many places there are.
{% if by == 'row' %}
WITH draws AS (
    {{ draw.rows(events_with_rest, keys, seed) | indent(4) }}
),

ranked AS (
    {{ order.ranked('draws', ['draw', 'pos']) }}
)

SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places FROM ranked
{% else %}
WITH draws AS (
    SELECT user_id, {{ draw.number('user', seed, keys.user) | indent(4) }} AS draw
    FROM {{ events_with_rest }}
    GROUP BY user_id
),

ranked AS (
    {{ order.ranked('draws', ['draw', 'user_id']) }}
)

SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places
FROM {{ events_with_rest }} INNER JOIN ranked USING (user_id)
{% endif %}
{% endmacro %}

{% macro outcomes(places, k, fold) %}
-- Hold out this fold's stretch of the places.
SELECT pos, 'test' AS outcome
FROM {{ places }}
WHERE place * {{ k }} >= {{ fold }} * places AND place * {{ k }} < ({{ fold }} + 1) * places
{% endmacro %}
