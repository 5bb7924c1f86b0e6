{# The rows with indexes in place of their ids. A missing id stays missing. #}
SELECT source.* REPLACE (users.index AS {{ names[keys.user] }}, items.index AS {{ names[keys.item] }})
FROM {{ rows.view }} AS source
LEFT JOIN {{ users }} AS users ON source.{{ names[keys.user] }} = users.id
LEFT JOIN {{ items }} AS items ON source.{{ names[keys.item] }} = items.id
