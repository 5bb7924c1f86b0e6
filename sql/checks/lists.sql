{# Recommendations that were made for something else than the task. Python, Spark and the macros all run these.
   A check returns a `problem` to report; NULL or no row is a pass.

   `switch` is text that says how to lift a check. Those that take none cannot be lifted. The checks that take
   `entries` (query_index, item_id, listed and cost) need only the whole lists of some of the queries. #}
{% import "evaluation/candidates.sql" as rules %}
{% import "evaluation/recommendations.sql" as recommended %}

{# `listed` has the query_index of each query that has a list, and `train_users` the user_id of each user in train. #}
{% macro missing(listed, queries, train_users, check, switch) %}
WITH counts AS (
    SELECT
        count(*) AS everyone,
        count(lists.query_index) AS given,
        count(train.user_id) AS warm,
        count(train.user_id) FILTER (WHERE lists.query_index IS NULL) AS lacking
    FROM {{ queries }} AS queries
    LEFT JOIN {{ listed }} AS lists ON queries.query_index = lists.query_index
    LEFT JOIN {{ train_users }} AS train ON queries.user_id = train.user_id
)

SELECT lacking, CASE
    WHEN given = 0 THEN concat(
        'None of the ', everyone, ' queries has a list. Are the recommendations empty, or were they made for another part or split?'
    )
    WHEN {{ check }} AND 4 * lacking > warm THEN concat(
        lacking, ' of the ', warm, ' queries whose user is in train have no list. Were the recommendations made for another ',
        'part or split? If the model has nothing for those queries, give them empty lists, or ', {{ switch }}, '.'
    )
END AS problem
FROM counts
{% endmacro %}

{# `rows` has the `value` of a column such as model or fold, which tells runs apart. #}
{% macro one_run(rows, column) %}
SELECT concat(
    'The column ', {{ column }}, ' has several values, such as ', min(value), ' and ', max(value),
    ', so these are the lists of several runs. Score the rows of each apart.'
) AS problem
FROM {{ rows }}
HAVING min(value) <> max(value)
{% endmacro %}

{# Tied items may share a mean rank, which is a multiple of a half. Here the `cost` is the rank. #}
{% macro ranks(lists) %}
SELECT concat(
    'The column rank holds ', min(cost), ', which is no rank. If it holds scores, where greater is better, call it score.'
) AS problem
FROM {{ lists }}
WHERE 2 * cost <> floor(2 * cost)
HAVING count(*) > 0
{% endmacro %}

{# Here the `cost` is the rank, and the `entries` have a `score` too. #}
{% macro one_order(entries) %}
SELECT 'The columns rank and score give different orders. Leave out the one that is not meant.' AS problem
FROM (
    SELECT score, lag(score) OVER (PARTITION BY query_index ORDER BY cost, score DESC) AS previous FROM {{ entries }}
) AS steps
WHERE score > previous
LIMIT 1
{% endmacro %}

{# Small indexes often are ids of the log too, so a few of them match. #}
{% macro mostly_unknown(entries, unknown, switch) %}
SELECT concat(
    {{ unknown }}, ' They fill most places of the lists. Are they indexes? Score those on the encoded split, or ', {{ switch }}, '.'
) AS problem
FROM {{ entries }}
HAVING 2 * count(item_id) < count(*)
{% endmacro %}

{% macro recurring(entries, switch) %}
SELECT concat(
    'Most items recur within their list, as when the lists of several requests stand under one user. Make the task with ',
    'per set to the column of the request. To count each item once, at its best place, ', {{ switch }}, '.'
) AS problem
FROM (SELECT count(*) AS times FROM {{ entries }} WHERE item_id IS NOT NULL GROUP BY query_index, item_id) AS items
HAVING 2 * count(*) FILTER (WHERE times > 1) > count(*)
{% endmacro %}

{# `reachable` are the targets that compete. `partial` has the query_index of each list that lacks items which
   compete, from one of the two macros below. #}
{% macro sampled(entries, reachable, partial, k, switch) %}
WITH lengths AS (SELECT query_index, count(listed) AS given FROM {{ entries }} GROUP BY query_index),

held AS (
    SELECT query_index, count(*) = count(found) AS has_targets
    FROM {{ reachable }}
    LEFT JOIN (
        SELECT DISTINCT query_index, item_id, true AS found FROM {{ entries }} SEMI JOIN {{ reachable }} USING (query_index, item_id)
    ) AS hits USING (query_index, item_id)
    GROUP BY query_index
)

SELECT concat(
    'Every list holds its targets but most lack other items that compete, as with sampled negatives, so the figures would be too ',
    'high. Make the task with the negatives or candidates that the lists were made for, or rank all items. ',
    'If the model is just that good, ', {{ switch }}, '.'
) AS problem
FROM lengths
INNER JOIN held USING (query_index)
LEFT JOIN (SELECT query_index, true AS lacks_items FROM {{ partial }}) AS partial_lists USING (query_index)
HAVING count(*) >= 30 AND bool_and(given > {{ k }} AND has_targets) AND 2 * count(lacks_items) > count(*)
{% endmacro %}

{# Lists that were cut at a smaller k, such as top tens under k = 20. A model's few guesses are shorter, or of uneven length. #}
{% macro cut_short(entries, partial, k, switch) %}
SELECT concat(
    'Every list ends after ', max(given), ' items, so the figures at k=', {{ k }}, ' would be too low. Give longer lists, or a k of ',
    max(given), '. To count the empty places as misses, ', {{ switch }}, '.'
) AS problem
FROM (SELECT query_index, count(listed) AS given FROM {{ entries }} GROUP BY query_index) AS lengths
LEFT JOIN (SELECT query_index, true AS lacks_items FROM {{ partial }}) AS partial_lists USING (query_index)
HAVING count(*) >= 30 AND min(given) = max(given) AND max(given) BETWEEN 5 AND {{ k }} - 1 AND 2 * count(lacks_items) > count(*)
{% endmacro %}

{# Lists that were chosen among other items than the queries' own candidates, so that few of their entries compete. #}
{% macro other_candidates(entries, candidates, sizes, k, switch) %}
SELECT concat(
    'Most lists hold mainly other items than the candidates of their query, and leave some of the first k places empty. ',
    'Were they made for other negatives, or for the whole catalogue? Rank the candidates of this task, or ', {{ switch }}, '.'
) AS problem
FROM (
    SELECT count(competes) < least(size, {{ k }}) AND 2 * count(competes) < count(*) AS is_foreign
    FROM (SELECT DISTINCT query_index, item_id FROM {{ entries }} WHERE item_id IS NOT NULL) AS listed_items
    LEFT JOIN (SELECT query_index, item_id, true AS competes FROM {{ candidates }}) AS candidates USING (query_index, item_id)
    INNER JOIN {{ sizes }} USING (query_index)
    GROUP BY query_index, size
) AS lists
HAVING count(*) >= 30 AND 2 * count(*) FILTER (WHERE is_foreign) > count(*)
{% endmacro %}

{# A full ranking may leave out the items that train lacks, and the user's own, which `own_items` counts by user_id.
   `warm_sizes` has, by query_index, the `size` of a ranking of train's items. #}
{% macro lacking_items(entries, queries, own_items, warm_sizes) %}
SELECT query_index
FROM (SELECT query_index, count(listed) AS given FROM {{ entries }} GROUP BY query_index) AS lengths
INNER JOIN {{ queries }} USING (query_index)
INNER JOIN {{ own_items }} USING (user_id)
INNER JOIN {{ warm_sizes }} USING (query_index)
WHERE given + own < size
{% endmacro %}

{# Where queries have candidates of their own: the lists that lack some of those, and hold other items. #}
{% macro lacking_candidates(entries, candidates, sizes) %}
SELECT query_index
FROM (SELECT DISTINCT query_index, item_id FROM {{ entries }} WHERE item_id IS NOT NULL) AS listed_items
LEFT JOIN (SELECT query_index, item_id, true AS competes FROM {{ candidates }}) AS candidates USING (query_index, item_id)
INNER JOIN {{ sizes }} USING (query_index)
GROUP BY query_index, size
HAVING count(competes) < least(size, count(*))
{% endmacro %}

{# For an encoded split, whose indexes of this `role` are all below `size`. #}
{% macro indexes(matches, role, size, noun, advice) %}
SELECT concat(
    'The ', {{ noun }}, ' hold the ', {{ role }}, ' ', min(given), ', but the split is encoded, and its last index is ',
    {{ size }} - 1, '. Give the indexes of split.', {{ role }}, '_map, or ', {{ advice }}, '.'
) AS problem
FROM {{ matches }}
WHERE TRY_CAST(given AS DOUBLE) >= {{ size }}
HAVING count(*) > 0
{% endmacro %}

{# For a warning: the share of the lists that had k entries, and have fewer that compete, though more items do. #}
{% macro shortened(entries, contenders, k, catalogue_size) %}
SELECT avg(CASE WHEN given >= {{ k }} AND given < {{ catalogue_size }} AND coalesce(kept, 0) < {{ k }} THEN 1 ELSE 0 END) AS share
FROM (SELECT query_index, count(*) AS given FROM {{ entries }} GROUP BY query_index) AS lengths
LEFT JOIN (SELECT query_index, count(*) AS kept FROM {{ contenders }} GROUP BY query_index) AS competing USING (query_index)
{% endmacro %}

{# What the checks above are given. #}

{% macro spread(query_lists, every) %}
SELECT * FROM {{ query_lists }} WHERE query_index % {{ every }} = 0
{% endmacro %}

{% macro with_scores(entries, events) %}
SELECT query_index, cost, score FROM {{ entries }} INNER JOIN {{ events }} USING (pos)
{% endmacro %}

{% macro train_users(labelled) %}
SELECT DISTINCT user_id FROM {{ labelled }} WHERE part = 'train'
{% endmacro %}

{% macro own_items(labelled) %}
SELECT user_id, count(DISTINCT item_id) AS own FROM {{ labelled }} GROUP BY user_id
{% endmacro %}

{% macro warm_sizes(entries, queries, train_items, catalogue, keys) %}
{% if catalogue is none %}
SELECT query_index, (SELECT count(*) FROM {{ train_items }}) AS size FROM {{ queries }}
{% else %}
SELECT query_index, count(*) AS size
FROM (SELECT * FROM {{ queries }} SEMI JOIN {{ entries }} USING (query_index)) AS queries
CROSS JOIN (SELECT * FROM {{ catalogue }} SEMI JOIN {{ train_items }} USING (item_id)) AS periods
WHERE {{ rules.available(keys) | indent(4) }}
GROUP BY query_index
{% endif %}
{% endmacro %}

{% macro totals(lengths) %}
SELECT
    count(*) AS lists,
    CAST(coalesce(sum(given), 0) AS BIGINT) AS entries,
    count(*) FILTER (WHERE list_user IS NULL OR list_key IS NULL OR ranked < given) AS incomplete,
    {{ recommended.is_infinite('max(last_cost)') }} AS has_infinite
FROM {{ lengths }}
{% endmacro %}
