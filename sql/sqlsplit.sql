-- Generated from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit.
--
-- The macros of sqlsplit 0.3.0 for the DuckDB CLI, 1.5.5 or later. See docs/sql.md.
--
--   .read sql/sqlsplit.sql
--   FROM leave_last_out('ratings.csv') WHERE split = 'test';
--
--   leave_last_out  Hold out each user's last rows.
--   user_ratio      Hold out the last share of each user's rows.
--   last_window     Hold out each user's last stretch of time.
--   time_cut        Cut the whole log at one time, so that train holds nobody's future.
--   rolling         Cut the log at several times, oldest first; the last test window ends with the log.
--   holdout_users   Hold out whole users, with their earliest rows as context.
--   holdout_items   Hold out whole items, to evaluate on cold ones.
--   random_split    Draw rows at random. It trains on the future: use it to compare, or if there is no time.
--   k_fold          Deal rows or users into k folds at random; each is test once. It trains on the future.
--   dedup           Keep one row for each user and item, or for each event.
--   drop_repeats    Remove a row whose item is that of the user's previous row.
--   k_core          Remove users and items with too few rows, again and again, until none is left.
--   sessionize      Add the column session_id, numbered from 0 across the log.
--   drop_cold       Drop scored rows whose user, or else whose item, is not in train.
--   drop_seen       Drop scored rows whose item the user has in train, or in their history.
--   train_k_core    Take the k-core of train alone, so that no held-out row decides what is in it.
--   pick_targets    Score fewer of each user's scored rows, chosen after the other filters.
--   audit           Count what train gives away about the scored rows.
--   fingerprint     One digest of which rows are in which part.
--   from_column     Adopt a table that another tool has labelled.
--   task            A row for each query, with its history, candidates and answers.
--   baseline        Lists that need no model.
--   score           Each query's metrics.
--   evaluate        Their means.
--   difference      How far one model's scores lie above another's.
--
-- The public macros come first. Each is a chain of steps. `events` holds the rows of the log: `pos`, the
-- place in the input, `user_id`, `item_id`, the time `ts`, and `tie`, which orders the rows of one time.
-- The last step gives `pos` and `outcome` of the rows that are not train, or that cleaning removes.
--
-- Unless a step `applies`, it hands on what the step before it gave. That costs nothing, since DuckDB binds only
-- the CTE that query_table(if(...)) picks. Names that start with sqlsplit_ are private.

-- Hold out each user's last rows.
CREATE OR REPLACE TEMP MACRO leave_last_out(
    source, n := 1, validation := 0, session := NULL, short_users := 'drop', eligible := NULL, copies := 'drop', look_ahead := false,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL,
    missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'leave_last_out', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := true, adds := 'split', session := session, eligible := eligible
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'leave_last_out', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
-- Let each session's last row stand for it.
sessions_last_rows AS (FROM sqlsplit_sessions_last_rows('events', applies := session IS NOT NULL)),
-- Only these rows can be a user's last ones.
eligible_candidates AS (FROM sqlsplit_eligible_candidates('sessions_last_rows', 'events', session, applies := eligible IS NOT NULL)),
-- Only rows at a user's last few times can be held out. A blank row at their first time stands for the rest.
shortcuts_last_times AS (FROM sqlsplit_shortcuts_last_times('eligible_candidates', n::BIGINT, validation::BIGINT)),
-- Hold out each user's last rows.
outcomes AS MATERIALIZED (
    WITH users AS (
        SELECT user_id, count(*) AS row_count
        FROM shortcuts_last_times
        GROUP BY user_id
    ),
    latest AS (
        SELECT
            pos, user_id,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY (ts, tie) DESC) AS row_rank
        FROM shortcuts_last_times
        QUALIFY row_rank <= n::BIGINT + validation::BIGINT
    )
    SELECT
        pos,
        CASE
            WHEN row_count <= n::BIGINT + validation::BIGINT THEN 'short_user'
            WHEN row_rank > n::BIGINT THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM latest INNER JOIN users USING (user_id)
    WHERE if(short_users = 'train', row_count > n::BIGINT + validation::BIGINT, true)
),
-- Give every row of a session the outcome of the row that stood for it.
sessions_all_rows AS MATERIALIZED (FROM sqlsplit_sessions_all_rows('events', 'outcomes', applies := session IS NOT NULL)),
-- Hold out all that a user did from their first target on.
eligible_from_targets_on AS MATERIALIZED (FROM sqlsplit_eligible_from_targets_on(
    'shortcuts_last_times', 'events', 'sessions_all_rows', session, applies := eligible IS NOT NULL
)),
-- Mark the held-out rows that cannot be scored.
eligible_set_aside AS MATERIALIZED (FROM sqlsplit_eligible_set_aside('events', 'eligible_from_targets_on', applies := eligible IS NOT NULL)),
-- Such a row is context if a scored row of its user follows, and else it is dropped.
eligible_place AS MATERIALIZED (FROM sqlsplit_eligible_place('events', 'eligible_set_aside', applies := eligible IS NOT NULL)),
-- Only rows at one time can be tied, or copies.
shortcuts_at_shared_times AS (FROM sqlsplit_shortcuts_at_shared_times(
    'events', 'shortcuts_last_times', 'eligible_place', n::BIGINT, validation::BIGINT, ties IS NULL,
    applies := session IS NULL AND eligible IS NULL AND (copies = 'drop' OR ties IS NULL), otherwise := 'events'
)),
-- Only rows at the time of a scored row can be tied with it.
shortcuts_at_scored_times AS (FROM sqlsplit_shortcuts_at_scored_times(
    'shortcuts_at_shared_times', 'eligible_place',
    applies := (session IS NOT NULL AND copies = 'drop') OR (session IS NOT NULL AND ties IS NULL) OR (eligible IS NOT NULL
        AND copies = 'drop') OR (eligible IS NOT NULL AND ties IS NULL)
)),
-- The rows at one time that a protocol has parted.
ties_parted AS MATERIALIZED (FROM sqlsplit_ties_parted('shortcuts_at_scored_times', 'eligible_place')),
-- The copies of a scored row that are in train, context or an earlier part.
copies_duplicates AS MATERIALIZED (FROM sqlsplit_copies_duplicates('shortcuts_at_scored_times', 'eligible_place')),
-- Drop those copies.
copies_dropped AS MATERIALIZED (FROM sqlsplit_copies_dropped('eligible_place', 'copies_duplicates', applies := copies = 'drop')),
-- Drop the users whom that leaves no train row.
copies_no_train AS MATERIALIZED (FROM sqlsplit_copies_no_train(
    'events', 'copies_dropped', 'copies_duplicates', applies := eligible IS NULL AND short_users = 'drop' AND copies = 'drop'
)),
-- The users whom that leaves no train row stay in train whole.
copies_back_to_train AS MATERIALIZED (FROM sqlsplit_copies_back_to_train(
    'events', 'copies_no_train', 'copies_duplicates', applies := copies = 'drop' AND (eligible IS NOT NULL OR short_users = 'train')
)),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_log_sessions('events', session, applies := session IS NOT NULL)),
    (FROM sqlsplit_check_log_eligible('events', eligible, applies := eligible IS NOT NULL)),
    (FROM sqlsplit_check_ties_newest_first('events', 'ties_parted', applies := ties IS NULL)),
    (FROM sqlsplit_check_ties_at_boundaries('events', 'ties_parted', 'eligible_place', applies := ties IS NULL)),
    (FROM sqlsplit_check_log_sessions_apart('events', 'copies_back_to_train', session, applies := session IS NOT NULL AND NOT look_ahead))
))),
result AS (FROM sqlsplit_label(
    'input', 'copies_back_to_train', 'checks', 'terms', 'leave_last_out',
        {'copies': nullif(copies, 'drop'), 'session': session, 'eligible': eligible},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_positive('n', n),
    sqlsplit_must_be_natural('validation', validation),
    sqlsplit_must_be_in('short_users', short_users, ['drop', 'train']),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_must_be_flag('look_ahead', look_ahead),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Hold out the last share of each user's rows.
CREATE OR REPLACE TEMP MACRO user_ratio(
    source, test := CAST('0.2' AS DOUBLE), validation := 0, rounding := 'ceil', short_users := 'drop', session := NULL,
    copies := 'drop', look_ahead := false, user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL,
    tie_seed := 0, time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'user_ratio', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := true, adds := 'split', session := session
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'user_ratio', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
-- Let each session's last row stand for it.
sessions_last_rows AS (FROM sqlsplit_sessions_last_rows('events', applies := session IS NOT NULL)),
-- How many of each user's rows are test, and how many are held out in all.
sizes AS MATERIALIZED (
    WITH if_rounding_ceil AS (
        SELECT
            user_id,
            count(*) AS row_count,
            CAST(ceil(count(*) * sqlsplit_share(test)) AS BIGINT) AS test_rows,
            test_rows + CAST(ceil(count(*) * sqlsplit_share(validation)) AS BIGINT) AS held_rows
        FROM sessions_last_rows
        GROUP BY user_id
    ),
    if_rounding_floor AS (
        SELECT
            user_id,
            count(*) AS row_count,
            CAST(floor(count(*) * sqlsplit_share(test)) AS BIGINT) AS test_rows,
            test_rows + CAST(floor(count(*) * sqlsplit_share(validation)) AS BIGINT) AS held_rows
        FROM sessions_last_rows
        GROUP BY user_id
    ),
    if_rounding_round AS (
        SELECT
            user_id,
            count(*) AS row_count,
            CAST(round(count(*) * sqlsplit_share(test)) AS BIGINT) AS test_rows,
            test_rows + CAST(round(count(*) * sqlsplit_share(validation)) AS BIGINT) AS held_rows
        FROM sessions_last_rows
        GROUP BY user_id
    )
    FROM query_table(CASE
        WHEN rounding = 'ceil' THEN 'if_rounding_ceil'
        WHEN rounding = 'floor' THEN 'if_rounding_floor'
        WHEN rounding = 'round' THEN 'if_rounding_round'
    END)
),
-- Rank only a user's rows after the later of two guessed times that a count confirms.
shortcuts_late_rows AS (FROM sqlsplit_shortcuts_late_rows('sessions_last_rows', 'sizes')),
-- Hold out that many of each user's last rows.
outcomes AS MATERIALIZED (
    WITH latest AS (
        SELECT
            pos, row_count, test_rows, held_rows,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY (ts, tie) DESC) AS row_rank
        FROM shortcuts_late_rows INNER JOIN sizes USING (user_id)
        QUALIFY row_rank <= held_rows
    )
    SELECT
        pos,
        CASE
            WHEN row_count <= held_rows THEN 'short_user'
            WHEN row_rank > test_rows THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM latest
    WHERE if(short_users = 'train', row_count > held_rows, true)
),
-- Give every row of a session the outcome of the row that stood for it.
sessions_all_rows AS MATERIALIZED (FROM sqlsplit_sessions_all_rows('events', 'outcomes', applies := session IS NOT NULL)),
-- Only rows at the first time of a user's part can be tied with an earlier part.
shortcuts_at_first_times AS (FROM sqlsplit_shortcuts_at_first_times(
    'shortcuts_late_rows', 'sessions_all_rows', applies := session IS NULL AND (copies = 'drop' OR ties IS NULL),
    otherwise := 'events'
)),
-- Only rows at the time of a scored row can be tied with it.
shortcuts_at_scored_times AS (FROM sqlsplit_shortcuts_at_scored_times(
    'shortcuts_at_first_times', 'sessions_all_rows', applies := session IS NOT NULL AND (copies = 'drop' OR ties IS NULL)
)),
-- The rows at one time that a protocol has parted.
ties_parted AS MATERIALIZED (FROM sqlsplit_ties_parted('shortcuts_at_scored_times', 'sessions_all_rows')),
-- The copies of a scored row that are in train, context or an earlier part.
copies_duplicates AS MATERIALIZED (FROM sqlsplit_copies_duplicates('shortcuts_at_scored_times', 'sessions_all_rows')),
-- Drop those copies.
copies_dropped AS MATERIALIZED (FROM sqlsplit_copies_dropped('sessions_all_rows', 'copies_duplicates', applies := copies = 'drop')),
-- Drop the users whom that leaves no train row.
copies_no_train AS MATERIALIZED (FROM sqlsplit_copies_no_train(
    'events', 'copies_dropped', 'copies_duplicates', applies := short_users = 'drop' AND copies = 'drop'
)),
-- The users whom that leaves no train row stay in train whole.
copies_back_to_train AS MATERIALIZED (FROM sqlsplit_copies_back_to_train(
    'events', 'copies_no_train', 'copies_duplicates', applies := short_users = 'train' AND copies = 'drop'
)),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_arguments_shares(sqlsplit_share(test), sqlsplit_share(validation))),
    (FROM sqlsplit_check_log_sessions('events', session, applies := session IS NOT NULL)),
    (FROM sqlsplit_check_ties_newest_first('events', 'ties_parted', applies := ties IS NULL)),
    (FROM sqlsplit_check_ties_at_boundaries('events', 'ties_parted', 'sessions_all_rows', applies := ties IS NULL)),
    (FROM sqlsplit_check_log_sessions_apart('events', 'copies_back_to_train', session, applies := session IS NOT NULL AND NOT look_ahead))
))),
result AS (FROM sqlsplit_label(
    'input', 'copies_back_to_train', 'checks', 'terms', 'user_ratio', {'copies': nullif(copies, 'drop'), 'session': session},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_share('test', test),
    sqlsplit_must_be_share_or_zero('validation', validation),
    sqlsplit_must_be_in('rounding', rounding, ['ceil', 'floor', 'round']),
    sqlsplit_must_be_in('short_users', short_users, ['drop', 'train']),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_must_be_flag('look_ahead', look_ahead),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Hold out each user's last stretch of time.
CREATE OR REPLACE TEMP MACRO last_window(
    source, duration := NULL, validation_duration := NULL, short_users := 'drop', copies := 'drop', user_col := 'user_id',
    item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL, missing := 'drop',
    null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'last_window', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := true, adds := 'split'
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'last_window', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
durations AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'duration', duration) AS duration_ticks,
        sqlsplit_pause_on(clock, 'validation_duration', validation_duration) AS validation_duration_ticks
    FROM terms
),
-- Hold out each user's last stretch of time.
outcomes AS MATERIALIZED (
    WITH users AS (
        SELECT
            user_id,
            min(ts) AS first_ts,
            max(ts) - (SELECT duration_ticks FROM durations) AS test_after,
            max(ts) - (SELECT duration_ticks FROM durations) - (SELECT validation_duration_ticks FROM durations) AS train_end
        FROM events
        GROUP BY user_id
    )
    SELECT
        pos,
        CASE
            WHEN first_ts > train_end THEN 'short_user'
            WHEN ts <= test_after THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM events INNER JOIN users USING (user_id)
    WHERE ts > train_end
        AND if(short_users = 'train', first_ts <= train_end, true)
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms)
))),
result AS (FROM sqlsplit_label(
    'input', 'outcomes', 'checks', 'terms', 'last_window', {'copies': nullif(copies, 'drop')},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_duration('duration', duration),
    sqlsplit_must_be_duration('validation_duration', validation_duration, optional := true),
    sqlsplit_must_be_in('short_users', short_users, ['drop', 'train']),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Cut the whole log at one time, so that train holds nobody's future.
CREATE OR REPLACE TEMP MACRO time_cut(
    source, test := NULL, cutoff := NULL, validation := 0, validation_cutoff := NULL, gap := NULL, boundary := 'test', target := 'all',
    session := NULL, seed := 0, eligible := NULL, straddle := 'cut', quantile := false, validation_min_rows := NULL, copies := 'drop',
    look_ahead := false, user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0,
    time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'time_cut', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := true, adds := 'split', session := session, eligible := eligible
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'time_cut', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
durations AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'test', sqlsplit_with_unit(test)) AS test_duration_ticks,
        sqlsplit_instant_on(clock, 'cutoff', cutoff) AS cutoff_ticks,
        sqlsplit_duration_on(clock, 'validation', sqlsplit_with_unit(validation)) AS validation_duration_ticks,
        sqlsplit_instant_on(clock, 'validation_cutoff', validation_cutoff) AS validation_cutoff_ticks,
        sqlsplit_pause_on(clock, 'gap', gap) AS gap_ticks
    FROM terms
),
-- How many rows there are, and from when to when.
span AS MATERIALIZED (
    SELECT count(*) AS row_count, min(ts) AS first_ts, max(ts) AS last_ts
    FROM events
),
-- How many of the latest rows are test, and how many are held out in all.
sizes AS MATERIALIZED (
    SELECT
        ceil(row_count * sqlsplit_share(test)) AS test_rows,
        ceil(row_count * (sqlsplit_share(test) + coalesce(sqlsplit_share(validation), 0))) AS held_rows
    FROM span
),
-- How many rows lie after a given cut or a quantile, and how many are held out in all.
time_cut_options_sizes AS MATERIALIZED (
    WITH applied AS (
        WITH if_test AS (
            SELECT 1 + ceil((row_count - 1) * sqlsplit_share(test))
                AS test_rows, 1 + ceil((row_count - 1) * (sqlsplit_share(test) + coalesce(sqlsplit_share(validation), 0))) AS held_rows
            FROM span
        ),
        if_no_test AS (
            WITH later AS (
                SELECT count(*) AS test_rows
                FROM events CROSS JOIN span
                WHERE if(sqlsplit_share(test) IS NULL
                    AND boundary = 'test',
                        ts >= coalesce((SELECT cutoff_ticks FROM durations), last_ts - (SELECT test_duration_ticks FROM durations)),
                            ts > coalesce((SELECT cutoff_ticks FROM durations), last_ts - (SELECT test_duration_ticks FROM durations)))
            )
            SELECT test_rows, test_rows + ceil(row_count * coalesce(sqlsplit_share(validation), 0)) AS held_rows
            FROM later CROSS JOIN span
        )
        FROM query_table(if(sqlsplit_share(test) IS NOT NULL, 'if_test', 'if_no_test'))
    )
    FROM query_table(if(sqlsplit_with_unit(test) IS NOT NULL OR cutoff IS NOT NULL OR quantile, 'applied', 'sizes'))
),
-- The one or two short ranges of time in which the cuts lie, each with the rows that come after it.
shortcuts_ranges_of_cuts AS MATERIALIZED (FROM sqlsplit_shortcuts_ranges_of_cuts('events', 'span', 'time_cut_options_sizes')),
-- Rank only the times in those ranges.
shortcuts_times_near_cuts AS MATERIALIZED (FROM sqlsplit_shortcuts_times_near_cuts('events', 'shortcuts_ranges_of_cuts')),
-- The time at which test begins.
test_cut AS MATERIALIZED (
    SELECT max(ts) AS test_cut
    FROM shortcuts_times_near_cuts CROSS JOIN time_cut_options_sizes
    WHERE row_rank = test_rows
),
-- The given time at which test begins.
time_cut_options_test_cut AS MATERIALIZED (
    WITH applied AS (
        WITH if_test_duration AS (
            SELECT last_ts - (SELECT test_duration_ticks FROM durations) AS test_cut FROM span
        ),
        if_no_test_duration AS (
            SELECT (SELECT cutoff_ticks FROM durations) AS test_cut
        )
        FROM query_table(if(sqlsplit_with_unit(test) IS NOT NULL, 'if_test_duration', 'if_no_test_duration'))
    )
    FROM query_table(if(sqlsplit_with_unit(test) IS NOT NULL OR cutoff IS NOT NULL, 'applied', 'test_cut'))
),
-- The time at which validation begins.
time_cut_options_validation_cut AS MATERIALIZED (
    WITH if_validation_duration AS (
        SELECT test_cut, test_cut - (SELECT validation_duration_ticks FROM durations) AS validation_cut FROM time_cut_options_test_cut
    ),
    if_no_validation_duration_and_validation_cutoff AS (
        SELECT test_cut, (SELECT validation_cutoff_ticks FROM durations) AS validation_cut FROM time_cut_options_test_cut
    ),
    if_no_validation_duration_and_no_validation_cutoff AS (
        SELECT test_cut, validation_cut
        FROM time_cut_options_test_cut CROSS JOIN (
            SELECT max(ts) AS validation_cut
            FROM shortcuts_times_near_cuts CROSS JOIN time_cut_options_sizes
            WHERE row_rank = held_rows AND coalesce(sqlsplit_share(validation), 0) > 0
        ) AS earlier
    )
    FROM query_table(CASE
        WHEN sqlsplit_with_unit(validation) IS NOT NULL THEN 'if_validation_duration'
        WHEN sqlsplit_with_unit(validation) IS NULL AND validation_cutoff IS NOT NULL THEN 'if_no_validation_duration_and_validation_cutoff'
        WHEN sqlsplit_with_unit(validation) IS NULL AND validation_cutoff IS NULL THEN 'if_no_validation_duration_and_no_validation_cutoff'
    END)
),
-- Move validation's cut.
validation_on_train AS MATERIALIZED (FROM sqlsplit_validation_on_train(
    boundary, 'time_cut_options_validation_cut', 'events', quantile, coalesce(sqlsplit_share(validation), 0),
    validation_min_rows::BIGINT, applies := validation_min_rows IS NOT NULL
)),
-- Each row, with the time that decides its side of a cut.
sessions_ends AS (FROM sqlsplit_sessions_ends('events', straddle, applies := session IS NOT NULL)),
-- Hold out the window after each cut, and drop the gap before it.
time_cut_options_outcomes AS MATERIALIZED (
    WITH if_session AS (
        SELECT
            pos,
            CASE
                WHEN if(boundary = 'test' AND session IS NOT NULL, session_end >= test_cut, session_end > test_cut) THEN 'test'
                WHEN if(boundary = 'test'
                    AND session IS NOT NULL, ts >= test_cut - (SELECT gap_ticks FROM durations),
                        ts > test_cut - (SELECT gap_ticks FROM durations)) THEN 'gap'
                WHEN if(boundary = 'test' AND session IS NOT NULL, session_end >= validation_cut, session_end > validation_cut) THEN 'validation'
                ELSE 'validation_gap'
            END AS outcome
        FROM sessions_ends CROSS JOIN validation_on_train
        WHERE if(boundary = 'test'
            AND session IS NOT NULL, ts >= coalesce(validation_cut, test_cut) - (SELECT gap_ticks FROM durations),
                ts > coalesce(validation_cut, test_cut) - (SELECT gap_ticks FROM durations))
            OR if(boundary = 'test'
                AND session IS NOT NULL, session_end >= coalesce(validation_cut, test_cut), session_end > coalesce(validation_cut, test_cut))
    ),
    if_no_session AS (
        SELECT
            pos,
            CASE
                WHEN if(boundary = 'test' AND session IS NULL, ts >= test_cut, ts > test_cut) THEN 'test'
                WHEN if(boundary = 'test'
                    AND session IS NULL, ts >= test_cut - (SELECT gap_ticks FROM durations),
                        ts > test_cut - (SELECT gap_ticks FROM durations)) THEN 'gap'
                WHEN if(boundary = 'test' AND session IS NULL, ts >= validation_cut, ts > validation_cut) THEN 'validation'
                ELSE 'validation_gap'
            END AS outcome
        FROM sessions_ends CROSS JOIN validation_on_train
        WHERE if(boundary = 'test'
            AND session IS NULL, ts >= coalesce(validation_cut, test_cut) - (SELECT gap_ticks FROM durations),
                ts > coalesce(validation_cut, test_cut) - (SELECT gap_ticks FROM durations))
    )
    FROM query_table(if(session IS NOT NULL, 'if_session', 'if_no_session'))
),
-- Drop the rows in a window whose session began before it.
sessions_cut_short AS MATERIALIZED (FROM sqlsplit_sessions_cut_short(
    'sessions_ends', 'time_cut_options_outcomes', applies := session IS NOT NULL AND straddle = 'cut'
)),
-- Mark the held-out rows that cannot be scored.
eligible_set_aside AS MATERIALIZED (FROM sqlsplit_eligible_set_aside('events', 'sessions_cut_short', applies := eligible IS NOT NULL)),
-- The rows in the held-out windows.
targets_held AS MATERIALIZED (FROM sqlsplit_targets_held('events', 'eligible_set_aside')),
-- All rows of a session count as of the moment of its last.
targets_sessions AS MATERIALIZED (FROM sqlsplit_targets_sessions('targets_held', applies := target = 'first_session' OR target = 'last_session')),
-- The moment to score in each user's window.
targets_chosen AS MATERIALIZED (FROM sqlsplit_targets_chosen('targets_sessions', target, seed::BIGINT)),
-- Score the rows at that moment.
targets_scored AS MATERIALIZED (FROM sqlsplit_targets_scored('targets_sessions', 'targets_chosen', 'eligible_set_aside', applies := target <> 'all')),
-- Such a row is context if a scored row of its user follows, and else it is dropped.
eligible_place AS MATERIALIZED (FROM sqlsplit_eligible_place('events', 'targets_scored', applies := eligible IS NOT NULL)),
-- Only rows at the time of a scored row can be tied with it.
shortcuts_at_scored_times AS (FROM sqlsplit_shortcuts_at_scored_times(
    'events', 'eligible_place',
    applies := (target <> 'all' AND copies = 'drop') OR (target <> 'all' AND ties IS NULL) OR (eligible IS NOT NULL
        AND copies = 'drop') OR (eligible IS NOT NULL AND ties IS NULL)
)),
-- The rows at one time that a protocol has parted.
ties_parted AS MATERIALIZED (FROM sqlsplit_ties_parted('shortcuts_at_scored_times', 'eligible_place')),
-- The copies of a scored row that are in train, context or an earlier part.
copies_duplicates AS MATERIALIZED (FROM sqlsplit_copies_duplicates('shortcuts_at_scored_times', 'eligible_place')),
-- Drop those copies.
copies_dropped AS MATERIALIZED (FROM sqlsplit_copies_dropped(
    'eligible_place', 'copies_duplicates',
    applies := copies = 'drop' AND (target <> 'all' OR eligible IS NOT NULL OR (session IS NOT NULL AND straddle = 'later'))
)),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_arguments_time_cut(
        sqlsplit_share(test), (SELECT test_duration_ticks FROM durations), (SELECT cutoff_ticks FROM durations),
        coalesce(sqlsplit_share(validation), 0), (SELECT validation_duration_ticks FROM durations),
        (SELECT validation_cutoff_ticks FROM durations), validation_min_rows::BIGINT, quantile, session, target,
        (SELECT per_second FROM terms)
    )),
    (FROM sqlsplit_check_arguments_shares(sqlsplit_share(test), coalesce(sqlsplit_share(validation), 0))),
    (FROM sqlsplit_check_log_sessions('events', session, applies := session IS NOT NULL)),
    (FROM sqlsplit_check_log_eligible('events', eligible, applies := eligible IS NOT NULL)),
    (FROM sqlsplit_check_log_looked_ahead((SELECT looked_ahead FROM terms), applies := NOT look_ahead)
        WHERE (SELECT looked_ahead FROM terms) IS NOT NULL AND NOT look_ahead),
    (FROM sqlsplit_check_log_cuts_inside(
        'span', 'time_cut_options_sizes', 'validation_on_train', coalesce(sqlsplit_share(validation), 0),
        (SELECT validation_cutoff_ticks FROM durations), (SELECT gap_ticks FROM durations), boundary, (SELECT per_second FROM terms)
    )),
    (FROM sqlsplit_check_ties_newest_first('events', 'ties_parted', applies := ties IS NULL AND (target <> 'all' OR eligible IS NOT NULL))),
    (FROM sqlsplit_check_ties_at_boundaries(
        'events', 'ties_parted', 'eligible_place', applies := ties IS NULL AND (target <> 'all' OR eligible IS NOT NULL)
    ))
))),
result AS (FROM sqlsplit_label(
    'input', 'copies_dropped', 'checks', 'terms', 'time_cut', {'copies': nullif(copies, 'drop'), 'session': session, 'eligible': eligible},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_share_or_duration('test', test, optional := true),
    sqlsplit_must_be_instant('cutoff', cutoff, optional := true),
    sqlsplit_must_be_share_zero_or_duration('validation', validation),
    sqlsplit_must_be_instant('validation_cutoff', validation_cutoff, optional := true),
    sqlsplit_must_be_pause('gap', gap, optional := true),
    sqlsplit_must_be_in('boundary', boundary, ['test', 'train']),
    sqlsplit_must_be_in('target', target, ['all', 'first', 'last', 'random', 'first_session', 'last_session']),
    sqlsplit_must_be_seed('seed', seed),
    sqlsplit_must_be_in('straddle', straddle, ['cut', 'later']),
    sqlsplit_must_be_flag('quantile', quantile),
    sqlsplit_must_be_positive('validation_min_rows', validation_min_rows, optional := true),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_must_be_flag('look_ahead', look_ahead),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Cut the log at several times, oldest first; the last test window ends with the log.
CREATE OR REPLACE TEMP MACRO rolling(
    source, folds := NULL, horizon := NULL, step := NULL, train_window := NULL, gap := NULL, target := 'all', seed := 0, fold := NULL,
    "end" := NULL, validation := NULL, eligible := NULL, boundary := 'train', copies := 'drop', look_ahead := false,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL,
    missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'rolling', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := true, adds := 'split', eligible := eligible
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'rolling', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
durations AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'horizon', horizon) AS horizon_ticks,
        sqlsplit_duration_on(clock, 'step', step) AS step_ticks,
        sqlsplit_duration_on(clock, 'train_window', train_window) AS train_window_ticks,
        sqlsplit_pause_on(clock, 'gap', gap) AS gap_ticks,
        sqlsplit_instant_on(clock, 'end', "end") AS end_ticks,
        sqlsplit_pause_on(clock, 'validation', validation) AS validation_ticks
    FROM terms
),
-- This fold's windows.
cuts AS MATERIALIZED (
    WITH if_step_and_end AS (
        WITH ending AS (
            SELECT
                (SELECT end_ticks FROM durations) - (folds::BIGINT - 1 - fold::BIGINT) * (SELECT step_ticks FROM durations) AS test_end
        )
        SELECT
            test_end - (SELECT horizon_ticks FROM durations) AS test_cut,
            test_end,
            test_end - (SELECT horizon_ticks FROM durations) - (SELECT validation_ticks FROM durations) AS validation_cut
        FROM ending
    ),
    if_step_and_no_end AS (
        WITH ending AS (
            SELECT
                max(ts) - (folds::BIGINT - 1 - fold::BIGINT) * (SELECT step_ticks FROM durations) AS test_end
            FROM events
        )
        SELECT
            test_end - (SELECT horizon_ticks FROM durations) AS test_cut,
            test_end,
            test_end - (SELECT horizon_ticks FROM durations) - (SELECT validation_ticks FROM durations) AS validation_cut
        FROM ending
    ),
    if_no_step_and_end AS (
        WITH ending AS (
            SELECT
                (SELECT end_ticks FROM durations) - (folds::BIGINT - 1 - fold::BIGINT) * (SELECT horizon_ticks FROM durations) AS test_end
        )
        SELECT
            test_end - (SELECT horizon_ticks FROM durations) AS test_cut,
            test_end,
            test_end - (SELECT horizon_ticks FROM durations) - (SELECT validation_ticks FROM durations) AS validation_cut
        FROM ending
    ),
    if_no_step_and_no_end AS (
        WITH ending AS (
            SELECT
                max(ts) - (folds::BIGINT - 1 - fold::BIGINT) * (SELECT horizon_ticks FROM durations) AS test_end
            FROM events
        )
        SELECT
            test_end - (SELECT horizon_ticks FROM durations) AS test_cut,
            test_end,
            test_end - (SELECT horizon_ticks FROM durations) - (SELECT validation_ticks FROM durations) AS validation_cut
        FROM ending
    )
    FROM query_table(CASE
        WHEN step IS NOT NULL AND "end" IS NOT NULL THEN 'if_step_and_end'
        WHEN step IS NOT NULL AND "end" IS NULL THEN 'if_step_and_no_end'
        WHEN step IS NULL AND "end" IS NOT NULL THEN 'if_no_step_and_end'
        WHEN step IS NULL AND "end" IS NULL THEN 'if_no_step_and_no_end'
    END)
),
-- Hold out the windows, and drop what lies outside them and train.
outcomes AS MATERIALIZED (
    WITH if_end AS (
        SELECT
            pos,
            CASE
                WHEN if("end" IS NOT NULL
                    AND boundary = 'test', ts < validation_cut - (SELECT gap_ticks FROM durations),
                        ts <= validation_cut - (SELECT gap_ticks FROM durations)) THEN 'outside_window'
                WHEN if("end" IS NOT NULL AND boundary = 'test', ts >= test_end, ts > test_end) THEN 'outside_window'
                WHEN if("end" IS NOT NULL AND boundary = 'test', ts >= test_cut, ts > test_cut) THEN 'test'
                WHEN if("end" IS NOT NULL
                    AND boundary = 'test', ts >= test_cut - (SELECT gap_ticks FROM durations),
                        ts > test_cut - (SELECT gap_ticks FROM durations)) THEN 'gap'
                WHEN if("end" IS NOT NULL AND boundary = 'test', ts >= validation_cut, ts > validation_cut) THEN 'validation'
                ELSE 'validation_gap'
            END AS outcome
        FROM events CROSS JOIN cuts
        WHERE if("end" IS NOT NULL
            AND boundary = 'test', ts >= validation_cut - (SELECT gap_ticks FROM durations), ts > validation_cut - (SELECT gap_ticks FROM durations))
            OR if("end" IS NOT NULL
                AND boundary = 'test', ts < validation_cut - (SELECT gap_ticks FROM durations) - (SELECT train_window_ticks FROM durations),
                    ts <= validation_cut - (SELECT gap_ticks FROM durations) - (SELECT train_window_ticks FROM durations))
    ),
    if_no_end_and_boundary_test AS (
        SELECT
            pos,
            CASE
                WHEN ts < validation_cut - (SELECT gap_ticks FROM durations) THEN 'outside_window'
                WHEN ts >= test_end AND fold::BIGINT < folds::BIGINT - 1 THEN 'outside_window'
                WHEN ts >= test_cut THEN 'test'
                WHEN ts >= test_cut - (SELECT gap_ticks FROM durations) THEN 'gap'
                WHEN ts >= validation_cut THEN 'validation'
                ELSE 'validation_gap'
            END AS outcome
        FROM events CROSS JOIN cuts
        WHERE ts >= validation_cut - (SELECT gap_ticks FROM durations)
            OR ts < validation_cut - (SELECT gap_ticks FROM durations) - (SELECT train_window_ticks FROM durations)
    )
    FROM query_table(if("end" IS NOT NULL OR boundary = 'train', 'if_end', 'if_no_end_and_boundary_test'))
),
-- Mark the held-out rows that cannot be scored.
eligible_set_aside AS MATERIALIZED (FROM sqlsplit_eligible_set_aside('events', 'outcomes', applies := eligible IS NOT NULL)),
-- The rows in the held-out windows.
targets_held AS MATERIALIZED (FROM sqlsplit_targets_held('events', 'eligible_set_aside')),
-- The moment to score in each user's window.
targets_chosen AS MATERIALIZED (FROM sqlsplit_targets_chosen('targets_held', target, seed::BIGINT)),
-- Score the rows at that moment.
targets_scored AS MATERIALIZED (FROM sqlsplit_targets_scored('targets_held', 'targets_chosen', 'eligible_set_aside', applies := target <> 'all')),
-- Such a row is context if a scored row of its user follows, and else it is dropped.
eligible_place AS MATERIALIZED (FROM sqlsplit_eligible_place('events', 'targets_scored', applies := eligible IS NOT NULL)),
-- Only rows at the time of a scored row can be tied with it.
shortcuts_at_scored_times AS (FROM sqlsplit_shortcuts_at_scored_times(
    'events', 'eligible_place',
    applies := (target <> 'all' AND copies = 'drop') OR (target <> 'all' AND ties IS NULL) OR (eligible IS NOT NULL
        AND copies = 'drop') OR (eligible IS NOT NULL AND ties IS NULL)
)),
-- The rows at one time that a protocol has parted.
ties_parted AS MATERIALIZED (FROM sqlsplit_ties_parted('shortcuts_at_scored_times', 'eligible_place')),
-- The copies of a scored row that are in train, context or an earlier part.
copies_duplicates AS MATERIALIZED (FROM sqlsplit_copies_duplicates('shortcuts_at_scored_times', 'eligible_place')),
-- Drop those copies.
copies_dropped AS MATERIALIZED (FROM sqlsplit_copies_dropped(
    'eligible_place', 'copies_duplicates', applies := copies = 'drop' AND (target <> 'all' OR eligible IS NOT NULL)
)),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_log_eligible('events', eligible, applies := eligible IS NOT NULL)),
    (FROM sqlsplit_check_log_looked_ahead((SELECT looked_ahead FROM terms), applies := NOT look_ahead)
        WHERE (SELECT looked_ahead FROM terms) IS NOT NULL AND NOT look_ahead),
    (FROM sqlsplit_check_log_fold_has_train(
        'events', 'cuts', folds::BIGINT, fold::BIGINT, (SELECT gap_ticks FROM durations), boundary, (SELECT per_second FROM terms)
    )),
    (FROM sqlsplit_check_log_reaches_window('events', 'cuts', fold::BIGINT, boundary, (SELECT per_second FROM terms), applies := "end" IS NOT NULL)),
    (FROM sqlsplit_check_ties_newest_first('events', 'ties_parted', applies := ties IS NULL AND (target <> 'all' OR eligible IS NOT NULL))),
    (FROM sqlsplit_check_ties_at_boundaries(
        'events', 'ties_parted', 'eligible_place', applies := ties IS NULL AND (target <> 'all' OR eligible IS NOT NULL)
    ))
))),
result AS (FROM sqlsplit_label(
    'input', 'copies_dropped', 'checks', 'terms', 'rolling', {'copies': nullif(copies, 'drop'), 'eligible': eligible},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids), fold := fold
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_positive('folds', folds),
    sqlsplit_must_be_duration('horizon', horizon),
    sqlsplit_must_be_duration('step', step, optional := true),
    sqlsplit_must_be_duration('train_window', train_window, optional := true),
    sqlsplit_must_be_pause('gap', gap, optional := true),
    sqlsplit_must_be_in('target', target, ['all', 'first', 'last', 'random']),
    sqlsplit_must_be_seed('seed', seed),
    sqlsplit_must_be_natural('fold', fold),
    sqlsplit_must_be_instant('end', "end", optional := true),
    sqlsplit_must_be_duration('validation', validation, optional := true),
    sqlsplit_must_be_in('boundary', boundary, ['test', 'train']),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_must_be_flag('look_ahead', look_ahead),
    sqlsplit_must('fold', fold, concat('below ', folds), sqlsplit_whole(fold) < sqlsplit_whole(folds)),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Hold out whole users, with their earliest rows as context.
CREATE OR REPLACE TEMP MACRO holdout_users(
    source, test := CAST('0.2' AS DOUBLE), validation := 0, fold_in := CAST('0.8' AS DOUBLE), "by" := 'random', seed := 0,
    fold_in_by := 'time', stable := false, session := NULL, eligible := NULL, copies := 'drop', user_col := 'user_id',
    item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL, missing := 'drop',
    null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'holdout_users', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := "by" <> 'random' OR (fold_in <> 0 AND fold_in_by <> 'random'), adds := 'split', session := session, eligible := eligible
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'holdout_users', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
events_with_rest AS NOT MATERIALIZED (FROM sqlsplit_events_with_rest('input')),
-- Each user, with a seeded draw.
draws AS MATERIALIZED (
    SELECT
        user_id,
        min(ts) AS arrival,
        CAST('0x' || substr(md5(concat_ws(
            ':', 'user', seed::BIGINT, sqlsplit_id_key(user_id)
        )), 1, 15) AS BIGINT) AS draw
    FROM events
    GROUP BY user_id
),
-- The users who are held out.
held AS MATERIALIZED (
    WITH sizes AS (
        SELECT
            coalesce(sqlsplit_count(test), ceil(count(*) * sqlsplit_share(test))) AS test_users,
            test_users + coalesce(sqlsplit_count(validation), ceil(count(*) * coalesce(sqlsplit_share(validation), 0))) AS held_users
        FROM draws
    ),
    if_by_random AS (
        WITH ranked AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY draw, user_id) AS row_rank FROM draws
        )
        SELECT user_id, CASE WHEN row_rank <= test_users THEN 'test' ELSE 'validation' END AS outcome
        FROM ranked CROSS JOIN sizes
        WHERE row_rank <= held_users
    ),
    if_by_newest AS (
        WITH ranked AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY -arrival, draw, user_id) AS row_rank FROM draws
        )
        SELECT user_id, CASE WHEN row_rank <= test_users THEN 'test' ELSE 'validation' END AS outcome
        FROM ranked CROSS JOIN sizes
        WHERE row_rank <= held_users
    )
    FROM query_table(if("by" = 'random', 'if_by_random', 'if_by_newest'))
),
-- Hold out what draws below the shares.
stable_users AS MATERIALIZED (FROM sqlsplit_stable_users(
    'draws', sqlsplit_share(test), coalesce(sqlsplit_share(validation), 0), applies := stable, otherwise := 'held'
)),
-- With no fold-in, all their rows are scored.
all_scored AS MATERIALIZED (SELECT pos, outcome FROM events INNER JOIN stable_users USING (user_id)),
-- Let each session's last row stand for it.
sessions_last_rows AS (FROM sqlsplit_sessions_last_rows('events', applies := session IS NOT NULL AND fold_in <> 0 AND fold_in_by = 'time')),
-- Their rows, the earliest first.
in_time AS MATERIALIZED (
    SELECT
        pos, user_id, outcome AS part,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY (ts, tie)) AS row_rank
    FROM sessions_last_rows INNER JOIN stable_users USING (user_id)
),
-- Let each session's first row stand for it.
sessions_first_rows AS (FROM sqlsplit_sessions_first_rows(
    'events_with_rest', applies := session IS NOT NULL AND fold_in <> 0 AND fold_in_by = 'random'
)),
-- Their rows, in the order of seeded draws.
by_draw AS MATERIALIZED (
    WITH applied AS (
        WITH theirs AS (SELECT * FROM sessions_first_rows SEMI JOIN stable_users USING (user_id)),
        drawn AS (
            -- Each row, with a seeded draw.
            WITH repeated AS (
                SELECT user_id, item_id
                FROM theirs
                GROUP BY user_id, item_id, sqlsplit_time_key(ts)
                HAVING count(*) > 1
            ),
            numbered AS (
                SELECT pos, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, sqlsplit_time_key(ts) ORDER BY ts, rest, pos) - 1 AS occurrence
                FROM theirs SEMI JOIN repeated USING (user_id, item_id)
            )
            SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(
                ':', 'row', seed::BIGINT, length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), coalesce(occurrence, 0)
            )), 1, 15) AS BIGINT) AS draw
            FROM theirs LEFT JOIN numbered USING (pos)
        )
        SELECT pos, user_id, outcome AS part, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
        FROM drawn INNER JOIN stable_users USING (user_id)
    )
    FROM query_table(if(fold_in <> 0 AND fold_in_by = 'random', 'applied', 'in_time'))
),
-- The first of them are context, and the rest are scored.
outcomes AS MATERIALIZED (
    WITH applied AS (
        WITH sized AS (
            SELECT *, floor(count(*) OVER (PARTITION BY user_id) * sqlsplit_share(fold_in)) AS context_rows FROM by_draw
        )
        SELECT
            pos,
            CASE
                WHEN row_rank > context_rows AND context_rows > 0 THEN part
                WHEN part = 'test' AND context_rows > 0 THEN 'context'
                WHEN part = 'test' THEN 'short_user'
                WHEN context_rows > 0 THEN 'validation_context'
                ELSE 'validation_short_user'
            END AS outcome
        FROM sized
    )
    FROM query_table(if(fold_in <> 0, 'applied', 'all_scored'))
),
-- Give every row of a session the outcome of the row that stood for it.
sessions_all_rows AS MATERIALIZED (FROM sqlsplit_sessions_all_rows('events', 'outcomes', applies := session IS NOT NULL AND fold_in <> 0)),
-- Mark the held-out rows that cannot be scored.
eligible_set_aside AS MATERIALIZED (FROM sqlsplit_eligible_set_aside('events', 'sessions_all_rows', applies := eligible IS NOT NULL)),
-- Such a row is context if a scored row of its user follows, and else it is dropped.
eligible_place AS MATERIALIZED (FROM sqlsplit_eligible_place('events', 'eligible_set_aside', applies := eligible IS NOT NULL)),
-- Only rows at the time of a scored row can be tied with it.
shortcuts_at_scored_times AS (FROM sqlsplit_shortcuts_at_scored_times(
    'events', 'eligible_place',
    applies := (fold_in <> 0 AND fold_in_by = 'time' AND copies = 'drop') OR (fold_in <> 0 AND fold_in_by = 'time'
        AND ties IS NULL) OR (eligible IS NOT NULL AND copies = 'drop') OR (eligible IS NOT NULL AND ties IS NULL)
)),
-- The rows at one time that a protocol has parted.
ties_parted AS MATERIALIZED (FROM sqlsplit_ties_parted('shortcuts_at_scored_times', 'eligible_place')
    WHERE ties IS NULL AND (SELECT has_times FROM terms) AND ((fold_in <> 0 AND fold_in_by = 'time') OR eligible IS NOT NULL)),
-- The copies of a scored row that are in train, context or an earlier part.
copies_duplicates AS MATERIALIZED (FROM sqlsplit_copies_duplicates('shortcuts_at_scored_times', 'eligible_place')
    WHERE (SELECT has_times FROM terms) AND copies = 'drop' AND (fold_in <> 0 OR eligible IS NOT NULL)),
-- Drop those copies.
copies_dropped AS MATERIALIZED (FROM sqlsplit_copies_dropped(
    'eligible_place', 'copies_duplicates', applies := copies = 'drop' AND (fold_in <> 0 OR eligible IS NOT NULL)
)),
-- Drop the users whom that leaves no context.
copies_no_fold_in AS MATERIALIZED (FROM sqlsplit_copies_no_fold_in(
    'events', 'copies_dropped', 'copies_duplicates', 'stable_users', applies := fold_in <> 0 AND copies = 'drop'
)),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_arguments_shares(sqlsplit_share(test), coalesce(sqlsplit_share(validation), 0))),
    (FROM sqlsplit_check_arguments_stable_ids("by", sqlsplit_count(test), sqlsplit_count(validation), applies := stable)),
    (FROM sqlsplit_check_log_sessions('events', session, applies := session IS NOT NULL)),
    (FROM sqlsplit_check_log_eligible('events', eligible, applies := eligible IS NOT NULL)),
    (FROM sqlsplit_check_log_some_stay(
        'draws', 'users', sqlsplit_share(test), sqlsplit_count(test), coalesce(sqlsplit_share(validation), 0),
        sqlsplit_count(validation), applies := NOT stable
    )),
    (FROM sqlsplit_check_ties_newest_first(
        'events', 'ties_parted', applies := ties IS NULL AND ((fold_in <> 0 AND fold_in_by = 'time') OR eligible IS NOT NULL)
    )),
    (FROM sqlsplit_check_ties_at_boundaries(
        'events', 'ties_parted', 'eligible_place',
        applies := ties IS NULL AND ((fold_in <> 0 AND fold_in_by = 'time') OR eligible IS NOT NULL)
    ))
))),
result AS (FROM sqlsplit_label(
    'input', 'copies_no_fold_in', 'checks', 'terms', 'holdout_users',
        {'copies': nullif(copies, 'drop'), 'session': session, 'eligible': eligible, 'folds_in': true,
            'drawn_context': nullif(fold_in_by = 'random', false)},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_share_or_count('test', test),
    sqlsplit_must_be_share_zero_or_count('validation', validation),
    sqlsplit_must_be_share_or_zero('fold_in', fold_in),
    sqlsplit_must_be_in('by', "by", ['random', 'newest']),
    sqlsplit_must_be_seed('seed', seed),
    sqlsplit_must_be_in('fold_in_by', fold_in_by, ['time', 'random']),
    sqlsplit_must_be_flag('stable', stable),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Hold out whole items, to evaluate on cold ones.
CREATE OR REPLACE TEMP MACRO holdout_items(
    source, test := CAST('0.2' AS DOUBLE), validation := 0, "by" := 'random', seed := 0, stable := false, copies := 'drop',
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL,
    missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'holdout_items', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := "by" <> 'random', adds := 'split'
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'holdout_items', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
-- Each item, with a seeded draw.
draws AS MATERIALIZED (
    SELECT
        item_id,
        min(ts) AS arrival,
        CAST('0x' || substr(md5(concat_ws(
            ':', 'item', seed::BIGINT, sqlsplit_id_key(item_id)
        )), 1, 15) AS BIGINT) AS draw
    FROM events
    GROUP BY item_id
),
-- The items that are held out.
held AS MATERIALIZED (
    WITH sizes AS (
        SELECT
            ceil(count(*) * sqlsplit_share(test)) AS test_items,
            test_items + ceil(count(*) * sqlsplit_share(validation)) AS held_items
        FROM draws
    ),
    if_by_random AS (
        WITH ranked AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY draw, item_id) AS row_rank FROM draws
        )
        SELECT item_id, CASE WHEN row_rank <= test_items THEN 'test' ELSE 'validation' END AS outcome
        FROM ranked CROSS JOIN sizes
        WHERE row_rank <= held_items
    ),
    if_by_newest AS (
        WITH ranked AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY -arrival, draw, item_id) AS row_rank FROM draws
        )
        SELECT item_id, CASE WHEN row_rank <= test_items THEN 'test' ELSE 'validation' END AS outcome
        FROM ranked CROSS JOIN sizes
        WHERE row_rank <= held_items
    )
    FROM query_table(if("by" = 'random', 'if_by_random', 'if_by_newest'))
),
-- Hold out what draws below the shares.
stable_items AS MATERIALIZED (FROM sqlsplit_stable_items('draws', sqlsplit_share(test), sqlsplit_share(validation), applies := stable,
    otherwise := 'held')),
-- All their rows are scored.
outcomes AS MATERIALIZED (SELECT pos, outcome FROM events INNER JOIN stable_items USING (item_id)),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_arguments_shares(sqlsplit_share(test), sqlsplit_share(validation))),
    (FROM sqlsplit_check_arguments_stable_ids("by", NULL, NULL, applies := stable)),
    (FROM sqlsplit_check_log_some_stay('draws', 'items', sqlsplit_share(test), NULL, sqlsplit_share(validation), NULL, applies := NOT stable))
))),
result AS (FROM sqlsplit_label(
    'input', 'outcomes', 'checks', 'terms', 'holdout_items', {'copies': nullif(copies, 'drop')},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_share('test', test),
    sqlsplit_must_be_share_or_zero('validation', validation),
    sqlsplit_must_be_in('by', "by", ['random', 'newest']),
    sqlsplit_must_be_seed('seed', seed),
    sqlsplit_must_be_flag('stable', stable),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Draw rows at random. It trains on the future: use it to compare, or if there is no time.
CREATE OR REPLACE TEMP MACRO random_split(
    source, test := CAST('0.2' AS DOUBLE), validation := 0, per_user := false, seed := 0, stable := false, session := NULL,
    copies := 'drop', user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0,
    time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'random_split', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := false, adds := 'split', session := session
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'random_split', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
events_with_rest AS NOT MATERIALIZED (FROM sqlsplit_events_with_rest('input')),
-- Let each session's first row stand for it.
sessions_first_rows AS (FROM sqlsplit_sessions_first_rows('events_with_rest', applies := session IS NOT NULL)),
-- Each row, with a seeded draw.
draw_rows AS MATERIALIZED (FROM sqlsplit_draw_rows('sessions_first_rows', seed::BIGINT)),
-- How many of all rows are test, and how many are held out in all.
sizes AS MATERIALIZED (
    SELECT
        CAST(ceil(count(*) * sqlsplit_share(test)) AS BIGINT) AS test_rows,
        test_rows + CAST(ceil(count(*) * sqlsplit_share(validation)) AS BIGINT) AS held_rows
    FROM draw_rows
),
-- Hold out the rows that have the smallest draws.
outcomes AS MATERIALIZED (
    WITH ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY draw, pos) AS row_rank FROM draw_rows
    )
    SELECT pos, CASE WHEN row_rank <= test_rows THEN 'test' ELSE 'validation' END AS outcome
    FROM ranked CROSS JOIN sizes
    WHERE row_rank <= held_rows
),
-- Hold out the rows of each user that have the smallest draws.
per_user AS MATERIALIZED (
    WITH applied AS (
        WITH sizes AS (
            SELECT
                user_id,
                count(*) AS row_count,
                CAST(ceil(count(*) * sqlsplit_share(test)) AS BIGINT) AS test_rows,
                test_rows + CAST(ceil(count(*) * sqlsplit_share(validation)) AS BIGINT) AS held_rows
            FROM draw_rows
            GROUP BY user_id
        ),
        drawn AS (
            SELECT *, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
            FROM draw_rows INNER JOIN sizes USING (user_id)
            QUALIFY row_rank <= held_rows
        )
        SELECT
            pos,
            CASE
                WHEN row_count <= held_rows THEN 'short_user'
                WHEN row_rank <= test_rows THEN 'test'
                ELSE 'validation'
            END AS outcome
        FROM drawn
    )
    FROM query_table(if(NOT stable AND per_user, 'applied', 'outcomes'))
),
-- Hold out what draws below the shares.
stable_rows AS MATERIALIZED (FROM sqlsplit_stable_rows(
    'draw_rows', sqlsplit_share(test), sqlsplit_share(validation), applies := stable, otherwise := 'per_user'
)),
-- Give every row of a session the outcome of the row that stood for it.
sessions_all_rows AS MATERIALIZED (FROM sqlsplit_sessions_all_rows('events', 'stable_rows', applies := session IS NOT NULL)),
-- The copies of a scored row that are in train, context or an earlier part.
copies_duplicates AS MATERIALIZED (FROM sqlsplit_copies_duplicates('events', 'sessions_all_rows')
    WHERE (SELECT has_times FROM terms) AND copies = 'drop'),
-- Drop those copies.
copies_dropped AS MATERIALIZED (FROM sqlsplit_copies_dropped('sessions_all_rows', 'copies_duplicates', applies := copies = 'drop')),
-- Drop the users whom that leaves no train row.
copies_no_train AS MATERIALIZED (FROM sqlsplit_copies_no_train(
    'events', 'copies_dropped', 'copies_duplicates', applies := NOT stable AND per_user AND copies = 'drop'
)),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_arguments_shares(sqlsplit_share(test), sqlsplit_share(validation))),
    (FROM sqlsplit_check_arguments_stable_rows(per_user, applies := stable)),
    (FROM sqlsplit_check_log_sessions('events', session, applies := session IS NOT NULL)),
    (FROM sqlsplit_check_log_some_stay(
        'draw_rows', 'rows', sqlsplit_share(test), NULL, sqlsplit_share(validation), NULL, applies := NOT stable AND NOT per_user
    ))
))),
result AS (FROM sqlsplit_label(
    'input', 'copies_no_train', 'checks', 'terms', 'random_split', {'copies': nullif(copies, 'drop'), 'session': session},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_share('test', test),
    sqlsplit_must_be_share_or_zero('validation', validation),
    sqlsplit_must_be_flag('per_user', per_user),
    sqlsplit_must_be_seed('seed', seed),
    sqlsplit_must_be_flag('stable', stable),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Deal rows or users into k folds at random; each is test once. It trains on the future.
CREATE OR REPLACE TEMP MACRO k_fold(
    source, k := 5, "by" := 'row', seed := 0, fold := NULL, copies := 'drop', user_col := 'user_id', item_col := 'item_id',
    time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'k_fold', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := false, adds := 'split'
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'k_fold', missing, null_words, exact_ids, time_unit, true)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
events_with_rest AS NOT MATERIALIZED (FROM sqlsplit_events_with_rest('input')),
-- Each row's place in the order of the draws, and how many places there are.
places AS MATERIALIZED (
    WITH if_by_row AS (
        WITH draws AS (
            -- Each row, with a seeded draw.
            WITH repeated AS (
                SELECT user_id, item_id
                FROM events_with_rest
                GROUP BY user_id, item_id, sqlsplit_time_key(ts)
                HAVING count(*) > 1
            ),
            numbered AS (
                SELECT pos, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, sqlsplit_time_key(ts) ORDER BY ts, rest, pos) - 1 AS occurrence
                FROM events_with_rest SEMI JOIN repeated USING (user_id, item_id)
            )
            SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(
                ':', 'row', seed::BIGINT, length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), coalesce(occurrence, 0)
            )), 1, 15) AS BIGINT) AS draw
            FROM events_with_rest LEFT JOIN numbered USING (pos)
        ),
        ranked AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY draw, pos) AS row_rank FROM draws
        )
        SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places FROM ranked
    ),
    if_by_user AS (
        WITH draws AS (
            SELECT user_id, CAST('0x' || substr(md5(concat_ws(
                ':', 'user', seed::BIGINT, sqlsplit_id_key(user_id)
            )), 1, 15) AS BIGINT) AS draw
            FROM events_with_rest
            GROUP BY user_id
        ),
        ranked AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY draw, user_id) AS row_rank FROM draws
        )
        SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places
        FROM events_with_rest INNER JOIN ranked USING (user_id)
    )
    FROM query_table(if("by" = 'row', 'if_by_row', 'if_by_user'))
),
-- Hold out this fold's stretch of the places.
outcomes AS MATERIALIZED (
    SELECT pos, 'test' AS outcome
    FROM places
    WHERE place * k::BIGINT >= fold::BIGINT * places AND place * k::BIGINT < (fold::BIGINT + 1) * places
),
-- The copies of a scored row that are in train, context or an earlier part.
copies_duplicates AS MATERIALIZED (FROM sqlsplit_copies_duplicates('events', 'outcomes')
    WHERE "by" = 'row' AND (SELECT has_times FROM terms) AND copies = 'drop'),
-- Drop those copies.
copies_dropped AS MATERIALIZED (FROM sqlsplit_copies_dropped('outcomes', 'copies_duplicates', applies := "by" = 'row' AND copies = 'drop')),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_log_enough_for_folds('places', k::BIGINT, "by"))
))),
result AS (FROM sqlsplit_label(
    'input', 'copies_dropped', 'checks', 'terms', 'k_fold', {'copies': nullif(copies, 'drop')},
    sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids), fold := fold
))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_several('k', k),
    sqlsplit_must_be_in('by', "by", ['row', 'user']),
    sqlsplit_must_be_seed('seed', seed),
    sqlsplit_must_be_natural('fold', fold),
    sqlsplit_must_be_in('copies', copies, ['drop', 'keep']),
    sqlsplit_must('fold', fold, concat('below ', k), sqlsplit_whole(fold) < sqlsplit_whole(k)),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Keep one row for each user and item, or for each event.
CREATE OR REPLACE TEMP MACRO dedup(
    source, keep := 'first', "by" := NULL, keep_dropped := false, user_col := 'user_id', item_col := 'item_id',
    time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'dedup', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := false, event_cols := "by"
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'dedup', missing, null_words, exact_ids, time_unit, keep_dropped)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
events_with_rest AS NOT MATERIALIZED (FROM sqlsplit_events_with_rest('input')),
-- Drop all but one row of each event.
outcomes AS MATERIALIZED (
    WITH if_by AS (
        SELECT pos, 'duplicate' AS outcome
        FROM events
        WHERE event_key IS NOT NULL
        QUALIFY if("by" IS NOT NULL
            AND keep = 'first', ROW_NUMBER() OVER (PARTITION BY event_key ORDER BY (ts, tie)) > 1, ROW_NUMBER()
                OVER (PARTITION BY event_key ORDER BY (ts, tie) DESC) > 1)
    ),
    if_no_by AS (
        SELECT pos, 'duplicate' AS outcome
        FROM events
        QUALIFY if("by" IS NULL
            AND keep = 'first', ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY (ts, tie)) > 1, ROW_NUMBER()
                OVER (PARTITION BY user_id, item_id ORDER BY (ts, tie) DESC) > 1)
    )
    FROM query_table(if("by" IS NOT NULL, 'if_by', 'if_no_by'))
),
-- The users of whom a row is kept, and a different one at the same time removed.
tied AS MATERIALIZED (
    SELECT user_id
    FROM (FROM events_with_rest LIMIT (SELECT CASE WHEN NOT (NOT EXISTS (SELECT 1
        FROM (FROM events_with_rest LIMIT 10000) GROUP BY user_id HAVING max_by(ts, pos) > min(ts))) THEN 0 END)) AS wanted
    LEFT JOIN outcomes USING (pos)
    GROUP BY user_id, item_id, ts
    HAVING count(outcome) BETWEEN 1 AND count(*) - 1 AND min(rest) < max(rest)
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_ties_newest_first('events', 'tied', applies := ties IS NULL))
))),
result AS (FROM sqlsplit_clean('input', 'outcomes', 'checks', keep_dropped, looks_ahead := if(keep = 'last', 'dedup', NULL)))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_in('keep', keep, ['first', 'last']),
    sqlsplit_must_be_flag('keep_dropped', keep_dropped),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Remove a row whose item is that of the user's previous row.
CREATE OR REPLACE TEMP MACRO drop_repeats(
    source, keep_dropped := false, user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0,
    time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'drop_repeats', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := true
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'drop_repeats', missing, null_words, exact_ids, time_unit, keep_dropped)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
events_with_rest AS NOT MATERIALIZED (FROM sqlsplit_events_with_rest('input')),
-- The users with different rows at one time, one of which is a repeat in some order of them.
ties_among_repeats AS MATERIALIZED (FROM sqlsplit_ties_among_repeats('events_with_rest')),
-- Drop a row whose item is that of the user's previous row.
outcomes AS MATERIALIZED (
    SELECT pos, 'repeat' AS outcome
    FROM events
    QUALIFY item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY (ts, tie))
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_ties_newest_first('events', 'ties_among_repeats', applies := ties IS NULL))
))),
result AS (FROM sqlsplit_clean('input', 'outcomes', 'checks', keep_dropped))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_flag('keep_dropped', keep_dropped),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Remove users and items with too few rows, again and again, until none is left.
CREATE OR REPLACE TEMP MACRO k_core(
    source, k := NULL, min_user_rows := NULL, min_item_rows := NULL, rounds := NULL, without_repeats := false, keep_dropped := false,
    user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL,
    missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'k_core', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := without_repeats <> false
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'k_core', missing, null_words, exact_ids, time_unit, keep_dropped)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
events_with_rest AS NOT MATERIALIZED (FROM sqlsplit_events_with_rest('input')),
-- How many rows each user and each item has to spare.
counts AS MATERIALIZED (FROM sqlsplit_k_core_counts('events', k::BIGINT, min_user_rows::BIGINT, min_item_rows::BIGINT)),
-- Go round until every user and item that is left has enough rows.
recounts AS MATERIALIZED (FROM sqlsplit_k_core_recounts('events', 'counts', rounds::BIGINT)),
-- Drop the rows of the users and items that went.
outcomes AS MATERIALIZED (FROM sqlsplit_k_core_outcomes('events', 'recounts')),
-- The users with different rows at one time, one of which is a repeat in some order of them.
ties_among_repeats AS MATERIALIZED (FROM sqlsplit_ties_among_repeats('events_with_rest')
    WHERE without_repeats AND ties IS NULL AND (SELECT has_times FROM terms)),
-- Every row, with its place among the user's.
k_core_without_repeats_start AS MATERIALIZED (
    SELECT
        pos, user_id, item_id,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY (ts, tie)) AS row_rank,
        CAST(NULL AS STRING) AS outcome,
        0 AS rounds_done
    FROM events
),
-- Go round until no row is a repeat, and every user and item has enough.
k_core_without_repeats_passes AS MATERIALIZED (
    WITH RECURSIVE passes AS (
        SELECT * FROM k_core_without_repeats_start
        UNION ALL (
            SELECT
                pos, user_id, item_id, row_rank,
                CASE
                    WHEN item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY row_rank) THEN 'repeat'
                    WHEN count(*) OVER (PARTITION BY user_id) < coalesce(min_user_rows::BIGINT, k::BIGINT, 1) THEN 'k_core'
                    WHEN count(*) OVER (PARTITION BY item_id) < coalesce(min_item_rows::BIGINT, k::BIGINT, 1) THEN 'k_core'
                END AS outcome,
                rounds_done + 1 AS rounds_done
            FROM passes
            WHERE outcome IS NULL
                AND EXISTS (SELECT 1 FROM passes WHERE outcome IS NOT NULL OR rounds_done = 0)
                AND coalesce(rounds_done < rounds::BIGINT, true)
        )
    )
    SELECT * FROM passes WHERE outcome IS NOT NULL
),
-- Drop what any round picked.
k_core_without_repeats_outcomes AS MATERIALIZED (
    WITH applied AS (
        SELECT pos, outcome FROM k_core_without_repeats_passes WHERE outcome IS NOT NULL
    )
    FROM query_table(if(without_repeats, 'applied', 'outcomes'))
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_arguments_a_size(k::BIGINT, min_user_rows::BIGINT, min_item_rows::BIGINT)),
    (FROM sqlsplit_check_ties_newest_first('events', 'ties_among_repeats', applies := without_repeats AND ties IS NULL))
))),
result AS (FROM sqlsplit_clean('input', 'k_core_without_repeats_outcomes', 'checks', keep_dropped, looks_ahead := 'k_core'))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_positive('k', k, optional := true),
    sqlsplit_must_be_positive('min_user_rows', min_user_rows, optional := true),
    sqlsplit_must_be_positive('min_item_rows', min_item_rows, optional := true),
    sqlsplit_must_be_positive('rounds', rounds, optional := true),
    sqlsplit_must_be_flag('without_repeats', without_repeats),
    sqlsplit_must_be_flag('keep_dropped', keep_dropped),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Add the column session_id, numbered from 0 across the log.
CREATE OR REPLACE TEMP MACRO sessionize(
    source, gap := NULL, keep_dropped := false, user_col := 'user_id', item_col := 'item_id', time_col := 'timestamp', ties := NULL,
    tie_seed := 0, time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'sessionize', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := true, adds := 'session_id'
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'sessionize', missing, null_words, exact_ids, time_unit, keep_dropped)),
events AS NOT MATERIALIZED (FROM sqlsplit_events('input')),
durations AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'gap', gap) AS gap_ticks
    FROM terms
),
-- The time at which each row's session starts, from one sort.
shortcuts_starts_in_one_sort AS MATERIALIZED (FROM sqlsplit_shortcuts_starts_in_one_sort('events', (SELECT gap_ticks FROM durations))),
-- What puts the users in order.
users AS MATERIALIZED (
    SELECT user_id, CAST(sqlsplit_id_key(user_id) AS STRING) AS user_order FROM shortcuts_starts_in_one_sort GROUP BY user_id
),
-- A small number sorts faster than text.
shortcuts_ranked_users AS MATERIALIZED (FROM sqlsplit_shortcuts_ranked_users('users')),
-- Number the sessions.
outcomes AS MATERIALIZED (
    WITH sessions AS (
        SELECT pos, started, user_order FROM shortcuts_starts_in_one_sort INNER JOIN shortcuts_ranked_users USING (user_id) WHERE opens
    ),
    later AS (
        SELECT pos, started, user_order FROM shortcuts_starts_in_one_sort INNER JOIN shortcuts_ranked_users USING (user_id) WHERE NOT opens
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY started, user_order) AS row_rank FROM sessions
    )
    SELECT pos, CAST(row_rank - 1 AS BIGINT) AS session_id FROM ranked
    UNION ALL
    SELECT later.pos, CAST(row_rank - 1 AS BIGINT) FROM later INNER JOIN ranked USING (started, user_order)
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms)
))),
result AS (FROM sqlsplit_add_columns('input', 'outcomes', 'checks', keep_dropped))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_pause('gap', gap),
    sqlsplit_must_be_flag('keep_dropped', keep_dropped),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- Drop scored rows whose user, or else whose item, is not in train.
CREATE OR REPLACE TEMP MACRO drop_cold(source, users := true, items := true, history := false) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_source')),
terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'drop_cold', needs_time := false)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('input')),
validation_context AS (FROM sqlsplit_validation_context('labelled')),
-- Drop the scored rows of users and items that the model does not know.
outcomes AS MATERIALIZED (
    WITH known_items AS (
        SELECT item_id FROM labelled WHERE part = 'train' GROUP BY item_id
    ),
    if_no_history AS (
        WITH known_users AS (
            SELECT
                user_id,
                bool_or(part = 'train') OR if((SELECT drawn_context FROM terms), bool_or(early.pos IS NOT NULL),
                    min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END))
                    AS by_validation,
                bool_or(part = 'train') OR if((SELECT drawn_context FROM terms), bool_or(part = 'context'),
                    min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END))
                    AS by_test
            FROM labelled AS entries
            LEFT JOIN validation_context AS early ON entries.pos = early.pos
            GROUP BY user_id
        ),
        judged AS (
            SELECT
                pos,
                CASE
                    WHEN users AND NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                        THEN 'cold_user'
                    WHEN items AND known_items.item_id IS NULL THEN 'cold_item'
                END AS outcome
            FROM labelled AS scored
            LEFT JOIN known_users ON scored.user_id = known_users.user_id
            LEFT JOIN known_items ON scored.item_id = known_items.item_id
            WHERE part IN ('validation', 'test')
        )
        SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
    ),
    if_history AS (
        WITH known_users AS (
            SELECT
                user_id,
                bool_or(part = 'train') OR if((SELECT drawn_context FROM terms), bool_or(early.pos IS NOT NULL),
                    min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END))
                    AS by_validation,
                bool_or(part = 'train') OR if((SELECT drawn_context FROM terms), bool_or(part = 'context'),
                    min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END))
                    AS by_test
            FROM labelled AS entries
            LEFT JOIN validation_context AS early ON entries.pos = early.pos
            LEFT JOIN known_items ON entries.item_id = known_items.item_id
            WHERE known_items.item_id IS NOT NULL OR (NOT items AND part IN ('validation', 'test'))
            GROUP BY user_id
        ),
        judged AS (
            SELECT
                pos,
                CASE
                    WHEN known_items.item_id IS NULL AND (items OR part NOT IN ('validation', 'test')) THEN 'cold_history'
                    WHEN part NOT IN ('validation', 'test') THEN NULL
                    WHEN users AND NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                        THEN 'cold_user'
                    WHEN items AND known_items.item_id IS NULL THEN 'cold_item'
                END AS outcome
            FROM labelled AS scored
            LEFT JOIN known_users ON scored.user_id = known_users.user_id
            LEFT JOIN known_items ON scored.item_id = known_items.item_id
            WHERE part <> 'train'
        )
        SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
    )
    FROM query_table(if(NOT history, 'if_no_history', 'if_history'))
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms)
))),
result AS (FROM sqlsplit_relabel('input', 'outcomes', 'checks', 'terms', drops_cold_items := items))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_flag('users', users),
    sqlsplit_must_be_flag('items', items),
    sqlsplit_must_be_flag('history', history)
)) THEN 'result' END);

-- Drop scored rows whose item the user has in train, or in their history.
CREATE OR REPLACE TEMP MACRO drop_seen(source, frozen := false) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_source')),
terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'drop_seen', needs_time := true)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('input')),
assigned AS (FROM sqlsplit_assigned('labelled')),
-- Drop the scored rows whose item the user has met before.
outcomes AS MATERIALIZED (
    WITH scored AS (
        SELECT
            pos, user_id, item_id, part,
            first_value((ts, tie)) OVER (
                PARTITION BY user_id, part ORDER BY (ts, tie)
            ) AS first_scored
        FROM labelled
        WHERE part IN ('validation', 'test')
    ),
    met AS (
        SELECT
            user_id,
            item_id,
            min(CASE WHEN (sqlsplit_hidden(outcome, 'validation', frozen, folds_in)) IS NOT TRUE
                THEN (ts, tie)
            END) AS first_for_validation,
            min(CASE WHEN (sqlsplit_hidden(outcome, 'test', frozen, folds_in)) IS NOT TRUE
                THEN (ts, tie)
            END) AS first_for_test,
            bool_or(part = 'train') AS in_train
        FROM labelled
        SEMI JOIN scored USING (user_id, item_id)
        LEFT JOIN assigned USING (pos)
        WHERE if((SELECT drawn_context FROM terms), part IN ('train', 'context'), part <> 'test')
        GROUP BY user_id, item_id
    )
    SELECT pos, 'seen' AS outcome
    FROM scored INNER JOIN met USING (user_id, item_id)
    WHERE in_train OR if((SELECT drawn_context FROM terms), CASE WHEN part
        = 'test' THEN first_for_test ELSE first_for_validation END IS NOT NULL, CASE WHEN part
            = 'test' THEN first_for_test ELSE first_for_validation END < first_scored)
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (SELECT if(frozen, frozen_problem, NULL) FROM terms)
))),
result AS (FROM sqlsplit_relabel('input', 'outcomes', 'checks', 'terms'))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_flag('frozen', frozen)
)) THEN 'result' END);

-- Take the k-core of train alone, so that no held-out row decides what is in it.
CREATE OR REPLACE TEMP MACRO train_k_core(source, k := NULL, min_user_rows := NULL, min_item_rows := NULL, rounds := NULL) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_source')),
terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'train_k_core', needs_time := false)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('input')),
-- The rows of train.
train AS MATERIALIZED (SELECT pos, user_id, item_id FROM labelled WHERE part = 'train'),
-- How many rows each user and each item has to spare.
k_core_counts AS MATERIALIZED (FROM sqlsplit_k_core_counts('train', k::BIGINT, min_user_rows::BIGINT, min_item_rows::BIGINT)),
-- Go round until every user and item that is left has enough rows.
k_core_recounts AS MATERIALIZED (FROM sqlsplit_k_core_recounts('train', 'k_core_counts', rounds::BIGINT)),
-- Drop the rows of the users and items that went.
k_core_outcomes AS MATERIALIZED (FROM sqlsplit_k_core_outcomes('train', 'k_core_recounts')),
-- Keep as context what a model can use of the removed rows.
outcomes AS MATERIALIZED (
    WITH items AS (SELECT DISTINCT item_id AS kept_item FROM train ANTI JOIN k_core_outcomes USING (pos)),
    users AS (SELECT DISTINCT user_id AS scored_user FROM labelled WHERE part IN ('validation', 'test'))
    SELECT pos, CASE WHEN kept_item IS NOT NULL AND scored_user IS NOT NULL THEN 'context' ELSE 'train_k_core' END AS outcome
    FROM train
    INNER JOIN k_core_outcomes USING (pos)
    LEFT JOIN items ON item_id = kept_item
    LEFT JOIN users ON user_id = scored_user
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_arguments_a_size(k::BIGINT, min_user_rows::BIGINT, min_item_rows::BIGINT))
))),
result AS (FROM sqlsplit_relabel('input', 'outcomes', 'checks', 'terms'))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_positive('k', k, optional := true),
    sqlsplit_must_be_positive('min_user_rows', min_user_rows, optional := true),
    sqlsplit_must_be_positive('min_item_rows', min_item_rows, optional := true),
    sqlsplit_must_be_positive('rounds', rounds, optional := true)
)) THEN 'result' END);

-- Score fewer of each user's scored rows, chosen after the other filters.
CREATE OR REPLACE TEMP MACRO pick_targets(source, target := 'all', min_history := 0, share := NULL, seed := 0) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_source')),
terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'pick_targets', needs_time := target <> 'all' OR min_history <> 0)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('input')),
-- The scored rows.
scored AS MATERIALIZED (
    SELECT *, create_sort_key((ts, tie), 'ASC NULLS LAST') AS moment
    FROM labelled
    WHERE part IN ('validation', 'test')
),
-- The users who have too little history at their first scored row. All others have enough at each.
new_users AS MATERIALIZED (
    WITH starts AS (SELECT user_id, min(moment) AS first_scored FROM scored GROUP BY user_id)
    SELECT user_id
    FROM labelled INNER JOIN starts USING (user_id)
    GROUP BY user_id
    HAVING count(
        CASE WHEN part <> 'dropped'
            AND if((SELECT drawn_context FROM terms), part IN ('train', 'context'),
                create_sort_key((ts, tie), 'ASC NULLS LAST') < first_scored) THEN 1 END
    ) < min_history::BIGINT
),
-- Leave out the scored rows that come too early for such a user.
with_history AS MATERIALIZED (
    WITH applied AS (
        WITH timelines AS (
            SELECT
                pos,
                part,
                ROW_NUMBER() OVER (
                    PARTITION BY user_id ORDER BY if((SELECT drawn_context FROM terms), part IN ('train', 'context'), false) DESC, (ts, tie)
                ) AS row_rank,
                count(CASE WHEN part = 'test' THEN 1 END) OVER (
                    PARTITION BY user_id ORDER BY (ts, tie)
                ) AS tests_so_far
            FROM labelled SEMI JOIN new_users USING (user_id)
            WHERE part <> 'dropped'
        ),
        too_early AS (
            SELECT pos
            FROM timelines
            WHERE CASE WHEN part = 'test' THEN row_rank ELSE row_rank - tests_so_far END <= min_history::BIGINT
        )
        SELECT * FROM scored ANTI JOIN too_early USING (pos)
    )
    FROM query_table(if(min_history <> 0, 'applied', 'scored'))
),
-- Those that stay scored.
targets AS MATERIALIZED (
    WITH if_share AS (
        WITH drawn AS (
            SELECT pos, user_id, item_id, ts, part, moment
            FROM with_history
            QUALIFY ROW_NUMBER() OVER (
                PARTITION BY user_id, part
                ORDER BY CAST('0x' || substr(md5(concat_ws(
                    ':', 'pick', seed::BIGINT, length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                    sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts)
                )), 1, 15) AS BIGINT), moment
            ) <= count(*) OVER (PARTITION BY user_id, part) * sqlsplit_share(share)
        )
        SELECT pos, user_id, item_id, ts, moment
        FROM drawn
        QUALIFY CASE
            WHEN target = 'first' AND share IS NOT NULL THEN ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment) = 1
            WHEN target = 'last' AND share IS NOT NULL THEN ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment DESC) = 1
            ELSE true
        END
    ),
    if_no_share AS (
        WITH drawn AS (
            SELECT pos, user_id, item_id, ts, part, moment
            FROM with_history
        )
        SELECT pos, user_id, item_id, ts, moment
        FROM drawn
        QUALIFY CASE
            WHEN target = 'first' AND share IS NULL THEN ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment) = 1
            WHEN target = 'last' AND share IS NULL THEN ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment DESC) = 1
            ELSE true
        END
    )
    FROM query_table(if(share IS NOT NULL, 'if_share', 'if_no_share'))
),
-- What becomes of the other held-out rows.
outcomes AS MATERIALIZED (
    WITH ends AS (SELECT user_id, max(moment) AS last_target FROM targets GROUP BY user_id)
    SELECT * FROM (
        WITH judged AS (
            SELECT
                pos,
                part,
                is_copy,
                CASE
                    WHEN last_target IS NULL THEN 'no_target'
                    WHEN create_sort_key((ts, tie), 'ASC NULLS LAST') < last_target OR sqlsplit_share(share) IS NOT NULL THEN 'context'
                    WHEN if((SELECT drawn_context FROM terms), part IN ('train', 'context'), false) THEN 'context'
                    ELSE 'after_target'
                END AS outcome
            FROM labelled
            LEFT JOIN ends USING (user_id)
            LEFT JOIN (SELECT DISTINCT user_id, item_id, ts, true AS is_copy FROM targets) AS answers USING (user_id, item_id, ts)
            ANTI JOIN targets USING (pos)
            WHERE part IN ('validation', 'test', 'context')
        )
        SELECT pos, CASE WHEN is_copy AND outcome = 'context' THEN 'duplicate' ELSE outcome END AS outcome
        FROM judged
        WHERE outcome <> part OR is_copy
    ) WHERE (SELECT copies FROM terms) = 'drop' UNION ALL
    SELECT * FROM (
        WITH judged AS (
            SELECT
                pos,
                part,
                CASE
                    WHEN last_target IS NULL THEN 'no_target'
                    WHEN create_sort_key((ts, tie), 'ASC NULLS LAST') < last_target OR sqlsplit_share(share) IS NOT NULL THEN 'context'
                    WHEN if((SELECT drawn_context FROM terms), part IN ('train', 'context'), false) THEN 'context'
                    ELSE 'after_target'
                END AS outcome
            FROM labelled
            LEFT JOIN ends USING (user_id)
            ANTI JOIN targets USING (pos)
            WHERE part IN ('validation', 'test', 'context')
        )
        SELECT pos, outcome FROM judged WHERE outcome <> part
    ) WHERE (SELECT copies FROM terms) = 'keep'
),
-- The rows at one time that pick_targets has parted.
ties_among_candidates
    AS MATERIALIZED (FROM sqlsplit_ties_among_candidates('with_history', 'targets', 'outcomes')
        WHERE (SELECT checks_ties FROM terms) AND target <> 'all'),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (FROM sqlsplit_check_ties_newest_first('labelled', 'ties_among_candidates', applies := target <> 'all')),
    (FROM sqlsplit_check_ties_at_targets('ties_among_candidates', 'with_history', applies := target <> 'all'))
))),
result AS (FROM sqlsplit_relabel('input', 'outcomes', 'checks', 'terms', draws_targets := share IS NOT NULL))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_in('target', target, ['all', 'first', 'last']),
    sqlsplit_must_be_natural('min_history', min_history),
    sqlsplit_must_be_share('share', share, optional := true),
    sqlsplit_must_be_seed('seed', seed)
)) THEN 'result' END);

-- Count what train gives away about the scored rows.
CREATE OR REPLACE TEMP MACRO audit(source) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_source')),
terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'audit', needs_time := false)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('input')),
validation_context AS (FROM sqlsplit_validation_context('labelled')),
-- The rows of validation and test.
scored AS MATERIALIZED (SELECT part, user_id, item_id, ts FROM labelled WHERE part IN ('validation', 'test')),
-- Count what train gives away about them.
counts AS MATERIALIZED (
    WITH users AS (
        SELECT
            user_id,
            max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts,
            bool_or(part = 'train') OR if((SELECT drawn_context FROM terms), bool_or(early.pos IS NOT NULL),
                min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END))
                AS by_validation,
            bool_or(part = 'train') OR if((SELECT drawn_context FROM terms), bool_or(part = 'context'),
                min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END))
                AS by_test
        FROM labelled AS entries
        LEFT JOIN validation_context AS early ON entries.pos = early.pos
        GROUP BY user_id
    ),
    items AS (
        SELECT item_id, max(ts) AS last_train_ts FROM labelled WHERE part = 'train' GROUP BY item_id
    ),
    met AS (
        SELECT user_id, item_id, ts, bool_or(part = 'train') AS in_train
        FROM labelled SEMI JOIN scored USING (user_id, item_id)
        WHERE part IN ('train', 'validation', 'context')
        GROUP BY user_id, item_id, ts
    ),
    per_user AS (
        SELECT
            target.part,
            count(*) AS size,
            count(*) FILTER (WHERE users.last_train_ts > target.ts) AS user_leaks,
            count(*) FILTER (WHERE latest.ts > target.ts) AS future_rows,
            count(*) FILTER (WHERE items.last_train_ts >= target.ts) AS item_leaks,
            count(met.user_id) FILTER (WHERE met.in_train OR target.part = 'test') AS shared_rows,
            count(pairs.user_id) AS seen_rows,
            count(*) FILTER (
                WHERE NOT coalesce(CASE WHEN target.part = 'test' THEN by_test ELSE by_validation END, false)
            ) AS cold_user_rows,
            count(*) FILTER (WHERE items.item_id IS NULL) AS cold_item_rows,
            CASE WHEN min(target.ts) = max(users.last_train_ts) THEN 1 ELSE 0 END AS tied_users
        FROM scored AS target
        CROSS JOIN (SELECT max(last_train_ts) AS ts FROM items) AS latest
        LEFT JOIN users ON target.user_id = users.user_id
        LEFT JOIN items ON target.item_id = items.item_id
        LEFT JOIN met ON target.user_id = met.user_id AND target.item_id = met.item_id AND target.ts = met.ts
        LEFT JOIN (SELECT DISTINCT user_id, item_id FROM met WHERE in_train) AS pairs
            ON target.user_id = pairs.user_id AND target.item_id = pairs.item_id
        GROUP BY target.part, target.user_id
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
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms)
))),
result AS (FROM sqlsplit_report('counts', 'checks', 'terms'))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    NULL
)) THEN 'result' END);

-- One digest of which rows are in which part. It is that of Python's Split.fingerprint.
CREATE OR REPLACE TEMP MACRO fingerprint(source, dropped := true) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_source')),
terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'fingerprint', needs_time := false)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('input')),
every_row AS (FROM sqlsplit_every_row('input')),
sums AS MATERIALIZED (
    SELECT
        part,
        count(*) AS size,
        CAST(sum(CAST(CAST('0x' || substr(md5(concat_ws(
            ':', 'fingerprint', 0, length(CAST(sqlsplit_id_key(user_id) AS STRING)),
            sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts)
        )), 1, 15) AS BIGINT) AS HUGEINT)) AS STRING) AS total
    FROM every_row
    GROUP BY part
),
result AS (
    SELECT left(sha256(
        string_agg(concat_ws(':', name, coalesce(size, 0), coalesce(total, '0')), chr(10) ORDER BY place ASC)
    ), 16) AS fingerprint
    FROM unnest(['train', 'validation', 'test', 'context', 'dropped']) WITH ORDINALITY AS listed (name, place)
    LEFT JOIN (FROM sums WHERE part <> 'dropped' OR dropped) ON name = part
    WHERE (SELECT sqlsplit_require(problem) FROM terms)
)
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_flag('dropped', dropped)
)) THEN 'result' END);

-- Adopt a table that has a column `split`, and perhaps `drop_reason` and `assigned`.
CREATE OR REPLACE TEMP MACRO from_column(
    source, drawn_context := false, folds_in := false, session := NULL, user_col := 'user_id', item_col := 'item_id',
    time_col := 'timestamp', ties := NULL, tie_seed := 0, time_unit := NULL, missing := 'drop', null_words := NULL, exact_ids := false
) AS TABLE
WITH sqlsplit_source_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(source)),
sqlsplit_source AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(source), 'sqlsplit_source_csv', source))),
input AS MATERIALIZED (FROM sqlsplit_log(
    'sqlsplit_source', source, 'from_column', user_col, item_col, time_col, ties, tie_seed, null_words,
    needs_time := false, session := session
)),
terms AS MATERIALIZED (FROM sqlsplit_log_terms('input', 'from_column', missing, null_words, exact_ids, time_unit, false)),
columns AS (
    SELECT list(lower(column_name)) AS names, list_contains(names, 'assigned') AS has_assigned FROM (DESCRIBE sqlsplit_source)
),
events AS (
    SELECT
        sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_ts AS ts, sqlsplit_reason AS reason,
        COLUMNS('(?i)^(split|sqlsplit_no_reason)$') AS label,
        COLUMNS('(?i)^(assigned|sqlsplit_no_reason)$') AS said
    FROM input
    WHERE sqlsplit_user IS NOT NULL AND sqlsplit_item IS NOT NULL AND sqlsplit_ts IS NOT NULL
),
-- Each row's keys, with its labels as text.
given AS MATERIALIZED (
    SELECT
        pos,
        user_id,
        ts,
        lower(trim(CAST(label AS STRING))) AS part,
        nullif(trim(CAST(reason AS STRING)), '') AS reason,
        nullif(trim(CAST(said AS STRING)), '') AS said
    FROM events
),
-- The outcome of each row that is not train, and what the protocol assigned: NULL if cleaning removed it.
stated AS MATERIALIZED (
    SELECT * FROM (
        WITH taken AS (
            SELECT *, CASE WHEN part = 'dropped' THEN coalesce(reason, 'given') ELSE part END AS outcome
            FROM given
            WHERE part <> 'train'
        ),
        tuning AS (SELECT max(ts) AS validation_end FROM given WHERE part = 'validation'),
        early AS (SELECT pos
            FROM given
            WHERE part = 'context' AND (
                ts <= (SELECT max(ts) FROM given WHERE part = 'validation')
                OR user_id NOT IN (SELECT user_id FROM given WHERE part IN ('test', 'dropped') AND user_id IS NOT NULL)
            ))
        SELECT
            taken.pos,
            outcome,
            CASE
                WHEN outcome IN ('duplicate', 'filtered', 'k_core', 'repeat', 'missing_user', 'missing_item', 'missing_time') THEN NULL
                WHEN validation_end IS NULL THEN outcome
                WHEN early.pos IS NOT NULL THEN 'validation_context'
                WHEN outcome = 'gap' AND ts <= validation_end THEN 'validation_gap'
                ELSE outcome
            END AS assigned
        FROM taken CROSS JOIN tuning LEFT JOIN early ON taken.pos = early.pos
    ) WHERE NOT (SELECT has_assigned FROM columns) UNION ALL
    SELECT * FROM (
        WITH taken AS (
            SELECT *, CASE WHEN part = 'dropped' THEN coalesce(reason, 'given') ELSE part END AS outcome
            FROM given
            WHERE part <> 'train'
        )
        SELECT pos, outcome, said AS assigned FROM taken
    ) WHERE (SELECT has_assigned FROM columns)
),
invalid AS MATERIALIZED (
    WITH kinds AS (SELECT DISTINCT part, reason, said FROM (SELECT * REPLACE (if((SELECT has_assigned FROM columns), said, part) AS said) FROM given))
    SELECT min(CASE
        WHEN part IS NULL OR part NOT IN ('train', 'validation', 'test', 'context', 'dropped') THEN concat(
            'column=', chr(39), 'split', chr(39), ' holds ', coalesce(chr(39) || part || chr(39), 'NULL'),
            ', not train, validation, test, context or dropped. Make such a column with derive.'
        )
        WHEN part <> 'dropped' AND reason IS NOT NULL THEN concat(
            'A ', part, ' row has the drop_reason ', chr(39), reason, chr(39), '. Only a dropped row may have one.'
        )
        WHEN reason IN ('train', 'test', 'context', 'dropped') OR reason LIKE '%validation%' THEN concat(
            'The drop_reason ', chr(39), reason, chr(39), ' could be taken for a part. Give it another name.'
        )
        WHEN part <> 'dropped' AND (said IS NULL OR (part <> 'context' AND said <> part)) THEN concat(
            'A ', part, ' row has ', coalesce(chr(39) || said || chr(39), 'NULL'), ' as what its protocol assigned. ',
            'If you changed the labels, leave out the columns assigned and sqlsplit. If assigned is your own, rename it.'
        )
    END) AS problem
    FROM kinds
    UNION ALL
    SELECT concat('drop_reason and assigned may each hold at most ', 50, ' different values.')
    FROM kinds
    HAVING greatest(count(DISTINCT reason), count(DISTINCT said)) > 50
),
late_context AS MATERIALIZED (
    SELECT concat(
        'User ', min(CAST(user_id AS STRING)) FILTER (WHERE last_context > last_held), ' has context after the rows to score. ',
        'If context was drawn at random, pass drawn_context=True. Else leave those rows out, since a model must not see them.'
    ) AS problem
    FROM (
        SELECT
            user_id,
            max(ts) FILTER (WHERE part = 'context') AS last_context,
            max(ts) FILTER (WHERE part NOT IN ('train', 'context')) AS last_held,
            bool_or(part = 'train') AS trained
        FROM given
        GROUP BY user_id
    ) AS users
    WHERE last_context IS NOT NULL
    HAVING bool_or(last_context > last_held) AND NOT (true AND bool_or(trained))
),
checks AS (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM terms),
    (SELECT if(list_contains(names, 'split'), NULL, 'from_column needs a column split, with each row''s part.') FROM columns),
    (SELECT min(problem) FROM invalid),
    (FROM late_context WHERE NOT drawn_context)
))),
unlabelled AS (SELECT COLUMNS(lambda c: lower(c) <> 'assigned') FROM input),
remembered AS (
    SELECT sqlsplit_with_terms(sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids), {
        'session': session,
        'looked_ahead': looked_ahead,
        'folds_in': nullif(folds_in OR drawn_context, false),
        'drawn_context': nullif(drawn_context, false),
        'cut_unknown': nullif(NOT (folds_in OR drawn_context OR has_assigned) AND EXISTS (FROM given WHERE part = 'context'), false),
        'warm': nullif(EXISTS (FROM stated WHERE outcome = 'cold_item'), false)
    })
    FROM terms CROSS JOIN columns
    WHERE (FROM checks)
),
result AS (FROM sqlsplit_remember('unlabelled', 'stated', 'remembered'))
FROM query_table(CASE WHEN source IS NULL THEN error('sqlsplit: source must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_flag('drawn_context', drawn_context),
    sqlsplit_must_be_flag('folds_in', folds_in),
    sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit)
)) THEN 'result' END);

-- A row for each query, with its history, any candidates, and the answers, which a model must not read.
CREATE OR REPLACE TEMP MACRO task(
    labelled, part := 'test', per := 'user', exclude_seen := NULL, frozen := NULL, relevance := NULL, negatives := NULL,
    negatives_by := 'uniform', candidates := NULL, sample := NULL, seed := 0, equal_scores := 'mean', max_length := NULL
) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(labelled)),
sqlsplit_given_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(coalesce(candidates, CAST(negatives AS STRING)))),
sqlsplit_given AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(coalesce(candidates, CAST(negatives AS STRING))), 'sqlsplit_given_csv',
    coalesce(candidates, CAST(negatives AS STRING))))),
result AS (FROM sqlsplit_task(
    'sqlsplit_source', 'sqlsplit_given', part, per, exclude_seen, frozen, relevance,
    CASE
        WHEN typeof(negatives) = 'VARCHAR' AND negatives IS NOT NULL THEN 'negatives'
        WHEN negatives IS NOT NULL THEN 'drawn'
        WHEN candidates = 'scored' THEN 'scored'
        WHEN candidates IS NOT NULL THEN 'candidates'
        ELSE 'all'
    END,
    sqlsplit_whole(negatives), negatives_by, sample::BIGINT, seed::BIGINT, equal_scores, max_length::BIGINT
))
FROM query_table(CASE WHEN labelled IS NULL THEN error('sqlsplit: labelled must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_in('part', part, ['train', 'validation', 'test']),
    sqlsplit_must('per', per, '''user'', ''target'' or a column', typeof(per) = 'VARCHAR' AND per IS NOT NULL),
    sqlsplit_must_be_flag('exclude_seen', coalesce(exclude_seen, true)),
    sqlsplit_must_be_flag('frozen', coalesce(frozen, true)),
    if(typeof(negatives) = 'VARCHAR', NULL, sqlsplit_must_be_positive('negatives', negatives, optional := true)),
    sqlsplit_must_be_in('negatives_by', negatives_by, ['uniform', 'popularity']),
    sqlsplit_must_be_positive('sample', sample, optional := true),
    sqlsplit_must_be_seed('seed', seed),
    sqlsplit_must_be_in('equal_scores', equal_scores, ['mean', 'id', 'worst', 'best']),
    sqlsplit_must_be_positive('max_length', max_length, optional := true),
    CASE
        WHEN part = 'train' AND per = 'user' THEN 'A user''s train rows are no one query. Pass per := ''target'', or a column.'
        WHEN negatives IS NOT NULL AND candidates IS NOT NULL THEN 'Give negatives or candidates, not both: each says which items compete.'
        WHEN negatives_by <> 'uniform' AND sqlsplit_whole(negatives) IS NULL THEN 'negatives_by needs a number to draw, as in negatives := 100.'
        WHEN candidates = 'scored' AND (relevance IS NULL OR per = 'target')
            THEN 'candidates := ''scored'' ranks a query''s own rows, so it needs relevance, and per := ''user'' or a column.'
    END
)) THEN 'result' END);

-- Lists that need no model: popular, recent, repeat or next.
CREATE OR REPLACE TEMP MACRO baseline(labelled, task, name, k := 10, "window" := NULL) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(labelled)),
sqlsplit_task AS MATERIALIZED (FROM query_table(task)),
result AS (FROM sqlsplit_baseline('sqlsplit_source', 'sqlsplit_task', name, k::BIGINT, "window"))
FROM query_table(CASE WHEN labelled IS NULL THEN error('sqlsplit: labelled must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_in('name', name, ['popular', 'recent', 'repeat', 'next']),
    sqlsplit_must_be_positive('k', k),
    sqlsplit_must_be_duration('window', "window", optional := true),
    CASE WHEN "window" IS NOT NULL AND name <> 'recent' THEN 'window is for the baseline ''recent''.' END
)) THEN 'result' END);

-- A row for each query and k, with its metrics, and whether it is `listed`.
CREATE OR REPLACE TEMP MACRO score(
    labelled, task, recommendations, k := 10, metrics := NULL, "like" := NULL, "check" := true, user_col := 'user_id', item_col := 'item_id'
) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(labelled)),
sqlsplit_task AS MATERIALIZED (FROM query_table(task)),
sqlsplit_lists_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(recommendations)),
sqlsplit_lists AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(recommendations), 'sqlsplit_lists_csv', recommendations))),
sqlsplit_figures AS (FROM sqlsplit_scores(
    'sqlsplit_source', 'sqlsplit_task', 'sqlsplit_lists', sqlsplit_cuts(k), sqlsplit_metrics(metrics), "like", "check", user_col, item_col
)),
result AS (FROM sqlsplit_figures)
FROM query_table(CASE WHEN labelled IS NULL THEN error('sqlsplit: labelled must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_bad_scoring(recommendations, k, metrics, "like", "check")
)) THEN 'result' END);

-- Each metric's mean over the queries, and how many queries there are and have a list. A list of k gives a row for each.
CREATE OR REPLACE TEMP MACRO evaluate(
    labelled, task, recommendations, k := 10, metrics := NULL, "like" := NULL, "check" := true, user_col := 'user_id', item_col := 'item_id'
) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(labelled)),
sqlsplit_task AS MATERIALIZED (FROM query_table(task)),
sqlsplit_lists_csv AS NOT MATERIALIZED (FROM sqlsplit_csv(recommendations)),
sqlsplit_lists AS NOT MATERIALIZED (FROM query_table(if(sqlsplit_is_csv(recommendations), 'sqlsplit_lists_csv', recommendations))),
sqlsplit_figures AS (FROM sqlsplit_scores(
    'sqlsplit_source', 'sqlsplit_task', 'sqlsplit_lists', sqlsplit_cuts(k), sqlsplit_metrics(metrics), "like", "check", user_col, item_col
)),
result AS (FROM sqlsplit_means('sqlsplit_figures', sqlsplit_metrics(metrics), suffix(typeof(k), '[]')))
FROM query_table(CASE WHEN labelled IS NULL THEN error('sqlsplit: labelled must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_bad_scoring(recommendations, k, metrics, "like", "check")
)) THEN 'result' END);

-- How far one model's mean lies above another's, with its 95% interval. Each table is what `score` gave, for one or more folds.
CREATE OR REPLACE TEMP MACRO difference(candidate, incumbent, metric := 'ndcg', k := 10) AS TABLE
WITH sqlsplit_candidate AS MATERIALIZED (FROM query_table(candidate)),
sqlsplit_incumbent AS MATERIALIZED (FROM query_table(incumbent)),
result AS (FROM sqlsplit_difference('sqlsplit_candidate', 'sqlsplit_incumbent', metric, k::BIGINT))
FROM query_table(CASE WHEN candidate IS NULL THEN error('sqlsplit: candidate must name a table.') WHEN sqlsplit_require(coalesce(
    sqlsplit_must_be_in('metric', metric,
        ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'auc', 'popularity', 'novelty', 'tail_share', 'invalid_share']),
    sqlsplit_must_be_positive('k', k)
)) THEN 'result' END);

-- The private macros.

-- Arguments: what each kind accepts, and its value.

CREATE OR REPLACE TEMP MACRO sqlsplit_require(problem) AS
    CASE WHEN problem IS NOT NULL THEN error('sqlsplit: ' || problem) ELSE true END;

CREATE OR REPLACE TEMP MACRO sqlsplit_must(label, x, wanted, fits) AS
    CASE WHEN fits IS NOT TRUE THEN concat(label, ' must be ', wanted, ', not ', coalesce(CAST(x AS STRING), 'NULL'), '.') END;

CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_flag(label, x) AS sqlsplit_must(label, x, 'true or false', typeof(x) = 'BOOLEAN' AND x IS NOT NULL);

CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_in(label, x, choices) AS
    sqlsplit_must(label, x, '''' || list_aggregate(choices, 'string_agg', ''' or ''') || '''', list_contains(choices, CAST(x AS STRING)));

CREATE OR REPLACE TEMP MACRO sqlsplit_number(x) AS TRY_CAST(CAST(x AS STRING) AS DECIMAL(38, 9));

CREATE OR REPLACE TEMP MACRO sqlsplit_whole(x) AS TRY_CAST(sqlsplit_number(x) AS BIGINT);

-- An argument of two kinds is NULL as the one that it is not. A float means its shortest spelling.
CREATE OR REPLACE TEMP MACRO sqlsplit_share(x)
    AS CASE WHEN TRY_CAST(CAST(x AS STRING) AS DECIMAL(23, 22)) < 1 THEN TRY_CAST(CAST(x AS STRING) AS DECIMAL(23, 22)) END;

CREATE OR REPLACE TEMP MACRO sqlsplit_count(x) AS CASE WHEN sqlsplit_whole(x) > 1 THEN sqlsplit_whole(x) END;

CREATE OR REPLACE TEMP MACRO sqlsplit_duration(x) AS 0.000000001 * TRY_CAST(coalesce(
    CASE WHEN regexp_full_match(CAST(x AS STRING), '\s*(\d+(\.\d+)?\s*[A-Za-z]+\s*)+') THEN list_reduce(
        list_transform(regexp_extract_all(CAST(x AS STRING), '[\d.]+\s*[A-Za-z]+'), lambda amount: CASE
            WHEN regexp_full_match(amount, '[\d.]+\s*(ns)') THEN 1
            WHEN regexp_full_match(amount, '[\d.]+\s*(us|microseconds?)') THEN 1000
            WHEN regexp_full_match(amount, '[\d.]+\s*(ms|milliseconds?)') THEN 1000000
            WHEN regexp_full_match(amount, '[\d.]+\s*(s|sec|seconds?)') THEN 1000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*(min|minutes?)') THEN 60000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*([hH]|hours?)') THEN 3600000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*([dD]|days?)') THEN 86400000000000
            WHEN regexp_full_match(amount, '[\d.]+\s*([wW]|weeks?)') THEN 604800000000000
        END::DECIMAL(15, 0) * TRY_CAST(regexp_extract(amount, '[\d.]+') AS DECIMAL(23, 9))),
        lambda total, amount: total + amount
    ) END,
    CASE WHEN NOT regexp_matches(CAST(x AS STRING), '(?i)mon|y[er]|\d *y|qua|dec|cen|millen|mils?\b|\d *[mc]\b')
        THEN CAST(epoch_us(TRY_CAST(CAST(x AS STRING) AS INTERVAL)) AS HUGEINT) * 1000
    END
) AS DECIMAL(38, 0));

CREATE OR REPLACE TEMP MACRO sqlsplit_instant(x) AS list_transform(
    [regexp_extract(
        trim(CAST(x AS STRING)),
        '^(\d{4}-?(?:W\d\d(?:-?\d)??|\d\d-?\d\d))(?:\D([01]\d|2[0-3]):?([0-5]\d)?:?([0-5]\d)?(?:[.,](\d+))?'
            || ' ?(?:Z|([+-])(\d\d):?(\d\d)?:?(\d\d)?)?)?$',
        ['day', 'hour', 'minute', 'second', 'fraction', 'sign', 'zone_hour', 'zone_minute', 'zone_second']
    )],
    lambda iso: coalesce(
        epoch_us(try_strptime(rpad(replace(iso['day'], '-', ''), 8, '1'), ['%Y%m%d', '%GW%V%u'])) // 1000000
            * CASE WHEN iso['day'] <> '' THEN 1 END
            + ('0' || iso['hour'])::INT * 3600 + ('0' || iso['minute'])::INT * 60 + ('0' || iso['second'])::INT
            - CAST(iso['sign'] || '1' AS INTEGER)
                * (('0' || iso['zone_hour'])::INT * 3600 + ('0' || iso['zone_minute'])::INT * 60 + ('0' || iso['zone_second'])::INT)
            + CAST('0.' || iso['fraction'] || '0' AS DECIMAL(10, 9)),
        0.000001 * CASE
            WHEN regexp_full_match(CAST(x AS STRING), '(?i)[^:]*(:[\d:.]+( UTC| GMT| Z)?)?\s*')
                THEN epoch_us(TRY_CAST(CAST(x AS STRING) AS TIMESTAMP))
            WHEN regexp_matches(CAST(x AS STRING), ':[\d.]+( ?(Z|(UTC|GMT)?[+-]\d\d(:?\d\d){0,2})| \w+/[\w/+-]+)\s*$')
                THEN epoch_us(TRY_CAST(CAST(x AS STRING) AS TIMESTAMPTZ))
        END
    )
)[1];

CREATE OR REPLACE TEMP MACRO sqlsplit_is_whole(x, least) AS sqlsplit_whole(x) >= least AND sqlsplit_whole(x) = sqlsplit_number(x);

CREATE OR REPLACE TEMP MACRO sqlsplit_is_share(x, least) AS sign(sqlsplit_share(x)) >= least;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_duration(x, least) AS sign(coalesce(sqlsplit_number(x), sqlsplit_duration(x))) >= least;

CREATE OR REPLACE TEMP MACRO sqlsplit_has_unit(x, least) AS sqlsplit_number(x) IS NULL AND sign(sqlsplit_duration(x)) >= least;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_instant(x, least) AS coalesce(sqlsplit_number(x), sqlsplit_instant(x)) IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_natural(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a whole number, 0 or more', (optional AND x IS NULL) OR sqlsplit_is_whole(x, 0));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_positive(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a whole number, 1 or more', (optional AND x IS NULL) OR sqlsplit_is_whole(x, 1));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_several(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a whole number, 2 or more', (optional AND x IS NULL) OR sqlsplit_is_whole(x, 2));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_seed(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a whole number', (optional AND x IS NULL) OR sqlsplit_is_whole(x, (-9223372036854775807)));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_share(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a share above 0 and below 1', (optional AND x IS NULL) OR sqlsplit_is_share(x, 1));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_share_or_zero(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a share, 0 or more and below 1', (optional AND x IS NULL) OR sqlsplit_is_share(x, 0));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_duration(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
        (optional AND x IS NULL) OR sqlsplit_is_duration(x, 1));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_pause(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a duration, 0 or more, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
        (optional AND x IS NULL) OR sqlsplit_is_duration(x, 0));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_instant(label, x, optional := false) AS
    sqlsplit_must(label, x, 'an ISO date or time such as ''2021-03-01'', or a number (a zone is +01:00 or Europe/Rome)',
        (optional AND x IS NULL) OR sqlsplit_is_instant(x, 0));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_share_or_duration(label, x, optional := false) AS
    sqlsplit_must(label, x,
        'a share above 0 and below 1, or a duration such as ''7d'', ''12h'' or ''30min'' (write months as days), since a date is a cutoff',
            (optional AND x IS NULL) OR sqlsplit_is_share(x, 1) OR sqlsplit_has_unit(x, 1));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_share_zero_or_duration(label, x, optional := false) AS
    sqlsplit_must(label, x,
        'a share, 0 or more and below 1, or a duration such as ''7d'', ''12h'' or ''30min'' (write months as days), since a date is a cutoff',
            (optional AND x IS NULL) OR sqlsplit_is_share(x, 0) OR sqlsplit_has_unit(x, 1));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_share_or_count(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a share above 0 and below 1, or a whole number above 1',
        (optional AND x IS NULL) OR sqlsplit_is_share(x, 1) OR sqlsplit_is_whole(x, 2));
CREATE OR REPLACE TEMP MACRO sqlsplit_must_be_share_zero_or_count(label, x, optional := false) AS
    sqlsplit_must(label, x, 'a share, 0 or more and below 1, or a whole number above 1',
        (optional AND x IS NULL) OR sqlsplit_is_share(x, 0) OR sqlsplit_is_whole(x, 2));

-- One name or a list of names, as a list.
CREATE OR REPLACE TEMP MACRO sqlsplit_names(x)
    AS CASE WHEN suffix(typeof(x), '[]') THEN TRY_CAST(x AS STRING[]) WHEN x IS NULL THEN [] ELSE [CAST(x AS STRING)] END;

CREATE OR REPLACE TEMP MACRO sqlsplit_tie_columns(ties) AS if(typeof(ties) = 'VARCHAR[]', sqlsplit_names(ties), []);

CREATE OR REPLACE TEMP MACRO sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit) AS coalesce(
    sqlsplit_must(
        'ties', ties, '''input'', ''reversed'', ''hash'' or a list of one to four columns',
        ties IS NULL OR len(sqlsplit_tie_columns(ties)) BETWEEN 1 AND 4 OR CAST(ties AS STRING) IN ('input', 'reversed', 'hash')
    ),
    sqlsplit_must_be_seed('tie_seed', tie_seed),
    sqlsplit_must_be_in('missing', missing, ['drop', 'error']),
    if(null_words IS NULL, NULL, sqlsplit_must_be_in('null_words', null_words, ['missing', 'ids'])),
    sqlsplit_must_be_flag('exact_ids', exact_ids),
    if(time_unit IS NULL, NULL, sqlsplit_must_be_in('time_unit', time_unit, ['s', 'ms', 'us', 'ns']))
);

-- Once it has been checked, what is no number is a duration with a unit, which is far quicker to bind than its parser.
CREATE OR REPLACE TEMP MACRO sqlsplit_with_unit(x) AS CASE WHEN sqlsplit_number(x) IS NULL THEN x END;

-- A number in the type that compares exactly with the time `ts`.
CREATE OR REPLACE TEMP MACRO sqlsplit_like(x, ts) AS cast_to_type(CAST(x AS STRING), coalesce(ts, CAST(NULL AS DECIMAL(38, 9))));

-- A duration or an instant on the log's clock. `seconds` is its reading, if it is no plain number.
CREATE OR REPLACE TEMP MACRO sqlsplit_on_clock(clock, label, x, seconds) AS sqlsplit_like(
    CASE
        WHEN x IS NULL THEN NULL
        WHEN sqlsplit_number(x) IS NULL AND clock['dated'] THEN seconds
        WHEN sqlsplit_number(x) IS NULL THEN seconds * CAST(coalesce(clock['stated'], clock['found'], error(concat(
            'sqlsplit: ', label, ' := ', x, ' needs the unit of the time column, whose values fit no one unit within 1980 to 2100. ',
            'Pass time_unit := ''s'', ''ms'', ''us'' or ''ns'', or give a plain number.'
        ))) AS INTEGER)
        WHEN NOT clock['dated'] OR sqlsplit_number(x) = 0 THEN sqlsplit_number(x)
        WHEN clock['stated'] IS NOT NULL
            THEN CAST(CAST(sqlsplit_number(x) * (1000000000 // clock['stated']) AS DECIMAL(38, 0)) * 0.000000001 AS DECIMAL(38, 9))
        ELSE error(concat(
            'sqlsplit: ', label, ' := ', x, ' is a plain number, but the time column holds dates. Write it as text, or pass time_unit.'
        ))
    END,
    clock['ts']
);

CREATE OR REPLACE TEMP MACRO sqlsplit_duration_on(clock, label, x) AS sqlsplit_on_clock(clock, label, x, sqlsplit_duration(x));

-- No pause is a plain 0, so that whole times are not compared as decimals, which is slow.
CREATE OR REPLACE TEMP MACRO sqlsplit_pause_on(clock, label, x)
    AS struct_extract({'true': 0, 'false': sqlsplit_duration_on(clock, label, x)}, (x IS NULL)::STRING);

CREATE OR REPLACE TEMP MACRO sqlsplit_instant_on(clock, label, x) AS sqlsplit_on_clock(clock, label, x, sqlsplit_instant(x));

CREATE OR REPLACE TEMP MACRO sqlsplit_time_text(x, per_second) AS CASE
    WHEN per_second IS NOT NULL THEN CAST(make_timestamp(TRY_CAST(x * (1e6 / per_second) AS BIGINT)) AS STRING)
    ELSE concat(
        regexp_replace(CAST(x AS STRING), '[.]0*$', ''),
        CASE WHEN x BETWEEN 315532800 AND 4133980799
            THEN ' (' || CAST(make_timestamp(TRY_CAST(x * 1e6 AS BIGINT)) AS STRING) || ')' ELSE ''
        END
    )
END;

-- Reading a log: its rows, numbered, with their keys.

CREATE OR REPLACE TEMP MACRO sqlsplit_is_csv(source) AS regexp_matches(lower(source), '\.[ct]sv(\.gz|\.zst)?$');

CREATE OR REPLACE TEMP MACRO sqlsplit_as_written(typed, name, written) AS
    CASE WHEN typeof(typed) = 'VARCHAR' AND typed IS NULL THEN cast_to_type(written[name], typed) ELSE typed END;

-- The whole file decides the types, and only ISO 8601 is a date. A word such as NA is a gap among numbers and dates,
-- and stays a word among text.
CREATE OR REPLACE TEMP MACRO sqlsplit_csv(source) AS TABLE
SELECT sqlsplit_as_written(COLUMNS(* EXCLUDE (sqlsplit_written)), alias(COLUMNS(* EXCLUDE (sqlsplit_written))), sqlsplit_written) AS '\0'
FROM read_csv(source, sample_size := -1, dateformat := '%Y-%m-%d', header := true,
    nullstr := ['', 'NA', 'N/A', 'NULL', '\N', 'NaN', 'nan', 'NAN', 'null', 'Null', 'None', 'none', '<NA>', '#N/A', 'n/a', 'undefined'])
POSITIONAL JOIN (
    SELECT CAST(sqlsplit_row AS MAP(STRING, STRING)) AS sqlsplit_written
    FROM read_csv(source, all_varchar := true, header := true) AS sqlsplit_row
);

CREATE OR REPLACE TEMP MACRO sqlsplit_is_float(x) AS typeof(x) IN ('FLOAT', 'DOUBLE');

CREATE OR REPLACE TEMP MACRO sqlsplit_is_dated(type) AS prefix(type, 'TIMESTAMP') OR type = 'DATE';

CREATE OR REPLACE TEMP MACRO sqlsplit_is_number(type) AS regexp_matches(type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$');

CREATE OR REPLACE TEMP MACRO sqlsplit_present(x) AS CASE WHEN sqlsplit_is_float(x) AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL ELSE x END;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_null_word(x) AS typeof(x) = 'VARCHAR'
    AND CAST(x AS STRING) IN ('', 'NA', 'N/A', 'NULL', '\N', 'NaN', 'nan', 'NAN', 'null', 'Null', 'None', 'none', '<NA>', '#N/A', 'n/a', 'undefined');

CREATE OR REPLACE TEMP MACRO sqlsplit_id(x, is_csv, null_words) AS CASE
    WHEN typeof(x) = 'VARCHAR' AND is_csv AND CAST(x AS STRING) IN ('', 'NA', 'N/A', 'NULL', '\N') THEN NULL
    WHEN null_words = 'missing' AND sqlsplit_is_null_word(x) THEN NULL
    ELSE sqlsplit_present(x)
END;

-- A time as one number. Dates and timestamps become seconds since 1970. A log with no time has a BOOLEAN in its place.
CREATE OR REPLACE TEMP MACRO sqlsplit_scale(x)
    AS struct_extract({'own': [x][1], 'whole': NULL::BIGINT, 'float': NULL::DOUBLE, 'exact': NULL::DECIMAL(38, 9)}, CASE
    WHEN sqlsplit_is_float(x) THEN 'float'
    WHEN regexp_matches(typeof(x), '^(DECIMAL|UBIGINT|U?HUGEINT|TIMESTAMP|DATE)') THEN 'exact'
    ELSE 'whole'
END);

CREATE OR REPLACE TEMP MACRO sqlsplit_ticks(x) AS CASE
    WHEN sqlsplit_is_number(typeof(x)) THEN cast_to_type(sqlsplit_present(x), sqlsplit_scale(x))
    WHEN sqlsplit_is_dated(typeof(x)) THEN cast_to_type(0.000000001 * CAST(CASE
        WHEN suffix(typeof(x), '_NS') THEN epoch_ns(struct_extract({'true': x, 'false': NULL::TIMESTAMP}, suffix(typeof(x), '_NS')::STRING))
        WHEN suffix(typeof(x), 'TIME ZONE') THEN CAST(epoch_us(TRY_CAST(x AS TIMESTAMPTZ)) AS HUGEINT) * 1000
        ELSE CAST(epoch_us(TRY_CAST(x AS TIMESTAMP)) AS HUGEINT) * 1000
    END AS DECIMAL(38, 0)), sqlsplit_scale(x))
    ELSE 0
END;

-- An id and a time as draws and fingerprints spell them.
CREATE OR REPLACE TEMP MACRO sqlsplit_id_key(x) AS CASE
    WHEN typeof(x) = 'FLOAT' THEN CASE
        WHEN abs(TRY_CAST(x AS FLOAT)) < 9e18 AND TRY_CAST(x AS FLOAT) = floor(TRY_CAST(x AS FLOAT))
            THEN CAST(CAST(TRY_CAST(x AS FLOAT) AS BIGINT) AS STRING)
        ELSE CAST(TRY_CAST(x AS FLOAT) AS STRING)
    END
    WHEN typeof(x) = 'DOUBLE' THEN CASE
        WHEN abs(TRY_CAST(x AS DOUBLE)) < 9e18 AND TRY_CAST(x AS DOUBLE) = floor(TRY_CAST(x AS DOUBLE))
            THEN CAST(CAST(TRY_CAST(x AS DOUBLE) AS BIGINT) AS STRING)
        ELSE CAST(TRY_CAST(x AS DOUBLE) AS STRING)
    END
    WHEN regexp_matches(typeof(x), '^TIMESTAMP(TZ_NS| WITH TIME ZONE)$')
        THEN CAST(make_timestamp(TRY_CAST(epoch_us(TRY_CAST(x AS TIMESTAMPTZ)) AS BIGINT)) AS STRING) || '+00'
    WHEN prefix(typeof(x), 'DECIMAL') THEN regexp_replace(CAST(x AS STRING), '[.]0+$', '')
    ELSE CAST(x AS STRING)
END;

CREATE OR REPLACE TEMP MACRO sqlsplit_time_key(x) AS CASE typeof(x)
    WHEN 'BIGINT' THEN CAST(x AS HUGEINT) * 1000000000
    WHEN 'DOUBLE' THEN CASE WHEN abs(CAST(x AS DOUBLE)) < 1e29 THEN CAST(floor(CAST(x AS DOUBLE)) AS HUGEINT) * 1000000000
        + CAST(floor((CAST(x AS DOUBLE) - floor(CAST(x AS DOUBLE))) * 1000000 + 0.5) AS BIGINT) * 1000 END
    ELSE CAST(x * 1000000000 AS HUGEINT)
END;

-- How well the column `c` serves as the key `given`: 0 if it is that, and 1 to 3 if `given` is a default, and `c`
-- has a usual name for it and is not named as `one` or the `other` key.
CREATE OR REPLACE TEMP MACRO sqlsplit_fit(c, given, one, other) AS CASE
    WHEN lower(c) = lower(given) THEN 0
    WHEN lower(c) = lower(one) OR lower(c) = lower(other) THEN NULL
    ELSE TRY_CAST(left(split_part(CASE given
        WHEN 'user_id' THEN '
            userid:1 user:2 uid:2 useridx:2 userindex:2 userkey:2 reviewerid:2 visitorid:2 customerid:2 clientid:2
            memberid:2 customer:3 visitor:3 reviewer:3 username:3 accountid:3 playerid:3'
        WHEN 'item_id' THEN '
            itemid:1 item:2 iid:2 itemidx:2 itemindex:2 itemkey:2 movieid:2 productid:2 articleid:2 asin:2
            businessid:2 bookid:2 trackid:2 songid:2 videoid:2 venueid:2 locationid:2 poiid:2 gameid:2 appid:2
            animeid:2 recipeid:2 newsid:2 stockcode:2 isbn:2 sku:2 parentasin:3 artistid:3 contentid:3 gmapid:3
            movie:3 product:3 article:3 book:3 track:3 song:3'
        WHEN 'timestamp' THEN '
            timestamp:1 unixreviewtime:2 unixtime:2 unixtimestamp:2 eventtime:2 eventtimestamp:2 datetime:2 time:2 ts:2 tstamp:2
            timems:2 timestampms:2 utctime:2 utctimestamp:2 checkintime:2 date:3 createdat:3 invoicedate:3 orderdate:3 eventdate:3
            tdat:3 reviewtime:3'
    END, ' ' || regexp_replace(lower(c), ':(token|float)\s*$|[\x00-/:-`{-\x7f]', '', 'g') || ':', 2), 1) AS INTEGER)
END;

-- Of the columns that are named for their role and fit: a real one, or else the last stand-in.
CREATE OR REPLACE TEMP MACRO sqlsplit_is_found(c, role) AS
    prefix(c, 'sqlsplit ' || role) AND (prefix(c, 'sqlsplit ' || role || ' 3') OR NOT suffix(c, ' sqlsplit_absent'));

CREATE OR REPLACE TEMP MACRO sqlsplit_unknown(names, label, name) AS
    CASE WHEN NOT list_contains(list_transform(names, lambda each: lower(each)), coalesce(lower(name), '')) THEN concat(
        label, ' := ''', name, ''' is not a column. The columns are ', array_to_string(names, ', '), '.'
    ) END;

CREATE OR REPLACE TEMP MACRO sqlsplit_any_unknown(names, label, given) AS
    list_max(list_transform(sqlsplit_names(given), lambda one: sqlsplit_unknown(names, label, one)));

CREATE OR REPLACE TEMP MACRO sqlsplit_unfound(names, label, name, found) AS CASE
    WHEN found IS NULL THEN sqlsplit_unknown(names, label, name)
    WHEN found[1]['fit'] = found[2]['fit']
        THEN concat(label, ' could be ''', found[1]['name'], ''' or ''', found[2]['name'], '''. Choose one.')
END;

CREATE OR REPLACE TEMP MACRO sqlsplit_time_view(name) AS concat(
    'Give its format in a view: CREATE VIEW log AS SELECT * REPLACE (strptime("', name, '", ''%d/%m/%Y'') AS "', name,
    '") FROM read_csv(''log.csv'', types := {''', name, ''': ''VARCHAR''}).'
);

-- What is wrong with a log's columns.
CREATE OR REPLACE TEMP MACRO sqlsplit_check_columns(source_table, rule, user_col, item_col, time_col, ties, needs_time, adds, session, eligible,
    event_cols) AS TABLE
WITH sqlsplit_described AS (FROM query_table(source_table)),
fits AS (
    SELECT
        sqlsplit_fit(column_name, user_col, item_col, time_col) AS user_fit,
        sqlsplit_fit(column_name, item_col, user_col, time_col) AS item_fit,
        sqlsplit_fit(column_name, time_col, user_col, item_col) AS time_fit,
        column_name, column_type
    FROM (DESCRIBE sqlsplit_described)
),
found AS (
    SELECT
        list_sort(list({'fit': user_fit, 'name': column_name, 'type': column_type}) FILTER (user_fit >= 0)) AS user_found,
        list_sort(list({'fit': item_fit, 'name': column_name, 'type': column_type}) FILTER (item_fit >= 0)) AS item_found,
        list_sort(list({'fit': time_fit, 'name': column_name, 'type': column_type}) FILTER (time_fit >= 0)) AS time_found,
        min(lower(column_name)) FILTER (list_contains(sqlsplit_names(adds), lower(column_name)) OR prefix(lower(column_name), 'sqlsplit_')) AS taken,
        list(column_name) AS names
    FROM fits
)
SELECT coalesce(
    rule || ' adds the column ' || taken || ', and the source has one. Rename it in a view.',
    sqlsplit_unfound(names, 'user_col', user_col, user_found),
    sqlsplit_unfound(names, 'item_col', item_col, item_found),
    CASE WHEN needs_time OR time_col <> 'timestamp' OR time_found IS NOT NULL THEN sqlsplit_unfound(names, 'time_col', time_col, time_found) END,
    CASE WHEN NOT (sqlsplit_is_dated(time_found[1]['type']) OR sqlsplit_is_number(time_found[1]['type'])) THEN concat(
        'The time column ''', time_found[1]['name'], ''' holds ', replace(time_found[1]['type'], 'VARCHAR', 'text'),
        ', which would not sort as times. ', sqlsplit_time_view(time_found[1]['name'])
    ) END,
    sqlsplit_any_unknown(names, 'ties', sqlsplit_tie_columns(ties)),
    sqlsplit_any_unknown(names, 'session', session),
    sqlsplit_any_unknown(names, 'eligible', eligible),
    sqlsplit_any_unknown(names, 'by', event_cols)
) AS problem
FROM found;

-- The source's columns, and then each row's position and keys. Of the columns that a pattern picks, the first takes the
-- name. So the query binds even if one is absent, and the plain message above is what the caller sees.
CREATE OR REPLACE TEMP MACRO sqlsplit_log(
    source_table, source, rule, user_col, item_col, time_col, ties, tie_seed, null_words, needs_time,
    adds := NULL, session := NULL, eligible := NULL, event_cols := NULL
) AS TABLE
WITH numbered AS (
    SELECT
        *, row_number() OVER () - 1 AS sqlsplit_pos, CAST(NULL AS BOOLEAN) AS sqlsplit_absent, true AS sqlsplit_any,
        CAST(NULL AS STRING) AS sqlsplit_no_reason, {'format': 1, 'terms': CAST(NULL AS STRING)} AS sqlsplit_nothing
    FROM query_table(source_table)
),
candidates AS (
    SELECT
        *,
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, time_col) = 0 OR c = 'sqlsplit_absent') AS 'sqlsplit user 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, time_col) = 1 OR c = 'sqlsplit_absent') AS 'sqlsplit user 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, time_col) = 2 OR c = 'sqlsplit_absent') AS 'sqlsplit user 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, time_col) = 3 OR c = 'sqlsplit_absent') AS 'sqlsplit user 3 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, time_col) = 0 OR c = 'sqlsplit_absent') AS 'sqlsplit item 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, time_col) = 1 OR c = 'sqlsplit_absent') AS 'sqlsplit item 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, time_col) = 2 OR c = 'sqlsplit_absent') AS 'sqlsplit item 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, time_col) = 3 OR c = 'sqlsplit_absent') AS 'sqlsplit item 3 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, time_col, user_col, item_col) = 0 OR c = 'sqlsplit_absent') AS 'sqlsplit time 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, time_col, user_col, item_col) = 1 OR c = 'sqlsplit_absent') AS 'sqlsplit time 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, time_col, user_col, item_col) = 2 OR c = 'sqlsplit_absent') AS 'sqlsplit time 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, time_col, user_col, item_col) = 3 OR c = 'sqlsplit_absent') AS 'sqlsplit time 3 \0',
        COLUMNS(lambda c: lower(c) = lower(session) OR c = 'sqlsplit_absent') AS sqlsplit_session_value,
        COLUMNS(lambda c: lower(c) = lower(eligible) OR c = 'sqlsplit_absent') AS sqlsplit_eligible_value,
        COLUMNS(lambda c: lower(c) = lower('drop_reason') OR c = 'sqlsplit_no_reason') AS sqlsplit_reason_value,
        COLUMNS(lambda c: lower(c) = lower('sqlsplit') OR c = 'sqlsplit_nothing') AS sqlsplit_earlier,
        struct_pack(*COLUMNS(lambda c: list_contains(list_transform(sqlsplit_names(event_cols), lambda one: lower(one)), lower(c)) OR c
            = 'sqlsplit_any')) AS sqlsplit_event_value,
        concat(UNPACK(if(sqlsplit_present(COLUMNS(lambda c: list_contains(list_transform(sqlsplit_names(event_cols), lambda one: lower(one)),
            lower(c)) OR c = 'sqlsplit_any')) IS NOT DISTINCT FROM NULL, 'gap', ''))) <> '' AS sqlsplit_event_has_gap
    FROM numbered
),
chosen AS (
    SELECT
        COLUMNS(lambda c: NOT prefix(c, 'sqlsplit ')),
        COLUMNS(lambda c: sqlsplit_is_found(c, 'user')) AS sqlsplit_user_value,
        COLUMNS(lambda c: sqlsplit_is_found(c, 'item')) AS sqlsplit_item_value,
        COLUMNS(lambda c: sqlsplit_is_found(c, 'time')) AS sqlsplit_time_value
    FROM candidates
),
keyed AS (
    SELECT
        COLUMNS(lambda c: NOT regexp_matches(c, '^sqlsplit[_ ]')),
        sqlsplit_pos,
        sqlsplit_id(sqlsplit_user_value, sqlsplit_is_csv(source), null_words) AS sqlsplit_user,
        sqlsplit_id(sqlsplit_item_value, sqlsplit_is_csv(source), null_words) AS sqlsplit_item,
        sqlsplit_time_value AS sqlsplit_time,
        sqlsplit_ticks(sqlsplit_time_value) AS sqlsplit_ts,
        sqlsplit_present(sqlsplit_session_value) AS sqlsplit_session,
        sqlsplit_present(sqlsplit_eligible_value) AS sqlsplit_eligible,
        if(sqlsplit_event_has_gap, NULL, sqlsplit_event_value) AS sqlsplit_event,
        CAST(sqlsplit_reason_value AS STRING) AS sqlsplit_reason,
        struct_extract(
            {'true': sqlsplit_earlier, 'false': sqlsplit_nothing}, regexp_matches(typeof(sqlsplit_earlier), '^STRUCT.*format.*terms')::STRING
        )['terms'] AS sqlsplit_earlier_terms,
        -- Why no rule sees the row: an earlier step removed it, or it lacks a key.
        CASE
            WHEN sqlsplit_reason IN ('duplicate', 'filtered', 'k_core', 'repeat', 'missing_user', 'missing_item', 'missing_time') THEN sqlsplit_reason
            WHEN sqlsplit_user IS NULL THEN 'missing_user'
            WHEN sqlsplit_item IS NULL THEN 'missing_item'
            WHEN sqlsplit_ts IS NULL THEN 'missing_time'
        END AS sqlsplit_removed,
        sqlsplit_is_csv(source) AS sqlsplit_from_csv, sqlsplit_no_reason, sqlsplit_absent
    FROM chosen
    WHERE (SELECT sqlsplit_require(problem) FROM sqlsplit_check_columns(
        source_table, rule, user_col, item_col, time_col, ties, needs_time, adds, session, eligible, event_cols
    ))
),
by_position AS (SELECT *, if(CAST(ties AS STRING) = 'reversed', -sqlsplit_pos, sqlsplit_pos) AS sqlsplit_tie FROM keyed),
by_draw AS (
    SELECT * EXCLUDE (sqlsplit_rest), row_number() OVER (ORDER BY create_sort_key(
        (CAST('0x' || substr(md5(concat_ws(
            ':', 'tie', tie_seed::BIGINT, length(CAST(sqlsplit_id_key(sqlsplit_user) AS STRING)),
            sqlsplit_id_key(sqlsplit_user), sqlsplit_id_key(sqlsplit_item), sqlsplit_time_key(sqlsplit_ts)
        )), 1, 15) AS BIGINT), sqlsplit_rest, sqlsplit_pos), 'ASC NULLS LAST'
    ) ASC) AS sqlsplit_tie
    FROM (SELECT *, struct_pack(*COLUMNS(lambda c: c
        = 'sqlsplit_absent' OR NOT (prefix(c, 'sqlsplit') OR list_contains(['split', 'drop_reason', if(rule = 'from_column', 'assigned', NULL)],
            lower(c))))) AS sqlsplit_rest FROM keyed)
),
by_columns AS (
    SELECT COLUMNS(lambda c: NOT prefix(c, 'sqlsplit ')), row_number() OVER (ORDER BY create_sort_key(
        ("sqlsplit 1", "sqlsplit 2", "sqlsplit 3", "sqlsplit 4", sqlsplit_pos), 'ASC NULLS LAST'
    ) ASC) AS sqlsplit_tie
    FROM (
        SELECT
            COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[1]) OR c = 'sqlsplit_absent') AS "sqlsplit 1",
            COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[2]) OR c = 'sqlsplit_absent') AS "sqlsplit 2",
            COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[3]) OR c = 'sqlsplit_absent') AS "sqlsplit 3",
            COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[4]) OR c = 'sqlsplit_absent') AS "sqlsplit 4",
            *
        FROM keyed
    )
)
FROM query_table(CASE WHEN typeof(ties) = 'VARCHAR[]' THEN 'by_columns' WHEN CAST(ties AS STRING) = 'hash' THEN 'by_draw' ELSE 'by_position' END);

-- The rows that a rule sees.
CREATE OR REPLACE TEMP MACRO sqlsplit_events(input_table) AS TABLE
SELECT
    sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_item AS item_id, sqlsplit_ts AS ts, sqlsplit_tie AS tie,
    sqlsplit_session AS session_id, sqlsplit_eligible AS is_eligible, sqlsplit_event AS event_key
FROM query_table(input_table)
WHERE sqlsplit_removed IS NULL;

-- The same with `rest`, all of a row's own columns, which order the rows that have the same keys.
CREATE OR REPLACE TEMP MACRO sqlsplit_events_with_rest(input_table) AS TABLE
SELECT
    sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_item AS item_id, sqlsplit_ts AS ts, sqlsplit_tie AS tie,
    sqlsplit_session AS session_id, sqlsplit_eligible AS is_eligible, sqlsplit_event AS event_key,
    struct_pack(*COLUMNS(lambda c: c = 'sqlsplit_absent' OR NOT (prefix(c, 'sqlsplit') OR list_contains(['split', 'drop_reason', NULL], lower(c)))))
        AS rest
FROM query_table(input_table)
WHERE sqlsplit_removed IS NULL;

-- What durations and instants are measured on. It is an aggregate of the times.
CREATE OR REPLACE TEMP MACRO sqlsplit_clock(ts, is_dated, time_unit) AS {
    'ts': min(ts),
    'dated': is_dated,
    'stated': CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END,
    'found': CASE WHEN count(ts) = 0 THEN 1 ELSE CASE
        WHEN regexp_replace(
            CAST(min(ts) AS STRING), '^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([01][0-9]|2[0-3])([.]0*)?$', ''
        ) = '' AND regexp_replace(
            CAST(max(ts) AS STRING), '^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([01][0-9]|2[0-3])([.]0*)?$', ''
        ) = '' THEN NULL
        ELSE CASE
            WHEN min(ts) >= 315532800 AND max(ts) < 4133980800 THEN 1
            WHEN min(ts) >= 315532800000 AND max(ts) < 4133980800000 THEN 1000
            WHEN min(ts) >= 315532800000000 AND max(ts) < 4133980800000000 THEN 1000000
            WHEN min(ts) >= 315532800000000000 AND max(ts) < 4133980800000000000 THEN 1000000000
        END
    END END
};

-- What is odd about the ids of one `role`, which the table has as `id`.
CREATE OR REPLACE TEMP MACRO sqlsplit_check_ids(ids_table, role, null_words, exact_ids) AS TABLE
WITH texts AS NOT MATERIALIZED (SELECT pos, id FROM query_table(ids_table) WHERE typeof(id) = 'VARCHAR'),
floats AS NOT MATERIALIZED (
    SELECT from_csv, typeof(id) AS type, TRY_CAST(id AS DOUBLE) AS id FROM query_table(ids_table) WHERE sqlsplit_is_float(id) AND NOT exact_ids
),
odd AS MATERIALIZED (
    WITH ids AS (
        SELECT CAST(id AS STRING) AS text, count(*) AS size, max(pos) AS pos FROM texts GROUP BY id
    ),
    kinds AS (
        SELECT text, size, CASE
            WHEN CASE WHEN strlen(text) <= 9 THEN list_contains(['', 'NA', 'N/A', 'NULL', '\N', 'NaN', 'nan', 'NAN', 'null', 'Null', 'None', 'none',
                '<NA>', '#N/A', 'n/a', 'undefined'], text) END THEN 'word'
            WHEN text < '!' OR text LIKE '% ' OR text LIKE '%' || chr(0) OR text LIKE '%' || chr(160) THEN 'respelled'
            WHEN nfc_normalize(text) <> text THEN 'respelled'
            WHEN contains(text, '+') THEN CASE
                WHEN regexp_matches(text, '^[0-9]([.,][0-9]+)?(E[+][0-9]{2}|e[+](1[5-9]|[2-9][0-9]))$') THEN 'rounded'
            END
            WHEN contains(text, '.0') THEN CASE WHEN regexp_matches(text, '^-?[0-9]+[.]0+$') THEN 'respelled' END
            WHEN pos = (SELECT max(pos) FROM texts) THEN CASE WHEN regexp_matches(text, '(?i)^(grand )?(totals?|sum):?$') THEN 'total' END
        END AS kind
        FROM ids
    )
    SELECT kind, concat('The column ', chr(39), role, chr(39), ' holds ', chr(39), min(text), chr(39), CASE kind
        WHEN 'word' THEN concat(
            ', which may be an id or stand for none. To drop such rows, of which there are ', sum(size),
            ', pass null_words=', chr(39), 'missing', chr(39), '. To keep them, pass null_words=', chr(39), 'ids', chr(39), '.'
        )
        WHEN 'rounded' THEN ', as when a spreadsheet has rounded long ids, so that different ones are now the same. '
            || 'Export the ids as text or, if they are right as they are, pass exact_ids=True.'
        WHEN 'total' THEN ' in its last row. Delete that row of totals or, if it is an id, pass exact_ids=True.'
    END) AS problem
    FROM kinds
    WHERE kind IS NOT NULL
    GROUP BY kind
    ORDER BY kind
),
twins AS MATERIALIZED (
    WITH ids AS (SELECT DISTINCT CAST(id AS STRING) AS text
        FROM (FROM texts LIMIT (SELECT CASE WHEN NOT (EXISTS (FROM odd WHERE kind = 'respelled')) THEN 0 END)) AS wanted),
    trimmed AS (
        SELECT text, regexp_extract(nfc_normalize(text), '(?s)^[' || chr(0) || chr(9) || chr(13) || chr(32) || chr(160) || ']*(.*?)[' || chr(0)
            || chr(9) || chr(13) || chr(32) || chr(160) || ']*$', 1) AS bare
        FROM ids
    )
    SELECT concat(
        'The column ', chr(39), role, chr(39), ' holds ', chr(39), min(text), chr(39), ' and ', chr(39), max(text), chr(39),
        ', which differ only in padding, in a fraction of zeros or in how an accent is stored. ',
        'If they are one id, give it one spelling. If they are two, pass exact_ids=True.'
    ) AS problem
    FROM trimmed
    GROUP BY coalesce(nullif(regexp_extract(bare, '^(-?[0-9]+)[.]0+$', 1), ''), bare)
    HAVING count(*) > 1
    ORDER BY problem
    LIMIT 1
),
large_floats AS (
    SELECT concat(
        'The column ', chr(39), role, chr(39), ' holds floats as large as ', max(abs(id)), ', which have lost their last digits, ',
        'so different ids may now be the same. Load the ids as integers or text or, if they are right as they are, pass exact_ids=True.'
    ) AS problem
    FROM floats
    HAVING max(abs(id)) >= power(2, if(first(type) = 'FLOAT', 24, 53))
)
SELECT min(problem) FROM (
    SELECT problem FROM odd WHERE if(kind = 'word', null_words IS NULL, kind <> 'respelled' AND NOT exact_ids)
    UNION ALL FROM twins WHERE NOT exact_ids
    UNION ALL SELECT concat(
        'The ', role, ' column of the CSV holds ', min(id), '. As numbers, ids such as 1.1 and 1.10 would be one. Read them as text, in a view ',
        'over read_csv(..., types := {''name'': ''VARCHAR''}), or pass exact_ids := true.'
    ) FROM floats WHERE from_csv AND id <> floor(id) HAVING count(*) > 0
    UNION ALL FROM large_floats
);

-- One row: what the rules ask of the log as a whole, and any `problem` with its keys. A rule that `adds_reasons` must not
-- overwrite a drop_reason that means something else.
CREATE OR REPLACE TEMP MACRO sqlsplit_log_terms(input_table, rule, missing, null_words, exact_ids, time_unit, adds_reasons) AS TABLE
WITH entries AS NOT MATERIALIZED (
    SELECT
        COLUMNS('^sqlsplit_'),
        if(sqlsplit_removed IS NULL, sqlsplit_ts, NULL) AS ts,
        if(sqlsplit_reason = sqlsplit_removed, NULL, sqlsplit_reason) AS foreign_reason
    FROM query_table(input_table)
),
sqlsplit_users AS NOT MATERIALIZED (SELECT sqlsplit_pos AS pos, sqlsplit_user AS id, sqlsplit_from_csv AS from_csv FROM query_table(input_table)),
sqlsplit_items AS NOT MATERIALIZED (SELECT sqlsplit_pos AS pos, sqlsplit_item AS id, sqlsplit_from_csv AS from_csv FROM query_table(input_table)),
numbers AS NOT MATERIALIZED (SELECT ts FROM entries WHERE time_unit IS NULL AND sqlsplit_is_number(typeof(sqlsplit_time))),
mixed_units AS (
    WITH units AS (
        SELECT per_second, count(*) AS size, min(ts) AS example
        FROM (SELECT ts, CASE
            WHEN ts >= 315532800 AND ts < 4133980800 THEN 1
            WHEN ts >= 315532800000 AND ts < 4133980800000 THEN 1000
            WHEN ts >= 315532800000000 AND ts < 4133980800000000 THEN 1000000
            WHEN ts >= 315532800000000000 AND ts < 4133980800000000000 THEN 1000000000
        END AS per_second FROM (FROM numbers LIMIT (SELECT CASE WHEN NOT (SELECT max(ts) / 20 >= min(ts) FROM numbers) THEN 0 END)) AS wanted
            WHERE ts >= 315532800) AS placed
        GROUP BY per_second
    )
    SELECT concat(
        'The time column ', chr(39), 'time', chr(39), ' holds ', min_by(example, per_second), ' and ', max_by(example, per_second),
        ', which look like times in two units, such as seconds and milliseconds. Convert them to one. ',
        'If they are in one unit, name it with time_unit.'
    ) AS problem
    FROM units
    HAVING count(per_second) > 1 AND sum(CASE WHEN per_second IS NULL THEN size ELSE 0 END) <= min_by(size, per_second)
)
SELECT
    typeof(first(sqlsplit_time)) <> 'BOOLEAN' AS has_times,
    CASE WHEN sqlsplit_is_dated(typeof(first(sqlsplit_time))) THEN 1 END AS per_second,
    count(ts) AS row_count,
    max(sqlsplit_earlier_terms) ->> 'looked_ahead' AS looked_ahead,
    sqlsplit_clock(ts, per_second IS NOT NULL, time_unit) AS clock,
    coalesce(
        (FROM sqlsplit_check_ids('sqlsplit_users', 'user', null_words, exact_ids)),
        (FROM sqlsplit_check_ids('sqlsplit_items', 'item', null_words, exact_ids)),
        (FROM mixed_units),
        CASE WHEN isinf(CAST(min(ts) AS DOUBLE)) OR isinf(CAST(max(ts) AS DOUBLE))
            THEN 'The time column holds infinite times. Replace them with NULL, so that their rows are dropped.'
        END,
        CASE WHEN typeof(first(sqlsplit_time)) = 'FLOAT' AND max(ts) >= 2 ^ 24
            THEN 'The time column holds floats of 32 bits, which round different times to one. Load the times as BIGINT or DOUBLE.'
        END,
        CASE WHEN per_second = 1 AND min(ts) BETWEEN -62167219200 AND -59011459200
            THEN 'The time has years of two digits, which could also be days. ' || sqlsplit_time_view('timestamp')
        END,
        (
            SELECT 'Row ' || min(sqlsplit_pos + 1) || ' has no ' || substr(min_by(sqlsplit_removed, sqlsplit_pos), 9)
                || '. missing := ''drop'' would drop it.'
            FROM entries WHERE missing = 'error' AND sqlsplit_removed IS NOT NULL AND sqlsplit_reason IS NULL
        ),
        CASE WHEN adds_reasons THEN rule || ' adds the column drop_reason, and the source has one that holds ''' || min(foreign_reason)
            || ''', which is no reason of a cleaning step. Rename it in a view, or mark rows to drop as ''filtered''.'
        END
    ) AS problem
FROM entries;

-- Reading a labelled table: its columns, and then the fields of its column `sqlsplit`. If it has no such column, they
-- are NULL, so that the query binds and the plain message below is what the caller sees.
CREATE OR REPLACE TEMP MACRO sqlsplit_split(source_table) AS TABLE
WITH found AS (
    SELECT
        *,
        COLUMNS(lambda c: lower(c) = 'split' OR c = 'sqlsplit_no_text') AS sqlsplit_part_value,
        COLUMNS(lambda c: lower(c) = 'drop_reason' OR c = 'sqlsplit_no_text') AS sqlsplit_reason_value,
        COLUMNS(lambda c: lower(c) = 'sqlsplit' OR c = 'sqlsplit_blank') AS sqlsplit_value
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

    sqlsplit_state['format'] AS sqlsplit_format, sqlsplit_state['user_id'] AS sqlsplit_user_id,
    sqlsplit_state['item_id'] AS sqlsplit_item_id, sqlsplit_state['time'] AS sqlsplit_time, sqlsplit_state['pos'] AS sqlsplit_pos,
    sqlsplit_state['tie'] AS sqlsplit_tie, sqlsplit_state['session_id'] AS sqlsplit_session_id,
    sqlsplit_state['assigned'] AS sqlsplit_assigned, sqlsplit_state['fold'] AS sqlsplit_fold,
    sqlsplit_state['terms'] AS sqlsplit_terms
FROM typed;

-- Every row of it, under the names that the rules use.
CREATE OR REPLACE TEMP MACRO sqlsplit_every_row(input_table) AS TABLE
SELECT
    sqlsplit_pos AS pos, sqlsplit_user_id AS user_id, sqlsplit_item_id AS item_id, sqlsplit_time AS own_time,
    sqlsplit_ticks(sqlsplit_time) AS ts, sqlsplit_tie AS tie, sqlsplit_session_id AS session_id,
    sqlsplit_part AS part, sqlsplit_reason AS reason, sqlsplit_assigned AS assigned, contains(coalesce(sqlsplit_terms, ''), '"folds_in":true')
        AS folds_in
FROM query_table(input_table);

-- The rows that cleaning kept.
CREATE OR REPLACE TEMP MACRO sqlsplit_labelled(input_table) AS TABLE
FROM sqlsplit_every_row(input_table) WHERE assigned IS NOT NULL;

-- What the protocol said of the rows that it kept out of train.
CREATE OR REPLACE TEMP MACRO sqlsplit_assigned(labelled_table) AS TABLE
SELECT pos, if(part IN ('validation', 'test'), part, assigned) AS outcome
FROM query_table(labelled_table)
WHERE part IN ('validation', 'test') OR (part <> 'train' AND assigned <> 'train');

-- Whether no history of this part holds a row to which the protocol gave this outcome.
CREATE OR REPLACE TEMP MACRO sqlsplit_hidden(outcome, _part, _frozen, _folds_in) AS CASE
    WHEN _part = 'train' THEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap', 'duplicate',
        'validation_duplicate') OR outcome LIKE 'validation%')
    WHEN _part = 'validation'
        AND NOT _frozen THEN outcome IN ('test', 'context', 'after_target', 'straddling', 'gap', 'duplicate', 'validation_duplicate')
    WHEN _part = 'validation'
        AND _folds_in THEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap', 'duplicate',
            'validation_duplicate') OR outcome LIKE 'validation%' AND outcome <> 'validation_context')
    WHEN _part = 'validation' THEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap', 'duplicate',
        'validation_duplicate') OR outcome LIKE 'validation%')
    WHEN _part = 'test' AND NOT _frozen THEN outcome IN ('duplicate', 'validation_duplicate')
    WHEN _part = 'test' AND _folds_in THEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap', 'duplicate', 'validation_duplicate')
        AND outcome <> 'context')
    WHEN _part = 'test' THEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap', 'duplicate', 'validation_duplicate'))
END;

CREATE OR REPLACE TEMP MACRO sqlsplit_validation_context(labelled_table) AS TABLE
SELECT pos FROM query_table(labelled_table) WHERE part = 'context' AND assigned NOT IN ('test', 'context');

-- One row: the terms that the table remembers, and any `problem` with it.
CREATE OR REPLACE TEMP MACRO sqlsplit_split_terms(input_table, rule, needs_time) AS TABLE
SELECT
    first(sqlsplit_terms) AS json,
    typeof(first(sqlsplit_time)) <> 'BOOLEAN' AS has_times,
    has_times AND (json ->> 'ties') IS NULL AS checks_ties,
    if(has_times, coalesce(json ->> 'copies', 'drop'), 'keep') AS copies,
    NOT has_times OR (json ->> 'drawn_context') IS NOT NULL AS drawn_context,
    (json ->> 'eligible') IS NOT NULL AS has_eligible,
    (json ->> 'folds_in') IS NOT NULL AS folds_in,
    (json ->> 'warm') IS NOT NULL AS warm,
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
        ELSE 'The split column holds '''
            || min(coalesce(sqlsplit_part, 'NULL')) FILTER (coalesce(sqlsplit_part, '') NOT IN ('train', 'validation', 'test', 'context', 'dropped'))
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

-- The results: how a rule's outcomes become what its macro returns.

-- The `terms` of the column sqlsplit, with more added. They are JSON, and hold only what is not as by default.
CREATE OR REPLACE TEMP MACRO sqlsplit_with_terms(terms, more) AS nullif(CAST(json_merge_patch(coalesce(terms, '{}'), to_json(more)) AS STRING), '{}');

-- The reading options as terms, under Python's names.
CREATE OR REPLACE TEMP MACRO sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids)
    AS sqlsplit_with_terms(NULL, {
    'user': nullif(user_col, 'user_id'), 'item': nullif(item_col, 'item_id'), 'time': nullif(time_col, 'timestamp'), 'ties': ties,
    'tie_seed': nullif(tie_seed::BIGINT, 0), 'time_unit': time_unit, 'null_words': null_words, 'exact_ids': nullif(exact_ids, false)
});

-- The input with its labels, and the column `sqlsplit`, which docs/sql.md describes. `labels_table` has `pos` and `outcome` of
-- the rows that are not train, and what the protocol `assigned`. `terms_table` has the terms, in one row.
CREATE OR REPLACE TEMP MACRO sqlsplit_remember(input_table, labels_table, terms_table, fold := NULL) AS TABLE
SELECT
    COLUMNS(lambda c: NOT regexp_matches(lower(c), '^(sqlsplit_|(sqlsplit|split|drop_reason)$)')),
    CASE
        WHEN sqlsplit_outcome IS NULL THEN 'train'
        WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome
        ELSE 'dropped'
    END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason,
    {
        'format': CAST(1 AS TINYINT), 'user_id': sqlsplit_user, 'item_id': sqlsplit_item, 'time': sqlsplit_time, 'pos': sqlsplit_pos,
        'tie': sqlsplit_tie, 'session_id': sqlsplit_session, 'assigned': sqlsplit_assigned, 'fold': CAST(fold AS INTEGER),
        'terms': sqlsplit_terms
    } AS sqlsplit
FROM (
    SELECT * REPLACE (
        coalesce(sqlsplit_removed, sqlsplit_outcome) AS sqlsplit_outcome,
        CASE WHEN sqlsplit_removed IS NULL THEN coalesce(sqlsplit_assigned, 'train') END AS sqlsplit_assigned
    )
    FROM query_table(input_table)
    LEFT JOIN (
        SELECT pos AS sqlsplit_pos, outcome AS sqlsplit_outcome, assigned AS sqlsplit_assigned FROM query_table(labels_table)
    ) USING (sqlsplit_pos)
    CROSS JOIN query_table(terms_table) AS terms (sqlsplit_terms)
    ORDER BY sqlsplit_pos ASC
);

-- A protocol's. A macro cannot warn, so an empty test set that no short_user row explains is an error.
CREATE OR REPLACE TEMP MACRO sqlsplit_label(input_table, outcomes_table, checks_table, terms_table, rule, own_terms, options, fold := NULL) AS TABLE
WITH sqlsplit_labels AS MATERIALIZED (SELECT pos, replace(outcome, 'validation_', '') AS outcome, outcome AS assigned
    FROM query_table(outcomes_table)),
sqlsplit_terms AS (
    SELECT sqlsplit_with_terms(sqlsplit_with_terms(options, own_terms), {'looked_ahead': looked_ahead})
    FROM query_table(terms_table)
    WHERE CASE WHEN (FROM query_table(checks_table)) THEN sqlsplit_require(CASE
        WHEN row_count > 0 AND NOT EXISTS (FROM sqlsplit_labels WHERE assigned IN ('test', 'short_user'))
            THEN 'test is empty: ' || rule || ' puts no row there with these arguments.'
    END) END
)
FROM sqlsplit_remember(input_table, 'sqlsplit_labels', 'sqlsplit_terms', fold);

-- A cleaning step's. With `keep_dropped` its drop_reason takes the place of the source's. A step that `looks_ahead`
-- leaves its name in the column `sqlsplit`, if it removed a row.
CREATE OR REPLACE TEMP MACRO sqlsplit_clean(input_table, outcomes_table, checks_table, keep_dropped, looks_ahead := NULL) AS TABLE
WITH sqlsplit_judged AS (
    SELECT
        *,
        coalesce(sqlsplit_removed, sqlsplit_outcome) AS sqlsplit_new_reason,
        {'format': CAST(1 AS TINYINT), 'terms': (
            SELECT sqlsplit_with_terms(NULL, {'looked_ahead': coalesce(
                max(sqlsplit_earlier_terms) ->> 'looked_ahead', CASE WHEN EXISTS (FROM query_table(outcomes_table)) THEN looks_ahead END
            )})
            FROM query_table(input_table)
        )} AS sqlsplit_new_terms
    FROM query_table(input_table)
    LEFT JOIN (SELECT pos AS sqlsplit_pos, outcome AS sqlsplit_outcome FROM query_table(outcomes_table)) USING (sqlsplit_pos)
    WHERE (keep_dropped OR sqlsplit_new_reason IS NULL) AND (FROM query_table(checks_table))
    ORDER BY sqlsplit_pos ASC
)
SELECT * RENAME (sqlsplit_new_reason AS drop_reason, sqlsplit_new_terms AS sqlsplit)
FROM (
    SELECT COLUMNS(lambda c: CASE lower(c)
        WHEN 'drop_reason' THEN NOT keep_dropped
        WHEN 'sqlsplit_new_reason' THEN keep_dropped
        WHEN 'sqlsplit' THEN looks_ahead IS NULL
        WHEN 'sqlsplit_new_terms' THEN looks_ahead IS NOT NULL
        ELSE NOT prefix(c, 'sqlsplit_')
    END)
    FROM sqlsplit_judged
);

CREATE OR REPLACE TEMP MACRO sqlsplit_add_columns(input_table, columns_table, checks_table, keep_dropped) AS TABLE
WITH sqlsplit_wider AS (
    FROM query_table(input_table) LEFT JOIN (SELECT * RENAME (pos AS sqlsplit_pos) FROM query_table(columns_table)) USING (sqlsplit_pos)
),
sqlsplit_nothing AS (SELECT 0 AS pos, '' AS outcome WHERE false)
FROM sqlsplit_clean('sqlsplit_wider', 'sqlsplit_nothing', checks_table, keep_dropped);

-- A filter's. Targets that are drawn from users who fold in leave a context that time does not order.
CREATE OR REPLACE TEMP MACRO sqlsplit_relabel(input_table, outcomes_table, checks_table, terms_table, drops_cold_items := false,
    draws_targets := false) AS TABLE
SELECT
    COLUMNS(lambda c: NOT regexp_matches(lower(c), '^(sqlsplit_|(sqlsplit|split|drop_reason)$)')),
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part ELSE CASE
        WHEN sqlsplit_outcome IS NULL THEN 'train'
        WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome
        ELSE 'dropped'
    END END AS split,
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_reason ELSE CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test',
        'context') THEN sqlsplit_outcome END END AS drop_reason,
    struct_update(sqlsplit_state, terms := (
        SELECT sqlsplit_with_terms(json, {
            'warm': nullif(warm OR drops_cold_items, false),
            'drawn_context': nullif((json ->> 'drawn_context') IS NOT NULL OR (draws_targets AND folds_in), false)
        })
        FROM query_table(terms_table)
    )) AS sqlsplit
FROM query_table(input_table)
LEFT JOIN (SELECT pos AS sqlsplit_pos, outcome AS sqlsplit_outcome FROM query_table(outcomes_table)) USING (sqlsplit_pos)
WHERE (FROM query_table(checks_table))
ORDER BY sqlsplit_pos ASC;

-- The audit's. With no time, the counts that go by time are NULL.
CREATE OR REPLACE TEMP MACRO sqlsplit_report(counts_table, checks_table, terms_table) AS TABLE
SELECT * EXCLUDE (has_times, passed) REPLACE (
    if(has_times, user_leaks, NULL) AS user_leaks, if(has_times, future_rows, NULL) AS future_rows,
    if(has_times, item_leaks, NULL) AS item_leaks, if(has_times, tied_users, NULL) AS tied_users
)
FROM query_table(counts_table)
RIGHT JOIN (SELECT has_times, (FROM query_table(checks_table)) AS passed FROM query_table(terms_table)) ON true
WHERE CASE WHEN passed THEN part IS NOT NULL END
ORDER BY part DESC;

-- A table of items by query: recommendations, negatives or candidates.

CREATE OR REPLACE TEMP MACRO sqlsplit_plain(id) AS regexp_replace(CAST(id AS STRING), '(?:[.]0+)$', '');

-- An id in the type of the log's, or NULL if that type cannot hold it. Ids of unlike types meet as text.
CREATE OR REPLACE TEMP MACRO sqlsplit_as_id(x, ours) AS CASE
    WHEN typeof(x) = typeof(ours) OR (contains(typeof(x), 'INT') AND contains(typeof(ours), 'INT')) THEN TRY(cast_to_type(x, ours))
    WHEN sqlsplit_plain(TRY(cast_to_type(sqlsplit_plain(x), ours))) = sqlsplit_plain(x) THEN TRY(cast_to_type(sqlsplit_plain(x), ours))
END;

-- A column that the table lacks is a BOOLEAN.
CREATE OR REPLACE TEMP MACRO sqlsplit_has(x) AS typeof(x) <> 'BOOLEAN';

-- Its own columns, and then those that we read. `types_table` has a row with a user_id and an item_id.
CREATE OR REPLACE TEMP MACRO sqlsplit_item_rows(source_table, types_table, user_col, item_col) AS TABLE
WITH candidates AS (
    SELECT
        * EXCLUDE (sqlsplit_absent),
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, NULL) = 0 OR c = 'sqlsplit_absent') AS 'sqlsplit user 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, NULL) = 1 OR c = 'sqlsplit_absent') AS 'sqlsplit user 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, NULL) = 2 OR c = 'sqlsplit_absent') AS 'sqlsplit user 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, user_col, item_col, NULL) = 3 OR c = 'sqlsplit_absent') AS 'sqlsplit user 3 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, NULL) = 0 OR c = 'sqlsplit_absent') AS 'sqlsplit item 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, NULL) = 1 OR c = 'sqlsplit_absent') AS 'sqlsplit item 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, NULL) = 2 OR c = 'sqlsplit_absent') AS 'sqlsplit item 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(c, item_col, user_col, NULL) = 3 OR c = 'sqlsplit_absent') AS 'sqlsplit item 3 \0',
        COLUMNS('(?i)^(rank|sqlsplit_absent)$') AS sqlsplit_rank,
        COLUMNS('(?i)^(score|prediction|sqlsplit_absent)$') AS sqlsplit_score,
        COLUMNS('(?i)^(query_index|target_id|sqlsplit_absent)$') AS sqlsplit_key,
        COLUMNS('(?i)^(available_from|sqlsplit_absent)$') AS sqlsplit_opens,
        COLUMNS('(?i)^(available_until|sqlsplit_absent)$') AS sqlsplit_closes,
        struct_pack(*COLUMNS('(?i)^(model|seed|fold|dataset|sqlsplit_absent)$')) AS sqlsplit_run
    FROM (SELECT *, CAST(NULL AS BOOLEAN) AS sqlsplit_absent FROM query_table(source_table))
),
chosen AS (
    SELECT
        COLUMNS(lambda c: sqlsplit_is_found(c, 'user')) AS sqlsplit_given_user,
        COLUMNS(lambda c: sqlsplit_is_found(c, 'item')) AS sqlsplit_given_item,
        COLUMNS(lambda c: NOT prefix(c, 'sqlsplit '))
    FROM candidates
)
SELECT
    chosen.*,
    sqlsplit_as_id(sqlsplit_given_user, ours.user_id) AS sqlsplit_user,
    sqlsplit_as_id(sqlsplit_given_item, ours.item_id) AS sqlsplit_item,
    true AS sqlsplit_any
FROM chosen CROSS JOIN query_table(types_table) AS ours;

-- One row: whether the table names its queries, and any `problem` with its columns.
CREATE OR REPLACE TEMP MACRO sqlsplit_item_columns(source_table, keys_table, noun, user_col, item_col) AS TABLE
WITH sqlsplit_theirs AS (FROM query_table(source_table)),
sqlsplit_ours AS (FROM query_table(keys_table)),
found AS (
    SELECT
        list_sort(list({'fit': user_fit, 'name': column_name, 'type': column_type}) FILTER (user_fit >= 0)) AS user_found,
        list_sort(list({'fit': item_fit, 'name': column_name, 'type': column_type}) FILTER (item_fit >= 0)) AS item_found,
        list(lower(column_name)) AS names,
        (SELECT list(lower(column_name)) FROM (DESCRIBE sqlsplit_ours)) AS keys
    FROM (SELECT *, sqlsplit_fit(column_name, user_col, item_col, NULL) AS user_fit, sqlsplit_fit(column_name, item_col, user_col, NULL) AS item_fit
        FROM (DESCRIBE sqlsplit_theirs))
)
SELECT
    user_found IS NOT NULL OR list_has_any(names, keys) AS by_query,
    list_contains(names, 'rank') AND list_has_any(names, ['score', 'prediction']) AS ranks_and_scores,
    'In the ' || noun || ', ' || coalesce(
        sqlsplit_unfound(names, 'item_col', item_col, item_found),
        CASE WHEN user_found IS NOT NULL OR user_col <> 'user_id' THEN sqlsplit_unfound(names, 'user_col', user_col, user_found) END,
        CASE WHEN suffix(item_found[1]['type'], ']') THEN 'each cell holds a list of items. Give a row for each, with unnest.' END,
        CASE WHEN list_contains(names, 'target_id') AND NOT list_contains(keys, 'target_id')
            THEN 'there is a target_id, and the task does not go by target. Make it with per := ''target'', or give one list a query.'
        END
    ) AS problem
FROM found;

-- The rows, each with the queries that it names. `keys_table` has their keys, with the user as sqlsplit_query_user. NATURAL
-- takes whichever of query_index, target_id and the column of `per` the rows have.
CREATE OR REPLACE TEMP MACRO sqlsplit_by_query(rows_table, keys_table, columns_table) AS TABLE
FROM query_table(rows_table)
NATURAL JOIN (SELECT *, true AS sqlsplit_any FROM query_table(keys_table) WHERE (SELECT by_query FROM query_table(columns_table)))
WHERE NOT sqlsplit_has(sqlsplit_given_user) OR sqlsplit_user = sqlsplit_query_user;

-- Drawn negatives: query_index and item_id of each query's candidates, and a row with any `problem`.
CREATE OR REPLACE TEMP MACRO sqlsplit_drawn(
    queries_table, scored_table, targets_table, items_table, touched_table, terms_table, _n, _negatives_by, _from_train, _seed
) AS TABLE
WITH own_items AS MATERIALIZED (SELECT item_id AS id, item_id AS own FROM query_table(items_table)),
own_users AS MATERIALIZED (SELECT DISTINCT user_id AS id, sqlsplit_id_key(user_id) AS spelled FROM query_table(queries_table)),
-- The items to draw from, in the order of the log's own ids.
pool AS MATERIALIZED (
    WITH if_negatives_by_uniform AS (
        SELECT
            item_id,
            1 AS weight,
            CAST(sum(weight) OVER (ORDER BY own) - weight AS BIGINT) AS low
        FROM query_table(items_table) INNER JOIN own_items ON item_id = id
        WHERE if(NOT _from_train AND _negatives_by = 'uniform', all_rows > 0, train_rows > 0)
    ),
    if_no_from_train_and_negatives_by_popularity AS (
        SELECT
            item_id,
            all_rows AS weight,
            CAST(sum(weight) OVER (ORDER BY own) - weight AS BIGINT) AS low
        FROM query_table(items_table) INNER JOIN own_items ON item_id = id
        WHERE all_rows > 0
    ),
    if_from_train_and_negatives_by_popularity AS (
        SELECT
            item_id,
            train_rows AS weight,
            CAST(sum(weight) OVER (ORDER BY own) - weight AS BIGINT) AS low
        FROM query_table(items_table) INNER JOIN own_items ON item_id = id
        WHERE train_rows > 0
    )
    FROM query_table(CASE
        WHEN _negatives_by = 'uniform' THEN 'if_negatives_by_uniform'
        WHEN NOT _from_train AND _negatives_by = 'popularity' THEN 'if_no_from_train_and_negatives_by_popularity'
        WHEN _from_train AND _negatives_by = 'popularity' THEN 'if_from_train_and_negatives_by_popularity'
    END)
),
tickets AS MATERIALIZED (SELECT unnest(range(low, low + weight)) AS ticket, item_id FROM pool),
-- The owner of an exclusion is a user's first query if seen items are excluded, and else the query itself.
owners AS MATERIALIZED (
    SELECT query_index, user_id, exclude_seen, if(exclude_seen, min(query_index) OVER (PARTITION BY user_id), query_index) AS owner
    FROM query_table(queries_table) CROSS JOIN query_table(terms_table)
),
excluded AS MATERIALIZED (
    SELECT owner, item_id FROM query_table(touched_table) INNER JOIN owners USING (user_id) WHERE exclude_seen AND owner = query_index
    UNION ALL
    SELECT owner, item_id FROM query_table(targets_table) INNER JOIN owners USING (query_index) WHERE NOT exclude_seen
),
start AS MATERIALIZED (
    SELECT * EXCLUDE (owner), owners.owner FROM (
        WITH first_rows AS (
            SELECT *, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, sqlsplit_time_key(ts) ORDER BY moment) - 1 AS occurrence
            FROM query_table(scored_table) INNER JOIN (SELECT query_index, pos FROM query_table(queries_table)) AS queries USING (pos)
        )
        SELECT
            query_index,
            query_index AS owner,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'negatives', _seed, length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), occurrence
            )), 1, 15) AS BIGINT) AS draw,
            CAST(0 AS BIGINT) AS round,
            [item_id][:0] AS negatives
        FROM first_rows
    ) INNER JOIN (SELECT query_index, owner FROM owners) AS owners USING (query_index)
),
state AS MATERIALIZED (SELECT query_index, owner, draw, round, negatives FROM start),
too_few AS MATERIALIZED (
    WITH crowded AS (SELECT owner FROM excluded GROUP BY owner HAVING count(*) > (SELECT count(*) FROM pool) - _n),
    owners AS (
        SELECT owner, (SELECT count(*) FROM pool) - count(DISTINCT pool.item_id) AS free
        FROM excluded SEMI JOIN crowded USING (owner) LEFT JOIN pool AS pool USING (item_id)
        GROUP BY owner
    )
    SELECT concat(
        'negatives=', _n, ' is too many: of the ', (SELECT count(*) FROM pool), ' items, only ', free, ' can be drawn for user ', spelled,
        '. Draw fewer, or rank all items.'
    ) AS problem
    FROM owners
    INNER JOIN start USING (owner)
    INNER JOIN query_table(queries_table) USING (query_index)
    INNER JOIN own_users ON user_id = id
    WHERE free < _n
    ORDER BY free, query_index
    LIMIT 1
),
feasible AS MATERIALIZED (FROM state WHERE NOT EXISTS (FROM too_few)),
plain_rounds AS MATERIALIZED (
    WITH RECURSIVE rounds AS (
        SELECT * FROM feasible WHERE _n <= (SELECT count(*) FROM pool)
        UNION ALL (
            WITH pending_now AS (SELECT * FROM rounds WHERE len(negatives) < _n AND round < 8),
            drawn_now AS (
                -- The tickets that each query draws in one round.
                -- DISTINCT removes nothing, but spreads these few rows over the threads.
                WITH counts AS (SELECT DISTINCT query_index, owner, draw, round, _n - len(negatives)
                    AS lacking, (SELECT CAST(sum(weight) AS BIGINT) FROM pool) AS tickets FROM pending_now)
                SELECT * FROM (-- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
                    WITH counters AS (
                        SELECT query_index, owner, tickets, draw,
                            ((draw & 1099511627775) + (round * 1048576 + unnest(range(lacking))) * 2654435761) & 1099511627775 AS x
                        FROM counts
                    ),
                    once AS (SELECT * REPLACE ((xor(x, x >> 20) * 6364137 + (draw >> 20)) & 1099511627775 AS x) FROM counters),
                    twice AS (SELECT * REPLACE ((xor(x, x >> 20) * 7046029) & 1099511627775 AS x) FROM once),
                    thrice AS (SELECT * REPLACE ((xor(x, x >> 20) * 5210099) & 1099511627775 AS x) FROM twice)
                    SELECT query_index, owner, xor(x, x >> 20) % nullif(tickets, 0) AS ticket FROM thrice
                ) AS draws
            )
            SELECT * FROM (
                -- Each query keeps the items that are new to it.
                WITH gained AS (
                    -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
                    SELECT query_index, list_sort(list(item_id)) AS items
                    FROM drawn_now INNER JOIN tickets USING (ticket) ANTI JOIN excluded USING (owner, item_id)
                    -- Groups of one small number would come out on one thread.
                    GROUP BY query_index, owner
                )
                SELECT
                    query_index,
                    owner,
                    draw,
                    round + 1 AS round,
                    list_concat(negatives, list_filter(
                        items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
                    )) AS negatives
                FROM pending_now LEFT JOIN gained USING (query_index)
            )
        )
    )
    SELECT * FROM rounds WHERE len(negatives) = _n OR round = 8
),
unfinished AS MATERIALIZED (SELECT * FROM plain_rounds WHERE len(negatives) < _n),
-- For the late rounds: the tickets that are excluded for each owner.
excluded_gaps AS MATERIALIZED (
    WITH items AS (
        SELECT DISTINCT owner, low, weight FROM excluded SEMI JOIN unfinished USING (owner) INNER JOIN pool USING (item_id)
    )
    SELECT owner, low, CAST(sum(weight) OVER (PARTITION BY owner ORDER BY low) AS BIGINT) AS skipped, low + weight - skipped AS free_before
    FROM items
),
late_rounds AS MATERIALIZED (
    WITH RECURSIVE rounds AS (
        SELECT * FROM unfinished WHERE _n <= (SELECT count(*) FROM pool)
        UNION ALL (
            WITH pending_now AS (SELECT * FROM rounds WHERE len(negatives) < _n AND round < 8 + _n),
            drawn_now AS (
                -- The tickets that each query draws in one round.
                WITH kept AS (
                    SELECT query_index, owner, low AS ticket, weight
                    FROM (SELECT query_index, owner, unnest(negatives) AS item_id FROM pending_now) AS items INNER JOIN pool USING (item_id)
                ),
                kept_among_free AS (SELECT *, ticket AS low
                    FROM (SELECT * EXCLUDE (skipped, is_row) REPLACE (ticket - max(skipped) OVER (PARTITION BY owner ORDER BY ticket) AS ticket)
                    FROM (
                        SELECT *, 0 AS skipped, true AS is_row FROM kept
                        UNION ALL BY NAME
                        SELECT owner, low AS ticket, skipped FROM excluded_gaps
                    ) AS mixed
                    QUALIFY is_row) AS items),
                kept_gaps AS (SELECT query_index, low, CAST(sum(weight) OVER (PARTITION BY query_index ORDER BY low) AS BIGINT)
                    AS skipped, low + weight - skipped AS free_before
                    FROM kept_among_free),
                counts AS (
                    SELECT *, _n - len(negatives)
                        AS lacking, (SELECT CAST(sum(weight) AS BIGINT) FROM pool) - coalesce(excluded_tickets, 0) - coalesce(kept_tickets, 0)
                            AS tickets
                    FROM pending_now
                    LEFT JOIN (SELECT owner, max(skipped) AS excluded_tickets FROM excluded_gaps GROUP BY owner) AS owners USING (owner)
                    LEFT JOIN (SELECT query_index, max(skipped) AS kept_tickets FROM kept_gaps GROUP BY query_index) AS queries USING (query_index)
                ),
                draws AS (-- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
                    WITH counters AS (
                        SELECT query_index, owner, tickets, draw,
                            ((draw & 1099511627775) + (round * 1048576 + unnest(range(lacking))) * 2654435761) & 1099511627775 AS x
                        FROM counts
                    ),
                    once AS (SELECT * REPLACE ((xor(x, x >> 20) * 6364137 + (draw >> 20)) & 1099511627775 AS x) FROM counters),
                    twice AS (SELECT * REPLACE ((xor(x, x >> 20) * 7046029) & 1099511627775 AS x) FROM once),
                    thrice AS (SELECT * REPLACE ((xor(x, x >> 20) * 5210099) & 1099511627775 AS x) FROM twice)
                    SELECT query_index, owner, xor(x, x >> 20) % nullif(tickets, 0) AS ticket FROM thrice
                ),
                among_free AS (SELECT * EXCLUDE (skipped, is_row) REPLACE (ticket + max(skipped)
                    OVER (PARTITION BY query_index ORDER BY ticket) AS ticket)
                    FROM (
                        SELECT *, 0 AS skipped, true AS is_row FROM draws
                        UNION ALL BY NAME
                        SELECT query_index, free_before AS ticket, skipped FROM kept_gaps
                    ) AS mixed
                    QUALIFY is_row)
                SELECT * EXCLUDE (skipped, is_row) REPLACE (ticket + max(skipped) OVER (PARTITION BY owner ORDER BY ticket) AS ticket)
                FROM (
                    SELECT *, 0 AS skipped, true AS is_row FROM among_free
                    UNION ALL BY NAME
                    SELECT owner, free_before AS ticket, skipped FROM excluded_gaps
                ) AS mixed
                QUALIFY is_row
            )
            SELECT * FROM (
                -- Each query keeps the items that are new to it.
                WITH gained AS (
                    -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
                    SELECT query_index, list_sort(list(item_id)) AS items
                    FROM drawn_now INNER JOIN tickets USING (ticket) ANTI JOIN excluded USING (owner, item_id)
                    -- Groups of one small number would come out on one thread.
                    GROUP BY query_index, owner
                )
                SELECT
                    query_index,
                    owner,
                    draw,
                    round + 1 AS round,
                    list_concat(negatives, list_filter(
                        items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
                    )) AS negatives
                FROM pending_now LEFT JOIN gained USING (query_index)
            )
        )
    )
    SELECT * FROM rounds WHERE len(negatives) = _n OR round = 8 + _n
),
completed AS MATERIALIZED (
    SELECT query_index, negatives FROM plain_rounds WHERE len(negatives) = _n UNION ALL
    SELECT query_index, negatives FROM late_rounds WHERE len(negatives) = _n
)
SELECT query_index, unnest(negatives) AS item_id FROM completed
UNION ALL
SELECT query_index, item_id FROM query_table(targets_table)
UNION ALL BY NAME
FROM too_few;

-- Given negatives or candidates, in the same form. Items that name no query are a catalogue, and come with `opens` and `closes`.
CREATE OR REPLACE TEMP MACRO sqlsplit_given(source_table, keys_table, targets_table, types_table, _noun) AS TABLE
WITH given_columns AS MATERIALIZED (FROM sqlsplit_item_columns(source_table, keys_table, _noun, 'user_id', 'item_id')),
given_rows AS MATERIALIZED (FROM sqlsplit_item_rows(source_table, types_table, 'user_id', 'item_id')),
by_query AS MATERIALIZED (SELECT DISTINCT query_index, sqlsplit_item AS item_id FROM sqlsplit_by_query('given_rows', keys_table, 'given_columns')),
bounds AS MATERIALIZED (
    SELECT
        row_number() OVER () AS pos, sqlsplit_item AS listed,
        CASE WHEN sqlsplit_opens IS NOT NULL THEN sqlsplit_time_key(sqlsplit_ticks(sqlsplit_opens)) END AS opens_at,
        CASE WHEN sqlsplit_closes IS NOT NULL THEN sqlsplit_time_key(sqlsplit_ticks(sqlsplit_closes)) END AS closes_at
    FROM given_rows
    WHERE NOT (SELECT by_query FROM given_columns)
),
-- The periods in which each item is available, from `opens` until before `closes`. None overlap.
catalogue AS MATERIALIZED (
    WITH periods AS (
        SELECT
            item_id,
            coalesce(opening.instant, -CAST(10000000000000000000000000000000000000 AS HUGEINT)) AS opens,
            coalesce(closing.instant, CAST(10000000000000000000000000000000000000 AS HUGEINT)) AS closes
        FROM bounds INNER JOIN (SELECT DISTINCT listed, listed AS item_id FROM bounds) USING (listed)
        LEFT JOIN (SELECT pos, opens_at AS instant FROM bounds) AS opening USING (pos)
        LEFT JOIN (SELECT pos, closes_at AS instant FROM bounds) AS closing USING (pos)
        WHERE item_id IS NOT NULL
    ),
    trimmed AS (
        SELECT
            item_id,
            greatest(opens, max(closes) OVER (
                PARTITION BY item_id ORDER BY opens, closes ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            )) AS opens,
            closes
        FROM periods
        WHERE opens < closes
    )
    SELECT * FROM trimmed WHERE opens < closes
),
counts AS MATERIALIZED (
    SELECT
        (SELECT count(DISTINCT query_index) FROM query_table(keys_table)) AS queries,
        (SELECT count(DISTINCT query_index) FROM by_query) AS served,
        count(*) - count(sqlsplit_item) AS unfit,
        count(*) > count(DISTINCT sqlsplit_item) AS recur,
        list_distinct(list(typeof(sqlsplit_opens)) FILTER (sqlsplit_opens IS NOT NULL)
            || list(typeof(sqlsplit_closes)) FILTER (sqlsplit_closes IS NOT NULL)) AS bound_types,
        (SELECT typeof(own_time) FROM query_table(types_table)) AS time_type
    FROM given_rows
)
FROM by_query
UNION ALL BY NAME
SELECT query_index, item_id FROM query_table(targets_table) ANTI JOIN by_query USING (query_index, item_id) WHERE _noun = 'negatives'
UNION ALL BY NAME
FROM catalogue
UNION ALL BY NAME
SELECT coalesce(problem, CASE
    WHEN unfit > 0 THEN concat(unfit, ' of the ', _noun, ' have no item, or one that the type of the log''s items cannot hold.')
    WHEN (by_query OR _noun = 'negatives') AND served < if(_noun = 'negatives', queries, 1)
        THEN concat(queries - served, ' of the ', queries, ' queries have no ', _noun, '. Were they made for this part?')
    WHEN by_query AND len(bound_types) > 0 THEN 'available_from and available_until bound a catalogue, which names no user or query.'
    WHEN NOT by_query AND recur AND coalesce(len(bound_types), 0) = 0
        THEN 'The candidates name no query, yet their items recur. Give them a user_id or a query_index, or give each item once.'
    WHEN NOT by_query AND NOT EXISTS (FROM catalogue) THEN 'The catalogue of candidates is empty.'
    WHEN len(list_filter(bound_types, lambda type: time_type
        = 'BOOLEAN' OR NOT if(sqlsplit_is_dated(time_type), sqlsplit_is_dated(type), sqlsplit_is_number(type)))) > 0
        THEN 'available_from and available_until must be dates if the log''s time is, and else numbers in its unit.'
END) AS problem
FROM given_columns CROSS JOIN counts;

-- Making a task.

-- The catalogue, with each item's numbers of rows.
CREATE OR REPLACE TEMP MACRO sqlsplit_all_items(labelled_table) AS TABLE
SELECT item_id, count(*) AS all_rows, count(CASE WHEN part = 'train' THEN 1 END) AS train_rows
FROM query_table(labelled_table)
GROUP BY item_id;

-- What tells a task whether a labelled table is the one that it was made from. Stored tasks hold it, so it may not change.
CREATE OR REPLACE TEMP MACRO sqlsplit_digest(labelled_table, items_table) AS TABLE
SELECT md5(concat_ws(
    ':',
    (SELECT bit_xor(md5_number(concat_ws(':', sqlsplit_id_key(item_id), all_rows, train_rows))) FROM query_table(items_table)),
    (SELECT sum((pos + 1) * strlen(part)) FROM query_table(labelled_table)),
    (SELECT bit_xor(md5_number(concat_ws(':', pos, sqlsplit_id_key(user_id)))) FROM query_table(labelled_table) WHERE pos & 255 = 0)
)) AS digest;

-- Whether a row is in a part that comes before the task's.
CREATE OR REPLACE TEMP MACRO sqlsplit_is_fitted(part, _part) AS
    CASE _part WHEN 'test' THEN part IN ('train', 'validation') WHEN 'validation' THEN part = 'train' ELSE false END;

-- Moves each query back to before the rows that are one event with its own. `same` tells those apart, beside the time.
CREATE OR REPLACE TEMP MACRO sqlsplit_before_same(queries_table, scored_table, allowed_table) AS TABLE
WITH firsts AS (
    SELECT user_id, ts, same, min(moment) AS first_moment
    FROM query_table(allowed_table) SEMI JOIN query_table(scored_table) USING (user_id, ts, same)
    GROUP BY user_id, ts, same
),
starts AS (
    SELECT user_id, query_key, min(first_moment) AS first_moment
    FROM query_table(scored_table) INNER JOIN firsts USING (user_id, ts, same)
    GROUP BY user_id, query_key
)
SELECT query_index, user_id, query_key, least(moment, first_moment) AS moment, ts, pos, target_id
FROM query_table(queries_table) LEFT JOIN starts USING (user_id, query_key);

CREATE OR REPLACE TEMP MACRO sqlsplit_visible(allowed_table, queries_table, terms_table, _part) AS TABLE
SELECT entries.*, sqlsplit_is_fitted(part, _part) AS is_fitted
FROM query_table(allowed_table) AS entries
INNER JOIN (SELECT user_id, max(moment) AS last_query FROM query_table(queries_table) GROUP BY user_id) USING (user_id)
WHERE is_fitted OR if((SELECT drawn FROM query_table(terms_table)), part = 'context', moment < last_query);

CREATE OR REPLACE TEMP MACRO sqlsplit_seen_targets(targets_table, queries_table, visible_table) AS TABLE
WITH pairs AS (SELECT user_id, item_id FROM query_table(targets_table) INNER JOIN query_table(queries_table) USING (query_index)),
of_targets AS (SELECT * FROM (SELECT * REPLACE (if(is_fitted, 'train', 'context') AS part) FROM query_table(visible_table))
    SEMI JOIN pairs USING (user_id, item_id)),
seen AS (
    -- When each user first saw each item.
    SELECT
        user_id,
        item_id,
        CASE WHEN NOT bool_or(part = 'train') THEN min(moment) END AS moment,
        CASE WHEN true THEN min(ts) END AS first_ts
    FROM of_targets
    GROUP BY user_id, item_id
)
SELECT query_index, item_id
FROM query_table(targets_table) INNER JOIN query_table(queries_table) AS queries USING (query_index) INNER JOIN seen USING (user_id, item_id)
WHERE (seen.item_id IS NOT NULL AND (seen.moment IS NULL OR seen.moment < queries.moment));

-- `_competing` is all, scored, drawn, negatives or candidates.
CREATE OR REPLACE TEMP MACRO sqlsplit_task(
    source_table, given_table, _part, _per, _exclude_seen, _frozen, _relevance, _competing, _n, _negatives_by, _sample, _seed,
    _equal_scores, _max_length
) AS TABLE
WITH sqlsplit_described AS NOT MATERIALIZED (FROM query_table(source_table)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_described')),
split_terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'task', needs_time := false)),
labelled AS MATERIALIZED (FROM sqlsplit_labelled('input')),
own_columns AS MATERIALIZED (
    SELECT
        sqlsplit_pos AS pos,
        COLUMNS(lambda c: lower(c) = lower(if(_per IN ('user', 'target'), NULL, _per)) OR c = 'sqlsplit_format') AS of_column,
        COLUMNS(lambda c: lower(c) = lower(_relevance) OR c = 'sqlsplit_format') AS grade,
        COLUMNS(lambda c: lower(c) = lower('value') OR c = 'sqlsplit_format') AS value
    FROM input
    WHERE sqlsplit_part = _part
),
with_columns AS MATERIALIZED (
    SELECT
        labelled.*,
        struct_extract(
            {'user': 0, 'target': pos, 'column': sqlsplit_present(of_column)}, if(_per IN ('user', 'target'), _per, 'column')
        ) AS per_value,
        CASE WHEN sqlsplit_is_number(typeof(value)) THEN TRY_CAST(value AS DOUBLE) END AS value
    FROM labelled INNER JOIN own_columns USING (pos)
),
grades AS MATERIALIZED (SELECT pos, if(_relevance IS NULL, 1, TRY_CAST(grade AS DOUBLE)) AS derived FROM own_columns),
-- In a log with no time, every further row of a user and item is a repeat.
ordered AS MATERIALIZED (SELECT pos, user_id, item_id, if(sqlsplit_has(own_time), ts, pos) AS ts FROM labelled),
-- Seen items are excluded if fewer than 1 in 20 rows repeat a user and item from an earlier time.
repeats AS MATERIALIZED (
    WITH repeated AS (
        SELECT user_id, item_id, min(ts) AS first_time FROM ordered GROUP BY user_id, item_id HAVING count(*) > 1
    )
    SELECT 20 * count(*) < (SELECT count(*) FROM ordered) AS exclude_seen
    FROM ordered INNER JOIN repeated USING (user_id, item_id)
    WHERE ts > first_time
),
stated AS MATERIALIZED (SELECT _exclude_seen AS exclude_seen),
terms AS MATERIALIZED (
    SELECT *, drawn_context AND _part <> 'train' AS drawn, drawn OR _per = 'user' AS whole
    FROM split_terms CROSS JOIN query_table(if(_exclude_seen IS NULL, 'repeats', 'stated'))
),
-- The rows of the part, each with the key of its query.
scored AS MATERIALIZED (
    WITH numbered AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM with_columns WHERE part = _part
    )
    SELECT
        numbered.*,
        create_sort_key((ts, tie), 'ASC NULLS LAST') AS moment,
        per_value AS query_key,
        CAST('0x' || substr(md5(concat_ws(
            ':', 'sample', _seed, sqlsplit_id_key(user_id)
        )), 1, 15) AS BIGINT) AS draw,
        coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
    FROM numbered LEFT JOIN grades USING (pos)
),
-- One row for each query that has a relevant item.
first_queries AS MATERIALIZED (
    WITH firsts AS (
        SELECT
            user_id,
            query_key,
            min(moment) AS moment,
            min(ts) AS ts,
            min_by(pos, moment) AS pos,
            min_by(target_id, moment) AS target_id
        FROM scored
        GROUP BY user_id, query_key
        HAVING max(relevance) > 0
    ),
    if_per_user AS (
        SELECT ROW_NUMBER() OVER (ORDER BY user_id, query_key) - 1 AS query_index, *
        FROM firsts
        SEMI JOIN (
            SELECT user_id
            FROM (SELECT DISTINCT user_id, draw FROM scored WHERE relevance > 0) AS users
            QUALIFY ROW_NUMBER() OVER (ORDER BY draw, user_id) <= coalesce(_sample, 9223372036854775807)
        ) AS sampled USING (user_id)
    ),
    if_per_target AS (
        SELECT ROW_NUMBER() OVER (ORDER BY query_key) - 1 AS query_index, *
        FROM firsts
        SEMI JOIN (
            SELECT user_id
            FROM (SELECT DISTINCT user_id, draw FROM scored WHERE relevance > 0) AS users
            QUALIFY ROW_NUMBER() OVER (ORDER BY draw, user_id) <= coalesce(_sample, 9223372036854775807)
        ) AS sampled USING (user_id)
    )
    FROM query_table(if(if(_per = 'target', _per, 'user') = 'user', 'if_per_user', 'if_per_target'))
),
judged AS MATERIALIZED (
    SELECT *, create_sort_key((ts, tie), 'ASC NULLS LAST') AS moment, if(part IN ('validation', 'test'), part, assigned) AS outcome
    FROM labelled
    WHERE reason IS DISTINCT FROM 'cold_history'
),
allowed AS MATERIALIZED (FROM judged WHERE part = 'train' OR NOT sqlsplit_hidden(outcome, _part, _frozen IS TRUE, folds_in)),
allowed_at_cut AS MATERIALIZED (FROM judged WHERE part = 'train' OR NOT sqlsplit_hidden(outcome, _part, true, folds_in)),
-- No history holds a copy of a target, or the rest of its basket.
scored_copies AS MATERIALIZED (SELECT *, item_id AS same FROM scored WHERE same IS NOT NULL AND (SELECT copies = 'drop' AND NOT drawn FROM terms)),
allowed_copies AS MATERIALIZED (SELECT *, item_id AS same FROM allowed),
scored_baskets AS MATERIALIZED (SELECT *, session_id AS same FROM scored WHERE same IS NOT NULL AND (SELECT has_times AND NOT drawn FROM terms)),
allowed_baskets AS MATERIALIZED (SELECT *, session_id AS same FROM allowed),
before_copies AS MATERIALIZED (FROM sqlsplit_before_same('first_queries', 'scored_copies', 'allowed_copies')),
queries AS MATERIALIZED (FROM sqlsplit_before_same('before_copies', 'scored_baskets', 'allowed_baskets')),
-- The scored rows of each query.
answers AS MATERIALIZED (
    SELECT query_index, scored.pos, item_id, relevance
    FROM scored AS scored INNER JOIN queries USING (user_id, query_key)
),
-- Each query's relevant items, with their places in the best list there is.
targets AS MATERIALIZED (
    SELECT
        query_index,
        item_id,
        max(relevance) AS relevance,
        ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY max(relevance) DESC, item_id) AS ideal_place
    FROM answers
    WHERE relevance > 0
    GROUP BY query_index, item_id
),
visible AS MATERIALIZED (FROM sqlsplit_visible('allowed', 'queries', 'terms', _part)),
visible_at_cut AS MATERIALIZED (FROM sqlsplit_visible('allowed_at_cut', 'queries', 'terms', _part)),
-- A whole history ends after every moment.
history_ends AS MATERIALIZED (SELECT * REPLACE (if((SELECT whole FROM terms), '\xFF'::BLOB, moment) AS moment) FROM queries),
-- Each user's rows and queries in one order, with the number of rows so far.
timelines AS MATERIALIZED (
    WITH mixed AS (
        SELECT user_id, moment, 1 AS is_row, item_id AS value, NULL AS query_index
        FROM visible
        UNION ALL
        SELECT user_id, moment, 0, NULL, query_index FROM history_ends
    )
    SELECT
        user_id, value, query_index,
        count(nullif(is_row, 0)) OVER (
            PARTITION BY user_id ORDER BY moment NULLS FIRST, is_row ROWS UNBOUNDED PRECEDING
        ) AS row_rank
    FROM mixed
),
-- How many rows come before each query.
lengths AS MATERIALIZED (SELECT query_index, user_id, row_rank AS earlier FROM timelines WHERE query_index IS NOT NULL),
-- Each history as a list, oldest first.
-- A timeline is cut into overlapping stretches of twice the length, so that no query copies all of it.
histories AS MATERIALIZED (
    WITH if_max_length AS (
        WITH wanted AS (
            SELECT *, earlier // _max_length AS stretch, earlier - greatest(stretch - 1, 0) * _max_length AS last_place
            FROM lengths
        ),
        stretches AS (
            SELECT user_id, stretch, list(value ORDER BY row_rank) AS items
            FROM (
                SELECT user_id, value, row_rank, (row_rank - 1) // _max_length + unnest([0, 1]) AS stretch
                FROM timelines
                WHERE query_index IS NULL
            ) AS twice
            SEMI JOIN wanted USING (user_id, stretch)
            GROUP BY user_id, stretch
        )
        SELECT query_index, coalesce(items[greatest(last_place - _max_length, 0) + 1:last_place], []) AS history
        FROM wanted LEFT JOIN stretches USING (user_id, stretch)
    ),
    if_no_max_length AS (
        WITH users AS (
            SELECT user_id, list(value ORDER BY row_rank) AS items
            FROM timelines SEMI JOIN lengths USING (user_id)
            WHERE query_index IS NULL
            GROUP BY user_id
        )
        SELECT query_index, coalesce(items[1:earlier], []) AS history
        FROM lengths LEFT JOIN users USING (user_id)
    )
    FROM query_table(if(_max_length IS NOT NULL, 'if_max_length', 'if_no_max_length'))
),
-- The items of the rows that each query has seen. A task that needs none for scoring keeps them if histories are uncut.
seen AS MATERIALIZED (
    SELECT query_index, list_sort(list(item_id)) AS seen
    FROM visible INNER JOIN (
        FROM history_ends WHERE _part <> 'train' AND (_max_length IS NULL OR (SELECT exclude_seen FROM terms))
    ) AS queries USING (user_id)
    WHERE is_fitted OR visible.moment < queries.moment
    GROUP BY query_index
),
counted_items AS MATERIALIZED (FROM sqlsplit_all_items('labelled')),
all_items AS MATERIALIZED (FROM counted_items WHERE train_rows > 0 OR NOT (SELECT warm FROM terms)),
-- The keys of each query, with the column of `per` under its own name.
keys AS MATERIALIZED (
    SELECT COLUMNS(lambda c: c IN ('query_index', 'sqlsplit_query_user') OR lower(c) = if(_per = 'target', 'target_id', nullif(lower(_per), 'user')))
    FROM (SELECT query_index, user_id AS sqlsplit_query_user, target_id, pos AS sqlsplit_pos FROM queries)
    INNER JOIN (SELECT COLUMNS(lambda c: c = 'sqlsplit_pos' OR (lower(c) = lower(_per) AND _per NOT IN ('user', 'target'))) FROM input)
        USING (sqlsplit_pos)
),
keys_by_target AS MATERIALIZED (
    FROM (SELECT COLUMNS(lambda c: c <> 'target_id') FROM keys)
    INNER JOIN (SELECT query_index, target_id FROM answers INNER JOIN scored USING (pos)) USING (query_index)
),
types AS MATERIALIZED (SELECT first(user_id) AS user_id, first(item_id) AS item_id, first(own_time) AS own_time FROM labelled),
touched AS MATERIALIZED (FROM sqlsplit_every_row('input') WHERE part = 'train' OR _part <> 'train'),
nothing_given AS MATERIALIZED (SELECT query_index, item_id, 0::HUGEINT AS opens, 0::HUGEINT AS closes, '' AS problem FROM answers WHERE false),
-- The items of each query's own rows, as for impressions.
if_scored AS MATERIALIZED (SELECT DISTINCT query_index, item_id FROM answers),
if_drawn AS MATERIALIZED (FROM sqlsplit_drawn('queries', 'scored', 'targets', 'all_items', 'touched', 'terms', _n, _negatives_by, _part
    = 'train', _seed)),
if_negatives AS MATERIALIZED (FROM sqlsplit_given(given_table, 'keys_by_target', 'targets', 'types', 'negatives')),
if_candidates AS MATERIALIZED (FROM sqlsplit_given(given_table, 'keys', 'targets', 'types', 'candidates')),
competing_items AS MATERIALIZED (FROM nothing_given UNION ALL BY NAME FROM query_table(if(_competing = 'all', 'nothing_given', 'if_' || _competing))),
listed_items AS MATERIALIZED (SELECT query_index, item_id FROM competing_items WHERE query_index IS NOT NULL),
seen_candidates AS MATERIALIZED (FROM sqlsplit_seen_targets('listed_items', 'history_ends', 'visible') WHERE (SELECT exclude_seen FROM terms)),
candidates AS MATERIALIZED (
    SELECT query_index, list_sort(list(item_id)) AS items
        FROM listed_items ANTI JOIN seen_candidates USING (query_index, item_id) GROUP BY query_index
),
catalogue AS MATERIALIZED (
    SELECT 0 AS query_index, list_sort(list({'item_id': item_id, 'opens': opens, 'closes': closes})) AS periods
        FROM competing_items WHERE opens IS NOT NULL
),
seen_targets AS MATERIALIZED (FROM sqlsplit_seen_targets('targets', 'history_ends', 'visible')),
seen_at_cut AS MATERIALIZED (FROM sqlsplit_seen_targets('targets', 'history_ends', 'visible_at_cut')),
-- How many targets train lacks, and how many their query has seen.
target_counts AS MATERIALIZED (
    SELECT
        count(*) AS targets,
        count(CASE WHEN coalesce(train_rows, 0) = 0 THEN 1 END) AS cold,
        (SELECT count(*) FROM seen_targets) AS seen,
        (SELECT count(*) FROM seen_targets) - (SELECT count(*) FROM seen_at_cut) AS seen_since_cut
    FROM targets LEFT JOIN all_items USING (item_id)
),
tied AS MATERIALIZED (
    WITH entries AS (
        SELECT user_id, ts, pos, moment, first_query
        FROM allowed
        INNER JOIN (SELECT user_id, min(moment) AS first_query FROM queries GROUP BY user_id) AS users USING (user_id)
    ),
    -- Of the rows before a user's first query, only the last is looked at.
    near AS (
        SELECT user_id, max(moment) AS moment, max(ts) AS ts
        FROM entries
        GROUP BY user_id, CASE WHEN moment >= first_query THEN pos END
    ),
    timelines AS (
        SELECT user_id, is_query, max(ts) OVER so_far AS ts, max(CASE WHEN NOT is_query THEN moment END) OVER so_far AS last_row
        FROM (SELECT user_id, moment, ts, false AS is_query FROM near UNION ALL SELECT user_id, moment, NULL, true FROM queries) AS mixed
        WINDOW so_far AS (PARTITION BY user_id ORDER BY moment, is_query DESC ROWS UNBOUNDED PRECEDING)
    ),
    last_rows AS (SELECT user_id, ts, last_row AS moment, count(*) AS decides FROM timelines WHERE is_query GROUP BY ALL)
    SELECT pos, user_id, item_id, same_time.ts, if(min(session_id) OVER at_once = max(session_id) OVER at_once, 0, coalesce(decides, 0)) AS decides
    FROM (SELECT * FROM allowed SEMI JOIN last_rows USING (user_id, ts)) AS same_time
    LEFT JOIN last_rows USING (user_id, moment)
    WINDOW at_once AS (PARTITION BY user_id, same_time.ts)
    QUALIFY min(item_id) OVER at_once < max(item_id) OVER at_once
),
by_item AS MATERIALIZED (
    WITH steps AS (
        SELECT item_id, lag(item_id) OVER (PARTITION BY user_id, ts ORDER BY pos) AS previous FROM tied
    ),
    suspect AS (
        SELECT (SELECT sum(CAST(decides AS BIGINT)) FROM tied) AS decided
        FROM steps
        WHERE item_id <> previous
        HAVING
            (SELECT sum(CAST(decides AS BIGINT)) FROM tied) >= 30
            AND greatest(count_if(item_id > previous), count_if(item_id < previous)) >= 0.99 * greatest(count(*), 1)
    )
    SELECT concat(
        'Rows at one time are sorted by item id, and their order decides the last history row of ', decided, ' of ', cases,
        ' queries, so a model could learn the sorting. Read the log with ties=''hash'', or with ties=''input''',
        ' to match papers that kept this order.'
    ) AS problem
    FROM suspect CROSS JOIN (SELECT count(*) AS cases FROM (SELECT 1 FROM queries) AS all_cases) AS counted
    WHERE 3 * decided > cases
),
bad_order AS (SELECT coalesce((FROM sqlsplit_check_ties_newest_first('labelled', 'tied')), (FROM by_item)) AS problem),
bad_rows AS MATERIALIZED (
    SELECT CASE
        WHEN count(query_key) < count(*)
            THEN concat('per=', _per, ' is missing in ', count(*) - count(query_key), ' scored rows. Fill it in, or leave those rows out with where.')
        WHEN max(relevance) = CAST('inf' AS DOUBLE) THEN 'relevance is infinite in a scored row, which no gain can be.'
        WHEN max(relevance) <= 0 THEN concat('relevance is above 0 in none of the ', count(*), ' scored rows, so there is no query.')
    END AS problem
    FROM scored
),
dislikes AS MATERIALIZED (
    SELECT concat(
        'The column value is below 0 in ', count(*), ' of the ', _part, ' rows, and each would count as a hit. Pass ',
        'relevance="value" to count only the rows above 0, or relevance="true" to count all.'
    ) AS problem
    FROM with_columns
    WHERE part = _part AND value < 0
    HAVING count(*) > 0
),
unsure_frozen AS MATERIALIZED (
    SELECT concat(
        seen_since_cut, ' of the ', targets, ' targets were seen only since the cut, as when a view comes just before its ',
        'purchase, so a model can echo its history. Pass frozen=True if histories end at the cut, as for a model that is ',
        'refreshed nightly, or frozen=False if the model sees those rows.'
    ) AS problem
    FROM target_counts
    WHERE 10 * seen_since_cut > targets AND seen_since_cut >= 30
),
unsure_seen AS MATERIALIZED (
    SELECT concat(
        'Few rows of the log repeat an item, yet ', seen, ' of the ', targets, ' targets were seen before. Pass ',
        'exclude_seen=False to let seen items compete, or exclude_seen=True to count those targets as misses.'
    ) AS problem
    FROM target_counts
    WHERE 4 * seen > targets AND seen >= 30
),
checks AS MATERIALIZED (
    SELECT sqlsplit_require(coalesce(
        problem,
        if(_per IN ('user', 'target'), NULL, sqlsplit_unknown(names, 'per', _per)),
        sqlsplit_any_unknown(names, 'relevance', _relevance),
        CASE
            WHEN lower(_per) IN ('query_index', 'user_id', 'item_id', 'target_id', 'timestamp', 'history', 'candidates', 'answers', 'k', 'rank',
                'score', 'task', 'listed')
                THEN concat('A task''s tables have a column ', _per, ' of their own. Give per a copy under another name.')
            WHEN (SELECT NOT sqlsplit_is_number(typeof(first(grade))) AND sqlsplit_has(first(grade)) FROM own_columns)
                THEN concat('relevance := ''', _relevance, ''' holds neither booleans nor numbers. Add a column with the condition.')
            WHEN EXISTS (FROM labelled) AND NOT EXISTS (FROM own_columns) THEN _part || ' is empty, so there is nothing to score.'
            WHEN _frozen AND _part <> 'train' THEN frozen_problem
        END,
        (FROM bad_rows),
        (FROM dislikes WHERE _relevance IS NULL),
        (SELECT min(problem) FROM query_table(if(_per = 'target', 'bad_order', 'nothing_given')) WHERE (SELECT checks_ties AND NOT drawn FROM terms)),
        (SELECT min(problem) FROM query_table(if(_frozen IS NULL AND _part <> 'train', 'unsure_frozen', 'nothing_given'))
            WHERE _relevance IS NOT NULL OR (SELECT has_eligible FROM terms)),
        (SELECT min(problem) FROM query_table(if(_exclude_seen IS NULL, 'unsure_seen', 'nothing_given')) WHERE (SELECT exclude_seen FROM terms)),
        (SELECT min(problem) FROM competing_items WHERE EXISTS (FROM labelled))
    )) AS passed
    FROM terms CROSS JOIN (SELECT list(column_name) AS names FROM (DESCRIBE sqlsplit_described))
),
users AS MATERIALIZED (SELECT user_id, bool_or(part = 'train') AS in_train, count(DISTINCT item_id) AS own_items FROM labelled GROUP BY user_id),
-- What tells the scores of two tasks apart: the rows, the terms, and a sample of the candidates.
task_names AS MATERIALIZED (
    SELECT digest, left(md5(concat_ws(
        ':', digest, _part, _per, exclude_seen, _frozen IS TRUE, _relevance, _competing, _sample, if(_sample IS NULL, 0, _seed), _equal_scores,
        (SELECT bit_xor(md5_number(concat_ws(':', query_index, item_id, opens, closes)))
            FROM competing_items WHERE item_id IS NOT NULL AND coalesce(query_index & 63, 0) = 0)
    )), 16) AS task
    FROM terms CROSS JOIN sqlsplit_digest('labelled', 'counted_items')
),
described AS MATERIALIZED (
    SELECT
        query_index,
        own_time AS "timestamp",
        history,
        CASE WHEN _competing <> 'all' AND NOT has_catalogue THEN coalesce(items, []) END AS candidates,
        {
            'format': CAST(1 AS TINYINT),
            'digest': digest,
            'task': task,
            'part': _part,
            'exclude_seen': exclude_seen,
            'equal_scores': _equal_scores,
            'warm': warm,
            'targets': relevant,
            'seen': CASE WHEN _max_length IS NULL OR exclude_seen THEN coalesce(seen, []) END,
            'in_train': in_train,
            'own_items': own_items,
            'ts': queries.ts,
            'has_catalogue': has_catalogue,
            'catalogue': periods
        } AS answers
    FROM queries
    INNER JOIN (SELECT pos, own_time FROM scored) USING (pos)
    INNER JOIN users USING (user_id)
    INNER JOIN histories USING (query_index)
    INNER JOIN (
        SELECT query_index, list({'item_id': item_id, 'relevance': relevance} ORDER BY ideal_place ASC) AS relevant FROM targets GROUP BY query_index
    ) USING (query_index)
    LEFT JOIN seen USING (query_index)
    LEFT JOIN candidates USING (query_index)
    LEFT JOIN catalogue USING (query_index)
    CROSS JOIN (SELECT periods IS NOT NULL AS has_catalogue FROM catalogue) CROSS JOIN terms CROSS JOIN task_names
)
SELECT * EXCLUDE (passed) RENAME (sqlsplit_query_user AS user_id)
FROM keys INNER JOIN described USING (query_index) RIGHT JOIN checks ON true
WHERE CASE WHEN passed THEN query_index IS NOT NULL END
ORDER BY query_index ASC;

-- Reading a task.

CREATE OR REPLACE TEMP MACRO sqlsplit_task_keys(task_table) AS TABLE
SELECT COLUMNS(lambda c: c NOT IN ('timestamp', 'history', 'candidates', 'answers')) FROM query_table(task_table);

CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries(task_table) AS TABLE
SELECT
    query_index, query_index AS user_id, 0 AS moment, answers.ts AS ts, answers.in_train AS in_train, answers.own_items AS own,
    CASE WHEN candidates IS NOT NULL THEN 'candidates' WHEN answers.has_catalogue THEN 'catalogue' ELSE 'all' END AS competing,
    if(answers.exclude_seen, len(answers.seen), 0) AS seen_rows
FROM query_table(task_table);

CREATE OR REPLACE TEMP MACRO sqlsplit_task_targets(task_table) AS TABLE
SELECT query_index, unnest(answers.targets, max_depth := 2), unnest(range(1, len(answers.targets) + 1)) AS ideal_place
FROM query_table(task_table);

-- The seen items that are excluded for these queries.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_seen(task_table, queries_table) AS TABLE
SELECT query_index, unnest(answers.seen) AS item_id
FROM query_table(task_table) SEMI JOIN query_table(queries_table) USING (query_index)
WHERE answers.exclude_seen AND candidates IS NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_task_candidates(task_table) AS TABLE
SELECT query_index, unnest(candidates) AS item_id FROM query_table(task_table);

CREATE OR REPLACE TEMP MACRO sqlsplit_task_catalogue(task_table) AS TABLE
SELECT unnest(answers.catalogue, max_depth := 2) FROM query_table(task_table) WHERE query_index = 0;

-- One row: the terms that hold for all queries, and any `problem` with the task or its labelled table.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_terms(task_table, labelled_table, items_table) AS TABLE
SELECT
    first(answers.task) AS task,
    first(answers.equal_scores) AS equal_scores,
    first(answers.exclude_seen) AS exclude_seen,
    first(answers.warm) AS warm,
    count(*) AS queries,
    CASE
        WHEN max(answers.format) > 1 THEN 'A later release of sqlsplit made this task. Load its macros.'
        WHEN min(answers.task) < max(answers.task) OR count(*) > max(query_index) + 1
            THEN 'The task''s table holds several tasks, such as those of several folds. Give one at a time.'
        WHEN min(answers.digest) <> (FROM sqlsplit_digest(labelled_table, items_table)) THEN concat(
            'The task was made from other rows than the labelled table holds. Give the table that task() was given, ',
            'with its column sqlsplit, and of several folds only the task''s own.'
        )
        WHEN count(*) = 0 AND EXISTS (FROM query_table(items_table)) THEN 'The task has no query.'
        WHEN min(answers.part) = 'train' THEN 'This task has train''s own rows. Make one with part := ''validation'' or ''test''.'
        WHEN bool_or(answers.has_catalogue) AND min(query_index) > 0 THEN 'The task lacks its first query, which holds the catalogue.'
    END AS problem
FROM query_table(task_table);

-- The entries of these queries that compete, by what the task has stored. One that is no item stays, as a miss.
CREATE OR REPLACE TEMP MACRO sqlsplit_competing(task_table, entries_table, queries_table) AS TABLE
SELECT entries.*
FROM query_table(entries_table) AS entries
ANTI JOIN sqlsplit_task_seen(task_table, queries_table) USING (query_index, item_id)
LEFT JOIN (
    SELECT query_index, candidates, sqlsplit_time_key(answers.ts) AS instant
    FROM query_table(task_table)
    WHERE candidates IS NOT NULL OR answers.has_catalogue
) AS restricted USING (query_index)
LEFT JOIN (SELECT item_id, list([opens, closes]) AS periods FROM task_catalogue GROUP BY item_id) USING (item_id)
WHERE CASE
    WHEN restricted.query_index IS NULL OR entries.item_id IS NULL THEN true
    WHEN candidates IS NOT NULL THEN list_contains(candidates, entries.item_id)
    ELSE len(list_filter(periods, lambda period: period[1] <= instant AND instant < period[2])) > 0
END;

-- Baselines.

-- The first k items of each query's list that compete. Above them can lie only its seen items and those that are
-- not always available, so no list is read any deeper.
CREATE OR REPLACE TEMP MACRO sqlsplit_first_items(task_table, lists_table, query_lists_table, _k) AS TABLE
WITH depths AS MATERIALIZED (
    SELECT query_index, list_key, least(length, _k + seen_rows + (SELECT count(*) FROM task_catalogue WHERE least(-opens, closes) < 1e36)) AS depth
    FROM query_table(query_lists_table)
    INNER JOIN task_queries USING (query_index)
    INNER JOIN (SELECT list_key, count(*) AS length FROM query_table(lists_table) GROUP BY list_key) USING (list_key)
    WHERE competing <> 'candidates'
),
wanted AS MATERIALIZED (FROM task_candidates INNER JOIN query_table(query_lists_table) USING (query_index)),
tried AS MATERIALIZED (
    SELECT query_index, item_id, place AS list_place
    FROM (SELECT query_index, list_key, unnest(range(1, depth + 1)) AS place FROM depths) INNER JOIN query_table(lists_table) USING (list_key, place)
    UNION ALL
    SELECT query_index, item_id, place
    FROM wanted INNER JOIN query_table(lists_table) USING (list_key, item_id)
)
SELECT query_index, item_id, ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY list_place ASC) AS place
FROM sqlsplit_competing(task_table, 'tried', query_lists_table)
QUALIFY place <= _k;

CREATE OR REPLACE TEMP MACRO sqlsplit_baseline(source_table, task_table, _name, _k, _window) AS TABLE
WITH sqlsplit_input AS MATERIALIZED (FROM sqlsplit_split(source_table)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('sqlsplit_input')),
counted_items AS MATERIALIZED (FROM sqlsplit_all_items('labelled')),
task_terms AS MATERIALIZED (FROM sqlsplit_task_terms(task_table, 'labelled', 'counted_items')),
all_items AS MATERIALIZED (FROM counted_items WHERE train_rows > 0 OR NOT (SELECT warm FROM task_terms)),
task_keys AS MATERIALIZED (FROM sqlsplit_task_keys(task_table)),
task_queries AS MATERIALIZED (FROM sqlsplit_task_queries(task_table)),
task_targets AS MATERIALIZED (FROM sqlsplit_task_targets(task_table)),
task_candidates AS MATERIALIZED (FROM sqlsplit_task_candidates(task_table)),
task_catalogue AS MATERIALIZED (FROM sqlsplit_task_catalogue(task_table)),

pool AS MATERIALIZED (
    SELECT item_id FROM task_candidates UNION SELECT item_id FROM task_catalogue
    UNION SELECT item_id FROM all_items WHERE EXISTS (FROM task_queries WHERE competing = 'all')
),
own_items AS MATERIALIZED (SELECT item_id AS id, sqlsplit_id_key(item_id) AS spelled FROM pool),
-- Every item that may compete: those with the most train rows first, and of those the smaller draw.
popular_lists AS MATERIALIZED (
    SELECT
        0 AS list_key,
        item_id,
        ROW_NUMBER() OVER (ORDER BY
            coalesce(train_rows, 0) DESC,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'baseline', 0, coalesce(spelled, CAST(item_id AS STRING))
            )), 1, 15) AS BIGINT)
        ) AS place
    FROM (SELECT DISTINCT item_id FROM pool) AS given LEFT JOIN all_items USING (item_id)
    LEFT JOIN own_items ON item_id = id
),
clock AS MATERIALIZED (
    SELECT sqlsplit_clock(ts, sqlsplit_is_dated(typeof(first(own_time))), (SELECT first(sqlsplit_terms) ->> 'time_unit' FROM sqlsplit_input)) AS clock
    FROM labelled
),
-- The items with the most rows in train's last window, or else in the latest tenth of its rows.
recent_lists AS MATERIALIZED (
    WITH if_window AS (
        WITH counts AS (
            SELECT item_id, count(*) AS times
            FROM labelled
            WHERE part = 'train'
                AND ts > (SELECT max(ts) FROM labelled WHERE part = 'train') - (SELECT sqlsplit_duration_on(clock, 'window', _window) FROM clock)
            GROUP BY item_id
        )
        SELECT list_key, item_id, ROW_NUMBER() OVER (ORDER BY coalesce(times, 0) DESC, popular.place) AS place
        FROM popular_lists AS popular LEFT JOIN counts USING (item_id)
    ),
    if_no_window AS (
        WITH counts AS (
            SELECT item_id, count(*) AS times
            FROM labelled
            WHERE part = 'train'
                AND ts >= (SELECT quantile_disc(ts, 0.1 ORDER BY ts DESC) FROM labelled WHERE part = 'train')
            GROUP BY item_id
        )
        SELECT list_key, item_id, ROW_NUMBER() OVER (ORDER BY coalesce(times, 0) DESC, popular.place) AS place
        FROM popular_lists AS popular LEFT JOIN counts USING (item_id)
    )
    FROM query_table(if(_window IS NOT NULL, 'if_window', 'if_no_window'))
),
seen_rows AS MATERIALIZED (SELECT query_index AS user_id, unnest(answers.seen) AS item_id FROM query_table(task_table)),
-- Each user's own items, the most frequent first.
repeat_lists AS MATERIALIZED (
    WITH counts AS (SELECT user_id, item_id, count(*) AS times FROM seen_rows GROUP BY user_id, item_id)
    SELECT
        user_id AS list_key, item_id,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, popular.place) AS place
    FROM counts INNER JOIN popular_lists AS popular USING (item_id)
),
-- For each item, those that most often came right after it in a user's train rows.
next_lists AS MATERIALIZED (
    WITH steps AS (
        SELECT item_id, lag(item_id) OVER (PARTITION BY user_id ORDER BY (ts, tie)) AS previous
        FROM labelled
        WHERE part = 'train'
    ),
    counts AS (SELECT previous, item_id, count(*) AS times FROM steps WHERE previous IS NOT NULL GROUP BY previous, item_id)
    SELECT previous AS list_key, item_id, ROW_NUMBER() OVER (PARTITION BY previous ORDER BY times DESC, popular.place) AS place
    FROM counts INNER JOIN popular_lists AS popular USING (item_id)
),
one_for_all AS MATERIALIZED (SELECT query_index, 0 AS list_key FROM task_queries),
by_query AS MATERIALIZED (SELECT query_index, query_index AS list_key FROM task_queries),
by_last_item AS MATERIALIZED (SELECT query_index, history[-1] AS list_key FROM query_table(task_table)),
first_popular AS MATERIALIZED (FROM sqlsplit_first_items(task_table, 'popular_lists', 'one_for_all', _k)),
first_own AS MATERIALIZED (FROM sqlsplit_first_items(
    task_table, _name || '_lists', CASE _name WHEN 'repeat' THEN 'by_query' WHEN 'next' THEN 'by_last_item' ELSE 'one_for_all' END, _k
)),
-- A list that ran out goes on with the popular items that it lacks.
filled AS MATERIALIZED (
    WITH lengths AS (SELECT query_index, count(*) AS length FROM first_own GROUP BY query_index),
    lacking AS (
        SELECT query_index, item_id, place AS popular_place, coalesce(length, 0) AS length
        FROM first_popular
        LEFT JOIN lengths USING (query_index)
        ANTI JOIN first_own USING (query_index, item_id)
        WHERE coalesce(length, 0) < _k
    ),
    added AS (
        SELECT query_index, item_id, length + ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY popular_place) AS place
        FROM lacking
    )
    SELECT * FROM first_own
    UNION ALL
    SELECT * FROM added WHERE place <= _k
),
checks AS MATERIALIZED (
    SELECT sqlsplit_require(coalesce(problem, CASE
        WHEN _name IN ('recent', 'next') AND (SELECT NOT sqlsplit_has(first(own_time)) FROM labelled)
            THEN concat('The baseline ', _name, ' needs a time, and the split was made without one.')
        WHEN _name = 'repeat' AND exclude_seen
            THEN 'The baseline repeat lists seen items, which this task excludes. Make the task with exclude_seen := false.'
        WHEN _name = 'repeat' AND EXISTS (FROM query_table(task_table) WHERE answers.seen IS NULL)
            THEN 'The baseline repeat counts whole histories. Make the task without max_length.'
    END)) AS passed
    FROM task_terms
)
SELECT task_keys.*, item_id, place AS rank
FROM task_keys INNER JOIN query_table(if(_name IN ('popular', 'recent'), 'first_own', 'filled')) USING (query_index)
WHERE (FROM checks)
ORDER BY query_index ASC, place ASC;

-- Scoring.

CREATE OR REPLACE TEMP MACRO sqlsplit_cuts(k) AS list_sort(list_distinct(list_transform(sqlsplit_names(k), lambda one: sqlsplit_whole(one))));

CREATE OR REPLACE TEMP MACRO sqlsplit_metrics(names)
    AS if(names IS NULL, ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage'], sqlsplit_names(names));

CREATE OR REPLACE TEMP MACRO sqlsplit_bad_scoring(recommendations, k, names, tool, checked) AS coalesce(
    sqlsplit_must('recommendations', recommendations, 'the name of a table or file, after the labelled table and the task', typeof(recommendations)
        = 'VARCHAR'),
    sqlsplit_must('k', k, 'a whole number, 1 or more, or a list of such',
        list_bool_and(list_transform(sqlsplit_names(k), lambda one: sqlsplit_is_whole(one, 1) IS TRUE))),
    if(sqlsplit_metrics(names) = [], 'metrics is empty.', NULL),
    list_max(list_transform(sqlsplit_metrics(names),
        lambda one: sqlsplit_must_be_in('A metric', one,
            ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage', 'auc', 'popularity', 'novelty', 'tail_share', 'invalid_share',
                'gini']))),
    if(tool IS NULL, NULL, sqlsplit_must_be_in('like', tool, ['recbole', 'replay', 'lenskit', 'rectools', 'mult-vae', 'dacrema'])),
    sqlsplit_must_be_flag('check', checked)
);

-- Models fill the empty places of a list with NULL or a negative number.
CREATE OR REPLACE TEMP MACRO sqlsplit_is_padding(listed) AS coalesce(TRY_CAST(listed AS DOUBLE) < 0, listed IS NULL);

-- The `given` entries, each with its item_id if it is one of the `known_items`, and whether its place is empty.
CREATE OR REPLACE TEMP MACRO sqlsplit_placed(given_table) AS TABLE
SELECT query_index, item_id, listed, cost, score, item_id IS NULL AND sqlsplit_is_padding(listed) AS is_empty
FROM query_table(given_table) LEFT JOIN known_items ON item_id = own_id;

-- Those that compete, each item once. Empty places at the end of a list count nowhere.
CREATE OR REPLACE TEMP MACRO sqlsplit_contenders(task_table, given_table, queries_table) AS TABLE
WITH entries AS (
    SELECT query_index, item_id, listed, cost
    FROM sqlsplit_placed(given_table) LEFT JOIN ends USING (query_index)
    WHERE CASE WHEN is_empty THEN cost < last_filled ELSE true END
),
competing AS MATERIALIZED (FROM sqlsplit_competing(task_table, 'entries', queries_table))
SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
FROM competing
WHERE item_id IS NOT NULL
GROUP BY query_index, item_id
UNION ALL
SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_sizes(queries_table, items_table, candidates_table, catalogue_table, task_table) AS TABLE
WITH available AS MATERIALIZED (
    FROM query_table(catalogue_table)
    UNION ALL
    SELECT item_id, -(1e37::HUGEINT), 1e37::HUGEINT FROM query_table(items_table) WHERE NOT EXISTS (FROM query_table(catalogue_table))
),
seen AS MATERIALIZED (
    SELECT DISTINCT query_index AS user_id, item_id, NULL::INTEGER AS moment, NULL::BIGINT AS first_ts
        FROM sqlsplit_task_seen(task_table, queries_table)
),
unrestricted AS MATERIALIZED (FROM query_table(queries_table) WHERE competing <> 'candidates'),
restricted AS MATERIALIZED (FROM query_table(queries_table) WHERE competing = 'candidates')
FROM (
    WITH changes AS (
        SELECT opens AS instant, 1 AS change, NULL AS query_index FROM available
        UNION ALL
        SELECT closes, -1, NULL FROM available
        UNION ALL
        SELECT sqlsplit_time_key(ts), 0, query_index FROM unrestricted
    ),
    -- An available item is lost to a user from when they see it until its period closes.
    periods AS (
        SELECT user_id, moment, opens, closes, CASE WHEN moment IS NOT NULL THEN sqlsplit_time_key(ts) END AS seen_at
        FROM (SELECT *, first_ts AS ts FROM seen) AS seen INNER JOIN available USING (item_id)
    ),
    losses AS (
        SELECT
            user_id, greatest(opens, seen_at) AS instant, CASE WHEN seen_at >= opens THEN moment END AS moment,
            -1 AS change, NULL AS query_index
        FROM periods WHERE greatest(opens, seen_at) < closes
        UNION ALL
        SELECT user_id, closes, NULL, 1, NULL FROM periods WHERE greatest(opens, seen_at) < closes
        UNION ALL
        SELECT user_id, sqlsplit_time_key(ts), moment, 0, query_index FROM unrestricted
    ),
    sizes AS (
        SELECT query_index, sum(change) OVER (ORDER BY instant) AS size FROM changes
        UNION ALL
        SELECT query_index, sum(change) OVER (
            PARTITION BY user_id ORDER BY instant, moment NULLS FIRST, abs(change) ROWS UNBOUNDED PRECEDING
        ) FROM losses
    )
    SELECT query_index, CAST(sum(size) AS BIGINT) AS size FROM sizes WHERE query_index IS NOT NULL GROUP BY query_index
)
UNION ALL
SELECT query_index, count(item_id) AS size FROM restricted LEFT JOIN query_table(candidates_table) USING (query_index) GROUP BY query_index;

CREATE OR REPLACE TEMP MACRO sqlsplit_scores(source_table, task_table, lists_table, _cuts, _names, _like, _check, user_col, item_col) AS TABLE
WITH sqlsplit_input AS MATERIALIZED (FROM sqlsplit_split(source_table)),
labelled AS NOT MATERIALIZED (FROM sqlsplit_labelled('sqlsplit_input')),
counted_items AS MATERIALIZED (FROM sqlsplit_all_items('labelled')),
task_terms AS MATERIALIZED (FROM sqlsplit_task_terms(task_table, 'labelled', 'counted_items')),
all_items AS MATERIALIZED (FROM counted_items WHERE train_rows > 0 OR NOT (SELECT warm FROM task_terms)),
task_keys AS MATERIALIZED (FROM sqlsplit_task_keys(task_table)),
task_queries AS MATERIALIZED (FROM sqlsplit_task_queries(task_table)),
task_targets AS MATERIALIZED (FROM sqlsplit_task_targets(task_table)),
task_candidates AS MATERIALIZED (FROM sqlsplit_task_candidates(task_table)),
task_catalogue AS MATERIALIZED (FROM sqlsplit_task_catalogue(task_table)),

cuts AS MATERIALIZED (SELECT unnest(_cuts) AS k),
types AS (SELECT first(user_id) AS user_id, first(candidates[1]) AS item_id FROM query_table(task_table)),
list_keys AS MATERIALIZED (SELECT * RENAME (user_id AS sqlsplit_query_user) FROM task_keys),
list_columns AS MATERIALIZED (FROM sqlsplit_item_columns(lists_table, 'list_keys', 'recommendations', user_col, item_col)),
list_rows AS MATERIALIZED (
    SELECT *, struct_extract(
        {'true': sqlsplit_ticks(sqlsplit_rank), 'false': -sqlsplit_ticks(sqlsplit_score)}, sqlsplit_has(sqlsplit_rank)::STRING
    ) AS sqlsplit_cost
    FROM sqlsplit_item_rows(lists_table, 'types', user_col, item_col)
),
-- Only an item of the catalogue, or a given candidate, has an item_id. A score of minus infinity leaves its place empty.
known_items AS MATERIALIZED (SELECT item_id FROM all_items UNION SELECT item_id FROM task_candidates UNION SELECT item_id FROM task_catalogue),
given AS MATERIALIZED (
    SELECT
        query_index, sqlsplit_cost AS cost, sqlsplit_ticks(sqlsplit_score) AS score,
        CASE WHEN sqlsplit_is_float(cost) AND CAST(cost AS DOUBLE) = 'inf'::DOUBLE THEN NULL ELSE sqlsplit_present(sqlsplit_given_item) END AS listed,
        CASE WHEN listed IS NOT NULL THEN sqlsplit_item END AS own_id
    FROM sqlsplit_by_query('list_rows', 'list_keys', 'list_columns')
),
-- For speed, a list is read only a little past its kth entry, unless too few of those compete.
lengths AS MATERIALIZED (
    SELECT query_index, count(*) AS entries, min(cost, least(list_max(_cuts) * 5 // 4 + 2, 1000))[-1] AS cutoff, max(cost) AS last_cost
        FROM given GROUP BY query_index
),
shallow AS MATERIALIZED (
    SELECT query_index, own_id, listed, cost, score
    FROM (
        SELECT *, coalesce(cost <= cutoff, error('a value is missing')) AS matches
        FROM (FROM given WHERE cost IS NOT NULL) INNER JOIN (SELECT query_index, cutoff FROM lengths) AS ends USING (query_index)
    ) AS joined
    WHERE matches
),
padded AS (FROM given SEMI JOIN (FROM given WHERE sqlsplit_is_padding(listed)) USING (query_index)),
ends AS MATERIALIZED (SELECT query_index, max(cost) AS last_filled FROM sqlsplit_placed('padded') WHERE NOT is_empty GROUP BY query_index),
shallow_contenders AS MATERIALIZED (FROM sqlsplit_contenders(task_table, 'shallow', 'lengths')),
too_shallow AS MATERIALIZED (
    SELECT query_index FROM lengths ANTI JOIN (SELECT query_index FROM shallow_contenders GROUP BY ALL HAVING count(*) >= list_max(_cuts))
        USING (query_index)
    WHERE cutoff < last_cost
),
deep AS (SELECT * FROM given SEMI JOIN too_shallow USING (query_index)),
contenders AS MATERIALIZED (
    SELECT * FROM shallow_contenders ANTI JOIN too_shallow USING (query_index) UNION ALL FROM sqlsplit_contenders(task_table, 'deep', 'too_shallow')
),
-- Count the items above each relevant one, and those that tie with it.
standings AS MATERIALIZED (
    WITH spans AS (
        SELECT query_index, min(cost) AS best_cost, max(cost) AS worst_cost
        FROM contenders SEMI JOIN task_targets USING (query_index, item_id)
        GROUP BY query_index
    ),
    -- Items above all relevant ones need no order, and make one count.
    counts AS (
        SELECT
            query_index,
            CASE WHEN cost >= best_cost THEN cost END AS cost,
            CASE WHEN cost >= best_cost AND (SELECT equal_scores FROM task_terms) = 'id' THEN item_id END AS own_id,
            CASE WHEN relevance > 0 THEN item_id END AS item_id,
            coalesce(relevance, 0) * CASE (SELECT equal_scores FROM task_terms) WHEN 'worst' THEN 1 WHEN 'best' THEN -1 ELSE 0 END AS handicap,
            count(*) AS items
        FROM contenders
        INNER JOIN spans USING (query_index)
        LEFT JOIN task_targets USING (query_index, item_id)
        WHERE cost <= worst_cost
        GROUP BY 1, 2, 3, 4, 5
    ),
    totals AS (
        SELECT
            query_index, item_id,
            CAST(sum(items) OVER (PARTITION BY query_index ORDER BY cost NULLS FIRST, own_id NULLS LAST, handicap RANGE UNBOUNDED PRECEDING)
                AS BIGINT) AS at_or_above,
            CAST(sum(items) OVER (PARTITION BY query_index ORDER BY cost NULLS FIRST, own_id NULLS LAST, handicap RANGE CURRENT ROW) AS BIGINT)
                AS equal
        FROM counts
    )
    SELECT query_index, item_id, at_or_above - equal AS above, equal FROM totals WHERE item_id IS NOT NULL
),
-- The first items of each query. Equal costs go by the log's own id.
top AS MATERIALIZED (
    SELECT
        query_index, item_id, listed, cost,
        ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, item_id NULLS LAST, listed NULLS LAST) AS place
    FROM contenders
    QUALIFY place <= list_max(_cuts)
),
accuracy AS MATERIALIZED (
    WITH tied AS (
        SELECT
            query_index, k, above, equal,
            count(*) AS found,
            fsum(relevance) AS gain,
            CAST(sum(count(*)) OVER (PARTITION BY query_index, k ORDER BY above) AS BIGINT) - count(*) AS found_above
        FROM standings AS standings INNER JOIN task_targets USING (query_index, item_id) CROSS JOIN cuts
        WHERE above < k
        GROUP BY query_index, k, above, equal
    ),
    places AS (SELECT *, unnest(range(least(equal, k - above))) + 1 AS nth FROM tied),
    chances AS (
        SELECT
            query_index, k,
            above + nth AS place,
            found / equal AS hit,
            gain / equal AS gain,
            -- If this place holds a hit, the mean number of hits down to it.
            found_above + 1 + (nth - 1) * (found - 1) / greatest(equal - 1, 1) AS hits_so_far,
            -- C(equal - nth, found - 1) / C(equal, found), as a running product.
            CASE WHEN found_above = 0 AND nth <= equal - found + 1 THEN found / equal * exp(
                sum(CASE WHEN nth > 1 THEN ln(greatest(equal - nth - found + 2, 1) / (equal - nth + 1)) ELSE 0 END)
                    OVER (PARTITION BY query_index, k ORDER BY above + nth)
            ) ELSE 0 END AS first_hit
        FROM places
    ),
    if_no_like AS (
        WITH achieved AS (
            SELECT
                query_index, k,
                least(fsum(first_hit), 1) AS any_hit,
                fsum(hit) AS hits,
                fsum(gain / log2(place + 1)) AS gain,
                fsum(first_hit / place) AS reciprocal_rank,
                fsum(hit * hits_so_far / place) AS precisions
            FROM chances
            GROUP BY query_index, k
        ),
        ideal AS (
            SELECT
                query_index, k,
                count(*) AS relevant,
                least(count(*), k) AS most_hits,
                fsum(relevance / log2(ideal_place + 1)) FILTER (WHERE ideal_place <= k) AS ideal_gain
            FROM task_targets CROSS JOIN cuts
            GROUP BY query_index, k
        )
        SELECT
            query_index,
            k,
            coalesce(any_hit, 0) AS hit_rate,
            coalesce(hits / k, 0) AS "precision",
            if(_like = 'mult-vae', coalesce(hits / most_hits, 0), coalesce(hits / relevant, 0)) AS recall,
            coalesce(gain / ideal_gain, 0) AS ndcg,
            coalesce(reciprocal_rank, 0) AS mrr,
            if((_like IS NULL OR _like = 'mult-vae'), coalesce(precisions / relevant, 0), coalesce(precisions / most_hits, 0)) AS "map"
        FROM ideal LEFT JOIN achieved USING (query_index, k)
    ),
    if_like_lenskit AS (
        WITH achieved AS (
            SELECT
                query_index, k,
                least(fsum(first_hit), 1) AS any_hit,
                fsum(hit) AS hits,
                if(_like = 'lenskit', fsum(gain / log2(greatest(place, 2))), fsum(gain / log2(place + 1))) AS gain,
                fsum(first_hit / place) AS reciprocal_rank,
                fsum(hit * hits_so_far / place) AS precisions
            FROM chances
            GROUP BY query_index, k
        ),
        ideal AS (
            SELECT
                query_index, k,
                count(*) AS relevant,
                least(count(*), k) AS most_hits,
                if(_like = 'lenskit', fsum(relevance / log2(greatest(ideal_place, 2))) FILTER (WHERE ideal_place <= k),
                    fsum(relevance / log2(ideal_place + 1))) AS ideal_gain
            FROM task_targets CROSS JOIN cuts
            GROUP BY query_index, k
        )
        SELECT
            query_index,
            k,
            if(_like = 'lenskit', coalesce(any_hit, 0), coalesce(hits, 0)) AS hit_rate,
            coalesce(hits / least(shown, k), 0) AS "precision",
            if(_like = 'lenskit', coalesce(hits / most_hits, 0), coalesce(hits / relevant, 0)) AS recall,
            coalesce(gain / ideal_gain, 0) AS ndcg,
            coalesce(reciprocal_rank, 0) AS mrr,
            coalesce(precisions / least(shown, most_hits), 0) AS "map"
        FROM ideal LEFT JOIN achieved USING (query_index, k)
        LEFT JOIN (SELECT query_index, count(*) AS shown FROM top GROUP BY query_index) AS lengths USING (query_index)
    ),
    if_like_rectools AS (
        WITH achieved AS (
            SELECT
                query_index, k,
                least(fsum(first_hit), 1) AS any_hit,
                fsum(hit) AS hits,
                fsum(gain / log2(place + 1)) AS gain,
                fsum(first_hit / place) AS reciprocal_rank,
                fsum(hit * hits_so_far / place) AS precisions
            FROM chances
            GROUP BY query_index, k
        ),
        ideal AS (
            SELECT
                query_index, k,
                count(*) AS relevant,
                least(count(*), k) AS most_hits,
                fsum(relevance / log2(ideal_place + 1)) FILTER (WHERE ideal_place <= k) AS ideal_gain
            FROM task_targets CROSS JOIN cuts
            GROUP BY query_index, k
        )
        SELECT
            query_index,
            k,
            coalesce(any_hit, 0) AS hit_rate,
            coalesce(hits / k, 0) AS "precision",
            coalesce(hits / relevant, 0) AS recall,
            coalesce(gain / greatest(full_gain, ideal_gain), 0) AS ndcg,
            coalesce(reciprocal_rank, 0) AS mrr,
            coalesce(precisions / relevant, 0) AS "map"
        FROM ideal LEFT JOIN achieved USING (query_index, k)
        INNER JOIN (
            SELECT k, fsum(1 / log2(place + 1)) AS full_gain
            FROM (SELECT k, unnest(range(k)) + 1 AS place FROM cuts) AS full_places
            GROUP BY k
        ) AS full_lists USING (k)
    )
    FROM query_table(CASE
        WHEN (_like IS NULL OR _like IN ('recbole', 'replay', 'mult-vae')) THEN 'if_no_like'
        WHEN _like IN ('lenskit', 'dacrema') THEN 'if_like_lenskit'
        WHEN _like = 'rectools' THEN 'if_like_rectools'
    END)
),
train_items AS MATERIALIZED (
    SELECT item_id, count(*) AS train_rows, 5 * (RANK() OVER (ORDER BY count(*) DESC) - 1) < count(*) OVER () AS is_head
    FROM labelled
    WHERE part = 'train'
    GROUP BY item_id
),
coverage AS MATERIALIZED (
    WITH if_no_like AS (
        WITH shown AS (
            SELECT min(place) AS place
            FROM top SEMI JOIN train_items USING (item_id) GROUP BY item_id
        )
        SELECT k, count(*) FILTER (WHERE place <= k) / (
            SELECT greatest(count(*), 1) FROM train_items
        ) AS coverage
        FROM cuts LEFT JOIN shown ON true
        GROUP BY k
    ),
    if_like_recbole AS (
        WITH shown AS (
            SELECT min(place) AS place
            FROM top WHERE listed IS NOT NULL GROUP BY listed
        )
        SELECT k, count(*) FILTER (WHERE place <= k) / (
            SELECT count(*) + 1 FROM (SELECT DISTINCT item_id FROM labelled WHERE part IN ('train', 'validation', 'test')) AS items
        ) AS coverage
        FROM cuts LEFT JOIN shown ON true
        GROUP BY k
    ),
    if_like_rectools AS (
        WITH shown AS (
            SELECT min(place) AS place
            FROM top WHERE listed IS NOT NULL GROUP BY listed
        )
        SELECT k, count(*) FILTER (WHERE place <= k) / (
            SELECT greatest(count(*), 1) FROM train_items
        ) AS coverage
        FROM cuts LEFT JOIN shown ON true
        GROUP BY k
    ),
    if_like_dacrema AS (
        WITH shown AS (
            SELECT min(place) AS place
            FROM top SEMI JOIN (SELECT DISTINCT item_id FROM labelled WHERE part IN ('train', 'validation', 'test')) AS items
                USING (item_id) GROUP BY item_id
        )
        SELECT k, count(*) FILTER (WHERE place <= k) / (
            SELECT count(*) FROM (SELECT DISTINCT item_id FROM labelled WHERE part IN ('train', 'validation', 'test')) AS items
        ) AS coverage
        FROM cuts LEFT JOIN shown ON true
        GROUP BY k
    )
    FROM query_table(CASE
        WHEN (_like IS NULL OR _like IN ('replay', 'lenskit', 'mult-vae')) THEN 'if_no_like'
        WHEN _like = 'recbole' THEN 'if_like_recbole'
        WHEN _like = 'rectools' THEN 'if_like_rectools'
        WHEN _like = 'dacrema' THEN 'if_like_dacrema'
    END)
),
known_targets AS MATERIALIZED (FROM task_targets SEMI JOIN known_items USING (item_id)),
reachable AS MATERIALIZED (FROM sqlsplit_competing(task_table, 'known_targets', 'task_queries')),
sizes AS MATERIALIZED (FROM sqlsplit_sizes('task_queries', 'all_items', 'task_candidates', 'task_catalogue', task_table)),
all_contenders AS MATERIALIZED (FROM sqlsplit_contenders(task_table, 'given', 'lengths')),
auc_standings AS MATERIALIZED (
    WITH listed_items AS (SELECT * FROM all_contenders WHERE item_id IS NOT NULL),
    lengths AS (SELECT query_index, count(*) AS listed FROM listed_items GROUP BY query_index)
    SELECT query_index, coalesce(above, listed, 0) AS above, equal
    FROM reachable
    LEFT JOIN (
        -- Count the items above each relevant one, and those that tie with it.
        WITH spans AS (
            SELECT query_index, min(cost) AS best_cost, max(cost) AS worst_cost
            FROM listed_items SEMI JOIN reachable USING (query_index, item_id)
            GROUP BY query_index
        ),
        -- Items above all relevant ones need no order, and make one count.
        counts AS (
            SELECT
                query_index,
                CASE WHEN cost >= best_cost THEN cost END AS cost,
                CASE WHEN cost >= best_cost AND 'mean' = 'id' THEN item_id END AS own_id,
                CASE WHEN relevance > 0 THEN item_id END AS item_id,
                coalesce(relevance, 0) * CASE 'mean' WHEN 'worst' THEN 1 WHEN 'best' THEN -1 ELSE 0 END AS handicap,
                count(*) AS items
            FROM listed_items
            INNER JOIN spans USING (query_index)
            LEFT JOIN reachable USING (query_index, item_id)
            WHERE cost <= worst_cost
            GROUP BY 1, 2, 3, 4, 5
        ),
        totals AS (
            SELECT
                query_index, item_id,
                CAST(sum(items) OVER (PARTITION BY query_index ORDER BY cost NULLS FIRST, own_id NULLS LAST, handicap RANGE UNBOUNDED PRECEDING)
                    AS BIGINT) AS at_or_above,
                CAST(sum(items) OVER (PARTITION BY query_index ORDER BY cost NULLS FIRST, own_id NULLS LAST, handicap RANGE CURRENT ROW) AS BIGINT)
                    AS equal
            FROM counts
        )
        SELECT query_index, item_id, at_or_above - equal AS above, equal FROM totals WHERE item_id IS NOT NULL
    ) AS standings USING (query_index, item_id)
    LEFT JOIN lengths USING (query_index)
),
auc AS MATERIALIZED (
    SELECT
        query_index,
        1 - (sum(above + (coalesce(equal, size - above) + 1) / 2) - count(*) * (count(*) + 1) / 2) / (count(*) * (size - count(*))) AS auc
    FROM auc_standings AS standings INNER JOIN sizes USING (query_index)
    GROUP BY query_index, size
    HAVING count(*) < size
),
audiences AS MATERIALIZED (
    WITH pairs AS (SELECT DISTINCT user_id, item_id FROM labelled WHERE part = 'train')
    SELECT item_id, count(*) AS users, (SELECT count(DISTINCT user_id) FROM pairs) AS train_users FROM pairs GROUP BY item_id
),
traits AS MATERIALIZED (
    SELECT
        query_index,
        k,
        avg(coalesce(train_rows, 0)) FILTER (WHERE item_id IS NOT NULL) AS popularity,
        fsum(log2(everyone / coalesce(users, 1))) FILTER (WHERE item_id IS NOT NULL) / count(item_id) AS novelty,
        avg(CASE WHEN is_head THEN 0 ELSE 1 END) FILTER (WHERE item_id IS NOT NULL) AS tail_share,
        avg(CASE WHEN item_id IS NULL THEN 1 ELSE 0 END) AS invalid_share
    FROM top
    LEFT JOIN train_items USING (item_id)
    LEFT JOIN audiences USING (item_id)
    CROSS JOIN (SELECT max(train_users) AS everyone FROM audiences) AS train
    INNER JOIN cuts ON place <= k
    GROUP BY query_index, k
),
gini AS MATERIALIZED (
    WITH shown AS (
        SELECT k, count(*) AS times, ROW_NUMBER() OVER (PARTITION BY k ORDER BY count(*) DESC) AS from_top
        FROM top SEMI JOIN train_items USING (item_id) INNER JOIN cuts ON place <= k
        GROUP BY k, item_id
    )
    SELECT k, sum((items + 1 - 2 * from_top) * times) / (items * sum(times)) AS gini
    FROM shown CROSS JOIN (SELECT count(*) AS items FROM train_items) AS train
    GROUP BY k, items
),
with_coverage AS MATERIALIZED (FROM accuracy LEFT JOIN coverage USING (k)),
after_coverage AS MATERIALIZED (FROM query_table(if(list_has_any(_names, ['coverage']), 'with_coverage', 'accuracy'))),
with_auc AS MATERIALIZED (FROM after_coverage LEFT JOIN auc USING (query_index)),
after_auc AS MATERIALIZED (FROM query_table(if(list_has_any(_names, ['auc']), 'with_auc', 'after_coverage'))),
with_traits AS MATERIALIZED (FROM after_auc LEFT JOIN traits USING (query_index, k)),
after_traits AS MATERIALIZED (FROM query_table(if(list_has_any(_names, ['popularity', 'novelty', 'tail_share', 'invalid_share']), 'with_traits',
    'after_auc'))),
with_gini AS MATERIALIZED (FROM after_traits LEFT JOIN gini USING (k)),
after_gini AS MATERIALIZED (FROM query_table(if(list_has_any(_names, ['gini']), 'with_gini', 'after_traits'))),
-- The checks of whole lists look at about 100,000 entries, of at least 100 queries.
some_queries AS MATERIALIZED (
    SELECT query_index FROM lengths WHERE query_index % (SELECT greatest(least(sum(entries) // 100000, count(*) // 100), 1)::BIGINT FROM lengths) = 0
),
some_given AS (FROM given SEMI JOIN some_queries USING (query_index)),
some_entries AS MATERIALIZED (FROM sqlsplit_placed('some_given') WHERE NOT is_empty),
some_targets AS (FROM known_targets SEMI JOIN some_queries USING (query_index)),
some_reachable AS MATERIALIZED (FROM sqlsplit_competing(task_table, 'some_targets', 'some_queries')),
warm_queries AS (SELECT user_id FROM task_queries WHERE in_train),
missing AS MATERIALIZED (
    WITH counts AS (
        SELECT
            count(*) AS everyone,
            count(lists.query_index) AS given,
            count(train.user_id) AS warm,
            count(train.user_id) FILTER (WHERE lists.query_index IS NULL) AS lacking
        FROM task_queries AS queries
        LEFT JOIN lengths AS lists ON queries.query_index = lists.query_index
        LEFT JOIN warm_queries AS train ON queries.user_id = train.user_id
    )
    SELECT lacking, CASE
        WHEN given = 0 THEN concat(
            'None of the ', everyone, ' queries has a list. Are the recommendations empty, or were they made for another part or split?'
        )
        WHEN _check AND 4 * lacking > warm THEN concat(
            lacking, ' of the ', warm, ' queries whose user is in train have no list. Were the recommendations made for another ',
            'part or split? If the model has nothing for those queries, give them empty lists, or ', 'pass "check" := false', '.'
        )
    END AS problem
    FROM counts
),
several_runs AS MATERIALIZED (
    SELECT concat(
        'The column ', 'model, seed, fold or dataset', ' has several values, such as ', min(value), ' and ', max(value),
        ', so these are the lists of several runs. Score the rows of each apart.'
    ) AS problem
    FROM (SELECT sqlsplit_run AS value FROM list_rows WHERE contains(typeof(sqlsplit_run), ','))
    HAVING min(value) <> max(value)
),
odd_ranks AS MATERIALIZED (
    SELECT concat(
        'The column rank holds ', min(cost), ', which is no rank. If it holds scores, where greater is better, call it score.'
    ) AS problem
    FROM (SELECT sqlsplit_cost AS cost FROM list_rows WHERE regexp_matches(typeof(sqlsplit_rank), 'FLOAT|DOUBLE|DECIMAL'))
    WHERE 2 * cost <> floor(2 * cost)
    HAVING count(*) > 0
),
two_orders AS MATERIALIZED (
    SELECT 'The columns rank and score give different orders. Leave out the one that is not meant.' AS problem
    FROM (
        SELECT score, lag(score) OVER (PARTITION BY query_index ORDER BY cost, score DESC) AS previous
            FROM (FROM some_entries WHERE (SELECT ranks_and_scores FROM list_columns))
    ) AS steps
    WHERE score > previous
    LIMIT 1
),
recurring AS MATERIALIZED (
    SELECT concat(
        'Most items recur within their list, as when the lists of several requests stand under one user. Make the task with ',
        'per set to the column of the request. To count each item once, at its best place, ', 'pass "check" := false', '.'
    ) AS problem
    FROM (SELECT count(*) AS times FROM some_entries WHERE item_id IS NOT NULL GROUP BY query_index, item_id) AS items
    HAVING 2 * count(*) FILTER (WHERE times > 1) > count(*)
),
warm_items AS MATERIALIZED (FROM all_items WHERE train_rows > 0),
-- Sizes in a catalogue are dear, and matter only if every list holds its targets.
suspects AS (FROM task_queries
    WHERE competing = 'catalogue' AND NOT EXISTS (FROM some_reachable ANTI JOIN some_entries USING (query_index, item_id))),
warm_sizes AS (
    SELECT query_index, (SELECT count(*) FROM warm_items) AS size FROM task_queries WHERE competing = 'all'
    UNION ALL FROM (
        SELECT query_index, count(*) AS size
        FROM (SELECT * FROM suspects SEMI JOIN some_entries USING (query_index)) AS queries
        CROSS JOIN (SELECT * FROM task_catalogue SEMI JOIN warm_items USING (item_id)) AS periods
        WHERE opens <= sqlsplit_time_key(ts)
            AND sqlsplit_time_key(ts) < closes
        GROUP BY query_index
    )
),
candidate_counts AS MATERIALIZED (SELECT query_index, count(*) AS size FROM task_candidates GROUP BY ALL),
partial AS MATERIALIZED (
    SELECT query_index
    FROM (SELECT query_index, count(listed) AS given FROM some_entries GROUP BY query_index) AS lengths
    INNER JOIN (SELECT query_index, user_id FROM task_queries) USING (query_index)
    INNER JOIN (SELECT user_id, own FROM task_queries) USING (user_id)
    INNER JOIN warm_sizes USING (query_index)
    WHERE given + own < size
    UNION ALL
    SELECT query_index
    FROM (SELECT DISTINCT query_index, item_id FROM some_entries WHERE item_id IS NOT NULL) AS listed_items
    LEFT JOIN (SELECT query_index, item_id, true AS competes FROM task_candidates) AS candidates USING (query_index, item_id)
    INNER JOIN candidate_counts USING (query_index)
    GROUP BY query_index, size
    HAVING count(competes) < least(size, count(*))
),
sampled AS MATERIALIZED (
    WITH lengths AS (SELECT query_index, count(listed) AS given FROM some_entries GROUP BY query_index),
    held AS (
        SELECT query_index, count(*) = count(found) AS has_targets
        FROM some_reachable
        LEFT JOIN (
            SELECT DISTINCT query_index, item_id, true AS found FROM some_entries SEMI JOIN some_reachable USING (query_index, item_id)
        ) AS hits USING (query_index, item_id)
        GROUP BY query_index
    )
    SELECT concat(
        'Every list holds its targets but most lack other items that compete, as with sampled negatives, so the figures would be too ',
        'high. Make the task with the negatives or candidates that the lists were made for, or rank all items. ',
        'If the model is just that good, ', 'pass "check" := false', '.'
    ) AS problem
    FROM lengths
    INNER JOIN held USING (query_index)
    LEFT JOIN (SELECT query_index, true AS lacks_items FROM partial) AS partial_lists USING (query_index)
    HAVING count(*) >= 30 AND bool_and(given > list_max(_cuts) AND has_targets) AND 2 * count(lacks_items) > count(*)
),
cut_short AS MATERIALIZED (
    SELECT concat(
        'Every list ends after ', max(given), ' items, so the figures at k=', list_max(_cuts), ' would be too low. Give longer lists, or a k of ',
        max(given), '. To count the empty places as misses, ', 'pass "check" := false', '.'
    ) AS problem
    FROM (SELECT query_index, count(listed) AS given FROM some_entries GROUP BY query_index) AS lengths
    LEFT JOIN (SELECT query_index, true AS lacks_items FROM partial) AS partial_lists USING (query_index)
    HAVING count(*) >= 30 AND min(given) = max(given) AND max(given) BETWEEN 5 AND list_max(_cuts) - 1 AND 2 * count(lacks_items) > count(*)
),
other_candidates AS MATERIALIZED (
    SELECT concat(
        'Most lists hold mainly other items than the candidates of their query, and leave some of the first k places empty. ',
        'Were they made for other negatives, or for the whole catalogue? Rank the candidates of this task, or ', 'pass "check" := false', '.'
    ) AS problem
    FROM (
        SELECT count(competes) < least(size, list_max(_cuts)) AND 2 * count(competes) < count(*) AS is_foreign
        FROM (SELECT DISTINCT query_index, item_id FROM some_entries WHERE item_id IS NOT NULL) AS listed_items
        LEFT JOIN (SELECT query_index, item_id, true AS competes FROM task_candidates) AS candidates USING (query_index, item_id)
        INNER JOIN candidate_counts USING (query_index)
        GROUP BY query_index, size
    ) AS lists
    HAVING count(*) >= 30 AND 2 * count(*) FILTER (WHERE is_foreign) > count(*)
),
made_for_more AS (SELECT coalesce((FROM recurring), (FROM sampled), (FROM cut_short), (FROM other_candidates))),
unchecked AS (SELECT CAST(NULL AS STRING)),
unreadable AS (
    SELECT CASE
        WHEN count(*) = 0 THEN NULL
        WHEN NOT (SELECT by_query FROM list_columns) THEN 'The recommendations need a column for the user, or query_index.'
        WHEN NOT sqlsplit_is_number(typeof(first(sqlsplit_ordering))) THEN 'The recommendations need a column score or rank, of numbers.'
        WHEN bool_or((sqlsplit_has(sqlsplit_given_user) AND sqlsplit_given_user IS NULL) OR (sqlsplit_has(sqlsplit_key) AND sqlsplit_key IS NULL)
            OR (sqlsplit_cost IS NULL AND sqlsplit_given_item IS NOT NULL))
            THEN 'A row of the recommendations has no user, no key of its query, or no score or rank.'
        WHEN (SELECT count(item_id) = 0 AND count(*) > 0 FROM some_entries)
            THEN 'No item of the recommendations is in the log. Are the ids of one side encoded, and not the other''s?'
        WHEN EXISTS (
            FROM list_rows NATURAL JOIN (SELECT *, true AS sqlsplit_any FROM list_keys)
            WHERE sqlsplit_has(sqlsplit_key) AND sqlsplit_has(sqlsplit_given_user) AND sqlsplit_user IS DISTINCT FROM sqlsplit_query_user
        ) THEN 'A query_index or target_id of the recommendations is another user''s. Were they made for another part or fold?'
    END AS problem
    FROM (SELECT *, struct_extract({'true': sqlsplit_rank, 'false': sqlsplit_score}, sqlsplit_has(sqlsplit_rank)::STRING) AS sqlsplit_ordering
        FROM list_rows)
),
checks AS MATERIALIZED (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM task_terms),
    (SELECT problem FROM list_columns),
    (FROM several_runs),
    (FROM unreadable),
    (SELECT problem FROM missing WHERE (SELECT queries > 0 FROM task_terms)),
    (FROM odd_ranks),
    (FROM two_orders),
    (FROM query_table(if(_check, 'made_for_more', 'unchecked')))
)) AS passed),
figures AS MATERIALIZED (
    SELECT COLUMNS(lambda c: c IN ('query_index', 'k', 'listed') OR list_contains(_names, c))
    FROM (SELECT query_index, entries IS NOT NULL AS listed FROM task_queries LEFT JOIN lengths USING (query_index))
    INNER JOIN after_gini USING (query_index)
)
SELECT * EXCLUDE (passed), (SELECT concat_ws(' like ', task, _like) FROM task_terms) AS task
FROM task_keys INNER JOIN figures USING (query_index) RIGHT JOIN checks ON true
WHERE CASE WHEN passed THEN query_index IS NOT NULL END
ORDER BY query_index ASC, k ASC;

CREATE OR REPLACE TEMP MACRO sqlsplit_means(figures_table, _names, _shows_k) AS TABLE
SELECT COLUMNS(lambda c: c <> 'k' OR _shows_k)
FROM (
    SELECT k, CAST(sum(CAST(COLUMNS(* EXCLUDE (k, listed)) AS DECIMAL(30, 15))) AS DOUBLE) / nullif(count(COLUMNS(* EXCLUDE (k, listed))), 0) AS '\0',
        count(*) AS queries, count(*) FILTER (listed) AS listed
    FROM (SELECT k, listed, COLUMNS(lambda c: list_contains(_names, c)) FROM query_table(figures_table))
    GROUP BY k
    ORDER BY k ASC
);

-- Comparing two models.

-- The 97.5% quantile of Student's t. From 5 degrees of freedom on it is Fisher's expansion, which is within 0.001.
CREATE OR REPLACE TEMP MACRO sqlsplit_t_quantile(freedom) AS if(
    freedom < 5, [12.706205, 4.302653, 3.182446, 2.776445][freedom],
    1.959964 + 2.372271 / freedom + 2.822499 / freedom ^ 2 + 2.555850 / freedom ^ 3 + 1.589534 / freedom ^ 4
);

CREATE OR REPLACE TEMP MACRO sqlsplit_difference(candidate_table, incumbent_table, _metric, _k) AS TABLE
WITH stacked AS (
    SELECT 0 AS model, * FROM (SELECT task, user_id, query_index, k, COLUMNS(lambda c: c = _metric) AS value FROM query_table(candidate_table))
    UNION ALL
    SELECT 1, task, user_id, query_index, k, COLUMNS(lambda c: c = _metric) FROM query_table(incumbent_table)
),
scores AS (SELECT *, 0 AS segment FROM stacked WHERE k = _k),
per_user AS MATERIALIZED (
    SELECT
        coalesce(sum(value), 0) AS total_1,
        CAST(coalesce(count(value), 0) AS DOUBLE) AS weight_1,
        segment, model, user_id
    FROM scores
    GROUP BY segment, model, user_id
),
variances AS MATERIALIZED (
    WITH pooled AS (
        SELECT
            fsum(total_1) / nullif(sum(weight_1), 0) AS mean_1,
            nullif(sum(weight_1), 0) AS divisor_1,
            segment, model
        FROM per_user
        GROUP BY segment, model
    ),
    residuals AS NOT MATERIALIZED (
        SELECT
            CASE WHEN weight_1 > 0 THEN coalesce((total_1 - weight_1 * mean_1) / divisor_1, 0) END AS residual_1,
            segment, model, user_id
        FROM per_user INNER JOIN pooled USING (segment, model)
    ),
    pairs AS (
        SELECT * EXCLUDE (user_id), model AS other FROM residuals
        UNION ALL BY NAME
        SELECT
            coalesce(own.residual_1 - other.residual_1, own.residual_1, other.residual_1) AS residual_1,
            segment, own.model, other.model AS other
        FROM residuals AS own INNER JOIN residuals AS other USING (segment, user_id)
        WHERE own.model < other.model
    )
    SELECT
        {
            'users': count(residual_1),
            'variance': fsum(residual_1 * residual_1) * count(residual_1) / nullif(count(residual_1) - 1, 0)
        } AS value,
        segment, model, other, count(*) AS users
    FROM pairs
    GROUP BY segment, model, other
),
means AS (
    SELECT favg(value) FILTER (model = 0) AS candidate, favg(value) FILTER (model = 1) AS incumbent, sqlsplit_require(CASE
        WHEN count(*) = 0 AND EXISTS (FROM stacked) THEN concat('The scores have no row with k = ', _k, '.')
        WHEN EXISTS (SELECT 1 FROM scores GROUP BY task, user_id, query_index HAVING 2 * sum(model) <> count(*))
            THEN 'The two models were scored on different tasks or queries, or with another like. Score both on the same tasks.'
    END) AS passed
    FROM scores
)
SELECT
    candidate, incumbent, candidate - incumbent AS difference,
    difference - sqlsplit_t_quantile(value.users - 1) * sqrt(value.variance) AS difference_low,
    difference + sqlsplit_t_quantile(value.users - 1) * sqrt(value.variance) AS difference_high,
    value.users AS users
FROM means LEFT JOIN (FROM variances WHERE model < other) ON true
WHERE passed;

CREATE OR REPLACE TEMP MACRO sqlsplit_check_arguments_a_size(_k, _min_user_rows, _min_item_rows) AS TABLE
SELECT 'k_core needs k, min_user_rows or min_item_rows.' AS problem
WHERE coalesce(_k, _min_user_rows, _min_item_rows) IS NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_check_arguments_shares(_test, _validation) AS TABLE
SELECT concat(
    'test=', CAST(_test AS DOUBLE), ' and validation=', CAST(_validation AS DOUBLE),
    ' add up to 1 or more, which leaves no train.'
) AS problem
WHERE _test + _validation >= 1;

CREATE OR REPLACE TEMP MACRO sqlsplit_check_arguments_stable_ids(_by, _test_count, _validation_count, applies := true) AS TABLE
WITH applied AS (
    SELECT 'stable holds out by draws and shares, so it goes with neither by=newest nor a number of users.' AS problem
    WHERE _by = 'newest' OR coalesce(_test_count, _validation_count) IS NOT NULL
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_arguments_stable_rows(_per_user, applies := true) AS TABLE
WITH applied AS (
    SELECT 'stable does not go with per_user, whose sizes change as the log grows.' AS problem
    WHERE _per_user
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_arguments_time_cut(
    _test, _test_duration, _cutoff, _validation, _validation_duration, _validation_cutoff, _validation_min_rows, _quantile, _session,
    _target, _per_second
) AS TABLE
SELECT CASE
    WHEN _test IS NULL AND _test_duration IS NULL AND _cutoff IS NULL THEN 'time_cut needs exactly one of test and cutoff.'
    WHEN (_test IS NOT NULL OR _test_duration IS NOT NULL) AND _cutoff IS NOT NULL THEN concat(
        'time_cut needs exactly one of test and cutoff, not test=', coalesce(CAST(CAST(_test AS DOUBLE) AS STRING), 'a duration'),
        ' and cutoff=', sqlsplit_time_text(_cutoff, _per_second), '.'
    )
    WHEN (_validation > 0 OR _validation_duration IS NOT NULL) AND _validation_cutoff IS NOT NULL THEN concat(
        'Give validation=', coalesce(CAST(nullif(CAST(_validation AS DOUBLE), 0) AS STRING), 'a duration'),
        ' or validation_cutoff=', sqlsplit_time_text(_validation_cutoff, _per_second), ', not both.'
    )
    WHEN _validation_min_rows IS NOT NULL AND _validation = 0 THEN 'validation_min_rows needs a share as validation.'
    WHEN _quantile AND _test IS NULL THEN 'quantile needs a share as test.'
    WHEN _session IS NULL AND _target LIKE '%session' THEN concat('target=', _target, ' needs session.')
END AS problem;

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_cuts_inside(
    span_table, sizes_table, cuts_table, _validation, _validation_cutoff, _gap, _boundary, _per_second
) AS TABLE
WITH earliest AS (SELECT test_cut, coalesce(validation_cut, test_cut) AS validation_cut FROM query_table(cuts_table))
SELECT CASE
    WHEN test_cut NOT BETWEEN first_ts AND last_ts
        THEN concat('cutoff=', sqlsplit_time_text(test_cut, _per_second), ' is outside the log.')
    WHEN held_rows > row_count THEN concat(
        'validation=', CAST(_validation AS DOUBLE), ' needs ', CAST(held_rows - row_count AS BIGINT),
        ' more rows than lie before the cut, which leaves no train.'
    )
    WHEN _validation_cutoff >= test_cut THEN concat(
        'validation_cutoff=', sqlsplit_time_text(validation_cut, _per_second),
        ' is not before the test cut at ', sqlsplit_time_text(test_cut, _per_second), '.'
    )
    WHEN first_ts > validation_cut - _gap OR (first_ts = validation_cut - _gap AND _boundary = 'test') THEN concat(
        'A cut at ', sqlsplit_time_text(validation_cut, _per_second),
        CASE WHEN _gap > 0 THEN ' with this gap' ELSE '' END, ' leaves no train.'
    )
END || concat(
    ' The log has ', row_count, ' rows from ', sqlsplit_time_text(first_ts, _per_second),
    ' to ', sqlsplit_time_text(last_ts, _per_second), '.'
) AS problem
FROM query_table(span_table) CROSS JOIN query_table(sizes_table) CROSS JOIN earliest
WHERE row_count > 0;

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_eligible(events_table, _eligible, applies := true) AS TABLE
WITH applied AS (
    SELECT concat(
        'eligible=', _eligible, ' holds ', typeof(is_eligible), ', not true and false. Make such a column with derive, or in a view.'
    ) AS problem
    FROM (SELECT is_eligible FROM query_table(events_table) LIMIT 1) AS first_row
    WHERE upper(typeof(is_eligible)) <> 'BOOLEAN'
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_enough_for_folds(places_table, _k, _by) AS TABLE
SELECT concat('k=', _k, ' folds need at least as many ', _by, 's, and the log has ', max(places), '.') AS problem
FROM query_table(places_table)
HAVING max(places) < _k;

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_fold_has_train(events_table, cuts_table, _folds, _fold, _gap, _boundary, _per_second) AS TABLE
WITH span AS (SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM query_table(events_table)),
train AS (SELECT validation_cut - _gap AS train_end FROM query_table(cuts_table))
SELECT concat(
    'folds=', _folds, ' with these windows and this gap leaves fold ', _fold,
    ' no train: it would end at ', sqlsplit_time_text(train_end, _per_second),
    ', and the log runs from ', sqlsplit_time_text(first_ts, _per_second),
    ' to ', sqlsplit_time_text(last_ts, _per_second), '.'
) AS problem
FROM span CROSS JOIN train
WHERE train_end < first_ts OR (train_end = first_ts AND _boundary = 'test');

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_looked_ahead(_looked_ahead, applies := true) AS TABLE
WITH applied AS (
    SELECT concat(
        _looked_ahead, ' saw the whole log, so rows after the cut decided what is in train. ',
        CASE WHEN _looked_ahead = 'dedup' THEN 'Let dedup keep the first row. ' ELSE '' END,
        'For a k-core, split first and then call train_k_core. To match papers that looked ahead, pass look_ahead=True.'
    ) AS problem
    WHERE _looked_ahead IS NOT NULL
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_reaches_window(events_table, cuts_table, _fold, _boundary, _per_second, applies := true) AS TABLE
WITH applied AS (
    WITH span AS (SELECT max(ts) AS last_ts, 86400 * CAST(_per_second AS BIGINT) AS whole_day FROM query_table(events_table))
    SELECT concat(
        'The log ends at ', sqlsplit_time_text(last_ts, _per_second), ', so over half of the test window of fold ', _fold,
        ', which ends at ', sqlsplit_time_text(test_end, _per_second),
        ', lies past it. Check that the log is up to date. Else give an earlier end, or none to end with the log.'
    ) AS problem
    FROM span CROSS JOIN query_table(cuts_table)
    WHERE test_end - last_ts - CASE WHEN _boundary = 'test' AND last_ts % whole_day = 0 THEN whole_day ELSE 0 END
        > (test_end - test_cut) / 2
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_sessions(events_table, _session, applies := true) AS TABLE
WITH applied AS (
    SELECT concat(
        'session=', _session, ' is missing in ', count(*), ' rows. Fill it in, or filter those rows out with where.'
    ) AS problem
    FROM query_table(events_table)
    WHERE session_id IS NULL
    HAVING count(*) > 0
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_sessions_apart(whole_log_table, outcomes_table, _session, applies := true) AS TABLE
WITH applied AS (
    SELECT concat(
        'The sessions of ', count(*), CASE WHEN count(*) = 1 THEN ' user' ELSE ' users' END, ' overlap in time, as for user ',
        min(CAST(user_id AS STRING)), ', so a model would train on rows that come after a scored one. In place of session=',
        _session, ', use sessions that sessionize makes, or time_cut. To accept the leak, pass look_ahead=True.'
    ) AS problem
    FROM (
        SELECT user_id
        FROM query_table(whole_log_table) LEFT JOIN query_table(outcomes_table) USING (pos)
        GROUP BY user_id
        HAVING max(CASE WHEN outcome IS NULL THEN ts END) > min(CASE WHEN outcome = 'validation' THEN ts END)
            OR max(CASE WHEN outcome IS NULL OR outcome LIKE 'validation%' THEN ts END) > min(CASE WHEN outcome = 'test' THEN ts END)
    ) AS users
    HAVING count(*) > 0
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_log_some_stay(
    draws_table, _noun, _test, _test_count, _validation, _validation_count, applies := true
) AS TABLE
WITH applied AS (
    WITH sizes AS (
        SELECT
            count(*) AS size,
            CAST(coalesce(_test_count, ceil(count(*) * _test)) AS BIGINT) AS test_size,
            CAST(coalesce(_validation_count, ceil(count(*) * _validation)) AS BIGINT) AS validation_size
        FROM query_table(draws_table)
    )
    SELECT concat(
        'test=', coalesce(CAST(_test_count AS STRING), CAST(CAST(_test AS DOUBLE) AS STRING)),
        ' and validation=', coalesce(CAST(_validation_count AS STRING), CAST(CAST(_validation AS DOUBLE) AS STRING)),
        ' hold out ', test_size, ' + ', validation_size, ' of ', size, ' ', _noun, ', which leaves none for train.'
    ) AS problem
    FROM sizes
    WHERE size > 0 AND test_size + validation_size >= size
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_ties_at_boundaries(whole_log_table, tied_table, outcomes_table, applies := true) AS TABLE
WITH applied AS (
    WITH steps AS (
        SELECT item_id, lag(item_id) OVER (PARTITION BY user_id, ts ORDER BY pos) AS previous FROM query_table(tied_table)
    ),
    suspect AS (
        SELECT (SELECT count(DISTINCT user_id) FROM query_table(tied_table) WHERE decides_test) AS decided
        FROM steps
        WHERE item_id <> previous
        HAVING
            (SELECT count(DISTINCT user_id) FROM query_table(tied_table) WHERE decides_test) >= 30
            AND greatest(count_if(item_id > previous), count_if(item_id < previous)) >= 0.99 * greatest(count(*), 1)
    )
    SELECT concat(
        'Rows at one time are sorted by item id, and their order decides the test rows of ', decided, ' of ', cases,
        ' users, so a model could learn the sorting. Read the log with ties=''hash'', or with ties=''input''',
        ' to match papers that kept this order. If such rows are baskets, keep them whole with the protocol''s session.'
    ) AS problem
    FROM suspect CROSS JOIN (SELECT count(*) AS cases
        FROM (SELECT DISTINCT user_id
            FROM (FROM query_table(whole_log_table) LIMIT (SELECT CASE WHEN NOT (EXISTS (FROM suspect)) THEN 0 END)) AS wanted
    INNER JOIN query_table(outcomes_table) USING (pos) WHERE outcome = 'test') AS all_cases) AS counted
    WHERE 3 * decided > cases
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_ties_at_targets(tied_table, candidates_table, applies := true) AS TABLE
WITH applied AS (
    WITH steps AS (
        SELECT item_id, lag(item_id) OVER (PARTITION BY user_id, ts ORDER BY pos) AS previous FROM query_table(tied_table)
    ),
    suspect AS (
        SELECT (SELECT count(DISTINCT user_id) FROM query_table(tied_table) WHERE decides_test) AS decided
        FROM steps
        WHERE item_id <> previous
        HAVING
            (SELECT count(DISTINCT user_id) FROM query_table(tied_table) WHERE decides_test) >= 30
            AND greatest(count_if(item_id > previous), count_if(item_id < previous)) >= 0.99 * greatest(count(*), 1)
    )
    SELECT concat(
        'Rows at one time are sorted by item id, and their order decides the test rows of ', decided, ' of ', cases,
        ' users, so a model could learn the sorting. Read the log with ties=''hash'', or with ties=''input''',
        ' to match papers that kept this order. If such rows are baskets, keep them whole with the protocol''s session.'
    ) AS problem
    FROM suspect CROSS JOIN (SELECT count(*) AS cases
        FROM (SELECT DISTINCT user_id FROM query_table(candidates_table) WHERE part = 'test') AS all_cases) AS counted
    WHERE 3 * decided > cases
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

CREATE OR REPLACE TEMP MACRO sqlsplit_check_ties_newest_first(whole_log_table, tied_table, applies := true) AS TABLE
WITH applied AS (
    SELECT concat(
        'The log runs newest first, and the order of rows at one time decides the result, as for user ',
        (SELECT min(CAST(user_id AS STRING)) FROM query_table(tied_table)), '. Read it with ties=''reversed''',
        ', or with ties=''input'' if among equal times a later row is later.'
    ) AS problem
    FROM (
        SELECT ts, lag(ts) OVER (PARTITION BY user_id ORDER BY pos) AS previous
        FROM (FROM query_table(whole_log_table) LIMIT (SELECT CASE WHEN NOT (EXISTS (FROM query_table(tied_table))
            AND NOT EXISTS (SELECT 1
                FROM (FROM query_table(whole_log_table) LIMIT 10000) GROUP BY user_id HAVING max_by(ts, pos) > min(ts))) THEN 0 END)) AS wanted
    ) AS steps
    HAVING count_if(ts > previous) = 0 AND count_if(ts < previous) >= 3
), skipped AS (SELECT CAST(NULL AS STRING) AS problem)
SELECT min(problem) FROM query_table(if(applies, 'applied', 'skipped'));

-- The users whom that leaves no train row stay in train whole.
CREATE OR REPLACE TEMP MACRO sqlsplit_copies_back_to_train(whole_log_table, outcomes_table, duplicates_table, applies := true) AS TABLE
WITH applied AS (
    WITH short AS (
        SELECT pos, user_id, outcome
        FROM query_table(whole_log_table) SEMI JOIN query_table(duplicates_table) USING (user_id) LEFT JOIN query_table(outcomes_table) USING (pos)
        QUALIFY count(CASE WHEN outcome IS NULL THEN 1 END) OVER (PARTITION BY user_id) = 0
    )
    SELECT pos, outcome FROM query_table(outcomes_table) ANTI JOIN short USING (pos)
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- Drop those copies.
CREATE OR REPLACE TEMP MACRO sqlsplit_copies_dropped(outcomes_table, duplicates_table, applies := true) AS TABLE
WITH applied AS (
    SELECT pos, outcome FROM query_table(outcomes_table) ANTI JOIN query_table(duplicates_table) USING (pos)
    UNION ALL
    SELECT pos, outcome FROM query_table(duplicates_table)
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- The copies of a scored row that are in train, context or an earlier part.
CREATE OR REPLACE TEMP MACRO sqlsplit_copies_duplicates(cleaned_table, outcomes_table) AS TABLE
WITH scored AS (
    SELECT user_id, item_id, ts, bool_or(outcome = 'test') AS in_test
    FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos)
    WHERE outcome IN ('validation', 'test')
    GROUP BY user_id, item_id, ts
)
SELECT
    pos, user_id,
    CASE WHEN in_test OR outcome = 'context' THEN 'duplicate' ELSE 'validation_duplicate' END AS outcome
FROM query_table(cleaned_table) INNER JOIN scored USING (user_id, item_id, ts) LEFT JOIN query_table(outcomes_table) USING (pos)
WHERE outcome IS NULL OR outcome = 'context'
    OR outcome = 'validation_context' OR (in_test AND outcome LIKE 'validation%');

-- Drop the users whom that leaves no context.
CREATE OR REPLACE TEMP MACRO sqlsplit_copies_no_fold_in(whole_log_table, outcomes_table, duplicates_table, held_table, applies := true) AS TABLE
WITH applied AS (
    WITH short AS (
        SELECT pos, user_id, outcome
        FROM query_table(whole_log_table) SEMI JOIN query_table(duplicates_table) USING (user_id) LEFT JOIN query_table(outcomes_table) USING (pos)
        QUALIFY count(CASE WHEN outcome LIKE '%context' THEN 1 END) OVER (PARTITION BY user_id) = 0
    )
    SELECT pos, outcome FROM query_table(outcomes_table) ANTI JOIN short USING (pos)
    UNION ALL
    SELECT pos, CASE WHEN users.outcome = 'test' THEN 'short_user' ELSE 'validation_short_user' END AS outcome
    FROM short INNER JOIN query_table(held_table) AS users USING (user_id)
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- Drop the users whom that leaves no train row.
CREATE OR REPLACE TEMP MACRO sqlsplit_copies_no_train(whole_log_table, outcomes_table, duplicates_table, applies := true) AS TABLE
WITH applied AS (
    WITH short AS (
        SELECT pos, user_id, outcome
        FROM query_table(whole_log_table) SEMI JOIN query_table(duplicates_table) USING (user_id) LEFT JOIN query_table(outcomes_table) USING (pos)
        QUALIFY count(CASE WHEN outcome IS NULL THEN 1 END) OVER (PARTITION BY user_id) = 0
    )
    SELECT pos, outcome FROM query_table(outcomes_table) ANTI JOIN short USING (pos)
    UNION ALL
    SELECT pos, 'short_user' AS outcome FROM short
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- Each row, with a seeded draw.
CREATE OR REPLACE TEMP MACRO sqlsplit_draw_rows(events_with_rest_table, _seed) AS TABLE
WITH repeated AS (
    SELECT user_id, item_id
    FROM query_table(events_with_rest_table)
    GROUP BY user_id, item_id, sqlsplit_time_key(ts)
    HAVING count(*) > 1
),
numbered AS (
    SELECT pos, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, sqlsplit_time_key(ts) ORDER BY ts, rest, pos) - 1 AS occurrence
    FROM query_table(events_with_rest_table) SEMI JOIN repeated USING (user_id, item_id)
)
SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(
    ':', 'row', _seed, length(CAST(sqlsplit_id_key(user_id) AS STRING)),
    sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), coalesce(occurrence, 0)
)), 1, 15) AS BIGINT) AS draw
FROM query_table(events_with_rest_table) LEFT JOIN numbered USING (pos);

-- Only these rows can be a user's last ones.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_candidates(events_table, cleaned_table, _session, applies := true) AS TABLE
WITH applied AS (
    WITH users AS (
        SELECT min_by(pos, (ts, tie)) AS first_pos
        FROM query_table(events_table)
        GROUP BY user_id
    ),
    if_session AS (
        SELECT *
        FROM query_table(events_table)
        WHERE (user_id, session_id) IN (SELECT user_id, session_id FROM query_table(cleaned_table) WHERE is_eligible IS TRUE)
            OR pos IN (SELECT first_pos FROM users)
    ),
    if_no_session AS (
        SELECT *
        FROM query_table(events_table)
        WHERE is_eligible IS TRUE
            OR pos IN (SELECT first_pos FROM users)
    )
    FROM query_table(if(_session IS NOT NULL, 'if_session', 'if_no_session'))
)
FROM query_table(if(applies, 'applied', events_table));

-- Hold out all that a user did from their first target on.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_from_targets_on(events_table, cleaned_table, outcomes_table, _session, applies := true) AS TABLE
WITH applied AS (
    WITH starts AS (
        SELECT
            user_id,
            min((ts, tie)) AS held_from,
            min(CASE WHEN outcome = 'test' THEN (ts, tie) END) AS test_from
        FROM query_table(events_table) INNER JOIN query_table(outcomes_table) USING (pos)
        WHERE outcome IN ('validation', 'test')
        GROUP BY user_id
    ),
    if_session AS (
        WITH placed AS (
            SELECT
                pos, user_id,
                first_value((ts, tie)) OVER (
                    PARTITION BY user_id, session_id ORDER BY (ts, tie) DESC
                ) AS place
            FROM query_table(cleaned_table)
        )
        SELECT pos, CASE WHEN place >= test_from THEN 'test' ELSE 'validation' END AS outcome
        FROM placed INNER JOIN starts USING (user_id)
        WHERE place >= held_from
    ),
    if_no_session AS (
        WITH placed AS (
            SELECT
                pos, user_id,
                (ts, tie) AS place
            FROM query_table(cleaned_table)
        )
        SELECT pos, CASE WHEN place >= test_from THEN 'test' ELSE 'validation' END AS outcome
        FROM placed INNER JOIN starts USING (user_id)
        WHERE place >= held_from
    )
    FROM query_table(if(_session IS NOT NULL, 'if_session', 'if_no_session'))
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- Such a row is context if a scored row of its user follows, and else it is dropped.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_place(cleaned_table, outcomes_table, applies := true) AS TABLE
WITH applied AS (
    WITH held AS (
        SELECT pos, user_id, outcome, (ts, tie) AS place
        FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos)
    ),
    ends AS (SELECT user_id, max(place) AS last_scored FROM held WHERE outcome IN ('validation', 'test') GROUP BY user_id)
    SELECT
        pos,
        CASE outcome
            WHEN 'test_aside' THEN CASE WHEN place < last_scored THEN 'context' ELSE 'after_target' END
            WHEN 'validation_aside' THEN CASE WHEN place < last_scored THEN 'validation_context' ELSE 'validation_after_target' END
            ELSE outcome
        END AS outcome
    FROM held LEFT JOIN ends USING (user_id)
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- Mark the held-out rows that cannot be scored.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_set_aside(cleaned_table, outcomes_table, applies := true) AS TABLE
WITH applied AS (
    SELECT
        pos,
        CASE WHEN outcome IN ('validation', 'test') AND is_eligible IS NOT TRUE THEN concat(outcome, '_aside') ELSE outcome END AS outcome
    FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos)
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- How many rows each user and each item has to spare.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_counts(events_table, _k, _min_user_rows, _min_item_rows) AS TABLE
SELECT user_id, NULL AS item_id, count(*) - coalesce(_min_user_rows, _k, 1) AS spare, 0 AS rounds_done
FROM query_table(events_table)
GROUP BY user_id
UNION ALL
SELECT NULL, item_id, count(*) - coalesce(_min_item_rows, _k, 1), 0
FROM query_table(events_table)
GROUP BY item_id;

-- Drop the rows of the users and items that went.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_outcomes(events_table, recounts_table) AS TABLE
WITH users AS (SELECT user_id FROM query_table(recounts_table) WHERE spare IS NULL AND user_id IS NOT NULL),
items AS (SELECT item_id FROM query_table(recounts_table) WHERE spare IS NULL AND item_id IS NOT NULL)
SELECT pos, 'k_core' AS outcome FROM query_table(events_table) INNER JOIN users USING (user_id)
UNION ALL
SELECT pos, 'k_core' FROM query_table(events_table) INNER JOIN items USING (item_id) ANTI JOIN users USING (user_id);

-- Go round until every user and item that is left has enough rows.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_recounts(events_table, counts_table, _rounds) AS TABLE
WITH RECURSIVE recounts AS (
    SELECT * FROM query_table(counts_table)
    UNION ALL (
        WITH item_losses AS (
            SELECT item_id, count(*) AS lost
            FROM query_table(events_table) SEMI JOIN (SELECT user_id FROM recounts WHERE spare < 0) AS going USING (user_id)
            GROUP BY item_id
        ),
        items AS (
            SELECT
                item_id,
                spare - coalesce(lost, 0) AS spare,
                spare < CASE WHEN _rounds IS NULL THEN coalesce(lost, 0) ELSE 0 END AS goes,
                rounds_done
            FROM recounts LEFT JOIN item_losses USING (item_id)
            WHERE item_id IS NOT NULL AND spare IS NOT NULL
        ),
        user_losses AS (
            SELECT user_id, count(*) AS lost
            FROM query_table(events_table) SEMI JOIN (SELECT item_id FROM items WHERE goes) AS going USING (item_id)
            GROUP BY user_id
        ),
        recounted AS (
            SELECT
                user_id,
                NULL AS item_id,
                CASE WHEN spare >= 0 THEN spare - coalesce(lost, 0) END AS spare,
                rounds_done + 1 AS rounds_done
            FROM recounts LEFT JOIN user_losses USING (user_id)
            WHERE user_id IS NOT NULL AND spare IS NOT NULL
            UNION ALL
            SELECT NULL, item_id, CASE WHEN NOT goes THEN spare END, rounds_done + 1 FROM items
        )
        SELECT * FROM recounted WHERE EXISTS (SELECT 1 FROM recounts WHERE spare < 0)
            AND coalesce(rounds_done <= _rounds, true)
    )
)
SELECT * FROM recounts;

-- Give every row of a session the outcome of the row that stood for it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_all_rows(cleaned_table, outcomes_table, applies := true) AS TABLE
WITH applied AS (
    WITH sessions AS (
        SELECT user_id, session_id, outcome FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos)
    )
    SELECT pos, outcome FROM query_table(cleaned_table) INNER JOIN sessions USING (user_id, session_id)
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- Drop the rows in a window whose session began before it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_cut_short(events_table, outcomes_table, applies := true) AS TABLE
WITH applied AS (
    WITH starts AS (
        SELECT pos, outcome, first_value(outcome) OVER (PARTITION BY user_id, session_id ORDER BY ts) AS began_in
        FROM query_table(events_table) LEFT JOIN query_table(outcomes_table) USING (pos)
    )
    SELECT
        pos,
        CASE
            WHEN outcome = began_in OR outcome NOT IN ('validation', 'test') THEN outcome
            WHEN outcome = 'test' THEN 'straddling'
            ELSE 'validation_straddling'
        END AS outcome
    FROM starts
    WHERE outcome IS NOT NULL
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- Each row, with the time that decides its side of a cut.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_ends(events_table, _straddle, applies := true) AS TABLE
WITH applied AS (
    WITH if_straddle_cut AS (
        SELECT *, ts AS session_end
        FROM query_table(events_table)
    ),
    if_straddle_later AS (
        SELECT *, max(ts) OVER (PARTITION BY user_id, session_id) AS session_end
        FROM query_table(events_table)
    )
    FROM query_table(if(_straddle = 'cut', 'if_straddle_cut', 'if_straddle_later'))
)
FROM query_table(if(applies, 'applied', events_table));

-- Let each session's first row stand for it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_first_rows(events_with_rest_table, applies := true) AS TABLE
WITH applied AS (
    SELECT *
    FROM query_table(events_with_rest_table)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY ts, item_id, rest, pos) = 1
)
FROM query_table(if(applies, 'applied', events_with_rest_table));

-- Let each session's last row stand for it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_last_rows(events_table, applies := true) AS TABLE
WITH applied AS (
    SELECT *
    FROM query_table(events_table)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY (ts, tie) DESC) = 1
)
FROM query_table(if(applies, 'applied', events_table));

-- Only rows at the first time of a user's part can be tied with an earlier part.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_at_first_times(events_table, outcomes_table, applies := true, otherwise := NULL) AS TABLE
WITH applied AS (
    WITH times AS MATERIALIZED (
        SELECT user_id, min(ts) AS ts FROM query_table(events_table) INNER JOIN query_table(outcomes_table) USING (pos) GROUP BY user_id, outcome
    )
    SELECT * FROM query_table(events_table) SEMI JOIN times USING (user_id, ts)
)
FROM query_table(if(applies, 'applied', otherwise));

-- Only rows at the time of a scored row can be tied with it.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_at_scored_times(cleaned_table, outcomes_table, applies := true) AS TABLE
WITH applied AS (
    WITH times AS MATERIALIZED (
        SELECT user_id, ts FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos) WHERE outcome IN ('validation', 'test')
    )
    SELECT * FROM query_table(cleaned_table) SEMI JOIN times USING (user_id, ts)
)
FROM query_table(if(applies, 'applied', cleaned_table));

-- Only rows at one time can be tied, or copies.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_at_shared_times(
    whole_log_table, events_table, outcomes_table, _n, _validation, _checks_ties, applies := true, otherwise := NULL
) AS TABLE
WITH applied AS (
    WITH doubt AS (
        SELECT _checks_ties AND (
            _validation > 0
            OR NOT EXISTS (SELECT 1 FROM (FROM query_table(whole_log_table) LIMIT 10000) GROUP BY user_id HAVING max_by(ts, pos) > min(ts))
            OR 3 * ((SELECT count(*) FROM query_table(events_table) WHERE pos >= 0) - count(*)) > count(*) FILTER (WHERE outcome = 'test') / _n
        ) AS any_item
        FROM query_table(outcomes_table)
    ),
    shared AS (
        SELECT user_id, ts, CASE WHEN NOT (FROM doubt) THEN item_id END AS copied
        FROM query_table(events_table)
        WHERE pos >= 0
        GROUP BY ALL
        HAVING count(*) > 1
    )
    SELECT entries.*
    FROM query_table(events_table) AS entries INNER JOIN shared USING (user_id, ts)
    WHERE copied IS NULL OR copied = item_id
)
FROM query_table(if(applies, 'applied', otherwise));

-- Only rows at a user's last few times can be held out. A blank row at their first time stands for the rest.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_last_times(events_table, _n, _validation) AS TABLE
WITH bounds AS MATERIALIZED (
    SELECT
        user_id,
        min(ts) AS first_ts,
        CASE
            WHEN _n + _validation = 1 THEN max(ts)
            WHEN _n + _validation > 1000 THEN min(ts)
            ELSE max(ts, CAST(least(greatest(_n + _validation, 1), 1000) AS BIGINT))[-1]
        END AS since
    FROM query_table(events_table)
    GROUP BY user_id
)
SELECT * EXCLUDE (since, matches)
FROM (
    SELECT *, coalesce(ts >= since, error('a value is missing')) AS matches
    FROM query_table(events_table) INNER JOIN (SELECT user_id, since FROM bounds) AS starts USING (user_id)
) AS joined
WHERE matches
UNION ALL BY NAME
SELECT user_id, first_ts AS ts, -1 AS pos FROM bounds WHERE first_ts < since;

-- Rank only a user's rows after the later of two guessed times that a count confirms.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_late_rows(events_table, sizes_table) AS TABLE
WITH spans AS (
    SELECT user_id, CAST(min(ts) AS DOUBLE) AS first_ts, CAST(max(ts) AS DOUBLE) AS last_ts
    FROM query_table(events_table)
    GROUP BY user_id
),
guesses AS MATERIALIZED (
    SELECT
        user_id,
        held_rows,
        first_ts,
        last_ts - (last_ts - first_ts) * 1.25 * held_rows / row_count AS near,
        last_ts - (last_ts - first_ts) * 2 * held_rows / row_count AS far
    FROM spans INNER JOIN query_table(sizes_table) USING (user_id)
),
confirmed AS (
    SELECT user_id, count_if(CAST(ts AS DOUBLE) >= near) AS after_near, count(*) AS after_far
FROM (
    SELECT *, coalesce(CAST(ts AS DOUBLE) >= far, error('a value is missing')) AS matches
    FROM query_table(events_table) INNER JOIN guesses USING (user_id)
) AS joined
WHERE matches
    GROUP BY user_id
),
bounds AS MATERIALIZED (
    SELECT user_id, CASE WHEN after_near >= held_rows THEN near WHEN after_far >= held_rows THEN far ELSE first_ts END AS since
    FROM guesses LEFT JOIN confirmed USING (user_id)
)
SELECT * EXCLUDE (since, matches)
FROM (
    SELECT *, coalesce(CAST(ts AS DOUBLE) >= since, error('a value is missing')) AS matches
    FROM query_table(events_table) INNER JOIN bounds USING (user_id)
) AS joined
WHERE matches;

-- The one or two short ranges of time in which the cuts lie, each with the rows that come after it.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_ranges_of_cuts(events_table, span_table, sizes_table) AS TABLE
WITH extent AS (
    SELECT
        CAST(min(ts) AS DOUBLE) AS origin,
        greatest(CAST(max(ts) AS DOUBLE) - CAST(min(ts) AS DOUBLE), 1e-9) / 1023 AS width
    FROM query_table(events_table)
),
counted AS (
    SELECT
        coalesce(TRY_CAST((CAST(ts AS DOUBLE) - origin) / width AS SMALLINT), 0) AS bucket,
        count(*) AS size, min(ts) AS smallest, max(ts) AS largest
    FROM query_table(events_table) CROSS JOIN extent
    GROUP BY 1
),
ranges AS (
    SELECT
        this.bucket, this.smallest, this.largest,
        CAST(sum(earlier.size) - this.size + 1 AS BIGINT) AS low,
        CAST(sum(earlier.size) AS BIGINT) AS high
    FROM counted AS this INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
    GROUP BY this.bucket, this.smallest, this.largest, this.size
)
SELECT bucket, smallest, largest, row_count - high AS later_rows
FROM ranges CROSS JOIN query_table(span_table) CROSS JOIN query_table(sizes_table)
WHERE row_count + 1 - test_rows BETWEEN low AND high OR row_count + 1 - held_rows BETWEEN low AND high
LIMIT 2;

-- A small number sorts faster than text.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_ranked_users(users_table) AS TABLE
SELECT user_id, CAST(ROW_NUMBER() OVER (ORDER BY user_order) AS UINTEGER) AS user_order FROM query_table(users_table);

-- The time at which each row's session starts, from one sort.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_starts_in_one_sort(events_table, _gap) AS TABLE
WITH pauses AS (
    SELECT *, coalesce(user_id <> lag(user_id) OVER () OR ts - lag(ts) OVER () > _gap, true) AS opens
    FROM (SELECT pos, user_id, ts FROM query_table(events_table) ORDER BY user_id ASC, ts ASC) AS sorted
)
SELECT pos, user_id, opens, last_value(CASE WHEN opens THEN ts END IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS started
FROM pauses;

-- Rank only the times in those ranges.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_times_near_cuts(events_table, ranges_table) AS TABLE
SELECT ts, later_rows + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY ts DESC) AS row_rank
FROM (
    SELECT *, coalesce(ts BETWEEN smallest AND largest, error('a value is missing')) AS matches
    FROM query_table(events_table) CROSS JOIN query_table(ranges_table)
) AS joined
WHERE matches;

-- Hold out what draws below the shares.
CREATE OR REPLACE TEMP MACRO sqlsplit_stable_items(draws_table, _test, _validation, applies := true, otherwise := NULL) AS TABLE
WITH applied AS (
    WITH scaled AS (SELECT item_id, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM query_table(draws_table))
    SELECT item_id, CASE WHEN share < CAST(_test AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
    FROM scaled
    WHERE share < CAST(_test + _validation AS DOUBLE)
)
FROM query_table(if(applies, 'applied', otherwise));

-- Hold out what draws below the shares.
CREATE OR REPLACE TEMP MACRO sqlsplit_stable_rows(draws_table, _test, _validation, applies := true, otherwise := NULL) AS TABLE
WITH applied AS (
    WITH scaled AS (SELECT pos, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM query_table(draws_table))
    SELECT pos, CASE WHEN share < CAST(_test AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
    FROM scaled
    WHERE share < CAST(_test + _validation AS DOUBLE)
)
FROM query_table(if(applies, 'applied', otherwise));

-- Hold out what draws below the shares.
CREATE OR REPLACE TEMP MACRO sqlsplit_stable_users(draws_table, _test, _validation, applies := true, otherwise := NULL) AS TABLE
WITH applied AS (
    WITH scaled AS (SELECT user_id, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM query_table(draws_table))
    SELECT user_id, CASE WHEN share < CAST(_test AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
    FROM scaled
    WHERE share < CAST(_test + _validation AS DOUBLE)
)
FROM query_table(if(applies, 'applied', otherwise));

-- The moment to score in each user's window.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_chosen(held_table, _target, _seed) AS TABLE
WITH if_target_all AS (
    SELECT user_id, outcome, max(moment) AS target_moment
    FROM query_table(held_table)
    GROUP BY user_id, outcome
),
if_target_first AS (
    SELECT user_id, outcome, min(moment) AS target_moment
    FROM query_table(held_table)
    GROUP BY user_id, outcome
),
if_target_random AS (
    SELECT user_id, outcome, moment AS target_moment
    FROM query_table(held_table)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, outcome ORDER BY moment)
        = 1 + CAST('0x' || substr(md5(concat_ws(
            ':', 'target', _seed, sqlsplit_id_key(user_id), min(sqlsplit_time_key(ts)) OVER (PARTITION BY user_id, outcome)
        )), 1, 15) AS BIGINT) % count(*) OVER (PARTITION BY user_id, outcome)
)
FROM query_table(CASE
    WHEN _target IN ('all', 'last', 'last_session') THEN 'if_target_all'
    WHEN _target IN ('first', 'first_session') THEN 'if_target_first'
    WHEN _target = 'random' THEN 'if_target_random'
END);

-- The rows in the held-out windows.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_held(cleaned_table, outcomes_table) AS TABLE
SELECT *, create_sort_key((ts, tie), 'ASC NULLS LAST') AS moment
FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos)
WHERE outcome IN ('validation', 'test');

-- Score the rows at that moment.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_scored(held_table, chosen_table, outcomes_table, applies := true) AS TABLE
WITH applied AS (
    SELECT
        pos,
        CASE
            WHEN moment = target_moment THEN outcome
            WHEN outcome = 'test' AND moment < target_moment THEN 'context'
            WHEN outcome = 'test' THEN 'after_target'
            WHEN moment < target_moment THEN 'validation_context'
            ELSE 'validation_after_target'
        END AS outcome
    FROM query_table(held_table) INNER JOIN query_table(chosen_table) USING (user_id, outcome)
    UNION ALL
    SELECT pos, outcome FROM query_table(outcomes_table) WHERE outcome NOT IN ('validation', 'test')
)
FROM query_table(if(applies, 'applied', outcomes_table));

-- All rows of a session count as of the moment of its last.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_sessions(held_table, applies := true) AS TABLE
WITH applied AS (
    SELECT
        pos, user_id, outcome,
        first_value(moment) OVER (PARTITION BY user_id, outcome, session_id ORDER BY moment DESC) AS moment
    FROM query_table(held_table)
)
FROM query_table(if(applies, 'applied', held_table));

-- The rows at one time that pick_targets has parted.
CREATE OR REPLACE TEMP MACRO sqlsplit_ties_among_candidates(candidates_table, targets_table, outcomes_table) AS TABLE
WITH judged AS (
    SELECT pos, user_id, item_id, ts, coalesce(outcome, part) AS outcome
    FROM query_table(candidates_table) SEMI JOIN query_table(targets_table) USING (user_id, ts) LEFT JOIN query_table(outcomes_table) USING (pos)
)
SELECT *
FROM judged INNER JOIN (
    SELECT user_id, ts, bool_or(outcome = 'test') AS decides_test
    FROM judged
    GROUP BY user_id, ts
    HAVING min(outcome) < max(outcome) AND min(item_id) < max(item_id) AND bool_or(outcome IN ('validation', 'test'))
) AS mixed USING (user_id, ts);

-- The users with different rows at one time, one of which is a repeat in some order of them.
CREATE OR REPLACE TEMP MACRO sqlsplit_ties_among_repeats(events_with_rest_table) AS TABLE
WITH moments AS (
    SELECT user_id, item_id, rest, DENSE_RANK() OVER (PARTITION BY user_id ORDER BY ts) AS moment
    FROM (FROM query_table(events_with_rest_table) LIMIT (SELECT CASE WHEN NOT (NOT EXISTS (SELECT 1
        FROM (FROM query_table(events_with_rest_table) LIMIT 10000) GROUP BY user_id HAVING max_by(ts, pos) > min(ts))) THEN 0 END)) AS wanted
)
SELECT user_id
FROM moments
WINDOW at_once AS (PARTITION BY user_id, moment)
QUALIFY (min((item_id, rest)) OVER at_once < max((item_id, rest)) OVER at_once)
    AND count(*) OVER (PARTITION BY user_id, item_id ORDER BY moment RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) > 1;

-- The rows at one time that a protocol has parted.
CREATE OR REPLACE TEMP MACRO sqlsplit_ties_parted(cleaned_table, outcomes_table) AS TABLE
WITH beside AS (
    SELECT pos, user_id, item_id, ts, coalesce(outcome, 'train') AS outcome
    FROM query_table(cleaned_table) LEFT JOIN query_table(outcomes_table) USING (pos)
)
SELECT *
FROM beside INNER JOIN (
    SELECT user_id, ts, bool_or(outcome = 'test') AS decides_test
    FROM beside
    GROUP BY user_id, ts
    HAVING min(outcome) < max(outcome) AND min(item_id) < max(item_id) AND bool_or(outcome IN ('validation', 'test'))
) AS mixed USING (user_id, ts);

-- Move validation's cut.
CREATE OR REPLACE TEMP MACRO sqlsplit_validation_on_train(
    _boundary, cuts_table, events_table, _quantile, _validation, _validation_min_rows, applies := true
) AS TABLE
WITH applied AS (
    WITH earlier AS (
        SELECT ts
        FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
        WHERE if(_boundary = 'test', NOT ts >= test_cut, NOT ts > test_cut)
        QUALIFY count(*) OVER (PARTITION BY user_id) >= _validation_min_rows
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY -ts) AS row_rank FROM earlier
    ),
    found AS (
        SELECT max(ts) AS validation_cut
        FROM ranked CROSS JOIN (SELECT count(*) AS row_count FROM earlier) AS counted
        WHERE if(NOT _quantile, row_rank = ceil(row_count * _validation), row_rank = 1 + ceil((row_count - 1) * _validation))
    )
    SELECT test_cut, found.validation_cut FROM query_table(cuts_table) CROSS JOIN found
)
FROM query_table(if(applies, 'applied', cuts_table));
