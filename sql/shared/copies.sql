{# What copies='drop' adds to a protocol. A copy of a row has its user, item and time, as when an event was
   delivered twice. A model that saw the copy of a scored row would know the answer.

       user  item  ts  leave_last_out  with copies='drop'
       ann   tea   1   train           train
       ann   mug   2   train           duplicate
       ann   mug   2   test            test
       bob   tea   3   train           short_user
       bob   tea   3   test            short_user

   Copies within one scored part all stay, and so do those of a row that is not scored. #}

{% macro duplicates(cleaned, outcomes, validated) %}
-- The copies of a scored row that are in train, context or an earlier part.
WITH scored AS (
    SELECT user_id, item_id, ts, bool_or(outcome = 'test') AS in_test
    FROM {{ cleaned }} INNER JOIN {{ outcomes }} USING (pos)
    WHERE outcome IN ('validation', 'test')
    GROUP BY user_id, item_id, ts
)

SELECT
    pos, user_id,
    {%+ if validated is used %}CASE WHEN in_test OR outcome = 'context' THEN 'duplicate' ELSE 'validation_duplicate' END{% else %}'duplicate'{% endif %} AS outcome
FROM {{ cleaned }} INNER JOIN scored USING (user_id, item_id, ts) LEFT JOIN {{ outcomes }} USING (pos)
WHERE outcome IS NULL OR outcome = 'context'
{% if validated is used %}
    OR outcome = 'validation_context' OR (in_test AND outcome LIKE 'validation%')
{% endif %}
{% endmacro %}

{% macro dropped(outcomes, duplicates) %}
-- Drop those copies.
SELECT pos, outcome FROM {{ outcomes }} ANTI JOIN {{ duplicates }} USING (pos)
UNION ALL
SELECT pos, outcome FROM {{ duplicates }}
{% endmacro %}

{# The rows of the users who lost a copy, and now have no row whose `outcome` meets the condition. #}
{% macro left_without(whole_log, outcomes, duplicates, condition) -%}
SELECT pos, user_id, outcome
FROM {{ whole_log }} SEMI JOIN {{ duplicates }} USING (user_id) LEFT JOIN {{ outcomes }} USING (pos)
QUALIFY count(CASE WHEN {{ condition }} THEN 1 END) OVER (PARTITION BY user_id) = 0
{%- endmacro %}

{% macro no_train(whole_log, outcomes, duplicates) %}
-- Drop the users whom that leaves no train row.
WITH short AS (
    {{ left_without(whole_log, outcomes, duplicates, 'outcome IS NULL') | indent(4) }}
)

SELECT pos, outcome FROM {{ outcomes }} ANTI JOIN short USING (pos)
UNION ALL
SELECT pos, 'short_user' AS outcome FROM short
{% endmacro %}

{% macro back_to_train(whole_log, outcomes, duplicates) %}
-- The users whom that leaves no train row stay in train whole.
WITH short AS (
    {{ left_without(whole_log, outcomes, duplicates, 'outcome IS NULL') | indent(4) }}
)

SELECT pos, outcome FROM {{ outcomes }} ANTI JOIN short USING (pos)
{% endmacro %}

{% macro no_fold_in(whole_log, outcomes, duplicates, held) %}
-- Drop the users whom that leaves no context.
WITH short AS (
    {{ left_without(whole_log, outcomes, duplicates, "outcome LIKE '%context'") | indent(4) }}
)

SELECT pos, outcome FROM {{ outcomes }} ANTI JOIN short USING (pos)
UNION ALL
SELECT pos, CASE WHEN users.outcome = 'test' THEN 'short_user' ELSE 'validation_short_user' END AS outcome
FROM short INNER JOIN {{ held }} AS users USING (user_id)
{% endmacro %}
