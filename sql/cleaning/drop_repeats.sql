{# Removes a row whose item is that of the user's previous row. #}
{% if ties.probe == 'backward' %}
{# Two opposite orders can both miss a repeat that a third would make. So this probe removes every
   row that some order of the ties could remove, and agrees with the other only if none matters. #}
WITH moments AS (
    SELECT
        pos, user_id, item_id,
        DENSE_RANK() OVER (PARTITION BY user_id ORDER BY ts, tie) AS moment
    FROM {{ events }}
)

SELECT pos, 'repeat' AS outcome
FROM moments
QUALIFY count(*) OVER (PARTITION BY user_id, item_id ORDER BY moment RANGE BETWEEN 1 PRECEDING AND CURRENT ROW) > 1
{% else %}
SELECT pos, 'repeat' AS outcome
FROM {{ events }}
QUALIFY item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ order.by_time(ties) }})
{% endif %}
