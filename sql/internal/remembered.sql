{# The struct `column` of a table that the macros made. sql/internal/macros/results.sql writes it. #}

{% macro terms(view, column) %}
SELECT {{ column }}.format AS format, {{ column }}.terms AS terms FROM {{ view }} LIMIT 1
{% endmacro %}

{% macro one_split(view, column) %}
SELECT 'from_column takes one split, and this table holds several folds or splits. Give it the rows of one.' AS problem
FROM {{ view }}
HAVING min({{ column }}.fold) < max({{ column }}.fold) OR count(*) > max({{ column }}.pos) + 1
{% endmacro %}

{# A row, if the table was sorted anew since. #}
{% macro moved(rows, column) %}
SELECT 1 AS moved
FROM (SELECT {{ column }}.pos AS own, lag({{ column }}.pos) OVER (ORDER BY {{ rows.position }}) AS previous FROM {{ rows.view }}) AS steps
WHERE own < previous
LIMIT 1
{% endmacro %}

{% macro places(rows, column) %}
-- Each row's place in the order of the log that the macros were given.
SELECT {{ rows.position }} AS pos, ROW_NUMBER() OVER (ORDER BY {{ column }}.pos) - 1 AS place FROM {{ rows.view }}
{% endmacro %}
