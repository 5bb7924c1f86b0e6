{# What Python learns from a schema before it renders, a macro must learn when it is called.
   No macro has typed parameters, which a database file of DuckDB 1.x does not store by default.

   A type that depends on the source is chosen through struct_extract. CASE cannot do that, since it gives
   all its branches one type. But the key of struct_extract may be any expression that is constant while
   DuckDB binds the call, as `typeof` and a macro's arguments are, and the result has that field's type:

       struct_extract({'whole': NULL::BIGINT, 'float': NULL::DOUBLE}, if(typeof(x) = 'DOUBLE', 'float', 'whole'))

   is a NULL of type DOUBLE if x is one, and else of type BIGINT. cast_to_type then casts to its type. #}
{% import "shared/draw.sql" as draw %}
{% import "internal/keys.sql" as keys %}
{% import "internal/times.sql" as times %}
{% set TIES = [1, 2, 3, 4] %}
{% set NO_TIE = "{'seed': NULL::BIGINT}" %}
{% set ROLES = ['user', 'item', 'time'] %}
{% set PLACES = [0, 1, 2, 3] %}
-- The frame around every rule: number the input and find its keys.

{{ create }} sqlsplit_is_float(x) AS typeof(x) IN ('FLOAT', 'DOUBLE');

{{ create }} sqlsplit_is_dated(type) AS prefix(type, 'TIMESTAMP') OR type = 'DATE';

{{ create }} sqlsplit_present(x) AS
    CASE WHEN sqlsplit_is_float(x) AND isnan(TRY_CAST(x AS DOUBLE)) THEN NULL ELSE x END;

{{ create }} sqlsplit_is_number(type) AS
    regexp_matches(type, '^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)|"NULL")$');

{{ create }} sqlsplit_id_key(x) AS {{ keys.any_id_key('x') }};

{{ create }} sqlsplit_time_key(x) AS CASE typeof(x)
    WHEN 'BIGINT' THEN {{ keys.time_key('integer', 'x') }}
    WHEN 'DOUBLE' THEN {{ keys.time_key('float', 'CAST(x AS DOUBLE)') | indent(4) }}
    ELSE {{ keys.time_key('decimal', 'x') }}
END;

-- The order of a user's rows, for any tie rule: `tie` has a seed only if ties are hashed, and nothing else
-- if they go by the input. It is a sort key, since DuckDB 1.4 gets min and max of a wide struct wrong in a window.
{% set spelled = {'user': 'sqlsplit_id_key(user_id)', 'item': 'sqlsplit_id_key(item_id)', 'time': 'sqlsplit_time_key(ts)'} %}
{{ create }} sqlsplit_recency(user_id, item_id, ts, tie, pos) AS CASE
    WHEN typeof(tie) = typeof({{ NO_TIE }}) THEN create_sort_key(ts, 'ASC NULLS LAST', pos, 'ASC NULLS LAST')
    ELSE create_sort_key(struct_pack(
        by_time := ts,
        by_draw := CASE WHEN tie['seed'] IS NOT NULL THEN
            {{ draw.number('tie', "tie['seed']", draw.row_key(spelled)) | indent(12) }}
        END,
        by_columns := tie,
        by_position := pos
    ), 'ASC NULLS LAST')
END;

{{ create }} sqlsplit_tie_columns(ties) AS
    CASE WHEN typeof(ties) = 'VARCHAR[]' THEN TRY_CAST(ties AS STRING[]) ELSE [] END;

-- How well the column `c` serves as the key `given`: 0 if it is that, and 1 to {{ PLACES[-1] }} if it has a usual name
-- for the default key `usual` and is not `named` as another.
{{ create }} sqlsplit_fit(c, given, usual, named) AS CASE
    WHEN lower(c) = lower(given) THEN 0
    WHEN list_contains(named, lower(c)) THEN NULL
    ELSE TRY_CAST(left(split_part(CASE usual
{% for default, fits in usual_names.items() %}
        WHEN {{ default }} THEN
{% for line in fits | batch(5) %}
            {{ '|| ' if not loop.first else '' }}'{% for fit in line %}{{ fit | keyword }}{% endfor %}'
{% endfor %}
{% endfor %}
    END, ' ' || regexp_replace(lower(c), {{ punctuation }}, '', 'g') || ':', 2), 1) AS INTEGER)
END;

{{ create }} sqlsplit_unknown(names, label, name) AS
    CASE WHEN NOT list_contains(list_transform(names, lambda each: lower(each)), coalesce(lower(name), '')) THEN concat(
        label, ' := ''', name, ''' is not a column. The columns are ', array_to_string(names, ', '), '.'
    ) END;

{{ create }} sqlsplit_unfound(names, label, name, found) AS CASE
    WHEN found IS NULL THEN sqlsplit_unknown(names, label, name)
    WHEN found[1]['fit'] = found[2]['fit']
        THEN concat(label, ' could be ''', found[1]['name'], ''' or ''', found[2]['name'], '''. Choose one.')
END;

{# A source of items by query may have `usual` names whatever the log's are, and its `third` key is no time. #}
{% macro fit(column, role, usual=none, third='time_col') -%}
sqlsplit_fit(
    {{ column }}, {{ role }}_col, {{ usual or role ~ '_col' }}, [lower(user_col), lower(item_col), lower({{ third }})]
)
{%- endmacro %}
-- The source with each row's position, unless `problem` or one of its own is raised. `adds` lists
-- the columns that it must not have.
{{ create }} sqlsplit_input(
    source, rule, labelled, adds, user_col, item_col, time_col, ties, tie_seed, missing, time_unit,
    needs_time{% for name in key_columns %}, {{ name }}_col{% endfor %}, problem
) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_schema AS (
    SELECT
{% for role in ROLES %}
        list_sort(list({'fit': {{ role }}_fit, 'name': column_name, 'type': column_type}) FILTER ({{ role }}_fit >= 0)) AS {{ role }}_found,
{% endfor %}
        list(column_name) AS names
    FROM (
        SELECT
{% for role in ROLES %}
            {{ fit('column_name', role) | indent(12) }} AS {{ role }}_fit,
{% endfor %}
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
        CASE WHEN len(sqlsplit_tie_columns(ties)) > {{ TIES[-1] }} THEN 'A macro takes at most {{ TIES[-1] }} tie columns.' END,
{% for place in TIES %}
        CASE WHEN len(sqlsplit_tie_columns(ties)) >= {{ place }} THEN sqlsplit_unknown(names, 'ties', sqlsplit_tie_columns(ties)[{{ place }}]) END,
{% endfor %}
{% for name in key_columns %}
        CASE WHEN {{ name }}_col IS NOT NULL THEN sqlsplit_unknown(names, '{{ name }}', CAST({{ name }}_col AS STRING)) END{{ ',' if not loop.last else '' }}
{% endfor %}
    )) AS passed
    FROM sqlsplit_schema
)
FROM (SELECT *, row_number() OVER () - 1 AS sqlsplit_pos FROM sqlsplit_source)
WHERE (SELECT passed FROM sqlsplit_checked);

{% macro pick(column, absent='sqlsplit_absent') %}COLUMNS(lambda c: lower(c) = lower({{ column }}) OR c = '{{ absent }}'){% endmacro %}
-- The keys of every row. Of the columns that a pattern picks, the first takes the name. So one that
-- is absent is 0, the query binds, and the plain message above is what the caller sees. A time is one
-- number, of the type of `scale`: dates and timestamps become seconds since 1970. If ties go by the input,
-- `tie` has the short type that sqlsplit_recency looks for. Such types are picked by struct_extract, whose
-- result has the type of the field that it names; CASE would give all its branches one type.
{{ create }} sqlsplit_keyed(
    rows_table, part_col, user_col, item_col, time_col, ties, tie_seed{% for name in key_columns %}, {{ name }}_col{% endfor +%}
) AS TABLE
WITH sqlsplit_candidates AS (
    SELECT
        sqlsplit_pos AS pos,
{% for role in ROLES %}
{% for place in PLACES %}
        COLUMNS(lambda c: {{ fit('c', role) | indent(8) }} = {{ place }} OR c = 'sqlsplit_absent') AS '{{ role }} {{ place }} \0',
{% endfor %}
{% endfor %}
{% for role in ['part'] + key_columns | list %}
        {{ pick(role ~ '_col') }} AS {{ role }}_value,
{% endfor %}
        {{ pick("'drop_reason'", 'sqlsplit_null') }} AS reason_value,
        {{ pick("if(part_col IS NULL, NULL, 'assigned')", 'sqlsplit_null') }} AS assigned_value,
{% for place in TIES %}
        {{ pick('sqlsplit_tie_columns(ties)[' ~ place ~ ']') }} AS tie{{ place }},
{% endfor %}
        struct_pack(*COLUMNS(lambda c: lower(c) <> 'drop_reason' AND (part_col IS NULL OR lower(c) NOT IN (part_col, 'assigned')))) AS rest
    FROM (SELECT *, CAST(0 AS BIGINT) AS sqlsplit_absent, CAST(NULL AS STRING) AS sqlsplit_null FROM query_table(rows_table))
),
sqlsplit_chosen AS (
    SELECT
{% for role in ROLES %}
        COLUMNS(lambda c: prefix(c, '{{ role }} ') AND (prefix(c, '{{ role }} {{ PLACES[-1] }}') OR NOT suffix(c, ' sqlsplit_absent'))) AS {{ role }}_value,
{% endfor %}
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
{% for name, column in key_columns.items() %}
    sqlsplit_present({{ name }}_value) AS {{ column }},
{% endfor %}
    struct_extract({'true': {{ NO_TIE }}, 'false': struct_pack(
        seed := CASE WHEN CAST(ties AS STRING) = 'hash' THEN sqlsplit_whole(tie_seed) END,
        rest := CASE WHEN CAST(ties AS STRING) = 'hash' THEN rest END{% for place in TIES %}, tie{{ place }}{% endfor +%}
    )}, CAST(CAST(ties AS STRING) IS NOT DISTINCT FROM 'input' AS STRING)) AS tie,
    rest,
    time_value,
    CAST(part_value AS STRING) AS part,
    CAST(reason_value AS STRING) AS reason,
    CAST(assigned_value AS STRING) AS assigned
FROM sqlsplit_typed;

{{ create }} sqlsplit_is_removed(reason) AS
    coalesce(reason IN ({{ cleaning_reasons }}), false);

-- The rows that a rule sees: they have all keys, and no earlier cleaning step removed them.
{{ create }} sqlsplit_complete(keys_table) AS TABLE
SELECT * EXCLUDE (part, reason, assigned)
FROM query_table(keys_table)
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND ts IS NOT NULL AND NOT sqlsplit_is_removed(reason);

-- The other rows. A rule that `adds_reasons` must not overwrite a drop_reason that means something else.
{{ create }} sqlsplit_left_out(keys_table, rule, missing, adds_reasons) AS TABLE
WITH sqlsplit_left AS NOT MATERIALIZED (FROM query_table(keys_table) WHERE NOT sqlsplit_is_removed(reason))
SELECT pos, outcome, false AS earlier FROM (
    {{ keys.missing('sqlsplit_left') | trim | indent(4) }}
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

{{ create }} sqlsplit_parts(keys_table) AS TABLE
FROM query_table(keys_table)
WHERE (
    SELECT sqlsplit_require(
        'The split column holds ''' || min(coalesce(part, 'NULL')) || ''', which is none of train, validation, test, context, dropped.'
    )
    FROM query_table(keys_table)
    WHERE coalesce(part, '') NOT IN ({{ parts }})
);

-- The rows of a split that cleaning kept.
{{ create }} sqlsplit_cleaned(parts_table) AS TABLE
FROM query_table(parts_table)
WHERE part <> 'dropped' OR (user_id IS NOT NULL AND item_id IS NOT NULL AND ts IS NOT NULL AND NOT sqlsplit_is_removed(reason));

{{ create }} sqlsplit_clock(keys_table, time_unit) AS TABLE
SELECT struct_pack(
    ts := min(ts),
    dated := sqlsplit_is_dated(typeof(min(time_value))),
    stated := CASE time_unit WHEN 's' THEN 1 WHEN 'ms' THEN 1000 WHEN 'us' THEN 1000000 WHEN 'ns' THEN 1000000000 END,
    found := CASE WHEN count(*) = 0 THEN 1 ELSE {{ times.per_second('ts') | indent(4) }} END
) AS clock
FROM sqlsplit_complete(keys_table);

-- A source of items by query, with each row's position, user and item. A key that it lacks is `false`.
{{ create }} sqlsplit_offer(source, user_col, item_col, per_col) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(source)),
sqlsplit_schema AS (
    SELECT
{% for role in ROLES[:2] %}
        list_sort(list({'fit': {{ role }}_fit, 'name': column_name}) FILTER ({{ role }}_fit >= 0)) AS {{ role }}_found{{ '' if loop.last else ',' }}
{% endfor %}
    FROM (
        SELECT
{% for role in ROLES[:2] %}
            {{ fit('column_name', role, "'" ~ role ~ "_id'", 'per_col') | indent(12) }} AS {{ role }}_fit,
{% endfor %}
            column_name
        FROM (DESCRIBE sqlsplit_source)
    )
),
sqlsplit_candidates AS (
    SELECT
{% for role in ROLES[:2] %}
{% for place in PLACES %}
        COLUMNS(lambda c: {{ fit('c', role, "'" ~ role ~ "_id'", 'per_col') | indent(8) }} = {{ place }} OR c = 'sqlsplit_absent') AS 'sqlsplit {{ role }} {{ place }} \0',
{% endfor %}
{% endfor %}
        * EXCLUDE (sqlsplit_absent)
    FROM (SELECT *, row_number() OVER () - 1 AS sqlsplit_pos, false AS sqlsplit_absent FROM sqlsplit_source)
)
SELECT
{% for role in ROLES[:2] %}
    COLUMNS(lambda c: prefix(c, 'sqlsplit {{ role }} ') AND (prefix(c, 'sqlsplit {{ role }} {{ PLACES[-1] }}') OR NOT suffix(c, ' sqlsplit_absent')))
        AS sqlsplit_{{ role }},
{% endfor %}
    COLUMNS(lambda c: NOT prefix(c, 'sqlsplit '))
FROM sqlsplit_candidates
WHERE (SELECT sqlsplit_require(coalesce(
{% for role in ROLES[:2] %}
    CASE WHEN {{ role }}_found IS NOT NULL THEN sqlsplit_unfound([''], '{{ role }}_col', {{ role }}_col, {{ role }}_found) END{{ '' if loop.last else ',' }}
{% endfor %}
)) FROM sqlsplit_schema);
