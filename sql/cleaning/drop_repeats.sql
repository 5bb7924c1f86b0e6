{# Of a run of a user's rows with one item, the first stays. #}
-- Drop a row whose item is that of the user's previous row.
SELECT pos, 'repeat' AS outcome
FROM {{ events }}
QUALIFY item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ recency }})
