{# Rows less than `duration` before the user's last row are test, and those in the
   `validation_duration` before that validation. Rows at one time stay together. #}
{% set users | keep('users') %}
SELECT
    user_id,
    min(ts) AS first_ts,
    max(ts) - {{ duration }} AS test_after,
    max(ts) - {{ duration }} - coalesce({{ validation_duration }}, 0) AS held_after
FROM {{ events }}
GROUP BY user_id
{% endset %}

SELECT
    pos,
    CASE
        WHEN first_ts > held_after THEN 'short_user'
        WHEN ts > test_after THEN 'test'
        ELSE 'validation'
    END AS outcome
FROM (
    {{ dialect.with_user(events, users, 'ts > held_after') | indent(4) }}
) AS latest
WHERE first_ts <= held_after OR {{ short_users }} = 'drop'
