-- The log was not a file: load it into a table named interactions first, in the same order.
SELECT *, row_number() OVER () - 1 AS {{ position }}
FROM interactions AS source ({{ names.values() | list }})
