{# The metrics at each `k`, from the `top` of top.sql and the `targets` of queries.sql. `like` takes another
   tool's definitions; docs/metrics.md sets them side by side. A metric is NULL for a query that it leaves out. #}
{% import "internal/dialect.sql" as dialect %}

{% macro discount(place, like) -%}
log2({% if like == 'lenskit' %}greatest({{ place }}, 2){% else %}{{ place }} + 1{% endif %})
{%- endmacro %}

{# Where `targets` are `grouped` (groups.sql), a list is scored once in each segment, against its targets there. #}
{% macro accuracy(top, targets, cuts, like, grouped) %}
{% set list = 'query_index, segment' if grouped else 'query_index' %}
WITH placed AS (
    SELECT
        {{ list }}, targets.relevance, ideal_place, place,
        ROW_NUMBER() OVER (PARTITION BY {{ list }} ORDER BY place NULLS LAST) AS nth
    FROM {{ targets }} AS targets
    LEFT JOIN (SELECT * FROM {{ top }} WHERE relevance > 0) AS hits USING (query_index, item_id)
),

counted AS (
    SELECT
        {{ list }},
        k,
        count(*) AS relevant,
        least(count(*), k) AS reachable,
        count(*) FILTER (WHERE place <= k) AS hits,
        min(place) FILTER (WHERE place <= k) AS first_hit,
        {{ dialect.fsum() }}(nth / place) FILTER (WHERE place <= k) AS precisions,
        {{ dialect.fsum() }}(relevance / {{ discount('place', like) }}) FILTER (WHERE place <= k) AS gain,
        {{ dialect.fsum() }}(relevance / {{ discount('ideal_place', like) }}){{ '' if like == 'dacrema' else ' FILTER (WHERE ideal_place <= k)' }} AS ideal_gain
    FROM placed CROSS JOIN {{ cuts }}
    GROUP BY {{ list }}, k
)

SELECT
    {{ list }},
    k,
    CAST(hits > 0 AS DOUBLE) AS hit_rate,
    coalesce(hits / {{ 'least(shown, k)' if like == 'lenskit' else 'k' }}, 0) AS {{ dialect.quoted('precision') }},
    hits / {{ 'reachable' if like in ('lenskit', 'mult-vae') else 'relevant' }} AS recall,
    coalesce(gain / {{ 'greatest(full_gain, ideal_gain)' if like == 'rectools' else 'ideal_gain' }}, 0) AS ndcg,
    coalesce(1 / first_hit, 0) AS mrr,
{% if like in ('lenskit', 'dacrema') %}
    coalesce(precisions / least(shown, reachable), 0) AS {{ dialect.quoted('map') }}
{% else %}
    coalesce(precisions / {{ 'reachable' if like in ('recbole', 'replay') else 'relevant' }}, 0) AS {{ dialect.quoted('map') }}
{% endif %}
FROM counted
{% if like in ('lenskit', 'dacrema') %}
LEFT JOIN (SELECT query_index, count(*) AS shown FROM {{ top }} GROUP BY query_index) AS lengths USING (query_index)
{% elif like == 'rectools' %}
INNER JOIN (
    SELECT k, {{ dialect.fsum() }}(1 / {{ discount('place', like) }}) AS full_gain
    FROM (SELECT k, {{ dialect.each_up_to('k') }} AS place FROM {{ cuts }}) AS places
    GROUP BY k
) AS full_lists USING (k)
{% endif %}
{% endmacro %}

{# Relevant items stand at their mean ranks, and any rank past the best possible is a pair in the wrong order. #}
{% macro auc(standings, sizes) %}
SELECT
    query_index,
    1 - (sum(above + (coalesce(equal, size - above) + 1) / 2) - count(*) * (count(*) + 1) / 2) {{ dialect.divided_by('count(*) * (size - count(*))') }} AS auc
FROM {{ standings }} INNER JOIN {{ sizes }} USING (query_index)
GROUP BY query_index, size
HAVING count(*) < size
{% endmacro %}

{# The head is the fifth of train's items with the most rows, and those that tie with its last. #}
{% macro train_items(labelled) %}
SELECT item_id, count(*) AS train_rows, 5 * (RANK() OVER (ORDER BY count(*) DESC) - 1) < count(*) OVER () AS is_head
FROM {{ labelled }}
WHERE part = 'train'
GROUP BY item_id
{% endmacro %}

{% macro audiences(labelled) %}
WITH pairs AS (SELECT DISTINCT user_id, item_id FROM {{ labelled }} WHERE part = 'train')

SELECT item_id, count(*) AS users, (SELECT count(DISTINCT user_id) FROM pairs) AS train_users FROM pairs GROUP BY item_id
{% endmacro %}

{# What each list is like, whatever is relevant. An item that train lacks has no rows, and one user. #}
{% macro traits(top, train_items, audiences, cuts) %}
SELECT
    query_index,
    k,
    avg(coalesce(train_rows, 0)) FILTER (WHERE item_id IS NOT NULL) AS popularity,
    {{ dialect.fsum() }}(log2(everyone / coalesce(users, 1))) FILTER (WHERE item_id IS NOT NULL) / count(item_id) AS novelty,
    avg(CASE WHEN is_head THEN 0 ELSE 1 END) FILTER (WHERE item_id IS NOT NULL) AS tail_share,
    avg(CASE WHEN item_id IS NULL THEN 1 ELSE 0 END) AS invalid_share
FROM {{ top }}
LEFT JOIN {{ train_items }} USING (item_id)
LEFT JOIN {{ audiences }} USING (item_id)
CROSS JOIN (SELECT max(train_users) AS everyone FROM {{ audiences }}) AS train
INNER JOIN {{ cuts }} ON place <= k
GROUP BY query_index, k
{% endmacro %}

{# Of all lists at once. RecBole divides by all items of the parts, and its padding. #}
{% macro coverage(top, train_items, labelled, cuts, like) %}
WITH shown AS (
    SELECT min(place) AS place
{% if like in ('recbole', 'rectools') %}
    FROM {{ top }} WHERE listed IS NOT NULL GROUP BY listed
{% else %}
    FROM {{ top }} SEMI JOIN {{ train_items }} USING (item_id) GROUP BY item_id
{% endif %}
)

SELECT k, count(*) FILTER (WHERE place <= k) / (
{% if like == 'recbole' %}
    SELECT count(DISTINCT item_id) + 1 FROM {{ labelled }} WHERE part IN ('train', 'validation', 'test')
{% else %}
    SELECT greatest(count(*), 1) FROM {{ train_items }}
{% endif %}
) AS coverage
FROM {{ cuts }} CROSS JOIN shown
GROUP BY k
{% endmacro %}

{# The Gini index of how often each train item is shown. Those never shown come first, and add nothing. #}
{% macro gini(top, train_items, cuts) %}
WITH shown AS (
    SELECT k, count(*) AS times, ROW_NUMBER() OVER (PARTITION BY k ORDER BY count(*) DESC) AS from_top
    FROM {{ top }} SEMI JOIN {{ train_items }} USING (item_id) INNER JOIN {{ cuts }} ON place <= k
    GROUP BY k, item_id
)

SELECT k, sum((items + 1 - 2 * from_top) * times) / (items * sum(times)) AS gini
FROM shown CROSS JOIN (SELECT count(*) AS items FROM {{ train_items }}) AS train
GROUP BY k, items
{% endmacro %}

{# A row for each query and k, with the accuracy and whichever of the others are asked for. #}
{% macro figures(top, targets, k, like, grouped, standings, sizes, train_items, audiences, labelled, with_coverage, with_gini) %}
WITH cuts AS (SELECT {{ dialect.unnest(dialect.list(k)) }} AS k)

SELECT accuracy.*
{%- if standings is not none %}, auc{% endif %}
{%- if audiences is not none %}, popularity, novelty, tail_share, invalid_share{% endif %}
{%- if with_coverage %}, coalesce(coverage, 0) AS coverage{% endif %}
{%- if with_gini %}, gini{% endif +%}
FROM (
    {{ accuracy(top, targets, 'cuts', like, grouped) | trim | indent(4) }}
) AS accuracy
{% if standings is not none %}
LEFT JOIN (
    {{ auc(standings, sizes) | trim | indent(4) }}
) AS areas USING (query_index)
{% endif %}
{% if audiences is not none %}
LEFT JOIN (
    {{ traits(top, train_items, audiences, 'cuts') | trim | indent(4) }}
) AS traits USING (query_index, k)
{% endif %}
{% if with_coverage %}
LEFT JOIN (
    {{ coverage(top, train_items, labelled, 'cuts', like) | trim | indent(4) }}
) AS coverages USING (k)
{% endif %}
{% if with_gini %}
LEFT JOIN (
    {{ gini(top, train_items, 'cuts') | trim | indent(4) }}
) AS ginis USING (k)
{% endif %}
{% endmacro %}

{# Sums of decimals do not depend on the order in which threads add them. #}
{% macro mean(value, large=false) -%}
CAST(sum(CAST({{ value }} AS DECIMAL({{ 30 if large else 18 }}, 15))) AS DOUBLE) / nullif(count({{ value }}), 0)
{%- endmacro %}

{% macro means(figures, names) %}
SELECT
{% for name in names %}
    {%+ if name in ('coverage', 'gini') %}max({{ name }}){% else %}{{ mean(name, name == 'popularity') }}{% endif %} AS {{ name }},
{% endfor %}
    k
FROM {{ figures }}
GROUP BY k
{% endmacro %}
