{# From lists to their contenders: evaluation/top.sql in the rounds of internal/depths.sql, which
   evaluation/lists.py runs as a loop. Each round tries the `pending` queries on part of their lists, and the
   last on the whole. A query with candidates of its own needs no round. #}
{% import "evaluation/baselines.sql" as baselines %}
{% import "evaluation/recommendations.sql" as recommended %}
{% import "evaluation/timelines.sql" as lines %}
{% import "evaluation/top.sql" as rules %}
{% import "internal/depths.sql" as depths %}

{% macro without_padding(lists, matches, items) %}
-- Only if a place is empty must the lists be put in order, to see whether it is at the end.
WITH padded AS (SELECT count(*) > 0 FROM {{ matches }} WHERE {{ recommended.is_empty('given', 'id') | replace(' AND ', '\n    AND ') }})

FROM {{ lists }} WHERE NOT (FROM padded)
UNION ALL
FROM (
    {{ recommended.without_padding('(FROM ' ~ lists ~ ' WHERE (FROM padded))', items) | trim | indent(4) }}
)
{% endmacro %}

{% macro whole_extents(lists) %}
-- A row for each list.
{{ depths.extents(lists, none) }}
{% endmacro %}

{% macro extents(lists, greatest_k, exclude_seen, with_auc) %}
-- A row for each list, with the cost down to which it is tried first.
{% if with_auc %}
{{ depths.extents(lists, none) }}
{% else %}
{{ depths.shallow(lists, 'least(' ~ greatest_k ~ ', 500) * if(' ~ exclude_seen ~ ', 2, 1)') }}
{% endif %}
{% endmacro %}

{% macro pending(asked, restricted) %}
-- The queries that have no candidates of their own.
FROM {{ asked }} WHERE NOT (FROM {{ restricted }})
{% endmacro %}

{% macro near(lists, extents) %}
-- The entries that are tried first. One with no cost is for a check to report.
{{ depths.near('(FROM ' ~ lists ~ ' WHERE cost IS NOT NULL)', extents, ['list_user', 'list_key']) }}
{% endmacro %}

{% macro their_lists(lists, pending) %}
-- All of the lists that are still needed.
{{ depths.their_lists(lists, pending) }}
{% endmacro %}

{% macro same(pending) %}
-- The queries of this round.
FROM {{ pending }}
{% endmacro %}

{% macro in_stock(lists, periods, restricted) %}
-- A baseline's lists less what a catalogue never has, so that a cost is again a place.
SELECT * REPLACE (ROW_NUMBER() OVER (PARTITION BY list_user, list_key ORDER BY cost) AS cost)
FROM {{ lists }}
WHERE (FROM {{ restricted }}) OR listed IN (SELECT item_id FROM {{ periods }})
{% endmacro %}

{# A baseline's list serves many queries, and its costs are places. #}
{% macro own_depths(pending, queries, seen, greatest_k, exclude_seen, slack) %}
-- Each query asks for as much of its list as it may need, up to a power of two.
SELECT query_index, list_user, {
    'key': list_key, 'depth': 2 ** ceil(log2({{ slack }} * (CAST({{ greatest_k }} AS DOUBLE){{ ' + coalesce(met, 0)' if exclude_seen else '' }})))
} AS list_key
FROM {{ pending }}
{% if exclude_seen %}
INNER JOIN {{ queries }} USING (query_index)
LEFT JOIN (SELECT user_id, count(*) AS met FROM {{ seen }} GROUP BY user_id) USING (user_id)
{% endif %}
{% endmacro %}

{% macro to_depths(lists, trying) %}
-- Each list once for each depth that is asked for.
SELECT lists.* REPLACE (wanted.list_key AS list_key)
FROM {{ lists }} AS lists
INNER JOIN (SELECT DISTINCT list_user, list_key FROM {{ trying }}) AS wanted
    ON lists.list_user = wanted.list_user AND lists.list_key = wanted.list_key['key'] AND cost <= wanted.list_key['depth']
{% endmacro %}

{% macro found(tried, items, trying, queries, periods, seen, keys, competing, exclude_seen, dated=false) %}
{{ rules.contenders(
    tried, items, trying, queries, none, periods if competing == 'source' else none, seen if exclude_seen else none, keys, dated
) }}
{% endmacro %}

{% macro found_undated(tried, items, trying, queries, periods, seen, keys, competing, exclude_seen) %}
{{ found(tried, items, trying, queries, periods, seen, keys, competing, exclude_seen) }}
{% endmacro %}

{% macro found_dated(tried, items, trying, queries, periods, seen, keys, competing, exclude_seen) %}
{{ found(tried, items, trying, queries, periods, seen, keys, competing, exclude_seen, true) }}
{% endmacro %}

{% macro short(pending, extents, found, greatest_k) %}
-- The queries that have fewer than k items so far, and more on their list.
{{ depths.short(pending, extents, found, greatest_k) }}
{% endmacro %}

{% macro settled(found, pending) %}
-- The contenders of the queries that need no further round.
{{ depths.settled(found, pending) }}
{% endmacro %}

{% macro also_settled(settled, found, pending) %}
-- The same of both rounds.
FROM {{ settled }}
UNION ALL
{{ depths.settled(found, pending) }}
{% endmacro %}

{% macro contenders(settled, found, lists, items, asked, queries, candidates, restricted, keys, competing, dated) %}
-- The contenders of all queries.
{% if competing in ('all', 'source') %}
FROM {{ settled }} UNION ALL FROM {{ found }}{{ ' UNION ALL' if competing == 'source' else '' }}
{% endif %}
{% if competing != 'all' %}
FROM (
    {{ rules.contenders(
        lists, items, '\n    (FROM ' ~ asked ~ ' WHERE (FROM ' ~ restricted ~ '))', queries, candidates, none, none, keys, dated
    ) | trim | indent(4) }}
)
{% endif %}
{% endmacro %}

{% macro undated(settled, found, lists, items, asked, queries, candidates, restricted, keys, competing) %}
{{ contenders(settled, found, lists, items, asked, queries, candidates, restricted, keys, competing, false) }}
{% endmacro %}

{% macro dated(settled, found, lists, items, asked, queries, candidates, restricted, keys, competing) %}
{{ contenders(settled, found, lists, items, asked, queries, candidates, restricted, keys, competing, true) }}
{% endmacro %}

{% macro top(contenders, targets, greatest_k, equal_scores) %}{{ rules.top(contenders, targets, greatest_k, equal_scores) }}{% endmacro %}

{% macro baseline(labelled, visible, queries, recency, name, window, windowed) %}
{% if name == 'repeat' %}
{{ baselines.repeat(visible, queries, false) }}
{% else %}
-- A baseline's lists, which hold at any time.
SELECT *, CAST(NULL AS BLOB) AS since, CAST(NULL AS BLOB) AS until
FROM (
{% if name == 'popular' %}
    {{ baselines.popular(labelled, false) | trim | indent(4) }}
{% elif name == 'recent' %}
    {{ baselines.recent(labelled, '' ~ window if windowed else none, false) | trim | indent(4) }}
{% else %}
    {{ baselines.next(labelled, recency, false) | trim | indent(4) }}
{% endif %}
)
{% endif %}
{% endmacro %}

{% macro latest(timelines, lengths) %}{{ lines.sequences(timelines, lengths, 1) }}{% endmacro %}

{% macro baseline_extents(lists, greatest_k) %}
-- A row for each list. No round tries less than its first k places.
SELECT list_user, list_key, {{ greatest_k }} AS worst, max(cost) AS greatest_cost FROM {{ lists }} GROUP BY list_user, list_key
{% endmacro %}
