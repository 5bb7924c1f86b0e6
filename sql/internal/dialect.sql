{# Everything that DuckDB and Spark spell differently. #}
{% import "internal/shortcuts.sql" as shortcuts %}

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

{# Such a number modulo 2^60, from 0. DuckDB's own modulo of one is fifty times slower. #}
{% macro low_bits(number) -%}
CAST({% if spark %}pmod({{ number }}, {{ 2 ** 60 }}){% else %}({{ number }}) & {{ 2 ** 60 - 1 }}{% endif %} AS BIGINT)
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

{# A column's name that is also a keyword. #}
{% macro quoted(name) -%}
{% if spark %}`{{ name }}`{% else %}"{{ name }}"{% endif %}
{%- endmacro %}

{# The aggregate for a sum of floats, which DuckDB can make with less rounding. #}
{% macro fsum() -%}
{{ 'sum' if spark else 'fsum' }}
{%- endmacro %}

{# A quotient that the query goes on to discard where the divisor is 0. Spark would raise first. #}
{% macro divided_by(divisor) -%}
/ {% if spark %}nullif({{ divisor }}, 0){% else %}({{ divisor }}){% endif %}
{%- endmacro %}

{% macro list(values='') -%}
{% if spark %}array({{ values }}){% else %}[{{ values }}]{% endif %}
{%- endmacro %}

{# A row for each element of a list. #}
{% macro unnest(list) -%}
{{ 'explode' if spark else 'unnest' }}({{ list }})
{%- endmacro %}

{# A row for each whole number from 1 to `last`. #}
{% macro each_up_to(last) -%}
{% if spark %}explode(sequence(1, {{ last }})){% else %}unnest(range({{ last }})) + 1{% endif %}
{%- endmacro %}

{# A row for `number`, and one for the next. #}
{% macro each_of_two(number) -%}
{% if spark %}explode(array({{ number }}, {{ number }} + 1)){% else %}{{ number }} + unnest([0, 1]){% endif %}
{%- endmacro %}

{# As an aggregate: the values as a list, in the order of `by`, which has no ties. With a `length`, only its end. #}
{% macro sorted_list(value, by, length=none) -%}
{% if spark and length is none %}array_sort(
    collect_list(struct({{ by }} AS place, {{ value }} AS element)),
    (one, other) -> CASE WHEN one.place < other.place THEN -1 WHEN one.place > other.place THEN 1 ELSE 0 END
).element
{%- elif spark %}reverse(slice(reverse({{ sorted_list(value, by) }}), 1, {{ length }}))
{%- elif length is none %}list({{ value }} ORDER BY {{ by }})
{%- else %}list_reverse(max_by({{ value }}, {{ by }}, {{ length }}))
{%- endif %}
{%- endmacro %}

{# A list's elements from place `first` to `last`, counted from 1. #}
{% macro slice(list, first, last) -%}
{% if spark %}slice({{ list }}, CAST({{ first }} AS INTEGER), CAST({{ last }} - ({{ first }}) + 1 AS INTEGER))
{%- else %}{{ list }}[{{ first }}:{{ last }}]{% endif %}
{%- endmacro %}

{# Ends a query: only its first `n` rows by these columns. #}
{% macro first_rows(columns, n) -%}
{% if spark %}ORDER BY {{ columns }} LIMIT {{ n }}{% else %}QUALIFY ROW_NUMBER() OVER (ORDER BY {{ columns }}) <= {{ n }}{% endif %}
{%- endmacro %}

{# A row's place among all by these columns, from 0. Spark would count in one task, so there this is only
   a value that sorts alike, for which `Engine.numbered` then puts the place. #}
{% macro place(columns) -%}
{% if spark %}struct({{ columns }}){% else %}ROW_NUMBER() OVER (ORDER BY {{ columns }}) - 1{% endif %}
{%- endmacro %}

{# A row's place in its part. A DataFrame has no such order, so on Spark this only tells rows apart, and
   no user sees it. #}
{% macro target_id() -%}
{% if spark %}pos{% else %}ROW_NUMBER() OVER (ORDER BY pos) - 1{% endif %}
{%- endmacro %}

{# What stands for the order of `target_id`: on Spark, the user and then the time. #}
{% macro target_order(target_id) -%}
{% if spark %}user_id, moment{% else %}{{ target_id }}{% endif %}
{%- endmacro %}

{# As a subquery: the earliest time in the latest tenth of the rows of `source` that meet the `condition`. #}
{% macro latest_tenth(source, condition) -%}
{% if spark %}
{% set times %}(SELECT ts FROM {{ source }} WHERE {{ condition }}){% endset %}
SELECT min(ts) FROM ({{ shortcuts.ranked_in_ranges(times, ['ts']) }}) AS ranked WHERE 10 * row_rank > 9 * (SELECT count(*) FROM {{ times }})
{%- else %}SELECT quantile_disc(ts, 0.1 ORDER BY ts DESC) FROM {{ source }} WHERE {{ condition }}{% endif %}
{%- endmacro %}

{# Each row's `key`, and the sum of `value` up to its `instant`. Only rows that have a key need be spread over tasks. #}
{% macro running_total(source, key, value, instant, name) -%}
{% if spark %}SELECT * FROM ({{ shortcuts.total_in_ranges(source, key, value, instant, name) }}) AS totals
{%- else %}SELECT {{ key }}, sum({{ value }}) OVER (ORDER BY {{ instant }}) AS {{ name }} FROM {{ source }}{% endif %}
{%- endmacro %}
