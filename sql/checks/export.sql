{# Splits that a training framework would crash on, or score otherwise than they are meant. A check returns a
   `problem` to report; NULL or no row is a pass. #}

{% macro train_and_test(labelled) %}
SELECT 'it needs ' || CASE
    WHEN count(*) FILTER (WHERE part = 'train') = 0 THEN 'train'
    WHEN count(*) FILTER (WHERE part = 'test') = 0 THEN 'test'
END || ' rows, and there are none. The summary of the split shows where the rows went.' AS problem
FROM {{ labelled }}
{% endmacro %}

{% macro parts(labelled, refused) %}
SELECT concat(
    'it has no place for the ', count(*), ' ', part, ' rows. ',
    CASE part
        WHEN 'validation' THEN 'Return them to train with refit() (--refit), or split without validation.'
        ELSE 'Split with target="all" or "first", or with fold_in=0; or keep them with format="recbole" or format="parquet".'
    END
) AS problem
FROM {{ labelled }}
WHERE part IN ({{ refused }})
GROUP BY part
ORDER BY part DESC
{% endmacro %}

{# For frameworks that take their users, or their `items` too, from train alone. #}
{% macro cold(labelled, items) %}
{% for role, id in [('user', 'user_id'), ('item', 'item_id')][:2 if items else 1] %}
SELECT concat(
    'it knows only the {{ role }}s in train, and ', count(*), ' scored rows have another, such as ', min({{ id }}), '. Drop them with ',
    '{{ 'drop_cold() (--drop-cold)' if items else 'drop_cold(items=False) (--drop-cold users)' }}.'
) AS problem
FROM {{ labelled }} AS entries
ANTI JOIN (SELECT {{ id }} FROM {{ labelled }} WHERE part = 'train') AS known USING ({{ id }})
WHERE part IN ('validation', 'test')
HAVING count(*) > 0{{ '' if loop.last else ' UNION ALL' }}
{% endfor %}
{% endmacro %}

{# For frameworks that rank each item once, and never one that the user has in train. #}
{% macro repeats(labelled) %}
WITH pairs AS (
    SELECT user_id, least(count(*) FILTER (WHERE part <> 'train'), count(*) - 1) AS misses
    FROM {{ labelled }}
    WHERE part IN ('train', 'validation', 'test')
    GROUP BY user_id, item_id
)

SELECT concat(
    'it ranks an item once for each user, so no model could hit ', sum(misses), ' of the scored rows, whose user has the item in ',
    'another row too, as for user ', min(user_id), '. Clean the log with dedup() (--dedup).'
) AS problem
FROM pairs
WHERE misses > 0
HAVING count(*) > 0
{% endmacro %}

{# No framework reads the ratings of context. One that needs `positive` ones skips train's others. #}
{% macro ratings(ratings, column, positive) %}
WITH counts AS (
    SELECT
        count(*) FILTER (WHERE NOT coalesce(isfinite(CAST(rating AS DOUBLE)), false)) AS missing,
        count(*) FILTER (WHERE {{ positive }} AND part = 'train' AND rating <= 0) AS skipped
    FROM {{ ratings }}
    WHERE part <> 'context'
)

SELECT CASE
    WHEN missing > 0 THEN concat('the rating ', {{ column }}, ' is missing or infinite in ', missing, ' of the rows.')
    WHEN skipped > 0 THEN concat('its loader would skip the ', skipped, ' train rows whose ', {{ column }}, ' is 0 or less.')
END || ' Filter them out with where (--where), or write 1 for every rating with implicit=True (--implicit).' AS problem
FROM counts
{% endmacro %}

{# For frameworks that index arrays by the users or items (`role`) of these `rows`. #}
{% macro gaps(rows, map, role, start) %}
SELECT concat(
    'it needs {{ role }} indexes that run from {{ start }} with no gap. Make drop_cold().encode({{ start }}) the last steps, ',
    'or export the split before it is encoded.'
) AS problem
FROM {{ map }} AS ids SEMI JOIN {{ rows }} AS entries ON ids.id = entries.{{ role }}_id
HAVING min(index) <> {{ start }} OR max(index) <> {{ start }} + count(*) - 1
{% endmacro %}

{# The train and validation rows that follow, in their user's order, a row of a later window. A row's
   window is what the protocol `assigned` it to, though it may be context or dropped by now. #}
{% macro leaks(labelled, assigned, recency) %}
WITH staged AS (
    SELECT
        *,
        CASE
            WHEN outcome IN ('test', 'context', 'after_target') THEN 3
            WHEN outcome IN ('validation', 'validation_context', 'validation_after_target') THEN 2
            ELSE 1
        END AS stage
    FROM {{ labelled }} LEFT JOIN {{ assigned }} USING (pos)
),

ordered AS (
    SELECT user_id, part, stage, max(stage) OVER (PARTITION BY user_id ORDER BY {{ recency }} ROWS UNBOUNDED PRECEDING) AS reached
    FROM staged
)

SELECT concat(
    'the histories of ', count(*), ' train or validation rows would give away rows that are held out from them, as for user ',
    min(user_id), '. Use a protocol that keeps time order, such as leave_last_out or time_cut, with no sessions that overlap, ',
    'or leave out sequential.'
) AS problem
FROM ordered
WHERE part IN ('train', 'validation') AND reached > stage
HAVING count(*) > 0
{% endmacro %}

{# From the `lengths` of export/lines.sql. #}
{% macro histories(lengths) %}
SELECT 'a sequential model needs a history, and ' || CASE
    WHEN bool_or(part <> 'train' AND size = 0) THEN concat(
        count(*) FILTER (WHERE part <> 'train' AND size = 0), ' scored rows have none, as for user ',
        min(original_user) FILTER (WHERE part <> 'train' AND size = 0), '. Drop them with drop_cold(items=False) ',
        '(--drop-cold users). If some remain, add pick_targets(min_history=1).'
    )
    WHEN NOT bool_or(part = 'train' AND size > 0) THEN 'no train row has one. Hold out fewer rows, or leave out sequential.'
END AS problem
FROM {{ lengths }}
{% endmacro %}

{# SASRec's loader leaves a user with under three rows in train, and else takes the last as test, the one before as validation. #}
{% macro recut(labelled, recency) %}
WITH ordered AS (
    SELECT
        user_id,
        part,
        count(*) OVER (PARTITION BY user_id) AS user_rows,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }} DESC) AS row_rank,
        CASE WHEN user_rows < 3 OR row_rank > 2 THEN 'train' WHEN row_rank = 2 THEN 'validation' ELSE 'test' END AS loaded
    FROM {{ labelled }}
    WHERE part <> 'dropped'
)

SELECT concat(
    'its loader takes the last row of each user as test and the one before as validation, which is another split for ',
    count(DISTINCT user_id), ' of the users, such as ', min(user_id), '. Use leave_last_out with n=1 and validation=1, and no ',
    'drop_cold, drop_seen or refit.'
) AS problem
FROM ordered
WHERE part <> loaded
HAVING count(*) > 0
{% endmacro %}
