{# Context, as another tool or a column of labels gives it, of which histories cannot be made. #}

{# Context precedes a held-out row, unless it was drawn. Labels that a protocol made may have later context
   for users in train, so for them only `new_users` count. #}
{% macro late_context(labelled, new_users) %}
SELECT concat(
    'User ', min(CAST(user_id AS STRING)) FILTER (WHERE last_context > last_held), ' has context after the rows to score. ',
    'If context was drawn at random, pass drawn_context=True. Else leave those rows out, since a model must not see them.'
) AS problem
FROM (
    SELECT
        user_id,
        max(ts) FILTER (WHERE part = 'context') AS last_context,
        max(ts) FILTER (WHERE part NOT IN ('train', 'context')) AS last_held,
        bool_or(part = 'train') AS trained
    FROM {{ labelled }}
    GROUP BY user_id
) AS users
WHERE last_context IS NOT NULL
HAVING bool_or(last_context > last_held) AND NOT ({{ new_users }} AND bool_or(trained))
{% endmacro %}

{# Where time does not say whose context a row is, validation's history would hold test's. #}
{% macro shared_context(labelled) %}
SELECT concat(
    'User ', min(CAST(user_id AS STRING)), ' has validation, context and test rows, and nothing says which part the ',
    'context is for. Give the parts a time and leave drawn_context unset, or call from_parts for each scored part.'
) AS problem
FROM (
    SELECT user_id
    FROM {{ labelled }}
    WHERE part IN ('validation', 'context', 'test')
    GROUP BY user_id
    HAVING count(DISTINCT part) = 3
) AS users
HAVING count(*) > 0
{% endmacro %}
