{# Each takes the `input`, a rule's last stage, and the CTE that raises what its checks found. #}
{% import "internal/outcomes.sql" as outcomes %}
{% set PAYLOAD = "COLUMNS(lambda c: NOT regexp_matches(lower(c), '^(sqlsplit_|(sqlsplit|split|drop_reason)$)'))" %}
-- The results: how a rule's outcomes become what its macro returns.

-- The `terms` of the column sqlsplit, with more added. They are JSON, and hold only what is not as by default.
{{ create }} sqlsplit_with_terms(terms, more) AS nullif(CAST(json_merge_patch(coalesce(terms, '{}'), to_json(more)) AS STRING), '{}');

-- The reading options as terms, under Python's names.
{{ create }} sqlsplit_options(user_col, item_col, time_col, ties, tie_seed, time_unit, null_words, exact_ids) AS sqlsplit_with_terms(NULL, {
    'user': nullif(user_col, 'user_id'), 'item': nullif(item_col, 'item_id'), 'time': nullif(time_col, 'timestamp'), 'ties': ties,
    'tie_seed': nullif(tie_seed::BIGINT, 0), 'time_unit': time_unit, 'null_words': null_words, 'exact_ids': nullif(exact_ids, false)
});

-- The input with its labels, and the column `sqlsplit`, which docs/sql.md describes. `labels_table` has `pos` and `outcome` of
-- the rows that are not train, and what the protocol `assigned`. `terms_table` has the terms, in one row.
{{ create }} sqlsplit_remember(input_table, labels_table, terms_table, fold := NULL) AS TABLE
SELECT
    {{ PAYLOAD }},
    {{ outcomes.part('sqlsplit_outcome') | indent(4) }} AS split,
    {{ outcomes.reason('sqlsplit_outcome') }} AS drop_reason,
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
{{ create }} sqlsplit_label(input_table, outcomes_table, checks_table, terms_table, rule, own_terms, options, fold := NULL) AS TABLE
WITH sqlsplit_labels AS MATERIALIZED (SELECT pos, {{ outcomes.unmarked('outcome') }} AS outcome, outcome AS assigned FROM query_table(outcomes_table)),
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
{{ create }} sqlsplit_clean(input_table, outcomes_table, checks_table, keep_dropped, looks_ahead := NULL) AS TABLE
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

{{ create }} sqlsplit_add_columns(input_table, columns_table, checks_table, keep_dropped) AS TABLE
WITH sqlsplit_wider AS (
    FROM query_table(input_table) LEFT JOIN (SELECT * RENAME (pos AS sqlsplit_pos) FROM query_table(columns_table)) USING (sqlsplit_pos)
),
sqlsplit_nothing AS (SELECT 0 AS pos, '' AS outcome WHERE false)
FROM sqlsplit_clean('sqlsplit_wider', 'sqlsplit_nothing', checks_table, keep_dropped);

-- A filter's. Targets that are drawn from users who fold in leave a context that time does not order.
{{ create }} sqlsplit_relabel(input_table, outcomes_table, checks_table, terms_table, drops_cold_items := false, draws_targets := false) AS TABLE
SELECT
    {{ PAYLOAD }},
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part ELSE {{ outcomes.part('sqlsplit_outcome') | indent(4) }} END AS split,
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_reason ELSE {{ outcomes.reason('sqlsplit_outcome') }} END AS drop_reason,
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
{{ create }} sqlsplit_report(counts_table, checks_table, terms_table) AS TABLE
SELECT * EXCLUDE (has_times, passed) REPLACE ({% filter comma_list(taken=200) %}
{% for name in ['user_leaks', 'future_rows', 'item_leaks', 'tied_users'] %}
    if(has_times, {{ name }}, NULL) AS {{ name }}
{% endfor %}
{% endfilter %})
FROM query_table(counts_table)
RIGHT JOIN (SELECT has_times, (FROM query_table(checks_table)) AS passed FROM query_table(terms_table)) ON true
WHERE CASE WHEN passed THEN part IS NOT NULL END
ORDER BY part DESC;
