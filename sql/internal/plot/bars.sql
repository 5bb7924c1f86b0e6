{# How many rows each part has in each of `bins` bins. Rounding must not push the last row out. #}
SELECT
    part,
    least(CAST(floor(place) AS INTEGER), {{ bins }} - 1) AS bin,
    count(*) AS size,
    min(place) AS first_place,
    max(place) AS last_place
FROM {{ scaled }}
GROUP BY ALL
ORDER BY ALL
