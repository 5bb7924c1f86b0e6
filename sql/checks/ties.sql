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

{# A task's `instant` is its `moment` less the position, so rows that share one have no order. A history must not
   end among such rows, and with per='target' no two queries may be numbered by them. #}
{% macro at_queries(labelled, scored, queries, visible, instant, per, drawn) %}
WITH firsts AS (
    SELECT user_id, {{ instant }} AS instant, query_key
    FROM {{ labelled }} INNER JOIN (SELECT pos, query_key FROM {{ queries }}) AS queries USING (pos)
),

rivals AS (
    SELECT * FROM firsts WHERE {{ per == 'target' }}
{% if not drawn %}
    UNION ALL
    SELECT user_id, {{ instant }}, query_key
    FROM {{ visible }} LEFT JOIN (SELECT pos, query_key FROM {{ scored }}) AS scored USING (pos)
{% endif %}
)

SELECT {{ refusal('min(CAST(user_id AS STRING))') }} AS problem
FROM firsts
SEMI JOIN rivals
    ON firsts.user_id = rivals.user_id AND firsts.instant = rivals.instant AND firsts.query_key IS DISTINCT FROM rivals.query_key
HAVING count(*) > 0
{% endmacro %}

{# For what shows the order of the `value`s within a history, or also `in_train`. #}
{% macro in_histories(visible, queries, instant, value, drawn, in_train) %}
SELECT {{ refusal('min(CAST(user_id AS STRING))') }} AS problem
FROM (
    SELECT user_id
    FROM {{ visible }}
    LEFT JOIN (SELECT user_id, max(moment) AS last_query FROM {{ queries }} GROUP BY user_id) AS users USING (user_id)
    WHERE {{ 'last_query IS NOT NULL' if drawn else 'moment < last_query' }}{{ " OR part = 'train'" if in_train else '' }}
    GROUP BY user_id, {{ instant }}
    HAVING min({{ value }}) < max({{ value }})
) AS tied
HAVING count(*) > 0
{% endmacro %}
