{# A text input as one step of `Split.sql`. Python has checked every value against its reading, so
   the script checks none. #}
{% import "source/text/files.sql" as files %}
{% from "source/text/readings.sql" import known_value %}

{# Clean files, where DuckDB's own casts give the same values. #}
{% macro clean(scan, names, types, position) -%}
{% set layout, paths = scan.runs[0] %}
-- The input, with each row's position.
SELECT *, row_number() OVER () - 1 AS {{ position }}
FROM {{ files.read_csv(scan, layout, paths, names, types) }}
{%- endmacro %}

{% macro delimited(scan, names, readings, position, drop_blank) -%}
{{ parsed(files.delimited(scan, names), names, readings, position, drop_blank) }}
{%- endmacro %}

{% macro json(scan, names, readings, position, pointers, time, time_key) -%}
{% if scan.encoding != "utf-8" %}
-- read_json_objects takes UTF-8 alone: convert the files first.
{% endif %}
{{ parsed(files.json(scan, names, pointers, time, time_key), names, readings, position, false) }}
{%- endmacro %}

{% macro parsed(texts, names, readings, position, drop_blank) -%}
-- The input, read as text and then typed, with each row's position.
WITH texts AS (
    {{ texts | indent(4) }}
)
SELECT
{% for label, name in names.items() %}
    {{ known_value(readings[label], name) | indent(4) }} AS {{ name }},
{% endfor %}
    row_number() OVER () - 1 AS {{ position }}
FROM texts
{%- if drop_blank +%}
WHERE NOT {{ files.is_blank(names.values() | list) }}
{%- endif %}
{%- endmacro %}
