{# Keeps one row for each user and item, so that no pair can be in both train and test.

       user  item  ts  keep='first'  keep='last'
       ann   tea   1   kept          duplicate
       ann   tea   2   duplicate     duplicate
       ann   mug   3   kept          kept
       ann   tea   4   duplicate     kept
       bob   tea   5   kept          kept

   First and last go by `recency`: the time, then the tie rule.

   With `by`, it keeps one row of each event instead. `event_key` holds the columns that `by` names, and is NULL
   if a row lacks any of them. Such a row stays, since nothing shows that it is a copy. #}
{% set same = 'user_id, item_id' if by is none else 'event_key' %}
-- Drop all but one row of each {{ 'user and item' if by is none else 'event' }}.
SELECT pos, 'duplicate' AS outcome
FROM {{ events }}
{% if by is not none %}
WHERE event_key IS NOT NULL
{% endif %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY {{ same }} ORDER BY {{ recency }}{{ ' DESC' if keep == 'last' else '' }}) > 1
