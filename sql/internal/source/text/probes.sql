{# Questions about text, whose answers choose a reading or go into a message. #}
{% from "source/text/files.sql" import records %}
{% from "source/text/readings.sql" import present, value %}

{# For each column, how many values do not fit each of its readings: in the first
   `sample` rows, or with none in all. `trials` are the distinct lists of readings, and `trial_of`
   has the index of each column's list. The columns are stacked into one, so that the plan does not
   grow with their number. #}
{% macro misfit_counts(texts, columns, trials, trial_of, sample) -%}
WITH cells AS (
    SELECT
        unnest([{{ columns }}]) AS text,
        unnest([{{ trial_of }}]) AS trial,
        unnest(range({{ columns | length }})) AS column_index
    FROM (FROM {{ texts }}{% if sample %} LIMIT {{ sample }}{% endif %})
)
{% set text %}cells.text{% endset %}
SELECT
    column_index,
    CASE trial
{% for readings in trials %}
{% set trial = loop.index0 %}
        WHEN {{ trial }} THEN [
{% for reading in readings %}
{% if reading.fits_all %}
            0,
{% else %}
            count(CASE WHEN trial = {{ trial }} THEN CASE WHEN {{ is_misfit(reading, text) }} THEN 1 END END),
{% endif %}
{% endfor %}
        ]
{% endfor %}
    END AS counts
FROM cells
GROUP BY column_index, trial
{%- endmacro %}

{% macro is_misfit(reading, text) -%}
CASE WHEN {{ value(reading, text) }} IS NULL THEN {{ present(reading, text) }} END
{%- endmacro %}

{# The first value of a column that a reading does not fit. #}
{% macro misfit(texts, column, reading) -%}
SELECT {{ column }} AS text FROM {{ texts }} WHERE {{ is_misfit(reading, column) }} LIMIT 1
{%- endmacro %}

{# The first value of a column to which two readings give different meanings. #}
{% macro disputed(texts, column, one, other) -%}
SELECT {{ column }} AS text
FROM {{ texts }}
WHERE {{ value(one, column) }} <> {{ value(other, column) }}
LIMIT 1
{%- endmacro %}

{# A row if two ids differ in nothing but their padding. #}
{% macro merged_ids(texts, column, reading) -%}
SELECT 1 AS found
FROM {{ texts }}
WHERE {{ present(reading, column) }}
GROUP BY trim({{ column }})
HAVING min({{ column }}) <> max({{ column }})
LIMIT 1
{%- endmacro %}

{# The first row whose user and item are both `headings`. The header of a joined file may start with a BOM,
   which hides a quote. The test of the length is only there because it is quick. #}
{% macro headers(rows, columns, headings) -%}
SELECT min({{ rows.position }}) AS pos
FROM {{ rows.view }}
WHERE CASE WHEN false
{% for column in columns %}
    OR strlen({{ column }}) IN ({% for heading in headings %}strlen({{ heading }}){{ ', ' if not loop.last else '' }}{% endfor %})
{% endfor %}
THEN true
{% for column in columns %}
    AND list_contains([{{ headings }}], lower(trim({{ column }}, chr(65279) || '"')))
{% endfor %}
END
HAVING count(*) > 0
{%- endmacro %}

{# A zone's short name. DuckDB takes BST for Bangladesh's, and gives CET a summer time. #}
{% macro short_zone(texts, column) -%}
SELECT min(nullif(regexp_extract({{ column }}, '\b([A-Z]{1,2}ST|[CEMW]ET)\b'), '')) AS name FROM {{ texts }} HAVING name IS NOT NULL
{%- endmacro %}

{# A text that looks like whole rows between two stray quotes: it has line breaks, and for each of them
   the delimiters of one row. Among many texts of several lines, as in reviews, a few do so by chance. #}
{% macro swallowed_rows(rows, columns, delimiter) -%}
WITH texts AS (
    SELECT
        text,
        len(split(text, {{ delimiter }})) - 1 = len(regexp_extract_all(text, '[\r\n]+')) * {{ rows.names | length - 1 }} AS is_rows
    FROM (SELECT unnest([{{ columns }}]) AS text FROM {{ rows.view }})
    WHERE contains(text, chr(10)) OR contains(text, chr(13))
)
SELECT min(text) FILTER (is_rows) AS text FROM texts HAVING 2 * count_if(is_rows) >= count(*)
{%- endmacro %}

{# The field names of JSON records. Over a sample: a list for each record, in input order. Over all
   records: each distinct list. A record that is not an object has NULL. DuckDB's own limit on size
   depends on where in its buffers a record lies, so the exact one is checked here. #}
{% macro json_fields(scan, sample) -%}
SELECT {% if not sample %}DISTINCT {% endif %}CASE
    WHEN strlen(json) > {{ scan.longest }} THEN error('maximum_object_size')
    WHEN starts_with(json, '{') THEN json_keys(json)
END AS fields
FROM (
    {{ records(scan) | indent(4) }}
)
{% if sample %}
LIMIT {{ sample }}
{% endif %}
{%- endmacro %}

{% macro bracketed(view, column) -%}
SELECT 1 AS found FROM {{ view }} WHERE prefix({{ column }}, '[') OR prefix({{ column }}, '{') LIMIT 1
{%- endmacro %}

{# A JSON value with more `levels` of arrays and objects. DuckDB's functions recurse on each. #}
{% macro too_deep(texts, column, levels) -%}
{% set shallow %}{{ '(?:[^"\\[\\]{}]|"(?:[^"\\\\]|\\\\.)*"|[\\[{]' * levels }}[^\[\]{}]*{{ '[\\]}])*' * levels }}{% endset %}
SELECT 1 AS found
FROM {{ texts }}
WHERE CASE WHEN strlen({{ column }}) > {{ 2 * levels }} THEN NOT regexp_full_match({{ column }}, '{{ shallow }}') END
LIMIT 1
{%- endmacro %}

{# The argument for json_transform that holds every value of a column of JSON, or no row if the column is
   better left as text: with a whole number that a double might round, or with keys that make no struct
   (over 200, an empty one, or two that differ only in case).

   json_group_structure holds its input in memory, so it gets one value of each shape. read_json would
   find a type too, but it turns the string "01-02-03" into a date. #}
{% macro json_structure(texts, column) -%}
WITH examples AS (
    SELECT min({{ column }}) AS example, bool_or(regexp_matches({{ column }}, '[\[:,]-?\d{16}')) AS may_round
    FROM {{ texts }}
    WHERE {{ column }} <> 'NaN'
    GROUP BY json_structure({{ column }})
    ORDER BY example
    LIMIT 10001
),

merged AS (
    SELECT CAST(json_group_structure(CAST(example AS JSON)) AS VARCHAR) AS structure
    FROM examples
    HAVING count(*) <= 10000 AND NOT bool_or(may_round)
)

SELECT regexp_replace(
    regexp_replace(structure, '"(UBIGINT|HUGEINT)"([,\]}])', '"BIGINT"\2', 'g'), '"NULL"([,\]}])', '"VARCHAR"\1', 'g'
) AS structure
FROM (SELECT structure, regexp_extract_all(structure, '"((?:[^"\\]|\\.)*)":', 1) AS keys FROM merged)
WHERE structure <> '"JSON"'
    AND len(keys) <= 200
    AND NOT list_contains(keys, '')
    AND list_unique(keys) = list_unique(list_transform(keys, lambda key: lower(key)))
{%- endmacro %}
