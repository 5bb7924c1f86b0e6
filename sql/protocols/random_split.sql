{# Holds out rows whatever their time, so train holds the future. It is for logs that have no time. With
   seed=0:

       user  item  ts  test=0.4  + validation=0.2  test=0.4, per_user
       ann   tea   1   train     train             train
       bob   tea   2   train     train             train
       ann   mug   3   test      test              test
       bob   pot   4   train     validation        test
       ann   pot   5   test      test              test

   Each row has a seeded draw (`rows` in shared/draw.sql). The `test` share with the smallest draws is test,
   and the next `validation` share validation: of the whole log, or with `per_user` of each user. There, a
   user who would keep no train row is dropped. Sessions and `stable` are in shared/. #}
{% import "shared/order.sql" as order %}

{% macro sizes(draws, test, validation) %}
-- How many of all rows are test, and how many are held out in all.
SELECT
    CAST(ceil(count(*) * {{ test }}) AS BIGINT) AS test_rows,
    test_rows{% if validation is used %} + CAST(ceil(count(*) * {{ validation }}) AS BIGINT){% endif %} AS held_rows
FROM {{ draws }}
{% endmacro %}

{% macro outcomes(draws, sizes, validation) %}
-- Hold out the rows that have the smallest draws.
WITH ranked AS (
    {{ order.ranked(draws, ['draw', 'pos']) }}
)

SELECT pos, {% if validation is used %}CASE WHEN row_rank <= test_rows THEN 'test' ELSE 'validation' END{% else %}'test'{% endif %} AS outcome
FROM ranked CROSS JOIN {{ sizes }}
WHERE row_rank <= held_rows
{% endmacro %}

{% macro per_user(draws, test, validation) %}
-- Hold out the rows of each user that have the smallest draws.
WITH sizes AS (
    SELECT
        user_id,
        count(*) AS row_count,
        CAST(ceil(count(*) * {{ test }}) AS BIGINT) AS test_rows,
        test_rows{% if validation is used %} + CAST(ceil(count(*) * {{ validation }}) AS BIGINT){% endif %} AS held_rows
    FROM {{ draws }}
    GROUP BY user_id
),

drawn AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
    FROM {{ draws }} INNER JOIN sizes USING (user_id)
    QUALIFY row_rank <= held_rows
)

SELECT
    pos,
    CASE
        WHEN row_count <= held_rows THEN 'short_user'
        WHEN row_rank <= test_rows THEN 'test'
        ELSE 'validation'
    END AS outcome
FROM drawn
{% endmacro %}
