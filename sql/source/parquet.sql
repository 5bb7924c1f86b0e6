{# The files as one numbered table. Columns are renamed on the way in, so that one called
   file_row_number cannot hide DuckDB's. A file's statistics leave NaN out, and DuckDB trusts them
   unless it is told. #}
SELECT
{% for name in names.values() %}
    c{{ loop.index }} AS {{ name }},
{% endfor %}
    file_row_number{% if files | length > 1 %} + [{{ starts }}][CAST(file_index AS BIGINT) + 1]{% endif %} AS {{ position }}
FROM read_parquet([{{ files }}], hive_partitioning = false, can_have_nan = true)
    AS source ({% for name in names %}c{{ loop.index }}{% if not loop.last %}, {% endif %}{% endfor %})
