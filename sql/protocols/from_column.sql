{# Makes a split of a log that is labelled already, by a macro, by dbt or by a rule of the user's own.

       user  item  ts  label    reason  outcome
       ann   tea   1   train            train
       ann   mug   2   context          context
       ann   pot   3   test             test
       bob   tea   4   dropped  k_core  k_core
       bob   mug   5   dropped          given

   Each row's part comes from the log's own column `label`, and a dropped row's reason from `reason`. `said`
   is what a protocol assigned before any filter: the macros' struct, or a column as in outcomes.parquet. Either of these two may be
   absent. The steps run in the order of this file. #}
{% import "internal/outcomes.sql" as outcomes %}

{% macro given(events, has_reason, has_assigned, in_struct=false) %}
-- Each row's keys, with its labels as text.
SELECT
    pos,
    user_id,
    ts,
    lower(trim(CAST(label AS STRING))) AS part,
    nullif(trim(CAST({{ 'reason' if has_reason else 'NULL' }} AS STRING)), '') AS reason,
    nullif(trim(CAST({{ 'said.assigned' if in_struct else 'said' if has_assigned else 'NULL' }} AS STRING)), '') AS said
FROM {{ events }}
{% endmacro %}

{# With no `said`, a reason tells a row that cleaning removed, and time tells what was validation's. #}
{% macro stated(given, has_assigned, cleaning) %}
-- The outcome of each row that is not train, and what the protocol assigned: NULL if cleaning removed it.
WITH taken AS (
    SELECT *, CASE WHEN part = 'dropped' THEN coalesce(reason, 'given') ELSE part END AS outcome
    FROM {{ given }}
    WHERE part <> 'train'
{% if has_assigned %}
)

SELECT pos, outcome, said AS assigned FROM taken
{% else %}
),

tuning AS (SELECT max(ts) AS validation_end FROM {{ given }} WHERE part = 'validation'),

early AS ({{ outcomes.likely_validation_context(given) | trim | indent(4) }})

SELECT
    taken.pos,
    outcome,
    CASE
        WHEN outcome IN ({{ cleaning }}) THEN NULL
        WHEN validation_end IS NULL THEN outcome
        WHEN early.pos IS NOT NULL THEN 'validation_context'
        WHEN outcome = 'gap' AND ts <= validation_end THEN 'validation_gap'
        ELSE outcome
    END AS assigned
FROM taken CROSS JOIN tuning LEFT JOIN early ON taken.pos = early.pos
{% endif %}
{% endmacro %}
