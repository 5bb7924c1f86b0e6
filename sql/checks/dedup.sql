{# For `newest_first` of ties.sql. Among exact copies it does not matter which one stays. #}
{% import "internal/shortcuts.sql" as shortcuts %}

{% macro tied(events_with_rest, outcomes) %}
-- The users of whom a row is kept, and a different one at the same time removed.
SELECT user_id
FROM {{ shortcuts.unless_rising(events_with_rest) }}
LEFT JOIN {{ outcomes }} USING (pos)
GROUP BY user_id, item_id, ts
HAVING count(outcome) BETWEEN 1 AND count(*) - 1 AND min(rest) < max(rest)
{% endmacro %}
