{# The distinct structures of a column of JSON. A value with a whole number that a double might round
   has none, and neither has one that is no array or object. #}
SELECT DISTINCT
    CASE
        WHEN {{ column }} = '{}' THEN '{}'
        WHEN {{ column }}[1] IN ('[', '{') AND NOT regexp_matches({{ column }}, '[\[:,]-?\d{16}')
            THEN CAST(json_structure({{ column }}) AS VARCHAR)
        ELSE '"JSON"'
    END AS shape
FROM {{ texts }}
WHERE {{ column }} <> 'NaN'
LIMIT {{ limit }}
