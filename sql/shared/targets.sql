{# Picks which of a user's rows in a held-out window are scored.

   windows   the rows that leave train. Those whose `period` is 'test' or 'validation' are in a
             window; for the others it is their outcome already.
   Rows before the target become context, and rows after it are dropped. In validation's window
   both carry its name, so that a refit can return them to train. #}
{% macro choose(windows, target, ties, seed) -%}
{% set windows = windows | sql %}
{% if target is maybe('all') %}
SELECT pos, period AS outcome FROM {{ windows }}{% if target is parameter %} WHERE {{ target }} = 'all'
UNION ALL{% endif +%}
{% endif %}
{% if target is maybe('first', 'last', 'random') %}
SELECT
    pos,
    CASE
        WHEN period NOT IN ('test', 'validation') OR turn = chosen THEN period
        ELSE concat(
            CASE WHEN period = 'validation' THEN 'validation_' ELSE '' END,
            CASE WHEN turn < chosen THEN 'context' ELSE 'after_target' END
        )
    END AS outcome
FROM (
    SELECT
        pos,
        period,
        ROW_NUMBER() OVER (PARTITION BY user_id, period ORDER BY {{ order.by_time(ties) }}) AS turn,
        CASE {{ target }}
            WHEN 'first' THEN 1
            WHEN 'last' THEN count(*) OVER (PARTITION BY user_id, period)
{% if target is maybe('random') %}
            ELSE 1 + {{ draw.number('target', seed, 'user_key, min(time_key) OVER (PARTITION BY user_id, period)') }}
                % count(*) OVER (PARTITION BY user_id, period)
{% endif %}
        END AS chosen
    FROM {{ windows }}{% if target is parameter %} WHERE {{ target }} <> 'all'{% endif +%}
) AS turns
{% endif %}
{%- endmacro %}
