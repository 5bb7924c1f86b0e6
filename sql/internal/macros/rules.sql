{# The macro file's header, and how a rule becomes macros. sqlsplit/macros/ has the values. #}

{% macro header(version, macros) %}
-- The macros of sqlsplit {{ version }} for the DuckDB CLI, 1.4.4 or later. See docs/sql.md.
--
--   .read sql/sqlsplit.sql
--   FROM leave_last_out('ratings.csv') WHERE split = 'test';
--
{% for macro in macros %}
--   {{ macro.rule.name.ljust(16) | keyword }}{{ macro.summary }}
{% endfor %}
--
-- Names that start with sqlsplit_ are private, and may change. The rules are easier to read in the
-- folders beside this file, from which `python -m sqlsplit.macros` renders it. Do not edit.
{% endmacro %}

{% macro literal(value) %}{{ value }}{% endmacro %}

{# True for any of these calls. An argument that stands for itself is one that is set. #}
{% macro any_of(calls, prefix='') -%}
{% for call in calls %}{{ ' OR ' if not loop.first else '' }}
{%- for argument, value in call.items() %}{{ ' AND ' if not loop.first else '' }}{{ (prefix ~ argument) | name }}
{%- if value is none %} IS NULL{% elif value is name %} IS NOT NULL{% else %} = {{ value }}{% endif %}
{%- else %}true{% endfor %}
{%- else %}false{% endfor %}
{%- endmacro %}

{% macro private(link, parameters, branches) %}
{{ branches[0][0] }}CREATE OR REPLACE TEMP MACRO {{ link.macro }}({{ parameters.values() | list }}) AS TABLE
{% if branches | length == 1 %}
{{ branches[0][1].replace('\n\n', '\n') }};
{% else %}
{% for _, query, calls in branches %}
SELECT * FROM (
    {{ query.replace('\n\n', '\n') | indent(4) }}
) WHERE {{ any_of(calls, '_') }}{{ ';' if loop.last else ' UNION ALL' }}
{% endfor %}
{% endif %}
{% endmacro %}

{% macro fits(kind, value) -%}
{% if kind.choices %}CAST({{ value }} AS STRING) IN ({{ kind.choices }})
{%- else %}sqlsplit_is_{{ kind.name | keyword }}({{ value }}, {{ kind.least }})
{%- if kind.needs_unit %} AND sqlsplit_number({{ value }}) IS NULL{% endif %}
{%- endif %}
{%- endmacro %}

{% macro problem(argument) -%}
{% set kind, value = argument.kind, argument.name | name %}
sqlsplit_must({{ argument.name }}, {{ value }}, {{ kind.wanted }},
{%- if argument.default is none %} {{ value }} IS NULL OR{% endif %} {{ fits(kind, value) }}
{%- if kind.other %} OR {{ fits(kind.other, value) }}{% endif %})
{%- endmacro %}

{# What a stage gets for one of its blanks. `timed` and `arguments` have the argument that fills it. #}
{% macro value(blank, link, arguments, timed) -%}
{% if link.tables[blank] %}{{ link.tables[blank] }}
{%- elif blank in link.stage.given %}{{ link.stage.given[blank] }}
{%- elif blank == 'per_second' %}(SELECT per_second_value FROM sqlsplit_times)
{#- DuckDB can tell from the CASE, while it plans, that an argument is unset. #}
{%- elif blank in timed and timed[blank].unset is none and blank not in link.zeros -%}
CASE WHEN {{ given(timed[blank]) }} IS NOT NULL THEN (SELECT {{ blank | keyword }}_value FROM sqlsplit_times) END
{%- elif blank in timed %}(SELECT {{ blank | keyword }}_value FROM sqlsplit_times)
{%- elif blank in ('user_col', 'item_col') %}{{ blank | name }}
{%- else %}{{ typed(arguments[blank]) }}
{%- endif %}
{%- endmacro %}

{# An argument of two kinds fills two blanks. The one that it does not fit is unset. Once it has been
   checked, what is no number has a unit, which is far quicker to bind than its parser. #}
{% macro given(blank) -%}
{% set value = blank.argument | name %}
{% if not blank.either %}{{ value }}
{%- elif blank.kind.needs_unit %}CASE WHEN sqlsplit_number({{ value }}) IS NULL THEN {{ value }} END
{%- else %}CASE WHEN {{ fits(blank.kind, value) }} THEN {{ value }} END
{%- endif %}
{%- endmacro %}

{% macro typed(blank) -%}
{% set number %}sqlsplit_{{ blank.kind.name | keyword }}({{ given(blank) }}){% endset %}
{% if blank.kind.name not in ('whole', 'share') %}{{ given(blank) }}
{%- elif blank.either and blank.unset == 0 %}coalesce({{ number }}, 0)
{%- else %}{{ number }}
{%- endif %}
{%- endmacro %}

{% macro call_of(link, arguments, timed) -%}
FROM {{ link.macro }}(
{%- for blank in link.tables %}{{ value(blank, link, arguments, timed) }}
{%- if not loop.last %},{{ '\n    ' if loop.index % 4 == 0 else ' ' }}{% endif %}{% endfor -%}
){% if link.unless %} WHERE NOT ({{ any_of(link.unless) }}){% endif %}
{%- endmacro %}

{% macro public(macro, links, arguments, blanks, timed, key_columns) %}
{% set rule, labelled, parameters = macro.rule, macro.labelled, macro.parameters %}
{% set columns = arguments.values() | selectattr('kind.name', '==', 'column') | map(attribute='name') | list %}
{% set offered = links | selectattr('tables.offered', 'defined') | list %}
{% set named %}{% for name in key_columns %}{{ name | name if name in columns else none }}{{ ', ' if not loop.last else '' }}{% endfor %}{% endset %}
{% set ties = 'ties, tie_seed' if 'ties' in parameters else "'input', 0" %}
-- {{ macro.summary }}
CREATE OR REPLACE TEMP MACRO {{ rule.name | keyword }}(
{% for line in parameters.items() | batch(6) %}
    {{ ('source, recommendations, ' if offered else 'source, ') if loop.first else '' }}{% for name, default in line %}{{ name | name }} := {{ default }}{{ ', ' if not loop.last else '' }}{% endfor %}{{ ',' if not loop.last else '' }}
{% endfor %}
) AS TABLE
{# The source is bound out here: inside a macro of the frame, a view that uses the frame would recur. #}
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
{% if offered %}
sqlsplit_offered AS NOT MATERIALIZED (FROM query_table(recommendations)),
{% endif %}
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', {{ rule.name }}, {{ labelled }}, false, [{{ macro.adds }}], user_col, item_col, time_col, {{ ties }}, {{ "'drop'" if labelled else 'missing' }}, {{ 'time_unit' if timed else 'NULL' }},
    NOT ({{ any_of(rule.timeless) }}), {{ named }}, coalesce(
{% for argument in arguments.values() if argument.name not in columns %}
        {{ problem(argument) }},
{% endfor %}
{% if rule.folds %}
        sqlsplit_must('fold', fold, concat('below ', {{ rule.folds | name }}), sqlsplit_whole(fold) < sqlsplit_whole({{ rule.folds | name }})),
{% endif %}
        NULL))),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed('sqlsplit_rows', {{ "'split'" if labelled else 'NULL' }}, false, user_col, item_col, time_col, {{ ties }}, {{ named }})),
{% if labelled %}
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row'))
{%- if links | selectattr('tables.validation_context', 'defined') | list %},
sqlsplit_early_context AS (FROM sqlsplit_validation_context('sqlsplit_labelled'))
{%- endif %}
{%- else %}
{% if links | selectattr('tables.events_with_rest', 'defined') | list %}
sqlsplit_events_with_rest AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value) FROM sqlsplit_complete('sqlsplit_keys')),
{% endif %}
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys'))
{%- endif %}
{%- if timed %},
sqlsplit_times AS MATERIALIZED (
    SELECT
{% for name, blank in timed.items() %}
{% set value %}{% if name in rule.zeros %}coalesce(CAST({{ given(blank) }} AS STRING), '0'){% else %}{{ given(blank) }}{% endif %}{% endset %}
        sqlsplit_{{ blank.kind.name | keyword }}_on(clock, {{ blank.argument }}, {{ value }}) AS {{ name | keyword }}_value,
{% endfor %}
        CASE WHEN clock.dated THEN 1 END AS per_second_value
    FROM sqlsplit_clock('sqlsplit_keys', time_unit)
)
{%- endif %}
{%- for link in links %}
{%- set passes = link.unless and link.otherwise and link.stage.name != 'problem' %},
{{ link.cte }}{{ '_run' if link.unbound else '' }} AS {{ '' if link.stage.stored and not (passes and link.stage.name in ('events', 'events_with_rest')) else 'NOT ' }}MATERIALIZED (
{%- if passes +%}
    {{ call_of(link, blanks, timed) }}
    UNION ALL BY NAME FROM {{ link.otherwise }} WHERE {{ any_of(link.unless) }}
{% else %}{{ call_of(link, blanks, timed) }}{% endif %})
{#- A CTE that nothing reads is not even bound, from DuckDB 1.5 on. #}
{%- if link.unbound %},
{{ link.cte }} AS NOT MATERIALIZED (FROM query_table(CASE WHEN {{ any_of(link.unbound) }} THEN '{{ link.otherwise }}' ELSE '{{ link.cte }}_run' END))
{%- endif %}
{%- endfor +%}
{% set result = (links | selectattr('stage.name', '==', 'outcomes') | list)[-1].cte %}
FROM sqlsplit_{{ macro.ending | keyword }}('sqlsplit_rows', 'sqlsplit_keys', '{{ result }}', coalesce(
{%- for link in links if link.stage.name == 'problem' %}(FROM {{ link.cte }}), {% endfor %}NULL)
{%- if not labelled %}, {{ rule.name }}, missing{% endif %}
{%- for name in macro.passes %}, {{ name | name }}{% endfor %});
{% endmacro %}
