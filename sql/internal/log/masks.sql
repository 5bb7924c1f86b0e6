{# For each outcome, its rows from `start` on as Arrow's bits, which count from a byte's other end. #}
SELECT outcome, CAST(bitstring_agg(xor(pos - {{ start }}, 7), 0, {{ (length + 7) // 8 * 8 - 1 }}) AS BLOB) AS bits
FROM (
{% for step in steps %}
    SELECT pos, outcome FROM {{ step }}{% if not loop.last %} UNION ALL{% endif +%}
{% endfor %}
) AS outcomes
WHERE pos >= {{ start }} AND pos < {{ start + length }}
GROUP BY outcome
