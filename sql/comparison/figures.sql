{# What intervals and tests need of `scores`, which has a row for each query of each run: its
   `segment` (the models of one segment compete), `model`, `seed` and `user_id`, and a column for
   each metric, NULL where the metric leaves the query out. `metrics` maps each name to its greatest value. #}

{# Sums of decimals do not depend on the order in which threads add them. #}
{% macro total(metric, greatest) -%}
CAST(sum(CAST({{ metric }} AS DECIMAL(18, {{ 15 if greatest < 1000 else 9 }}))) AS DOUBLE)
{%- endmacro %}

{# For `Split.compare`: each user counts as one query, with the mean of their targets. #}
{% macro users_first(scores, metrics) %}
SELECT
{% for metric, greatest in metrics.items() %}
    {{ total(metric, greatest) }} / count({{ metric }}) AS {{ metric }},
{% endfor %}
    segment, model, seed, user_id
FROM {{ scores }}
GROUP BY segment, model, seed, user_id
{% endmacro %}

{# The mean over all queries of all folds, and then over seeds. #}
{% macro means(scores, metrics) %}
WITH per_seed AS (
    SELECT
{% for metric, greatest in metrics.items() %}
        {{ total(metric, greatest) }} / count({{ metric }}) AS {{ metric }},
{% endfor %}
        segment, model, seed
    FROM {{ scores }}
    GROUP BY segment, model, seed
)

SELECT segment, model, metric, count(*) AS seeds, avg(value ORDER BY value) AS mean, stddev_samp(value ORDER BY value) AS seed_sd
FROM per_seed UNPIVOT (value FOR metric IN ({{ metrics | list }}))
GROUP BY segment, model, metric
{% endmacro %}

{# One user's queries, folds and seeds are not independent, so they are added up. #}
{% macro per_user(scores, metrics) %}
SELECT
{% for metric, greatest in metrics.items() %}
    {'total': coalesce({{ total(metric, greatest) }}, 0), 'size': count({{ metric }})} AS {{ metric }},
{% endfor %}
    segment, model, user_id
FROM {{ scores }}
GROUP BY segment, model, user_id
{% endmacro %}

{# For each pair of models, the variance of their difference that comes from the sample of users. It is
   the cluster-robust variance with users as clusters: with one query for each, that of the paired t-test.
   A model's pair with itself holds the variance of its own mean. With `against`, only its pairs count. #}
{% macro variances(per_user, metric, against) %}
WITH users AS NOT MATERIALIZED (
    SELECT segment, model, user_id, unnest({{ metric }}) FROM {{ per_user }}
),

pooled AS (
    SELECT segment, model, fsum(total) / sum(size) AS mean, CAST(sum(size) AS DOUBLE) AS queries
    FROM users
    GROUP BY segment, model
),

residuals AS NOT MATERIALIZED (
    SELECT segment, model, user_id, size, (total - size * mean) / queries AS residual
    FROM users INNER JOIN pooled USING (segment, model)
    WHERE queries > 0
),

pairs AS (
    SELECT
        segment,
        own.model,
        other.model AS other,
        own.size + other.size > 0 AS is_scored,
        own.residual - CASE WHEN own.model = other.model THEN 0 ELSE other.residual END AS residual
    FROM residuals AS own INNER JOIN residuals AS other USING (segment, user_id)
    WHERE own.model <= other.model
{% if against is not none %}
        AND (own.model = other.model OR {{ against }} IN (own.model, other.model))
{% endif %}
)

SELECT segment, model, other, count(*) AS users, fsum(residual * residual) * users / nullif(users - 1, 0) AS variance
FROM pairs
WHERE is_scored
GROUP BY segment, model, other
{% endmacro %}

{# The users of each segment. Every model has the same, so any will do. #}
{% macro users(per_user) %}
SELECT DISTINCT segment, count(*) AS users FROM {{ per_user }} GROUP BY segment, model
{% endmacro %}
