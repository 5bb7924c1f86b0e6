{# Inputs that evaluation cannot use. A check returns a `problem` to report; NULL or no row is a pass. #}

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

{% macro complete(given, order) %}
SELECT concat('Row ', min(pos) + 1, ' of the recommendations has no user, no item or no ', {{ order }}, '.') AS problem
FROM {{ given }}
WHERE user_id IS NULL OR item_id IS NULL OR coalesce(isnan(cost), true)
HAVING count(*) > 0
{% endmacro %}

{# For a column of text, here `spelled`. #}
{% macro numbers(events, column, advice) %}
SELECT concat(
    'The column ''', {{ column }}, ''' of the recommendations holds string, such as ''', arg_min(spelled, pos),
    ''' in row ', min(pos) + 1, '. ', {{ advice }}
) AS problem
FROM {{ events }}
WHERE spelled IS NOT NULL AND TRY_CAST(spelled AS DOUBLE) IS NULL
HAVING count(*) > 0
{% endmacro %}

{% macro targets(lists, scored, part) %}
SELECT concat(
    'target_id ', min(target_id), ' is not that of a ', {{ part }}, ' row of user ', arg_min(user_id, target_id), '.'
) AS problem
FROM {{ lists }}
ANTI JOIN {{ scored }} USING (target_id, user_id)
HAVING count(*) > 0
{% endmacro %}

{# The rest count what deserves a warning. #}

{% macro unknown(matches) %}
SELECT count(*) AS ids, count(*) - count(id) AS unknown, min(CAST(given_id AS STRING)) FILTER (WHERE id IS NULL) AS example
FROM {{ matches }}
{% endmacro %}

{% macro repeats(top) %}
SELECT 1 AS found FROM {{ top }} GROUP BY user_id, target_id, listed HAVING count(*) > 1 LIMIT 1
{% endmacro %}

{# Each list that is expected: how many items it was `given`, and how many are `shown`. #}
{% macro sizes(extents, top, scored) %}
SELECT user_id, given, given > 1 AND least_cost = greatest_cost AS flat, coalesce(shown, 0) AS shown
FROM (SELECT DISTINCT user_id, target_id FROM {{ scored }}) AS expected
LEFT JOIN {{ extents }} USING (user_id, target_id)
LEFT JOIN (SELECT user_id, target_id, count(*) AS shown FROM {{ top }} GROUP BY ALL) AS kept USING (user_id, target_id)
{% endmacro %}

{% macro odd_lists(sizes, k) %}
SELECT
    count(*) AS expected,
    count(given) AS given,
    count(*) FILTER (WHERE flat) AS flat,
    count(given) FILTER (WHERE shown < {{ k }}) AS short
FROM {{ sizes }}
{% endmacro %}

{# Short lists that could be longer: train has more items than they and their user's own together. #}
{% macro cut_short(sizes, labelled, k) %}
SELECT count(*) AS short
FROM {{ sizes }}
INNER JOIN (SELECT user_id, count(DISTINCT item_id) AS own FROM {{ labelled }} GROUP BY user_id) AS users USING (user_id)
WHERE shown < {{ k }} AND given + own < (SELECT count(DISTINCT item_id) FROM {{ labelled }} WHERE part = 'train')
{% endmacro %}

{% macro listed_target(lists, scored) %}
SELECT 1 AS found FROM {{ lists }} SEMI JOIN {{ scored }} USING (user_id, target_id, item_id) LIMIT 1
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
{% macro late_context(timelines) %}
SELECT user_id
FROM {{ timelines }}
GROUP BY user_id
HAVING max(row_rank) FILTER (WHERE part = 'context') > min(row_rank) FILTER (WHERE part = 'validation')
{% endmacro %}

{% macro cleaned_shape(events) %}
SELECT count(DISTINCT user_id) AS users, count(DISTINCT item_id) AS items FROM {{ events }}
{% endmacro %}
