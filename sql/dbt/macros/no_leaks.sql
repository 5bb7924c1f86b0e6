{# Fails if a count of the audit is above its limit, or if test is empty. `limits` is laid over
   user_leaks: 0 and shared_rows: 0, and none lifts one. `dbt build --empty` has no rows by design. #}
{% test no_leaks(model, limits={}, user_col='user_id', item_col='item_id', time_col='timestamp') %}
{%- set counts = sqlsplit.audit(model, user_col=user_col, item_col=item_col, time_col=time_col) %}
WITH counts AS (
{{ counts }}
)

SELECT 'test' AS part, 'test is empty' AS finding, 0 AS size
WHERE {{ 'false' if flags.EMPTY else "NOT EXISTS (FROM counts WHERE part = 'test')" }}
{%- for name, limit in dict({'user_leaks': 0, 'shared_rows': 0}, **limits).items() if execute and limit is not none %}
{%- do sqlsplit._must('The limit of ' ~ name, limit, '0 or more, or none', limit is integer and limit >= 0) %}
UNION ALL
SELECT part, {{ sqlsplit._literal(name) }}, {{ sqlsplit._name(name) }} FROM counts WHERE {{ sqlsplit._name(name) }} > {{ limit }}
{%- endfor %}
{% endtest %}
