{# How many of the recommended users and items the log does not have. It stops at a target_id that
   is not one of that user's. #}
{% for role in ['user', 'item'] %}
{% set column = sql('%s_text', role | sql) %}
{% if loop.first %}WITH {% endif %}{{ role | sql }}s AS (
    SELECT
        count(*) AS {{ role | sql }}s,
        count(*) FILTER (WHERE known.id IS NULL) AS unknown_{{ role | sql }}s,
        min({{ column }}) FILTER (WHERE known.id IS NULL) AS unknown_{{ role | sql }}
    FROM (SELECT DISTINCT {{ column }} FROM {{ lists }}) AS given
    LEFT JOIN (SELECT DISTINCT {{ ids.get(role, role + '_key') | sql }} AS id FROM {{ labelled }}) AS known
        ON {{ column }} = CAST(known.id AS STRING)
){% if not loop.last %},{% endif +%}

{% endfor %}
SELECT * FROM users CROSS JOIN items
{% if per_target %}
WHERE (
    SELECT {% call check.never('unknown_users = 0 AND count(*) > 0') %}
    'target_id ', min(target_id), ' is not that of a ', {{ part }}, ' row of user ', arg_min(user_text, target_id), '.'
    {% endcall +%}
    FROM {{ lists }} ANTI JOIN (
        SELECT row_number() OVER (ORDER BY pos) - 1 AS target_id, CAST({{ ids.get('user', 'user_key') | sql }} AS STRING) AS user_text
        FROM {{ labelled }}
        WHERE part = {{ part }}
    ) AS targets USING (target_id, user_text)
)
{% endif %}
