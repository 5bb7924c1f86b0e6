{# Many models can say nothing of a user or an item that train lacks. This drops the scored rows whose user,
   or else whose item, train does not know.

       user  item  ts  part     outcome    with history
       ann   tea   1   train    train      train
       ann   pot   2   context  context    cold_history
       ann   tea   3   test     test       test
       ann   cup   4   test     cold_item  cold_history
       bob   tea   5   test     cold_user  cold_user

   A user with context in their history is known too, but for validation only through its own context, since
   test's lies in its future. `users` and `items` say which of the two count. With `history`, a row of an
   unknown item is `cold_history` wherever it is, and then no history holds it, nor does it make its user
   known. #}
{% import "shared/known.sql" as histories %}
{# It looks at the flag's text, so that the macro file need not branch on it. #}
{% macro only_if(flag) %}{% if flag | trim != 'True' %}{{ flag }} AND {% endif %}{% endmacro %}
-- Drop the scored rows of users and items that the model does not know.
WITH known_items AS (
    SELECT item_id FROM {{ labelled }} WHERE part = 'train' GROUP BY item_id
),

known_users AS (
    SELECT
        user_id,
        {{ histories.knows_user("'validation'", 'early.pos IS NOT NULL', drawn_context) }}
            AS by_validation,
        {{ histories.knows_user("'test'", "part = 'context'", drawn_context) }}
            AS by_test
    FROM {{ labelled }} AS entries
    LEFT JOIN {{ validation_context }} AS early ON entries.pos = early.pos
{% if history %}
    LEFT JOIN known_items ON entries.item_id = known_items.item_id
    WHERE known_items.item_id IS NOT NULL OR (NOT {{ items }} AND part IN ('validation', 'test'))
{% endif %}
    GROUP BY user_id
),

judged AS (
    SELECT
        pos,
        CASE
{% if history %}
            WHEN known_items.item_id IS NULL AND ({{ items }} OR part NOT IN ('validation', 'test')) THEN 'cold_history'
            WHEN part NOT IN ('validation', 'test') THEN NULL
{% endif %}
            WHEN {{ only_if(users) }}NOT coalesce(CASE WHEN part = 'test' THEN by_test ELSE by_validation END, false)
                THEN 'cold_user'
            WHEN {{ only_if(items) }}known_items.item_id IS NULL THEN 'cold_item'
        END AS outcome
    FROM {{ labelled }} AS scored
    LEFT JOIN known_users ON scored.user_id = known_users.user_id
    LEFT JOIN known_items ON scored.item_id = known_items.item_id
    WHERE part {{ "<> 'train'" if history else "IN ('validation', 'test')" }}
)

SELECT pos, outcome FROM judged WHERE outcome IS NOT NULL
