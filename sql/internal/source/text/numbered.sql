{# The loaded table with its positions. A column called rowid is stored under another name. #}
SELECT
{% for stored, name in columns %}
    loaded.{{ stored }}{% if stored != name %} AS {{ name }}{% endif %},
{% endfor %}
    loaded.rowid AS {{ position }}
FROM {{ table }} AS loaded
