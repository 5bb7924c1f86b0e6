SELECT id, index FROM {{ map }} ORDER BY index
