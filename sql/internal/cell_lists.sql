{# A source with a list of items in one `cell` of each row: as a list, or `spelled` as Python, NumPy or JSON
   write one, such as [7, 8], [ 7  8] or ['a', 'b']. #}

{# The first rows tell, since an id may be in brackets too. #}
{% macro spelled(rows, cell) %}
SELECT
    bool_and(trim({{ cell }}) LIKE '[%]') AS are_lists,
    CASE WHEN are_lists AND bool_or(regexp_matches({{ cell }}, '\s[.]{3},?\s'))
        THEN 'The lists were shortened with ... when they were printed. Write a row for each item, or save them as Parquet.'
    END AS problem
FROM (SELECT {{ cell }} FROM {{ rows.view }} LIMIT 1000)
{% endmacro %}

{% macro parsed(text) -%}
list_transform(
    regexp_extract_all(regexp_replace({{ text }}, 'np[.]\w+[(]([^)]*)[)]', '\1', 'g'), '''[^'']*''|"[^"]*"|[^\s,\[\]]+'),
    lambda word: regexp_replace(word, '^[''"](.*)[''"]$', '\1')
)
{%- endmacro %}

{# The `kept` columns, an item, and its score or else its rank. The score is in a list of `scores`, or is `paired`
   with the item, as in the results of Spark's ALS. #}
{% macro unnested(rows, kept, cell, spelled, paired, scores) %}
SELECT
{% for name in kept %}
    {{ name }},
{% endfor %}
{% if paired %}
    unnest(sqlsplit_items, max_depth := 2)
{% elif scores is none %}
    unnest(sqlsplit_items), generate_subscripts(sqlsplit_items, 1)
{% else %}
    unnest(sqlsplit_items), unnest(CAST({{ parsed(scores) | indent(4) if spelled else scores }} AS DOUBLE[]))
{% endif %}
FROM (
    SELECT *, CASE WHEN len(sqlsplit_cell) > 0 THEN sqlsplit_cell[:] ELSE [NULL] END AS sqlsplit_items
    FROM (SELECT *, {{ parsed(cell) | indent(4) if spelled else cell }} AS sqlsplit_cell FROM {{ rows.view }})
)
{% endmacro %}
