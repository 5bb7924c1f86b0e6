{# Seeded draws. Users publish their seeds, so nothing here may ever change its result.

   A draw is the first 15 hex digits of md5('purpose:seed:key'): an even number from 0 to 2^60 that
   no engine, version or thread count can alter. The blank `keys` spells a row's user, item and time
   for it (internal/keys.sql). #}
{% import "internal/dialect.sql" as dialect %}

{% macro number(purpose, seed, key) -%}
{% set keys %}{{ key }}{% endset %}
{% set text -%}
concat_ws(
    ':', '{{ purpose }}', {{ seed }}, {{ keys | indent(4) }}
)
{%- endset %}
{{ dialect.md5_number(text) }}
{%- endmacro %}

{# The key of a row. The user's length keeps ('a:b', 'c') apart from ('a', 'b:c'). #}
{% macro row_key(keys) -%}
length(CAST({{ keys.user }} AS STRING)),
{{ keys.user }}, {{ keys.item }}, {{ keys.time }}
{%- endmacro %}

{# Rows that repeat a key are numbered from 0 in the order of their other columns, `rest`, so that a
   shuffled input draws the same. #}
{% macro occurrence(keys) -%}
ROW_NUMBER() OVER (PARTITION BY user_id, item_id, {{ keys.time }} ORDER BY {{ 'ts, ' if keys.timed else '' }}rest, pos) - 1
{%- endmacro %}

{% macro rows(events_with_rest, keys, seed) -%}
-- Each row, with a seeded draw.
WITH repeated AS (
    SELECT user_id, item_id
    FROM {{ events_with_rest }}
    GROUP BY user_id, item_id, {{ keys.time }}
    HAVING count(*) > 1
),

numbered AS (
    SELECT pos, {{ occurrence(keys) }} AS occurrence
    FROM {{ events_with_rest }} SEMI JOIN repeated USING (user_id, item_id)
)

SELECT pos, user_id, {{ number('row', seed, [row_key(keys), 'coalesce(occurrence, 0)']) }} AS draw
FROM {{ events_with_rest }} LEFT JOIN numbered USING (pos)
{%- endmacro %}
