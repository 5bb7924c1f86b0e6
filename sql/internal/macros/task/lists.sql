{% import "evaluation/recommendations.sql" as recommended %}
{% set PLACES = [0, 1, 2, 3] %}
{% macro fit(column, role) %}sqlsplit_fit({{ column }}, {{ role }}_col, {{ 'item' if role == 'user' else 'user' }}_col, NULL){% endmacro %}
{% macro pick(names) %}COLUMNS('(?i)^({{ names }}|sqlsplit_absent)$'){% endmacro %}
-- A table of items by query: recommendations, negatives or candidates.

{{ create }} sqlsplit_plain(id) AS {{ recommended.plain('id') }};

-- An id in the type of the log's, or NULL if that type cannot hold it. Ids of unlike types meet as text.
{{ create }} sqlsplit_as_id(x, ours) AS CASE
    WHEN typeof(x) = typeof(ours) OR (contains(typeof(x), 'INT') AND contains(typeof(ours), 'INT')) THEN TRY(cast_to_type(x, ours))
    WHEN sqlsplit_plain(TRY(cast_to_type(sqlsplit_plain(x), ours))) = sqlsplit_plain(x) THEN TRY(cast_to_type(sqlsplit_plain(x), ours))
END;

-- A column that the table lacks is a BOOLEAN.
{{ create }} sqlsplit_has(x) AS typeof(x) <> 'BOOLEAN';

-- Its own columns, and then those that we read. `types_table` has a row with a user_id and an item_id.
{{ create }} sqlsplit_item_rows(source_table, types_table, user_col, item_col) AS TABLE
WITH candidates AS (
    SELECT
        * EXCLUDE (sqlsplit_absent),
{% for role in ['user', 'item'] %}
{% for place in PLACES %}
        COLUMNS(lambda c: {{ fit('c', role) }} = {{ place }} OR c = 'sqlsplit_absent') AS 'sqlsplit {{ role }} {{ place }} \0',
{% endfor %}
{% endfor %}
        {{ pick('rank') }} AS sqlsplit_rank,
        {{ pick('score|prediction') }} AS sqlsplit_score,
        {{ pick('query_index|target_id') }} AS sqlsplit_key,
        {{ pick('available_from') }} AS sqlsplit_opens,
        {{ pick('available_until') }} AS sqlsplit_closes,
        struct_pack(*{{ pick('model|seed|fold|dataset') }}) AS sqlsplit_run
    FROM (SELECT *, CAST(NULL AS BOOLEAN) AS sqlsplit_absent FROM query_table(source_table))
),
chosen AS (
    SELECT
{% for role in ['user', 'item'] %}
        COLUMNS(lambda c: sqlsplit_is_found(c, '{{ role }}')) AS sqlsplit_given_{{ role }},
{% endfor %}
        COLUMNS(lambda c: NOT prefix(c, 'sqlsplit '))
    FROM candidates
)
SELECT
    chosen.*,
    sqlsplit_as_id(sqlsplit_given_user, ours.user_id) AS sqlsplit_user,
    sqlsplit_as_id(sqlsplit_given_item, ours.item_id) AS sqlsplit_item,
    true AS sqlsplit_any
FROM chosen CROSS JOIN query_table(types_table) AS ours;

-- One row: whether the table names its queries, and any `problem` with its columns.
{{ create }} sqlsplit_item_columns(source_table, keys_table, noun, user_col, item_col) AS TABLE
WITH sqlsplit_theirs AS (FROM query_table(source_table)),
sqlsplit_ours AS (FROM query_table(keys_table)),
found AS (
    SELECT
{% for role in ['user', 'item'] %}
        list_sort(list({'fit': {{ role }}_fit, 'name': column_name, 'type': column_type}) FILTER ({{ role }}_fit >= 0)) AS {{ role }}_found,
{% endfor %}
        list(lower(column_name)) AS names,
        (SELECT list(lower(column_name)) FROM (DESCRIBE sqlsplit_ours)) AS keys
    FROM (SELECT *, {{ fit('column_name', 'user') }} AS user_fit, {{ fit('column_name', 'item') }} AS item_fit FROM (DESCRIBE sqlsplit_theirs))
)
SELECT
    user_found IS NOT NULL OR list_has_any(names, keys) AS by_query,
    list_contains(names, 'rank') AND list_has_any(names, ['score', 'prediction']) AS ranks_and_scores,
    'In the ' || noun || ', ' || coalesce(
        sqlsplit_unfound(names, 'item_col', item_col, item_found),
        CASE WHEN user_found IS NOT NULL OR user_col <> 'user_id' THEN sqlsplit_unfound(names, 'user_col', user_col, user_found) END,
        CASE WHEN suffix(item_found[1]['type'], ']') THEN 'each cell holds a list of items. Give a row for each, with unnest.' END,
        CASE WHEN list_contains(names, 'target_id') AND NOT list_contains(keys, 'target_id')
            THEN 'there is a target_id, and the task does not go by target. Make it with per := ''target'', or give one list a query.'
        END
    ) AS problem
FROM found;

-- The rows, each with the queries that it names. `keys_table` has their keys, with the user as sqlsplit_query_user. NATURAL
-- takes whichever of query_index, target_id and the column of `per` the rows have.
{{ create }} sqlsplit_by_query(rows_table, keys_table, columns_table) AS TABLE
FROM query_table(rows_table)
NATURAL JOIN (SELECT *, true AS sqlsplit_any FROM query_table(keys_table) WHERE (SELECT by_query FROM query_table(columns_table)))
WHERE NOT sqlsplit_has(sqlsplit_given_user) OR sqlsplit_user = sqlsplit_query_user;
