{# A task's table holds all that scoring needs, so that `score` and `baseline` decide no term again. #}
{% import "evaluation/history.sql" as history %}
{% macro pick(name) %}COLUMNS(lambda c: lower(c) = lower({{ name }}) OR c = 'sqlsplit_format'){% endmacro %}
-- Making a task.

-- The catalogue, with each item's numbers of rows.
{{ create }} sqlsplit_all_items(labelled_table) AS TABLE
{{ step('evaluation/candidates.all_items', labelled='query_table(labelled_table)', warm=false) }};

-- What tells a task whether a labelled table is the one that it was made from. Stored tasks hold it, so it may not change.
{{ create }} sqlsplit_digest(labelled_table, items_table) AS TABLE
SELECT md5(concat_ws(
    ':',
    (SELECT bit_xor(md5_number(concat_ws(':', sqlsplit_id_key(item_id), all_rows, train_rows))) FROM query_table(items_table)),
    (SELECT sum((pos + 1) * strlen(part)) FROM query_table(labelled_table)),
    (SELECT bit_xor(md5_number(concat_ws(':', pos, sqlsplit_id_key(user_id)))) FROM query_table(labelled_table) WHERE pos & 255 = 0)
)) AS digest;

-- Whether a row is in a part that comes before the task's.
{{ create }} sqlsplit_is_fitted(part, _part) AS
    CASE _part WHEN 'test' THEN {{ history.is_fitted('test') }} WHEN 'validation' THEN {{ history.is_fitted('validation') }} ELSE false END;

-- Moves each query back to before the rows that are one event with its own. `same` tells those apart, beside the time.
{{ create }} sqlsplit_before_same(queries_table, scored_table, allowed_table) AS TABLE
{{ step('evaluation/queries.before_same', queries='query_table(queries_table)', scored='query_table(scored_table)', allowed='query_table(allowed_table)', same='ts, same') }};

{{ create }} sqlsplit_visible(allowed_table, queries_table, terms_table, _part) AS TABLE
SELECT entries.*, sqlsplit_is_fitted(part, _part) AS is_fitted
FROM query_table(allowed_table) AS entries
INNER JOIN (SELECT user_id, max(moment) AS last_query FROM query_table(queries_table) GROUP BY user_id) USING (user_id)
WHERE is_fitted OR if((SELECT drawn FROM query_table(terms_table)), part = 'context', moment < last_query);

{# One copy serves all parts: a fitted row is passed as train, which is what is fitted for validation. #}
{{ create }} sqlsplit_seen_targets(targets_table, queries_table, visible_table) AS TABLE
{{ step(
    'evaluation/terms.seen_targets', targets='query_table(targets_table)', queries='query_table(queries_table)',
    visible="(SELECT * REPLACE (if(is_fitted, 'train', 'context') AS part) FROM query_table(visible_table))",
    part='validation', whole=false
) }};

-- `_competing` is all, scored, drawn, negatives or candidates.
{{ create }} sqlsplit_task(
    source_table, given_table, _part, _per, _exclude_seen, _frozen, _relevance, _competing, _n, _negatives_by, _sample, _seed,
    _equal_scores, _max_length
) AS TABLE
WITH sqlsplit_described AS NOT MATERIALIZED (FROM query_table(source_table)),
input AS MATERIALIZED (FROM sqlsplit_split('sqlsplit_described')),
split_terms AS MATERIALIZED (FROM sqlsplit_split_terms('input', 'task', needs_time := false)),
labelled AS MATERIALIZED (FROM sqlsplit_labelled('input')),
own_columns AS MATERIALIZED (
    SELECT
        sqlsplit_pos AS pos,
        {{ pick("if(_per IN ('user', 'target'), NULL, _per)") }} AS of_column,
        {{ pick('_relevance') }} AS grade,
        {{ pick("'value'") }} AS value
    FROM input
    WHERE sqlsplit_part = _part
),
with_columns AS MATERIALIZED (
    SELECT
        labelled.*,
        struct_extract(
            {'user': 0, 'target': pos, 'column': sqlsplit_present(of_column)}, if(_per IN ('user', 'target'), _per, 'column')
        ) AS per_value,
        CASE WHEN sqlsplit_is_number(typeof(value)) THEN TRY_CAST(value AS DOUBLE) END AS value
    FROM labelled INNER JOIN own_columns USING (pos)
),
grades AS MATERIALIZED (SELECT pos, if(_relevance IS NULL, 1, TRY_CAST(grade AS DOUBLE)) AS derived FROM own_columns),
-- In a log with no time, every further row of a user and item is a repeat.
ordered AS MATERIALIZED (SELECT pos, user_id, item_id, if(sqlsplit_has(own_time), ts, pos) AS ts FROM labelled),
{{ cte('repeats', 'evaluation/terms.exclude_seen', events='ordered', ordered=true) }},
stated AS MATERIALIZED (SELECT _exclude_seen AS exclude_seen),
terms AS MATERIALIZED (
    SELECT *, drawn_context AND _part <> 'train' AS drawn, drawn OR _per = 'user' AS whole
    FROM split_terms CROSS JOIN query_table(if(_exclude_seen IS NULL, 'repeats', 'stated'))
),
{{ cte('scored', 'evaluation/queries.scored', labelled='with_columns', grades='grades', part='_part', per='column', sample='_sample', seed='_seed') }},
{{ cte('first_queries', 'evaluation/queries.queries', scored='scored', per=argument('_per', ['user', 'target'], tested="if(_per = 'target', _per, 'user')"), sample='coalesce(_sample, 9223372036854775807)') }},
judged AS MATERIALIZED (
    SELECT *, {{ fixed.moment }} AS moment, if(part IN ('validation', 'test'), part, assigned) AS outcome
    FROM labelled
    WHERE reason IS DISTINCT FROM 'cold_history'
),
allowed AS MATERIALIZED (FROM judged WHERE part = 'train' OR NOT sqlsplit_hidden(outcome, _part, _frozen IS TRUE, folds_in)),
allowed_at_cut AS MATERIALIZED (FROM judged WHERE part = 'train' OR NOT sqlsplit_hidden(outcome, _part, true, folds_in)),
-- No history holds a copy of a target, or the rest of its basket.
{% for name, same, when in [('copies', 'item_id', "copies = 'drop'"), ('baskets', 'session_id', 'has_times')] %}
scored_{{ name }} AS MATERIALIZED (SELECT *, {{ same }} AS same FROM scored WHERE same IS NOT NULL AND (SELECT {{ when }} AND NOT drawn FROM terms)),
allowed_{{ name }} AS MATERIALIZED (SELECT *, {{ same }} AS same FROM allowed),
{% endfor %}
before_copies AS MATERIALIZED (FROM sqlsplit_before_same('first_queries', 'scored_copies', 'allowed_copies')),
queries AS MATERIALIZED (FROM sqlsplit_before_same('before_copies', 'scored_baskets', 'allowed_baskets')),
{{ cte('answers', 'evaluation/queries.answers', scored='scored', queries='queries') }},
{{ cte('targets', 'evaluation/queries.targets', answers='answers', grouped=false) }},
visible AS MATERIALIZED (FROM sqlsplit_visible('allowed', 'queries', 'terms', _part)),
visible_at_cut AS MATERIALIZED (FROM sqlsplit_visible('allowed_at_cut', 'queries', 'terms', _part)),
-- A whole history ends after every moment.
history_ends AS MATERIALIZED (SELECT * REPLACE (if((SELECT whole FROM terms), '\xFF'::BLOB, moment) AS moment) FROM queries),
{{ cte('timelines', 'evaluation/timelines.timelines', entries='visible', queries='history_ends', value='item_id', whole=false) }},
{{ cte('lengths', 'evaluation/timelines.lengths', timelines='timelines') }},
{{ cte('histories', 'evaluation/timelines.sequences', timelines='timelines', lengths='lengths', max_length=argument('_max_length')) }},
-- The items of the rows that each query has seen. A task that needs none for scoring keeps them if histories are uncut.
seen AS MATERIALIZED (
    SELECT query_index, list_sort(list(item_id)) AS seen
    FROM visible INNER JOIN (
        FROM history_ends WHERE _part <> 'train' AND (_max_length IS NULL OR (SELECT exclude_seen FROM terms))
    ) AS queries USING (user_id)
    WHERE is_fitted OR visible.moment < queries.moment
    GROUP BY query_index
),
counted_items AS MATERIALIZED (FROM sqlsplit_all_items('labelled')),
all_items AS MATERIALIZED (FROM counted_items WHERE train_rows > 0 OR NOT (SELECT warm FROM terms)),
-- The keys of each query, with the column of `per` under its own name.
keys AS MATERIALIZED (
    SELECT COLUMNS(lambda c: c IN ('query_index', 'sqlsplit_query_user') OR lower(c) = if(_per = 'target', 'target_id', nullif(lower(_per), 'user')))
    FROM (SELECT query_index, user_id AS sqlsplit_query_user, target_id, pos AS sqlsplit_pos FROM queries)
    INNER JOIN (SELECT COLUMNS(lambda c: c = 'sqlsplit_pos' OR (lower(c) = lower(_per) AND _per NOT IN ('user', 'target'))) FROM input) USING (sqlsplit_pos)
),
keys_by_target AS MATERIALIZED (
    FROM (SELECT COLUMNS(lambda c: c <> 'target_id') FROM keys)
    INNER JOIN (SELECT query_index, target_id FROM answers INNER JOIN scored USING (pos)) USING (query_index)
),
types AS MATERIALIZED (SELECT first(user_id) AS user_id, first(item_id) AS item_id, first(own_time) AS own_time FROM labelled),
touched AS MATERIALIZED (FROM sqlsplit_every_row('input') WHERE part = 'train' OR _part <> 'train'),
nothing_given AS MATERIALIZED (SELECT query_index, item_id, 0::HUGEINT AS opens, 0::HUGEINT AS closes, '' AS problem FROM answers WHERE false),
{{ cte('if_scored', 'evaluation/candidates.own_rows', answers='answers') }},
if_drawn AS MATERIALIZED (FROM sqlsplit_drawn('queries', 'scored', 'targets', 'all_items', 'touched', 'terms', _n, _negatives_by, _part = 'train', _seed)),
if_negatives AS MATERIALIZED (FROM sqlsplit_given(given_table, 'keys_by_target', 'targets', 'types', 'negatives')),
if_candidates AS MATERIALIZED (FROM sqlsplit_given(given_table, 'keys', 'targets', 'types', 'candidates')),
competing_items AS MATERIALIZED (FROM nothing_given UNION ALL BY NAME FROM query_table(if(_competing = 'all', 'nothing_given', 'if_' || _competing))),
listed_items AS MATERIALIZED (SELECT query_index, item_id FROM competing_items WHERE query_index IS NOT NULL),
seen_candidates AS MATERIALIZED (FROM sqlsplit_seen_targets('listed_items', 'history_ends', 'visible') WHERE (SELECT exclude_seen FROM terms)),
candidates AS MATERIALIZED (
    SELECT query_index, list_sort(list(item_id)) AS items FROM listed_items ANTI JOIN seen_candidates USING (query_index, item_id) GROUP BY query_index
),
catalogue AS MATERIALIZED (
    SELECT 0 AS query_index, list_sort(list({'item_id': item_id, 'opens': opens, 'closes': closes})) AS periods FROM competing_items WHERE opens IS NOT NULL
),
seen_targets AS MATERIALIZED (FROM sqlsplit_seen_targets('targets', 'history_ends', 'visible')),
seen_at_cut AS MATERIALIZED (FROM sqlsplit_seen_targets('targets', 'history_ends', 'visible_at_cut')),
{{ cte('target_counts', 'evaluation/terms.target_counts', targets='targets', all_items='all_items', seen_targets='seen_targets', seen_at_cut='seen_at_cut') }},
{{ cte('tied', 'checks/task.tied_last_rows', allowed='allowed', queries='queries', by_session=true) }},
{{ cte('by_item', 'checks/ties.in_histories_order', tied='tied', queries='queries') }},
bad_order AS (SELECT coalesce((FROM sqlsplit_check_ties_newest_first('labelled', 'tied')), (FROM by_item)) AS problem),
{{ cte('bad_rows', 'checks/task.scored', scored='scored', per='_per') }},
{{ cte('dislikes', 'checks/task.dislikes', labelled='with_columns', part='_part') }},
{{ cte('unsure_frozen', 'checks/task.frozen', target_counts='target_counts') }},
{{ cte('unsure_seen', 'checks/task.exclude_seen', target_counts='target_counts') }},
checks AS MATERIALIZED (
    SELECT sqlsplit_require(coalesce(
        problem,
        if(_per IN ('user', 'target'), NULL, sqlsplit_unknown(names, 'per', _per)),
        sqlsplit_any_unknown(names, 'relevance', _relevance),
        CASE
            WHEN lower(_per) IN ('query_index', 'user_id', 'item_id', 'target_id', 'timestamp', 'history', 'candidates', 'answers', 'k', 'rank', 'score', 'task', 'listed')
                THEN concat('A task''s tables have a column ', _per, ' of their own. Give per a copy under another name.')
            WHEN (SELECT NOT sqlsplit_is_number(typeof(first(grade))) AND sqlsplit_has(first(grade)) FROM own_columns)
                THEN concat('relevance := ''', _relevance, ''' holds neither booleans nor numbers. Add a column with the condition.')
            WHEN EXISTS (FROM labelled) AND NOT EXISTS (FROM own_columns) THEN _part || ' is empty, so there is nothing to score.'
            WHEN _frozen AND _part <> 'train' THEN frozen_problem
        END,
        (FROM bad_rows),
        (FROM dislikes WHERE _relevance IS NULL),
        (SELECT min(problem) FROM query_table(if(_per = 'target', 'bad_order', 'nothing_given')) WHERE (SELECT checks_ties AND NOT drawn FROM terms)),
        (SELECT min(problem) FROM query_table(if(_frozen IS NULL AND _part <> 'train', 'unsure_frozen', 'nothing_given'))
            WHERE _relevance IS NOT NULL OR (SELECT has_eligible FROM terms)),
        (SELECT min(problem) FROM query_table(if(_exclude_seen IS NULL, 'unsure_seen', 'nothing_given')) WHERE (SELECT exclude_seen FROM terms)),
        (SELECT min(problem) FROM competing_items WHERE EXISTS (FROM labelled))
    )) AS passed
    FROM terms CROSS JOIN (SELECT list(column_name) AS names FROM (DESCRIBE sqlsplit_described))
),
users AS MATERIALIZED (SELECT user_id, bool_or(part = 'train') AS in_train, count(DISTINCT item_id) AS own_items FROM labelled GROUP BY user_id),
-- What tells the scores of two tasks apart: the rows, the terms, and a sample of the candidates.
task_names AS MATERIALIZED (
    SELECT digest, left(md5(concat_ws(
        ':', digest, _part, _per, exclude_seen, _frozen IS TRUE, _relevance, _competing, _sample, if(_sample IS NULL, 0, _seed), _equal_scores,
        (SELECT bit_xor(md5_number(concat_ws(':', query_index, item_id, opens, closes))) FROM competing_items WHERE item_id IS NOT NULL AND coalesce(query_index & 63, 0) = 0)
    )), 16) AS task
    FROM terms CROSS JOIN sqlsplit_digest('labelled', 'counted_items')
),
described AS MATERIALIZED (
    SELECT
        query_index,
        own_time AS "timestamp",
        history,
        CASE WHEN _competing <> 'all' AND NOT has_catalogue THEN coalesce(items, []) END AS candidates,
        {
            'format': CAST(1 AS TINYINT),
            'digest': digest,
            'task': task,
            'part': _part,
            'exclude_seen': exclude_seen,
            'equal_scores': _equal_scores,
            'warm': warm,
            'targets': relevant,
            'seen': CASE WHEN _max_length IS NULL OR exclude_seen THEN coalesce(seen, []) END,
            'in_train': in_train,
            'own_items': own_items,
            'ts': queries.ts,
            'has_catalogue': has_catalogue,
            'catalogue': periods
        } AS answers
    FROM queries
    INNER JOIN (SELECT pos, own_time FROM scored) USING (pos)
    INNER JOIN users USING (user_id)
    INNER JOIN histories USING (query_index)
    INNER JOIN (
        SELECT query_index, list({'item_id': item_id, 'relevance': relevance} ORDER BY ideal_place ASC) AS relevant FROM targets GROUP BY query_index
    ) USING (query_index)
    LEFT JOIN seen USING (query_index)
    LEFT JOIN candidates USING (query_index)
    LEFT JOIN catalogue USING (query_index)
    CROSS JOIN (SELECT periods IS NOT NULL AS has_catalogue FROM catalogue) CROSS JOIN terms CROSS JOIN task_names
)
SELECT * EXCLUDE (passed) RENAME (sqlsplit_query_user AS user_id)
FROM keys INNER JOIN described USING (query_index) RIGHT JOIN checks ON true
WHERE CASE WHEN passed THEN query_index IS NOT NULL END
ORDER BY query_index ASC;
