{# Every row that was not dropped: by user, then in time order. #}
SELECT user_id, item_id
FROM {{ labelled }}
WHERE part <> 'dropped'
ORDER BY user_id, {{ order.by_time(ties) }}
