{# Another tool's context that histories may get wrong. `late` users have some after their first test
   row, and `shared` users have some that could be validation's or test's. #}
SELECT count(*) FILTER (WHERE late) AS late, count(*) FILTER (WHERE shared) AS shared
FROM (
    SELECT
        max(ts) FILTER (WHERE part = 'context') > min(ts) FILTER (WHERE part = 'test') AS late,
        count(DISTINCT part) = 3 AS shared
    FROM {{ labelled }}
    WHERE part IN ('validation', 'context', 'test')
    GROUP BY user_id
) AS users
