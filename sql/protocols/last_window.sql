{# Scores each user's last stretch of time, such as their last day. Rows less than `duration` before the
   user's last row are test, and those in the `validation_duration` before that validation.

       user  item  ts  duration=5  + validation_duration=1
       ann   tea   1   train       train
       ann   mug   2   train       validation
       ann   pot   3   test        test
       ann   cup   7   test        test
       bob   tea   5   short_user  short_user

   Rows at one time stay together. A user who would keep no train row is dropped, or with
   short_users='train' stays there whole. #}
-- Hold out each user's last stretch of time.
WITH users AS (
    SELECT
        user_id,
        min(ts) AS first_ts,
{% if validation_duration is used %}
        max(ts) - {{ duration }} AS test_after,
{% endif %}
        max(ts) - {{ duration }}{% if validation_duration is used %} - {{ validation_duration }}{% endif %} AS train_end
    FROM {{ events }}
    GROUP BY user_id
)

SELECT
    pos,
    CASE
        WHEN first_ts > train_end THEN 'short_user'
{% if validation_duration is used %}
        WHEN ts <= test_after THEN 'validation'
{% endif %}
        ELSE 'test'
    END AS outcome
FROM {{ events }} INNER JOIN users USING (user_id)
WHERE ts > train_end
{% if short_users == 'train' %}
    AND first_ts <= train_end
{% endif %}
