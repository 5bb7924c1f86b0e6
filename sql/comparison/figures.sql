{# What intervals and tests need of `scores`, which has a row for each query of each run: its `segment` (the
   models of one segment compete), `model`, `seed`, `user_id` and `ratings`. For each of the `metrics` it has a `column` with
   the query's total, which is NULL where the metric leaves the query out. #}

{# What a total is divided by. The errors of ratings are pooled over rated rows, and rmse is the root of that. #}
{% macro weight(metric) -%}
{% if metric.kind in ('rmse', 'mae') %}sum(ratings) FILTER (WHERE {{ metric.column }} IS NOT NULL){% else %}count({{ metric.column }}){% endif %}
{%- endmacro %}

{# A sum of whole numbers does not depend on the order in which threads add them. `scale` is a power of two. #}
{% macro total(metric) -%}
CAST(sum(CAST({{ metric.column }} * pow(2, {{ metric.scale }}) AS BIGINT)) AS DOUBLE) / pow(2, {{ metric.scale }})
{%- endmacro %}

{# The mean over all queries of all folds, and then over seeds. #}
{% macro means(scores, metrics) %}
WITH per_seed AS (
    SELECT
{% for metric in metrics %}
        {{ 'sqrt' if metric.kind == 'rmse' else '' }}({{ total(metric) }} / nullif({{ weight(metric) }}, 0)) AS {{ metric.column }},
{% endfor %}
        segment, model, seed
    FROM {{ scores }}
    GROUP BY segment, model, seed
)

SELECT
{% for metric in metrics %}
{% set value = metric.column %}
    {'seeds': count({{ value }}), 'mean': list_avg(list_sort(list({{ value }}))), 'seed_sd': list_stddev_samp(list_sort(list({{ value }})))} AS {{ value }},
{% endfor %}
    segment, model
FROM per_seed
GROUP BY segment, model
ORDER BY segment, model
{% endmacro %}

{# One user's queries, folds and seeds are not independent, so they are added up. #}
{% macro per_user(scores, metrics) %}
SELECT
{% for metric in metrics %}
    coalesce(sum({{ metric.column }}), 0) AS total_{{ loop.index }},
    CAST(coalesce({{ weight(metric) }}, 0) AS DOUBLE) AS weight_{{ loop.index }},
{% endfor %}
    segment, model, user_id
FROM {{ scores }}
GROUP BY segment, model, user_id
{% endmacro %}

{# For each pair of models, the variance of their difference that comes from the sample of users. It is
   the cluster-robust variance with users as clusters: with one query for each, that of the paired t-test.
   A model's pair with itself holds the variance of its own mean. With `against`, only its pairs count.
   A root moves by 1 / (2 * root) of what its mean does (the delta method). #}
{% macro variances(per_user, metrics, against) %}
WITH pooled AS (
    SELECT
{% for metric in metrics %}
{% set n = loop.index %}
        fsum(total_{{ n }}) / nullif(sum(weight_{{ n }}), 0) AS mean_{{ n }},
        nullif(sum(weight_{{ n }}){% if metric.kind == 'rmse' %} * 2 * sqrt(mean_{{ n }}){% endif %}, 0) AS divisor_{{ n }},
{% endfor %}
        segment, model
    FROM {{ per_user }}
    GROUP BY segment, model
),

{# NULL for a user whom the metric leaves out. #}
residuals AS NOT MATERIALIZED (
    SELECT
{% for n in range(1, metrics | length + 1) %}
        CASE WHEN weight_{{ n }} > 0 THEN coalesce((total_{{ n }} - weight_{{ n }} * mean_{{ n }}) / divisor_{{ n }}, 0) END AS residual_{{ n }},
{% endfor %}
        segment, model, user_id
    FROM {{ per_user }} INNER JOIN pooled USING (segment, model)
),

pairs AS (
    SELECT * EXCLUDE (user_id), model AS other FROM residuals
    UNION ALL BY NAME
    SELECT
{% for n in range(1, metrics | length + 1) %}
        coalesce(own.residual_{{ n }} - other.residual_{{ n }}, own.residual_{{ n }}, other.residual_{{ n }}) AS residual_{{ n }},
{% endfor %}
        segment, own.model, other.model AS other
    FROM residuals AS own INNER JOIN residuals AS other USING (segment, user_id)
    WHERE own.model < other.model{% if against is not none %} AND {{ against }} IN (own.model, other.model){% endif +%}
)

SELECT
{% for metric in metrics %}
{% set n = loop.index %}
    {
        'users': count(residual_{{ n }}),
        'variance': fsum(residual_{{ n }} * residual_{{ n }}) * count(residual_{{ n }}) / nullif(count(residual_{{ n }}) - 1, 0)
    } AS {{ metric.column }},
{% endfor %}
    segment, model, other, count(*) AS users
FROM pairs
GROUP BY segment, model, other
{% endmacro %}
