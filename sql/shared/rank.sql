{# A place in an order over the whole log, without sorting it in one piece: rows fall into 1,024
   ranges, each range learns how many rows lie before it, and only the wanted ones are ranked.

   Returns the rows of `source` with a 0-based `place`.
   coarse    a number that never falls along `ordering`
   wanted    a condition on a range's `low` and `high` place, and on the one row of `plan` #}
{% macro places(source, coarse, ordering, plan=none, wanted=none) -%}
{% set extent | keep('extent') %}
SELECT
    CAST(min({{ coarse | sql }}) AS DOUBLE) AS origin,
    greatest(CAST(max({{ coarse | sql }}) AS DOUBLE) - CAST(min({{ coarse | sql }}) AS DOUBLE), 1e-9) / 1023 AS width
FROM {{ source }}
{% endset %}
{% set bucket %}CAST(floor((CAST({{ coarse | sql }} AS DOUBLE) - origin) / width) AS INTEGER){% endset %}
{% set ranges | keep('ranges') %}
WITH counted AS (
    SELECT {{ bucket }} AS bucket, count(*) AS size
    FROM {{ source }} CROSS JOIN {{ extent }}
    GROUP BY 1
),

placed AS (
    SELECT this.bucket, sum(earlier.size) - this.size AS low, sum(earlier.size) - 1 AS high
    FROM counted AS this
    INNER JOIN counted AS earlier ON earlier.bucket <= this.bucket
    GROUP BY this.bucket, this.size
)

SELECT bucket, CAST(low AS BIGINT) AS low
FROM placed{% if plan %} CROSS JOIN {{ plan }}
WHERE {{ wanted | sql }}{% endif +%}
{% endset %}
SELECT bucketed.*, low + ROW_NUMBER() OVER (PARTITION BY bucket ORDER BY {{ ordering | sql }}) - 1 AS place
FROM (SELECT entries.*, {{ bucket }} AS bucket FROM {{ source }} AS entries CROSS JOIN {{ extent }}) AS bucketed
INNER JOIN {{ ranges }} USING (bucket)
{%- endmacro %}

{# The users or items (`role`) that a share holds out, each with its `size` and its `part`.
   They are taken in the order of their draws, or the latest arrivals first. #}
{% macro held_ids(events, role, test, validation, by, seed) -%}
{% set ids | keep(role + 's') %}
{{ draw.ids(events, role, seed) }}
{% endset %}
{% set sizes | keep('sizes') %}
{{ share.sizes(ids, role + 's', test, validation) }}
{% endset %}
{% set coarse %}CASE WHEN {{ by }} = 'newest' THEN -CAST(arrival AS DOUBLE) ELSE CAST(draw AS DOUBLE) END{% endset %}
{% set ordering %}CASE WHEN {{ by }} = 'newest' THEN arrival END DESC, draw, {{ role | sql }}_id{% endset %}
SELECT {{ role | sql }}_id, size, CASE WHEN place < test_size THEN 'test' ELSE 'validation' END AS part
FROM (
    {{ places(ids, coarse, ordering, sizes, 'low < held_size') | indent(4) }}
) AS placed
CROSS JOIN {{ sizes }}
WHERE place < held_size
{%- endmacro %}

{# The caller's rows, sorted by pos. They are stored first, since DuckDB can fail to spill a sort
   that reads from a union or a join. #}
{% macro in_input_order(columns) -%}
{% set unsorted | keep('unsorted') %}{{ caller() }}{% endset %}
SELECT {{ columns | sql }} FROM {{ unsorted }} ORDER BY pos
{%- endmacro %}
