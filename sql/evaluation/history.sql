{# What a model may see when it answers a query: its user's rows before the query's moment.

   user  item  time  part          history of test   if frozen   of validation
   ann   a     1     train         a                 a           a
   ann   b     2     validation    b                 b
   ann   c     3     context       c
   ann   d     4     test

   Where time does not say, since the log has none or the context was `drawn`, a history is the
   user's train and context rows. #}
{% import "internal/dialect.sql" as dialect %}
{% import "shared/known.sql" as known %}

{# `assigned` is what the protocol said of a row. `cold` rows are those that drop_cold(history=True) took. #}
{% macro visible(labelled, assigned, cold, moment, part, frozen, fold_in, drawn) %}
-- The rows that any history of this part may hold.
SELECT *, {{ moment }} AS moment
FROM {{ labelled }}
{% if part != 'test' or frozen %}
ANTI JOIN (
    SELECT pos FROM {{ assigned }}
    WHERE {{ known.hidden('outcome', part, frozen, fold_in) | indent(4) }}
) AS hidden USING (pos)
{% endif %}
{% if cold is not none %}
ANTI JOIN (SELECT pos FROM {{ cold }} WHERE outcome = 'cold_history') AS cold USING (pos)
{% endif %}
{% if drawn %}
WHERE part IN ('train', 'context')
{% endif %}
{% endmacro %}

{% macro history(visible, queries, drawn) %}
-- The rows of each query's history.
SELECT query_index, user_id, entries.pos, item_id, entries.moment
FROM {{ visible }} AS entries INNER JOIN {{ queries }} AS queries USING (user_id)
{% if not drawn %}
WHERE entries.moment < queries.moment
{% endif %}
{% endmacro %}

{# A query has seen an item if the item's moment is NULL or before its own. Train's items count for all
   of a user's queries, unless those are themselves train's. #}
{% macro seen(visible, queries, part, drawn) %}
-- When each user first met each item.
WITH users AS (SELECT user_id, max(moment) AS last_query FROM {{ queries }} GROUP BY user_id),

marked AS (
    SELECT user_id, item_id, ts, moment, last_query, {{ 'true' if drawn else 'false' if part == 'train' else "part = 'train'" }} AS always
    FROM {{ visible }} INNER JOIN users USING (user_id)
)

SELECT user_id, item_id, CASE WHEN NOT bool_or(always) THEN min(moment) END AS moment, min(ts) AS first_ts
FROM marked
WHERE always OR moment < last_query
GROUP BY user_id, item_id
{% endmacro %}

{# `value` is item_id, or pos to fetch other columns by. A `max_length` may be at most 1,000 here. #}
{% macro sequences(history, queries, value, max_length) %}
-- Each history as a list, oldest first.
WITH lists AS (
    SELECT query_index, {{ dialect.sorted_list(value, 'moment', max_length) }} AS items
    FROM {{ history }}
    GROUP BY query_index
)

SELECT query_index, coalesce(items, {{ dialect.list() }}) AS history FROM {{ queries }} LEFT JOIN lists USING (query_index)
{% endmacro %}
