{# For each scored row, `n` distinct train items that its user never touched. Users publish their
   seeds, so the result may never change; docs/randomness.md defines it.

   Sampling goes in rounds: each target draws as many tickets as it lacks items, and keeps the items
   that are new to it. A plain round draws from all tickets and rejects what the user touched. Later
   rounds serve users who touched most of them: they draw only among the tickets that are not `taken`,
   and so always gain. #}
{% import "shared/draw.sql" as draw %}

{# Train's items in the order of their ids. Each holds `weight` tickets from number `low` on: one, or
   by popularity one for each of its train rows. #}
{% macro catalogue(labelled, by) %}
SELECT item_id, weight, CAST(sum(weight) OVER (ORDER BY item_id) - weight AS BIGINT) AS low
FROM (
    SELECT item_id, {{ 'count(*)' if by == 'popularity' else '1' }} AS weight
    FROM {{ labelled }}
    WHERE part = 'train'
    GROUP BY item_id
) AS items
{% endmacro %}

{% macro tickets(catalogue) %}
SELECT unnest(range(low, low + weight)) AS ticket, item_id FROM {{ catalogue }}
{% endmacro %}

{# Each scored row with no negatives yet, and the one md5 that all its draws follow from. #}
{% macro targets(labelled, keys, part, seed) %}
SELECT
    target_id,
    user_id,
    {{ draw.number('negatives', seed, [draw.row_key(keys), 'occurrence']) }} AS draw,
    CAST(0 AS BIGINT) AS round,
    [item_id][:0] AS negatives
FROM (
    SELECT *, row_number() OVER (ORDER BY pos) - 1 AS target_id,
        {{ draw.occurrence(keys) }} AS occurrence
    FROM {{ labelled }}
    WHERE part = {{ part }}
) AS targets
{% endmacro %}

{# A task draws only for each query's first scored row. #}
{% macro of_queries(state, queries) %}
SELECT * FROM {{ state }} SEMI JOIN {{ queries }} USING (target_id)
{% endmacro %}

{% macro enough_in_train(catalogue, state, n) %}
SELECT concat('n=', {{ n }}, ' negatives are ', {{ n }} - count(*), ' more than the ', count(*), ' items in train.') AS problem
FROM {{ catalogue }}
HAVING count(*) < {{ n }} AND EXISTS (FROM {{ state }})
{% endmacro %}

{% macro pending(state, n) %}
SELECT * FROM {{ state }} WHERE len(negatives) < {{ n }}
{% endmacro %}

{# The runs of tickets whose items a target has, or its user touched. #}
{% macro taken(pending, touched, catalogue) %}
WITH items AS (
    SELECT target_id, unnest(negatives) AS item_id FROM {{ pending }}
    UNION
    SELECT target_id, item_id FROM {{ pending }} INNER JOIN {{ touched }} USING (user_id)
)

SELECT target_id, low + weight - skipped AS free_before, max(skipped) AS skipped, count(*) AS items
FROM (
    SELECT *, CAST(sum(weight) OVER (PARTITION BY target_id ORDER BY low) AS BIGINT) AS skipped
    FROM items INNER JOIN {{ catalogue }} USING (item_id)
) AS runs
GROUP BY target_id, free_before
{% endmacro %}

{% macro drawn(pending, taken, total, n) %}
{% set bits = 2 ** 40 - 1 %}
WITH pools AS (
{% if taken is none %}
    -- DISTINCT removes nothing, but spreads these few rows over the threads.
    SELECT DISTINCT target_id, user_id, draw, round, len(negatives) AS has,
        {{ total }} AS pool FROM {{ pending }}
{% else %}
    SELECT *, len(negatives) AS has, {{ total }} - coalesce(skipped, 0) AS pool
    FROM {{ pending }}
    LEFT JOIN (SELECT target_id, max(skipped) AS skipped FROM {{ taken }} GROUP BY target_id) AS totals USING (target_id)
{% endif %}
),

-- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
mixed_0 AS (
    SELECT
        target_id, user_id, pool, draw,
        ((draw & {{ bits }}) + (round * {{ 2 ** 20 }} + unnest(range({{ n }} - has))) * 2654435761) & {{ bits }} AS x
    FROM pools
)
{%- for multiplier in [6364137, 7046029, 5210099] %},

mixed_{{ loop.index }} AS (
    SELECT * REPLACE ((xor(x, x >> 20) * {{ multiplier }}{% if loop.first %} + (draw >> 20){% endif %}) & {{ bits }} AS x) FROM mixed_{{ loop.index0 }}
)
{%- endfor +%}

{# In a macro, a round may run before the check that reports an empty pool. #}
SELECT target_id, user_id, xor(x, x >> 20) % {{ 'pool' if taken is none else 'nullif(pool, 0)' }} AS ticket FROM mixed_3
{% endmacro %}

{% macro next_round(pending, drawn, tickets, touched, taken) %}
WITH gained AS (
    -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
    SELECT drawn.target_id, list_sort(list(tickets.item_id)) AS items
{% if taken is none %}
    FROM {{ drawn }} AS drawn
    INNER JOIN {{ tickets }} AS tickets USING (ticket)
    ANTI JOIN {{ touched }} AS touched ON drawn.user_id = touched.user_id AND tickets.item_id = touched.item_id
{% else %}
    FROM (
        -- A free ticket moves past the taken ones before it. A recursive query cannot have an ASOF join.
        SELECT target_id, user_id, ticket + max(skipped) OVER (PARTITION BY target_id ORDER BY ticket) AS ticket
        FROM (
            SELECT target_id, user_id, ticket, 0 AS skipped FROM {{ drawn }}
            UNION ALL
            SELECT target_id, NULL, free_before, skipped FROM {{ taken }}
        ) AS mixed
    ) AS drawn
    INNER JOIN {{ tickets }} AS tickets USING (ticket)
    WHERE drawn.user_id IS NOT NULL
{% endif %}
    -- Groups of one small number would come out on one thread.
    GROUP BY drawn.target_id, drawn.user_id
)

SELECT
    target_id,
    user_id,
    draw,
    round + 1 AS round,
    list_concat(negatives, list_filter(
        items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
    )) AS negatives
FROM {{ pending }} AS pending LEFT JOIN gained USING (target_id)
{% endmacro %}

{# The rounds as recursive queries, for the macro. Python runs them one by one, which takes less memory. #}
{% macro recursion(state, catalogue, tickets, touched, n, plain, until) %}
{% set runs = none if plain else 'taken_now' %}
WITH RECURSIVE rounds AS (
    SELECT * FROM {{ state }} WHERE {{ n }} <= (SELECT count(*) FROM {{ catalogue }})
    UNION ALL (
        WITH pending_now AS ({{ pending('rounds', n) | trim }} AND round < {{ until }}),
{% if not plain %}
        taken_now AS (
            {{ taken('pending_now', touched, catalogue) | trim | indent(12) }}
        ),
{% endif %}
        drawn_now AS (
            {{ drawn('pending_now', runs, '(SELECT count(*) FROM ' ~ tickets ~ ')', n) | trim | indent(12) }}
        )
        SELECT * FROM (
            {{ next_round('pending_now', 'drawn_now', tickets, touched, runs) | trim | indent(12) }}
        )
    )
)
{% endmacro %}

{% macro first_rounds(state, catalogue, tickets, touched, n, plain_rounds) %}
{{ recursion(state, catalogue, tickets, touched, n, true, plain_rounds) | trim }}
SELECT * FROM rounds WHERE len(negatives) = {{ n }} OR round = {{ plain_rounds }}
{% endmacro %}

{# Each gains an item, so `n` of them are enough, unless the user has too few left. #}
{% macro later_rounds(state, catalogue, tickets, touched, n, plain_rounds) %}
{% set last %}{{ plain_rounds }} + {{ n }}{% endset %}
{{ recursion(state, catalogue, tickets, touched, n, false, last) | trim }}
{{ completed(['rounds'], n) | trim }}
{% endmacro %}

{# Each target from the round that completed it. #}
{% macro completed(rounds, n) %}
{% for round in rounds %}
SELECT target_id, negatives FROM {{ round }} WHERE len(negatives) = {{ n }}{{ ' UNION ALL' if not loop.last else '' }}
{% endfor %}
ORDER BY target_id
{% endmacro %}
