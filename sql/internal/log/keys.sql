{# All that any rule may know of a row, under fixed names. The engine reads only what is used.

   pos                           the position in the input
   user_id, item_id, ts          NULL where missing
   user_key, item_key, time_key  the same, as draws spell them
   session_id, tie, rest         the session, the tie columns and all other columns #}
{% macro id(column) -%}
{% if column in floats %}CASE WHEN NOT isnan({{ column }}) THEN {{ column }} END{% else %}{{ column }}{% endif %}
{%- endmacro %}
{% macro id_key(name, column) -%}
{% if column in floats %}{{ draw.float_id(name | sql) }}
{%- elif column in decimals %}{{ draw.decimal_id(name | sql) }}
{%- else %}{{ name | sql }}{% endif %}
{%- endmacro %}
SELECT
    *,
    {{ id_key('user_id', user) }} AS user_key,
    {{ id_key('item_id', item) }} AS item_key,
    {{ clock.key(time.kind, 'ts' | sql) }} AS time_key
FROM (
    SELECT
        {{ rows.position }} AS pos,
        {{ id(user) }} AS user_id,
        {{ id(item) }} AS item_id,
        {{ clock.ticks(time, time_column) }} AS ts,
        {{ id(session) if session else 0 }} AS session_id,
        {{ dialect.tuple(tie_columns) }} AS tie,
        {{ dialect.tuple(other_columns) }} AS rest
    FROM {{ rows.view }}
) AS renamed
