{# Labels that `from_column` cannot take. `column` is the user's name for the one with the parts. #}

{% macro valid(given, column, has_assigned, most_reasons) %}
WITH kinds AS (SELECT DISTINCT part, reason, said FROM {{ given }})

SELECT min(CASE
    WHEN part IS NULL OR part NOT IN ('train', 'validation', 'test', 'context', 'dropped') THEN concat(
        'column=', chr(39), {{ column }}, chr(39), ' holds ', coalesce(chr(39) || part || chr(39), 'NULL'),
        ', not train, validation, test, context or dropped. Make such a column with derive.'
    )
    WHEN part <> 'dropped' AND reason IS NOT NULL THEN concat(
        'A ', part, ' row has the drop_reason ', chr(39), reason, chr(39), '. Only a dropped row may have one.'
    )
    WHEN reason IN ('train', 'test', 'context', 'dropped') OR reason LIKE '%validation%' THEN concat(
        'The drop_reason ', chr(39), reason, chr(39), ' could be taken for a part. Give it another name.'
    )
{% if has_assigned %}
    WHEN part <> 'dropped' AND (said IS NULL OR (part <> 'context' AND said <> part)) THEN concat(
        'A ', part, ' row has ', coalesce(chr(39) || said || chr(39), 'NULL'), ' as what its protocol assigned. ',
        'If you changed the labels, leave out the columns assigned and sqlsplit. If assigned is your own, rename it.'
    )
{% endif %}
END) AS problem
FROM kinds
UNION ALL
SELECT concat('drop_reason and assigned may each hold at most ', {{ most_reasons }}, ' different values.')
FROM kinds
HAVING greatest(count(DISTINCT reason), count(DISTINCT said)) > {{ most_reasons }}
{% endmacro %}
