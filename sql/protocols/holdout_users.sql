{# Whole users leave train. The earliest floor(rows * fold_in) rows of each are context and the
   rest are scored; a user with no context row, though `fold_in` is above 0, is short. #}
{% set held | keep('held_users') %}
SELECT user_id, part, {{ share.of('size', fold_in, 'floor') }} AS context_size
FROM (
    {{ rank.held_ids(events, 'user', test, validation, by, seed) | indent(4) }}
) AS held
{% endset %}

SELECT
    pos,
    CASE
        WHEN {{ fold_in }} = 0 OR (context_size > 0 AND turn > context_size) THEN part
        ELSE concat(
            CASE WHEN part = 'validation' THEN 'validation_' ELSE '' END,
            CASE WHEN context_size = 0 THEN 'short_user' ELSE 'context' END
        )
    END AS outcome
FROM (
    SELECT
        pos, part, context_size,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ order.by_time(ties) }}) AS turn
    FROM {{ events }} INNER JOIN {{ held }} USING (user_id)
) AS turns
