{# One line for each row of `part`, in input order: user, item, rating and, if the log has one, time.
   The names are RecBole's, since no other framework reads a header.
   A date becomes seconds since 1970, with every digit that it has.

   histories   target_id and history, for a further column. A row with no history gets no line. #}
{% set seconds = {
    'decimal': 'ts',
    'micros': 'CAST(ts AS DECIMAL(28, 0)) * 0.000001',
    'nanos': 'CAST(ts AS DECIMAL(28, 0)) * 0.000000001',
} %}
{% call rank.in_input_order('* EXCLUDE (pos)') %}
WITH lines AS (
    SELECT pos, user_id, item_id, ts{% if histories %}, row_number() OVER (ORDER BY pos) - 1 AS target_id{% endif +%}
    FROM {{ labelled }}
    WHERE part = {{ part }}
)

SELECT
    pos,
    user_id AS "user_id:token",
    item_id AS "item_id:token",
    rating AS "rating:float"
{%- if time.kind in seconds %},
    rtrim(rtrim(CAST({{ seconds[time.kind] | sql }} AS STRING), '0'), '.') AS "timestamp:float"
{%- elif time.kind != 'none' %},
    ts AS "timestamp:float"
{%- endif %}
{%- if histories %},
    array_to_string(history, ' ') AS "item_id_list:token_seq"
{%- endif +%}
FROM lines
INNER JOIN (SELECT pos, rating FROM {{ ratings }} WHERE part = {{ part }}) AS ratings USING (pos)
{% if histories %}
INNER JOIN {{ histories }} USING (target_id)
WHERE len(history) > 0
{% endif %}
{% endcall %}
