{# Everything that DuckDB and Spark spell differently. #}

{# The first 15 hex digits of a text's md5, as a whole number below 2^60. #}
{% macro md5_number(text) -%}
{% if spark %}CAST(conv(substr(md5({{ text }}), 1, 15), 16, 10) AS BIGINT)
{%- else %}CAST('0x' || substr(md5({{ text }}), 1, 15) AS BIGINT){% endif %}
{%- endmacro %}

{# Several columns of `source` as one value that sorts by each in turn, with NULL last. One that has
   `categories`, which Spark lacks, sorts in their order. #}
{% macro tuple(columns, categories) -%}
{% if not columns %}0
{%- elif spark %}struct({% for c in columns %}source.{{ c }} IS NULL AS n{{ loop.index }}, source.{{ c }} AS c{{ loop.index }}{% if not loop.last %}, {% endif %}{% endfor %})
{%- else %}struct_pack({% for c in columns %}c{{ loop.index }} := {{ ranked(c, categories.get(c)) }}{% if not loop.last %}, {% endif %}{% endfor %})
{%- endif %}
{%- endmacro %}

{% macro ranked(column, categories) -%}
{% if categories %}CASE source.{{ column }}{% for category in categories %} WHEN {{ category }} THEN {{ loop.index }}{% endfor %} END
{%- else %}source.{{ column }}{% endif %}
{%- endmacro %}

{# Microseconds since 1970 of a date or timestamp; one with no zone is UTC. #}
{% macro micros(column, zoned) -%}
{% if not spark %}epoch_us({{ column }})
{%- elif zoned %}unix_micros({{ column }})
{%- else %}timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({{ column }} AS TIMESTAMP_NTZ))
{%- endif %}
{%- endmacro %}

{% macro timestamp(micros) -%}
{% if spark %}(TIMESTAMP_NTZ '1970-01-01' + INTERVAL '0.000001' SECOND * TRY_CAST({{ micros }} AS BIGINT))
{%- else %}make_timestamp(TRY_CAST({{ micros }} AS BIGINT)){% endif %}
{%- endmacro %}

{# A whole number of up to 38 digits. #}
{% macro wide(number) -%}
CAST({{ number }} AS {% if spark %}DECIMAL(38, 0){% else %}HUGEINT{% endif %})
{%- endmacro %}

{# As a window function: the last `value` that is not NULL. #}
{% macro last_known(value) -%}
{% if spark %}last_value({{ value }}) IGNORE NULLS{% else %}last_value({{ value }} IGNORE NULLS){% endif %}
{%- endmacro %}

{% macro quotient(number, divisor) -%}
{% if spark %}floor({{ number }} / {{ divisor }}){% else %}{{ number }} // {{ divisor }}{% endif %}
{%- endmacro %}

{# A float as DuckDB spells it: the fewest digits that read back as it, with an exponent if it is
   below 1e-04 or from 1e+16. #}
{% macro float_text(number, type) -%}
{% if spark %}CASE WHEN abs({{ number }}) = CAST('inf' AS DOUBLE) THEN IF({{ number }} > 0, 'inf', '-inf') ELSE transform(
    filter(
        transform(sequence(0, 16), places -> format_string(concat('%.', places, 'e'), {{ number }})),
        digits -> CAST(digits AS {{ type }}) = {{ number }}
    ),
    digits -> IF(digits RLIKE 'e(-0[1-4]|[+]0.|[+]1[0-5])$', regexp_replace(CAST(CAST(digits AS DECIMAL(38, 21)) AS STRING), '0+$', ''), digits)
)[0] END
{%- else %}CAST({{ number }} AS STRING){% endif %}
{%- endmacro %}

{# On Spark, bytes as DuckDB spells them: printable ASCII as it is, but for quotes and the backslash,
   and all else like \xFF. #}
{% macro binary_text(bytes) -%}
array_join(transform(
    regexp_extract_all(hex({{ bytes }}), '..', 0),
    pair -> IF(pair BETWEEN '20' AND '7E' AND pair NOT IN ('22', '27', '5C'), CAST(unhex(pair) AS STRING), concat(chr(92), 'x', pair))
), '')
{%- endmacro %}

{# On Spark, a duration as DuckDB spells it: 36:00:00.5. #}
{% macro duration_text(duration) -%}
split_part(CAST(CAST({{ duration }} AS INTERVAL HOUR TO SECOND) AS STRING), chr(39), 2)
{%- endmacro %}
