{# What the options of time_cut.sql add. The test cut may be a `cutoff`, or a duration before the last row.
   An earlier cut starts validation, and is a share, a duration or a cutoff too.

       user  item  ts  cutoff=5  + validation_cutoff=3  + gap=1
       ann   tea   1   train     train                  train
       bob   tea   2   train     train                  gap
       ann   mug   3   train     validation             validation
       bob   pot   4   train     validation             gap
       ann   pot   5   test      test                   test

   Rows within `gap` before either cut are dropped. A step here takes the place of the step of its name
   there. Sessions, `eligible` and `target` are in shared/. #}

{% macro after(boundary) %}{{ '>=' if boundary == 'test' else '>' }}{% endmacro %}

{# The rows in a share. A quantile is measured on the steps between rows. #}
{% macro rows_in(share, quantile) -%}
{% if quantile %}1 + ceil((row_count - 1) * {{ share }}){% else %}ceil(row_count * {{ share }}){% endif %}
{%- endmacro %}

{% macro sizes(events, span, test, test_duration, cutoff, validation, boundary) %}
-- How many rows lie after a given cut or a quantile, and how many are held out in all.
{% if test is none %}
WITH later AS (
    SELECT count(*) AS test_rows
    FROM {{ events }} CROSS JOIN {{ span }}
    WHERE ts {{ after(boundary) }} coalesce({{ cutoff }}, last_ts - {{ test_duration }})
)

SELECT test_rows, test_rows{% if validation is used %} + ceil(row_count * {{ validation }}){% endif %} AS held_rows
FROM later CROSS JOIN {{ span }}
{% else %}
{% set held %}({{ test }}{% if validation is used %} + {{ validation }}{% endif %}){% endset %}
SELECT {{ rows_in(test, quantile=true) }} AS test_rows, {{ rows_in(held, quantile=true) }} AS held_rows
FROM {{ span }}
{% endif %}
{% endmacro %}

{% macro test_cut(span, test_duration, cutoff) %}
-- The given time at which test begins.
{% if test_duration is not none %}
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
    SELECT max(ts) AS validation_cut
    FROM {{ ranked }} CROSS JOIN {{ sizes }}
    WHERE row_rank = held_rows AND {{ validation }} > 0
) AS earlier
{% endif %}
{% endmacro %}

{% macro outcomes(events, cuts, validated, gap, boundary, session) %}
{% set ends = 'ts' if session is none else 'session_end' %}
{% set first_cut = 'coalesce(validation_cut, test_cut)' if validated is used else 'test_cut' %}
-- Hold out the window after each cut, and drop the gap before it.
SELECT
    pos,
    CASE
        WHEN {{ ends }} {{ after(boundary) }} test_cut THEN 'test'
{% if gap is used %}
        WHEN ts {{ after(boundary) }} test_cut - {{ gap }} THEN 'gap'
{% endif %}
{% if validated is used %}
        WHEN {{ ends }} {{ after(boundary) }} validation_cut THEN 'validation'
{% endif %}
{% if validated is used and gap is used %}
        ELSE 'validation_gap'
{% endif %}
    END AS outcome
FROM {{ events }} CROSS JOIN {{ cuts }}
WHERE ts {{ after(boundary) }} {{ first_cut }}{% if gap is used %} - {{ gap }}{% endif +%}
{% if session is not none %}
    OR session_end {{ after(boundary) }} {{ first_cut }}
{% endif %}
{% endmacro %}
