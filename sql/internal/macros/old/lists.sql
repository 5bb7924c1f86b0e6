{# From recommendations to each list's first `k` items. `lists` has user_id, item_id, a `cost` that is
   lower for a better item, and a target_id, which is 0 where a list belongs to a whole user.
   `k` is one number or several. metrics.sql goes on from here. #}
{% import "macros/old/history.sql" as history %}

{% macro scored(labelled, part, per_target) %}
SELECT pos, user_id, {{ 'row_number() OVER (ORDER BY pos) - 1' if per_target else '0' }} AS target_id, item_id
FROM {{ labelled }}
WHERE part = {{ part }}
{% endmacro %}

{# The lists without the items that their user has in train or in their history. #}
{% macro unseen(lists, scored, labelled, part, recency, drawn=false) %}
WITH starts AS (
    SELECT scored.user_id, target_id, min(moment) AS first_scored
    FROM (SELECT pos, {{ recency }} AS moment FROM {{ labelled }} SEMI JOIN {{ scored }} USING (pos)) AS targets
    INNER JOIN {{ scored }} AS scored USING (pos)
    GROUP BY scored.user_id, target_id
),

met AS MATERIALIZED (
    SELECT user_id, item_id, part, {{ recency }} AS moment
    FROM {{ labelled }} SEMI JOIN {{ lists }} USING (user_id, item_id)
    WHERE {{ history.visible(part) }}
),

seen AS (
    SELECT user_id, target_id, item_id
    FROM met INNER JOIN {{ lists }} USING (user_id, item_id) INNER JOIN starts USING (user_id, target_id)
    WHERE part = 'train' OR {{ history.known('moment < first_scored', drawn) }}
)

SELECT * FROM {{ lists }} ANTI JOIN seen USING (user_id, target_id, item_id)
{% endmacro %}

{# How many items each list has, and its least and greatest cost. None of its first `k` items costs more
   than `worst`, unless it repeats an item. #}
{% macro extents(lists, k) %}
SELECT
    user_id, target_id, count(*) AS given, min(cost) AS least_cost, max(cost) AS greatest_cost,
    {% if k > 1000 %}max(cost){% else %}min(cost, {{ k }})[-1]{% endif %} AS worst
FROM {{ lists }}
GROUP BY user_id, target_id
{% endmacro %}

{# Equal costs go by `item`, the column that has the ids as they were given. An item that a list
   `repeats` counts once, at its best place. By a single key DuckDB picks the first items with no sort,
   which pays unless the lists are `short`. #}
{% macro top(lists, scored, k, item='item_id', repeats=true, short=false) %}
{% set order = ['cost', item] %}
WITH placed AS (
    SELECT
        user_id,
        target_id,
        item_id,
        {{ item }} AS listed,
        ROW_NUMBER() OVER (PARTITION BY user_id, target_id ORDER BY {% if short %}{{ order }}{% else %}({{ order }}){% endif %}) AS place
{% if repeats %}
    FROM (SELECT * EXCLUDE (cost), min(cost) AS cost FROM {{ lists }} GROUP BY ALL) AS once
{% else %}
    FROM {{ lists }}
{% endif %}
    QUALIFY place <= greatest({{ k }})
)

SELECT * FROM placed SEMI JOIN {{ scored }} USING (user_id, target_id)
{% endmacro %}
