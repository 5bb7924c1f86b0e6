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

{# Two ids that differ in nothing but their padding, if there are any. #}
{% macro merged_ids(texts, column, reading) -%}
SELECT min({{ column }}) AS one, max({{ column }}) AS other
FROM {{ texts }}
WHERE {{ present(reading, column) }}
GROUP BY trim({{ column }})
HAVING min({{ column }}) <> max({{ column }})
ORDER BY 1
LIMIT 1
{%- endmacro %}

{# An id that is a column's name. The test of the length is only there because it is quick. #}
{% macro headings(rows, column, texts) -%}
SELECT 1 AS found
FROM {{ rows.view }}
WHERE CASE
    WHEN strlen({{ column }}) IN ({% for text in texts %}strlen({{ text }}){% if not loop.last %}, {% endif %}{% endfor %})
        THEN lower({{ column }}) IN ({{ texts }})
END
LIMIT 1
{%- endmacro %}

{# A zone's short name, which may stand for several: BST is Britain's and Bangladesh's. #}
{% macro short_zone(texts, column) -%}
SELECT min(nullif(regexp_extract({{ column }}, '\b[A-Z]{1,2}ST\b'), '')) AS name FROM {{ texts }} HAVING name IS NOT NULL
{%- endmacro %}

{# Fails unless these are patterns of strptime. #}
{% macro pattern(patterns) -%}
SELECT try_strptime('', [{{ patterns }}]) IS NULL AS unfit
{%- endmacro %}

{# The first text that looks like whole rows between two stray quotes: it has line breaks, and for
   each of them the delimiters of one row. #}
{% macro swallowed_rows(rows, columns, delimiter) -%}
SELECT text
FROM (SELECT unnest([{{ columns }}]) AS text FROM {{ rows.view }})
WHERE CASE WHEN contains(text, chr(10)) THEN
    len(split(text, {{ delimiter }})) - 1 = (len(split(text, chr(10))) - 1) * {{ rows.names | length - 1 }}
END
LIMIT 1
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

{% macro nested_id(scan, pointer, column, source) -%}
SELECT concat(
    {{ source }}, ': The id column ', chr(39), {{ column }}, chr(39), ' holds lists or objects. Unnest it, to one id a row.'
) AS problem
FROM ({{ records(scan) | indent(4) }} LIMIT 1)
WHERE json_type(json, {{ pointer }}) IN ('ARRAY', 'OBJECT')
{%- endmacro %}

{# The distinct structures of a column of JSON. A value with a whole number that a double might round
   has none, and neither has one that is no array or object. #}
{% macro json_shapes(texts, column, limit) -%}
SELECT DISTINCT
    CASE
        WHEN {{ column }} = '{}' THEN '{}'
        WHEN {{ column }}[1] IN ('[', '{') AND NOT regexp_matches({{ column }}, '[\[:,]-?\d{16}')
            THEN CAST(json_structure({{ column }}) AS VARCHAR)
        ELSE '"JSON"'
    END AS shape
FROM {{ texts }}
WHERE {{ column }} <> 'NaN'
LIMIT {{ limit }}
{%- endmacro %}
