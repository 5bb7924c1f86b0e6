{# Runs as they were saved, and from them the `scores` of figures.sql. #}
{% import "checks/runs.sql" as checks %}

{# A data frame turns whole numbers into floats if one is missing, and a text file NULL into ''. #}
{% macro label(column, is_float) -%}
{% if is_float -%}
nullif(regexp_replace(CAST({{ column }} AS VARCHAR), '\.0$', ''), 'nan')
{%- else -%}
nullif(trim(CAST({{ column }} AS VARCHAR)), '')
{%- endif %}
{%- endmacro %}

{# One source, in the types that all share. `columns` and `metrics` have NULL for what it lacks. A metric's
   value that is no number becomes NaN, which is then refused with the name of its run. #}
{% macro typed(rows, number, columns, floats, metrics) %}
SELECT
{% for name in ['dataset', 'fold', 'model', 'seed', 'task', 'terms', 'like', 'format', 'by', 'group'] %}
    {{ label(columns[name], name in floats) }} AS "{{ name }}",
{% endfor %}
    CAST({{ columns.user }} AS VARCHAR) AS user_id,
    coalesce(TRY_CAST({{ columns.baseline }} AS BOOLEAN), false) AS baseline,
    TRY_CAST({{ columns.listed }} AS BOOLEAN) AS listed,
{% for name in ['queries', 'query_index', 'ratings'] %}
    TRY_CAST({{ columns[name] }} AS BIGINT) AS {{ name }},
{% endfor %}
{% for metric, column in metrics.items() %}
    CASE WHEN {{ column }} IS NOT NULL THEN coalesce(TRY_CAST({{ column }} AS DOUBLE), 'NaN') END AS {{ metric }},
{% endfor %}
    ({{ number }}::BIGINT << 40) + {{ rows.position }} AS place
FROM {{ rows.view }}
{% endmacro %}

{# Several jobs may each have saved a baseline's run. Where the copies disagree, the value becomes NaN. #}
{% macro baselines_once(rows, metrics) %}
SELECT * FROM {{ rows }} WHERE NOT baseline
UNION ALL BY NAME
SELECT
    * EXCLUDE (place, listed, ratings, {{ metrics }}),
{% for metric in metrics %}
    CASE WHEN max({{ metric }}) - min({{ metric }}) > 1e-9 THEN 'NaN' ELSE max({{ metric }}) END AS {{ metric }},
{% endfor %}
    min(place) AS place
FROM {{ rows }}
WHERE baseline
GROUP BY ALL
{% endmacro %}

{# A row for each run, and for each of its groups, in input order, with what shows whether it is whole and like the others. #}
{% macro inventory(rows, kinds) %}
SELECT
    dataset, fold, model, seed, "by", "group", task, terms, "like", format, queries, baseline,
    count(*) AS size,
    count(*) FILTER (WHERE NOT listed) AS unlisted,
    max(ratings) AS most_ratings,
    {{ checks.run(kinds) | trim | indent(4) }} AS problem,
{% for metric in kinds %}
    {'size': count({{ metric }}), 'least': min({{ metric }}), 'greatest': max({{ metric }})} AS {{ metric }},
{% endfor %}
    sum(hash(user_id)) AS users_digest
FROM {{ rows }}
GROUP BY dataset, fold, model, seed, "by", "group", task, terms, "like", format, queries, baseline
ORDER BY min(place)
{% endmacro %}

{# `runs` has the `segment` of each run or group that counts, and the `number` of its model. `kinds` has the metric
   of each column. A query's errors weigh as much as it has ratings, so their mean is that of all rated rows. #}
{% macro scores(rows, runs, kinds) %}
SELECT
{% for metric, kind in kinds.items() %}
    {{ metric }}{% if kind == 'rmse' %} * {{ metric }}{% endif %}{% if kind in ('rmse', 'mae') %} * ratings{% endif %} AS {{ metric }},
{% endfor %}
    segment, number AS model, own.seed, user_id, ratings
FROM {{ rows }} AS own
INNER JOIN {{ runs }} AS runs
    ON own.model = runs.model
{% for name in ['dataset', 'fold', 'seed', 'by', 'group'] %}
    AND own."{{ name }}" IS NOT DISTINCT FROM runs."{{ name }}"
{% endfor %}
{% endmacro %}

{% macro users(rows) %}
SELECT dataset, count(DISTINCT user_id) AS users FROM {{ rows }} GROUP BY dataset
{% endmacro %}
