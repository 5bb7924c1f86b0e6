{# Arguments that contradict one another. A check returns a `problem` to report; NULL or no row is a pass. #}
{% import "internal/times.sql" as times %}

{% macro shares(test, validation) %}
SELECT concat(
    'test=', CAST({{ test }} AS DOUBLE), ' and validation=', CAST({{ validation }} AS DOUBLE),
    ' add up to 1 or more, which leaves no train.'
) AS problem
WHERE {{ test }} + {{ validation }} >= 1
{% endmacro %}

{% macro time_cut(
    test, test_duration, cutoff, validation, validation_duration, validation_cutoff, validation_min_rows,
    quantile, session, target, per_second
) %}
SELECT CASE
    WHEN {{ test }} IS NULL AND {{ test_duration }} IS NULL AND {{ cutoff }} IS NULL THEN 'time_cut needs exactly one of test and cutoff.'
    WHEN ({{ test }} IS NOT NULL OR {{ test_duration }} IS NOT NULL) AND {{ cutoff }} IS NOT NULL THEN concat(
        'time_cut needs exactly one of test and cutoff, not test=', coalesce(CAST(CAST({{ test }} AS DOUBLE) AS STRING), 'a duration'),
        ' and cutoff=', {{ times.text(cutoff, per_second) }}, '.'
    )
    WHEN ({{ validation }} > 0 OR {{ validation_duration }} IS NOT NULL) AND {{ validation_cutoff }} IS NOT NULL THEN concat(
        'Give validation=', coalesce(CAST(nullif(CAST({{ validation }} AS DOUBLE), 0) AS STRING), 'a duration'),
        ' or validation_cutoff=', {{ times.text(validation_cutoff, per_second) }}, ', not both.'
    )
    WHEN {{ validation_min_rows }} IS NOT NULL AND {{ validation }} = 0 THEN 'validation_min_rows needs a share as validation.'
    WHEN {{ quantile }} AND {{ test }} IS NULL THEN 'quantile needs a share as test.'
    WHEN {{ session }} IS NULL AND {{ target }} LIKE '%session' THEN concat('target=', {{ target }}, ' needs session.')
END AS problem
{% endmacro %}

{% macro stable_ids(by, test_count, validation_count) %}
SELECT 'stable holds out by draws and shares, so it goes with neither by=newest nor a number of users.' AS problem
WHERE {{ by }} = 'newest' OR coalesce({{ test_count }}, {{ validation_count }}) IS NOT NULL
{% endmacro %}

{% macro stable_rows(per_user) %}
SELECT 'stable does not go with per_user, whose sizes change as the log grows.' AS problem
WHERE {{ per_user }}
{% endmacro %}

{% macro a_size(k, min_user_rows, min_item_rows) %}
SELECT 'k_core needs k, min_user_rows or min_item_rows.' AS problem
WHERE coalesce({{ k }}, {{ min_user_rows }}, {{ min_item_rows }}) IS NULL
{% endmacro %}
