{# The parts of a split as rows and as figures. `labels` holds the rows that are not train. #}
{% import "internal/outcomes.sql" as outcomes %}

{% macro labelled(events, labels) %}
-- Each row's keys, with its part.
SELECT entries.*, coalesce(labels.part, 'train') AS part
FROM {{ events }} AS entries
LEFT JOIN (SELECT pos, {{ outcomes.part('outcome') }} AS part FROM {{ labels }}) AS labels USING (pos)
{% endmacro %}

{% macro only(labelled, part) %}
SELECT * FROM {{ labelled }} WHERE part = {{ part }}
{% endmacro %}

{% macro rows(rows, labels, part, ordered) %}
SELECT
{% for name in rows.names.values() %}
    source.{{ name }}{% if not loop.last or part == 'dropped' %},{% endif +%}
{% endfor %}
{% if part == 'dropped' %}
    labels.outcome AS drop_reason
{% endif %}
FROM {{ rows.view }} AS source
{% if part == 'train' %}
ANTI JOIN {{ labels }} AS labels ON source.{{ rows.position }} = labels.pos
{% else %}
INNER JOIN {{ labels }} AS labels ON source.{{ rows.position }} = labels.pos
WHERE {{ outcomes.part('labels.outcome') }} = {{ part }}
{% endif %}
{% if ordered %}
ORDER BY source.{{ rows.position }}
{% endif %}
{% endmacro %}

{% macro script(rows, labels, part, reason) %}
-- Every input row with its part. A row that no step took away is train.
CREATE OR REPLACE TEMP VIEW split AS
SELECT
    source.* EXCLUDE ({{ rows.position }}),
    {{ outcomes.part('labels.outcome') | indent(4) }} AS {{ part }},
    {{ outcomes.reason('labels.outcome') }} AS {{ reason }}
FROM {{ rows.view }} AS source
LEFT JOIN {{ labels }} AS labels ON source.{{ rows.position }} = labels.pos
ORDER BY source.{{ rows.position }};

SELECT * FROM split;
{% endmacro %}

{% macro held(events, labels) %}
SELECT {{ outcomes.part('outcome') }} AS part, user_id, item_id, ts FROM {{ events }} INNER JOIN {{ labels }} USING (pos)
{% endmacro %}

{# Users, items and the time span of each part that has rows. A user is tied if one of their parts
   ends at the time when another begins.

   Train is most of the log, so it is grouped by one id at a time, and its items are what is left of
   all rows after those that are `held`. #}
{% macro summary(events, labels, held) %}
WITH spans AS (
    SELECT 'train' AS part, user_id, min(ts) AS first_ts, max(ts) AS last_ts
    FROM {{ events }} ANTI JOIN {{ labels }} USING (pos)
    GROUP BY user_id
    UNION ALL
    SELECT part, user_id, min(ts), max(ts) FROM {{ held }} GROUP BY part, user_id
),

users AS (
    SELECT part, count(user_id) AS users, min(first_ts) AS first_ts, max(last_ts) AS last_ts
    FROM spans
    GROUP BY part
),

items AS (
    SELECT 'train' AS part, count(item_id) AS items
    FROM (SELECT item_id, count(*) AS size FROM {{ events }} GROUP BY item_id) AS totals
    LEFT JOIN (SELECT item_id, count(*) AS held FROM {{ held }} GROUP BY item_id) AS taken USING (item_id)
    WHERE size > coalesce(held, 0)
    UNION ALL
    SELECT part, count(item_id) FROM (SELECT DISTINCT part, item_id FROM {{ held }}) AS pairs GROUP BY part
),

ties AS (
    SELECT count(DISTINCT earlier.user_id) AS tied_users
    FROM spans AS earlier
    INNER JOIN (SELECT * FROM spans WHERE part IN ('validation', 'test')) AS later
        ON earlier.user_id = later.user_id AND earlier.last_ts = later.first_ts
    WHERE earlier.part <> later.part AND earlier.part <> 'dropped'
)

SELECT * FROM users INNER JOIN items USING (part) CROSS JOIN ties
{% endmacro %}

{# The users or the items of separate parts, as draws spell them. #}
{% macro ids(parts, role) %}
{% for events, keys in parts.values() %}
SELECT CAST({{ keys[role] }} AS STRING) AS id FROM {{ events }}{{ ' UNION ALL' if not loop.last else '' }}
{% endfor %}
{% endmacro %}

{# Separate parts as one labelled log. Ids and times of unlike types meet in the form that draws use,
   which loses nothing. #}
{% macro together(parts, as_text, scales) %}
{% import "internal/dialect.sql" as dialect %}
{% for part, (events, keys) in parts.items() %}
SELECT
    pos * {{ loop.length }} + {{ loop.index0 }} AS pos,
{% for role in ['user', 'item'] %}
    {%+ if as_text[role] %}CAST({{ keys[role] }} AS STRING) AS {% endif %}{{ role }}_id,
{% endfor %}
    {%+ if scales %}{{ dialect.quotient('(' ~ keys.time ~ ')', scales[part]) }} AS {% endif %}ts,
    {{ part }} AS part
FROM {{ events }}
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
{% endmacro %}
