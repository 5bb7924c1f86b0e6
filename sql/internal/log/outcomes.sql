{# How many rows of a step have each outcome, and the first of them. #}
SELECT outcome, count(*) AS size, min(pos) AS first_pos FROM {{ step }} GROUP BY outcome ORDER BY outcome
