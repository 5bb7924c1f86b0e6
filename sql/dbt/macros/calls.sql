{# The package holds no rule. It installs the macro file in a schema of its own, and each step calls a macro there. #}

{% macro _schema() -%}
{{ adapter.quote(target.database) }}.{{ adapter.quote(var('sqlsplit_schema', target.schema ~ '_sqlsplit')) }}
{%- endmacro %}

{# DuckDB looks for a macro's inner calls on the caller's search path, so each gets the schema's name. #}
{% macro install() %}
    {% if execute %}
        {% set prefix = sqlsplit._schema() | replace('\\', '\\\\') ~ '.' %}
        {% set script = modules.re.sub('(?<=REPLACE MACRO )|(?<!MACRO )\\b(?=sqlsplit_\\w+\\()', prefix, sqlsplit._macro_file()) %}
        {% do run_query('CREATE SCHEMA IF NOT EXISTS ' ~ sqlsplit._schema() ~ ';\n' ~ script) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}

{% macro _literal(value) -%}
    {%- if value is none %}NULL
    {%- elif value is boolean or value is number %}{{ value }}
    {%- elif value is sequence and value is not string %}[{% for each in value %}{{ sqlsplit._literal(each) }}{{ ', ' if not loop.last }}{% endfor %}]
    {%- elif value.total_seconds is defined %}'{{ '%f' % value.total_seconds() }}s'
    {%- else %}'{{ value | string | replace("'", "''") }}'
    {%- endif %}
{%- endmacro %}

{% macro _name(name) %}"{{ name | replace('"', '""') }}"{% endmacro %}

{# A macro takes a table by its name. So a ref, a source or a query becomes a CTE, which is added to `ctes`. #}
{% macro _table(value, ctes) %}
    {% set is_query = value is string and modules.re.match('(?i)\\s*(\\(|--|(select|from|with)\\s)', value) %}
    {% if not is_query and value.identifier is not defined %}{{ return(sqlsplit._literal(value)) }}{% endif %}
    {% set name = 'sqlsplit_table_' ~ ctes | length %}
    {% do ctes.append(name ~ ' AS NOT MATERIALIZED (\n' ~ (value if is_query else 'FROM ' ~ value) ~ '\n)') %}
    {{ return(sqlsplit._literal(name)) }}
{% endmacro %}

{# The first of the `positional` arguments are `tables`. #}
{% macro _call(name, tables, positional, named) %}
    {% set ctes, arguments = [], [] %}
    {% for value in positional %}
        {% do arguments.append(sqlsplit._table(value, ctes) if loop.index <= tables else sqlsplit._literal(value)) %}
    {% endfor %}
    {% for key, value in named.items() %}
        {% set is_table = key in ('relation', 'labelled', 'task', 'recommendations', 'negatives', 'candidates', 'candidate', 'incumbent') %}
        {% set parameter = 'source' if key == 'relation' else key %}
        {% do arguments.append(sqlsplit._name(parameter) ~ ' := ' ~ (sqlsplit._table(value, ctes) if is_table else sqlsplit._literal(value))) %}
    {% endfor %}
    {% set opening = 'WITH ' ~ ctes | join(',\n') ~ '\n' if ctes else '' %}
    {{ return(opening ~ 'SELECT * FROM ' ~ sqlsplit._schema() ~ '.' ~ name ~ '(' ~ arguments | join(', ') ~ ')') }}
{% endmacro %}
