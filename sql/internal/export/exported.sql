{# The rows whose ids get an index. Frameworks size their tables by the largest index, so an id that
   only dropped rows have gets none, unless `histories` can hold it. #}
SELECT * FROM {{ labelled }}{% if not histories %} WHERE part <> 'dropped'{% endif %}
