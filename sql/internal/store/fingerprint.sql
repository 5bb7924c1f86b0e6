{# For each part, a sum of its rows' hashes, which no order of the rows can change. Users publish
   fingerprints, so the result may never change. #}
SELECT
    part,
    count(*) AS size,
    CAST(sum({{ dialect.wide(draw.number('fingerprint', 0, draw.row_key('user_id', 'item_id') if encoded else draw.row_key())) }}) AS STRING) AS total
FROM {{ labelled }}
GROUP BY part
