{# The user's `expression` for each row. A window in it sees the rows that earlier steps left. #}
-- Compute a column.
SELECT {{ position }} AS pos, (
{{ expression }}
) AS derived
FROM {{ visible }}
