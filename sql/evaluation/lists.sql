{# Recommendations and scored rows in one form, with ids as text. #}

{# A `cost` is lower for a better item. #}
{% macro lists(events, keys, rows, order, ranked, target) %}
SELECT
    pos,
    user_text,
    item_text,
    entries.item_id,
    {%+ if target %}source.{{ target }}{% else %}0{% endif %} AS target_id,
    {%+ if not ranked %}-{% endif %}CAST(source.{{ order }} AS DOUBLE) AS cost
FROM (
    SELECT pos, item_id, CAST({{ keys.user }} AS STRING) AS user_text, CAST({{ keys.item }} AS STRING) AS item_text
    FROM {{ events }}
) AS entries
INNER JOIN (
    SELECT {{ rows.position }}, {{ [order, target] if target else order }} FROM {{ rows.view }}
) AS source ON entries.pos = source.{{ rows.position }}
{% endmacro %}

{% macro scored(labelled, keys, part, per_target) %}
SELECT
    pos,
    CAST({{ keys.user }} AS STRING) AS user_text,
    {{ 'row_number() OVER (ORDER BY pos) - 1' if per_target else '0' }} AS target_id,
    CAST({{ keys.item }} AS STRING) AS item_text
FROM {{ labelled }}
WHERE part = {{ part }}
{% endmacro %}

{# How many of the recommended users or items (`role`) the log does not have, and one of them. #}
{% macro unknown(lists, labelled, key, role) %}
SELECT
    count(*) AS ids,
    count(*) FILTER (WHERE known.id IS NULL) AS unknown,
    min({{ role }}_text) FILTER (WHERE known.id IS NULL) AS example
FROM (SELECT DISTINCT {{ role }}_text FROM {{ lists }}) AS given
LEFT JOIN (SELECT DISTINCT {{ key }} AS id FROM {{ labelled }}) AS known ON {{ role }}_text = CAST(known.id AS STRING)
{% endmacro %}
