{# Recommendations that need no model. They read only train and each query's history.

   A baseline is some `lists`: a `list_key`, an item and its `place`. `query_lists` says which list each query
   gets, `first_items` takes the first k of it that compete, and `filled` adds popular items where those are too few.

   list of ann's query   place   seen   popular   k = 3
   pot                   1       yes    tea       jam
   jam                   2              jam       tea
                                        cup       cup #}
{% import "evaluation/candidates.sql" as rules %}
{% import "evaluation/history.sql" as history %}
{% import "internal/dialect.sql" as dialect %}
{% import "shared/draw.sql" as draw %}

{# `given` has the items of given candidates or a given catalogue, and `own_items` spells the log's own ids. The
   other baselines order equal counts by this list. #}
{% macro popular(all_items, given, own_items) %}
-- Every item that may compete: those with the most train rows first, and of those the smaller draw.
SELECT
    0 AS list_key,
    item_id,
    ROW_NUMBER() OVER (ORDER BY
        coalesce(train_rows, 0) DESC,
        {{ draw.number('baseline', 0, 'coalesce(spelled, CAST(item_id AS STRING))') | indent(8) }}
    ) AS place
{% if given is none %}
FROM {{ all_items }}
{% else %}
FROM (SELECT DISTINCT item_id FROM {{ given }}) AS given LEFT JOIN {{ all_items }} USING (item_id)
{% endif %}
LEFT JOIN {{ own_items }} ON item_id = id
{% endmacro %}

{% macro recent(labelled, popular, window) %}
-- The items with the most rows in train's last window, or else in the latest tenth of its rows.
WITH counts AS (
    SELECT item_id, count(*) AS times
    FROM {{ labelled }}
    WHERE part = 'train'
{% if window is none %}
        AND ts >= ({{ dialect.latest_tenth(labelled, "part = 'train'") }})
{% else %}
        AND ts > (SELECT max(ts) FROM {{ labelled }} WHERE part = 'train') - {{ window }}
{% endif %}
    GROUP BY item_id
)

SELECT list_key, item_id, ROW_NUMBER() OVER (ORDER BY coalesce(times, 0) DESC, popular.place) AS place
FROM {{ popular }} AS popular LEFT JOIN counts USING (item_id)
{% endmacro %}

{# Unless histories are `whole`, an item's count grows from query to query. Each count is then an entry, which holds
   from the moment `since` until the moment `until`. What all of a user's queries know holds from the start. #}
{% macro repeat(visible, queries, popular, part, whole) %}
-- Each user's own items, the most frequent first.
{% if whole %}
WITH counts AS (SELECT user_id, item_id, count(*) AS times FROM {{ visible }} GROUP BY user_id, item_id)
{% else %}
WITH steps AS (
    SELECT user_id, item_id, CASE WHEN NOT {{ history.is_fitted(part) }} AND moment >= first_query THEN moment END AS since, count(*) AS added
    FROM {{ visible }}
    INNER JOIN (SELECT user_id, min(moment) AS first_query FROM {{ queries }} GROUP BY user_id) AS users USING (user_id)
    GROUP BY 1, 2, 3
),

counts AS (
    SELECT
        user_id, item_id, since,
        lead(since) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS until,
        sum(added) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS times
    FROM steps
)
{% endif %}

SELECT
    user_id AS list_key, item_id,{{ '' if whole else ' since, until,' }}
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, popular.place) AS place
FROM counts INNER JOIN {{ popular }} AS popular USING (item_id)
{% endmacro %}

{% macro next(labelled, popular, recency) %}
-- For each item, those that most often came right after it in a user's train rows.
WITH steps AS (
    SELECT item_id, lag(item_id) OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS previous
    FROM {{ labelled }}
    WHERE part = 'train'
),

counts AS (SELECT previous, item_id, count(*) AS times FROM steps WHERE previous IS NOT NULL GROUP BY previous, item_id)

SELECT previous AS list_key, item_id, ROW_NUMBER() OVER (PARTITION BY previous ORDER BY times DESC, popular.place) AS place
FROM counts INNER JOIN {{ popular }} AS popular USING (item_id)
{% endmacro %}

{# Where a user has several histories, `latest` has the last item of each, as a list of one. #}
{% macro query_lists(name, queries, visible, latest) %}
-- The list that each query gets.
{% if name == 'next' and latest is none %}
SELECT query_index, user_id, moment, list_key
FROM {{ queries }}
INNER JOIN (SELECT user_id, max_by(item_id, moment) AS list_key FROM {{ visible }} GROUP BY user_id) AS users USING (user_id)
{% elif name == 'next' %}
SELECT query_index, user_id, moment, {{ dialect.unnest('history') }} AS list_key FROM {{ queries }} INNER JOIN {{ latest }} USING (query_index)
{% else %}
SELECT query_index, user_id, moment, {{ 'user_id' if name == 'repeat' else '0' }} AS list_key FROM {{ queries }}
{% endif %}
{% endmacro %}

{# For speed, where only hits count: nothing but seen items can fall out of a list, so a target that lies deeper
   than k and all of those is a miss, and its query needs no list. #}
{% macro may_hit(query_lists, lists, popular, targets, seen, k) %}
-- The queries with a target near the top of their own list, or of the popular items that fill it.
WITH reaches AS (
    SELECT query_index, list_key, item_id, {{ k }} + coalesce(seen_items, 0) AS reach
    FROM {{ query_lists }}
    INNER JOIN {{ targets }} USING (query_index)
    LEFT JOIN (SELECT user_id, count(*) AS seen_items FROM {{ seen }} GROUP BY user_id) AS users USING (user_id)
),

near AS (
    SELECT query_index FROM reaches INNER JOIN {{ lists }} USING (list_key, item_id) WHERE place <= reach
    UNION ALL
    SELECT query_index FROM reaches INNER JOIN {{ popular }} USING (item_id) WHERE place <= reach
)

SELECT * FROM {{ query_lists }} SEMI JOIN near USING (query_index)
{% endmacro %}

{# Only the entries down to the place `depth` are tried, or all if it is none. The queries that are then `short`
   are tried again, deeper. Lists are `changing` if they have `since` and `until`. #}
{% macro first_items(lists, query_lists, queries, candidates, catalogue, seen, whole, changing, keys, k, depth) %}
-- The first k items of each query's list that compete.
WITH tried AS (SELECT * FROM {{ lists }}{% if depth is not none %} WHERE place <= {{ depth }}{% endif %}),

{% if seen is not none %}
tried_seen AS (
    SELECT *
    FROM {{ seen }}
    SEMI JOIN {{ query_lists }} USING (user_id)
    SEMI JOIN (SELECT DISTINCT item_id FROM tried) AS items USING (item_id)
),

{% endif %}
entries AS (
{% if candidates is not none %}
    SELECT * FROM {{ candidates }} INNER JOIN {{ query_lists }} USING (query_index) INNER JOIN tried USING (list_key, item_id)
{% elif changing or (seen is not none and not whole) %}
    {{ within_reach('tried', query_lists, none if changing else 'tried_seen', k if catalogue is none else none) | trim | indent(4) }}
{% else %}
    SELECT * FROM {{ query_lists }} INNER JOIN tried USING (list_key)
{% endif %}
{% if seen is not none and whole %}
    ANTI JOIN tried_seen USING (user_id, item_id)
{% endif %}
),

current_entries AS (
    SELECT query_index, item_id, place AS list_place
    FROM entries
{% if changing %}
    WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
{% endif %}
),

competing AS (
    {{ rules.competing('current_entries', queries, none, catalogue, none if seen is none or whole else 'tried_seen', keys) | trim | indent(4) }}
)

SELECT query_index, item_id, ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY list_place) AS place
FROM competing
{# The cast keeps DuckDB from making a heap of k places, which pays only for short lists, and fails in 1.5 from a million. #}
QUALIFY {{ 'CAST(place AS DOUBLE)' if depth is none else 'place' }} <= {{ k }}
{% endmacro %}

{# For speed, where a user has many queries: each run of 256 passes over the entries that none of them can have
   only once, and stops at the `k`th that all of them can. With no `seen`, the lists are changing. #}
{% macro within_reach(lists, query_lists, seen, k) %}
WITH numbered AS (
    SELECT *, {{ dialect.quotient('ROW_NUMBER() OVER (PARTITION BY user_id, list_key ORDER BY moment)', 256) }} AS run
    FROM {{ query_lists }}
),

runs AS (
    SELECT user_id, list_key, run, min(moment) AS first_moment, max(moment) AS last_moment
    FROM numbered
    GROUP BY user_id, list_key, run
),

possible AS (
{% if seen is none %}
    SELECT
        user_id, list_key, run, item_id, place, since, until,
        (since IS NULL OR since < first_moment) AND (until IS NULL OR last_moment <= until) AS for_all
    FROM runs INNER JOIN {{ lists }} USING (list_key)
    WHERE (since IS NULL OR since < last_moment) AND (until IS NULL OR first_moment <= until)
{% else %}
    SELECT user_id, list_key, run, item_id, place, seen.item_id IS NULL OR last_moment <= seen.moment AS for_all
    FROM runs INNER JOIN {{ lists }} USING (list_key) LEFT JOIN {{ seen }} AS seen USING (user_id, item_id)
    WHERE seen.item_id IS NULL OR first_moment <= seen.moment
{% endif %}
),

counted AS (
    SELECT *, count(CASE WHEN for_all THEN 1 END) OVER (PARTITION BY user_id, list_key, run ORDER BY place) AS sure
    FROM possible
)

SELECT *
FROM numbered INNER JOIN counted USING (user_id, list_key, run)
{% if k is not none %}
WHERE sure < {{ k }} OR (sure = {{ k }} AND for_all)
{% endif %}
{% endmacro %}

{% macro short(query_lists, lists, first_items, k, depth) %}
-- The queries that have fewer than k items, and whose list goes on.
SELECT *
FROM {{ query_lists }}
SEMI JOIN (SELECT list_key FROM {{ lists }} WHERE place = {{ depth }} + 1) AS long_lists USING (list_key)
ANTI JOIN (SELECT query_index FROM {{ first_items }} WHERE place = {{ k }}) AS complete USING (query_index)
{% endmacro %}

{% macro deepened(first_items, short, deeper) %}
-- The items of the short queries are those of the deeper try.
SELECT * FROM {{ first_items }} ANTI JOIN {{ short }} USING (query_index)
UNION ALL
SELECT * FROM {{ deeper }}
{% endmacro %}

{% macro filled(first_items, first_popular, k) %}
-- A list that ran out goes on with the popular items that it lacks.
WITH lengths AS (SELECT query_index, count(*) AS length FROM {{ first_items }} GROUP BY query_index),

lacking AS (
    SELECT query_index, item_id, place AS popular_place, coalesce(length, 0) AS length
    FROM {{ first_popular }}
    LEFT JOIN lengths USING (query_index)
    ANTI JOIN {{ first_items }} USING (query_index, item_id)
    WHERE coalesce(length, 0) < {{ k }}
),

added AS (
    SELECT query_index, item_id, length + ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY popular_place) AS place
    FROM lacking
)

SELECT * FROM {{ first_items }}
UNION ALL
SELECT * FROM added WHERE place <= {{ k }}
{% endmacro %}

{% macro listing(lists, queries) %}
SELECT query_index, user_id, item_id, place AS rank
FROM {{ lists }} INNER JOIN {{ queries }} USING (query_index)
ORDER BY query_index, place
{% endmacro %}
