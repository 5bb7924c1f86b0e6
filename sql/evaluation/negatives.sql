{# Each target from the round that completed it. #}
{% for round in rounds %}
SELECT target_id, negatives FROM {{ round }} WHERE len(negatives) = {{ n }}
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
ORDER BY target_id
