{# user_key and item_key keep the original ids, so that ties and draws do not change. #}
SELECT entries.* REPLACE (users.index AS user_id, items.index AS item_id)
FROM {{ keys }} AS entries
LEFT JOIN {{ users }} AS users ON entries.user_id = users.id
LEFT JOIN {{ items }} AS items ON entries.item_id = items.id
