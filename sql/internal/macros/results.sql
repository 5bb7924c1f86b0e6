{# Each takes the numbered source, its keys, a rule's last stage and what its checks found. #}
{% import "internal/outcomes.sql" as outcomes %}
{% set TABLES = 'rows_table, keys_table, outcomes_table, problem' %}
{% set PAYLOAD = "COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos', 'sqlsplit_outcome', 'sqlsplit_part'))" %}
-- The results: how a rule's outcomes become what its macro returns.

-- A protocol's. A macro cannot warn, so an empty test set that no short_user row explains is an error.
{{ create }} sqlsplit_label({{ TABLES }}, rule, missing, keep_assigned) AS TABLE
WITH sqlsplit_joined AS (
    SELECT * REPLACE (CASE WHEN sqlsplit_outcome IS NULL THEN 'train' ELSE sqlsplit_assigned END AS sqlsplit_assigned)
    FROM query_table(rows_table)
    LEFT JOIN (
        SELECT pos AS sqlsplit_pos, {{ outcomes.unmarked('outcome') }} AS sqlsplit_outcome, outcome AS sqlsplit_assigned
        FROM query_table(outcomes_table)
        UNION ALL
        SELECT pos, outcome, NULL FROM sqlsplit_left_out(keys_table, rule, missing, true)
    ) USING (sqlsplit_pos)
)
SELECT
    {{ PAYLOAD }},
    {{ outcomes.part('sqlsplit_outcome') | indent(4) }} AS split,
    {{ outcomes.reason('sqlsplit_outcome') }} AS drop_reason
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
{{ create }} sqlsplit_keep({{ TABLES }}, rule, missing, keep_dropped) AS TABLE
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

{{ create }} sqlsplit_add_sessions({{ TABLES }}, rule, missing, keep_dropped) AS TABLE
WITH sqlsplit_with_sessions AS (
    FROM query_table(rows_table) LEFT JOIN (SELECT pos AS sqlsplit_pos, session_id FROM query_table(outcomes_table)) USING (sqlsplit_pos)
),
sqlsplit_nothing AS (SELECT 0 AS pos, '' AS outcome WHERE false)
FROM sqlsplit_keep('sqlsplit_with_sessions', keys_table, 'sqlsplit_nothing', problem, rule, missing, keep_dropped);

-- A filter's.
{{ create }} sqlsplit_relabel({{ TABLES }}) AS TABLE
SELECT
    {{ PAYLOAD }},
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part['part']
        ELSE {{ outcomes.part('sqlsplit_outcome') | indent(8) }}
    END AS split,
    CASE WHEN sqlsplit_outcome IS NULL THEN sqlsplit_part['reason']
        ELSE {{ outcomes.reason('sqlsplit_outcome') }}
    END AS drop_reason
FROM query_table(rows_table)
INNER JOIN (SELECT pos AS sqlsplit_pos, struct_pack(part, reason) AS sqlsplit_part FROM sqlsplit_parts(keys_table)) USING (sqlsplit_pos)
LEFT JOIN (
    SELECT pos AS sqlsplit_pos, {{ outcomes.unmarked('outcome') }} AS sqlsplit_outcome FROM query_table(outcomes_table)
) USING (sqlsplit_pos)
WHERE (SELECT sqlsplit_require(problem))
ORDER BY sqlsplit_pos ASC;

{{ create }} sqlsplit_report({{ TABLES }}) AS TABLE
FROM query_table(outcomes_table) WHERE (SELECT sqlsplit_require(problem)) ORDER BY part DESC;

{{ create }} sqlsplit_as_it_is({{ TABLES }}) AS TABLE
FROM query_table(outcomes_table) WHERE (SELECT sqlsplit_require(problem));

-- What a last stage of task/outputs.sql gives. The second branch has no row, and raises a problem if the first has none.
{{ create }} sqlsplit_ordered({{ TABLES }}) AS TABLE
WITH sqlsplit_passed AS MATERIALIZED (SELECT sqlsplit_require(problem))
SELECT COLUMNS(lambda c: c NOT IN ('sqlsplit_first', 'sqlsplit_second') AND NOT prefix(c, 'sqlsplit_absent'))
FROM (
    FROM query_table(outcomes_table) WHERE (FROM sqlsplit_passed)
    UNION ALL BY NAME
    SELECT NULL AS sqlsplit_first WHERE NOT (FROM sqlsplit_passed)
)
ORDER BY sqlsplit_first ASC, sqlsplit_second ASC;
