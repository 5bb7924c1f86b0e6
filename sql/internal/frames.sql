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

{# `same` has the type and the value of each column that is the same in all rows. #}
{% macro run(by_query, same, metrics) %}
SELECT
{% for type, value in same %}
    CAST({{ value }} AS {{ {'string': 'STRING', 'int64': 'BIGINT', 'bool': 'BOOLEAN'}[type] }}) AS c{{ loop.index }},
{% endfor %}
    query_index, spelled{% for _ in metrics %}, m{{ loop.index }}{% endfor +%}
FROM {{ by_query }}
ORDER BY query_index
{% endmacro %}
