{# Whole items leave train: every row of a held-out item is scored. #}
{% set held | keep('held_items') %}
{{ rank.held_ids(events, 'item', test, validation, by, seed) }}
{% endset %}

SELECT pos, part AS outcome
FROM {{ events }} INNER JOIN {{ held }} USING (item_id)
