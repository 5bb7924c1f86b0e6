{# The frame around every rule. Like Python, it looks at the relation's columns before it writes SQL.

   A `call` holds the steps so far, and in `sql` the text that fills each blank of the templates. #}

{% macro _refuse(message) %}
    {% do exceptions.raise_compiler_error('sqlsplit: ' ~ message) %}
{% endmacro %}

{% macro _literal(text) %}{{ return("'" ~ text | string | replace("'", "''") ~ "'") }}{% endmacro %}

{% macro _name(column) %}{{ return('"' ~ column | replace('"', '""') ~ '"') }}{% endmacro %}

{% macro _one_of(texts) %}{{ return("('" ~ texts | join("', '") ~ "')") }}{% endmacro %}

{# A time as a message shows it. #}
{% macro _time_text(ts, per_second) -%}
    {% if per_second == 'NULL' %}{{ ts }}{% else %}make_timestamp(TRY_CAST({{ ts }}{{ ' / 1000' if per_second > 10 ** 6 }} AS BIGINT)){% endif %}
{%- endmacro %}

{# A relation, a table's name or a query, as it can stand after FROM. #}
{% macro _table(relation, rule) %}
    {% if relation is not string and relation.is_cte %}
        {% do sqlsplit._refuse(rule ~ ' cannot see the columns of an ephemeral model. Make ' ~ relation ~ ' a view.') %}
    {% endif %}
    {% set is_query = relation is string and modules.re.match('(?i)--|/\\*|(with|select|from|(un)?pivot)[\\s(*/-]', relation | trim) %}
    {{ return('(\n' ~ relation | trim ~ '\n)' if is_query else relation) }}
{% endmacro %}

{# Whether dbt only compiles, and a model or a seed that the relation or query reads does not exist yet. #}
{% macro _is_unbuilt(relation) %}
    {% if flags.WHICH not in ('compile', 'generate') %}{{ return(false) }}{% endif %}
    {% if relation is not string %}{{ return(not (relation.is_cte or relation.external) and load_relation(relation) is none) }}{% endif %}
    {% for id in model.depends_on.nodes if id in graph.nodes %}
        {% set node = graph.nodes[id] %}
        {% if node.relation_name and node.relation_name in relation and adapter.get_relation(node.database, node.schema, node.alias) is none %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# A call, or else the SQL that stands in for it while there are no columns to look at. `others` may be sources too. #}
{% macro _open(relation, rule, labelled, adds, options, others=[]) %}
    {% set unbuilt = "SELECT error('sqlsplit: this was compiled before its input was built.')" %}
    {% for source in [relation] + others if source is not none and source is not number %}
        {% if not execute or unbuilt in source | string or sqlsplit._is_unbuilt(source) %}{{ return(unbuilt) }}{% endif %}
    {% endfor %}
    {% set relation = sqlsplit._table(relation, rule) %}

    {% set call = {'rule': rule, 'labelled': labelled, 'options': options, 'types': {}, 'sql': {}, 'named': {}, 'times': [], 'steps': [], 'checks': []} %}
    {% for column in run_query('DESCRIBE FROM ' ~ relation) %}
        {% do call.types.update({column[0]: column[1]}) %}
        {% if column[0] | lower in adds + ['sqlsplit_pos'] %}
            {% do sqlsplit._refuse(rule ~ ' adds the column ' ~ column[0] | lower ~ ', and the source has one. Rename it.') %}
        {% elif column[0] | lower in ('split', 'drop_reason', 'assigned') %}
            {% do call.update({column[0] | lower: column[0]}) %}
        {% endif %}
    {% endfor %}
    {% if labelled and 'split' not in call %}
        {% do sqlsplit._refuse(rule ~ ' takes what a protocol returns, and the source has no split column.') %}
    {% endif %}
    {% do sqlsplit._options(call) %}
    {% do sqlsplit._stage(call, 'input', '-- Number the rows.\nSELECT *, row_number() OVER () - 1 AS sqlsplit_pos FROM ' ~ relation, 'MATERIALIZED ') %}
    {{ return(call) }}
{% endmacro %}

{# The comment that a step opens with, and the rest. #}
{% macro _parted(query) %}
    {% if not query.startswith('--') %}{{ return(('', query)) }}{% endif %}
    {% set line, _, rest = query.partition('\n') %}
    {% set comment, body = sqlsplit._parted(rest) %}
    {{ return((line ~ '\n' ~ comment, body)) }}
{% endmacro %}

{# Adds a CTE, which from here on fills the blank `name`. #}
{% macro _stage(call, name, query, kept='', steps='steps') %}
    {% set cte = name ~ '_' ~ (call[steps] | length + 1) %}
    {% set comment, body = sqlsplit._parted(query | trim) %}
    {# A user's SQL may hold text of several lines, which indenting would change. #}
    {% set body = body if name in ('input', 'offered', 'rivals') or call.rule in ('where', 'derive') else body | indent(4) %}
    {% do call[steps].append({'name': cte, 'sql': comment ~ cte ~ ' AS ' ~ kept ~ '(\n    ' ~ body ~ '\n)'}) %}
    {% do call.sql.update({name: cte}) %}
{% endmacro %}

{# The query, after those of the steps that it needs. #}
{% macro _with(steps, query) %}
    {% set needed = [] %}
    {% for step in steps | reverse %}
        {% if step.name in query or step.name in needed | join(' ', attribute='sql') %}{% do needed.insert(0, step) %}{% endif %}
    {% endfor %}
    {{ return(('WITH\n' if needed else '') ~ needed | join(',\n\n', attribute='sql') ~ '\n\n' ~ query | trim) }}
{% endmacro %}

{# A check of the arguments alone runs `at_once`, and the others with the model. #}
{% macro _check(call, query, at_once=false) %}
    {% if at_once %}
        {% for found in run_query(sqlsplit._with(call.steps, 'FROM (' ~ query ~ '\n)')) if found[0] is not none %}
            {% do sqlsplit._refuse(found[0]) %}
        {% endfor %}
    {% else %}
        {% do sqlsplit._stage(call, 'check', query, steps='checks') %}
    {% endif %}
{% endmacro %}

{% macro _present(call, column) %}
    {% set value = 'source.' ~ sqlsplit._name(column) %}
    {{ return('CASE WHEN NOT isnan(' ~ value ~ ') THEN ' ~ value ~ ' END' if call.types[column] in ('FLOAT', 'DOUBLE') else value) }}
{% endmacro %}

{% macro _tuple(columns) -%}
    {% if columns %}row({% for column in columns %}source.{{ sqlsplit._name(column) }}{{ ', ' if not loop.last }}{% endfor %}){% else %}0{% endif %}
{%- endmacro %}

{# Fills the blanks that come from the log, once the arguments are known. `tables` are those that the rule reads. #}
{% macro _events(call, zeros, folds, tables) %}
    {% set sql, ties = call.sql, call.ties %}
    {% set own = [call.user, call.item, call.time, call.get('drop_reason')] + ([call.split, call.get('assigned')] if call.labelled else []) %}
    {% set others = call.types | reject('in', own) | list %}
    {% set reasons = sqlsplit._one_of(sqlsplit._cleaning_reasons()) %}
    {% set complete = 'user_id IS NOT NULL AND item_id IS NOT NULL AND ts IS NOT NULL' ~ (' AND removed IS NULL' if 'drop_reason' in call else '') %}

    {% set query %}
-- The keys of the rows, under the names that the rules use.
SELECT
    sqlsplit_pos AS pos,
    {{ sqlsplit._present(call, call.user) }} AS user_id,
    {{ sqlsplit._present(call, call.item) }} AS item_id,
    {%- for argument, column in call.named.items() %}
    {{ sqlsplit._present(call, column) }} AS {{ sqlsplit._key_columns()[argument] }},
    {%- endfor %}
    {%- if ties != 'input' %}
    {{ sqlsplit._tuple(others if ties == 'hash' else ties) }} AS tie,
    {%- endif %}
    {%- if 'events_with_rest' in tables or call.labelled %}
    {{ sqlsplit._tuple(others) }} AS rest,
    {%- endif %}
    {%- if call.labelled %}
    CAST(split AS STRING) AS part,
    {{ 'source.' ~ sqlsplit._name(call.time) if call.time else 0 }} AS time_value,
    CAST({{ 'source.assigned' if 'assigned' in call else 'NULL' }} AS STRING) AS assigned,
    {%- endif %}
    {%- if 'drop_reason' in call %}
    CAST(drop_reason AS STRING) AS reason,
    CASE WHEN CAST(drop_reason AS STRING) IN {{ reasons }} THEN CAST(drop_reason AS STRING) END AS removed,
    {%- elif call.labelled %}
    CAST(NULL AS STRING) AS reason,
    {%- endif %}
    {{ sqlsplit._keys_ticks(call.clock, sqlsplit._name(call.time), none) | trim }} AS ts
FROM {{ sql.input }} AS source
    {% endset %}
    {% do sqlsplit._stage(call, 'keyed', query, 'NOT MATERIALIZED ') %}
    {% set query = '-- The rows that the rule sees.\nFROM ' ~ sql.keyed ~ ' WHERE ' ~ ("part <> 'dropped' OR " if call.labelled else '') ~ complete %}
    {% do sqlsplit._stage(call, 'events', query, 'NOT MATERIALIZED ') %}
    {% do sql.update({'cleaned': sql.events, 'events_with_rest': sql.events, 'labelled': sql.events, 'every_row': sql.keyed}) %}
    {% if call.labelled %}
        {% set query %}
SELECT 'The split column holds ''' || min(coalesce(part, 'NULL')) || ''', which is none of {{ sqlsplit._parts() | join(', ') }}.'
FROM {{ sql.keyed }}
WHERE coalesce(part, '') NOT IN {{ sqlsplit._one_of(sqlsplit._parts()) }}
        {% endset %}
        {% do sqlsplit._check(call, query) %}
    {% endif %}

    {% for role in ('user', 'item') %}
        {% set plain = modules.re.fullmatch('VARCHAR|\\w*INT|U?INTEGER', call.types[call[role]]) %}
        {% do sql.update({role ~ '_key': role ~ '_id' if plain else sqlsplit._keys_any_id_key(role ~ '_id') | trim}) %}
    {% endfor %}
    {% do sql.update({'time_key': sqlsplit._keys_time_key(call.clock, 'ts') | trim}) %}
    {% set recency = sqlsplit._order_recency(ties if ties is string else 'columns', sql.user_key, sql.item_key, sql.time_key, sql.tie_seed, 'pos') %}
    {% do sql.update({'recency': recency | trim, 'moment': sqlsplit._order_moment(recency | trim) | trim}) %}
    {% do sqlsplit._settle(call, zeros, folds) %}
{% endmacro %}
