{# The figures of evaluation/metrics.sql. Those beyond accuracy are joined on one by one, if they are wanted. #}
{% import "evaluation/metrics.sql" as rules %}
{% import "internal/macros/task/switches.sql" as switches %}

{% macro open_per(scored, shape) %}
-- A query for each target if the lists have a target_id, and else for each user.
SELECT * REPLACE (if((SELECT has_target FROM {{ shape }}), target_id, DENSE_RANK() OVER (ORDER BY user_id)) AS query_key)
FROM {{ scored }}
{% endmacro %}

{% macro cuts(ks) %}
-- Each k.
SELECT unnest({{ ks }}) AS k
{% endmacro %}

{% macro joined(figures, added, columns, on) %}
SELECT figures.*, {{ columns }}
FROM {{ figures }} AS figures
LEFT JOIN (
    {{ added | trim | indent(4) }}
) AS added USING ({{ on }})
{% endmacro %}

{% macro coverage(figures, top, train_items, labelled, cuts, like) %}
-- Add coverage.
{{ joined(figures, rules.coverage(top, train_items, labelled, cuts, like), 'coalesce(coverage, 0) AS coverage', 'k') }}
{% endmacro %}

{% macro auc(figures, standings, sizes) %}
-- Add auc.
{{ joined(figures, rules.auc(standings, sizes), 'auc', 'query_index') }}
{% endmacro %}

{% macro traits(figures, top, train_items, audiences, cuts) %}
-- Add what each list is like.
{{ joined(figures, rules.traits(top, train_items, audiences, cuts), 'added.* EXCLUDE (query_index, k)', 'query_index, k') }}
{% endmacro %}

{% macro gini(figures, top, train_items, cuts) %}
-- Add gini.
{{ joined(figures, rules.gini(top, train_items, cuts), 'gini', 'k') }}
{% endmacro %}

{% macro means(figures) %}
{% set names = namespace(all=[]) %}
{% for name in switches.METRICS %}{% set names.all = names.all + [name | replace("'", '"' if name in ("'precision'", "'map'") else '')] %}{% endfor %}
-- Each metric's mean over the queries. One that is not wanted has no values.
WITH filled AS (
    FROM {{ figures }}
    UNION ALL BY NAME
    SELECT
{% for name in names.all[6:] %}
        CAST(NULL AS DOUBLE) AS {{ name }}{{ '' if loop.last else ',' }}
{% endfor %}
    WHERE false
)

{{ rules.means('filled', names.all) }}
{% endmacro %}
