{# `score` and `baseline` read a task's table through these. Each query has its own seen items, so for the shared
   templates each query is a user of its own. #}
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

-- The seen items that are excluded for these queries.
{{ create }} sqlsplit_task_seen(task_table, queries_table) AS TABLE
SELECT query_index, unnest(answers.seen) AS item_id
FROM query_table(task_table) SEMI JOIN query_table(queries_table) USING (query_index)
WHERE answers.exclude_seen AND candidates IS NULL;

{{ create }} sqlsplit_task_candidates(task_table) AS TABLE
SELECT query_index, unnest(candidates) AS item_id FROM query_table(task_table);

{{ create }} sqlsplit_task_catalogue(task_table) AS TABLE
SELECT unnest(answers.catalogue, max_depth := 2) FROM query_table(task_table) WHERE query_index = 0;

-- One row: the terms that hold for all queries, and any `problem` with the task or its labelled table.
{{ create }} sqlsplit_task_terms(task_table, labelled_table, items_table) AS TABLE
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
{{ create }} sqlsplit_competing(task_table, entries_table, queries_table) AS TABLE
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
