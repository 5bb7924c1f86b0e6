{# Each column of `texts` under its reading. A value that neither fits nor is missing stops the
   query, so a reading chosen on a sample is verified on every row. #}
{% from "source/text/readings.sql" import value, present, plain_integer %}
SELECT
{% for column, reading in readings.items() %}
{% set text = sql('text_%s', loop.index) %}
{% set otherwise %}CASE WHEN {{ present(reading, text) }} THEN error({{ complaint }} || {{ text }}) END{% endset %}
{% if reading.fits_all %}
    {{ value(reading, text) }}
{%- elif reading.kind == "integer" and not reading.trimmed %}
    CASE
        WHEN {{ plain_integer(text, sql('number_%s', loop.index)) | indent(8) }} THEN number_{{ loop.index }}
        ELSE {{ otherwise }}
    END
{%- else %}
    coalesce(
        {{ value(reading, text) | indent(8) }},
        {{ otherwise }}
    )
{%- endif %} AS {{ column }}{% if not loop.last %},{% endif %}

{% endfor %}
FROM (
    SELECT
{% for column, reading in readings.items() %}
        {{ column }} AS text_{{ loop.index }},{% if reading.kind == "integer" and not reading.trimmed %} TRY_CAST({{ column }} AS BIGINT) AS number_{{ loop.index }},{% endif %}

{% endfor %}
    FROM {{ texts }} AS source
) AS texts
