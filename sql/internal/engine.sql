{# Statements that belong to no rule. #}

{% macro all(step) %}
SELECT * FROM {{ step }}
{% endmacro %}

{% macro no_rows(step) %}
SELECT * FROM {{ step }} LIMIT 0
{% endmacro %}

{% macro together(steps) %}
{% for step in steps %}
SELECT * FROM {{ step }}{{ ' UNION ALL' if not loop.last else '' }}
{% endfor %}
{% endmacro %}

{% macro count(step) %}
SELECT count(*) AS size FROM {{ step }}
{% endmacro %}

{% macro create(name, stored, query) %}
CREATE OR REPLACE TEMP {{ 'TABLE' if stored else 'VIEW' }} {{ name }} AS
{{ query }};
{% endmacro %}

{% macro from_text(lines) %}
-- As text, since the CLI might cut this query at the wrong place, or change a character of it.
FROM query(concat_ws(
    chr(10),
{% for line in lines %}
    {{ line }}{{ ',' if not loop.last else '' }}
{% endfor %}
))
{% endmacro %}

{% macro drop(name, stored) %}
DROP {{ 'TABLE' if stored else 'VIEW' }} IF EXISTS temp.{{ name }}
{% endmacro %}

{% macro copy(query, file, options) %}
COPY (
{{ query }}
) TO {{ file }} ({{ options }}, USE_TMP_FILE false)
{% endmacro %}

{% macro settings(private) %}
-- Every setting that could change which row goes where, for this session alone.
SET SESSION TimeZone = 'UTC';
SET SESSION preserve_insertion_order = true;
SET SESSION default_order = 'ASC';
SET SESSION default_null_order = 'NULLS_LAST';
SET SESSION default_collation = '';
SET SESSION integer_division = false;
{% if private %}
SET SESSION python_enable_replacements = false;
SET SESSION arrow_output_version = '1.0';
SET SESSION arrow_output_list_view = false;
SET SESSION arrow_lossless_conversion = false;
SET SESSION arrow_large_buffer_size = false;
SET SESSION enable_progress_bar = true;
SET SESSION enable_progress_bar_print = false;
{% endif %}
{% endmacro %}

{# The same for all sessions of a new database, whose other defaults are those above. #}
{% macro own_settings() %}
SET GLOBAL TimeZone = 'UTC';
SET GLOBAL python_enable_replacements = false;
{% endmacro %}

{% macro limits() %}
SELECT
    current_setting('memory_limit') AS memory_limit,
    current_setting('temp_directory') AS spill_folder,
    current_setting('threads') AS threads
{% endmacro %}

{% macro grouping(bits) %}
SET SESSION perfect_ht_threshold = {{ bits }}
{% endmacro %}

{# The table or view that `name` means, plain or qualified; a temporary one hides the others. #}
{% macro find_table(name) %}
SELECT table_catalog, table_schema, table_name
FROM information_schema.tables
WHERE lower({{ name }}) IN (
    CASE
        WHEN table_catalog = 'temp' OR (table_catalog = current_database() AND table_schema = current_schema())
            THEN lower(table_name)
    END,
    lower(table_schema || '.' || table_name),
    lower(table_catalog || '.' || table_name),
    lower(table_catalog || '.' || table_schema || '.' || table_name)
)
ORDER BY table_catalog = 'temp' DESC, table_catalog = current_database() DESC, table_schema = 'main' DESC
LIMIT 1
{% endmacro %}

{% macro owners_table(catalog, schema, table) %}
SELECT * FROM {{ catalog }}.{{ schema }}.{{ table }}
{% endmacro %}

{# Tells DuckDB what it knows of its own tables and of Parquet, but not of an Arrow stream. It is for
   speed alone.

   bounds   A remainder that changes no value bounds a column, so that grouping by it needs no hashing.
   narrow   Such a column stays in 32 bits, which sort faster.
   size     A branch that is planned for so many rows, and yields none, corrects an estimate of one row,
            on which joins would be built on the wrong side. Its DISTINCT frees DuckDB from keeping the
            rows in order, which it would do on one thread.
   filled   The branch's columns. A filter on any other, which is NULL there, removes it from the plan. #}
{% macro sized(scan, filled, size, bounds, narrow) %}
SELECT *{% if bounds %} REPLACE (
{% for name, bound in bounds.items() %}
{% set bounded %}CAST({{ name }} AS UINTEGER) % CAST({{ bound }} AS UINTEGER){% endset %}
    {%+ if name in narrow %}{{ bounded }}{% else %}cast_to_type({{ bounded }}, {{ name }}){% endif %} AS {{ name }}{% if not loop.last %},{% endif +%}
{% endfor %}
){% endif +%}
FROM (
    SELECT * FROM {{ scan }}
    UNION ALL BY NAME
    SELECT DISTINCT {% for name, type in filled.items() %}CAST(range AS {{ type }}) AS {{ name }}{{ ', ' if not loop.last else '' }}{% endfor +%}
    FROM (FROM range({{ size }}) LIMIT (SELECT 0)) AS nothing
) AS sized
{% endmacro %}

{# Spark's row numbers leave gaps between partitions; `starts` closes them. #}
{% macro partitions(stored, position, bits) %}
SELECT shiftright({{ position }}, {{ bits }}) AS number, count(*) AS size FROM {{ stored }} GROUP BY 1
{% endmacro %}

{% macro numbered(stored, names, position, bits, starts) %}
SELECT
    {{ names }},
    array({{ starts }})[CAST(shiftright({{ position }}, {{ bits }}) AS INTEGER)] + ({{ position }} & {{ 2 ** bits - 1 }}) AS {{ position }}
FROM {{ stored }}
{% endmacro %}
