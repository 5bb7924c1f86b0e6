{# The first CTEs of `score` and `baseline`. Each source is MATERIALIZED once, since DuckDB would else plan a view anew at
   each mention. #}
{% macro opening() -%}
WITH sqlsplit_input AS MATERIALIZED (FROM sqlsplit_split(source_table)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('sqlsplit_input')),
counted_items AS MATERIALIZED (FROM sqlsplit_all_items('labelled')),
task_terms AS MATERIALIZED (FROM sqlsplit_task_terms(task_table, 'labelled', 'counted_items')),
all_items AS MATERIALIZED (FROM counted_items WHERE train_rows > 0 OR NOT (SELECT warm FROM task_terms)),
{% for name in ['keys', 'queries', 'targets', 'candidates', 'catalogue'] %}
task_{{ name }} AS MATERIALIZED (FROM sqlsplit_task_{{ name }}(task_table)),
{% endfor %}
{%- endmacro %}
