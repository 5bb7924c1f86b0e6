{# The placed rows, each with its `place`: how many bins of `width` lie between `start` and it.
   Whole times are subtracted exactly, because a float cannot tell nanoseconds apart. #}
SELECT
    user_id,
    user_key,
    part,
    CAST({% if whole %}{{ dialect.wide('x' | sql) }}{% else %}x{% endif %} - {{ start }} AS DOUBLE) / {{ width }} AS place
FROM {{ placed }}
