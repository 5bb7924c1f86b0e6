{# Every step sees a time as one number, `ts`, so that it is never compared as text or in the
   machine's zone. A clock's `kind` says how that number came about:

   integer, decimal, float   the column's own number
   micros, nanos             a date or timestamp, counted from 1970 in UTC
   none                      the log has no time, and every row has 0
   any                       in a macro, where types are unknown until it is called #}

{% macro ticks(clock, column) -%}
{% if clock.kind == 'integer' %}CAST({{ column }} AS BIGINT)
{%- elif clock.kind == 'decimal' %}CAST({{ column }} AS DECIMAL(38, 9))
{%- elif clock.kind == 'float' %}CASE WHEN NOT isnan({{ column }}) THEN CAST({{ column }} AS DOUBLE) END
{%- elif clock.kind == 'micros' %}{{ dialect.micros(column, clock.zoned) }}
{%- elif clock.kind == 'nanos' %}epoch_ns({{ column }})
{%- else %}CAST(0 AS BIGINT)
{%- endif %}
{%- endmacro %}

{# The time as draws and fingerprints know it: a whole number of billionths, so that 5, 5.0 and
   five seconds after 1970 are one time. A float counts to the nearest millionth. #}
{% macro key(kind, ts) -%}
{% if kind == 'float' %}{{ dialect.wide(sql('floor(%s)', ts)) }} * 1000000000 + CAST(floor(({{ ts }} - floor({{ ts }})) * 1000000 + 0.5) AS BIGINT) * 1000
{%- elif kind == 'decimal' %}{{ dialect.wide(sql('%s * 1000000000', ts)) }}
{%- else %}{{ dialect.wide(ts) }} * {{ {'micros': 1000, 'nanos': 1}.get(kind, 1000000000) }}
{%- endif %}
{%- endmacro %}

{# A time as a message shows it. What may be seconds since 1970 gets its date too. #}
{% macro text(kind, ts) -%}
{% set ts = ts | sql %}
{% if kind == 'any' %}sqlsplit_time_text({{ ts }}, (SELECT dated FROM sqlsplit_clock))
{%- elif kind == 'micros' %}CAST({{ dialect.timestamp(ts) }} AS STRING)
{%- elif kind == 'nanos' %}CAST(make_timestamp_ns(CAST({{ ts }} AS BIGINT)) AS STRING)
{%- elif kind == 'integer' %}concat(CAST({{ ts }} AS STRING), CASE WHEN {{ ts }} BETWEEN 315532800 AND 4133980799 THEN concat(' (', CAST({{ dialect.timestamp(sql('CAST(%s AS BIGINT) * 1000000', ts)) }} AS STRING), ')') ELSE '' END)
{%- else %}CAST({{ ts }} AS STRING)
{%- endif %}
{%- endmacro %}

{# An aggregate: how many of an epoch time's units make a second. It is NULL unless one unit puts
   every time between 1980 and 2100. #}
{% macro per_second(ts) -%}
CASE
{% for scale in [1, 1000, 1000000, 1000000000] %}
    WHEN min({{ ts }}) >= {{ 315532800 * scale }} AND max({{ ts }}) < {{ 4133980800 * scale }} THEN {{ scale }}
{% endfor %}
END
{%- endmacro %}
