{# The first id that looks like a long number rounded by a spreadsheet. #}
SELECT {{ column }} AS text
FROM {{ view }}
WHERE CASE WHEN contains({{ column }}, 'E+') THEN regexp_full_match({{ column }}, '\d([.,]\d+)?E\+\d\d') END
LIMIT 1
