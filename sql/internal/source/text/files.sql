{# Files as columns of text, in input order. A `scan` has `runs`: each is a layout or a JSON format,
   and the consecutive files that share it. #}

{% macro delimited(scan, names) -%}
{% for layout, files in scan.runs %}
{% if not loop.first %}

UNION ALL BY NAME
{% endif %}
FROM {{ read_csv(scan, layout, files, names) }}
{%- endfor %}
{%- endmacro %}

{# Nothing is left to DuckDB's sniffer. Its defaults go unsaid, but 1.4 has none for `escape`. With
   `types`, the columns are typed and the lines known to be short. `scan.lenient` is for a script
   alone: it passes over untidy lines, and would lose fields in silence at any other fault. #}
{% macro read_csv(scan, layout, files, names, types=none) -%}
read_csv({% if files | length > 1 %}[{{ files }}]{% else %}{{ files }}{% endif %},
    {%+ if layout.header and layout.skip == 1 %}header = true{% else %}header = false{% if layout.skip %}, skip = {{ layout.skip }}{% endif %}{% endif %}
    {%- if layout.delimiter != "," %}, delim = {{ layout.delimiter }}{% endif %}
    {%- if not scan.quote %}, quote = ''{% endif %}, escape = {{ scan.quote }}
    {%- if scan.encoding != "utf-8" %}, encoding = {{ scan.encoding }}{% endif %}
    {%- if "=" in files | join %}, hive_partitioning = false{% endif %}, auto_detect = false,
{% if scan.lenient %}
    strict_mode = false, null_padding = true, parallel = false,
{% elif scan.tidied %}
    new_line = '\n',
{% endif %}
{% if not types %}
    max_line_size = {{ scan.longest }}, buffer_size = {{ 2 * scan.longest }},
{% endif %}
    columns = { {%- for line in layout.columns | batch(4) %}{% for column in line %}
        {{- names[column] }}: {% if types %}{{ types[column] }}{% else %}'VARCHAR'{% endif %}{% if not loop.last %}, {% endif %}
    {%- endfor %}{% if not loop.last %},
        {%+ endif %}{% endfor -%} })
{%- endmacro %}

{# True for a row of delimited text that holds nothing. #}
{% macro is_blank(columns) -%}
trim(concat({{ columns }})) = ''
{%- endmacro %}

{# JSON records as they are spelled. #}
{% macro records(scan) -%}
{% for format, files in scan.runs %}
{% if not loop.first %}

UNION ALL
{% endif %}
SELECT json FROM read_json_objects(
    [{{ files }}],
    format = {{ format }}, maximum_object_size = {{ scan.longest }}, hive_partitioning = false
)
{%- endfor %}
{%- endmacro %}

{# A column for each field. A value keeps its JSON spelling, so the string "7" is no number, but
   for the time, whose strings are parsed.

   The parser rounds a fraction to a double, so a fractional time is taken from the record's own
   text: it is the number that rounds to that double. #}
{% macro json(scan, names, pointers, time, time_key) -%}
SELECT
{% for field, name in names.items() %}
{% set value %}records.fields[{{ loop.index }}]{% endset %}
{% if field == time %}
    coalesce(
        CASE WHEN regexp_full_match({{ value }}, '-?\d+\.\d+') THEN list_filter(
            regexp_extract_all(records.json, {{ time_key }} || '"\s*:\s*(-?\d+\.\d+)\s*[,}]', 1),
            lambda spelled: CAST(spelled AS DOUBLE) = CAST({{ value }} AS DOUBLE)
        )[1] END,
        {{ value }} ->> '$'
    )
{%- else %}
    nullif(CAST({{ value }} AS VARCHAR), 'null')
{%- endif %} AS {{ name }}{% if not loop.last %},{% endif +%}
{% endfor %}
FROM (
    SELECT json, json_extract(json, [{{ pointers }}]) AS fields
    FROM (
        {{ records(scan) | indent(8) }}
    )
) AS records
{%- endmacro %}
