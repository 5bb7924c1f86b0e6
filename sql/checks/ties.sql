{# Where `ties` is unset, the input's order decides among a user's rows at one time. These checks refuse the
   orders that say nothing of time. A step `tied` holds the rows whose order decided something. #}
{% import "internal/shortcuts.sql" as shortcuts %}

{# Of rows with an `outcome`, those at a time at which their user has different items in different parts. #}
{% macro at_one_time(source) -%}
SELECT *
FROM {{ source }} INNER JOIN (
    SELECT user_id, ts, bool_or(outcome = 'test') AS decides_test
    FROM {{ source }}
    GROUP BY user_id, ts
    HAVING min(outcome) < max(outcome) AND min(item_id) < max(item_id) AND bool_or(outcome IN ('validation', 'test'))
) AS mixed USING (user_id, ts)
{%- endmacro %}

{% macro parted(cleaned, outcomes) %}
-- The rows at one time that a protocol has parted.
WITH beside AS (
    SELECT pos, user_id, item_id, ts, coalesce(outcome, 'train') AS outcome
    FROM {{ cleaned }} LEFT JOIN {{ outcomes }} USING (pos)
)

{{ at_one_time('beside') }}
{% endmacro %}

{% macro among_candidates(candidates, targets, outcomes) %}
-- The rows at one time that pick_targets has parted.
WITH judged AS (
    SELECT pos, user_id, item_id, ts, coalesce(outcome, part) AS outcome
    FROM {{ candidates }} SEMI JOIN {{ targets }} USING (user_id, ts) LEFT JOIN {{ outcomes }} USING (pos)
)

{{ at_one_time('judged') }}
{% endmacro %}

{% macro among_repeats(events_with_rest) %}
-- The users with different rows at one time, one of which is a repeat in some order of them.
WITH moments AS (
    SELECT user_id, item_id, rest, DENSE_RANK() OVER (PARTITION BY user_id ORDER BY ts) AS moment
    FROM {{ shortcuts.unless_rising(events_with_rest) }}
)

SELECT user_id
FROM moments
WINDOW at_once AS (PARTITION BY user_id, moment)
QUALIFY (min((item_id, rest)) OVER at_once < max((item_id, rest)) OVER at_once)
    AND count(*) OVER (PARTITION BY user_id, item_id ORDER BY moment RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) > 1
{% endmacro %}

{# A log runs newest first if no user's time ever rises, and times fall at least three times. #}
{% macro newest_first(whole_log, tied) %}
{% set suspect %}EXISTS (FROM {{ tied }}) AND NOT {{ shortcuts.rises_early(whole_log) }}{% endset %}
SELECT concat(
    'The log runs newest first, and the order of rows at one time decides the result, as for user ',
    (SELECT min(CAST(user_id AS STRING)) FROM {{ tied }}), '. Read it with ties=''reversed''',
    ', or with ties=''input'' if among equal times a later row is later.'
) AS problem
FROM (
    SELECT ts, lag(ts) OVER (PARTITION BY user_id ORDER BY pos) AS previous
    FROM {{ shortcuts.only_if(whole_log, suspect) }}
) AS steps
HAVING count_if(ts > previous) = 0 AND count_if(ts < previous) >= 3
{% endmacro %}

{# Tied rows stand in the catalogue's order if 99% rise by item id, or 99% fall. That is refused where ties
   decide at least 30, and over a third, of the rows of `all_cases`. #}
{% macro catalogue_order(tied, decided, all_cases, what) -%}
WITH steps AS (
    SELECT item_id, lag(item_id) OVER (PARTITION BY user_id, ts ORDER BY pos) AS previous FROM {{ tied }}
),

suspect AS (
    SELECT ({{ decided }}) AS decided
    FROM steps
    WHERE item_id <> previous
    HAVING
        ({{ decided }}) >= 30
        AND greatest(count_if(item_id > previous), count_if(item_id < previous)) >= 0.99 * greatest(count(*), 1)
)

SELECT concat(
    'Rows at one time are sorted by item id, and their order decides {{ what[0] }} of ', decided, ' of ', cases,
    ' {{ what[1] }}, so a model could learn the sorting. Read the log with ties=''hash'', or with ties=''input''',
    ' to match papers that kept this order.{{ " If such rows are baskets, keep them whole with the protocol''s session." if what[1] == 'users' else '' }}'
) AS problem
FROM suspect CROSS JOIN (SELECT count(*) AS cases FROM ({{ all_cases }}) AS all_cases) AS counted
WHERE 3 * decided > cases
{%- endmacro %}

{% macro decided_users(tied) %}SELECT count(DISTINCT user_id) FROM {{ tied }} WHERE decides_test{% endmacro %}

{% macro at_boundaries(whole_log, tied, outcomes) %}
{% set users -%}
SELECT DISTINCT user_id FROM {{ shortcuts.only_if(whole_log, 'EXISTS (FROM suspect)') }}
INNER JOIN {{ outcomes }} USING (pos) WHERE outcome = 'test'
{%- endset %}
{{ catalogue_order(tied, decided_users(tied), users, ['the test rows', 'users']) }}
{% endmacro %}

{% macro at_targets(tied, candidates) %}
{% set users %}SELECT DISTINCT user_id FROM {{ candidates }} WHERE part = 'test'{% endset %}
{{ catalogue_order(tied, decided_users(tied), users, ['the test rows', 'users']) }}
{% endmacro %}

{# For a task that goes by target. `decides` counts the queries whose last history row a tied row is. #}
{% macro in_histories_order(tied, queries) %}
{% set decided %}SELECT sum(CAST(decides AS BIGINT)) FROM {{ tied }}{% endset %}
{% set cases %}SELECT 1 FROM {{ queries }}{% endset %}
{{ catalogue_order(tied, decided, cases, ['the last history row', 'queries']) }}
{% endmacro %}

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

others AS (
    SELECT * FROM firsts WHERE {{ per == 'target' }}
{% if not drawn %}
    UNION ALL
    SELECT user_id, {{ instant }}, query_key
    FROM {{ visible }} LEFT JOIN (SELECT pos, query_key FROM {{ scored }}) AS scored USING (pos)
{% endif %}
)

SELECT {{ refusal('min(CAST(user_id AS STRING))') }} AS problem
FROM firsts
SEMI JOIN others
    ON firsts.user_id = others.user_id AND firsts.instant = others.instant AND firsts.query_key IS DISTINCT FROM others.query_key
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
