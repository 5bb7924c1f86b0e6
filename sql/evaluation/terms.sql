{# What a task is like: the defaults that follow from the rows, its figures, and a digest of it. #}
{% import "evaluation/history.sql" as history %}
{% import "evaluation/timelines.sql" as timelines %}
{% import "internal/dialect.sql" as dialect %}
{% import "shared/draw.sql" as draw %}

{# In a log that is not `ordered`, every further row of a user and item is a repeat. #}
{% macro exclude_seen(events, ordered) %}
{% set time = 'ts' if ordered else 'pos' %}
-- Seen items are excluded if fewer than 1 in 20 rows repeat a user and item from an earlier time.
WITH repeated AS (
    SELECT user_id, item_id, min({{ time }}) AS first_time FROM {{ events }} GROUP BY user_id, item_id HAVING count(*) > 1
)

SELECT 20 * count(*) < (SELECT count(*) FROM {{ events }}) AS exclude_seen
FROM {{ events }} INNER JOIN repeated USING (user_id, item_id)
WHERE {{ time }} > first_time
{% endmacro %}

{% macro seen_targets(targets, queries, visible, part, whole) %}
-- The targets that their query has seen.
WITH pairs AS (SELECT user_id, item_id FROM {{ targets }} INNER JOIN {{ queries }} USING (query_index)),

of_targets AS (SELECT * FROM {{ visible }} SEMI JOIN pairs USING (user_id, item_id)),

seen AS (
    {{ history.seen('of_targets', part, whole) | trim | indent(4) }}
)

SELECT query_index, item_id
FROM {{ targets }} INNER JOIN {{ queries }} AS queries USING (query_index) INNER JOIN seen USING (user_id, item_id)
WHERE {{ history.has_seen('seen') }}
{% endmacro %}

{# `seen_at_cut` are the `seen_targets` of the same task with frozen histories. #}
{% macro target_counts(targets, all_items, seen_targets, seen_at_cut) %}
-- How many targets train lacks, and how many their query has seen.
SELECT
    count(*) AS targets,
    count(CASE WHEN coalesce(train_rows, 0) = 0 THEN 1 END) AS cold,
    (SELECT count(*) FROM {{ seen_targets }}) AS seen,
    (SELECT count(*) FROM {{ seen_targets }}) - (SELECT count(*) FROM {{ seen_at_cut }}) AS seen_since_cut
FROM {{ targets }} LEFT JOIN {{ all_items }} USING (item_id)
{% endmacro %}

{# `events` has the column of ratings as `rating`. #}
{% macro ratings(answers, events) %}
SELECT query_index, pos, answers.item_id, CAST(rating AS DOUBLE) AS rating
FROM {{ answers }} AS answers INNER JOIN {{ events }} AS entries USING (pos)
{% endmacro %}

{% macro catalogue_size(all_items, catalogue) %}
SELECT count(DISTINCT item_id) AS size FROM {{ all_items if catalogue is none else catalogue }}
{% endmacro %}

{% macro counts(scored, queries, reachable, sizes) %}
SELECT
    (SELECT count(DISTINCT user_id) FROM {{ queries }}) AS users,
    (SELECT count(*) FROM (SELECT 1 FROM {{ scored }} GROUP BY user_id, query_key HAVING max(relevance) <= 0) AS idle) AS left_out,
    (SELECT CAST(sum(size) AS BIGINT) FROM {{ sizes }}) AS candidates,
    (SELECT count(*) FROM {{ reachable }}) AS reachable
{% endmacro %}

{# The fingerprint adds up hashes, which no order of the rows can change. Runs carry it, so its result may never
   change; docs/randomness.md defines it. md5 is too slow for each row, so each item has one, in the halves `low` and
   `high`, and a row mixes those with its time below a prime. #}
{% set PRIME = 1073741789 %}

{% macro total(key) -%}
sum({{ dialect.wide(draw.number('task', 0, key)) }})
{%- endmacro %}

{% macro mixed(one, other, number) -%}
({{ one }} + {{ number }}) * ({{ other }} + {{ number }}) % {{ PRIME }}
{%- endmacro %}

{# `own_items` spells the log's own ids. #}
{% macro item_hashes(own_items, given) %}
-- A draw for each item of the log, and of the given candidates.
WITH ids AS (
    SELECT id, spelled FROM {{ own_items }}
{% if given is not none %}
    UNION ALL
    SELECT DISTINCT item_id, CAST(item_id AS STRING) FROM {{ given }} ANTI JOIN {{ own_items }} ON item_id = id
{% endif %}
),

draws AS (SELECT id, {{ draw.number('task', 0, 'spelled') | indent(4) }} AS draw FROM ids)

SELECT id AS item_id, draw, draw % {{ PRIME }} AS low, draw % {{ PRIME + 38 }} AS high FROM draws
{% endmacro %}

{% macro row_hashes(entries, item_hashes, keys) %}
{% set time %}coalesce({{ dialect.low_bits(keys.time) }} % {{ PRIME }}, 0){% endset %}
SELECT *, {{ mixed('low', 'high', time) }} AS row_hash FROM {{ entries }} INNER JOIN {{ item_hashes }} USING (item_id)
{% endmacro %}

{# The order of a history counts if the log is `ordered`. #}
{% macro history_hashes(visible, queries, item_hashes, keys, whole, ordered) %}
{% set placed = mixed('value', '2 * value', 'row_rank' if ordered else '0') %}
-- The sum over each history of its rows' hashes, each mixed with its place.
WITH hashed AS ({{ row_hashes(visible, item_hashes, keys) | trim }}),

{% if whole %}
ranked AS (
    SELECT user_id, row_hash AS value, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY moment) AS row_rank FROM hashed
)

SELECT query_index, history
FROM {{ queries }} INNER JOIN (SELECT user_id, sum({{ placed }}) AS history FROM ranked GROUP BY user_id) AS users USING (user_id)
{% else %}
ranked AS (
    {{ timelines.timelines('hashed', queries, 'row_hash', false) | trim | indent(4) }}
),

sums AS (SELECT query_index, sum({{ placed }}) OVER (PARTITION BY user_id ORDER BY row_rank) AS history FROM ranked)

SELECT * FROM sums WHERE query_index IS NOT NULL
{% endif %}
{% endmacro %}

{# `ratings` has query_index, item_id and rating, and `features` has item_id and feature. #}
{% macro fingerprint(
    labelled, queries, history_hashes, targets, candidates, all_items, catalogue, dated, ratings, features,
    item_hashes, own_users, keys, part, exclude_seen
) %}
WITH fitted AS (
    SELECT part, user_id, sum(row_hash) AS hashes
    FROM ({{ row_hashes(labelled, item_hashes, keys) | trim }}) AS hashed
    WHERE {{ history.is_fitted(part) if part == 'test' and exclude_seen else "part = 'train'" }}
    GROUP BY part, user_id
),

relevant AS (
    SELECT query_index, {{ total([dialect.wide('round(relevance * 1000000)'), 'draw']) | indent(4) }} AS relevant
    FROM {{ targets }} INNER JOIN {{ item_hashes }} USING (item_id)
    GROUP BY query_index
),

{% if candidates is not none %}
competing AS (
    SELECT query_index, sum({{ dialect.wide('draw') }}) AS competing
    FROM {{ candidates }} INNER JOIN {{ item_hashes }} USING (item_id)
    GROUP BY query_index
),

{% endif %}
described AS (
    SELECT query_index, concat_ws(
        ':', coalesce(history, 0), relevant, {{ "'all'" if candidates is none else 'coalesce(competing, 0)' }},
{% if dated %}
        {{ keys.time }},
{% endif %}
        spelled
    ) AS query
    FROM {{ queries }}
    INNER JOIN {{ own_users }} ON user_id = id
    LEFT JOIN {{ history_hashes }} USING (query_index)
    INNER JOIN relevant USING (query_index)
{% if candidates is not none %}
    LEFT JOIN competing USING (query_index)
{% endif %}
)

SELECT 'queries' AS term, CAST({{ total('query') }} AS STRING) AS total FROM described
UNION ALL
SELECT CAST(part AS STRING), CAST({{ total(['hashes', 'spelled']) }} AS STRING)
FROM fitted INNER JOIN {{ own_users }} ON user_id = id
GROUP BY part
UNION ALL
{% if catalogue is none %}
SELECT 'catalogue', CAST(sum({{ dialect.wide('draw') }}) AS STRING) FROM {{ all_items }} INNER JOIN {{ item_hashes }} USING (item_id)
{% else %}
SELECT 'catalogue', CAST({{ total(['opens', 'closes', 'draw']) }} AS STRING) FROM {{ catalogue }} INNER JOIN {{ item_hashes }} USING (item_id)
{% endif %}
{% if ratings is not none %}
UNION ALL
SELECT 'ratings', CAST({{ total(['query', dialect.wide('round(rating * 1000000)'), 'draw']) }} AS STRING)
FROM {{ ratings }} INNER JOIN described USING (query_index) INNER JOIN {{ item_hashes }} USING (item_id)
{% endif %}
{% if features is not none %}
UNION ALL
SELECT 'features', CAST({{ total(['draw', 'feature']) }} AS STRING) FROM {{ features }} INNER JOIN {{ item_hashes }} USING (item_id)
{% endif %}
{% endmacro %}
