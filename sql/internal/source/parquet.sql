{# The files as one numbered table. Each of `runs` is some consecutive files, the position at which
   each starts, their columns in order, and the values that their folders give to other columns.

   Columns are renamed on the way in, so that one called file_row_number cannot hide DuckDB's. A
   file's statistics leave NaN out, and DuckDB trusts them unless it is told. #}
{% for files, starts, columns, partition in runs %}
{% if not loop.first %}
UNION ALL
{% endif %}
SELECT
{% for column, name in names.items() %}
    {% if column in columns %}c{{ columns.index(column) + 1 }}{% else %}CAST({{ partition[column] }} AS VARCHAR){% endif %} AS {{ name }},
{% endfor %}
    file_row_number{% if starts != [0] %} + [{{ starts }}][CAST(file_index AS BIGINT) + 1]{% endif %} AS {{ position }}
FROM read_parquet([{{ files }}], hive_partitioning = false, can_have_nan = true)
    AS source ({% for column in columns %}c{{ loop.index }}{% if not loop.last %}, {% endif %}{% endfor %})
{% endfor %}
