{# What a text can mean. Each reading is an expression that gives the typed value, or NULL where
   the text does not fit. DuckDB's casts are lenient ('007', '7.4' and '0x7' all become 7), so
   each stands behind a check of the spelling. #}

{% macro value(reading, column) -%}
{% set text %}{% if reading.trimmed %}trim({{ column }}){% else %}{{ column }}{% endif %}{% endset %}
{% set text %}{% if reading.comma %}translate({{ text }}, ',.', '.,'){% else %}{{ text }}{% endif %}{% endset %}
{{ {
    "integer": integer, "number": number, "thousands": thousands, "boolean": boolean,
    "blank": blank, "id": id, "unpadded_id": unpadded_id, "text": plain, "json_text": json_text,
    "json_id": json_id, "whole_time": whole_time, "double_time": double_time,
    "decimal_time": decimal_time, "iso": iso, "iso_zoned": iso_zoned, "iso_nanos": iso_nanos,
    "zoned_nanos": zoned_nanos, "pattern": pattern, "nested": nested,
}[reading.kind](text, reading) }}
{%- endmacro %}

{# The same for a column in which every text is known to fit or to be missing. #}
{% macro known_value(reading, column) -%}
{% if reading.kind == "integer" %}TRY_CAST({{ column }} AS BIGINT)
{%- elif reading.kind == "number" and not reading.comma %}TRY_CAST(trim({{ column }}) AS DOUBLE)
{%- else %}{{ value(reading, column) }}
{%- endif %}
{%- endmacro %}

{# True for a text that stands for a value, and never true for NULL. DuckDB would turn an IN of
   this length into a join, which need not keep the rows in input order. #}
{% macro present(reading, column) -%}
NOT list_contains([{{ reading.missing }}], trim({{ column }}))
{%- endmacro %}

{% macro plain(text, reading) %}{{ text }}{% endmacro %}

{% macro json_text(text, reading) %}({{ text }} ->> '$'){% endmacro %}

{% macro json_id(text, reading) %}(nullif({{ text }}, 'NaN') ->> '$'){% endmacro %}

{# Until its structure is known, any JSON array or object fits. #}
{% macro nested(text, reading) -%}
CASE WHEN {{ text }}[1] IN ('[', '{') THEN {% if reading.structure %}json_transform({{ text }}, {{ reading.structure }}){% else %}{{ text }}{% endif %} END
{%- endmacro %}

{% macro id(text, reading) -%}
CASE WHEN {{ present(reading, text) }} THEN {{ text }} END
{%- endmacro %}

{% macro unpadded_id(text, reading) -%}
CASE WHEN {{ text }} = trim({{ text }}) AND NOT list_contains([{{ reading.missing }}], {{ text }}) THEN {{ text }} END
{%- endmacro %}

{# A column of nothing but markers stays text: NA may be North America. #}
{% macro blank(text, reading) -%}
CASE WHEN NOT {{ present(reading, text) }} THEN {{ text }} END
{%- endmacro %}

{% macro boolean(text, reading) -%}
CASE lower({{ text }}) WHEN 'true' THEN true WHEN 'false' THEN false END
{%- endmacro %}

{% macro integer(text, reading) -%}
CASE WHEN CAST(TRY_CAST({{ text }} AS BIGINT) AS VARCHAR) = {{ text }} THEN CAST({{ text }} AS BIGINT) END
{%- endmacro %}

{# The same test for a text that is already cast to `number`, with short cuts that spare most
   values their printing. Of the other spellings, only 0x… and 1e2, which is a multiple of 100, can
   be as short as the plain one. #}
{% macro plain_integer(text, number) -%}
CASE
    WHEN strlen({{ text }}) = 1 THEN {{ number }} IS NOT NULL
    WHEN {{ number }} >= CAST('[{% for zeros in range(19) %}{% if zeros %}, {% endif %}{{ 10 ** zeros }}{% endfor %}]' AS BIGINT[])[strlen({{ text }})]
        AND {{ text }} >= '1' AND {{ number }} % 100 <> 0 THEN true
    ELSE CAST({{ number }} AS VARCHAR) = {{ text }}
END
{%- endmacro %}

{# No leading zero, and no more digits than a double prints. The first two branches only spare
   ratings and prices the regular expression. #}
{% macro number(text, reading) -%}
CASE
    WHEN strlen({{ text }}) = 3 AND contains({{ text }}, '.') AND {{ text }} >= '0.'
        THEN TRY_CAST({{ text }} AS DOUBLE)
    WHEN strlen({{ text }}) = 1 THEN TRY_CAST({{ text }} AS DOUBLE)
    WHEN regexp_full_match(trim({{ text }}), '(?i)[+-]?((0|[1-9]\d{0,14})?(\.\d*)?(e[+-]?[0-2]?\d\d?)?|nan|inf|infinity)')
        AND (strlen({{ text }}) <= 18 OR strlen(trim({{ text }}, ' +-0.')) <= 18 OR {{ text }} ILIKE '%e%')
        THEN TRY_CAST(trim({{ text }}) AS DOUBLE)
END
{%- endmacro %}

{% macro thousands(text, reading) -%}
CASE WHEN regexp_full_match({{ text }}, '[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+)') THEN TRY_CAST(replace({{ text }}, ',', '') AS DOUBLE) END
{%- endmacro %}

{% macro whole_time(text, reading) -%}
CASE WHEN regexp_full_match({{ text }}, '[+-]?\d+') THEN TRY_CAST({{ text }} AS BIGINT) END
{%- endmacro %}

{# A double keeps 15 digits, and any longer number that is the shortest spelling of one. #}
{% macro double_time(text, reading) -%}
CASE
    WHEN regexp_full_match({{ text }}, '[+-]?(\d{1,15}|\d*\.\d*)') AND (
        strlen(rtrim({{ text }}, '0')) <= 16 AND strpos({{ text }}, '.') <= 16
        OR rtrim(CAST(TRY_CAST({{ text }} AS DOUBLE) AS VARCHAR), '0') = rtrim({{ text }}, '0')
    ) OR {{ unrounded(text) }} AND abs(TRY_CAST({{ text }} AS DOUBLE)) < 1e15
        THEN TRY_CAST({{ text }} AS DOUBLE)
END
{%- endmacro %}

{# An exponent form that spells out every whole digit, unlike a spreadsheet's 1.7E+09. #}
{% macro unrounded(text) -%}
regexp_full_match({{ text }}, '\d\.\d+[eE]\+?\d+')
        AND (NOT contains({{ text }}, '+') OR strpos({{ text }}, '+') - 4 >= TRY_CAST(split_part({{ text }}, '+', 2) AS INTEGER))
{%- endmacro %}

{% macro decimal_time(text, reading) -%}
CASE WHEN regexp_full_match({{ text }}, '[+-]?\d+(\.\d{0,9}0*)?') THEN TRY_CAST({{ text }} AS DECIMAL(38, 9)) END
{%- endmacro %}

{% macro iso(text, reading) -%}
CASE
    WHEN regexp_full_match({{ text }}, '\d{4}-\d\d-\d\d([T ]\d\d?:\d\d(:\d\d(\.\d{1,6}0*)?)?)?')
        THEN TRY_CAST({{ text }} AS TIMESTAMP)
END
{%- endmacro %}

{% macro iso_zoned(text, reading) -%}
CASE
    WHEN regexp_full_match({{ text }}, '\d{4}-\d\d-\d\d([T ]\d\d?:\d\d(:\d\d([.,]\d{1,6}0*)?)?{{ zone() }})?')
        THEN {{ instant(text) }}
END
{%- endmacro %}

{% macro iso_nanos(text, reading) -%}
CASE WHEN NOT regexp_matches({{ text }}, ':.*[A-Z+-]') THEN {{ zoned_nanos(text, reading) }} END
{%- endmacro %}

{# DuckDB's instants end at microseconds, so the last three digits are added afterwards. #}
{% macro zoned_nanos(text, reading) -%}
CASE
    WHEN regexp_full_match({{ text }}, '\d{4}-\d\d-\d\d([T ]\d\d?:\d\d(:\d\d([.,]\d{1,9}0*)?)?{{ zone() }})?')
        THEN TRY(make_timestamp_ns(
            CAST(rpad(regexp_extract({{ text }}, '[.,]\d{6}(\d{1,3})', 1), 3, '0') AS BIGINT)
            + 1000 * epoch_us({{ instant(text) }})
        ))
END
{%- endmacro %}

{% macro zone() %}( ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?))?{% endmacro %}

{# The session's zone is UTC. The cast wants seconds before a zone, and no space. #}
{% macro instant(text) -%}
coalesce(
            TRY_CAST({{ text }} AS TIMESTAMPTZ),
            TRY_CAST(regexp_replace(
                regexp_replace(replace({{ text }}, ',', '.'), '^(.{11}\d+:\d\d)([^:]|$)', '\1:00\2'), ' ([Z+-])', '\1'
            ) AS TIMESTAMPTZ)
        )
{%- endmacro %}

{# `shape` keeps out what strptime would let in: the year 10 for %Y, and words such as 'epoch'. #}
{% macro pattern(text, reading) -%}
{% set slashed %}CASE WHEN {{ text }} LIKE '%/%/%' THEN {{ text }} ELSE regexp_replace({{ text }}, '^(\d+)[-./](\d+)[-./]', '\1/\2/') END{% endset %}
CASE
    WHEN regexp_matches({{ text }}, {{ reading.shape }})
        THEN try_strptime({{ slashed if reading.any_mark else text }}, [{{ reading.patterns }}])
END
{%- endmacro %}
