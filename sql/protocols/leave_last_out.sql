{# Scores what each user did last, as most papers on next-item models do. Each user's last `n` rows are
   test, and the `validation` rows before them validation.

       user  item  ts  n=1         + validation=1
       ann   tea   1   train       train
       ann   mug   2   train       train
       ann   pot   3   train       validation
       ann   cup   7   test        test
       bob   tea   5   short_user  short_user

   A user who would keep no train row is dropped, or with short_users='train' stays there whole. Rows that
   this does not return are train. `recency` is the time, then the tie rule (shared/order.sql). Sessions and
   `eligible` are in shared/, and leave this rule as it is. #}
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
    QUALIFY row_rank <= {{ n }} + {{ validation }}
)

SELECT
    pos,
    CASE
        WHEN row_count <= {{ n }} + {{ validation }} THEN 'short_user'
{% if validation is used %}
        WHEN row_rank > {{ n }} THEN 'validation'
{% endif %}
        ELSE 'test'
    END AS outcome
FROM latest INNER JOIN users USING (user_id)
{% if short_users == 'train' %}
WHERE row_count > {{ n }} + {{ validation }}
{% endif %}
