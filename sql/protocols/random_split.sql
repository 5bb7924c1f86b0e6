{# The rows with the smallest draws are test, and the next validation: of the whole log, or with
   `per_user` of each user, where one who would keep no train row is short. #}
{% set draws | keep('draws') %}
{{ draw.rows(events, seed) }}
{% endset %}

{% if per_user is maybe(true) %}
{% set users | keep('users') %}
{{ share.per_user(sql('(SELECT user_id FROM %s WHERE %s) AS drawn', draws, per_user), test, validation) }}
{% endset %}
{% set candidates %}{{ draws }} INNER JOIN {{ users }} USING (user_id){% endset %}
{{ tail.hold_out(candidates, 'draw, pos', 'drop') }}
{% endif %}
{% if per_user is parameter %}
UNION ALL
{% endif %}
{% if per_user is maybe(false) %}
{% set sizes | keep('sizes') %}
{{ share.sizes(sql('(SELECT pos FROM %s WHERE NOT %s) AS pooled', draws, per_user), 'rows', test, validation) }}
{% endset %}
SELECT pos, CASE WHEN place < test_size THEN 'test' ELSE 'validation' END AS outcome
FROM (
    {{ rank.places(draws, 'draw', 'draw, pos', sizes, 'low < held_size') | indent(4) }}
) AS placed
CROSS JOIN {{ sizes }}
WHERE place < held_size
{% endif %}
