{# One table macro: checks, then the steps of its template as CTEs, then the user's rows.

   returns   'labels' every row with split and drop_reason; 'kept' the rows that stay; 'sessions'
             those with session_id; 'relabelled' a labelled table again; 'result' the template's #}
{% macro problem(argument) -%}
{% set kind, value = argument.kind, argument.name | name %}
{% set number = sql('sqlsplit_number(%s)', value) %}
{% set bound = (' >= 0' if kind.least == 0 else ' > 0') | sql %}
{% if kind.name == 'column' %}
CASE WHEN {{ value }} IS NOT NULL THEN sqlsplit_unknown(names, {{ argument.name }}, {{ value }}) END
{%- else %}
CASE WHEN {% if argument.default is none %}{{ value }} IS NOT NULL AND {% endif %}(
{%- if kind.name == 'whole' %}{{ number }} >= {{ kind.least }} AND {{ number }} % 1 = 0
{%- elif kind.name == 'share' %}TRY_CAST({{ value }} AS DOUBLE){{ bound }} AND TRY_CAST({{ value }} AS DOUBLE) < 1
{%- elif kind.name == 'duration' %}coalesce({{ number }}, sqlsplit_duration({{ value }})){{ bound }}
{%- elif kind.name == 'instant' %}coalesce({{ number }}, sqlsplit_instant({{ value }})) IS NOT NULL
{%- elif kind.name == 'flag' %}typeof({{ value }}) = 'BOOLEAN'
{%- else %}CAST({{ value }} AS STRING) IN ({{ kind.choices }})
{%- endif %}) IS NOT TRUE
    THEN concat({{ argument.name + ' must be ' + kind.wanted + ', not ' }}, coalesce(CAST({{ value }} AS STRING), 'NULL'), '.') END
{%- endif %}
{%- endmacro %}
{% set takes_labels = returns in ['relabelled', 'result'] %}
-- {{ summary | sql }}
CREATE OR REPLACE TEMP MACRO {{ name | sql }}(
    source,
{% for argument in arguments %}
    {{ argument.name | name }} := {{ none if argument.required else argument.default }},
{% endfor %}
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp'
{%- if not takes_labels %}, ties := 'input'
{%- for argument in options %}, {{ argument.name | sql }} := {{ argument.default }}{% endfor %}
{%- endif +%}
) AS TABLE
{% set tie_rule = 'input' if takes_labels else 'ties' | sql %}
WITH sqlsplit_source AS NOT MATERIALIZED (
    SELECT * FROM query_table(source)
),

sqlsplit_checked AS MATERIALIZED (
    SELECT sqlsplit_type(types, time_col) AS time_type
    FROM (
        SELECT list(column_name) AS names, map(list(lower(column_name)), list(column_type)) AS types
        FROM (DESCRIBE sqlsplit_source)
    )
    WHERE sqlsplit_never(coalesce(
{% for argument in arguments + ([] if takes_labels else options) %}
        {{ problem(argument) | indent(8) }},
{% endfor %}
{% if folds %}
        CASE WHEN fold >= {{ folds | name }} THEN concat('fold counts from 0, so it must be below ', {{ folds | name }}, ', not ', fold, '.') END,
{% endif %}
{% for column in adds + ['sqlsplit_pos'] %}
        CASE WHEN map_contains(types, {{ column }}) THEN {{ name + ' adds the column ' + column + ', and the source has one. Rename it in a view.' }} END,
{% endfor %}
{% if takes_labels %}
        CASE WHEN NOT map_contains(types, 'split') THEN {{ name + ' takes what a protocol macro returns, and the source has no split column.' }} END,
{% endif %}
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col,
{%- if needs_time is boolean %} {{ needs_time }}
{%- else %}{% for argument, value, same in needs_time %}{% if not loop.first %} OR{% endif %} {{ argument | name }} {% if same %}={% else %}<>{% endif %} {{ value }}{% endfor %}
{%- endif %}, {{ tie_rule }})
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_{% if takes_labels %}given{% else %}all{% endif %} AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, {{ session }}, {{ 'split' if takes_labels else none }}, {{ tie_rule }},
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

{% if takes_labels %}
sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_given
    WHERE (
        SELECT sqlsplit_never('The split column holds ''' || min(coalesce(part, 'NULL')) || ''', which is none of ' || concat_ws(', ', {{ part_names }}) || '.')
        FROM sqlsplit_given
        WHERE coalesce(part, '') NOT IN ({{ part_names }})
    )
),

{% else %}
sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        {{ missing | sql | indent(8) }}
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

{% endif %}
{% if timed %}
sqlsplit_clock AS MATERIALIZED (
    SELECT
        dated,
{% for argument in timed %}
        sqlsplit_like(sqlsplit_on_clock(
            {{ argument.name }}, {{ argument.name | name }}, sqlsplit_{{ argument.kind.name | sql }}({{ argument.name | name }}), dated, stated, found
        ), ts) AS {{ argument.name | sql }}_ts,
{% endfor %}
    FROM (
        SELECT
            min(ts) AS ts,
            (SELECT sqlsplit_is_dated(time_type) FROM sqlsplit_checked) AS dated,
            CASE time_unit{% for unit, scale in per_second.items() %} WHEN {{ unit }} THEN {{ scale }}{% endfor %} END AS stated,
            CASE WHEN count(*) = 0 THEN 1 ELSE {{ clock.per_second('ts' | sql) | indent(12) }} END AS found
        FROM sqlsplit_events
    )
),

{% endif %}
{% for step, query in steps.items() %}
{{ step | sql }} AS MATERIALIZED (
    {{ query | sql | indent(4) }}
){% if not loop.last %},{% endif +%}

{% endfor %}
{% if returns == 'result' %}
SELECT * FROM sqlsplit_result ORDER BY part DESC;
{% elif returns == 'labels' %}
SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    {{ parts.part('sqlsplit_outcome') }} AS split,
    {{ parts.reason('sqlsplit_outcome') }} AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, {{ parts.unmarked('outcome') }} AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN {{ 'test is empty: ' + name + ' puts no row there with these arguments.' }} END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;
{% elif returns == 'relabelled' %}
SELECT
    COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos', 'sqlsplit_outcome', 'sqlsplit_part')),
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part ELSE 'dropped' END AS split,
    coalesce(*COLUMNS(lambda c: lower(c) IN ('drop_reason', 'sqlsplit_outcome'))) AS drop_reason
FROM (SELECT pos AS sqlsplit_pos, outcome AS sqlsplit_outcome FROM sqlsplit_result)
RIGHT JOIN sqlsplit_rows USING (sqlsplit_pos)
INNER JOIN (SELECT pos AS sqlsplit_pos, part AS sqlsplit_part FROM sqlsplit_all) USING (sqlsplit_pos)
ORDER BY sqlsplit_pos ASC;
{% elif returns == 'sessions' %}
SELECT * EXCLUDE (sqlsplit_pos)
FROM sqlsplit_rows INNER JOIN (SELECT pos AS sqlsplit_pos, session_id FROM sqlsplit_result) USING (sqlsplit_pos)
ORDER BY sqlsplit_pos ASC;
{% else %}
SELECT * EXCLUDE (sqlsplit_pos)
FROM sqlsplit_rows
WHERE sqlsplit_pos NOT IN (SELECT pos FROM sqlsplit_result UNION ALL SELECT pos FROM sqlsplit_missing)
ORDER BY sqlsplit_pos ASC;
{% endif %}
