{# Narrows down which rows are scored, for each user and part. A target needs `min_history` earlier rows
   of its user that are not dropped, nor for validation test. Of those that have them, `share` keeps
   floor(rows * share) by a seeded draw, and `target` then all, the first or the last.

   Any other scored or context row is context if a target of its user follows, or with `share` if the
   user has one at all. Else it is dropped. With `drawn_context`, train and context rows count as
   earlier than any scored row. #}
{% import "shared/known.sql" as histories %}
{% import "shared/draw.sql" as draw %}

{% macro candidates(labelled, recency, keys, min_history, share, seed, drawn_context) %}
-- The scored rows that have enough history.
WITH timelines AS (
    SELECT
        *,
        ROW_NUMBER() OVER (
            PARTITION BY user_id ORDER BY {% if drawn_context %}{{ histories.known(none, true) }} DESC, {% endif %}{{ recency }}
        ) AS row_rank,
        count(CASE WHEN part = 'test' THEN 1 END) OVER (
            PARTITION BY user_id ORDER BY {{ recency }}
        ) AS tests_so_far
    FROM {{ labelled }}
    WHERE part <> 'dropped' AND user_id IN (SELECT user_id FROM {{ labelled }} WHERE part IN ('validation', 'test'))
)

SELECT pos, user_id, part, row_rank
FROM timelines
WHERE (part = 'test' AND row_rank > {{ min_history }}) OR (part = 'validation' AND row_rank - tests_so_far > {{ min_history }})
{% if share is not none %}
QUALIFY ROW_NUMBER() OVER (
    PARTITION BY user_id, part
    ORDER BY {{ draw.number('pick', seed, draw.row_key(keys)) | indent(4) }}, row_rank
) <= count(*) OVER (PARTITION BY user_id, part) * {{ share }}
{% endif %}
{% endmacro %}

{% macro targets(candidates, target) %}
-- Those that stay scored.
SELECT pos
FROM {{ candidates }}
{% if target != 'all' %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY row_rank{{ ' DESC' if target == 'last' else '' }}) = 1
{% endif %}
{% endmacro %}

{% macro outcomes(labelled, targets, recency, share, drawn_context) %}
-- What becomes of the other held-out rows.
WITH held AS (
    SELECT
        pos, part, is_target,
        bool_or(is_target IS NOT NULL) OVER (PARTITION BY user_id) AS has_target,
        bool_or(is_target IS NOT NULL) OVER (
            PARTITION BY user_id ORDER BY {{ recency }} DESC
        ) AS precedes
    FROM {{ labelled }} LEFT JOIN (SELECT pos, true AS is_target FROM {{ targets }}) AS picked USING (pos)
    WHERE part IN ('validation', 'test', 'context')
),

judged AS (
    SELECT
        pos,
        part,
        CASE
            WHEN NOT has_target THEN 'no_target'
            WHEN precedes{% if share is used %} OR {{ share }} IS NOT NULL{% endif %} THEN 'context'
{% if drawn_context %}
            WHEN {{ histories.known(none, true) }} THEN 'context'
{% endif %}
            ELSE 'after_target'
        END AS outcome
    FROM held
    WHERE is_target IS NULL
)

SELECT pos, outcome FROM judged WHERE outcome <> part
{% endmacro %}
