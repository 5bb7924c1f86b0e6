{# Train's items in the order of their ids. Each holds `weight` tickets from number `low` on: one,
   or by popularity one for each of its train rows. #}
SELECT item_id, weight, CAST(sum(weight) OVER (ORDER BY item_id) - weight AS BIGINT) AS low
FROM (
    SELECT item_id, {% if by == 'popularity' %}count(*){% else %}1{% endif %} AS weight
    FROM {{ labelled }}
    WHERE part = 'train'
    GROUP BY item_id
) AS items
