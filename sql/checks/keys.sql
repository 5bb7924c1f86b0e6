{# Ids and times that may not be what they seem. A check returns a `problem`; no row is a pass.
   `id` is user_id or item_id, and `column` is what the user calls the key. #}
{% import "internal/keys.sql" as keys %}
{% import "internal/times.sql" as times %}

{% macro quoted(text) %}chr(39), {{ text }}, chr(39){% endmacro %}

{% macro matches(text, pattern) -%}
{% if spark %}{{ text }} RLIKE '{{ pattern }}'{% else %}regexp_matches({{ text }}, '{{ pattern }}'){% endif %}
{%- endmacro %}

{# One pass over ids of text, for a row of each `kind` that it finds:

   word       one of the `words` that programs print for no value
   rounded    a long number as a spreadsheet shows it, such as 1.23457E+15
   total      the label of a row of totals, at the position `last`
   respelled  7.0, or an id with padding or a separate accent: a problem only if it has a twin

   The tests before the patterns are only there because they are quick. #}
{% macro text_ids(events, id, column, words, last) %}
WITH ids AS (
    SELECT CAST({{ id }} AS STRING) AS text, count(*) AS size, max(pos) AS pos FROM {{ events }} GROUP BY {{ id }}
),

kinds AS (
    SELECT text, size, CASE
        WHEN {{ keys.is_among('text', words) }} THEN 'word'
        WHEN text < '!' OR text LIKE '% ' OR text LIKE '%' || chr(0) OR text LIKE '%' || chr(160) THEN 'respelled'
{% if not spark %}
        WHEN nfc_normalize(text) <> text THEN 'respelled'
{% endif %}
        WHEN contains(text, '+') THEN CASE
            WHEN {{ matches('text', '^[0-9]([.,][0-9]+)?(E[+][0-9]{2}|e[+](1[5-9]|[2-9][0-9]))$') }} THEN 'rounded'
        END
        WHEN contains(text, '.0') THEN CASE WHEN {{ matches('text', '^-?[0-9]+[.]0+$') }} THEN 'respelled' END
        WHEN pos = {{ last }} THEN CASE WHEN {{ matches('text', '(?i)^(grand )?(totals?|sum):?$') }} THEN 'total' END
    END AS kind
    FROM ids
)

SELECT kind, concat('The column ', {{ quoted(column) }}, ' holds ', {{ quoted('min(text)') }}, CASE kind
    WHEN 'word' THEN concat(
        ', which may be an id or stand for none. To drop such rows, of which there are ', sum(size),
        ', pass null_words=', {{ quoted("'missing'") }}, '. To keep them, pass null_words=', {{ quoted("'ids'") }}, '.'
    )
    WHEN 'rounded' THEN ', as when a spreadsheet has rounded long ids, so that different ones are now the same. '
        || 'Export the ids as text or, if they are right as they are, pass exact_ids=True.'
    WHEN 'total' THEN ' in its last row. Delete that row of totals or, if it is an id, pass exact_ids=True.'
END) AS problem
FROM kinds
WHERE kind IS NOT NULL
GROUP BY kind
ORDER BY kind
{% endmacro %}

{# Two ids of text that differ only in padding, in a fraction of zeros, or in how Unicode spells an accent. #}
{% macro twin_ids(events, id, column) %}
{% set padding %}' || chr(0) || chr(9) || chr(13) || chr(32) || chr(160) || '{% endset %}
WITH ids AS (SELECT DISTINCT CAST({{ id }} AS STRING) AS text FROM {{ events }}),

trimmed AS (
    SELECT text, regexp_extract({{ 'text' if spark else 'nfc_normalize(text)' }}, '(?s)^[{{ padding }}]*(.*?)[{{ padding }}]*$', 1) AS bare
    FROM ids
)

SELECT concat(
    'The column ', {{ quoted(column) }}, ' holds ', {{ quoted('min(text)') }}, ' and ', {{ quoted('max(text)') }},
    ', which differ only in padding, in a fraction of zeros or in how an accent is stored. ',
    'If they are one id, give it one spelling. If they are two, pass exact_ids=True.'
) AS problem
FROM trimmed
GROUP BY coalesce(nullif(regexp_extract(bare, '^(-?[0-9]+)[.]0+$', 1), ''), bare)
HAVING count(*) > 1
ORDER BY problem
LIMIT 1
{% endmacro %}

{# From 2 ** `bits` on, a float stands for several whole numbers. #}
{% macro float_ids(events, id, column, bits) %}
SELECT concat(
    'The column ', {{ quoted(column) }}, ' holds floats as large as ', max(abs({{ id }})), ', which have lost their last digits, ',
    'so different ids may now be the same. Load the ids as integers or text or, if they are right as they are, pass exact_ids=True.'
) AS problem
FROM {{ events }}
HAVING max(abs({{ id }})) >= power(2, {{ bits }})
{% endmacro %}

{# Times in seconds beside times in milliseconds, or any two units. A clock that counts from 0 also
   passes through the ranges of several units, but it has far more rows between them than in the first. #}
{% macro mixed_units(events, column) %}
WITH units AS (
    SELECT per_second, count(*) AS size, min(ts) AS example
    FROM (SELECT ts, {{ times.unit('ts', 'ts') | indent(4) }} AS per_second FROM {{ events }} WHERE ts >= 315532800) AS placed
    GROUP BY per_second
)

SELECT concat(
    'The time column ', {{ quoted(column) }}, ' holds ', min_by(example, per_second), ' and ', max_by(example, per_second),
    ', which look like times in two units, such as seconds and milliseconds. Convert them to one. ',
    'If they are in one unit, name it with time_unit.'
) AS problem
FROM units
HAVING count(per_second) > 1 AND sum(CASE WHEN per_second IS NULL THEN size ELSE 0 END) <= min_by(size, per_second)
{% endmacro %}

{# What keeps two columns from being a date and a clock. `labels` are the user's names for them. #}
{% macro date_and_clock(source, clock, date, time_of_day, labels) %}
WITH clocks AS (SELECT DISTINCT trim(CAST({{ time_of_day }} AS STRING)) AS text FROM {{ source }})

SELECT concat(
    'The second time column ', {{ quoted(labels[1]) }}, ' holds ', {{ quoted('min(text)') }},
    ', which is not a clock such as 9:00, 21:30:05 or 9:30 PM. Write it so, or name one column with time=...'
) AS problem
FROM clocks
WHERE text <> ''
    AND regexp_replace(text, '^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?$', '') <> ''
    AND regexp_replace(upper(text), '^(0?[1-9]|1[0-2]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?[^0-9A-Z]?[AP][.]?M[.]?$', '') <> ''
HAVING count(*) > 0
UNION ALL
SELECT concat(
    'The first time column ', {{ quoted(labels[0]) }}, ' holds a time of day in ', count(*),
    ' rows, counted in UTC. Give a plain date and then a clock, or name one column with time=...'
)
FROM {{ source }} AS source
WHERE {{ keys.ticks(clock, date, none) }} % {{ 86400 * clock.per_second }} <> 0
HAVING count(*) > 0
{% endmacro %}

{# A row that has a year, a month and so on, which make no date. #}
{% macro date_parts(source, parts, labels) %}
SELECT concat(
    'The time columns ', {{ labels }}, ' hold ', concat_ws(', ', {% for part in parts %}{{ keys.date_part(part) }}{{ ', ' if not loop.last else '' }}{% endfor %}),
    ', which is no date. Give them as numbers, in the order year (of four digits), month, day, hour, minute, second.'
) AS problem
FROM {{ source }} AS source
WHERE {{ keys.from_parts(parts) | indent(4) }} IS NULL
{% for part in parts %}
    AND lower({{ keys.date_part(part) }}) NOT IN ('', 'nan')
{% endfor %}
LIMIT 1
{% endmacro %}
