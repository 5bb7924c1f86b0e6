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

{% macro complete(lists, order) %}
SELECT concat('Row ', min(pos) + 1, ' of the recommendations has no user, no item or no ', {{ order }}, '.') AS problem
FROM {{ lists }}
WHERE user_text IS NULL OR item_text IS NULL OR coalesce(isnan(cost), true)
HAVING count(*) > 0
{% endmacro %}

{% macro targets(lists, scored, part) %}
SELECT concat(
    'target_id ', min(target_id), ' is not that of a ', {{ part }}, ' row of user ', arg_min(user_text, target_id), '.'
) AS problem
FROM {{ lists }} ANTI JOIN {{ scored }} USING (target_id, user_text)
HAVING count(*) > 0
{% endmacro %}
