{# Sources as numbered rows. #}

{% macro empty(view, columns) %}
SELECT {{ columns }} FROM {{ view }} LIMIT 0
{% endmacro %}

{% macro interactions(names, position) %}
-- This script cannot read the source itself: first load its rows, in order, into a table named interactions.
SELECT *, row_number() OVER () - 1 AS {{ position }}
FROM interactions AS source ({{ names.values() | list }})
{% endmacro %}

{# A select list for a relation with integers of 128 bits, which Arrow holds in 38 digits. #}
{% macro fitted(columns) %}
* REPLACE (
{% for label, column in columns.items() %}
    CASE WHEN {{ column }} IS NOT NULL THEN coalesce(TRY_CAST({{ column }} AS DECIMAL(38, 0)), error(concat(
        'The column ', chr(39), {{ label }}, chr(39), ' holds ', {{ column }},
        ', and Arrow keeps only 38 digits. Cast it to VARCHAR in the query'
    ))) END AS {{ column }}{{ ',' if not loop.last else '' }}
{% endfor %}
)
{% endmacro %}

{# Some columns of the rows from position `start` up to `stop`. A join can reorder a scan, so
   computed ones come with their positions. #}
{% macro only(rows, names) %}
-- The rows, without some columns.
SELECT {{ names.values() | list }}, {{ rows.position }} FROM {{ rows.view }}
{% endmacro %}

{% macro batch(rows, columns, start, stop) %}
SELECT {{ columns }}{% if rows.computed %}, {{ rows.position }}{% endif +%}
FROM {{ rows.view }}
WHERE {{ rows.position }} >= {{ start }} AND {{ rows.position }} < {{ stop }}
{% endmacro %}

{# The files as one numbered table. Each of `runs` is some consecutive files, the position at which
   each starts, their columns with their numbers, and the values that their folders give to other columns.

   Columns are renamed on the way in, so that one called file_row_number cannot hide DuckDB's. A
   file's statistics leave NaN out, and DuckDB trusts them unless it is told. #}
{% macro parquet(runs, names, position) %}
-- The input, with each row's position.
{% for files, starts, columns, partition in runs %}
{% if not loop.first %}
UNION ALL
{% endif %}
SELECT
{% for column, name in names.items() %}
    {% if column in columns %}c{{ columns[column] }}{% else %}CAST({{ partition[column] }} AS VARCHAR){% endif %} AS {{ name }},
{% endfor %}
    file_row_number{% if starts != [0] %} + [{{ starts }}][CAST(file_index AS BIGINT) + 1]{% endif %} AS {{ position }}
FROM read_parquet([{{ files }}], hive_partitioning = false, can_have_nan = true)
    AS source ({% for column in columns %}c{{ loop.index }}{% if not loop.last %}, {% endif %}{% endfor %})
{% endfor %}
{% endmacro %}

{% macro any_tie(events) %}
SELECT 1 AS found FROM {{ events }} GROUP BY user_id, ts HAVING count(*) > 1 LIMIT 1
{% endmacro %}
