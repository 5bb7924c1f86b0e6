{# Delimited files as text columns, in input order, less the rows that hold nothing. Each of `runs`
   is a layout and the consecutive files that share it. Nothing is left to DuckDB's sniffer. #}
{% for layout, compression, files in runs %}
{% if not loop.first %}
UNION ALL
{% endif %}
SELECT {{ names.values() | list }}
FROM read_csv(
    [{{ files }}],
    columns = { {%- for column in layout.columns %}{{ names[column] }}: 'VARCHAR'{% if not loop.last %}, {% endif %}{% endfor -%} },
    delim = {{ layout.delimiter }}, quote = {{ quote }}, escape = {{ quote }}, skip = {{ layout.skip }}, header = false,
    compression = {{ compression or "none" }},{% if encoding %} encoding = {{ encoding }},{% endif %}

    auto_detect = false, strict_mode = true, hive_partitioning = false,
    max_line_size = {{ longest }}, buffer_size = {{ 2 * longest }}
)
{# The first test is only there because it is quick. #}
WHERE CASE WHEN {{ names.values() | first }} >= '!' THEN true ELSE trim(concat({{ names.values() | list }})) <> '' END

{% endfor %}
