{# How many ratings are missing or not finite, and how many of train's are 0 or less. #}
SELECT
    count(*) FILTER (WHERE NOT coalesce(isfinite(CAST(rating AS DOUBLE)), false)) AS missing,
    count(*) FILTER (WHERE part = 'train' AND rating <= 0) AS not_positive
FROM {{ ratings }}
