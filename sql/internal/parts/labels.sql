{# The outcome of every row that is not train. `assigned` is what the protocol said of it. #}
SELECT
    pos,
    {%+ if filtered %}coalesce({% for step in filtered %}{{ step }}.outcome, {% endfor %}{% endif %}{% if validated %}{{ parts.unmarked('protocol.outcome') }}{% else %}protocol.outcome{% endif %}{% if filtered %}){% endif %} AS outcome,
    protocol.outcome AS assigned
FROM {{ assigned }} AS protocol
{% for step in filtered %}
LEFT JOIN {{ step }} USING (pos)
{% endfor %}
{% for step in removed %}
UNION ALL
SELECT pos, outcome, NULL AS assigned FROM {{ step }}
{% endfor %}
