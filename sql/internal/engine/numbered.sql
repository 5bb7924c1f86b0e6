{# Spark's row numbers leave gaps between partitions; `starts` closes them. #}
SELECT
    {{ names }},
    array({{ starts }})[CAST(shiftright({{ position }}, {{ bits }}) AS INTEGER)] + ({{ position }} & {{ 2 ** bits - 1 }}) AS {{ position }}
FROM {{ stored }}
