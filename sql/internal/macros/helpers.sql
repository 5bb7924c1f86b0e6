{# What Python learns from a schema before it renders, a macro must learn when it is called. #}
-- Helpers. Names that start with sqlsplit_ are private, and may change.

CREATE OR REPLACE TEMP MACRO sqlsplit_never(problem) AS
    CASE WHEN problem IS NOT NULL THEN error('sqlsplit: ' || problem) ELSE true END;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_float(x) AS typeof(x) IN ('FLOAT', 'DOUBLE');

CREATE OR REPLACE TEMP MACRO sqlsplit_present(x) AS
    CASE WHEN sqlsplit_is_float(x) AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL ELSE x END;

CREATE OR REPLACE TEMP MACRO sqlsplit_id_key(x) AS
    CASE
        WHEN sqlsplit_is_float(x) THEN {{ draw.float_id('TRY_CAST(x AS DOUBLE)' | sql) }}
        WHEN prefix(typeof(x), 'DECIMAL') THEN {{ draw.decimal_id('x' | sql) }}
        ELSE CAST(x AS STRING)
    END;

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

CREATE OR REPLACE TEMP MACRO sqlsplit_time_key
{% for type, kind in [('BIGINT', 'integer'), ('DOUBLE', 'float'), ('DECIMAL(38, 9)', 'decimal')] %}
    (x {{ type | sql }}) AS {{ clock.key(kind, 'x' | sql) }}{% if loop.last %};{% else %},{% endif +%}
{% endfor %}

CREATE OR REPLACE TEMP MACRO sqlsplit_time_text(x, dated) AS
    CASE
        WHEN dated THEN CAST(make_timestamp(CAST(x * 1000000 AS BIGINT)) AS STRING)
        ELSE regexp_replace(CAST(x AS STRING), '\.0*$', '')
    END;

CREATE OR REPLACE TEMP MACRO sqlsplit_number(x) AS TRY_CAST(CAST(x AS STRING) AS DECIMAL(38, 9));

-- The nanoseconds in each amount of a text such as '1h 30min'; NULL for a unit that is not listed.
CREATE OR REPLACE TEMP MACRO sqlsplit_amounts(text) AS list_transform(
    regexp_extract_all(text, '[\d.]+ *[a-z]+'),
    lambda amount: TRY_CAST(regexp_extract(amount, '[\d.]+') AS DECIMAL(23, 9)) * CAST(
        CASE regexp_extract(amount, '[a-z]+'){% for unit, length in nanoseconds.items() %} WHEN {{ unit }} THEN {{ length }}{% endfor %} END AS DECIMAL(15, 0)
    )
);

-- Seconds. An INTERVAL stops at microseconds, so it reads only what the amounts cannot. Months and
-- years have no one length, so they are no durations.
CREATE OR REPLACE TEMP MACRO sqlsplit_duration(x) AS 0.000000001 * CAST(CASE
    WHEN regexp_full_match(CAST(x AS STRING), {{ '(\\d+(\\.\\d+)? *(' ~ nanoseconds | join('|') ~ ') *)+' }})
        THEN CAST(list_sum(sqlsplit_amounts(CAST(x AS STRING))) AS HUGEINT)
    WHEN NOT regexp_matches(CAST(x AS STRING), '(?i:mon|y[er]|\d *y)|\d *[Mm]\b')
        THEN CAST(epoch_us(TRY_CAST(CAST(x AS STRING) AS INTERVAL)) AS HUGEINT) * 1000
END AS DECIMAL(38, 0));

-- An instant with no zone is UTC, whatever the session's zone is.
CREATE OR REPLACE TEMP MACRO sqlsplit_whole_seconds(text) AS
    CASE
        WHEN regexp_matches(text, ':\d\d.*(Z|[+-]\d\d(:?\d\d)?)$') THEN sqlsplit_ts(TRY_CAST(text AS TIMESTAMPTZ))
        ELSE sqlsplit_ts(TRY_CAST(text AS TIMESTAMP))
    END;

-- Those types stop at microseconds, and need seconds before a zone, so the text is adjusted first.
CREATE OR REPLACE TEMP MACRO sqlsplit_instant(x) AS
    sqlsplit_whole_seconds(regexp_replace(
        regexp_replace(CAST(x AS STRING), '(:\d\d)\.\d+', '\1'), '([T ]\d\d:\d\d)([Z+-])', '\1:00\2'
    )) + CAST('0' || regexp_extract(CAST(x AS STRING), ':\d\d(\.\d+)', 1) AS DECIMAL(10, 9));

-- A number in the type that compares exactly with the time `ts`.
CREATE OR REPLACE TEMP MACRO sqlsplit_like
    (x, ts DOUBLE) AS CAST(CAST(x AS STRING) AS DOUBLE),
    (x, ts BIGINT) AS x,
    (x, ts DECIMAL(38, 9)) AS x;

-- A duration or an instant on the log's clock. `seconds` is its reading, if it is no plain number.
CREATE OR REPLACE TEMP MACRO sqlsplit_on_clock(label, x, seconds, dated, stated, found) AS
    CASE
        WHEN x IS NULL THEN NULL
        WHEN sqlsplit_number(x) IS NULL AND dated THEN seconds
        WHEN sqlsplit_number(x) IS NULL THEN seconds * CAST(coalesce(stated, found, error(concat(
            'sqlsplit: ', label, ' := ', x, ' needs the unit of the time column, whose values fit no one unit within 1980 to 2100. ',
            'Pass time_unit := ''s'', ''ms'', ''us'' or ''ns'', or give a plain number.'
        ))) AS INTEGER)
        WHEN NOT dated OR sqlsplit_number(x) = 0 THEN sqlsplit_number(x)
        WHEN stated IS NOT NULL THEN CAST(CAST(sqlsplit_number(x) * (1000000000 // stated) AS DECIMAL(38, 0)) * 0.000000001 AS DECIMAL(38, 9))
        ELSE error(concat('sqlsplit: ', label, ' := ', x, ' is a plain number, but the time column holds dates. Write it as text, or pass time_unit.'))
    END;

CREATE OR REPLACE TEMP MACRO sqlsplit_tie_columns
    (ties VARCHAR) AS CAST([] AS STRING[]),
    (ties VARCHAR[]) AS ties;

CREATE OR REPLACE TEMP MACRO sqlsplit_type(types, name) AS types[lower(name)];

CREATE OR REPLACE TEMP MACRO sqlsplit_is_dated(type) AS coalesce(prefix(type, 'TIMESTAMP') OR type = 'DATE', false);

CREATE OR REPLACE TEMP MACRO sqlsplit_unknown(names, label, name) AS
    CASE WHEN NOT list_contains(list_transform(names, lambda each: lower(each)), coalesce(lower(name), '')) THEN concat(
        label, ' := ''', name, ''' is not a column. The columns are ', array_to_string(names, ', '), '.'
    ) END;

-- The first thing that is wrong with the key columns or the ties, if any.
CREATE OR REPLACE TEMP MACRO sqlsplit_keys_problem(names, types, user_col, item_col, time_col, needs_time, ties) AS coalesce(
    sqlsplit_unknown(names, 'user_col', user_col),
    sqlsplit_unknown(names, 'item_col', item_col),
    CASE WHEN needs_time OR time_col <> 'timestamp' THEN sqlsplit_unknown(names, 'time_col', time_col) END,
    CASE WHEN time_col = 'timestamp' AND NOT map_contains(types, 'timestamp') THEN
        'The column ''' || list_filter(names, lambda each: list_contains([{{ time_names }}], regexp_replace(lower(each), ':float$|[^a-z]', '', 'g')))[1]
        || ''' looks like the time. Name it with time_col, or pass time_col := NULL to do without one.'
    END,
    CASE WHEN NOT sqlsplit_is_dated(sqlsplit_type(types, time_col))
        AND NOT regexp_matches(sqlsplit_type(types, time_col), '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$') THEN concat(
        'The time column ''', time_col, ''' holds ', replace(sqlsplit_type(types, time_col), 'VARCHAR', 'text'),
        ', which would not sort as times. Make it a number or a timestamp in a view, with CAST or strptime.'
    ) END,
    CASE WHEN typeof(ties) <> 'VARCHAR[]' AND coalesce(CAST(ties AS STRING), '') NOT IN ('input', 'hash') THEN concat(
        'ties must be ''input'', ''hash'' or a list of columns, not ', CAST(ties AS STRING), '.'
    ) END,
    CASE WHEN len(sqlsplit_tie_columns(ties)) > {{ most_ties }} THEN 'A macro takes at most {{ most_ties }} tie columns.' END,
{% for place in range(1, most_ties + 1) %}
    CASE WHEN len(sqlsplit_tie_columns(ties)) >= {{ place }} THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[{{ place }}]) END{% if not loop.last %},{% endif +%}
{% endfor %}
);

-- The columns that every rule works on. A name that matches no column picks sqlsplit_pos, so that
-- the query binds and the plain message is what the caller sees.
{% macro pick(column) %}row(*COLUMNS(lambda c: lower(c) = lower({{ column | sql }}) OR c = 'sqlsplit_pos')){% endmacro %}
CREATE OR REPLACE TEMP MACRO sqlsplit_keys(numbered, user_col, item_col, time_col, session_col, part_col, ties, has_time) AS TABLE
WITH sqlsplit_picked AS (
    SELECT
        sqlsplit_pos AS pos,
{% for role in ['user', 'item', 'time', 'session', 'part'] %}
        {{ pick(role + '_col') }} AS {{ role | sql }}_cell,
{% endfor %}
{% for place in range(1, most_ties + 1) %}
        {{ pick(sql('sqlsplit_tie_columns(ties)[%s]', place)) }} AS tie_{{ place }},
{% endfor %}
        row(*COLUMNS(*)) AS rest
    FROM query_table(numbered)
),

sqlsplit_renamed AS (
    SELECT
        pos,
        sqlsplit_present(user_cell[1]) AS user_id,
        sqlsplit_present(item_cell[1]) AS item_id,
        CASE WHEN has_time THEN sqlsplit_present(sqlsplit_ts(time_cell[1])) ELSE 0 END AS ts,
        sqlsplit_present(session_cell[1]) AS session_id,
        CAST(part_cell[1] AS STRING) AS part,
        row({% for place in range(1, most_ties + 1) %}tie_{{ place }}[1]{% if not loop.last %}, {% endif %}{% endfor %}) AS tie,
        rest
    FROM sqlsplit_picked
)

SELECT *, sqlsplit_id_key(user_id) AS user_key, sqlsplit_id_key(item_id) AS item_key, sqlsplit_time_key(ts) AS time_key
FROM sqlsplit_renamed;
