{# The first value of a column that a reading does not fit. #}
{% from "source/text/readings.sql" import value, present %}
SELECT {{ column }} AS text
FROM {{ texts }}
WHERE {{ value(reading, column) }} IS NULL AND {{ present(reading, column) }}
LIMIT 1
