{# The rows of one part, in input order if `ordered`. #}
SELECT
{% for name in rows.names.values() %}
    source.{{ name }}{% if not loop.last or part == 'dropped' %},{% endif +%}
{% endfor %}
{% if part == 'dropped' %}
    labels.outcome AS drop_reason
{% endif %}
FROM {{ rows.view }} AS source
{% if part == 'train' %}
ANTI JOIN {{ labels }} AS labels ON source.{{ rows.position }} = labels.pos
{% else %}
INNER JOIN {{ labels }} AS labels ON source.{{ rows.position }} = labels.pos
WHERE {{ parts.part('labels.outcome') }} = {{ part }}
{% endif %}
{% if ordered %}
ORDER BY source.{{ rows.position }}
{% endif %}
