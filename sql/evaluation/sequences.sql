{# For each row of `part`, the user's earlier items in the cleaned log, oldest first, and at most
   the last `max_length`. A target_id is the row's 0-based place in its part. #}
{% set turns | keep('turns') %}
{{ parts.turns(labelled, part, ties) }}
{% endset %}
WITH timelines AS (
    SELECT user_id, list(item_id ORDER BY turn) AS items FROM {{ turns }} GROUP BY user_id
),

targets AS (
    SELECT row_number() OVER (ORDER BY pos) - 1 AS target_id, user_id, turn FROM {{ turns }} WHERE part = {{ part }}
)

SELECT target_id, items[{% if max_length %}greatest(turn - {{ max_length }}, 1){% else %}1{% endif %}:turn - 1] AS history
FROM targets INNER JOIN timelines USING (user_id)
ORDER BY target_id
