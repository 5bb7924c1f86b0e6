{# Typed rows with their positions, for a script. #}
SELECT *, row_number() OVER () - 1 AS {{ position }}
FROM {{ typed }} AS source ({{ names.values() | list }})
