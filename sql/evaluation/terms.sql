{# What a task is like: its figures, and a digest of its terms. #}
{% import "evaluation/groups.sql" as groups %}
{% import "internal/dialect.sql" as dialect %}
{% import "shared/draw.sql" as draw %}

{# `met` is what each query has seen, and `met_at_cut` what it would have seen with a frozen history. #}
{% macro doubts(targets, queries, train_items, met, met_at_cut) %}
-- How many targets train lacks, and how many their query has seen.
SELECT
    count(*) AS targets,
    count(*) - count(train.item_id) AS cold,
    count(*) FILTER (WHERE {{ groups.has_seen('met') }}) AS seen,
{% if met_at_cut is not none %}
    count(*) FILTER (
        WHERE {{ groups.has_seen('met') }}
            AND NOT {{ groups.has_seen('at_cut') }}
    ) AS seen_since_cut,
{% endif %}
    count(*) FILTER (WHERE train.item_id IS NULL OR {{ groups.has_seen('met') }}) AS cold_or_seen
FROM {{ targets }} AS targets
INNER JOIN {{ queries }} AS queries USING (query_index)
LEFT JOIN {{ train_items }} AS train ON targets.item_id = train.item_id
LEFT JOIN {{ met }} AS met ON queries.user_id = met.user_id AND targets.item_id = met.item_id
{% if met_at_cut is not none %}
LEFT JOIN {{ met_at_cut }} AS at_cut ON queries.user_id = at_cut.user_id AND targets.item_id = at_cut.item_id
{% endif %}
{% endmacro %}

{% macro counts(scored, queries, reachable, sizes) %}
SELECT
    (SELECT count(DISTINCT user_id) FROM {{ queries }}) AS users,
    (SELECT count(*) FROM (SELECT 1 FROM {{ scored }} GROUP BY user_id, query_key HAVING max(relevance) <= 0) AS idle) AS left_out,
    (SELECT CAST(sum(size) AS BIGINT) FROM {{ sizes }}) AS candidates,
    (SELECT count(*) FROM {{ reachable }}) AS reachable
{% endmacro %}

{# A sum of hashes, which no order of the rows can change. #}
{% macro total(key) -%}
sum({{ dialect.wide(draw.number('task', 0, key)) }})
{%- endmacro %}

{% macro spelled_row(keys) %}concat_ws(':', {{ draw.row_key(keys) }}){% endmacro %}

{# Runs carry this digest, so the result may never change. `timelines` hold each `spelled_row`, and
   `own_users` and `own_items` spell the log's own ids. The order of a history counts if the log is `ordered`. #}
{% macro fingerprint(labelled, queries, timelines, targets, candidates, catalogue, dated, own_users, own_items, keys, ordered) %}
WITH histories AS (
    SELECT query_index, history
    FROM (
        SELECT
            query_index,
            sum(CASE WHEN query_index IS NULL THEN {{ dialect.wide(draw.number('task', 0, ['row_rank' if ordered else '0', 'value'])) | indent(12) }} END)
                OVER (PARTITION BY user_id ORDER BY row_rank) AS history
        FROM {{ timelines }}
    ) AS sums
    WHERE query_index IS NOT NULL
),

relevant AS (
    SELECT query_index, {{ total([dialect.wide('round(relevance * 1000000)'), 'spelled']) | indent(4) }} AS relevant
    FROM {{ targets }} INNER JOIN {{ own_items }} ON item_id = id
    GROUP BY query_index
),

{% if candidates is not none %}
competing AS (
    SELECT query_index, {{ total('coalesce(spelled, CAST(item_id AS STRING))') | indent(4) }} AS competing
    FROM {{ candidates }} LEFT JOIN {{ own_items }} ON item_id = id
    GROUP BY query_index
),

{% endif %}
described AS (
    SELECT concat_ws(
        ':', coalesce(history, 0), relevant, {{ "'all'" if candidates is none else 'coalesce(competing, 0)' }},
{% if dated %}
        {{ keys.time }},
{% endif %}
        spelled
    ) AS query
    FROM {{ queries }}
    INNER JOIN {{ own_users }} ON user_id = id
    INNER JOIN histories USING (query_index)
    INNER JOIN relevant USING (query_index)
{% if candidates is not none %}
    LEFT JOIN competing USING (query_index)
{% endif %}
)

SELECT 'queries' AS term, CAST({{ total('query') }} AS STRING) AS total FROM described
UNION ALL
SELECT 'train', CAST({{ total(draw.row_key(keys)) }} AS STRING) FROM {{ labelled }} WHERE part = 'train'
{% if catalogue is not none %}
UNION ALL
SELECT 'catalogue', CAST({{ total(['opens', 'closes', 'spelled']) }} AS STRING)
FROM {{ catalogue }} SEMI JOIN {{ labelled }} USING (item_id) INNER JOIN {{ own_items }} ON item_id = id
{% endif %}
{% endmacro %}
