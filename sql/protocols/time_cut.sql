{# One cut in time for everybody: what lies after it is test. The cut is `cutoff`, or a duration before
   the last row, or the time at which the latest `test` share of all rows begins. An earlier cut starts
   validation likewise. Rows exactly at a cut go to the later side, or with boundary='train' to the
   earlier. Rows within `gap` before a cut are dropped.

   The steps run in the order of this file, and each can read an earlier one by its name. Rows that
   the last does not return are train. Sessions, `eligible` and `target` are in shared/. #}

{% macro after(boundary) %}{{ '>=' if boundary == 'test' else '>' }}{% endmacro %}

{# The rows in a share. A quantile is measured on the steps between rows. #}
{% macro rows_in(share, quantile) -%}
{% if quantile %}1 + ceil((row_count - 1) * {{ share }}){% else %}ceil(row_count * {{ share }}){% endif %}
{%- endmacro %}

{% macro span(events) %}
-- How many rows there are, and from when to when.
SELECT count(*) AS row_count, min(ts) AS first_ts, max(ts) AS last_ts
FROM {{ events }}
{% endmacro %}

{% macro sizes(events, span, test, test_duration, cutoff, validation, boundary, quantile) %}
-- How many of the latest rows are test, and how many are held out in all.
{% if test is none %}
WITH later AS (
    SELECT count(*) AS test_rows
    FROM {{ events }} CROSS JOIN {{ span }}
    WHERE ts {{ after(boundary) }} coalesce({{ cutoff }}, last_ts - {{ test_duration }})
)

SELECT test_rows, test_rows + ceil(row_count * {{ validation }}) AS held_rows
FROM later CROSS JOIN {{ span }}
{% else %}
{% set held %}({{ test }} + {{ validation }}){% endset %}
SELECT {{ rows_in(test, quantile) }} AS test_rows, {{ rows_in(held, quantile) }} AS held_rows
FROM {{ span }}
{% endif %}
{% endmacro %}

{% macro ranked(events) %}
-- All times, the latest first.
SELECT ts, ROW_NUMBER() OVER (ORDER BY ts DESC) AS row_rank
FROM {{ events }}
{% endmacro %}

{% macro test_cut(span, ranked, sizes, test, test_duration, cutoff) %}
-- The time at which test begins.
{% if test is not none %}
SELECT max(ts) AS test_cut FROM {{ ranked }} CROSS JOIN {{ sizes }} WHERE row_rank = test_rows
{% elif test_duration is not none %}
SELECT last_ts - {{ test_duration }} AS test_cut FROM {{ span }}
{% else %}
SELECT {{ cutoff }} AS test_cut
{% endif %}
{% endmacro %}

{% macro validation_cut(cuts, ranked, sizes, validation, validation_duration, validation_cutoff) %}
-- The time at which validation begins.
{% if validation_duration is not none %}
SELECT test_cut, test_cut - {{ validation_duration }} AS validation_cut FROM {{ cuts }}
{% elif validation_cutoff is not none %}
SELECT test_cut, {{ validation_cutoff }} AS validation_cut FROM {{ cuts }}
{% else %}
SELECT test_cut, validation_cut
FROM {{ cuts }} CROSS JOIN (
    SELECT max(ts) AS validation_cut FROM {{ ranked }} CROSS JOIN {{ sizes }} WHERE row_rank = held_rows AND {{ validation }} > 0
) AS earlier
{% endif %}
{% endmacro %}

{% macro outcomes(events, cuts, validated, gap, boundary, session) %}
{% set ends = 'ts' if session is none else 'session_end' %}
{% set first_cut = 'coalesce(validation_cut, test_cut)' if validated else 'test_cut' %}
-- Hold out what lies after the cuts.
SELECT
    pos,
{% if not (gap or validated) %}
    'test' AS outcome
{% else %}
    CASE
        WHEN {{ ends }} {{ after(boundary) }} test_cut THEN 'test'
{% if gap %}
        WHEN ts {{ after(boundary) }} test_cut - {{ gap }} THEN 'gap'
{% endif %}
{% if validated %}
        WHEN {{ ends }} {{ after(boundary) }} validation_cut THEN 'validation'
{% endif %}
{% if validated and gap %}
        ELSE 'validation_gap'
{% endif %}
    END AS outcome
{% endif %}
FROM {{ events }} CROSS JOIN {{ cuts }}
WHERE ts {{ after(boundary) }} {{ first_cut }}{% if gap %} - {{ gap }}{% endif +%}
{% if session is not none %}
    OR session_end {{ after(boundary) }} {{ first_cut }}
{% endif %}
{% endmacro %}
