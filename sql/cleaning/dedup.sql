{# Removes all rows of a (user, item) but the first or the last in time. #}
{% for way in ['first', 'last'] if keep is maybe(way) %}
SELECT pos, 'duplicate' AS outcome
FROM {{ events }}
WHERE {{ keep }} = {{ way }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY {{ order.by_time(ties, way == 'last') }}) > 1
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
