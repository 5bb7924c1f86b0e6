{# What is wrong with one run, or with one of its groups, as an aggregate over its rows. NULL is a pass.
   The message follows the run's name. `kinds` has the metric of each column. #}
{% macro run(kinds) %}
CASE
    WHEN format NOT IN ('1', '2') THEN concat('has format ', format, ', and this sqlsplit reads 1 and 2. Upgrade sqlsplit.')
{% for name in ['model', 'task', 'queries'] %}
    WHEN {{ name }} IS NULL THEN 'has rows with no {{ name }}.'
{% endfor %}
    WHEN terms IS NULL AND format = '2' THEN 'has rows with no terms.'
    WHEN count(user_id) < count(*) THEN 'has rows with no user.'
{% for metric, kind in kinds.items() if kind in ('rmse', 'mae') %}
    WHEN count({{ metric }}) > count(ratings) THEN 'lacks the column ratings, by which errors are pooled.'
{% endfor %}
    WHEN "by" IS NOT NULL THEN NULL
    WHEN count(*) > queries THEN 'is given twice. Leave one out, or tell them apart with seed=, fold= or dataset=.'
    WHEN count(*) < queries THEN concat('lacks queries: it has ', count(*), ' of ', queries, '.')
    WHEN sum(query_index) IS DISTINCT FROM count(*) * (count(*) - 1) // 2 THEN 'lacks some queries, and has others twice.'
END
{% endmacro %}
