{% for step in removed %}
SELECT pos FROM {{ step }}{% if not loop.last %} UNION ALL{% endif +%}
{% endfor %}
