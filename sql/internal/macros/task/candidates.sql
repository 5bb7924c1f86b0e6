{% set n, from_train = argument('_n'), argument('_from_train', [false, true]) %}
{% set drawing = {'pool': 'pool', 'tickets': 'tickets', 'excluded': 'excluded'} %}
-- Drawn negatives: query_index and item_id of each query's candidates, and a row with any `problem`.
{{ create }} sqlsplit_drawn(
    queries_table, scored_table, targets_table, items_table, touched_table, terms_table, _n, _negatives_by, _from_train, _seed
) AS TABLE
WITH own_items AS MATERIALIZED (SELECT item_id AS id, item_id AS own FROM query_table(items_table)),
own_users AS MATERIALIZED (SELECT DISTINCT user_id AS id, sqlsplit_id_key(user_id) AS spelled FROM query_table(queries_table)),
{{ cte(
    'pool', 'evaluation/negatives.pool', all_items='query_table(items_table)', own_items='own_items', from_train=from_train,
    negatives_by=argument('_negatives_by', ['uniform', 'popularity'])
) }},
{{ cte('tickets', 'evaluation/negatives.tickets', pool='pool') }},
-- The owner of an exclusion is a user's first query if seen items are excluded, and else the query itself.
owners AS MATERIALIZED (
    SELECT query_index, user_id, exclude_seen, if(exclude_seen, min(query_index) OVER (PARTITION BY user_id), query_index) AS owner
    FROM query_table(queries_table) CROSS JOIN query_table(terms_table)
),
excluded AS MATERIALIZED (
    SELECT owner, item_id FROM query_table(touched_table) INNER JOIN owners USING (user_id) WHERE exclude_seen AND owner = query_index
    UNION ALL
    SELECT owner, item_id FROM query_table(targets_table) INNER JOIN owners USING (query_index) WHERE NOT exclude_seen
),
start AS MATERIALIZED (
    SELECT * EXCLUDE (owner), owners.owner FROM (
        {{ step('evaluation/negatives.start', queries='query_table(queries_table)', scored='query_table(scored_table)', exclude_seen=false, seed='_seed') | indent(8) }}
    ) INNER JOIN (SELECT query_index, owner FROM owners) AS owners USING (query_index)
),
state AS MATERIALIZED (SELECT query_index, owner, draw, round, negatives FROM start),
{{ cte('too_few', 'checks/task.enough_negatives', start='start', queries='query_table(queries_table)', excluded='excluded', pool='pool', own_users='own_users', n=n) }},
feasible AS MATERIALIZED (FROM state WHERE NOT EXISTS (FROM too_few)),
{{ cte('plain_rounds', 'evaluation/negatives.rounds', state='feasible', excluded_gaps=none, n=n, **drawing) }},
{{ cte('unfinished', 'evaluation/negatives.pending', state='plain_rounds', n=n) }},
{{ cte('excluded_gaps', 'evaluation/negatives.excluded_gaps', pending='unfinished', excluded='excluded', pool='pool') }},
{{ cte('late_rounds', 'evaluation/negatives.rounds', state='unfinished', excluded_gaps='excluded_gaps', n=n, **drawing) }},
completed AS MATERIALIZED (
    {{ step('evaluation/negatives.completed', rounds=['plain_rounds', 'late_rounds'], n=n) | indent(4) }}
)
{{ step('evaluation/candidates.drawn', negatives='completed', targets='query_table(targets_table)') }}
UNION ALL BY NAME
FROM too_few;

-- Given negatives or candidates, in the same form. Items that name no query are a catalogue, and come with `opens` and `closes`.
{{ create }} sqlsplit_given(source_table, keys_table, targets_table, types_table, _noun) AS TABLE
WITH given_columns AS MATERIALIZED (FROM sqlsplit_item_columns(source_table, keys_table, _noun, 'user_id', 'item_id')),
given_rows AS MATERIALIZED (FROM sqlsplit_item_rows(source_table, types_table, 'user_id', 'item_id')),
by_query AS MATERIALIZED (SELECT DISTINCT query_index, sqlsplit_item AS item_id FROM sqlsplit_by_query('given_rows', keys_table, 'given_columns')),
bounds AS MATERIALIZED (
    SELECT
        row_number() OVER () AS pos, sqlsplit_item AS listed,
{% for name in ['opens', 'closes'] %}
        CASE WHEN sqlsplit_{{ name }} IS NOT NULL THEN sqlsplit_time_key(sqlsplit_ticks(sqlsplit_{{ name }})) END AS {{ name }}_at{{ ',' if loop.first else '' }}
{% endfor %}
    FROM given_rows
    WHERE NOT (SELECT by_query FROM given_columns)
),
{{ cte(
    'catalogue', 'evaluation/candidates.catalogue', lists='bounds', items='(SELECT DISTINCT listed, listed AS item_id FROM bounds)',
    opening='(SELECT pos, opens_at AS instant FROM bounds)', closing='(SELECT pos, closes_at AS instant FROM bounds)'
) }},
counts AS MATERIALIZED (
    SELECT
        (SELECT count(DISTINCT query_index) FROM query_table(keys_table)) AS queries,
        (SELECT count(DISTINCT query_index) FROM by_query) AS served,
        count(*) - count(sqlsplit_item) AS unfit,
        count(*) > count(DISTINCT sqlsplit_item) AS recur,
        list_distinct(list(typeof(sqlsplit_opens)) FILTER (sqlsplit_opens IS NOT NULL)
            || list(typeof(sqlsplit_closes)) FILTER (sqlsplit_closes IS NOT NULL)) AS bound_types,
        (SELECT typeof(own_time) FROM query_table(types_table)) AS time_type
    FROM given_rows
)
FROM by_query
UNION ALL BY NAME
SELECT query_index, item_id FROM query_table(targets_table) ANTI JOIN by_query USING (query_index, item_id) WHERE _noun = 'negatives'
UNION ALL BY NAME
FROM catalogue
UNION ALL BY NAME
SELECT coalesce(problem, CASE
    WHEN unfit > 0 THEN concat(unfit, ' of the ', _noun, ' have no item, or one that the type of the log''s items cannot hold.')
    WHEN (by_query OR _noun = 'negatives') AND served < if(_noun = 'negatives', queries, 1)
        THEN concat(queries - served, ' of the ', queries, ' queries have no ', _noun, '. Were they made for this part?')
    WHEN by_query AND len(bound_types) > 0 THEN 'available_from and available_until bound a catalogue, which names no user or query.'
    WHEN NOT by_query AND recur AND coalesce(len(bound_types), 0) = 0
        THEN 'The candidates name no query, yet their items recur. Give them a user_id or a query_index, or give each item once.'
    WHEN NOT by_query AND NOT EXISTS (FROM catalogue) THEN 'The catalogue of candidates is empty.'
    WHEN len(list_filter(bound_types, lambda type: time_type = 'BOOLEAN' OR NOT if(sqlsplit_is_dated(time_type), sqlsplit_is_dated(type), sqlsplit_is_number(type)))) > 0
        THEN 'available_from and available_until must be dates if the log''s time is, and else numbers in its unit.'
END) AS problem
FROM given_columns CROSS JOIN counts;
