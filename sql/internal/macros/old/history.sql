{# What a model may see of a user when it predicts for `part`. The steps run in the order of this
   file, and each can read an earlier one by its name. #}

{# Rows that a later part scores are left out, so that a model neither trains nor tunes on them. #}
{% macro visible(part) -%}
{% if part == 'train' %}part NOT IN ('validation', 'test'){% elif part == 'validation' %}part <> 'test'{% else %}true{% endif %}
{%- endmacro %}

{# A row is history if it is `earlier` than the user's first scored row. Where time does not say,
   since the log has none or the context was `drawn`, history is the train and context rows. #}
{% macro known(earlier, drawn) -%}
{% if drawn %}part IN ('train', 'context'){% else %}{{ earlier }}{% endif %}
{%- endmacro %}

{# Over one user's rows: whether a model knows them when it predicts for `part`. It does through train,
   or through a `context` row that is `drawn`, or else no later than their first scored row. #}
{% macro knows_user(part, context, drawn) -%}
bool_or(part = 'train') OR {% if drawn %}bool_or({{ context }}){% else %}min(CASE WHEN {{ context }} THEN ts END) <= min(CASE WHEN part = {{ part }} THEN ts END){% endif %}
{%- endmacro %}

{# Before all others, after drop_cold(history=True). #}
{% macro warm(labelled, labels) %}
SELECT * FROM {{ labelled }} ANTI JOIN (SELECT pos FROM {{ labels }} WHERE outcome = 'cold_history') AS cold USING (pos)
{% endmacro %}

{# The cleaned rows of the users who have a row in `part`, each with its `row_rank` in the user's time. #}
{% macro timelines(labelled, part, recency, within_session=true) %}
SELECT
    pos,
    user_id,
    item_id,
    part,
{% if not within_session %}
    session_id,
{% endif %}
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY {{ recency }}) AS row_rank
FROM {{ labelled }}
WHERE user_id IN (SELECT user_id FROM {{ labelled }} WHERE part = {{ part }}) AND {{ visible(part) }}
{% endmacro %}

{# Each user's rows before their first row in `part`. With `train`, also their later train rows: all
   that they have seen. #}
{% macro history(timelines, part, drawn=false, train=false) %}
WITH starts AS (
    SELECT user_id, min(row_rank) AS first_scored FROM {{ timelines }} WHERE part = {{ part }} GROUP BY user_id
)

SELECT pos, user_id, item_id, row_rank
FROM {{ timelines }} INNER JOIN starts USING (user_id)
WHERE {{ known('row_rank < first_scored', drawn) }}{{ " OR part = 'train'" if train else '' }}
{% endmacro %}

{% macro positions(history) %}
SELECT pos FROM {{ history }} ORDER BY user_id, row_rank
{% endmacro %}

{# Each row of `part`, with the number of its user's rows that are `earlier` than it, or than its
   whole session. A target_id is the row's 0-based place in its part. #}
{% macro targets(timelines, part, within_session=true) %}
SELECT row_number() OVER (ORDER BY pos) - 1 AS target_id, user_id, row_rank - 1 AS earlier
{% if within_session %}
FROM {{ timelines }}
{% else %}
FROM (
    SELECT pos, user_id, part, min(row_rank) OVER (PARTITION BY user_id, session_id) AS row_rank FROM {{ timelines }}
) AS sessions
{% endif %}
WHERE part = {{ part }}
{% endmacro %}

{# For each target, the user's earlier items, oldest first, and at most the last `max_length`. #}
{% macro sequences(timelines, targets, max_length) %}
{% if max_length is none %}
WITH users AS (
    SELECT user_id, list(item_id ORDER BY row_rank) AS items
    FROM {{ timelines }} SEMI JOIN {{ targets }} USING (user_id)
    GROUP BY user_id
)

SELECT target_id, items[1:earlier] AS history
FROM {{ targets }} INNER JOIN users USING (user_id)
{% else %}
-- A timeline is cut into overlapping stretches of twice the length, so that no target copies all of it.
WITH wanted AS (
    SELECT *, earlier // {{ max_length }} AS stretch, earlier - greatest(stretch - 1, 0) * {{ max_length }} AS last_place
    FROM {{ targets }}
),

stretches AS (
    SELECT user_id, stretch, list(item_id ORDER BY row_rank) AS items
    FROM (
        SELECT user_id, item_id, row_rank, (row_rank - 1) // {{ max_length }} + unnest([0, 1]) AS stretch FROM {{ timelines }}
    ) AS twice
    SEMI JOIN wanted USING (user_id, stretch)
    GROUP BY user_id, stretch
)

SELECT target_id, items[greatest(last_place - {{ max_length }}, 0) + 1:last_place] AS history
FROM wanted INNER JOIN stretches USING (user_id, stretch)
{% endif %}
ORDER BY target_id
{% endmacro %}
