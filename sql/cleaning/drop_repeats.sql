{# Removes a reload or a double click: of a run of a user's rows with one item, the first stays.

       user  item  ts  outcome
       ann   tea   1   kept
       ann   tea   2   repeat
       ann   mug   3   kept
       ann   tea   4   kept
       bob   tea   5   kept

   A return to an item after another one stays. Rows go by `recency`: the time, then the tie rule. #}
-- Drop a row whose item is that of the user's previous row.
SELECT pos, 'repeat' AS outcome
FROM {{ events }}
QUALIFY item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ recency }})
