{# All that a rule knows of a row, and how draws spell it.

   A time is one number, `ts`, so that it is never compared as text or in the machine's zone. A
   clock's `kind` says how that number came about:

   integer, decimal, float   the column's own number
   micros, nanos             a date or timestamp, counted from 1970 in UTC
   position                  the log has no time but is ordered, and every row has its `pos`
   none                      the log has no time, and every row has 0 #}
{% import "internal/dialect.sql" as dialect %}

{% macro present(column, floats) -%}
{% if column in floats %}CASE WHEN NOT isnan(source.{{ column }}) THEN source.{{ column }} END{% else %}source.{{ column }}{% endif %}
{%- endmacro %}

{# The microseconds since midnight of a clock such as 9:00, 21:30:05.5 or 11:05 PM. With AM or PM, 12:05
   is five minutes into that half of the day. #}
{% macro since_midnight(column) -%}
{% set text %}upper(trim(CAST(source.{{ column }} AS STRING))){% endset %}
{% set digits %}nullif(regexp_extract({{ text }}, '^[0-9:]+([.][0-9]+)?', 0), ''){% endset %}
{% set moment %}TRY_CAST('1970-01-01 ' || {{ digits }} AS {{ 'TIMESTAMP_NTZ' if spark else 'TIMESTAMP' }}){% endset %}
(
        {{ dialect.micros(moment, false) }}
            % CASE WHEN {{ text }} LIKE '%M%' THEN 43200000000 ELSE 86400000000 END
        + CASE WHEN {{ text }} LIKE '%P%' THEN 43200000000 ELSE 0 END
    )
{%- endmacro %}

{# The time of columns that hold a year, a month, a day and perhaps an hour, a minute and a second, or
   NULL. A whole number may be a float, as in a frame's column that has gaps. #}
{% macro from_parts(parts) -%}
{% set marks = ['-', '-', ' ', ':', ':', ''] %}
TRY_CAST(
{% for mark in marks %}
{% set digits = '[0-9]{4}' if loop.first else '[0-9]+([.][0-9]+)?' if loop.last else '[0-9]+' %}
    {{ '' if loop.first else '|| ' }}{% if loop.index <= parts | length %}nullif(regexp_extract({{ date_part(parts[loop.index0]) }}, '^({{ digits }})([.]0*)?$', 1), ''){% else %}'0'{% endif %} || '{{ mark }}'
{% endfor %}
    AS {{ 'TIMESTAMP_NTZ' if spark else 'TIMESTAMP' }}
)
{%- endmacro %}

{% macro date_part(column) %}trim(CAST(source.{{ column }} AS STRING)){% endmacro %}

{% macro only_user() %}CAST(0 AS BIGINT){% endmacro %}

{% macro with_key(rows, names, position, column, value) %}
-- The input, with a column for a key that it lacked.
SELECT
{% for label, name in rows.names.items() %}
    source.{{ name }} AS {{ names[label] }},
{% endfor %}
    {{ value | indent(4) }} AS {{ names[column] }},
    source.{{ rows.position }} AS {{ position }}
FROM {{ rows.view }} AS source
{% endmacro %}

{% macro ticks(clock, column, position) -%}
{% set time %}source.{{ column }}{% endset %}
{% if clock.kind == 'integer' %}CAST({{ time }} AS BIGINT)
{%- elif clock.kind == 'decimal' %}CAST({{ time }} AS DECIMAL(38, 9))
{%- elif clock.kind == 'float' %}CASE WHEN NOT isnan({{ time }}) THEN CAST({{ time }} AS DOUBLE) END
{%- elif clock.kind == 'micros' %}{{ dialect.micros(time, clock.zoned) }}
{%- elif clock.kind == 'nanos' %}epoch_ns({{ time }})
{%- elif clock.kind == 'position' %}source.{{ position }}
{%- else %}CAST(0 AS BIGINT)
{%- endif %}
{%- endmacro %}

{# `values` and `tuples` are further columns under our names: one of the user's each, or several.
   With `time_of_day`, `time` is only the date. `categories` gives the order of some tie columns.
   A column `kept` can take the place of the `removed` rows. #}
{% macro events(source, position, user, item, time, time_of_day, clock, floats, values, tuples, categories, removed, kept=none) %}
-- The keys of the rows{{ ' that are left' if removed else '' }}, under the names that the rules use.
SELECT
    source.{{ position }} AS pos,
    {{ present(user, floats) }} AS user_id,
    {{ present(item, floats) }} AS item_id,
{% for name, column in values.items() %}
    {{ present(column, floats) }} AS {{ name }},
{% endfor %}
{% for name, columns in tuples.items() %}
{% if name == 'event_key' %}
    CASE WHEN {% for column in columns %}{{ present(column, floats) }} IS NULL THEN NULL{{ ' WHEN ' if not loop.last else '' }}{% endfor %} ELSE {{ dialect.tuple(columns, {}) }} END AS event_key,
{% else %}
    {{ dialect.tuple(columns, categories if name == 'tie' else {}) }} AS {{ name }},
{% endif %}
{% endfor %}
    {{ ticks(clock, time, position) }}{% if time_of_day %} + {{ since_midnight(time_of_day) }} * {{ clock.per_second // 10 ** 6 }}{% endif %} AS ts
FROM {{ source }} AS source
{% for step in removed %}
ANTI JOIN {{ step }} ON source.{{ position }} = {{ step }}.pos
{% endfor %}
{% if kept %}
WHERE source.{{ kept }}
{% endif %}
{% endmacro %}

{# DuckDB would make a join of so long an IN. Its test of the length is only there because it is quick. #}
{% macro is_among(text, words) -%}
{% if spark %}{{ text }} IN ({{ words }})
{%- else %}CASE WHEN strlen({{ text }}) <= {{ words | map('length') | max }} THEN list_contains([{{ words }}], {{ text }}) END
{%- endif %}
{%- endmacro %}

{% macro without_words(events, ids, words) %}
-- The keys, in which a word that stands for no id is NULL.
SELECT
    pos,
{% for id in ['user_id', 'item_id'] %}
{% if id in ids %}
    CASE WHEN {{ is_among('CAST(' ~ id ~ ' AS STRING)', words) }} THEN NULL ELSE {{ id }} END AS {{ id }},
{% else %}
    {{ id }},
{% endif %}
{% endfor %}
    ts
FROM {{ events }}
{% endmacro %}

{# One filter a branch lets the engine answer from a file's statistics. #}
{% macro missing(events) %}
-- Drop the rows with no user, item or time, under the first that they lack.
SELECT pos, 'missing_user' AS outcome FROM {{ events }} WHERE user_id IS NULL
UNION ALL
SELECT pos, 'missing_item' FROM {{ events }} WHERE item_id IS NULL AND user_id IS NOT NULL
UNION ALL
SELECT pos, 'missing_time' FROM {{ events }} WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
{% endmacro %}

{# An id as draws and fingerprints spell it: as DuckDB's text for it, but 7.0 and 7.00 are 7. #}
{% macro id_key(kind, id) -%}
{% if kind in ('float', 'double') %}CASE
    WHEN abs({{ id }}) < 9e18 AND {{ id }} = floor({{ id }})
        THEN CAST(CAST({{ id }} AS BIGINT) AS STRING)
    ELSE {{ dialect.float_text(id, 'FLOAT' if kind == 'float' else 'DOUBLE') }}
END
{%- elif kind == 'fraction' and spark %}regexp_replace({{ id_key('decimal', id) }}, '(?<=^|^-)0', '')
{%- elif kind in ('decimal', 'fraction') %}regexp_replace(CAST({{ id }} AS STRING), '[.]0+$', '')
{%- elif kind == 'nanos' %}CAST(make_timestamp_ns(epoch_ns({{ id }})) AS STRING) || '+00'
{%- elif kind == 'instant' %}CAST({{ dialect.timestamp(dialect.micros(id, true)) }} AS STRING) || '+00'
{%- elif kind == 'binary' and spark %}{{ dialect.binary_text(id) }}
{%- elif kind == 'duration' and spark %}{{ dialect.duration_text(id) }}
{%- else %}{{ id }}
{%- endif %}
{%- endmacro %}

{# The same as text, for an id whose type is known only when the query runs, as in a SQL macro. #}
{% macro any_id_key(id) -%}
CASE
{% for kind, type in [('float', 'FLOAT'), ('double', 'DOUBLE')] %}
    WHEN typeof({{ id }}) = '{{ type }}' THEN {{ id_key(kind, 'TRY_CAST(' ~ id ~ ' AS ' ~ type ~ ')') | indent(4) }}
{% endfor %}
    WHEN regexp_matches(typeof({{ id }}), '^TIMESTAMP(TZ_NS| WITH TIME ZONE)$')
        THEN {{ id_key('instant', 'TRY_CAST(' ~ id ~ ' AS TIMESTAMPTZ)') }}
    WHEN prefix(typeof({{ id }}), 'DECIMAL') THEN {{ id_key('decimal', id) }}
    ELSE CAST({{ id }} AS STRING)
END
{%- endmacro %}

{# A time as they spell it: a whole number of billionths, so that 5, 5.0 and five seconds after 1970
   are one time. A float counts to the nearest millionth, and one too large to spell is left out. #}
{% macro time_key(kind, ts='ts') -%}
{% set whole %}floor({{ ts }}){% endset %}
{% set billionths %}{{ ts }} * 1000000000{% endset %}
{% if kind == 'float' %}CASE WHEN abs({{ ts }}) < 1e29 THEN {{ dialect.wide(whole) }} * 1000000000
    + CAST(floor(({{ ts }} - {{ whole }}) * 1000000 + 0.5) AS BIGINT) * 1000 END
{%- elif kind == 'position' %}{{ dialect.wide(ts) }} * 0
{%- elif kind == 'decimal' %}{{ dialect.wide(billionths) }}
{%- else %}{{ dialect.wide(ts) }} * {{ {'micros': 1000, 'nanos': 1}.get(kind, 1000000000) }}
{%- endif %}
{%- endmacro %}
