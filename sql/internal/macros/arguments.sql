{# The twins of `Kind.fits` and core/rules/binding.py. One table of cases in the tests holds both to one answer. #}
{% import "internal/times.sql" as times %}
{% import "macros/rules.sql" as rules %}
-- The private macros.

-- Arguments: what each kind accepts, and its value.

{{ create }} sqlsplit_require(problem) AS
    CASE WHEN problem IS NOT NULL THEN error('sqlsplit: ' || problem) ELSE true END;

{{ create }} sqlsplit_must(label, x, wanted, fits) AS
    CASE WHEN fits IS NOT TRUE THEN concat(label, ' must be ', wanted, ', not ', coalesce(CAST(x AS STRING), 'NULL'), '.') END;

{{ create }} sqlsplit_must_be_flag(label, x) AS sqlsplit_must(label, x, 'true or false', typeof(x) = 'BOOLEAN' AND x IS NOT NULL);

{{ create }} sqlsplit_must_be_in(label, x, choices) AS
    sqlsplit_must(label, x, '''' || list_aggregate(choices, 'string_agg', ''' or ''') || '''', list_contains(choices, CAST(x AS STRING)));

{{ create }} sqlsplit_number(x) AS TRY_CAST(CAST(x AS STRING) AS DECIMAL(38, 9));

{{ create }} sqlsplit_whole(x) AS TRY_CAST(sqlsplit_number(x) AS BIGINT);

-- An argument of two kinds is NULL as the one that it is not. A float means its shortest spelling.
{{ create }} sqlsplit_share(x) AS CASE WHEN TRY_CAST(CAST(x AS STRING) AS DECIMAL(23, 22)) < 1 THEN TRY_CAST(CAST(x AS STRING) AS DECIMAL(23, 22)) END;

{{ create }} sqlsplit_count(x) AS CASE WHEN sqlsplit_whole(x) > 1 THEN sqlsplit_whole(x) END;

{{ create }} sqlsplit_duration(x) AS {{ times.duration('CAST(x AS STRING)') }};

{{ create }} sqlsplit_instant(x) AS {{ times.instant('CAST(x AS STRING)') }};

{{ create }} sqlsplit_is_whole(x, least) AS sqlsplit_whole(x) >= least AND sqlsplit_whole(x) = sqlsplit_number(x);

{{ create }} sqlsplit_is_share(x, least) AS sign(sqlsplit_share(x)) >= least;

{{ create }} sqlsplit_is_duration(x, least) AS sign(coalesce(sqlsplit_number(x), sqlsplit_duration(x))) >= least;

{{ create }} sqlsplit_has_unit(x, least) AS sqlsplit_number(x) IS NULL AND sign(sqlsplit_duration(x)) >= least;

{{ create }} sqlsplit_is_instant(x, least) AS coalesce(sqlsplit_number(x), sqlsplit_instant(x)) IS NOT NULL;

{% for name, kind in kinds.items() %}
{{ create }} sqlsplit_must_be_{{ name }}(label, x, optional := false) AS
    sqlsplit_must(label, x, {{ kind.wanted }}, (optional AND x IS NULL) OR {{ rules.fits(kind, 'x') }}{{ ' OR ' ~ rules.fits(kind.other, 'x') if kind.other else '' }});
{% endfor %}

-- One name or a list of names, as a list.
{{ create }} sqlsplit_names(x) AS CASE WHEN suffix(typeof(x), '[]') THEN TRY_CAST(x AS STRING[]) WHEN x IS NULL THEN [] ELSE [CAST(x AS STRING)] END;

{{ create }} sqlsplit_tie_columns(ties) AS if(typeof(ties) = 'VARCHAR[]', sqlsplit_names(ties), []);

{{ create }} sqlsplit_bad_options(ties, tie_seed, missing, null_words, exact_ids, time_unit) AS coalesce(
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

-- No pause is a plain 0, so that whole times are not compared as decimals, which is slow.
{{ create }} sqlsplit_pause_on(clock, label, x) AS struct_extract({'true': 0, 'false': sqlsplit_duration_on(clock, label, x)}, (x IS NULL)::STRING);

{{ create }} sqlsplit_instant_on(clock, label, x) AS sqlsplit_on_clock(clock, label, x, sqlsplit_instant(x));

{{ create }} sqlsplit_time_text(x, per_second) AS {{ times.spelled('x', 'per_second') }};
