{# The cleaning steps that take your own SQL. It sees the rows that earlier steps left, with input_row,
   user_id, item_id and timestamp. #}

{# Keep the rows that match. #}
{% macro where(relation, sql, keep_dropped=false, user_col='user_id', item_col='item_id', time_col='timestamp', missing='drop') %}
    {% set call = sqlsplit._visible(relation, 'where', [], keep_dropped, user_col, item_col, time_col, missing) %}
    {% if call is string %}{{ return(call) }}{% endif %}
    {% do sqlsplit._must('sql', sql, 'text', sql is string) %}
    {% do sqlsplit._stage(call, 'outcomes', sqlsplit._where(condition=sql, position='sqlsplit_pos', visible=call.sql.visible, windowed='true')) %}
    {{ return(sqlsplit._keep(call)) }}
{% endmacro %}

{# Add columns, each from a SQL expression, as in day='timestamp // 86400'. #}
{% macro derive(relation, keep_dropped=false, user_col='user_id', item_col='item_id', time_col='timestamp', missing='drop') %}
    {% set call = sqlsplit._visible(relation, 'derive', kwargs | map('lower') | list, keep_dropped, user_col, item_col, time_col, missing) %}
    {% if call is string %}{{ return(call) }}{% endif %}
    {% do sqlsplit._must('The columns', kwargs, 'SQL as text, by name', kwargs and not kwargs.values() | reject('string') | list) %}
    {% set columns = {} %}
    {% for name, sql in kwargs.items() %}
        {% do sqlsplit._stage(call, 'derived', sqlsplit._derive(expression=sql, position='sqlsplit_pos', visible=call.sql.visible)) %}
        {% do columns.update({name: (call.sql.derived, 'derived')}) %}
        {% if not loop.last %}
            {% do sqlsplit._stage(call, 'visible', 'SELECT source.*, added.derived AS ' ~ sqlsplit._name(name) ~ ' FROM ' ~ call.sql.visible
                ~ ' AS source INNER JOIN ' ~ call.sql.derived ~ ' AS added ON source.sqlsplit_pos = added.pos') %}
        {% endif %}
    {% endfor %}
    {{ return(sqlsplit._keep(call, columns)) }}
{% endmacro %}

{% macro _visible(relation, rule, adds, keep_dropped, user_col, item_col, time_col, missing) %}
    {% set call = sqlsplit._open(relation, rule, false, adds, {'user_col': user_col, 'item_col': item_col, 'time_col': time_col, 'missing': missing}) %}
    {% if call is string %}{{ return(call) }}{% endif %}
    {% do sqlsplit._argument(call, 'keep_dropped', keep_dropped, false, 'true or false', [{'blank': 'keep_dropped', 'kind': 'flag'}]) %}
    {% do sqlsplit._events(call, [], none, []) %}
    {% set aliases = {'user_id': call.user, 'item_id': call.item, 'timestamp': call.time, 'input_row': 'sqlsplit_pos'} %}
    {% set query %}
-- The rows that are left, with the usual names for their keys.
SELECT source.*
    {%- for alias, column in aliases.items() if column and alias not in call.types | map('lower') %}, source.{{ sqlsplit._name(column) }} AS "{{ alias }}"{% endfor %} FROM {{ call.sql.input }} AS source
    SEMI JOIN {{ call.sql.events }} AS kept ON source.sqlsplit_pos = kept.pos
    {% endset %}
    {% do sqlsplit._stage(call, 'visible', query) %}
    {{ return(call) }}
{% endmacro %}
