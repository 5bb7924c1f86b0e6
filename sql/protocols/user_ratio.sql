{# The last `test` share of each user's rows is test, and the `validation` share before it
   validation. Both are shares of all the user's rows, rounded as `rounding` says. #}
{% set users | keep('users') %}
{{ share.per_user(events, test, validation, rounding) }}
{% endset %}

WITH candidates AS (
    SELECT * FROM {{ events }} INNER JOIN {{ users }} USING (user_id)
)

{{ tail.hold_out('candidates', order.latest_first(ties), short_users) }}
