SELECT count(*) AS size FROM {{ step }}{% if condition is defined %} WHERE {{ condition }}{% endif %}
