{# k_core with without_repeats=true. Removing an item can bring two rows of another together, as the jam
   does here with min_item_rows=2:

       user  item  ts  k_core alone  without_repeats
       ann   tea   1   kept          kept
       ann   jam   2   k_core        k_core
       ann   tea   3   kept          repeat
       bob   tea   4   kept          kept
       cat   tea   5   kept          kept

   Removing a repeat can in turn leave a user or an item too few rows. So each round does both, until one
   drops nothing. #}

{% macro start(events, recency) %}
-- Every row, with its place among the user's.
SELECT
    pos, user_id, item_id,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS row_rank,
    CAST(NULL AS STRING) AS outcome,
    0 AS rounds_done
FROM {{ events }}
{% endmacro %}

{# The rows that `start` left, judged again, or no row if it dropped none. #}
{% macro next_round(start, k, min_user_rows, min_item_rows, rounds) %}
SELECT
    pos, user_id, item_id, row_rank,
    CASE
        WHEN item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY row_rank) THEN 'repeat'
        WHEN count(*) OVER (PARTITION BY user_id) < coalesce({{ min_user_rows }}, {{ k }}, 1) THEN 'k_core'
        WHEN count(*) OVER (PARTITION BY item_id) < coalesce({{ min_item_rows }}, {{ k }}, 1) THEN 'k_core'
    END AS outcome,
    rounds_done + 1 AS rounds_done
FROM {{ start }}
WHERE outcome IS NULL
    AND EXISTS (SELECT 1 FROM {{ start }} WHERE outcome IS NOT NULL OR rounds_done = 0)
{% if rounds is used %}
    AND coalesce(rounds_done < {{ rounds }}, true)
{% endif %}
{% endmacro %}

{% macro passes(start, k, min_user_rows, min_item_rows, rounds) %}
-- Go round until no row is a repeat, and every user and item has enough.
WITH RECURSIVE passes AS (
    SELECT * FROM {{ start }}
    UNION ALL (
        {{ next_round('passes', k, min_user_rows, min_item_rows, rounds) | trim | indent(8) }}
    )
)

SELECT * FROM passes WHERE outcome IS NOT NULL
{% endmacro %}

{% macro outcomes(passes) %}
-- Drop what any round picked.
SELECT pos, outcome FROM {{ passes }} WHERE outcome IS NOT NULL
{% endmacro %}
