{# How a rule's outcomes become its model: the twins of sql/internal/macros/results.sql. #}

{# The blank `passed`. Under `dbt build --empty` there are no rows for a check to find fault with. #}
{% macro _passed(call) %}
    {% set query %}
-- Stop at the first problem that a check found.
SELECT CASE WHEN problem IS NULL THEN true ELSE error('sqlsplit: ' || problem) END
FROM (SELECT coalesce({% for check in call.checks %}(FROM {{ check.name }}){{ ', ' if not loop.last }}{% endfor %}) AS problem)
    {% endset %}
    {% do sqlsplit._stage(call, 'passed', 'SELECT true' if flags.EMPTY else query, steps='checks') %}
{% endmacro %}

{# The whole query. `select` has all but its WHERE and ORDER BY. #}
{% macro _result(call, select, order='sqlsplit_pos') %}
    {% if call.checks %}{% do sqlsplit._passed(call) %}{% endif %}
    {% set where = '\nWHERE (FROM ' ~ call.sql.passed ~ ')' if call.checks else '' %}
    {{ return(sqlsplit._with(call.steps + call.checks, select | trim ~ where ~ ('\nORDER BY ' ~ order if order else ''))) }}
{% endmacro %}

{% macro _payload(call, without) -%}
    source.* EXCLUDE ({{ (['sqlsplit_pos'] + without | select('in', call) | list) | join(', ') }})
{%- endmacro %}

{# The blank `labels`: the outcomes of the rule, if it has any, and of the rows that it did not see. #}
{% macro _labels(call, outcomes, adds_reasons) %}
    {% set keyed, passed_on = call.sql.keyed, 'drop_reason' in call %}
    {% do sqlsplit._stage(call, 'missing', sqlsplit._keys_missing('(FROM ' ~ keyed ~ ' WHERE removed IS NULL)' if passed_on else keyed)) %}
    {% if call.options.missing == 'error' %}
        {% do sqlsplit._check(call, "SELECT concat('Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing=''drop'' would drop it.')\nFROM "
            ~ call.sql.missing ~ ' ORDER BY pos LIMIT 1') %}
    {% endif %}
    {% if passed_on and adds_reasons %}
        {% set query %}
SELECT '{{ call.rule }} adds the column drop_reason, and the source has one that holds ''' || min(reason)
    || ''', which is no reason of a cleaning step. Rename it, or mark rows to drop as ''filtered''.'
FROM {{ keyed }} WHERE removed IS NULL
        {% endset %}
        {% do sqlsplit._check(call, query) %}
    {% endif %}
    {% set branches = [outcomes, 'FROM ' ~ call.sql.missing, passed_on and adds_reasons and 'SELECT pos, removed FROM ' ~ keyed ~ ' WHERE removed IS NOT NULL'] %}
    {% do sqlsplit._stage(call, 'labels', '-- Every row that is taken away.\n' ~ branches | select | join('\nUNION ALL\n')) %}
{% endmacro %}

{% macro _label(call) %}
    {% set sql = call.sql %}
    {% if sql.keep_assigned == 'true' and 'assigned' in call %}
        {% do sqlsplit._refuse(call.rule ~ ' adds the column assigned, and the source has one. Rename it.') %}
    {% endif %}
    {% set outcome = sqlsplit._outcomes_unmarked('outcome') | trim ~ ' AS outcome' if sql.validated == 'true' else 'outcome' %}
    {% do sqlsplit._labels(call, 'SELECT pos, ' ~ outcome ~ ' FROM ' ~ sql.outcomes, true) %}
    {% set query %}
SELECT 'test is empty: {{ call.rule }} puts no row there with these arguments.'
WHERE NOT EXISTS (FROM {{ sql.outcomes }} WHERE outcome IN ('test', 'short_user')) AND EXISTS (FROM {{ sql.cleaned }})
    {% endset %}
    {% do sqlsplit._check(call, query) %}
    {% set query %}
SELECT
    {{ sqlsplit._payload(call, ['drop_reason']) }},
    {%- if sql.keep_assigned == 'true' %}
    CASE WHEN labels.pos IS NULL THEN 'train' ELSE protocol.outcome END AS assigned,
    {%- endif %}
    {{ sqlsplit._outcomes_part('labels.outcome') | trim | indent(4) }} AS split,
    {{ sqlsplit._outcomes_reason('labels.outcome') | trim }} AS drop_reason
FROM {{ sql.input }} AS source LEFT JOIN {{ sql.labels }} AS labels ON source.sqlsplit_pos = labels.pos
    {%- if sql.keep_assigned == 'true' %}
LEFT JOIN {{ sql.outcomes }} AS protocol ON source.sqlsplit_pos = protocol.pos
    {%- endif %}
    {% endset %}
    {{ return(sqlsplit._result(call, query)) }}
{% endmacro %}

{# A cleaning step's. One that drops nothing has `columns` to add: for each name, a table and its column. #}
{% macro _keep(call, columns={}) %}
    {% set sql, keep_dropped = call.sql, call.sql.keep_dropped == 'true' %}
    {% do sqlsplit._labels(call, not columns and 'SELECT pos, outcome FROM ' ~ sql.outcomes, keep_dropped) %}
    {% set query %}
SELECT {{ sqlsplit._payload(call, ['drop_reason'] if keep_dropped else []) }}
    {%- for name, (table, column) in columns.items() %}, {{ table }}.{{ column }} AS {{ sqlsplit._name(name) }}{% endfor %}
    {{- ', labels.outcome AS drop_reason' if keep_dropped }}
FROM {{ sql.input }} AS source
    {%- for table, _ in columns.values() %}
LEFT JOIN {{ table }} ON source.sqlsplit_pos = {{ table }}.pos
    {%- endfor %}
{{ 'LEFT' if keep_dropped else 'ANTI' }} JOIN {{ sql.labels }} AS labels ON source.sqlsplit_pos = labels.pos
    {% endset %}
    {{ return(sqlsplit._result(call, query)) }}
{% endmacro %}

{% macro _add_sessions(call) %}
    {{ return(sqlsplit._keep(call, {'session_id': (call.sql.outcomes, 'session_id')})) }}
{% endmacro %}

{% macro _relabel(call) %}
    {% set query %}
SELECT
    {{ sqlsplit._payload(call, ['split', 'drop_reason']) }},
    CASE WHEN labels.pos IS NULL THEN CAST(source.split AS STRING) ELSE {{ sqlsplit._outcomes_part('labels.outcome') | trim }} END AS split,
    CASE WHEN labels.pos IS NULL THEN CAST({{ 'source.drop_reason' if 'drop_reason' in call else 'NULL' }} AS STRING) ELSE {{ sqlsplit._outcomes_reason('labels.outcome') | trim }} END AS drop_reason
FROM {{ call.sql.input }} AS source LEFT JOIN {{ call.sql.outcomes }} AS labels ON source.sqlsplit_pos = labels.pos
    {% endset %}
    {{ return(sqlsplit._result(call, query)) }}
{% endmacro %}

{% macro _report(call) %}
    {{ return(sqlsplit._result(call, 'SELECT * FROM ' ~ call.sql.outcomes, order='part DESC')) }}
{% endmacro %}

{% macro _as_it_is(call) %}
    {{ return(sqlsplit._result(call, 'SELECT * FROM ' ~ call.sql.outcomes, order=none)) }}
{% endmacro %}

{# What a last stage of task/outputs.sql gives. The second branch has no row, and raises a problem if the first has none. #}
{% macro _ordered(call) %}
    {% do sqlsplit._passed(call) %}
    {% set query %}
SELECT COLUMNS(lambda c: c NOT IN ('sqlsplit_first', 'sqlsplit_second') AND NOT prefix(c, 'sqlsplit_absent'))
FROM (
    FROM {{ call.sql.outcomes }} WHERE (FROM {{ call.sql.passed }})
    UNION ALL BY NAME
    SELECT NULL AS sqlsplit_first WHERE NOT (FROM {{ call.sql.passed }})
)
ORDER BY sqlsplit_first, sqlsplit_second
    {% endset %}
    {{ return(sqlsplit._with(call.steps + call.checks, query)) }}
{% endmacro %}
