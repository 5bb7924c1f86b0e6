{# A Spark DataFrame has no input order, so a result counts only if no order of the ties changes it. #}

{% macro refusal(user) -%}
concat(
    'User ', {{ user }}, ' has rows at one time, and their order decides the result, but a Spark DataFrame has no ',
    'input order. Pass ties=', chr(39), 'hash', chr(39), ', or tie columns that tell those rows apart.'
)
{%- endmacro %}

{# A rule runs under two opposite orders, which must agree. #}
{% macro probe(backward, session) -%}
{% set sign = '~' if backward else '' %}
{% if session %}{{ sign }}xxhash64(session_id), {% endif %}{{ sign }}pos
{%- endmacro %}

{% macro agree(events, one, other) %}
SELECT {{ refusal('min(CAST(user_id AS STRING))') }} AS problem
FROM (
    SELECT pos
    FROM {{ one }} AS one FULL JOIN {{ other }} AS other USING (pos)
    WHERE one.outcome IS DISTINCT FROM other.outcome
) AS differing
INNER JOIN {{ events }} USING (pos)
HAVING count(*) > 0
{% endmacro %}

{# Two opposite orders can both miss a repeat that a third would make: a tied row, whose item the
   user also has at that moment or one next to it. #}
{% macro repeats(events, ties) %}
WITH moments AS (
    SELECT
        user_id, item_id,
        DENSE_RANK() OVER (PARTITION BY user_id ORDER BY ts{{ ', tie' if ties == 'columns' else '' }}) AS moment
    FROM {{ events }}
),

neighbours AS (
    SELECT
        user_id,
        count(*) OVER (PARTITION BY user_id, moment) AS tied_rows,
        count(*) OVER (PARTITION BY user_id, item_id ORDER BY moment RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS alike_rows
    FROM moments
)

SELECT {{ refusal('min(CAST(user_id AS STRING))') }} AS problem
FROM neighbours
WHERE tied_rows > 1 AND alike_rows > 1
HAVING count(*) > 0
{% endmacro %}
