SELECT unnest(range(low, low + weight)) AS ticket, item_id FROM {{ catalogue }}
