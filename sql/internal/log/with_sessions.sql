{# The rows with their session_id, which is NULL for a row that was removed before. #}
SELECT
{% for column, name in rows.names.items() %}
    source.{{ name }} AS {{ names[column] }},
{% endfor %}
    sessions.session_id AS {{ names['session_id'] }},
    source.{{ rows.position }} AS {{ position }}
FROM {{ rows.view }} AS source
LEFT JOIN {{ sessions }} AS sessions ON source.{{ rows.position }} = sessions.pos
