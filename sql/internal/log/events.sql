{# The rows that no step has removed. #}
SELECT * FROM {{ keys }}
{% for step in removed %}
ANTI JOIN {{ step }} USING (pos)
{% endfor %}
