{# Arguments that contradict one another. A check returns a `problem` to report; NULL or no row is a pass. #}
{% import "internal/times.sql" as times %}

{% macro shares(test, validation) %}
SELECT concat(
    'test=', CAST({{ test }} AS DOUBLE), ' and validation=', CAST({{ validation }} AS DOUBLE),
    ' add up to 1 or more, which leaves no train.'
) AS problem
WHERE {{ test }} + {{ validation }} >= 1
{% endmacro %}

{% macro one_cut_each(test, cutoff, validation, validation_cutoff, per_second) %}
SELECT CASE
    WHEN {{ test }} IS NULL AND {{ cutoff }} IS NULL THEN 'time_cut needs exactly one of test and cutoff.'
    WHEN {{ test }} IS NOT NULL AND {{ cutoff }} IS NOT NULL THEN concat(
        'time_cut needs exactly one of test and cutoff, not test=', CAST({{ test }} AS DOUBLE),
        ' and cutoff=', {{ times.text(cutoff, per_second) }}, '.'
    )
    WHEN {{ validation }} > 0 AND {{ validation_cutoff }} IS NOT NULL THEN concat(
        'Give validation=', CAST({{ validation }} AS DOUBLE),
        ' or validation_cutoff=', {{ times.text(validation_cutoff, per_second) }}, ', not both.'
    )
END AS problem
{% endmacro %}

{% macro a_size(k, min_user_rows, min_item_rows) %}
SELECT 'k_core needs k, min_user_rows or min_item_rows.' AS problem
WHERE coalesce({{ k }}, {{ min_user_rows }}, {{ min_item_rows }}) IS NULL
{% endmacro %}
