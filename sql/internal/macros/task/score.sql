{% import "evaluation/metrics.sql" as metrics %}
{% import "macros/task/opening.sql" as task %}
{% set like = argument('_like', [none] + tools) %}
{% set SWITCH = "'pass \"check\" := false'" %}
{% set K = 'list_max(_cuts)' %}
{% macro joined(name, before, wanted, on) -%}
with_{{ name }} AS MATERIALIZED (FROM {{ before }} LEFT JOIN {{ name }} USING ({{ on }})),
after_{{ name }} AS MATERIALIZED (FROM query_table(if(list_has_any(_names, [{{ wanted }}]), 'with_{{ name }}', '{{ before }}'))),
{%- endmacro %}
-- Scoring.

{{ create }} sqlsplit_cuts(k) AS list_sort(list_distinct(list_transform(sqlsplit_names(k), lambda one: sqlsplit_whole(one))));

{{ create }} sqlsplit_metrics(names) AS if(names IS NULL, [{{ metric_names[:7] }}], sqlsplit_names(names));

{{ create }} sqlsplit_bad_scoring(recommendations, k, names, tool, checked) AS coalesce(
    sqlsplit_must('recommendations', recommendations, 'the name of a table or file, after the labelled table and the task', typeof(recommendations) = 'VARCHAR'),
    sqlsplit_must('k', k, 'a whole number, 1 or more, or a list of such', list_bool_and(list_transform(sqlsplit_names(k), lambda one: sqlsplit_is_whole(one, 1) IS TRUE))),
    if(sqlsplit_metrics(names) = [], 'metrics is empty.', NULL),
    list_max(list_transform(sqlsplit_metrics(names), lambda one: sqlsplit_must_be_in('A metric', one, [{{ metric_names }}]))),
    if(tool IS NULL, NULL, sqlsplit_must_be_in('like', tool, [{{ tools }}])),
    sqlsplit_must_be_flag('check', checked)
);

-- Models fill the empty places of a list with NULL or a negative number.
{{ create }} sqlsplit_is_padding(listed) AS coalesce(TRY_CAST(listed AS DOUBLE) < 0, listed IS NULL);

-- The `given` entries, each with its item_id if it is one of the `known_items`, and whether its place is empty.
{{ create }} sqlsplit_placed(given_table) AS TABLE
SELECT query_index, item_id, listed, cost, score, item_id IS NULL AND sqlsplit_is_padding(listed) AS is_empty
FROM query_table(given_table) LEFT JOIN known_items ON item_id = own_id;

-- Those that compete, each item once. Empty places at the end of a list count nowhere.
{{ create }} sqlsplit_contenders(task_table, given_table, queries_table) AS TABLE
WITH entries AS (
    SELECT query_index, item_id, listed, cost
    FROM sqlsplit_placed(given_table) LEFT JOIN ends USING (query_index)
    WHERE CASE WHEN is_empty THEN cost < last_filled ELSE true END
),
competing AS MATERIALIZED (FROM sqlsplit_competing(task_table, 'entries', queries_table))
{{ step('evaluation/top.once', entries='competing') }};

{{ create }} sqlsplit_sizes(queries_table, items_table, candidates_table, catalogue_table, task_table) AS TABLE
WITH available AS MATERIALIZED (
    FROM query_table(catalogue_table)
    UNION ALL
    SELECT item_id, -(1e37::HUGEINT), 1e37::HUGEINT FROM query_table(items_table) WHERE NOT EXISTS (FROM query_table(catalogue_table))
),
seen AS MATERIALIZED (
    SELECT DISTINCT query_index AS user_id, item_id, NULL::INTEGER AS moment, NULL::BIGINT AS first_ts FROM sqlsplit_task_seen(task_table, queries_table)
),
unrestricted AS MATERIALIZED (FROM query_table(queries_table) WHERE competing <> 'candidates'),
restricted AS MATERIALIZED (FROM query_table(queries_table) WHERE competing = 'candidates')
FROM (
    {{ step('evaluation/candidates.sizes', queries='unrestricted', all_items=none, candidates=none, catalogue='available', seen='seen', whole=true) | indent(4) }}
)
UNION ALL
{{ step('evaluation/candidates.sizes', queries='restricted', all_items=none, candidates='query_table(candidates_table)', catalogue=none, seen=none, whole=true) }};

{{ create }} sqlsplit_scores(source_table, task_table, lists_table, _cuts, _names, _like, _check, user_col, item_col) AS TABLE
{{ task.opening() }}
cuts AS MATERIALIZED (SELECT unnest(_cuts) AS k),
types AS (SELECT first(user_id) AS user_id, first(candidates[1]) AS item_id FROM query_table(task_table)),
list_keys AS MATERIALIZED (SELECT * RENAME (user_id AS sqlsplit_query_user) FROM task_keys),
list_columns AS MATERIALIZED (FROM sqlsplit_item_columns(lists_table, 'list_keys', 'recommendations', user_col, item_col)),
list_rows AS MATERIALIZED (
    SELECT *, struct_extract(
        {'true': sqlsplit_ticks(sqlsplit_rank), 'false': -sqlsplit_ticks(sqlsplit_score)}, sqlsplit_has(sqlsplit_rank)::STRING
    ) AS sqlsplit_cost
    FROM sqlsplit_item_rows(lists_table, 'types', user_col, item_col)
),
-- Only an item of the catalogue, or a given candidate, has an item_id. A score of minus infinity leaves its place empty.
known_items AS MATERIALIZED (SELECT item_id FROM all_items UNION SELECT item_id FROM task_candidates UNION SELECT item_id FROM task_catalogue),
given AS MATERIALIZED (
    SELECT
        query_index, sqlsplit_cost AS cost, sqlsplit_ticks(sqlsplit_score) AS score,
        CASE WHEN sqlsplit_is_float(cost) AND CAST(cost AS DOUBLE) = 'inf'::DOUBLE THEN NULL ELSE sqlsplit_present(sqlsplit_given_item) END AS listed,
        CASE WHEN listed IS NOT NULL THEN sqlsplit_item END AS own_id
    FROM sqlsplit_by_query('list_rows', 'list_keys', 'list_columns')
),
-- For speed, a list is read only a little past its kth entry, unless too few of those compete.
lengths AS MATERIALIZED (
    SELECT query_index, count(*) AS entries, min(cost, least({{ K }} * 5 // 4 + 2, 1000))[-1] AS cutoff, max(cost) AS last_cost FROM given GROUP BY query_index
),
{{ cte('shallow', 'depths.cut', lists='(FROM given WHERE cost IS NOT NULL)', list_keys='query_index', cutoffs='lengths', columns='query_index, own_id, listed, cost, score') }},
padded AS (FROM given SEMI JOIN (FROM given WHERE sqlsplit_is_padding(listed)) USING (query_index)),
ends AS MATERIALIZED (SELECT query_index, max(cost) AS last_filled FROM sqlsplit_placed('padded') WHERE NOT is_empty GROUP BY query_index),
shallow_contenders AS MATERIALIZED (FROM sqlsplit_contenders(task_table, 'shallow', 'lengths')),
too_shallow AS MATERIALIZED (
    SELECT query_index FROM lengths ANTI JOIN (SELECT query_index FROM shallow_contenders GROUP BY ALL HAVING count(*) >= {{ K }}) USING (query_index)
    WHERE cutoff < last_cost
),
deep AS ({{ step('depths.their_lists', lists='given', list_keys='query_index', query_lists='too_shallow') }}),
contenders AS MATERIALIZED (
    {{ step('depths.deep_enough', contenders='shallow_contenders', too_shallow='too_shallow') }} UNION ALL FROM sqlsplit_contenders(task_table, 'deep', 'too_shallow')
),
{{ cte('standings', 'evaluation/standings.standings', contenders='contenders', targets='task_targets', equal_scores='(SELECT equal_scores FROM task_terms)', own_items=none) }},
{{ cte('top', 'evaluation/top.top', contenders='contenders', k=K, own_items=none) }},
{{ cte('accuracy', 'evaluation/metrics.accuracy', standings='standings', targets='task_targets', cuts='cuts', like=like, grouped=false, top='top') }},
{{ cte('train_items', 'evaluation/metrics.train_items', labelled='labelled') }},
{{ cte('coverage', 'evaluation/metrics.coverage', top='top', train_items='train_items', labelled='labelled', cuts='cuts', like=like) }},
known_targets AS MATERIALIZED (FROM task_targets SEMI JOIN known_items USING (item_id)),
reachable AS MATERIALIZED (FROM sqlsplit_competing(task_table, 'known_targets', 'task_queries')),
sizes AS MATERIALIZED (FROM sqlsplit_sizes('task_queries', 'all_items', 'task_candidates', 'task_catalogue', task_table)),
all_contenders AS MATERIALIZED (FROM sqlsplit_contenders(task_table, 'given', 'lengths')),
{{ cte('auc_standings', 'evaluation/standings.among_candidates', contenders='all_contenders', reachable='reachable') }},
{{ cte('auc', 'evaluation/metrics.auc', standings='auc_standings', sizes='sizes') }},
{{ cte('audiences', 'evaluation/metrics.audiences', labelled='labelled') }},
{{ cte('traits', 'evaluation/metrics.traits', top='top', train_items='train_items', audiences='audiences', cuts='cuts') }},
{{ cte('gini', 'evaluation/metrics.gini', top='top', train_items='train_items', cuts='cuts') }},
{{ joined('coverage', 'accuracy', "'coverage'", 'k') }}
{{ joined('auc', 'after_coverage', "'auc'", 'query_index') }}
{{ joined('traits', 'after_auc', "'popularity', 'novelty', 'tail_share', 'invalid_share'", 'query_index, k') }}
{{ joined('gini', 'after_traits', "'gini'", 'k') }}
-- The checks of whole lists look at about 100,000 entries, of at least 100 queries.
some_queries AS MATERIALIZED (
    SELECT query_index FROM lengths WHERE query_index % (SELECT greatest(least(sum(entries) // 100000, count(*) // 100), 1)::BIGINT FROM lengths) = 0
),
some_given AS (FROM given SEMI JOIN some_queries USING (query_index)),
some_entries AS MATERIALIZED (FROM sqlsplit_placed('some_given') WHERE NOT is_empty),
some_targets AS (FROM known_targets SEMI JOIN some_queries USING (query_index)),
some_reachable AS MATERIALIZED (FROM sqlsplit_competing(task_table, 'some_targets', 'some_queries')),
warm_queries AS (SELECT user_id FROM task_queries WHERE in_train),
{{ cte('missing', 'checks/lists.missing', listed='lengths', queries='task_queries', train_users='warm_queries', check='_check', switch=SWITCH) }},
{{ cte('several_runs', 'checks/lists.one_run', rows="(SELECT sqlsplit_run AS value FROM list_rows WHERE contains(typeof(sqlsplit_run), ','))", column="'model, seed, fold or dataset'") }},
{{ cte('odd_ranks', 'checks/lists.ranks', lists="(SELECT sqlsplit_cost AS cost FROM list_rows WHERE regexp_matches(typeof(sqlsplit_rank), 'FLOAT|DOUBLE|DECIMAL'))") }},
{{ cte('two_orders', 'checks/lists.one_order', entries='(FROM some_entries WHERE (SELECT ranks_and_scores FROM list_columns))') }},
{{ cte('recurring', 'checks/lists.recurring', entries='some_entries', switch=SWITCH) }},
warm_items AS MATERIALIZED (FROM all_items WHERE train_rows > 0),
-- Sizes in a catalogue are dear, and matter only if every list holds its targets.
suspects AS (FROM task_queries WHERE competing = 'catalogue' AND NOT EXISTS (FROM some_reachable ANTI JOIN some_entries USING (query_index, item_id))),
warm_sizes AS (
    SELECT query_index, (SELECT count(*) FROM warm_items) AS size FROM task_queries WHERE competing = 'all'
    UNION ALL FROM (
        {{ step('checks/lists.warm_sizes', entries='some_entries', queries='suspects', train_items='warm_items', catalogue='task_catalogue') | indent(8) }}
    )
),
candidate_counts AS MATERIALIZED (SELECT query_index, count(*) AS size FROM task_candidates GROUP BY ALL),
partial AS MATERIALIZED (
    {{ step('checks/lists.lacking_items', entries='some_entries', queries='(SELECT query_index, user_id FROM task_queries)', own_items='(SELECT user_id, own FROM task_queries)', warm_sizes='warm_sizes') | indent(4) }}
    UNION ALL
    {{ step('checks/lists.lacking_candidates', entries='some_entries', candidates='task_candidates', sizes='candidate_counts') | indent(4) }}
),
{{ cte('sampled', 'checks/lists.sampled', entries='some_entries', reachable='some_reachable', partial='partial', k=K, switch=SWITCH) }},
{{ cte('cut_short', 'checks/lists.cut_short', entries='some_entries', partial='partial', k=K, switch=SWITCH) }},
{{ cte('other_candidates', 'checks/lists.other_candidates', entries='some_entries', candidates='task_candidates', sizes='candidate_counts', k=K, switch=SWITCH) }},
made_for_more AS (SELECT coalesce((FROM recurring), (FROM sampled), (FROM cut_short), (FROM other_candidates))),
unchecked AS (SELECT CAST(NULL AS STRING)),
unreadable AS (
    SELECT CASE
        WHEN count(*) = 0 THEN NULL
        WHEN NOT (SELECT by_query FROM list_columns) THEN 'The recommendations need a column for the user, or query_index.'
        WHEN NOT sqlsplit_is_number(typeof(first(sqlsplit_ordering))) THEN 'The recommendations need a column score or rank, of numbers.'
        WHEN bool_or((sqlsplit_has(sqlsplit_given_user) AND sqlsplit_given_user IS NULL) OR (sqlsplit_has(sqlsplit_key) AND sqlsplit_key IS NULL)
            OR (sqlsplit_cost IS NULL AND sqlsplit_given_item IS NOT NULL))
            THEN 'A row of the recommendations has no user, no key of its query, or no score or rank.'
        WHEN (SELECT count(item_id) = 0 AND count(*) > 0 FROM some_entries)
            THEN 'No item of the recommendations is in the log. Are the ids of one side encoded, and not the other''s?'
        WHEN EXISTS (
            FROM list_rows NATURAL JOIN (SELECT *, true AS sqlsplit_any FROM list_keys)
            WHERE sqlsplit_has(sqlsplit_key) AND sqlsplit_has(sqlsplit_given_user) AND sqlsplit_user IS DISTINCT FROM sqlsplit_query_user
        ) THEN 'A query_index or target_id of the recommendations is another user''s. Were they made for another part or fold?'
    END AS problem
    FROM (SELECT *, struct_extract({'true': sqlsplit_rank, 'false': sqlsplit_score}, sqlsplit_has(sqlsplit_rank)::STRING) AS sqlsplit_ordering FROM list_rows)
),
checks AS MATERIALIZED (SELECT sqlsplit_require(coalesce(
    (SELECT problem FROM task_terms),
    (SELECT problem FROM list_columns),
    (FROM several_runs),
    (FROM unreadable),
    (SELECT problem FROM missing WHERE (SELECT queries > 0 FROM task_terms)),
    (FROM odd_ranks),
    (FROM two_orders),
    (FROM query_table(if(_check, 'made_for_more', 'unchecked')))
)) AS passed),
figures AS MATERIALIZED (
    SELECT COLUMNS(lambda c: c IN ('query_index', 'k', 'listed') OR list_contains(_names, c))
    FROM (SELECT query_index, entries IS NOT NULL AS listed FROM task_queries LEFT JOIN lengths USING (query_index))
    INNER JOIN after_gini USING (query_index)
)
SELECT * EXCLUDE (passed), (SELECT concat_ws(' like ', task, _like) FROM task_terms) AS task
FROM task_keys INNER JOIN figures USING (query_index) RIGHT JOIN checks ON true
WHERE CASE WHEN passed THEN query_index IS NOT NULL END
ORDER BY query_index ASC, k ASC;

{{ create }} sqlsplit_means(figures_table, _names, _shows_k) AS TABLE
SELECT COLUMNS(lambda c: c <> 'k' OR _shows_k)
FROM (
    SELECT k, {{ metrics.mean('COLUMNS(* EXCLUDE (k, listed))', large=true) }} AS '\0',
        count(*) AS queries, count(*) FILTER (listed) AS listed
    FROM (SELECT k, listed, COLUMNS(lambda c: list_contains(_names, c)) FROM query_table(figures_table))
    GROUP BY k
    ORDER BY k ASC
);
