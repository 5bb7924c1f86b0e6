{# `dbt build --empty` has no rows by design, so neither test then asks for any. #}

{# Fails if test is empty, or if a count of the audit is above its limit or could not be taken. `limits` is laid over
   user_leaks: 0 and shared_rows: 0, and none lifts one. Each fold of the model is judged by itself. #}
{% test no_leaks(model, limits={}) %}
{%- set can_look = execute and not model.is_cte %}
{%- set folds = run_query('SELECT DISTINCT sqlsplit.fold FROM ' ~ model ~ ' ORDER BY ALL').columns[0].values() if can_look else [] %}
WITH counts AS (
{%- for fold in folds or [none] %}
    {%- set rows = model if fold is none else 'FROM ' ~ model ~ ' WHERE sqlsplit.fold = ' ~ fold %}
    SELECT {{ sqlsplit._literal(fold) }} AS fold, * FROM (VALUES ('test')) AS wanted (part)
    FULL JOIN ({{ sqlsplit.audit(rows) }}) USING (part) {{ 'UNION ALL' if not loop.last }}
{%- endfor %}
)

SELECT fold, part, 'test is empty' AS finding, 0 AS size FROM counts WHERE "rows" IS NULL AND {{ not flags.EMPTY }}
{%- for name, limit in dict({'user_leaks': 0, 'shared_rows': 0}, **limits).items() if limit is not none %}
UNION ALL
SELECT fold, part, {{ sqlsplit._literal(name) }}, {{ sqlsplit._name(name) }} FROM counts
WHERE "rows" > 0 AND ({{ sqlsplit._name(name) }} <= {{ sqlsplit._literal(limit) }}) IS NOT TRUE
{%- endfor %}
{% endtest %}

{# A gate on two models of scores. It passes only if the 95% interval of the difference shows that the model loses at most
   `max_drop` to the incumbent. #}
{% test no_worse(model, incumbent, metric='ndcg', k=10, max_drop=0) %}
{%- if metric not in ('hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'auc') or max_drop is not number or max_drop < 0 %}
    {%- do exceptions.raise_compiler_error('sqlsplit: no_worse needs a metric of accuracy or auc, and a max_drop of 0 or more.') %}
{%- endif %}
SELECT * FROM ({{ sqlsplit.difference(model, incumbent, metric=metric, k=k) }})
WHERE (difference_low >= -{{ max_drop }}) IS NOT TRUE AND {{ not flags.EMPTY }}
{% endtest %}
