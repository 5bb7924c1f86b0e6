{# Cross-validation: over `k` folds, each row or each user is test once. This is fold `fold`. With k=2 and
   seed=0:

       user  item  ts  fold=0  fold=1  fold=0, by='user'
       ann   tea   1   train   test    test
       bob   tea   2   train   test    train
       ann   mug   3   test    train   test
       bob   pot   4   test    train   train
       ann   pot   5   test    train   test

   Rows, or with by='user' users, stand in the order of their seeded draws, and the one at 0-based place p
   of n is test in fold floor(p * k / n). #}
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
