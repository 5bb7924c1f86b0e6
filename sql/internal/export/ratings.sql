{# The rating of each train, validation and test row: that in `column`, or with none 1. #}
SELECT
    entries.pos,
    entries.part,
{% if not column %}
    1 AS rating
{% elif boolean %}
    CAST(source.{{ column }} AS INTEGER) AS rating
{% else %}
    source.{{ column }} AS rating
{% endif %}
FROM {{ labelled }} AS entries
{% if column %}
INNER JOIN {{ rows.view }} AS source ON entries.pos = source.{{ rows.position }}
{% endif %}
WHERE entries.part IN ('train', 'validation', 'test')
