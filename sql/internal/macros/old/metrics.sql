{# Ranking metrics at each `k` with binary relevance, from the `top` and `scored` of lists.sql.
   `like` takes another tool's definitions; docs/evaluating.md sets them side by side. #}

{% macro names() %}hit_rate, "precision", recall, ndcg, mrr, "map"{% endmacro %}

{% macro gain(place, like) -%}
1 / log2({% if like == 'lenskit' %}greatest({{ place }}, 2){% else %}{{ place }} + 1{% endif %})
{%- endmacro %}

{# A row for each list and k. Where `scored` is `grouped` (groups.sql), a list is scored once in each
   segment, against that segment's rows. #}
{% macro per_list(top, scored, k, like=none, grouped=false) %}
{% set list = 'user_id, target_id, segment' if grouped else 'user_id, target_id' %}
WITH placed AS (
    SELECT {{ list }}, place, ROW_NUMBER() OVER (PARTITION BY {{ list }} ORDER BY place NULLS LAST) AS nth
    FROM (SELECT DISTINCT {{ list }}, item_id FROM {{ scored }}) AS relevant
    LEFT JOIN {{ top }} USING (user_id, target_id, item_id)
),

cuts AS (
    SELECT unnest([{{ k }}]) AS k
),

counted AS (
    SELECT
        {{ list }},
        k,
        count(*) AS relevant,
        least(count(*), k) AS reachable,
        count(*) FILTER (WHERE place <= k) AS hits,
        min(place) FILTER (WHERE place <= k) AS first_hit,
        fsum(nth / place) FILTER (WHERE place <= k) AS precisions,
        fsum({{ gain('place', like) }}) FILTER (WHERE place <= k) AS gain,
        fsum({{ gain('nth', like) }}) FILTER (WHERE nth <= k) AS ideal_gain
    FROM placed CROSS JOIN cuts
    GROUP BY {{ list }}, k
)

SELECT
    {{ list }},
    k,
    CAST(hits > 0 AS DOUBLE) AS hit_rate,
    coalesce(hits / {{ 'least(shown, k)' if like == 'lenskit' else 'k' }}, 0) AS "precision",
    hits / {{ 'reachable' if like in ('lenskit', 'mult-vae') else 'relevant' }} AS recall,
    coalesce(gain / {{ 'full_gain' if like == 'rectools' else 'ideal_gain' }}, 0) AS ndcg,
    coalesce(1 / first_hit, 0) AS mrr,
{% if like == 'lenskit' %}
    coalesce(precisions / least(shown, reachable), 0) AS "map"
{% else %}
    coalesce(precisions / {{ 'reachable' if like in ('recbole', 'replay') else 'relevant' }}, 0) AS "map"
{% endif %}
FROM counted
{% if like == 'lenskit' %}
LEFT JOIN (SELECT user_id, target_id, count(*) AS shown FROM {{ top }} GROUP BY ALL) AS lengths USING (user_id, target_id)
{% elif like == 'rectools' %}
INNER JOIN (
    SELECT k, fsum({{ gain('place', like) }}) AS full_gain FROM (SELECT k, unnest(range(k)) + 1 AS place FROM cuts) GROUP BY k
) AS full_lists USING (k)
{% endif %}
{% endmacro %}

{# Sums of decimals do not depend on the order in which threads add them. #}
{% macro mean(value) -%}
CAST(sum(CAST({{ value }} AS DECIMAL(18, 15))) AS DOUBLE) / count(*)
{%- endmacro %}

{# A row for each k: the means over all lists, and the coverage. #}
{% macro means(per_list, top, labelled, like=none) %}
WITH catalogue AS (
    SELECT item_id FROM {{ labelled }} WHERE part IN ('train'{{ ", 'validation', 'test'" if like == 'recbole' else '' }}) GROUP BY item_id
),

shown AS (
    SELECT min(place) AS place
    FROM {{ top }}{% if like not in ('recbole', 'rectools') %} SEMI JOIN catalogue USING (item_id){% endif +%}
    GROUP BY listed
),

means AS (
    SELECT
{% for metric in ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map'] %}
        {{ mean('"' ~ metric ~ '"') }} AS "{{ metric }}",
{% endfor %}
        k
    FROM {{ per_list }}
    GROUP BY k
)

SELECT
    k,
    {{ names() }},
    (SELECT count(*) FROM shown WHERE place <= k)
        / (SELECT greatest(count(*){{ ' + 1' if like == 'recbole' else '' }}, 1) FROM catalogue) AS coverage
FROM means
ORDER BY k
{% endmacro %}

{# For one k: by user, or in the order of the targets. #}
{% macro listing(per_list, k) %}
SELECT user_id, target_id, {{ names() }} FROM {{ per_list }} WHERE k = {{ k }} ORDER BY target_id, user_id
{% endmacro %}
