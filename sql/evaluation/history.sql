{# What a model may see of a user when it predicts for `part`. #}

{# The cleaned rows of the users who have a row in `part`, each with its `row_rank` in the user's
   time. Rows that a later part scores are left out, so that a model neither trains nor tunes on them. #}
{% macro timelines(labelled, part, recency) %}
SELECT pos, user_id, item_id, part, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS row_rank
FROM {{ labelled }}
WHERE user_id IN (SELECT user_id FROM {{ labelled }} WHERE part = {{ part }})
{% if part == 'validation' %}
    AND part <> 'test'
{% elif part == 'train' %}
    AND part NOT IN ('validation', 'test')
{% endif %}
{% endmacro %}

{# The positions of each user's rows before their first row in `part`: by user, then in time. #}
{% macro history(timelines, part) %}
SELECT pos
FROM {{ timelines }}
QUALIFY row_rank < min(row_rank) FILTER (WHERE part = {{ part }}) OVER (PARTITION BY user_id)
ORDER BY user_id, row_rank
{% endmacro %}

{# For each row of `part`, the user's earlier items, oldest first, and at most the last `max_length`.
   A target_id is the row's 0-based place in its part. #}
{% macro sequences(timelines, part, max_length) %}
WITH users AS (
    SELECT user_id, list(item_id ORDER BY row_rank) AS items FROM {{ timelines }} GROUP BY user_id
),

targets AS (
    SELECT row_number() OVER (ORDER BY pos) - 1 AS target_id, user_id, row_rank FROM {{ timelines }} WHERE part = {{ part }}
)

SELECT target_id, items[{% if max_length %}greatest(row_rank - {{ max_length }}, 1){% else %}1{% endif %}:row_rank - 1] AS history
FROM targets INNER JOIN users USING (user_id)
ORDER BY target_id
{% endmacro %}
