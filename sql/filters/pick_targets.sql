{# Scores fewer of each user's held-out rows: only the first or the last, only those with enough history to
   predict from, or a drawn share.

       user  item  ts  part   target='first'  target='last'  min_history=2
       ann   tea   1   train  train           train          train
       ann   mug   2   test   test            context        context
       ann   pot   3   test   after_target    context        test
       ann   cup   4   test   after_target    test           test
       bob   tea   5   test   test            test           no_target

   It works within each user and part. A target needs `min_history` earlier rows of its user that are not
   dropped, nor for validation test. Of those that have them, `share` keeps floor(rows * share) by a seeded
   draw, and `target` then all, the first or the last.

   Any other scored or context row is context if a target of its user follows, or with `share` if the user
   has one at all. Else it is dropped, and so is a target's copy that would be context (shared/copies.sql).
   With `drawn_context`, train and context rows count as earlier than
   any scored row. #}
{% import "shared/known.sql" as histories %}
{% import "shared/draw.sql" as draw %}

{% macro scored(labelled, moment) %}
-- The scored rows.
SELECT *, {{ moment }} AS moment
FROM {{ labelled }}
WHERE part IN ('validation', 'test')
{% endmacro %}

{% macro new_users(candidates, labelled, moment, min_history, drawn_context) %}
{% set earlier %}{{ moment }} < first_scored{% endset %}
-- The users who have too little history at their first scored row. All others have enough at each.
WITH starts AS (SELECT user_id, min(moment) AS first_scored FROM {{ candidates }} GROUP BY user_id)

SELECT user_id
FROM {{ labelled }} INNER JOIN starts USING (user_id)
GROUP BY user_id
HAVING count(
    CASE WHEN part <> 'dropped' AND {{ histories.known(earlier, drawn_context) }} THEN 1 END
) < {{ min_history }}
{% endmacro %}

{% macro with_history(candidates, labelled, new_users, recency, min_history, drawn_context) %}
-- Leave out the scored rows that come too early for such a user.
WITH timelines AS (
    SELECT
        pos,
        part,
        ROW_NUMBER() OVER (
            PARTITION BY user_id ORDER BY {% if drawn_context is used %}{{ histories.known('false', drawn_context) }} DESC, {% endif %}{{ recency }}
        ) AS row_rank,
        count(CASE WHEN part = 'test' THEN 1 END) OVER (
            PARTITION BY user_id ORDER BY {{ recency }}
        ) AS tests_so_far
    FROM {{ labelled }} SEMI JOIN {{ new_users }} USING (user_id)
    WHERE part <> 'dropped'
),

too_early AS (
    SELECT pos
    FROM timelines
    WHERE CASE WHEN part = 'test' THEN row_rank ELSE row_rank - tests_so_far END <= {{ min_history }}
)

SELECT * FROM {{ candidates }} ANTI JOIN too_early USING (pos)
{% endmacro %}

{% macro targets(candidates, keys, target, share, seed) %}
-- Those that stay scored.
WITH drawn AS (
    SELECT pos, user_id, item_id, ts, part, moment
    FROM {{ candidates }}
{% if share is not none %}
    QUALIFY ROW_NUMBER() OVER (
        PARTITION BY user_id, part
        ORDER BY {{ draw.number('pick', seed, draw.row_key(keys)) | indent(8) }}, moment
    ) <= count(*) OVER (PARTITION BY user_id, part) * {{ share }}
{% endif %}
)

SELECT pos, user_id, item_id, ts, moment
FROM drawn
{% if target != 'all' %}
QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id, part ORDER BY moment{{ ' DESC' if target == 'last' else '' }}) = 1
{% endif %}
{% endmacro %}

{% macro outcomes(labelled, targets, moment, share, drawn_context, copies) %}
-- What becomes of the other held-out rows.
WITH ends AS (SELECT user_id, max(moment) AS last_target FROM {{ targets }} GROUP BY user_id),

judged AS (
    SELECT
        pos,
        part,
{% if copies == 'drop' %}
        is_copy,
{% endif %}
        CASE
            WHEN last_target IS NULL THEN 'no_target'
            WHEN {{ moment }} < last_target{% if share is used %} OR {{ share }} IS NOT NULL{% endif %} THEN 'context'
{% if drawn_context is used %}
            WHEN {{ histories.known('false', drawn_context) }} THEN 'context'
{% endif %}
            ELSE 'after_target'
        END AS outcome
    FROM {{ labelled }}
    LEFT JOIN ends USING (user_id)
{% if copies == 'drop' %}
    LEFT JOIN (SELECT DISTINCT user_id, item_id, ts, true AS is_copy FROM {{ targets }}) AS answers USING (user_id, item_id, ts)
{% endif %}
    ANTI JOIN {{ targets }} USING (pos)
    WHERE part IN ('validation', 'test', 'context')
)

{% if copies == 'drop' %}
SELECT pos, CASE WHEN is_copy AND outcome = 'context' THEN 'duplicate' ELSE outcome END AS outcome
FROM judged
WHERE outcome <> part OR is_copy
{% else %}
SELECT pos, outcome FROM judged WHERE outcome <> part
{% endif %}
{% endmacro %}
