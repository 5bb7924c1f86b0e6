{# The placed rows, each with its `place`: how many bins of `width` lie between `start` and it.
   Times are subtracted before they become floats, which cannot tell nanoseconds apart; in `wide`
   integers, which are slow, only if 64 bits might overflow. #}
SELECT
    user_id,
    user_key,
    part,
    CAST({% if wide %}{{ dialect.wide('x' | sql) }}{% else %}x{% endif %} - {{ start }} AS DOUBLE) / {{ width }} AS place
FROM {{ placed }}
