{# One cut in time for everybody: the latest `test` share of all rows is test. With test=0.4:

       ts        1      2      3     3     4
       outcome   train  train  test  test  test

   Two of five rows are wanted, so the cut lies at 3. All rows exactly at the cut are test, or with
   boundary='train' none. Each step reads earlier ones by name, and rows that the last does not return
   are train. A cutoff, a duration, validation and a gap are in time_cut_options.sql. #}

{% macro span(events) %}
-- How many rows there are, and from when to when.
SELECT count(*) AS row_count, min(ts) AS first_ts, max(ts) AS last_ts
FROM {{ events }}
{% endmacro %}

{% macro sizes(span, test, validation) %}
-- How many of the latest rows are test, and how many are held out in all.
SELECT
    ceil(row_count * {{ test }}) AS test_rows,
    {%+ if validation is used %}ceil(row_count * ({{ test }} + {{ validation }})){% else %}test_rows{% endif %} AS held_rows
FROM {{ span }}
{% endmacro %}

{% macro ranked(events) %}
-- All times, the latest first.
SELECT ts, ROW_NUMBER() OVER (ORDER BY ts DESC) AS row_rank
FROM {{ events }}
{% endmacro %}

{% macro test_cut(ranked, sizes) %}
-- The time at which test begins.
SELECT max(ts) AS test_cut
FROM {{ ranked }} CROSS JOIN {{ sizes }}
WHERE row_rank = test_rows
{% endmacro %}

{% macro outcomes(events, cuts, boundary) %}
-- Hold out what lies after the cut.
SELECT pos, 'test' AS outcome
FROM {{ events }} CROSS JOIN {{ cuts }}
WHERE ts {{ '>=' if boundary == 'test' else '>' }} test_cut
{% endmacro %}
