{# A further source of a call, which holds items by query: the twin of sqlsplit_offer in the macro file. #}

{% macro _offer(call, blank, relation) %}
    {% set table, options = sqlsplit._table(relation, call.rule), call.options %}
    {% set columns = run_query('DESCRIBE FROM ' ~ table).columns[0].values() %}
    {% set query %}
-- A source, with each row's position, user and item. A key that it lacks is false.
SELECT
    {%- for role in ('user', 'item') %}
        {%- set own = [] %}
        {%- for column in columns if column | lower == options[role ~ '_col'] | lower %}{% do own.append(column) %}{% endfor %}
        {%- set column = own[0] if own else sqlsplit._usual(columns, role, [options.user_col, options.item_col, call.named.get('per')]) %}
    {{ sqlsplit._name(column) if column else 'false' }} AS sqlsplit_{{ role }},
    {%- endfor %}
    *, row_number() OVER () - 1 AS sqlsplit_pos
FROM {{ table }}
    {% endset %}
    {% do sqlsplit._stage(call, blank, query, 'NOT MATERIALIZED ') %}
{% endmacro %}

{# With no such source, no step that the result needs reads the blank. #}
{% macro _rivals(call, negatives, candidates) %}
    {% if call.sql.rival_source == 'NULL' %}
        {% do call.sql.update({'rivals': 'NULL'}) %}
    {% else %}
        {% do sqlsplit._offer(call, 'rivals', candidates if negatives is none else negatives) %}
    {% endif %}
{% endmacro %}
