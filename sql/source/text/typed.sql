{# Each column of `texts` under its reading. A value that neither fits nor is missing stops the
   query, so a reading chosen on a sample is verified on every row. #}
{% from "source/text/readings.sql" import value, present %}
SELECT
{% for column, reading in readings.items() %}
{% if reading.fits_all %}
    {{ value(reading, column) }} AS {{ column }}{% if not loop.last %},{% endif %}

{% else %}
    coalesce(
        {{ value(reading, column) | indent(8) }},
        CASE WHEN {{ present(reading, column) }} THEN error({{ complaint }} || {{ column }}) END
    ) AS {{ column }}{% if not loop.last %},{% endif %}

{% endif %}
{% endfor %}
FROM {{ texts }}
