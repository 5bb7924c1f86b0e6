{# Two ids that differ in nothing but their padding, if there are any. #}
{% from "source/text/readings.sql" import present %}
SELECT min({{ column }}) AS one, max({{ column }}) AS other
FROM {{ texts }}
WHERE {{ present(reading, column) }}
GROUP BY trim({{ column }})
HAVING min({{ column }}) <> max({{ column }})
ORDER BY 1
LIMIT 1
