{# What a spreadsheet leaves among ids: the first long number that it seems to have rounded, and the
   label of a last row of totals. #}
(
    SELECT {{ column }} AS text, true AS rounded
    FROM {{ rows.view }}
    WHERE CASE WHEN contains({{ column }}, 'E+') THEN regexp_full_match({{ column }}, '\d([.,]\d+)?E\+\d\d') END
    LIMIT 1
)
UNION ALL
SELECT {{ column }}, false
FROM {{ rows.view }}
WHERE {{ rows.position }} = {{ rows.size - 1 }} AND regexp_full_match({{ column }}, '(?i)(grand )?(totals?|sum):?')
