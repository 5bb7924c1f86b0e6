{# The last `test` share of each user's rows is test, and the `validation` share before it
   validation. Both are shares of all the user's rows, rounded as `rounding` says.

   Ranking is the slow part, so each user gets a time before which no row is held out: the later
   of two guesses that a count confirms. A wrong guess costs time, and changes no row. #}
{% set users | keep('users') %}
SELECT
    *,
{% for name, margin in [('near', '1.25'), ('far', '2')] %}
    last_ts - (last_ts - first_ts) * {{ margin | sql }} * (test_size + validation_size) / size AS {{ name | sql }}{% if not loop.last %},{% endif +%}
{% endfor %}
FROM (
    {{ share.per_user(events, test, validation, rounding, timed=true) | indent(4) }}
) AS counted
{% endset %}

{% set bounds | keep('bounds') %}
SELECT
    user_id,
    size,
    test_size,
    validation_size,
    CASE
        WHEN after_near >= test_size + validation_size THEN near
        WHEN after_far >= test_size + validation_size THEN far
        ELSE first_ts
    END AS since
FROM {{ users }} LEFT JOIN (
    SELECT user_id, count_if(CAST(ts AS DOUBLE) >= near) AS after_near, count(*) AS after_far
    FROM (
        {{ dialect.with_user(events, users, 'CAST(ts AS DOUBLE) >= far') | indent(8) }}
    ) AS late
    GROUP BY user_id
) AS confirmed USING (user_id)
{% endset %}

WITH candidates AS (
    {{ dialect.with_user(events, bounds, 'CAST(ts AS DOUBLE) >= since') | indent(4) }}
)

{{ tail.hold_out('candidates', order.latest_first(ties), short_users) }}
