-- Generated from the templates in sql/ by `python -m sqlsplit.macros`. Do not edit.
--
-- The macros of sqlsplit 0.2.0 for the DuckDB CLI, 1.4.4 or later. See docs/sql.md.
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
--   dedup           Keep one row for each user and item.
--   drop_repeats    Remove a row whose item is that of the user's previous row.
--   k_core          Remove users and items with too few rows, again and again, until none is left.
--   sessionize      Add the column session_id, numbered from 0 across the log.
--   drop_cold       Drop scored rows whose user, or else whose item, is not in train.
--   drop_seen       Drop scored rows whose item the user has in train, or in their history.
--   train_k_core    Take the k-core of train alone, so that no held-out row decides what is in it.
--   pick_targets    Score fewer of each user's scored rows, chosen after the other filters.
--   audit           Count what train gives away about the scored rows.
--   history         Each scored user's rows before their first scored row: by user, then in time order.
--   sequences       The part's rows, each with its `target_id` and the user's earlier items as `history`.
--   negatives       The part's rows, each with its `target_id` and a list of `negatives`.
--   queries         A task's queries, each with its history and any candidates.
--   baseline        Lists from train and each query's own history.
--   score           Each query's metrics, at each k.
--   evaluate        Each metric's mean over the queries.
--   fingerprint     A short digest of each part's users, items and times, whatever their order or format.
--
-- Names that start with sqlsplit_ are private, and may change. The rules are easier to read in the
-- folders beside this file: start with README.md.

-- Arguments: what each kind accepts, and its value.

CREATE OR REPLACE TEMP MACRO sqlsplit_require(problem) AS
    CASE WHEN problem IS NOT NULL THEN error('sqlsplit: ' || problem) ELSE true END;

CREATE OR REPLACE TEMP MACRO sqlsplit_must(label, x, wanted, fits) AS
    CASE WHEN fits IS NOT TRUE THEN concat(label, ' must be ', wanted, ', not ', coalesce(CAST(x AS STRING), 'NULL'), '.') END;

CREATE OR REPLACE TEMP MACRO sqlsplit_number(x) AS TRY_CAST(CAST(x AS STRING) AS DECIMAL(38, 9));

CREATE OR REPLACE TEMP MACRO sqlsplit_whole(x) AS TRY_CAST(sqlsplit_number(x) AS BIGINT);

-- A float means its shortest spelling.
CREATE OR REPLACE TEMP MACRO sqlsplit_share(x) AS TRY_CAST(CAST(x AS STRING) AS DECIMAL(23, 22));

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
        epoch_us(try_strptime(rpad(replace(iso.day, '-', ''), 8, '1'), ['%Y%m%d', '%GW%V%u'])) // 1000000
            * CASE WHEN iso.day <> '' THEN 1 END
            + ('0' || iso.hour)::INT * 3600 + ('0' || iso.minute)::INT * 60 + ('0' || iso.second)::INT
            - CAST(iso.sign || '1' AS INTEGER)
                * (('0' || iso.zone_hour)::INT * 3600 + ('0' || iso.zone_minute)::INT * 60 + ('0' || iso.zone_second)::INT)
            + CAST('0.' || iso.fraction || '0' AS DECIMAL(10, 9)),
        0.000001 * CASE
            WHEN regexp_full_match(CAST(x AS STRING), '(?i)[^:]*(:[\d:.]+( UTC| GMT| Z)?)?\s*')
                THEN epoch_us(TRY_CAST(CAST(x AS STRING) AS TIMESTAMP))
            WHEN regexp_matches(CAST(x AS STRING), ':[\d.]+( ?(Z|(UTC|GMT)?[+-]\d\d(:?\d\d){0,2})| \w+/[\w/+-]+)\s*$')
                THEN epoch_us(TRY_CAST(CAST(x AS STRING) AS TIMESTAMPTZ))
        END
    )
)[1];

CREATE OR REPLACE TEMP MACRO sqlsplit_is_whole(x, least) AS sqlsplit_whole(x) >= least AND sqlsplit_whole(x) = sqlsplit_number(x);

CREATE OR REPLACE TEMP MACRO sqlsplit_is_share(x, least) AS sign(sqlsplit_share(x)) >= least AND sqlsplit_share(x) < 1;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_duration(x, least) AS sign(coalesce(sqlsplit_number(x), sqlsplit_duration(x))) >= least;

CREATE OR REPLACE TEMP MACRO sqlsplit_has_unit(x, least) AS sqlsplit_number(x) IS NULL AND sign(sqlsplit_duration(x)) >= least;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_instant(x, least) AS coalesce(sqlsplit_number(x), sqlsplit_instant(x)) IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_flag(x, least) AS typeof(x) = 'BOOLEAN';

-- An argument of two kinds, if it is of this one, and else NULL. Once it has been checked, what is no number
-- is a duration with a unit, which is far quicker to bind than its parser.
CREATE OR REPLACE TEMP MACRO sqlsplit_if_whole(x, least) AS CASE WHEN sqlsplit_is_whole(x, least) THEN x END;

CREATE OR REPLACE TEMP MACRO sqlsplit_if_share(x, least) AS CASE WHEN sqlsplit_is_share(x, least) THEN x END;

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

-- The frame around every rule: number the input and find its keys.

CREATE OR REPLACE TEMP MACRO sqlsplit_is_float(x) AS typeof(x) IN ('FLOAT', 'DOUBLE');

CREATE OR REPLACE TEMP MACRO sqlsplit_is_dated(type) AS prefix(type, 'TIMESTAMP') OR type = 'DATE';

CREATE OR REPLACE TEMP MACRO sqlsplit_present(x) AS
    CASE WHEN sqlsplit_is_float(x) AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL ELSE x END;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_number(type) AS
    regexp_matches(type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$');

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

-- The order of a user's rows, for any tie rule: `tie` has a seed only if ties are hashed, and nothing else
-- if they go by the input. It is a sort key, since DuckDB 1.4 gets min and max of a wide struct wrong in a window.
CREATE OR REPLACE TEMP MACRO sqlsplit_recency(user_id, item_id, ts, tie, pos) AS CASE
    WHEN typeof(tie) = typeof({'seed': NULL::BIGINT}) THEN create_sort_key(ts, 'ASC NULLS LAST', pos, 'ASC NULLS LAST')
    ELSE create_sort_key(struct_pack(
        by_time := ts,
        by_draw := CASE WHEN tie['seed'] IS NOT NULL THEN
            CAST('0x' || substr(md5(concat_ws(
                ':', 'tie', tie['seed'], length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts)
            )), 1, 15) AS BIGINT)
        END,
        by_columns := tie,
        by_position := pos
    ), 'ASC NULLS LAST')
END;

CREATE OR REPLACE TEMP MACRO sqlsplit_tie_columns(ties) AS
    CASE WHEN typeof(ties) = 'VARCHAR[]' THEN TRY_CAST(ties AS STRING[]) ELSE [] END;

-- How well the column `c` serves as the key `given`: 0 if it is that, and 1 to 3 if it has a usual name
-- for the default key `usual` and is not `named` as another.
CREATE OR REPLACE TEMP MACRO sqlsplit_fit(c, given, usual, named) AS CASE
    WHEN lower(c) = lower(given) THEN 0
    WHEN list_contains(named, lower(c)) THEN NULL
    ELSE TRY_CAST(left(split_part(CASE usual
        WHEN 'user_id' THEN
            ' userid:1 user:2 uid:2 useridx:2 userindex:2'
            || ' userkey:2 reviewerid:2 visitorid:2 customerid:2 clientid:2'
            || ' memberid:2 customer:3 visitor:3 reviewer:3 username:3'
            || ' accountid:3 playerid:3'
        WHEN 'item_id' THEN
            ' itemid:1 item:2 iid:2 itemidx:2 itemindex:2'
            || ' itemkey:2 movieid:2 productid:2 articleid:2 asin:2'
            || ' businessid:2 bookid:2 trackid:2 songid:2 videoid:2'
            || ' venueid:2 locationid:2 poiid:2 gameid:2 appid:2'
            || ' animeid:2 recipeid:2 newsid:2 stockcode:2 isbn:2'
            || ' sku:2 parentasin:3 artistid:3 contentid:3 gmapid:3'
            || ' movie:3 product:3 article:3 book:3 track:3'
            || ' song:3'
        WHEN 'timestamp' THEN
            ' timestamp:1 unixreviewtime:2 unixtime:2 unixtimestamp:2 eventtime:2'
            || ' eventtimestamp:2 datetime:2 time:2 ts:2 tstamp:2'
            || ' timems:2 timestampms:2 utctime:2 utctimestamp:2 checkintime:2'
            || ' date:3 createdat:3 invoicedate:3 orderdate:3 eventdate:3'
            || ' tdat:3 reviewtime:3'
    END, ' ' || regexp_replace(lower(c), ':(token|float)\s*$|[\x00-/:-`{-\x7f]', '', 'g') || ':', 2), 1) AS INTEGER)
END;

CREATE OR REPLACE TEMP MACRO sqlsplit_unknown(names, label, name) AS
    CASE WHEN NOT list_contains(list_transform(names, lambda each: lower(each)), coalesce(lower(name), '')) THEN concat(
        label, ' := ''', name, ''' is not a column. The columns are ', array_to_string(names, ', '), '.'
    ) END;

CREATE OR REPLACE TEMP MACRO sqlsplit_unfound(names, label, name, found) AS CASE
    WHEN found IS NULL THEN sqlsplit_unknown(names, label, name)
    WHEN found[1]['fit'] = found[2]['fit']
        THEN concat(label, ' could be ''', found[1]['name'], ''' or ''', found[2]['name'], '''. Choose one.')
END;

-- The source with each row's position, unless `problem` or one of its own is raised. `adds` lists
-- the columns that it must not have.
CREATE OR REPLACE TEMP MACRO sqlsplit_input(
    source, rule, labelled, adds, user_col, item_col, time_col, ties, tie_seed, missing, time_unit,
    needs_time, session_col, eligible_col, per_col, relevance_col, problem
) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_schema AS (
    SELECT
        list_sort(list({'fit': user_fit, 'name': column_name, 'type': column_type}) FILTER (user_fit >= 0)) AS user_found,
        list_sort(list({'fit': item_fit, 'name': column_name, 'type': column_type}) FILTER (item_fit >= 0)) AS item_found,
        list_sort(list({'fit': time_fit, 'name': column_name, 'type': column_type}) FILTER (time_fit >= 0)) AS time_found,
        list(column_name) AS names
    FROM (
        SELECT
            sqlsplit_fit(
                column_name, user_col, user_col, [lower(user_col), lower(item_col), lower(time_col)]
            ) AS user_fit,
            sqlsplit_fit(
                column_name, item_col, item_col, [lower(user_col), lower(item_col), lower(time_col)]
            ) AS item_fit,
            sqlsplit_fit(
                column_name, time_col, time_col, [lower(user_col), lower(item_col), lower(time_col)]
            ) AS time_fit,
            column_name, column_type
        FROM (DESCRIBE sqlsplit_source)
    )
),
sqlsplit_checked AS MATERIALIZED (
    SELECT sqlsplit_require(coalesce(
        problem,
        sqlsplit_must('tie_seed', tie_seed, 'a whole number', sqlsplit_is_whole(tie_seed, -9223372036854775807)),
        sqlsplit_must('missing', missing, '''drop'' or ''error''', CAST(missing AS STRING) IN ('drop', 'error')),
        sqlsplit_must(
            'time_unit', time_unit, '''s'', ''ms'', ''us'' or ''ns''',
            coalesce(CAST(time_unit AS STRING), 's') IN ('s', 'ms', 'us', 'ns')
        ),
        rule || ' adds the column ' || lower(list_filter(names, lambda each: list_contains(adds || ['sqlsplit_pos'], lower(each)))[1])
            || ', and the source has one. Rename it in a view.',
        CASE WHEN labelled AND sqlsplit_unknown(names, '', 'split') IS NOT NULL
            THEN rule || ' takes what a protocol macro returns, and the source has no split column.'
        END,
        sqlsplit_unfound(names, 'user_col', user_col, user_found),
        sqlsplit_unfound(names, 'item_col', item_col, item_found),
        CASE WHEN needs_time OR time_col <> 'timestamp' OR time_found IS NOT NULL
            THEN sqlsplit_unfound(names, 'time_col', time_col, time_found)
        END,
        CASE WHEN NOT (sqlsplit_is_dated(time_found[1]['type']) OR sqlsplit_is_number(time_found[1]['type'])) THEN concat(
            'The time column ''', time_found[1]['name'], ''' holds ', replace(time_found[1]['type'], 'VARCHAR', 'text'),
            ', which would not sort as times. Make it a number or a timestamp in a view, with CAST or strptime.'
        ) END,
        sqlsplit_must(
            'ties', ties, '''input'', ''hash'' or a list of columns',
            typeof(ties) = 'VARCHAR[]' OR CAST(ties AS STRING) IN ('input', 'hash')
        ),
        CASE WHEN len(sqlsplit_tie_columns(ties)) > 4 THEN 'A macro takes at most 4 tie columns.' END,
        CASE WHEN len(sqlsplit_tie_columns(ties)) >= 1 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[1]) END,
        CASE WHEN len(sqlsplit_tie_columns(ties)) >= 2 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[2]) END,
        CASE WHEN len(sqlsplit_tie_columns(ties)) >= 3 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[3]) END,
        CASE WHEN len(sqlsplit_tie_columns(ties)) >= 4 THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[4]) END,
        CASE WHEN session_col IS NOT NULL THEN sqlsplit_unknown(names, 'session', CAST(session_col AS STRING)) END,
        CASE WHEN eligible_col IS NOT NULL THEN sqlsplit_unknown(names, 'eligible', CAST(eligible_col AS STRING)) END,
        CASE WHEN per_col IS NOT NULL THEN sqlsplit_unknown(names, 'per', CAST(per_col AS STRING)) END,
        CASE WHEN relevance_col IS NOT NULL THEN sqlsplit_unknown(names, 'relevance', CAST(relevance_col AS STRING)) END
    )) AS passed
    FROM sqlsplit_schema
)
FROM (SELECT *, row_number() OVER () - 1 AS sqlsplit_pos FROM sqlsplit_source)
WHERE (SELECT passed FROM sqlsplit_checked);

-- The keys of every row. Of the columns that a pattern picks, the first takes the name. So one that
-- is absent is 0, the query binds, and the plain message above is what the caller sees. A time is one
-- number, of the type of `scale`: dates and timestamps become seconds since 1970. If ties go by the input,
-- `tie` has the short type that sqlsplit_recency looks for. Such types are picked by struct_extract, whose
-- result has the type of the field that it names; CASE would give all its branches one type.
CREATE OR REPLACE TEMP MACRO sqlsplit_keyed(
    rows_table, part_col, user_col, item_col, time_col, ties, tie_seed, session_col, eligible_col, per_col, relevance_col
) AS TABLE
WITH sqlsplit_candidates AS (
    SELECT
        sqlsplit_pos AS pos,
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, user_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 0 OR c = 'sqlsplit_absent') AS 'user 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, user_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 1 OR c = 'sqlsplit_absent') AS 'user 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, user_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 2 OR c = 'sqlsplit_absent') AS 'user 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, user_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 3 OR c = 'sqlsplit_absent') AS 'user 3 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, item_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 0 OR c = 'sqlsplit_absent') AS 'item 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, item_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 1 OR c = 'sqlsplit_absent') AS 'item 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, item_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 2 OR c = 'sqlsplit_absent') AS 'item 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, item_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 3 OR c = 'sqlsplit_absent') AS 'item 3 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, time_col, time_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 0 OR c = 'sqlsplit_absent') AS 'time 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, time_col, time_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 1 OR c = 'sqlsplit_absent') AS 'time 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, time_col, time_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 2 OR c = 'sqlsplit_absent') AS 'time 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, time_col, time_col, [lower(user_col), lower(item_col), lower(time_col)]
        ) = 3 OR c = 'sqlsplit_absent') AS 'time 3 \0',
        COLUMNS(lambda c: lower(c) = lower(part_col) OR c = 'sqlsplit_absent') AS part_value,
        COLUMNS(lambda c: lower(c) = lower(session_col) OR c = 'sqlsplit_absent') AS session_value,
        COLUMNS(lambda c: lower(c) = lower(eligible_col) OR c = 'sqlsplit_absent') AS eligible_value,
        COLUMNS(lambda c: lower(c) = lower(per_col) OR c = 'sqlsplit_absent') AS per_value,
        COLUMNS(lambda c: lower(c) = lower(relevance_col) OR c = 'sqlsplit_absent') AS relevance_value,
        COLUMNS(lambda c: lower(c) = lower('drop_reason') OR c = 'sqlsplit_null') AS reason_value,
        COLUMNS(lambda c: lower(c) = lower(if(part_col IS NULL, NULL, 'assigned')) OR c = 'sqlsplit_null') AS assigned_value,
        COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[1]) OR c = 'sqlsplit_absent') AS tie1,
        COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[2]) OR c = 'sqlsplit_absent') AS tie2,
        COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[3]) OR c = 'sqlsplit_absent') AS tie3,
        COLUMNS(lambda c: lower(c) = lower(sqlsplit_tie_columns(ties)[4]) OR c = 'sqlsplit_absent') AS tie4,
        struct_pack(*COLUMNS(lambda c: lower(c) <> 'drop_reason' AND (part_col IS NULL OR lower(c) NOT IN (part_col, 'assigned')))) AS rest
    FROM (SELECT *, CAST(0 AS BIGINT) AS sqlsplit_absent, CAST(NULL AS STRING) AS sqlsplit_null FROM query_table(rows_table))
),
sqlsplit_chosen AS (
    SELECT
        COLUMNS(lambda c: prefix(c, 'user ') AND (prefix(c, 'user 3') OR NOT suffix(c, ' sqlsplit_absent'))) AS user_value,
        COLUMNS(lambda c: prefix(c, 'item ') AND (prefix(c, 'item 3') OR NOT suffix(c, ' sqlsplit_absent'))) AS item_value,
        COLUMNS(lambda c: prefix(c, 'time ') AND (prefix(c, 'time 3') OR NOT suffix(c, ' sqlsplit_absent'))) AS time_value,
        COLUMNS('^\w+$')
    FROM sqlsplit_candidates
),
sqlsplit_typed AS (
    SELECT
        *,
        struct_extract({'whole': NULL::BIGINT, 'float': NULL::DOUBLE, 'exact': NULL::DECIMAL(38, 9)}, CASE
            WHEN sqlsplit_is_float(time_value) THEN 'float'
            WHEN regexp_matches(typeof(time_value), '^(DECIMAL|UBIGINT|U?HUGEINT|TIMESTAMP|DATE)') THEN 'exact'
            ELSE 'whole'
        END) AS scale,
        struct_extract({'true': time_value, 'false': NULL::TIMESTAMP}, CAST(suffix(typeof(time_value), '_NS') AS STRING)) AS fine_time
    FROM sqlsplit_chosen
)
SELECT
    pos,
    sqlsplit_present(user_value) AS user_id,
    sqlsplit_present(item_value) AS item_id,
    CASE
        WHEN sqlsplit_is_number(typeof(time_value)) THEN cast_to_type(sqlsplit_present(time_value), scale)
        WHEN sqlsplit_is_dated(typeof(time_value)) THEN cast_to_type(0.000000001 * CAST(CASE
            WHEN suffix(typeof(time_value), '_NS') THEN epoch_ns(fine_time)
            WHEN suffix(typeof(time_value), 'TIME ZONE') THEN CAST(epoch_us(TRY_CAST(time_value AS TIMESTAMPTZ)) AS HUGEINT) * 1000
            ELSE CAST(epoch_us(TRY_CAST(time_value AS TIMESTAMP)) AS HUGEINT) * 1000
        END AS DECIMAL(38, 0)), scale)
    END AS ts,
    sqlsplit_present(session_value) AS session_id,
    sqlsplit_present(eligible_value) AS is_eligible,
    sqlsplit_present(per_value) AS per_value,
    sqlsplit_present(relevance_value) AS grade,
    struct_extract({'true': {'seed': NULL::BIGINT}, 'false': struct_pack(
        seed := CASE WHEN CAST(ties AS STRING) = 'hash' THEN sqlsplit_whole(tie_seed) END,
        rest := CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END, tie1, tie2, tie3, tie4
    )}, CAST(CAST(ties AS STRING) IS NOT DISTINCT FROM 'input' AS STRING)) AS tie,
    rest,
    time_value,
    CAST(part_value AS STRING) AS part,
    CAST(reason_value AS STRING) AS reason,
    CAST(assigned_value AS STRING) AS assigned
FROM sqlsplit_typed;

CREATE OR REPLACE TEMP MACRO sqlsplit_is_removed(reason) AS
    coalesce(reason IN ('duplicate', 'filtered', 'k_core', 'missing_item', 'missing_time', 'missing_user', 'repeat'), false);

-- The rows that a rule sees: they have all keys, and no earlier cleaning step removed them.
CREATE OR REPLACE TEMP MACRO sqlsplit_complete(keys_table) AS TABLE
SELECT * EXCLUDE (part, reason, assigned)
FROM query_table(keys_table)
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND ts IS NOT NULL AND NOT sqlsplit_is_removed(reason);

-- The other rows. A rule that `adds_reasons` must not overwrite a drop_reason that means something else.
CREATE OR REPLACE TEMP MACRO sqlsplit_left_out(keys_table, rule, missing, adds_reasons) AS TABLE
WITH sqlsplit_left AS NOT MATERIALIZED (FROM query_table(keys_table) WHERE NOT sqlsplit_is_removed(reason))
SELECT pos, outcome, false AS earlier FROM (
    -- Drop the rows with no user, item or time, under the first that they lack.
    SELECT pos, 'missing_user' AS outcome FROM sqlsplit_left WHERE user_id IS NULL
    UNION ALL
    SELECT pos, 'missing_item' FROM sqlsplit_left WHERE item_id IS NULL AND user_id IS NOT NULL
    UNION ALL
    SELECT pos, 'missing_time' FROM sqlsplit_left WHERE ts IS NULL AND user_id IS NOT NULL AND item_id IS NOT NULL
)
WHERE sqlsplit_require(CASE WHEN missing = 'error' THEN concat(
    'Row ', pos + 1, ' has no ', substr(outcome, 9), '. missing := ''drop'' would drop it.'
) END)
UNION ALL
SELECT pos, reason, true
FROM query_table(keys_table)
WHERE reason IS NOT NULL AND CASE WHEN sqlsplit_is_removed(reason) THEN true WHEN adds_reasons THEN sqlsplit_require(
    rule || ' adds the column drop_reason, and the source has one that holds ''' || reason
        || ''', which is no reason of a cleaning step. Rename it in a view, or mark rows to drop as ''filtered''.'
) ELSE false END;

CREATE OR REPLACE TEMP MACRO sqlsplit_parts(keys_table) AS TABLE
FROM query_table(keys_table)
WHERE (
    SELECT sqlsplit_require(
        'The split column holds ''' || min(coalesce(part, 'NULL')) || ''', which is none of train, validation, test, context, dropped.'
    )
    FROM query_table(keys_table)
    WHERE coalesce(part, '') NOT IN ('train', 'validation', 'test', 'context', 'dropped')
);

-- The rows of a split that cleaning kept.
CREATE OR REPLACE TEMP MACRO sqlsplit_cleaned(parts_table) AS TABLE
FROM query_table(parts_table)
WHERE part <> 'dropped' OR (user_id IS NOT NULL AND item_id IS NOT NULL AND ts IS NOT NULL AND NOT sqlsplit_is_removed(reason));

CREATE OR REPLACE TEMP MACRO sqlsplit_clock(keys_table, time_unit) AS TABLE
SELECT struct_pack(
    ts := min(ts),
    dated := sqlsplit_is_dated(typeof(min(time_value))),
    stated := CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END,
    found := CASE WHEN count(*) = 0 THEN 1 ELSE CASE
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
) AS clock
FROM sqlsplit_complete(keys_table);

-- A source of items by query, with each row's position, user and item. A key that it lacks is `false`.
CREATE OR REPLACE TEMP MACRO sqlsplit_offer(source, user_col, item_col, per_col) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_schema AS (
    SELECT
        list_sort(list({'fit': user_fit, 'name': column_name}) FILTER (user_fit >= 0)) AS user_found,
        list_sort(list({'fit': item_fit, 'name': column_name}) FILTER (item_fit >= 0)) AS item_found
    FROM (
        SELECT
            sqlsplit_fit(
                column_name, user_col, 'user_id', [lower(user_col), lower(item_col), lower(per_col)]
            ) AS user_fit,
            sqlsplit_fit(
                column_name, item_col, 'item_id', [lower(user_col), lower(item_col), lower(per_col)]
            ) AS item_fit,
            column_name
        FROM (DESCRIBE sqlsplit_source)
    )
),
sqlsplit_candidates AS (
    SELECT
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, 'user_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 0 OR c = 'sqlsplit_absent') AS 'sqlsplit user 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, 'user_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 1 OR c = 'sqlsplit_absent') AS 'sqlsplit user 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, 'user_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 2 OR c = 'sqlsplit_absent') AS 'sqlsplit user 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, user_col, 'user_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 3 OR c = 'sqlsplit_absent') AS 'sqlsplit user 3 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, 'item_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 0 OR c = 'sqlsplit_absent') AS 'sqlsplit item 0 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, 'item_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 1 OR c = 'sqlsplit_absent') AS 'sqlsplit item 1 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, 'item_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 2 OR c = 'sqlsplit_absent') AS 'sqlsplit item 2 \0',
        COLUMNS(lambda c: sqlsplit_fit(
            c, item_col, 'item_id', [lower(user_col), lower(item_col), lower(per_col)]
        ) = 3 OR c = 'sqlsplit_absent') AS 'sqlsplit item 3 \0',
        * EXCLUDE (sqlsplit_absent)
    FROM (SELECT *, row_number() OVER () - 1 AS sqlsplit_pos, false AS sqlsplit_absent FROM sqlsplit_source)
)
SELECT
    COLUMNS(lambda c: prefix(c, 'sqlsplit user ') AND (prefix(c, 'sqlsplit user 3') OR NOT suffix(c, ' sqlsplit_absent')))
        AS sqlsplit_user,
    COLUMNS(lambda c: prefix(c, 'sqlsplit item ') AND (prefix(c, 'sqlsplit item 3') OR NOT suffix(c, ' sqlsplit_absent')))
        AS sqlsplit_item,
    COLUMNS(lambda c: NOT prefix(c, 'sqlsplit '))
FROM sqlsplit_candidates
WHERE (SELECT sqlsplit_require(coalesce(
    CASE WHEN user_found IS NOT NULL THEN sqlsplit_unfound([''], 'user_col', user_col, user_found) END,
    CASE WHEN item_found IS NOT NULL THEN sqlsplit_unfound([''], 'item_col', item_col, item_found) END
)) FROM sqlsplit_schema);

-- The results: how a rule's outcomes become what its macro returns.

-- A protocol's. A macro cannot warn, so an empty test set that no short_user row explains is an error.
CREATE OR REPLACE TEMP MACRO sqlsplit_label(rows_table, keys_table, outcomes_table, problem, rule, missing, keep_assigned) AS TABLE
WITH sqlsplit_joined AS (
    SELECT * REPLACE (CASE WHEN sqlsplit_outcome IS NULL THEN 'train' ELSE sqlsplit_assigned END AS sqlsplit_assigned)
    FROM query_table(rows_table)
    LEFT JOIN (
        SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome, outcome AS sqlsplit_assigned
        FROM query_table(outcomes_table)
        UNION ALL
        SELECT pos, outcome, NULL FROM sqlsplit_left_out(keys_table, rule, missing, true)
    ) USING (sqlsplit_pos)
)
SELECT
    COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos', 'sqlsplit_outcome', 'sqlsplit_part')),
    CASE
        WHEN sqlsplit_outcome IS NULL THEN 'train'
        WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome
        ELSE 'dropped'
    END AS split,
    CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END AS drop_reason
FROM (
    SELECT * RENAME (sqlsplit_assigned AS assigned)
    FROM (SELECT COLUMNS(lambda c: c <> 'sqlsplit_assigned' OR keep_assigned IS TRUE) FROM sqlsplit_joined)
)
WHERE (SELECT sqlsplit_require(coalesce(problem, CASE
    WHEN NOT EXISTS (FROM query_table(outcomes_table) WHERE outcome IN ('test', 'short_user'))
        AND EXISTS (FROM sqlsplit_complete(keys_table))
        THEN 'test is empty: ' || rule || ' puts no row there with these arguments.'
END)))
ORDER BY sqlsplit_pos ASC;

-- A cleaning step's. With `keep_dropped` its drop_reason takes the place of the source's.
CREATE OR REPLACE TEMP MACRO sqlsplit_keep(rows_table, keys_table, outcomes_table, problem, rule, missing, keep_dropped) AS TABLE
SELECT * EXCLUDE (sqlsplit_pos, sqlsplit_stays)
FROM (SELECT COLUMNS(lambda c: lower(c) <> 'drop_reason' OR keep_dropped IS NOT TRUE) FROM query_table(rows_table))
LEFT JOIN (
    SELECT COLUMNS(lambda c: c <> 'drop_reason' OR keep_dropped IS TRUE)
    FROM (
        SELECT pos AS sqlsplit_pos, outcome AS drop_reason, false AS sqlsplit_stays FROM query_table(outcomes_table)
        UNION ALL
        FROM sqlsplit_left_out(keys_table, rule, missing, keep_dropped IS TRUE)
    )
) USING (sqlsplit_pos)
WHERE (keep_dropped IS TRUE OR sqlsplit_stays IS NOT FALSE) AND (SELECT sqlsplit_require(problem))
ORDER BY sqlsplit_pos ASC;

CREATE OR REPLACE TEMP MACRO sqlsplit_add_sessions(rows_table, keys_table, outcomes_table, problem, rule, missing, keep_dropped) AS TABLE
WITH sqlsplit_with_sessions AS (
    FROM query_table(rows_table) LEFT JOIN (SELECT pos AS sqlsplit_pos, session_id FROM query_table(outcomes_table)) USING (sqlsplit_pos)
),
sqlsplit_nothing AS (SELECT 0 AS pos, '' AS outcome WHERE false)
FROM sqlsplit_keep('sqlsplit_with_sessions', keys_table, 'sqlsplit_nothing', problem, rule, missing, keep_dropped);

-- A filter's.
CREATE OR REPLACE TEMP MACRO sqlsplit_relabel(rows_table, keys_table, outcomes_table, problem) AS TABLE
SELECT
    COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos', 'sqlsplit_outcome', 'sqlsplit_part')),
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part['part']
        ELSE CASE
            WHEN sqlsplit_outcome IS NULL THEN 'train'
            WHEN sqlsplit_outcome IN ('validation', 'test', 'context') THEN sqlsplit_outcome
            ELSE 'dropped'
        END
    END AS split,
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part['reason']
        ELSE CASE WHEN sqlsplit_outcome NOT IN ('validation', 'test', 'context') THEN sqlsplit_outcome END
    END AS drop_reason
FROM query_table(rows_table)
INNER JOIN (SELECT pos AS sqlsplit_pos, struct_pack(part, reason) AS sqlsplit_part FROM sqlsplit_parts(keys_table)) USING (sqlsplit_pos)
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, replace(outcome, 'validation_', '') AS sqlsplit_outcome FROM query_table(outcomes_table)
) USING (sqlsplit_pos)
WHERE (SELECT sqlsplit_require(problem))
ORDER BY sqlsplit_pos ASC;

CREATE OR REPLACE TEMP MACRO sqlsplit_report(rows_table, keys_table, outcomes_table, problem) AS TABLE
FROM query_table(outcomes_table) WHERE (SELECT sqlsplit_require(problem)) ORDER BY part DESC;

CREATE OR REPLACE TEMP MACRO sqlsplit_as_it_is(rows_table, keys_table, outcomes_table, problem) AS TABLE
FROM query_table(outcomes_table) WHERE (SELECT sqlsplit_require(problem));

-- What a last stage of task/outputs.sql gives. The second branch has no row, and raises a problem if the first has none.
CREATE OR REPLACE TEMP MACRO sqlsplit_ordered(rows_table, keys_table, outcomes_table, problem) AS TABLE
WITH sqlsplit_passed AS MATERIALIZED (SELECT sqlsplit_require(problem))
SELECT COLUMNS(lambda c: c NOT IN ('sqlsplit_first', 'sqlsplit_second') AND NOT prefix(c, 'sqlsplit_absent'))
FROM (
    FROM query_table(outcomes_table) WHERE (FROM sqlsplit_passed)
    UNION ALL BY NAME
    SELECT NULL AS sqlsplit_first WHERE NOT (FROM sqlsplit_passed)
)
ORDER BY sqlsplit_first ASC, sqlsplit_second ASC;

CREATE OR REPLACE TEMP MACRO sqlsplit_log_sessions(events_table, _session) AS TABLE
SELECT concat(
    'session=', "_session", ' is missing in ', count(*), ' rows. Fill it in, or filter those rows out with where.'
) AS problem
FROM query_table(events_table)
WHERE session_id IS NULL
HAVING count(*) > 0;

CREATE OR REPLACE TEMP MACRO sqlsplit_log_eligible(events_table, _eligible) AS TABLE
SELECT concat(
    'eligible=', "_eligible", ' holds ', typeof(is_eligible), ', not true and false. Make such a column with derive, or in a view.'
) AS problem
FROM (SELECT is_eligible FROM query_table(events_table) LIMIT 1) AS first_row
WHERE upper(typeof(is_eligible)) <> 'BOOLEAN';

-- Let each session's last row stand for it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_last_rows(events_table) AS TABLE
SELECT *
FROM query_table(events_table)
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos) DESC) = 1;

-- Only these rows can be a user's last ones.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_candidates(events_table, cleaned_table, _session) AS TABLE
SELECT * FROM (
    WITH users AS (
        SELECT min_by(pos, sqlsplit_recency(user_id, item_id, ts, tie, pos)) AS first_pos
        FROM query_table(events_table)
        GROUP BY user_id
    )
    SELECT *
    FROM query_table(events_table)
    WHERE is_eligible IS TRUE
        OR pos IN (SELECT first_pos FROM users)
) WHERE "_session" IS NULL
UNION ALL
SELECT * FROM (
    WITH users AS (
        SELECT min_by(pos, sqlsplit_recency(user_id, item_id, ts, tie, pos)) AS first_pos
        FROM query_table(events_table)
        GROUP BY user_id
    )
    SELECT *
    FROM query_table(events_table)
    WHERE (user_id, session_id) IN (SELECT user_id, session_id FROM query_table(cleaned_table) WHERE is_eligible IS TRUE)
        OR pos IN (SELECT first_pos FROM users)
) WHERE "_session" IS NOT NULL;

-- Only rows at a user's last few times can be held out. Their first time shows that there are more.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_last_times(events_table, _n, _validation) AS TABLE
WITH bounds AS MATERIALIZED (
    SELECT
        user_id,
        min(ts) AS first_ts,
        CASE
            WHEN "_n" + "_validation" = 1 THEN max(ts)
            WHEN "_n" + "_validation" > 1000 THEN min(ts)
            ELSE max(ts, CAST(least(greatest("_n" + "_validation", 1), 1000) AS BIGINT))[-1]
        END AS since
    FROM query_table(events_table)
    GROUP BY user_id
)
SELECT * EXCLUDE (first_ts, since, matches)
FROM (
    SELECT *, coalesce(ts >= since OR ts = first_ts, error('a value is missing')) AS matches
    FROM query_table(events_table) INNER JOIN bounds USING (user_id)
) AS joined
WHERE matches;

-- Hold out each user's last rows.
CREATE OR REPLACE TEMP MACRO sqlsplit_leave_last_out(events_table, _n, _short_users, _validation) AS TABLE
SELECT * FROM (
    WITH users AS (
        SELECT user_id, count(*) AS row_count
        FROM query_table(events_table)
        GROUP BY user_id
    ),
    latest AS (
        SELECT
            pos, user_id,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos) DESC) AS row_rank
        FROM query_table(events_table)
        QUALIFY row_rank <= "_n" + "_validation"
    )
    SELECT
        pos,
        CASE
            WHEN row_count <= "_n" + "_validation" THEN 'short_user'
            WHEN row_rank > "_n" THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM latest INNER JOIN users USING (user_id)
) WHERE "_short_users" = 'drop'
UNION ALL
SELECT * FROM (
    WITH users AS (
        SELECT user_id, count(*) AS row_count
        FROM query_table(events_table)
        GROUP BY user_id
    ),
    latest AS (
        SELECT
            pos, user_id,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos) DESC) AS row_rank
        FROM query_table(events_table)
        QUALIFY row_rank <= "_n" + "_validation"
    )
    SELECT
        pos,
        CASE
            WHEN row_count <= "_n" + "_validation" THEN 'short_user'
            WHEN row_rank > "_n" THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM latest INNER JOIN users USING (user_id)
    WHERE row_count > "_n" + "_validation"
) WHERE "_short_users" = 'train';

-- Give every row of a session the outcome of the row that stood for it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_all_rows(cleaned_table, outcomes_table) AS TABLE
WITH sessions AS (
    SELECT user_id, session_id, outcome FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos)
)
SELECT pos, outcome FROM query_table(cleaned_table) INNER JOIN sessions USING (user_id, session_id);

-- Hold out all that a user did from their first target on.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_from_targets_on(
    events_table, cleaned_table, outcomes_table, _session
) AS TABLE
SELECT * FROM (
    WITH starts AS (
        SELECT
            user_id,
            min(sqlsplit_recency(user_id, item_id, ts, tie, pos)) AS held_from,
            min(CASE WHEN outcome = 'test' THEN sqlsplit_recency(user_id, item_id, ts, tie, pos) END) AS test_from
        FROM query_table(events_table) INNER JOIN query_table(outcomes_table) USING (pos)
        WHERE outcome IN ('validation', 'test')
        GROUP BY user_id
    ),
    placed AS (
        SELECT
            pos, user_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS place
        FROM query_table(cleaned_table)
    )
    SELECT pos, CASE WHEN place >= test_from THEN 'test' ELSE 'validation' END AS outcome
    FROM placed INNER JOIN starts USING (user_id)
    WHERE place >= held_from
) WHERE "_session" IS NULL
UNION ALL
SELECT * FROM (
    WITH starts AS (
        SELECT
            user_id,
            min(sqlsplit_recency(user_id, item_id, ts, tie, pos)) AS held_from,
            min(CASE WHEN outcome = 'test' THEN sqlsplit_recency(user_id, item_id, ts, tie, pos) END) AS test_from
        FROM query_table(events_table) INNER JOIN query_table(outcomes_table) USING (pos)
        WHERE outcome IN ('validation', 'test')
        GROUP BY user_id
    ),
    placed AS (
        SELECT
            pos, user_id,
            first_value(sqlsplit_recency(user_id, item_id, ts, tie, pos)) OVER (
                PARTITION BY user_id, session_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos) DESC
            ) AS place
        FROM query_table(cleaned_table)
    )
    SELECT pos, CASE WHEN place >= test_from THEN 'test' ELSE 'validation' END AS outcome
    FROM placed INNER JOIN starts USING (user_id)
    WHERE place >= held_from
) WHERE "_session" IS NOT NULL;

-- Mark the held-out rows that cannot be scored.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_set_aside(cleaned_table, outcomes_table) AS TABLE
SELECT
    pos,
    CASE WHEN outcome IN ('validation', 'test') AND is_eligible IS NOT TRUE THEN concat(outcome, '_aside') ELSE outcome END AS outcome
FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos);

-- Such a row is context if a scored row of its user follows, and else it is dropped.
CREATE OR REPLACE TEMP MACRO sqlsplit_eligible_place(cleaned_table, outcomes_table) AS TABLE
WITH held AS (
    SELECT pos, user_id, outcome, sqlsplit_recency(user_id, item_id, ts, tie, pos) AS place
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
FROM held LEFT JOIN ends USING (user_id);

-- Hold out each user's last rows.
CREATE OR REPLACE TEMP MACRO leave_last_out(
    source, "n" := 1, "validation" := 0, "session" := NULL, "short_users" := 'drop',
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input',
    "tie_seed" := 0, "missing" := 'drop', "eligible" := NULL, "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'leave_last_out', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    true,
    "session", "eligible", NULL, NULL,
    coalesce(
        sqlsplit_must('n', "n", 'a whole number, 1 or more', sqlsplit_is_whole("n", 1)),
        sqlsplit_must(
            'validation', "validation", 'a whole number, 0 or more',
            sqlsplit_is_whole("validation", 0)
        ),
        sqlsplit_must(
            'short_users', "short_users", '''drop'' or ''train''',
            CAST("short_users" AS STRING) IN ('drop', 'train')
        ),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        )
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, "session", "eligible", NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_problem_1_run AS MATERIALIZED (
    FROM sqlsplit_log_sessions('sqlsplit_events', "session")
),
sqlsplit_problem_1 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_1_run' END)
),
sqlsplit_problem_2_run AS MATERIALIZED (
    FROM sqlsplit_log_eligible('sqlsplit_events', "eligible")
),
sqlsplit_problem_2 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_2_run' END)
),
sqlsplit_events_3_run AS MATERIALIZED (
    FROM sqlsplit_sessions_last_rows('sqlsplit_events')
),
sqlsplit_events_3 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_events' ELSE 'sqlsplit_events_3_run' END)
),
sqlsplit_events_4_run AS MATERIALIZED (
    FROM sqlsplit_eligible_candidates('sqlsplit_events_3', 'sqlsplit_events', "session")
),
sqlsplit_events_4 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_events_3' ELSE 'sqlsplit_events_4_run' END)
),
sqlsplit_events_5 AS MATERIALIZED (
    FROM sqlsplit_shortcuts_last_times(
        'sqlsplit_events_4', sqlsplit_whole("n"), sqlsplit_whole("validation")
    )
),
sqlsplit_outcomes_6 AS MATERIALIZED (
    FROM sqlsplit_leave_last_out(
        'sqlsplit_events_5', sqlsplit_whole("n"), "short_users", sqlsplit_whole("validation")
    )
),
sqlsplit_outcomes_7_run AS MATERIALIZED (
    FROM sqlsplit_sessions_all_rows('sqlsplit_events', 'sqlsplit_outcomes_6')
),
sqlsplit_outcomes_7 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_outcomes_6' ELSE 'sqlsplit_outcomes_7_run' END)
),
sqlsplit_outcomes_8_run AS MATERIALIZED (
    FROM sqlsplit_eligible_from_targets_on(
        'sqlsplit_events_5', 'sqlsplit_events', 'sqlsplit_outcomes_7', "session"
    )
),
sqlsplit_outcomes_8 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_7' ELSE 'sqlsplit_outcomes_8_run' END)
),
sqlsplit_outcomes_9_run AS MATERIALIZED (
    FROM sqlsplit_eligible_set_aside('sqlsplit_events', 'sqlsplit_outcomes_8')
),
sqlsplit_outcomes_9 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_8' ELSE 'sqlsplit_outcomes_9_run' END)
),
sqlsplit_outcomes_10_run AS MATERIALIZED (
    FROM sqlsplit_eligible_place('sqlsplit_events', 'sqlsplit_outcomes_9')
),
sqlsplit_outcomes_10 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_9' ELSE 'sqlsplit_outcomes_10_run' END)
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_10',
    coalesce(
        (FROM sqlsplit_problem_1),
        (FROM sqlsplit_problem_2)
    ),
    'leave_last_out', missing, "keep_assigned"
);

CREATE OR REPLACE TEMP MACRO sqlsplit_arguments_shares(_test, _validation) AS TABLE
SELECT concat(
    'test=', CAST("_test" AS DOUBLE), ' and validation=', CAST("_validation" AS DOUBLE),
    ' add up to 1 or more, which leaves no train.'
) AS problem
WHERE "_test" + "_validation" >= 1;

-- How many of each user's rows are test, and how many validation.
CREATE OR REPLACE TEMP MACRO sqlsplit_user_ratio_sizes(events_table, _test, _validation, _rounding) AS TABLE
SELECT * FROM (
    SELECT
        user_id,
        count(*) AS row_count,
        CAST(ceil(count(*) * "_test") AS BIGINT) AS test_rows,
        CAST(ceil(count(*) * "_validation") AS BIGINT) AS validation_rows
    FROM query_table(events_table)
    GROUP BY user_id
) WHERE "_rounding" = 'ceil'
UNION ALL
SELECT * FROM (
    SELECT
        user_id,
        count(*) AS row_count,
        CAST(floor(count(*) * "_test") AS BIGINT) AS test_rows,
        CAST(floor(count(*) * "_validation") AS BIGINT) AS validation_rows
    FROM query_table(events_table)
    GROUP BY user_id
) WHERE "_rounding" = 'floor'
UNION ALL
SELECT * FROM (
    SELECT
        user_id,
        count(*) AS row_count,
        CAST(round(count(*) * "_test") AS BIGINT) AS test_rows,
        CAST(round(count(*) * "_validation") AS BIGINT) AS validation_rows
    FROM query_table(events_table)
    GROUP BY user_id
) WHERE "_rounding" = 'round';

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
        test_rows + validation_rows AS held_rows,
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

-- Hold out that many of each user's last rows.
CREATE OR REPLACE TEMP MACRO sqlsplit_user_ratio_outcomes(
    events_table, sizes_table, _validation, _short_users
) AS TABLE
SELECT * FROM (
    WITH latest AS (
        SELECT
            pos, row_count, test_rows, validation_rows,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos) DESC) AS row_rank
        FROM query_table(events_table) INNER JOIN query_table(sizes_table) USING (user_id)
        QUALIFY row_rank <= test_rows + validation_rows
    )
    SELECT
        pos,
        CASE
            WHEN row_count <= test_rows + validation_rows THEN 'short_user'
            WHEN row_rank > test_rows THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM latest
) WHERE "_short_users" = 'drop'
UNION ALL
SELECT * FROM (
    WITH latest AS (
        SELECT
            pos, row_count, test_rows, validation_rows,
            ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos) DESC) AS row_rank
        FROM query_table(events_table) INNER JOIN query_table(sizes_table) USING (user_id)
        QUALIFY row_rank <= test_rows + validation_rows
    )
    SELECT
        pos,
        CASE
            WHEN row_count <= test_rows + validation_rows THEN 'short_user'
            WHEN row_rank > test_rows THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM latest
    WHERE row_count > test_rows + validation_rows
) WHERE "_short_users" = 'train';

-- Hold out the last share of each user's rows.
CREATE OR REPLACE TEMP MACRO user_ratio(
    source, "test" := CAST('0.2' AS DOUBLE), "validation" := 0, "rounding" := 'ceil',
    "short_users" := 'drop', "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0, "missing" := 'drop',
    "session" := NULL, "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'user_ratio', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    true,
    "session", NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'test', "test", 'a share above 0 and below 1', sqlsplit_is_share("test", 1)
        ),
        sqlsplit_must(
            'validation', "validation", 'a share, 0 or more and below 1',
            sqlsplit_is_share("validation", 0)
        ),
        sqlsplit_must(
            'rounding', "rounding", '''ceil'' or ''floor'' or ''round''',
            CAST("rounding" AS STRING) IN ('ceil', 'floor', 'round')
        ),
        sqlsplit_must(
            'short_users', "short_users", '''drop'' or ''train''',
            CAST("short_users" AS STRING) IN ('drop', 'train')
        ),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        )
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, "session", NULL, NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_problem_1 AS MATERIALIZED (
    FROM sqlsplit_arguments_shares(sqlsplit_share("test"), sqlsplit_share("validation"))
),
sqlsplit_problem_2_run AS MATERIALIZED (
    FROM sqlsplit_log_sessions('sqlsplit_events', "session")
),
sqlsplit_problem_2 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_2_run' END)
),
sqlsplit_events_3_run AS MATERIALIZED (
    FROM sqlsplit_sessions_last_rows('sqlsplit_events')
),
sqlsplit_events_3 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_events' ELSE 'sqlsplit_events_3_run' END)
),
sqlsplit_sizes_4 AS MATERIALIZED (
    FROM sqlsplit_user_ratio_sizes(
        'sqlsplit_events_3', sqlsplit_share("test"), sqlsplit_share("validation"), "rounding"
    )
),
sqlsplit_events_5 AS MATERIALIZED (
    FROM sqlsplit_shortcuts_late_rows('sqlsplit_events_3', 'sqlsplit_sizes_4')
),
sqlsplit_outcomes_6 AS MATERIALIZED (
    FROM sqlsplit_user_ratio_outcomes(
        'sqlsplit_events_5', 'sqlsplit_sizes_4', sqlsplit_share("validation"), "short_users"
    )
),
sqlsplit_outcomes_7_run AS MATERIALIZED (
    FROM sqlsplit_sessions_all_rows('sqlsplit_events', 'sqlsplit_outcomes_6')
),
sqlsplit_outcomes_7 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_outcomes_6' ELSE 'sqlsplit_outcomes_7_run' END)
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_7',
    coalesce(
        (FROM sqlsplit_problem_1),
        (FROM sqlsplit_problem_2)
    ),
    'user_ratio', missing, "keep_assigned"
);

-- Hold out each user's last stretch of time.
CREATE OR REPLACE TEMP MACRO sqlsplit_last_window(
    _duration, events_table, _short_users, _validation_duration
) AS TABLE
SELECT * FROM (
    WITH users AS (
        SELECT
            user_id,
            min(ts) AS first_ts,
            max(ts) - "_duration" AS test_after,
            max(ts) - "_duration" - "_validation_duration" AS train_end
        FROM query_table(events_table)
        GROUP BY user_id
    )
    SELECT
        pos,
        CASE
            WHEN first_ts > train_end THEN 'short_user'
            WHEN ts <= test_after THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM query_table(events_table) INNER JOIN users USING (user_id)
    WHERE ts > train_end
) WHERE "_short_users" = 'drop'
UNION ALL
SELECT * FROM (
    WITH users AS (
        SELECT
            user_id,
            min(ts) AS first_ts,
            max(ts) - "_duration" AS test_after,
            max(ts) - "_duration" - "_validation_duration" AS train_end
        FROM query_table(events_table)
        GROUP BY user_id
    )
    SELECT
        pos,
        CASE
            WHEN first_ts > train_end THEN 'short_user'
            WHEN ts <= test_after THEN 'validation'
            ELSE 'test'
        END AS outcome
    FROM query_table(events_table) INNER JOIN users USING (user_id)
    WHERE ts > train_end
        AND first_ts <= train_end
) WHERE "_short_users" = 'train';

-- Hold out each user's last stretch of time.
CREATE OR REPLACE TEMP MACRO last_window(
    source, "duration" := NULL, "validation_duration" := NULL, "short_users" := 'drop',
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input',
    "time_unit" := NULL, "tie_seed" := 0, "missing" := 'drop', "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'last_window', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, time_unit,
    true,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'duration', "duration",
            'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            sqlsplit_is_duration("duration", 1)
        ),
        sqlsplit_must(
            'validation_duration', "validation_duration",
            'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "validation_duration" IS NULL OR sqlsplit_is_duration("validation_duration", 1)
        ),
        sqlsplit_must(
            'short_users', "short_users", '''drop'' or ''train''',
            CAST("short_users" AS STRING) IN ('drop', 'train')
        ),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_times AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'duration', "duration")
            AS duration_value,
        sqlsplit_duration_on(clock, 'validation_duration', coalesce(CAST("validation_duration" AS STRING), '0'))
            AS validation_duration_value,
        CASE WHEN clock.dated THEN 1 END AS per_second_value
    FROM sqlsplit_clock('sqlsplit_keys', time_unit)
),
sqlsplit_outcomes_1 AS MATERIALIZED (
    FROM sqlsplit_last_window(
        CASE WHEN "duration" IS NOT NULL THEN (SELECT duration_value FROM sqlsplit_times) END,
        'sqlsplit_events', "short_users", (SELECT validation_duration_value FROM sqlsplit_times)
    )
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_1',
    NULL,
    'last_window', missing, "keep_assigned"
);

CREATE OR REPLACE TEMP MACRO sqlsplit_arguments_time_cut(
    _test, _test_duration, _cutoff, _validation, _validation_duration, _validation_cutoff,
    _validation_min_rows, _quantile, _session, _straddle, _target, _per_second
) AS TABLE
SELECT CASE
    WHEN "_test" IS NULL AND "_test_duration" IS NULL AND "_cutoff" IS NULL THEN 'time_cut needs exactly one of test and cutoff.'
    WHEN ("_test" IS NOT NULL OR "_test_duration" IS NOT NULL) AND "_cutoff" IS NOT NULL THEN concat(
        'time_cut needs exactly one of test and cutoff, not test=', coalesce(CAST(CAST("_test" AS DOUBLE) AS STRING), 'a duration'),
        ' and cutoff=', sqlsplit_time_text("_cutoff", "_per_second"), '.'
    )
    WHEN ("_validation" > 0 OR "_validation_duration" IS NOT NULL) AND "_validation_cutoff" IS NOT NULL THEN concat(
        'Give validation=', coalesce(CAST(nullif(CAST("_validation" AS DOUBLE), 0) AS STRING), 'a duration'),
        ' or validation_cutoff=', sqlsplit_time_text("_validation_cutoff", "_per_second"), ', not both.'
    )
    WHEN "_validation_min_rows" IS NOT NULL AND "_validation" = 0 THEN 'validation_min_rows needs a share as validation.'
    WHEN "_quantile" AND "_test" IS NULL THEN 'quantile needs a share as test.'
    WHEN "_session" IS NULL AND "_straddle" = 'cut' THEN 'straddle=cut needs session.'
    WHEN "_session" IS NULL AND "_target" LIKE '%session' THEN concat('target=', "_target", ' needs session.')
END AS problem;

-- How many rows there are, and from when to when.
CREATE OR REPLACE TEMP MACRO sqlsplit_time_cut_span(events_table) AS TABLE
SELECT count(*) AS row_count, min(ts) AS first_ts, max(ts) AS last_ts
FROM query_table(events_table);

-- How many of the latest rows are test, and how many are held out in all.
CREATE OR REPLACE TEMP MACRO sqlsplit_time_cut_sizes(span_table, _test, _validation) AS TABLE
SELECT ceil(row_count * "_test") AS test_rows, ceil(row_count * ("_test" + "_validation")) AS held_rows
FROM query_table(span_table);

-- How many rows lie after a given cut or a quantile, and how many are held out in all.
CREATE OR REPLACE TEMP MACRO sqlsplit_time_cut_options_sizes(
    events_table, span_table, _test, _test_duration, _cutoff, _validation, _boundary
) AS TABLE
SELECT * FROM (
    WITH later AS (
        SELECT count(*) AS test_rows
        FROM query_table(events_table) CROSS JOIN query_table(span_table)
        WHERE ts >= coalesce("_cutoff", last_ts - "_test_duration")
    )
    SELECT test_rows, test_rows + ceil(row_count * "_validation") AS held_rows
    FROM later CROSS JOIN query_table(span_table)
) WHERE "_test" IS NULL AND "_boundary" = 'test'
UNION ALL
SELECT * FROM (
    WITH later AS (
        SELECT count(*) AS test_rows
        FROM query_table(events_table) CROSS JOIN query_table(span_table)
        WHERE ts > coalesce("_cutoff", last_ts - "_test_duration")
    )
    SELECT test_rows, test_rows + ceil(row_count * "_validation") AS held_rows
    FROM later CROSS JOIN query_table(span_table)
) WHERE "_test" IS NULL AND "_boundary" = 'train'
UNION ALL
SELECT * FROM (
    SELECT 1 + ceil((row_count - 1) * "_test") AS test_rows, 1 + ceil((row_count - 1) * ("_test" + "_validation")) AS held_rows
    FROM query_table(span_table)
) WHERE "_test" IS NOT NULL;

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

-- Rank only the times in those ranges.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_times_near_cuts(events_table, ranges_table) AS TABLE
SELECT ts, later_rows + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY ts DESC) AS row_rank
FROM (
    SELECT *, coalesce(ts BETWEEN smallest AND largest, error('a value is missing')) AS matches
    FROM query_table(events_table) CROSS JOIN query_table(ranges_table)
) AS joined
WHERE matches;

-- The time at which test begins.
CREATE OR REPLACE TEMP MACRO sqlsplit_time_cut_test_cut(ranked_table, sizes_table) AS TABLE
SELECT max(ts) AS test_cut
FROM query_table(ranked_table) CROSS JOIN query_table(sizes_table)
WHERE row_rank = test_rows;

-- The given time at which test begins.
CREATE OR REPLACE TEMP MACRO sqlsplit_time_cut_options_test_cut(span_table, _test_duration, _cutoff) AS TABLE
SELECT * FROM (
    SELECT "_cutoff" AS test_cut
) WHERE "_test_duration" IS NULL
UNION ALL
SELECT * FROM (
    SELECT last_ts - "_test_duration" AS test_cut FROM query_table(span_table)
) WHERE "_test_duration" IS NOT NULL;

-- The time at which validation begins.
CREATE OR REPLACE TEMP MACRO sqlsplit_time_cut_options_validation_cut(
    cuts_table, ranked_table, sizes_table, _validation, _validation_duration, _validation_cutoff
) AS TABLE
SELECT * FROM (
    SELECT test_cut, validation_cut
    FROM query_table(cuts_table) CROSS JOIN (
        SELECT max(ts) AS validation_cut
        FROM query_table(ranked_table) CROSS JOIN query_table(sizes_table)
        WHERE row_rank = held_rows AND "_validation" > 0
    ) AS earlier
) WHERE "_validation_duration" IS NULL AND "_validation_cutoff" IS NULL
UNION ALL
SELECT * FROM (
    SELECT test_cut, "_validation_cutoff" AS validation_cut FROM query_table(cuts_table)
) WHERE "_validation_duration" IS NULL AND "_validation_cutoff" IS NOT NULL
UNION ALL
SELECT * FROM (
    SELECT test_cut, test_cut - "_validation_duration" AS validation_cut FROM query_table(cuts_table)
) WHERE "_validation_duration" IS NOT NULL;

-- Move validation's cut.
CREATE OR REPLACE TEMP MACRO sqlsplit_validation_on_train(
    _boundary, cuts_table, events_table, _quantile, _validation, _validation_min_rows
) AS TABLE
SELECT * FROM (
    WITH earlier AS (
        SELECT ts
        FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
        WHERE NOT ts >= test_cut
        QUALIFY count(*) OVER (PARTITION BY user_id) >= "_validation_min_rows"
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY -ts) AS row_rank FROM earlier
    ),
    found AS (
        SELECT max(ts) AS validation_cut
        FROM ranked CROSS JOIN (SELECT count(*) AS row_count FROM earlier) AS counted
        WHERE row_rank = ceil(row_count * "_validation")
    )
    SELECT test_cut, found.validation_cut FROM query_table(cuts_table) CROSS JOIN found
) WHERE "_boundary" = 'test' AND NOT "_quantile"
UNION ALL
SELECT * FROM (
    WITH earlier AS (
        SELECT ts
        FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
        WHERE NOT ts >= test_cut
        QUALIFY count(*) OVER (PARTITION BY user_id) >= "_validation_min_rows"
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY -ts) AS row_rank FROM earlier
    ),
    found AS (
        SELECT max(ts) AS validation_cut
        FROM ranked CROSS JOIN (SELECT count(*) AS row_count FROM earlier) AS counted
        WHERE row_rank = 1 + ceil((row_count - 1) * "_validation")
    )
    SELECT test_cut, found.validation_cut FROM query_table(cuts_table) CROSS JOIN found
) WHERE "_boundary" = 'test' AND "_quantile"
UNION ALL
SELECT * FROM (
    WITH earlier AS (
        SELECT ts
        FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
        WHERE NOT ts > test_cut
        QUALIFY count(*) OVER (PARTITION BY user_id) >= "_validation_min_rows"
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY -ts) AS row_rank FROM earlier
    ),
    found AS (
        SELECT max(ts) AS validation_cut
        FROM ranked CROSS JOIN (SELECT count(*) AS row_count FROM earlier) AS counted
        WHERE row_rank = ceil(row_count * "_validation")
    )
    SELECT test_cut, found.validation_cut FROM query_table(cuts_table) CROSS JOIN found
) WHERE "_boundary" = 'train' AND NOT "_quantile"
UNION ALL
SELECT * FROM (
    WITH earlier AS (
        SELECT ts
        FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
        WHERE NOT ts > test_cut
        QUALIFY count(*) OVER (PARTITION BY user_id) >= "_validation_min_rows"
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY -ts) AS row_rank FROM earlier
    ),
    found AS (
        SELECT max(ts) AS validation_cut
        FROM ranked CROSS JOIN (SELECT count(*) AS row_count FROM earlier) AS counted
        WHERE row_rank = 1 + ceil((row_count - 1) * "_validation")
    )
    SELECT test_cut, found.validation_cut FROM query_table(cuts_table) CROSS JOIN found
) WHERE "_boundary" = 'train' AND "_quantile";

CREATE OR REPLACE TEMP MACRO sqlsplit_log_cuts_inside(
    span_table, sizes_table, cuts_table, _validation, _validation_cutoff, _gap, _boundary,
    _per_second
) AS TABLE
WITH earliest AS (SELECT test_cut, coalesce(validation_cut, test_cut) AS validation_cut FROM query_table(cuts_table))
SELECT CASE
    WHEN test_cut NOT BETWEEN first_ts AND last_ts
        THEN concat('cutoff=', sqlsplit_time_text(test_cut, "_per_second"), ' is outside the log.')
    WHEN held_rows > row_count THEN concat(
        'validation=', CAST("_validation" AS DOUBLE), ' needs ', CAST(held_rows - row_count AS BIGINT),
        ' more rows than lie before the cut, which leaves no train.'
    )
    WHEN "_validation_cutoff" >= test_cut THEN concat(
        'validation_cutoff=', sqlsplit_time_text(validation_cut, "_per_second"),
        ' is not before the test cut at ', sqlsplit_time_text(test_cut, "_per_second"), '.'
    )
    WHEN first_ts > validation_cut - "_gap" OR (first_ts = validation_cut - "_gap" AND "_boundary" = 'test') THEN concat(
        'A cut at ', sqlsplit_time_text(validation_cut, "_per_second"),
        CASE WHEN "_gap" > 0 THEN ' with this gap' ELSE '' END, ' leaves no train.'
    )
END || concat(
    ' The log has ', row_count, ' rows from ', sqlsplit_time_text(first_ts, "_per_second"),
    ' to ', sqlsplit_time_text(last_ts, "_per_second"), '.'
) AS problem
FROM query_table(span_table) CROSS JOIN query_table(sizes_table) CROSS JOIN earliest
WHERE row_count > 0;

-- Each row, with the time that decides its side of a cut.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_ends(events_table, _straddle) AS TABLE
SELECT * FROM (
    SELECT *, max(ts) OVER (PARTITION BY user_id, session_id) AS session_end
    FROM query_table(events_table)
) WHERE "_straddle" = 'later'
UNION ALL
SELECT * FROM (
    SELECT *, ts AS session_end
    FROM query_table(events_table)
) WHERE "_straddle" = 'cut';

-- Hold out the window after each cut, and drop the gap before it.
CREATE OR REPLACE TEMP MACRO sqlsplit_time_cut_options_outcomes(
    events_table, cuts_table, _gap, _boundary, _session
) AS TABLE
SELECT * FROM (
    SELECT
        pos,
        CASE
            WHEN ts >= test_cut THEN 'test'
            WHEN ts >= test_cut - "_gap" THEN 'gap'
            WHEN ts >= validation_cut THEN 'validation'
            ELSE 'validation_gap'
        END AS outcome
    FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
    WHERE ts >= coalesce(validation_cut, test_cut) - "_gap"
) WHERE "_boundary" = 'test' AND "_session" IS NULL
UNION ALL
SELECT * FROM (
    SELECT
        pos,
        CASE
            WHEN session_end >= test_cut THEN 'test'
            WHEN ts >= test_cut - "_gap" THEN 'gap'
            WHEN session_end >= validation_cut THEN 'validation'
            ELSE 'validation_gap'
        END AS outcome
    FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
    WHERE ts >= coalesce(validation_cut, test_cut) - "_gap"
        OR session_end >= coalesce(validation_cut, test_cut)
) WHERE "_boundary" = 'test' AND "_session" IS NOT NULL
UNION ALL
SELECT * FROM (
    SELECT
        pos,
        CASE
            WHEN ts > test_cut THEN 'test'
            WHEN ts > test_cut - "_gap" THEN 'gap'
            WHEN ts > validation_cut THEN 'validation'
            ELSE 'validation_gap'
        END AS outcome
    FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
    WHERE ts > coalesce(validation_cut, test_cut) - "_gap"
) WHERE "_boundary" = 'train' AND "_session" IS NULL
UNION ALL
SELECT * FROM (
    SELECT
        pos,
        CASE
            WHEN session_end > test_cut THEN 'test'
            WHEN ts > test_cut - "_gap" THEN 'gap'
            WHEN session_end > validation_cut THEN 'validation'
            ELSE 'validation_gap'
        END AS outcome
    FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
    WHERE ts > coalesce(validation_cut, test_cut) - "_gap"
        OR session_end > coalesce(validation_cut, test_cut)
) WHERE "_boundary" = 'train' AND "_session" IS NOT NULL;

-- Drop the rows in a window whose session began before it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_cut_short(events_table, outcomes_table) AS TABLE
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
WHERE outcome IS NOT NULL;

-- The rows in the held-out windows.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_held(cleaned_table, outcomes_table) AS TABLE
SELECT *, sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment
FROM query_table(cleaned_table) INNER JOIN query_table(outcomes_table) USING (pos)
WHERE outcome IN ('validation', 'test');

-- All rows of a session count as of the moment of its last.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_sessions(held_table) AS TABLE
SELECT
    pos, user_id, outcome,
    first_value(moment) OVER (PARTITION BY user_id, outcome, session_id ORDER BY moment DESC) AS moment
FROM query_table(held_table);

-- The moment to score in each user's window.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_chosen(held_table, _target, _seed) AS TABLE
SELECT * FROM (
    SELECT user_id, outcome, max(moment) AS target_moment
    FROM query_table(held_table)
    GROUP BY user_id, outcome
) WHERE "_target" IN ('all', 'last', 'last_session')
UNION ALL
SELECT * FROM (
    SELECT user_id, outcome, min(moment) AS target_moment
    FROM query_table(held_table)
    GROUP BY user_id, outcome
) WHERE "_target" IN ('first', 'first_session')
UNION ALL
SELECT * FROM (
    SELECT user_id, outcome, moment AS target_moment
    FROM query_table(held_table)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, outcome ORDER BY moment)
        = 1 + CAST('0x' || substr(md5(concat_ws(
            ':', 'target', "_seed", sqlsplit_id_key(user_id), min(sqlsplit_time_key(ts)) OVER (PARTITION BY user_id, outcome)
        )), 1, 15) AS BIGINT) % count(*) OVER (PARTITION BY user_id, outcome)
) WHERE "_target" = 'random';

-- Score the rows at that moment.
CREATE OR REPLACE TEMP MACRO sqlsplit_targets_scored(held_table, chosen_table, outcomes_table) AS TABLE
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
SELECT pos, outcome FROM query_table(outcomes_table) WHERE outcome NOT IN ('validation', 'test');

-- Cut the whole log at one time, so that train holds nobody's future.
CREATE OR REPLACE TEMP MACRO time_cut(
    source, "test" := NULL, "cutoff" := NULL, "validation" := 0, "validation_cutoff" := NULL,
    "gap" := NULL, "boundary" := 'test', "target" := 'all', "session" := NULL, "seed" := 0,
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input',
    "time_unit" := NULL, "tie_seed" := 0, "missing" := 'drop', "eligible" := NULL,
    "straddle" := 'later', "quantile" := false, "validation_min_rows" := NULL,
    "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'time_cut', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, time_unit,
    true,
    "session", "eligible", NULL, NULL,
    coalesce(
        sqlsplit_must(
            'test', "test",
            'a share above 0 and below 1, or a duration such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "test" IS NULL OR sqlsplit_is_share("test", 1) OR sqlsplit_has_unit("test", 1)
        ),
        sqlsplit_must(
            'cutoff', "cutoff",
            'an ISO date or time such as ''2021-03-01'', or a number (a zone is +01:00 or Europe/Rome)',
            "cutoff" IS NULL OR sqlsplit_is_instant("cutoff", 0)
        ),
        sqlsplit_must(
            'validation', "validation",
            'a share, 0 or more and below 1, or a duration such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            sqlsplit_is_share("validation", 0) OR sqlsplit_has_unit("validation", 1)
        ),
        sqlsplit_must(
            'validation_cutoff', "validation_cutoff",
            'an ISO date or time such as ''2021-03-01'', or a number (a zone is +01:00 or Europe/Rome)',
            "validation_cutoff" IS NULL OR sqlsplit_is_instant("validation_cutoff", 0)
        ),
        sqlsplit_must(
            'gap', "gap",
            'a duration, 0 or more, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "gap" IS NULL OR sqlsplit_is_duration("gap", 0)
        ),
        sqlsplit_must(
            'boundary', "boundary", '''test'' or ''train''',
            CAST("boundary" AS STRING) IN ('test', 'train')
        ),
        sqlsplit_must(
            'target', "target",
            '''all'' or ''first'' or ''last'' or ''random'' or ''first_session'' or ''last_session''',
            CAST("target" AS STRING) IN ('all', 'first', 'last', 'random', 'first_session', 'last_session')
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'straddle', "straddle", '''later'' or ''cut''',
            CAST("straddle" AS STRING) IN ('later', 'cut')
        ),
        sqlsplit_must(
            'quantile', "quantile", 'True or False', sqlsplit_is_flag("quantile", 0)
        ),
        sqlsplit_must(
            'validation_min_rows', "validation_min_rows", 'a whole number, 1 or more',
            "validation_min_rows" IS NULL OR sqlsplit_is_whole("validation_min_rows", 1)
        ),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        )
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, "session", "eligible", NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_times AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'test', sqlsplit_with_unit("test"))
            AS test_duration_value,
        sqlsplit_instant_on(clock, 'cutoff', "cutoff")
            AS cutoff_value,
        sqlsplit_duration_on(clock, 'validation', sqlsplit_with_unit("validation"))
            AS validation_duration_value,
        sqlsplit_instant_on(clock, 'validation_cutoff', "validation_cutoff")
            AS validation_cutoff_value,
        sqlsplit_duration_on(clock, 'gap', coalesce(CAST("gap" AS STRING), '0'))
            AS gap_value,
        CASE WHEN clock.dated THEN 1 END AS per_second_value
    FROM sqlsplit_clock('sqlsplit_keys', time_unit)
),
sqlsplit_problem_1 AS MATERIALIZED (
    FROM sqlsplit_arguments_time_cut(
        sqlsplit_share(sqlsplit_if_share("test", 1)),
        CASE WHEN sqlsplit_with_unit("test") IS NOT NULL THEN (SELECT test_duration_value FROM sqlsplit_times) END,
        CASE WHEN "cutoff" IS NOT NULL THEN (SELECT cutoff_value FROM sqlsplit_times) END,
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0),
        CASE WHEN sqlsplit_with_unit("validation") IS NOT NULL THEN (SELECT validation_duration_value FROM sqlsplit_times) END,
        CASE WHEN "validation_cutoff" IS NOT NULL THEN (SELECT validation_cutoff_value FROM sqlsplit_times) END,
        sqlsplit_whole("validation_min_rows"), "quantile", "session", "straddle", "target",
        (SELECT per_second_value FROM sqlsplit_times)
    )
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_arguments_shares(
        sqlsplit_share(sqlsplit_if_share("test", 1)),
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0)
    )
),
sqlsplit_problem_3_run AS MATERIALIZED (
    FROM sqlsplit_log_sessions('sqlsplit_events', "session")
),
sqlsplit_problem_3 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_3_run' END)
),
sqlsplit_problem_4_run AS MATERIALIZED (
    FROM sqlsplit_log_eligible('sqlsplit_events', "eligible")
),
sqlsplit_problem_4 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_4_run' END)
),
sqlsplit_span_5 AS MATERIALIZED (
    FROM sqlsplit_time_cut_span('sqlsplit_events')
),
sqlsplit_sizes_6 AS MATERIALIZED (
    FROM sqlsplit_time_cut_sizes(
        'sqlsplit_span_5', sqlsplit_share(sqlsplit_if_share("test", 1)),
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0)
    )
    WHERE NOT "quantile" AND sqlsplit_if_share("test", 1) IS NOT NULL
),
sqlsplit_sizes_7 AS MATERIALIZED (
    FROM sqlsplit_time_cut_options_sizes(
        'sqlsplit_events', 'sqlsplit_span_5', sqlsplit_share(sqlsplit_if_share("test", 1)),
        CASE WHEN sqlsplit_with_unit("test") IS NOT NULL THEN (SELECT test_duration_value FROM sqlsplit_times) END,
        CASE WHEN "cutoff" IS NOT NULL THEN (SELECT cutoff_value FROM sqlsplit_times) END,
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0), "boundary"
    )
    WHERE sqlsplit_with_unit("test") IS NOT NULL OR "cutoff" IS NOT NULL OR "quantile"
    UNION ALL BY NAME
    FROM sqlsplit_sizes_6
    WHERE sqlsplit_with_unit("test") IS NULL AND "cutoff" IS NULL AND NOT "quantile"
),
sqlsplit_ranges_8 AS MATERIALIZED (
    FROM sqlsplit_shortcuts_ranges_of_cuts('sqlsplit_events', 'sqlsplit_span_5', 'sqlsplit_sizes_7')
),
sqlsplit_ranked_9 AS MATERIALIZED (
    FROM sqlsplit_shortcuts_times_near_cuts('sqlsplit_events', 'sqlsplit_ranges_8')
),
sqlsplit_cuts_10 AS MATERIALIZED (
    FROM sqlsplit_time_cut_test_cut('sqlsplit_ranked_9', 'sqlsplit_sizes_7')
    WHERE sqlsplit_if_share("test", 1) IS NOT NULL
),
sqlsplit_cuts_11 AS MATERIALIZED (
    FROM sqlsplit_time_cut_options_test_cut(
        'sqlsplit_span_5',
        CASE WHEN sqlsplit_with_unit("test") IS NOT NULL THEN (SELECT test_duration_value FROM sqlsplit_times) END,
        CASE WHEN "cutoff" IS NOT NULL THEN (SELECT cutoff_value FROM sqlsplit_times) END
    )
    WHERE sqlsplit_with_unit("test") IS NOT NULL OR "cutoff" IS NOT NULL
    UNION ALL BY NAME
    FROM sqlsplit_cuts_10
    WHERE sqlsplit_with_unit("test") IS NULL AND "cutoff" IS NULL
),
sqlsplit_cuts_12 AS MATERIALIZED (
    FROM sqlsplit_time_cut_options_validation_cut(
        'sqlsplit_cuts_11', 'sqlsplit_ranked_9', 'sqlsplit_sizes_7',
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0),
        CASE WHEN sqlsplit_with_unit("validation") IS NOT NULL THEN (SELECT validation_duration_value FROM sqlsplit_times) END,
        CASE WHEN "validation_cutoff" IS NOT NULL THEN (SELECT validation_cutoff_value FROM sqlsplit_times) END
    )
),
sqlsplit_cuts_13 AS MATERIALIZED (
    FROM sqlsplit_validation_on_train(
        "boundary", 'sqlsplit_cuts_12', 'sqlsplit_events', "quantile",
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0),
        sqlsplit_whole("validation_min_rows")
    )
    WHERE "validation_min_rows" IS NOT NULL
    UNION ALL BY NAME
    FROM sqlsplit_cuts_12
    WHERE "validation_min_rows" IS NULL
),
sqlsplit_problem_14 AS MATERIALIZED (
    FROM sqlsplit_log_cuts_inside(
        'sqlsplit_span_5', 'sqlsplit_sizes_7', 'sqlsplit_cuts_13',
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0),
        CASE WHEN "validation_cutoff" IS NOT NULL THEN (SELECT validation_cutoff_value FROM sqlsplit_times) END,
        (SELECT gap_value FROM sqlsplit_times), "boundary",
        (SELECT per_second_value FROM sqlsplit_times)
    )
),
sqlsplit_events_15 AS NOT MATERIALIZED (
    FROM sqlsplit_sessions_ends('sqlsplit_events', "straddle")
    WHERE "session" IS NOT NULL
    UNION ALL BY NAME
    FROM sqlsplit_events
    WHERE "session" IS NULL
),
sqlsplit_outcomes_16 AS MATERIALIZED (
    FROM sqlsplit_time_cut_options_outcomes(
        'sqlsplit_events_15', 'sqlsplit_cuts_13', (SELECT gap_value FROM sqlsplit_times),
        "boundary", "session"
    )
),
sqlsplit_outcomes_17_run AS MATERIALIZED (
    FROM sqlsplit_sessions_cut_short('sqlsplit_events_15', 'sqlsplit_outcomes_16')
    WHERE "straddle" <> 'later'
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_16
    WHERE "straddle" = 'later'
),
sqlsplit_outcomes_17 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_outcomes_16' ELSE 'sqlsplit_outcomes_17_run' END)
),
sqlsplit_outcomes_18_run AS MATERIALIZED (
    FROM sqlsplit_eligible_set_aside('sqlsplit_events', 'sqlsplit_outcomes_17')
),
sqlsplit_outcomes_18 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_17' ELSE 'sqlsplit_outcomes_18_run' END)
),
sqlsplit_held_19 AS MATERIALIZED (
    FROM sqlsplit_targets_held('sqlsplit_events', 'sqlsplit_outcomes_18')
    WHERE "target" <> 'all'
),
sqlsplit_held_20 AS MATERIALIZED (
    FROM sqlsplit_targets_sessions('sqlsplit_held_19')
    WHERE "target" NOT IN ('all', 'first', 'last', 'random')
    UNION ALL BY NAME
    FROM sqlsplit_held_19
    WHERE "target" IN ('all', 'first', 'last', 'random')
),
sqlsplit_chosen_21 AS MATERIALIZED (
    FROM sqlsplit_targets_chosen('sqlsplit_held_20', "target", sqlsplit_whole("seed"))
    WHERE "target" <> 'all'
),
sqlsplit_outcomes_22 AS MATERIALIZED (
    FROM sqlsplit_targets_scored('sqlsplit_held_20', 'sqlsplit_chosen_21', 'sqlsplit_outcomes_18')
    WHERE "target" <> 'all'
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_18
    WHERE "target" = 'all'
),
sqlsplit_outcomes_23_run AS MATERIALIZED (
    FROM sqlsplit_eligible_place('sqlsplit_events', 'sqlsplit_outcomes_22')
),
sqlsplit_outcomes_23 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_22' ELSE 'sqlsplit_outcomes_23_run' END)
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_23',
    coalesce(
        (FROM sqlsplit_problem_1),
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_3),
        (FROM sqlsplit_problem_4),
        (FROM sqlsplit_problem_14)
    ),
    'time_cut', missing, "keep_assigned"
);

-- This fold's windows.
CREATE OR REPLACE TEMP MACRO sqlsplit_rolling_cuts(
    events_table, _folds, _fold, _horizon, _step, _end, _validation
) AS TABLE
SELECT * FROM (
    WITH ending AS (
        SELECT
            max(ts) - ("_folds" - 1 - "_fold") * "_horizon" AS test_end
        FROM query_table(events_table)
    )
    SELECT test_end - "_horizon" AS test_cut, test_end, test_end - "_horizon" - "_validation" AS validation_cut
    FROM ending
) WHERE "_step" IS NULL AND "_end" IS NULL
UNION ALL
SELECT * FROM (
    WITH ending AS (
        SELECT
            "_end" - ("_folds" - 1 - "_fold") * "_horizon" AS test_end
    )
    SELECT test_end - "_horizon" AS test_cut, test_end, test_end - "_horizon" - "_validation" AS validation_cut
    FROM ending
) WHERE "_step" IS NULL AND "_end" IS NOT NULL
UNION ALL
SELECT * FROM (
    WITH ending AS (
        SELECT
            max(ts) - ("_folds" - 1 - "_fold") * "_step" AS test_end
        FROM query_table(events_table)
    )
    SELECT test_end - "_horizon" AS test_cut, test_end, test_end - "_horizon" - "_validation" AS validation_cut
    FROM ending
) WHERE "_step" IS NOT NULL AND "_end" IS NULL
UNION ALL
SELECT * FROM (
    WITH ending AS (
        SELECT
            "_end" - ("_folds" - 1 - "_fold") * "_step" AS test_end
    )
    SELECT test_end - "_horizon" AS test_cut, test_end, test_end - "_horizon" - "_validation" AS validation_cut
    FROM ending
) WHERE "_step" IS NOT NULL AND "_end" IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_log_fold_has_train(
    events_table, cuts_table, _folds, _fold, _gap, _boundary, _per_second
) AS TABLE
WITH span AS (SELECT min(ts) AS first_ts, max(ts) AS last_ts FROM query_table(events_table)),
train AS (SELECT validation_cut - "_gap" AS train_end FROM query_table(cuts_table))
SELECT concat(
    'folds=', "_folds", ' with these windows and this gap leaves fold ', "_fold",
    ' no train: it would end at ', sqlsplit_time_text(train_end, "_per_second"),
    ', and the log runs from ', sqlsplit_time_text(first_ts, "_per_second"),
    ' to ', sqlsplit_time_text(last_ts, "_per_second"), '.'
) AS problem
FROM span CROSS JOIN train
WHERE train_end < first_ts OR (train_end = first_ts AND "_boundary" = 'test');

-- Hold out the windows, and drop what lies outside them and train.
CREATE OR REPLACE TEMP MACRO sqlsplit_rolling_outcomes(
    events_table, cuts_table, _folds, _fold, _end, _validation, _gap, _train_window, _boundary
) AS TABLE
SELECT * FROM (
    SELECT
        pos,
        CASE
            WHEN ts < validation_cut - "_gap" THEN 'outside_window'
            WHEN ts >= test_end AND "_fold" < "_folds" - 1 THEN 'outside_window'
            WHEN ts >= test_cut THEN 'test'
            WHEN ts >= test_cut - "_gap" THEN 'gap'
            WHEN ts >= validation_cut THEN 'validation'
            ELSE 'validation_gap'
        END AS outcome
    FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
    WHERE ts >= validation_cut - "_gap"
        OR ts < validation_cut - "_gap" - "_train_window"
) WHERE "_end" IS NULL AND "_boundary" = 'test'
UNION ALL
SELECT * FROM (
    SELECT
        pos,
        CASE
            WHEN ts <= validation_cut - "_gap" THEN 'outside_window'
            WHEN ts > test_end THEN 'outside_window'
            WHEN ts > test_cut THEN 'test'
            WHEN ts > test_cut - "_gap" THEN 'gap'
            WHEN ts > validation_cut THEN 'validation'
            ELSE 'validation_gap'
        END AS outcome
    FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
    WHERE ts > validation_cut - "_gap"
        OR ts <= validation_cut - "_gap" - "_train_window"
) WHERE "_boundary" = 'train'
UNION ALL
SELECT * FROM (
    SELECT
        pos,
        CASE
            WHEN ts < validation_cut - "_gap" THEN 'outside_window'
            WHEN ts >= test_end THEN 'outside_window'
            WHEN ts >= test_cut THEN 'test'
            WHEN ts >= test_cut - "_gap" THEN 'gap'
            WHEN ts >= validation_cut THEN 'validation'
            ELSE 'validation_gap'
        END AS outcome
    FROM query_table(events_table) CROSS JOIN query_table(cuts_table)
    WHERE ts >= validation_cut - "_gap"
        OR ts < validation_cut - "_gap" - "_train_window"
) WHERE "_end" IS NOT NULL AND "_boundary" = 'test';

-- Cut the log at several times, oldest first; the last test window ends with the log.
CREATE OR REPLACE TEMP MACRO rolling(
    source, "folds" := NULL, "horizon" := NULL, "step" := NULL, "train_window" := NULL,
    "gap" := NULL, "target" := 'all', "seed" := 0, "fold" := 0, "user_col" := 'user_id',
    "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input', "time_unit" := NULL,
    "tie_seed" := 0, "missing" := 'drop', "end" := NULL, "validation" := NULL, "eligible" := NULL,
    "boundary" := 'train', "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'rolling', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, time_unit,
    true,
    NULL, "eligible", NULL, NULL,
    coalesce(
        sqlsplit_must(
            'folds', "folds", 'a whole number, 1 or more', sqlsplit_is_whole("folds", 1)
        ),
        sqlsplit_must(
            'horizon', "horizon",
            'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            sqlsplit_is_duration("horizon", 1)
        ),
        sqlsplit_must(
            'step', "step",
            'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "step" IS NULL OR sqlsplit_is_duration("step", 1)
        ),
        sqlsplit_must(
            'train_window', "train_window",
            'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "train_window" IS NULL OR sqlsplit_is_duration("train_window", 1)
        ),
        sqlsplit_must(
            'gap', "gap",
            'a duration, 0 or more, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "gap" IS NULL OR sqlsplit_is_duration("gap", 0)
        ),
        sqlsplit_must(
            'target', "target", '''all'' or ''first'' or ''last'' or ''random''',
            CAST("target" AS STRING) IN ('all', 'first', 'last', 'random')
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'end', "end",
            'an ISO date or time such as ''2021-03-01'', or a number (a zone is +01:00 or Europe/Rome)',
            "end" IS NULL OR sqlsplit_is_instant("end", 0)
        ),
        sqlsplit_must(
            'validation', "validation",
            'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "validation" IS NULL OR sqlsplit_is_duration("validation", 1)
        ),
        sqlsplit_must(
            'boundary', "boundary", '''test'' or ''train''',
            CAST("boundary" AS STRING) IN ('test', 'train')
        ),
        sqlsplit_must(
            'fold', "fold", 'a whole number, 0 or more', sqlsplit_is_whole("fold", 0)
        ),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        ),
        sqlsplit_must('fold', fold, concat('below ', "folds"), sqlsplit_whole(fold) < sqlsplit_whole("folds"))
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, "eligible", NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_times AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'horizon', "horizon")
            AS horizon_value,
        sqlsplit_duration_on(clock, 'step', "step")
            AS step_value,
        sqlsplit_duration_on(clock, 'train_window', "train_window")
            AS train_window_value,
        sqlsplit_duration_on(clock, 'gap', coalesce(CAST("gap" AS STRING), '0'))
            AS gap_value,
        sqlsplit_instant_on(clock, 'end', "end")
            AS end_value,
        sqlsplit_duration_on(clock, 'validation', coalesce(CAST("validation" AS STRING), '0'))
            AS validation_value,
        CASE WHEN clock.dated THEN 1 END AS per_second_value
    FROM sqlsplit_clock('sqlsplit_keys', time_unit)
),
sqlsplit_problem_1_run AS MATERIALIZED (
    FROM sqlsplit_log_eligible('sqlsplit_events', "eligible")
),
sqlsplit_problem_1 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_1_run' END)
),
sqlsplit_cuts_2 AS MATERIALIZED (
    FROM sqlsplit_rolling_cuts(
        'sqlsplit_events', sqlsplit_whole("folds"), sqlsplit_whole("fold"),
        CASE WHEN "horizon" IS NOT NULL THEN (SELECT horizon_value FROM sqlsplit_times) END,
        CASE WHEN "step" IS NOT NULL THEN (SELECT step_value FROM sqlsplit_times) END,
        CASE WHEN "end" IS NOT NULL THEN (SELECT end_value FROM sqlsplit_times) END,
        (SELECT validation_value FROM sqlsplit_times)
    )
),
sqlsplit_problem_3 AS MATERIALIZED (
    FROM sqlsplit_log_fold_has_train(
        'sqlsplit_events', 'sqlsplit_cuts_2', sqlsplit_whole("folds"), sqlsplit_whole("fold"),
        (SELECT gap_value FROM sqlsplit_times), "boundary",
        (SELECT per_second_value FROM sqlsplit_times)
    )
),
sqlsplit_outcomes_4 AS MATERIALIZED (
    FROM sqlsplit_rolling_outcomes(
        'sqlsplit_events', 'sqlsplit_cuts_2', sqlsplit_whole("folds"), sqlsplit_whole("fold"),
        CASE WHEN "end" IS NOT NULL THEN (SELECT end_value FROM sqlsplit_times) END,
        (SELECT validation_value FROM sqlsplit_times), (SELECT gap_value FROM sqlsplit_times),
        CASE WHEN "train_window" IS NOT NULL THEN (SELECT train_window_value FROM sqlsplit_times) END,
        "boundary"
    )
),
sqlsplit_outcomes_5_run AS MATERIALIZED (
    FROM sqlsplit_eligible_set_aside('sqlsplit_events', 'sqlsplit_outcomes_4')
),
sqlsplit_outcomes_5 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_4' ELSE 'sqlsplit_outcomes_5_run' END)
),
sqlsplit_held_6 AS MATERIALIZED (
    FROM sqlsplit_targets_held('sqlsplit_events', 'sqlsplit_outcomes_5')
    WHERE "target" <> 'all'
),
sqlsplit_chosen_7 AS MATERIALIZED (
    FROM sqlsplit_targets_chosen('sqlsplit_held_6', "target", sqlsplit_whole("seed"))
    WHERE "target" <> 'all'
),
sqlsplit_outcomes_8 AS MATERIALIZED (
    FROM sqlsplit_targets_scored('sqlsplit_held_6', 'sqlsplit_chosen_7', 'sqlsplit_outcomes_5')
    WHERE "target" <> 'all'
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_5
    WHERE "target" = 'all'
),
sqlsplit_outcomes_9_run AS MATERIALIZED (
    FROM sqlsplit_eligible_place('sqlsplit_events', 'sqlsplit_outcomes_8')
),
sqlsplit_outcomes_9 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_8' ELSE 'sqlsplit_outcomes_9_run' END)
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_9',
    coalesce(
        (FROM sqlsplit_problem_1),
        (FROM sqlsplit_problem_3)
    ),
    'rolling', missing, "keep_assigned"
);

CREATE OR REPLACE TEMP MACRO sqlsplit_arguments_stable_ids(_by, _test_count, _validation_count) AS TABLE
SELECT 'stable holds out by draws and shares, so it goes with neither by=newest nor a number of users.' AS problem
WHERE "_by" = 'newest' OR coalesce("_test_count", "_validation_count") IS NOT NULL;

-- Each user, with a seeded draw.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_users_draws(events_table, _seed) AS TABLE
SELECT
    user_id,
    min(ts) AS arrival,
    CAST('0x' || substr(md5(concat_ws(
        ':', 'user', "_seed", sqlsplit_id_key(user_id)
    )), 1, 15) AS BIGINT) AS draw
FROM query_table(events_table)
GROUP BY user_id;

CREATE OR REPLACE TEMP MACRO sqlsplit_log_some_stay(
    draws_table, _noun, _test, _test_count, _validation, _validation_count
) AS TABLE
WITH sizes AS (
    SELECT
        count(*) AS size,
        CAST(coalesce("_test_count", ceil(count(*) * "_test")) AS BIGINT) AS test_size,
        CAST(coalesce("_validation_count", ceil(count(*) * "_validation")) AS BIGINT) AS validation_size
    FROM query_table(draws_table)
)
SELECT concat(
    'test=', coalesce(CAST("_test_count" AS STRING), CAST(CAST("_test" AS DOUBLE) AS STRING)),
    ' and validation=', coalesce(CAST("_validation_count" AS STRING), CAST(CAST("_validation" AS DOUBLE) AS STRING)),
    ' hold out ', test_size, ' + ', validation_size, ' of ', size, ' ', "_noun", ', which leaves none for train.'
) AS problem
FROM sizes
WHERE size > 0 AND test_size + validation_size >= size;

-- The users who are held out.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_users_held(
    draws_table, _test, _test_count, _validation, _validation_count, _by
) AS TABLE
SELECT * FROM (
    WITH sizes AS (
        SELECT
            coalesce("_test_count", ceil(count(*) * "_test")) AS test_users,
            coalesce("_validation_count", ceil(count(*) * "_validation")) AS validation_users
        FROM query_table(draws_table)
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY draw, user_id) AS row_rank FROM query_table(draws_table)
    )
    SELECT user_id, CASE WHEN row_rank <= test_users THEN 'test' ELSE 'validation' END AS outcome
    FROM ranked CROSS JOIN sizes
    WHERE row_rank <= test_users + validation_users
) WHERE "_by" = 'random'
UNION ALL
SELECT * FROM (
    WITH sizes AS (
        SELECT
            coalesce("_test_count", ceil(count(*) * "_test")) AS test_users,
            coalesce("_validation_count", ceil(count(*) * "_validation")) AS validation_users
        FROM query_table(draws_table)
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY -arrival, draw, user_id) AS row_rank FROM query_table(draws_table)
    )
    SELECT user_id, CASE WHEN row_rank <= test_users THEN 'test' ELSE 'validation' END AS outcome
    FROM ranked CROSS JOIN sizes
    WHERE row_rank <= test_users + validation_users
) WHERE "_by" = 'newest';

-- Hold out what draws below the shares.
CREATE OR REPLACE TEMP MACRO sqlsplit_stable_users(draws_table, _test, _validation) AS TABLE
WITH scaled AS (SELECT user_id, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM query_table(draws_table))
SELECT user_id, CASE WHEN share < CAST("_test" AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
FROM scaled
WHERE share < CAST("_test" + "_validation" AS DOUBLE);

-- With no fold-in, all their rows are scored.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_users_all_scored(events_table, held_table) AS TABLE
SELECT pos, outcome FROM query_table(events_table) INNER JOIN query_table(held_table) USING (user_id);

-- Their rows, the earliest first.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_users_in_time(events_table, held_table) AS TABLE
SELECT
    pos, user_id, outcome AS part,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)) AS row_rank
FROM query_table(events_table) INNER JOIN query_table(held_table) USING (user_id);

-- Let each session's first row stand for it.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessions_first_rows(events_with_rest_table) AS TABLE
SELECT *
FROM query_table(events_with_rest_table)
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY ts, item_id, rest, pos) = 1;

-- Their rows, in the order of seeded draws.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_users_by_draw(
    events_with_rest_table, held_table, _seed
) AS TABLE
WITH theirs AS (SELECT * FROM query_table(events_with_rest_table) SEMI JOIN query_table(held_table) USING (user_id)),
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
        ':', 'row', "_seed", length(CAST(sqlsplit_id_key(user_id) AS STRING)),
        sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), coalesce(occurrence, 0)
    )), 1, 15) AS BIGINT) AS draw
    FROM theirs LEFT JOIN numbered USING (pos)
)
SELECT pos, user_id, outcome AS part, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
FROM drawn INNER JOIN query_table(held_table) USING (user_id);

-- The first of them are context, and the rest are scored.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_users_outcomes(timelines_table, _fold_in) AS TABLE
WITH sized AS (
    SELECT *, floor(count(*) OVER (PARTITION BY user_id) * "_fold_in") AS context_rows FROM query_table(timelines_table)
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
FROM sized;

-- Hold out whole users, with their earliest rows as context.
CREATE OR REPLACE TEMP MACRO holdout_users(
    source, "test" := CAST('0.2' AS DOUBLE), "validation" := 0, "fold_in" := CAST('0.8' AS DOUBLE),
    "by" := 'random', "seed" := 0, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0, "missing" := 'drop',
    "fold_in_by" := 'time', "stable" := false, "session" := NULL, "eligible" := NULL,
    "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'holdout_users', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    ("by" <> 'random' OR "fold_in" <> 0) AND ("by" <> 'random' OR "fold_in_by" <> 'random'),
    "session", "eligible", NULL, NULL,
    coalesce(
        sqlsplit_must(
            'test', "test", 'a share above 0 and below 1, or a whole number above 1',
            sqlsplit_is_share("test", 1) OR sqlsplit_is_whole("test", 2)
        ),
        sqlsplit_must(
            'validation', "validation", 'a share, 0 or more and below 1, or a whole number above 1',
            sqlsplit_is_share("validation", 0) OR sqlsplit_is_whole("validation", 2)
        ),
        sqlsplit_must(
            'fold_in', "fold_in", 'a share, 0 or more and below 1', sqlsplit_is_share("fold_in", 0)
        ),
        sqlsplit_must(
            'by', "by", '''random'' or ''newest''', CAST("by" AS STRING) IN ('random', 'newest')
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'fold_in_by', "fold_in_by", '''time'' or ''random''',
            CAST("fold_in_by" AS STRING) IN ('time', 'random')
        ),
        sqlsplit_must('stable', "stable", 'True or False', sqlsplit_is_flag("stable", 0)),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        )
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, "session", "eligible", NULL, NULL
)),
sqlsplit_events_with_rest AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_problem_1 AS MATERIALIZED (
    FROM sqlsplit_arguments_shares(
        sqlsplit_share(sqlsplit_if_share("test", 1)),
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0)
    )
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_arguments_stable_ids(
        "by", sqlsplit_whole(sqlsplit_if_whole("test", 2)),
        sqlsplit_whole(sqlsplit_if_whole("validation", 2))
    )
    WHERE "stable"
),
sqlsplit_problem_3_run AS MATERIALIZED (
    FROM sqlsplit_log_sessions('sqlsplit_events', "session")
),
sqlsplit_problem_3 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_3_run' END)
),
sqlsplit_problem_4_run AS MATERIALIZED (
    FROM sqlsplit_log_eligible('sqlsplit_events', "eligible")
),
sqlsplit_problem_4 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_4_run' END)
),
sqlsplit_draws_5 AS MATERIALIZED (
    FROM sqlsplit_holdout_users_draws('sqlsplit_events', sqlsplit_whole("seed"))
),
sqlsplit_problem_6 AS MATERIALIZED (
    FROM sqlsplit_log_some_stay(
        'sqlsplit_draws_5', 'users', sqlsplit_share(sqlsplit_if_share("test", 1)),
        sqlsplit_whole(sqlsplit_if_whole("test", 2)),
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0),
        sqlsplit_whole(sqlsplit_if_whole("validation", 2))
    )
    WHERE NOT "stable"
),
sqlsplit_held_7 AS MATERIALIZED (
    FROM sqlsplit_holdout_users_held(
        'sqlsplit_draws_5', sqlsplit_share(sqlsplit_if_share("test", 1)),
        sqlsplit_whole(sqlsplit_if_whole("test", 2)),
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0),
        sqlsplit_whole(sqlsplit_if_whole("validation", 2)), "by"
    )
    WHERE NOT "stable"
),
sqlsplit_held_8 AS MATERIALIZED (
    FROM sqlsplit_stable_users(
        'sqlsplit_draws_5', sqlsplit_share(sqlsplit_if_share("test", 1)),
        coalesce(sqlsplit_share(sqlsplit_if_share("validation", 0)), 0)
    )
    WHERE "stable"
    UNION ALL BY NAME
    FROM sqlsplit_held_7
    WHERE NOT "stable"
),
sqlsplit_outcomes_9 AS NOT MATERIALIZED (
    FROM sqlsplit_holdout_users_all_scored('sqlsplit_events', 'sqlsplit_held_8')
),
sqlsplit_events_10_run AS NOT MATERIALIZED (
    FROM sqlsplit_sessions_last_rows('sqlsplit_events')
    WHERE "fold_in_by" <> 'random' AND "fold_in" <> 0
    UNION ALL BY NAME
    FROM sqlsplit_events
    WHERE "fold_in_by" = 'random' OR "fold_in" = 0
),
sqlsplit_events_10 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_events' ELSE 'sqlsplit_events_10_run' END)
),
sqlsplit_timelines_11 AS MATERIALIZED (
    FROM sqlsplit_holdout_users_in_time('sqlsplit_events_10', 'sqlsplit_held_8')
    WHERE "fold_in_by" <> 'random' AND "fold_in" <> 0
),
sqlsplit_events_with_rest_12_run AS NOT MATERIALIZED (
    FROM sqlsplit_sessions_first_rows('sqlsplit_events_with_rest')
    WHERE "fold_in_by" <> 'time' AND "fold_in" <> 0
    UNION ALL BY NAME
    FROM sqlsplit_events_with_rest
    WHERE "fold_in_by" = 'time' OR "fold_in" = 0
),
sqlsplit_events_with_rest_12 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_events_with_rest' ELSE 'sqlsplit_events_with_rest_12_run' END)
),
sqlsplit_timelines_13 AS MATERIALIZED (
    FROM sqlsplit_holdout_users_by_draw(
        'sqlsplit_events_with_rest_12', 'sqlsplit_held_8', sqlsplit_whole("seed")
    )
    WHERE "fold_in_by" <> 'time' AND "fold_in" <> 0
    UNION ALL BY NAME
    FROM sqlsplit_timelines_11
    WHERE "fold_in_by" = 'time' OR "fold_in" = 0
),
sqlsplit_outcomes_14 AS MATERIALIZED (
    FROM sqlsplit_holdout_users_outcomes('sqlsplit_timelines_13', sqlsplit_share("fold_in"))
    WHERE "fold_in" <> 0
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_9
    WHERE "fold_in" = 0
),
sqlsplit_outcomes_15_run AS MATERIALIZED (
    FROM sqlsplit_sessions_all_rows('sqlsplit_events', 'sqlsplit_outcomes_14')
    WHERE "fold_in" <> 0
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_14
    WHERE "fold_in" = 0
),
sqlsplit_outcomes_15 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_outcomes_14' ELSE 'sqlsplit_outcomes_15_run' END)
),
sqlsplit_outcomes_16_run AS MATERIALIZED (
    FROM sqlsplit_eligible_set_aside('sqlsplit_events', 'sqlsplit_outcomes_15')
),
sqlsplit_outcomes_16 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_15' ELSE 'sqlsplit_outcomes_16_run' END)
),
sqlsplit_outcomes_17_run AS MATERIALIZED (
    FROM sqlsplit_eligible_place('sqlsplit_events', 'sqlsplit_outcomes_16')
),
sqlsplit_outcomes_17 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "eligible" IS NULL
        THEN 'sqlsplit_outcomes_16' ELSE 'sqlsplit_outcomes_17_run' END)
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_17',
    coalesce(
        (FROM sqlsplit_problem_1),
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_3),
        (FROM sqlsplit_problem_4),
        (FROM sqlsplit_problem_6)
    ),
    'holdout_users', missing, "keep_assigned"
);

-- Each item, with a seeded draw.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_items_draws(events_table, _seed) AS TABLE
SELECT
    item_id,
    min(ts) AS arrival,
    CAST('0x' || substr(md5(concat_ws(
        ':', 'item', "_seed", sqlsplit_id_key(item_id)
    )), 1, 15) AS BIGINT) AS draw
FROM query_table(events_table)
GROUP BY item_id;

-- The items that are held out.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_items_held(draws_table, _test, _validation, _by) AS TABLE
SELECT * FROM (
    WITH sizes AS (
        SELECT ceil(count(*) * "_test") AS test_items, ceil(count(*) * "_validation") AS validation_items
        FROM query_table(draws_table)
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY draw, item_id) AS row_rank FROM query_table(draws_table)
    )
    SELECT item_id, CASE WHEN row_rank <= test_items THEN 'test' ELSE 'validation' END AS outcome
    FROM ranked CROSS JOIN sizes
    WHERE row_rank <= test_items + validation_items
) WHERE "_by" = 'random'
UNION ALL
SELECT * FROM (
    WITH sizes AS (
        SELECT ceil(count(*) * "_test") AS test_items, ceil(count(*) * "_validation") AS validation_items
        FROM query_table(draws_table)
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY -arrival, draw, item_id) AS row_rank FROM query_table(draws_table)
    )
    SELECT item_id, CASE WHEN row_rank <= test_items THEN 'test' ELSE 'validation' END AS outcome
    FROM ranked CROSS JOIN sizes
    WHERE row_rank <= test_items + validation_items
) WHERE "_by" = 'newest';

-- Hold out what draws below the shares.
CREATE OR REPLACE TEMP MACRO sqlsplit_stable_items(draws_table, _test, _validation) AS TABLE
WITH scaled AS (SELECT item_id, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM query_table(draws_table))
SELECT item_id, CASE WHEN share < CAST("_test" AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
FROM scaled
WHERE share < CAST("_test" + "_validation" AS DOUBLE);

-- All their rows are scored.
CREATE OR REPLACE TEMP MACRO sqlsplit_holdout_items_outcomes(events_table, held_table) AS TABLE
SELECT pos, outcome FROM query_table(events_table) INNER JOIN query_table(held_table) USING (item_id);

-- Hold out whole items, to evaluate on cold ones.
CREATE OR REPLACE TEMP MACRO holdout_items(
    source, "test" := CAST('0.2' AS DOUBLE), "validation" := 0, "by" := 'random', "seed" := 0,
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input',
    "tie_seed" := 0, "missing" := 'drop', "stable" := false, "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'holdout_items', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    "by" <> 'random',
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'test', "test", 'a share above 0 and below 1', sqlsplit_is_share("test", 1)
        ),
        sqlsplit_must(
            'validation', "validation", 'a share, 0 or more and below 1',
            sqlsplit_is_share("validation", 0)
        ),
        sqlsplit_must(
            'by', "by", '''random'' or ''newest''', CAST("by" AS STRING) IN ('random', 'newest')
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must('stable', "stable", 'True or False', sqlsplit_is_flag("stable", 0)),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_problem_1 AS MATERIALIZED (
    FROM sqlsplit_arguments_shares(sqlsplit_share("test"), sqlsplit_share("validation"))
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_arguments_stable_ids("by", NULL, NULL)
    WHERE "stable"
),
sqlsplit_draws_3 AS MATERIALIZED (
    FROM sqlsplit_holdout_items_draws('sqlsplit_events', sqlsplit_whole("seed"))
),
sqlsplit_problem_4 AS MATERIALIZED (
    FROM sqlsplit_log_some_stay(
        'sqlsplit_draws_3', 'items', sqlsplit_share("test"), NULL, sqlsplit_share("validation"),
        NULL
    )
    WHERE NOT "stable"
),
sqlsplit_held_5 AS MATERIALIZED (
    FROM sqlsplit_holdout_items_held(
        'sqlsplit_draws_3', sqlsplit_share("test"), sqlsplit_share("validation"), "by"
    )
    WHERE NOT "stable"
),
sqlsplit_held_6 AS MATERIALIZED (
    FROM sqlsplit_stable_items(
        'sqlsplit_draws_3', sqlsplit_share("test"), sqlsplit_share("validation")
    )
    WHERE "stable"
    UNION ALL BY NAME
    FROM sqlsplit_held_5
    WHERE NOT "stable"
),
sqlsplit_outcomes_7 AS MATERIALIZED (
    FROM sqlsplit_holdout_items_outcomes('sqlsplit_events', 'sqlsplit_held_6')
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_7',
    coalesce(
        (FROM sqlsplit_problem_1),
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_4)
    ),
    'holdout_items', missing, "keep_assigned"
);

CREATE OR REPLACE TEMP MACRO sqlsplit_arguments_stable_rows(_per_user) AS TABLE
SELECT 'stable does not go with per_user, whose sizes change as the log grows.' AS problem
WHERE "_per_user";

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
    ':', 'row', "_seed", length(CAST(sqlsplit_id_key(user_id) AS STRING)),
    sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), coalesce(occurrence, 0)
)), 1, 15) AS BIGINT) AS draw
FROM query_table(events_with_rest_table) LEFT JOIN numbered USING (pos);

-- How many of all rows are test, and how many validation.
CREATE OR REPLACE TEMP MACRO sqlsplit_random_split_sizes(draws_table, _test, _validation) AS TABLE
SELECT
    CAST(ceil(count(*) * "_test") AS BIGINT) AS test_rows,
    CAST(ceil(count(*) * "_validation") AS BIGINT) AS validation_rows
FROM query_table(draws_table);

-- Rank only the draws up to the end of the range in which the last held-out one lies.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_small_draws(draws_table, sizes_table) AS TABLE
WITH extent AS (
    SELECT
        CAST(min(draw) AS DOUBLE) AS origin,
        greatest(CAST(max(draw) AS DOUBLE) - CAST(min(draw) AS DOUBLE), 1e-9) / 1023 AS width
    FROM query_table(draws_table)
),
counted AS (
    SELECT
        coalesce(TRY_CAST((CAST(draw AS DOUBLE) - origin) / width AS SMALLINT), 0) AS bucket,
        count(*) AS size, min(draw) AS smallest, max(draw) AS largest
    FROM query_table(draws_table) CROSS JOIN extent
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
SELECT * FROM query_table(draws_table)
WHERE draw <= (SELECT max(largest) FROM ranges CROSS JOIN query_table(sizes_table) WHERE low <= test_rows + validation_rows);

-- Hold out the rows that have the smallest draws.
CREATE OR REPLACE TEMP MACRO sqlsplit_random_split_outcomes(draws_table, sizes_table) AS TABLE
WITH ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, pos) AS row_rank FROM query_table(draws_table)
)
SELECT pos, CASE WHEN row_rank <= test_rows THEN 'test' ELSE 'validation' END AS outcome
FROM ranked CROSS JOIN query_table(sizes_table)
WHERE row_rank <= test_rows + validation_rows;

-- Hold out the rows of each user that have the smallest draws.
CREATE OR REPLACE TEMP MACRO sqlsplit_random_split_per_user(draws_table, _test, _validation) AS TABLE
WITH sizes AS (
    SELECT
        user_id,
        count(*) AS row_count,
        CAST(ceil(count(*) * "_test") AS BIGINT) AS test_rows,
        CAST(ceil(count(*) * "_validation") AS BIGINT) AS validation_rows
    FROM query_table(draws_table)
    GROUP BY user_id
),
drawn AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY draw, pos) AS row_rank
    FROM query_table(draws_table) INNER JOIN sizes USING (user_id)
    QUALIFY row_rank <= test_rows + validation_rows
)
SELECT
    pos,
    CASE
        WHEN row_count <= test_rows + validation_rows THEN 'short_user'
        WHEN row_rank <= test_rows THEN 'test'
        ELSE 'validation'
    END AS outcome
FROM drawn;

-- Hold out what draws below the shares.
CREATE OR REPLACE TEMP MACRO sqlsplit_stable_rows(draws_table, _test, _validation) AS TABLE
WITH scaled AS (SELECT pos, CAST(draw AS DOUBLE) / 1152921504606846976 AS share FROM query_table(draws_table))
SELECT pos, CASE WHEN share < CAST("_test" AS DOUBLE) THEN 'test' ELSE 'validation' END AS outcome
FROM scaled
WHERE share < CAST("_test" + "_validation" AS DOUBLE);

-- Draw rows at random. It trains on the future: use it to compare, or if there is no time.
CREATE OR REPLACE TEMP MACRO random_split(
    source, "test" := CAST('0.2' AS DOUBLE), "validation" := 0, "per_user" := false, "seed" := 0,
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input',
    "tie_seed" := 0, "missing" := 'drop', "stable" := false, "session" := NULL,
    "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'random_split', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    false,
    "session", NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'test', "test", 'a share above 0 and below 1', sqlsplit_is_share("test", 1)
        ),
        sqlsplit_must(
            'validation', "validation", 'a share, 0 or more and below 1',
            sqlsplit_is_share("validation", 0)
        ),
        sqlsplit_must(
            'per_user', "per_user", 'True or False', sqlsplit_is_flag("per_user", 0)
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must('stable', "stable", 'True or False', sqlsplit_is_flag("stable", 0)),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        )
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, "session", NULL, NULL, NULL
)),
sqlsplit_events_with_rest AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_problem_1 AS MATERIALIZED (
    FROM sqlsplit_arguments_shares(sqlsplit_share("test"), sqlsplit_share("validation"))
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_arguments_stable_rows("per_user")
    WHERE "stable"
),
sqlsplit_problem_3_run AS MATERIALIZED (
    FROM sqlsplit_log_sessions('sqlsplit_events', "session")
),
sqlsplit_problem_3 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_3_run' END)
),
sqlsplit_events_with_rest_4_run AS MATERIALIZED (
    FROM sqlsplit_sessions_first_rows('sqlsplit_events_with_rest')
),
sqlsplit_events_with_rest_4 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_events_with_rest' ELSE 'sqlsplit_events_with_rest_4_run' END)
),
sqlsplit_draws_5 AS MATERIALIZED (
    FROM sqlsplit_draw_rows('sqlsplit_events_with_rest_4', sqlsplit_whole("seed"))
),
sqlsplit_problem_6 AS MATERIALIZED (
    FROM sqlsplit_log_some_stay(
        'sqlsplit_draws_5', 'rows', sqlsplit_share("test"), NULL, sqlsplit_share("validation"),
        NULL
    )
    WHERE NOT "per_user" AND NOT "stable"
),
sqlsplit_sizes_7 AS MATERIALIZED (
    FROM sqlsplit_random_split_sizes(
        'sqlsplit_draws_5', sqlsplit_share("test"), sqlsplit_share("validation")
    )
    WHERE NOT "per_user" AND NOT "stable"
),
sqlsplit_draws_8 AS MATERIALIZED (
    FROM sqlsplit_shortcuts_small_draws('sqlsplit_draws_5', 'sqlsplit_sizes_7')
    WHERE NOT "per_user" AND NOT "stable"
    UNION ALL BY NAME
    FROM sqlsplit_draws_5
    WHERE "per_user" OR "stable"
),
sqlsplit_outcomes_9 AS MATERIALIZED (
    FROM sqlsplit_random_split_outcomes('sqlsplit_draws_8', 'sqlsplit_sizes_7')
    WHERE NOT "per_user" AND NOT "stable"
),
sqlsplit_outcomes_10 AS MATERIALIZED (
    FROM sqlsplit_random_split_per_user(
        'sqlsplit_draws_8', sqlsplit_share("test"), sqlsplit_share("validation")
    )
    WHERE "per_user" AND NOT "stable"
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_9
    WHERE NOT "per_user" OR "stable"
),
sqlsplit_outcomes_11 AS MATERIALIZED (
    FROM sqlsplit_stable_rows(
        'sqlsplit_draws_8', sqlsplit_share("test"), sqlsplit_share("validation")
    )
    WHERE "stable"
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_10
    WHERE NOT "stable"
),
sqlsplit_outcomes_12_run AS MATERIALIZED (
    FROM sqlsplit_sessions_all_rows('sqlsplit_events', 'sqlsplit_outcomes_11')
),
sqlsplit_outcomes_12 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "session" IS NULL
        THEN 'sqlsplit_outcomes_11' ELSE 'sqlsplit_outcomes_12_run' END)
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_12',
    coalesce(
        (FROM sqlsplit_problem_1),
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_3),
        (FROM sqlsplit_problem_6)
    ),
    'random_split', missing, "keep_assigned"
);

-- Each row's place in the order of the draws, and how many places there are.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_fold_places(events_with_rest_table, _by, _seed) AS TABLE
SELECT * FROM (
    WITH draws AS (
        -- Each row, with a seeded draw.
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
            ':', 'row', "_seed", length(CAST(sqlsplit_id_key(user_id) AS STRING)),
            sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), coalesce(occurrence, 0)
        )), 1, 15) AS BIGINT) AS draw
        FROM query_table(events_with_rest_table) LEFT JOIN numbered USING (pos)
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY draw, pos) AS row_rank FROM draws
    )
    SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places FROM ranked
) WHERE "_by" = 'row'
UNION ALL
SELECT * FROM (
    WITH draws AS (
        SELECT user_id, CAST('0x' || substr(md5(concat_ws(
            ':', 'user', "_seed", sqlsplit_id_key(user_id)
        )), 1, 15) AS BIGINT) AS draw
        FROM query_table(events_with_rest_table)
        GROUP BY user_id
    ),
    ranked AS (
        SELECT *, ROW_NUMBER() OVER (ORDER BY draw, user_id) AS row_rank FROM draws
    )
    SELECT pos, row_rank - 1 AS place, (SELECT count(*) FROM draws) AS places
    FROM query_table(events_with_rest_table) INNER JOIN ranked USING (user_id)
) WHERE "_by" = 'user';

CREATE OR REPLACE TEMP MACRO sqlsplit_log_enough_for_folds(places_table, _k, _by) AS TABLE
SELECT concat('k=', "_k", ' folds need at least as many ', "_by", 's, and the log has ', max(places), '.') AS problem
FROM query_table(places_table)
HAVING max(places) < "_k";

-- Hold out this fold's stretch of the places.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_fold_outcomes(places_table, _k, _fold) AS TABLE
SELECT pos, 'test' AS outcome
FROM query_table(places_table)
WHERE place * "_k" >= "_fold" * places AND place * "_k" < ("_fold" + 1) * places;

-- Deal rows or users into k folds at random; each is test once. It trains on the future.
CREATE OR REPLACE TEMP MACRO k_fold(
    source, "k" := 5, "by" := 'row', "seed" := 0, "fold" := 0, "user_col" := 'user_id',
    "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0,
    "missing" := 'drop', "keep_assigned" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'k_fold', false, ['split', if(keep_assigned IS TRUE, 'assigned', NULL)],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    false,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must('k', "k", 'a whole number, 2 or more', sqlsplit_is_whole("k", 2)),
        sqlsplit_must(
            'by', "by", '''row'' or ''user''', CAST("by" AS STRING) IN ('row', 'user')
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'fold', "fold", 'a whole number, 0 or more', sqlsplit_is_whole("fold", 0)
        ),
        sqlsplit_must(
            'keep_assigned', "keep_assigned", 'true or false', sqlsplit_is_flag("keep_assigned", 0)
        ),
        sqlsplit_must('fold', fold, concat('below ', "k"), sqlsplit_whole(fold) < sqlsplit_whole("k"))
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_events_with_rest AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_places_1 AS MATERIALIZED (
    FROM sqlsplit_k_fold_places('sqlsplit_events_with_rest', "by", sqlsplit_whole("seed"))
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_log_enough_for_folds('sqlsplit_places_1', sqlsplit_whole("k"), "by")
),
sqlsplit_outcomes_3 AS MATERIALIZED (
    FROM sqlsplit_k_fold_outcomes('sqlsplit_places_1', sqlsplit_whole("k"), sqlsplit_whole("fold"))
)
FROM sqlsplit_label(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_3',
    (FROM sqlsplit_problem_2),
    'k_fold', missing, "keep_assigned"
);

-- Drop all but one row of each user and item.
CREATE OR REPLACE TEMP MACRO sqlsplit_dedup(events_table, _keep) AS TABLE
SELECT * FROM (
    SELECT pos, 'duplicate' AS outcome
    FROM query_table(events_table)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)) > 1
) WHERE "_keep" = 'first'
UNION ALL
SELECT * FROM (
    SELECT pos, 'duplicate' AS outcome
    FROM query_table(events_table)
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, item_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos) DESC) > 1
) WHERE "_keep" = 'last';

-- Keep one row for each user and item.
CREATE OR REPLACE TEMP MACRO dedup(
    source, "keep" := 'first', "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0, "missing" := 'drop',
    "keep_dropped" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'dedup', false, [],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    false,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'keep', "keep", '''first'' or ''last''', CAST("keep" AS STRING) IN ('first', 'last')
        ),
        sqlsplit_must(
            'keep_dropped', "keep_dropped", 'true or false', sqlsplit_is_flag("keep_dropped", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_outcomes_1 AS MATERIALIZED (
    FROM sqlsplit_dedup('sqlsplit_events', "keep")
)
FROM sqlsplit_keep(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_1',
    NULL,
    'dedup', missing, "keep_dropped"
);

-- Drop a row whose item is that of the user's previous row.
CREATE OR REPLACE TEMP MACRO sqlsplit_drop_repeats(events_table) AS TABLE
SELECT pos, 'repeat' AS outcome
FROM query_table(events_table)
QUALIFY item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos));

-- Remove a row whose item is that of the user's previous row.
CREATE OR REPLACE TEMP MACRO drop_repeats(
    source, "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp',
    "ties" := 'input', "tie_seed" := 0, "missing" := 'drop', "keep_dropped" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'drop_repeats', false, [],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    true,
    NULL, NULL, NULL, NULL,
    sqlsplit_must(
        'keep_dropped', "keep_dropped", 'true or false', sqlsplit_is_flag("keep_dropped", 0)
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_outcomes_1 AS MATERIALIZED (
    FROM sqlsplit_drop_repeats('sqlsplit_events')
)
FROM sqlsplit_keep(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_1',
    NULL,
    'drop_repeats', missing, "keep_dropped"
);

CREATE OR REPLACE TEMP MACRO sqlsplit_arguments_a_size(_k, _min_user_rows, _min_item_rows) AS TABLE
SELECT 'k_core needs k, min_user_rows or min_item_rows.' AS problem
WHERE coalesce("_k", "_min_user_rows", "_min_item_rows") IS NULL;

-- How many rows each user and each item has to spare.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_counts(events_table, _k, _min_user_rows, _min_item_rows) AS TABLE
SELECT user_id, NULL AS item_id, count(*) - coalesce("_min_user_rows", "_k", 1) AS spare, 0 AS rounds_done
FROM query_table(events_table)
GROUP BY user_id
UNION ALL
SELECT NULL, item_id, count(*) - coalesce("_min_item_rows", "_k", 1), 0
FROM query_table(events_table)
GROUP BY item_id;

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
                spare < CASE WHEN "_rounds" IS NULL THEN coalesce(lost, 0) ELSE 0 END AS goes,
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
            AND coalesce(rounds_done <= "_rounds", true)
    )
)
SELECT * FROM recounts;

-- Drop the rows of the users and items that went.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_outcomes(events_table, recounts_table) AS TABLE
WITH users AS (SELECT user_id FROM query_table(recounts_table) WHERE spare IS NULL AND user_id IS NOT NULL),
items AS (SELECT item_id FROM query_table(recounts_table) WHERE spare IS NULL AND item_id IS NOT NULL)
SELECT pos, 'k_core' AS outcome FROM query_table(events_table) INNER JOIN users USING (user_id)
UNION ALL
SELECT pos, 'k_core' FROM query_table(events_table) INNER JOIN items USING (item_id) ANTI JOIN users USING (user_id);

-- Every row, with its place among the user's.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_without_repeats_start(events_table) AS TABLE
SELECT
    pos, user_id, item_id,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)) AS row_rank,
    CAST(NULL AS STRING) AS outcome,
    0 AS rounds_done
FROM query_table(events_table);

-- Go round until no row is a repeat, and every user and item has enough.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_without_repeats_passes(
    start_table, _k, _min_user_rows, _min_item_rows, _rounds
) AS TABLE
WITH RECURSIVE passes AS (
    SELECT * FROM query_table(start_table)
    UNION ALL (
        SELECT
            pos, user_id, item_id, row_rank,
            CASE
                WHEN item_id = lag(item_id) OVER (PARTITION BY user_id ORDER BY row_rank) THEN 'repeat'
                WHEN count(*) OVER (PARTITION BY user_id) < coalesce("_min_user_rows", "_k", 1) THEN 'k_core'
                WHEN count(*) OVER (PARTITION BY item_id) < coalesce("_min_item_rows", "_k", 1) THEN 'k_core'
            END AS outcome,
            rounds_done + 1 AS rounds_done
        FROM passes
        WHERE outcome IS NULL
            AND EXISTS (SELECT 1 FROM passes WHERE outcome IS NOT NULL OR rounds_done = 0)
            AND coalesce(rounds_done < "_rounds", true)
    )
)
SELECT * FROM passes WHERE outcome IS NOT NULL;

-- Drop what any round picked.
CREATE OR REPLACE TEMP MACRO sqlsplit_k_core_without_repeats_outcomes(passes_table) AS TABLE
SELECT pos, outcome FROM query_table(passes_table) WHERE outcome IS NOT NULL;

-- Remove users and items with too few rows, again and again, until none is left.
CREATE OR REPLACE TEMP MACRO k_core(
    source, "k" := NULL, "min_user_rows" := NULL, "min_item_rows" := NULL, "user_col" := 'user_id',
    "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0,
    "missing" := 'drop', "rounds" := NULL, "without_repeats" := false, "keep_dropped" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'k_core', false, [],
    user_col, item_col, time_col, ties, tie_seed, missing, NULL,
    "without_repeats",
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'k', "k", 'a whole number, 1 or more', "k" IS NULL OR sqlsplit_is_whole("k", 1)
        ),
        sqlsplit_must(
            'min_user_rows', "min_user_rows", 'a whole number, 1 or more',
            "min_user_rows" IS NULL OR sqlsplit_is_whole("min_user_rows", 1)
        ),
        sqlsplit_must(
            'min_item_rows', "min_item_rows", 'a whole number, 1 or more',
            "min_item_rows" IS NULL OR sqlsplit_is_whole("min_item_rows", 1)
        ),
        sqlsplit_must(
            'rounds', "rounds", 'a whole number, 1 or more',
            "rounds" IS NULL OR sqlsplit_is_whole("rounds", 1)
        ),
        sqlsplit_must(
            'without_repeats', "without_repeats", 'True or False',
            sqlsplit_is_flag("without_repeats", 0)
        ),
        sqlsplit_must(
            'keep_dropped', "keep_dropped", 'true or false', sqlsplit_is_flag("keep_dropped", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_problem_1 AS MATERIALIZED (
    FROM sqlsplit_arguments_a_size(
        sqlsplit_whole("k"), sqlsplit_whole("min_user_rows"), sqlsplit_whole("min_item_rows")
    )
),
sqlsplit_counts_2 AS MATERIALIZED (
    FROM sqlsplit_k_core_counts(
        'sqlsplit_events', sqlsplit_whole("k"), sqlsplit_whole("min_user_rows"),
        sqlsplit_whole("min_item_rows")
    )
    WHERE NOT "without_repeats"
),
sqlsplit_recounts_3 AS MATERIALIZED (
    FROM sqlsplit_k_core_recounts('sqlsplit_events', 'sqlsplit_counts_2', sqlsplit_whole("rounds"))
    WHERE NOT "without_repeats"
),
sqlsplit_outcomes_4 AS MATERIALIZED (
    FROM sqlsplit_k_core_outcomes('sqlsplit_events', 'sqlsplit_recounts_3')
    WHERE NOT "without_repeats"
),
sqlsplit_start_5 AS MATERIALIZED (
    FROM sqlsplit_k_core_without_repeats_start('sqlsplit_events')
    WHERE "without_repeats"
),
sqlsplit_passes_6 AS MATERIALIZED (
    FROM sqlsplit_k_core_without_repeats_passes(
        'sqlsplit_start_5', sqlsplit_whole("k"), sqlsplit_whole("min_user_rows"),
        sqlsplit_whole("min_item_rows"), sqlsplit_whole("rounds")
    )
    WHERE "without_repeats"
),
sqlsplit_outcomes_7 AS MATERIALIZED (
    FROM sqlsplit_k_core_without_repeats_outcomes('sqlsplit_passes_6')
    WHERE "without_repeats"
    UNION ALL BY NAME
    FROM sqlsplit_outcomes_4
    WHERE NOT "without_repeats"
)
FROM sqlsplit_keep(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_7',
    (FROM sqlsplit_problem_1),
    'k_core', missing, "keep_dropped"
);

-- The time at which each row's session starts, from one sort.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_starts_in_one_sort(events_table, _gap) AS TABLE
WITH pauses AS (
    SELECT *, coalesce(user_id <> lag(user_id) OVER () OR ts - lag(ts) OVER () > "_gap", true) AS opens
    FROM (SELECT pos, user_id, ts FROM query_table(events_table) ORDER BY user_id ASC, ts ASC) AS sorted
)
SELECT pos, user_id, opens, last_value(CASE WHEN opens THEN ts END IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS started
FROM pauses;

-- What puts the users in order.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessionize_users(starts_table) AS TABLE
SELECT user_id, CAST(sqlsplit_id_key(user_id) AS STRING) AS user_order FROM query_table(starts_table) GROUP BY user_id;

-- A small number sorts faster than text.
CREATE OR REPLACE TEMP MACRO sqlsplit_shortcuts_ranked_users(users_table) AS TABLE
SELECT user_id, CAST(ROW_NUMBER() OVER (ORDER BY user_order) AS UINTEGER) AS user_order FROM query_table(users_table);

-- Number the sessions.
CREATE OR REPLACE TEMP MACRO sqlsplit_sessionize_outcomes(starts_table, users_table) AS TABLE
WITH sessions AS (
    SELECT pos, started, user_order FROM query_table(starts_table) INNER JOIN query_table(users_table) USING (user_id) WHERE opens
),
later AS (
    SELECT pos, started, user_order FROM query_table(starts_table) INNER JOIN query_table(users_table) USING (user_id) WHERE NOT opens
),
ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY started, user_order) AS row_rank FROM sessions
)
SELECT pos, CAST(row_rank - 1 AS BIGINT) AS session_id FROM ranked
UNION ALL
SELECT later.pos, CAST(row_rank - 1 AS BIGINT) FROM later INNER JOIN ranked USING (started, user_order);

-- Add the column session_id, numbered from 0 across the log.
CREATE OR REPLACE TEMP MACRO sessionize(
    source, "gap" := NULL, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "time_unit" := NULL, "tie_seed" := 0,
    "missing" := 'drop', "keep_dropped" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'sessionize', false, ['session_id'],
    user_col, item_col, time_col, ties, tie_seed, missing, time_unit,
    true,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'gap', "gap",
            'a duration, 0 or more, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            sqlsplit_is_duration("gap", 0)
        ),
        sqlsplit_must(
            'keep_dropped', "keep_dropped", 'true or false', sqlsplit_is_flag("keep_dropped", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', NULL, user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_events AS NOT MATERIALIZED (SELECT * EXCLUDE (time_value, rest) FROM sqlsplit_complete('sqlsplit_keys')),
sqlsplit_times AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'gap', "gap")
            AS gap_value,
        CASE WHEN clock.dated THEN 1 END AS per_second_value
    FROM sqlsplit_clock('sqlsplit_keys', time_unit)
),
sqlsplit_starts_1 AS MATERIALIZED (
    FROM sqlsplit_shortcuts_starts_in_one_sort(
        'sqlsplit_events',
        CASE WHEN "gap" IS NOT NULL THEN (SELECT gap_value FROM sqlsplit_times) END
    )
),
sqlsplit_users_2 AS MATERIALIZED (
    FROM sqlsplit_sessionize_users('sqlsplit_starts_1')
),
sqlsplit_users_3 AS MATERIALIZED (
    FROM sqlsplit_shortcuts_ranked_users('sqlsplit_users_2')
),
sqlsplit_outcomes_4 AS MATERIALIZED (
    FROM sqlsplit_sessionize_outcomes('sqlsplit_starts_1', 'sqlsplit_users_3')
)
FROM sqlsplit_add_sessions(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_4',
    NULL,
    'sessionize', missing, "keep_dropped"
);

-- The rows that are context for validation. Test's context comes later.
CREATE OR REPLACE TEMP MACRO sqlsplit_assigned_validation_context(labelled_table) AS TABLE
SELECT pos
FROM query_table(labelled_table)
WHERE part = 'context' AND assigned NOT IN ('test', 'context') AND coalesce(replace(assigned, 'validation_', ''), '')
    IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap')
UNION ALL
SELECT pos FROM (
    SELECT pos
    FROM query_table(labelled_table)
    WHERE part = 'context' AND (
        ts <= (SELECT max(ts) FROM query_table(labelled_table) WHERE part = 'validation')
        OR user_id NOT IN (SELECT user_id FROM query_table(labelled_table) WHERE part IN ('test', 'dropped') AND user_id IS NOT NULL)
    )
) SEMI JOIN (FROM query_table(labelled_table) WHERE NOT coalesce(replace(assigned, 'validation_', ''), '')
    IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap')) USING (pos);

-- Drop the scored rows of users and items that the model does not know.
CREATE OR REPLACE TEMP MACRO sqlsplit_drop_cold(
    _drawn_context, _history, _items, labelled_table, _users, validation_context_table
) AS TABLE
SELECT * FROM (
    WITH known_items AS (
        SELECT item_id FROM query_table(labelled_table) WHERE part = 'train' GROUP BY item_id
    ),
    known_users AS (
        SELECT
            user_id,
            bool_or(part = 'train') OR min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END)
                AS by_validation,
            bool_or(part = 'train') OR min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END)
                AS by_test
        FROM query_table(labelled_table) AS entries
        LEFT JOIN query_table(validation_context_table) AS early ON entries.pos = early.pos
        GROUP BY user_id
    ),
    judged AS (
        SELECT
            pos,
            CASE
                WHEN "_users" AND NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                    THEN 'cold_user'
                WHEN "_items" AND known_items.item_id IS NULL THEN 'cold_item'
            END AS outcome
        FROM query_table(labelled_table) AS scored
        LEFT JOIN known_users ON scored.user_id = known_users.user_id
        LEFT JOIN known_items ON scored.item_id = known_items.item_id
        WHERE part IN ('validation', 'test')
    )
    SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
) WHERE NOT "_drawn_context" AND NOT "_history"
UNION ALL
SELECT * FROM (
    WITH known_items AS (
        SELECT item_id FROM query_table(labelled_table) WHERE part = 'train' GROUP BY item_id
    ),
    known_users AS (
        SELECT
            user_id,
            bool_or(part = 'train') OR min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END)
                AS by_validation,
            bool_or(part = 'train') OR min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END)
                AS by_test
        FROM query_table(labelled_table) AS entries
        LEFT JOIN query_table(validation_context_table) AS early ON entries.pos = early.pos
        LEFT JOIN known_items ON entries.item_id = known_items.item_id
        WHERE known_items.item_id IS NOT NULL OR (NOT "_items" AND part IN ('validation', 'test'))
        GROUP BY user_id
    ),
    judged AS (
        SELECT
            pos,
            CASE
                WHEN known_items.item_id IS NULL AND ("_items" OR part NOT IN ('validation', 'test')) THEN 'cold_history'
                WHEN part NOT IN ('validation', 'test') THEN NULL
                WHEN "_users" AND NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                    THEN 'cold_user'
                WHEN "_items" AND known_items.item_id IS NULL THEN 'cold_item'
            END AS outcome
        FROM query_table(labelled_table) AS scored
        LEFT JOIN known_users ON scored.user_id = known_users.user_id
        LEFT JOIN known_items ON scored.item_id = known_items.item_id
        WHERE part <> 'train'
    )
    SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
) WHERE NOT "_drawn_context" AND "_history"
UNION ALL
SELECT * FROM (
    WITH known_items AS (
        SELECT item_id FROM query_table(labelled_table) WHERE part = 'train' GROUP BY item_id
    ),
    known_users AS (
        SELECT
            user_id,
            bool_or(part = 'train') OR bool_or(early.pos IS NOT NULL)
                AS by_validation,
            bool_or(part = 'train') OR bool_or(part = 'context')
                AS by_test
        FROM query_table(labelled_table) AS entries
        LEFT JOIN query_table(validation_context_table) AS early ON entries.pos = early.pos
        GROUP BY user_id
    ),
    judged AS (
        SELECT
            pos,
            CASE
                WHEN "_users" AND NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                    THEN 'cold_user'
                WHEN "_items" AND known_items.item_id IS NULL THEN 'cold_item'
            END AS outcome
        FROM query_table(labelled_table) AS scored
        LEFT JOIN known_users ON scored.user_id = known_users.user_id
        LEFT JOIN known_items ON scored.item_id = known_items.item_id
        WHERE part IN ('validation', 'test')
    )
    SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
) WHERE "_drawn_context" AND NOT "_history"
UNION ALL
SELECT * FROM (
    WITH known_items AS (
        SELECT item_id FROM query_table(labelled_table) WHERE part = 'train' GROUP BY item_id
    ),
    known_users AS (
        SELECT
            user_id,
            bool_or(part = 'train') OR bool_or(early.pos IS NOT NULL)
                AS by_validation,
            bool_or(part = 'train') OR bool_or(part = 'context')
                AS by_test
        FROM query_table(labelled_table) AS entries
        LEFT JOIN query_table(validation_context_table) AS early ON entries.pos = early.pos
        LEFT JOIN known_items ON entries.item_id = known_items.item_id
        WHERE known_items.item_id IS NOT NULL OR (NOT "_items" AND part IN ('validation', 'test'))
        GROUP BY user_id
    ),
    judged AS (
        SELECT
            pos,
            CASE
                WHEN known_items.item_id IS NULL AND ("_items" OR part NOT IN ('validation', 'test')) THEN 'cold_history'
                WHEN part NOT IN ('validation', 'test') THEN NULL
                WHEN "_users" AND NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                    THEN 'cold_user'
                WHEN "_items" AND known_items.item_id IS NULL THEN 'cold_item'
            END AS outcome
        FROM query_table(labelled_table) AS scored
        LEFT JOIN known_users ON scored.user_id = known_users.user_id
        LEFT JOIN known_items ON scored.item_id = known_items.item_id
        WHERE part <> 'train'
    )
    SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
) WHERE "_drawn_context" AND "_history";

-- Drop scored rows whose user, or else whose item, is not in train.
CREATE OR REPLACE TEMP MACRO drop_cold(
    source, "users" := true, "items" := true, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "history" := false, "drawn_context" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'drop_cold', true, [],
    user_col, item_col, time_col, 'input', 0, 'drop', NULL,
    false,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must('users', "users", 'True or False', sqlsplit_is_flag("users", 0)),
        sqlsplit_must('items', "items", 'True or False', sqlsplit_is_flag("items", 0)),
        sqlsplit_must('history', "history", 'True or False', sqlsplit_is_flag("history", 0)),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, 'input', 0, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_validation_context_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_validation_context('sqlsplit_labelled')
),
sqlsplit_outcomes_2 AS MATERIALIZED (
    FROM sqlsplit_drop_cold(
        "drawn_context", "history", "items", 'sqlsplit_labelled', "users",
        'sqlsplit_validation_context_1'
    )
)
FROM sqlsplit_relabel(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_2',
    NULL
);

-- What the protocol said of each row that it held out.
CREATE OR REPLACE TEMP MACRO sqlsplit_assigned_held(labelled_table) AS TABLE
SELECT pos, CASE WHEN part IN ('validation', 'test') THEN part ELSE assigned END AS outcome
FROM query_table(labelled_table)
WHERE part IN ('validation', 'test') OR (part <> 'train' AND coalesce(replace(assigned, 'validation_', ''), '')
    IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap'));

CREATE OR REPLACE TEMP MACRO sqlsplit_assigned_need_windows(
    labelled_table, _frozen, _folds_in, _drawn_context
) AS TABLE
WITH users AS (
    SELECT
        bool_or(part IN ('validation', 'test')) AS scored,
        bool_or(part = 'train' OR assigned = 'train') IS TRUE AS trained,
        bool_or(assigned IN ('context', 'validation_context')) AS has_context,
        bool_or(assigned IN ('after_target', 'validation_after_target')) AS set_aside,
        min(coalesce(reason, part)) FILTER (NOT coalesce(replace(assigned, 'validation_', ''), '')
            IN ('train', 'validation', 'test', 'context', 'after_target', 'straddling', 'gap') AND CASE part
            WHEN 'context' THEN NOT coalesce("_folds_in", "_drawn_context")
            WHEN 'dropped' THEN coalesce(reason, '') NOT IN ('cold_history', 'outside_window', 'short_user', 'train_k_core')
        END) AS unplaced
    FROM query_table(labelled_table)
    WHERE "_frozen"
    GROUP BY user_id
)
SELECT CASE
    WHEN bool_or(scored AND unplaced IS NOT NULL) THEN concat(
        'frozen must know whether a row that is labelled ''', min(unplaced) FILTER (scored), ''' came before or after the cut. ',
        'Give the protocol keep_assigned, and keep its column assigned.'
    )
    WHEN "_folds_in" IS NULL AND NOT "_drawn_context"
        AND bool_or(scored AND has_context) AND NOT bool_or(scored AND trained) THEN concat(
        'frozen must know whether context is a fold-in, since no scored user has a train row. ',
        'Set folds_in to true after holdout_users, and else to false.'
    )
    WHEN coalesce("_folds_in", "_drawn_context") AND bool_or(set_aside) THEN concat(
        'frozen must tell the fold-in from the context that eligible adds to it. ',
        'Leave out eligible, and give its column to score as relevance.'
    )
END AS problem
FROM users;

-- Context that new users bring with them is not held out from a frozen model.
CREATE OR REPLACE TEMP MACRO sqlsplit_assigned_less_fold_in(
    assigned_table, _frozen, _folds_in, _drawn_context
) AS TABLE
SELECT pos, outcome
FROM query_table(assigned_table)
WHERE NOT ("_frozen" AND coalesce("_folds_in", "_drawn_context") AND outcome IN ('context', 'validation_context'));

-- Drop the scored rows whose item the user has met before.
CREATE OR REPLACE TEMP MACRO sqlsplit_drop_seen(
    assigned_table, _drawn_context, _frozen, labelled_table
) AS TABLE
SELECT * FROM (
    WITH scored AS (
        SELECT
            pos, user_id, item_id, part,
            first_value(sqlsplit_recency(user_id, item_id, ts, tie, pos)) OVER (
                PARTITION BY user_id, part ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS first_scored
        FROM query_table(labelled_table)
        WHERE part IN ('validation', 'test')
    ),
    met AS (
        SELECT
            user_id,
            item_id,
            min(CASE WHEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap')) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_validation,
            min(CASE WHEN (false) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_test,
            bool_or(part = 'train') AS in_train
        FROM query_table(labelled_table)
        SEMI JOIN scored USING (user_id, item_id)
        LEFT JOIN query_table(assigned_table) USING (pos)
        WHERE part <> 'test'
        GROUP BY user_id, item_id
    )
    SELECT pos, 'seen' AS outcome
    FROM scored INNER JOIN met USING (user_id, item_id)
    WHERE in_train OR CASE WHEN part = 'test' THEN first_for_test ELSE first_for_validation END < first_scored
) WHERE NOT "_drawn_context" AND NOT "_frozen"
UNION ALL
SELECT * FROM (
    WITH scored AS (
        SELECT
            pos, user_id, item_id, part,
            first_value(sqlsplit_recency(user_id, item_id, ts, tie, pos)) OVER (
                PARTITION BY user_id, part ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS first_scored
        FROM query_table(labelled_table)
        WHERE part IN ('validation', 'test')
    ),
    met AS (
        SELECT
            user_id,
            item_id,
            min(CASE WHEN ((outcome IN ('test', 'context', 'after_target', 'straddling', 'gap') OR outcome LIKE 'validation%')) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_validation,
            min(CASE WHEN ((outcome IN ('test', 'context', 'after_target', 'straddling', 'gap'))) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_test,
            bool_or(part = 'train') AS in_train
        FROM query_table(labelled_table)
        SEMI JOIN scored USING (user_id, item_id)
        LEFT JOIN query_table(assigned_table) USING (pos)
        WHERE part <> 'test'
        GROUP BY user_id, item_id
    )
    SELECT pos, 'seen' AS outcome
    FROM scored INNER JOIN met USING (user_id, item_id)
    WHERE in_train OR CASE WHEN part = 'test' THEN first_for_test ELSE first_for_validation END < first_scored
) WHERE NOT "_drawn_context" AND "_frozen"
UNION ALL
SELECT * FROM (
    WITH scored AS (
        SELECT
            pos, user_id, item_id, part,
            first_value(sqlsplit_recency(user_id, item_id, ts, tie, pos)) OVER (
                PARTITION BY user_id, part ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS first_scored
        FROM query_table(labelled_table)
        WHERE part IN ('validation', 'test')
    ),
    met AS (
        SELECT
            user_id,
            item_id,
            min(CASE WHEN (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap')) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_validation,
            min(CASE WHEN (false) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_test,
            bool_or(part = 'train') AS in_train
        FROM query_table(labelled_table)
        SEMI JOIN scored USING (user_id, item_id)
        LEFT JOIN query_table(assigned_table) USING (pos)
        WHERE part IN ('train', 'context')
        GROUP BY user_id, item_id
    )
    SELECT pos, 'seen' AS outcome
    FROM scored INNER JOIN met USING (user_id, item_id)
    WHERE in_train OR CASE WHEN part = 'test' THEN first_for_test ELSE first_for_validation END IS NOT NULL
) WHERE "_drawn_context" AND NOT "_frozen"
UNION ALL
SELECT * FROM (
    WITH scored AS (
        SELECT
            pos, user_id, item_id, part,
            first_value(sqlsplit_recency(user_id, item_id, ts, tie, pos)) OVER (
                PARTITION BY user_id, part ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS first_scored
        FROM query_table(labelled_table)
        WHERE part IN ('validation', 'test')
    ),
    met AS (
        SELECT
            user_id,
            item_id,
            min(CASE WHEN ((outcome IN ('test', 'context', 'after_target', 'straddling', 'gap') OR outcome LIKE 'validation%')) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_validation,
            min(CASE WHEN ((outcome IN ('test', 'context', 'after_target', 'straddling', 'gap'))) IS NOT TRUE
                THEN sqlsplit_recency(user_id, item_id, ts, tie, pos)
            END) AS first_for_test,
            bool_or(part = 'train') AS in_train
        FROM query_table(labelled_table)
        SEMI JOIN scored USING (user_id, item_id)
        LEFT JOIN query_table(assigned_table) USING (pos)
        WHERE part IN ('train', 'context')
        GROUP BY user_id, item_id
    )
    SELECT pos, 'seen' AS outcome
    FROM scored INNER JOIN met USING (user_id, item_id)
    WHERE in_train OR CASE WHEN part = 'test' THEN first_for_test ELSE first_for_validation END IS NOT NULL
) WHERE "_drawn_context" AND "_frozen";

-- Drop scored rows whose item the user has in train, or in their history.
CREATE OR REPLACE TEMP MACRO drop_seen(
    source, "drawn_context" := false, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0, "frozen" := false,
    "folds_in" := NULL
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'drop_seen', true, [],
    user_col, item_col, time_col, ties, tie_seed, 'drop', NULL,
    true,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must('frozen', "frozen", 'True or False', sqlsplit_is_flag("frozen", 0)),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        ),
        sqlsplit_must(
            'folds_in', "folds_in", 'true or false',
            "folds_in" IS NULL OR sqlsplit_is_flag("folds_in", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_assigned_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_held('sqlsplit_labelled')
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_assigned_need_windows('sqlsplit_labelled', "frozen", "folds_in", "drawn_context")
),
sqlsplit_assigned_3 AS NOT MATERIALIZED (
    FROM sqlsplit_assigned_less_fold_in('sqlsplit_assigned_1', "frozen", "folds_in", "drawn_context")
),
sqlsplit_outcomes_4 AS MATERIALIZED (
    FROM sqlsplit_drop_seen('sqlsplit_assigned_3', "drawn_context", "frozen", 'sqlsplit_labelled')
)
FROM sqlsplit_relabel(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_4',
    (FROM sqlsplit_problem_2)
);

-- The rows of train.
CREATE OR REPLACE TEMP MACRO sqlsplit_train_k_core_train(labelled_table) AS TABLE
SELECT pos, user_id, item_id FROM query_table(labelled_table) WHERE part = 'train';

-- Keep as context what a model can use of the removed rows.
CREATE OR REPLACE TEMP MACRO sqlsplit_train_k_core_outcomes(
    events_table, labelled_table, outcomes_table
) AS TABLE
WITH items AS (SELECT DISTINCT item_id AS kept_item FROM query_table(events_table) ANTI JOIN query_table(outcomes_table) USING (pos)),
users AS (SELECT DISTINCT user_id AS scored_user FROM query_table(labelled_table) WHERE part IN ('validation', 'test'))
SELECT pos, CASE WHEN kept_item IS NOT NULL AND scored_user IS NOT NULL THEN 'context' ELSE 'train_k_core' END AS outcome
FROM query_table(events_table)
INNER JOIN query_table(outcomes_table) USING (pos)
LEFT JOIN items ON item_id = kept_item
LEFT JOIN users ON user_id = scored_user;

-- Take the k-core of train alone, so that no held-out row decides what is in it.
CREATE OR REPLACE TEMP MACRO train_k_core(
    source, "k" := NULL, "min_user_rows" := NULL, "min_item_rows" := NULL, "rounds" := NULL,
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp'
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'train_k_core', true, [],
    user_col, item_col, time_col, 'input', 0, 'drop', NULL,
    false,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'k', "k", 'a whole number, 1 or more', "k" IS NULL OR sqlsplit_is_whole("k", 1)
        ),
        sqlsplit_must(
            'min_user_rows', "min_user_rows", 'a whole number, 1 or more',
            "min_user_rows" IS NULL OR sqlsplit_is_whole("min_user_rows", 1)
        ),
        sqlsplit_must(
            'min_item_rows', "min_item_rows", 'a whole number, 1 or more',
            "min_item_rows" IS NULL OR sqlsplit_is_whole("min_item_rows", 1)
        ),
        sqlsplit_must(
            'rounds', "rounds", 'a whole number, 1 or more',
            "rounds" IS NULL OR sqlsplit_is_whole("rounds", 1)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, 'input', 0, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_events_1 AS MATERIALIZED (
    FROM sqlsplit_train_k_core_train('sqlsplit_labelled')
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_arguments_a_size(
        sqlsplit_whole("k"), sqlsplit_whole("min_user_rows"), sqlsplit_whole("min_item_rows")
    )
),
sqlsplit_counts_3 AS MATERIALIZED (
    FROM sqlsplit_k_core_counts(
        'sqlsplit_events_1', sqlsplit_whole("k"), sqlsplit_whole("min_user_rows"),
        sqlsplit_whole("min_item_rows")
    )
),
sqlsplit_recounts_4 AS MATERIALIZED (
    FROM sqlsplit_k_core_recounts('sqlsplit_events_1', 'sqlsplit_counts_3', sqlsplit_whole("rounds"))
),
sqlsplit_outcomes_5 AS MATERIALIZED (
    FROM sqlsplit_k_core_outcomes('sqlsplit_events_1', 'sqlsplit_recounts_4')
),
sqlsplit_outcomes_6 AS MATERIALIZED (
    FROM sqlsplit_train_k_core_outcomes(
        'sqlsplit_events_1', 'sqlsplit_labelled', 'sqlsplit_outcomes_5'
    )
)
FROM sqlsplit_relabel(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_6',
    (FROM sqlsplit_problem_2)
);

-- The scored rows.
CREATE OR REPLACE TEMP MACRO sqlsplit_pick_targets_scored(labelled_table) AS TABLE
SELECT *, sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment
FROM query_table(labelled_table)
WHERE part IN ('validation', 'test');

-- The users who have too little history at their first scored row. All others have enough at each.
CREATE OR REPLACE TEMP MACRO sqlsplit_pick_targets_new_users(
    candidates_table, labelled_table, _min_history, _drawn_context
) AS TABLE
SELECT * FROM (
    WITH starts AS (SELECT user_id, min(moment) AS first_scored FROM query_table(candidates_table) GROUP BY user_id)
    SELECT user_id
    FROM query_table(labelled_table) INNER JOIN starts USING (user_id)
    GROUP BY user_id
    HAVING count(
        CASE WHEN part <> 'dropped' AND sqlsplit_recency(user_id, item_id, ts, tie, pos) < first_scored THEN 1 END
    ) < "_min_history"
) WHERE NOT "_drawn_context"
UNION ALL
SELECT * FROM (
    WITH starts AS (SELECT user_id, min(moment) AS first_scored FROM query_table(candidates_table) GROUP BY user_id)
    SELECT user_id
    FROM query_table(labelled_table) INNER JOIN starts USING (user_id)
    GROUP BY user_id
    HAVING count(
        CASE WHEN part <> 'dropped' AND part IN ('train', 'context') THEN 1 END
    ) < "_min_history"
) WHERE "_drawn_context";

-- Leave out the scored rows that come too early for such a user.
CREATE OR REPLACE TEMP MACRO sqlsplit_pick_targets_with_history(
    candidates_table, labelled_table, new_users_table, _min_history, _drawn_context
) AS TABLE
SELECT * FROM (
    WITH timelines AS (
        SELECT
            pos,
            part,
            ROW_NUMBER() OVER (
                PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS row_rank,
            count(CASE WHEN part = 'test' THEN 1 END) OVER (
                PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS tests_so_far
        FROM query_table(labelled_table) SEMI JOIN query_table(new_users_table) USING (user_id)
        WHERE part <> 'dropped'
    ),
    too_early AS (
        SELECT pos
        FROM timelines
        WHERE CASE WHEN part = 'test' THEN row_rank ELSE row_rank - tests_so_far END <= "_min_history"
    )
    SELECT * FROM query_table(candidates_table) ANTI JOIN too_early USING (pos)
) WHERE NOT "_drawn_context"
UNION ALL
SELECT * FROM (
    WITH timelines AS (
        SELECT
            pos,
            part,
            ROW_NUMBER() OVER (
                PARTITION BY user_id ORDER BY part IN ('train', 'context') DESC, sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS row_rank,
            count(CASE WHEN part = 'test' THEN 1 END) OVER (
                PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)
            ) AS tests_so_far
        FROM query_table(labelled_table) SEMI JOIN query_table(new_users_table) USING (user_id)
        WHERE part <> 'dropped'
    ),
    too_early AS (
        SELECT pos
        FROM timelines
        WHERE CASE WHEN part = 'test' THEN row_rank ELSE row_rank - tests_so_far END <= "_min_history"
    )
    SELECT * FROM query_table(candidates_table) ANTI JOIN too_early USING (pos)
) WHERE "_drawn_context";

-- Those that stay scored.
CREATE OR REPLACE TEMP MACRO sqlsplit_pick_targets_targets(candidates_table, _target, _share, _seed) AS TABLE
SELECT * FROM (
    WITH drawn AS (
        SELECT pos, user_id, part, moment
        FROM query_table(candidates_table)
    )
    SELECT pos, user_id, moment
    FROM drawn
) WHERE "_target" = 'all' AND "_share" IS NULL
UNION ALL
SELECT * FROM (
    WITH drawn AS (
        SELECT pos, user_id, part, moment
        FROM query_table(candidates_table)
        QUALIFY ROW_NUMBER() OVER (
            PARTITION BY user_id, part
            ORDER BY CAST('0x' || substr(md5(concat_ws(
                ':', 'pick', "_seed", length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts)
            )), 1, 15) AS BIGINT), moment
        ) <= count(*) OVER (PARTITION BY user_id, part) * "_share"
    )
    SELECT pos, user_id, moment
    FROM drawn
) WHERE "_target" = 'all' AND "_share" IS NOT NULL
UNION ALL
SELECT * FROM (
    WITH drawn AS (
        SELECT pos, user_id, part, moment
        FROM query_table(candidates_table)
    )
    SELECT pos, user_id, moment
    FROM drawn
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment) = 1
) WHERE "_target" = 'first' AND "_share" IS NULL
UNION ALL
SELECT * FROM (
    WITH drawn AS (
        SELECT pos, user_id, part, moment
        FROM query_table(candidates_table)
        QUALIFY ROW_NUMBER() OVER (
            PARTITION BY user_id, part
            ORDER BY CAST('0x' || substr(md5(concat_ws(
                ':', 'pick', "_seed", length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts)
            )), 1, 15) AS BIGINT), moment
        ) <= count(*) OVER (PARTITION BY user_id, part) * "_share"
    )
    SELECT pos, user_id, moment
    FROM drawn
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment) = 1
) WHERE "_target" = 'first' AND "_share" IS NOT NULL
UNION ALL
SELECT * FROM (
    WITH drawn AS (
        SELECT pos, user_id, part, moment
        FROM query_table(candidates_table)
    )
    SELECT pos, user_id, moment
    FROM drawn
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment DESC) = 1
) WHERE "_target" = 'last' AND "_share" IS NULL
UNION ALL
SELECT * FROM (
    WITH drawn AS (
        SELECT pos, user_id, part, moment
        FROM query_table(candidates_table)
        QUALIFY ROW_NUMBER() OVER (
            PARTITION BY user_id, part
            ORDER BY CAST('0x' || substr(md5(concat_ws(
                ':', 'pick', "_seed", length(CAST(sqlsplit_id_key(user_id) AS STRING)),
                sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts)
            )), 1, 15) AS BIGINT), moment
        ) <= count(*) OVER (PARTITION BY user_id, part) * "_share"
    )
    SELECT pos, user_id, moment
    FROM drawn
    QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment DESC) = 1
) WHERE "_target" = 'last' AND "_share" IS NOT NULL;

-- What becomes of the other held-out rows.
CREATE OR REPLACE TEMP MACRO sqlsplit_pick_targets_outcomes(
    labelled_table, targets_table, _share, _drawn_context
) AS TABLE
SELECT * FROM (
    WITH ends AS (SELECT user_id, max(moment) AS last_target FROM query_table(targets_table) GROUP BY user_id),
    judged AS (
        SELECT
            pos,
            part,
            CASE
                WHEN last_target IS NULL THEN 'no_target'
                WHEN sqlsplit_recency(user_id, item_id, ts, tie, pos) < last_target OR "_share" IS NOT NULL THEN 'context'
                ELSE 'after_target'
            END AS outcome
        FROM query_table(labelled_table)
        LEFT JOIN ends USING (user_id)
        ANTI JOIN query_table(targets_table) USING (pos)
        WHERE part IN ('validation', 'test', 'context')
    )
    SELECT pos, outcome FROM judged WHERE outcome <> part
) WHERE NOT "_drawn_context"
UNION ALL
SELECT * FROM (
    WITH ends AS (SELECT user_id, max(moment) AS last_target FROM query_table(targets_table) GROUP BY user_id),
    judged AS (
        SELECT
            pos,
            part,
            CASE
                WHEN last_target IS NULL THEN 'no_target'
                WHEN sqlsplit_recency(user_id, item_id, ts, tie, pos) < last_target OR "_share" IS NOT NULL THEN 'context'
                WHEN part IN ('train', 'context') THEN 'context'
                ELSE 'after_target'
            END AS outcome
        FROM query_table(labelled_table)
        LEFT JOIN ends USING (user_id)
        ANTI JOIN query_table(targets_table) USING (pos)
        WHERE part IN ('validation', 'test', 'context')
    )
    SELECT pos, outcome FROM judged WHERE outcome <> part
) WHERE "_drawn_context";

-- Score fewer of each user's scored rows, chosen after the other filters.
CREATE OR REPLACE TEMP MACRO pick_targets(
    source, "target" := 'all', "min_history" := 0, "share" := NULL, "seed" := 0,
    "drawn_context" := false, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'pick_targets', true, [],
    user_col, item_col, time_col, ties, tie_seed, 'drop', NULL,
    "target" <> 'all' OR "min_history" <> 0,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'target', "target", '''all'' or ''first'' or ''last''',
            CAST("target" AS STRING) IN ('all', 'first', 'last')
        ),
        sqlsplit_must(
            'min_history', "min_history", 'a whole number, 0 or more',
            sqlsplit_is_whole("min_history", 0)
        ),
        sqlsplit_must(
            'share', "share", 'a share above 0 and below 1',
            "share" IS NULL OR sqlsplit_is_share("share", 1)
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_candidates_1 AS MATERIALIZED (
    FROM sqlsplit_pick_targets_scored('sqlsplit_labelled')
),
sqlsplit_new_users_2 AS MATERIALIZED (
    FROM sqlsplit_pick_targets_new_users(
        'sqlsplit_candidates_1', 'sqlsplit_labelled', sqlsplit_whole("min_history"),
        "drawn_context"
    )
    WHERE "min_history" <> 0
),
sqlsplit_candidates_3 AS NOT MATERIALIZED (
    FROM sqlsplit_pick_targets_with_history(
        'sqlsplit_candidates_1', 'sqlsplit_labelled', 'sqlsplit_new_users_2',
        sqlsplit_whole("min_history"), "drawn_context"
    )
    WHERE "min_history" <> 0
    UNION ALL BY NAME
    FROM sqlsplit_candidates_1
    WHERE "min_history" = 0
),
sqlsplit_targets_4 AS MATERIALIZED (
    FROM sqlsplit_pick_targets_targets(
        'sqlsplit_candidates_3', "target", sqlsplit_share("share"), sqlsplit_whole("seed")
    )
),
sqlsplit_outcomes_5 AS MATERIALIZED (
    FROM sqlsplit_pick_targets_outcomes(
        'sqlsplit_labelled', 'sqlsplit_targets_4', sqlsplit_share("share"), "drawn_context"
    )
)
FROM sqlsplit_relabel(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_5',
    NULL
);

-- The rows of validation and test.
CREATE OR REPLACE TEMP MACRO sqlsplit_audit_scored(labelled_table) AS TABLE
SELECT part, user_id, item_id, ts FROM query_table(labelled_table) WHERE part IN ('validation', 'test');

-- Count what train gives away about them.
CREATE OR REPLACE TEMP MACRO sqlsplit_audit_counts(
    labelled_table, scored_table, validation_context_table, _drawn_context
) AS TABLE
SELECT * FROM (
    WITH users AS (
        SELECT
            user_id,
            max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts,
            bool_or(part = 'train') OR min(CASE WHEN early.pos IS NOT NULL THEN ts END) <= min(CASE WHEN part = 'validation' THEN ts END)
                AS by_validation,
            bool_or(part = 'train') OR min(CASE WHEN part = 'context' THEN ts END) <= min(CASE WHEN part = 'test' THEN ts END)
                AS by_test
        FROM query_table(labelled_table) AS entries
        LEFT JOIN query_table(validation_context_table) AS early ON entries.pos = early.pos
        GROUP BY user_id
    ),
    items AS (
        SELECT item_id, max(ts) AS last_train_ts FROM query_table(labelled_table) WHERE part = 'train' GROUP BY item_id
    ),
    met AS (
        SELECT DISTINCT user_id, item_id, ts
        FROM query_table(labelled_table) SEMI JOIN query_table(scored_table) USING (user_id, item_id)
        WHERE part = 'train'
    ),
    per_user AS (
        SELECT
            target.part,
            count(*) AS size,
            count(*) FILTER (WHERE users.last_train_ts > target.ts) AS user_leaks,
            count(*) FILTER (WHERE latest.ts > target.ts) AS future_rows,
            count(*) FILTER (WHERE items.last_train_ts >= target.ts) AS item_leaks,
            count(met.user_id) AS shared_rows,
            count(pairs.user_id) AS seen_rows,
            count(*) FILTER (
                WHERE NOT coalesce(CASE WHEN target.part = 'test' THEN by_test ELSE by_validation END, false)
            ) AS cold_user_rows,
            count(*) FILTER (WHERE items.item_id IS NULL) AS cold_item_rows,
            CASE WHEN min(target.ts) = max(users.last_train_ts) THEN 1 ELSE 0 END AS tied_users
        FROM query_table(scored_table) AS target
        CROSS JOIN (SELECT max(last_train_ts) AS ts FROM items) AS latest
        LEFT JOIN users ON target.user_id = users.user_id
        LEFT JOIN items ON target.item_id = items.item_id
        LEFT JOIN met ON target.user_id = met.user_id AND target.item_id = met.item_id AND target.ts = met.ts
        LEFT JOIN (SELECT DISTINCT user_id, item_id FROM met) AS pairs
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
) WHERE NOT "_drawn_context"
UNION ALL
SELECT * FROM (
    WITH users AS (
        SELECT
            user_id,
            max(CASE WHEN part = 'train' THEN ts END) AS last_train_ts,
            bool_or(part = 'train') OR bool_or(early.pos IS NOT NULL)
                AS by_validation,
            bool_or(part = 'train') OR bool_or(part = 'context')
                AS by_test
        FROM query_table(labelled_table) AS entries
        LEFT JOIN query_table(validation_context_table) AS early ON entries.pos = early.pos
        GROUP BY user_id
    ),
    items AS (
        SELECT item_id, max(ts) AS last_train_ts FROM query_table(labelled_table) WHERE part = 'train' GROUP BY item_id
    ),
    met AS (
        SELECT DISTINCT user_id, item_id, ts
        FROM query_table(labelled_table) SEMI JOIN query_table(scored_table) USING (user_id, item_id)
        WHERE part = 'train'
    ),
    per_user AS (
        SELECT
            target.part,
            count(*) AS size,
            count(*) FILTER (WHERE users.last_train_ts > target.ts) AS user_leaks,
            count(*) FILTER (WHERE latest.ts > target.ts) AS future_rows,
            count(*) FILTER (WHERE items.last_train_ts >= target.ts) AS item_leaks,
            count(met.user_id) AS shared_rows,
            count(pairs.user_id) AS seen_rows,
            count(*) FILTER (
                WHERE NOT coalesce(CASE WHEN target.part = 'test' THEN by_test ELSE by_validation END, false)
            ) AS cold_user_rows,
            count(*) FILTER (WHERE items.item_id IS NULL) AS cold_item_rows,
            CASE WHEN min(target.ts) = max(users.last_train_ts) THEN 1 ELSE 0 END AS tied_users
        FROM query_table(scored_table) AS target
        CROSS JOIN (SELECT max(last_train_ts) AS ts FROM items) AS latest
        LEFT JOIN users ON target.user_id = users.user_id
        LEFT JOIN items ON target.item_id = items.item_id
        LEFT JOIN met ON target.user_id = met.user_id AND target.item_id = met.item_id AND target.ts = met.ts
        LEFT JOIN (SELECT DISTINCT user_id, item_id FROM met) AS pairs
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
) WHERE "_drawn_context";

-- Count what train gives away about the scored rows.
CREATE OR REPLACE TEMP MACRO audit(
    source, "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp',
    "drawn_context" := false
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'audit', true, [],
    user_col, item_col, time_col, 'input', 0, 'drop', NULL,
    true,
    NULL, NULL, NULL, NULL,
    sqlsplit_must(
        'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, 'input', 0, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_validation_context_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_validation_context('sqlsplit_labelled')
),
sqlsplit_scored_2 AS MATERIALIZED (
    FROM sqlsplit_audit_scored('sqlsplit_labelled')
),
sqlsplit_outcomes_3 AS MATERIALIZED (
    FROM sqlsplit_audit_counts(
        'sqlsplit_labelled', 'sqlsplit_scored_2', 'sqlsplit_validation_context_1', "drawn_context"
    )
)
FROM sqlsplit_report(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_3',
    NULL
);

-- The rows of the part, each with the key of its query.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_scored(
    labelled_table, _part, _per_kind, _graded, _sample, _seed
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT *, NULL AS draw
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            0 AS query_key,
            CAST(1 AS DOUBLE) AS relevance
        FROM numbered
    )
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT *
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            0 AS query_key,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'sample', "_seed", sqlsplit_id_key(user_id)
            )), 1, 15) AS BIGINT) AS draw,
            CAST(1 AS DOUBLE) AS relevance
        FROM numbered
    )
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT *, NULL AS draw
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            0 AS query_key,
            coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
        FROM numbered LEFT JOIN (SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM query_table(labelled_table)) USING (pos)
    )
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    SELECT *
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            0 AS query_key,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'sample', "_seed", sqlsplit_id_key(user_id)
            )), 1, 15) AS BIGINT) AS draw,
            coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
        FROM numbered LEFT JOIN (SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM query_table(labelled_table)) USING (pos)
    )
),
sqlsplit_way_5 AS NOT MATERIALIZED (
    SELECT *, NULL AS draw
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            target_id AS query_key,
            CAST(1 AS DOUBLE) AS relevance
        FROM numbered
    )
),
sqlsplit_way_6 AS NOT MATERIALIZED (
    SELECT *
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            target_id AS query_key,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'sample', "_seed", sqlsplit_id_key(user_id)
            )), 1, 15) AS BIGINT) AS draw,
            CAST(1 AS DOUBLE) AS relevance
        FROM numbered
    )
),
sqlsplit_way_7 AS NOT MATERIALIZED (
    SELECT *, NULL AS draw
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            target_id AS query_key,
            coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
        FROM numbered LEFT JOIN (SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM query_table(labelled_table)) USING (pos)
    )
),
sqlsplit_way_8 AS NOT MATERIALIZED (
    SELECT *
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            target_id AS query_key,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'sample', "_seed", sqlsplit_id_key(user_id)
            )), 1, 15) AS BIGINT) AS draw,
            coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
        FROM numbered LEFT JOIN (SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM query_table(labelled_table)) USING (pos)
    )
),
sqlsplit_way_9 AS NOT MATERIALIZED (
    SELECT *, NULL AS draw
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            per_value AS query_key,
            CAST(1 AS DOUBLE) AS relevance
        FROM numbered
    )
),
sqlsplit_way_10 AS NOT MATERIALIZED (
    SELECT *
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            per_value AS query_key,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'sample', "_seed", sqlsplit_id_key(user_id)
            )), 1, 15) AS BIGINT) AS draw,
            CAST(1 AS DOUBLE) AS relevance
        FROM numbered
    )
),
sqlsplit_way_11 AS NOT MATERIALIZED (
    SELECT *, NULL AS draw
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            per_value AS query_key,
            coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
        FROM numbered LEFT JOIN (SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM query_table(labelled_table)) USING (pos)
    )
),
sqlsplit_way_12 AS NOT MATERIALIZED (
    SELECT *
    FROM (
        -- The rows of the part, each with the key of its query.
        WITH numbered AS (
            SELECT *, ROW_NUMBER() OVER (ORDER BY pos) - 1 AS target_id FROM query_table(labelled_table) WHERE part = "_part"
        )
        SELECT
            pos, user_id, item_id, ts, target_id,
            sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment,
            per_value AS query_key,
            CAST('0x' || substr(md5(concat_ws(
                ':', 'sample', "_seed", sqlsplit_id_key(user_id)
            )), 1, 15) AS BIGINT) AS draw,
            coalesce(nullif(CAST(derived AS DOUBLE), CAST('NaN' AS DOUBLE)), 0) AS relevance
        FROM numbered LEFT JOIN (SELECT pos, TRY_CAST(grade AS DOUBLE) AS derived FROM query_table(labelled_table)) USING (pos)
    )
)
FROM query_table(CASE
    WHEN "_per_kind" = 'user' AND NOT "_graded" AND "_sample" IS NULL THEN 'sqlsplit_way_1'
    WHEN "_per_kind" = 'user' AND NOT "_graded" AND "_sample" IS NOT NULL THEN 'sqlsplit_way_2'
    WHEN "_per_kind" = 'user' AND "_graded" AND "_sample" IS NULL THEN 'sqlsplit_way_3'
    WHEN "_per_kind" = 'user' AND "_graded" AND "_sample" IS NOT NULL THEN 'sqlsplit_way_4'
    WHEN "_per_kind" = 'target' AND NOT "_graded" AND "_sample" IS NULL THEN 'sqlsplit_way_5'
    WHEN "_per_kind" = 'target' AND NOT "_graded" AND "_sample" IS NOT NULL THEN 'sqlsplit_way_6'
    WHEN "_per_kind" = 'target' AND "_graded" AND "_sample" IS NULL THEN 'sqlsplit_way_7'
    WHEN "_per_kind" = 'target' AND "_graded" AND "_sample" IS NOT NULL THEN 'sqlsplit_way_8'
    WHEN "_per_kind" = 'column' AND NOT "_graded" AND "_sample" IS NULL THEN 'sqlsplit_way_9'
    WHEN "_per_kind" = 'column' AND NOT "_graded" AND "_sample" IS NOT NULL THEN 'sqlsplit_way_10'
    WHEN "_per_kind" = 'column' AND "_graded" AND "_sample" IS NULL THEN 'sqlsplit_way_11'
    ELSE 'sqlsplit_way_12'
END);

-- One row for each query that has a relevant item.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_queries(scored_table, _per_kind, _sample) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    WITH firsts AS (
        SELECT
            user_id,
            query_key,
            min(moment) AS moment,
            min(ts) AS ts,
            min_by(pos, moment) AS pos,
            min_by(target_id, moment) AS target_id
        FROM query_table(scored_table)
        GROUP BY user_id, query_key
        HAVING max(relevance) > 0
    )
    SELECT ROW_NUMBER() OVER (ORDER BY user_id, query_key) - 1 AS query_index, *
    FROM firsts
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    WITH firsts AS (
        SELECT
            user_id,
            query_key,
            min(moment) AS moment,
            min(ts) AS ts,
            min_by(pos, moment) AS pos,
            min_by(target_id, moment) AS target_id
        FROM query_table(scored_table)
        GROUP BY user_id, query_key
        HAVING max(relevance) > 0
    )
    SELECT ROW_NUMBER() OVER (ORDER BY user_id, query_key) - 1 AS query_index, *
    FROM firsts
    SEMI JOIN (
        SELECT user_id
        FROM (SELECT DISTINCT user_id, draw FROM query_table(scored_table) WHERE relevance > 0) AS users
        QUALIFY ROW_NUMBER() OVER (ORDER BY draw, user_id) <= "_sample"
    ) AS sampled USING (user_id)
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    WITH firsts AS (
        SELECT
            user_id,
            query_key,
            min(moment) AS moment,
            min(ts) AS ts,
            min_by(pos, moment) AS pos,
            min_by(target_id, moment) AS target_id
        FROM query_table(scored_table)
        GROUP BY user_id, query_key
        HAVING max(relevance) > 0
    )
    SELECT ROW_NUMBER() OVER (ORDER BY query_key) - 1 AS query_index, *
    FROM firsts
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    WITH firsts AS (
        SELECT
            user_id,
            query_key,
            min(moment) AS moment,
            min(ts) AS ts,
            min_by(pos, moment) AS pos,
            min_by(target_id, moment) AS target_id
        FROM query_table(scored_table)
        GROUP BY user_id, query_key
        HAVING max(relevance) > 0
    )
    SELECT ROW_NUMBER() OVER (ORDER BY query_key) - 1 AS query_index, *
    FROM firsts
    SEMI JOIN (
        SELECT user_id
        FROM (SELECT DISTINCT user_id, draw FROM query_table(scored_table) WHERE relevance > 0) AS users
        QUALIFY ROW_NUMBER() OVER (ORDER BY draw, user_id) <= "_sample"
    ) AS sampled USING (user_id)
)
FROM query_table(CASE
    WHEN "_per_kind" IN ('user', 'column') AND "_sample" IS NULL THEN 'sqlsplit_way_1'
    WHEN "_per_kind" IN ('user', 'column') AND "_sample" IS NOT NULL THEN 'sqlsplit_way_2'
    WHEN "_per_kind" = 'target' AND "_sample" IS NULL THEN 'sqlsplit_way_3'
    ELSE 'sqlsplit_way_4'
END);

-- Why each row was dropped.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_cold(labelled_table) AS TABLE
SELECT pos, reason AS outcome FROM query_table(labelled_table);

-- The rows that any history of this part may hold.
CREATE OR REPLACE TEMP MACRO sqlsplit_history_visible(
    labelled_table, assigned_table, cold_table, _part, _frozen
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT *, sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment
    FROM query_table(labelled_table)
    ANTI JOIN (SELECT pos FROM query_table(cold_table) WHERE outcome = 'cold_history') AS cold USING (pos)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT *, sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment
    FROM query_table(labelled_table)
    ANTI JOIN (
        SELECT pos FROM query_table(assigned_table)
        WHERE (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap'))
    ) AS hidden USING (pos)
    ANTI JOIN (SELECT pos FROM query_table(cold_table) WHERE outcome = 'cold_history') AS cold USING (pos)
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT *, sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment
    FROM query_table(labelled_table)
    ANTI JOIN (
        SELECT pos FROM query_table(assigned_table)
        WHERE outcome IN ('test', 'context', 'after_target', 'straddling', 'gap')
    ) AS hidden USING (pos)
    ANTI JOIN (SELECT pos FROM query_table(cold_table) WHERE outcome = 'cold_history') AS cold USING (pos)
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    SELECT *, sqlsplit_recency(user_id, item_id, ts, tie, pos) AS moment
    FROM query_table(labelled_table)
    ANTI JOIN (
        SELECT pos FROM query_table(assigned_table)
        WHERE (outcome IN ('test', 'context', 'after_target', 'straddling', 'gap') OR outcome LIKE 'validation%')
    ) AS hidden USING (pos)
    ANTI JOIN (SELECT pos FROM query_table(cold_table) WHERE outcome = 'cold_history') AS cold USING (pos)
)
FROM query_table(CASE
    WHEN "_part" = 'test' AND NOT "_frozen" THEN 'sqlsplit_way_1'
    WHEN "_part" = 'test' AND "_frozen" THEN 'sqlsplit_way_2'
    WHEN "_part" = 'validation' AND NOT "_frozen" THEN 'sqlsplit_way_3'
    ELSE 'sqlsplit_way_4'
END);

-- Whether a history is the train and context rows, whenever they happened.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_unordered(labelled_table, _part, _drawn_context) AS TABLE
SELECT "_part" <> 'train' AND ("_drawn_context" OR coalesce(bool_and(ts = 0), false)) AS drawn FROM query_table(labelled_table);

-- Then no history holds any other row.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_drawn_rows(visible_table, unordered_table) AS TABLE
FROM query_table(visible_table) WHERE part IN ('train', 'context') OR NOT (FROM query_table(unordered_table));

-- And each query comes after all of them.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_drawn_moments(queries_table, unordered_table) AS TABLE
SELECT * REPLACE (if((FROM query_table(unordered_table)), '\xFF'::BLOB, moment) AS moment) FROM query_table(queries_table);

-- The rows of each query's history.
CREATE OR REPLACE TEMP MACRO sqlsplit_history_history(visible_table, queries_table) AS TABLE
SELECT query_index, user_id, entries.pos, item_id, entries.moment
FROM query_table(visible_table) AS entries INNER JOIN query_table(queries_table) AS queries USING (user_id)
WHERE entries.moment < queries.moment;

-- The rows of the histories: by user, then in time.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_history(input_table, histories_table) AS TABLE
SELECT COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos'))
FROM query_table(input_table)
INNER JOIN (
    SELECT pos AS sqlsplit_pos, query_index AS sqlsplit_first, moment AS sqlsplit_second FROM query_table(histories_table)
) USING (sqlsplit_pos);

-- Each scored user's rows before their first scored row: by user, then in time order.
CREATE OR REPLACE TEMP MACRO history(
    source, "part" := 'test', "drawn_context" := false, "user_col" := 'user_id',
    "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'history', true, [],
    user_col, item_col, time_col, ties, tie_seed, 'drop', NULL,
    true,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'part', "part", '''test'' or ''validation''',
            CAST("part" AS STRING) IN ('test', 'validation')
        ),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_assigned_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_held('sqlsplit_labelled')
),
sqlsplit_scored_2 AS MATERIALIZED (
    FROM sqlsplit_task_queries_scored('sqlsplit_labelled', "part", 'user', false, NULL, 0)
),
sqlsplit_queries_3 AS MATERIALIZED (
    FROM sqlsplit_task_queries_queries('sqlsplit_scored_2', 'user', NULL)
),
sqlsplit_cold_4 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_cold('sqlsplit_labelled')
),
sqlsplit_visible_5 AS NOT MATERIALIZED (
    FROM sqlsplit_history_visible(
        'sqlsplit_labelled', 'sqlsplit_assigned_1', 'sqlsplit_cold_4', "part", false
    )
),
sqlsplit_unordered_6 AS MATERIALIZED (
    FROM sqlsplit_task_queries_unordered('sqlsplit_labelled', "part", "drawn_context")
)
FROM (WITH
sqlsplit_visible_7 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_rows('sqlsplit_visible_5', 'sqlsplit_unordered_6')
),
sqlsplit_queries_8 AS MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_moments('sqlsplit_queries_3', 'sqlsplit_unordered_6')
),
sqlsplit_histories_9 AS NOT MATERIALIZED (
    FROM sqlsplit_history_history('sqlsplit_visible_7', 'sqlsplit_queries_8')
),
sqlsplit_outcomes_10 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_history('sqlsplit_rows', 'sqlsplit_histories_9')
)
FROM sqlsplit_ordered(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_10',
    NULL
));

CREATE OR REPLACE TEMP MACRO sqlsplit_misuse_of_sessions("_within_session", "_session") AS
    CASE WHEN CAST("_within_session" AS STRING) = 'false' AND "_session" IS NULL
        THEN 'within_session := false needs session, the column that holds the sessions.'
    END;

-- Move each query back to the first row of its session.
CREATE OR REPLACE TEMP MACRO sqlsplit_queries_from_session_starts(queries_table, visible_table) AS TABLE
WITH starts AS (
    SELECT pos, min(moment) OVER (PARTITION BY user_id, session_id) AS moment FROM query_table(visible_table)
)
SELECT query_index, user_id, starts.moment FROM query_table(queries_table) INNER JOIN starts USING (pos);

-- Each user's rows and queries in one order, with the number of rows so far.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_timelines(visible_table, queries_table) AS TABLE
WITH mixed AS (
    SELECT user_id, moment, 1 AS is_row, item_id AS value, NULL AS query_index
    FROM query_table(visible_table) SEMI JOIN query_table(queries_table) USING (user_id)
    UNION ALL
    SELECT user_id, moment, 0, NULL, query_index FROM query_table(queries_table)
)
SELECT
    user_id, value, query_index,
    count(nullif(is_row, 0)) OVER (
        PARTITION BY user_id ORDER BY moment NULLS FIRST, is_row ROWS UNBOUNDED PRECEDING
    ) AS row_rank
FROM mixed;

-- How many rows come before each query.
CREATE OR REPLACE TEMP MACRO sqlsplit_timelines_lengths(timelines_table) AS TABLE
SELECT query_index, user_id, row_rank AS earlier FROM query_table(timelines_table) WHERE query_index IS NOT NULL;

-- Each history as a list, oldest first.
-- A timeline is cut into overlapping stretches of twice the length, so that no query copies all of it.
CREATE OR REPLACE TEMP MACRO sqlsplit_timelines_sequences(
    timelines_table, lengths_table, _max_length
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    WITH users AS (
        SELECT user_id, list(value ORDER BY row_rank) AS items
        FROM query_table(timelines_table) SEMI JOIN query_table(lengths_table) USING (user_id)
        WHERE query_index IS NULL
        GROUP BY user_id
    )
    SELECT query_index, coalesce(items[1:earlier], []) AS history
    FROM query_table(lengths_table) LEFT JOIN users USING (user_id)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    WITH wanted AS (
        SELECT *, earlier // "_max_length" AS stretch, earlier - greatest(stretch - 1, 0) * "_max_length" AS last_place
        FROM query_table(lengths_table)
    ),
    stretches AS (
        SELECT user_id, stretch, list(value ORDER BY row_rank) AS items
        FROM (
            SELECT user_id, value, row_rank, (row_rank - 1) // "_max_length" + unnest([0, 1]) AS stretch
            FROM query_table(timelines_table)
            WHERE query_index IS NULL
        ) AS twice
        SEMI JOIN wanted USING (user_id, stretch)
        GROUP BY user_id, stretch
    )
    SELECT query_index, coalesce(items[greatest(last_place - "_max_length", 0) + 1:last_place], []) AS history
    FROM wanted LEFT JOIN stretches USING (user_id, stretch)
)
FROM query_table(CASE
    WHEN "_max_length" IS NULL THEN 'sqlsplit_way_1'
    ELSE 'sqlsplit_way_2'
END);

-- The part's rows, each with its target_id and a list of items.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_sequences(
    input_table, every_row_table, _part, sequences_table
) AS TABLE
SELECT COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos')), target_id AS sqlsplit_first, 0 AS sqlsplit_second
FROM query_table(input_table)
INNER JOIN (
    FROM (SELECT pos AS sqlsplit_pos, row_number() OVER (ORDER BY pos) - 1 AS target_id
        FROM query_table(every_row_table) WHERE part = "_part")
    LEFT JOIN (SELECT query_index AS target_id, * EXCLUDE (query_index) FROM query_table(sequences_table)) USING (target_id)
) USING (sqlsplit_pos);

-- The part's rows, each with its `target_id` and the user's earlier items as `history`.
CREATE OR REPLACE TEMP MACRO sequences(
    source, "part" := 'test', "max_length" := NULL, "within_session" := true, "session" := NULL,
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input',
    "tie_seed" := 0
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'sequences', true, ['target_id', 'history'],
    user_col, item_col, time_col, ties, tie_seed, 'drop', NULL,
    true,
    "session", NULL, NULL, NULL,
    coalesce(
        sqlsplit_must(
            'part', "part", '''train'' or ''validation'' or ''test''',
            CAST("part" AS STRING) IN ('train', 'validation', 'test')
        ),
        sqlsplit_must(
            'max_length', "max_length", 'a whole number, 1 or more',
            "max_length" IS NULL OR sqlsplit_is_whole("max_length", 1)
        ),
        sqlsplit_must(
            'within_session', "within_session", 'True or False',
            sqlsplit_is_flag("within_session", 0)
        ),
        sqlsplit_misuse_of_sessions("within_session", "session")
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, "session", NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_assigned_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_held('sqlsplit_labelled')
),
sqlsplit_scored_2 AS MATERIALIZED (
    FROM sqlsplit_task_queries_scored('sqlsplit_labelled', "part", 'target', false, NULL, 0)
),
sqlsplit_queries_3 AS MATERIALIZED (
    FROM sqlsplit_task_queries_queries('sqlsplit_scored_2', 'target', NULL)
),
sqlsplit_cold_4 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_cold('sqlsplit_labelled')
),
sqlsplit_visible_5 AS NOT MATERIALIZED (
    FROM sqlsplit_history_visible(
        'sqlsplit_labelled', 'sqlsplit_assigned_1', 'sqlsplit_cold_4', "part", false
    )
),
sqlsplit_queries_6_run AS MATERIALIZED (
    FROM sqlsplit_queries_from_session_starts('sqlsplit_queries_3', 'sqlsplit_visible_5')
),
sqlsplit_queries_6 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN "within_session"
        THEN 'sqlsplit_queries_3' ELSE 'sqlsplit_queries_6_run' END)
)
FROM (WITH
sqlsplit_timelines_7 AS MATERIALIZED (
    FROM sqlsplit_task_queries_timelines('sqlsplit_visible_5', 'sqlsplit_queries_6')
),
sqlsplit_lengths_8 AS NOT MATERIALIZED (
    FROM sqlsplit_timelines_lengths('sqlsplit_timelines_7')
),
sqlsplit_sequences_9 AS MATERIALIZED (
    FROM sqlsplit_timelines_sequences(
        'sqlsplit_timelines_7', 'sqlsplit_lengths_8', sqlsplit_whole("max_length")
    )
),
sqlsplit_outcomes_10 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_sequences(
        'sqlsplit_rows', 'sqlsplit_every_row', "part", 'sqlsplit_sequences_9'
    )
)
FROM sqlsplit_ordered(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_10',
    NULL
));

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_catalogue(labelled_table, _by) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT item_id, weight, CAST(sum(weight) OVER (ORDER BY item_id) - weight AS BIGINT) AS low
    FROM (
        SELECT item_id, 1 AS weight
        FROM query_table(labelled_table)
        WHERE part = 'train'
        GROUP BY item_id
    ) AS items
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT item_id, weight, CAST(sum(weight) OVER (ORDER BY item_id) - weight AS BIGINT) AS low
    FROM (
        SELECT item_id, count(*) AS weight
        FROM query_table(labelled_table)
        WHERE part = 'train'
        GROUP BY item_id
    ) AS items
)
FROM query_table(CASE
    WHEN "_by" = 'uniform' THEN 'sqlsplit_way_1'
    ELSE 'sqlsplit_way_2'
END);

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_tickets(catalogue_table) AS TABLE
SELECT unnest(range(low, low + weight)) AS ticket, item_id FROM query_table(catalogue_table);

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_targets(labelled_table, _part, _seed) AS TABLE
SELECT
    target_id,
    user_id,
    CAST('0x' || substr(md5(concat_ws(
    ':', 'negatives', "_seed", length(CAST(sqlsplit_id_key(user_id) AS STRING)),
    sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts), occurrence
)), 1, 15) AS BIGINT) AS draw,
    CAST(0 AS BIGINT) AS round,
    [item_id][:0] AS negatives
FROM (
    SELECT *, row_number() OVER (ORDER BY pos) - 1 AS target_id,
        ROW_NUMBER() OVER (PARTITION BY user_id, item_id, sqlsplit_time_key(ts) ORDER BY ts, rest, pos) - 1 AS occurrence
    FROM query_table(labelled_table)
    WHERE part = "_part"
) AS targets;

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_enough_in_train(catalogue_table, state_table, _n) AS TABLE
SELECT concat('n=', "_n", ' negatives are ', "_n" - count(*), ' more than the ', count(*), ' items in train.') AS problem
FROM query_table(catalogue_table)
HAVING count(*) < "_n" AND EXISTS (FROM query_table(state_table));

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_first_rounds(
    state_table, catalogue_table, tickets_table, touched_table, _n, _plain_rounds
) AS TABLE
WITH RECURSIVE rounds AS (
    SELECT * FROM query_table(state_table) WHERE "_n" <= (SELECT count(*) FROM query_table(catalogue_table))
    UNION ALL (
        WITH pending_now AS (SELECT * FROM rounds WHERE len(negatives) < "_n" AND round < "_plain_rounds"),
        drawn_now AS (
            WITH pools AS (
                -- DISTINCT removes nothing, but spreads these few rows over the threads.
                SELECT DISTINCT target_id, user_id, draw, round, len(negatives) AS has,
                    (SELECT count(*) FROM query_table(tickets_table)) AS pool FROM pending_now
            ),
            -- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
            mixed_0 AS (
                SELECT
                    target_id, user_id, pool, draw,
                    ((draw & 1099511627775) + (round * 1048576 + unnest(range("_n" - has))) * 2654435761) & 1099511627775 AS x
                FROM pools
            ),
            mixed_1 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 6364137 + (draw >> 20)) & 1099511627775 AS x) FROM mixed_0
            ),
            mixed_2 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 7046029) & 1099511627775 AS x) FROM mixed_1
            ),
            mixed_3 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 5210099) & 1099511627775 AS x) FROM mixed_2
            )
            SELECT target_id, user_id, xor(x, x >> 20) % pool AS ticket FROM mixed_3
        )
        SELECT * FROM (
            WITH gained AS (
                -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
                SELECT drawn.target_id, list_sort(list(tickets.item_id)) AS items
                FROM drawn_now AS drawn
                INNER JOIN query_table(tickets_table) AS tickets USING (ticket)
                ANTI JOIN query_table(touched_table) AS touched ON drawn.user_id = touched.user_id AND tickets.item_id = touched.item_id
                -- Groups of one small number would come out on one thread.
                GROUP BY drawn.target_id, drawn.user_id
            )
            SELECT
                target_id,
                user_id,
                draw,
                round + 1 AS round,
                list_concat(negatives, list_filter(
                    items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
                )) AS negatives
            FROM pending_now AS pending LEFT JOIN gained USING (target_id)
        )
    )
)
SELECT * FROM rounds WHERE len(negatives) = "_n" OR round = "_plain_rounds";

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_pending(state_table, _n) AS TABLE
SELECT * FROM query_table(state_table) WHERE len(negatives) < "_n";

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_taken(pending_table, touched_table, catalogue_table) AS TABLE
WITH items AS (
    SELECT target_id, unnest(negatives) AS item_id FROM query_table(pending_table)
    UNION
    SELECT target_id, item_id FROM query_table(pending_table) INNER JOIN query_table(touched_table) USING (user_id)
)
SELECT target_id, low + weight - skipped AS free_before, max(skipped) AS skipped, count(*) AS items
FROM (
    SELECT *, CAST(sum(weight) OVER (PARTITION BY target_id ORDER BY low) AS BIGINT) AS skipped
    FROM items INNER JOIN query_table(catalogue_table) USING (item_id)
) AS runs
GROUP BY target_id, free_before;

CREATE OR REPLACE TEMP MACRO sqlsplit_evaluation_enough_items(
    pending_table, taken_table, catalogue_table, _n
) AS TABLE
WITH stocks AS (
    SELECT user_id, len(negatives) + (SELECT count(*) FROM query_table(catalogue_table)) - items AS untouched
    FROM query_table(pending_table)
    INNER JOIN (SELECT target_id, sum(items) AS items FROM query_table(taken_table) GROUP BY target_id) AS totals USING (target_id)
)
SELECT concat(
    'User ', user_id, ' has touched all but ', untouched, ' of the items in train, which is ',
    "_n" - untouched, ' short of n=', "_n", ' negatives.'
) AS problem
FROM stocks
WHERE untouched < "_n"
ORDER BY untouched, user_id
LIMIT 1;

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_later_rounds(
    state_table, catalogue_table, tickets_table, touched_table, _n, _plain_rounds
) AS TABLE
WITH RECURSIVE rounds AS (
    SELECT * FROM query_table(state_table) WHERE "_n" <= (SELECT count(*) FROM query_table(catalogue_table))
    UNION ALL (
        WITH pending_now AS (SELECT * FROM rounds WHERE len(negatives) < "_n" AND round < "_plain_rounds" + "_n"),
        taken_now AS (
            WITH items AS (
                SELECT target_id, unnest(negatives) AS item_id FROM pending_now
                UNION
                SELECT target_id, item_id FROM pending_now INNER JOIN query_table(touched_table) USING (user_id)
            )
            SELECT target_id, low + weight - skipped AS free_before, max(skipped) AS skipped, count(*) AS items
            FROM (
                SELECT *, CAST(sum(weight) OVER (PARTITION BY target_id ORDER BY low) AS BIGINT) AS skipped
                FROM items INNER JOIN query_table(catalogue_table) USING (item_id)
            ) AS runs
            GROUP BY target_id, free_before
        ),
        drawn_now AS (
            WITH pools AS (
                SELECT *, len(negatives) AS has, (SELECT count(*) FROM query_table(tickets_table)) - coalesce(skipped, 0) AS pool
                FROM pending_now
                LEFT JOIN (SELECT target_id, max(skipped) AS skipped FROM taken_now GROUP BY target_id) AS totals USING (target_id)
            ),
            -- A counter, scrambled by three rounds of shift, xor and multiply on 40 bits.
            mixed_0 AS (
                SELECT
                    target_id, user_id, pool, draw,
                    ((draw & 1099511627775) + (round * 1048576 + unnest(range("_n" - has))) * 2654435761) & 1099511627775 AS x
                FROM pools
            ),
            mixed_1 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 6364137 + (draw >> 20)) & 1099511627775 AS x) FROM mixed_0
            ),
            mixed_2 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 7046029) & 1099511627775 AS x) FROM mixed_1
            ),
            mixed_3 AS (
                SELECT * REPLACE ((xor(x, x >> 20) * 5210099) & 1099511627775 AS x) FROM mixed_2
            )
            SELECT target_id, user_id, xor(x, x >> 20) % nullif(pool, 0) AS ticket FROM mixed_3
        )
        SELECT * FROM (
            WITH gained AS (
                -- Sorted, since threads fill a list in any order, and so that repeats stand side by side.
                SELECT drawn.target_id, list_sort(list(tickets.item_id)) AS items
                FROM (
                    -- A free ticket moves past the taken ones before it. A recursive query cannot have an ASOF join.
                    SELECT target_id, user_id, ticket + max(skipped) OVER (PARTITION BY target_id ORDER BY ticket) AS ticket
                    FROM (
                        SELECT target_id, user_id, ticket, 0 AS skipped FROM drawn_now
                        UNION ALL
                        SELECT target_id, NULL, free_before, skipped FROM taken_now
                    ) AS mixed
                ) AS drawn
                INNER JOIN query_table(tickets_table) AS tickets USING (ticket)
                WHERE drawn.user_id IS NOT NULL
                -- Groups of one small number would come out on one thread.
                GROUP BY drawn.target_id, drawn.user_id
            )
            SELECT
                target_id,
                user_id,
                draw,
                round + 1 AS round,
                list_concat(negatives, list_filter(
                    items, lambda item, place: (place = 1 OR item <> items[place - 1]) AND NOT list_contains(negatives, item)
                )) AS negatives
            FROM pending_now AS pending LEFT JOIN gained USING (target_id)
        )
    )
)
SELECT target_id, negatives FROM rounds WHERE len(negatives) = "_n"
ORDER BY target_id;

-- The part's rows, each with its target_id and a list of items.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_negatives(
    input_table, every_row_table, _part, drawn_negatives_table
) AS TABLE
SELECT COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos')), target_id AS sqlsplit_first, 0 AS sqlsplit_second
FROM query_table(input_table)
INNER JOIN (
    FROM (SELECT pos AS sqlsplit_pos, row_number() OVER (ORDER BY pos) - 1 AS target_id
        FROM query_table(every_row_table) WHERE part = "_part")
    LEFT JOIN (SELECT target_id AS target_id, * EXCLUDE (target_id) FROM query_table(drawn_negatives_table)) USING (target_id)
) USING (sqlsplit_pos);

-- The part's rows, each with its `target_id` and a list of `negatives`.
CREATE OR REPLACE TEMP MACRO negatives(
    source, "n" := NULL, "part" := 'test', "by" := 'uniform', "seed" := 0, "user_col" := 'user_id',
    "item_col" := 'item_id', "time_col" := 'timestamp'
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'negatives', true, ['target_id', 'negatives'],
    user_col, item_col, time_col, 'input', 0, 'drop', NULL,
    false,
    NULL, NULL, NULL, NULL,
    coalesce(
        sqlsplit_must('n', "n", 'a whole number, 1 or more', sqlsplit_is_whole("n", 1)),
        sqlsplit_must(
            'part', "part", '''test'' or ''validation''',
            CAST("part" AS STRING) IN ('test', 'validation')
        ),
        sqlsplit_must(
            'by', "by", '''uniform'' or ''popularity''',
            CAST("by" AS STRING) IN ('uniform', 'popularity')
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        )
    )
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, 'input', 0, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_catalogue_1 AS MATERIALIZED (
    FROM sqlsplit_negatives_catalogue('sqlsplit_every_row', "by")
),
sqlsplit_tickets_2 AS MATERIALIZED (
    FROM sqlsplit_negatives_tickets('sqlsplit_catalogue_1')
),
sqlsplit_state_3 AS MATERIALIZED (
    FROM sqlsplit_negatives_targets('sqlsplit_every_row', "part", sqlsplit_whole("seed"))
),
sqlsplit_problem_4 AS MATERIALIZED (
    FROM sqlsplit_negatives_enough_in_train(
        'sqlsplit_catalogue_1', 'sqlsplit_state_3', sqlsplit_whole("n")
    )
),
sqlsplit_state_5 AS MATERIALIZED (
    FROM sqlsplit_negatives_first_rounds(
        'sqlsplit_state_3', 'sqlsplit_catalogue_1', 'sqlsplit_tickets_2', 'sqlsplit_every_row',
        sqlsplit_whole("n"), 8
    )
),
sqlsplit_pending_6 AS NOT MATERIALIZED (
    FROM sqlsplit_negatives_pending('sqlsplit_state_5', sqlsplit_whole("n"))
)
FROM (WITH
sqlsplit_taken_7 AS MATERIALIZED (
    FROM sqlsplit_negatives_taken('sqlsplit_pending_6', 'sqlsplit_every_row', 'sqlsplit_catalogue_1')
),
sqlsplit_problem_8 AS MATERIALIZED (
    FROM sqlsplit_evaluation_enough_items(
        'sqlsplit_pending_6', 'sqlsplit_taken_7', 'sqlsplit_catalogue_1', sqlsplit_whole("n")
    )
),
sqlsplit_drawn_negatives_9 AS MATERIALIZED (
    FROM sqlsplit_negatives_later_rounds(
        'sqlsplit_state_5', 'sqlsplit_catalogue_1', 'sqlsplit_tickets_2', 'sqlsplit_every_row',
        sqlsplit_whole("n"), 8
    )
),
sqlsplit_outcomes_10 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_negatives(
        'sqlsplit_rows', 'sqlsplit_every_row', "part", 'sqlsplit_drawn_negatives_9'
    )
)
FROM sqlsplit_ordered(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_10',
    coalesce(
        (FROM sqlsplit_problem_4),
        (FROM sqlsplit_problem_8)
    )
));

CREATE OR REPLACE TEMP MACRO sqlsplit_per_kind("_per") AS
    CASE WHEN "_per" IS NULL THEN 'target' WHEN CAST("_per" AS STRING) IN ('user', 'target') THEN CAST("_per" AS STRING) ELSE 'column' END;

CREATE OR REPLACE TEMP MACRO sqlsplit_competing("_negatives", "_candidates") AS
    CASE
        WHEN "_negatives" IS NOT NULL THEN if(typeof("_negatives") = 'VARCHAR', 'source', 'drawn')
        WHEN "_candidates" IS NOT NULL THEN if(CAST("_candidates" AS STRING) = 'scored', 'scored', 'source')
        ELSE 'all'
    END;

CREATE OR REPLACE TEMP MACRO sqlsplit_graded("_relevance") AS
    "_relevance" IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_per_column("_per") AS
    CASE WHEN CAST("_per" AS STRING) NOT IN ('user', 'target') THEN CAST("_per" AS STRING) END;

CREATE OR REPLACE TEMP MACRO sqlsplit_key_column("_per") AS
    CASE CAST("_per" AS STRING) WHEN 'user' THEN NULL WHEN 'target' THEN 'target_id' ELSE CAST("_per" AS STRING) END;

CREATE OR REPLACE TEMP MACRO sqlsplit_rival_source("_negatives", "_candidates") AS
    CASE
        WHEN "_negatives" IS NULL THEN nullif(CAST("_candidates" AS STRING), 'scored')
        WHEN typeof("_negatives") = 'VARCHAR' THEN CAST("_negatives" AS STRING)
    END;

CREATE OR REPLACE TEMP MACRO sqlsplit_noun("_negatives") AS
    if("_negatives" IS NULL, 'candidates', 'negatives');

CREATE OR REPLACE TEMP MACRO sqlsplit_n("_negatives") AS
    greatest(TRY_CAST(CAST("_negatives" AS STRING) AS BIGINT), 1);

CREATE OR REPLACE TEMP MACRO sqlsplit_misuse_of_task(
    "_part", "_per", "_relevance", "_negatives", "_candidates", "_user_col", "_item_col"
) AS
    CASE
        WHEN CAST("_part" AS STRING) = 'train' AND CAST("_per" AS STRING) = 'user'
            THEN 'A user''s train rows are no one query. Set per to ''target'', or to a column.'
        WHEN CAST("_per" AS STRING) NOT IN ('user', 'target') AND lower(CAST("_per" AS STRING)) IN (lower("_user_col"), lower("_item_col"))
            THEN concat('per is ', "_per", ', a key column. Set it to ''user'' or ''target''.')
        WHEN regexp_matches(CAST("_relevance" AS STRING), '[=<>(]') THEN concat(
            'relevance must be a column here, not the expression ', "_relevance", '. Add it to the table as a column, or in a view.'
        )
        WHEN "_negatives" IS NOT NULL AND "_candidates" IS NOT NULL
            THEN 'Give negatives or candidates, not both: each says which items compete.'
        WHEN typeof("_negatives") <> 'VARCHAR' AND NOT regexp_full_match(CAST("_negatives" AS STRING), '[1-9][0-9]{0,17}')
            THEN concat('negatives must be a whole number above 0 or a table, not ', CAST("_negatives" AS STRING), '.')
        WHEN CAST("_candidates" AS STRING) = 'scored' AND ("_relevance" IS NULL OR CAST("_per" AS STRING) = 'target') THEN concat(
            'Candidates that are ''scored'' are a query''s own rows, so they need relevance to tell them apart, ',
            'and several rows a query: per ''user'' or a column, not ''target''.'
        )
    END;

CREATE OR REPLACE TEMP MACRO sqlsplit_misuse_of_per("_per") AS
    CASE WHEN "_per" IS NULL THEN 'per must be ''user'', ''target'' or a column, not NULL.' END;

CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_has_rows(scored_table, _part) AS TABLE
SELECT concat("_part", ' is empty, so there is nothing to score.') AS problem WHERE NOT EXISTS (FROM query_table(scored_table));

CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_usable_grades(labelled_table, _relevance) AS TABLE
SELECT concat('The column ''', "_relevance", ''' for relevance holds ', type, ', not booleans or numbers.') AS problem
FROM (SELECT typeof(min(grade)) AS type FROM query_table(labelled_table))
WHERE type <> 'BOOLEAN' AND NOT regexp_matches(type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$');

CREATE OR REPLACE TEMP MACRO sqlsplit_task_queries_usable(scored_table, _per_column) AS TABLE
SELECT CASE
    WHEN count(query_key) < count(*)
        THEN concat('per=', "_per_column", ' is missing in ', count(*) - count(query_key),
            ' scored rows. Fill it in, or leave those rows out with where.')
    WHEN max(relevance) = CAST('inf' AS DOUBLE) THEN 'relevance is infinite in a scored row, which no gain can be.'
    WHEN max(relevance) <= 0 THEN concat('relevance is above 0 in none of the ', count(*), ' scored rows, so there is no query.')
END AS problem
FROM query_table(scored_table);

-- The scored rows of each query.
CREATE OR REPLACE TEMP MACRO sqlsplit_queries_answers(scored_table, queries_table) AS TABLE
SELECT query_index, scored.pos, item_id, relevance
FROM query_table(scored_table) AS scored INNER JOIN query_table(queries_table) USING (user_id, query_key);

-- Each query's relevant items, with their places in the best list there is.
CREATE OR REPLACE TEMP MACRO sqlsplit_queries_targets(answers_table) AS TABLE
SELECT
    query_index,
    item_id,
    max(relevance) AS relevance,
    ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY max(relevance) DESC, item_id) AS ideal_place
FROM query_table(answers_table)
WHERE relevance > 0
GROUP BY query_index, item_id;

-- When each user first met each item.
CREATE OR REPLACE TEMP MACRO sqlsplit_history_seen(visible_table, queries_table, _part) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    WITH users AS (SELECT user_id, max(moment) AS last_query FROM query_table(queries_table) GROUP BY user_id),
    marked AS (
        SELECT user_id, item_id, ts, moment, last_query, false AS always
        FROM query_table(visible_table) INNER JOIN users USING (user_id)
    )
    SELECT user_id, item_id, CASE WHEN NOT bool_or(always) THEN min(moment) END AS moment, min(ts) AS first_ts
    FROM marked
    WHERE always OR moment < last_query
    GROUP BY user_id, item_id
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    WITH users AS (SELECT user_id, max(moment) AS last_query FROM query_table(queries_table) GROUP BY user_id),
    marked AS (
        SELECT user_id, item_id, ts, moment, last_query, part = 'train' AS always
        FROM query_table(visible_table) INNER JOIN users USING (user_id)
    )
    SELECT user_id, item_id, CASE WHEN NOT bool_or(always) THEN min(moment) END AS moment, min(ts) AS first_ts
    FROM marked
    WHERE always OR moment < last_query
    GROUP BY user_id, item_id
)
FROM query_table(CASE
    WHEN "_part" = 'train' THEN 'sqlsplit_way_1'
    ELSE 'sqlsplit_way_2'
END);

-- The rows whose items are no negatives. A training example knows only train.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_touched(every_row_table, _part) AS TABLE
FROM query_table(every_row_table) WHERE "_part" <> 'train' OR part = 'train';

CREATE OR REPLACE TEMP MACRO sqlsplit_negatives_of_queries(state_table, queries_table) AS TABLE
SELECT * FROM query_table(state_table) SEMI JOIN query_table(queries_table) USING (target_id);

-- The source to read next.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_rivals(rivals_table) AS TABLE
FROM query_table(rivals_table);

-- What the source's columns say.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_shape(offer_table, _per_column) AS TABLE
WITH sqlsplit_listed AS NOT MATERIALIZED (FROM query_table(offer_table))
SELECT
    bool_or(name = 'sqlsplit_user' AND type <> 'BOOLEAN') AS has_user,
    bool_or(name = 'sqlsplit_item' AND type <> 'BOOLEAN') AS has_item,
    bool_or(name = 'target_id') AS has_target,
    CASE
        WHEN bool_or(name = 'query_index') THEN 'query_index'
        WHEN bool_or(name = 'target_id') THEN 'target_id'
        WHEN bool_or(name = lower("_per_column")) THEN 'per'
    END AS named_by,
    CASE WHEN bool_or(name = 'rank') THEN 'rank' WHEN bool_or(name = 'score') THEN 'score' END AS ordered_by,
    list({'name': name, 'type': type}) AS fields,
    string_agg(name, ', ') FILTER (NOT prefix(name, 'sqlsplit_')) AS names
FROM (SELECT lower(column_name) AS name, column_type AS type FROM (DESCRIBE sqlsplit_listed));

-- Its columns under the names that the rules use. A greater `ordering` is better, and whole numbers stay exact.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_entries(offer_table, _per_column, _noun) AS TABLE
WITH picked AS (
    SELECT
        sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_item AS item_id,
        COLUMNS(lambda c: lower(c) = lower('rank') OR c = 'sqlsplit_absent') AS rank_value,
        COLUMNS(lambda c: lower(c) = lower('score') OR c = 'sqlsplit_absent') AS score_value,
        COLUMNS(lambda c: lower(c) = lower('query_index') OR c = 'sqlsplit_absent') AS query_index_value,
        COLUMNS(lambda c: lower(c) = lower('target_id') OR c = 'sqlsplit_absent') AS target_id_value,
        COLUMNS(lambda c: lower(c) = lower('available_from') OR c = 'sqlsplit_absent') AS available_from_value,
        COLUMNS(lambda c: lower(c) = lower('available_until') OR c = 'sqlsplit_absent') AS available_until_value,
        COLUMNS(lambda c: lower(c) = lower("_per_column") OR c = 'sqlsplit_absent') AS per_value,
        COLUMNS(lambda c: lower(c) = lower(nullif("_noun", 'candidates')) OR c = 'sqlsplit_absent') AS nested_value
    FROM (SELECT *, false AS sqlsplit_absent FROM query_table(offer_table))
),
chosen AS (
    SELECT
        *,
        struct_extract({'true': score_value, 'false': rank_value}, CAST(typeof(rank_value) = 'BOOLEAN' AS STRING)) AS given,
        struct_extract({'true': per_value, 'false': target_id_value}, CAST(typeof(target_id_value) = 'BOOLEAN' AS STRING)) AS named_value
    FROM picked
),
typed AS (
    SELECT *, CASE WHEN regexp_matches(typeof(given), '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$') THEN cast_to_type(
        given,
        struct_extract({'own': given, 'wide': NULL::HUGEINT, 'whole': NULL::BIGINT}, CASE
            WHEN regexp_matches(typeof(given), '^(FLOAT|DOUBLE|DECIMAL\(.*\))$') THEN 'own'
            WHEN typeof(given) IN ('UBIGINT', 'HUGEINT', 'UHUGEINT') THEN 'wide'
            ELSE 'whole'
        END)
    ) END AS amount
    FROM chosen
)
SELECT
    pos, user_id, item_id, available_from_value, available_until_value,
    struct_extract({'true': named_value, 'false': query_index_value}, CAST(typeof(query_index_value) = 'BOOLEAN' AS STRING)) AS key_value,
    struct_extract({'true': nested_value, 'false': [item_id]}, CAST(suffix(typeof(nested_value), ']') AS STRING)) AS negatives,
    CASE
        WHEN typeof(amount) IN ('FLOAT', 'DOUBLE') AND isnan(CAST(amount AS DOUBLE)) THEN NULL
        -- The least BIGINT has no negative.
        WHEN typeof(amount) = 'BIGINT' AND CAST(amount AS BIGINT) < -9223372036854775807
            THEN if(typeof(rank_value) = 'BOOLEAN', amount + 1, -(amount + 1))
        WHEN typeof(rank_value) = 'BOOLEAN' THEN amount
        ELSE -amount
    END AS ordering
FROM typed;

-- The lists, in no order.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_unranked(entries_table) AS TABLE
SELECT
    pos,
    user_id AS list_user,
    key_value AS list_key,
    unnest(negatives) AS listed,
    pos AS cost
FROM query_table(entries_table);

CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_usable_columns(shape_table, _noun, _per_kind) AS TABLE
SELECT CASE
    WHEN NOT (has_item OR ("_noun" = 'negatives' AND bool_or(field.name = 'negatives')))
        THEN concat('''item_id'' is not a column of the ', "_noun", ', nor is the log''s item. The columns are ', names, '.')
    WHEN NOT has_user AND named_by IS NULL AND "_noun" <> 'candidates'
        THEN concat('The ', "_noun", ' need a column for the user, or query_index. The columns are ', names, '.')
    WHEN named_by = 'target_id' AND "_per_kind" <> 'target' AND "_noun" <> 'negatives'
        THEN concat('The ', "_noun", ' have a target_id. Set per to ''target'', or give one list for each query.')
    WHEN ordered_by IS NULL AND "_noun" = 'recommendations'
        THEN concat('Recommendations need a column score or rank. The columns are ', names, '.')
    ELSE min('The column ''' || field.name || ''' of the ' || "_noun" || ' holds ' || field.type || ', not numbers.') FILTER (
        field.name IN (if("_noun" = 'recommendations', ordered_by, NULL), nullif(named_by, 'per'))
        AND NOT regexp_matches(field.type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$')
    )
END AS problem
FROM (SELECT *, unnest(fields) AS field FROM query_table(shape_table))
GROUP BY has_user, has_item, named_by, ordered_by, names;

CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_complete(lists_table, _noun, _strictly) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT concat('Row ', min(pos) + 1, ' of the ', "_noun", ' has no ', 'user, no key or no score or rank', '.') AS problem
    FROM query_table(lists_table)
    WHERE list_user IS NULL OR list_key IS NULL OR cost IS NULL
    HAVING count(*) > 0
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT concat('Row ', min(pos) + 1, ' of the ', "_noun", ' has no ', 'user, no key, no item or no score or rank', '.') AS problem
    FROM query_table(lists_table)
    WHERE list_user IS NULL OR list_key IS NULL OR cost IS NULL OR listed IS NULL
    HAVING count(*) > 0
)
FROM query_table(CASE
    WHEN NOT "_strictly" THEN 'sqlsplit_way_1'
    ELSE 'sqlsplit_way_2'
END);

-- No item but the log's is known yet.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_no_further(every_row_table) AS TABLE
SELECT item_id FROM query_table(every_row_table) WHERE false;

-- The log's id for each item of the source.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_item_matches(
    lists_table, every_row_table, further_table
) AS TABLE
WITH marked AS (
    SELECT id, spelled || if(typeof(id) = 'VARCHAR', '|', '') AS spelled
    FROM (
        WITH ids AS (SELECT DISTINCT item_id FROM query_table(every_row_table) WHERE item_id IS NOT NULL)
        SELECT item_id AS id, item_id AS own, CAST(sqlsplit_id_key(item_id) AS STRING) AS spelled FROM ids
        UNION ALL
        SELECT DISTINCT item_id, item_id, CAST(item_id AS STRING) FROM query_table(further_table) ANTI JOIN ids USING (item_id)
    )
),
spellings AS (
    SELECT given, CASE
        WHEN typeof(given) = 'FLOAT' THEN CASE
            WHEN abs(TRY_CAST(given AS FLOAT)) < 9e18 AND TRY_CAST(given AS FLOAT) = floor(TRY_CAST(given AS FLOAT))
                THEN CAST(CAST(TRY_CAST(given AS FLOAT) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS FLOAT) AS STRING)
        END
        WHEN typeof(given) = 'DOUBLE' THEN CASE
            WHEN abs(TRY_CAST(given AS DOUBLE)) < 9e18 AND TRY_CAST(given AS DOUBLE) = floor(TRY_CAST(given AS DOUBLE))
                THEN CAST(CAST(TRY_CAST(given AS DOUBLE) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS DOUBLE) AS STRING)
        END
        WHEN regexp_matches(typeof(given), '^TIMESTAMP(TZ_NS| WITH TIME ZONE)$')
            THEN CAST(make_timestamp(TRY_CAST(epoch_us(TRY_CAST(given AS TIMESTAMPTZ)) AS BIGINT)) AS STRING) || '+00'
        WHEN prefix(typeof(given), 'DECIMAL') THEN regexp_replace(CAST(given AS STRING), '[.]0+$', '')
        ELSE CAST(given AS STRING)
    END || (SELECT '' || if(typeof(id) = 'VARCHAR', '|', '') FROM (SELECT min(id) AS id FROM marked)) AS spelling
    FROM (SELECT DISTINCT listed AS given FROM query_table(lists_table))
)
SELECT spellings.given, id
FROM spellings
LEFT JOIN (
    SELECT given, min(id) AS id
    FROM (SELECT DISTINCT spelling AS given FROM spellings) AS offered
    LEFT JOIN marked AS known
        ON regexp_replace(CAST(given AS STRING), '(?:[.]0+)$', '') = regexp_replace(CAST(known.spelled AS STRING), '(?:[.]0+)$', '')
    GROUP BY given
) AS found ON spelling = found.given;

-- A candidate need not be an item of the log, if its id is of the log's kind.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_items(matches_table) AS TABLE
WITH kept AS (
    SELECT given, coalesce(id, CASE
        WHEN typeof(id) IN ('VARCHAR', typeof(given)) OR (contains(typeof(id), 'INT') AND contains(typeof(given), 'INT'))
            THEN TRY(cast_to_type(CAST(given AS STRING), id))
    END) AS id
    FROM query_table(matches_table)
)
SELECT
    given AS listed,
    id AS item_id
FROM kept;

-- A row for each list.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_whole_extents(lists_table) AS TABLE
SELECT
    list_user, list_key, count(*) AS given, count(cost) AS costed, min(cost) AS least_cost, max(cost) AS greatest_cost,
    max(cost) AS worst
FROM query_table(lists_table)
GROUP BY list_user, list_key;

-- The log's id for each user of the source.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_users(extents_table, every_row_table) AS TABLE
WITH marked AS (
    SELECT id, spelled || if(typeof(id) = 'VARCHAR', '|', '') AS spelled
    FROM (
        WITH ids AS (SELECT DISTINCT user_id FROM query_table(every_row_table) WHERE user_id IS NOT NULL)
        SELECT user_id AS id, user_id AS own, CAST(sqlsplit_id_key(user_id) AS STRING) AS spelled FROM ids
    )
),
spellings AS (
    SELECT given, CASE
        WHEN typeof(given) = 'FLOAT' THEN CASE
            WHEN abs(TRY_CAST(given AS FLOAT)) < 9e18 AND TRY_CAST(given AS FLOAT) = floor(TRY_CAST(given AS FLOAT))
                THEN CAST(CAST(TRY_CAST(given AS FLOAT) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS FLOAT) AS STRING)
        END
        WHEN typeof(given) = 'DOUBLE' THEN CASE
            WHEN abs(TRY_CAST(given AS DOUBLE)) < 9e18 AND TRY_CAST(given AS DOUBLE) = floor(TRY_CAST(given AS DOUBLE))
                THEN CAST(CAST(TRY_CAST(given AS DOUBLE) AS BIGINT) AS STRING)
            ELSE CAST(TRY_CAST(given AS DOUBLE) AS STRING)
        END
        WHEN regexp_matches(typeof(given), '^TIMESTAMP(TZ_NS| WITH TIME ZONE)$')
            THEN CAST(make_timestamp(TRY_CAST(epoch_us(TRY_CAST(given AS TIMESTAMPTZ)) AS BIGINT)) AS STRING) || '+00'
        WHEN prefix(typeof(given), 'DECIMAL') THEN regexp_replace(CAST(given AS STRING), '[.]0+$', '')
        ELSE CAST(given AS STRING)
    END || (SELECT '' || if(typeof(id) = 'VARCHAR', '|', '') FROM (SELECT min(id) AS id FROM marked)) AS spelling
    FROM (SELECT DISTINCT list_user AS given FROM query_table(extents_table))
)
SELECT spellings.given, id
FROM spellings
LEFT JOIN (
    SELECT given, min(id) AS id
    FROM (SELECT DISTINCT spelling AS given FROM spellings) AS offered
    LEFT JOIN marked AS known
        ON regexp_replace(CAST(given AS STRING), '(?:[.]0+)$', '') = regexp_replace(CAST(known.spelled AS STRING), '(?:[.]0+)$', '')
    GROUP BY given
) AS found ON spelling = found.given;

-- Each query's key, as the source would spell it.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_names(queries_table, shape_table) AS TABLE
SELECT query_index, user_id, CASE named_by
    WHEN 'query_index' THEN CAST(query_index AS STRING)
    WHEN 'target_id' THEN CAST(target_id AS STRING)
    WHEN 'per' THEN CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
        AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
    ELSE 'false'
END AS query_key
FROM query_table(queries_table) CROSS JOIN query_table(shape_table);

-- Which list each query gets.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_asked(
    extents_table, users_table, names_table, shape_table
) AS TABLE
SELECT query_index, list_user, list_key
FROM (FROM query_table(extents_table) WHERE (SELECT has_user FROM query_table(shape_table))) AS lists
INNER JOIN query_table(users_table) AS users ON list_user = users.given
INNER JOIN query_table(names_table) AS queries
    ON users.id = queries.user_id
        AND CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
            AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
                = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                    AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
UNION ALL
SELECT query_index, list_user, list_key
FROM (FROM query_table(extents_table) WHERE NOT (SELECT has_user FROM query_table(shape_table))) AS lists
INNER JOIN query_table(names_table) AS queries
    ON CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
        AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
            = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END;

CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_known_ids(
    users_table, matches_table, _noun, _strictly
) AS TABLE
SELECT coalesce(
    (SELECT concat(
        ids - known, ' of the ', ids, ' ', 'user', 's in the ', "_noun", ' are not in the log, such as ''', example, '''. ',
        CASE WHEN unlike THEN 'The ids of one side are text, and not the other''s. Convert them.'
            ELSE 'Are the ids of one side encoded?' END
    ) AS problem
    FROM (
        SELECT
            count(*) FILTER (WHERE NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS ids,
            count(*) FILTER (WHERE (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS empty,
            count(id) AS known,
            min(CAST(given AS STRING)) FILTER (WHERE id IS NULL
                AND NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS example
        FROM query_table(users_table)
    ) CROSS JOIN (
        SELECT typeof(min(given)) AS type, (type = 'VARCHAR') <> (typeof(min(id)) = 'VARCHAR') AS unlike FROM query_table(users_table)
    )
    WHERE type <> 'BOOLEAN' AND ids > known AND (known = 0 OR (unlike AND true))),
    (SELECT concat(
        ids - known, ' of the ', ids, ' ', 'item', 's in the ', "_noun", ' are not in the log, such as ''', example, '''. ',
        CASE WHEN unlike THEN 'The ids of one side are text, and not the other''s. Convert them.'
            ELSE 'Are the ids of one side encoded?' END
    ) AS problem
    FROM (
        SELECT
            count(*) FILTER (WHERE NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS ids,
            count(*) FILTER (WHERE (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS empty,
            count(id) AS known,
            min(CAST(given AS STRING)) FILTER (WHERE id IS NULL
                AND NOT (id IS NULL AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL))) AS example
        FROM query_table(matches_table)
    ) CROSS JOIN (
        SELECT typeof(min(given)) AS type, (type = 'VARCHAR') <> (typeof(min(id)) = 'VARCHAR') AS unlike FROM query_table(matches_table)
    )
    WHERE type <> 'BOOLEAN' AND ids > known AND (known = 0 OR (unlike AND "_strictly")))
) AS problem;

CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_known_keys(
    extents_table, users_table, names_table, asked_table, shape_table, scored_table, _part,
    _per_column, _noun
) AS TABLE
WITH numbered AS (FROM query_table(extents_table) WHERE (SELECT named_by FROM query_table(shape_table)) <> 'per'),
valid AS (
    SELECT user_id, query_key FROM query_table(names_table)
    UNION ALL
    SELECT user_id, CAST(target_id AS STRING)
        FROM query_table(scored_table) WHERE (SELECT named_by FROM query_table(shape_table)) = 'target_id'
),
shared_keys AS (FROM query_table(asked_table) WHERE (SELECT named_by = 'per' AND NOT has_user FROM query_table(shape_table)))
SELECT coalesce(
    (SELECT concat(
        (SELECT named_by FROM query_table(shape_table)), ' ', min(list_key), ' is not that of a ',
        if((SELECT named_by FROM query_table(shape_table)) = 'target_id', "_part" || ' row', 'query'),
        ' of user ', min_by(list_user, list_key),
        '. Was it made for another part, fold or encoding?'
    ) AS problem
    FROM (FROM numbered WHERE (SELECT has_user FROM query_table(shape_table))) AS lists
    INNER JOIN (SELECT * FROM query_table(users_table) WHERE id IS NOT NULL) AS users ON list_user = users.given
    ANTI JOIN valid AS queries
        ON users.id = queries.user_id
            AND CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
                AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
                    = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                        AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
    HAVING count(*) > 0),
    (SELECT concat(
        (SELECT named_by FROM query_table(shape_table)), ' ', min(list_key), ' is not that of a ',
        if((SELECT named_by FROM query_table(shape_table)) = 'target_id', "_part" || ' row', 'query'),
        '',
        '. Was it made for another part, fold or encoding?'
    ) AS problem
    FROM (FROM numbered WHERE NOT (SELECT has_user FROM query_table(shape_table))) AS lists
    ANTI JOIN valid AS queries
        ON CASE WHEN lower(typeof(list_key)) IN ('varchar', 'string') THEN CAST(list_key
            AS STRING) ELSE regexp_replace(CAST(list_key AS STRING), '(?:[.]0+)$', '') END
                = CASE WHEN lower(typeof(query_key)) IN ('varchar', 'string') THEN CAST(query_key
                    AS STRING) ELSE regexp_replace(CAST(query_key AS STRING), '(?:[.]0+)$', '') END
    HAVING count(*) > 0),
    (SELECT concat('Several users have the ', "_per_column", ' ', min(list_key), ', so the ',
        "_noun", ' need a user column too.') AS problem
    FROM (SELECT list_key FROM shared_keys GROUP BY list_key HAVING count(*) > 1) AS shared
    HAVING count(*) > 0)
) AS problem;

-- Whether each query has candidates of its own.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_restricted(shape_table, _competing) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT 'all' <> 'all' AS restricted
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT 'drawn' <> 'all' AS restricted
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT 'scored' <> 'all' AS restricted
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    SELECT has_user OR named_by IS NOT NULL AS restricted FROM query_table(shape_table)
)
FROM query_table(CASE
    WHEN "_competing" = 'all' THEN 'sqlsplit_way_1'
    WHEN "_competing" = 'drawn' THEN 'sqlsplit_way_2'
    WHEN "_competing" = 'scored' THEN 'sqlsplit_way_3'
    ELSE 'sqlsplit_way_4'
END);

-- A catalogue is no query's own list.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_asked(asked_table, restricted_table) AS TABLE
FROM query_table(asked_table) WHERE (FROM query_table(restricted_table));

CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_each_has_some(
    asked_table, queries_table, restricted_table, _noun
) AS TABLE
SELECT concat(lacking, ' of the ', size, ' queries have no ', "_noun", '. Were they made for this part?') AS problem
FROM (SELECT count(*) AS size, count(*) - (SELECT count(*) FROM query_table(asked_table)) AS lacking FROM query_table(queries_table))
WHERE (FROM query_table(restricted_table)) AND lacking > 0 AND ("_noun" = 'negatives' OR lacking = size);

CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_usable_bounds(
    shape_table, restricted_table, labelled_table
) AS TABLE
SELECT min(concat(
    field.name, ' holds ', field.type, ', but the log''s time ', if(timed, 'holds ' || type, 'is missing'),
    '. Give both dates, or both numbers in one unit, with CAST or epoch in a view.'
)) AS problem
FROM (SELECT unnest(fields) AS field FROM query_table(shape_table) WHERE NOT (FROM query_table(restricted_table)))
CROSS JOIN (SELECT typeof(min(time_value)) AS type, bool_or(ts <> 0) AS timed FROM query_table(labelled_table))
WHERE field.name IN ('available_from', 'available_until') AND field.type <> '"NULL"' AND NOT (timed AND if(
    (prefix(type, 'TIMESTAMP') OR type = 'DATE'), (prefix(field.type, 'TIMESTAMP') OR field.type = 'DATE'),
    regexp_matches(field.type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$')
));

-- The items that a source names for each query.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_candidates(
    answers_table, queries_table, targets_table, drawn_negatives_table, lists_table, asked_table,
    items_table, _competing, _noun
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT DISTINCT query_index, item_id FROM query_table(answers_table)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT query_index, unnest(negatives) AS item_id FROM query_table(drawn_negatives_table)
        INNER JOIN query_table(queries_table) USING (target_id)
    UNION ALL
    SELECT query_index, item_id FROM query_table(targets_table)
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT DISTINCT query_index, item_id
    FROM query_table(lists_table) INNER JOIN query_table(asked_table) USING (list_user, list_key)
        INNER JOIN query_table(items_table) USING (listed)
    WHERE item_id IS NOT NULL
    UNION
    SELECT query_index, item_id FROM (FROM query_table(targets_table) WHERE "_noun" = 'negatives')
)
FROM query_table(CASE
    WHEN "_competing" IN ('all', 'scored') THEN 'sqlsplit_way_1'
    WHEN "_competing" = 'drawn' THEN 'sqlsplit_way_2'
    ELSE 'sqlsplit_way_3'
END);

-- The candidates that the query has not seen.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_unseen(candidates_table, queries_table, seen_table) AS TABLE
SELECT offers.*
FROM query_table(candidates_table) AS offers
INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
LEFT JOIN query_table(seen_table) AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
WHERE offers.item_id IS NULL OR (
    offers.item_id IS NOT NULL
    AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
);

-- Each query's first scored row.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_first_rows(
    input_table, queries_table, labelled_table
) AS TABLE
SELECT
    asked.query_index, asked.target_id, source.*,
    keyed.user_id, keyed.item_id, keyed.time_value AS "timestamp", NULL AS sqlsplit_absent
FROM query_table(queries_table) AS asked
INNER JOIN query_table(input_table) AS source ON asked.pos = source.sqlsplit_pos
INNER JOIN query_table(labelled_table) AS keyed ON asked.pos = keyed.pos;

-- Each query with its history, and any candidates.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_queries(
    first_rows_table, sequences_table, candidates_table, restricted_table, _user_col, _key_column,
    _time_col, _competing
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT asked.*, histories.history,
        query_index AS sqlsplit_first, 0 AS sqlsplit_second
    FROM (
        SELECT
            query_index,
            COLUMNS(lambda c: lower(c) = lower("_user_col") OR c = 'sqlsplit_absent'),
            COLUMNS(lambda c: lower(c) = lower("_key_column") OR c = 'sqlsplit_absent'),
            COLUMNS(lambda c: lower(c) = lower("_time_col") OR c = 'sqlsplit_absent')
        FROM query_table(first_rows_table)
    ) AS asked
    INNER JOIN query_table(sequences_table) AS histories USING (query_index)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT asked.*, histories.history, if((FROM query_table(restricted_table)), coalesce(lists.items, []), NULL) AS candidates,
        query_index AS sqlsplit_first, 0 AS sqlsplit_second
    FROM (
        SELECT
            query_index,
            COLUMNS(lambda c: lower(c) = lower("_user_col") OR c = 'sqlsplit_absent'),
            COLUMNS(lambda c: lower(c) = lower("_key_column") OR c = 'sqlsplit_absent'),
            COLUMNS(lambda c: lower(c) = lower("_time_col") OR c = 'sqlsplit_absent')
        FROM query_table(first_rows_table)
    ) AS asked
    INNER JOIN query_table(sequences_table) AS histories USING (query_index)
    LEFT JOIN (SELECT query_index, list_sort(list(item_id)) AS items FROM query_table(candidates_table) GROUP BY query_index) AS lists
        USING (query_index)
)
FROM query_table(CASE
    WHEN "_competing" = 'all' THEN 'sqlsplit_way_1'
    ELSE 'sqlsplit_way_2'
END);

-- A task's queries, each with its history and any candidates.
CREATE OR REPLACE TEMP MACRO queries(
    source, "part" := 'test', "per" := 'user', "exclude_seen" := false, "frozen" := false,
    "relevance" := NULL, "negatives" := NULL, "candidates" := NULL, "sample" := NULL, "seed" := 0,
    "max_length" := NULL, "drawn_context" := false, "folds_in" := NULL, "user_col" := 'user_id',
    "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_no_source AS NOT MATERIALIZED (SELECT 0 AS item_id WHERE false),
sqlsplit_restricting AS NOT MATERIALIZED (FROM query_table(coalesce(sqlsplit_rival_source("negatives", "candidates"),
    'sqlsplit_no_source'))),
sqlsplit_rivals AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_restricting', user_col, item_col, sqlsplit_per_column("per"))),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'queries', true, [],
    user_col, item_col, time_col, ties, tie_seed, 'drop', NULL,
    false,
    NULL, NULL, sqlsplit_per_column("per"), "relevance",
    coalesce(
        sqlsplit_must(
            'part', "part", '''train'' or ''validation'' or ''test''',
            CAST("part" AS STRING) IN ('train', 'validation', 'test')
        ),
        sqlsplit_must(
            'exclude_seen', "exclude_seen", 'True or False', sqlsplit_is_flag("exclude_seen", 0)
        ),
        sqlsplit_must('frozen', "frozen", 'True or False', sqlsplit_is_flag("frozen", 0)),
        sqlsplit_must(
            'sample', "sample", 'a whole number, 1 or more',
            "sample" IS NULL OR sqlsplit_is_whole("sample", 1)
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'max_length', "max_length", 'a whole number, 1 or more',
            "max_length" IS NULL OR sqlsplit_is_whole("max_length", 1)
        ),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        ),
        sqlsplit_must(
            'folds_in', "folds_in", 'true or false',
            "folds_in" IS NULL OR sqlsplit_is_flag("folds_in", 0)
        ),
        sqlsplit_misuse_of_task("part", "per", "relevance", "negatives", "candidates", "user_col", "item_col"),
        sqlsplit_misuse_of_per("per")
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, NULL, NULL, sqlsplit_per_column("per"), "relevance"
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_assigned_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_held('sqlsplit_labelled')
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_assigned_need_windows('sqlsplit_labelled', "frozen", "folds_in", "drawn_context")
),
sqlsplit_assigned_3 AS NOT MATERIALIZED (
    FROM sqlsplit_assigned_less_fold_in('sqlsplit_assigned_1', "frozen", "folds_in", "drawn_context")
),
sqlsplit_scored_4 AS MATERIALIZED (
    FROM sqlsplit_task_queries_scored(
        'sqlsplit_labelled', "part", sqlsplit_per_kind("per"), sqlsplit_graded("relevance"),
        sqlsplit_whole("sample"), sqlsplit_whole("seed")
    )
),
sqlsplit_problem_5 AS MATERIALIZED (
    FROM sqlsplit_task_queries_has_rows('sqlsplit_scored_4', "part")
),
sqlsplit_problem_6_run AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable_grades('sqlsplit_labelled', "relevance")
),
sqlsplit_problem_6 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_graded("relevance")
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_6_run' END)
)
FROM (WITH
sqlsplit_problem_7 AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable('sqlsplit_scored_4', sqlsplit_per_column("per"))
),
sqlsplit_queries_8 AS MATERIALIZED (
    FROM sqlsplit_task_queries_queries(
        'sqlsplit_scored_4', sqlsplit_per_kind("per"), sqlsplit_whole("sample")
    )
),
sqlsplit_cold_9 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_cold('sqlsplit_labelled')
),
sqlsplit_visible_10 AS NOT MATERIALIZED (
    FROM sqlsplit_history_visible(
        'sqlsplit_labelled', 'sqlsplit_assigned_3', 'sqlsplit_cold_9', "part", "frozen"
    )
),
sqlsplit_unordered_11 AS MATERIALIZED (
    FROM sqlsplit_task_queries_unordered('sqlsplit_labelled', "part", "drawn_context")
),
sqlsplit_visible_12 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_rows('sqlsplit_visible_10', 'sqlsplit_unordered_11')
)
FROM (WITH
sqlsplit_queries_13 AS MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_moments('sqlsplit_queries_8', 'sqlsplit_unordered_11')
),
sqlsplit_answers_14 AS NOT MATERIALIZED (
    FROM sqlsplit_queries_answers('sqlsplit_scored_4', 'sqlsplit_queries_13')
),
sqlsplit_targets_15 AS MATERIALIZED (
    FROM sqlsplit_queries_targets('sqlsplit_answers_14')
),
sqlsplit_seen_16 AS MATERIALIZED (
    FROM sqlsplit_history_seen('sqlsplit_visible_12', 'sqlsplit_queries_13', "part")
),
sqlsplit_touched_17 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_touched('sqlsplit_every_row', "part")
),
sqlsplit_catalogue_18 AS MATERIALIZED (
    FROM sqlsplit_negatives_catalogue('sqlsplit_labelled', 'uniform')
)
FROM (WITH
sqlsplit_tickets_19 AS MATERIALIZED (
    FROM sqlsplit_negatives_tickets('sqlsplit_catalogue_18')
),
sqlsplit_state_20 AS MATERIALIZED (
    FROM sqlsplit_negatives_targets('sqlsplit_labelled', "part", sqlsplit_whole("seed"))
),
sqlsplit_state_21 AS MATERIALIZED (
    FROM sqlsplit_negatives_of_queries('sqlsplit_state_20', 'sqlsplit_queries_13')
),
sqlsplit_problem_22_run AS MATERIALIZED (
    FROM sqlsplit_negatives_enough_in_train(
        'sqlsplit_catalogue_18', 'sqlsplit_state_21', sqlsplit_n("negatives")
    )
),
sqlsplit_problem_22 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_22_run' END)
),
sqlsplit_state_23 AS MATERIALIZED (
    FROM sqlsplit_negatives_first_rounds(
        'sqlsplit_state_21', 'sqlsplit_catalogue_18', 'sqlsplit_tickets_19', 'sqlsplit_touched_17',
        sqlsplit_n("negatives"), 8
    )
),
sqlsplit_pending_24 AS NOT MATERIALIZED (
    FROM sqlsplit_negatives_pending('sqlsplit_state_23', sqlsplit_n("negatives"))
)
FROM (WITH
sqlsplit_taken_25 AS MATERIALIZED (
    FROM sqlsplit_negatives_taken(
        'sqlsplit_pending_24', 'sqlsplit_touched_17', 'sqlsplit_catalogue_18'
    )
),
sqlsplit_problem_26_run AS MATERIALIZED (
    FROM sqlsplit_evaluation_enough_items(
        'sqlsplit_pending_24', 'sqlsplit_taken_25', 'sqlsplit_catalogue_18',
        sqlsplit_n("negatives")
    )
),
sqlsplit_problem_26 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_26_run' END)
),
sqlsplit_drawn_negatives_27 AS MATERIALIZED (
    FROM sqlsplit_negatives_later_rounds(
        'sqlsplit_state_23', 'sqlsplit_catalogue_18', 'sqlsplit_tickets_19', 'sqlsplit_touched_17',
        sqlsplit_n("negatives"), 8
    )
),
sqlsplit_offer_28 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_rivals('sqlsplit_rivals')
),
sqlsplit_shape_29 AS MATERIALIZED (
    FROM sqlsplit_task_offers_shape('sqlsplit_offer_28', sqlsplit_per_column("per"))
),
sqlsplit_entries_30 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_entries(
        'sqlsplit_offer_28', sqlsplit_per_column("per"), sqlsplit_noun("negatives")
    )
)
FROM (WITH
sqlsplit_lists_31 AS MATERIALIZED (
    FROM sqlsplit_task_offers_unranked('sqlsplit_entries_30')
),
sqlsplit_problem_32_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_usable_columns(
        'sqlsplit_shape_29', sqlsplit_noun("negatives"), sqlsplit_per_kind("per")
    )
),
sqlsplit_problem_32 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_32_run' END)
),
sqlsplit_problem_33_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_complete('sqlsplit_lists_31', sqlsplit_noun("negatives"), false)
),
sqlsplit_problem_33 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_33_run' END)
),
sqlsplit_further_34 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_no_further('sqlsplit_every_row')
),
sqlsplit_matches_35 AS MATERIALIZED (
    FROM sqlsplit_task_offers_item_matches(
        'sqlsplit_lists_31', 'sqlsplit_every_row', 'sqlsplit_further_34'
    )
),
sqlsplit_items_36 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_items('sqlsplit_matches_35')
)
FROM (WITH
sqlsplit_extents_37 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_whole_extents('sqlsplit_lists_31')
),
sqlsplit_users_38 AS MATERIALIZED (
    FROM sqlsplit_task_offers_users('sqlsplit_extents_37', 'sqlsplit_every_row')
),
sqlsplit_names_39 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_names('sqlsplit_queries_13', 'sqlsplit_shape_29')
),
sqlsplit_asked_40 AS MATERIALIZED (
    FROM sqlsplit_task_offers_asked(
        'sqlsplit_extents_37', 'sqlsplit_users_38', 'sqlsplit_names_39', 'sqlsplit_shape_29'
    )
),
sqlsplit_problem_41_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_ids(
        'sqlsplit_users_38', 'sqlsplit_matches_35', sqlsplit_noun("negatives"), false
    )
),
sqlsplit_problem_41 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_41_run' END)
),
sqlsplit_problem_42_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_keys(
        'sqlsplit_extents_37', 'sqlsplit_users_38', 'sqlsplit_names_39', 'sqlsplit_asked_40',
        'sqlsplit_shape_29', 'sqlsplit_scored_4', "part", sqlsplit_per_column("per"),
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_42 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_42_run' END)
)
FROM (WITH
sqlsplit_restricted_43 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_restricted(
        'sqlsplit_shape_29', sqlsplit_competing("negatives", "candidates")
    )
),
sqlsplit_asked_44 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_asked('sqlsplit_asked_40', 'sqlsplit_restricted_43')
),
sqlsplit_problem_45_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_each_has_some(
        'sqlsplit_asked_44', 'sqlsplit_queries_13', 'sqlsplit_restricted_43',
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_45 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_45_run' END)
),
sqlsplit_problem_46_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_usable_bounds(
        'sqlsplit_shape_29', 'sqlsplit_restricted_43', 'sqlsplit_labelled'
    )
),
sqlsplit_problem_46 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_46_run' END)
),
sqlsplit_candidates_47 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_candidates(
        'sqlsplit_answers_14', 'sqlsplit_queries_13', 'sqlsplit_targets_15',
        'sqlsplit_drawn_negatives_27', 'sqlsplit_lists_31', 'sqlsplit_asked_44',
        'sqlsplit_items_36', sqlsplit_competing("negatives", "candidates"),
        sqlsplit_noun("negatives")
    )
),
sqlsplit_candidates_48_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_unseen(
        'sqlsplit_candidates_47', 'sqlsplit_queries_13', 'sqlsplit_seen_16'
    )
),
sqlsplit_candidates_48 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT "exclude_seen"
        THEN 'sqlsplit_candidates_47' ELSE 'sqlsplit_candidates_48_run' END)
)
FROM (WITH
sqlsplit_timelines_49 AS MATERIALIZED (
    FROM sqlsplit_task_queries_timelines('sqlsplit_visible_12', 'sqlsplit_queries_13')
),
sqlsplit_lengths_50 AS NOT MATERIALIZED (
    FROM sqlsplit_timelines_lengths('sqlsplit_timelines_49')
),
sqlsplit_sequences_51 AS MATERIALIZED (
    FROM sqlsplit_timelines_sequences(
        'sqlsplit_timelines_49', 'sqlsplit_lengths_50', sqlsplit_whole("max_length")
    )
),
sqlsplit_first_rows_52 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_first_rows(
        'sqlsplit_rows', 'sqlsplit_queries_13', 'sqlsplit_labelled'
    )
),
sqlsplit_outcomes_53 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_queries(
        'sqlsplit_first_rows_52', 'sqlsplit_sequences_51', 'sqlsplit_candidates_48',
        'sqlsplit_restricted_43', "user_col", sqlsplit_key_column("per"), "time_col",
        sqlsplit_competing("negatives", "candidates")
    )
)
FROM sqlsplit_ordered(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_53',
    coalesce(
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_5),
        (FROM sqlsplit_problem_6),
        (FROM sqlsplit_problem_7),
        (FROM sqlsplit_problem_22),
        (FROM sqlsplit_problem_26),
        (FROM sqlsplit_problem_32),
        (FROM sqlsplit_problem_33),
        (FROM sqlsplit_problem_41),
        (FROM sqlsplit_problem_42),
        (FROM sqlsplit_problem_45),
        (FROM sqlsplit_problem_46)
    )
)))))))));

CREATE OR REPLACE TEMP MACRO sqlsplit_windowed("_window") AS
    "_window" IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_greatest_k("_k") AS
    greatest(CAST(list_max(TRY_CAST(string_split(trim(CAST("_k" AS STRING), '[]'), ',') AS DECIMAL(28, 9)[])) AS BIGINT), 1);

CREATE OR REPLACE TEMP MACRO sqlsplit_misuse_of_baseline("_name", "_window", "_exclude_seen") AS
    CASE
        WHEN "_window" IS NOT NULL AND CAST("_name" AS STRING) <> 'recent'
            THEN concat('window is for the baseline ''recent'', not ''', "_name", '''.')
        WHEN CAST("_exclude_seen" AS STRING) = 'true' AND CAST("_name" AS STRING) = 'repeat'
            THEN 'The baseline ''repeat'' lists only seen items. Leave out exclude_seen.'
    END;

-- The periods in which each item of a catalogue is available.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_periods(
    entries_table, lists_table, items_table, restricted_table
) AS TABLE
WITH opened AS (
    SELECT pos, CASE
        WHEN suffix(typeof(available_from_value), '_NS') THEN epoch_ns(TRY_CAST(available_from_value AS TIMESTAMP_NS))
        WHEN suffix(typeof(available_from_value), 'TIME ZONE')
            THEN CAST(epoch_us(TRY_CAST(available_from_value AS TIMESTAMPTZ)) AS HUGEINT) * 1000
        WHEN (prefix(typeof(available_from_value), 'TIMESTAMP') OR typeof(available_from_value) = 'DATE')
            THEN CAST(epoch_us(TRY_CAST(available_from_value AS TIMESTAMP)) AS HUGEINT) * 1000
        WHEN typeof(available_from_value) IN ('FLOAT', 'DOUBLE')
            THEN CASE WHEN abs(approximate) < 1e29 THEN CAST(floor(approximate) AS HUGEINT) * 1000000000
                + CAST(floor((approximate - floor(approximate)) * 1000000 + 0.5) AS BIGINT) * 1000 END
        WHEN typeof(available_from_value) <> 'BOOLEAN'
            THEN CAST(floor(exact) AS HUGEINT) * 1000000000 + CAST((exact - floor(exact)) * 1000000000 AS HUGEINT)
    END AS instant
    FROM (
        SELECT *, TRY_CAST(available_from_value AS DOUBLE) AS approximate, TRY_CAST(available_from_value AS DECIMAL(28, 9)) AS exact
        FROM query_table(entries_table)
    )
),
closed AS (
    SELECT pos, CASE
        WHEN suffix(typeof(available_until_value), '_NS') THEN epoch_ns(TRY_CAST(available_until_value AS TIMESTAMP_NS))
        WHEN suffix(typeof(available_until_value), 'TIME ZONE')
            THEN CAST(epoch_us(TRY_CAST(available_until_value AS TIMESTAMPTZ)) AS HUGEINT) * 1000
        WHEN (prefix(typeof(available_until_value), 'TIMESTAMP') OR typeof(available_until_value) = 'DATE')
            THEN CAST(epoch_us(TRY_CAST(available_until_value AS TIMESTAMP)) AS HUGEINT) * 1000
        WHEN typeof(available_until_value) IN ('FLOAT', 'DOUBLE')
            THEN CASE WHEN abs(approximate) < 1e29 THEN CAST(floor(approximate) AS HUGEINT) * 1000000000
                + CAST(floor((approximate - floor(approximate)) * 1000000 + 0.5) AS BIGINT) * 1000 END
        WHEN typeof(available_until_value) <> 'BOOLEAN'
            THEN CAST(floor(exact) AS HUGEINT) * 1000000000 + CAST((exact - floor(exact)) * 1000000000 AS HUGEINT)
    END AS instant
    FROM (
        SELECT *, TRY_CAST(available_until_value AS DOUBLE) AS approximate, TRY_CAST(available_until_value AS DECIMAL(28, 9)) AS exact
        FROM query_table(entries_table)
    )
),
stock AS (FROM query_table(lists_table) WHERE NOT (FROM query_table(restricted_table)))
FROM (
    -- The periods in which each item is available, from `opens` until before `closes`. None overlap.
    WITH periods AS (
        SELECT
            item_id,
            coalesce(opening.instant, -CAST(10000000000000000000000000000000000000 AS HUGEINT)) AS opens,
            coalesce(closing.instant, CAST(10000000000000000000000000000000000000 AS HUGEINT)) AS closes
        FROM stock INNER JOIN query_table(items_table) USING (listed)
        LEFT JOIN opened AS opening USING (pos)
        LEFT JOIN closed AS closing USING (pos)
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
);

-- A baseline's lists, which hold at any time.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_baseline(
    labelled_table, visible_table, queries_table, _name, _window, _windowed
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT *, CAST(NULL AS BLOB) AS since, CAST(NULL AS BLOB) AS until
    FROM (
        -- The items with the most train rows.
        SELECT 0 AS list_user, 0 AS list_key, item_id AS listed, ROW_NUMBER() OVER (ORDER BY count(*) DESC, item_id) AS cost
        FROM query_table(labelled_table)
        WHERE part = 'train'
        GROUP BY item_id
    )
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT *, CAST(NULL AS BLOB) AS since, CAST(NULL AS BLOB) AS until
    FROM (
        -- The same within train's last window, or else within the latest tenth of its rows.
        SELECT 0 AS list_user, 0 AS list_key, item_id AS listed, ROW_NUMBER() OVER (ORDER BY count(*) DESC, item_id) AS cost
        FROM query_table(labelled_table)
        WHERE part = 'train'
            AND ts >= (SELECT quantile_disc(ts, 0.1 ORDER BY ts DESC) FROM query_table(labelled_table) WHERE part = 'train')
        GROUP BY item_id
    )
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT *, CAST(NULL AS BLOB) AS since, CAST(NULL AS BLOB) AS until
    FROM (
        -- The same within train's last window, or else within the latest tenth of its rows.
        SELECT 0 AS list_user, 0 AS list_key, item_id AS listed, ROW_NUMBER() OVER (ORDER BY count(*) DESC, item_id) AS cost
        FROM query_table(labelled_table)
        WHERE part = 'train'
            AND ts > (SELECT max(ts) FROM query_table(labelled_table) WHERE part = 'train') - "_window"
        GROUP BY item_id
    )
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    WITH users AS (SELECT user_id, min(moment) AS first_query FROM query_table(queries_table) GROUP BY user_id),
    steps AS (
        SELECT
            user_id,
            item_id,
            CASE WHEN part <> 'train' AND moment >= first_query THEN moment END AS since,
            count(*) AS added,
            max(moment) AS latest
        FROM query_table(visible_table) INNER JOIN users USING (user_id)
        GROUP BY 1, 2, 3
    ),
    counts AS (
        SELECT
            user_id, item_id, since,
            lead(since) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS until,
            sum(added) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS times,
            max(latest) OVER (PARTITION BY user_id, item_id ORDER BY since NULLS FIRST) AS latest
        FROM steps
    )
    SELECT
        user_id AS list_user, 0 AS list_key, item_id AS listed, since, until,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, latest DESC) AS cost
    FROM counts
),
sqlsplit_way_5 AS NOT MATERIALIZED (
    SELECT *, CAST(NULL AS BLOB) AS since, CAST(NULL AS BLOB) AS until
    FROM (
        -- For each item, those that most often came right after it in a user's train rows.
        SELECT 0 AS list_user, source AS list_key, item_id AS listed, ROW_NUMBER()
            OVER (PARTITION BY source ORDER BY count(*) DESC, item_id) AS cost
        FROM (
            SELECT item_id, lag(item_id) OVER (PARTITION BY user_id ORDER BY sqlsplit_recency(user_id, item_id, ts, tie, pos)) AS source
            FROM query_table(labelled_table)
            WHERE part = 'train'
        ) AS steps
        WHERE source IS NOT NULL
        GROUP BY source, item_id
    )
)
FROM query_table(CASE
    WHEN "_name" = 'popular' THEN 'sqlsplit_way_1'
    WHEN "_name" = 'recent' AND NOT "_windowed" THEN 'sqlsplit_way_2'
    WHEN "_name" = 'recent' AND "_windowed" THEN 'sqlsplit_way_3'
    WHEN "_name" = 'repeat' THEN 'sqlsplit_way_4'
    ELSE 'sqlsplit_way_5'
END);

-- A baseline's lists less what a catalogue never has, so that a cost is again a place.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_in_stock(
    lists_table, periods_table, restricted_table
) AS TABLE
SELECT * REPLACE (ROW_NUMBER() OVER (PARTITION BY list_user, list_key ORDER BY cost) AS cost)
FROM query_table(lists_table)
WHERE (FROM query_table(restricted_table)) OR listed IN (SELECT item_id FROM query_table(periods_table));

-- Each history as a list, oldest first.
-- A timeline is cut into overlapping stretches of twice the length, so that no query copies all of it.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_latest(timelines_table, lengths_table) AS TABLE
WITH wanted AS (
    SELECT *, earlier // 1 AS stretch, earlier - greatest(stretch - 1, 0) * 1 AS last_place
    FROM query_table(lengths_table)
),
stretches AS (
    SELECT user_id, stretch, list(value ORDER BY row_rank) AS items
    FROM (
        SELECT user_id, value, row_rank, (row_rank - 1) // 1 + unnest([0, 1]) AS stretch
        FROM query_table(timelines_table)
        WHERE query_index IS NULL
    ) AS twice
    SEMI JOIN wanted USING (user_id, stretch)
    GROUP BY user_id, stretch
)
SELECT query_index, coalesce(items[greatest(last_place - 1, 0) + 1:last_place], []) AS history
FROM wanted LEFT JOIN stretches USING (user_id, stretch);

-- The list that each query gets.
CREATE OR REPLACE TEMP MACRO sqlsplit_baselines_asked(_name, queries_table, latest_table) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT query_index, 0 AS list_user, 0 AS list_key FROM query_table(queries_table)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT query_index, user_id AS list_user, 0 AS list_key FROM query_table(queries_table)
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT query_index, 0 AS list_user, unnest(history) AS list_key FROM query_table(latest_table)
)
FROM query_table(CASE
    WHEN "_name" IN ('popular', 'recent') THEN 'sqlsplit_way_1'
    WHEN "_name" = 'repeat' THEN 'sqlsplit_way_2'
    ELSE 'sqlsplit_way_3'
END);

CREATE OR REPLACE TEMP MACRO sqlsplit_baselines_items(lists_table) AS TABLE
SELECT DISTINCT listed, listed AS item_id FROM query_table(lists_table);

-- A row for each list. No round tries less than its first k places.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_baseline_extents(lists_table, _greatest_k) AS TABLE
SELECT list_user, list_key, "_greatest_k" AS worst, max(cost) AS greatest_cost FROM query_table(lists_table) GROUP BY list_user, list_key;

-- The queries that have no candidates of their own.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_pending(asked_table, restricted_table) AS TABLE
FROM query_table(asked_table) WHERE NOT (FROM query_table(restricted_table));

-- Each query asks for as much of its list as it may need, up to a power of two.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_own_depths(
    pending_table, queries_table, seen_table, _greatest_k, _exclude_seen, _slack
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT query_index, list_user, {
        'key': list_key, 'depth': 2 ** ceil(log2("_slack" * (CAST("_greatest_k" AS DOUBLE))))
    } AS list_key
    FROM query_table(pending_table)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT query_index, list_user, {
        'key': list_key, 'depth': 2 ** ceil(log2("_slack" * (CAST("_greatest_k" AS DOUBLE) + coalesce(met, 0))))
    } AS list_key
    FROM query_table(pending_table)
    INNER JOIN query_table(queries_table) USING (query_index)
    LEFT JOIN (SELECT user_id, count(*) AS met FROM query_table(seen_table) GROUP BY user_id) USING (user_id)
)
FROM query_table(CASE
    WHEN NOT "_exclude_seen" THEN 'sqlsplit_way_1'
    ELSE 'sqlsplit_way_2'
END);

-- Each list once for each depth that is asked for.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_to_depths(lists_table, trying_table) AS TABLE
SELECT lists.* REPLACE (wanted.list_key AS list_key)
FROM query_table(lists_table) AS lists
INNER JOIN (SELECT DISTINCT list_user, list_key FROM query_table(trying_table)) AS wanted
    ON lists.list_user = wanted.list_user AND lists.list_key = wanted.list_key['key'] AND cost <= wanted.list_key['depth'];

-- The entries of each query's list that compete, each item at its best cost.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_found_dated(
    tried_table, items_table, trying_table, queries_table, periods_table, seen_table, _competing,
    _exclude_seen
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost, since, until FROM query_table(trying_table)
        INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
        INNER JOIN query_table(queries_table) USING (query_index)
        WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost, since, until FROM query_table(trying_table)
        INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
        INNER JOIN query_table(queries_table) USING (query_index)
        WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
        LEFT JOIN query_table(seen_table) AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
            AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost, since, until FROM query_table(trying_table)
        INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
        INNER JOIN query_table(queries_table) USING (query_index)
        WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
        LEFT JOIN query_table(periods_table) AS periods ON offers.item_id = periods.item_id
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
            AND opens <= sqlsplit_time_key(ts)
            AND sqlsplit_time_key(ts) < closes
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost, since, until FROM query_table(trying_table)
        INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
        INNER JOIN query_table(queries_table) USING (query_index)
        WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
        LEFT JOIN query_table(periods_table) AS periods ON offers.item_id = periods.item_id
        LEFT JOIN query_table(seen_table) AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
            AND opens <= sqlsplit_time_key(ts)
            AND sqlsplit_time_key(ts) < closes
            AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
)
FROM query_table(CASE
    WHEN "_competing" IN ('all', 'drawn', 'scored') AND NOT "_exclude_seen" THEN 'sqlsplit_way_1'
    WHEN "_competing" IN ('all', 'drawn', 'scored') AND "_exclude_seen" THEN 'sqlsplit_way_2'
    WHEN "_competing" = 'source' AND NOT "_exclude_seen" THEN 'sqlsplit_way_3'
    ELSE 'sqlsplit_way_4'
END);

-- The queries that have fewer than k items so far, and more on their list.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_short(
    pending_table, extents_table, found_table, _greatest_k
) AS TABLE
SELECT query_index, list_user, list_key
FROM query_table(pending_table)
INNER JOIN query_table(extents_table) USING (list_user, list_key)
ANTI JOIN (SELECT query_index FROM query_table(found_table) GROUP BY query_index HAVING count(*) >= "_greatest_k") AS full_lists
    USING (query_index)
WHERE worst < greatest_cost;

-- The contenders of the queries that need no further round.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_settled(found_table, pending_table) AS TABLE
SELECT * FROM query_table(found_table) ANTI JOIN query_table(pending_table) USING (query_index);

-- The same of both rounds.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_also_settled(
    settled_table, found_table, pending_table
) AS TABLE
FROM query_table(settled_table)
UNION ALL
SELECT * FROM query_table(found_table) ANTI JOIN query_table(pending_table) USING (query_index);

-- The queries of this round.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_same(pending_table) AS TABLE
FROM query_table(pending_table);

-- All of the lists that are still needed.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_their_lists(lists_table, pending_table) AS TABLE
SELECT * FROM query_table(lists_table) SEMI JOIN query_table(pending_table) USING (list_user, list_key);

-- The contenders of all queries.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_dated(
    settled_table, found_table, lists_table, items_table, asked_table, queries_table,
    candidates_table, restricted_table, _competing
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    FROM query_table(settled_table) UNION ALL FROM query_table(found_table)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    FROM (
        -- The entries of each query's list that compete, each item at its best cost.
        WITH named AS (SELECT * FROM query_table(lists_table) LEFT JOIN query_table(items_table) USING (listed)),
        -- A long list may serve many queries, so it is looked up by their few candidates.
        wanted AS MATERIALIZED (SELECT * FROM query_table(candidates_table) INNER JOIN
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table))) USING (query_index)),
        entries AS (
            SELECT query_index, item_id, listed, cost, since, until FROM wanted INNER JOIN named USING (list_user, list_key, item_id)
            UNION ALL
            SELECT query_index, item_id, listed, cost, since, until FROM
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table)))
                INNER JOIN named USING (list_user, list_key) WHERE item_id IS NULL
        ),
        offered AS (
            SELECT query_index, item_id, listed, cost
            FROM entries
            INNER JOIN query_table(queries_table) USING (query_index)
            WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
        ),
        competing AS (
            SELECT offers.*
            FROM offered AS offers
            WHERE offers.item_id IS NULL OR (
                offers.item_id IS NOT NULL
            )
        )
        SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
        FROM competing
        WHERE item_id IS NOT NULL
        GROUP BY query_index, item_id
        UNION ALL
        SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
    )
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    FROM query_table(settled_table) UNION ALL FROM query_table(found_table) UNION ALL
    FROM (
        -- The entries of each query's list that compete, each item at its best cost.
        WITH named AS (SELECT * FROM query_table(lists_table) LEFT JOIN query_table(items_table) USING (listed)),
        -- A long list may serve many queries, so it is looked up by their few candidates.
        wanted AS MATERIALIZED (SELECT * FROM query_table(candidates_table) INNER JOIN
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table))) USING (query_index)),
        entries AS (
            SELECT query_index, item_id, listed, cost, since, until FROM wanted INNER JOIN named USING (list_user, list_key, item_id)
            UNION ALL
            SELECT query_index, item_id, listed, cost, since, until FROM
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table)))
                INNER JOIN named USING (list_user, list_key) WHERE item_id IS NULL
        ),
        offered AS (
            SELECT query_index, item_id, listed, cost
            FROM entries
            INNER JOIN query_table(queries_table) USING (query_index)
            WHERE (since IS NULL OR since < moment) AND (until IS NULL OR moment <= until)
        ),
        competing AS (
            SELECT offers.*
            FROM offered AS offers
            WHERE offers.item_id IS NULL OR (
                offers.item_id IS NOT NULL
            )
        )
        SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
        FROM competing
        WHERE item_id IS NOT NULL
        GROUP BY query_index, item_id
        UNION ALL
        SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
    )
)
FROM query_table(CASE
    WHEN "_competing" = 'all' THEN 'sqlsplit_way_1'
    WHEN "_competing" IN ('drawn', 'scored') THEN 'sqlsplit_way_2'
    ELSE 'sqlsplit_way_3'
END);

-- The first items of each query.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_top(
    contenders_table, targets_table, _greatest_k, _equal_scores
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT
        query_index, item_id, listed, cost, relevance,
        ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, listed NULLS LAST) AS place
    FROM query_table(contenders_table) LEFT JOIN query_table(targets_table) USING (query_index, item_id)
    QUALIFY place <= "_greatest_k"
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT
        query_index, item_id, listed, cost, relevance,
        ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, coalesce(relevance, 0), listed NULLS LAST) AS place
    FROM query_table(contenders_table) LEFT JOIN query_table(targets_table) USING (query_index, item_id)
    QUALIFY place <= "_greatest_k"
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT
        query_index, item_id, listed, cost, relevance,
        ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY cost, coalesce(relevance, 0) DESC, listed NULLS LAST) AS place
    FROM query_table(contenders_table) LEFT JOIN query_table(targets_table) USING (query_index, item_id)
    QUALIFY place <= "_greatest_k"
)
FROM query_table(CASE
    WHEN "_equal_scores" = 'id' THEN 'sqlsplit_way_1'
    WHEN "_equal_scores" = 'worst' THEN 'sqlsplit_way_2'
    ELSE 'sqlsplit_way_3'
END);

-- Each query's items. The item's column takes its name from the log's, and its values from the list.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_baseline(
    first_rows_table, top_table, _user_col, _item_col, _key_column
) AS TABLE
SELECT
    query_index,
    COLUMNS(lambda c: lower(c) = lower("_user_col") OR c = 'sqlsplit_absent'),
    COLUMNS(lambda c: lower(c) = lower("_key_column") OR c = 'sqlsplit_absent'),
    struct_extract({'value': sqlsplit_item, 'name': COLUMNS(lambda c: lower(c) = lower("_item_col") OR c = 'sqlsplit_absent')}, 'value')
        AS '\0',
    sqlsplit_place AS rank, query_index AS sqlsplit_first, sqlsplit_place AS sqlsplit_second
FROM query_table(first_rows_table)
INNER JOIN (SELECT query_index, item_id AS sqlsplit_item, place AS sqlsplit_place FROM query_table(top_table)) USING (query_index);

-- Lists from train and each query's own history.
CREATE OR REPLACE TEMP MACRO baseline(
    source, "name" := NULL, "k" := 10, "part" := 'test', "per" := 'user', "exclude_seen" := false,
    "frozen" := false, "relevance" := NULL, "negatives" := NULL, "candidates" := NULL,
    "sample" := NULL, "seed" := 0, "window" := NULL, "drawn_context" := false, "folds_in" := NULL,
    "user_col" := 'user_id', "item_col" := 'item_id', "time_col" := 'timestamp', "ties" := 'input',
    "tie_seed" := 0, "time_unit" := NULL
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_no_source AS NOT MATERIALIZED (SELECT 0 AS item_id WHERE false),
sqlsplit_restricting AS NOT MATERIALIZED (FROM query_table(coalesce(sqlsplit_rival_source("negatives", "candidates"),
    'sqlsplit_no_source'))),
sqlsplit_rivals AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_restricting', user_col, item_col, sqlsplit_per_column("per"))),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'baseline', true, [],
    user_col, item_col, time_col, ties, tie_seed, 'drop', time_unit,
    "name" NOT IN ('popular', 'repeat'),
    NULL, NULL, sqlsplit_per_column("per"), "relevance",
    coalesce(
        sqlsplit_must(
            'name', "name", '''popular'' or ''recent'' or ''repeat'' or ''next''',
            CAST("name" AS STRING) IN ('popular', 'recent', 'repeat', 'next')
        ),
        sqlsplit_must('k', "k", 'a whole number, 1 or more', sqlsplit_is_whole("k", 1)),
        sqlsplit_must(
            'part', "part", '''test'' or ''validation''',
            CAST("part" AS STRING) IN ('test', 'validation')
        ),
        sqlsplit_must(
            'exclude_seen', "exclude_seen", 'True or False', sqlsplit_is_flag("exclude_seen", 0)
        ),
        sqlsplit_must('frozen', "frozen", 'True or False', sqlsplit_is_flag("frozen", 0)),
        sqlsplit_must(
            'sample', "sample", 'a whole number, 1 or more',
            "sample" IS NULL OR sqlsplit_is_whole("sample", 1)
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'window', "window",
            'a duration above 0, such as ''7d'', ''12h'' or ''30min'' (write months as days)',
            "window" IS NULL OR sqlsplit_is_duration("window", 1)
        ),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        ),
        sqlsplit_must(
            'folds_in', "folds_in", 'true or false',
            "folds_in" IS NULL OR sqlsplit_is_flag("folds_in", 0)
        ),
        sqlsplit_misuse_of_task("part", "per", "relevance", "negatives", "candidates", "user_col", "item_col"),
        sqlsplit_misuse_of_per("per"),
        sqlsplit_misuse_of_baseline("name", "window", "exclude_seen")
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, NULL, NULL, sqlsplit_per_column("per"), "relevance"
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_times AS MATERIALIZED (
    SELECT
        sqlsplit_duration_on(clock, 'window', "window")
            AS window_value,
        CASE WHEN clock.dated THEN 1 END AS per_second_value
    FROM sqlsplit_clock('sqlsplit_keys', time_unit)
),
sqlsplit_assigned_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_held('sqlsplit_labelled')
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_assigned_need_windows('sqlsplit_labelled', "frozen", "folds_in", "drawn_context")
),
sqlsplit_assigned_3 AS NOT MATERIALIZED (
    FROM sqlsplit_assigned_less_fold_in('sqlsplit_assigned_1', "frozen", "folds_in", "drawn_context")
),
sqlsplit_scored_4 AS MATERIALIZED (
    FROM sqlsplit_task_queries_scored(
        'sqlsplit_labelled', "part", sqlsplit_per_kind("per"), sqlsplit_graded("relevance"),
        sqlsplit_whole("sample"), sqlsplit_whole("seed")
    )
),
sqlsplit_problem_5 AS MATERIALIZED (
    FROM sqlsplit_task_queries_has_rows('sqlsplit_scored_4', "part")
),
sqlsplit_problem_6_run AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable_grades('sqlsplit_labelled', "relevance")
),
sqlsplit_problem_6 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_graded("relevance")
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_6_run' END)
)
FROM (WITH
sqlsplit_problem_7 AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable('sqlsplit_scored_4', sqlsplit_per_column("per"))
),
sqlsplit_queries_8 AS MATERIALIZED (
    FROM sqlsplit_task_queries_queries(
        'sqlsplit_scored_4', sqlsplit_per_kind("per"), sqlsplit_whole("sample")
    )
),
sqlsplit_cold_9 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_cold('sqlsplit_labelled')
),
sqlsplit_visible_10 AS NOT MATERIALIZED (
    FROM sqlsplit_history_visible(
        'sqlsplit_labelled', 'sqlsplit_assigned_3', 'sqlsplit_cold_9', "part", "frozen"
    )
),
sqlsplit_unordered_11 AS MATERIALIZED (
    FROM sqlsplit_task_queries_unordered('sqlsplit_labelled', "part", "drawn_context")
),
sqlsplit_visible_12 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_rows('sqlsplit_visible_10', 'sqlsplit_unordered_11')
)
FROM (WITH
sqlsplit_queries_13 AS MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_moments('sqlsplit_queries_8', 'sqlsplit_unordered_11')
),
sqlsplit_answers_14 AS NOT MATERIALIZED (
    FROM sqlsplit_queries_answers('sqlsplit_scored_4', 'sqlsplit_queries_13')
),
sqlsplit_targets_15 AS MATERIALIZED (
    FROM sqlsplit_queries_targets('sqlsplit_answers_14')
),
sqlsplit_seen_16 AS MATERIALIZED (
    FROM sqlsplit_history_seen('sqlsplit_visible_12', 'sqlsplit_queries_13', "part")
),
sqlsplit_touched_17 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_touched('sqlsplit_every_row', "part")
),
sqlsplit_catalogue_18 AS MATERIALIZED (
    FROM sqlsplit_negatives_catalogue('sqlsplit_labelled', 'uniform')
)
FROM (WITH
sqlsplit_tickets_19 AS MATERIALIZED (
    FROM sqlsplit_negatives_tickets('sqlsplit_catalogue_18')
),
sqlsplit_state_20 AS MATERIALIZED (
    FROM sqlsplit_negatives_targets('sqlsplit_labelled', "part", sqlsplit_whole("seed"))
),
sqlsplit_state_21 AS MATERIALIZED (
    FROM sqlsplit_negatives_of_queries('sqlsplit_state_20', 'sqlsplit_queries_13')
),
sqlsplit_problem_22_run AS MATERIALIZED (
    FROM sqlsplit_negatives_enough_in_train(
        'sqlsplit_catalogue_18', 'sqlsplit_state_21', sqlsplit_n("negatives")
    )
),
sqlsplit_problem_22 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_22_run' END)
),
sqlsplit_state_23 AS MATERIALIZED (
    FROM sqlsplit_negatives_first_rounds(
        'sqlsplit_state_21', 'sqlsplit_catalogue_18', 'sqlsplit_tickets_19', 'sqlsplit_touched_17',
        sqlsplit_n("negatives"), 8
    )
),
sqlsplit_pending_24 AS NOT MATERIALIZED (
    FROM sqlsplit_negatives_pending('sqlsplit_state_23', sqlsplit_n("negatives"))
)
FROM (WITH
sqlsplit_taken_25 AS MATERIALIZED (
    FROM sqlsplit_negatives_taken(
        'sqlsplit_pending_24', 'sqlsplit_touched_17', 'sqlsplit_catalogue_18'
    )
),
sqlsplit_problem_26_run AS MATERIALIZED (
    FROM sqlsplit_evaluation_enough_items(
        'sqlsplit_pending_24', 'sqlsplit_taken_25', 'sqlsplit_catalogue_18',
        sqlsplit_n("negatives")
    )
),
sqlsplit_problem_26 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_26_run' END)
),
sqlsplit_drawn_negatives_27 AS MATERIALIZED (
    FROM sqlsplit_negatives_later_rounds(
        'sqlsplit_state_23', 'sqlsplit_catalogue_18', 'sqlsplit_tickets_19', 'sqlsplit_touched_17',
        sqlsplit_n("negatives"), 8
    )
),
sqlsplit_offer_28 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_rivals('sqlsplit_rivals')
),
sqlsplit_shape_29 AS MATERIALIZED (
    FROM sqlsplit_task_offers_shape('sqlsplit_offer_28', sqlsplit_per_column("per"))
),
sqlsplit_entries_30 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_entries(
        'sqlsplit_offer_28', sqlsplit_per_column("per"), sqlsplit_noun("negatives")
    )
)
FROM (WITH
sqlsplit_lists_31 AS MATERIALIZED (
    FROM sqlsplit_task_offers_unranked('sqlsplit_entries_30')
),
sqlsplit_problem_32_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_usable_columns(
        'sqlsplit_shape_29', sqlsplit_noun("negatives"), sqlsplit_per_kind("per")
    )
),
sqlsplit_problem_32 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_32_run' END)
),
sqlsplit_problem_33_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_complete('sqlsplit_lists_31', sqlsplit_noun("negatives"), false)
),
sqlsplit_problem_33 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_33_run' END)
),
sqlsplit_further_34 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_no_further('sqlsplit_every_row')
),
sqlsplit_matches_35 AS MATERIALIZED (
    FROM sqlsplit_task_offers_item_matches(
        'sqlsplit_lists_31', 'sqlsplit_every_row', 'sqlsplit_further_34'
    )
),
sqlsplit_items_36 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_items('sqlsplit_matches_35')
)
FROM (WITH
sqlsplit_extents_37 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_whole_extents('sqlsplit_lists_31')
),
sqlsplit_users_38 AS MATERIALIZED (
    FROM sqlsplit_task_offers_users('sqlsplit_extents_37', 'sqlsplit_every_row')
),
sqlsplit_names_39 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_names('sqlsplit_queries_13', 'sqlsplit_shape_29')
),
sqlsplit_asked_40 AS MATERIALIZED (
    FROM sqlsplit_task_offers_asked(
        'sqlsplit_extents_37', 'sqlsplit_users_38', 'sqlsplit_names_39', 'sqlsplit_shape_29'
    )
),
sqlsplit_problem_41_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_ids(
        'sqlsplit_users_38', 'sqlsplit_matches_35', sqlsplit_noun("negatives"), false
    )
),
sqlsplit_problem_41 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_41_run' END)
),
sqlsplit_problem_42_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_keys(
        'sqlsplit_extents_37', 'sqlsplit_users_38', 'sqlsplit_names_39', 'sqlsplit_asked_40',
        'sqlsplit_shape_29', 'sqlsplit_scored_4', "part", sqlsplit_per_column("per"),
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_42 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_42_run' END)
)
FROM (WITH
sqlsplit_restricted_43 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_restricted(
        'sqlsplit_shape_29', sqlsplit_competing("negatives", "candidates")
    )
),
sqlsplit_asked_44 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_asked('sqlsplit_asked_40', 'sqlsplit_restricted_43')
),
sqlsplit_problem_45_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_each_has_some(
        'sqlsplit_asked_44', 'sqlsplit_queries_13', 'sqlsplit_restricted_43',
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_45 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_45_run' END)
),
sqlsplit_problem_46_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_usable_bounds(
        'sqlsplit_shape_29', 'sqlsplit_restricted_43', 'sqlsplit_labelled'
    )
),
sqlsplit_problem_46 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_46_run' END)
),
sqlsplit_periods_47 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_periods(
        'sqlsplit_entries_30', 'sqlsplit_lists_31', 'sqlsplit_items_36', 'sqlsplit_restricted_43'
    )
),
sqlsplit_candidates_48 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_candidates(
        'sqlsplit_answers_14', 'sqlsplit_queries_13', 'sqlsplit_targets_15',
        'sqlsplit_drawn_negatives_27', 'sqlsplit_lists_31', 'sqlsplit_asked_44',
        'sqlsplit_items_36', sqlsplit_competing("negatives", "candidates"),
        sqlsplit_noun("negatives")
    )
)
FROM (WITH
sqlsplit_candidates_49_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_unseen(
        'sqlsplit_candidates_48', 'sqlsplit_queries_13', 'sqlsplit_seen_16'
    )
),
sqlsplit_candidates_49 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT "exclude_seen"
        THEN 'sqlsplit_candidates_48' ELSE 'sqlsplit_candidates_49_run' END)
),
sqlsplit_lists_50 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_baseline(
        'sqlsplit_labelled', 'sqlsplit_visible_12', 'sqlsplit_queries_13', "name",
        CASE WHEN "window" IS NOT NULL THEN (SELECT window_value FROM sqlsplit_times) END,
        sqlsplit_windowed("window")
    )
),
sqlsplit_lists_51_run AS MATERIALIZED (
    FROM sqlsplit_task_ranking_in_stock(
        'sqlsplit_lists_50', 'sqlsplit_periods_47', 'sqlsplit_restricted_43'
    )
),
sqlsplit_lists_51 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_lists_50' ELSE 'sqlsplit_lists_51_run' END)
),
sqlsplit_timelines_52 AS MATERIALIZED (
    FROM sqlsplit_task_queries_timelines('sqlsplit_visible_12', 'sqlsplit_queries_13')
),
sqlsplit_lengths_53 AS NOT MATERIALIZED (
    FROM sqlsplit_timelines_lengths('sqlsplit_timelines_52')
),
sqlsplit_latest_54 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_latest('sqlsplit_timelines_52', 'sqlsplit_lengths_53')
)
FROM (WITH
sqlsplit_asked_55 AS MATERIALIZED (
    FROM sqlsplit_baselines_asked("name", 'sqlsplit_queries_13', 'sqlsplit_latest_54')
),
sqlsplit_items_56 AS MATERIALIZED (
    FROM sqlsplit_baselines_items('sqlsplit_lists_51')
),
sqlsplit_extents_57 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_baseline_extents('sqlsplit_lists_51', sqlsplit_greatest_k("k"))
),
sqlsplit_pending_58 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_pending('sqlsplit_asked_55', 'sqlsplit_restricted_43')
),
sqlsplit_trying_59 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_own_depths(
        'sqlsplit_pending_58', 'sqlsplit_queries_13', 'sqlsplit_seen_16', sqlsplit_greatest_k("k"),
        "exclude_seen", 1
    )
),
sqlsplit_tried_60 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_to_depths('sqlsplit_lists_51', 'sqlsplit_trying_59')
)
FROM (WITH
sqlsplit_found_61 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_found_dated(
        'sqlsplit_tried_60', 'sqlsplit_items_56', 'sqlsplit_trying_59', 'sqlsplit_queries_13',
        'sqlsplit_periods_47', 'sqlsplit_seen_16', sqlsplit_competing("negatives", "candidates"),
        "exclude_seen"
    )
),
sqlsplit_pending_62 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_short(
        'sqlsplit_pending_58', 'sqlsplit_extents_57', 'sqlsplit_found_61', sqlsplit_greatest_k("k")
    )
),
sqlsplit_settled_63 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_settled('sqlsplit_found_61', 'sqlsplit_pending_62')
),
sqlsplit_trying_64 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_own_depths(
        'sqlsplit_pending_62', 'sqlsplit_queries_13', 'sqlsplit_seen_16', sqlsplit_greatest_k("k"),
        "exclude_seen", 16
    )
),
sqlsplit_tried_65 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_to_depths('sqlsplit_lists_51', 'sqlsplit_trying_64')
),
sqlsplit_found_66 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_found_dated(
        'sqlsplit_tried_65', 'sqlsplit_items_56', 'sqlsplit_trying_64', 'sqlsplit_queries_13',
        'sqlsplit_periods_47', 'sqlsplit_seen_16', sqlsplit_competing("negatives", "candidates"),
        "exclude_seen"
    )
)
FROM (WITH
sqlsplit_pending_67 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_short(
        'sqlsplit_pending_62', 'sqlsplit_extents_57', 'sqlsplit_found_66', sqlsplit_greatest_k("k")
    )
),
sqlsplit_settled_68 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_also_settled(
        'sqlsplit_settled_63', 'sqlsplit_found_66', 'sqlsplit_pending_67'
    )
),
sqlsplit_trying_69 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_same('sqlsplit_pending_67')
),
sqlsplit_tried_70 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_their_lists('sqlsplit_lists_51', 'sqlsplit_pending_67')
),
sqlsplit_found_71 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_found_dated(
        'sqlsplit_tried_70', 'sqlsplit_items_56', 'sqlsplit_trying_69', 'sqlsplit_queries_13',
        'sqlsplit_periods_47', 'sqlsplit_seen_16', sqlsplit_competing("negatives", "candidates"),
        "exclude_seen"
    )
),
sqlsplit_contenders_72 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_dated(
        'sqlsplit_settled_68', 'sqlsplit_found_71', 'sqlsplit_lists_51', 'sqlsplit_items_56',
        'sqlsplit_asked_55', 'sqlsplit_queries_13', 'sqlsplit_candidates_49',
        'sqlsplit_restricted_43', sqlsplit_competing("negatives", "candidates")
    )
)
FROM (WITH
sqlsplit_top_73 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_top(
        'sqlsplit_contenders_72', 'sqlsplit_targets_15', sqlsplit_greatest_k("k"), 'id'
    )
),
sqlsplit_first_rows_74 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_first_rows(
        'sqlsplit_rows', 'sqlsplit_queries_13', 'sqlsplit_labelled'
    )
),
sqlsplit_outcomes_75 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_baseline(
        'sqlsplit_first_rows_74', 'sqlsplit_top_73', "user_col", "item_col",
        sqlsplit_key_column("per")
    )
)
FROM sqlsplit_ordered(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_75',
    coalesce(
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_5),
        (FROM sqlsplit_problem_6),
        (FROM sqlsplit_problem_7),
        (FROM sqlsplit_problem_22),
        (FROM sqlsplit_problem_26),
        (FROM sqlsplit_problem_32),
        (FROM sqlsplit_problem_33),
        (FROM sqlsplit_problem_41),
        (FROM sqlsplit_problem_42),
        (FROM sqlsplit_problem_45),
        (FROM sqlsplit_problem_46)
    )
)))))))))))));

CREATE OR REPLACE TEMP MACRO sqlsplit_with_coverage("_metrics") AS
    list_contains(coalesce(
        string_split(regexp_replace(CAST("_metrics" AS STRING), '[]['' ]', '', 'g'), ','),
        ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
    ), 'coverage');

CREATE OR REPLACE TEMP MACRO sqlsplit_with_auc("_metrics") AS
    list_contains(coalesce(
        string_split(regexp_replace(CAST("_metrics" AS STRING), '[]['' ]', '', 'g'), ','),
        ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
    ), 'auc');

CREATE OR REPLACE TEMP MACRO sqlsplit_with_traits("_metrics") AS
    list_has_any(coalesce(
        string_split(regexp_replace(CAST("_metrics" AS STRING), '[]['' ]', '', 'g'), ','),
        ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
    ), ['popularity', 'novelty', 'tail_share', 'invalid_share']);

CREATE OR REPLACE TEMP MACRO sqlsplit_with_gini("_metrics") AS
    list_contains(coalesce(
        string_split(regexp_replace(CAST("_metrics" AS STRING), '[]['' ]', '', 'g'), ','),
        ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
    ), 'gini');

CREATE OR REPLACE TEMP MACRO sqlsplit_ks("_k") AS
    list_distinct(CAST(TRY_CAST(string_split(trim(CAST("_k" AS STRING), '[]'), ',') AS DECIMAL(28, 9)[]) AS BIGINT[]));

CREATE OR REPLACE TEMP MACRO sqlsplit_wanted("_metrics") AS
    coalesce(
        string_split(regexp_replace(CAST("_metrics" AS STRING), '[]['' ]', '', 'g'), ','),
        ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
    );

CREATE OR REPLACE TEMP MACRO sqlsplit_misuse_of_measure("_k", "_metrics") AS
    CASE
        WHEN (
            list_min(TRY_CAST(string_split(trim(CAST("_k" AS STRING), '[]'), ',') AS DECIMAL(28, 9)[])) >= 1
            AND list_count(TRY_CAST(string_split(trim(CAST("_k" AS STRING), '[]'), ',') AS DECIMAL(28, 9)[]))
                = len(string_split(CAST("_k" AS STRING), ','))
            AND NOT regexp_matches(CAST(TRY_CAST(string_split(trim(CAST("_k" AS STRING), '[]'), ',') AS DECIMAL(28, 9)[]) AS STRING),
                '[.]0*[1-9]')
        ) IS NOT TRUE THEN concat('k must be a whole number, 1 or more, or a list of such, not ', coalesce(CAST("_k" AS STRING), 'NULL'),
            '.')
        WHEN NOT list_has_all(
            ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
                || ['auc', 'popularity', 'novelty', 'tail_share', 'invalid_share', 'gini'],
            coalesce(
                string_split(regexp_replace(CAST("_metrics" AS STRING), '[]['' ]', '', 'g'), ','),
                ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage']
            )
        ) THEN concat(
            'metrics must be some of ',
            array_to_string(['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map', 'coverage'], ', '), ', ',
            array_to_string(['auc', 'popularity', 'novelty', 'tail_share', 'invalid_share', 'gini'], ', '), ', not ',
                CAST("_metrics" AS STRING), '.'
        )
    END;

-- The items that compete, which the log may lack.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_further(candidates_table, periods_table) AS TABLE
SELECT item_id FROM query_table(candidates_table) UNION SELECT item_id FROM query_table(periods_table);

-- The source to read next.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_recommendations(offered_table) AS TABLE
FROM query_table(offered_table);

-- The lists, in which a lower cost is better.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_ranked(entries_table) AS TABLE
SELECT
    pos,
    user_id AS list_user,
    key_value AS list_key,
    item_id AS listed,
    -ordering AS cost
FROM query_table(entries_table)
WHERE ordering IS NULL OR ordering > CAST('-inf' AS DOUBLE);

-- Each listed item's item_id, or NULL.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_offers_items(matches_table) AS TABLE
SELECT
    given AS listed,
    id AS item_id
FROM query_table(matches_table);

-- Only if a place is empty must the lists be put in order, to see whether it is at the end.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_without_padding(
    lists_table, matches_table, items_table
) AS TABLE
WITH padded AS (SELECT count(*) > 0 FROM query_table(matches_table) WHERE (id IS NULL
    AND coalesce(TRY_CAST(CAST(given AS STRING) AS DOUBLE) < 0, given IS NULL)))
FROM query_table(lists_table) WHERE NOT (FROM padded)
UNION ALL
FROM (
    -- Empty places at the end of a list count nowhere.
    SELECT pos, list_user, list_key, listed, cost
    FROM (FROM query_table(lists_table) WHERE (FROM padded)) LEFT JOIN query_table(items_table) USING (listed)
    QUALIFY cost <= max(CASE WHEN NOT (item_id IS NULL
        AND coalesce(TRY_CAST(CAST(listed AS STRING) AS DOUBLE) < 0, listed IS NULL)) THEN cost END) OVER (PARTITION BY list_user, list_key)
);

-- A row for each list, with the cost down to which it is tried first.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_extents(
    lists_table, _greatest_k, _exclude_seen, _with_auc
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT
        list_user, list_key, count(*) AS given, count(cost) AS costed, min(cost) AS least_cost, max(cost) AS greatest_cost,
        min(cost, least("_greatest_k", 500) * if("_exclude_seen", 2, 1))[-1] AS worst
    FROM query_table(lists_table)
    GROUP BY list_user, list_key
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT
        list_user, list_key, count(*) AS given, count(cost) AS costed, min(cost) AS least_cost, max(cost) AS greatest_cost,
        max(cost) AS worst
    FROM query_table(lists_table)
    GROUP BY list_user, list_key
)
FROM query_table(CASE
    WHEN NOT "_with_auc" THEN 'sqlsplit_way_1'
    ELSE 'sqlsplit_way_2'
END);

-- The entries that are tried first. One with no cost is for a check to report.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_near(lists_table, extents_table) AS TABLE
SELECT *
FROM (
    SELECT *, coalesce(cost <= worst, error('a value is missing')) AS matches
    FROM (FROM query_table(lists_table) WHERE cost IS NOT NULL)
        INNER JOIN (SELECT list_user, list_key, worst FROM query_table(extents_table)) AS ends USING (list_user, list_key)
) AS joined
WHERE matches;

-- The entries of each query's list that compete, each item at its best cost.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_found_undated(
    tried_table, items_table, trying_table, queries_table, periods_table, seen_table, _competing,
    _exclude_seen
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost FROM query_table(trying_table) INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost FROM query_table(trying_table) INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
        LEFT JOIN query_table(seen_table) AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
            AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost FROM query_table(trying_table) INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
        LEFT JOIN query_table(periods_table) AS periods ON offers.item_id = periods.item_id
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
            AND opens <= sqlsplit_time_key(ts)
            AND sqlsplit_time_key(ts) < closes
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    WITH named AS (SELECT * FROM query_table(tried_table) LEFT JOIN query_table(items_table) USING (listed)),
    entries AS (SELECT query_index, item_id, listed, cost FROM query_table(trying_table) INNER JOIN named USING (list_user, list_key)),
    offered AS (
        SELECT query_index, item_id, listed, cost
        FROM entries
    ),
    competing AS (
        SELECT offers.*
        FROM offered AS offers
        INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
        LEFT JOIN query_table(periods_table) AS periods ON offers.item_id = periods.item_id
        LEFT JOIN query_table(seen_table) AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
        WHERE offers.item_id IS NULL OR (
            offers.item_id IS NOT NULL
            AND opens <= sqlsplit_time_key(ts)
            AND sqlsplit_time_key(ts) < closes
            AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
        )
    )
    SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
    FROM competing
    WHERE item_id IS NOT NULL
    GROUP BY query_index, item_id
    UNION ALL
    SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
)
FROM query_table(CASE
    WHEN "_competing" IN ('all', 'drawn', 'scored') AND NOT "_exclude_seen" THEN 'sqlsplit_way_1'
    WHEN "_competing" IN ('all', 'drawn', 'scored') AND "_exclude_seen" THEN 'sqlsplit_way_2'
    WHEN "_competing" = 'source' AND NOT "_exclude_seen" THEN 'sqlsplit_way_3'
    ELSE 'sqlsplit_way_4'
END);

-- The contenders of all queries.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_ranking_undated(
    settled_table, found_table, lists_table, items_table, asked_table, queries_table,
    candidates_table, restricted_table, _competing
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    FROM query_table(settled_table) UNION ALL FROM query_table(found_table)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    FROM (
        -- The entries of each query's list that compete, each item at its best cost.
        WITH named AS (SELECT * FROM query_table(lists_table) LEFT JOIN query_table(items_table) USING (listed)),
        -- A long list may serve many queries, so it is looked up by their few candidates.
        wanted AS MATERIALIZED (SELECT * FROM query_table(candidates_table) INNER JOIN
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table))) USING (query_index)),
        entries AS (
            SELECT query_index, item_id, listed, cost FROM wanted INNER JOIN named USING (list_user, list_key, item_id)
            UNION ALL
            SELECT query_index, item_id, listed, cost FROM
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table)))
                INNER JOIN named USING (list_user, list_key) WHERE item_id IS NULL
        ),
        offered AS (
            SELECT query_index, item_id, listed, cost
            FROM entries
        ),
        competing AS (
            SELECT offers.*
            FROM offered AS offers
            WHERE offers.item_id IS NULL OR (
                offers.item_id IS NOT NULL
            )
        )
        SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
        FROM competing
        WHERE item_id IS NOT NULL
        GROUP BY query_index, item_id
        UNION ALL
        SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
    )
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    FROM query_table(settled_table) UNION ALL FROM query_table(found_table) UNION ALL
    FROM (
        -- The entries of each query's list that compete, each item at its best cost.
        WITH named AS (SELECT * FROM query_table(lists_table) LEFT JOIN query_table(items_table) USING (listed)),
        -- A long list may serve many queries, so it is looked up by their few candidates.
        wanted AS MATERIALIZED (SELECT * FROM query_table(candidates_table) INNER JOIN
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table))) USING (query_index)),
        entries AS (
            SELECT query_index, item_id, listed, cost FROM wanted INNER JOIN named USING (list_user, list_key, item_id)
            UNION ALL
            SELECT query_index, item_id, listed, cost FROM
            (FROM query_table(asked_table) WHERE (FROM query_table(restricted_table)))
                INNER JOIN named USING (list_user, list_key) WHERE item_id IS NULL
        ),
        offered AS (
            SELECT query_index, item_id, listed, cost
            FROM entries
        ),
        competing AS (
            SELECT offers.*
            FROM offered AS offers
            WHERE offers.item_id IS NULL OR (
                offers.item_id IS NOT NULL
            )
        )
        SELECT query_index, item_id, min(listed) AS listed, min(cost) AS cost
        FROM competing
        WHERE item_id IS NOT NULL
        GROUP BY query_index, item_id
        UNION ALL
        SELECT query_index, item_id, listed, cost FROM competing WHERE item_id IS NULL
    )
)
FROM query_table(CASE
    WHEN "_competing" = 'all' THEN 'sqlsplit_way_1'
    WHEN "_competing" IN ('drawn', 'scored') THEN 'sqlsplit_way_2'
    ELSE 'sqlsplit_way_3'
END);

-- Each k.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_scoring_cuts(_ks) AS TABLE
SELECT unnest("_ks") AS k;

CREATE OR REPLACE TEMP MACRO sqlsplit_metrics_accuracy(top_table, targets_table, cuts_table, _like) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    WITH placed AS (
        SELECT
            query_index, targets.relevance, ideal_place, place,
            ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY place NULLS LAST) AS nth
        FROM query_table(targets_table) AS targets
        LEFT JOIN (SELECT * FROM query_table(top_table) WHERE relevance > 0) AS hits USING (query_index, item_id)
    ),
    counted AS (
        SELECT
            query_index,
            k,
            count(*) AS relevant,
            least(count(*), k) AS reachable,
            count(*) FILTER (WHERE place <= k) AS hits,
            min(place) FILTER (WHERE place <= k) AS first_hit,
            fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
            fsum(relevance / log2(place + 1)) FILTER (WHERE place <= k) AS gain,
            fsum(relevance / log2(ideal_place + 1)) FILTER (WHERE ideal_place <= k) AS ideal_gain
        FROM placed CROSS JOIN query_table(cuts_table)
        GROUP BY query_index, k
    )
    SELECT
        query_index,
        k,
        CAST(hits > 0 AS DOUBLE) AS hit_rate,
        coalesce(hits / k, 0) AS "precision",
        hits / relevant AS recall,
        coalesce(gain / ideal_gain, 0) AS ndcg,
        coalesce(1 / first_hit, 0) AS mrr,
        coalesce(precisions / relevant, 0) AS "map"
    FROM counted
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    WITH placed AS (
        SELECT
            query_index, targets.relevance, ideal_place, place,
            ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY place NULLS LAST) AS nth
        FROM query_table(targets_table) AS targets
        LEFT JOIN (SELECT * FROM query_table(top_table) WHERE relevance > 0) AS hits USING (query_index, item_id)
    ),
    counted AS (
        SELECT
            query_index,
            k,
            count(*) AS relevant,
            least(count(*), k) AS reachable,
            count(*) FILTER (WHERE place <= k) AS hits,
            min(place) FILTER (WHERE place <= k) AS first_hit,
            fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
            fsum(relevance / log2(place + 1)) FILTER (WHERE place <= k) AS gain,
            fsum(relevance / log2(ideal_place + 1)) FILTER (WHERE ideal_place <= k) AS ideal_gain
        FROM placed CROSS JOIN query_table(cuts_table)
        GROUP BY query_index, k
    )
    SELECT
        query_index,
        k,
        CAST(hits > 0 AS DOUBLE) AS hit_rate,
        coalesce(hits / k, 0) AS "precision",
        hits / relevant AS recall,
        coalesce(gain / ideal_gain, 0) AS ndcg,
        coalesce(1 / first_hit, 0) AS mrr,
        coalesce(precisions / reachable, 0) AS "map"
    FROM counted
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    WITH placed AS (
        SELECT
            query_index, targets.relevance, ideal_place, place,
            ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY place NULLS LAST) AS nth
        FROM query_table(targets_table) AS targets
        LEFT JOIN (SELECT * FROM query_table(top_table) WHERE relevance > 0) AS hits USING (query_index, item_id)
    ),
    counted AS (
        SELECT
            query_index,
            k,
            count(*) AS relevant,
            least(count(*), k) AS reachable,
            count(*) FILTER (WHERE place <= k) AS hits,
            min(place) FILTER (WHERE place <= k) AS first_hit,
            fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
            fsum(relevance / log2(greatest(place, 2))) FILTER (WHERE place <= k) AS gain,
            fsum(relevance / log2(greatest(ideal_place, 2))) FILTER (WHERE ideal_place <= k) AS ideal_gain
        FROM placed CROSS JOIN query_table(cuts_table)
        GROUP BY query_index, k
    )
    SELECT
        query_index,
        k,
        CAST(hits > 0 AS DOUBLE) AS hit_rate,
        coalesce(hits / least(shown, k), 0) AS "precision",
        hits / reachable AS recall,
        coalesce(gain / ideal_gain, 0) AS ndcg,
        coalesce(1 / first_hit, 0) AS mrr,
        coalesce(precisions / least(shown, reachable), 0) AS "map"
    FROM counted
    LEFT JOIN (SELECT query_index, count(*) AS shown FROM query_table(top_table) GROUP BY query_index) AS lengths USING (query_index)
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    WITH placed AS (
        SELECT
            query_index, targets.relevance, ideal_place, place,
            ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY place NULLS LAST) AS nth
        FROM query_table(targets_table) AS targets
        LEFT JOIN (SELECT * FROM query_table(top_table) WHERE relevance > 0) AS hits USING (query_index, item_id)
    ),
    counted AS (
        SELECT
            query_index,
            k,
            count(*) AS relevant,
            least(count(*), k) AS reachable,
            count(*) FILTER (WHERE place <= k) AS hits,
            min(place) FILTER (WHERE place <= k) AS first_hit,
            fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
            fsum(relevance / log2(place + 1)) FILTER (WHERE place <= k) AS gain,
            fsum(relevance / log2(ideal_place + 1)) FILTER (WHERE ideal_place <= k) AS ideal_gain
        FROM placed CROSS JOIN query_table(cuts_table)
        GROUP BY query_index, k
    )
    SELECT
        query_index,
        k,
        CAST(hits > 0 AS DOUBLE) AS hit_rate,
        coalesce(hits / k, 0) AS "precision",
        hits / relevant AS recall,
        coalesce(gain / greatest(full_gain, ideal_gain), 0) AS ndcg,
        coalesce(1 / first_hit, 0) AS mrr,
        coalesce(precisions / relevant, 0) AS "map"
    FROM counted
    INNER JOIN (
        SELECT k, fsum(1 / log2(place + 1)) AS full_gain
        FROM (SELECT k, unnest(range(k)) + 1 AS place FROM query_table(cuts_table)) AS places
        GROUP BY k
    ) AS full_lists USING (k)
),
sqlsplit_way_5 AS NOT MATERIALIZED (
    WITH placed AS (
        SELECT
            query_index, targets.relevance, ideal_place, place,
            ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY place NULLS LAST) AS nth
        FROM query_table(targets_table) AS targets
        LEFT JOIN (SELECT * FROM query_table(top_table) WHERE relevance > 0) AS hits USING (query_index, item_id)
    ),
    counted AS (
        SELECT
            query_index,
            k,
            count(*) AS relevant,
            least(count(*), k) AS reachable,
            count(*) FILTER (WHERE place <= k) AS hits,
            min(place) FILTER (WHERE place <= k) AS first_hit,
            fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
            fsum(relevance / log2(place + 1)) FILTER (WHERE place <= k) AS gain,
            fsum(relevance / log2(ideal_place + 1)) FILTER (WHERE ideal_place <= k) AS ideal_gain
        FROM placed CROSS JOIN query_table(cuts_table)
        GROUP BY query_index, k
    )
    SELECT
        query_index,
        k,
        CAST(hits > 0 AS DOUBLE) AS hit_rate,
        coalesce(hits / k, 0) AS "precision",
        hits / reachable AS recall,
        coalesce(gain / ideal_gain, 0) AS ndcg,
        coalesce(1 / first_hit, 0) AS mrr,
        coalesce(precisions / relevant, 0) AS "map"
    FROM counted
),
sqlsplit_way_6 AS NOT MATERIALIZED (
    WITH placed AS (
        SELECT
            query_index, targets.relevance, ideal_place, place,
            ROW_NUMBER() OVER (PARTITION BY query_index ORDER BY place NULLS LAST) AS nth
        FROM query_table(targets_table) AS targets
        LEFT JOIN (SELECT * FROM query_table(top_table) WHERE relevance > 0) AS hits USING (query_index, item_id)
    ),
    counted AS (
        SELECT
            query_index,
            k,
            count(*) AS relevant,
            least(count(*), k) AS reachable,
            count(*) FILTER (WHERE place <= k) AS hits,
            min(place) FILTER (WHERE place <= k) AS first_hit,
            fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
            fsum(relevance / log2(place + 1)) FILTER (WHERE place <= k) AS gain,
            fsum(relevance / log2(ideal_place + 1)) AS ideal_gain
        FROM placed CROSS JOIN query_table(cuts_table)
        GROUP BY query_index, k
    )
    SELECT
        query_index,
        k,
        CAST(hits > 0 AS DOUBLE) AS hit_rate,
        coalesce(hits / k, 0) AS "precision",
        hits / relevant AS recall,
        coalesce(gain / ideal_gain, 0) AS ndcg,
        coalesce(1 / first_hit, 0) AS mrr,
        coalesce(precisions / least(shown, reachable), 0) AS "map"
    FROM counted
    LEFT JOIN (SELECT query_index, count(*) AS shown FROM query_table(top_table) GROUP BY query_index) AS lengths USING (query_index)
)
FROM query_table(CASE
    WHEN "_like" IS NULL THEN 'sqlsplit_way_1'
    WHEN "_like" IN ('recbole', 'replay') THEN 'sqlsplit_way_2'
    WHEN "_like" = 'lenskit' THEN 'sqlsplit_way_3'
    WHEN "_like" = 'rectools' THEN 'sqlsplit_way_4'
    WHEN "_like" = 'mult-vae' THEN 'sqlsplit_way_5'
    ELSE 'sqlsplit_way_6'
END);

CREATE OR REPLACE TEMP MACRO sqlsplit_metrics_train_items(labelled_table) AS TABLE
SELECT item_id, count(*) AS train_rows, 5 * (RANK() OVER (ORDER BY count(*) DESC) - 1) < count(*) OVER () AS is_head
FROM query_table(labelled_table)
WHERE part = 'train'
GROUP BY item_id;

-- Add coverage.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_scoring_coverage(
    figures_table, top_table, train_items_table, labelled_table, cuts_table, _like
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT figures.*, coalesce(coverage, 0) AS coverage
    FROM query_table(figures_table) AS figures
    LEFT JOIN (
        WITH shown AS (
            SELECT min(place) AS place
            FROM query_table(top_table) SEMI JOIN query_table(train_items_table) USING (item_id) GROUP BY item_id
        )
        SELECT k, count(*) FILTER (WHERE place <= k) / (
            SELECT greatest(count(*), 1) FROM query_table(train_items_table)
        ) AS coverage
        FROM query_table(cuts_table) CROSS JOIN shown
        GROUP BY k
    ) AS added USING (k)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT figures.*, coalesce(coverage, 0) AS coverage
    FROM query_table(figures_table) AS figures
    LEFT JOIN (
        WITH shown AS (
            SELECT min(place) AS place
            FROM query_table(top_table) WHERE listed IS NOT NULL GROUP BY listed
        )
        SELECT k, count(*) FILTER (WHERE place <= k) / (
            SELECT count(DISTINCT item_id) + 1 FROM query_table(labelled_table) WHERE part IN ('train', 'validation', 'test')
        ) AS coverage
        FROM query_table(cuts_table) CROSS JOIN shown
        GROUP BY k
    ) AS added USING (k)
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT figures.*, coalesce(coverage, 0) AS coverage
    FROM query_table(figures_table) AS figures
    LEFT JOIN (
        WITH shown AS (
            SELECT min(place) AS place
            FROM query_table(top_table) WHERE listed IS NOT NULL GROUP BY listed
        )
        SELECT k, count(*) FILTER (WHERE place <= k) / (
            SELECT greatest(count(*), 1) FROM query_table(train_items_table)
        ) AS coverage
        FROM query_table(cuts_table) CROSS JOIN shown
        GROUP BY k
    ) AS added USING (k)
)
FROM query_table(CASE
    WHEN ("_like" IS NULL OR "_like" IN ('replay', 'lenskit', 'mult-vae', 'dacrema')) THEN 'sqlsplit_way_1'
    WHEN "_like" = 'recbole' THEN 'sqlsplit_way_2'
    ELSE 'sqlsplit_way_3'
END);

-- The targets that compete.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_reachable(
    targets_table, queries_table, candidates_table, periods_table, seen_table, restricted_table,
    _competing, _exclude_seen
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT offers.*
    FROM query_table(targets_table) AS offers
    WHERE offers.item_id IS NULL OR (
        offers.item_id IS NOT NULL
    )
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT offers.*
    FROM query_table(targets_table) AS offers
    INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
    LEFT JOIN query_table(seen_table) AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
    WHERE offers.item_id IS NULL OR (
        offers.item_id IS NOT NULL
        AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
    )
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    FROM query_table(targets_table) SEMI JOIN query_table(candidates_table) USING (query_index, item_id)
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    FROM query_table(targets_table) SEMI JOIN query_table(candidates_table) USING (query_index, item_id)
    UNION ALL
    SELECT offers.*
    FROM query_table(targets_table) AS offers
    INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
    LEFT JOIN query_table(periods_table) AS periods ON offers.item_id = periods.item_id
    WHERE offers.item_id IS NULL OR (
        offers.item_id IS NOT NULL
        AND opens <= sqlsplit_time_key(ts)
        AND sqlsplit_time_key(ts) < closes
    )
),
sqlsplit_way_5 AS NOT MATERIALIZED (
    FROM query_table(targets_table) SEMI JOIN query_table(candidates_table) USING (query_index, item_id)
    UNION ALL
    SELECT offers.*
    FROM query_table(targets_table) AS offers
    INNER JOIN query_table(queries_table) AS queries ON offers.query_index = queries.query_index
    LEFT JOIN query_table(periods_table) AS periods ON offers.item_id = periods.item_id
    LEFT JOIN query_table(seen_table) AS seen ON queries.user_id = seen.user_id AND offers.item_id = seen.item_id
    WHERE offers.item_id IS NULL OR (
        offers.item_id IS NOT NULL
        AND opens <= sqlsplit_time_key(ts)
        AND sqlsplit_time_key(ts) < closes
        AND (seen.item_id IS NULL OR seen.moment >= queries.moment)
    )
)
FROM query_table(CASE
    WHEN "_competing" = 'all' AND NOT "_exclude_seen" THEN 'sqlsplit_way_1'
    WHEN "_competing" = 'all' AND "_exclude_seen" THEN 'sqlsplit_way_2'
    WHEN "_competing" IN ('drawn', 'scored') THEN 'sqlsplit_way_3'
    WHEN "_competing" = 'source' AND NOT "_exclude_seen" THEN 'sqlsplit_way_4'
    ELSE 'sqlsplit_way_5'
END);

-- How many candidates beat each relevant one, and how many have its cost.
CREATE OR REPLACE TEMP MACRO sqlsplit_top_standings(contenders_table, reachable_table) AS TABLE
WITH ranked AS (
    SELECT
        query_index,
        item_id,
        RANK() OVER (PARTITION BY query_index ORDER BY cost) - 1 AS above,
        count(*) OVER (PARTITION BY query_index, cost) AS equal
    FROM query_table(contenders_table)
    WHERE item_id IS NOT NULL
)
SELECT query_index, coalesce(above, listed, 0) AS above, equal
FROM query_table(reachable_table)
LEFT JOIN ranked USING (query_index, item_id)
LEFT JOIN (SELECT query_index, count(item_id) AS listed FROM query_table(contenders_table) GROUP BY query_index) AS lengths
    USING (query_index);

-- How many items each query has seen.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_seen_lengths(seen_table, queries_table) AS TABLE
WITH ordered AS (
    -- Each user's rows and queries in one order, with the number of rows so far.
    WITH mixed AS (
        SELECT user_id, moment, 1 AS is_row, item_id AS value, NULL AS query_index
        FROM query_table(seen_table) SEMI JOIN query_table(queries_table) USING (user_id)
        UNION ALL
        SELECT user_id, moment, 0, NULL, query_index FROM query_table(queries_table)
    )
    SELECT
        user_id, value, query_index,
        count(nullif(is_row, 0)) OVER (
            PARTITION BY user_id ORDER BY moment NULLS FIRST, is_row ROWS UNBOUNDED PRECEDING
        ) AS row_rank
    FROM mixed
)
-- How many rows come before each query.
SELECT query_index, user_id, row_rank AS earlier FROM ordered WHERE query_index IS NOT NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_task_rivals_sizes(
    queries_table, every_row_table, candidates_table, periods_table, seen_table, seen_lengths_table,
    restricted_table, _competing, _exclude_seen
) AS TABLE
WITH sqlsplit_way_1 AS NOT MATERIALIZED (
    SELECT query_index, (SELECT count(*) FROM (SELECT DISTINCT item_id FROM query_table(every_row_table) WHERE item_id NOTNULL)
    ) AS size
    FROM query_table(queries_table)
),
sqlsplit_way_2 AS NOT MATERIALIZED (
    SELECT query_index, (SELECT count(*) FROM (SELECT DISTINCT item_id FROM query_table(every_row_table) WHERE item_id NOTNULL)
    ) - earlier AS size
    FROM query_table(seen_lengths_table)
),
sqlsplit_way_3 AS NOT MATERIALIZED (
    SELECT query_index, count(item_id) AS size FROM query_table(queries_table)
        LEFT JOIN query_table(candidates_table) USING (query_index) GROUP BY query_index
),
sqlsplit_way_4 AS NOT MATERIALIZED (
    FROM (
        -- How many items compete for each query.
        SELECT query_index, count(item_id) AS size FROM query_table(queries_table)
            LEFT JOIN query_table(candidates_table) USING (query_index) GROUP BY query_index
    ) WHERE (FROM query_table(restricted_table))
    UNION ALL
    FROM (
        -- How many items compete for each query.
        WITH changes AS (
            SELECT opens AS instant, 1 AS change, NULL AS query_index FROM query_table(periods_table)
            UNION ALL
            SELECT closes, -1, NULL FROM query_table(periods_table)
            UNION ALL
            SELECT sqlsplit_time_key(ts), 0, query_index FROM query_table(queries_table)
        ),
        sizes AS (
            SELECT query_index, sum(change) OVER (ORDER BY instant) AS size FROM changes
        )
        SELECT query_index, CAST(sum(size) AS BIGINT) AS size FROM sizes WHERE query_index IS NOT NULL GROUP BY query_index
    ) WHERE NOT (FROM query_table(restricted_table))
),
sqlsplit_way_5 AS NOT MATERIALIZED (
    FROM (
        -- How many items compete for each query.
        SELECT query_index, count(item_id) AS size FROM query_table(queries_table)
            LEFT JOIN query_table(candidates_table) USING (query_index) GROUP BY query_index
    ) WHERE (FROM query_table(restricted_table))
    UNION ALL
    FROM (
        -- How many items compete for each query.
        WITH changes AS (
            SELECT opens AS instant, 1 AS change, NULL AS query_index FROM query_table(periods_table)
            UNION ALL
            SELECT closes, -1, NULL FROM query_table(periods_table)
            UNION ALL
            SELECT sqlsplit_time_key(ts), 0, query_index FROM query_table(queries_table)
        ),
        -- An available item is lost to a user from when they meet it until its period closes.
        met AS (
            SELECT user_id, moment, opens, closes, CASE WHEN moment IS NOT NULL THEN sqlsplit_time_key(ts) END AS met_at
            FROM (SELECT *, first_ts AS ts FROM query_table(seen_table)) AS seen INNER JOIN query_table(periods_table) USING (item_id)
        ),
        losses AS (
            SELECT
                user_id, greatest(opens, met_at) AS instant, CASE WHEN met_at >= opens THEN moment END AS moment,
                -1 AS change, NULL AS query_index
            FROM met WHERE greatest(opens, met_at) < closes
            UNION ALL
            SELECT user_id, closes, NULL, 1, NULL FROM met WHERE greatest(opens, met_at) < closes
            UNION ALL
            SELECT user_id, sqlsplit_time_key(ts), moment, 0, query_index FROM query_table(queries_table)
        ),
        sizes AS (
            SELECT query_index, sum(change) OVER (ORDER BY instant) AS size FROM changes
            UNION ALL
            SELECT query_index, sum(change) OVER (
                PARTITION BY user_id ORDER BY instant, moment NULLS FIRST, abs(change) ROWS UNBOUNDED PRECEDING
            ) FROM losses
        )
        SELECT query_index, CAST(sum(size) AS BIGINT) AS size FROM sizes WHERE query_index IS NOT NULL GROUP BY query_index
    ) WHERE NOT (FROM query_table(restricted_table))
)
FROM query_table(CASE
    WHEN "_competing" = 'all' AND NOT "_exclude_seen" THEN 'sqlsplit_way_1'
    WHEN "_competing" = 'all' AND "_exclude_seen" THEN 'sqlsplit_way_2'
    WHEN "_competing" IN ('drawn', 'scored') THEN 'sqlsplit_way_3'
    WHEN "_competing" = 'source' AND NOT "_exclude_seen" THEN 'sqlsplit_way_4'
    ELSE 'sqlsplit_way_5'
END);

-- Add auc.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_scoring_auc(figures_table, standings_table, sizes_table) AS TABLE
SELECT figures.*, auc
FROM query_table(figures_table) AS figures
LEFT JOIN (
    SELECT
        query_index,
        1 - (sum(above + (coalesce(equal, size - above) + 1) / 2) - count(*) * (count(*) + 1) / 2) / (count(*) * (size - count(*))) AS auc
    FROM query_table(standings_table) INNER JOIN query_table(sizes_table) USING (query_index)
    GROUP BY query_index, size
    HAVING count(*) < size
) AS added USING (query_index);

CREATE OR REPLACE TEMP MACRO sqlsplit_metrics_audiences(labelled_table) AS TABLE
WITH pairs AS (SELECT DISTINCT user_id, item_id FROM query_table(labelled_table) WHERE part = 'train')
SELECT item_id, count(*) AS users, (SELECT count(DISTINCT user_id) FROM pairs) AS train_users FROM pairs GROUP BY item_id;

-- Add what each list is like.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_scoring_traits(
    figures_table, top_table, train_items_table, audiences_table, cuts_table
) AS TABLE
SELECT figures.*, added.* EXCLUDE (query_index, k)
FROM query_table(figures_table) AS figures
LEFT JOIN (
    SELECT
        query_index,
        k,
        avg(coalesce(train_rows, 0)) FILTER (WHERE item_id IS NOT NULL) AS popularity,
        fsum(log2(everyone / coalesce(users, 1))) FILTER (WHERE item_id IS NOT NULL) / count(item_id) AS novelty,
        avg(CASE WHEN is_head THEN 0 ELSE 1 END) FILTER (WHERE item_id IS NOT NULL) AS tail_share,
        avg(CASE WHEN item_id IS NULL THEN 1 ELSE 0 END) AS invalid_share
    FROM query_table(top_table)
    LEFT JOIN query_table(train_items_table) USING (item_id)
    LEFT JOIN query_table(audiences_table) USING (item_id)
    CROSS JOIN (SELECT max(train_users) AS everyone FROM query_table(audiences_table)) AS train
    INNER JOIN query_table(cuts_table) ON place <= k
    GROUP BY query_index, k
) AS added USING (query_index, k);

-- Add gini.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_scoring_gini(
    figures_table, top_table, train_items_table, cuts_table
) AS TABLE
SELECT figures.*, gini
FROM query_table(figures_table) AS figures
LEFT JOIN (
    WITH shown AS (
        SELECT k, count(*) AS times, ROW_NUMBER() OVER (PARTITION BY k ORDER BY count(*) DESC) AS from_top
        FROM query_table(top_table) SEMI JOIN query_table(train_items_table) USING (item_id)
            INNER JOIN query_table(cuts_table) ON place <= k
        GROUP BY k, item_id
    )
    SELECT k, sum((items + 1 - 2 * from_top) * times) / (items * sum(times)) AS gini
    FROM shown CROSS JOIN (SELECT count(*) AS items FROM query_table(train_items_table)) AS train
    GROUP BY k, items
) AS added USING (k);

-- Each query's metrics at each k.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_score(
    first_rows_table, figures_table, _user_col, _key_column, _wanted
) AS TABLE
SELECT asked.*, figures.* EXCLUDE (query_index), query_index AS sqlsplit_first, figures.k AS sqlsplit_second
FROM (
    SELECT
        query_index,
        COLUMNS(lambda c: lower(c) = lower("_user_col") OR c = 'sqlsplit_absent'),
        COLUMNS(lambda c: lower(c) = lower("_key_column") OR c = 'sqlsplit_absent')
    FROM query_table(first_rows_table)
) AS asked
INNER JOIN (
    SELECT COLUMNS(lambda c: c IN ('query_index', 'k') OR list_contains("_wanted", c)) FROM query_table(figures_table)
) AS figures USING (query_index);

-- Each query's metrics, at each k.
CREATE OR REPLACE TEMP MACRO score(
    source, recommendations, "k" := 10, "part" := 'test', "per" := 'user', "exclude_seen" := false,
    "frozen" := false, "relevance" := NULL, "negatives" := NULL, "candidates" := NULL,
    "sample" := NULL, "seed" := 0, "equal_scores" := 'id', "metrics" := NULL, "like" := NULL,
    "drawn_context" := false, "folds_in" := NULL, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_recommended AS NOT MATERIALIZED (FROM query_table(recommendations)),
sqlsplit_offered AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_recommended', user_col, item_col, sqlsplit_per_column("per"))),
sqlsplit_no_source AS NOT MATERIALIZED (SELECT 0 AS item_id WHERE false),
sqlsplit_restricting AS NOT MATERIALIZED (FROM query_table(coalesce(sqlsplit_rival_source("negatives", "candidates"),
    'sqlsplit_no_source'))),
sqlsplit_rivals AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_restricting', user_col, item_col, sqlsplit_per_column("per"))),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'score', true, [],
    user_col, item_col, time_col, ties, tie_seed, 'drop', NULL,
    false,
    NULL, NULL, sqlsplit_per_column("per"), "relevance",
    coalesce(
        sqlsplit_must(
            'part', "part", '''test'' or ''validation''',
            CAST("part" AS STRING) IN ('test', 'validation')
        ),
        sqlsplit_must(
            'exclude_seen', "exclude_seen", 'True or False', sqlsplit_is_flag("exclude_seen", 0)
        ),
        sqlsplit_must('frozen', "frozen", 'True or False', sqlsplit_is_flag("frozen", 0)),
        sqlsplit_must(
            'sample', "sample", 'a whole number, 1 or more',
            "sample" IS NULL OR sqlsplit_is_whole("sample", 1)
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'equal_scores', "equal_scores", '''id'' or ''worst'' or ''best''',
            CAST("equal_scores" AS STRING) IN ('id', 'worst', 'best')
        ),
        sqlsplit_must(
            'like', "like",
            '''recbole'' or ''replay'' or ''lenskit'' or ''rectools'' or ''mult-vae'' or ''dacrema''',
            "like" IS NULL OR CAST("like" AS STRING) IN ('recbole', 'replay', 'lenskit', 'rectools', 'mult-vae', 'dacrema')
        ),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        ),
        sqlsplit_must(
            'folds_in', "folds_in", 'true or false',
            "folds_in" IS NULL OR sqlsplit_is_flag("folds_in", 0)
        ),
        sqlsplit_misuse_of_task("part", "per", "relevance", "negatives", "candidates", "user_col", "item_col"),
        sqlsplit_misuse_of_per("per"),
        sqlsplit_misuse_of_measure("k", "metrics")
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, NULL, NULL, sqlsplit_per_column("per"), "relevance"
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_assigned_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_held('sqlsplit_labelled')
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_assigned_need_windows('sqlsplit_labelled', "frozen", "folds_in", "drawn_context")
),
sqlsplit_assigned_3 AS NOT MATERIALIZED (
    FROM sqlsplit_assigned_less_fold_in('sqlsplit_assigned_1', "frozen", "folds_in", "drawn_context")
),
sqlsplit_scored_4 AS MATERIALIZED (
    FROM sqlsplit_task_queries_scored(
        'sqlsplit_labelled', "part", sqlsplit_per_kind("per"), sqlsplit_graded("relevance"),
        sqlsplit_whole("sample"), sqlsplit_whole("seed")
    )
),
sqlsplit_problem_5 AS MATERIALIZED (
    FROM sqlsplit_task_queries_has_rows('sqlsplit_scored_4', "part")
),
sqlsplit_problem_6_run AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable_grades('sqlsplit_labelled', "relevance")
),
sqlsplit_problem_6 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_graded("relevance")
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_6_run' END)
)
FROM (WITH
sqlsplit_problem_7 AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable('sqlsplit_scored_4', sqlsplit_per_column("per"))
),
sqlsplit_queries_8 AS MATERIALIZED (
    FROM sqlsplit_task_queries_queries(
        'sqlsplit_scored_4', sqlsplit_per_kind("per"), sqlsplit_whole("sample")
    )
),
sqlsplit_cold_9 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_cold('sqlsplit_labelled')
),
sqlsplit_visible_10 AS NOT MATERIALIZED (
    FROM sqlsplit_history_visible(
        'sqlsplit_labelled', 'sqlsplit_assigned_3', 'sqlsplit_cold_9', "part", "frozen"
    )
),
sqlsplit_unordered_11 AS MATERIALIZED (
    FROM sqlsplit_task_queries_unordered('sqlsplit_labelled', "part", "drawn_context")
),
sqlsplit_visible_12 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_rows('sqlsplit_visible_10', 'sqlsplit_unordered_11')
)
FROM (WITH
sqlsplit_queries_13 AS MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_moments('sqlsplit_queries_8', 'sqlsplit_unordered_11')
),
sqlsplit_answers_14 AS NOT MATERIALIZED (
    FROM sqlsplit_queries_answers('sqlsplit_scored_4', 'sqlsplit_queries_13')
),
sqlsplit_targets_15 AS MATERIALIZED (
    FROM sqlsplit_queries_targets('sqlsplit_answers_14')
),
sqlsplit_seen_16 AS MATERIALIZED (
    FROM sqlsplit_history_seen('sqlsplit_visible_12', 'sqlsplit_queries_13', "part")
),
sqlsplit_touched_17 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_touched('sqlsplit_every_row', "part")
),
sqlsplit_catalogue_18 AS MATERIALIZED (
    FROM sqlsplit_negatives_catalogue('sqlsplit_labelled', 'uniform')
)
FROM (WITH
sqlsplit_tickets_19 AS MATERIALIZED (
    FROM sqlsplit_negatives_tickets('sqlsplit_catalogue_18')
),
sqlsplit_state_20 AS MATERIALIZED (
    FROM sqlsplit_negatives_targets('sqlsplit_labelled', "part", sqlsplit_whole("seed"))
),
sqlsplit_state_21 AS MATERIALIZED (
    FROM sqlsplit_negatives_of_queries('sqlsplit_state_20', 'sqlsplit_queries_13')
),
sqlsplit_problem_22_run AS MATERIALIZED (
    FROM sqlsplit_negatives_enough_in_train(
        'sqlsplit_catalogue_18', 'sqlsplit_state_21', sqlsplit_n("negatives")
    )
),
sqlsplit_problem_22 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_22_run' END)
),
sqlsplit_state_23 AS MATERIALIZED (
    FROM sqlsplit_negatives_first_rounds(
        'sqlsplit_state_21', 'sqlsplit_catalogue_18', 'sqlsplit_tickets_19', 'sqlsplit_touched_17',
        sqlsplit_n("negatives"), 8
    )
),
sqlsplit_pending_24 AS NOT MATERIALIZED (
    FROM sqlsplit_negatives_pending('sqlsplit_state_23', sqlsplit_n("negatives"))
)
FROM (WITH
sqlsplit_taken_25 AS MATERIALIZED (
    FROM sqlsplit_negatives_taken(
        'sqlsplit_pending_24', 'sqlsplit_touched_17', 'sqlsplit_catalogue_18'
    )
),
sqlsplit_problem_26_run AS MATERIALIZED (
    FROM sqlsplit_evaluation_enough_items(
        'sqlsplit_pending_24', 'sqlsplit_taken_25', 'sqlsplit_catalogue_18',
        sqlsplit_n("negatives")
    )
),
sqlsplit_problem_26 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_26_run' END)
),
sqlsplit_drawn_negatives_27 AS MATERIALIZED (
    FROM sqlsplit_negatives_later_rounds(
        'sqlsplit_state_23', 'sqlsplit_catalogue_18', 'sqlsplit_tickets_19', 'sqlsplit_touched_17',
        sqlsplit_n("negatives"), 8
    )
),
sqlsplit_offer_28 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_rivals('sqlsplit_rivals')
),
sqlsplit_shape_29 AS MATERIALIZED (
    FROM sqlsplit_task_offers_shape('sqlsplit_offer_28', sqlsplit_per_column("per"))
),
sqlsplit_entries_30 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_entries(
        'sqlsplit_offer_28', sqlsplit_per_column("per"), sqlsplit_noun("negatives")
    )
)
FROM (WITH
sqlsplit_lists_31 AS MATERIALIZED (
    FROM sqlsplit_task_offers_unranked('sqlsplit_entries_30')
),
sqlsplit_problem_32_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_usable_columns(
        'sqlsplit_shape_29', sqlsplit_noun("negatives"), sqlsplit_per_kind("per")
    )
),
sqlsplit_problem_32 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_32_run' END)
),
sqlsplit_problem_33_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_complete('sqlsplit_lists_31', sqlsplit_noun("negatives"), false)
),
sqlsplit_problem_33 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_33_run' END)
),
sqlsplit_further_34 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_no_further('sqlsplit_every_row')
),
sqlsplit_matches_35 AS MATERIALIZED (
    FROM sqlsplit_task_offers_item_matches(
        'sqlsplit_lists_31', 'sqlsplit_every_row', 'sqlsplit_further_34'
    )
),
sqlsplit_items_36 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_items('sqlsplit_matches_35')
)
FROM (WITH
sqlsplit_extents_37 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_whole_extents('sqlsplit_lists_31')
),
sqlsplit_users_38 AS MATERIALIZED (
    FROM sqlsplit_task_offers_users('sqlsplit_extents_37', 'sqlsplit_every_row')
),
sqlsplit_names_39 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_names('sqlsplit_queries_13', 'sqlsplit_shape_29')
),
sqlsplit_asked_40 AS MATERIALIZED (
    FROM sqlsplit_task_offers_asked(
        'sqlsplit_extents_37', 'sqlsplit_users_38', 'sqlsplit_names_39', 'sqlsplit_shape_29'
    )
),
sqlsplit_problem_41_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_ids(
        'sqlsplit_users_38', 'sqlsplit_matches_35', sqlsplit_noun("negatives"), false
    )
),
sqlsplit_problem_41 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_41_run' END)
),
sqlsplit_problem_42_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_keys(
        'sqlsplit_extents_37', 'sqlsplit_users_38', 'sqlsplit_names_39', 'sqlsplit_asked_40',
        'sqlsplit_shape_29', 'sqlsplit_scored_4', "part", sqlsplit_per_column("per"),
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_42 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_42_run' END)
)
FROM (WITH
sqlsplit_restricted_43 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_restricted(
        'sqlsplit_shape_29', sqlsplit_competing("negatives", "candidates")
    )
),
sqlsplit_asked_44 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_asked('sqlsplit_asked_40', 'sqlsplit_restricted_43')
),
sqlsplit_problem_45_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_each_has_some(
        'sqlsplit_asked_44', 'sqlsplit_queries_13', 'sqlsplit_restricted_43',
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_45 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_45_run' END)
),
sqlsplit_problem_46_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_usable_bounds(
        'sqlsplit_shape_29', 'sqlsplit_restricted_43', 'sqlsplit_labelled'
    )
),
sqlsplit_problem_46 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_46_run' END)
),
sqlsplit_periods_47 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_periods(
        'sqlsplit_entries_30', 'sqlsplit_lists_31', 'sqlsplit_items_36', 'sqlsplit_restricted_43'
    )
),
sqlsplit_candidates_48 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_candidates(
        'sqlsplit_answers_14', 'sqlsplit_queries_13', 'sqlsplit_targets_15',
        'sqlsplit_drawn_negatives_27', 'sqlsplit_lists_31', 'sqlsplit_asked_44',
        'sqlsplit_items_36', sqlsplit_competing("negatives", "candidates"),
        sqlsplit_noun("negatives")
    )
)
FROM (WITH
sqlsplit_candidates_49_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_unseen(
        'sqlsplit_candidates_48', 'sqlsplit_queries_13', 'sqlsplit_seen_16'
    )
),
sqlsplit_candidates_49 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT "exclude_seen"
        THEN 'sqlsplit_candidates_48' ELSE 'sqlsplit_candidates_49_run' END)
),
sqlsplit_further_50_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_further('sqlsplit_candidates_49', 'sqlsplit_periods_47')
),
sqlsplit_further_50 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_further_34' ELSE 'sqlsplit_further_50_run' END)
),
sqlsplit_offer_51 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_recommendations('sqlsplit_offered')
),
sqlsplit_shape_52 AS MATERIALIZED (
    FROM sqlsplit_task_offers_shape('sqlsplit_offer_51', sqlsplit_per_column("per"))
),
sqlsplit_entries_53 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_entries(
        'sqlsplit_offer_51', sqlsplit_per_column("per"), 'recommendations'
    )
),
sqlsplit_lists_54 AS MATERIALIZED (
    FROM sqlsplit_task_offers_ranked('sqlsplit_entries_53')
)
FROM (WITH
sqlsplit_problem_55 AS MATERIALIZED (
    FROM sqlsplit_task_offers_usable_columns(
        'sqlsplit_shape_52', 'recommendations', sqlsplit_per_kind("per")
    )
),
sqlsplit_problem_56 AS MATERIALIZED (
    FROM sqlsplit_task_offers_complete('sqlsplit_lists_54', 'recommendations', false)
),
sqlsplit_matches_57 AS MATERIALIZED (
    FROM sqlsplit_task_offers_item_matches(
        'sqlsplit_lists_54', 'sqlsplit_every_row', 'sqlsplit_further_50'
    )
),
sqlsplit_items_58 AS MATERIALIZED (
    FROM sqlsplit_task_offers_items('sqlsplit_matches_57')
),
sqlsplit_lists_59 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_without_padding(
        'sqlsplit_lists_54', 'sqlsplit_matches_57', 'sqlsplit_items_58'
    )
),
sqlsplit_extents_60 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_extents(
        'sqlsplit_lists_59', sqlsplit_greatest_k("k"), "exclude_seen", sqlsplit_with_auc("metrics")
    )
)
FROM (WITH
sqlsplit_users_61 AS MATERIALIZED (
    FROM sqlsplit_task_offers_users('sqlsplit_extents_60', 'sqlsplit_every_row')
),
sqlsplit_names_62 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_names('sqlsplit_queries_13', 'sqlsplit_shape_52')
),
sqlsplit_asked_63 AS MATERIALIZED (
    FROM sqlsplit_task_offers_asked(
        'sqlsplit_extents_60', 'sqlsplit_users_61', 'sqlsplit_names_62', 'sqlsplit_shape_52'
    )
),
sqlsplit_problem_64 AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_ids(
        'sqlsplit_users_61', 'sqlsplit_matches_57', 'recommendations', false
    )
),
sqlsplit_problem_65 AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_keys(
        'sqlsplit_extents_60', 'sqlsplit_users_61', 'sqlsplit_names_62', 'sqlsplit_asked_63',
        'sqlsplit_shape_52', 'sqlsplit_scored_4', "part", sqlsplit_per_column("per"),
        'recommendations'
    )
),
sqlsplit_pending_66 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_pending('sqlsplit_asked_63', 'sqlsplit_restricted_43')
)
FROM (WITH
sqlsplit_trying_67 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_same('sqlsplit_pending_66')
),
sqlsplit_tried_68 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_near('sqlsplit_lists_59', 'sqlsplit_extents_60')
),
sqlsplit_found_69 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_found_undated(
        'sqlsplit_tried_68', 'sqlsplit_items_58', 'sqlsplit_trying_67', 'sqlsplit_queries_13',
        'sqlsplit_periods_47', 'sqlsplit_seen_16', sqlsplit_competing("negatives", "candidates"),
        "exclude_seen"
    )
),
sqlsplit_pending_70 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_short(
        'sqlsplit_pending_66', 'sqlsplit_extents_60', 'sqlsplit_found_69', sqlsplit_greatest_k("k")
    )
),
sqlsplit_settled_71 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_settled('sqlsplit_found_69', 'sqlsplit_pending_70')
),
sqlsplit_trying_72 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_same('sqlsplit_pending_70')
)
FROM (WITH
sqlsplit_tried_73 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_their_lists('sqlsplit_lists_59', 'sqlsplit_pending_70')
),
sqlsplit_found_74 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_found_undated(
        'sqlsplit_tried_73', 'sqlsplit_items_58', 'sqlsplit_trying_72', 'sqlsplit_queries_13',
        'sqlsplit_periods_47', 'sqlsplit_seen_16', sqlsplit_competing("negatives", "candidates"),
        "exclude_seen"
    )
),
sqlsplit_contenders_75 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_undated(
        'sqlsplit_settled_71', 'sqlsplit_found_74', 'sqlsplit_lists_59', 'sqlsplit_items_58',
        'sqlsplit_asked_63', 'sqlsplit_queries_13', 'sqlsplit_candidates_49',
        'sqlsplit_restricted_43', sqlsplit_competing("negatives", "candidates")
    )
),
sqlsplit_top_76 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_top(
        'sqlsplit_contenders_75', 'sqlsplit_targets_15', sqlsplit_greatest_k("k"), "equal_scores"
    )
),
sqlsplit_cuts_77 AS MATERIALIZED (
    FROM sqlsplit_task_scoring_cuts(sqlsplit_ks("k"))
),
sqlsplit_figures_78 AS NOT MATERIALIZED (
    FROM sqlsplit_metrics_accuracy(
        'sqlsplit_top_76', 'sqlsplit_targets_15', 'sqlsplit_cuts_77', "like"
    )
)
FROM (WITH
sqlsplit_train_items_79 AS MATERIALIZED (
    FROM sqlsplit_metrics_train_items('sqlsplit_labelled')
),
sqlsplit_figures_80_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_coverage(
        'sqlsplit_figures_78', 'sqlsplit_top_76', 'sqlsplit_train_items_79', 'sqlsplit_labelled',
        'sqlsplit_cuts_77', "like"
    )
),
sqlsplit_figures_80 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_coverage("metrics")
        THEN 'sqlsplit_figures_78' ELSE 'sqlsplit_figures_80_run' END)
),
sqlsplit_reachable_81 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_reachable(
        'sqlsplit_targets_15', 'sqlsplit_queries_13', 'sqlsplit_candidates_49',
        'sqlsplit_periods_47', 'sqlsplit_seen_16', 'sqlsplit_restricted_43',
        sqlsplit_competing("negatives", "candidates"), "exclude_seen"
    )
),
sqlsplit_standings_82 AS NOT MATERIALIZED (
    FROM sqlsplit_top_standings('sqlsplit_contenders_75', 'sqlsplit_reachable_81')
),
sqlsplit_seen_lengths_83 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_seen_lengths('sqlsplit_seen_16', 'sqlsplit_queries_13')
),
sqlsplit_sizes_84 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_sizes(
        'sqlsplit_queries_13', 'sqlsplit_every_row', 'sqlsplit_candidates_49',
        'sqlsplit_periods_47', 'sqlsplit_seen_16', 'sqlsplit_seen_lengths_83',
        'sqlsplit_restricted_43', sqlsplit_competing("negatives", "candidates"), "exclude_seen"
    )
)
FROM (WITH
sqlsplit_figures_85_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_auc(
        'sqlsplit_figures_80', 'sqlsplit_standings_82', 'sqlsplit_sizes_84'
    )
),
sqlsplit_figures_85 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_auc("metrics")
        THEN 'sqlsplit_figures_80' ELSE 'sqlsplit_figures_85_run' END)
),
sqlsplit_audiences_86 AS MATERIALIZED (
    FROM sqlsplit_metrics_audiences('sqlsplit_labelled')
),
sqlsplit_figures_87_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_traits(
        'sqlsplit_figures_85', 'sqlsplit_top_76', 'sqlsplit_train_items_79',
        'sqlsplit_audiences_86', 'sqlsplit_cuts_77'
    )
),
sqlsplit_figures_87 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_traits("metrics")
        THEN 'sqlsplit_figures_85' ELSE 'sqlsplit_figures_87_run' END)
),
sqlsplit_figures_88_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_gini(
        'sqlsplit_figures_87', 'sqlsplit_top_76', 'sqlsplit_train_items_79', 'sqlsplit_cuts_77'
    )
),
sqlsplit_figures_88 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_gini("metrics")
        THEN 'sqlsplit_figures_87' ELSE 'sqlsplit_figures_88_run' END)
),
sqlsplit_first_rows_89 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_first_rows(
        'sqlsplit_rows', 'sqlsplit_queries_13', 'sqlsplit_labelled'
    )
),
sqlsplit_outcomes_90 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_score(
        'sqlsplit_first_rows_89', 'sqlsplit_figures_88', "user_col", sqlsplit_key_column("per"),
        sqlsplit_wanted("metrics")
    )
)
FROM sqlsplit_ordered(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_90',
    coalesce(
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_5),
        (FROM sqlsplit_problem_6),
        (FROM sqlsplit_problem_7),
        (FROM sqlsplit_problem_22),
        (FROM sqlsplit_problem_26),
        (FROM sqlsplit_problem_32),
        (FROM sqlsplit_problem_33),
        (FROM sqlsplit_problem_41),
        (FROM sqlsplit_problem_42),
        (FROM sqlsplit_problem_45),
        (FROM sqlsplit_problem_46),
        (FROM sqlsplit_problem_55),
        (FROM sqlsplit_problem_56),
        (FROM sqlsplit_problem_64),
        (FROM sqlsplit_problem_65)
    )
)))))))))))))));

CREATE OR REPLACE TEMP MACRO sqlsplit_per_is_open("_per") AS
    "_per" IS NULL;

CREATE OR REPLACE TEMP MACRO sqlsplit_several_k("_k") AS
    prefix(CAST("_k" AS STRING), '[');

-- A query for each target if the lists have a target_id, and else for each user.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_scoring_open_per(scored_table, shape_table) AS TABLE
SELECT * REPLACE (if((SELECT has_target FROM query_table(shape_table)), target_id, DENSE_RANK() OVER (ORDER BY user_id)) AS query_key)
FROM query_table(scored_table);

-- Each metric's mean over the queries. One that is not wanted has no values.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_scoring_means(figures_table) AS TABLE
WITH filled AS (
    FROM query_table(figures_table)
    UNION ALL BY NAME
    SELECT
        CAST(NULL AS DOUBLE) AS coverage,
        CAST(NULL AS DOUBLE) AS auc,
        CAST(NULL AS DOUBLE) AS popularity,
        CAST(NULL AS DOUBLE) AS novelty,
        CAST(NULL AS DOUBLE) AS tail_share,
        CAST(NULL AS DOUBLE) AS invalid_share,
        CAST(NULL AS DOUBLE) AS gini
    WHERE false
)
SELECT
    CAST(sum(CAST(hit_rate AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(hit_rate), 0) AS hit_rate,
    CAST(sum(CAST("precision" AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count("precision"), 0) AS "precision",
    CAST(sum(CAST(recall AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(recall), 0) AS recall,
    CAST(sum(CAST(ndcg AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(ndcg), 0) AS ndcg,
    CAST(sum(CAST(mrr AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(mrr), 0) AS mrr,
    CAST(sum(CAST("map" AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count("map"), 0) AS "map",
    max(coverage) AS coverage,
    CAST(sum(CAST(auc AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(auc), 0) AS auc,
    CAST(sum(CAST(popularity AS DECIMAL(30, 15))) AS DOUBLE) / nullif(count(popularity), 0) AS popularity,
    CAST(sum(CAST(novelty AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(novelty), 0) AS novelty,
    CAST(sum(CAST(tail_share AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(tail_share), 0) AS tail_share,
    CAST(sum(CAST(invalid_share AS DECIMAL(18, 15))) AS DOUBLE) / nullif(count(invalid_share), 0) AS invalid_share,
    max(gini) AS gini,
    k
FROM filled
GROUP BY k;

-- The means, with k if there are several.
CREATE OR REPLACE TEMP MACRO sqlsplit_task_outputs_evaluate(means_table, _wanted, _several_k) AS TABLE
SELECT COLUMNS(lambda c: prefix(c, 'sqlsplit_') OR (c = 'k' AND "_several_k") OR list_contains("_wanted", c))
FROM (SELECT k, * EXCLUDE (k), k AS sqlsplit_first, 0 AS sqlsplit_second FROM query_table(means_table));

-- Each metric's mean over the queries.
CREATE OR REPLACE TEMP MACRO evaluate(
    source, recommendations, "k" := 10, "part" := 'test', "exclude_seen" := false, "like" := NULL,
    "drawn_context" := false, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp', "ties" := 'input', "tie_seed" := 0, "per" := NULL, "frozen" := false,
    "relevance" := NULL, "negatives" := NULL, "candidates" := NULL, "sample" := NULL, "seed" := 0,
    "equal_scores" := 'id', "metrics" := NULL, "folds_in" := NULL
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_recommended AS NOT MATERIALIZED (FROM query_table(recommendations)),
sqlsplit_offered AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_recommended', user_col, item_col, sqlsplit_per_column("per"))),
sqlsplit_no_source AS NOT MATERIALIZED (SELECT 0 AS item_id WHERE false),
sqlsplit_restricting AS NOT MATERIALIZED (FROM query_table(coalesce(sqlsplit_rival_source("negatives", "candidates"),
    'sqlsplit_no_source'))),
sqlsplit_rivals AS NOT MATERIALIZED (FROM sqlsplit_offer('sqlsplit_restricting', user_col, item_col, sqlsplit_per_column("per"))),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'evaluate', true, [],
    user_col, item_col, time_col, ties, tie_seed, 'drop', NULL,
    false,
    NULL, NULL, sqlsplit_per_column("per"), "relevance",
    coalesce(
        sqlsplit_must(
            'part', "part", '''test'' or ''validation''',
            CAST("part" AS STRING) IN ('test', 'validation')
        ),
        sqlsplit_must(
            'exclude_seen', "exclude_seen", 'True or False', sqlsplit_is_flag("exclude_seen", 0)
        ),
        sqlsplit_must('frozen', "frozen", 'True or False', sqlsplit_is_flag("frozen", 0)),
        sqlsplit_must(
            'sample', "sample", 'a whole number, 1 or more',
            "sample" IS NULL OR sqlsplit_is_whole("sample", 1)
        ),
        sqlsplit_must(
            'seed', "seed", 'a whole number', sqlsplit_is_whole("seed", (-9223372036854775807))
        ),
        sqlsplit_must(
            'equal_scores', "equal_scores", '''id'' or ''worst'' or ''best''',
            CAST("equal_scores" AS STRING) IN ('id', 'worst', 'best')
        ),
        sqlsplit_must(
            'like', "like",
            '''recbole'' or ''replay'' or ''lenskit'' or ''rectools'' or ''mult-vae'' or ''dacrema''',
            "like" IS NULL OR CAST("like" AS STRING) IN ('recbole', 'replay', 'lenskit', 'rectools', 'mult-vae', 'dacrema')
        ),
        sqlsplit_must(
            'drawn_context', "drawn_context", 'true or false', sqlsplit_is_flag("drawn_context", 0)
        ),
        sqlsplit_must(
            'folds_in', "folds_in", 'true or false',
            "folds_in" IS NULL OR sqlsplit_is_flag("folds_in", 0)
        ),
        sqlsplit_misuse_of_task("part", "per", "relevance", "negatives", "candidates", "user_col", "item_col"),
        sqlsplit_misuse_of_measure("k", "metrics")
    )
)),
sqlsplit_no_problem AS NOT MATERIALIZED (SELECT CAST(NULL AS STRING) AS problem),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, ties, tie_seed, NULL, NULL, sqlsplit_per_column("per"), "relevance"
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_assigned_1 AS MATERIALIZED (
    FROM sqlsplit_assigned_held('sqlsplit_labelled')
),
sqlsplit_problem_2 AS MATERIALIZED (
    FROM sqlsplit_assigned_need_windows('sqlsplit_labelled', "frozen", "folds_in", "drawn_context")
),
sqlsplit_assigned_3 AS NOT MATERIALIZED (
    FROM sqlsplit_assigned_less_fold_in('sqlsplit_assigned_1', "frozen", "folds_in", "drawn_context")
),
sqlsplit_scored_4 AS MATERIALIZED (
    FROM sqlsplit_task_queries_scored(
        'sqlsplit_labelled', "part", sqlsplit_per_kind("per"), sqlsplit_graded("relevance"),
        sqlsplit_whole("sample"), sqlsplit_whole("seed")
    )
),
sqlsplit_offer_5 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_recommendations('sqlsplit_offered')
),
sqlsplit_shape_6 AS MATERIALIZED (
    FROM sqlsplit_task_offers_shape('sqlsplit_offer_5', sqlsplit_per_column("per"))
)
FROM (WITH
sqlsplit_scored_7_run AS MATERIALIZED (
    FROM sqlsplit_task_scoring_open_per('sqlsplit_scored_4', 'sqlsplit_shape_6')
),
sqlsplit_scored_7 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_per_is_open("per")
        THEN 'sqlsplit_scored_4' ELSE 'sqlsplit_scored_7_run' END)
),
sqlsplit_problem_8 AS MATERIALIZED (
    FROM sqlsplit_task_queries_has_rows('sqlsplit_scored_7', "part")
),
sqlsplit_problem_9_run AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable_grades('sqlsplit_labelled', "relevance")
),
sqlsplit_problem_9 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_graded("relevance")
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_9_run' END)
),
sqlsplit_problem_10 AS MATERIALIZED (
    FROM sqlsplit_task_queries_usable('sqlsplit_scored_7', sqlsplit_per_column("per"))
),
sqlsplit_queries_11 AS MATERIALIZED (
    FROM sqlsplit_task_queries_queries(
        'sqlsplit_scored_7', sqlsplit_per_kind("per"), sqlsplit_whole("sample")
    )
),
sqlsplit_cold_12 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_cold('sqlsplit_labelled')
)
FROM (WITH
sqlsplit_visible_13 AS NOT MATERIALIZED (
    FROM sqlsplit_history_visible(
        'sqlsplit_labelled', 'sqlsplit_assigned_3', 'sqlsplit_cold_12', "part", "frozen"
    )
),
sqlsplit_unordered_14 AS MATERIALIZED (
    FROM sqlsplit_task_queries_unordered('sqlsplit_labelled', "part", "drawn_context")
),
sqlsplit_visible_15 AS NOT MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_rows('sqlsplit_visible_13', 'sqlsplit_unordered_14')
),
sqlsplit_queries_16 AS MATERIALIZED (
    FROM sqlsplit_task_queries_drawn_moments('sqlsplit_queries_11', 'sqlsplit_unordered_14')
),
sqlsplit_answers_17 AS NOT MATERIALIZED (
    FROM sqlsplit_queries_answers('sqlsplit_scored_7', 'sqlsplit_queries_16')
),
sqlsplit_targets_18 AS MATERIALIZED (
    FROM sqlsplit_queries_targets('sqlsplit_answers_17')
)
FROM (WITH
sqlsplit_seen_19 AS MATERIALIZED (
    FROM sqlsplit_history_seen('sqlsplit_visible_15', 'sqlsplit_queries_16', "part")
),
sqlsplit_touched_20 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_touched('sqlsplit_every_row', "part")
),
sqlsplit_catalogue_21 AS MATERIALIZED (
    FROM sqlsplit_negatives_catalogue('sqlsplit_labelled', 'uniform')
),
sqlsplit_tickets_22 AS MATERIALIZED (
    FROM sqlsplit_negatives_tickets('sqlsplit_catalogue_21')
),
sqlsplit_state_23 AS MATERIALIZED (
    FROM sqlsplit_negatives_targets('sqlsplit_labelled', "part", sqlsplit_whole("seed"))
),
sqlsplit_state_24 AS MATERIALIZED (
    FROM sqlsplit_negatives_of_queries('sqlsplit_state_23', 'sqlsplit_queries_16')
)
FROM (WITH
sqlsplit_problem_25_run AS MATERIALIZED (
    FROM sqlsplit_negatives_enough_in_train(
        'sqlsplit_catalogue_21', 'sqlsplit_state_24', sqlsplit_n("negatives")
    )
),
sqlsplit_problem_25 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_25_run' END)
),
sqlsplit_state_26 AS MATERIALIZED (
    FROM sqlsplit_negatives_first_rounds(
        'sqlsplit_state_24', 'sqlsplit_catalogue_21', 'sqlsplit_tickets_22', 'sqlsplit_touched_20',
        sqlsplit_n("negatives"), 8
    )
),
sqlsplit_pending_27 AS NOT MATERIALIZED (
    FROM sqlsplit_negatives_pending('sqlsplit_state_26', sqlsplit_n("negatives"))
),
sqlsplit_taken_28 AS MATERIALIZED (
    FROM sqlsplit_negatives_taken(
        'sqlsplit_pending_27', 'sqlsplit_touched_20', 'sqlsplit_catalogue_21'
    )
),
sqlsplit_problem_29_run AS MATERIALIZED (
    FROM sqlsplit_evaluation_enough_items(
        'sqlsplit_pending_27', 'sqlsplit_taken_28', 'sqlsplit_catalogue_21',
        sqlsplit_n("negatives")
    )
),
sqlsplit_problem_29 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'scored', 'source')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_29_run' END)
),
sqlsplit_drawn_negatives_30 AS MATERIALIZED (
    FROM sqlsplit_negatives_later_rounds(
        'sqlsplit_state_26', 'sqlsplit_catalogue_21', 'sqlsplit_tickets_22', 'sqlsplit_touched_20',
        sqlsplit_n("negatives"), 8
    )
)
FROM (WITH
sqlsplit_offer_31 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_rivals('sqlsplit_rivals')
),
sqlsplit_shape_32 AS MATERIALIZED (
    FROM sqlsplit_task_offers_shape('sqlsplit_offer_31', sqlsplit_per_column("per"))
),
sqlsplit_entries_33 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_entries(
        'sqlsplit_offer_31', sqlsplit_per_column("per"), sqlsplit_noun("negatives")
    )
),
sqlsplit_lists_34 AS MATERIALIZED (
    FROM sqlsplit_task_offers_unranked('sqlsplit_entries_33')
),
sqlsplit_problem_35_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_usable_columns(
        'sqlsplit_shape_32', sqlsplit_noun("negatives"), sqlsplit_per_kind("per")
    )
),
sqlsplit_problem_35 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_35_run' END)
),
sqlsplit_problem_36_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_complete('sqlsplit_lists_34', sqlsplit_noun("negatives"), false)
),
sqlsplit_problem_36 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_36_run' END)
)
FROM (WITH
sqlsplit_further_37 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_no_further('sqlsplit_every_row')
),
sqlsplit_matches_38 AS MATERIALIZED (
    FROM sqlsplit_task_offers_item_matches(
        'sqlsplit_lists_34', 'sqlsplit_every_row', 'sqlsplit_further_37'
    )
),
sqlsplit_items_39 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_items('sqlsplit_matches_38')
),
sqlsplit_extents_40 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_whole_extents('sqlsplit_lists_34')
),
sqlsplit_users_41 AS MATERIALIZED (
    FROM sqlsplit_task_offers_users('sqlsplit_extents_40', 'sqlsplit_every_row')
),
sqlsplit_names_42 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_names('sqlsplit_queries_16', 'sqlsplit_shape_32')
)
FROM (WITH
sqlsplit_asked_43 AS MATERIALIZED (
    FROM sqlsplit_task_offers_asked(
        'sqlsplit_extents_40', 'sqlsplit_users_41', 'sqlsplit_names_42', 'sqlsplit_shape_32'
    )
),
sqlsplit_problem_44_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_ids(
        'sqlsplit_users_41', 'sqlsplit_matches_38', sqlsplit_noun("negatives"), false
    )
),
sqlsplit_problem_44 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_44_run' END)
),
sqlsplit_problem_45_run AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_keys(
        'sqlsplit_extents_40', 'sqlsplit_users_41', 'sqlsplit_names_42', 'sqlsplit_asked_43',
        'sqlsplit_shape_32', 'sqlsplit_scored_7', "part", sqlsplit_per_column("per"),
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_45 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_45_run' END)
),
sqlsplit_restricted_46 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_restricted(
        'sqlsplit_shape_32', sqlsplit_competing("negatives", "candidates")
    )
),
sqlsplit_asked_47 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_asked('sqlsplit_asked_43', 'sqlsplit_restricted_46')
),
sqlsplit_problem_48_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_each_has_some(
        'sqlsplit_asked_47', 'sqlsplit_queries_16', 'sqlsplit_restricted_46',
        sqlsplit_noun("negatives")
    )
),
sqlsplit_problem_48 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_48_run' END)
)
FROM (WITH
sqlsplit_problem_49_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_usable_bounds(
        'sqlsplit_shape_32', 'sqlsplit_restricted_46', 'sqlsplit_labelled'
    )
),
sqlsplit_problem_49 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_no_problem' ELSE 'sqlsplit_problem_49_run' END)
),
sqlsplit_periods_50 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_periods(
        'sqlsplit_entries_33', 'sqlsplit_lists_34', 'sqlsplit_items_39', 'sqlsplit_restricted_46'
    )
),
sqlsplit_candidates_51 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_candidates(
        'sqlsplit_answers_17', 'sqlsplit_queries_16', 'sqlsplit_targets_18',
        'sqlsplit_drawn_negatives_30', 'sqlsplit_lists_34', 'sqlsplit_asked_47',
        'sqlsplit_items_39', sqlsplit_competing("negatives", "candidates"),
        sqlsplit_noun("negatives")
    )
),
sqlsplit_candidates_52_run AS MATERIALIZED (
    FROM sqlsplit_task_rivals_unseen(
        'sqlsplit_candidates_51', 'sqlsplit_queries_16', 'sqlsplit_seen_19'
    )
),
sqlsplit_candidates_52 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT "exclude_seen"
        THEN 'sqlsplit_candidates_51' ELSE 'sqlsplit_candidates_52_run' END)
),
sqlsplit_further_53_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_further('sqlsplit_candidates_52', 'sqlsplit_periods_50')
),
sqlsplit_further_53 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN sqlsplit_competing("negatives", "candidates") IN ('all', 'drawn', 'scored')
        THEN 'sqlsplit_further_37' ELSE 'sqlsplit_further_53_run' END)
),
sqlsplit_offer_54 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_recommendations('sqlsplit_offered')
)
FROM (WITH
sqlsplit_shape_55 AS MATERIALIZED (
    FROM sqlsplit_task_offers_shape('sqlsplit_offer_54', sqlsplit_per_column("per"))
),
sqlsplit_entries_56 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_entries(
        'sqlsplit_offer_54', sqlsplit_per_column("per"), 'recommendations'
    )
),
sqlsplit_lists_57 AS MATERIALIZED (
    FROM sqlsplit_task_offers_ranked('sqlsplit_entries_56')
),
sqlsplit_problem_58 AS MATERIALIZED (
    FROM sqlsplit_task_offers_usable_columns(
        'sqlsplit_shape_55', 'recommendations', sqlsplit_per_kind("per")
    )
),
sqlsplit_problem_59 AS MATERIALIZED (
    FROM sqlsplit_task_offers_complete('sqlsplit_lists_57', 'recommendations', true)
),
sqlsplit_matches_60 AS MATERIALIZED (
    FROM sqlsplit_task_offers_item_matches(
        'sqlsplit_lists_57', 'sqlsplit_every_row', 'sqlsplit_further_53'
    )
)
FROM (WITH
sqlsplit_items_61 AS MATERIALIZED (
    FROM sqlsplit_task_offers_items('sqlsplit_matches_60')
),
sqlsplit_lists_62 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_without_padding(
        'sqlsplit_lists_57', 'sqlsplit_matches_60', 'sqlsplit_items_61'
    )
),
sqlsplit_extents_63 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_extents(
        'sqlsplit_lists_62', sqlsplit_greatest_k("k"), "exclude_seen", sqlsplit_with_auc("metrics")
    )
),
sqlsplit_users_64 AS MATERIALIZED (
    FROM sqlsplit_task_offers_users('sqlsplit_extents_63', 'sqlsplit_every_row')
),
sqlsplit_names_65 AS NOT MATERIALIZED (
    FROM sqlsplit_task_offers_names('sqlsplit_queries_16', 'sqlsplit_shape_55')
),
sqlsplit_asked_66 AS MATERIALIZED (
    FROM sqlsplit_task_offers_asked(
        'sqlsplit_extents_63', 'sqlsplit_users_64', 'sqlsplit_names_65', 'sqlsplit_shape_55'
    )
)
FROM (WITH
sqlsplit_problem_67 AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_ids(
        'sqlsplit_users_64', 'sqlsplit_matches_60', 'recommendations', true
    )
),
sqlsplit_problem_68 AS MATERIALIZED (
    FROM sqlsplit_task_offers_known_keys(
        'sqlsplit_extents_63', 'sqlsplit_users_64', 'sqlsplit_names_65', 'sqlsplit_asked_66',
        'sqlsplit_shape_55', 'sqlsplit_scored_7', "part", sqlsplit_per_column("per"),
        'recommendations'
    )
),
sqlsplit_pending_69 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_pending('sqlsplit_asked_66', 'sqlsplit_restricted_46')
),
sqlsplit_trying_70 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_same('sqlsplit_pending_69')
),
sqlsplit_tried_71 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_near('sqlsplit_lists_62', 'sqlsplit_extents_63')
),
sqlsplit_found_72 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_found_undated(
        'sqlsplit_tried_71', 'sqlsplit_items_61', 'sqlsplit_trying_70', 'sqlsplit_queries_16',
        'sqlsplit_periods_50', 'sqlsplit_seen_19', sqlsplit_competing("negatives", "candidates"),
        "exclude_seen"
    )
)
FROM (WITH
sqlsplit_pending_73 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_short(
        'sqlsplit_pending_69', 'sqlsplit_extents_63', 'sqlsplit_found_72', sqlsplit_greatest_k("k")
    )
),
sqlsplit_settled_74 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_settled('sqlsplit_found_72', 'sqlsplit_pending_73')
),
sqlsplit_trying_75 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_same('sqlsplit_pending_73')
),
sqlsplit_tried_76 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_their_lists('sqlsplit_lists_62', 'sqlsplit_pending_73')
),
sqlsplit_found_77 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_found_undated(
        'sqlsplit_tried_76', 'sqlsplit_items_61', 'sqlsplit_trying_75', 'sqlsplit_queries_16',
        'sqlsplit_periods_50', 'sqlsplit_seen_19', sqlsplit_competing("negatives", "candidates"),
        "exclude_seen"
    )
),
sqlsplit_contenders_78 AS NOT MATERIALIZED (
    FROM sqlsplit_task_ranking_undated(
        'sqlsplit_settled_74', 'sqlsplit_found_77', 'sqlsplit_lists_62', 'sqlsplit_items_61',
        'sqlsplit_asked_66', 'sqlsplit_queries_16', 'sqlsplit_candidates_52',
        'sqlsplit_restricted_46', sqlsplit_competing("negatives", "candidates")
    )
)
FROM (WITH
sqlsplit_top_79 AS MATERIALIZED (
    FROM sqlsplit_task_ranking_top(
        'sqlsplit_contenders_78', 'sqlsplit_targets_18', sqlsplit_greatest_k("k"), "equal_scores"
    )
),
sqlsplit_cuts_80 AS MATERIALIZED (
    FROM sqlsplit_task_scoring_cuts(sqlsplit_ks("k"))
),
sqlsplit_figures_81 AS NOT MATERIALIZED (
    FROM sqlsplit_metrics_accuracy(
        'sqlsplit_top_79', 'sqlsplit_targets_18', 'sqlsplit_cuts_80', "like"
    )
),
sqlsplit_train_items_82 AS MATERIALIZED (
    FROM sqlsplit_metrics_train_items('sqlsplit_labelled')
),
sqlsplit_figures_83_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_coverage(
        'sqlsplit_figures_81', 'sqlsplit_top_79', 'sqlsplit_train_items_82', 'sqlsplit_labelled',
        'sqlsplit_cuts_80', "like"
    )
),
sqlsplit_figures_83 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_coverage("metrics")
        THEN 'sqlsplit_figures_81' ELSE 'sqlsplit_figures_83_run' END)
),
sqlsplit_reachable_84 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_reachable(
        'sqlsplit_targets_18', 'sqlsplit_queries_16', 'sqlsplit_candidates_52',
        'sqlsplit_periods_50', 'sqlsplit_seen_19', 'sqlsplit_restricted_46',
        sqlsplit_competing("negatives", "candidates"), "exclude_seen"
    )
)
FROM (WITH
sqlsplit_standings_85 AS NOT MATERIALIZED (
    FROM sqlsplit_top_standings('sqlsplit_contenders_78', 'sqlsplit_reachable_84')
),
sqlsplit_seen_lengths_86 AS NOT MATERIALIZED (
    FROM sqlsplit_task_rivals_seen_lengths('sqlsplit_seen_19', 'sqlsplit_queries_16')
),
sqlsplit_sizes_87 AS MATERIALIZED (
    FROM sqlsplit_task_rivals_sizes(
        'sqlsplit_queries_16', 'sqlsplit_every_row', 'sqlsplit_candidates_52',
        'sqlsplit_periods_50', 'sqlsplit_seen_19', 'sqlsplit_seen_lengths_86',
        'sqlsplit_restricted_46', sqlsplit_competing("negatives", "candidates"), "exclude_seen"
    )
),
sqlsplit_figures_88_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_auc(
        'sqlsplit_figures_83', 'sqlsplit_standings_85', 'sqlsplit_sizes_87'
    )
),
sqlsplit_figures_88 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_auc("metrics")
        THEN 'sqlsplit_figures_83' ELSE 'sqlsplit_figures_88_run' END)
),
sqlsplit_audiences_89 AS MATERIALIZED (
    FROM sqlsplit_metrics_audiences('sqlsplit_labelled')
),
sqlsplit_figures_90_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_traits(
        'sqlsplit_figures_88', 'sqlsplit_top_79', 'sqlsplit_train_items_82',
        'sqlsplit_audiences_89', 'sqlsplit_cuts_80'
    )
),
sqlsplit_figures_90 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_traits("metrics")
        THEN 'sqlsplit_figures_88' ELSE 'sqlsplit_figures_90_run' END)
)
FROM (WITH
sqlsplit_figures_91_run AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_gini(
        'sqlsplit_figures_90', 'sqlsplit_top_79', 'sqlsplit_train_items_82', 'sqlsplit_cuts_80'
    )
),
sqlsplit_figures_91 AS NOT MATERIALIZED (
    FROM query_table(CASE WHEN NOT sqlsplit_with_gini("metrics")
        THEN 'sqlsplit_figures_90' ELSE 'sqlsplit_figures_91_run' END)
),
sqlsplit_means_92 AS NOT MATERIALIZED (
    FROM sqlsplit_task_scoring_means('sqlsplit_figures_91')
),
sqlsplit_outcomes_93 AS NOT MATERIALIZED (
    FROM sqlsplit_task_outputs_evaluate(
        'sqlsplit_means_92', sqlsplit_wanted("metrics"), sqlsplit_several_k("k")
    )
)
FROM sqlsplit_ordered(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_93',
    coalesce(
        (FROM sqlsplit_problem_2),
        (FROM sqlsplit_problem_8),
        (FROM sqlsplit_problem_9),
        (FROM sqlsplit_problem_10),
        (FROM sqlsplit_problem_25),
        (FROM sqlsplit_problem_29),
        (FROM sqlsplit_problem_35),
        (FROM sqlsplit_problem_36),
        (FROM sqlsplit_problem_44),
        (FROM sqlsplit_problem_45),
        (FROM sqlsplit_problem_48),
        (FROM sqlsplit_problem_49),
        (FROM sqlsplit_problem_58),
        (FROM sqlsplit_problem_59),
        (FROM sqlsplit_problem_67),
        (FROM sqlsplit_problem_68)
    )
))))))))))))))));

CREATE OR REPLACE TEMP MACRO sqlsplit_fingerprint(labelled_table) AS TABLE
SELECT
    part,
    count(*) AS size,
    CAST(sum(CAST(CAST('0x' || substr(md5(concat_ws(
        ':', 'fingerprint', 0, length(CAST(sqlsplit_id_key(user_id) AS STRING)),
        sqlsplit_id_key(user_id), sqlsplit_id_key(item_id), sqlsplit_time_key(ts)
    )), 1, 15) AS BIGINT) AS HUGEINT)) AS STRING) AS total
FROM query_table(labelled_table)
GROUP BY part;

-- One digest of the sums of all parts.
CREATE OR REPLACE TEMP MACRO sqlsplit_digest(_dropped, sums_table) AS TABLE
SELECT left(sha256(
    string_agg(concat_ws(':', name, coalesce(size, 0), coalesce(total, '0')), chr(10) ORDER BY place ASC)
), 16) AS fingerprint
FROM unnest(['train', 'validation', 'test', 'context', 'dropped']) WITH ORDINALITY AS listed (name, place)
LEFT JOIN (FROM query_table(sums_table) WHERE part <> 'dropped' OR "_dropped") ON name = part;

-- A short digest of each part's users, items and times, whatever their order or format.
CREATE OR REPLACE TEMP MACRO fingerprint(
    source, "dropped" := true, "user_col" := 'user_id', "item_col" := 'item_id',
    "time_col" := 'timestamp'
) AS TABLE
WITH sqlsplit_given AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_rows AS MATERIALIZED (FROM sqlsplit_input(
    'sqlsplit_given', 'fingerprint', true, [],
    user_col, item_col, time_col, 'input', 0, 'drop', NULL,
    false,
    NULL, NULL, NULL, NULL,
    sqlsplit_must('dropped', "dropped", 'True or False', sqlsplit_is_flag("dropped", 0))
)),
sqlsplit_keys AS NOT MATERIALIZED (FROM sqlsplit_keyed(
    'sqlsplit_rows', 'split', user_col, item_col, time_col, 'input', 0, NULL, NULL, NULL, NULL
)),
sqlsplit_every_row AS NOT MATERIALIZED (FROM sqlsplit_parts('sqlsplit_keys')),
sqlsplit_labelled AS NOT MATERIALIZED (FROM sqlsplit_cleaned('sqlsplit_every_row')),
sqlsplit_sums_1 AS MATERIALIZED (
    FROM sqlsplit_fingerprint('sqlsplit_every_row')
),
sqlsplit_outcomes_2 AS MATERIALIZED (
    FROM sqlsplit_digest("dropped", 'sqlsplit_sums_1')
)
FROM sqlsplit_as_it_is(
    'sqlsplit_rows', 'sqlsplit_keys', 'sqlsplit_outcomes_2',
    NULL
);
