{# A written split's outcomes.parquet, and the way back from its files. #}
{% import "internal/outcomes.sql" as outcomes %}

{# `assigned` is what the protocol said of a row: NULL if cleaning had removed it, and train if only a
   filter took it out of train. #}
{% macro stored_outcomes(labels, assigned, removed) %}
SELECT pos, labels.outcome, coalesce(protocol.outcome, 'train') AS assigned
FROM {{ labels }} AS labels
LEFT JOIN {{ assigned }} AS protocol USING (pos)
{% for step in removed %}
ANTI JOIN {{ step }} USING (pos)
{% endfor %}
{% for step in removed %}
UNION ALL
SELECT pos, outcome, NULL FROM {{ step }}
{% endfor %}
{% endmacro %}

{# `step` is stored first, since DuckDB can fail to spill a sort that reads from a union or a join. #}
{% macro in_input_order(step, with_position=true) %}
SELECT *{{ '' if with_position else ' EXCLUDE (pos)' }} FROM {{ step }} ORDER BY pos
{% endmacro %}

{% macro read_parquet(files) %}
-- A file of the written split.
SELECT * FROM read_parquet([{{ files }}], hive_partitioning = false)
{% endmacro %}

{% macro stage(stored, stage) %}
-- The stored outcomes of one stage of the split.
{% if stage == 'cleaning' %}
SELECT pos, outcome FROM {{ stored }} WHERE assigned IS NULL
{% elif stage == 'protocol' %}
SELECT pos, assigned AS outcome FROM {{ stored }} WHERE assigned <> 'train'
{% else %}
SELECT pos, outcome FROM {{ stored }} WHERE outcome <> {{ outcomes.unmarked('assigned') }}
{% endif %}
{% endmacro %}

{# The patterns are in features/store/formulas.py. A number is never a formula. #}
{% macro first_formula(map, pattern) %}
SELECT CAST(id AS VARCHAR) AS id
FROM {{ map }}
WHERE {{ is_text('id') }} AND regexp_matches(CAST(id AS VARCHAR), {{ pattern }})
ORDER BY index
LIMIT 1
{% endmacro %}

{% macro escaped_ids(map, pattern) %}
SELECT
    CASE WHEN {{ is_text('id') }} AND regexp_matches(CAST(id AS VARCHAR), {{ pattern }}) THEN '''' ELSE '' END || CAST(id AS VARCHAR) AS id,
    index
FROM {{ map }}
{% endmacro %}

{% macro is_text(column) -%}
typeof({{ column }}) NOT IN ('FLOAT', 'DOUBLE')
{%- endmacro %}

{% macro types(rows) %}
SELECT column_type FROM (DESCRIBE SELECT {{ rows.names.values() | list }} FROM {{ rows.view }})
{% endmacro %}

{% macro merged(rows, files, delimiter, types, maps, escaped, stored) %}
-- The rows of the written parts, with their positions in the input.
{% for part, paths in files.items() %}
SELECT
{% for column, name in rows.names.items() %}
    {%+ if column in maps %}(SELECT id FROM {{ maps[column] }} WHERE index = source.c{{ loop.index }}){% elif escaped and types[loop.index0] == 'VARCHAR' %}regexp_replace(source.c{{ loop.index }}, {{ escaped }}, '\1'){% else %}source.c{{ loop.index }}{% endif %} AS {{ name }},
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
    WHERE {{ outcomes.part('outcome') }} = {{ part }}
    ORDER BY pos
) AS places
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
{% endmacro %}
