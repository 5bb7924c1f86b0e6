{# DuckDB takes an Arrow stream for a single row, and then builds its joins on the wrong side.
   A branch that is planned for `size` rows and yields none corrects the estimate. #}
SELECT * FROM {{ step }}
UNION ALL BY NAME
(SELECT range AS {{ column }} FROM range({{ size }}) LIMIT (SELECT 0))
