{# The public macros of a task. Their work is in task/, where a parameter such as `part` or `k` cannot hide a column. #}
{% import "macros/rules.sql" as rules %}
{% set SCORING %}labelled, task, recommendations, k := 10, metrics := NULL, "like" := NULL, "check" := true, user_col := 'user_id', item_col := 'item_id'{% endset %}

{% macro scores() -%}
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(labelled)),
sqlsplit_task AS MATERIALIZED (FROM query_table(task)),
{{ rules.source('recommendations', 'sqlsplit_lists') }}
sqlsplit_figures AS (FROM sqlsplit_scores(
    'sqlsplit_source', 'sqlsplit_task', 'sqlsplit_lists', sqlsplit_cuts(k), sqlsplit_metrics(metrics), "like", "check", user_col, item_col
)),
{%- endmacro %}
-- A row for each query, with its history, any candidates, and the answers, which a model must not read.
{{ create }} task(
    labelled, part := 'test', per := 'user', exclude_seen := NULL, frozen := NULL, relevance := NULL, negatives := NULL,
    negatives_by := 'uniform', candidates := NULL, sample := NULL, seed := 0, equal_scores := 'mean', max_length := NULL
) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(labelled)),
{{ rules.source("coalesce(candidates, CAST(negatives AS STRING))", 'sqlsplit_given') }}
result AS (FROM sqlsplit_task(
    'sqlsplit_source', 'sqlsplit_given', part, per, exclude_seen, frozen, relevance,
    CASE
        WHEN typeof(negatives) = 'VARCHAR' AND negatives IS NOT NULL THEN 'negatives'
        WHEN negatives IS NOT NULL THEN 'drawn'
        WHEN candidates = 'scored' THEN 'scored'
        WHEN candidates IS NOT NULL THEN 'candidates'
        ELSE 'all'
    END,
    sqlsplit_whole(negatives), negatives_by, sample::BIGINT, seed::BIGINT, equal_scores, max_length::BIGINT
))
{% call rules.checked('labelled') %}
sqlsplit_must_be_in('part', part, ['train', 'validation', 'test']),
sqlsplit_must('per', per, '''user'', ''target'' or a column', typeof(per) = 'VARCHAR' AND per IS NOT NULL),
sqlsplit_must_be_flag('exclude_seen', coalesce(exclude_seen, true)),
sqlsplit_must_be_flag('frozen', coalesce(frozen, true)),
if(typeof(negatives) = 'VARCHAR', NULL, sqlsplit_must_be_positive('negatives', negatives, optional := true)),
sqlsplit_must_be_in('negatives_by', negatives_by, ['uniform', 'popularity']),
sqlsplit_must_be_positive('sample', sample, optional := true),
sqlsplit_must_be_seed('seed', seed),
sqlsplit_must_be_in('equal_scores', equal_scores, ['mean', 'id', 'worst', 'best']),
sqlsplit_must_be_positive('max_length', max_length, optional := true),
CASE
    WHEN part = 'train' AND per = 'user' THEN 'A user''s train rows are no one query. Pass per := ''target'', or a column.'
    WHEN negatives IS NOT NULL AND candidates IS NOT NULL THEN 'Give negatives or candidates, not both: each says which items compete.'
    WHEN negatives_by <> 'uniform' AND sqlsplit_whole(negatives) IS NULL THEN 'negatives_by needs a number to draw, as in negatives := 100.'
    WHEN candidates = 'scored' AND (relevance IS NULL OR per = 'target')
        THEN 'candidates := ''scored'' ranks a query''s own rows, so it needs relevance, and per := ''user'' or a column.'
END
{% endcall +%}

-- Lists that need no model: popular, recent, repeat or next.
{{ create }} baseline(labelled, task, name, k := 10, "window" := NULL) AS TABLE
WITH sqlsplit_source AS NOT MATERIALIZED (FROM query_table(labelled)),
sqlsplit_task AS MATERIALIZED (FROM query_table(task)),
result AS (FROM sqlsplit_baseline('sqlsplit_source', 'sqlsplit_task', name, k::BIGINT, "window"))
{% call rules.checked('labelled') %}
sqlsplit_must_be_in('name', name, ['popular', 'recent', 'repeat', 'next']),
sqlsplit_must_be_positive('k', k),
sqlsplit_must_be_duration('window', "window", optional := true),
CASE WHEN "window" IS NOT NULL AND name <> 'recent' THEN 'window is for the baseline ''recent''.' END
{% endcall +%}

-- A row for each query and k, with its metrics, and whether it is `listed`.
{{ create }} score(
    {{ SCORING }}
) AS TABLE
{{ scores() }}
result AS (FROM sqlsplit_figures)
{% call rules.checked('labelled') %}sqlsplit_bad_scoring(recommendations, k, metrics, "like", "check"){% endcall +%}

-- Each metric's mean over the queries, and how many queries there are and have a list. A list of k gives a row for each.
{{ create }} evaluate(
    {{ SCORING }}
) AS TABLE
{{ scores() }}
result AS (FROM sqlsplit_means('sqlsplit_figures', sqlsplit_metrics(metrics), suffix(typeof(k), '[]')))
{% call rules.checked('labelled') %}sqlsplit_bad_scoring(recommendations, k, metrics, "like", "check"){% endcall +%}

-- How far one model's mean lies above another's, with its 95% interval. Each table is what `score` gave, for one or more folds.
{{ create }} difference(candidate, incumbent, metric := 'ndcg', k := 10) AS TABLE
WITH sqlsplit_candidate AS MATERIALIZED (FROM query_table(candidate)),
sqlsplit_incumbent AS MATERIALIZED (FROM query_table(incumbent)),
result AS (FROM sqlsplit_difference('sqlsplit_candidate', 'sqlsplit_incumbent', metric, k::BIGINT))
{% call rules.checked('candidate') %}
sqlsplit_must_be_in('metric', metric, [{{ metric_names | reject('in', ['coverage', 'gini']) | list }}]),
sqlsplit_must_be_positive('k', k)
{% endcall %}
