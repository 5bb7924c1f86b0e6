{# Tasks that cannot be made as they were asked for. A check returns a `problem` to report; NULL or no row is a pass. #}

{% macro scored(scored, per) %}
SELECT CASE
    WHEN count(query_key) < count(*)
        THEN concat('per=', {{ per }}, ' is missing in ', count(*) - count(query_key), ' scored rows. Fill it in, or leave those rows out with where.')
    WHEN max(relevance) = CAST('inf' AS DOUBLE) THEN 'relevance is infinite in a scored row, which no gain can be.'
    WHEN max(relevance) <= 0 THEN concat('relevance is above 0 in none of the ', count(*), ' scored rows, so there is no query.')
END AS problem
FROM {{ scored }}
{% endmacro %}

{# Where `relevance` is not stated, for a log with the column `value`, as a sparse matrix gives it. #}
{% macro dislikes(labelled, part) %}
SELECT concat(
    'The column value is below 0 in ', count(*), ' of the ', {{ part }}, ' rows, and each would count as a hit. Pass ',
    'relevance="value" to count only the rows above 0, or relevance="true" to count all.'
) AS problem
FROM {{ labelled }}
WHERE part = {{ part }} AND value < 0
HAVING count(*) > 0
{% endmacro %}

{# Where `frozen` is not stated, and only some rows are targets: by `eligible` or by `relevance`. #}
{% macro frozen(target_counts) %}
SELECT concat(
    seen_since_cut, ' of the ', targets, ' targets were seen only since the cut, as when a view comes just before its ',
    'purchase, so a model can echo its history. Pass frozen=True if histories end at the cut, as for a model that is ',
    'refreshed nightly, or frozen=False if the model sees those rows.'
) AS problem
FROM {{ target_counts }}
WHERE 10 * seen_since_cut > targets AND seen_since_cut >= 30
{% endmacro %}

{# Where `exclude_seen` is not stated, and the log has so few repeats that it would be true. #}
{% macro exclude_seen(target_counts) %}
SELECT concat(
    'Few rows of the log repeat an item, yet ', seen, ' of the ', targets, ' targets were seen before. Pass ',
    'exclude_seen=False to let seen items compete, or exclude_seen=True to count those targets as misses.'
) AS problem
FROM {{ target_counts }}
WHERE 4 * seen > targets AND seen >= 30
{% endmacro %}

{# For `in_histories_order` of ties.sql: the rows that share their time with some query's last history row.
   Rows of one session decide nothing: they have no order to get wrong, and no target stands among them. #}
{% macro tied_last_rows(allowed, queries, by_session) %}
WITH entries AS (
    SELECT user_id, ts, pos, moment, first_query
    FROM {{ allowed }}
    INNER JOIN (SELECT user_id, min(moment) AS first_query FROM {{ queries }} GROUP BY user_id) AS users USING (user_id)
),

-- Of the rows before a user's first query, only the last is looked at.
near AS (
    SELECT user_id, max(moment) AS moment, max(ts) AS ts
    FROM entries
    GROUP BY user_id, CASE WHEN moment >= first_query THEN pos END
),

{# An ASOF join would compare all pairs whenever DuckDB expects few queries, as it does in the macros. #}
timelines AS (
    SELECT user_id, is_query, max(ts) OVER so_far AS ts, max(CASE WHEN NOT is_query THEN moment END) OVER so_far AS last_row
    FROM (SELECT user_id, moment, ts, false AS is_query FROM near UNION ALL SELECT user_id, moment, NULL, true FROM {{ queries }}) AS mixed
    WINDOW so_far AS (PARTITION BY user_id ORDER BY moment, is_query DESC ROWS UNBOUNDED PRECEDING)
),

last_rows AS (SELECT user_id, ts, last_row AS moment, count(*) AS decides FROM timelines WHERE is_query GROUP BY ALL)

{% set one_session = 'min(session_id) OVER at_once = max(session_id) OVER at_once' if by_session else 'false' %}
SELECT pos, user_id, item_id, same_time.ts, if({{ one_session }}, 0, coalesce(decides, 0)) AS decides
FROM (SELECT * FROM {{ allowed }} SEMI JOIN last_rows USING (user_id, ts)) AS same_time
LEFT JOIN last_rows USING (user_id, moment)
WINDOW at_once AS (PARTITION BY user_id, same_time.ts)
QUALIFY min(item_id) OVER at_once < max(item_id) OVER at_once
{% endmacro %}

{# The steps are those of evaluation/negatives.sql. Only an owner with very many rows can have too few items left. #}
{% macro enough_negatives(start, queries, excluded, pool, own_users, n) %}
{% set items %}(SELECT count(*) FROM {{ pool }}){% endset %}
WITH crowded AS (SELECT owner FROM {{ excluded }} GROUP BY owner HAVING count(*) > {{ items }} - {{ n }}),

owners AS (
    SELECT owner, {{ items }} - count(DISTINCT pool.item_id) AS free
    FROM {{ excluded }} SEMI JOIN crowded USING (owner) LEFT JOIN {{ pool }} AS pool USING (item_id)
    GROUP BY owner
)

SELECT concat(
    'negatives=', {{ n }}, ' is too many: of the ', {{ items }}, ' items, only ', free, ' can be drawn for user ', spelled,
    '. Draw fewer, or rank all items.'
) AS problem
FROM owners
INNER JOIN {{ start }} USING (owner)
INNER JOIN {{ queries }} USING (query_index)
INNER JOIN {{ own_users }} ON user_id = id
WHERE free < {{ n }}
ORDER BY free, query_index
LIMIT 1
{% endmacro %}

{% macro mixed_context(labelled, moment) %}
SELECT concat(
    'context holds both validation''s and test''s rows, so for ', count(*), ' users it shows validation''s future. ',
    'Take each part''s histories from its task: split.task(part).history_matrix().'
) AS problem
FROM (
    SELECT user_id
    FROM (SELECT user_id, part, {{ moment }} AS moment FROM {{ labelled }}) AS entries
    GROUP BY user_id
    HAVING max(moment) FILTER (WHERE part = 'context') > min(moment) FILTER (WHERE part = 'validation')
) AS users
HAVING count(*) > 0
{% endmacro %}
