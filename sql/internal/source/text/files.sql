{# Files as columns of text, in input order. A `scan` has `runs`: each is a layout, and the consecutive
   files that share it. JSON has one run. #}

{% macro delimited(scan, names) -%}
{% for layout, files in scan.runs %}
{% if not loop.first %}

UNION ALL BY NAME
{% endif %}
{% if layout.dialect.lists %}
{{ lists(scan, layout, files, names) }}
{%- elif layout.dialect.by_line %}
{{ aligned(scan, layout, files, names) }}
{%- else %}
FROM {{ read_csv(scan, layout, files, names) }}
{%- endif %}
{%- endfor %}
{%- endmacro %}

{# A row for each item of a line. A user with no item has none. #}
{% macro lists(scan, layout, files, names) -%}
SELECT fields[1] AS {{ names[layout.columns[0]] }}, unnest(fields[2:]) AS {{ names[layout.columns[1]] }}
FROM {{ lines(scan, layout, files) }}
{%- endmacro %}

{# A line with another number of fields is refused in the words of read_csv. #}
{% macro aligned(scan, layout, files, names) -%}
{% set width = layout.columns | length %}
SELECT {% for column in layout.columns %}fields[{{ loop.index }}] AS {{ names[column] }}{% if not loop.last %}, {% endif %}{% endfor +%}
FROM {{ lines(scan, layout, files) }}
WHERE CASE
    WHEN len(fields) = {{ width }} THEN true
    WHEN len(fields) > 0 THEN error(concat('Expected Number of Columns: {{ width }} Found: ', len(fields), ' Original Line: ', line))
END
{%- endmacro %}

{# Each line with its fields. A list may end in its delimiter. #}
{% macro lines(scan, layout, files) -%}
{% set dialect = layout.dialect %}
{% set text %}{% if dialect.comment %}split_part(line, {{ dialect.comment }}, 1){% else %}line{% endif %}{% endset %}
(
{% if dialect.user_pattern %}
{% set rest %}regexp_extract({{ text }}, {{ dialect.user_pattern }}, 2){% endset %}
    SELECT line, CASE
        WHEN regexp_matches({{ text }}, {{ dialect.user_pattern }}) THEN list_prepend(
            regexp_extract({{ text }}, {{ dialect.user_pattern }}, 1),
            CASE WHEN trim({{ rest }}) <> '' THEN
                list_transform({{ fields(dialect, rest) }}, lambda item: trim(item))
            END
        )
        WHEN trim({{ text }}) <> '' THEN error(concat('No user_delimiter. Original Line: ', line))
    END AS fields
{% else %}
    SELECT line, {{ fields(dialect, text) }} AS fields
{% endif %}
    FROM {{ read_csv(scan, layout, files, none) | indent(4) }}
) AS lines
{%- endmacro %}

{% macro fields(dialect, text) -%}
{% if dialect.delimiter == "whitespace" %}regexp_extract_all({{ text }}, '[^ \t]+')
{%- else %}split(rtrim({{ text }}, ' ' || {{ dialect.delimiter }}), {{ dialect.delimiter }}){% endif %}
{%- endmacro %}

{# Nothing is left to DuckDB's sniffer. With `types`, the columns are typed and the lines known to be
   short. `scan.lenient` is for a script alone: it passes over untidy lines, and would lose fields in
   silence at any other fault. #}
{% macro read_csv(scan, layout, files, names, types=none) -%}
{% set dialect = layout.dialect %}
read_csv({% if files | length > 1 %}[{{ files }}]{% else %}{{ files }}{% endif %},
    {%+ if layout.header and layout.skip == 1 %}header = true{% else %}header = false{% if layout.skip %}, skip = {{ layout.skip }}{% endif %}{% endif %}
    {%- if dialect.by_line %}, delim = ''{% elif dialect.delimiter != "," %}, delim = {{ dialect.delimiter }}{% endif %}
    {%- if dialect.quote != '"' %}, quote = {{ dialect.quote }}{% endif %}, escape = {{ dialect.escape }}
    {%- if dialect.comment and not dialect.by_line %}, comment = {{ dialect.comment }}{% endif %}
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
{% if dialect.by_line %}
    columns = {line: 'VARCHAR'})
{%- else %}
    columns = { {%- for line in layout.columns | batch(4) %}{% for column in line %}
        {{- names[column] }}: {% if types %}{{ types[column] }}{% else %}'VARCHAR'{% endif %}{% if not loop.last %}, {% endif %}
    {%- endfor %}{% if not loop.last %},
        {%+ endif %}{% endfor -%} })
{%- endif %}
{%- endmacro %}

{# True for a row of delimited text that holds nothing. #}
{% macro is_blank(columns) -%}
trim(concat({{ columns }})) = ''
{%- endmacro %}

{# JSON records as they are spelled. #}
{% macro records(scan) -%}
SELECT json FROM read_json_objects(
    [{{ scan.runs[0][1] }}],
    format = 'auto', maximum_object_size = {{ scan.longest }}, hive_partitioning = false
)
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
