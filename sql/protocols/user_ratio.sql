{# Scores active users on more rows. The last `test` share of each user's rows is test, and the `validation`
   share before it validation.

       user  item  ts  test=0.3    + rounding='floor'
       ann   tea   1   train       train
       ann   mug   2   train       train
       ann   pot   3   test        train
       ann   cup   7   test        test
       bob   tea   5   short_user  train

   A user who would keep no train row is dropped, or with short_users='train' stays there whole. Shares are
   decimals: in floats, ceil(100 * 0.07) would be 8. With `session`, each session comes in as one row
   (shared/sessions.sql). #}

{% macro sizes(events, test, validation, rounding) %}
{% set rounded = {'ceil': 'ceil', 'floor': 'floor', 'round': 'round'}[rounding] %}
-- How many of each user's rows are test, and how many are held out in all.
SELECT
    user_id,
    count(*) AS row_count,
    CAST({{ rounded }}(count(*) * {{ test }}) AS BIGINT) AS test_rows,
    test_rows{% if validation is used %} + CAST({{ rounded }}(count(*) * {{ validation }}) AS BIGINT){% endif %} AS held_rows
FROM {{ events }}
GROUP BY user_id
{% endmacro %}

{% macro outcomes(events, sizes, recency, validation, short_users) %}
-- Hold out that many of each user's last rows.
WITH latest AS (
    SELECT
        pos, row_count, test_rows, held_rows,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }} DESC) AS row_rank
    FROM {{ events }} INNER JOIN {{ sizes }} USING (user_id)
    QUALIFY row_rank <= held_rows
)

SELECT
    pos,
    CASE
        WHEN row_count <= held_rows THEN 'short_user'
{% if validation is used %}
        WHEN row_rank > test_rows THEN 'validation'
{% endif %}
        ELSE 'test'
    END AS outcome
FROM latest
{% if short_users == 'train' %}
WHERE row_count > held_rows
{% endif %}
{% endmacro %}
