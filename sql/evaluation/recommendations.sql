{# A source of items by query, such as recommendations, as the other steps read it.

   lists         list_user and list_key, which name a list; `listed`, an item as it was given; and a
                 `cost` that is lower for a better item
   query_lists   which list each query gets. One list may serve many queries.
   items         the log's item_id for each `listed` one, or NULL #}
{% import "internal/dialect.sql" as dialect %}

{# `order` is what the column `ordering` holds. #}
{% macro lists(events, by_user, key, order) %}
SELECT
    pos,
    {{ 'user_id' if by_user else '0' }} AS list_user,
    {{ '0' if key is none else 'key_value' }} AS list_key,
    item_id AS listed,
    {{ {'place': 'pos', 'rank': 'ordering', 'rating': 'ordering', 'score': '-ordering', 'whole': '~ordering'}[order] }} AS cost
FROM {{ events }}
{% endmacro %}

{# The log's users or items. `own` is the column that a source names them by, and `spelled` that as text. #}
{% macro known(events, id, own, spelled, further) %}
WITH ids AS (SELECT DISTINCT {{ id }}{{ '' if own == id else ', ' ~ own }} FROM {{ events }} WHERE {{ id }} IS NOT NULL)

SELECT {{ id }} AS id, {{ own }} AS own, CAST({{ spelled }} AS STRING) AS spelled FROM ids
{% if further is not none %}
UNION ALL
SELECT DISTINCT item_id, item_id, CAST(item_id AS STRING) FROM {{ further }} ANTI JOIN ids USING (item_id)
{% endif %}
{% endmacro %}

{# The log's id for each one in the `column` of `lists`, or NULL. Ids of unlike types meet as text, which
   `spelled` makes of the given ones, and there 7.0 is 7. #}
{% macro matches(lists, column, known, spelled) %}
SELECT given, min(id) AS id
FROM (SELECT {{ column }} AS given FROM {{ lists }} GROUP BY {{ column }}) AS given_ids
LEFT JOIN {{ known }} AS known ON {{ 'given = own' if spelled is none else plain(spelled) ~ ' = ' ~ plain('known.spelled') }}
GROUP BY given
{% endmacro %}

{% macro plain(id) %}regexp_replace(CAST({{ id }} AS STRING), '(?:[.]0+)$', ''){% endmacro %}

{# A candidate need not be an item of the log, so it may keep the id that it was given. #}
{% macro items(matches, keep) %}
SELECT
    given AS listed,
    {{ {'none': 'id', 'id': 'coalesce(id, given)', 'text': 'coalesce(id, CAST(given AS STRING))'}[keep] }} AS item_id
FROM {{ matches }}
{% endmacro %}

{# For recommendations, only the catalogue's items and any `given` candidates have an item_id. #}
{% macro catalogued(matches, all_items, given) %}
SELECT matches.given AS listed, item_id
FROM {{ matches }} AS matches
LEFT JOIN (
    SELECT item_id FROM {{ all_items }}{% if given is not none %} UNION SELECT item_id FROM {{ given }}{% endif +%}
) AS items ON id = item_id
{% endmacro %}

{# Whether a place of a list holds nothing: NULL, or a negative number that is no item. #}
{% macro is_empty(listed, id) -%}
({{ id }} IS NULL AND coalesce(TRY_CAST(CAST({{ listed }} AS STRING) AS DOUBLE) < 0, {{ listed }} IS NULL))
{%- endmacro %}

{% macro is_infinite(cost) %}CAST({{ cost }} AS DOUBLE) = CAST('inf' AS DOUBLE){% endmacro %}

{% macro without_padding(lists, matches) %}
-- Empty places at the end of a list count nowhere, nor do items with a score of minus infinity.
WITH places AS (
    SELECT pos, list_user, list_key, listed, cost, coalesce(is_empty, true) OR {{ is_infinite('cost') }} AS is_empty
    FROM {{ lists }}
    LEFT JOIN (SELECT given AS listed, {{ is_empty('given', 'id') }} AS is_empty FROM {{ matches }}) AS ids USING (listed)
),

ends AS (SELECT list_user, list_key, max(cost) AS last_cost FROM places WHERE NOT is_empty GROUP BY list_user, list_key)

SELECT pos, list_user, list_key, listed, cost
FROM places INNER JOIN ends USING (list_user, list_key)
WHERE NOT is_empty OR cost < last_cost
{% endmacro %}

{# `names` has a row for each list. `key` is the column of `queries` that a list_key stands for. #}
{% macro query_lists(names, users, queries, key) %}
SELECT query_index, list_user, list_key
FROM {{ names }} AS lists
{% if users is not none %}
INNER JOIN {{ users }} AS users ON list_user = users.given
{% endif %}
INNER JOIN {{ queries }} AS queries ON {{ names_query(users, key) }}
{% endmacro %}

{# `list_keys` are those of list_user and list_key that tell the lists apart. #}
{% macro entries(lists, list_keys, items, query_lists, candidates) %}
-- The entries of each query's list.
{% set columns = 'query_index, item_id, listed, cost, pos' %}
{% if candidates is none %}
SELECT {{ columns }} FROM {{ lists }} INNER JOIN {{ query_lists }} USING ({{ list_keys }}) LEFT JOIN {{ items }} USING (listed)
{% else %}
-- A long list may serve many queries, so it is looked up by their few candidates.
WITH named AS (SELECT * FROM {{ lists }} LEFT JOIN {{ items }} USING (listed)),

wanted AS {{ '' if spark else 'MATERIALIZED ' }}(SELECT * FROM {{ candidates }} INNER JOIN {{ query_lists }} USING (query_index))

SELECT {{ columns }} FROM wanted INNER JOIN named USING ({{ list_keys }}, item_id)
UNION ALL
SELECT {{ columns }} FROM {{ query_lists }} INNER JOIN named USING ({{ list_keys }}) WHERE item_id IS NULL
{% endif %}
{% endmacro %}

{# From `events` with a `feature`, or with a list of them if they are `nested`. #}
{% macro features(events, nested, matches) %}
SELECT DISTINCT id AS item_id, CAST(feature AS STRING) AS feature
FROM (SELECT item_id AS given, {{ dialect.unnest('feature') if nested else 'feature' }} AS feature FROM {{ events }}) AS pairs
INNER JOIN {{ matches }} USING (given)
WHERE id IS NOT NULL AND CAST(feature AS STRING) <> ''
{% endmacro %}

{# The number 7.0 is 7, but the texts 'v1.0' and 'v1' are two keys. #}
{% macro as_text(key) -%}
CASE WHEN lower(typeof({{ key }})) IN ('varchar', 'string') THEN CAST({{ key }} AS STRING) ELSE {{ plain(key) }} END
{%- endmacro %}

{% macro names_query(users, key) -%}
{% if users is not none %}users.id = queries.user_id{{ '' if key is none else ' AND ' }}{% endif %}
{% if key == 'query_key' %}{{ as_text('list_key') }} = {{ as_text('query_key') }}{% elif key is not none %}list_key = queries.{{ 'target_id' if key == 'target_id' else 'query_index' }}{% endif %}
{%- endmacro %}
