{# A log's rows and figures. #}

{% macro kept(rows, events) %}
SELECT {{ rows.names.values() | list }}
FROM {{ rows.view }}
SEMI JOIN (SELECT pos AS {{ rows.position }} FROM {{ events }}) AS kept USING ({{ rows.position }})
{% endmacro %}

{# What the SQL of `where` and `derive` sees: the kept rows, with `aliases` for some columns. A window with
   no order of its own takes them as they come, so for one they are `ordered`. #}
{% macro visible(rows, removed, aliases, ordered) %}
-- The rows that are left, with the usual names for their keys.
SELECT source.*{% for alias, column in aliases.items() %}, source.{{ column }} AS {{ alias }}{% endfor +%}
FROM {{ rows.view }} AS source
{% for step in removed %}
ANTI JOIN {{ step }} ON source.{{ rows.position }} = {{ step }}.pos
{% endfor %}
{% if ordered and not spark %}
ORDER BY source.{{ rows.position }}
{% endif %}
{% endmacro %}

{% macro with_column(rows, names, position, column, values, value) %}
-- The rows with their new column, which is NULL for a row that was dropped before.
SELECT
{% for column, name in rows.names.items() %}
    source.{{ name }} AS {{ names[column] }},
{% endfor %}
    added.{{ value }} AS {{ names[column] }},
    source.{{ rows.position }} AS {{ position }}
FROM {{ rows.view }} AS source
LEFT JOIN {{ values }} AS added ON source.{{ rows.position }} = added.pos
{% endmacro %}

{% macro column(values, value, removed) %}
SELECT {{ value }}, pos FROM {{ values }}
{% for step in removed %}
UNION ALL SELECT NULL, pos FROM {{ step }}
{% endfor %}
{% endmacro %}

{# tied_share       of the rows that share their user and time with another row
   repeated_share   of the rows with a (user, item) that an earlier row has #}
{% macro stats(events) %}
WITH moments AS (
    SELECT count(*) AS size FROM {{ events }} GROUP BY user_id, ts
),

counted AS (
    SELECT
        count(*) AS size,
        (SELECT count(*) FROM (SELECT 1 FROM {{ events }} GROUP BY user_id, item_id) AS ids) AS pairs,
        (SELECT count(*) FROM (SELECT 1 FROM {{ events }} GROUP BY user_id) AS ids) AS users,
        (SELECT count(*) FROM (SELECT 1 FROM {{ events }} GROUP BY item_id) AS ids) AS items,
        min(ts) AS first_ts,
        max(ts) AS last_ts
    FROM {{ events }}
)

SELECT
    size AS rows,
    users,
    items,
    pairs / nullif(CAST(users AS DOUBLE) * items, 0) AS density,
    first_ts AS first_time,
    last_ts AS last_time,
    (SELECT coalesce(sum(size), 0) FROM moments WHERE size > 1) / nullif(CAST(size AS DOUBLE), 0) AS tied_share,
    (size - pairs) / nullif(CAST(size AS DOUBLE), 0) AS repeated_share
FROM counted
{% endmacro %}
