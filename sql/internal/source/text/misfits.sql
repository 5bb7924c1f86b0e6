{# For each (column, reading) of `trials`, how many values do not fit: in the first `sample` rows,
   or with none in all of them. #}
{% from "source/text/readings.sql" import value, present %}
SELECT [
{% for column, reading in trials %}
    count(CASE WHEN {{ value(reading, column) }} IS NULL AND {{ present(reading, column) }} THEN 1 END),
{% endfor %}
] AS misfits
FROM (FROM {{ texts }}{% if sample %} LIMIT {{ sample }}{% endif %})
