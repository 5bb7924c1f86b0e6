{# An outcome is a part other than train, or else the reason why a row was dropped. #}

{% macro part(outcome) -%}
CASE WHEN {{ outcome | sql }} IS NULL THEN 'train' WHEN {{ outcome | sql }} IN ('validation', 'test', 'context') THEN {{ outcome | sql }} ELSE 'dropped' END
{%- endmacro %}

{% macro reason(outcome) -%}
CASE WHEN {{ outcome | sql }} NOT IN ('validation', 'test', 'context') THEN {{ outcome | sql }} END
{%- endmacro %}

{# A protocol marks what only validation kept out of train, as in 'validation_gap'. #}
{% macro unmarked(outcome) -%}
replace({{ outcome | sql }}, 'validation_', '')
{%- endmacro %}

{# The users that a model knows: those with a train or a context row. #}
{% macro known_users(labelled) -%}
SELECT user_id, max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts
FROM {{ labelled }}
WHERE part IN ('train', 'context')
GROUP BY user_id
{%- endmacro %}

{% macro known_items(labelled) -%}
SELECT item_id, max(ts) AS last_train_ts FROM {{ labelled }} WHERE part = 'train' GROUP BY item_id
{%- endmacro %}

{# The cleaned rows of the users who are scored in `part`, each with its 1-based `turn` among the
   user's rows, and the turn of the user's first scored row. History is what lies before that.
   Rows that a later part scores are left out, so that a model neither trains nor tunes on them. #}
{% macro turns(labelled, part, ties) -%}
SELECT *, min(CASE WHEN part = {{ part }} THEN turn END) OVER (PARTITION BY user_id) AS first_scored
FROM (
    SELECT
        pos, user_id, item_id, part,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ order.by_time(ties) }}) AS turn
    FROM {{ labelled }}
    WHERE user_id IN (SELECT user_id FROM {{ labelled }} WHERE part = {{ part }})
{% if part != 'test' %}
        AND part NOT IN ({{ ['test'] if part == 'validation' else ['validation', 'test'] }})
{% endif %}
) AS ordered
{%- endmacro %}
