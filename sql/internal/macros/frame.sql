{# What Python learns from a schema before it renders, a macro must learn when it is called. #}
{% import "shared/draw.sql" as draw %}
{% import "internal/keys.sql" as keys %}
{% import "internal/outcomes.sql" as outcomes %}
{% import "internal/times.sql" as times %}
{% set TIES = [1, 2, 3, 4] %}
-- The frame around every rule: number the input, find its keys, and give the rows back.

CREATE OR REPLACE TEMP MACRO sqlsplit_is_float(x) AS typeof(x) IN ('FLOAT', 'DOUBLE');

CREATE OR REPLACE TEMP MACRO sqlsplit_is_dated(type) AS prefix(type, 'TIMESTAMP') OR type = 'DATE';

CREATE OR REPLACE TEMP MACRO sqlsplit_present(x) AS
    CASE WHEN sqlsplit_is_float(x) AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL ELSE x END;

-- A time as one number. Dates and timestamps become seconds since 1970; text is refused elsewhere.
CREATE OR REPLACE TEMP MACRO sqlsplit_ts
    (x BIGINT) AS x,
    (x DOUBLE) AS x,
    (x HUGEINT) AS CAST(x AS DECIMAL(38, 9)),
    (x DECIMAL(38, 9)) AS x,
    (x VARCHAR) AS CAST(0 AS BIGINT),
    (x BOOLEAN) AS CAST(0 AS BIGINT),
    (x) AS 0.000000001 * CAST(CASE
        WHEN suffix(typeof(x), '_NS') THEN epoch_ns(x)
        WHEN suffix(typeof(x), 'TIME ZONE') THEN CAST(epoch_us(TRY_CAST(x AS TIMESTAMPTZ)) AS HUGEINT) * 1000
        ELSE CAST(epoch_us(TRY_CAST(x AS TIMESTAMP)) AS HUGEINT) * 1000
    END AS DECIMAL(38, 0));

CREATE OR REPLACE TEMP MACRO sqlsplit_id_key(x) AS CASE
    WHEN sqlsplit_is_float(x) THEN {{ keys.id_key('float', 'TRY_CAST(x AS DOUBLE)') | indent(4) }}
    WHEN prefix(typeof(x), 'DECIMAL') THEN {{ keys.id_key('decimal', 'x') }}
    ELSE CAST(x AS STRING)
END;

CREATE OR REPLACE TEMP MACRO sqlsplit_time_key
{% for type, kind in [('BIGINT', 'integer'), ('DOUBLE', 'float'), ('DECIMAL(38, 9)', 'decimal')] %}
    (x {{ type }}) AS {{ keys.time_key(kind, 'x') }}{{ ';' if loop.last else ',' }}
{% endfor %}

-- The order of a user's rows, for any tie rule: `tie` has a seed only if ties are hashed.
{% set spelled = {'user': 'sqlsplit_id_key(user_id)', 'item': 'sqlsplit_id_key(item_id)', 'time': 'sqlsplit_time_key(ts)'} %}
CREATE OR REPLACE TEMP MACRO sqlsplit_recency(user_id, item_id, ts, tie, pos) AS struct_pack(
    by_time := ts,
    by_draw := CASE WHEN tie['seed'] IS NOT NULL THEN
        {{ draw.number('tie', "tie['seed']", draw.row_key(spelled)) }}
    END,
    by_columns := tie,
    by_position := pos
);

CREATE OR REPLACE TEMP MACRO sqlsplit_tie_columns
    (ties VARCHAR) AS CAST([] AS STRING[]),
    (ties VARCHAR[]) AS ties;

CREATE OR REPLACE TEMP MACRO sqlsplit_unknown(names, label, name) AS
    CASE WHEN NOT list_contains(list_transform(names, lambda each: lower(each)), coalesce(lower(name), '')) THEN concat(
        label, ' := ''', name, ''' is not a column. The columns are ', array_to_string(names, ', '), '.'
    ) END;

-- The source with each row's position, unless `problem` or one of its own is raised. `named` maps
-- further arguments to the columns that they name.
CREATE OR REPLACE TEMP MACRO sqlsplit_input(source, rule, ending, user_col, item_col, time_col, ties, tie_seed, missing, time_unit, needs_time, named, problem) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_schema AS (
    SELECT list(column_name) AS names, map(list(lower(column_name)), list(column_type)) AS types
    FROM (DESCRIBE sqlsplit_source)
),
sqlsplit_checked AS MATERIALIZED (
    SELECT sqlsplit_require(coalesce(
        problem,
        sqlsplit_must('tie_seed', tie_seed, 'a whole number', sqlsplit_is_whole(tie_seed, -9223372036854775807)),
        sqlsplit_must('missing', missing, '''drop'' or ''error''', CAST(missing AS STRING) IN ('drop', 'error')),
        sqlsplit_must('time_unit', time_unit, '''s'', ''ms'', ''us'' or ''ns''', coalesce(CAST(time_unit AS STRING), 's') IN ('s', 'ms', 'us', 'ns')),
        rule || ' adds the column ' || list_filter(
            CASE ending WHEN 'label' THEN ['split', 'drop_reason'] WHEN 'add_sessions' THEN ['session_id'] END || ['sqlsplit_pos'],
            lambda each: map_contains(types, each)
        )[1] || ', and the source has one. Rename it in a view.',
        CASE WHEN ending IN ('relabel', 'report') AND NOT map_contains(types, 'split')
            THEN rule || ' takes what a protocol macro returns, and the source has no split column.'
        END,
        sqlsplit_unknown(names, 'user_col', user_col),
        sqlsplit_unknown(names, 'item_col', item_col),
        CASE WHEN needs_time OR time_col <> 'timestamp' THEN sqlsplit_unknown(names, 'time_col', time_col) END,
        CASE WHEN time_col = 'timestamp' AND NOT map_contains(types, 'timestamp') THEN
            'The column ''' || list_filter(names, lambda each: regexp_replace(lower(each), ':float$|[^a-z]', '', 'g') IN [
{% for names in time_names | batch(8) %}
                {{ names }},
{% endfor %}
            ])[1] || ''' looks like the time. Name it with time_col, or pass time_col := NULL to do without one.'
        END,
        CASE WHEN NOT sqlsplit_is_dated(types[lower(time_col)])
            AND NOT regexp_matches(types[lower(time_col)], '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$') THEN concat(
            'The time column ''', time_col, ''' holds ', replace(types[lower(time_col)], 'VARCHAR', 'text'),
            ', which would not sort as times. Make it a number or a timestamp in a view, with CAST or strptime.'
        ) END,
        sqlsplit_must(
            'ties', ties, '''input'', ''hash'' or a list of columns',
            typeof(ties) = 'VARCHAR[]' OR CAST(ties AS STRING) IN ('input', 'hash')
        ),
        CASE WHEN len(sqlsplit_tie_columns(ties)) > {{ TIES[-1] }} THEN 'A macro takes at most {{ TIES[-1] }} tie columns.' END,
        (SELECT min(sqlsplit_unknown(names, 'ties', name)) FROM unnest(sqlsplit_tie_columns(ties)) AS given (name)),
        (
            SELECT min(sqlsplit_unknown(names, entry['key'], entry['value']))
            FROM unnest(map_entries(CAST(named AS MAP(STRING, STRING)))) AS given (entry)
            WHERE entry['value'] IS NOT NULL
        )
    )) AS passed
    FROM sqlsplit_schema
)
FROM (SELECT *, row_number() OVER () - 1 AS sqlsplit_pos FROM sqlsplit_source)
WHERE (SELECT passed FROM sqlsplit_checked);

-- The keys of every row. Of the columns that a pattern picks, the first takes the name. So one that
-- is absent is 0, the query binds, and the plain message above is what the caller sees.
{% macro pick(column) %}COLUMNS(lambda c: lower(c) = lower({{ column }}) OR c = 'sqlsplit_absent'){% endmacro %}
CREATE OR REPLACE TEMP MACRO sqlsplit_keyed(rows_table, user_col, item_col, time_col, ties, tie_seed{% for name in key_columns %}, {{ name }}_col{% endfor %}) AS TABLE
SELECT
    pos,
    sqlsplit_present(user_value) AS user_id,
    sqlsplit_present(item_value) AS item_id,
    sqlsplit_present(sqlsplit_ts(time_value)) AS ts,
{% for name, column in key_columns.items() %}
    sqlsplit_present({{ name }}_value) AS {{ column }},
{% endfor %}
    struct_pack(
        seed := CASE WHEN CAST(ties AS STRING) = 'hash' THEN sqlsplit_whole(tie_seed) END,
        rest := CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END{% for place in TIES %}, tie_{{ place }}{% endfor +%}
    ) AS tie,
    rest,
    time_value,
    CAST(part_value AS STRING) AS part
FROM (
    SELECT
        sqlsplit_pos AS pos,
{% for role in ['user', 'item', 'time'] + key_columns | list %}
        {{ pick(role ~ '_col') }} AS {{ role }}_value,
{% endfor %}
        {{ pick("'split'") }} AS part_value,
{% for place in TIES %}
        {{ pick('sqlsplit_tie_columns(ties)[' ~ place ~ ']') }} AS tie_{{ place }},
{% endfor %}
        struct_pack(*COLUMNS(*)) AS rest
    FROM (SELECT *, CAST(0 AS BIGINT) AS sqlsplit_absent FROM query_table(rows_table))
);

CREATE OR REPLACE TEMP MACRO sqlsplit_complete(keys_table) AS TABLE
SELECT * EXCLUDE (time_value, part)
FROM query_table(keys_table)
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND ts IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_incomplete(keys_table, missing) AS TABLE
FROM (
    {{ keys.missing('query_table(keys_table)') | trim | indent(4) }}
)
WHERE sqlsplit_require(CASE WHEN missing = 'error' THEN concat(
    'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
) END);

CREATE OR REPLACE TEMP MACRO sqlsplit_parts(keys_table) AS TABLE
SELECT * EXCLUDE (time_value, rest)
FROM query_table(keys_table)
WHERE (
    SELECT sqlsplit_require(
        'The split column holds ''' || min(coalesce(part, 'NULL')) || ''', which is none of train, validation, test, context, dropped.'
    )
    FROM query_table(keys_table)
    WHERE coalesce(part, '') NOT IN ('train', 'validation', 'test', 'context', 'dropped')
);

CREATE OR REPLACE TEMP MACRO sqlsplit_validation_context(labelled_table) AS TABLE
{{ outcomes.likely_validation_context('query_table(labelled_table)') | trim }};

CREATE OR REPLACE TEMP MACRO sqlsplit_clock(keys_table, time_unit) AS TABLE
SELECT struct_pack(
    ts := min(ts),
    dated := sqlsplit_is_dated(typeof(min(time_value))),
    stated := CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END,
    found := CASE WHEN count(*) = 0 THEN 1 ELSE {{ times.per_second('ts') | indent(4) }} END
) AS clock
FROM query_table(keys_table)
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND ts IS NOT NULL;

-- A protocol's result. A macro cannot warn, so an empty test set that no short_user row explains is
-- an error.
CREATE OR REPLACE TEMP MACRO sqlsplit_label(rows_table, keys_table, outcomes_table, rule, missing, problem) AS TABLE
SELECT
    * EXCLUDE (sqlsplit_pos, sqlsplit_outcome),
    {{ outcomes.part('sqlsplit_outcome') }} AS split,
    {{ outcomes.reason('sqlsplit_outcome') }} AS drop_reason
FROM query_table(rows_table)
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, {{ outcomes.unmarked('outcome') }} AS sqlsplit_outcome FROM query_table(outcomes_table)
    UNION ALL
    FROM sqlsplit_incomplete(keys_table, missing)
) USING (sqlsplit_pos)
WHERE (SELECT sqlsplit_require(coalesce(problem, CASE
    WHEN NOT EXISTS (FROM query_table(outcomes_table) WHERE outcome IN ('test', 'short_user'))
        AND EXISTS (FROM sqlsplit_complete(keys_table))
        THEN 'test is empty: ' || rule || ' puts no row there with these arguments.'
END)))
ORDER BY sqlsplit_pos ASC;

-- A cleaning step's result.
CREATE OR REPLACE TEMP MACRO sqlsplit_keep(rows_table, keys_table, outcomes_table, rule, missing, problem) AS TABLE
SELECT * EXCLUDE (sqlsplit_pos)
FROM query_table(rows_table)
ANTI JOIN (
    SELECT pos AS sqlsplit_pos FROM query_table(outcomes_table)
    UNION ALL
    SELECT pos FROM sqlsplit_incomplete(keys_table, missing)
) USING (sqlsplit_pos)
WHERE (SELECT sqlsplit_require(problem))
ORDER BY sqlsplit_pos ASC;

CREATE OR REPLACE TEMP MACRO sqlsplit_add_sessions(rows_table, keys_table, outcomes_table, rule, missing, problem) AS TABLE
SELECT * EXCLUDE (sqlsplit_pos)
FROM query_table(rows_table)
INNER JOIN (SELECT pos AS sqlsplit_pos, session_id FROM query_table(outcomes_table)) USING (sqlsplit_pos)
ANTI JOIN (SELECT pos AS sqlsplit_pos FROM sqlsplit_incomplete(keys_table, missing)) USING (sqlsplit_pos)
ORDER BY sqlsplit_pos ASC;

-- A filter's result.
CREATE OR REPLACE TEMP MACRO sqlsplit_relabel(rows_table, keys_table, outcomes_table) AS TABLE
SELECT
    COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos', 'sqlsplit_outcome', 'sqlsplit_part')),
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part ELSE 'dropped' END AS split,
    coalesce(*COLUMNS(lambda c: lower(c) IN ('drop_reason', 'sqlsplit_outcome'))) AS drop_reason
FROM (SELECT pos AS sqlsplit_pos, outcome AS sqlsplit_outcome FROM query_table(outcomes_table))
RIGHT JOIN query_table(rows_table) USING (sqlsplit_pos)
INNER JOIN (SELECT pos AS sqlsplit_pos, part AS sqlsplit_part FROM sqlsplit_parts(keys_table)) USING (sqlsplit_pos)
ORDER BY sqlsplit_pos ASC;

CREATE OR REPLACE TEMP MACRO sqlsplit_report(rows_table, keys_table, outcomes_table) AS TABLE
FROM query_table(outcomes_table) ORDER BY part DESC;
