{# JSON records as text columns, in input order. A value keeps its JSON spelling, so the string "7"
   is no number, but for the time, whose strings are parsed. #}
{% from "source/text/json_options.sql" import options %}
{% if encoding %}
-- read_json takes UTF-8 alone: convert the files first.
{% endif %}
{% for format, compression, files in runs %}
{% if not loop.first %}
UNION ALL
{% endif %}
SELECT
{% for field, name in names.items() %}
    CAST({{ field | name }} AS VARCHAR) AS {{ name }}{% if not loop.last %},{% endif %}

{% endfor %}
FROM read_json(
    [{{ files }}],
    columns = { {%- for field in names %}{{ field | name }}: {{ "VARCHAR" if field == time else "JSON" }}{% if not loop.last %}, {% endif %}{% endfor -%} },
    records = true, {{ options(format, compression, longest) }}
)
{% endfor %}
