{# The arguments that every reading of a JSON file shares. #}
{% macro options(format, compression, longest) -%}
format = {{ format }}, compression = {{ compression or "uncompressed" }}, maximum_object_size = {{ longest }}, hive_partitioning = false
{%- endmacro %}
