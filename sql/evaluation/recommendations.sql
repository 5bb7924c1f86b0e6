{# A source of items by query, such as recommendations, as the other steps read it.

   lists   list_user and list_key, which name a list; `listed`, an item as it was given; and a `cost`
           that is lower for a better item
   asked   which list each query gets. One list may serve many queries.
   items   the log's item_id for each `listed` one, or NULL #}
{% import "internal/dialect.sql" as dialect %}

{# `order` is what the column `ordering` holds. An item scored minus infinity is not listed. #}
{% macro lists(events, by_user, key, order, nested) %}
SELECT
    pos,
    {{ 'user_id' if by_user else '0' }} AS list_user,
    {{ '0' if key is none else 'key_value' }} AS list_key,
    {{ dialect.unnest('negatives') if nested else 'item_id' }} AS listed,
    {{ {'place': 'pos', 'rank': 'ordering', 'score': '-ordering', 'whole': '~ordering'}[order] }} AS cost
FROM {{ events }}
{% if order == 'score' %}
WHERE ordering IS NULL OR ordering > CAST('-inf' AS DOUBLE)
{% endif %}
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
FROM (SELECT DISTINCT {{ column }} AS given FROM {{ lists }}) AS offered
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

{# Whether a place of a list holds nothing: NULL, or a negative number that is no item. #}
{% macro is_empty(listed, id) -%}
({{ id }} IS NULL AND coalesce(TRY_CAST(CAST({{ listed }} AS STRING) AS DOUBLE) < 0, {{ listed }} IS NULL))
{%- endmacro %}

{% macro without_padding(lists, items) %}
-- Empty places at the end of a list count nowhere.
SELECT pos, list_user, list_key, listed, cost
FROM {{ lists }} LEFT JOIN {{ items }} USING (listed)
QUALIFY cost <= max(CASE WHEN NOT {{ is_empty('listed', 'item_id') }} THEN cost END) OVER (PARTITION BY list_user, list_key)
{% endmacro %}

{# `names` has a row for each list. `key` is the column of `queries` that a list_key stands for. #}
{% macro asked(names, users, queries, key) %}
SELECT query_index, list_user, list_key
FROM {{ names }} AS lists
{% if users is not none %}
INNER JOIN {{ users }} AS users ON list_user = users.given
{% endif %}
INNER JOIN {{ queries }} AS queries ON {{ names_query(users, key) }}
{% endmacro %}

{# The number 7.0 is 7, but the texts 'v1.0' and 'v1' are two keys. #}
{% macro as_text(key) -%}
CASE WHEN lower(typeof({{ key }})) IN ('varchar', 'string') THEN CAST({{ key }} AS STRING) ELSE {{ plain(key) }} END
{%- endmacro %}

{% macro names_query(users, key) -%}
{% if users is not none %}users.id = queries.user_id{{ '' if key is none else ' AND ' }}{% endif %}
{% if key == 'query_key' %}{{ as_text('list_key') }} = {{ as_text('query_key') }}{% elif key is not none %}list_key = queries.{{ 'target_id' if key == 'target_id' else 'query_index' }}{% endif %}
{%- endmacro %}
