{# What Python learns from a schema before it renders, a macro must learn when it is called.
   No macro has typed parameters, which a database file of DuckDB 1.x does not store by default.

   A type that depends on the source is chosen through struct_extract. CASE cannot do that, since it gives
   all its branches one type. But the key of struct_extract may be any expression that is constant while
   DuckDB binds the call, as `typeof` and a macro's arguments are, and the result has that field's type:

       struct_extract({'whole': NULL::BIGINT, 'float': NULL::DOUBLE}, if(typeof(x) = 'DOUBLE', 'float', 'whole'))

   is a NULL of type DOUBLE if x is one, and else of type BIGINT. cast_to_type then casts to its type. #}
{% import "shared/draw.sql" as draw %}
{% import "internal/keys.sql" as keys %}
{% import "internal/shortcuts.sql" as shortcuts %}
{% import "internal/times.sql" as times %}
{% set TIES = [1, 2, 3, 4] %}
{% set ROLES = ['user', 'item', 'time'] %}
{% set PLACES = [0, 1, 2, 3] %}
-- Reading a log: its rows, numbered, with their keys.

{{ create }} sqlsplit_is_csv(source) AS regexp_matches(lower(source), '\.[ct]sv(\.gz|\.zst)?$');

{{ create }} sqlsplit_as_written(typed, name, written) AS
    CASE WHEN typeof(typed) = 'VARCHAR' AND typed IS NULL THEN cast_to_type(written[name], typed) ELSE typed END;

-- The whole file decides the types, and only ISO 8601 is a date. A word such as NA is a gap among numbers and dates,
-- and stays a word among text.
{% set TYPED = "COLUMNS(* EXCLUDE (sqlsplit_written))" %}
{{ create }} sqlsplit_csv(source) AS TABLE
SELECT sqlsplit_as_written({{ TYPED }}, alias({{ TYPED }}), sqlsplit_written) AS '\0'
FROM read_csv(source, sample_size := -1, dateformat := '%Y-%m-%d', header := true, nullstr := [{{ null_words }}])
POSITIONAL JOIN (
    SELECT CAST(sqlsplit_row AS MAP(STRING, STRING)) AS sqlsplit_written
    FROM read_csv(source, all_varchar := true, header := true) AS sqlsplit_row
);

{{ create }} sqlsplit_is_float(x) AS typeof(x) IN ('FLOAT', 'DOUBLE');

{{ create }} sqlsplit_is_dated(type) AS prefix(type, 'TIMESTAMP') OR type = 'DATE';

{{ create }} sqlsplit_is_number(type) AS regexp_matches(type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$');

{{ create }} sqlsplit_present(x) AS CASE WHEN sqlsplit_is_float(x) AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL ELSE x END;

{{ create }} sqlsplit_is_null_word(x) AS typeof(x) = 'VARCHAR' AND CAST(x AS STRING) IN ({{ null_words }});

{{ create }} sqlsplit_id(x, is_csv, null_words) AS CASE
    WHEN typeof(x) = 'VARCHAR' AND is_csv AND CAST(x AS STRING) IN ({{ missing_words }}) THEN NULL
    WHEN null_words = 'missing' AND sqlsplit_is_null_word(x) THEN NULL
    ELSE sqlsplit_present(x)
END;

-- A time as one number. Dates and timestamps become seconds since 1970. A log with no time has a BOOLEAN in its place.
{# With the field `own`, DuckDB 1.5 waits for the call before it asks for a constant. #}
{{ create }} sqlsplit_scale(x) AS struct_extract({'own': [x][1], 'whole': NULL::BIGINT, 'float': NULL::DOUBLE, 'exact': NULL::DECIMAL(38, 9)}, CASE
    WHEN sqlsplit_is_float(x) THEN 'float'
    WHEN regexp_matches(typeof(x), '^(DECIMAL|UBIGINT|U?HUGEINT|TIMESTAMP|DATE)') THEN 'exact'
    ELSE 'whole'
END);

{{ create }} sqlsplit_ticks(x) AS CASE
    WHEN sqlsplit_is_number(typeof(x)) THEN cast_to_type(sqlsplit_present(x), sqlsplit_scale(x))
    WHEN sqlsplit_is_dated(typeof(x)) THEN cast_to_type(0.000000001 * CAST(CASE
        WHEN suffix(typeof(x), '_NS') THEN epoch_ns(struct_extract({'true': x, 'false': NULL::TIMESTAMP}, suffix(typeof(x), '_NS')::STRING))
        WHEN suffix(typeof(x), 'TIME ZONE') THEN CAST(epoch_us(TRY_CAST(x AS TIMESTAMPTZ)) AS HUGEINT) * 1000
        ELSE CAST(epoch_us(TRY_CAST(x AS TIMESTAMP)) AS HUGEINT) * 1000
    END AS DECIMAL(38, 0)), sqlsplit_scale(x))
    ELSE 0
END;

-- An id and a time as draws and fingerprints spell them.
{{ create }} sqlsplit_id_key(x) AS {{ keys.any_id_key('x') }};

{{ create }} sqlsplit_time_key(x) AS CASE typeof(x)
    WHEN 'BIGINT' THEN {{ keys.time_key('integer', 'x') }}
    WHEN 'DOUBLE' THEN {{ keys.time_key('float', 'CAST(x AS DOUBLE)') | indent(4) }}
    ELSE {{ keys.time_key('decimal', 'x') }}
END;

-- How well the column `c` serves as the key `given`: 0 if it is that, and 1 to {{ PLACES[-1] }} if `given` is a default, and `c`
-- has a usual name for it and is not named as `one` or the `other` key.
{{ create }} sqlsplit_fit(c, given, one, other) AS CASE
    WHEN lower(c) = lower(given) THEN 0
    WHEN lower(c) = lower(one) OR lower(c) = lower(other) THEN NULL
    ELSE TRY_CAST(left(split_part(CASE given
{% for default, fits in usual_names.items() %}
        WHEN {{ default }} THEN '
{% for line in fits | batch(10) %}
           {%+ for fit in line %}{{ fit | keyword }}{% endfor %}{{ "'" | keyword if loop.last else '' }}
{% endfor %}
{% endfor %}
    END, ' ' || regexp_replace(lower(c), ':(token|float)\s*$|[\x00-/:-`{-\x7f]', '', 'g') || ':', 2), 1) AS INTEGER)
END;

-- Of the columns that are named for their role and fit: a real one, or else the last stand-in.
{{ create }} sqlsplit_is_found(c, role) AS
    prefix(c, 'sqlsplit ' || role) AND (prefix(c, 'sqlsplit ' || role || ' {{ PLACES[-1] }}') OR NOT suffix(c, ' sqlsplit_absent'));

{{ create }} sqlsplit_unknown(names, label, name) AS
    CASE WHEN NOT list_contains(list_transform(names, lambda each: lower(each)), coalesce(lower(name), '')) THEN concat(
        label, ' := ''', name, ''' is not a column. The columns are ', array_to_string(names, ', '), '.'
    ) END;

{{ create }} sqlsplit_any_unknown(names, label, given) AS
    list_max(list_transform(sqlsplit_names(given), lambda one: sqlsplit_unknown(names, label, one)));

{{ create }} sqlsplit_unfound(names, label, name, found) AS CASE
    WHEN found IS NULL THEN sqlsplit_unknown(names, label, name)
    WHEN found[1]['fit'] = found[2]['fit']
        THEN concat(label, ' could be ''', found[1]['name'], ''' or ''', found[2]['name'], '''. Choose one.')
END;

{{ create }} sqlsplit_time_view(name) AS concat(
    'Give its format in a view: CREATE VIEW log AS SELECT * REPLACE (strptime("', name, '", ''%d/%m/%Y'') AS "', name,
    '") FROM read_csv(''log.csv'', types := {''', name, ''': ''VARCHAR''}).'
);

{% macro fit(column, role) %}sqlsplit_fit({{ column }}, {{ role }}_col{% for other in ROLES if other != role %}, {{ other }}_col{% endfor %}){% endmacro %}
-- What is wrong with a log's columns.
{{ create }} sqlsplit_check_columns(source_table, rule, user_col, item_col, time_col, ties, needs_time, adds, session, eligible, event_cols) AS TABLE
WITH sqlsplit_described AS (FROM query_table(source_table)),
fits AS (
    SELECT
{% for role in ROLES %}
        {{ fit('column_name', role) }} AS {{ role }}_fit,
{% endfor %}
        column_name, column_type
    FROM (DESCRIBE sqlsplit_described)
),
found AS (
    SELECT
{% for role in ROLES %}
        list_sort(list({'fit': {{ role }}_fit, 'name': column_name, 'type': column_type}) FILTER ({{ role }}_fit >= 0)) AS {{ role }}_found,
{% endfor %}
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

{% macro pick(column, absent='sqlsplit_absent') %}COLUMNS(lambda c: lower(c) = lower({{ column }}) OR c = '{{ absent }}'){% endmacro %}
{% macro rest(but='NULL') -%}
struct_pack(*COLUMNS(lambda c: c = 'sqlsplit_absent' OR NOT (prefix(c, 'sqlsplit') OR list_contains(['split', 'drop_reason', {{ but }}], lower(c)))))
{%- endmacro %}
{% set PAYLOAD = "COLUMNS(lambda c: NOT regexp_matches(c, '^sqlsplit[_ ]'))" %}
{% set EVENT = "COLUMNS(lambda c: list_contains(list_transform(sqlsplit_names(event_cols), lambda one: lower(one)), lower(c)) OR c = 'sqlsplit_any')" %}
-- The source's columns, and then each row's position and keys. Of the columns that a pattern picks, the first takes the
-- name. So the query binds even if one is absent, and the plain message above is what the caller sees.
{{ create }} sqlsplit_log(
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
{% for role in ROLES %}
{% for place in PLACES %}
        COLUMNS(lambda c: {{ fit('c', role) }} = {{ place }} OR c = 'sqlsplit_absent') AS 'sqlsplit {{ role }} {{ place }} \0',
{% endfor %}
{% endfor %}
        {{ pick('session') }} AS sqlsplit_session_value,
        {{ pick('eligible') }} AS sqlsplit_eligible_value,
        {{ pick("'drop_reason'", 'sqlsplit_no_reason') }} AS sqlsplit_reason_value,
        {{ pick("'sqlsplit'", 'sqlsplit_nothing') }} AS sqlsplit_earlier,
        struct_pack(*{{ EVENT }}) AS sqlsplit_event_value,
        concat(UNPACK(if(sqlsplit_present({{ EVENT }}) IS NOT DISTINCT FROM NULL, 'gap', ''))) <> '' AS sqlsplit_event_has_gap
    FROM numbered
),
chosen AS (
    SELECT
        COLUMNS(lambda c: NOT prefix(c, 'sqlsplit ')),
{% for role in ROLES %}
        COLUMNS(lambda c: sqlsplit_is_found(c, '{{ role }}')) AS sqlsplit_{{ role }}_value{{ '' if loop.last else ',' }}
{% endfor %}
    FROM candidates
),
keyed AS (
    SELECT
        {{ PAYLOAD }},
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
            WHEN sqlsplit_reason IN ({{ cleaning_reasons }}) THEN sqlsplit_reason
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
{% set spelled = {'user': 'sqlsplit_id_key(sqlsplit_user)', 'item': 'sqlsplit_id_key(sqlsplit_item)', 'time': 'sqlsplit_time_key(sqlsplit_ts)'} %}
        ({{ draw.number('tie', 'tie_seed::BIGINT', draw.row_key(spelled)) | indent(8) }}, sqlsplit_rest, sqlsplit_pos), 'ASC NULLS LAST'
    ) ASC) AS sqlsplit_tie
    FROM (SELECT *, {{ rest("if(rule = 'from_column', 'assigned', NULL)") }} AS sqlsplit_rest FROM keyed)
),
by_columns AS (
    SELECT COLUMNS(lambda c: NOT prefix(c, 'sqlsplit ')), row_number() OVER (ORDER BY create_sort_key(
        ({% for place in TIES %}"sqlsplit {{ place }}", {% endfor %}sqlsplit_pos), 'ASC NULLS LAST'
    ) ASC) AS sqlsplit_tie
    FROM (
        SELECT
{% for place in TIES %}
            {{ pick('sqlsplit_tie_columns(ties)[' ~ place ~ ']') }} AS "sqlsplit {{ place }}",
{% endfor %}
            *
        FROM keyed
    )
)
FROM query_table(CASE WHEN typeof(ties) = 'VARCHAR[]' THEN 'by_columns' WHEN CAST(ties AS STRING) = 'hash' THEN 'by_draw' ELSE 'by_position' END);

{% set EVENTS -%}
sqlsplit_pos AS pos, sqlsplit_user AS user_id, sqlsplit_item AS item_id, sqlsplit_ts AS ts, sqlsplit_tie AS tie,
    sqlsplit_session AS session_id, sqlsplit_eligible AS is_eligible, sqlsplit_event AS event_key
{%- endset %}
-- The rows that a rule sees.
{{ create }} sqlsplit_events(input_table) AS TABLE
SELECT
    {{ EVENTS }}
FROM query_table(input_table)
WHERE sqlsplit_removed IS NULL;

-- The same with `rest`, all of a row's own columns, which order the rows that have the same keys.
{{ create }} sqlsplit_events_with_rest(input_table) AS TABLE
SELECT
    {{ EVENTS }},
    {{ rest() }} AS rest
FROM query_table(input_table)
WHERE sqlsplit_removed IS NULL;

-- What durations and instants are measured on. It is an aggregate of the times.
{{ create }} sqlsplit_clock(ts, is_dated, time_unit) AS {
    'ts': min(ts),
    'dated': is_dated,
    'stated': CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END,
    'found': CASE WHEN count(ts) = 0 THEN 1 ELSE {{ times.per_second('ts') | indent(4) }} END
};

-- What is odd about the ids of one `role`, which the table has as `id`.
{{ create }} sqlsplit_check_ids(ids_table, role, null_words, exact_ids) AS TABLE
WITH texts AS NOT MATERIALIZED (SELECT pos, id FROM query_table(ids_table) WHERE typeof(id) = 'VARCHAR'),
floats AS NOT MATERIALIZED (
    SELECT from_csv, typeof(id) AS type, TRY_CAST(id AS DOUBLE) AS id FROM query_table(ids_table) WHERE sqlsplit_is_float(id) AND NOT exact_ids
),
{{ cte('odd', 'checks/keys.text_ids', events='texts', id='id', column='role', words=null_words, last='(SELECT max(pos) FROM texts)') }},
{{ cte('twins', 'checks/keys.twin_ids', events=shortcuts.only_if('texts', "EXISTS (FROM odd WHERE kind = 'respelled')"), id='id', column='role') }},
large_floats AS (
    {{ step('checks/keys.float_ids', events='floats', id='id', column='role', bits="if(first(type) = 'FLOAT', 24, 53)") | indent(4) }}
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
{{ create }} sqlsplit_log_terms(input_table, rule, missing, null_words, exact_ids, time_unit, adds_reasons) AS TABLE
WITH entries AS NOT MATERIALIZED (
    SELECT
        COLUMNS('^sqlsplit_'),
        if(sqlsplit_removed IS NULL, sqlsplit_ts, NULL) AS ts,
        if(sqlsplit_reason = sqlsplit_removed, NULL, sqlsplit_reason) AS foreign_reason
    FROM query_table(input_table)
),
{% for role in ROLES[:2] %}
sqlsplit_{{ role }}s AS NOT MATERIALIZED (SELECT sqlsplit_pos AS pos, sqlsplit_{{ role }} AS id, sqlsplit_from_csv AS from_csv FROM query_table(input_table)),
{% endfor %}
numbers AS NOT MATERIALIZED (SELECT ts FROM entries WHERE time_unit IS NULL AND sqlsplit_is_number(typeof(sqlsplit_time))),
mixed_units AS (
    {{ step('checks/keys.mixed_units', events=shortcuts.only_if('numbers', 'SELECT max(ts) / 20 >= min(ts) FROM numbers'), column="'time'") | indent(4) }}
)
SELECT
    typeof(first(sqlsplit_time)) <> 'BOOLEAN' AS has_times,
    CASE WHEN sqlsplit_is_dated(typeof(first(sqlsplit_time))) THEN 1 END AS per_second,
    count(ts) AS row_count,
    max(sqlsplit_earlier_terms) ->> 'looked_ahead' AS looked_ahead,
    sqlsplit_clock(ts, per_second IS NOT NULL, time_unit) AS clock,
    coalesce(
{% for role in ROLES[:2] %}
        (FROM sqlsplit_check_ids('sqlsplit_{{ role }}s', '{{ role }}', null_words, exact_ids)),
{% endfor %}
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
            SELECT 'Row ' || min(sqlsplit_pos + 1) || ' has no ' || substr(min_by(sqlsplit_removed, sqlsplit_pos), 9) || '. missing := ''drop'' would drop it.'
            FROM entries WHERE missing = 'error' AND sqlsplit_removed IS NOT NULL AND sqlsplit_reason IS NULL
        ),
        CASE WHEN adds_reasons THEN rule || ' adds the column drop_reason, and the source has one that holds ''' || min(foreign_reason)
            || ''', which is no reason of a cleaning step. Rename it in a view, or mark rows to drop as ''filtered''.'
        END
    ) AS problem
FROM entries;
