{# Of a user's rows for one item, the first in time stays, or with keep='last' the last. #}
-- Drop all but one row of each user and item.
SELECT pos, 'duplicate' AS outcome
FROM {{ events }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY {{ recency }}{{ ' DESC' if keep == 'last' else '' }}) > 1
