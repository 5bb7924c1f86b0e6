{# What t intervals and paired t-tests need of several models' `per_list` tables (metrics.sql). #}
{% import "evaluation/metrics.sql" as metrics %}

{# One user's targets are not independent, so each user counts once, with their mean. #}
{% macro users(per_lists, names, grouped) %}
{% for per_list in per_lists %}
SELECT {{ loop.index0 }} AS model, {{ '' if grouped else '0 AS ' }}segment, k, metric, user_id, {{ metrics.mean('value') }} AS value
FROM {{ per_list }} UNPIVOT (value FOR metric IN ({{ names }}))
GROUP BY ALL
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
{% endmacro %}

{# The mean over users and its standard error, and the same of each user's gap to the best model.
   Of models with one mean, the first is the best. #}
{% macro figures(users) %}
WITH means AS (
    SELECT
        model, segment, k, metric,
        count(*) AS users,
        {{ metrics.mean('value') }} AS mean,
        stddev_samp(value) / sqrt(count(*)) AS error,
        ROW_NUMBER() OVER (PARTITION BY segment, k, metric ORDER BY round(mean, 12) DESC, model) = 1 AS best
    FROM {{ users }}
    GROUP BY model, segment, k, metric
),

leaders AS (
    SELECT segment, k, metric, user_id, value AS best_value
    FROM {{ users }} INNER JOIN means USING (model, segment, k, metric)
    WHERE best
),

gaps AS (
    SELECT model, segment, k, metric, avg(best_value - value) AS gap, stddev_samp(best_value - value) / sqrt(count(*)) AS gap_error
    FROM {{ users }} INNER JOIN leaders USING (segment, k, metric, user_id)
    GROUP BY model, segment, k, metric
)

SELECT * FROM means INNER JOIN gaps USING (model, segment, k, metric) ORDER BY segment, k, model
{% endmacro %}
