{# Fold `fold` of `k`: rows or users stand in the order of their draws, and the one at 0-based
   place p of n is test in fold floor(p * k / n). #}
{% for unit in ['row', 'user'] if by is maybe(unit) %}
{% set draws | keep('draws') %}
{% set source %}(SELECT * FROM {{ events }} WHERE {{ by }} = {{ unit }}) AS events{% endset %}
{{ draw.rows(source, seed) if unit == 'row' else draw.ids(source, 'user', seed) }}
{% endset %}
{% set total | keep('total') %}
SELECT total
FROM (SELECT count(*) AS total FROM {{ draws }}) AS counted
WHERE {% call check.never(sql('total BETWEEN 1 AND %s - 1', k)) %}
'k=', {{ k }}, ' folds need at least as many ', {{ unit }}, 's, and the log has ', total, '.'
{% endcall +%}
{% endset %}
{% set id = ('pos' if unit == 'row' else 'user_id') | sql %}
{% set wanted %}high * {{ k }} >= {{ fold }} * total AND low * {{ k }} < ({{ fold }} + 1) * total{% endset %}
SELECT {% if unit == 'user' %}events.{% endif %}pos, 'test' AS outcome
FROM (
    {{ rank.places(draws, 'draw', sql('draw, %s', id), total, wanted) | indent(4) }}
) AS placed
CROSS JOIN {{ total }}
{% if unit == 'user' %}
INNER JOIN {{ events }} AS events USING (user_id)
{% endif %}
WHERE place * {{ k }} >= {{ fold }} * total AND place * {{ k }} < ({{ fold }} + 1) * total
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
