{# Seeded draws. Users publish their seeds, so nothing here may ever change its result.

   A draw is the first 15 hex digits of md5('purpose:seed:key'): an even number from 0 to 2^60
   that no engine, version or thread count can alter. #}

{% macro number(purpose, seed, key) -%}
{{ dialect.md5_number(sql("concat_ws(':', %s, %s, %s)", purpose, seed, key | sql)) }}
{%- endmacro %}

{# The key of a row. The user's length keeps ('a:b', 'c') apart from ('a', 'b:c'). #}
{% macro row_key(user='user_key', item='item_key') -%}
length(CAST({{ user | sql }} AS STRING)), {{ user | sql }}, {{ item | sql }}, time_key
{%- endmacro %}

{# A draw for each row. Rows that repeat a key are numbered from 0 in the order of their other
   columns, so that a shuffled input draws the same. #}
{% macro rows(events, seed) -%}
SELECT pos, user_id, {{ number('row', seed, sql('%s, occurrence', row_key())) }} AS draw
FROM (
    SELECT
        pos, user_id, user_key, item_key, time_key,
        ROW_NUMBER() OVER (PARTITION BY user_id, item_id, time_key ORDER BY ts, rest, pos) - 1 AS occurrence
    FROM {{ events }}
) AS numbered
{%- endmacro %}

{# Each user or item (`role`), with its number of rows, its first time and a draw. #}
{% macro ids(events, role, seed) -%}
SELECT
    {{ role | sql }}_id,
    count(*) AS size,
    min(ts) AS arrival,
    {{ number(role, seed, sql('min(%s_key)', role | sql)) }} AS draw
FROM {{ events }}
GROUP BY {{ role | sql }}_id
{%- endmacro %}

{# An id that is a decimal, as a draw spells it: 7.00 is 7. #}
{% macro decimal_id(id) -%}
regexp_replace(CAST({{ id }} AS STRING), '[.]0+$', '')
{%- endmacro %}

{# An id that is a float, as a draw spells it: 7.0 is 7. #}
{% macro float_id(id) -%}
CASE WHEN abs({{ id }}) < 9e18 AND {{ id }} = floor({{ id }}) THEN CAST(CAST({{ id }} AS BIGINT) AS STRING) ELSE CAST({{ id }} AS STRING) END
{%- endmacro %}
