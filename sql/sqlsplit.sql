-- The sqlsplit macros for the DuckDB CLI. They are described in docs/sql.md.
--
--   .read sql/sqlsplit.sql
--   FROM leave_last_out('ratings.csv') WHERE split = 'test';
--
-- Rendered from the templates in this folder: `sqlsplit macros > sql/sqlsplit.sql`. Do not edit.

-- Helpers. Names that start with sqlsplit_ are private, and may change.

CREATE OR REPLACE TEMP MACRO sqlsplit_never(problem) AS
    CASE WHEN problem IS NOT NULL THEN error('sqlsplit: ' || problem) ELSE true END;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_float(x) AS typeof(x) IN ('FLOAT', 'DOUBLE');

CREATE OR REPLACE TEMP MACRO sqlsplit_present(x) AS
    CASE WHEN sqlsplit_is_float(x) AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL ELSE x END;

CREATE OR REPLACE TEMP MACRO sqlsplit_id_key(x) AS
    CASE
        WHEN sqlsplit_is_float(x) THEN CASE WHEN abs(TRY_CAST(x AS DOUBLE)) < 9e18 AND TRY_CAST(x AS DOUBLE) = floor(TRY_CAST(x AS DOUBLE)) THEN CAST(CAST(TRY_CAST(x AS DOUBLE) AS BIGINT) AS STRING) ELSE CAST(TRY_CAST(x AS DOUBLE) AS STRING) END
        WHEN prefix(typeof(x), 'DECIMAL') THEN regexp_replace(CAST(x AS STRING), '[.]0+$', '')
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
    (x BIGINT) AS CAST(x AS HUGEINT) * 1000000000,
    (x DOUBLE) AS CAST(floor(x) AS HUGEINT) * 1000000000 + CAST(floor((x - floor(x)) * 1000000 + 0.5) AS BIGINT) * 1000,
    (x DECIMAL(38, 9)) AS CAST(x * 1000000000 AS HUGEINT);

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
        CASE regexp_extract(amount, '[a-z]+') WHEN 'ns' THEN 1 WHEN 'us' THEN 1000 WHEN 'ms' THEN 1000000 WHEN 's' THEN 1000000000 WHEN 'min' THEN 60000000000 WHEN 'h' THEN 3600000000000 WHEN 'd' THEN 86400000000000 WHEN 'w' THEN 604800000000000 END AS DECIMAL(15, 0)
    )
);

-- Seconds. An INTERVAL stops at microseconds, so it reads only what the amounts cannot. Months and
-- years have no one length, so they are no durations.
CREATE OR REPLACE TEMP MACRO sqlsplit_duration(x) AS 0.000000001 * CAST(CASE
    WHEN regexp_full_match(CAST(x AS STRING), '(\d+(\.\d+)? *(ns|us|ms|s|min|h|d|w) *)+')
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
        'The column ''' || list_filter(names, lambda each: list_contains(['timestamp', 'unixreviewtime', 'unixtime', 'unixtimestamp', 'eventtime', 'eventtimestamp', 'datetime', 'time', 'ts', 'tstamp', 'timems', 'timestampms', 'utctime', 'utctimestamp', 'checkintime', 'date', 'createdat', 'invoicedate', 'orderdate', 'eventdate', 'tdat', 'reviewtime'], regexp_replace(lower(each), ':float$|[^a-z]', '', 'g')))[1]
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
    CASE WHEN len(sqlsplit_tie_columns(ties)) > 4 THEN 'A macro takes at most 4 tie columns.' END,
    CASE WHEN len(sqlsplit_tie_columns(ties)) >= 1 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[1]) END,
    CASE WHEN len(sqlsplit_tie_columns(ties)) >= 2 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[2]) END,
    CASE WHEN len(sqlsplit_tie_columns(ties)) >= 3 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[3]) END,
    CASE WHEN len(sqlsplit_tie_columns(ties)) >= 4 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[4]) END
);

-- The columns that every rule works on. A name that matches no column picks sqlsplit_pos, so that
-- the query binds and the plain message is what the caller sees.
CREATE OR REPLACE TEMP MACRO sqlsplit_keys(numbered, user_col, item_col, time_col, session_col, part_col, ties, has_time) AS TABLE
WITH sqlsplit_picked AS (
    SELECT
        sqlsplit_pos AS pos,
        row(*COLUMNS(lambda c: lower(c) = lower(user_col) OR c = 'sqlsplit_pos')) AS user_cell,
        row(*COLUMNS(lambda c: lower(c) = lower(item_col) OR c = 'sqlsplit_pos')) AS item_cell,
        row(*COLUMNS(lambda c: lower(c) = lower(time_col) OR c = 'sqlsplit_pos')) AS time_cell,
        row(*COLUMNS(lambda c: lower(c) = lower(session_col) OR c = 'sqlsplit_pos')) AS session_cell,
        row(*COLUMNS(lambda c: lower(c) = lower(part_col) OR c = 'sqlsplit_pos')) AS part_cell,
        row(*COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[1]) OR c = 'sqlsplit_pos')) AS tie_1,
        row(*COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[2]) OR c = 'sqlsplit_pos')) AS tie_2,
        row(*COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[3]) OR c = 'sqlsplit_pos')) AS tie_3,
        row(*COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[4]) OR c = 'sqlsplit_pos')) AS tie_4,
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
        row(tie_1[1], tie_2[1], tie_3[1], tie_4[1]) AS tie,
        rest
    FROM sqlsplit_picked
)

SELECT *, sqlsplit_id_key(user_id) AS user_key, sqlsplit_id_key(item_id) AS item_key, sqlsplit_time_key(ts) AS time_key
FROM sqlsplit_renamed;

-- Hold out whole users, with their earliest rows as context.
CREATE OR REPLACE TEMP MACRO holdout_users(
    source,
    "test" := CAST('0.2' AS DOUBLE),
    "validation" := 0,
    "fold_in" := CAST('0.8' AS DOUBLE),
    "by" := 'random',
    "seed" := 0,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (TRY_CAST("test" AS DOUBLE) > 0 AND TRY_CAST("test" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('test must be a share above 0 and below 1, not ', coalesce(CAST("test" AS STRING), 'NULL'), '.') END,
        CASE WHEN (TRY_CAST("validation" AS DOUBLE) >= 0 AND TRY_CAST("validation" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('validation must be a share, 0 or more and below 1, not ', coalesce(CAST("validation" AS STRING), 'NULL'), '.') END,
        CASE WHEN (TRY_CAST("fold_in" AS DOUBLE) >= 0 AND TRY_CAST("fold_in" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('fold_in must be a share, 0 or more and below 1, not ', coalesce(CAST("fold_in" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("by" AS STRING) IN ('random', 'newest')) IS NOT TRUE
            THEN concat('by must be ''random'' or ''newest'', not ', coalesce(CAST("by" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("seed") >= (-9223372036854775807) AND sqlsplit_number("seed") % 1 = 0) IS NOT TRUE
            THEN concat('seed must be a whole number, not ', coalesce(CAST("seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'holdout_users adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'holdout_users adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'holdout_users adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, "by" = 'newest' OR "fold_in" <> 0, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_users_1 AS MATERIALIZED (
    SELECT
        user_id,
        count(*) AS size,
        min(ts) AS arrival,
        CAST('0x' || substr(md5(concat_ws(':', 'user', "seed", min(user_key))), 1, 15) AS BIGINT) AS draw
    FROM sqlsplit_events
    GROUP BY user_id
),

sqlsplit_sizes_2 AS MATERIALIZED (
    SELECT test_size, test_size + validation_size AS held_size
    FROM (
        SELECT
            count(*) AS size,
            CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS test_size,
            CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS validation_size
        FROM sqlsplit_users_1
    ) AS counted
    WHERE CASE
        WHEN TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) + TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) >= 1
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' add up to 1 or more, which leaves no train.'))
        ELSE true
    END AND CASE
        WHEN size > 0 AND test_size + validation_size >= size
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' hold out ', test_size, ' + ', validation_size, ' of ', size, ' ', 'users', ', which leaves none for train.'))
        ELSE true
    END
),

sqlsplit_extent_3 AS MATERIALIZED (
    SELECT
        CAST(min(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END) AS DOUBLE) AS origin,
        greatest(CAST(max(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END) AS DOUBLE) - CAST(min(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END) AS DOUBLE), 1e-9) / 1023 AS width
    FROM sqlsplit_users_1
),

sqlsplit_ranges_4 AS MATERIALIZED (
    WITH counted AS (
        SELECT CAST(floor((CAST(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END AS DOUBLE) - origin) / width) AS INTEGER) AS bucket, count(*) AS size
        FROM sqlsplit_users_1 CROSS JOIN sqlsplit_extent_3
        GROUP BY 1
    ),

    placed AS (
        SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
        FROM counted AS this
        INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
        GROUP BY this.bucket, this.size
    )

    SELECT bucket, CAST(low AS BIGINT) AS low
    FROM placed CROSS JOIN sqlsplit_sizes_2
    WHERE low < held_size
),

sqlsplit_held_users_5 AS MATERIALIZED (
    SELECT user_id, part, CAST(floor(CAST(size AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("fold_in" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS context_size
    FROM (
        SELECT user_id, size, CASE WHEN place < test_size THEN 'test' ELSE 'validation' END AS part
        FROM (
            SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY CASE WHEN "by" = 'newest' THEN arrival END DESC, draw, user_id) - 1 AS place
            FROM (SELECT entries.*, CAST(floor((CAST(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END AS DOUBLE) - origin) / width) AS INTEGER) AS bucket FROM sqlsplit_users_1 AS entries CROSS JOIN sqlsplit_extent_3) AS bucketed
            INNER JOIN sqlsplit_ranges_4 USING (bucket)
        ) AS placed
        CROSS JOIN sqlsplit_sizes_2
        WHERE place < held_size
    ) AS held
),

sqlsplit_result AS MATERIALIZED (
    SELECT
        pos,
        CASE
            WHEN "fold_in" = 0 OR (context_size > 0 AND turn > context_size) THEN part
            ELSE concat(
                CASE WHEN part = 'validation' THEN 'validation_' ELSE '' END,
                CASE WHEN context_size = 0 THEN 'short_user' ELSE 'context' END
            )
        END AS outcome
    FROM (
        SELECT
            pos, part, context_size,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY ts, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END, tie, pos) AS turn
        FROM sqlsplit_events INNER JOIN sqlsplit_held_users_5 USING (user_id)
    ) AS turns
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: holdout_users puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Hold out whole items, to evaluate on cold ones.
CREATE OR REPLACE TEMP MACRO holdout_items(
    source,
    "test" := CAST('0.2' AS DOUBLE),
    "validation" := 0,
    "by" := 'random',
    "seed" := 0,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (TRY_CAST("test" AS DOUBLE) > 0 AND TRY_CAST("test" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('test must be a share above 0 and below 1, not ', coalesce(CAST("test" AS STRING), 'NULL'), '.') END,
        CASE WHEN (TRY_CAST("validation" AS DOUBLE) >= 0 AND TRY_CAST("validation" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('validation must be a share, 0 or more and below 1, not ', coalesce(CAST("validation" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("by" AS STRING) IN ('random', 'newest')) IS NOT TRUE
            THEN concat('by must be ''random'' or ''newest'', not ', coalesce(CAST("by" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("seed") >= (-9223372036854775807) AND sqlsplit_number("seed") % 1 = 0) IS NOT TRUE
            THEN concat('seed must be a whole number, not ', coalesce(CAST("seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'holdout_items adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'holdout_items adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'holdout_items adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, "by" = 'newest', ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_items_1 AS MATERIALIZED (
    SELECT
        item_id,
        count(*) AS size,
        min(ts) AS arrival,
        CAST('0x' || substr(md5(concat_ws(':', 'item', "seed", min(item_key))), 1, 15) AS BIGINT) AS draw
    FROM sqlsplit_events
    GROUP BY item_id
),

sqlsplit_sizes_2 AS MATERIALIZED (
    SELECT test_size, test_size + validation_size AS held_size
    FROM (
        SELECT
            count(*) AS size,
            CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS test_size,
            CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS validation_size
        FROM sqlsplit_items_1
    ) AS counted
    WHERE CASE
        WHEN TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) + TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) >= 1
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' add up to 1 or more, which leaves no train.'))
        ELSE true
    END AND CASE
        WHEN size > 0 AND test_size + validation_size >= size
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' hold out ', test_size, ' + ', validation_size, ' of ', size, ' ', 'items', ', which leaves none for train.'))
        ELSE true
    END
),

sqlsplit_extent_3 AS MATERIALIZED (
    SELECT
        CAST(min(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END) AS DOUBLE) AS origin,
        greatest(CAST(max(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END) AS DOUBLE) - CAST(min(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END) AS DOUBLE), 1e-9) / 1023 AS width
    FROM sqlsplit_items_1
),

sqlsplit_ranges_4 AS MATERIALIZED (
    WITH counted AS (
        SELECT CAST(floor((CAST(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END AS DOUBLE) - origin) / width) AS INTEGER) AS bucket, count(*) AS size
        FROM sqlsplit_items_1 CROSS JOIN sqlsplit_extent_3
        GROUP BY 1
    ),

    placed AS (
        SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
        FROM counted AS this
        INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
        GROUP BY this.bucket, this.size
    )

    SELECT bucket, CAST(low AS BIGINT) AS low
    FROM placed CROSS JOIN sqlsplit_sizes_2
    WHERE low < held_size
),

sqlsplit_held_items_5 AS MATERIALIZED (
    SELECT item_id, size, CASE WHEN place < test_size THEN 'test' ELSE 'validation' END AS part
    FROM (
        SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY CASE WHEN "by" = 'newest' THEN arrival END DESC, draw, item_id) - 1 AS place
        FROM (SELECT entries.*, CAST(floor((CAST(CASE WHEN "by" = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END AS DOUBLE) - origin) / width) AS INTEGER) AS bucket FROM sqlsplit_items_1 AS entries CROSS JOIN sqlsplit_extent_3) AS bucketed
        INNER JOIN sqlsplit_ranges_4 USING (bucket)
    ) AS placed
    CROSS JOIN sqlsplit_sizes_2
    WHERE place < held_size
),

sqlsplit_result AS MATERIALIZED (
    SELECT pos, part AS outcome
    FROM sqlsplit_events INNER JOIN sqlsplit_held_items_5 USING (item_id)
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: holdout_items puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Draw rows at random. It trains on the future: use it to compare, or if there is no time.
CREATE OR REPLACE TEMP MACRO random_split(
    source,
    "test" := CAST('0.2' AS DOUBLE),
    "validation" := 0,
    "per_user" := false,
    "seed" := 0,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (TRY_CAST("test" AS DOUBLE) > 0 AND TRY_CAST("test" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('test must be a share above 0 and below 1, not ', coalesce(CAST("test" AS STRING), 'NULL'), '.') END,
        CASE WHEN (TRY_CAST("validation" AS DOUBLE) >= 0 AND TRY_CAST("validation" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('validation must be a share, 0 or more and below 1, not ', coalesce(CAST("validation" AS STRING), 'NULL'), '.') END,
        CASE WHEN (typeof("per_user") = 'BOOLEAN') IS NOT TRUE
            THEN concat('per_user must be True or False, not ', coalesce(CAST("per_user" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("seed") >= (-9223372036854775807) AND sqlsplit_number("seed") % 1 = 0) IS NOT TRUE
            THEN concat('seed must be a whole number, not ', coalesce(CAST("seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'random_split adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'random_split adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'random_split adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, false, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_draws_1 AS MATERIALIZED (
    SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(':', 'row', "seed", length(CAST(user_key AS STRING)), user_key, item_key, time_key, occurrence)), 1, 15) AS BIGINT) AS draw
    FROM (
        SELECT
            pos, user_id, user_key, item_key, time_key,
            ROW_NUMBER() OVER (PARTITION BY user_id, item_id, time_key ORDER BY ts, rest, pos) - 1 AS occurrence
        FROM sqlsplit_events
    ) AS numbered
),

sqlsplit_checked_2 AS MATERIALIZED (
    SELECT CASE
        WHEN TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) + TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) >= 1
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' add up to 1 or more, which leaves no train.'))
        ELSE true
    END AS passed
),

sqlsplit_users_3 AS MATERIALIZED (
    SELECT
        user_id,
        count(*) AS size,
        CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS test_size,
        CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS validation_size
    FROM (SELECT user_id FROM sqlsplit_draws_1 WHERE "per_user") AS drawn
    WHERE (SELECT passed FROM sqlsplit_checked_2)
    GROUP BY user_id
),

sqlsplit_sizes_4 AS MATERIALIZED (
    SELECT test_size, test_size + validation_size AS held_size
    FROM (
        SELECT
            count(*) AS size,
            CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS test_size,
            CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS validation_size
        FROM (SELECT pos FROM sqlsplit_draws_1 WHERE NOT "per_user") AS pooled
    ) AS counted
    WHERE CASE
        WHEN TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) + TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) >= 1
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' add up to 1 or more, which leaves no train.'))
        ELSE true
    END AND CASE
        WHEN size > 0 AND test_size + validation_size >= size
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' hold out ', test_size, ' + ', validation_size, ' of ', size, ' ', 'rows', ', which leaves none for train.'))
        ELSE true
    END
),

sqlsplit_extent_5 AS MATERIALIZED (
    SELECT
        CAST(min(draw) AS DOUBLE) AS origin,
        greatest(CAST(max(draw) AS DOUBLE) - CAST(min(draw) AS DOUBLE), 1e-9) / 1023 AS width
    FROM sqlsplit_draws_1
),

sqlsplit_ranges_6 AS MATERIALIZED (
    WITH counted AS (
        SELECT CAST(floor((CAST(draw AS DOUBLE) - origin) / width) AS INTEGER) AS bucket, count(*) AS size
        FROM sqlsplit_draws_1 CROSS JOIN sqlsplit_extent_5
        GROUP BY 1
    ),

    placed AS (
        SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
        FROM counted AS this
        INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
        GROUP BY this.bucket, this.size
    )

    SELECT bucket, CAST(low AS BIGINT) AS low
    FROM placed CROSS JOIN sqlsplit_sizes_4
    WHERE low < held_size
),

sqlsplit_result AS MATERIALIZED (
    SELECT
        pos,
        CASE
            WHEN size <= test_size + validation_size THEN 'short_user'
            WHEN turn <= test_size THEN 'test'
            ELSE 'validation'
        END AS outcome
    FROM (
        SELECT
            pos, size, test_size, validation_size,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS turn
        FROM sqlsplit_draws_1 INNER JOIN sqlsplit_users_3 USING (user_id)
        WHERE size > test_size + validation_size OR 'drop' = 'drop'
        QUALIFY turn <= test_size + validation_size
    ) AS latest
    UNION ALL
    SELECT pos, CASE WHEN place < test_size THEN 'test' ELSE 'validation' END AS outcome
    FROM (
        SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY draw, pos) - 1 AS place
        FROM (SELECT entries.*, CAST(floor((CAST(draw AS DOUBLE) - origin) / width) AS INTEGER) AS bucket FROM sqlsplit_draws_1 AS entries CROSS JOIN sqlsplit_extent_5) AS bucketed
        INNER JOIN sqlsplit_ranges_6 USING (bucket)
    ) AS placed
    CROSS JOIN sqlsplit_sizes_4
    WHERE place < held_size
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: random_split puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Deal rows or users into k folds at random; each is test once. It trains on the future.
CREATE OR REPLACE TEMP MACRO k_fold(
    source,
    "k" := 5,
    "by" := 'row',
    "seed" := 0,
    "fold" := 0,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (sqlsplit_number("k") >= 2 AND sqlsplit_number("k") % 1 = 0) IS NOT TRUE
            THEN concat('k must be a whole number, 2 or more, not ', coalesce(CAST("k" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("by" AS STRING) IN ('row', 'user')) IS NOT TRUE
            THEN concat('by must be ''row'' or ''user'', not ', coalesce(CAST("by" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("seed") >= (-9223372036854775807) AND sqlsplit_number("seed") % 1 = 0) IS NOT TRUE
            THEN concat('seed must be a whole number, not ', coalesce(CAST("seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("fold") >= 0 AND sqlsplit_number("fold") % 1 = 0) IS NOT TRUE
            THEN concat('fold must be a whole number, 0 or more, not ', coalesce(CAST("fold" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN fold >= "k" THEN concat('fold counts from 0, so it must be below ', "k", ', not ', fold, '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'k_fold adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'k_fold adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'k_fold adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, false, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_draws_1 AS MATERIALIZED (
    SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(':', 'row', "seed", length(CAST(user_key AS STRING)), user_key, item_key, time_key, occurrence)), 1, 15) AS BIGINT) AS draw
    FROM (
        SELECT
            pos, user_id, user_key, item_key, time_key,
            ROW_NUMBER() OVER (PARTITION BY user_id, item_id, time_key ORDER BY ts, rest, pos) - 1 AS occurrence
        FROM (SELECT * FROM sqlsplit_events WHERE "by" = 'row') AS events
    ) AS numbered
),

sqlsplit_total_2 AS MATERIALIZED (
    SELECT total
    FROM (SELECT count(*) AS total FROM sqlsplit_draws_1) AS counted
    WHERE CASE
        WHEN total BETWEEN 1 AND "k" - 1
            THEN error(concat('sqlsplit: ', 'k=', "k", ' folds need at least as many ', 'row', 's, and the log has ', total, '.'))
        ELSE true
    END
),

sqlsplit_extent_3 AS MATERIALIZED (
    SELECT
        CAST(min(draw) AS DOUBLE) AS origin,
        greatest(CAST(max(draw) AS DOUBLE) - CAST(min(draw) AS DOUBLE), 1e-9) / 1023 AS width
    FROM sqlsplit_draws_1
),

sqlsplit_ranges_4 AS MATERIALIZED (
    WITH counted AS (
        SELECT CAST(floor((CAST(draw AS DOUBLE) - origin) / width) AS INTEGER) AS bucket, count(*) AS size
        FROM sqlsplit_draws_1 CROSS JOIN sqlsplit_extent_3
        GROUP BY 1
    ),

    placed AS (
        SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
        FROM counted AS this
        INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
        GROUP BY this.bucket, this.size
    )

    SELECT bucket, CAST(low AS BIGINT) AS low
    FROM placed CROSS JOIN sqlsplit_total_2
    WHERE high * "k" >= "fold" * total AND low * "k" < ("fold" + 1) * total
),

sqlsplit_draws_5 AS MATERIALIZED (
    SELECT
        user_id,
        count(*) AS size,
        min(ts) AS arrival,
        CAST('0x' || substr(md5(concat_ws(':', 'user', "seed", min(user_key))), 1, 15) AS BIGINT) AS draw
    FROM (SELECT * FROM sqlsplit_events WHERE "by" = 'user') AS events
    GROUP BY user_id
),

sqlsplit_total_6 AS MATERIALIZED (
    SELECT total
    FROM (SELECT count(*) AS total FROM sqlsplit_draws_5) AS counted
    WHERE CASE
        WHEN total BETWEEN 1 AND "k" - 1
            THEN error(concat('sqlsplit: ', 'k=', "k", ' folds need at least as many ', 'user', 's, and the log has ', total, '.'))
        ELSE true
    END
),

sqlsplit_extent_7 AS MATERIALIZED (
    SELECT
        CAST(min(draw) AS DOUBLE) AS origin,
        greatest(CAST(max(draw) AS DOUBLE) - CAST(min(draw) AS DOUBLE), 1e-9) / 1023 AS width
    FROM sqlsplit_draws_5
),

sqlsplit_ranges_8 AS MATERIALIZED (
    WITH counted AS (
        SELECT CAST(floor((CAST(draw AS DOUBLE) - origin) / width) AS INTEGER) AS bucket, count(*) AS size
        FROM sqlsplit_draws_5 CROSS JOIN sqlsplit_extent_7
        GROUP BY 1
    ),

    placed AS (
        SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
        FROM counted AS this
        INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
        GROUP BY this.bucket, this.size
    )

    SELECT bucket, CAST(low AS BIGINT) AS low
    FROM placed CROSS JOIN sqlsplit_total_6
    WHERE high * "k" >= "fold" * total AND low * "k" < ("fold" + 1) * total
),

sqlsplit_result AS MATERIALIZED (
    SELECT pos, 'test' AS outcome
    FROM (
        SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY draw, pos) - 1 AS place
        FROM (SELECT entries.*, CAST(floor((CAST(draw AS DOUBLE) - origin) / width) AS INTEGER) AS bucket FROM sqlsplit_draws_1 AS entries CROSS JOIN sqlsplit_extent_3) AS bucketed
        INNER JOIN sqlsplit_ranges_4 USING (bucket)
    ) AS placed
    CROSS JOIN sqlsplit_total_2
    WHERE place * "k" >= "fold" * total AND place * "k" < ("fold" + 1) * total
    UNION ALL
    SELECT events.pos, 'test' AS outcome
    FROM (
        SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY draw, user_id) - 1 AS place
        FROM (SELECT entries.*, CAST(floor((CAST(draw AS DOUBLE) - origin) / width) AS INTEGER) AS bucket FROM sqlsplit_draws_5 AS entries CROSS JOIN sqlsplit_extent_7) AS bucketed
        INNER JOIN sqlsplit_ranges_8 USING (bucket)
    ) AS placed
    CROSS JOIN sqlsplit_total_6
    INNER JOIN sqlsplit_events AS events USING (user_id)
    WHERE place * "k" >= "fold" * total AND place * "k" < ("fold" + 1) * total
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: k_fold puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Cut the whole log at one time, so that train holds nobody's future.
CREATE OR REPLACE TEMP MACRO time_cut(
    source,
    "test" := NULL,
    "cutoff" := NULL,
    "validation" := 0,
    "validation_cutoff" := NULL,
    "gap" := NULL,
    "boundary" := 'test',
    "target" := 'all',
    "session" := NULL,
    "seed" := 0,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', time_unit := NULL, tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN "test" IS NOT NULL AND (TRY_CAST("test" AS DOUBLE) > 0 AND TRY_CAST("test" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('test must be a share above 0 and below 1, not ', coalesce(CAST("test" AS STRING), 'NULL'), '.') END,
        CASE WHEN "cutoff" IS NOT NULL AND (coalesce(sqlsplit_number("cutoff"), sqlsplit_instant("cutoff")) IS NOT NULL) IS NOT TRUE
            THEN concat('cutoff must be an ISO date or time such as ''2021-03-01'', or a number, not ', coalesce(CAST("cutoff" AS STRING), 'NULL'), '.') END,
        CASE WHEN (TRY_CAST("validation" AS DOUBLE) >= 0 AND TRY_CAST("validation" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('validation must be a share, 0 or more and below 1, not ', coalesce(CAST("validation" AS STRING), 'NULL'), '.') END,
        CASE WHEN "validation_cutoff" IS NOT NULL AND (coalesce(sqlsplit_number("validation_cutoff"), sqlsplit_instant("validation_cutoff")) IS NOT NULL) IS NOT TRUE
            THEN concat('validation_cutoff must be an ISO date or time such as ''2021-03-01'', or a number, not ', coalesce(CAST("validation_cutoff" AS STRING), 'NULL'), '.') END,
        CASE WHEN "gap" IS NOT NULL AND (coalesce(sqlsplit_number("gap"), sqlsplit_duration("gap")) >= 0) IS NOT TRUE
            THEN concat('gap must be a duration, 0 or more, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("gap" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("boundary" AS STRING) IN ('test', 'train')) IS NOT TRUE
            THEN concat('boundary must be ''test'' or ''train'', not ', coalesce(CAST("boundary" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("target" AS STRING) IN ('all', 'first', 'last', 'random')) IS NOT TRUE
            THEN concat('target must be ''all'' or ''first'' or ''last'' or ''random'', not ', coalesce(CAST("target" AS STRING), 'NULL'), '.') END,
        CASE WHEN "session" IS NOT NULL THEN sqlsplit_unknown(names, 'session', "session") END,
        CASE WHEN (sqlsplit_number("seed") >= (-9223372036854775807) AND sqlsplit_number("seed") % 1 = 0) IS NOT TRUE
            THEN concat('seed must be a whole number, not ', coalesce(CAST("seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN "time_unit" IS NOT NULL AND (CAST("time_unit" AS STRING) IN ('s', 'ms', 'us', 'ns')) IS NOT TRUE
            THEN concat('time_unit must be ''s'' or ''ms'' or ''us'' or ''ns'', not ', coalesce(CAST("time_unit" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'time_cut adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'time_cut adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'time_cut adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, "session", NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_clock AS MATERIALIZED (
    SELECT
        dated,
        sqlsplit_like(sqlsplit_on_clock(
            'cutoff', "cutoff", sqlsplit_instant("cutoff"), dated, stated, found
        ), ts) AS cutoff_ts,
        sqlsplit_like(sqlsplit_on_clock(
            'validation_cutoff', "validation_cutoff", sqlsplit_instant("validation_cutoff"), dated, stated, found
        ), ts) AS validation_cutoff_ts,
        sqlsplit_like(sqlsplit_on_clock(
            'gap', "gap", sqlsplit_duration("gap"), dated, stated, found
        ), ts) AS gap_ts,
    FROM (
        SELECT
            min(ts) AS ts,
            (SELECT sqlsplit_is_dated(time_type) FROM sqlsplit_checked) AS dated,
            CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END AS stated,
            CASE WHEN count(*) = 0 THEN 1 ELSE CASE
                WHEN min(ts) >= 315532800 AND max(ts) < 4133980800 THEN 1
                WHEN min(ts) >= 315532800000 AND max(ts) < 4133980800000 THEN 1000
                WHEN min(ts) >= 315532800000000 AND max(ts) < 4133980800000000 THEN 1000000
                WHEN min(ts) >= 315532800000000000 AND max(ts) < 4133980800000000000 THEN 1000000000
            END END AS found
        FROM sqlsplit_events
    )
),

sqlsplit_places_1 AS MATERIALIZED (
    SELECT
        count(*) AS size,
        min(ts) AS first_ts,
        max(ts) AS last_ts,
        count(*) - CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) AS test_place,
        CASE
            WHEN "validation" = 0 THEN NULL
            WHEN (SELECT cutoff_ts FROM sqlsplit_clock) IS NULL THEN count(*) - CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST((TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) + TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22))) AS DECIMAL(23, 22))) AS BIGINT)
            ELSE count(*) FILTER (WHERE NOT (ts > (SELECT cutoff_ts FROM sqlsplit_clock) OR ("boundary" = 'test' AND ts = (SELECT cutoff_ts FROM sqlsplit_clock)))) - CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT)
        END AS validation_place
    FROM sqlsplit_events
    HAVING CASE
        WHEN ("test" IS NULL) = ((SELECT cutoff_ts FROM sqlsplit_clock) IS NULL)
            THEN error(concat('sqlsplit: ', 'time_cut needs exactly one of test and cutoff', CASE WHEN "test" IS NULL THEN '.' ELSE concat(', not test=', "test", ' and cutoff=', sqlsplit_time_text((SELECT cutoff_ts FROM sqlsplit_clock), (SELECT dated FROM sqlsplit_clock)), '.') END))
        ELSE true
    END
    AND CASE
        WHEN "validation" > 0 AND (SELECT validation_cutoff_ts FROM sqlsplit_clock) IS NOT NULL
            THEN error(concat('sqlsplit: ', 'Give validation=', "validation", ' or validation_cutoff=', sqlsplit_time_text((SELECT validation_cutoff_ts FROM sqlsplit_clock), (SELECT dated FROM sqlsplit_clock)), ', not both.'))
        ELSE true
    END
    AND CASE
        WHEN TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) + TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) >= 1
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' add up to 1 or more, which leaves no train.'))
        ELSE true
    END
),

sqlsplit_extent_2 AS MATERIALIZED (
    SELECT
        CAST(min(ts) AS DOUBLE) AS origin,
        greatest(CAST(max(ts) AS DOUBLE) - CAST(min(ts) AS DOUBLE), 1e-9) / 1023 AS width
    FROM sqlsplit_events
),

sqlsplit_ranges_3 AS MATERIALIZED (
    WITH counted AS (
        SELECT CAST(floor((CAST(ts AS DOUBLE) - origin) / width) AS INTEGER) AS bucket, count(*) AS size
        FROM sqlsplit_events CROSS JOIN sqlsplit_extent_2
        GROUP BY 1
    ),

    placed AS (
        SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
        FROM counted AS this
        INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
        GROUP BY this.bucket, this.size
    )

    SELECT bucket, CAST(low AS BIGINT) AS low
    FROM placed CROSS JOIN sqlsplit_places_1
    WHERE test_place BETWEEN low AND high OR validation_place BETWEEN low AND high
),

sqlsplit_cuts_4 AS MATERIALIZED (
    WITH cuts AS (
        SELECT
            coalesce((SELECT cutoff_ts FROM sqlsplit_clock), max(CASE WHEN place = test_place THEN ts END)) AS test_cut,
            coalesce((SELECT validation_cutoff_ts FROM sqlsplit_clock), max(CASE WHEN place = validation_place THEN ts END)) AS validation_cut
        FROM (
            SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY ts) - 1 AS place
            FROM (SELECT entries.*, CAST(floor((CAST(ts AS DOUBLE) - origin) / width) AS INTEGER) AS bucket FROM sqlsplit_events AS entries CROSS JOIN sqlsplit_extent_2) AS bucketed
            INNER JOIN sqlsplit_ranges_3 USING (bucket)
        ) AS placed
        CROSS JOIN sqlsplit_places_1
    )

    SELECT test_cut, validation_cut, coalesce(validation_cut, test_cut) - coalesce((SELECT gap_ts FROM sqlsplit_clock), 0) AS train_end
    FROM cuts CROSS JOIN sqlsplit_places_1
    WHERE CASE WHEN size = 0 THEN true ELSE
    CASE
        WHEN test_cut NOT BETWEEN first_ts AND last_ts
            THEN error(concat('sqlsplit: ', 'cutoff=', sqlsplit_time_text(test_cut, (SELECT dated FROM sqlsplit_clock)), ' is outside the log. ', 'The log has ', size, ' rows from ', sqlsplit_time_text(first_ts, (SELECT dated FROM sqlsplit_clock)), ' to ', sqlsplit_time_text(last_ts, (SELECT dated FROM sqlsplit_clock)), '.'))
        ELSE true
    END
        AND CASE
        WHEN test_cut BETWEEN first_ts AND last_ts AND validation_place < 0
            THEN error(concat('sqlsplit: ', 'validation=', "validation", ' needs ', -validation_place, ' more rows than lie before the cut, which leaves no train. ', 'The log has ', size, ' rows from ', sqlsplit_time_text(first_ts, (SELECT dated FROM sqlsplit_clock)), ' to ', sqlsplit_time_text(last_ts, (SELECT dated FROM sqlsplit_clock)), '.'))
        ELSE true
    END
        AND CASE
        WHEN (SELECT validation_cutoff_ts FROM sqlsplit_clock) >= test_cut
            THEN error(concat('sqlsplit: ', 'validation_cutoff=', sqlsplit_time_text(validation_cut, (SELECT dated FROM sqlsplit_clock)), ' is not before the test cut at ', sqlsplit_time_text(test_cut, (SELECT dated FROM sqlsplit_clock)), '.'))
        ELSE true
    END
        AND CASE
        WHEN test_cut >= first_ts AND (first_ts > coalesce(validation_cut, test_cut) - coalesce((SELECT gap_ts FROM sqlsplit_clock), 0) OR ("boundary" = 'test' AND first_ts = coalesce(validation_cut, test_cut) - coalesce((SELECT gap_ts FROM sqlsplit_clock), 0)))
            THEN error(concat('sqlsplit: ', 'A cut at ', sqlsplit_time_text(coalesce(validation_cut, test_cut), (SELECT dated FROM sqlsplit_clock)), CASE WHEN coalesce((SELECT gap_ts FROM sqlsplit_clock), 0) > 0 THEN ' with this gap' ELSE '' END, ' leaves no train. ', 'The log has ', size, ' rows from ', sqlsplit_time_text(first_ts, (SELECT dated FROM sqlsplit_clock)), ' to ', sqlsplit_time_text(last_ts, (SELECT dated FROM sqlsplit_clock)), '.'))
        ELSE true
    END
    END
),

sqlsplit_checked_5 AS MATERIALIZED (
    SELECT CASE
        WHEN "session" IS NOT NULL AND unknown > 0
            THEN error(concat('sqlsplit: ', 'session=', "session", ' is missing in ', unknown, ' rows. Fill it in, or filter those rows out with where.'))
        ELSE true
    END AS passed FROM (SELECT count(*) - count(session_id) AS unknown FROM sqlsplit_events) AS counted
),

sqlsplit_result AS MATERIALIZED (
    WITH timed AS (
        SELECT
            events.*,
            CASE WHEN "session" IS NULL THEN ts ELSE max(ts) OVER (PARTITION BY user_id, session_id) END AS ends
        FROM sqlsplit_events AS events
        WHERE (SELECT passed FROM sqlsplit_checked_5)
    ),

    sided AS (
        SELECT
            timed.*,
            CASE
                WHEN (ends > test_cut OR ("boundary" = 'test' AND ends = test_cut)) THEN 'test'
                WHEN (ts > test_cut - coalesce((SELECT gap_ts FROM sqlsplit_clock), 0) OR ("boundary" = 'test' AND ts = test_cut - coalesce((SELECT gap_ts FROM sqlsplit_clock), 0))) THEN 'gap'
                WHEN (ends > validation_cut OR ("boundary" = 'test' AND ends = validation_cut)) THEN 'validation'
                WHEN (ts > train_end OR ("boundary" = 'test' AND ts = train_end)) THEN 'validation_gap'
            END AS period
        FROM timed CROSS JOIN sqlsplit_cuts_4
        WHERE ends >= train_end
    ),

    windows AS (
        SELECT * FROM sided WHERE period IS NOT NULL
    )

    SELECT pos, period AS outcome FROM windows WHERE "target" = 'all'
    UNION ALL
    SELECT
        pos,
        CASE
            WHEN period NOT IN ('test', 'validation') OR turn = chosen THEN period
            ELSE concat(
                CASE WHEN period = 'validation' THEN 'validation_' ELSE '' END,
                CASE WHEN turn < chosen THEN 'context' ELSE 'after_target' END
            )
        END AS outcome
    FROM (
        SELECT
            pos,
            period,
            ROW_NUMBER() OVER (PARTITION BY user_id, period ORDER BY ts, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END, tie, pos) AS turn,
            CASE "target"
                WHEN 'first' THEN 1
                WHEN 'last' THEN count(*) OVER (PARTITION BY user_id, period)
                ELSE 1 + CAST('0x' || substr(md5(concat_ws(':', 'target', "seed", user_key, min(time_key) OVER (PARTITION BY user_id, period))), 1, 15) AS BIGINT)
                    % count(*) OVER (PARTITION BY user_id, period)
            END AS chosen
        FROM windows WHERE "target" <> 'all'
    ) AS turns
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: time_cut puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Cut the log at several times, oldest first; the last test window ends with the log.
CREATE OR REPLACE TEMP MACRO rolling(
    source,
    "folds" := NULL,
    "horizon" := NULL,
    "step" := NULL,
    "train_window" := NULL,
    "gap" := NULL,
    "target" := 'all',
    "seed" := 0,
    "fold" := 0,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', time_unit := NULL, tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (sqlsplit_number("folds") >= 1 AND sqlsplit_number("folds") % 1 = 0) IS NOT TRUE
            THEN concat('folds must be a whole number, 1 or more, not ', coalesce(CAST("folds" AS STRING), 'NULL'), '.') END,
        CASE WHEN (coalesce(sqlsplit_number("horizon"), sqlsplit_duration("horizon")) > 0) IS NOT TRUE
            THEN concat('horizon must be a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("horizon" AS STRING), 'NULL'), '.') END,
        CASE WHEN "step" IS NOT NULL AND (coalesce(sqlsplit_number("step"), sqlsplit_duration("step")) > 0) IS NOT TRUE
            THEN concat('step must be a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("step" AS STRING), 'NULL'), '.') END,
        CASE WHEN "train_window" IS NOT NULL AND (coalesce(sqlsplit_number("train_window"), sqlsplit_duration("train_window")) > 0) IS NOT TRUE
            THEN concat('train_window must be a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("train_window" AS STRING), 'NULL'), '.') END,
        CASE WHEN "gap" IS NOT NULL AND (coalesce(sqlsplit_number("gap"), sqlsplit_duration("gap")) >= 0) IS NOT TRUE
            THEN concat('gap must be a duration, 0 or more, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("gap" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("target" AS STRING) IN ('all', 'first', 'last', 'random')) IS NOT TRUE
            THEN concat('target must be ''all'' or ''first'' or ''last'' or ''random'', not ', coalesce(CAST("target" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("seed") >= (-9223372036854775807) AND sqlsplit_number("seed") % 1 = 0) IS NOT TRUE
            THEN concat('seed must be a whole number, not ', coalesce(CAST("seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("fold") >= 0 AND sqlsplit_number("fold") % 1 = 0) IS NOT TRUE
            THEN concat('fold must be a whole number, 0 or more, not ', coalesce(CAST("fold" AS STRING), 'NULL'), '.') END,
        CASE WHEN "time_unit" IS NOT NULL AND (CAST("time_unit" AS STRING) IN ('s', 'ms', 'us', 'ns')) IS NOT TRUE
            THEN concat('time_unit must be ''s'' or ''ms'' or ''us'' or ''ns'', not ', coalesce(CAST("time_unit" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN fold >= "folds" THEN concat('fold counts from 0, so it must be below ', "folds", ', not ', fold, '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'rolling adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'rolling adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'rolling adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_clock AS MATERIALIZED (
    SELECT
        dated,
        sqlsplit_like(sqlsplit_on_clock(
            'horizon', "horizon", sqlsplit_duration("horizon"), dated, stated, found
        ), ts) AS horizon_ts,
        sqlsplit_like(sqlsplit_on_clock(
            'step', "step", sqlsplit_duration("step"), dated, stated, found
        ), ts) AS step_ts,
        sqlsplit_like(sqlsplit_on_clock(
            'train_window', "train_window", sqlsplit_duration("train_window"), dated, stated, found
        ), ts) AS train_window_ts,
        sqlsplit_like(sqlsplit_on_clock(
            'gap', "gap", sqlsplit_duration("gap"), dated, stated, found
        ), ts) AS gap_ts,
    FROM (
        SELECT
            min(ts) AS ts,
            (SELECT sqlsplit_is_dated(time_type) FROM sqlsplit_checked) AS dated,
            CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END AS stated,
            CASE WHEN count(*) = 0 THEN 1 ELSE CASE
                WHEN min(ts) >= 315532800 AND max(ts) < 4133980800 THEN 1
                WHEN min(ts) >= 315532800000 AND max(ts) < 4133980800000 THEN 1000
                WHEN min(ts) >= 315532800000000 AND max(ts) < 4133980800000000 THEN 1000000
                WHEN min(ts) >= 315532800000000000 AND max(ts) < 4133980800000000000 THEN 1000000000
            END END AS found
        FROM sqlsplit_events
    )
),

sqlsplit_cuts_1 AS MATERIALIZED (
    WITH span AS (
        SELECT
            min(ts) AS first_ts,
            max(ts) AS last_ts,
            max(ts) - ("folds" - 1 - "fold") * coalesce((SELECT step_ts FROM sqlsplit_clock), (SELECT horizon_ts FROM sqlsplit_clock)) AS test_end
        FROM sqlsplit_events
    ),

    cuts AS (
        SELECT *, test_end - (SELECT horizon_ts FROM sqlsplit_clock) AS test_cut, test_end - (SELECT horizon_ts FROM sqlsplit_clock) - coalesce((SELECT gap_ts FROM sqlsplit_clock), 0) AS train_end
        FROM span
    )

    SELECT test_cut, test_end, train_end
    FROM cuts
    WHERE CASE
        WHEN train_end < first_ts
            THEN error(concat('sqlsplit: ', 'folds=', "folds", ' with this horizon, step and gap leaves fold ', "fold", ' no train: it would end at ', sqlsplit_time_text(train_end, (SELECT dated FROM sqlsplit_clock)),
    ', and the log runs from ', sqlsplit_time_text(first_ts, (SELECT dated FROM sqlsplit_clock)), ' to ', sqlsplit_time_text(last_ts, (SELECT dated FROM sqlsplit_clock)), '.'))
        ELSE true
    END
),

sqlsplit_result AS MATERIALIZED (
    WITH windows AS (
        SELECT
            events.*,
            CASE
                WHEN ts > test_end OR ts <= train_end THEN 'outside_window'
                WHEN ts > test_cut THEN 'test'
                ELSE 'gap'
            END AS period
        FROM sqlsplit_events AS events CROSS JOIN sqlsplit_cuts_1
        WHERE ts > train_end OR ts <= train_end - (SELECT train_window_ts FROM sqlsplit_clock)
    )

    SELECT pos, period AS outcome FROM windows WHERE "target" = 'all'
    UNION ALL
    SELECT
        pos,
        CASE
            WHEN period NOT IN ('test', 'validation') OR turn = chosen THEN period
            ELSE concat(
                CASE WHEN period = 'validation' THEN 'validation_' ELSE '' END,
                CASE WHEN turn < chosen THEN 'context' ELSE 'after_target' END
            )
        END AS outcome
    FROM (
        SELECT
            pos,
            period,
            ROW_NUMBER() OVER (PARTITION BY user_id, period ORDER BY ts, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END, tie, pos) AS turn,
            CASE "target"
                WHEN 'first' THEN 1
                WHEN 'last' THEN count(*) OVER (PARTITION BY user_id, period)
                ELSE 1 + CAST('0x' || substr(md5(concat_ws(':', 'target', "seed", user_key, min(time_key) OVER (PARTITION BY user_id, period))), 1, 15) AS BIGINT)
                    % count(*) OVER (PARTITION BY user_id, period)
            END AS chosen
        FROM windows WHERE "target" <> 'all'
    ) AS turns
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: rolling puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Hold out each user's last rows.
CREATE OR REPLACE TEMP MACRO leave_last_out(
    source,
    "n" := 1,
    "validation" := 0,
    "session" := NULL,
    "short_users" := 'drop',
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (sqlsplit_number("n") >= 1 AND sqlsplit_number("n") % 1 = 0) IS NOT TRUE
            THEN concat('n must be a whole number, 1 or more, not ', coalesce(CAST("n" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("validation") >= 0 AND sqlsplit_number("validation") % 1 = 0) IS NOT TRUE
            THEN concat('validation must be a whole number, 0 or more, not ', coalesce(CAST("validation" AS STRING), 'NULL'), '.') END,
        CASE WHEN "session" IS NOT NULL THEN sqlsplit_unknown(names, 'session', "session") END,
        CASE WHEN (CAST("short_users" AS STRING) IN ('drop', 'train')) IS NOT TRUE
            THEN concat('short_users must be ''drop'' or ''train'', not ', coalesce(CAST("short_users" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'leave_last_out adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'leave_last_out adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'leave_last_out adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, "session", NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_checked_1 AS MATERIALIZED (
    SELECT CASE
        WHEN "session" IS NOT NULL AND unknown > 0
            THEN error(concat('sqlsplit: ', 'session=', "session", ' is missing in ', unknown, ' rows. Fill it in, or filter those rows out with where.'))
        ELSE true
    END AS passed FROM (SELECT count(*) - count(session_id) AS unknown FROM sqlsplit_events) AS counted
),

sqlsplit_last_rows_2 AS MATERIALIZED (
    SELECT pos, user_id, item_id, session_id, ts, user_key, item_key, time_key, rest, tie
    FROM sqlsplit_events
    WHERE (SELECT passed FROM sqlsplit_checked_1)
    QUALIFY "session" IS NULL
        OR ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY ts DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END DESC, tie DESC, pos DESC) = 1
),

sqlsplit_users_3 AS MATERIALIZED (
    SELECT user_id, count(*) AS size, CASE WHEN ("n" + "validation") > 1000 THEN min(ts) ELSE max(ts, CAST(least(greatest(("n" + "validation"), 1), 1000) AS BIGINT))[-1] END AS since
    FROM sqlsplit_last_rows_2
    GROUP BY user_id
),

sqlsplit_result AS MATERIALIZED (
    WITH candidates AS (
        -- Only rows this late can be held out, so the rest are never ranked.
        SELECT *, "n" AS test_size, "validation" AS validation_size
        FROM (SELECT * FROM sqlsplit_last_rows_2 INNER JOIN sqlsplit_users_3 USING (user_id)) AS joined
        WHERE coalesce(ts >= since, error('a time is missing'))
    ),

    held AS (
        SELECT
            pos, user_id, session_id,
            CASE
                WHEN size <= test_size + validation_size THEN 'short_user'
                WHEN turn <= test_size THEN 'test'
                ELSE 'validation'
            END AS outcome
        FROM (
            SELECT
                pos, user_id, session_id, size, test_size, validation_size,
                ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY ts DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END DESC, tie DESC, pos DESC) AS turn
            FROM candidates
            WHERE size > test_size + validation_size OR "short_users" = 'drop'
            QUALIFY turn <= test_size + validation_size
        ) AS latest
    )

    SELECT pos, outcome FROM held WHERE "session" IS NULL
    UNION ALL
    SELECT events.pos, outcome
    FROM sqlsplit_events AS events INNER JOIN held USING (user_id, session_id)
    WHERE "session" IS NOT NULL
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: leave_last_out puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Hold out the last share of each user's rows.
CREATE OR REPLACE TEMP MACRO user_ratio(
    source,
    "test" := CAST('0.2' AS DOUBLE),
    "validation" := 0,
    "rounding" := 'ceil',
    "short_users" := 'drop',
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (TRY_CAST("test" AS DOUBLE) > 0 AND TRY_CAST("test" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('test must be a share above 0 and below 1, not ', coalesce(CAST("test" AS STRING), 'NULL'), '.') END,
        CASE WHEN (TRY_CAST("validation" AS DOUBLE) >= 0 AND TRY_CAST("validation" AS DOUBLE) < 1) IS NOT TRUE
            THEN concat('validation must be a share, 0 or more and below 1, not ', coalesce(CAST("validation" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("rounding" AS STRING) IN ('ceil', 'floor', 'round')) IS NOT TRUE
            THEN concat('rounding must be ''ceil'' or ''floor'' or ''round'', not ', coalesce(CAST("rounding" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("short_users" AS STRING) IN ('drop', 'train')) IS NOT TRUE
            THEN concat('short_users must be ''drop'' or ''train'', not ', coalesce(CAST("short_users" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'user_ratio adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'user_ratio adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'user_ratio adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_checked_1 AS MATERIALIZED (
    SELECT CASE
        WHEN TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) + TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) >= 1
            THEN error(concat('sqlsplit: ', 'test=', "test", ' and validation=', "validation", ' add up to 1 or more, which leaves no train.'))
        ELSE true
    END AS passed
),

sqlsplit_users_2 AS MATERIALIZED (
    SELECT
        *,
        last_ts - (last_ts - first_ts) * 1.25 * (test_size + validation_size) / size AS near,
        last_ts - (last_ts - first_ts) * 2 * (test_size + validation_size) / size AS far
    FROM (
        SELECT
            user_id,
            CAST(min(ts) AS DOUBLE) AS first_ts,
            CAST(max(ts) AS DOUBLE) AS last_ts,
            count(*) AS size,
            CASE "rounding" WHEN 'ceil' THEN CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) WHEN 'floor' THEN CAST(floor(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) WHEN 'round' THEN CAST(round(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("test" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) END AS test_size,
            CASE "rounding" WHEN 'ceil' THEN CAST(ceil(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) WHEN 'floor' THEN CAST(floor(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) WHEN 'round' THEN CAST(round(CAST(count(*) AS DECIMAL(14, 0)) * CAST(TRY_CAST(CAST("validation" AS STRING) AS DECIMAL(23, 22)) AS DECIMAL(23, 22))) AS BIGINT) END AS validation_size
        FROM sqlsplit_events
        WHERE (SELECT passed FROM sqlsplit_checked_1)
        GROUP BY user_id
    ) AS counted
),

sqlsplit_bounds_3 AS MATERIALIZED (
    SELECT
        user_id,
        size,
        test_size,
        validation_size,
        CASE
            WHEN after_near >= test_size + validation_size THEN near
            WHEN after_far >= test_size + validation_size THEN far
            ELSE first_ts
        END AS since
    FROM sqlsplit_users_2 LEFT JOIN (
        SELECT user_id, count_if(CAST(ts AS DOUBLE) >= near) AS after_near, count(*) AS after_far
        FROM (
            SELECT *
            FROM (SELECT * FROM sqlsplit_events INNER JOIN sqlsplit_users_2 USING (user_id)) AS joined
            WHERE coalesce(CAST(ts AS DOUBLE) >= far, error('a time is missing'))
        ) AS late
        GROUP BY user_id
    ) AS confirmed USING (user_id)
),

sqlsplit_result AS MATERIALIZED (
    WITH candidates AS (
        SELECT *
        FROM (SELECT * FROM sqlsplit_events INNER JOIN sqlsplit_bounds_3 USING (user_id)) AS joined
        WHERE coalesce(CAST(ts AS DOUBLE) >= since, error('a time is missing'))
    )

    SELECT
        pos,
        CASE
            WHEN size <= test_size + validation_size THEN 'short_user'
            WHEN turn <= test_size THEN 'test'
            ELSE 'validation'
        END AS outcome
    FROM (
        SELECT
            pos, size, test_size, validation_size,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY ts DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END DESC, tie DESC, pos DESC) AS turn
        FROM candidates
        WHERE size > test_size + validation_size OR "short_users" = 'drop'
        QUALIFY turn <= test_size + validation_size
    ) AS latest
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: user_ratio puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Hold out each user's last stretch of time.
CREATE OR REPLACE TEMP MACRO last_window(
    source,
    "duration" := NULL,
    "validation_duration" := NULL,
    "short_users" := 'drop',
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', time_unit := NULL, tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (coalesce(sqlsplit_number("duration"), sqlsplit_duration("duration")) > 0) IS NOT TRUE
            THEN concat('duration must be a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("duration" AS STRING), 'NULL'), '.') END,
        CASE WHEN "validation_duration" IS NOT NULL AND (coalesce(sqlsplit_number("validation_duration"), sqlsplit_duration("validation_duration")) > 0) IS NOT TRUE
            THEN concat('validation_duration must be a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("validation_duration" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("short_users" AS STRING) IN ('drop', 'train')) IS NOT TRUE
            THEN concat('short_users must be ''drop'' or ''train'', not ', coalesce(CAST("short_users" AS STRING), 'NULL'), '.') END,
        CASE WHEN "time_unit" IS NOT NULL AND (CAST("time_unit" AS STRING) IN ('s', 'ms', 'us', 'ns')) IS NOT TRUE
            THEN concat('time_unit must be ''s'' or ''ms'' or ''us'' or ''ns'', not ', coalesce(CAST("time_unit" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'split') THEN 'last_window adds the column split, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'drop_reason') THEN 'last_window adds the column drop_reason, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'last_window adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_clock AS MATERIALIZED (
    SELECT
        dated,
        sqlsplit_like(sqlsplit_on_clock(
            'duration', "duration", sqlsplit_duration("duration"), dated, stated, found
        ), ts) AS duration_ts,
        sqlsplit_like(sqlsplit_on_clock(
            'validation_duration', "validation_duration", sqlsplit_duration("validation_duration"), dated, stated, found
        ), ts) AS validation_duration_ts,
    FROM (
        SELECT
            min(ts) AS ts,
            (SELECT sqlsplit_is_dated(time_type) FROM sqlsplit_checked) AS dated,
            CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END AS stated,
            CASE WHEN count(*) = 0 THEN 1 ELSE CASE
                WHEN min(ts) >= 315532800 AND max(ts) < 4133980800 THEN 1
                WHEN min(ts) >= 315532800000 AND max(ts) < 4133980800000 THEN 1000
                WHEN min(ts) >= 315532800000000 AND max(ts) < 4133980800000000 THEN 1000000
                WHEN min(ts) >= 315532800000000000 AND max(ts) < 4133980800000000000 THEN 1000000000
            END END AS found
        FROM sqlsplit_events
    )
),

sqlsplit_users_1 AS MATERIALIZED (
    SELECT
        user_id,
        min(ts) AS first_ts,
        max(ts) - (SELECT duration_ts FROM sqlsplit_clock) AS test_after,
        max(ts) - (SELECT duration_ts FROM sqlsplit_clock) - coalesce((SELECT validation_duration_ts FROM sqlsplit_clock), 0) AS held_after
    FROM sqlsplit_events
    GROUP BY user_id
),

sqlsplit_result AS MATERIALIZED (
    SELECT
        pos,
        CASE
            WHEN first_ts > held_after THEN 'short_user'
            WHEN ts > test_after THEN 'test'
            ELSE 'validation'
        END AS outcome
    FROM (
        SELECT *
        FROM (SELECT * FROM sqlsplit_events INNER JOIN sqlsplit_users_1 USING (user_id)) AS joined
        WHERE coalesce(ts > held_after, error('a time is missing'))
    ) AS latest
    WHERE first_ts <= held_after OR "short_users" = 'drop'
)

SELECT
    entries.* EXCLUDE (sqlsplit_pos),
    CASE WHEN sqlsplit_outcome IS NULL THEN 'train' WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome ELSE 'dropped' END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM sqlsplit_rows AS entries
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM sqlsplit_result
    UNION ALL
    SELECT * FROM sqlsplit_missing
) USING (sqlsplit_pos)
-- A macro cannot warn, so an empty test set that no short_user row explains is an error.
WHERE (
    SELECT sqlsplit_never(CASE WHEN count(*) = 0 AND EXISTS (FROM sqlsplit_events) THEN 'test is empty: last_window puts no row there with these arguments.' END)
    FROM sqlsplit_result
    WHERE outcome IN ('test', 'short_user')
)
ORDER BY sqlsplit_pos ASC;

-- Keep one row for each user and item.
CREATE OR REPLACE TEMP MACRO dedup(
    source,
    "keep" := 'first',
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (CAST("keep" AS STRING) IN ('first', 'last')) IS NOT TRUE
            THEN concat('keep must be ''first'' or ''last'', not ', coalesce(CAST("keep" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'dedup adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, false, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_result AS MATERIALIZED (
    SELECT pos, 'duplicate' AS outcome
    FROM sqlsplit_events
    WHERE "keep" = 'first'
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY ts, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END, tie, pos) > 1
    UNION ALL
    SELECT pos, 'duplicate' AS outcome
    FROM sqlsplit_events
    WHERE "keep" = 'last'
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY ts DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END DESC, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END DESC, tie DESC, pos DESC) > 1
)

SELECT * EXCLUDE (sqlsplit_pos)
FROM sqlsplit_rows
WHERE sqlsplit_pos NOT IN (SELECT pos FROM sqlsplit_result UNION ALL SELECT pos FROM sqlsplit_missing)
ORDER BY sqlsplit_pos ASC;

-- Remove a row whose item is that of the user's previous row.
CREATE OR REPLACE TEMP MACRO drop_repeats(
    source,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'drop_repeats adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_result AS MATERIALIZED (
    SELECT pos, 'repeat' AS outcome
    FROM sqlsplit_events
    QUALIFY item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY ts, CASE WHEN CAST(ties AS STRING) = 'hash' THEN CAST('0x' || substr(md5(concat_ws(':', 'tie', tie_seed, length(CAST(user_key AS STRING)), user_key, item_key, time_key)), 1, 15) AS BIGINT) END, CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END, tie, pos)
)

SELECT * EXCLUDE (sqlsplit_pos)
FROM sqlsplit_rows
WHERE sqlsplit_pos NOT IN (SELECT pos FROM sqlsplit_result UNION ALL SELECT pos FROM sqlsplit_missing)
ORDER BY sqlsplit_pos ASC;

-- Remove users and items with too few rows, again and again, until none is left.
CREATE OR REPLACE TEMP MACRO k_core(
    source,
    "k" := NULL,
    "min_user_rows" := NULL,
    "min_item_rows" := NULL,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN "k" IS NOT NULL AND (sqlsplit_number("k") >= 1 AND sqlsplit_number("k") % 1 = 0) IS NOT TRUE
            THEN concat('k must be a whole number, 1 or more, not ', coalesce(CAST("k" AS STRING), 'NULL'), '.') END,
        CASE WHEN "min_user_rows" IS NOT NULL AND (sqlsplit_number("min_user_rows") >= 1 AND sqlsplit_number("min_user_rows") % 1 = 0) IS NOT TRUE
            THEN concat('min_user_rows must be a whole number, 1 or more, not ', coalesce(CAST("min_user_rows" AS STRING), 'NULL'), '.') END,
        CASE WHEN "min_item_rows" IS NOT NULL AND (sqlsplit_number("min_item_rows") >= 1 AND sqlsplit_number("min_item_rows") % 1 = 0) IS NOT TRUE
            THEN concat('min_item_rows must be a whole number, 1 or more, not ', coalesce(CAST("min_item_rows" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'k_core adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, false, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_checked_1 AS MATERIALIZED (
    SELECT CASE
        WHEN coalesce("k", "min_user_rows", "min_item_rows") IS NULL
            THEN error(concat('sqlsplit: ', 'k_core needs k, min_user_rows or min_item_rows.'))
        ELSE true
    END AS passed
),

sqlsplit_degrees_2 AS MATERIALIZED (
    SELECT user_id, NULL AS item_id, count(*) - coalesce("min_user_rows", "k", 1) AS spare
    FROM sqlsplit_events GROUP BY user_id
    UNION ALL
    SELECT NULL, item_id, count(*) - coalesce("min_item_rows", "k", 1)
    FROM sqlsplit_events GROUP BY item_id
),

sqlsplit_gone_3 AS MATERIALIZED (
    WITH RECURSIVE rounds AS (
        SELECT * FROM sqlsplit_degrees_2
        UNION ALL
        SELECT *
        FROM (
            WITH items AS (
                SELECT item_id, spare - coalesce(lost, 0) AS spare
                FROM rounds LEFT JOIN (
                    SELECT item_id, count(*) AS lost
                    FROM sqlsplit_events
                    SEMI JOIN (SELECT user_id FROM rounds WHERE spare < 0) AS weak USING (user_id)
                    GROUP BY item_id
                ) AS losses USING (item_id)
                WHERE item_id IS NOT NULL AND spare IS NOT NULL
            )

            SELECT user_id, NULL AS item_id, CASE WHEN spare >= 0 THEN spare - coalesce(lost, 0) END AS spare
            FROM rounds LEFT JOIN (
                SELECT user_id, count(*) AS lost
                FROM sqlsplit_events
                SEMI JOIN (SELECT item_id FROM items WHERE spare < 0) AS weak USING (item_id)
                GROUP BY user_id
            ) AS losses USING (user_id)
            WHERE user_id IS NOT NULL AND spare IS NOT NULL
            UNION ALL
            SELECT NULL, item_id, CASE WHEN spare >= 0 THEN spare END FROM items
        ) AS counts
        WHERE EXISTS (SELECT 1 FROM rounds WHERE spare < 0)
    )

    SELECT user_id, item_id FROM rounds WHERE spare IS NULL
),

sqlsplit_gone_users_4 AS MATERIALIZED (
    SELECT user_id FROM sqlsplit_gone_3 WHERE user_id IS NOT NULL AND (SELECT passed FROM sqlsplit_checked_1)
),

sqlsplit_gone_items_5 AS MATERIALIZED (
    SELECT item_id FROM sqlsplit_gone_3 WHERE item_id IS NOT NULL
),

sqlsplit_result AS MATERIALIZED (
    SELECT pos, 'k_core' AS outcome FROM sqlsplit_events INNER JOIN sqlsplit_gone_users_4 USING (user_id)
    UNION ALL
    SELECT pos, 'k_core' AS outcome FROM sqlsplit_events INNER JOIN sqlsplit_gone_items_5 USING (item_id) ANTI JOIN sqlsplit_gone_users_4 USING (user_id)
)

SELECT * EXCLUDE (sqlsplit_pos)
FROM sqlsplit_rows
WHERE sqlsplit_pos NOT IN (SELECT pos FROM sqlsplit_result UNION ALL SELECT pos FROM sqlsplit_missing)
ORDER BY sqlsplit_pos ASC;

-- Add the column session_id, numbered from 0 across the log.
CREATE OR REPLACE TEMP MACRO sessionize(
    source,
    "gap" := NULL,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := 'input', time_unit := NULL, tie_seed := 0, missing := 'drop'
) AS TABLE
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
        CASE WHEN (coalesce(sqlsplit_number("gap"), sqlsplit_duration("gap")) >= 0) IS NOT TRUE
            THEN concat('gap must be a duration, 0 or more, such as ''7d'', ''12h'' or ''30min'' (write months as days), not ', coalesce(CAST("gap" AS STRING), 'NULL'), '.') END,
        CASE WHEN "time_unit" IS NOT NULL AND (CAST("time_unit" AS STRING) IN ('s', 'ms', 'us', 'ns')) IS NOT TRUE
            THEN concat('time_unit must be ''s'' or ''ms'' or ''us'' or ''ns'', not ', coalesce(CAST("time_unit" AS STRING), 'NULL'), '.') END,
        CASE WHEN (sqlsplit_number("tie_seed") >= (-9223372036854775807) AND sqlsplit_number("tie_seed") % 1 = 0) IS NOT TRUE
            THEN concat('tie_seed must be a whole number, not ', coalesce(CAST("tie_seed" AS STRING), 'NULL'), '.') END,
        CASE WHEN (CAST("missing" AS STRING) IN ('drop', 'error')) IS NOT TRUE
            THEN concat('missing must be ''drop'' or ''error'', not ', coalesce(CAST("missing" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'session_id') THEN 'sessionize adds the column session_id, and the source has one. Rename it in a view.' END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'sessionize adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, ties)
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, NULL, ties,
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_missing AS MATERIALIZED (
    SELECT *
    FROM (
        SELECT pos, 'missing_user' AS outcome FROM sqlsplit_all WHERE user_id IS NULL
        UNION ALL
        SELECT pos, 'missing_item' AS outcome FROM sqlsplit_all WHERE item_id IS NULL AND user_id IS NOT NULL
        UNION ALL
        SELECT pos, 'missing_time' AS outcome FROM sqlsplit_all WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
    )
    WHERE sqlsplit_never(CASE WHEN missing = 'error' THEN concat(
        'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
    ) END)
),

sqlsplit_events AS NOT MATERIALIZED (
    SELECT * EXCLUDE (part) FROM sqlsplit_all ANTI JOIN sqlsplit_missing USING (pos)
),

sqlsplit_clock AS MATERIALIZED (
    SELECT
        dated,
        sqlsplit_like(sqlsplit_on_clock(
            'gap', "gap", sqlsplit_duration("gap"), dated, stated, found
        ), ts) AS gap_ts,
    FROM (
        SELECT
            min(ts) AS ts,
            (SELECT sqlsplit_is_dated(time_type) FROM sqlsplit_checked) AS dated,
            CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END AS stated,
            CASE WHEN count(*) = 0 THEN 1 ELSE CASE
                WHEN min(ts) >= 315532800 AND max(ts) < 4133980800 THEN 1
                WHEN min(ts) >= 315532800000 AND max(ts) < 4133980800000 THEN 1000
                WHEN min(ts) >= 315532800000000 AND max(ts) < 4133980800000000 THEN 1000000
                WHEN min(ts) >= 315532800000000000 AND max(ts) < 4133980800000000000 THEN 1000000000
            END END AS found
        FROM sqlsplit_events
    )
),

sqlsplit_starts_1 AS MATERIALIZED (
    SELECT
        pos,
        user_id,
        user_key,
        opens,
        max(CASE WHEN opens THEN ts END) OVER (PARTITION BY user_id ORDER BY ts) AS started
    FROM (
        SELECT
            pos, user_id, user_key, ts,
            coalesce(ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) > (SELECT gap_ts FROM sqlsplit_clock), true) AS opens
        FROM sqlsplit_events
    ) AS pauses
),

sqlsplit_sessions_2 AS MATERIALIZED (
    SELECT user_id, user_key, started FROM sqlsplit_starts_1 WHERE opens
),

sqlsplit_extent_3 AS MATERIALIZED (
    SELECT
        CAST(min(started) AS DOUBLE) AS origin,
        greatest(CAST(max(started) AS DOUBLE) - CAST(min(started) AS DOUBLE), 1e-9) / 1023 AS width
    FROM sqlsplit_sessions_2
),

sqlsplit_ranges_4 AS MATERIALIZED (
    WITH counted AS (
        SELECT CAST(floor((CAST(started AS DOUBLE) - origin) / width) AS INTEGER) AS bucket, count(*) AS size
        FROM sqlsplit_sessions_2 CROSS JOIN sqlsplit_extent_3
        GROUP BY 1
    ),

    placed AS (
        SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
        FROM counted AS this
        INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
        GROUP BY this.bucket, this.size
    )

    SELECT bucket, CAST(low AS BIGINT) AS low
    FROM placed
),

sqlsplit_result AS MATERIALIZED (
    SELECT pos, CAST(place AS BIGINT) AS session_id
    FROM sqlsplit_starts_1
    INNER JOIN (
        SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY started, CAST(user_key AS STRING)) - 1 AS place
        FROM (SELECT entries.*, CAST(floor((CAST(started AS DOUBLE) - origin) / width) AS INTEGER) AS bucket FROM sqlsplit_sessions_2 AS entries CROSS JOIN sqlsplit_extent_3) AS bucketed
        INNER JOIN sqlsplit_ranges_4 USING (bucket)
    ) AS numbered USING (user_id, started)
)

SELECT * EXCLUDE (sqlsplit_pos)
FROM sqlsplit_rows INNER JOIN (SELECT pos AS sqlsplit_pos, session_id FROM sqlsplit_result) USING (sqlsplit_pos)
ORDER BY sqlsplit_pos ASC;

-- Drop scored rows whose user, or else whose item, is not in train.
CREATE OR REPLACE TEMP MACRO drop_cold(
    source,
    "users" := true,
    "items" := true,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp'
) AS TABLE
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
        CASE WHEN (typeof("users") = 'BOOLEAN') IS NOT TRUE
            THEN concat('users must be True or False, not ', coalesce(CAST("users" AS STRING), 'NULL'), '.') END,
        CASE WHEN (typeof("items") = 'BOOLEAN') IS NOT TRUE
            THEN concat('items must be True or False, not ', coalesce(CAST("items" AS STRING), 'NULL'), '.') END,
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'drop_cold adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        CASE WHEN NOT map_contains(types, 'split') THEN 'drop_cold takes what a protocol macro returns, and the source has no split column.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, false, 'input')
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_given AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, 'split', 'input',
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_given
    WHERE (
        SELECT sqlsplit_never('The split column holds ''' || min(coalesce(part, 'NULL')) || ''', which is none of ' || concat_ws(', ', 'train', 'validation', 'test', 'context', 'dropped') || '.')
        FROM sqlsplit_given
        WHERE coalesce(part, '') NOT IN ('train', 'validation', 'test', 'context', 'dropped')
    )
),

sqlsplit_result AS MATERIALIZED (
    WITH known_users AS (
        SELECT user_id, max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts
        FROM sqlsplit_all
        WHERE part IN ('train', 'context')
        GROUP BY user_id
    ),

    known_items AS (
        SELECT item_id, max(ts) AS last_train_ts FROM sqlsplit_all WHERE part = 'train' GROUP BY item_id
    ),

    judged AS (
        SELECT
            scored.pos,
            CASE
                WHEN "users" AND known_users.user_id IS NULL THEN 'cold_user'
                WHEN "items" AND known_items.item_id IS NULL THEN 'cold_item'
            END AS outcome
        FROM sqlsplit_all AS scored
        LEFT JOIN known_users ON scored.user_id = known_users.user_id
        LEFT JOIN known_items ON scored.item_id = known_items.item_id
        WHERE scored.part IN ('validation', 'test')
    )

    SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
)

SELECT
    COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos', 'sqlsplit_outcome', 'sqlsplit_part')),
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part ELSE 'dropped' END AS split,
    coalesce(*COLUMNS(lambda c: lower(c) IN ('drop_reason', 'sqlsplit_outcome'))) AS drop_reason
FROM (SELECT pos AS sqlsplit_pos, outcome AS sqlsplit_outcome FROM sqlsplit_result)
RIGHT JOIN sqlsplit_rows USING (sqlsplit_pos)
INNER JOIN (SELECT pos AS sqlsplit_pos, part AS sqlsplit_part FROM sqlsplit_all) USING (sqlsplit_pos)
ORDER BY sqlsplit_pos ASC;

-- Count what train gives away about the scored rows.
CREATE OR REPLACE TEMP MACRO audit(
    source,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp'
) AS TABLE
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
        CASE WHEN map_contains(types, 'sqlsplit_pos') THEN 'audit adds the column sqlsplit_pos, and the source has one. Rename it in a view.' END,
        CASE WHEN NOT map_contains(types, 'split') THEN 'audit takes what a protocol macro returns, and the source has no split column.' END,
        sqlsplit_keys_problem(names, types, user_col, item_col, time_col, true, 'input')
    ))
),

sqlsplit_rows AS MATERIALIZED (
    SELECT *, row_number() OVER () - 1 AS sqlsplit_pos
    FROM sqlsplit_source
    WHERE (SELECT count(*) = 1 FROM sqlsplit_checked)
),

sqlsplit_given AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_keys(
        'sqlsplit_rows', user_col, item_col, time_col, NULL, 'split', 'input',
        (SELECT time_type IS NOT NULL FROM sqlsplit_checked)
    )
),

sqlsplit_all AS NOT MATERIALIZED (
    SELECT * FROM sqlsplit_given
    WHERE (
        SELECT sqlsplit_never('The split column holds ''' || min(coalesce(part, 'NULL')) || ''', which is none of ' || concat_ws(', ', 'train', 'validation', 'test', 'context', 'dropped') || '.')
        FROM sqlsplit_given
        WHERE coalesce(part, '') NOT IN ('train', 'validation', 'test', 'context', 'dropped')
    )
),

sqlsplit_scored_1 AS MATERIALIZED (
    SELECT part, user_id, item_id, ts FROM sqlsplit_all WHERE part IN ('validation', 'test')
),

sqlsplit_known_users_2 AS MATERIALIZED (
    SELECT user_id, max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts
    FROM sqlsplit_all
    WHERE part IN ('train', 'context')
    GROUP BY user_id
),

sqlsplit_known_items_3 AS MATERIALIZED (
    SELECT item_id, max(ts) AS last_train_ts FROM sqlsplit_all WHERE part = 'train' GROUP BY item_id
),

sqlsplit_met_4 AS MATERIALIZED (
    SELECT user_id, item_id, ts
    FROM sqlsplit_all SEMI JOIN sqlsplit_scored_1 USING (user_id, item_id)
    WHERE part = 'train'
    GROUP BY user_id, item_id, ts
),

sqlsplit_result AS MATERIALIZED (
    WITH per_user AS (
        SELECT
            scored.part,
            count(*) AS size,
            count(*) FILTER (WHERE users.last_train_ts > scored.ts) AS user_leaks,
            count(*) FILTER (WHERE latest.ts > scored.ts) AS future_rows,
            count(*) FILTER (WHERE items.last_train_ts >= scored.ts) AS item_leaks,
            count(same.user_id) AS shared_rows,
            count(pairs.user_id) AS seen_rows,
            count(*) FILTER (WHERE users.user_id IS NULL) AS cold_user_rows,
            count(*) FILTER (WHERE items.item_id IS NULL) AS cold_item_rows,
            CASE WHEN min(scored.ts) = max(users.last_train_ts) THEN 1 ELSE 0 END AS tied_users
        FROM sqlsplit_scored_1 AS scored
        CROSS JOIN (SELECT max(last_train_ts) AS ts FROM sqlsplit_known_items_3) AS latest
        LEFT JOIN sqlsplit_known_users_2 AS users ON scored.user_id = users.user_id
        LEFT JOIN sqlsplit_known_items_3 AS items ON scored.item_id = items.item_id
        LEFT JOIN sqlsplit_met_4 AS same
            ON scored.user_id = same.user_id AND scored.item_id = same.item_id AND scored.ts = same.ts
        LEFT JOIN (SELECT DISTINCT user_id, item_id FROM sqlsplit_met_4) AS pairs
            ON scored.user_id = pairs.user_id AND scored.item_id = pairs.item_id
        GROUP BY scored.part, scored.user_id
    )

    SELECT
        part,
        CAST(sum(size) AS BIGINT) AS rows,
        CAST(sum(user_leaks) AS BIGINT) AS user_leaks,
        CAST(sum(future_rows) AS BIGINT) AS future_rows,
        CAST(sum(item_leaks) AS BIGINT) AS item_leaks,
        CAST(sum(shared_rows) AS BIGINT) AS shared_rows,
        CAST(sum(seen_rows) AS BIGINT) AS seen_rows,
        CAST(sum(cold_user_rows) AS BIGINT) AS cold_user_rows,
        CAST(sum(cold_item_rows) AS BIGINT) AS cold_item_rows,
        CAST(sum(tied_users) AS BIGINT) AS tied_users
    FROM per_user
    GROUP BY part
)

SELECT * FROM sqlsplit_result ORDER BY part DESC;
