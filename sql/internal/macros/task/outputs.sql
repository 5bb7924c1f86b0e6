{# What each macro returns. The frame sorts by sqlsplit_first and sqlsplit_second, and takes those away, as it
   does any sqlsplit_absent. None of this decides anything. #}
{% import "internal/macros/task/offers.sql" as offers %}
{% set PAYLOAD = "COLUMNS(lambda c: lower(c) NOT IN ('split', 'drop_reason', 'sqlsplit_pos'))" %}

{% macro history(input, histories) %}
-- The rows of the histories: by user, then in time.
SELECT {{ PAYLOAD }}
FROM {{ input }}
INNER JOIN (
    SELECT pos AS sqlsplit_pos, query_index AS sqlsplit_first, moment AS sqlsplit_second FROM {{ histories }}
) USING (sqlsplit_pos)
{% endmacro %}

{% macro with_lists(input, every_row, part, lists, key) %}
-- The part's rows, each with its target_id and a list of items.
SELECT {{ PAYLOAD }}, target_id AS sqlsplit_first, 0 AS sqlsplit_second
FROM {{ input }}
INNER JOIN (
    FROM (SELECT pos AS sqlsplit_pos, row_number() OVER (ORDER BY pos) - 1 AS target_id FROM {{ every_row }} WHERE part = {{ part }})
    LEFT JOIN (SELECT {{ key }} AS target_id, * EXCLUDE ({{ key }}) FROM {{ lists }}) USING (target_id)
) USING (sqlsplit_pos)
{% endmacro %}

{% macro sequences(input, every_row, part, sequences) %}{{ with_lists(input, every_row, part, sequences, 'query_index') }}{% endmacro %}

{% macro negatives(input, every_row, part, drawn_negatives) %}
{{ with_lists(input, every_row, part, drawn_negatives, 'target_id') }}
{% endmacro %}

{# A key that the log has under a usual name is found here under the default one. #}
{% macro first_rows(input, queries, labelled) %}
-- Each query's first scored row.
SELECT
    asked.query_index, asked.target_id, source.*,
    keyed.user_id, keyed.item_id, keyed.time_value AS "timestamp", NULL AS sqlsplit_absent
FROM {{ queries }} AS asked
INNER JOIN {{ input }} AS source ON asked.pos = source.sqlsplit_pos
INNER JOIN {{ labelled }} AS keyed ON asked.pos = keyed.pos
{% endmacro %}

{% macro keys(first_rows, user_col, key_column, further=none) -%}
(
    SELECT
        query_index,
        {{ offers.pick(user_col) }},
        {{ offers.pick(key_column) }}{{ '' if further is none else ',\n        ' ~ further }}
    FROM {{ first_rows }}
) AS asked
{%- endmacro %}

{% macro queries(first_rows, sequences, candidates, restricted, user_col, key_column, time_col, competing) %}
-- Each query with its history, and any candidates.
SELECT asked.*, histories.history{{ '' if competing == 'all' else ', if((FROM ' ~ restricted ~ '), coalesce(lists.items, []), NULL) AS candidates' }},
    query_index AS sqlsplit_first, 0 AS sqlsplit_second
FROM {{ keys(first_rows, user_col, key_column, offers.pick(time_col)) }}
INNER JOIN {{ sequences }} AS histories USING (query_index)
{% if competing != 'all' %}
LEFT JOIN (SELECT query_index, list_sort(list(item_id)) AS items FROM {{ candidates }} GROUP BY query_index) AS lists USING (query_index)
{% endif %}
{% endmacro %}

{% macro score(first_rows, figures, user_col, key_column, wanted) %}
-- Each query's metrics at each k.
SELECT asked.*, figures.* EXCLUDE (query_index), query_index AS sqlsplit_first, figures.k AS sqlsplit_second
FROM {{ keys(first_rows, user_col, key_column) }}
INNER JOIN (
    SELECT COLUMNS(lambda c: c IN ('query_index', 'k') OR list_contains({{ wanted }}, c)) FROM {{ figures }}
) AS figures USING (query_index)
{% endmacro %}

{% macro evaluate(means, wanted, several_k) %}
-- The means, with k if there are several.
SELECT COLUMNS(lambda c: prefix(c, 'sqlsplit_') OR (c = 'k' AND {{ several_k }}) OR list_contains({{ wanted }}, c))
FROM (SELECT k, * EXCLUDE (k), k AS sqlsplit_first, 0 AS sqlsplit_second FROM {{ means }})
{% endmacro %}

{% macro baseline(first_rows, top, user_col, item_col, key_column) %}
-- Each query's items. The item's column takes its name from the log's, and its values from the list.
SELECT
    query_index,
    {{ offers.pick(user_col) }},
    {{ offers.pick(key_column) }},
    struct_extract({'value': sqlsplit_item, 'name': {{ offers.pick(item_col) }}}, 'value') AS '\0',
    sqlsplit_place AS rank, query_index AS sqlsplit_first, sqlsplit_place AS sqlsplit_second
FROM {{ first_rows }}
INNER JOIN (SELECT query_index, item_id AS sqlsplit_item, place AS sqlsplit_place FROM {{ top }}) USING (query_index)
{% endmacro %}
