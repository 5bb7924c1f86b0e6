{% import "shared/known.sql" as known %}
{% macro pick(column, absent) %}COLUMNS(lambda c: lower(c) = '{{ column }}' OR c = '{{ absent }}'){% endmacro %}
-- Reading a labelled table: its columns, and then the fields of its column `sqlsplit`. If it has no such column, they
-- are NULL, so that the query binds and the plain message below is what the caller sees.
{{ create }} sqlsplit_split(source_table) AS TABLE
WITH found AS (
    SELECT
        *,
        {{ pick('split', 'sqlsplit_no_text') }} AS sqlsplit_part_value,
        {{ pick('drop_reason', 'sqlsplit_no_text') }} AS sqlsplit_reason_value,
        {{ pick('sqlsplit', 'sqlsplit_blank') }} AS sqlsplit_value
    FROM (
        SELECT *, CAST(NULL AS STRING) AS sqlsplit_no_text, CAST(NULL AS STRUCT(
            format TINYINT, user_id BIGINT, item_id BIGINT, time BIGINT, pos BIGINT, tie BIGINT, session_id BOOLEAN, assigned STRING,
            fold INTEGER, terms STRING
        )) AS sqlsplit_blank
        FROM query_table(source_table)
    )
),
typed AS (
    SELECT *, struct_extract(
        {'true': sqlsplit_value, 'false': sqlsplit_blank}, regexp_matches(typeof(sqlsplit_value), '^STRUCT.*format.*assigned.*terms')::STRING
    ) AS sqlsplit_state
    FROM found
)
SELECT
    COLUMNS(lambda c: NOT prefix(c, 'sqlsplit_') OR c = 'sqlsplit_state'),
    CAST(sqlsplit_part_value AS STRING) AS sqlsplit_part,
    CAST(sqlsplit_reason_value AS STRING) AS sqlsplit_reason,
    {% filter comma_list(taken=200) %}
{% for name in ['format', 'user_id', 'item_id', 'time', 'pos', 'tie', 'session_id', 'assigned', 'fold', 'terms'] %}
    sqlsplit_state['{{ name }}'] AS sqlsplit_{{ name }}
{% endfor %}
{% endfilter %}
FROM typed;

-- Every row of it, under the names that the rules use.
{{ create }} sqlsplit_every_row(input_table) AS TABLE
SELECT
    sqlsplit_pos AS pos, sqlsplit_user_id AS user_id, sqlsplit_item_id AS item_id, sqlsplit_time AS own_time,
    sqlsplit_ticks(sqlsplit_time) AS ts, sqlsplit_tie AS tie, sqlsplit_session_id AS session_id,
    sqlsplit_part AS part, sqlsplit_reason AS reason, sqlsplit_assigned AS assigned, contains(coalesce(sqlsplit_terms, ''), '"folds_in":true') AS folds_in
FROM query_table(input_table);

-- The rows that cleaning kept.
{{ create }} sqlsplit_labelled(input_table) AS TABLE
FROM sqlsplit_every_row(input_table) WHERE assigned IS NOT NULL;

-- What the protocol said of the rows that it kept out of train.
{{ create }} sqlsplit_assigned(labelled_table) AS TABLE
SELECT pos, if(part IN ('validation', 'test'), part, assigned) AS outcome
FROM query_table(labelled_table)
WHERE part IN ('validation', 'test') OR (part <> 'train' AND assigned <> 'train');

-- Whether no history of this part holds a row to which the protocol gave this outcome.
{{ create }} sqlsplit_hidden(outcome, _part, _frozen, _folds_in) AS CASE
    WHEN _part = 'train' THEN {{ known.hidden_if('outcome', 'train', false, false) }}
{% for part in ['validation', 'test'] %}
    WHEN _part = '{{ part }}' AND NOT _frozen THEN {{ known.hidden_if('outcome', part, false, false) }}
    WHEN _part = '{{ part }}' AND _folds_in THEN {{ known.hidden_if('outcome', part, true, true) }}
    WHEN _part = '{{ part }}' THEN {{ known.hidden_if('outcome', part, true, false) }}
{% endfor %}
END;

{{ create }} sqlsplit_validation_context(labelled_table) AS TABLE
SELECT pos FROM query_table(labelled_table) WHERE part = 'context' AND assigned NOT IN ('test', 'context');

-- One row: the terms that the table remembers, and any `problem` with it.
{{ create }} sqlsplit_split_terms(input_table, rule, needs_time) AS TABLE
SELECT
    first(sqlsplit_terms) AS json,
    typeof(first(sqlsplit_time)) <> 'BOOLEAN' AS has_times,
    has_times AND (json ->> 'ties') IS NULL AS checks_ties,
    if(has_times, coalesce(json ->> 'copies', 'drop'), 'keep') AS copies,
    NOT has_times OR (json ->> 'drawn_context') IS NOT NULL AS drawn_context,
{% for flag in ['eligible', 'folds_in', 'warm'] %}
    (json ->> '{{ flag }}') IS NOT NULL AS {{ 'has_eligible' if loop.first else flag }},
{% endfor %}
    CASE
        WHEN count(sqlsplit_format) < count(*) THEN concat(
            rule, ' takes what a protocol returns, with its struct column sqlsplit, and this table lacks it. If another tool or an ',
            'earlier release made the labels, or they went through a CSV, pass the table through from_column first.'
        )
        WHEN max(sqlsplit_format) > 1 THEN 'A later release of sqlsplit made this table. Load its macros.'
        WHEN min(sqlsplit_fold) < max(sqlsplit_fold) OR count(*) > max(sqlsplit_pos) + 1 THEN concat(
            rule, ' takes one split, and this table holds several folds or splits. Give it one at a time, as in a view ',
            'with WHERE sqlsplit.fold = 0.'
        )
        WHEN needs_time AND NOT has_times THEN rule || ' needs a time with these arguments, and the split was made without one.'
        ELSE 'The split column holds ''' || min(coalesce(sqlsplit_part, 'NULL')) FILTER (coalesce(sqlsplit_part, '') NOT IN ({{ parts }}))
            || ''', which is none of train, validation, test, context, dropped.'
    END AS problem,
    CASE
        WHEN (json ->> 'cut_unknown') IS NOT NULL THEN concat(
            'frozen must know whether context came before or after the cut, and from_column was not told. ',
            'Give earlier context as train, leave later context out, or split again with a protocol.'
        )
        WHEN folds_in AND has_eligible THEN concat(
            'frozen must tell the fold-in from the context that eligible adds to it. ',
            'Leave out eligible, and give its column to the task as relevance.'
        )
    END AS frozen_problem
FROM query_table(input_table);
