{# Inputs that evaluation cannot use. A check returns a `problem` to report; NULL or no row is a pass. #}
{% import "evaluation/recommendations.sql" as recommended %}

{% macro enough_items(pending, taken, catalogue, n) %}
WITH stocks AS (
    SELECT user_id, len(negatives) + (SELECT count(*) FROM {{ catalogue }}) - items AS untouched
    FROM {{ pending }}
    INNER JOIN (SELECT target_id, sum(items) AS items FROM {{ taken }} GROUP BY target_id) AS totals USING (target_id)
)

SELECT concat(
    'User ', user_id, ' has touched all but ', untouched, ' of the items in train, which is ',
    {{ n }} - untouched, ' short of n=', {{ n }}, ' negatives.'
) AS problem
FROM stocks
WHERE untouched < {{ n }}
ORDER BY untouched, user_id
LIMIT 1
{% endmacro %}

{% macro scored(scored, per) %}
SELECT CASE
    WHEN count(query_key) < count(*)
        THEN concat('per=', {{ per }}, ' is missing in ', count(*) - count(query_key), ' scored rows. Fill it in, or leave those rows out with where.')
    WHEN max(relevance) = CAST('inf' AS DOUBLE) THEN 'relevance is infinite in a scored row, which no gain can be.'
    WHEN max(relevance) <= 0 THEN concat('relevance is above 0 in none of the ', count(*), ' scored rows, so there is no query.')
END AS problem
FROM {{ scored }}
{% endmacro %}

{% macro complete(lists, noun, wanted, with_item) %}
SELECT concat('Row ', min(pos) + 1, ' of the ', {{ noun }}, ' has no ', {{ wanted }}, '.') AS problem
FROM {{ lists }}
WHERE list_user IS NULL OR list_key IS NULL OR cost IS NULL{{ ' OR listed IS NULL' if with_item else '' }}
HAVING count(*) > 0
{% endmacro %}

{# For a column of text, here `spelled`. #}
{% macro numbers(events, column, advice) %}
SELECT concat(
    'The column ''', {{ column }}, ''' of the recommendations holds string, such as ''', min_by(spelled, pos),
    ''' in row ', min(pos) + 1, '. ', {{ advice }}
) AS problem
FROM {{ events }}
WHERE spelled IS NOT NULL AND TRY_CAST(spelled AS DOUBLE) IS NULL
HAVING count(*) > 0
{% endmacro %}

{# A list whose query_index or target_id (`key`) is that of no `rows`, or of another user's. #}
{% macro keys(names, users, rows, key, label, what) %}
SELECT concat(
    {{ label }}, ' ', min(list_key), ' is not that of a ', {{ what }},
    {{ "''" if users is none else "' of user ', min_by(list_user, list_key)" }},
    '. Was it made for another part, fold or encoding?'
) AS problem
FROM {{ names }} AS lists
{% if users is not none %}
INNER JOIN (SELECT * FROM {{ users }} WHERE id IS NOT NULL) AS users ON list_user = users.given
{% endif %}
ANTI JOIN {{ rows }} AS queries ON {{ recommended.names_query(users, key) }}
HAVING count(*) > 0
{% endmacro %}

{% macro one_user(asked, per, noun) %}
SELECT concat('Several users have the ', {{ per }}, ' ', min(list_key), ', so the ', {{ noun }}, ' need a user column too.') AS problem
FROM (SELECT list_key FROM {{ asked }} GROUP BY list_key HAVING count(*) > 1) AS shared
HAVING count(*) > 0
{% endmacro %}

{# The rest count what deserves a warning. #}

{% macro unknown(matches) %}
{% set empty = recommended.is_empty('given', 'id') %}
SELECT
    count(*) FILTER (WHERE NOT {{ empty }}) AS ids,
    count(*) FILTER (WHERE {{ empty }}) AS empty,
    count(id) AS known,
    min(CAST(given AS STRING)) FILTER (WHERE id IS NULL AND NOT {{ empty }}) AS example
FROM {{ matches }}
{% endmacro %}

{% macro tied(contenders, targets) %}
SELECT 1 AS found
FROM (SELECT query_index, cost FROM {{ contenders }} SEMI JOIN {{ targets }} USING (query_index, item_id)) AS relevant
INNER JOIN {{ contenders }} AS others USING (query_index, cost)
GROUP BY query_index, cost
HAVING count(*) > 1
LIMIT 1
{% endmacro %}

{# Each query that has a list: how many items it was `given`, and how many are `shown`. #}
{% macro sizes(asked, extents, top) %}
SELECT query_index, given, given > 1 AND least_cost = greatest_cost AS flat, coalesce(shown, 0) AS shown
FROM {{ asked }}
INNER JOIN {{ extents }} USING (list_user, list_key)
LEFT JOIN (SELECT query_index, count(*) AS shown FROM {{ top }} GROUP BY query_index) AS kept USING (query_index)
{% endmacro %}

{% macro odd_lists(lengths, k) %}
SELECT
    count(*) AS given,
    count(*) FILTER (WHERE flat) AS flat,
    count(*) FILTER (WHERE shown < {{ k }}) AS short,
    count(*) FILTER (WHERE given = {{ k }}) AS cut_at_k
FROM {{ lengths }}
{% endmacro %}

{# Lists that could be longer: more items compete, or train has more than they and their user's own together.
   With no `k`, all such lists, and else those that are short of it. #}
{% macro cut_short(lengths, queries, sizes, labelled, train_items, k) %}
SELECT count(*) AS short
FROM {{ lengths }}
{% if sizes is not none %}
INNER JOIN {{ sizes }} USING (query_index)
WHERE shown < size
{% else %}
INNER JOIN {{ queries }} USING (query_index)
INNER JOIN (SELECT user_id, count(DISTINCT item_id) AS own FROM {{ labelled }} GROUP BY user_id) AS users USING (user_id)
WHERE given + own < (SELECT count(*) FROM {{ train_items }})
{% endif %}
{% if k is not none %}
    AND shown < {{ k }}
{% endif %}
{% endmacro %}

{% macro holding_target(lists, items, asked, targets, first) %}
WITH wanted AS {{ '' if spark else 'MATERIALIZED ' }}(
    SELECT * FROM {{ targets }} INNER JOIN {{ asked }} USING (query_index) INNER JOIN {{ items }} USING (item_id)
{% if first is not none %}
    WHERE query_index < {{ first }}
{% endif %}
)

SELECT count(DISTINCT query_index) AS size FROM wanted SEMI JOIN {{ lists }} USING (list_user, list_key, listed)
{% endmacro %}

{# Queries whose list lacks some of their candidates, and has other items. #}
{% macro other_candidates(lengths, contenders, sizes) %}
SELECT count(*) AS size
FROM {{ lengths }}
INNER JOIN {{ sizes }} USING (query_index)
INNER JOIN (SELECT query_index, count(*) AS competing FROM {{ contenders }} GROUP BY query_index) AS kept USING (query_index)
WHERE competing < least(size, given)
{% endmacro %}

{# Among the items of some lists, those that recur in their list. #}
{% macro recurring(lists, extents) %}
WITH some_lists AS (SELECT list_user FROM {{ extents }} ORDER BY list_user LIMIT 200)

SELECT count(*) AS items, count(*) FILTER (WHERE times > 1) AS recurring
FROM (SELECT count(*) AS times FROM {{ lists }} SEMI JOIN some_lists USING (list_user) GROUP BY list_user, listed) AS items
{% endmacro %}

{# Among some `lists` in the order of their ranks, how often a score `rises` from one entry to the next. #}
{% macro against_rank(lists, scores, extents) %}
WITH some_lists AS (SELECT list_user, list_key FROM {{ extents }} ORDER BY list_user, list_key LIMIT 200)

SELECT count(*) FILTER (WHERE score > previous) AS rises
FROM (
    SELECT score, lag(score) OVER (PARTITION BY list_user, list_key ORDER BY cost, score DESC) AS previous
    FROM {{ lists }}
    SEMI JOIN some_lists USING (list_user, list_key)
    INNER JOIN (SELECT pos, score FROM {{ scores }}) AS scores USING (pos)
) AS steps
{% endmacro %}

{% macro out_of_order(queries) %}
SELECT count(*) = count(DISTINCT user_id) AND bool_or(user_id < previous) AS found
FROM (SELECT user_id, lag(user_id) OVER (ORDER BY query_index) AS previous FROM {{ queries }}) AS steps
{% endmacro %}

{# Of the sessions with several rows in `part`, those that have one time. #}
{% macro baskets(labelled, part) %}
SELECT count(*) AS sessions, count(*) FILTER (WHERE at_once) AS baskets
FROM (
    SELECT min(ts) = max(ts) AS at_once
    FROM {{ labelled }}
    GROUP BY user_id, session_id
    HAVING count(*) > 1 AND bool_or(part = {{ part }})
) AS sessions
{% endmacro %}

{# Validation's users with a context row that comes after their first validation row. #}
{% macro late_context(labelled, moment) %}
SELECT user_id
FROM (SELECT user_id, part, {{ moment }} AS moment FROM {{ labelled }}) AS entries
GROUP BY user_id
HAVING max(moment) FILTER (WHERE part = 'context') > min(moment) FILTER (WHERE part = 'validation')
{% endmacro %}

{% macro cleaned_shape(events) %}
SELECT count(DISTINCT user_id) AS users, count(DISTINCT item_id) AS items FROM {{ events }}
{% endmacro %}
