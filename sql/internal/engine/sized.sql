{# Tells DuckDB what it knows of its own tables and of Parquet, but not of an Arrow stream.

   A remainder that changes no value bounds a column, so that grouping by it needs no hashing.
   A branch that is planned for `size` rows and yields none corrects an estimate of one row, on
   which joins would be built on the wrong side. #}
SELECT *{% if bounds %} REPLACE (
{% for name, bound in bounds.items() %}
    cast_to_type(CAST({{ name }} AS UINTEGER) % CAST({{ bound }} AS UINTEGER), {{ name }}) AS {{ name }}{% if not loop.last %},{% endif +%}
{% endfor %}
){% endif +%}
FROM (
    SELECT * FROM {{ step }}
    UNION ALL BY NAME
    (SELECT range AS {{ column }} FROM range({{ size }}) LIMIT (SELECT 0))
) AS sized
