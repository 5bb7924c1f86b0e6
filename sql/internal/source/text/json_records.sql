{# The records of JSON files as they are spelled, in input order. Each of `runs` is a format and the
   consecutive files that share it. #}
{% macro records(runs, longest) -%}
{% for format, files in runs %}
{% if not loop.first %}

UNION ALL
{% endif %}
SELECT json FROM read_json_objects(
    [{{ files }}],
    format = {{ format }}, maximum_object_size = {{ longest }}, hive_partitioning = false
)
{%- endfor %}
{%- endmacro %}
