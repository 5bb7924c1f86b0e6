{# Each target from the round that completed it. Lists are sorted, since threads fill them in any order. #}
{% for round in rounds %}
SELECT target_id, list_sort(negatives) AS negatives FROM {{ round }} WHERE len(negatives) = {{ n }}
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
ORDER BY target_id
