{# cleaning/k_core.sql on train alone, so that no held-out row decides what a model is trained on.

       user  item  ts  part   min_user_rows=2
       ann   tea   1   train  train
       ann   mug   2   train  train
       bob   tea   3   train  context
       cat   jam   4   train  train_k_core
       bob   mug   5   test   test

   A row that it removes becomes context if its item stays in train and its user is scored. Scored rows
   stay. #}

{% macro train(labelled) %}
-- The rows of train.
SELECT pos, user_id, item_id FROM {{ labelled }} WHERE part = 'train'
{% endmacro %}

{% macro outcomes(events, labelled, outcomes) %}
-- Keep as context what a model can use of the removed rows.
WITH items AS (SELECT DISTINCT item_id AS kept_item FROM {{ events }} ANTI JOIN {{ outcomes }} USING (pos)),

users AS (SELECT DISTINCT user_id AS scored_user FROM {{ labelled }} WHERE part IN ('validation', 'test'))

SELECT pos, CASE WHEN kept_item IS NOT NULL AND scored_user IS NOT NULL THEN 'context' ELSE 'train_k_core' END AS outcome
FROM {{ events }}
INNER JOIN {{ outcomes }} USING (pos)
LEFT JOIN items ON item_id = kept_item
LEFT JOIN users ON user_id = scored_user
{% endmacro %}
