{# Ranking metrics at `k` with binary relevance; docs/evaluating.md has the formulas. A list belongs
   to a user, or with `per_target` to one scored row. An item that a list repeats counts once, at
   its best place, and equal scores go by item id. The last columns count what deserves a warning. #}
{% set user_text %}CAST({{ keys.user }} AS STRING){% endset %}
{% set item_text %}CAST({{ keys.item }} AS STRING){% endset %}
WITH relevant AS (
    SELECT DISTINCT user_text, target_id, item_text FROM {{ scored }}
),

{% if exclude_seen %}
ordered AS (
{% if timelines %}
    SELECT pos, row_rank FROM {{ timelines }}
{% else %}
    SELECT pos, CASE WHEN part IN ('train', 'context') THEN 0 ELSE 1 END AS row_rank FROM {{ labelled }}
{% endif %}
),

first_met AS (
    SELECT {{ user_text }} AS user_text, {{ item_text }} AS item_text, min(CASE WHEN part = 'train' THEN 0 ELSE row_rank END) AS met
    FROM {{ labelled }} INNER JOIN (SELECT pos, row_rank FROM ordered) AS ordered USING (pos)
    GROUP BY ALL
),

asked AS (
    SELECT user_text, target_id, min(row_rank) AS row_rank FROM {{ scored }} INNER JOIN ordered USING (pos) GROUP BY ALL
),

{% endif %}
offered AS (
    SELECT user_text, target_id, item_text, min(item_id) AS item_id, min(cost) AS cost
    FROM {{ lists }} SEMI JOIN relevant USING (user_text, target_id)
{% if exclude_seen %}
    INNER JOIN asked USING (user_text, target_id)
    LEFT JOIN first_met USING (user_text, item_text)
    WHERE met IS NULL OR met >= row_rank
{% endif %}
    GROUP BY user_text, target_id, item_text
),

top AS (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY user_text, target_id ORDER BY cost, item_id) AS place
    FROM offered
    QUALIFY place <= {{ k }}
),

placed AS (
    SELECT
        user_text, target_id, place,
        ROW_NUMBER() OVER (PARTITION BY user_text, target_id ORDER BY place NULLS LAST) AS nth
    FROM relevant LEFT JOIN top USING (user_text, target_id, item_text)
),

per_list AS (
    SELECT
        least(count(place), 1) AS hit_rate,
        count(place) / {{ k }} AS precision,
        count(place) / count(*) AS recall,
        coalesce(fsum(1 / log2(place + 1)), 0) / fsum(1 / log2(nth + 1)) FILTER (WHERE nth <= {{ k }}) AS ndcg,
        coalesce(1 / min(place), 0) AS mrr,
        coalesce(fsum(nth / place), 0) / count(*) AS map
    FROM placed
    GROUP BY user_text, target_id
),

given AS (
    SELECT count(*) > 1 AND min(cost) = max(cost) AS flat
    FROM {{ lists }} SEMI JOIN relevant USING (user_text, target_id)
    GROUP BY user_text, target_id
),

catalogue AS (
    SELECT DISTINCT {{ item_text }} AS item_text FROM {{ labelled }} WHERE part = 'train'
)

-- Sums of decimals do not depend on the order in which threads add them.
SELECT
{% for metric in ['hit_rate', 'precision', 'recall', 'ndcg', 'mrr', 'map'] %}
    CAST(sum(CAST("{{ metric }}" AS DECIMAL(18, 15))) AS DOUBLE) / count(*) AS "{{ metric }}",
{% endfor %}
    (SELECT count(*) FILTER (WHERE item_text IN (SELECT item_text FROM top)) / greatest(count(*), 1) FROM catalogue) AS coverage,
    count(*) AS expected_lists,
    (SELECT count(*) FROM given) AS given_lists,
    (SELECT count(*) FILTER (WHERE flat) FROM given) AS flat_lists,
    (SELECT count(*) FROM relevant SEMI JOIN {{ lists }} USING (user_text, target_id, item_text)) AS listed_targets
FROM per_list
