{# Each scored row with no negatives yet, and the one md5 that all its draws follow from. #}
SELECT
    target_id,
    user_id,
    {{ draw.number('negatives', seed, sql('%s, occurrence', draw.row_key())) }} AS draw,
    [item_id][:0] AS negatives
FROM (
    SELECT
        *,
        row_number() OVER (ORDER BY pos) - 1 AS target_id,
        row_number() OVER (PARTITION BY user_id, item_id, time_key ORDER BY ts, rest, pos) - 1 AS occurrence
    FROM {{ labelled }}
    WHERE part = {{ part }}
) AS targets
