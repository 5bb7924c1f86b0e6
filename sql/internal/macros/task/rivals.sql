{# Which items compete: evaluation/candidates.sql, with what evaluation/preparing.py decides in Python.

   Whether a source lists candidates by query or is a catalogue shows only in its columns. So both `candidates`
   and `periods` are made of it, and `restricted` says which of the two counts. #}
{% import "evaluation/candidates.sql" as rules %}
{% import "evaluation/recommendations.sql" as recommended %}
{% import "evaluation/timelines.sql" as lines %}
{% import "internal/keys.sql" as spelling %}
{% import "internal/macros/task/offers.sql" as offers %}

{% macro touched(every_row, part) %}
-- The rows whose items are no negatives. A training example knows only train.
FROM {{ every_row }} WHERE {{ part }} <> 'train' OR part = 'train'
{% endmacro %}

{% macro items(matches) %}
-- A candidate need not be an item of the log, if its id is of the log's kind.
WITH kept AS (
    SELECT given, coalesce(id, CASE
        WHEN typeof(id) IN ('VARCHAR', typeof(given)) OR (contains(typeof(id), 'INT') AND contains(typeof(given), 'INT'))
            THEN TRY(cast_to_type(CAST(given AS STRING), id))
    END) AS id
    FROM {{ matches }}
)

{{ recommended.items('kept', 'none') }}
{% endmacro %}

{% macro restricted(shape, competing) %}
-- Whether each query has candidates of its own.
{% if competing == 'source' %}
SELECT has_user OR named_by IS NOT NULL AS restricted FROM {{ shape }}
{% else %}
SELECT {{ competing }} <> 'all' AS restricted
{% endif %}
{% endmacro %}

{% macro asked(asked, restricted) %}
-- A catalogue is no query's own list.
FROM {{ asked }} WHERE (FROM {{ restricted }})
{% endmacro %}

{% macro each_has_some(asked, queries, restricted, noun) %}
SELECT concat(lacking, ' of the ', size, ' queries have no ', {{ noun }}, '. Were they made for this part?') AS problem
FROM (SELECT count(*) AS size, count(*) - (SELECT count(*) FROM {{ asked }}) AS lacking FROM {{ queries }})
WHERE (FROM {{ restricted }}) AND lacking > 0 AND ({{ noun }} = 'negatives' OR lacking = size)
{% endmacro %}

{% macro candidates(answers, queries, targets, drawn_negatives, lists, asked, items, competing, noun) %}
{% if competing == 'source' %}
{{ rules.listed(lists, asked, items, '(FROM ' ~ targets ~ ' WHERE ' ~ noun ~ " = 'negatives')") }}
{% elif competing == 'drawn' %}
{{ rules.drawn(drawn_negatives, queries, targets) }}
{% else %}
{{ rules.own_rows(answers) }}
{% endif %}
{% endmacro %}

{% macro unseen(candidates, queries, seen, keys) %}
-- The candidates that the query has not seen.
{{ rules.competing(candidates, queries, none, none, seen, keys) }}
{% endmacro %}

{% macro is_dated(type) %}(prefix({{ type }}, 'TIMESTAMP') OR {{ type }} = 'DATE'){% endmacro %}

{% macro bound(entries, column) -%}
SELECT pos, CASE
    WHEN suffix(typeof({{ column }}), '_NS') THEN epoch_ns(TRY_CAST({{ column }} AS TIMESTAMP_NS))
    WHEN suffix(typeof({{ column }}), 'TIME ZONE')
        THEN {{ spelling.time_key('micros', 'epoch_us(TRY_CAST(' ~ column ~ ' AS TIMESTAMPTZ))') }}
    WHEN {{ is_dated('typeof(' ~ column ~ ')') }}
        THEN {{ spelling.time_key('micros', 'epoch_us(TRY_CAST(' ~ column ~ ' AS TIMESTAMP))') }}
    WHEN typeof({{ column }}) IN ('FLOAT', 'DOUBLE')
        THEN {{ spelling.time_key('float', 'approximate') | indent(8) }}
    WHEN typeof({{ column }}) <> 'BOOLEAN'
        THEN {{ spelling.time_key('integer', 'floor(exact)') }} + {{ spelling.time_key('decimal', '(exact - floor(exact))') }}
END AS instant
FROM (
    SELECT *, TRY_CAST({{ column }} AS DOUBLE) AS approximate, TRY_CAST({{ column }} AS DECIMAL(28, 9)) AS exact
    FROM {{ entries }}
)
{%- endmacro %}

{% macro periods(entries, lists, items, restricted) %}
-- The periods in which each item of a catalogue is available.
{% for name, column in [('opened', 'available_from_value'), ('closed', 'available_until_value')] %}
{{ 'WITH ' if loop.first else '' }}{{ name }} AS (
    {{ bound(entries, column) | indent(4) }}
),

{% endfor %}
stock AS (FROM {{ lists }} WHERE NOT (FROM {{ restricted }}))

FROM (
    {{ rules.catalogue('stock', items, 'opened', 'closed') | trim | indent(4) }}
)
{% endmacro %}

{% macro usable_bounds(shape, restricted, labelled) %}
SELECT min(concat(
    field.name, ' holds ', field.type, ', but the log''s time ', if(timed, 'holds ' || type, 'is missing'),
    '. Give both dates, or both numbers in one unit, with CAST or epoch in a view.'
)) AS problem
FROM (SELECT unnest(fields) AS field FROM {{ shape }} WHERE NOT (FROM {{ restricted }}))
CROSS JOIN (SELECT typeof(min(time_value)) AS type, bool_or(ts <> 0) AS timed FROM {{ labelled }})
WHERE field.name IN ('available_from', 'available_until') AND field.type <> '"NULL"' AND NOT (timed AND if(
    {{ is_dated('type') }}, {{ is_dated('field.type') }},
    {{ offers.is_number('field.type') }}
))
{% endmacro %}

{% macro further(candidates, periods) %}
-- The items that compete, which the log may lack.
SELECT item_id FROM {{ candidates }} UNION SELECT item_id FROM {{ periods }}
{% endmacro %}

{% macro seen_lengths(seen, queries) %}
-- How many items each query has seen.
WITH ordered AS (
    {{ lines.timelines(seen, queries, 'item_id', false) | trim | indent(4) }}
)

{{ lines.lengths('ordered') }}
{% endmacro %}

{% macro sizes(queries, every_row, candidates, periods, seen, seen_lengths, restricted, keys, competing, exclude_seen) %}
{% set own, met = rules.sizes(queries, none, candidates, none, none, none, keys), seen if exclude_seen else none %}
{% if competing == 'all' %}
{{ rules.sizes(queries, '(SELECT DISTINCT item_id FROM ' ~ every_row ~ ' WHERE item_id NOTNULL)\n', none, none, met, seen_lengths, keys) }}
{% elif competing == 'source' %}
FROM (
    {{ own | trim | indent(4) }}
) WHERE (FROM {{ restricted }})
UNION ALL
FROM (
    {{ rules.sizes(queries, none, none, periods, met, none, keys) | trim | indent(4) }}
) WHERE NOT (FROM {{ restricted }})
{% else %}
{{ own }}
{% endif %}
{% endmacro %}

{% macro reachable(targets, queries, candidates, periods, seen, restricted, keys, competing, exclude_seen) %}
-- The targets that compete.
{% set met = seen if exclude_seen else none %}
{% if competing != 'all' %}
FROM {{ targets }} SEMI JOIN {{ candidates }} USING (query_index, item_id)
{% endif %}
{% if competing == 'source' %}
UNION ALL
{% endif %}
{% if competing in ('all', 'source') %}
{{ rules.competing(targets, queries, none, periods if competing == 'source' else none, met, keys) }}
{% endif %}
{% endmacro %}
