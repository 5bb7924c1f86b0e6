{# What a model may see when it answers a query: its user's rows before the query's moment.

   user  item  time  part          history of test   if frozen   of validation
   ann   a     1     train         a                 a           a
   ann   b     2     validation    b                 b
   ann   c     3     context       c
   ann   d     4     test

   With per='user', a history also holds the user's train rows that lie later, and for test their later
   validation rows. Where time does not say, since the log has none or the context was `drawn`, a history is
   those rows and the context. In both cases a user has one history for all queries, which is called `whole`. #}
{% import "internal/dialect.sql" as dialect %}
{% import "internal/shortcuts.sql" as shortcuts %}
{% import "shared/known.sql" as known %}

{# Whether a row is in a part that comes before `part`, and so is known wherever it lies in time. #}
{% macro is_fitted(part) -%}
{% if part == 'test' %}part IN ('train', 'validation'){% elif part == 'validation' %}part = 'train'{% else %}false{% endif %}
{%- endmacro %}

{# `assigned` is what the protocol said of a row. `cold` rows are those that drop_cold(history=True) took. #}
{% macro allowed(labelled, assigned, cold, moment, part, frozen, fold_in) %}
-- The rows that a history of this part may hold.
SELECT *, {{ moment }} AS moment
FROM {{ labelled }}
ANTI JOIN (
    SELECT pos FROM {{ assigned }}
    WHERE {{ known.hidden('outcome', part, frozen, fold_in) | indent(4) }}
) AS hidden USING (pos)
{% if cold is not none %}
ANTI JOIN (SELECT pos FROM {{ cold }} WHERE outcome = 'cold_history') AS cold USING (pos)
{% endif %}
{% endmacro %}

{% macro visible(allowed, queries, part, drawn) %}
{% set is_visible -%}
({{ is_fitted(part) }} OR {{ "part = 'context'" if drawn else 'moment < visible_until' }}) IS TRUE
{%- endset %}
-- The rows that some query's history holds, or that its user has seen.
SELECT *
{% call shortcuts.matching(is_visible) -%}
{{ allowed }} INNER JOIN (SELECT user_id, max(moment) AS visible_until FROM {{ queries }} GROUP BY user_id) AS users USING (user_id)
{%- endcall +%}
{% endmacro %}

{% macro history(visible, queries, whole) %}
-- The rows of each query's history.
SELECT query_index, user_id, entries.pos, item_id, entries.moment
FROM {{ visible }} AS entries INNER JOIN {{ queries }} AS queries USING (user_id)
{% if not whole %}
WHERE entries.moment < queries.moment
{% endif %}
{% endmacro %}

{# A query has seen an item if the item's moment is NULL or before its own. #}
{% macro seen(visible, part, whole) %}
-- When each user first saw each item.
SELECT
    user_id,
    item_id,
    CASE WHEN {{ 'false' if whole else 'NOT bool_or(' ~ is_fitted(part) ~ ')' }} THEN min(moment) END AS moment,
    CASE WHEN {{ not whole }} THEN min(ts) END AS first_ts
FROM {{ visible }}
GROUP BY user_id, item_id
{% endmacro %}

{# Whether the row of `queries` has seen the item that was looked up in `seen`. #}
{% macro has_seen(seen) -%}
({{ seen }}.item_id IS NOT NULL AND ({{ seen }}.moment IS NULL OR {{ seen }}.moment < queries.moment))
{%- endmacro %}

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
