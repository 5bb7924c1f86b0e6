{# One round of sampling without replacement: each target draws as many tickets as it lacks items,
   and keeps the items that are new to it. Users publish their seeds, so the result may never change.

   A `plain` round draws from all tickets and rejects what the user touched. Later rounds serve users
   who touched most of them: they draw only among the tickets that are still free, and so always gain. #}
{% set bits = 2 ** 40 - 1 %}
{% set pending %}(SELECT * FROM {{ state }} WHERE len(negatives) < {{ n }}){% endset %}
{% if not plain %}
{% set taken | keep('taken') %}
WITH items AS (
    SELECT target_id, unnest(negatives) AS item_id FROM {{ pending }} AS pending
    UNION
    SELECT target_id, item_id FROM {{ pending }} AS pending INNER JOIN {{ touched }} USING (user_id)
)

SELECT target_id, low + weight - skipped AS free_before, max(skipped) AS skipped, count(*) AS items
FROM (
    SELECT *, CAST(sum(weight) OVER (PARTITION BY target_id ORDER BY low) AS BIGINT) AS skipped
    FROM items INNER JOIN {{ catalogue }} USING (item_id)
) AS runs
GROUP BY target_id, free_before
{% endset %}
{% endif %}
{% set drawn | keep('drawn') %}
WITH pools AS (
{% if plain %}
    -- DISTINCT removes nothing, but spreads these few rows over the threads.
    SELECT DISTINCT target_id, user_id, draw, len(negatives) AS has, {{ total }} AS pool FROM {{ pending }} AS pending
{% else %}
    SELECT pending.*, len(negatives) AS has, {{ total }} - coalesce(skipped, 0) AS pool
    FROM {{ pending }} AS pending
    LEFT JOIN (
        SELECT target_id, max(skipped) AS skipped, (SELECT count(*) FROM {{ catalogue }}) - sum(items) AS free
        FROM {{ taken }}
        GROUP BY target_id
    ) AS totals USING (target_id)
    WHERE {% call check.never(sql('len(negatives) + free < %s', n)) %}
    'User ', user_id, ' has touched all but ', len(negatives) + free, ' of the items in train, which is ', {{ n }} - len(negatives) - free, ' short of n=', {{ n }}, ' negatives.'
    {% endcall +%}
{% endif %}
),

-- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
mixed_0 AS (
    SELECT
        target_id, user_id, pool, draw,
        ((draw & {{ bits }}) + ({{ number * 2 ** 20 }} + unnest(range({{ n }} - has))) * 2654435761) & {{ bits }} AS x
    FROM pools
)
{%- for multiplier in [6364137, 7046029, 5210099] %},

mixed_{{ loop.index }} AS (
    SELECT * REPLACE ((xor(x, x >> 20) * {{ multiplier }}{% if loop.first %} + (draw >> 20){% endif %}) & {{ bits }} AS x) FROM mixed_{{ loop.index0 }}
)
{%- endfor +%}

SELECT target_id, user_id, xor(x, x >> 20) % pool AS ticket FROM mixed_3
{% endset %}

WITH gained AS (
    -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
    SELECT drawn.target_id, list_sort(list(tickets.item_id)) AS items
    FROM {{ drawn }} AS drawn
{% if plain %}
    INNER JOIN {{ tickets }} AS tickets USING (ticket)
    ANTI JOIN {{ touched }} AS touched ON drawn.user_id = touched.user_id AND tickets.item_id = touched.item_id
{% else %}
    ASOF LEFT JOIN {{ taken }} AS taken ON drawn.target_id = taken.target_id AND drawn.ticket >= taken.free_before
    INNER JOIN {{ tickets }} AS tickets ON drawn.ticket + coalesce(taken.skipped, 0) = tickets.ticket
{% endif %}
    -- Groups of one small number would come out on one thread.
    GROUP BY drawn.target_id, drawn.user_id
)

SELECT
    target_id,
    user_id,
    draw,
    list_concat(negatives, list_filter(
        items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
    )) AS negatives
FROM {{ pending }} AS pending LEFT JOIN gained USING (target_id)
