{# The order of one user's rows: by time, then as `ties.rule` says, then by input position.

   input     position alone
   columns   the user's tie columns, held in `tie`
   hash      a draw, then the other columns in `rest`, so that a shuffle changes nothing

   Where there is no input order, a step runs under two opposite `ties.probe` orders, and its
   result counts only if they agree. #}

{% macro by_time(ties, latest_first=false) -%}
{% set way = (' DESC' if latest_first else '') | sql %}
{% set hash = draw.number('tie', ties.seed, draw.row_key()) %}
ts{{ way }}
{%- if ties.rule is parameter %}, CASE WHEN {{ ties.rule }} = 'hash' THEN {{ hash }} END{{ way }}, CASE WHEN {{ ties.rule }} = 'hash' THEN rest END{{ way }}, tie{{ way }}
{%- elif ties.rule == 'hash' %}, {{ hash }}{{ way }}, rest{{ way }}
{%- elif ties.rule == 'columns' %}, tie{{ way }}
{%- endif %}
{%- if ties.probe %}
{%- set way = (' DESC' if latest_first != (ties.probe == 'backward') else '') | sql %}, session_id{{ way }}, item_id{{ way }}, pos{{ way }}
{%- else %}, pos{{ way }}
{%- endif %}
{%- endmacro %}

{% macro latest_first(ties) %}{{ by_time(ties, true) }}{% endmacro %}

{# The columns that a stored step must carry to be ordered later. #}
{% macro columns(ties) -%}
pos, user_id, item_id, session_id, ts
{%- if ties.rule is maybe('hash') %}, user_key, item_key, time_key, rest{% endif %}
{%- if ties.rule is maybe('columns') %}, tie{% endif %}
{%- endmacro %}
