{# Delimited files as text columns, in input order, less the rows that hold nothing. Each of `runs`
   is a layout and the consecutive files that share it. Nothing is left to DuckDB's sniffer.

   `tidy` files are copies with one kind of line end and no line of spaces. A script reads the
   files themselves, which are known to have no other fault; `original` is then their encoding. #}
{% for layout, files in runs %}
{% if not loop.first %}
UNION ALL
{% endif %}
SELECT {{ names.values() | list }}
FROM read_csv(
    [{{ files }}],
    columns = { {%- for column in layout.columns %}{{ names[column] }}: 'VARCHAR'{% if not loop.last %}, {% endif %}{% endfor -%} },
    delim = {{ layout.delimiter }}, quote = {{ quote }}, escape = {{ quote }}, skip = {{ layout.skip }}, header = false,
{% if original and original != "utf-8" %}
    encoding = {{ original }},
{% endif %}
{% if tidy and original %}
    strict_mode = false, null_padding = true, parallel = false,
{% else %}
    strict_mode = true,{% if tidy %} new_line = '\n',{% endif %}

{% endif %}
    auto_detect = false, hive_partitioning = false,
    max_line_size = {{ longest }}, buffer_size = {{ 2 * longest }}
)
{# The first test is only there because it is quick. #}
WHERE CASE WHEN {{ names.values() | first }} >= '!' THEN true ELSE trim(concat({{ names.values() | list }})) <> '' END

{% endfor %}
