{# A task's results as Spark DataFrames. None decides anything. #}
{% import "internal/dialect.sql" as dialect %}

{# `histories` hold items, or with `columns` the positions of the rows from which those are taken. #}
{% macro sequences(queries, histories, rows, columns) %}
{% if columns %}
WITH lists AS (
    SELECT entries.query_index{% for name in columns %}, {{ dialect.sorted_list('source.' ~ name, 'entries.place') }} AS h{{ loop.index }}{% endfor +%}
    FROM (SELECT query_index, posexplode(history) AS (place, pos) FROM {{ histories }}) AS entries
    INNER JOIN {{ rows.view }} AS source ON entries.pos = source.{{ rows.position }}
    GROUP BY entries.query_index
)

SELECT queries.*{% for name in columns %}, coalesce(h{{ loop.index }}, array()) AS h{{ loop.index }}{% endfor +%}
FROM {{ queries }} AS queries LEFT JOIN lists ON queries.query_index = lists.query_index
{% else %}
SELECT * FROM {{ queries }} INNER JOIN {{ histories }} USING (query_index)
{% endif %}
ORDER BY query_index
{% endmacro %}
