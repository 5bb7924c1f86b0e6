{# Tables of items, such as recommendations or candidates, that cannot be read. A check returns a `problem` to report; NULL or no row is a pass. #}
{% import "evaluation/recommendations.sql" as recommended %}

{% macro complete(lists, noun, wanted, with_item) %}
SELECT concat('Row ', min(pos) + 1, ' of the ', {{ noun }}, ' has no ', {{ wanted }}, '.') AS problem
FROM {{ lists }}
WHERE list_user IS NULL OR list_key IS NULL OR {{ 'cost IS NULL OR listed IS NULL' if with_item else '(cost IS NULL AND listed IS NOT NULL)' }}
HAVING count(*) > 0
{% endmacro %}

{# For a column of text, here `spelled`. #}
{% macro numbers(events, column, advice) %}
SELECT concat(
    'The column ''', {{ column }}, ''' of the recommendations holds string, such as ''', min_by(spelled, pos),
    ''' in row ', min(pos) + 1, '. ', {{ advice }}
) AS problem
FROM {{ events }}
WHERE spelled IS NOT NULL AND TRY_CAST(spelled AS DOUBLE) IS NULL
HAVING count(*) > 0
{% endmacro %}

{# A list whose query_index or target_id (`key`) is that of no `rows`, or of another user's. #}
{% macro keys(names, users, rows, key, label, what) %}
SELECT concat(
    {{ label }}, ' ', min(list_key), ' is not that of a ', {{ what }},
    {{ "''" if users is none else "' of user ', min_by(list_user, list_key)" }},
    '. Was it made for another part, fold or encoding?'
) AS problem
FROM {{ names }} AS lists
{% if users is not none %}
INNER JOIN (SELECT * FROM {{ users }} WHERE id IS NOT NULL) AS users ON list_user = users.given
{% endif %}
ANTI JOIN {{ rows }} AS queries ON {{ recommended.names_query(users, key) }}
HAVING count(*) > 0
{% endmacro %}

{% macro one_user(query_lists, per, noun) %}
SELECT concat('Several users have the ', {{ per }}, ' ', min(list_key), ', so the ', {{ noun }}, ' need a user column too.') AS problem
FROM (SELECT list_key FROM {{ query_lists }} GROUP BY list_key HAVING count(*) > 1) AS shared
HAVING count(*) > 0
{% endmacro %}

{# MovieLens has all of a film's genres in one cell, as Action|Comedy. #}
{% macro features(features) %}
SELECT concat(
    'Each item has one feature, such as ', chr(39), min(feature) FILTER (WHERE feature LIKE '%|%'), chr(39),
    ', which looks like several. Give a row for each item and feature, or a list of features in each row.'
) AS problem
FROM {{ features }}
HAVING count(*) = count(DISTINCT item_id) AND bool_or(feature LIKE '%|%')
{% endmacro %}

{# No check by itself: how many of the given ids are known, and how many stand for an empty place. #}
{% macro unknown(matches) %}
{% set empty = recommended.is_empty('given', 'id') %}
SELECT
    count(*) FILTER (WHERE NOT {{ empty }}) AS ids,
    count(*) FILTER (WHERE {{ empty }}) AS empty,
    count(id) AS known,
    min(CAST(given AS STRING)) FILTER (WHERE id IS NULL AND NOT {{ empty }}) AS example
FROM {{ matches }}
{% endmacro %}
