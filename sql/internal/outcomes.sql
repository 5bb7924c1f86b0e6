{# A step returns `pos` and `outcome` for the rows that it takes away. An outcome is a part other than
   train, or else the reason why a row was dropped. A protocol marks what only validation kept out of
   train, as in 'validation_gap'. #}

{% macro part(outcome) -%}
CASE
    WHEN {{ outcome }} IS NULL THEN 'train'
    WHEN {{ outcome }} IN ('validation', 'test', 'context') THEN {{ outcome }}
    ELSE 'dropped'
END
{%- endmacro %}

{% macro reason(outcome) -%}
CASE WHEN {{ outcome }} NOT IN ('validation', 'test', 'context') THEN {{ outcome }} END
{%- endmacro %}

{% macro unmarked(outcome) -%}
replace({{ outcome }}, 'validation_', '')
{%- endmacro %}

{% macro labels(assigned, validated, relabelled, removed) %}
-- The outcome of every row that is not train.
SELECT pos, {{ unmarked('outcome') ~ ' AS ' if validated else '' }}outcome FROM {{ assigned }}
{% if relabelled %}
ANTI JOIN {{ relabelled }} USING (pos)
UNION ALL
SELECT pos, outcome FROM {{ relabelled }}
{% endif %}
{% for step in removed %}
UNION ALL
SELECT pos, outcome FROM {{ step }}
{% endfor %}
{% endmacro %}

{% macro relabelled(earlier, later) %}
-- What the filters have decided so far. A later one overrules an earlier.
SELECT pos, outcome FROM {{ earlier }} ANTI JOIN {{ later }} USING (pos)
UNION ALL
SELECT pos, outcome FROM {{ later }}
{% endmacro %}

{% macro newly_dropped(labels, step) %}
SELECT count(*) AS size
FROM {{ step }}
ANTI JOIN (SELECT pos FROM {{ labels }} WHERE {{ part('outcome') }} = 'dropped') AS dropped USING (pos)
WHERE {{ part('outcome') }} = 'dropped'
{% endmacro %}

{% macro refit(assigned) %}
-- Return to train all that validation kept out of it.
SELECT pos, outcome FROM {{ assigned }} WHERE outcome NOT LIKE 'validation%'
{% endmacro %}

{% macro still_filtered(filtered, assigned) %}
-- What filters did to the rows that validation did not hold back.
SELECT pos, outcome
FROM {{ filtered }}
ANTI JOIN (SELECT pos FROM {{ assigned }} WHERE outcome LIKE 'validation%') AS returned USING (pos)
{% endmacro %}

{% macro validation_context(labelled, assigned, validated) %}
-- The rows that are context for validation. Test's context comes later.
{% if not validated %}
SELECT pos FROM {{ assigned }} LIMIT 0
{% else %}
SELECT pos
FROM {{ labelled }}
ANTI JOIN (SELECT pos FROM {{ assigned }} WHERE outcome IN ('test', 'context')) AS of_test USING (pos)
WHERE part = 'context'
{% endif %}
{% endmacro %}

{# The same where only the parts are known. Context is test's if it is later than every validation
   row, and its user has a row that is, or may have been, test. #}
{% macro likely_validation_context(labelled) %}
SELECT pos
FROM {{ labelled }}
WHERE part = 'context' AND (
    ts <= (SELECT max(ts) FROM {{ labelled }} WHERE part = 'validation')
    OR user_id NOT IN (SELECT user_id FROM {{ labelled }} WHERE part IN ('test', 'dropped') AND user_id IS NOT NULL)
)
{% endmacro %}

{% macro counts(step) %}
SELECT outcome, count(*) AS size, min(pos) AS first_pos FROM {{ step }} GROUP BY outcome ORDER BY outcome
{% endmacro %}

{# For each outcome, its rows from `start` on as Arrow's bits, which count from a byte's other end. #}
{% macro masks(steps, start, length) %}
SELECT outcome, CAST(bitstring_agg(xor(pos - {{ start }}, 7), 0, {{ (length + 7) // 8 * 8 - 1 }}) AS BLOB) AS bits
FROM (
{% for step in steps %}
    SELECT pos, outcome FROM {{ step }}{% if not loop.last %} UNION ALL{% endif +%}
{% endfor %}
) AS outcomes
WHERE pos >= {{ start }} AND pos < {{ start + length }}
GROUP BY outcome
{% endmacro %}
