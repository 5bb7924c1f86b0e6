{# Runs as they were saved, and from them the `scores` of figures.sql. #}

{# A data frame turns whole numbers into floats if one is missing, and a text file NULL into ''. #}
{% macro label(column, is_float) -%}
{% if is_float -%}
nullif(regexp_replace(CAST({{ column }} AS VARCHAR), '\.0$', ''), 'nan')
{%- else -%}
nullif(trim(CAST({{ column }} AS VARCHAR)), '')
{%- endif %}
{%- endmacro %}

{# One source, in the types that all share. `columns` has NULL for what it lacks. A metric's value that
   is no number becomes NaN, which is then refused with the name of its run. #}
{% macro typed(rows, number, columns, floats, metrics) %}
SELECT
{% for name in ['dataset', 'fold', 'model', 'seed', 'task', 'like'] %}
    {{ label(columns[name], name in floats) }} AS "{{ name }}",
{% endfor %}
    CAST({{ columns.user }} AS VARCHAR) AS user_id,
    TRY_CAST({{ columns.baseline }} AS BOOLEAN) AS baseline,
    {{ label(columns.format, 'format' in floats) }} AS format,
    TRY_CAST({{ columns.queries }} AS BIGINT) AS queries,
    TRY_CAST({{ columns.query_index }} AS BIGINT) AS query_index,
{% for metric in metrics %}
    CASE WHEN {{ columns[metric] }} IS NOT NULL THEN coalesce(TRY_CAST({{ columns[metric] }} AS DOUBLE), 'NaN') END AS {{ metric }},
{% endfor %}
    ({{ number }}::BIGINT << 40) + {{ rows.position }} AS place
FROM {{ rows.view }}
{% endmacro %}

{# A row for each run, in input order, with what shows whether it is whole and like the others. #}
{% macro inventory(rows, metrics) %}
SELECT
    dataset, fold, model, seed, task, "like", format, queries,
    bool_or(baseline) AS baseline,
    count(*) AS size,
    count(user_id) AS with_user,
    sum(query_index) = count(*) * (count(*) - 1) // 2 AS is_numbered,
{% for metric in metrics %}
    {'size': count({{ metric }}), 'least': min({{ metric }}), 'greatest': max({{ metric }})} AS {{ metric }},
{% endfor %}
    sum(hash(user_id{% for metric in metrics %}, {{ metric }}{% endfor %})) AS scores_digest,
    sum(hash(user_id)) AS users_digest
FROM {{ rows }}
GROUP BY dataset, fold, model, seed, task, "like", format, queries
ORDER BY min(place)
{% endmacro %}

{# `runs` has each run's `segment`, and the `number` of its model. #}
{% macro scores(rows, runs, metrics) %}
SELECT segment, number AS model, own.seed, user_id, {{ metrics }}
FROM {{ rows }} AS own
INNER JOIN {{ runs }} AS runs
    ON own.model = runs.model
    AND own.dataset IS NOT DISTINCT FROM runs.dataset
    AND own.fold IS NOT DISTINCT FROM runs.fold
    AND own.seed IS NOT DISTINCT FROM runs.seed
{% endmacro %}

{% macro users(rows) %}
SELECT dataset, count(DISTINCT user_id) AS users FROM {{ rows }} GROUP BY dataset
{% endmacro %}
