{# A typed source with its time column parsed. Every value is known to fit or to be missing. #}
{% from "source/text/readings.sql" import value %}
{% set text %}CAST(source.{{ column }} AS VARCHAR){% endset %}
SELECT * REPLACE (
    {{ value(reading, text) | indent(4) }} AS {{ column }}
)
FROM {{ rows.view }} AS source
