{# The rows whose outcome differs between two runs of a step, and one of them. #}
SELECT count(*) AS size, min(CAST(user_id AS STRING)) AS user_id
FROM (
    SELECT pos
    FROM {{ one }} AS one FULL JOIN {{ other }} AS other USING (pos)
    WHERE one.outcome IS DISTINCT FROM other.outcome
) AS differing
INNER JOIN {{ events }} USING (pos)
