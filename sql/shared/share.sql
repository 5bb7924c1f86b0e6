{# Shares in decimal arithmetic: in floats, ceil(100 * 0.07) is 8. #}

{% macro exact(size, share) -%}
CAST({{ size | sql }} AS DECIMAL(14, 0)) * CAST({{ decimal(share) }} AS DECIMAL(23, 22))
{%- endmacro %}

{# A macro's argument may be a float, which means its shortest spelling. #}
{% macro decimal(share) -%}
{% if share is parameter %}TRY_CAST(CAST({{ share }} AS STRING) AS DECIMAL(23, 22)){% else %}{{ share }}{% endif %}
{%- endmacro %}

{% macro check_sum(test, validation) -%}
{% call check.never(sql('%s + %s >= 1', decimal(test), decimal(validation))) %}
'test=', {{ test }}, ' and validation=', {{ validation }}, ' add up to 1 or more, which leaves no train.'
{% endcall %}
{%- endmacro %}

{# Per user: how many rows there are, and how many of them the shares hold out. #}
{% macro per_user(source, test, validation, rounding='ceil', timed=false) -%}
SELECT
    user_id,
{% if timed %}
    CAST(min(ts) AS DOUBLE) AS first_ts,
    CAST(max(ts) AS DOUBLE) AS last_ts,
{% endif %}
    count(*) AS size,
    {{ of('count(*)', test, rounding) }} AS test_size,
    {{ of('count(*)', validation, rounding) }} AS validation_size
FROM {{ source }}
WHERE {{ check.first(check_sum(test, validation)) }}
GROUP BY user_id
{%- endmacro %}

{% macro of(size, share, rounding='ceil') -%}
{% if rounding is parameter %}
CASE {{ rounding }}{% for rule in ['ceil', 'floor', 'round'] %} WHEN {{ rule }} THEN {{ of(size, share, rule) }}{% endfor %} END
{%- else %}
CAST({{ {'ceil': 'ceil', 'floor': 'floor', 'round': 'round'}[rounding] | sql }}({{ exact(size, share) }}) AS BIGINT)
{%- endif %}
{%- endmacro %}

{# One row: how many of the `noun` (the rows of `source`) go to test, and to test or validation. #}
{% macro sizes(source, noun, test, validation) -%}
SELECT test_size, test_size + validation_size AS held_size
FROM (
    SELECT
        count(*) AS size,
        {{ of('count(*)', test) }} AS test_size,
        {{ of('count(*)', validation) }} AS validation_size
    FROM {{ source }}
) AS counted
WHERE {{ check_sum(test, validation) }} AND {% call check.never('size > 0 AND test_size + validation_size >= size') %}
'test=', {{ test }}, ' and validation=', {{ validation }}, ' hold out ', test_size, ' + ', validation_size, ' of ', size, ' ', {{ noun }}, ', which leaves none for train.'
{% endcall %}
{%- endmacro %}
