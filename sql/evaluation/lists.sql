{# Recommendations under fixed names, with ids as text and a `cost` that is lower for a better item. #}
SELECT
    CAST(entries.user_key AS STRING) AS user_text,
    CAST(entries.item_key AS STRING) AS item_text,
    entries.item_id,
    {%+ if target %}source.{{ target }}{% else %}0{% endif %} AS target_id,
    {%+ if not ranked %}-{% endif %}CAST(source.{{ order }} AS DOUBLE) AS cost
FROM {{ given.all_keys }} AS entries
INNER JOIN {{ given.rows.view }} AS source ON entries.pos = source.{{ given.rows.position }}
WHERE {% call check.never(sql('entries.user_id IS NULL OR entries.item_id IS NULL OR coalesce(isnan(CAST(source.%s AS DOUBLE)), true)', order)) %}
'Row ', entries.pos + 1, ' of the recommendations has no user, no item or no ', {{ 'rank' if ranked else 'score' }}, '.'
{% endcall %}
