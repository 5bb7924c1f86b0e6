{# Recommendations as a user gives them, in the form that lists.sql reads. #}

{% macro given(events, ranked, per_target) %}
SELECT
    pos,
    user_id,
    {{ 'target_id' if per_target else '0 AS target_id' }},
    item_id,
    {{ '' if ranked else '-' }}CAST(ordering AS DOUBLE) AS cost
FROM {{ events }}
{% endmacro %}

{# Each recommended user or item (`role`) with the log's id for it, or NULL. Ids of unlike types meet
   as text: `theirs` and `ours` then spell them. #}
{% macro matches(given, events, role, theirs, ours) %}
SELECT offered.id AS given_id, known.id
FROM (
    SELECT {{ role }}_id AS id{% if theirs %}, CAST({{ theirs }} AS STRING) AS spelling{% endif +%}
    FROM (SELECT {{ role }}_id FROM {{ given }} GROUP BY ALL) AS ids
) AS offered
LEFT JOIN (
    SELECT {{ role }}_id AS id{% if ours %}, CAST({{ ours }} AS STRING) AS spelling{% endif +%}
    FROM (SELECT {{ role }}_id FROM {{ events }} GROUP BY ALL) AS ids
) AS known ON {{ 'offered.spelling = known.spelling' if ours else 'offered.id = known.id' }}
{% endmacro %}

{# `users` and `items` are those matches, where the types differ. #}
{% macro lists(given, users, items) %}
SELECT
    {{ 'users.id AS ' if users else '' }}user_id,
    target_id,
    {{ 'items.id AS item_id, given_id' if items else 'item_id' }},
    cost
FROM {{ given }} AS given
{% if users %}
INNER JOIN (SELECT given_id AS given_user, id FROM {{ users }}) AS users ON given.user_id = given_user
{% endif %}
{% if items %}
INNER JOIN {{ items }} AS items ON given.item_id = given_id
{% endif %}
{% endmacro %}

{# A user's list once for each of their targets. #}
{% macro for_targets(lists, scored) %}
SELECT lists.* REPLACE (scored.target_id AS target_id)
FROM {{ lists }} AS lists INNER JOIN {{ scored }} AS scored USING (user_id)
{% endmacro %}
