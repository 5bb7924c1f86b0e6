{# Keeps one row for each user and item, so that no pair can be in both train and test.

       user  item  ts  keep='first'  keep='last'
       ann   tea   1   kept          duplicate
       ann   tea   2   duplicate     duplicate
       ann   mug   3   kept          kept
       ann   tea   4   duplicate     kept
       bob   tea   5   kept          kept

   First and last go by `recency`: the time, then the tie rule. #}
-- Drop all but one row of each user and item.
SELECT pos, 'duplicate' AS outcome
FROM {{ events }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY {{ recency }}{{ ' DESC' if keep == 'last' else '' }}) > 1
