{# The macro file's header, and how a rule becomes macros. sqlsplit/macros/file.py has the values.
   The filter `listed` takes one item a line, and puts commas between them on as few lines as hold them. #}

{% macro header(note, version, macros) %}
-- {{ note }}
--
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
-- folders beside this file: start with README.md.
{% endmacro %}

{% macro literal(value) %}{{ value }}{% endmacro %}

{# Whether `subject` has one of the `values`, or if `negated` none of them. An empty list is any value. #}
{% macro has(subject, values, negated=false) -%}
{% set named = values | reject('none') | list %}
{% if not named %}{{ subject }} IS {{ 'NOT ' if (values == []) != negated else '' }}NULL
{%- elif none in values %}{{ 'NOT ' if negated else '' }}({{ subject }} IS NULL OR {{ has(subject, named) }})
{%- elif named[0] is boolean and not named[1:] %}{{ 'NOT ' if named[0] == negated else '' }}{{ subject }}
{%- elif named[1:] %}{{ subject }} {{ 'NOT ' if negated else '' }}IN ({{ named }})
{%- else %}{{ subject }} {{ '<>' if negated else '=' }} {{ named }}
{%- endif %}
{%- endmacro %}

{# True if all of any one term holds, or if `negated` of none. `blanks` are those of a public macro. #}
{% macro holds(terms, blanks=none, negated=false) -%}
{% set within, between = (' OR ', ' AND ') if negated else (' AND ', ' OR ') %}
{% for term in terms %}
{% set bracketed = terms[1:] and term | length > 1 %}
{{ between if not loop.first else '' }}{{ '(' if bracketed else '' }}
{%- for name, values in term.items() %}
{{ within if not loop.first else '' }}{{ has(given(blanks[name]) if blanks else ('_' ~ name) | name, values, negated) }}
{%- endfor %}
{{ ')' if bracketed else '' }}
{%- endfor %}
{%- endmacro %}

{% macro switch(create, name, parameters, body) %}
{{ create }} sqlsplit_{{ name }}({% filter listed(taken=name | length + 42) %}
{% for parameter in parameters %}
    {{ parameter }}
{% endfor %}
{% endfilter %}) AS
    {{ body | indent(4) }};
{% endmacro %}

{# A stage. DuckDB discards the branches that a call does not take while it plans. If the macro is `lazy`, the
   branches may differ in their columns, and from DuckDB 1.5 on only one is bound. #}
{% macro private(create, name, comment, parameters, branches, lazy) %}
{{ comment }}{{ create }} {{ name }}({% filter listed(taken=name | length + 30) %}
{% for parameter in parameters %}
    {{ parameter }}
{% endfor %}
{% endfilter %}) AS TABLE
{% if branches | length == 1 %}
{{ branches[0][0] }};
{% elif lazy %}
{% for query, terms in branches %}
{{ 'WITH ' if loop.first else '' }}sqlsplit_way_{{ loop.index }} AS NOT MATERIALIZED (
    {{ query | indent(4) }}
){{ '' if loop.last else ',' }}
{% endfor %}
FROM query_table(CASE
{% for query, terms in branches[:-1] %}
    WHEN {{ holds(terms) }} THEN 'sqlsplit_way_{{ loop.index }}'
{% endfor %}
    ELSE 'sqlsplit_way_{{ branches | length }}'
END);
{% else %}
{% for query, terms in branches %}
SELECT * FROM (
    {{ query | indent(4) }}
) WHERE {{ holds(terms) }}{{ ';' if loop.last else '\nUNION ALL' }}
{% endfor %}
{% endif %}
{% endmacro %}

{% macro fits(kind, value) -%}
{% if kind.choices %}CAST({{ value }} AS STRING) IN ({{ kind.choices }})
{%- elif kind.needs_unit %}sqlsplit_has_unit({{ value }}, {{ kind.least }})
{%- else %}sqlsplit_is_{{ kind.name | keyword }}({{ value }}, {{ kind.least }})
{%- endif %}
{%- endmacro %}

{% macro problem(argument) -%}
{% set kind, value = argument.kind, argument.name | name %}
sqlsplit_must({% filter listed(taken=22, width=92) %}
    {{ argument.name }}, {{ value }}
    {{ kind.wanted }}
    {% if argument.default is none %}{{ value }} IS NULL OR {% endif %}{{ fits(kind, value) }}
    {%- if kind.other %} OR {{ fits(kind.other, value) }}{% endif +%}
{% endfilter %})
{%- endmacro %}

{# An argument of two kinds fills two blanks. The one that it does not fit is NULL. #}
{% macro given(blank) -%}
{% set value = blank.argument | default('') | name %}
{% if blank.inputs is defined %}sqlsplit_{{ blank.name | keyword }}({{ blank.inputs | map('name') | list }})
{%- elif not blank.either %}{{ value }}
{%- elif blank.kind.needs_unit %}sqlsplit_with_unit({{ value }})
{%- else %}sqlsplit_if_{{ blank.kind.name | keyword }}({{ value }}, {{ blank.kind.least }})
{%- endif %}
{%- endmacro %}

{% macro typed(blank) -%}
{% set number %}sqlsplit_{{ blank.kind.name | keyword }}({{ given(blank) }}){% endset %}
{% if blank.kind.name not in ('whole', 'share') %}{{ given(blank) }}
{%- elif blank.either and blank.unset == 0 %}coalesce({{ number }}, 0)
{%- else %}{{ number }}
{%- endif %}
{%- endmacro %}

{# What a stage gets for one of its blanks. #}
{% macro value(name, link, macro, blanks) -%}
{% set blank = blanks.get(name) %}
{% if link.tables[name] %}{{ link.tables[name] }}
{%- elif name in link.stage.given %}{{ link.stage.given[name] }}
{%- elif name in ('user_col', 'item_col', 'time_col') %}{{ name | name }}
{%- elif name != 'per_second' and not blank.kind.timed %}{{ typed(blank) }}
{%- elif name == 'per_second' or blank.unset is not none or name in macro.rule.zeros -%}
(SELECT {{ name | keyword }}_value FROM sqlsplit_times)
{#- DuckDB can tell from the CASE, while it plans, that an argument is unset. #}
{%- else %}CASE WHEN {{ given(blank) }} IS NOT NULL THEN (SELECT {{ name | keyword }}_value FROM sqlsplit_times) END
{%- endif %}
{%- endmacro %}

{% macro call_of(link, macro, blanks) -%}
FROM {{ link.macro }}({% filter listed(indent=4, taken=link.macro | length + 10) %}
{% for name in link.tables %}
    {{ value(name, link, macro, blanks) }}
{% endfor %}
{% endfilter %})
{%- endmacro %}

{# A stage's CTE. Where the stage is skipped, it holds what its name stood for before, or no row. #}
{% macro cte(link, macro, blanks) -%}
{% set passes = link.unless and link.otherwise and link.stage.name != 'problem' %}
{% set stored = link.stage.stored and not (passes and link.stage.name in ('events', 'events_with_rest')) %}
{{ link.cte }}{{ '_run' if link.unbound else '' }} AS {{ '' if stored else 'NOT ' }}MATERIALIZED (
    {{ call_of(link, macro, blanks) }}
{% if link.unless %}
    WHERE {{ holds(link.unless, blanks, negated=true) }}
{% endif %}
{% if passes %}
    UNION ALL BY NAME
    FROM {{ link.otherwise }}
    WHERE {{ holds(link.unless, blanks) }}
{% endif %}
)
{#- A CTE that nothing reads is not even bound, from DuckDB 1.5 on. #}
{%- if link.unbound %},
{{ link.cte }} AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN {{ holds(link.unbound, blanks) }}
        THEN '{{ link.otherwise }}' ELSE '{{ link.cte }}_run' END)
)
{%- endif %}
{%- endmacro %}

{# The first problem that any of the `items` holds. #}
{% macro first_of(items) -%}
{% if items[1:] %}coalesce(
{% for item in items %}
    {{ item | indent(4) }}{{ ',' if not loop.last else '' }}
{% endfor %}
){% else %}{{ items[0] if items else none }}{% endif %}
{%- endmacro %}

{% macro problems_of_arguments(macro) -%}
{% set found = namespace(problems=[]) %}
{% for argument in macro.arguments if argument.kind.name not in ('column', 'text') %}
{% set found.problems = found.problems + [problem(argument)] %}
{% endfor %}
{% for name in macro.misuses %}
{% set found.problems = found.problems + [given(macro.switches[name])] %}
{% endfor %}
{% if macro.rule.folds %}
{% set folds = macro.rule.folds | name %}
{% set below %}sqlsplit_must('fold', fold, concat('below ', {{ folds }}), sqlsplit_whole(fold) < sqlsplit_whole({{ folds }})){% endset %}
{% set found.problems = found.problems + [below] %}
{% endif %}
{{ first_of(found.problems) }}
{%- endmacro %}

{% macro problems_of_checks(links) -%}
{% set found = namespace(problems=[]) %}
{% for link in links if link.stage.name == 'problem' %}
{% set found.problems = found.problems + ['(FROM ' ~ link.cte ~ ')'] %}
{% endfor %}
{{ first_of(found.problems) }}
{%- endmacro %}

{# `timeless` says when the rule works with no time, and is none if it always does. #}
{% macro public(create, key_columns, macro, blanks, links, timeless) %}
{% set rule, labelled = macro.rule, macro.labelled %}
{% set timed = blanks.values() | selectattr('kind.timed') | list %}
{% set offered = 'offered' in macro.reads %}
{% set keys %}user_col, item_col, time_col, {{ 'ties, tie_seed' if 'ties' in macro.parameters else "'input', 0" }}{% endset %}
{% set named %}
{% for name in key_columns %}{{ given(blanks.get(name ~ '_column', blanks[name])) if name in blanks else none }}{{ ', ' if not loop.last else '' }}{% endfor %}
{% endset %}
-- {{ macro.summary }}
{{ create }} {{ rule.name | keyword }}({% filter listed %}
    source{{ ', recommendations' if offered else '' }}
{% for name, default in macro.parameters.items() %}
    {{ name | name }} := {{ default }}
{% endfor %}
{% endfilter %}) AS TABLE
{# The source is bound out here: inside a macro of the frame, a view that uses the frame would recur. #}
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
{% if offered %}
sqlsplit_recommended AS NOT MATERIALIZED (FROM query_table(recommendations)),
sqlsplit_offered AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_recommended', user_col, item_col, {{ given(blanks.per_column) }})),
{% endif %}
{% if 'rivals' in macro.reads %}
sqlsplit_no_source AS NOT MATERIALIZED (SELECT 0 AS item_id WHERE false),
sqlsplit_restricting AS NOT MATERIALIZED (FROM query_table(coalesce({{ given(blanks.rival_source) }}, 'sqlsplit_no_source'))),
sqlsplit_rivals AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_restricting', user_col, item_col, {{ given(blanks.per_column) }})),
{% endif %}
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', {{ rule.name }}, {{ labelled }}, [{{ macro.adds }}
    {%- if 'keep_assigned' in blanks %}, if(keep_assigned IS TRUE, 'assigned', NULL){% endif %}],
    {{ keys }}, {{ "'drop'" if labelled else 'missing' }}, {{ 'time_unit' if timed else none }},
    {{ holds(timeless, blanks, negated=true) if timeless else (timeless is not none) }},
    {{ named }},
    {{ problems_of_arguments(macro) | indent(4) }}
)),
{% if links | selectattr('unbound') | selectattr('stage.name', '==', 'problem') | list %}
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
{% endif %}
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', {{ "'split'" if labelled else none }}, {{ keys }}, {{ named }}
)),
{% if labelled %}
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
{% else %}
{% if links | selectattr('tables.events_with_rest', 'defined') | list %}
sqlsplit_events_with_rest AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value) FROM sqlsplit_complete('sqlsplit_keys')),
{% endif %}
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
{% endif %}
{% if timed %}
sqlsplit_times AS MATERIALIZED (
    SELECT
{% for blank in timed %}
{% set value = 'coalesce(CAST(' ~ given(blank) ~ " AS STRING), '0')" if blank.name in rule.zeros else given(blank) %}
        sqlsplit_{{ blank.kind.name | keyword }}_on(clock, {{ blank.argument }}, {{ value }})
            AS {{ blank.name | keyword }}_value,
{% endfor %}
        CASE WHEN clock.dated THEN 1 END AS per_second_value
    FROM sqlsplit_clock('sqlsplit_keys', time_unit)
),
{% endif %}
{# DuckDB 1.4 copies a whole WITH for each of its CTEs, and cannot store a long one. So a long chain is nested. #}
{% set groups = links | batch(6 if macro.lazy else links | length) | list %}
{% for group in groups %}
{% if not loop.first %}
FROM (WITH
{% endif %}
{% for link in group %}
{{ cte(link, macro, blanks) }}{{ ',' if not loop.last else '' }}
{% endfor %}
{% endfor %}
FROM sqlsplit_{{ macro.ending | keyword }}(
    'sqlsplit_rows', 'sqlsplit_keys', '{{ (links | selectattr('stage.name', '==', 'outcomes') | list)[-1].cte }}',
    {{ problems_of_checks(links) | indent(4) }}
{%- if not labelled %},
    {{ rule.name }}, missing
{%- endif %}
{%- for name in macro.passes %}, {{ name | name }}{% endfor +%}
){% for _ in groups[1:] %}){% endfor %};
{% endmacro %}
