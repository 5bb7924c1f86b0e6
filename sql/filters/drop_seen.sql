{# Drops scored rows whose item the user has in train, or in their history for that part. #}
{% for part in ['validation', 'test'] %}
SELECT pos, 'seen' AS outcome
FROM (
    SELECT pos, part, bool_or(part = 'train' OR turn < first_scored) OVER (PARTITION BY user_id, item_id) AS seen
    FROM (
        {{ parts.turns(labelled, part, ties) | indent(8) }}
    ) AS turns
) AS judged
WHERE part = {{ part }} AND seen
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
