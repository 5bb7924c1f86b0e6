{# Drops scored rows whose item is in the user's history for that part. #}
{% for part in ['validation', 'test'] %}
SELECT pos, 'seen' AS outcome
FROM (
    SELECT pos, part, min(turn - first_scored) OVER (PARTITION BY user_id, item_id) < 0 AS seen
    FROM (
        {{ parts.turns(labelled, part, ties) | indent(8) }}
    ) AS turns
) AS judged
WHERE part = {{ part }} AND seen
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
