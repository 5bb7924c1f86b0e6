{# Scores what each user did last: their last `n` rows are test, and the `validation` rows before them validation.

       user, item          ann tea   ann mug   ann pot      ann cup   bob tea
       n=1, validation=1   train     train     validation   test      short_user

   A user who would keep no train row is dropped, or with short_users='train' stays there whole. Rows that this
   does not return are train. `recency` is the time, then the tie rule; it, sessions and `eligible` are in shared/. #}
{% set held_rows %}{{ n }}{% if validation is used %} + {{ validation }}{% endif %}{% endset %}
-- Hold out each user's last rows.
WITH users AS (
    SELECT user_id, count(*) AS row_count
    FROM {{ events }}
    GROUP BY user_id
),

latest AS (
    SELECT
        pos, user_id,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }} DESC) AS row_rank
    FROM {{ events }}
    QUALIFY row_rank <= {{ held_rows }}
)

SELECT
    pos,
    CASE
        WHEN row_count <= {{ held_rows }} THEN 'short_user'
{% if validation is used %}
        WHEN row_rank > {{ n }} THEN 'validation'
{% endif %}
        ELSE 'test'
    END AS outcome
FROM latest INNER JOIN users USING (user_id)
{% if short_users == 'train' %}
WHERE row_count > {{ held_rows }}
{% endif %}
