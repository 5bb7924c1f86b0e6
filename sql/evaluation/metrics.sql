{# The metrics at each `k`. Accuracy and auc follow from the counts of standings.sql, and the others from the
   `top` of top.sql. `like` takes another tool's definitions; docs/metrics.md sets them side by side. A metric
   is NULL for a query that it leaves out. #}
{% import "internal/dialect.sql" as dialect %}

{% macro discount(place, like) -%}
log2({% if like == 'lenskit' %}greatest({{ place }}, 2){% else %}{{ place }} + 1{% endif %})
{%- endmacro %}

{# Each metric is its exact mean over all orders of the items that tie (McSherry and Najork, 2008). A group of
   `equal` items shares the places after those `above` it, and each of these places holds a relevant item with
   the same chance. An item that ties with none is a group of one.

   Where `targets` are `grouped` (groups.sql), a list is scored once in each segment, against its targets there.
   Only LensKit and Ferrari Dacrema need `top`, for a list's length. #}
{% macro accuracy(standings, targets, cuts, like, grouped, top) %}
{% set list = 'query_index, segment' if grouped else 'query_index' %}
{% set by_length = like in ('lenskit', 'dacrema') %}
WITH tied AS (
    SELECT
        {{ list }}, k, above, equal,
        count(*) AS found,
        {{ dialect.fsum() }}(relevance) AS gain,
        CAST(sum(count(*)) OVER (PARTITION BY {{ list }}, k ORDER BY above) AS BIGINT) - count(*) AS found_above
    FROM {{ standings }} AS standings INNER JOIN {{ targets }} USING (query_index, item_id) CROSS JOIN {{ cuts }}
    WHERE above < k
    GROUP BY {{ list }}, k, above, equal
),

places AS (SELECT *, {{ dialect.each_up_to('least(equal, k - above)') }} AS nth FROM tied),

chances AS (
    SELECT
        {{ list }}, k,
        above + nth AS place,
        found / equal AS hit,
        gain / equal AS gain,
        -- If this place holds a hit, the mean number of hits down to it.
        found_above + 1 + (nth - 1) * (found - 1) / greatest(equal - 1, 1) AS hits_so_far,
        -- C(equal - nth, found - 1) / C(equal, found), as a running product.
        CASE WHEN found_above = 0 AND nth <= equal - found + 1 THEN found / equal * exp(
            sum(CASE WHEN nth > 1 THEN ln(greatest(equal - nth - found + 2, 1) / (equal - nth + 1)) ELSE 0 END)
                OVER (PARTITION BY {{ list }}, k ORDER BY above + nth)
        ) ELSE 0 END AS first_hit
    FROM places
),

achieved AS (
    SELECT
        {{ list }}, k,
        least({{ dialect.fsum() }}(first_hit), 1) AS any_hit,
        {{ dialect.fsum() }}(hit) AS hits,
        {{ dialect.fsum() }}(gain / {{ discount('place', like) }}) AS gain,
        {{ dialect.fsum() }}(first_hit / place) AS reciprocal_rank,
        {{ dialect.fsum() }}(hit * hits_so_far / place) AS precisions
    FROM chances
    GROUP BY {{ list }}, k
),

ideal AS (
    SELECT
        {{ list }}, k,
        count(*) AS relevant,
        least(count(*), k) AS most_hits,
        {{ dialect.fsum() }}(relevance / {{ discount('ideal_place', like) }}){{ '' if like == 'dacrema' else ' FILTER (WHERE ideal_place <= k)' }} AS ideal_gain
    FROM {{ targets }} CROSS JOIN {{ cuts }}
    GROUP BY {{ list }}, k
)

SELECT
    {{ list }},
    k,
    coalesce({{ 'hits' if like == 'dacrema' else 'any_hit' }}, 0) AS hit_rate,
    coalesce(hits / {{ 'least(shown, k)' if by_length else 'k' }}, 0) AS {{ dialect.quoted('precision') }},
    coalesce(hits / {{ 'most_hits' if like in ('lenskit', 'mult-vae') else 'relevant' }}, 0) AS recall,
    coalesce(gain / {{ 'greatest(full_gain, ideal_gain)' if like == 'rectools' else 'ideal_gain' }}, 0) AS ndcg,
    coalesce(reciprocal_rank, 0) AS mrr,
    coalesce(precisions / {{ 'least(shown, most_hits)' if by_length else 'most_hits' if like in ('recbole', 'replay') else 'relevant' }}, 0) AS {{ dialect.quoted('map') }}
FROM ideal LEFT JOIN achieved USING ({{ list }}, k)
{% if by_length %}
LEFT JOIN (SELECT query_index, count(*) AS shown FROM {{ top }} GROUP BY query_index) AS lengths USING (query_index)
{% elif like == 'rectools' %}
INNER JOIN (
    SELECT k, {{ dialect.fsum() }}(1 / {{ discount('place', like) }}) AS full_gain
    FROM (SELECT k, {{ dialect.each_up_to('k') }} AS place FROM {{ cuts }}) AS full_places
    GROUP BY k
) AS full_lists USING (k)
{% endif %}
{% endmacro %}

{# From `standings.among_candidates`. Relevant items stand at their mean ranks, and any rank past the best
   possible is a pair in the wrong order. #}
{% macro auc(standings, sizes) %}
SELECT
    query_index,
    1 - (sum(above + (coalesce(equal, size - above) + 1) / 2) - count(*) * (count(*) + 1) / 2) {{ dialect.divided_by('count(*) * (size - count(*))') }} AS auc
FROM {{ standings }} AS standings INNER JOIN {{ sizes }} USING (query_index)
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

{# The cosines of all pairs of a list's items follow from the sum of their unit vectors, so no pair is formed. #}
{% macro diversity(top, features, cuts) %}
WITH vectors AS (
    SELECT item_id, feature, 1 / sqrt(count(*) OVER (PARTITION BY item_id)) AS weight FROM {{ features }}
),

sums AS (
    SELECT query_index, k, sum(weight) * sum(weight) AS squared_sum, sum(weight * weight) AS squares
    FROM {{ top }} INNER JOIN vectors USING (item_id) INNER JOIN {{ cuts }} ON place <= k
    GROUP BY query_index, k, feature
),

pairs AS (
    SELECT query_index, k, round(sum(squares)) AS items, {{ dialect.fsum() }}(squared_sum - squares) AS cosines
    FROM sums
    GROUP BY query_index, k
)

SELECT query_index, k, greatest(1 - cosines {{ dialect.divided_by('items * (items - 1)') }}, 0) AS diversity FROM pairs WHERE items > 1
{% endmacro %}

{# Of all lists at once. RecBole and Ferrari Dacrema divide by all items of the parts, and RecBole by its padding too. #}
{% macro coverage(top, train_items, labelled, cuts, like) %}
WITH shown AS (
    SELECT min(place) AS place
{% if like in ('recbole', 'rectools') %}
    FROM {{ top }} WHERE listed IS NOT NULL GROUP BY listed
{% elif like == 'dacrema' %}
    FROM {{ top }} SEMI JOIN ({{ items_of_parts(labelled) }}) AS items USING (item_id) GROUP BY item_id
{% else %}
    FROM {{ top }} SEMI JOIN {{ train_items }} USING (item_id) GROUP BY item_id
{% endif %}
)

SELECT k, count(*) FILTER (WHERE place <= k) / (
{% if like in ('recbole', 'dacrema') %}
    SELECT count(*){{ ' + 1' if like == 'recbole' else '' }} FROM ({{ items_of_parts(labelled) }}) AS items
{% else %}
    SELECT greatest(count(*), 1) FROM {{ train_items }}
{% endif %}
) AS coverage
FROM {{ cuts }} LEFT JOIN shown ON true
GROUP BY k
{% endmacro %}

{% macro items_of_parts(labelled) -%}
SELECT DISTINCT item_id FROM {{ labelled }} WHERE part IN ('train', 'validation', 'test')
{%- endmacro %}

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

{# `predicted` has each scored row's `rating` and `prediction`. #}
{% macro errors(predicted) %}
SELECT
    query_index,
    count(*) AS ratings,
    sqrt({{ dialect.fsum() }}((prediction - rating) * (prediction - rating)) / count(*)) AS rmse,
    {{ dialect.fsum() }}(abs(prediction - rating)) / count(*) AS mae
FROM {{ predicted }}
GROUP BY query_index
{% endmacro %}

{% macro joined(name, on) -%}
LEFT JOIN (
    {{ caller() | trim | indent(4) }}
) AS {{ name }} USING ({{ on }})
{%- endmacro %}

{# A row for each query and k, with the metrics of these `names`. A table that they do not need may be none. #}
{% macro figures(names, k, like, targets, grouped, standings, top, auc_standings, sizes, train_items, audiences, labelled, features, predicted) %}
WITH cuts AS (SELECT {{ dialect.unnest(dialect.list(k)) }} AS k)

SELECT *
FROM (
{% if standings is none %}
    SELECT DISTINCT query_index, k FROM {{ targets }} CROSS JOIN cuts
{% else %}
    {{ accuracy(standings, targets, 'cuts', like, grouped, top) | trim | indent(4) }}
{% endif %}
) AS accuracy
{% if 'auc' in names %}
{% call joined('areas', 'query_index') %}{{ auc(auc_standings, sizes) }}{% endcall +%}
{% endif %}
{% if audiences is not none %}
{% call joined('traits', 'query_index, k') %}{{ traits(top, train_items, audiences, 'cuts') }}{% endcall +%}
{% endif %}
{% if 'diversity' in names %}
{% call joined('diversities', 'query_index, k') %}{{ diversity(top, features, 'cuts') }}{% endcall +%}
{% endif %}
{% if 'coverage' in names %}
{% call joined('coverages', 'k') %}{{ coverage(top, train_items, labelled, 'cuts', like) }}{% endcall +%}
{% endif %}
{% if 'gini' in names %}
{% call joined('ginis', 'k') %}{{ gini(top, train_items, 'cuts') }}{% endcall +%}
{% endif %}
{% if predicted is not none %}
{% call joined('errors', 'query_index') %}{{ errors(predicted) }}{% endcall +%}
{% endif %}
{% endmacro %}

{# Sums of decimals do not depend on the order in which threads add them. #}
{% macro mean(value, large=false) -%}
CAST(sum(CAST({{ value }} AS DECIMAL({{ 30 if large else 18 }}, 15))) AS DOUBLE) / nullif(count({{ value }}), 0)
{%- endmacro %}

{# Each metric's mean over the queries. The errors of ratings are pooled over the rated rows. #}
{% macro means(figures, names) %}
SELECT
{% for name in names %}
{% if name in ('coverage', 'gini') %}
    max({{ name }}) AS {{ name }},
{% elif name == 'rmse' %}
    sqrt({{ dialect.fsum() }}(ratings * rmse * rmse) / sum(ratings)) AS rmse,
{% elif name == 'mae' %}
    {{ dialect.fsum() }}(ratings * mae) / sum(ratings) AS mae,
{% else %}
    {{ mean(name, name in ('popularity', 'hit_rate')) }} AS {{ name }},
{% endif %}
{% endfor %}
    k
FROM {{ figures }}
GROUP BY k
{% endmacro %}
