{# How rows are put in order. #}
{% import "shared/draw.sql" as draw %}
{% import "internal/shortcuts.sql" as shortcuts %}

{# The blank `recency`: one value that grows along a user's rows. It is the time, then what the
   reading option `ties` says, then the position in the input.

   input     nothing but the position
   reversed  the position, backwards, for a log that runs newest first
   columns   the user's tie columns, held in `tie`
   hash      a seeded draw, then all other columns, held in `tie`, so a shuffle changes nothing #}
{% macro recency(ties, keys, seed, position='pos') -%}
{% if ties == 'input' %}(ts, {{ position }})
{%- elif ties == 'reversed' %}(ts, -{{ position }})
{%- elif ties == 'columns' %}(ts, tie, {{ position }})
{%- else %}(ts, {{ draw.number('tie', seed, draw.row_key(keys)) }}, tie, {{ position }})
{%- endif %}
{%- endmacro %}

{# The rows of `source`, each with its `row_rank` among all of them by `columns`, of which the first
   is a number. Spark would sort them in one task, so it gets the same ranks in pieces. #}
{% macro ranked(source, columns) -%}
{% if spark %}{{ shortcuts.ranked_in_ranges(source, columns) }}
{%- else %}SELECT *, ROW_NUMBER() OVER (ORDER BY {{ columns }}) AS row_rank FROM {{ source }}
{%- endif %}
{%- endmacro %}

{# What orders a user's rows in a DataFrame with no time. #}
{% macro by_item(recency) -%}
(item_id, {{ recency }})
{%- endmacro %}

{# The blank `moment`: a `recency` of several values as one that a table can hold. #}
{% macro moment(recency) -%}
{% if spark %}{{ recency }}{% else %}create_sort_key({{ recency }}, 'ASC NULLS LAST'){% endif %}
{%- endmacro %}
