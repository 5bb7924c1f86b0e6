{# What durations and instants mean, for Python and the macros alike, and how times are shown. #}
{% import "internal/dialect.sql" as dialect %}

{% set NANOSECONDS = {
    'ns': 1,
    'us|microseconds?': 10 ** 3,
    'ms|milliseconds?': 10 ** 6,
    's|sec|seconds?': 10 ** 9,
    'min|minutes?': 60 * 10 ** 9,
    '[hH]|hours?': 3600 * 10 ** 9,
    '[dD]|days?': 86400 * 10 ** 9,
    '[wW]|weeks?': 604800 * 10 ** 9,
} %}

{# The seconds in a text such as '1h 30min', or NULL. An INTERVAL stops at microseconds, so it reads
   only the other spellings. Months and all that is made of them have no one length, and `m` could be
   minutes or months. #}
{% macro duration(text) -%}
0.000000001 * TRY_CAST(coalesce(
    CASE WHEN regexp_full_match({{ text }}, '\s*(\d+(\.\d+)?\s*[A-Za-z]+\s*)+') THEN list_reduce(
        list_transform(regexp_extract_all({{ text }}, '[\d.]+\s*[A-Za-z]+'), lambda amount: CASE
{% for unit, length in NANOSECONDS.items() %}
            WHEN regexp_full_match(amount, '[\d.]+\s*({{ unit }})') THEN {{ length }}
{% endfor %}
        END::DECIMAL(15, 0) * TRY_CAST(regexp_extract(amount, '[\d.]+') AS DECIMAL(23, 9))),
        lambda total, amount: total + amount
    ) END,
    CASE WHEN NOT regexp_matches({{ text }}, '(?i)mon|y[er]|\d *y|qua|dec|cen|millen|mils?\b|\d *[mc]\b')
        THEN CAST(epoch_us(TRY_CAST({{ text }} AS INTERVAL)) AS HUGEINT) * 1000
    END
) AS DECIMAL(38, 0))
{%- endmacro %}

{# The seconds from 1970 to a text such as '2021-03-01T10:00+02:00', or NULL. With no zone it is UTC.
   Any form of ISO 8601 is taken apart here, to the nanosecond; DuckDB reads the other spellings, but
   only a zone that is an offset or a place. It would skip any other word, or take BST for Bangladesh's. #}
{% macro instant(text) -%}
list_transform(
    [regexp_extract(
        trim({{ text }}),
        '^(\d{4}-?(?:W\d\d(?:-?\d)??|\d\d-?\d\d))(?:\D([01]\d|2[0-3]):?([0-5]\d)?:?([0-5]\d)?(?:[.,](\d+))?'
            || ' ?(?:Z|([+-])(\d\d):?(\d\d)?:?(\d\d)?)?)?$',
        ['day', 'hour', 'minute', 'second', 'fraction', 'sign', 'zone_hour', 'zone_minute', 'zone_second']
    )],
    lambda iso: coalesce(
        epoch_us(try_strptime(rpad(replace(iso['day'], '-', ''), 8, '1'), ['%Y%m%d', '%GW%V%u'])) // 1000000
            * CASE WHEN iso['day'] <> '' THEN 1 END
            + {{ clock("iso['hour']", "iso['minute']", "iso['second']") }}
            - CAST(iso['sign'] || '1' AS INTEGER)
                * ({{ clock("iso['zone_hour']", "iso['zone_minute']", "iso['zone_second']") }})
            + CAST('0.' || iso['fraction'] || '0' AS DECIMAL(10, 9)),
        0.000001 * CASE
            WHEN regexp_full_match({{ text }}, '(?i)[^:]*(:[\d:.]+( UTC| GMT| Z)?)?\s*')
                THEN epoch_us(TRY_CAST({{ text }} AS TIMESTAMP))
            WHEN regexp_matches({{ text }}, ':[\d.]+( ?(Z|(UTC|GMT)?[+-]\d\d(:?\d\d){0,2})| \w+/[\w/+-]+)\s*$')
                THEN epoch_us(TRY_CAST({{ text }} AS TIMESTAMPTZ))
        END
    )
)[1]
{%- endmacro %}

{% macro clock(hours, minutes, seconds) -%}
('0' || {{ hours }})::INT * 3600 + ('0' || {{ minutes }})::INT * 60 + ('0' || {{ seconds }})::INT
{%- endmacro %}

{% macro seconds(kind, text) %}
SELECT {{ duration(text) if kind == 'duration' else instant(text) }} AS seconds
{% endmacro %}

{# An aggregate: how many of an epoch time's units make a second. It is NULL unless one unit puts
   every time between 1980 and 2100, and for what reads as a date and an hour, like 2021013023. #}
{% macro per_second(ts) -%}
CASE
    WHEN {{ is_date_and_hour('min(' ~ ts ~ ')') | indent(4) }} AND {{ is_date_and_hour('max(' ~ ts ~ ')') | indent(4) }} THEN NULL
    ELSE {{ unit('min(' ~ ts ~ ')', 'max(' ~ ts ~ ')') | indent(4) }}
END
{%- endmacro %}

{% macro unit(first, last) -%}
CASE
{% for scale in [1, 1000, 1000000, 1000000000] %}
    WHEN {{ first }} >= {{ 315532800 * scale }} AND {{ last }} < {{ 4133980800 * scale }} THEN {{ scale }}
{% endfor %}
END
{%- endmacro %}

{% macro is_date_and_hour(number) -%}
regexp_replace(
    CAST({{ number }} AS STRING), '^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([01][0-9]|2[0-3])([.]0*)?$', ''
) = ''
{%- endmacro %}

{% macro extremes(events) %}
SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM {{ events }}
{% endmacro %}

{% macro span(events) %}
SELECT
    min(ts) AS first_ts,
    max(ts) AS last_ts,
    {{ per_second('ts') | indent(4) }} AS per_second
FROM {{ events }}
{% endmacro %}

{# A time as a message shows it. `per_second` is NULL unless the column holds dates; a number that may
   be seconds since 1970 gets its date too. #}
{% macro spelled(ts, per_second) -%}
{% set micros %}{{ ts }} * (1e6 / {{ per_second }}){% endset %}
{% set guessed %}{{ ts }} * 1e6{% endset %}
CASE
    WHEN {{ per_second }} IS NOT NULL THEN CAST({{ dialect.timestamp(micros) }} AS STRING)
    ELSE concat(
        regexp_replace(CAST({{ ts }} AS STRING), '[.]0*$', ''),
        CASE WHEN {{ ts }} BETWEEN 315532800 AND 4133980799
            THEN ' (' || CAST({{ dialect.timestamp(guessed) }} AS STRING) || ')' ELSE ''
        END
    )
END
{%- endmacro %}

{% macro text(ts, per_second) -%}
{{ helper('time_text', ts, per_second) if helper is defined else spelled(ts, per_second) }}
{%- endmacro %}
