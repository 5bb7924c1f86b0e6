{# Contiguous integers in place of ids. #}

{# An index for every user or item (`role`): train's first, then all others, each group sorted. With
   order='first_seen', in the order in which the input first has them. #}
{% macro id_map(labelled, role, start, order='sorted') %}
-- The index of each {{ role }}.
SELECT id, {{ start }} + row_number() OVER (ORDER BY {{ 'first_pos' if order == 'first_seen' else 'in_train DESC, id' }}) - 1 AS index
FROM (
    SELECT {{ role }}_id AS id, {{ 'min(pos) AS first_pos' if order == 'first_seen' else "bool_or(part = 'train') AS in_train" }}
    FROM {{ labelled }}
    WHERE {{ role }}_id IS NOT NULL
    GROUP BY id
) AS ids
{% endmacro %}

{% macro sorted_map(map) %}
SELECT id, index FROM {{ map }} ORDER BY index
{% endmacro %}

{# The original ids stay at hand, so that ties and draws do not change. #}
{% macro events(events, users, items) %}
-- The keys, encoded.
SELECT entries.* REPLACE (users.index AS user_id, items.index AS item_id), entries.user_id AS original_user, entries.item_id AS original_item
FROM {{ events }} AS entries
LEFT JOIN {{ users }} AS users ON entries.user_id = users.id
LEFT JOIN {{ items }} AS items ON entries.item_id = items.id
{% endmacro %}

{# The rows with indexes in place of their ids. A missing id stays missing. #}
{% macro rows(rows, names, position, keys, users, items) %}
-- The rows, encoded.
SELECT source.* REPLACE (users.index AS {{ names[keys.user] }}, items.index AS {{ names[keys.item] }})
FROM {{ rows.view }} AS source
LEFT JOIN {{ users }} AS users ON source.{{ names[keys.user] }} = users.id
LEFT JOIN {{ items }} AS items ON source.{{ names[keys.item] }} = items.id
{% endmacro %}
