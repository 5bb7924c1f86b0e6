{# Removes the rows of weak users and items, until none is weak: each that stays has at least
   `min_user_rows` or `min_item_rows` rows, or else `k`.

   The log is counted once, into how many rows each user and item can `spare`. An id below 0 is
   weak. A round takes the rows of the weak ids from the other side's counts, and lists those ids a
   last time, with NULL. #}
{% set given %}
{% call check.never(sql('coalesce(%s, %s, %s) IS NULL', k, min_user_rows, min_item_rows)) %}
'k_core needs k, min_user_rows or min_item_rows.'
{% endcall %}
{% endset %}
{% set given = check.first(given) %}
{% set degrees | keep('degrees') %}
SELECT user_id, NULL AS item_id, count(*) - coalesce({{ min_user_rows }}, {{ k }}, 1) AS spare
FROM {{ events }} GROUP BY user_id
UNION ALL
SELECT NULL, item_id, count(*) - coalesce({{ min_item_rows }}, {{ k }}, 1)
FROM {{ events }} GROUP BY item_id
{% endset %}

{% macro losses(id, other, counts) -%}
SELECT {{ id | sql }}, count(*) AS lost
FROM {{ events }}
SEMI JOIN (SELECT {{ other | sql }} FROM {{ counts | sql }} WHERE spare < 0) AS weak USING ({{ other | sql }})
GROUP BY {{ id | sql }}
{%- endmacro %}

{% macro next_round(counts) -%}
WITH items AS (
    SELECT item_id, spare - coalesce(lost, 0) AS spare
    FROM {{ counts }} LEFT JOIN (
        {{ losses('item_id', 'user_id', counts) | indent(8) }}
    ) AS losses USING (item_id)
    WHERE item_id IS NOT NULL AND spare IS NOT NULL
)

SELECT user_id, NULL AS item_id, CASE WHEN spare >= 0 THEN spare - coalesce(lost, 0) END AS spare
FROM {{ counts }} LEFT JOIN (
    {{ losses('user_id', 'item_id', 'items') | indent(4) }}
) AS losses USING (user_id)
WHERE user_id IS NOT NULL AND spare IS NOT NULL
UNION ALL
SELECT NULL, item_id, CASE WHEN spare >= 0 THEN spare END FROM items
{%- endmacro %}

{% set gone | keep('gone') %}
{% if spark %}
{# Spark allows no aggregate in a recursive query, so its rounds are steps of their own. #}
WITH rounds AS (
{% for round in rounds(degrees, next_round, 'spare < 0') %}
    SELECT * FROM {{ round }}{% if not loop.last %} UNION ALL{% endif +%}
{% endfor %}
)
{% else %}
WITH RECURSIVE rounds AS (
    SELECT * FROM {{ degrees }}
    UNION ALL
    SELECT *
    FROM (
        {{ next_round('rounds' | sql) | indent(8) }}
    ) AS counts
    WHERE EXISTS (SELECT 1 FROM rounds WHERE spare < 0)
)
{% endif %}

SELECT user_id, item_id FROM rounds WHERE spare IS NULL
{% endset %}
{% set users | keep('gone_users') %}
SELECT user_id FROM {{ gone }} WHERE user_id IS NOT NULL AND {{ given }}
{% endset %}
{% set items | keep('gone_items') %}
SELECT item_id FROM {{ gone }} WHERE item_id IS NOT NULL
{% endset %}

SELECT pos, 'k_core' AS outcome FROM {{ events }} INNER JOIN {{ users }} USING (user_id)
UNION ALL
SELECT pos, 'k_core' AS outcome FROM {{ events }} INNER JOIN {{ items }} USING (item_id) ANTI JOIN {{ users }} USING (user_id)
