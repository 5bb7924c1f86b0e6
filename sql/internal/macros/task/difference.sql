{% set metric = [{'column': 'value', 'kind': 'mean'}] %}
-- Comparing two models.

-- The 97.5% quantile of Student's t. From 5 degrees of freedom on it is Fisher's expansion, which is within 0.001.
{{ create }} sqlsplit_t_quantile(freedom) AS if(
    freedom < 5, [12.706205, 4.302653, 3.182446, 2.776445][freedom],
    1.959964 + 2.372271 / freedom + 2.822499 / freedom ^ 2 + 2.555850 / freedom ^ 3 + 1.589534 / freedom ^ 4
);

{{ create }} sqlsplit_difference(candidate_table, incumbent_table, _metric, _k) AS TABLE
WITH stacked AS (
    SELECT 0 AS model, * FROM (SELECT task, user_id, query_index, k, COLUMNS(lambda c: c = _metric) AS value FROM query_table(candidate_table))
    UNION ALL
    SELECT 1, task, user_id, query_index, k, COLUMNS(lambda c: c = _metric) FROM query_table(incumbent_table)
),
scores AS (SELECT *, 0 AS segment FROM stacked WHERE k = _k),
{{ cte('per_user', 'comparison/figures.per_user', scores='scores', metrics=metric) }},
{{ cte('variances', 'comparison/figures.variances', per_user='per_user', metrics=metric, against=none) }},
means AS (
    SELECT favg(value) FILTER (model = 0) AS candidate, favg(value) FILTER (model = 1) AS incumbent, sqlsplit_require(CASE
        WHEN count(*) = 0 AND EXISTS (FROM stacked) THEN concat('The scores have no row with k = ', _k, '.')
        WHEN EXISTS (SELECT 1 FROM scores GROUP BY task, user_id, query_index HAVING 2 * sum(model) <> count(*))
            THEN 'The two models were scored on different tasks or queries, or with another like. Score both on the same tasks.'
    END) AS passed
    FROM scores
)
SELECT
    candidate, incumbent, candidate - incumbent AS difference,
    difference - sqlsplit_t_quantile(value.users - 1) * sqrt(value.variance) AS difference_low,
    difference + sqlsplit_t_quantile(value.users - 1) * sqrt(value.variance) AS difference_high,
    value.users AS users
FROM means LEFT JOIN (FROM variances WHERE model < other) ON true
WHERE passed;
