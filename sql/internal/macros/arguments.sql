{# The twins of `Kind.fits` and core/rules/binding.py. One table of cases in the tests holds both to one answer. #}
{% import "internal/times.sql" as times %}
-- Arguments: what each kind accepts, and its value.

{{ create }} sqlsplit_require(problem) AS
    CASE WHEN problem IS NOT NULL THEN error('sqlsplit: ' || problem) ELSE true END;

{{ create }} sqlsplit_must(label, x, wanted, fits) AS
    CASE WHEN fits IS NOT TRUE THEN concat(label, ' must be ', wanted, ', not ', coalesce(CAST(x AS STRING), 'NULL'), '.') END;

{{ create }} sqlsplit_number(x) AS TRY_CAST(CAST(x AS STRING) AS DECIMAL(38, 9));

{{ create }} sqlsplit_whole(x) AS TRY_CAST(sqlsplit_number(x) AS BIGINT);

-- A float means its shortest spelling.
{{ create }} sqlsplit_share(x) AS TRY_CAST(CAST(x AS STRING) AS DECIMAL(23, 22));

{{ create }} sqlsplit_duration(x) AS {{ times.duration('CAST(x AS STRING)') }};

{{ create }} sqlsplit_instant(x) AS {{ times.instant('CAST(x AS STRING)') }};

{{ create }} sqlsplit_is_whole(x, least) AS sqlsplit_whole(x) >= least AND sqlsplit_whole(x) = sqlsplit_number(x);

{{ create }} sqlsplit_is_share(x, least) AS sign(sqlsplit_share(x)) >= least AND sqlsplit_share(x) < 1;

{{ create }} sqlsplit_is_duration(x, least) AS sign(coalesce(sqlsplit_number(x), sqlsplit_duration(x))) >= least;

{{ create }} sqlsplit_has_unit(x, least) AS sqlsplit_number(x) IS NULL AND sign(sqlsplit_duration(x)) >= least;

{{ create }} sqlsplit_is_instant(x, least) AS coalesce(sqlsplit_number(x), sqlsplit_instant(x)) IS NOT NULL;

{{ create }} sqlsplit_is_flag(x, least) AS typeof(x) = 'BOOLEAN';

-- An argument of two kinds, if it is of this one, and else NULL. Once it has been checked, what is no number
-- is a duration with a unit, which is far quicker to bind than its parser.
{{ create }} sqlsplit_if_whole(x, least) AS CASE WHEN sqlsplit_is_whole(x, least) THEN x END;

{{ create }} sqlsplit_if_share(x, least) AS CASE WHEN sqlsplit_is_share(x, least) THEN x END;

{{ create }} sqlsplit_with_unit(x) AS CASE WHEN sqlsplit_number(x) IS NULL THEN x END;

-- A number in the type that compares exactly with the time `ts`.
{{ create }} sqlsplit_like(x, ts) AS cast_to_type(CAST(x AS STRING), coalesce(ts, CAST(NULL AS DECIMAL(38, 9))));

-- A duration or an instant on the log's clock. `seconds` is its reading, if it is no plain number.
{{ create }} sqlsplit_on_clock(clock, label, x, seconds) AS sqlsplit_like(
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

{{ create }} sqlsplit_duration_on(clock, label, x) AS sqlsplit_on_clock(clock, label, x, sqlsplit_duration(x));

{{ create }} sqlsplit_instant_on(clock, label, x) AS sqlsplit_on_clock(clock, label, x, sqlsplit_instant(x));

{{ create }} sqlsplit_time_text(x, per_second) AS {{ times.spelled('x', 'per_second') }};
