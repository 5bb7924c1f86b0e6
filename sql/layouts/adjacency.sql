{# One line for each user of `part`: the user, then the item of each of their rows, in input order. #}
SELECT user_id, string_agg(CAST(item_id AS STRING), ' ' ORDER BY pos) AS items
FROM {{ labelled }}
WHERE part = {{ part }}
GROUP BY user_id
ORDER BY user_id
