{# Some columns of the rows from position `start` up to `stop`. Only a join can reorder a scan. #}
SELECT {{ columns }}
FROM {{ rows.view }}
WHERE {{ rows.position }} >= {{ start }} AND {{ rows.position }} < {{ stop }}
{% if rows.computed %}
ORDER BY {{ rows.position }}
{% endif %}
