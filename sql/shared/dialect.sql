{# Everything that DuckDB and Spark spell differently. #}

{# The first 15 hex digits of a text's md5, as a whole number below 2^60. #}
{% macro md5_number(text) -%}
{% if spark %}CAST(conv(substr(md5({{ text }}), 1, 15), 16, 10) AS BIGINT)
{%- else %}CAST('0x' || substr(md5({{ text }}), 1, 15) AS BIGINT){% endif %}
{%- endmacro %}

{% macro error(message) -%}
{% if spark %}raise_error{% else %}error{% endif %}({{ message }})
{%- endmacro %}

{# An aggregate: a time that a group's `n` latest rows do not lie before. Spark has no top-n
   aggregate of values, and prunes ranked windows by itself. #}
{% macro nth_latest(ts, n) -%}
{% if n == 1 %}max({{ ts }})
{%- elif spark or (n is integer and n > 1000) %}min({{ ts }})
{%- elif n is integer %}max({{ ts }}, {{ n }})[-1]
{%- else %}CASE WHEN {{ n }} > 1000 THEN min({{ ts }}) ELSE max({{ ts }}, CAST(least(greatest({{ n }}, 1), 1000) AS BIGINT))[-1] END
{%- endif %}
{%- endmacro %}

{# Several columns as one value that sorts by each in turn, with NULL last. #}
{% macro tuple(columns) -%}
{% if not columns %}0
{%- elif spark %}struct({% for c in columns %}{{ c }} IS NULL AS n{{ loop.index }}, {{ c }} AS c{{ loop.index }}{% if not loop.last %}, {% endif %}{% endfor %})
{%- else %}struct_pack({% for c in columns %}c{{ loop.index }} := {{ c }}{% if not loop.last %}, {% endif %}{% endfor %})
{%- endif %}
{%- endmacro %}

{# Microseconds since 1970 of a date or timestamp; one with no zone is UTC. #}
{% macro micros(column, zoned) -%}
{% if not spark %}epoch_us({{ column }})
{%- elif zoned %}unix_micros({{ column }})
{%- else %}timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({{ column }} AS TIMESTAMP_NTZ))
{%- endif %}
{%- endmacro %}

{% macro timestamp(micros) -%}
{% if spark %}timestampadd(MICROSECOND, CAST({{ micros }} AS BIGINT), TIMESTAMP_NTZ '1970-01-01')
{%- else %}make_timestamp(CAST({{ micros }} AS BIGINT)){% endif %}
{%- endmacro %}

{# A whole number of up to 38 digits. #}
{% macro wide(number) -%}
CAST({{ number }} AS {% if spark %}DECIMAL(38, 0){% else %}HUGEINT{% endif %})
{%- endmacro %}

{% macro quotient(number, divisor) -%}
{% if spark %}floor({{ number }} / {{ divisor }}){% else %}{{ number }} // {{ divisor }}{% endif %}
{%- endmacro %}

{# Each row beside its user's row of `users`, where a condition on both holds. DuckDB would make the
   condition part of the join, which then takes three times as long; one that can raise stays out. #}
{% macro with_user(events, users, condition, columns='*') -%}
SELECT {{ columns | sql }}
FROM (SELECT * FROM {{ events }} INNER JOIN {{ users }} USING (user_id)) AS joined
WHERE {% if spark %}{{ condition | sql }}{% else %}coalesce({{ condition | sql }}, error('a time is missing')){% endif %}
{%- endmacro %}
