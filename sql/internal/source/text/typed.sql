{# Columns of text under their readings. #}
{% from "source/text/files.sql" import is_blank %}
{% from "source/text/readings.sql" import plain_integer, present, value %}

{# Each column of `texts` as value_1, value_2 and so on, so that none can hide a table's rowid.
   `finding` verifies on every row what was chosen on a sample:

   blank       the row holds nothing, and such rows are not data
   misfit      a text neither fits its reading nor is missing
   irregular   a plain read_csv would not do: a marker such as NA, or a text wider than `widest`

   Most rows have every value and are short, so that is tested first. A blank row has no user. #}
{% macro checked(texts, names, readings, find_blank, drop_blank, widest) -%}
{% set finding %}ENUM('blank', 'misfit', 'irregular'){% endset %}
WITH texts AS (
    SELECT
{% for name in names %}
        {{ name }} AS text_{{ loop.index }},
{% if readings[loop.index0].type == "BIGINT" %}
        TRY_CAST({{ name }} AS BIGINT) AS number_{{ loop.index }},
{% endif %}
{% endfor %}
    FROM {{ texts }} AS source
{% if drop_blank %}
    {# The first test is only there because it is quick. #}
    WHERE CASE WHEN {{ names[0] }} >= '!' THEN true ELSE NOT {{ is_blank(names) }} END
{% endif %}
),

typed AS (
    SELECT
{% for reading in readings %}
{% set text %}text_{{ loop.index }}{% endset %}
{% set number %}number_{{ loop.index }}{% endset %}
        {{ text }},
{% if reading.type == "BIGINT" %}
        CASE WHEN {{ plain_integer(text, number) }} THEN {{ number }} END AS value_{{ loop.index }},
{% else %}
        {{ value(reading, text) }} AS value_{{ loop.index }},
{% endif %}
{% endfor %}
    FROM texts
)

SELECT
{% for reading in readings %}
    value_{{ loop.index }},
{% endfor %}
    CASE WHEN {{ has_wide_text(readings, widest) }}
{% for reading in readings %}
        OR value_{{ loop.index }} IS NULL
{% endfor %}
    THEN CASE
{% if find_blank %}
{% set texts %}{% for name in names %}text_{{ loop.index }}{% if not loop.last %}, {% endif %}{% endfor %}{% endset %}
        WHEN {{ is_blank(texts) }} THEN CAST('blank' AS {{ finding }})
{% endif %}
        WHEN false
{% for reading in readings %}
{% set text %}text_{{ loop.index }}{% endset %}
{% if not reading.fits_all %}
            OR CASE WHEN value_{{ loop.index }} IS NULL THEN {{ present(reading, text) }} END
{% endif %}
{% endfor %}
            THEN CAST('misfit' AS {{ finding }})
        WHEN {{ has_wide_text(readings, widest) }}
{% for reading in readings %}
            OR value_{{ loop.index }} IS NULL AND text_{{ loop.index }} IS NOT NULL
{% endfor %}
            THEN CAST('irregular' AS {{ finding }})
    END END AS finding
FROM typed
{%- endmacro %}

{% macro has_wide_text(readings, widest) -%}
false
{%- for reading in readings %}
{% if reading.type != "BIGINT" %} OR strlen(text_{{ loop.index }}) > {{ widest }}{% endif %}
{% endfor %}
{%- endmacro %}

{% macro findings(table) -%}
SELECT DISTINCT finding FROM {{ table }} WHERE finding IS NOT NULL
{%- endmacro %}

{# A stored table of `checked` rows, under their own names and with their positions. #}
{% macro numbered(table, names, position) -%}
SELECT
{% for name in names %}
    loaded.value_{{ loop.index }} AS {{ name }},
{% endfor %}
    loaded.rowid AS {{ position }}
FROM {{ table }} AS loaded
{%- endmacro %}

{# A typed source's time column as plain text, whatever its string, dictionary or integer type. #}
{% macro time_as_text(rows, column) -%}
SELECT CAST({{ column }} AS VARCHAR) AS {{ column }} FROM {{ rows.view }}
{%- endmacro %}

{# A typed source with its time column parsed. Every value is known to fit or to be missing.
   `Rows.with_columns` also passes the new names, which are the old ones. #}
{% macro parsed_time(rows, column, reading, names=none, position=none) -%}
{% set text %}CAST(source.{{ column }} AS VARCHAR){% endset %}
-- The input, with its times parsed.
SELECT * REPLACE (
    {{ value(reading, text) | indent(4) }} AS {{ column }}
)
FROM {{ rows.view }} AS source
{%- endmacro %}
