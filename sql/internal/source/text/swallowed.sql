{# The first text that looks like whole rows between two stray quotes: it has line breaks, and for
   each of them the delimiters of one row. #}
{% for column in columns %}
{% if not loop.first %}
UNION ALL
{% endif %}
SELECT {{ column }} AS text
FROM {{ rows.view }}
WHERE CASE WHEN contains({{ column }}, chr(10)) THEN
    len(split({{ column }}, {{ delimiter }})) - 1 = (len(split({{ column }}, chr(10))) - 1) * {{ rows.names | length - 1 }}
END
{% endfor %}
LIMIT 1
