SELECT * FROM {{ catalog }}.{{ schema }}.{{ table }}
