{# The cleaning steps that take your own SQL. It sees the rows that earlier steps left, with input_row, user_id, item_id
   and timestamp. Both take keep_dropped and the reading options by name. #}

{# Keep the rows that match. #}
{% macro where(relation, sql, keep_dropped=false) %}
{{- sqlsplit._visible(relation, 'where', [], keep_dropped, kwargs) }}
judged AS (SELECT sqlsplit_pos AS pos, (
{{ sql }}
) AS matches FROM visible),
outcomes AS (SELECT pos, 'filtered' AS outcome FROM judged WHERE matches IS NOT TRUE)
SELECT * FROM {{ sqlsplit._schema() }}.sqlsplit_clean('input', 'outcomes', 'checks', {{ sqlsplit._literal(keep_dropped) }})
{% endmacro %}

{# Add columns, each from a SQL expression, as in day='timestamp // 86400'. #}
{% macro derive(relation, keep_dropped=false) %}
{%- set columns = kwargs | reject('in', sqlsplit._options()) | list %}
{{- sqlsplit._visible(relation, 'derive', columns, keep_dropped, kwargs) }}
derived AS (
    SELECT sqlsplit_pos AS pos{% for name in columns %}, (
{{ kwargs[name] }}
    ) AS {{ sqlsplit._name(name) }}{% endfor %}
    FROM visible
)
SELECT * FROM {{ sqlsplit._schema() }}.sqlsplit_add_columns('input', 'derived', 'checks', {{ sqlsplit._literal(keep_dropped) }})
{% endmacro %}

{% macro _options() %}
    {{ return({
        'user_col': 'user_id', 'item_col': 'item_id', 'time_col': 'timestamp', 'missing': 'drop', 'null_words': none,
        'exact_ids': false, 'time_unit': none,
    }) }}
{% endmacro %}

{# Of two columns with one name, the source's own keeps it. #}
{% macro _visible(relation, rule, adds, keep_dropped, named) -%}
{%- set ctes, options, schema = [], {}, sqlsplit._schema() %}
{%- for name in named if name not in adds and name not in sqlsplit._options() %}
    {%- do exceptions.raise_compiler_error('sqlsplit: ' ~ rule ~ ' has no argument ' ~ name ~ '.') %}
{%- endfor %}
{%- for name, default in sqlsplit._options().items() %}{% do options.update({name: sqlsplit._literal(named.get(name, default))}) %}{% endfor %}
{%- set source = sqlsplit._table(relation, ctes) -%}
WITH {% for cte in ctes %}{{ cte }},{% endfor %}
sqlsplit_csv AS NOT MATERIALIZED (FROM {{ schema }}.sqlsplit_csv({{ source }})),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if({{ schema }}.sqlsplit_is_csv({{ source }}), 'sqlsplit_csv', {{ source }}))),
input AS MATERIALIZED (FROM {{ schema }}.sqlsplit_log(
    'sqlsplit_source', {{ source }}, '{{ rule }}', {{ options.user_col }}, {{ options.item_col }}, {{ options.time_col }}, NULL, 0,
    {{ options.null_words }}, needs_time := false, adds := {{ sqlsplit._literal(adds | map('lower') | list) }}
)),
checks AS (SELECT {{ schema }}.sqlsplit_require(problem) FROM {{ schema }}.sqlsplit_log_terms(
    'input', '{{ rule }}', {{ options.missing }}, {{ options.null_words }}, {{ options.exact_ids }}, {{ options.time_unit }},
    {{ sqlsplit._literal(keep_dropped) }}
)),
visible AS (
    SELECT *, sqlsplit_pos AS input_row, sqlsplit_user AS user_id, sqlsplit_item AS item_id, sqlsplit_time AS "timestamp"
    FROM input
    WHERE sqlsplit_removed IS NULL
),
{%- endmacro %}
