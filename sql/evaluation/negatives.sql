{# For each query, `n` distinct items of the `pool` that are not `excluded` for it. Users publish their seeds,
   so the result may never change; docs/randomness.md defines it.

   Sampling goes in rounds: each query draws as many tickets as it lacks items, and keeps the items that are new
   to it. A plain round draws from all tickets, and rejects what is excluded. Late rounds serve the queries for which
   most tickets are: they draw only among the tickets that are left, and so always gain. #}
{% import "shared/draw.sql" as draw %}

{% macro plain_rounds() %}8{% endmacro %}

{# Each item holds `weight` tickets from number `low` on: one, or by popularity one for each of its rows. #}
{% macro pool(all_items, own_items, negatives_by, from_train) %}
{% set rows = 'train_rows' if from_train else 'all_rows' %}
-- The items to draw from, in the order of the log's own ids.
SELECT
    item_id,
    {{ rows if negatives_by == 'popularity' else '1' }} AS weight,
    CAST(sum(weight) OVER (ORDER BY own) - weight AS BIGINT) AS low
FROM {{ all_items }} INNER JOIN {{ own_items }} ON item_id = id
WHERE {{ rows }} > 0
{% endmacro %}

{% macro tickets(pool) %}
SELECT unnest(range(low, low + weight)) AS ticket, item_id FROM {{ pool }}
{% endmacro %}

{# The `owner` of an exclusion is a user if seen items are excluded, and else a query. #}
{% macro excluded(touched, targets, exclude_seen) %}
-- What may not be drawn: all that the user touched, or only the query's relevant items.
{% if exclude_seen %}
SELECT user_id AS owner, item_id FROM {{ touched }}
{% else %}
SELECT query_index AS owner, item_id FROM {{ targets }}
{% endif %}
{% endmacro %}

{% macro start(queries, scored, keys, exclude_seen, seed) %}
-- Each query with no negatives yet, and the one md5 that all its draws follow from.
WITH first_rows AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, {{ keys.time }} ORDER BY moment) - 1 AS occurrence
    FROM {{ scored }} INNER JOIN (SELECT query_index, pos FROM {{ queries }}) AS queries USING (pos)
)

SELECT
    query_index,
    {{ 'user_id' if exclude_seen else 'query_index' }} AS owner,
    {{ draw.number('negatives', seed, [draw.row_key(keys), 'occurrence']) | indent(4) }} AS draw,
    CAST(0 AS BIGINT) AS round,
    [item_id][:0] AS negatives
FROM first_rows
{% endmacro %}

{% macro pending(state, n) %}
SELECT * FROM {{ state }} WHERE len(negatives) < {{ n }}
{% endmacro %}

{# Of `items` (a `key`, `low` and `weight`): how many of the key's tickets are `skipped` up to each item's end, and
   how many others are `free_before` it. #}
{% macro gaps(items, key) -%}
SELECT {{ key }}, low, CAST(sum(weight) OVER (PARTITION BY {{ key }} ORDER BY low) AS BIGINT) AS skipped, low + weight - skipped AS free_before
FROM {{ items }}
{%- endmacro %}

{# The `rows`, each with its `ticket` moved by the `gaps` that lie before it: forwards from a place among the free
   tickets, or else back to one. A recursive query cannot have an ASOF join. #}
{% macro moved(rows, gaps, key, forwards) -%}
SELECT * EXCLUDE (skipped, is_row) REPLACE (ticket {{ '+' if forwards else '-' }} max(skipped) OVER (PARTITION BY {{ key }} ORDER BY ticket) AS ticket)
FROM (
    SELECT *, 0 AS skipped, true AS is_row FROM {{ rows }}
    UNION ALL BY NAME
    SELECT {{ key }}, {{ 'free_before' if forwards else 'low' }} AS ticket, skipped FROM {{ gaps }}
) AS mixed
QUALIFY is_row
{%- endmacro %}

{% macro excluded_gaps(pending, excluded, pool) %}
-- For the late rounds: the tickets that are excluded for each owner.
WITH items AS (
    SELECT DISTINCT owner, low, weight FROM {{ excluded }} SEMI JOIN {{ pending }} USING (owner) INNER JOIN {{ pool }} USING (item_id)
)

{{ gaps('items', 'owner') }}
{% endmacro %}

{# `counts` has how many `tickets` each query draws from, and how many draws it is `lacking`. #}
{% macro scrambled(counts) %}
{% set bits = 2 ** 40 - 1 %}
-- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
WITH counters AS (
    SELECT query_index, owner, tickets, draw, ((draw & {{ bits }}) + (round * {{ 2 ** 20 }} + unnest(range(lacking))) * 2654435761) & {{ bits }} AS x
    FROM {{ counts }}
),

once AS (SELECT * REPLACE ((xor(x, x >> 20) * 6364137 + (draw >> 20)) & {{ bits }} AS x) FROM counters),

twice AS (SELECT * REPLACE ((xor(x, x >> 20) * 7046029) & {{ bits }} AS x) FROM once),

thrice AS (SELECT * REPLACE ((xor(x, x >> 20) * 5210099) & {{ bits }} AS x) FROM twice)

{# In a macro, a round may run before the check that reports too few items. #}
SELECT query_index, owner, xor(x, x >> 20) % nullif(tickets, 0) AS ticket FROM thrice
{% endmacro %}

{# In a plain round, `excluded_gaps` is none. #}
{% macro drawn(pending, pool, excluded_gaps, n) %}
{% set total %}(SELECT CAST(sum(weight) AS BIGINT) FROM {{ pool }}){% endset %}
-- The tickets that each query draws in one round.
{% if excluded_gaps is none %}
-- DISTINCT removes nothing, but spreads these few rows over the threads.
WITH counts AS (SELECT DISTINCT query_index, owner, draw, round, {{ n }} - len(negatives) AS lacking, {{ total }} AS tickets FROM {{ pending }})

SELECT * FROM ({{ scrambled('counts') | indent(4) }}) AS draws
{% else %}
WITH kept AS (
    SELECT query_index, owner, low AS ticket, weight
    FROM (SELECT query_index, owner, unnest(negatives) AS item_id FROM {{ pending }}) AS items INNER JOIN {{ pool }} USING (item_id)
),

kept_among_free AS (SELECT *, ticket AS low FROM ({{ moved('kept', excluded_gaps, 'owner', false) | indent(4) }}) AS items),

kept_gaps AS ({{ gaps('kept_among_free', 'query_index') | indent(4) }}),

counts AS (
    SELECT *, {{ n }} - len(negatives) AS lacking, {{ total }} - coalesce(excluded_tickets, 0) - coalesce(kept_tickets, 0) AS tickets
    FROM {{ pending }}
    LEFT JOIN (SELECT owner, max(skipped) AS excluded_tickets FROM {{ excluded_gaps }} GROUP BY owner) AS owners USING (owner)
    LEFT JOIN (SELECT query_index, max(skipped) AS kept_tickets FROM kept_gaps GROUP BY query_index) AS queries USING (query_index)
),

draws AS ({{ scrambled('counts') | indent(4) }}),

among_free AS ({{ moved('draws', 'kept_gaps', 'query_index', true) | indent(4) }})

{{ moved('among_free', excluded_gaps, 'owner', true) }}
{% endif %}
{% endmacro %}

{% macro next_round(pending, drawn, tickets, excluded) %}
-- Each query keeps the items that are new to it.
WITH gained AS (
    -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
    SELECT query_index, list_sort(list(item_id)) AS items
    FROM {{ drawn }} INNER JOIN {{ tickets }} USING (ticket) ANTI JOIN {{ excluded }} USING (owner, item_id)
    -- Groups of one small number would come out on one thread.
    GROUP BY query_index, owner
)

SELECT
    query_index,
    owner,
    draw,
    round + 1 AS round,
    list_concat(negatives, list_filter(
        items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
    )) AS negatives
FROM {{ pending }} LEFT JOIN gained USING (query_index)
{% endmacro %}

{# For the macros: the plain rounds as one recursive query, or with `excluded_gaps` the late ones, of which `n` are
   enough. Python runs them one by one, which takes less memory. #}
{% macro rounds(state, pool, tickets, excluded, excluded_gaps, n) %}
{% set last %}{{ plain_rounds() }}{% if excluded_gaps is not none %} + {{ n }}{% endif %}{% endset %}
WITH RECURSIVE rounds AS (
    SELECT * FROM {{ state }} WHERE {{ n }} <= (SELECT count(*) FROM {{ pool }})
    UNION ALL (
        WITH pending_now AS ({{ pending('rounds', n) | trim }} AND round < {{ last }}),

        drawn_now AS (
            {{ drawn('pending_now', pool, excluded_gaps, n) | trim | indent(12) }}
        )

        SELECT * FROM (
            {{ next_round('pending_now', 'drawn_now', tickets, excluded) | trim | indent(12) }}
        )
    )
)

SELECT * FROM rounds WHERE len(negatives) = {{ n }} OR round = {{ last }}
{% endmacro %}

{% macro completed(rounds, n) %}
-- Each query from the round that completed it.
{% for round in rounds %}
SELECT query_index, negatives FROM {{ round }} WHERE len(negatives) = {{ n }}{{ ' UNION ALL' if not loop.last else '' }}
{% endfor %}
{% endmacro %}
