{% import "macros/task/opening.sql" as task %}
-- Baselines.

-- The first k items of each query's list that compete. Above them can lie only its seen items and those that are
-- not always available, so no list is read any deeper.
{{ create }} sqlsplit_first_items(task_table, lists_table, query_lists_table, _k) AS TABLE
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

{{ create }} sqlsplit_baseline(source_table, task_table, _name, _k, _window) AS TABLE
{{ task.opening() }}
pool AS MATERIALIZED (
    SELECT item_id FROM task_candidates UNION SELECT item_id FROM task_catalogue
    UNION SELECT item_id FROM all_items WHERE EXISTS (FROM task_queries WHERE competing = 'all')
),
own_items AS MATERIALIZED (SELECT item_id AS id, sqlsplit_id_key(item_id) AS spelled FROM pool),
{{ cte('popular_lists', 'evaluation/baselines.popular', all_items='all_items', given='pool', own_items='own_items') }},
clock AS MATERIALIZED (
    SELECT sqlsplit_clock(ts, sqlsplit_is_dated(typeof(first(own_time))), (SELECT first(sqlsplit_terms) ->> 'time_unit' FROM sqlsplit_input)) AS clock
    FROM labelled
),
{{ cte(
    'recent_lists', 'evaluation/baselines.recent', labelled='labelled', popular='popular_lists',
    window=argument("(SELECT sqlsplit_duration_on(clock, 'window', _window) FROM clock)", tested='_window')
) }},
seen_rows AS MATERIALIZED (SELECT query_index AS user_id, unnest(answers.seen) AS item_id FROM query_table(task_table)),
{{ cte('repeat_lists', 'evaluation/baselines.repeat', visible='seen_rows', queries=none, popular='popular_lists', part=none, whole=true) }},
{{ cte('next_lists', 'evaluation/baselines.next', labelled='labelled', popular='popular_lists') }},
one_for_all AS MATERIALIZED (SELECT query_index, 0 AS list_key FROM task_queries),
by_query AS MATERIALIZED (SELECT query_index, query_index AS list_key FROM task_queries),
by_last_item AS MATERIALIZED (SELECT query_index, history[-1] AS list_key FROM query_table(task_table)),
first_popular AS MATERIALIZED (FROM sqlsplit_first_items(task_table, 'popular_lists', 'one_for_all', _k)),
first_own AS MATERIALIZED (FROM sqlsplit_first_items(
    task_table, _name || '_lists', CASE _name WHEN 'repeat' THEN 'by_query' WHEN 'next' THEN 'by_last_item' ELSE 'one_for_all' END, _k
)),
{{ cte('filled', 'evaluation/baselines.filled', first_items='first_own', first_popular='first_popular', k='_k') }},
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
