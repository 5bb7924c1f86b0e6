{# `score` and `baseline` read a task's table through these. Each query has its own seen items, so for the shared
   templates each query is a user of its own. #}
{% macro competing(queries, candidates, catalogue) -%}
{{ step(
    'evaluation/candidates.competing', entries='query_table(entries_table)', queries='(FROM query_table(queries_table) WHERE ' ~ queries ~ ')',
    candidates=candidates, catalogue=catalogue, seen='query_table(seen_table)'
) }}
{%- endmacro %}
-- Reading a task.

{{ create }} sqlsplit_task_keys(task_table) AS TABLE
SELECT COLUMNS(lambda c: c NOT IN ('timestamp', 'history', 'candidates', 'answers')) FROM query_table(task_table);

{{ create }} sqlsplit_task_queries(task_table) AS TABLE
SELECT
    query_index, query_index AS user_id, 0 AS moment, answers.ts AS ts, answers.in_train AS in_train, answers.own_items AS own,
    CASE WHEN candidates IS NOT NULL THEN 'candidates' WHEN answers.has_catalogue THEN 'catalogue' ELSE 'all' END AS competing,
    if(answers.exclude_seen, len(answers.seen), 0) AS seen_rows
FROM query_table(task_table);

{{ create }} sqlsplit_task_targets(task_table) AS TABLE
SELECT query_index, unnest(answers.targets, max_depth := 2), unnest(range(1, len(answers.targets) + 1)) AS ideal_place
FROM query_table(task_table);

-- The seen items that are excluded.
{{ create }} sqlsplit_task_seen(task_table) AS TABLE
SELECT query_index AS user_id, unnest(answers.seen) AS item_id, CAST(NULL AS INTEGER) AS moment, CAST(NULL AS BIGINT) AS first_ts
FROM query_table(task_table)
WHERE answers.exclude_seen AND candidates IS NULL;

{{ create }} sqlsplit_task_candidates(task_table) AS TABLE
SELECT query_index, unnest(candidates) AS item_id FROM query_table(task_table);

{{ create }} sqlsplit_task_catalogue(task_table) AS TABLE
SELECT unnest(answers.catalogue, max_depth := 2) FROM query_table(task_table) WHERE query_index = 0;

-- One row: the terms that hold for all queries, and any `problem` with the task or its labelled table.
{{ create }} sqlsplit_task_terms(task_table, labelled_table, items_table) AS TABLE
SELECT
    first(answers.equal_scores) AS equal_scores,
    first(answers.exclude_seen) AS exclude_seen,
    first(answers.warm) AS warm,
    count(*) AS queries,
    CASE
        WHEN max(answers.format) > 1 THEN 'A later release of sqlsplit made this task. Load its macros.'
        WHEN min(answers.digest) < max(answers.digest) OR count(*) > max(query_index) + 1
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

-- The entries that compete. A task has queries of one kind only, so two of the three branches stop at once.
{{ create }} sqlsplit_competing(entries_table, queries_table, candidates_table, catalogue_table, seen_table) AS TABLE
{{ competing("competing = 'all'", none, none) }}
UNION ALL
{{ competing("competing = 'candidates'", 'query_table(candidates_table)', none) }}
UNION ALL
{{ competing("competing = 'catalogue'", none, 'query_table(catalogue_table)') }};
