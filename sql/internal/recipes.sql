{# For recipes, descriptions and other tools' parts. #}

{# The syntax trees of two texts. Neither is run, nor are its names looked up. #}
{% macro syntax(bare, enclosed) %}
SELECT
    json_serialize_sql({{ bare }}, skip_null := true, skip_empty := true) AS bare,
    json_serialize_sql({{ enclosed }}, skip_null := true, skip_empty := true) AS enclosed
{% endmacro %}

{# The raw log, the cleaned log and each part that has rows. `pairs` are distinct users and items. #}
{% macro figures(labelled, cleaned) %}
WITH stages AS (
    SELECT 'raw' AS stage, user_id, item_id FROM {{ labelled }}
    UNION ALL
    SELECT 'cleaned', user_id, item_id FROM {{ cleaned }}
    UNION ALL
    SELECT part, user_id, item_id FROM {{ labelled }} WHERE part <> 'dropped'
),

pairs AS (
    SELECT stage, user_id, item_id, count(*) AS size FROM stages GROUP BY stage, user_id, item_id
)

SELECT
    stage,
    CAST(sum(size) AS BIGINT) AS size,
    count(DISTINCT user_id) AS users,
    count(DISTINCT item_id) AS items,
    count(CASE WHEN user_id IS NOT NULL THEN item_id END) AS pairs
FROM pairs
GROUP BY stage
{% endmacro %}

{# The parts stand one after another in the log, and `ends` has the position after each. #}
{% macro given_parts(events, ends) %}
-- Each row's keys, with the part that it came in.
SELECT *, CASE{% for part, end in ends.items() %} WHEN pos < {{ end }} THEN {{ part }}{% endfor %} END AS part
FROM {{ events }}
{% endmacro %}

{% macro given_outcomes(labelled, validation_context) %}
-- The rows that did not come in train.
{% if validation_context %}
SELECT pos, CASE WHEN pos IN (SELECT pos FROM {{ validation_context }}) THEN 'validation_context' ELSE part END AS outcome
{% else %}
SELECT pos, part AS outcome
{% endif %}
FROM {{ labelled }}
WHERE part <> 'train'
{% endmacro %}
