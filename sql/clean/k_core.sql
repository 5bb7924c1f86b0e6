{# Removes the rows of weak users and items, until none is weak: each that stays has at least
   `min_user_rows` or `min_item_rows` rows, or else `k`.

   The weak ids only ever grow, so a round need not count the log again: it counts the few rows
   that the weak ids take with them, and subtracts those. #}
{% set degrees | keep('degrees') %}
SELECT
    user_id,
    item_id,
    count(*) - CASE
        WHEN user_id IS NOT NULL THEN coalesce({{ min_user_rows }}, {{ k }}, 1)
        ELSE coalesce({{ min_item_rows }}, {{ k }}, 1)
    END AS spare
FROM {{ events }}
WHERE {% call check.never(sql('coalesce(%s, %s, %s) IS NULL', k, min_user_rows, min_item_rows)) %}
'k_core needs k, min_user_rows or min_item_rows.'
{% endcall +%}
GROUP BY GROUPING SETS ((user_id), (item_id))
{% endset %}

{% macro doomed(weak) -%}
SELECT pos, user_id, item_id
FROM {{ events }}
WHERE user_id IN (SELECT user_id FROM {{ weak }} WHERE user_id IS NOT NULL)
    OR item_id IN (SELECT item_id FROM {{ weak }} WHERE item_id IS NOT NULL)
{%- endmacro %}

{% macro weaker(weak) -%}
SELECT degrees.user_id, degrees.item_id
FROM {{ degrees }} AS degrees
INNER JOIN (
    SELECT user_id, item_id, count(*) AS size
    FROM (
        {{ doomed(weak) | indent(8) }}
    ) AS doomed
    GROUP BY GROUPING SETS ((user_id), (item_id))
) AS lost
    ON degrees.user_id IS NOT DISTINCT FROM lost.user_id AND degrees.item_id IS NOT DISTINCT FROM lost.item_id
WHERE lost.size > degrees.spare
{%- endmacro %}

{% set first_weak %}SELECT user_id, item_id FROM {{ degrees }} WHERE spare < 0{% endset %}
{% if spark %}
{# Spark allows no aggregate in a recursive query, so its rounds are steps of their own. #}
{% set weak = fixed_point(first_weak | keep('weak'), weaker) %}
{% else %}
{% set weak | keep('weak') %}
WITH RECURSIVE rounds AS (
    SELECT user_id, item_id, count(*) OVER () AS found FROM ({{ first_weak }}) AS weak
    UNION ALL
    SELECT user_id, item_id, count(*) OVER () AS found
    FROM (
        {{ weaker('rounds' | sql) | indent(8) }}
    ) AS weak
    QUALIFY count(*) OVER () > (SELECT max(found) FROM rounds)
)

SELECT DISTINCT user_id, item_id FROM rounds
{% endset %}
{% endif %}
SELECT pos, 'k_core' AS outcome
FROM (
    {{ doomed(weak) | indent(4) }}
) AS doomed
