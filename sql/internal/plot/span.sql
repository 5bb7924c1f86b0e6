{# One row: the range of `x`, and its unit if it is clearly an epoch time. Dropped rows decide the
   unit only where nothing else does, since a time such as 0 is often why they were dropped. #}
SELECT
    min(x) AS first_x,
    max(x) AS last_x,
    coalesce(
        {{ clock.per_second("CASE WHEN part <> 'dropped' THEN x END" | sql) | indent(8) }},
        {{ clock.per_second('x' | sql) | indent(8) }}
    ) AS per_second
FROM {{ placed }}
