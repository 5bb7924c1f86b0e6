{# A written split's rows in their first order, as a script reads them. #}
{% for part, paths in files.items() %}
SELECT
{% for column, name in rows.names.items() %}
    {%+ if column in maps %}(SELECT id FROM {{ maps[column] }} WHERE index = source.c{{ loop.index }}){% else %}source.c{{ loop.index }}{% endif %} AS {{ name }},
{% endfor %}
    places.pos AS {{ rows.position }}
{% if delimiter %}
FROM read_csv(
    [{{ paths }}], auto_detect = false, header = true, delim = {{ delimiter }}, allow_quoted_nulls = false, hive_partitioning = false,
    columns = { {%- for type in types %}c{{ loop.index }}: {{ type }}, {% endfor %}{% if part == 'dropped' %}drop_reason: 'VARCHAR'{% endif %}}
) AS source
{% else %}
FROM read_parquet([{{ paths }}], hive_partitioning = false, can_have_nan = true)
    AS source ({% for name in rows.names %}c{{ loop.index }}{% if not loop.last %}, {% endif %}{% endfor %})
{% endif %}
POSITIONAL JOIN (
    SELECT pos FROM range({{ rows.size }}) AS places (pos) LEFT JOIN {{ stored }} USING (pos)
    WHERE {{ parts.part('outcome') }} = {{ part }}
    ORDER BY pos
) AS places
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
