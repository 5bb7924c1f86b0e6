{# What a model knows when it predicts for `part`. Histories, the filters and the audit share this. #}

{# Whether no history holds a row to which the protocol gave this `outcome`, whatever a filter calls it since.
   That is a copy of a scored row, and what it held out for a later part.
   If histories are `frozen`, it is also what it held out for
   this part, and the gap before it, but for the context that new users are to `fold_in`. #}
{% macro hidden(outcome, part, frozen, fold_in) -%}
{{ helper('hidden', outcome, "'" ~ part ~ "'", frozen, fold_in) if helper is defined else hidden_if(outcome, part, frozen, fold_in) }}
{%- endmacro %}

{% macro hidden_if(outcome, part, frozen, fold_in) -%}
{% set for_test %}{{ outcome }} IN ('test', 'context', 'after_target', 'straddling', 'gap', 'duplicate', 'validation_duplicate'){% endset %}
{% if part == 'train' %}({{ for_test }} OR {{ outcome }} LIKE 'validation%')
{%- elif part == 'validation' and frozen %}({{ for_test }} OR {{ outcome }} LIKE 'validation%'{% if fold_in %} AND {{ outcome }} <> 'validation_context'{% endif %})
{%- elif part == 'validation' %}{{ for_test }}
{%- elif frozen %}({{ for_test }}{% if fold_in %} AND {{ outcome }} <> 'context'{% endif %})
{%- else %}{{ outcome }} IN ('duplicate', 'validation_duplicate')
{%- endif %}
{%- endmacro %}

{# One of two expressions. A macro reads the flag from its table, so there SQL decides. #}
{% macro either(flag, yes, no) -%}
{% if helper is defined %}if({{ flag }}, {{ yes }}, {{ no }}){% else %}{{ yes if flag else no }}{% endif %}
{%- endmacro %}

{# A row is history if it is `earlier` than the user's first scored row. Where time does not say,
   since the log has none or the context was `drawn`, history is the train and context rows. #}
{% macro known(earlier, drawn) -%}
{{ either(drawn, "part IN ('train', 'context')", earlier) }}
{%- endmacro %}

{# Over one user's rows: whether a model knows them when it predicts for `part`. It does through train,
   or through a `context` row that is `drawn`, or else no later than their first scored row. #}
{% macro knows_user(part, context, drawn) -%}
{% set in_time %}min(CASE WHEN {{ context }} THEN ts END) <= min(CASE WHEN part = {{ part }} THEN ts END){% endset %}
bool_or(part = 'train') OR {{ either(drawn, 'bool_or(' ~ context ~ ')', in_time) }}
{%- endmacro %}
