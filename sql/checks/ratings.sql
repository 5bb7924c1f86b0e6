{# Ratings and predictions that give no rmse or mae. A check returns a `problem`; NULL or no row is a pass. #}

{% macro is_missing(value) -%}
({{ value }} IS NULL OR isnan({{ value }}) OR abs({{ value }}) = CAST('inf' AS DOUBLE))
{%- endmacro %}

{% macro rated(ratings) %}
SELECT concat(
    count(*), ' scored rows have no finite rating, such as row ', min(pos) + 1, ' of the log. Leave those rows out with where.'
) AS problem
FROM {{ ratings }}
WHERE {{ is_missing('rating') }}
HAVING count(*) > 0
{% endmacro %}

{% macro predicted(predicted) %}
SELECT CASE
    WHEN bool_or({{ is_missing('prediction') }}) THEN concat(
        count(*) FILTER (WHERE {{ is_missing('prediction') }}), ' of the ', count(*), ' scored rows have no finite prediction, ',
        'such as row ', min(pos) FILTER (WHERE {{ is_missing('prediction') }}) + 1, ' of the log. Predict each, if only by the mean ',
        'rating, or take cold rows out of the split with drop_cold.'
    )
    WHEN bool_or(prediction < highest) THEN concat(
        'The model gives one user and item several predictions. To predict each row apart, make the task with per set to ',
        'target, and give the predictions its query_index.'
    )
END AS problem
FROM {{ predicted }}
{% endmacro %}
