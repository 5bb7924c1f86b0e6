{# The macro file's header, and how a rule becomes macros. sqlsplit/macros/chains.py has the values.
   The filter `comma_list` takes one item a line, and puts commas between them on as few lines as hold them. #}

{# The blanks that hold all rows, which a skipped step should not copy. #}
{% set ROWS = ['events', 'events_with_rest', 'cleaned'] %}
{% set OPTIONS = 'sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)' %}

{% macro header(note, version, macros) %}
-- {{ note }}
--
-- The macros of sqlsplit {{ version }} for the DuckDB CLI, 1.5.5 or later. See docs/sql.md.
--
--   .read sql/sqlsplit.sql
--   FROM leave_last_out('ratings.csv') WHERE split = 'test';
--
{% for macro in macros %}
--   {{ macro.rule.name.ljust(16) | keyword }}{{ macro.summary }}
{% endfor %}
--   fingerprint     One digest of which rows are in which part.
--   from_column     Adopt a table that another tool has labelled.
--   task            A row for each query, with its history, candidates and answers.
--   baseline        Lists that need no model.
--   score           Each query's metrics.
--   evaluate        Their means.
--   difference      How far one model's scores lie above another's.
--
-- The public macros come first. Each is a chain of steps. `events` holds the rows of the log: `pos`, the
-- place in the input, `user_id`, `item_id`, the time `ts`, and `tie`, which orders the rows of one time.
-- The last step gives `pos` and `outcome` of the rows that are not train, or that cleaning removes.
--
-- Unless a step `applies`, it hands on what the step before it gave. That costs nothing, since DuckDB binds only
-- the CTE that query_table(if(...)) picks. Names that start with sqlsplit_ are private.
{% endmacro %}

{% macro literal(value) %}{{ value }}{% endmacro %}

{# One query from the variants of a template, after the CTEs that they share. A variant that depends on the rows
   cannot be picked while DuckDB binds the call. #}
{% macro branches(shared, variants) %}
{% if variants | selectattr('from_rows') | list %}
{{ shared }}
{% for variant in variants %}
SELECT * FROM (
    {{ variant.query | indent(4) }}
) WHERE {{ variant.condition }}{{ '' if loop.last else ' UNION ALL' }}
{% endfor %}
{% else %}
{{ shared ~ ',\n' if shared else 'WITH ' }}{% for variant in variants %}
{{ variant.name }} AS (
    {{ variant.query | indent(4) }}
){{ '' if loop.last else ',' }}
{% endfor %}
{% if not variants[2:] %}
FROM query_table(if({{ variants[0].condition }}, '{{ variants[0].name }}', '{{ variants[1].name }}'))
{% else %}
FROM query_table(CASE
{% for variant in variants %}
    WHEN {{ variant.condition }} THEN '{{ variant.name }}'
{% endfor %}
END)
{% endif %}
{% endif %}
{% endmacro %}

{# Unless a CTE is MATERIALIZED, DuckDB may plan it anew at each mention, which takes longer than a small log does. #}
{% macro named(name, comment, query) -%}
{{ comment ~ '\n' if comment else '' }}{{ name }} AS MATERIALIZED ({{ '\n    ' ~ query | indent(4) ~ '\n' if '\n' in query or query | length > 100 else query }})
{%- endmacro %}

{# A step that some calls skip. It then gives the table `otherwise`. #}
{% macro optional(query, applies, otherwise) -%}
WITH applied AS (
    {{ query | indent(4) }}
)
FROM query_table(if({{ applies }}, 'applied', {{ otherwise }}))
{%- endmacro %}

{# A check gives at most one row, with its `problem` or NULL. #}
{% macro private(create, uses, query, parameters) %}
{% set link = uses[0] %}
{% set is_check = link.stage.name == 'problem' %}
{% set is_optional = uses | selectattr('when' if is_check else 'otherwise') | list %}
{% set own = link.stage.name | keyword ~ '_table' %}
{% set more = ['applies := true'] + ([] if is_check or own in parameters else ['otherwise := NULL']) %}
{{ link.comment }}
{{ create }} {{ link.private }}({% filter comma_list(taken=link.private | length + 30) %}
{% for parameter in parameters + (more if is_optional else []) %}
    {{ parameter }}
{% endfor %}
{% endfilter %}) AS TABLE
{% if is_check and is_optional %}
WITH applied AS (
    {{ query | indent(4) }}
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));
{% else %}
{{ optional(query, 'applies', own if own in parameters else 'otherwise') if is_optional else query }};
{% endif %}
{% endmacro %}

{% macro fits(kind, value) -%}
{% if kind.needs_unit %}sqlsplit_has_unit({{ value }}, {{ kind.least }})
{%- else %}sqlsplit_is_{{ kind.name | keyword }}({{ value }}, {{ kind.least }})
{%- endif %}
{%- endmacro %}

{% macro problem(argument) -%}
{% set kind, value = argument.kind, argument.name | parameter %}
{% if kind.name == 'flag' %}sqlsplit_must_be_flag({{ argument.name }}, {{ value }})
{%- elif kind.choices %}sqlsplit_must_be_in({{ argument.name }}, {{ value }}, [{{ kind.choices }}])
{%- else %}sqlsplit_must_be_{{ kind | kind_name }}({{ argument.name }}, {{ value }}{{ ', optional := true' if argument.default is none else '' }})
{%- endif %}
{%- endmacro %}

{# An argument of two kinds fills two blanks. The one that it does not fit is NULL. #}
{% macro given(blank) -%}
{% set value = blank.argument | parameter %}
{% if not blank.either %}{{ value }}
{%- elif blank.kind.name == 'share' %}sqlsplit_share({{ value }})
{%- else %}sqlsplit_{{ 'with_unit' if blank.kind.needs_unit else 'count' }}({{ value }})
{%- endif %}
{%- endmacro %}

{# What a stage gets for an argument. #}
{% macro value(blank) -%}
{% set share %}sqlsplit_share({{ blank.argument | parameter }}){% endset %}
{% if blank.kind.name == 'share' %}{{ 'coalesce(' ~ share ~ ', 0)' if blank.either and blank.unset == 0 else share }}
{%- elif blank.kind.timed %}(SELECT {{ blank.name | keyword }}_ticks FROM durations)
{%- else %}{{ given(blank) }}{{ '::BIGINT' if blank.kind.name == 'whole' and not blank.either else '' }}
{%- endif %}
{%- endmacro %}

{% macro call_of(link, indent) -%}
FROM {{ link.private }}({% filter comma_list(indent=indent, taken=link.private | length + (link.cte | length if not indent else 0)) %}
{% for argument in link.arguments %}
    {{ argument }}
{% endfor %}
{% if link.when and (link.otherwise or link.stage.name == 'problem') %}
    applies := {{ link.when }}
{% endif %}
{% if link.otherwise and not link.reads(link.stage.name) %}
    otherwise := {{ link.otherwise }}
{% endif %}
{% endfilter %}){% if link.only_if %} WHERE {{ link.only_if }}{% endif %}
{%- endmacro %}

{% macro cte(link) -%}
{% if link.query %}
{{ named(link.cte, link.comment, optional(link.query, link.when, link.otherwise) if link.otherwise else link.query) }},
{% else %}
{{ link.comment }}
{{ link.cte }} AS {{ 'MATERIALIZED ' if link.stage.stored and link.stage.name not in ROWS else '' }}({{ call_of(link, 0) }}),
{% endif %}
{%- endmacro %}

{# Views are bound here, in the public macro. Inside a private one, a view that calls it would count as a recursion. #}
{% macro source(parameter, cte) -%}
{{ cte }}_csv AS NOT MATERIALIZED (FROM sqlsplit_csv({{ parameter }})),
{{ cte }} AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv({{ parameter }}), '{{ cte }}_csv', {{ parameter }}))),
{%- endmacro %}

{# The first CTEs of a macro that takes a labelled table. #}
{% macro of_split(parameter, rule, needs_time) -%}
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table({{ parameter }})),
{{ caller() if caller is defined else '' -}}
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_source')),
terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', '{{ rule }}', needs_time := {{ needs_time }})),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('input')),
{%- endmacro %}

{# A macro's last lines check its arguments, before DuckDB binds anything else. Since they open with a parameter,
   DuckDB does not look for the private macros until the call. #}
{% macro checked(parameter, result='result') -%}
FROM query_table(CASE WHEN {{ parameter }} IS NULL THEN error('sqlsplit: {{ parameter }} must name a table.') WHEN sqlsplit_require(coalesce(
    {{ caller() | trim | indent(4) }}
)) THEN '{{ result }}' END);
{%- endmacro %}

{# What the column `sqlsplit` keeps of a protocol's own arguments. #}
{% macro own_terms(own) -%}
{'copies': nullif(copies, 'drop')
{%- for name in ['session', 'eligible'] if name in own %}, '{{ name }}': {{ name }}{% endfor %}
{%- if 'fold_in_by' in own %}, 'folds_in': true, 'drawn_context': nullif(fold_in_by = 'random', false){% endif %}}
{%- endmacro %}

{% macro public(create, macro, links, outcomes, needs_time) %}
{% set rule, own = macro.rule, macro.parameters %}
{% set timed = macro.blanks.values() | selectattr('kind.timed') | list %}
{% set checks = links | selectattr('stage.name', '==', 'problem') | list %}
-- {{ macro.summary }}
{{ create }} {{ rule.name | keyword }}({% filter comma_list(taken=50) %}
    source
{% for name, default in own.items() %}
    {{ name | parameter }} := {{ default }}
{% endfor %}
{% endfilter %}) AS TABLE
{% if macro.labelled %}
{{ of_split('source', rule.name | keyword, needs_time) }}
{% for name in ['assigned', 'validation_context'] %}
{% for link in links if link.reads(name) %}
{{ name }} AS (FROM sqlsplit_{{ name }}('labelled')),
{% endfor %}
{% endfor %}
{% else %}
WITH {{ source('source', 'sqlsplit_source') }}
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, {{ rule.name }}, user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := {{ needs_time }}{{ ", adds := 'split'" if macro.kind == 'protocol' else ", adds := 'session_id'" if rule.name == 'sessionize' else '' }}
    {%- for name in ['session', 'eligible'] if name in own %}, {{ name }} := {{ name }}{% endfor %}{{ ', event_cols := "by"' if rule.name == 'dedup' else '' }}
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', {{ rule.name }}, missing, null_words, exact_ids, time_unit, {{ 'keep_dropped' if 'keep_dropped' in own else true }})),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
{% for link in links if link.reads('events_with_rest') %}
{% if loop.first %}
events_with_rest AS NOT MATERIALIZED (FROM sqlsplit_events_with_rest('input')),
{% endif %}
{% endfor %}
{% endif %}
{% if timed %}
durations AS MATERIALIZED (
    SELECT
{% for blank in timed %}
        sqlsplit_{{ 'pause' if blank.name in rule.zeros else blank.kind.name | keyword }}_on(clock, {{ blank.argument }}, {{ given(blank) }}) AS {{ blank.name | keyword }}_ticks{{ '' if loop.last else ',' }}
{% endfor %}
    FROM terms
),
{% endif %}
{% for link in links if link.stage.name != 'problem' %}
{{ cte(link) | trim }}
{% endfor %}
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms){{ ',' if checks or 'frozen' in own else '' }}
{% if 'frozen' in own %}
    (SELECT if(frozen, frozen_problem, NULL) FROM terms){{ ',' if checks else '' }}
{% endif %}
{% for link in checks %}
    ({{ call_of(link, 4) }}){{ '' if loop.last else ',' }}
{% endfor %}
))),
{% if macro.kind == 'protocol' %}
result AS (FROM sqlsplit_label(
    'input', {{ outcomes }}, 'checks', 'terms', {{ rule.name }}, {{ own_terms(own) }},
    {{ OPTIONS }}{{ ', fold := fold' if rule.folds else '' }}
))
{% elif rule.name == 'sessionize' %}
result AS (FROM sqlsplit_add_columns('input', {{ outcomes }}, 'checks', keep_dropped))
{% elif macro.kind == 'cleaning' %}
result AS (FROM sqlsplit_clean('input', {{ outcomes }}, 'checks', keep_dropped
    {{- ", looks_ahead := 'k_core'" if rule.name == 'k_core' else ", looks_ahead := if(keep = 'last', 'dedup', NULL)" if rule.name == 'dedup' else '' }}))
{% elif macro.kind == 'filter' %}
result AS (FROM sqlsplit_relabel('input', {{ outcomes }}, 'checks', 'terms'
    {{- ', drops_cold_items := items' if 'items' in own else ', draws_targets := share IS NOT NULL' if 'share' in own else '' }}))
{% else %}
result AS (FROM sqlsplit_report({{ outcomes }}, 'checks', 'terms'))
{% endif %}
{% call checked('source') %}
{% for argument in macro.arguments if argument.kind.name not in ('column', 'columns', 'text') %}
{{ problem(argument) }}{{ '' if loop.last and macro.labelled else ',' }}
{% else %}
{{ none if macro.labelled else '' }}
{% endfor %}
{% if rule.folds %}
sqlsplit_must('fold', fold, concat('below ', {{ rule.folds | parameter }}), sqlsplit_whole(fold) < sqlsplit_whole({{ rule.folds | parameter }})),
{% endif %}
{{ '' if macro.labelled else 'sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)' }}
{% endcall %}
{% endmacro %}
