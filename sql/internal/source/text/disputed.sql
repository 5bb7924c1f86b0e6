{# The first value of a column to which two readings give different meanings. #}
{% from "source/text/readings.sql" import value %}
SELECT {{ column }} AS text
FROM {{ texts }}
WHERE {{ value(one, column) }} <> {{ value(other, column) }}
LIMIT 1
