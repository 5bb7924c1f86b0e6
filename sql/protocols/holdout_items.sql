{# Tests on items that the model never saw. Whole items leave train, and all their rows are scored. With
   by='newest':

       user  item  ts  test=0.3  + validation=0.3
       ann   tea   1   train     train
       bob   tea   2   train     train
       ann   mug   3   train     validation
       bob   pot   4   test      test
       ann   pot   5   test      test

   The `test` share of items with the smallest draws leave, or with by='newest' the latest arrivals, and
   then the `validation` share. `stable` is in shared/. #}
{% import "shared/draw.sql" as draw %}
{% import "shared/order.sql" as order %}

{% macro draws(events, keys, seed) %}
-- Each item, with a seeded draw.
SELECT
    item_id,
    min(ts) AS arrival,
    {{ draw.number('item', seed, keys.item) | indent(4) }} AS draw
FROM {{ events }}
GROUP BY item_id
{% endmacro %}

{% macro held(draws, test, validation, by) %}
-- The items that are held out.
WITH sizes AS (
    SELECT
        ceil(count(*) * {{ test }}) AS test_items,
        test_items{% if validation is used %} + ceil(count(*) * {{ validation }}){% endif %} AS held_items
    FROM {{ draws }}
),

ranked AS (
    {{ order.ranked(draws, ['-arrival', 'draw', 'item_id'] if by == 'newest' else ['draw', 'item_id']) }}
)

SELECT item_id, {% if validation is used %}CASE WHEN row_rank <= test_items THEN 'test' ELSE 'validation' END{% else %}'test'{% endif %} AS outcome
FROM ranked CROSS JOIN sizes
WHERE row_rank <= held_items
{% endmacro %}

{% macro outcomes(events, held) %}
-- All their rows are scored.
SELECT pos, outcome FROM {{ events }} INNER JOIN {{ held }} USING (item_id)
{% endmacro %}
