{# Each user's last `n` rows are test, and the `validation` rows before them validation. With
   `session`, whole sessions are counted, in the order of their last rows.

   Like every protocol, it returns pos and outcome for the rows that leave train. Ties follow
   shared/order.sql, and rows with a missing key are gone before it runs. #}
{% set units = events %}
{% if session is given %}
{% set units | keep('last_rows') %}
SELECT {{ order.columns(ties) }}
FROM {{ events }}
WHERE {{ tail.check_sessions(events, session) }}
QUALIFY {{ session }} IS NULL
    OR ROW_NUMBER() OVER (PARTITION BY user_id, session_id ORDER BY {{ order.latest_first(ties) }}) = 1
{% endset %}
{% endif %}

{% set held = sql('(%s + %s)', n, validation) if n is parameter else n + validation %}
{% set users | keep('users') %}
SELECT user_id, count(*) AS size, {{ dialect.nth_latest('ts' | sql, held) }} AS since
FROM {{ units }}
GROUP BY user_id
{% endset %}

WITH candidates AS (
    -- Only rows this late can be held out, so the rest are never ranked.
    {{ dialect.with_user(units, users, 'ts >= since', sql('*, %s AS test_size, %s AS validation_size', n, validation)) | indent(4) }}
),

held AS (
    {{ tail.hold_out('candidates', order.latest_first(ties), short_users, 'pos, user_id, session_id') | indent(4) }}
)

{% if session is maybe(none) %}
SELECT pos, outcome FROM held{% if session is parameter %} WHERE {{ session }} IS NULL
UNION ALL{% endif +%}
{% endif %}
{% if session is given %}
SELECT events.pos, outcome
FROM {{ events }} AS events INNER JOIN held USING (user_id, session_id)
WHERE {{ session }} IS NOT NULL
{% endif %}
