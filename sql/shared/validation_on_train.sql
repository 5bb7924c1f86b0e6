{# What `validation_min_rows` adds to a time cut: validation's share is one of what train would keep,
   namely the rows before the test cut of the users who have that many there. #}
{% import "protocols/time_cut_options.sql" as time_cut %}
{% import "shared/order.sql" as order %}
-- Move validation's cut.
WITH earlier AS (
    SELECT ts
    FROM {{ events }} CROSS JOIN {{ cuts }}
    WHERE NOT ts {{ time_cut.after(boundary) }} test_cut
    QUALIFY count(*) OVER (PARTITION BY user_id) >= {{ validation_min_rows }}
),

ranked AS (
    {{ order.ranked('earlier', ['-ts']) }}
),

found AS (
    SELECT max(ts) AS validation_cut
    FROM ranked CROSS JOIN (SELECT count(*) AS row_count FROM earlier) AS counted
    WHERE row_rank = {{ time_cut.rows_in(validation, quantile) }}
)

SELECT test_cut, found.validation_cut FROM {{ cuts }} CROSS JOIN found
