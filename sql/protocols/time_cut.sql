{# One cut in time for everybody: what lies after it is test. The cut is `cutoff`, or the time at
   which the latest `test` share of all rows begins. An earlier cut starts validation likewise.

   Rows exactly at a cut go to the later side, or with boundary='train' to the earlier. Rows within
   `gap` before a cut are dropped. With `session`, a row goes where its session's last row goes
   (shared/sessions.sql). `target` then picks the scored rows of each user (shared/targets.sql).

   The steps run in the order of this file, and each can read an earlier one by its name. Rows that
   the last does not return are train. #}

{% macro after(boundary) %}{{ '>=' if boundary == 'test' else '>' }}{% endmacro %}

{% macro sizes(events, test, cutoff, validation, boundary) %}
-- How many of the latest rows are test, and how many are held out in all.
SELECT
    count(*) AS row_count,
{% if test is none %}
    count(*) FILTER (WHERE ts {{ after(boundary) }} {{ cutoff }}) AS test_rows,
    test_rows + ceil(count(*) * {{ validation }}) AS held_rows
{% else %}
    ceil(count(*) * {{ test }}) AS test_rows,
    ceil(count(*) * ({{ test }} + {{ validation }})) AS held_rows
{% endif %}
FROM {{ events }}
{% endmacro %}

{% macro ranked(events) %}
-- All times, the latest first.
SELECT ts, ROW_NUMBER() OVER (ORDER BY ts DESC) AS row_rank
FROM {{ events }}
{% endmacro %}

{% macro cuts(ranked, sizes, test, cutoff, validation, validation_cutoff) %}
{% macro time_at(rank) %}(SELECT max(ts) FROM {{ ranked }} CROSS JOIN {{ sizes }} WHERE row_rank = {{ rank }}){% endmacro %}
-- The times at which test and validation begin. With no validation, they are the same.
SELECT
    test_cut,
{% if validation_cutoff is not none %}
    {{ validation_cutoff }} AS validation_cut
{% elif validation %}
    CASE WHEN {{ validation }} > 0 THEN {{ time_at('held_rows') }} ELSE test_cut END AS validation_cut
{% else %}
    test_cut AS validation_cut
{% endif %}
FROM (SELECT {{ cutoff if test is none else time_at('test_rows') }} AS test_cut) AS later_cut
{% endmacro %}

{% macro outcomes(events, cuts, validated, gap, boundary, session) %}
{% set ends = 'ts' if session is none else 'session_end' %}
-- Hold out what lies after the cuts.
SELECT
    pos,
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
FROM {{ events }} CROSS JOIN {{ cuts }}
WHERE {{ ends }} {{ after(boundary) }} validation_cut
{% if gap %}
    OR ts {{ after(boundary) }} validation_cut - {{ gap }}
{% endif %}
{% endmacro %}
